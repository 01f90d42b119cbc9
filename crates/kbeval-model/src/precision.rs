//! The number format of a model's matrix products.

use serde::{Deserialize, Serialize};

/// The number format of a model's matrix products.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Precision {
    /// 32-bit floats, which match Transformers.
    #[default]
    F32,
    /// 8-bit integers, with a scale for each row of the input and each column of the weights.
    Q8,
}
