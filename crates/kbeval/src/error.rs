//! Why a job could not be done.

use std::fmt;
use std::path::PathBuf;

use kbeval_case::{ContractError, Problem, Problems};
use kbeval_judge::JudgeError;
use kbeval_report::ReportError;
use kbeval_run::RunError;
use kbeval_score::RubricError;
use kbeval_target::TargetError;

/// Why a job could not be done. Replies that fail, and gates that are not met, are results and not errors.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is missing, or does not go with another.
    #[error("{0}")]
    Settings(String),
    /// A file, a case or a gate is unusable.
    #[error(transparent)]
    Input(#[from] Problems),
    /// The contract cannot be read.
    #[error(transparent)]
    Contract(#[from] ContractError),
    /// The contract and the scorers do not make a rubric.
    #[error(transparent)]
    Rubric(#[from] RubricError),
    /// The target cannot be set up.
    #[error(transparent)]
    Target(#[from] TargetError),
    /// A local model cannot be loaded.
    #[error("{0}")]
    Model(String),
    /// A judge cannot be set up.
    #[error("judge {name}: {cause}")]
    #[non_exhaustive]
    Judge {
        /// Its name.
        name: String,
        /// What is wrong with it.
        cause: Box<Error>,
    },
    /// A review or a calibration cannot be made.
    #[error(transparent)]
    Review(#[from] JudgeError),
    /// The run cannot be made or read.
    #[error(transparent)]
    Run(#[from] RunError),
    /// The report cannot be made or written.
    #[error(transparent)]
    Report(#[from] ReportError),
    /// The run is saved, and its report cannot be made.
    #[error("{cause}\nThe run itself is saved in {}", folder.display())]
    #[non_exhaustive]
    Unreported {
        /// The run folder.
        folder: PathBuf,
        /// What went wrong.
        cause: Box<Error>,
    },
}

/// The message, since this is what a failed test and `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Input(problem.into())
    }
}

impl Error {
    pub(crate) fn settings(cause: impl Into<String>) -> Self {
        Self::Settings(cause.into())
    }
}

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;
