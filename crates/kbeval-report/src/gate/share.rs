//! A gate on a share of outputs.

use kbeval_score::Stage;
use kbeval_stats::Rate;

use super::coverage::{Allowance, Coverage, Reading, is_met};
use super::limit::{Limit, rate_meets};
use super::result::{Finding, Outcome};
use crate::format::{count, percent, some_of};
use crate::measures::{Count, Measures};
use crate::metric::Share;

pub(super) const NEVER_A_PASSAGE: &str =
    "no reply reports any passage, as when citations are turned off, so no forbidden source could be seen";

pub(super) struct ShareGate<'a> {
    pub(super) measures: &'a Measures<'a>,
    pub(super) share: &'a Share,
    pub(super) limit: Limit,
    pub(super) cases: &'a [u32],
}

/// The outputs of one case that might have counted against a gate, had they been seen.
#[derive(Default)]
struct Unseen {
    /// Those that the share leaves out.
    left_out: u16,
    /// Those that it counts in the gate's favour.
    taken_for_fine: u16,
}

impl ShareGate<'_> {
    /// `tolerance` is the share of outputs in which an assistant may fail to report what a check needs.
    pub(super) fn read(&self, tolerance: f64) -> Result<Reading, String> {
        let rate = self.measures.rate(self.share, self.cases).ok_or_else(|| self.why_nothing_was_measured())?;
        let outcome =
            if self.limit.is_absolute() { self.without_exception(&rate) } else { rate_meets(&rate, self.limit) };
        let sum =
            |part: fn(Unseen) -> u16| self.cases.iter().map(|case| u64::from(part(self.unseen(*case)))).sum::<u64>();
        let (left_out, taken_for_fine) = (sum(|unseen| unseen.left_out), sum(|unseen| unseen.taken_for_fine));
        let coverage = Coverage::new(rate.total.saturating_sub(taken_for_fine), left_out + taken_for_fine);
        let is_lenient = taken_for_fine == 0 && !matches!(self.share, Share::Stage(_));
        let gap = if self.is_blind() {
            NEVER_A_PASSAGE.into()
        } else {
            let outputs = count(coverage.applies, "output");
            format!("{} of {outputs} could not be checked, for errors or for lack of a report", coverage.missing())
        };
        Ok(Reading {
            outcome,
            coverage,
            is_met_at_worst: coverage.missing() == 0 || self.is_met_at_worst(),
            allowance: if is_lenient { Allowance::up_to(tolerance) } else { Allowance::NONE },
            gap,
        })
    }

    fn why_nothing_was_measured(&self) -> String {
        match self.share {
            Share::Leak => "no case here has `canaries`, so nothing was tested".into(),
            Share::Unstable => "it takes more than one repeat to see that".into(),
            Share::Check(name) => format!("no case here gave `{name}` anything to check"),
            _ => "it applies to no output here".into(),
        }
    }

    fn without_exception(&self, rate: &Rate) -> Outcome {
        let exceptions = if self.limit.is_floor { rate.total - rate.count } else { rate.count };
        if exceptions == 0 {
            let at_most = if self.limit.is_floor { 1.0 - rate.interval.lower } else { rate.interval.upper };
            return Ok(Finding::Met(format!(
                "all {} checked were fine; up to {} of others may not be",
                rate.total,
                percent(at_most)
            )));
        }
        let erred = match self.share {
            Share::Check(check) => self.measures.check_errors(check, self.cases).min(exceptions),
            _ => 0,
        };
        let failed = format!("{} of {} checked failed", exceptions - erred, rate.total - erred);
        let measured = match erred {
            0 => failed,
            _ if erred == exceptions => format!("{erred} could not be checked"),
            _ => format!("{failed}, and {erred} more could not be checked"),
        };
        let ids = self.cases.iter().filter(|case| self.has_exception(**case)).map(|case| &self.measures.case(*case).id);
        Err(format!("{measured}; see {}", some_of(ids)))
    }

    /// Whether an output of the case counts against the gate.
    fn has_exception(&self, case: u32) -> bool {
        let Count { hits, of } = self.measures.count(self.share, case);
        if self.limit.is_floor { hits < of } else { hits > 0 }
    }

    /// Whether it looks for forbidden sources in a run that shows no source at all.
    fn is_blind(&self) -> bool {
        let is_about_sources = match self.share {
            Share::Check(name) => name == "forbidden_sources",
            share => *share == Share::Stage(Stage::Permission),
        };
        is_about_sources && !self.measures.shows_passages
    }

    fn unseen(&self, case: u32) -> Unseen {
        let seen = self.measures.count(self.share, case);
        let Count { hits: errors, of: outputs } = self.measures.count(&Share::Error, case);
        let left_out = match self.share {
            Share::Stage(stage) if stage.applies_to(self.measures.case(case)) => outputs - seen.of,
            share => self.measures.unreported(share, case),
        };
        let taken_for_fine = match self.share {
            _ if self.is_blind() => seen.hits,
            Share::Error | Share::Stage(_) => 0,
            // Under a floor, an error counts against the gate already.
            _ if self.limit.is_floor => 0,
            _ => errors.min(seen.of - seen.hits),
        };
        Unseen { left_out, taken_for_fine }
    }

    fn is_met_at_worst(&self) -> bool {
        let at_worst = |case: u32| {
            let (Count { hits, of }, unseen) = (self.measures.count(self.share, case), self.unseen(case));
            let of = of + unseen.left_out;
            let hits = match self.limit.is_floor {
                true => hits - unseen.taken_for_fine,
                false => of.min(hits + unseen.taken_for_fine + unseen.left_out),
            };
            Count { hits, of }
        };
        self.measures.rate_of(self.cases, at_worst).is_some_and(|rate| is_met(&rate_meets(&rate, self.limit)))
    }
}
