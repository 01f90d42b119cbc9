//! Why a run could not be made or read.

use std::io;
use std::path::{Path, PathBuf};

use kbeval_case::{Problem, Problems};

/// Why a run could not be made or read. Whatever was saved before it stays saved.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// The cases, replies or settings are unusable.
    #[error(transparent)]
    Input(#[from] Problems),
    /// A file could not be read or written.
    #[error("{}: {cause}{}", path.display(), advice(cause))]
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's error.
        cause: io::Error,
    },
    /// Another process holds the folder.
    #[error("{} is in use by another process; wait for it, or choose another folder", .0.display())]
    Locked(PathBuf),
    /// The folder holds something that this run must not be mixed with, or no run that can be read.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Folder {
        /// The folder.
        path: PathBuf,
        /// What it holds, and what to do.
        cause: String,
    },
    /// The target, or a judge, cannot go on.
    #[error("the run stopped: {0}")]
    Target(String),
    /// The stop flag was raised.
    #[error("stopped with {saved} of {total} outputs saved; run the same command again, on the same folder, to resume")]
    #[non_exhaustive]
    Interrupted {
        /// Outputs on record.
        saved: u64,
        /// Outputs in a whole run.
        total: u64,
    },
}

fn advice(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
            "; what was saved is intact, so free some space and run the same command again"
        }
        _ => "",
    }
}

impl From<Problem> for RunError {
    fn from(problem: Problem) -> Self {
        Self::Input(problem.into())
    }
}

impl RunError {
    pub(crate) fn folder(path: &Path, cause: impl Into<String>) -> Self {
        Self::Folder { path: path.into(), cause: cause.into() }
    }
}

pub(crate) type Result<T> = std::result::Result<T, RunError>;

/// Names the file behind an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| RunError::Io { path: path.into(), cause })
    }
}
