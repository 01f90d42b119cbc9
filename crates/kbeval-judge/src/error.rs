//! Why a review or calibration could not be made.

use kbeval_case::{Problem, Problems};
use kbeval_run::RunError;

/// Why a review or calibration could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JudgeError {
    /// The run could not be read.
    #[error(transparent)]
    Run(#[from] RunError),
    /// A sheet, record or setting is unusable.
    #[error(transparent)]
    Input(#[from] Problems),
}

impl From<Problem> for JudgeError {
    fn from(problem: Problem) -> Self {
        Self::Input(problem.into())
    }
}

pub(crate) fn problem(error: kbeval_sheet::SheetError) -> Problem {
    Problem::new(error.place, error.cause)
}
