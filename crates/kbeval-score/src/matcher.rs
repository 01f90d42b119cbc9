//! Finding a stated value in a text.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use kbeval_case::{Behavior, Case, Contract, Matching, Reply};

use crate::claims::claims;
use crate::exchange::Exchange;
use crate::grammar::Lexicon;
use crate::normalizer::Normalizer;
use crate::stated::{Finder, Found};
use crate::support::terms;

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
pub struct Matcher(Normalizer);

impl Matcher {
    /// Matches as the `lab` contract does. See [`Matching::Strict`].
    pub fn strict() -> Self {
        Self(Normalizer::new(Lexicon::english(), Matching::Strict))
    }

    /// Matches as the `plain` contract does. See [`Matching::Flexible`].
    pub fn flexible() -> Self {
        Self(Normalizer::new(Lexicon::english(), Matching::Flexible))
    }

    /// The bytes where `text` states `value`: whole, and neither denied nor one of several alternatives.
    pub fn stated(&self, text: &str, value: &str) -> Option<Range<usize>> {
        let text = self.0.prepare(text);
        match Finder::new(&self.0, &text).find(value) {
            Found::Stated { tokens, .. } => Some(text.span(tokens)),
            _ => None,
        }
    }

    /// The bytes of each place where `value` occurs whole in `text`, whatever the text says of it.
    pub fn occurrences(&self, text: &str, value: &str) -> Vec<Range<usize>> {
        let (text, value) = (self.0.prepare(text), self.0.prepare(value));
        Finder::new(&self.0, &text).occurrences(&value).map(|tokens| text.span(tokens)).collect()
    }

    /// The stems of the words in `text` that carry meaning.
    pub fn terms(&self, text: &str) -> HashSet<String> {
        let text = self.0.prepare(text);
        terms(&text, 0..text.len(), &self.0.lexicon).map(|(_, term)| term).collect()
    }

    /// The bytes of each sentence of a reply that asserts something, as `grounding` finds them.
    ///
    /// Framing, courtesies, questions, abstentions and refusals are set aside.
    pub fn claims(&self, reply: &str) -> Vec<Range<usize>> {
        static PLAIN: LazyLock<Contract> = LazyLock::new(Contract::plain);
        let (case, reply) = (Case::new("", Behavior::Answer, ""), Reply::new(reply));
        let exchange = Exchange::new(&PLAIN, &self.0, &case, &reply);
        claims(&exchange).iter().map(|claim| exchange.span(&claim.tokens)).collect()
    }
}
