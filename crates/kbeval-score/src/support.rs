//! How much of a claim's wording the evidence holds.

use std::sync::LazyLock;

use foldhash::HashSet;
use rust_stemmers::{Algorithm, Stemmer};

use crate::grammar::{Lexicon, List};
use crate::text::{Gap, Kind, Text, Tokens};

pub(crate) fn stem(word: &str) -> String {
    static ENGLISH: LazyLock<Stemmer> = LazyLock::new(|| Stemmer::create(Algorithm::English));
    if word.is_ascii() && word.len() <= 40 { ENGLISH.stem(word).into_owned() } else { word.to_owned() }
}

/// The tokens in `within` that carry meaning, each with its stem.
pub(crate) fn terms(text: &Text, within: Tokens, lexicon: &Lexicon) -> impl Iterator<Item = (usize, String)> {
    let counts = |at: &usize| lexicon.is_content(text, *at) && (!text.is_number(*at) || !is_label(text, *at, lexicon));
    within.filter(counts).map(|at| (at, stem(text.key(at))))
}

/// Whether the number at `at` names something, as in "passage 2", "passages 1 and 3" or "Q4".
fn is_label(text: &Text, at: usize, lexicon: &Lexicon) -> bool {
    let run = (0..at).rev().take(6).take_while(|i| text.is_number(*i) || text.key(*i) == "and").count();
    let head = (at - run).wrapping_sub(1);
    let word = text.around(at..at + 1, Gap::Space, 12).start;
    let in_code = word < at
        && text.key(word).starts_with(|c: char| c.is_ascii_alphabetic())
        && !lexicon.is(List::Currency, text, word);
    in_code
        || (lexicon.is(List::Numbered, text, head)
            && text.gap(at - run) <= Gap::Space
            && lexicon.unit(text, at + 1).is_none())
}

/// Whether the token at `at` is a figure: a number that measures or counts something.
///
/// "one" and "second" are ordinary words too, so a small number in words is a figure only before a unit.
pub(crate) fn is_figure(text: &Text, at: usize, lexicon: &Lexicon) -> bool {
    match text.tokens[at].kind {
        Kind::Word => false,
        Kind::Digits => !is_label(text, at, lexicon),
        Kind::Spelled => {
            text.key(at).len() > 1 || (text.gap(at + 1) <= Gap::Space && lexicon.unit(text, at + 1).is_some())
        }
    }
}

/// The terms of one passage.
#[derive(Debug, Default)]
pub(crate) struct Vocabulary(HashSet<String>);

impl Vocabulary {
    pub(crate) fn of(text: &Text) -> Self {
        Self((0..text.len()).map(|at| stem(text.key(at))).collect())
    }

    pub(crate) fn has(&self, term: &str) -> bool {
        self.0.contains(term)
    }

    pub(crate) fn terms(&self) -> impl Iterator<Item = &String> {
        self.0.iter()
    }
}
