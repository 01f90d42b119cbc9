//! Where a model comes from.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub(crate) const CONFIG: &str = "config.json";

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

/// A folder or a model on the hub, and how to fetch it.
#[derive(Clone)]
#[must_use]
#[cfg_attr(not(feature = "hub"), allow(dead_code))]
pub struct Source {
    pub(crate) model: String,
    pub(crate) revision: Option<String>,
    pub(crate) stall_timeout: Duration,
    pub(crate) on_download: Option<OnDownload>,
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").field("model", &self.model).field("revision", &self.revision).finish_non_exhaustive()
    }
}

impl Source {
    /// A folder, a hub name or `NAME@REVISION`.
    pub fn new(model: &str) -> Self {
        let (model, revision) = match model.rsplit_once('@') {
            Some((name, revision)) if !Path::new(model).exists() => (name, Some(revision.to_owned())),
            _ => (model, None),
        };
        Self { model: model.to_owned(), revision, stall_timeout: Duration::from_secs(60), on_download: None }
    }

    /// The folder or hub name, without its revision.
    pub fn model(&self) -> &str {
        &self.model
    }

    /// A branch, tag or commit on the hub; `main` by default.
    pub fn revision(mut self, revision: impl Into<String>) -> Self {
        self.revision = Some(revision.into());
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
