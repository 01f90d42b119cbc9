//! What a job has to say while it works.

use std::sync::Arc;

use kbeval_run::Progress;

/// Something to show while a job works. See [`Suite::on_event`](crate::Suite::on_event).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// What was inferred, or is worth knowing.
    Note(String),
    /// What may bear on the verdict.
    Warning(String),
    /// How far the calls to the assistant have come.
    Calls(Progress),
    /// How far scoring has come, where a model or a judge makes it slow.
    #[non_exhaustive]
    Scoring {
        /// Outputs that are scored.
        done: u64,
        /// Outputs in all.
        total: u64,
    },
    /// How far the download of one of a model's files has come.
    #[non_exhaustive]
    Download {
        /// Its name.
        file: String,
        /// Bytes that have arrived.
        done: u64,
        /// Bytes in all.
        total: u64,
    },
}

#[derive(Clone, Default)]
pub(crate) struct Listener(Option<Arc<dyn Fn(Event) + Send + Sync>>);

impl Listener {
    pub(crate) fn new(listen: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(listen)))
    }

    pub(crate) fn tell(&self, event: Event) {
        if let Some(listen) = &self.0 {
            listen(event);
        }
    }

    pub(crate) fn note(&self, note: impl Into<String>) {
        self.tell(Event::Note(note.into()));
    }

    pub(crate) fn warn(&self, warning: impl Into<String>) {
        self.tell(Event::Warning(warning.into()));
    }
}
