//! What a target remembers from one turn of a conversation to the next.

use std::collections::BTreeMap;

use serde_json::Value;

/// One conversation with an assistant. Each case and each repeat has its own.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Session {
    /// How many turns have been answered in it.
    pub turns: usize,
    /// Whatever the target keeps, such as the server's id for the conversation.
    pub values: BTreeMap<String, Value>,
    /// Set it to have the target note what it sends and receives, with keys hidden.
    pub transcript: Option<Transcript>,
}

/// What went to an assistant and back.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transcript {
    /// Each request, with its response if one came.
    pub calls: Vec<(String, Option<String>)>,
    /// Lines for kbeval.toml that would read the last response, where the settings name no paths.
    pub proposal: Vec<String>,
}

#[cfg(any(feature = "command", feature = "http", feature = "openai"))]
impl Session {
    pub(crate) fn note_sent(&mut self, sent: impl FnOnce() -> String) {
        if let Some(transcript) = &mut self.transcript {
            transcript.calls.push((sent(), None));
        }
    }

    pub(crate) fn note_received(&mut self, received: impl FnOnce() -> String) {
        if let Some((_, response)) = self.transcript.as_mut().and_then(|transcript| transcript.calls.last_mut()) {
            *response = Some(received());
        }
    }
}
