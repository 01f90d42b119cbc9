//! What the contract `meaning` needs of a model.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A text, and a statement that may follow from it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Pair {
    /// What is taken as given.
    pub premise: String,
    /// What is to be judged.
    pub hypothesis: String,
}

impl Pair {
    /// Asks whether `hypothesis` follows from `premise`.
    pub fn new(premise: impl Into<String>, hypothesis: impl Into<String>) -> Self {
        Self { premise: premise.into(), hypothesis: hypothesis.into() }
    }
}

/// A model's three probabilities for one [`Pair`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entailment {
    /// That the hypothesis follows.
    pub entailment: f64,
    /// That the premise leaves it open.
    pub neutral: f64,
    /// That the premise rules it out.
    pub contradiction: f64,
}

impl Entailment {
    /// Three probabilities, which should add up to 1.
    pub fn new(entailment: f64, neutral: f64, contradiction: f64) -> Self {
        Self { entailment, neutral, contradiction }
    }
}

/// Why a model gave no result. The check that asked is then an error, and never falls back to the rules.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the entailment model failed: {0}")]
pub struct EntailmentError(String);

impl EntailmentError {
    /// An error with this cause.
    pub fn new(cause: impl fmt::Display) -> Self {
        Self(cause.to_string())
    }
}

/// A model of natural-language inference. `kbeval-meaning` has a local one.
pub trait EntailmentModel: Send + Sync {
    /// One result for each pair, in order. None may depend on the other pairs.
    fn weigh(&self, pairs: &[Pair]) -> Result<Vec<Entailment>, EntailmentError>;

    /// All that shapes its results. It is saved with a run, and results are reused only while it stays the same.
    fn describe(&self) -> Value;

    /// How many calls are worth making at once.
    fn concurrency(&self) -> usize {
        1
    }

    /// A vector for `text`, from which a classifier reads its behaviour.
    ///
    /// A classifier fits one model, which it names by the SHA-256 of its weights. Any other model gives `None`, and the
    /// rules alone then read behaviours.
    fn encode(&self, _weights_sha256: &str, _text: &str) -> Result<Option<Vec<f32>>, EntailmentError> {
        Ok(None)
    }

    /// Why it can score nothing more, as when a model that it fetches on first use cannot be had. A run then stops.
    fn halted(&self) -> Option<String> {
        None
    }
}

impl<M: EntailmentModel + ?Sized> EntailmentModel for Arc<M> {
    fn weigh(&self, pairs: &[Pair]) -> Result<Vec<Entailment>, EntailmentError> {
        (**self).weigh(pairs)
    }

    fn describe(&self) -> Value {
        (**self).describe()
    }

    fn concurrency(&self) -> usize {
        (**self).concurrency()
    }

    fn encode(&self, weights_sha256: &str, text: &str) -> Result<Option<Vec<f32>>, EntailmentError> {
        (**self).encode(weights_sha256, text)
    }

    fn halted(&self) -> Option<String> {
        (**self).halted()
    }
}
