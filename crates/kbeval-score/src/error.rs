//! Why a contract cannot be used.

/// Why a contract cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RubricError {
    /// A check is unknown, named twice or badly set up.
    #[error("contract: the check `{name}` {cause}")]
    #[non_exhaustive]
    Check {
        /// The check.
        name: String,
        /// What is wrong with it.
        cause: String,
    },
    /// A phrase list does not compile.
    #[error("contract: phrase list `{list}`: {cause}")]
    #[non_exhaustive]
    Phrases {
        /// The list.
        list: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The contract needs an entailment model, and was given none.
    #[error("contract: it needs an entailment model; load one with kbeval-meaning, and give it to `Rubric::builder`")]
    NoModel,
    /// Another key of the contract has a value that cannot be used.
    #[error("contract: {0}")]
    Setting(String),
}
