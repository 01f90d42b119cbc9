//! What can go wrong, with what to do about it.

use kbeval_model::ModelError;
use kbeval_model::internal::first_line;

/// Why a model did not load, or a prompt got no output.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum T5Error {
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
    /// A prompt is over the token limit. It is never cut.
    #[error("the prompt has {tokens} tokens, and the limit max_input_tokens is {limit}")]
    #[non_exhaustive]
    PromptTooLong {
        /// The prompt's length.
        tokens: usize,
        /// The limit.
        limit: usize,
    },
    /// A setting is out of range.
    #[error("{0}")]
    BadSetting(String),
    /// The computation failed.
    #[error("inference failed: {0}")]
    Inference(String),
}

impl T5Error {
    pub(crate) fn inference(cause: impl std::fmt::Display) -> Self {
        Self::Inference(first_line(&cause))
    }

    pub(crate) fn of_model(error: ModelError) -> Self {
        match error {
            ModelError::Unavailable { model, cause, .. } => Self::Unavailable { model, cause },
            ModelError::BadFile { path, cause, .. } => Self::BadFile { path, cause },
            ModelError::Inference(cause) => Self::Inference(cause),
            other => Self::inference(other),
        }
    }
}
