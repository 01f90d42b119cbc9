//! How tokens are chosen.

use serde::{Deserialize, Serialize};

use crate::T5Error;

/// Temperature, then top-k, then top-p, as in Transformers. The default is greedy, with 32 new tokens.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Decoding {
    /// 0 is greedy.
    pub temperature: f64,
    /// Keeps only the likeliest tokens.
    pub top_k: Option<usize>,
    /// Of those, keeps the fewest whose probabilities add up to this.
    pub top_p: Option<f64>,
    /// The most tokens in an output, the end token included.
    pub max_new_tokens: usize,
}

impl Decoding {
    /// The 600-output study's settings: temperature 0.3, top-k 10, top-p 0.9 and 32 new tokens.
    pub const LAB: Self = Self { temperature: 0.3, top_k: Some(10), top_p: Some(0.9), max_new_tokens: 32 };

    /// Always the likeliest token.
    pub fn greedy(max_new_tokens: usize) -> Self {
        Self { temperature: 0.0, top_k: None, top_p: None, max_new_tokens }
    }

    /// Checks that each setting is in range.
    pub fn validate(&self) -> Result<(), T5Error> {
        let fault = match self {
            _ if !(0.0..f64::INFINITY).contains(&self.temperature) => "temperature must be 0 or more",
            Self { top_k: Some(0), .. } => "top_k must be at least 1",
            Self { top_p: Some(p), .. } if !(*p > 0.0 && *p <= 1.0) => "top_p must be above 0 and at most 1",
            Self { max_new_tokens: 0, .. } => "max_new_tokens must be at least 1",
            _ => return Ok(()),
        };
        Err(T5Error::BadSetting(fault.into()))
    }
}

impl Default for Decoding {
    fn default() -> Self {
        Self::greedy(32)
    }
}
