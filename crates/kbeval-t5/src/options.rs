//! How a model is loaded.

use std::time::Duration;

use kbeval_model::Source;
use serde::{Deserialize, Serialize};

/// The number format of the weights.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Precision {
    /// 32-bit floats, which match Transformers.
    #[default]
    F32,
    /// 8 bits, made at load: with a scale for each row and column, or under [`Engine::Native`] as GGML's Q8_0.
    Q8,
}

impl Precision {
    pub(crate) fn of_kernels(self) -> kbeval_model::Precision {
        match self {
            Self::F32 => kbeval_model::Precision::F32,
            Self::Q8 => kbeval_model::Precision::Q8,
        }
    }
}

/// Which code runs the model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Engine {
    /// Steps many sequences together, on packed weights.
    #[default]
    Batched,
    /// Candle's whole model, one sequence at a time: the reference that the batched engine is tested against.
    Native,
}

/// How far the download of one file has come.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Download {
    /// The file's name.
    pub file: String,
    /// Bytes so far.
    pub done: u64,
    /// Bytes in all.
    pub total: u64,
}

/// Settings for loading a model, from [`T5::loader`](crate::T5::loader).
#[derive(Debug, Clone)]
#[must_use]
pub struct Loader {
    pub(crate) source: Source,
    pub(crate) precision: Precision,
    pub(crate) engine: Engine,
    pub(crate) threads: Option<usize>,
    pub(crate) max_input_tokens: usize,
}

impl Loader {
    pub(crate) fn new(model: &str) -> Self {
        Self {
            source: Source::new(model),
            precision: Precision::default(),
            engine: Engine::default(),
            threads: None,
            max_input_tokens: 512,
        }
    }

    /// A branch, tag or commit on the hub; `main` by default.
    pub fn revision(mut self, revision: impl Into<String>) -> Self {
        self.source = self.source.revision(revision);
        self
    }

    /// The number format; 32-bit floats by default.
    pub fn precision(mut self, precision: Precision) -> Self {
        self.precision = precision;
        self
    }

    /// The engine; the batched one by default.
    pub fn engine(mut self, engine: Engine) -> Self {
        self.engine = engine;
        self
    }

    /// How many batches run at once, each on a thread of its own. Outputs do not depend on it.
    ///
    /// By default that is one a core after [`claim_cores`](crate::claim_cores). Without that call, one batch runs at
    /// a time, on the caller's thread and rayon's global pool.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = Some(threads.max(1));
        self
    }

    /// The longest prompt, in tokens; by default 512, the length on which T5 was trained.
    pub fn max_input_tokens(mut self, limit: usize) -> Self {
        self.max_input_tokens = limit;
        self
    }

    /// How long a download may go without progress; a minute by default.
    pub fn stall_timeout(mut self, timeout: Duration) -> Self {
        self.source = self.source.stall_timeout(timeout);
        self
    }

    /// Reports progress while a file downloads.
    pub fn on_download(mut self, report: impl Fn(&Download) + Send + Sync + 'static) -> Self {
        self.source = self.source.on_download(move |download| {
            report(&Download { file: download.file.clone(), done: download.done, total: download.total });
        });
        self
    }
}
