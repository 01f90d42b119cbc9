//! A contract's phrase lists, with how closely it matches.

use std::sync::{Arc, OnceLock};

use kbeval_case::{Contract, Matching};

use crate::RubricError;
use crate::grammar::Lexicon;
use crate::language::{self, LANGUAGES};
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

/// A contract's normalizer for each language. All but English are compiled on first use.
#[derive(Debug, Clone)]
pub(crate) struct Normalizers {
    english: Normalizer,
    others: Arc<[OnceLock<Option<Normalizer>>; language::COUNT]>,
}

impl Normalizers {
    pub(crate) fn new(contract: &Contract) -> Result<Self, RubricError> {
        let lexicon = Lexicon::with_changes(&contract.add_phrases, &contract.replace_phrases)?;
        Ok(Self { english: Normalizer::new(lexicon, contract.matching), others: Arc::default() })
    }

    /// The one for the language of a question and its reply. A contract that teaches the rules a language keeps its own.
    pub(crate) fn for_texts(&self, texts: [&str; 2], contract: &Contract) -> &Normalizer {
        if !self.english.flexible || self.english.lexicon.is_taught {
            return &self.english;
        }
        let Some(at) = language::detect(texts, contract.language.as_deref()) else { return &self.english };
        let compile = || {
            let lexicon = Lexicon::of_language(&LANGUAGES[at], &contract.add_phrases, &contract.replace_phrases)?;
            Some(Normalizer::new(Arc::new(lexicon), contract.matching))
        };
        self.others[at].get_or_init(compile).as_ref().unwrap_or(&self.english)
    }
}
