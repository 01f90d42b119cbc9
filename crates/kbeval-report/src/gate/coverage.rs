//! What a gate makes of all that it could not measure. Every gate's finding passes through here.

use serde::Serialize;

use super::result::{Finding, Outcome};

/// How much of its subject a gate saw: outputs, or for a gate on a baseline, cases.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// How many it applies to.
    pub applies: u64,
    /// How many of those could be measured.
    pub measured: u64,
}

impl Coverage {
    pub(super) fn new(measured: u64, unmeasured: u64) -> Self {
        Self { applies: measured + unmeasured, measured }
    }

    pub(super) fn missing(self) -> u64 {
        self.applies - self.measured
    }

    fn lacks_more_than(self, share: f64) -> bool {
        self.missing() as f64 > share * self.applies as f64
    }
}

/// What becomes of a gate that is met by what was measured, and might not be by the rest.
#[derive(Debug, Clone, Copy)]
pub(super) struct Allowance {
    /// With more than this share unmeasured, the headline says so.
    pub(super) in_silence: f64,
    /// With more than this, the gate fails.
    pub(super) at_most: f64,
}

impl Allowance {
    pub(super) const NONE: Self = Self::up_to(0.0);

    pub(super) const fn up_to(share: f64) -> Self {
        Self { in_silence: 0.0, at_most: share }
    }
}

/// A gate's finding on what was measured.
pub(super) struct Reading {
    pub(super) outcome: Outcome,
    pub(super) coverage: Coverage,
    /// Whether it would be met with everything unmeasured counted against it.
    pub(super) is_met_at_worst: bool,
    pub(super) allowance: Allowance,
    /// What went unmeasured, and why, as in "3 of 20 outputs could not be checked".
    pub(super) gap: String,
}

impl Reading {
    /// For a gate that counts a missing reply as a failure by itself.
    pub(super) fn whole(outcome: Outcome, measured: u64) -> Self {
        let coverage = Coverage::new(measured, 0);
        Self { outcome, coverage, is_met_at_worst: true, allowance: Allowance::NONE, gap: String::new() }
    }

    /// The outcome, and what the headline must add to it.
    pub(super) fn settle(self) -> (Outcome, Option<String>) {
        let Self { outcome, coverage, is_met_at_worst, allowance, gap } = self;
        let is_beyond_allowance = coverage.lacks_more_than(allowance.at_most);
        match outcome {
            _ if coverage.missing() == 0 => (outcome, None),
            Ok(Finding::Met(_)) if is_met_at_worst => (outcome, None),
            Ok(Finding::Met(measured)) if is_beyond_allowance => (Err(format!("{measured}, but {gap}")), None),
            Ok(Finding::Met(measured)) if coverage.lacks_more_than(allowance.in_silence) => {
                (Ok(Finding::Met(format!("{measured}, though {gap}"))), Some(gap))
            }
            _ => (outcome, None),
        }
    }
}

pub(super) fn is_met(outcome: &Outcome) -> bool {
    matches!(outcome, Ok(Finding::Met(_)))
}
