//! A text that arrives in pieces.

use kbeval_case::answer_start;

/// A streamed text as far as it has come.
#[derive(Debug, Clone, Default)]
pub(crate) struct DraftText {
    pub(crate) text: String,
    /// Its length after each piece, and when that piece came.
    arrivals: Vec<(usize, f64)>,
    /// When an answer began in a text that has since been replaced.
    earlier_start: Option<f64>,
}

impl DraftText {
    pub(crate) fn push(&mut self, piece: &str, arrived: f64) {
        self.text.push_str(piece);
        self.arrivals.push((self.text.len(), arrived));
    }

    /// Puts `whole` in its place. Returns the old text, if that is thereby taken back.
    #[cfg(feature = "http")]
    pub(crate) fn replace(&mut self, whole: &str, arrived: f64) -> Option<String> {
        if let Some(added) = whole.strip_prefix(&self.text) {
            self.push(added, arrived);
            return None;
        }
        let earlier_start = self.first_token();
        let old = std::mem::replace(self, Self { earlier_start, ..Self::default() }).text;
        self.push(whole, arrived);
        (!whole.contains(&old)).then_some(old)
    }

    /// When the answer began. Thinking and blank space are no part of it.
    pub(crate) fn first_token(&self) -> Option<f64> {
        self.earlier_start.or_else(|| {
            let start = answer_start(&self.text)?;
            self.arrivals.iter().find(|(length, _)| *length > start).map(|(_, arrived)| *arrived)
        })
    }
}
