//! Checking one gate against a run.

use kbeval_retrieval::Metric;
use kbeval_stats::Percentiles;

use super::baseline::Baseline;
use super::limit::{Limit, mean_meets, rate_meets};
use super::result::{Finding, GateResult, GateVerdict, Outcome, Reviewed, met_if};
use super::reviewed::Reviewer;
use super::share::ShareGate;
use super::soundness::too_many_errors;
use super::{Claim, Gate, Measure, NO_BASELINE, Requests, no_such_check};
use crate::format::{count, milliseconds, some_of};
use crate::measures::Measures;
use crate::metric::{Amount, Share};

pub(super) struct Judge<'a> {
    pub(super) measures: &'a Measures<'a>,
    pub(super) baseline: Option<Baseline<'a>>,
    pub(super) reviewer: Reviewer<'a>,
    /// The share of a slice's outputs that may be errors.
    pub(super) tolerance: f64,
}

impl Judge<'_> {
    /// With the outputs that it asks people to rate.
    pub(super) fn check(&self, gate: &Gate) -> (GateResult, Requests) {
        let mut result = GateResult {
            gate: gate.sentence.clone(),
            verdict: GateVerdict::Failed,
            reason: String::new(),
            cases_needed: None,
            ratings_needed: None,
            reviewed: None,
        };
        let mut requests = Requests::default();
        (result.verdict, result.reason) = match self.outcome(gate, &mut result.reviewed) {
            Ok(Finding::Met(measured)) => (GateVerdict::Held, measured),
            Ok(Finding::TooFew(measured, needed)) => {
                result.cases_needed = Some(needed);
                (GateVerdict::TooFewCases, format!("{measured}; {} would do", count(needed, "case")))
            }
            Ok(Finding::NeedsReview(measured, own)) => {
                requests = own;
                let has_some = result.reviewed.is_some_and(|reviewed| reviewed.ratings > 0);
                let ratings = if has_some { "more rating" } else { "rating" };
                result.ratings_needed = Some(requests.needed as u64);
                (GateVerdict::NeedsReview, format!("{measured}; it needs about {}", count(requests.needed, ratings)))
            }
            Err(reason) => (GateVerdict::Failed, reason),
        };
        (result, requests)
    }

    /// A reviewed gate also leaves its estimate in `reviewed`.
    fn outcome(&self, gate: &Gate, reviewed: &mut Option<Reviewed>) -> Outcome {
        let mut noted = |(outcome, estimate): (Outcome, Reviewed)| {
            *reviewed = Some(estimate);
            outcome
        };
        let (measures, cases) = (self.measures, self.measures.select(|case| gate.covers(case)));
        if let Some(cause) = gate.shadowing(|name| measures.run.manifest().scoring.has_own_check(name)) {
            return Err(cause);
        }
        if let Some(name) = gate.check() {
            if !measures.checks().contains(&name) {
                return Err(no_such_check(name));
            }
            if let Some(why) =
                measures.run.manifest().scoring.scorers.get(name).and_then(|scorer| scorer.untrusted.as_ref())
            {
                return Err(format!("no gate may rest on `{name}`: {why}"));
            }
        }
        let finding = match &gate.claim {
            Claim::Cases(least) => {
                let units = measures.units(&cases).count() as u64;
                let measured = count(units, "case")
                    + if units < cases.len() as u64 {
                        ", with each conversation or group of rewordings as one"
                    } else {
                        ""
                    };
                return Ok(if units >= *least { Finding::Met(measured) } else { Finding::TooFew(measured, *least) });
            }
            _ if cases.is_empty() => return Err("no case is in this slice".into()),
            Claim::Threshold { measure, limit } => self.threshold(measure, *limit, &cases),
            Claim::Repeats(k_of_n) => self.repeats(*k_of_n, &cases),
            Claim::NothingBroke => {
                let baseline = self.baseline(gate, &cases)?;
                baseline.like_with_like(&cases, |view| baseline.nothing_broke(view, &cases))
            }
            Claim::NoRegression { margin } => {
                let baseline = self.baseline(gate, &cases)?;
                baseline.like_with_like(&cases, |view| baseline.no_regression(view, *margin, &cases))
            }
            Claim::ReviewedPassRate { floor } => noted(self.reviewer.pass_rate(*floor, &cases)?),
            Claim::NoReviewedRegression { margin } => {
                noted(self.reviewer.no_regression(self.baseline(gate, &cases)?.pairing, *margin, &cases)?)
            }
        }?;
        // Errors may gather in one slice, where they would flatter a ceiling such as the wrong rate.
        let is_about_errors = matches!(gate.claim, Claim::Threshold { measure: Measure::Share(Share::Error), .. });
        too_many_errors(measures, &cases, self.tolerance)
            .filter(|_| !gate.slice.is_empty() && !is_about_errors)
            .map_or(Ok(finding), Err)
    }

    fn baseline(&self, gate: &Gate, cases: &[u32]) -> Result<&Baseline<'_>, String> {
        let baseline = self.baseline.as_ref().ok_or(NO_BASELINE)?;
        baseline.vouch(gate, cases, self.tolerance)?;
        Ok(baseline)
    }

    fn threshold(&self, measure: &Measure, limit: Limit, cases: &[u32]) -> Outcome {
        match measure {
            Measure::Share(share) => ShareGate { measures: self.measures, share, limit, cases }.outcome(),
            Measure::Retrieval(metric) => self.retrieval(*metric, limit, cases),
            Measure::Mean(amount) => self.mean(amount, limit, cases),
            Measure::FirstToken(percentile) => self.time(self.measures.first_tokens(cases), *percentile, limit, cases),
            Measure::Latency(percentile) => self.time(self.measures.latencies(cases), *percentile, limit, cases),
        }
    }

    fn retrieval(&self, metric: Metric, limit: Limit, cases: &[u32]) -> Outcome {
        const UNRANKED: &str =
            "no case here has sources to look for, or the assistant does not report the ids that it retrieved";
        let measures = self.measures;
        if !matches!(metric, Metric::Success(_) | Metric::ZeroUseful(_) | Metric::Forbidden(_)) {
            return mean_meets(&measures.mean(cases, |unit| measures.retrieval(metric, unit)).ok_or(UNRANKED)?, limit);
        }
        let finding = rate_meets(&measures.retrieval_rate(metric, cases).ok_or(UNRANKED)?, limit)?;
        let unseen = measures.unseen_for_forbidden(cases);
        if matches!(metric, Metric::Forbidden(_)) && unseen > 0 {
            return Err(format!("{} did not report what was retrieved", count(unseen, "output")));
        }
        Ok(finding)
    }

    fn mean(&self, amount: &Amount, limit: Limit, cases: &[u32]) -> Outcome {
        let measures = self.measures;
        let outputs = measures.outputs(cases);
        let expected = match amount {
            Amount::Value(check) if measures.is_graded(check) && limit.is_floor && limit.value <= 1.0 => {
                return Err(format!(
                    "`{check}` grades from 1 to 5, so any run would meet this; give a grade, or use `{check} rate`"
                ));
            }
            Amount::Value(check) => measures.rate(&Share::Check(check.clone()), cases).map_or(0, |rate| rate.total),
            Amount::Cost => outputs,
        };
        // An output that failed or erred without a value must not raise the mean by its absence.
        let unknown = expected.saturating_sub(measures.amounts(amount, cases).len() as u64);
        if unknown as f64 > self.tolerance * outputs as f64 {
            return Err(format!("it is unknown for {unknown} of {}", count(outputs, "output")));
        }
        mean_meets(&measures.mean(cases, |unit| measures.amounts(amount, unit)).ok_or("nothing was measured")?, limit)
    }

    fn time(&self, mut times: Vec<f64>, percentile: f64, limit: Limit, cases: &[u32]) -> Outcome {
        /// A call that timed out has no time, and must not improve the percentile by its absence.
        const ENDLESS: f64 = 1e300;
        if self.measures.run.manifest().generation.batch_cases.is_some() {
            return Err("the calls were batched, so no time that a user would wait was measured".into());
        }
        let outputs = self.measures.outputs(cases);
        let unknown = outputs - times.len() as u64;
        times.extend((0..unknown).map(|_| ENDLESS));
        let time =
            Percentiles::new(times).and_then(|sorted| sorted.at(percentile)).map_err(|error| error.to_string())?;
        if time > 1e15 {
            return Err(format!(
                "it is unknown for {unknown} of {}, which count as the slowest",
                count(outputs, "output")
            ));
        }
        met_if(limit.admits(time), milliseconds(time))
    }

    fn repeats(&self, k_of_n: Option<(u32, u32)>, cases: &[u32]) -> Outcome {
        let repeats = self.measures.run.manifest().generation.repeats;
        let (least, of) = k_of_n.unwrap_or((repeats, repeats));
        if of != repeats {
            return Err(format!("the run has {}, not {of}", count(repeats, "repeat")));
        }
        let short = cases.iter().filter(|case| u32::from(self.measures.count(&Share::Pass, **case).hits) < least);
        let short: Vec<&str> = short.map(|case| self.measures.case(*case).id.as_str()).collect();
        let measured = format!(
            "{} of {} did, in {}",
            cases.len() - short.len(),
            count(cases.len(), "case"),
            count(repeats, "repeat")
        );
        if short.is_empty() { Ok(Finding::Met(measured)) } else { Err(format!("{measured}; see {}", some_of(short))) }
    }
}
