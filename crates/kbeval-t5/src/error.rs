//! What can go wrong, with what to do about it.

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
    pub(crate) fn unavailable(model: &str, cause: impl Into<String>) -> Self {
        Self::Unavailable { model: model.into(), cause: cause.into() }
    }

    pub(crate) fn damaged(path: &std::path::Path, cause: impl std::fmt::Display) -> Self {
        // In the hub's cache the file is a link, and it is the blob behind it that has to go.
        let real = std::fs::canonicalize(path).unwrap_or_else(|_| path.into());
        let cause = format!(
            "{}; the file is damaged or cut short: delete {} and fetch it again",
            first_line(&cause),
            real.display()
        );
        Self::BadFile { path: path.display().to_string(), cause }
    }

    pub(crate) fn inference(cause: impl std::fmt::Display) -> Self {
        Self::Inference(first_line(&cause))
    }
}

/// Candle appends a backtrace to its messages when `RUST_BACKTRACE` is set.
pub(crate) fn first_line(cause: &impl std::fmt::Display) -> String {
    cause.to_string().lines().next().unwrap_or_default().to_owned()
}
