//! From a saved run to its summary.

mod document;
mod format;
pub mod lab;
mod measures;
mod metric;
mod slice;
mod summary;

pub use document::Document;
pub use summary::{CheckSummary, Cost, Failures, Figures, Latency, Slice, Summary};
