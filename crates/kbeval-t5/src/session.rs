//! One way of stepping either engine.

use candle_core::{Result, Tensor};

/// One sequence to step: the row of the previous step that it continues, and its next input token.
/// At the first step `parent` is the index of a prompt.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Row {
    pub(crate) parent: usize,
    pub(crate) token: u32,
}

/// A model's weights, in the form that one engine runs.
pub(crate) trait Network: Send + Sync {
    /// Encodes each prompt once.
    fn start(&self, prompts: &[&[u32]]) -> Result<Box<dyn Session + '_>>;
}

/// Decoding over some encoded prompts.
pub(crate) trait Session {
    /// The logits of each row's next token. `first` starts the sequences afresh.
    fn step(&mut self, rows: &[Row], first: bool) -> Result<Tensor>;
}
