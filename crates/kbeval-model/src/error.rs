//! What can go wrong, with what to do about it.

use std::fmt::Display;
use std::path::Path;

/// Why a model did not load, or could not compute.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// The model's files could not be found or fetched.
    #[error("cannot get the model {model}: {cause}")]
    #[non_exhaustive]
    Unavailable {
        /// The hub name or folder.
        model: String,
        /// Why, and what to do.
        cause: String,
    },
    /// A file is damaged, or belongs to another kind of model.
    #[error("{path}: {cause}")]
    #[non_exhaustive]
    BadFile {
        /// The file.
        path: String,
        /// What is wrong, and what to do.
        cause: String,
    },
    /// The computation failed.
    #[error("inference failed: {0}")]
    Inference(String),
}

impl ModelError {
    /// The files of `model` cannot be had.
    pub fn unavailable(model: &str, cause: impl Into<String>) -> Self {
        Self::Unavailable { model: model.into(), cause: cause.into() }
    }

    /// The file at `path` cannot be used.
    pub fn bad_file(path: &Path, cause: impl Into<String>) -> Self {
        Self::BadFile { path: path.display().to_string(), cause: cause.into() }
    }

    /// The computation failed.
    pub fn inference(cause: impl Display) -> Self {
        Self::Inference(first_line(&cause))
    }

    pub(crate) fn damaged(path: &Path, cause: impl Display) -> Self {
        // In the hub's cache the file is a link, and it is the blob behind it that has to go.
        let real = std::fs::canonicalize(path).unwrap_or_else(|_| path.into());
        let advice = format!("the file is damaged or cut short: delete {} and fetch it again", real.display());
        Self::bad_file(path, format!("{}; {advice}", first_line(&cause)))
    }
}

/// An error's message without the backtrace that Candle appends when `RUST_BACKTRACE` is set.
pub fn first_line(cause: &impl Display) -> String {
    cause.to_string().lines().next().unwrap_or_default().to_owned()
}
