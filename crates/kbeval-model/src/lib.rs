//! What kbeval's local models share: finding a model's files, recording their hashes, workers and fast kernels.
//!
//! ```
//! use kbeval_model::{Files, Source};
//!
//! let source = Source::new("./no/such/folder");
//! let error = Files::open(&source).unwrap_err();
//! assert!(error.to_string().contains("there is no such folder"));
//! ```
//!
//! To run a model, use `kbeval-t5` or `kbeval-meaning`.

mod error;
mod files;
#[cfg(feature = "hub")]
mod hub;
mod kernels;
mod precision;
mod source;
mod tensors;
mod workers;

pub use error::ModelError;
pub use files::{Files, Provenance};
pub use precision::Precision;
pub use source::{Download, Source};

/// The parts that name Candle's types. They serve kbeval's own model crates, and change whenever Candle does.
#[doc(hidden)]
pub mod internal {
    pub use crate::error::first_line;
    pub use crate::kernels::*;
    pub use crate::tensors::{read_config, read_tensors, read_tokenizer};
    pub use crate::workers::{Workers, cores};
}
