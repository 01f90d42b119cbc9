//! Why a report could not be made.

use kbeval_case::{Problem, Problems};
use kbeval_run::RunError;

/// Why a report could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReportError {
    /// A run could not be read.
    #[error(transparent)]
    Run(#[from] RunError),
    /// The gates, or the runs to compare, are unusable.
    #[error(transparent)]
    Input(#[from] Problems),
    /// The report could not be written.
    #[error("writing the report failed: {0}")]
    Write(#[from] std::io::Error),
}

impl From<Problem> for ReportError {
    fn from(problem: Problem) -> Self {
        Self::Input(problem.into())
    }
}
