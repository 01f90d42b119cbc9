//! What became of one gate.

use std::fmt;

use serde::Serialize;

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
}

impl fmt::Display for GateVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Held => "met",
            Self::Failed => "NOT MET",
            Self::TooFewCases => "TOO FEW CASES",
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
}

/// What was measured, for a gate that did not fail.
pub(super) enum Finding {
    Met(String),
    /// With how many cases would do.
    TooFew(String, u64),
}

/// An error is the reason for a failure.
pub(super) type Outcome = Result<Finding, String>;

pub(super) fn met_if(is_met: bool, measured: String) -> Outcome {
    if is_met { Ok(Finding::Met(measured)) } else { Err(measured) }
}
