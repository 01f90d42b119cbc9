//! A gate on a share of outputs.

use kbeval_stats::Rate;

use super::limit::{Limit, rate_meets};
use super::result::{Finding, Outcome};
use crate::format::{self, count, percent, some_of};
use crate::measures::{Count, Measures};
use crate::metric::Share;

pub(super) struct ShareGate<'a> {
    pub(super) measures: &'a Measures<'a>,
    pub(super) share: &'a Share,
    pub(super) limit: Limit,
    pub(super) cases: &'a [u32],
}

impl ShareGate<'_> {
    pub(super) fn outcome(&self) -> Outcome {
        let Some(rate) = self.measures.rate(self.share, self.cases) else {
            return Err(self.why_nothing_was_measured());
        };
        let finding =
            if self.limit.is_absolute() { self.without_exception(&rate)? } else { rate_meets(&rate, self.limit)? };
        // What was not seen must not help, so the gate has to be met with each such output counted against it.
        let unseen: u64 = self.cases.iter().map(|case| u64::from(self.unseen(*case))).sum();
        if matches!(finding, Finding::Met(_)) && unseen > 0 && !self.is_met_at_worst() {
            let outputs = count(unseen, "output");
            return Err(format!(
                "{}, but {outputs} could not be checked, for errors or for lack of a report",
                format::rate(&rate)
            ));
        }
        Ok(finding)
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

    /// How many outputs of a case might have counted against the gate, had they been seen.
    fn unseen(&self, case: u32) -> u16 {
        let seen = self.measures.count(self.share, case);
        let Count { hits: errors, of: outputs } = self.measures.count(&Share::Error, case);
        match self.share {
            Share::Stage(stage) if stage.applies_to(self.measures.case(case)) => outputs - seen.of,
            Share::Error | Share::Stage(_) => 0,
            // Under a floor, an error counts against the gate already.
            _ if self.limit.is_floor => 0,
            _ => errors.min(seen.of - seen.hits),
        }
    }

    fn is_met_at_worst(&self) -> bool {
        let at_worst = |case: u32| {
            let Count { hits, of } = self.measures.count(self.share, case);
            match self.share {
                Share::Stage(_) => Count { hits, of: of + self.unseen(case) },
                _ => Count { hits: hits + self.unseen(case), of },
            }
        };
        self.measures
            .rate_of(self.cases, at_worst)
            .is_some_and(|rate| matches!(rate_meets(&rate, self.limit), Ok(Finding::Met(_))))
    }
}
