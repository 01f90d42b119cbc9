//! Local inference on Candle's T5, corrected to give what Hugging Face Transformers gives.
//!
//! ```
//! # #[cfg(feature = "hub")] {
//! use kbeval_t5::{Decoding, Prompt, T5};
//!
//! let model = T5::load("google/flan-t5-small")?;
//! let prompt = Prompt::new("The trash is kept for 30 days. How long is the trash kept?");
//! let outputs = model.generate(&[prompt], &Decoding::greedy(16)).remove(0)?;
//! assert!(outputs[0].text.contains("30 days"));
//! # }
//! # Ok::<(), kbeval_t5::T5Error>(())
//! ```
//!
//! [`T5::target`] turns a model into a `kbeval_target::Target`. For full speed, call [`claim_cores`] first.

mod corrections;
mod decoding;
mod error;
mod fast;
mod generate;
mod model;
mod native;
mod options;
mod sampling;
mod session;
mod target;
mod weights;
mod workers;

pub use decoding::Decoding;
pub use error::T5Error;
pub use generate::{Output, Prompt};
pub use model::{Provenance, T5};
pub use options::{Download, Engine, Loader, Precision};
pub use target::T5Target;
pub use workers::claim_cores;
