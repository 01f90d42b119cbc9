//! What became of one gate.

use std::fmt;

use kbeval_stats::Interval;
use serde::Serialize;

use super::{Coverage, Requests};

/// What became of one gate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum GateVerdict {
    /// The run meets it.
    Held,
    /// It does not, or that cannot be measured.
    Failed,
    /// The cases so far do not contradict it, and are too few to show it. This holds a release too.
    TooFewCases,
    /// People must rate some outputs to settle it. This holds a release too.
    NeedsReview,
}

impl fmt::Display for GateVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Held => "met",
            Self::Failed => "NOT MET",
            Self::TooFewCases => "TOO FEW CASES",
            Self::NeedsReview => "NEEDS REVIEW",
        })
    }
}

/// One gate, checked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct GateResult {
    /// The gate as it was written.
    pub gate: String,
    /// What became of it.
    pub verdict: GateVerdict,
    /// What was measured, in words.
    pub reason: String,
    /// Where cases are too few, how many would do if the results stayed as they are.
    pub cases_needed: Option<u64>,
    /// Where it needs review, about how many more ratings will settle it.
    pub ratings_needed: Option<u64>,
    /// For a reviewed gate, what people would say.
    pub reviewed: Option<Reviewed>,
    /// How much it could measure; `None` where it failed before that was counted.
    pub coverage: Option<Coverage>,
}

/// What people would say if they rated every output.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Reviewed {
    /// The pass rate, or its change since the baseline, with its 95% range.
    #[serde(flatten)]
    pub interval: Interval,
    /// How many of the outputs people have rated, with equal ones counted once.
    pub ratings: u64,
}

/// Its numbers are never NaN.
impl Eq for Reviewed {}

/// What was measured, for a gate that did not fail.
pub(super) enum Finding {
    Met(String),
    /// With how many cases would do.
    TooFew(String, u64),
    /// With the outputs to rate.
    NeedsReview(String, Requests),
}

/// An error is the reason for a failure.
pub(super) type Outcome = Result<Finding, String>;

pub(super) fn met_if(is_met: bool, measured: String) -> Outcome {
    if is_met { Ok(Finding::Met(measured)) } else { Err(measured) }
}
