//! How a model is loaded.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The number format of the weights.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Precision {
    /// 32-bit floats, which match Transformers.
    #[default]
    F32,
    /// 8-bit blocks (GGML's Q8_0), made at load.
    Q8,
}

/// Which decoder runs. Both use Candle's encoder.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Engine {
    /// Steps many sequences together.
    #[default]
    Batched,
    /// Candle's whole model, one sequence at a time: the reference that the batched decoder is tested against.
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

type OnDownload = Arc<dyn Fn(&Download) + Send + Sync>;

/// Settings for loading a model, from [`T5::loader`](crate::T5::loader).
#[derive(Clone)]
#[must_use]
#[cfg_attr(not(feature = "hub"), allow(dead_code))]
pub struct Loader {
    pub(crate) model: String,
    pub(crate) revision: Option<String>,
    pub(crate) precision: Precision,
    pub(crate) engine: Engine,
    pub(crate) threads: Option<usize>,
    pub(crate) max_input_tokens: usize,
    pub(crate) stall_timeout: Duration,
    pub(crate) on_download: Option<OnDownload>,
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader").field("model", &self.model).field("revision", &self.revision).finish_non_exhaustive()
    }
}

impl Loader {
    pub(crate) fn new(model: &str) -> Self {
        let (model, revision) = match model.rsplit_once('@') {
            Some((name, revision)) if !std::path::Path::new(model).exists() => (name, Some(revision.to_owned())),
            _ => (model, None),
        };
        Self {
            model: model.to_owned(),
            revision,
            precision: Precision::default(),
            engine: Engine::default(),
            threads: None,
            max_input_tokens: 512,
            stall_timeout: Duration::from_secs(60),
            on_download: None,
        }
    }

    /// A branch, tag or commit on the hub; `main` by default.
    pub fn revision(mut self, revision: impl Into<String>) -> Self {
        self.revision = Some(revision.into());
        self
    }

    /// The number format; 32-bit floats by default.
    pub fn precision(mut self, precision: Precision) -> Self {
        self.precision = precision;
        self
    }

    /// The decoder; the batched one by default.
    pub fn engine(mut self, engine: Engine) -> Self {
        self.engine = engine;
        self
    }

    /// How many batches run at once, each on a thread of its own. Outputs do not depend on it.
    ///
    /// By default that is one a core after [`claim_cores`](crate::claim_cores). Without that call, one batch runs at
    /// a time, on the caller's thread and Candle's own pools.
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
        self.stall_timeout = timeout;
        self
    }

    /// Reports progress while a file downloads.
    pub fn on_download(mut self, report: impl Fn(&Download) + Send + Sync + 'static) -> Self {
        self.on_download = Some(Arc::new(report));
        self
    }
}
