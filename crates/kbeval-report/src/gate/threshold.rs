//! A gate that sets a limit on a measure.

use kbeval_retrieval::Metric;
use kbeval_stats::Percentiles;

use super::Measure;
use super::coverage::{Allowance, Coverage, Reading, is_met};
use super::limit::{Limit, mean_meets, rate_meets};
use super::result::met_if;
use super::share::{NEVER_A_PASSAGE, ShareGate};
use crate::format::{count, milliseconds};
use crate::measures::Measures;
use crate::metric::{Amount, Share};

pub(super) struct Threshold<'a> {
    pub(super) measures: &'a Measures<'a>,
    pub(super) limit: Limit,
    pub(super) cases: &'a [u32],
    /// The share of outputs that may be errors.
    pub(super) tolerance: f64,
}

impl Threshold<'_> {
    pub(super) fn read(&self, measure: &Measure) -> Result<Reading, String> {
        let Self { measures, limit, cases, tolerance } = *self;
        match measure {
            Measure::Share(share) => ShareGate { measures, share, limit, cases }.read(tolerance),
            Measure::Retrieval(metric) => self.retrieval(*metric),
            Measure::Mean(Amount::Cost) => self.cost(),
            Measure::Mean(Amount::Value(check)) => self.mean_value(check),
            Measure::FirstToken(percentile) => self.time(measures.first_tokens(cases), *percentile),
            Measure::Latency(percentile) => self.time(measures.latencies(cases), *percentile),
        }
    }

    fn retrieval(&self, metric: Metric) -> Result<Reading, String> {
        const UNRANKED: &str =
            "no case here has sources to look for, or the assistant does not report the ids that it retrieved";
        let Self { measures, limit, cases, .. } = *self;
        let outputs = measures.retrieval(metric, cases).len() as u64;
        let outcome = if matches!(metric, Metric::Success(_) | Metric::ZeroUseful(_) | Metric::Forbidden(_)) {
            rate_meets(&measures.retrieval_rate(metric, cases).ok_or(UNRANKED)?, limit)
        } else {
            mean_meets(&measures.mean(cases, |unit| measures.retrieval(metric, unit)).ok_or(UNRANKED)?, limit)
        };
        // An output that reports no search has found nothing, which flatters only the search for what is forbidden.
        if !matches!(metric, Metric::Forbidden(_)) {
            return Ok(Reading::whole(outcome, outputs));
        }
        let unseen = if measures.shows_passages { measures.unseen_for_forbidden(cases) as u64 } else { outputs };
        let gap = match measures.shows_passages {
            true => format!("{} did not report what was retrieved", count(unseen, "output")),
            false => NEVER_A_PASSAGE.into(),
        };
        let coverage = Coverage::new(outputs.saturating_sub(unseen), unseen);
        Ok(Reading { outcome, coverage, is_met_at_worst: false, allowance: Allowance::NONE, gap })
    }

    fn cost(&self) -> Result<Reading, String> {
        let Self { measures, limit, cases, tolerance } = *self;
        let (known, outputs) = (measures.amounts(&Amount::Cost, cases).len() as u64, measures.outputs(cases));
        let coverage = Coverage::new(known, outputs - known);
        let mean = measures.cost_per_question(cases).ok_or_else(|| unknown(coverage))?;
        let (outcome, allowance) = (mean_meets(&mean, limit), Allowance::up_to(tolerance));
        Ok(Reading { outcome, coverage, is_met_at_worst: false, allowance, gap: unknown(coverage) })
    }

    fn mean_value(&self, check: &str) -> Result<Reading, String> {
        let Self { measures, limit, cases, tolerance } = *self;
        if measures.is_graded(check) && limit.is_floor && limit.value <= 1.0 {
            return Err(format!(
                "`{check}` grades from 1 to 5, so any run would meet this; give a grade, or use `{check} rate`"
            ));
        }
        let (share, amount) = (Share::Check(check.into()), Amount::Value(check.into()));
        let owed = |unit: &[u32]| -> usize {
            let of_case = |case: &u32| measures.count(&share, *case).of + measures.unreported(&share, *case);
            unit.iter().map(of_case).map(usize::from).sum()
        };
        let known = measures.amounts(&amount, cases).len();
        let coverage = Coverage::new(known as u64, owed(cases).saturating_sub(known) as u64);
        let mean = measures.mean(cases, |unit| measures.amounts(&amount, unit));
        let nothing = || if coverage.applies > 0 { unknown(coverage) } else { "nothing was measured".into() };
        let with_zeros = |unit: &[u32]| {
            let mut values = measures.amounts(&amount, unit);
            values.resize(values.len().max(owed(unit)), 0.0);
            values
        };
        let at_worst = measures.mean(cases, with_zeros).filter(|_| limit.is_floor);
        Ok(Reading {
            outcome: mean_meets(&mean.ok_or_else(nothing)?, limit),
            coverage,
            is_met_at_worst: at_worst.is_some_and(|mean| is_met(&mean_meets(&mean, limit))),
            allowance: Allowance::up_to(tolerance),
            gap: unknown(coverage),
        })
    }

    fn time(&self, times: Vec<f64>, percentile: f64) -> Result<Reading, String> {
        /// A call that timed out has no time, and must not improve the percentile by its absence.
        const ENDLESS: f64 = 1e300;
        if self.measures.run.manifest().generation.batch_cases.is_some() {
            return Err("the calls were batched, so no time that a user would wait was measured".into());
        }
        let outputs = self.measures.outputs(self.cases);
        let coverage = Coverage::new(times.len() as u64, outputs - times.len() as u64);
        let gap = format!("{}, which count as the slowest", unknown(coverage));
        let at_percentile = |times: Vec<f64>| Percentiles::new(times).and_then(|sorted| sorted.at(percentile)).ok();
        let mut padded = times.clone();
        padded.resize(outputs as usize, ENDLESS);
        let at_worst = at_percentile(padded).filter(|time| *time < 1e15);
        let time = at_worst.or_else(|| at_percentile(times)).ok_or(&gap)?;
        let outcome = met_if(self.limit.admits(time), milliseconds(time));
        Ok(Reading { outcome, coverage, is_met_at_worst: at_worst.is_some(), allowance: Allowance::NONE, gap })
    }
}

fn unknown(coverage: Coverage) -> String {
    format!("it is unknown for {} of {}", coverage.missing(), count(coverage.applies, "output"))
}
