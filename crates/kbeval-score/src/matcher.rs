//! Finding a stated value in a text.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use kbeval_case::{Behavior, Case, Contract, Matching, Reply};

use crate::checks::claims::claims;
use crate::exchange::Exchange;
use crate::grammar::Lexicon;
use crate::stated::{Finder, Found};
use crate::support::terms;
use crate::text::Text;

/// The text matching behind the built-in rules, for use in your own scorers.
///
/// ```
/// let matcher = kbeval_score::Matcher::flexible();
/// assert_eq!(matcher.stated("You have thirty days.", "30 days"), Some(9..20));
/// for wrong in ["300 days", "1.30 days", "30 hours", "14-30 days", "not 30 days", "either 30 days or 60 days"] {
///     assert_eq!(matcher.stated(wrong, "30 days"), None);
/// }
/// ```
#[derive(Debug, Clone)]
pub struct Matcher {
    pub(crate) lexicon: Arc<Lexicon>,
    pub(crate) flexible: bool,
}

impl Matcher {
    /// Matches as the `lab` contract does. See [`Matching::Strict`].
    pub fn strict() -> Self {
        Self::new(Lexicon::english(), Matching::Strict)
    }

    /// Matches as the `plain` contract does. See [`Matching::Flexible`].
    pub fn flexible() -> Self {
        Self::new(Lexicon::english(), Matching::Flexible)
    }

    pub(crate) fn new(lexicon: Arc<Lexicon>, matching: Matching) -> Self {
        Self { lexicon, flexible: matching != Matching::Strict }
    }

    /// The bytes where `text` states `value`: whole, and neither denied nor one of several alternatives.
    pub fn stated(&self, text: &str, value: &str) -> Option<Range<usize>> {
        let text = self.prepare(text);
        match self.finder(&text).find(value, None) {
            Found::Stated { tokens, .. } => Some(text.span(tokens)),
            _ => None,
        }
    }

    /// The bytes of each place where `value` occurs whole in `text`, whatever the text says of it.
    pub fn occurrences(&self, text: &str, value: &str) -> Vec<Range<usize>> {
        let (text, value) = (self.prepare(text), self.prepare(value));
        self.finder(&text).occurrences(&value).map(|tokens| text.span(tokens)).collect()
    }

    /// The stems of the words in `text` that carry meaning.
    pub fn terms(&self, text: &str) -> HashSet<String> {
        let text = self.prepare(text);
        terms(&text, 0..text.len(), &self.lexicon).map(|(_, term)| term).collect()
    }

    /// The bytes of each sentence of a reply that asserts something, as `grounding` finds them.
    ///
    /// Framing, courtesies, questions, abstentions and refusals are set aside.
    pub fn claims(&self, reply: &str) -> Vec<Range<usize>> {
        static PLAIN: LazyLock<Contract> = LazyLock::new(Contract::plain);
        let (case, reply) = (Case::new("", Behavior::Answer, ""), Reply::new(reply));
        let exchange = Exchange::new(&PLAIN, self, &case, &reply);
        claims(&exchange).iter().map(|claim| exchange.span(&claim.tokens)).collect()
    }

    /// The form of a text in which values are compared.
    pub(crate) fn prepare(&self, text: &str) -> Text {
        let text = Text::new(text, &self.lexicon);
        if self.flexible { text.loosen(&self.lexicon) } else { text }
    }

    pub(crate) fn finder<'a>(&'a self, text: &'a Text) -> Finder<'a> {
        Finder { matcher: self, text }
    }
}
