//! A contract's phrase lists, with how closely it matches.

use std::sync::Arc;

use kbeval_case::Matching;

use crate::grammar::Lexicon;
use crate::text::Text;

#[derive(Debug, Clone)]
pub(crate) struct Normalizer {
    pub(crate) lexicon: Arc<Lexicon>,
    pub(crate) flexible: bool,
}

impl Normalizer {
    pub(crate) fn new(lexicon: Arc<Lexicon>, matching: Matching) -> Self {
        Self { lexicon, flexible: matching != Matching::Strict }
    }

    /// The form of a text in which values are compared.
    pub(crate) fn prepare(&self, text: &str) -> Text {
        let text = Text::new(text, &self.lexicon);
        if self.flexible { text.loosen(&self.lexicon) } else { text }
    }
}
