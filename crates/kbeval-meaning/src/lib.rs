//! A local DeBERTa cross-encoder that says whether one text entails another. It needs no key and no server.
//!
//! ```
//! # #[cfg(feature = "hub")] {
//! use kbeval_meaning::Deberta;
//! use kbeval_score::{EntailmentModel, Pair};
//!
//! let model = Deberta::load(Deberta::DEFAULT)?;
//! let pair = Pair::new("Unused leave expires on 31 December.", "Leave can be carried over to the next year.");
//! assert!(model.weigh(&[pair])?[0].contradiction > 0.5);
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Hand it to `kbeval_score::Rubric::builder` to score replies under the contract `meaning`. For other languages than
//! English, hand over [`Models`].

mod config;
mod loader;
mod model;
mod models;
mod network;
mod positions;

pub use kbeval_model::{Download, ModelError, Precision, Provenance};
pub use loader::Loader;
pub use model::Deberta;
pub use models::Models;
