//! How a model is loaded.

use std::time::Duration;

use kbeval_model::{Download, Precision, Source};

/// Settings for loading a model, from [`Deberta::loader`](crate::Deberta::loader).
#[derive(Debug, Clone)]
#[must_use]
pub struct Loader {
    pub(crate) source: Source,
    pub(crate) precision: Precision,
    pub(crate) threads: Option<usize>,
}

impl Loader {
    pub(crate) fn new(model: &str) -> Self {
        Self { source: Source::new(model), precision: Precision::Q8, threads: None }
    }

    /// The number format; 8 bits by default.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// How many batches run at once; by default one a core. Results do not depend on it.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads.max(1)), ..self }
    }

    /// How long a download may go without progress; a minute by default.
    pub fn stall_timeout(self, timeout: Duration) -> Self {
        Self { source: self.source.stall_timeout(timeout), ..self }
    }

    /// Reports progress while a file downloads.
    pub fn on_download(self, report: impl Fn(&Download) + Send + Sync + 'static) -> Self {
        Self { source: self.source.on_download(report), ..self }
    }
}
