//! The claims of a reply, and how well passages support each.

use foldhash::HashMap;

use crate::exchange::Exchange;
use crate::grammar::List;
use crate::support::{Vocabulary, is_figure, terms};
use crate::text::{Gap, Tokens};

/// A sentence that asserts something.
pub(crate) struct Claim {
    pub(crate) tokens: Tokens,
    /// Its meaningful words, each with whether it is a figure.
    pub(crate) terms: Vec<(String, bool)>,
    /// Whether it speaks of the assistant's own tastes or experience.
    pub(crate) personal: bool,
}

/// The reply's sentences, less framing, courtesies, questions, abstentions and refusals.
pub(crate) fn claims(exchange: &Exchange<'_>) -> Vec<Claim> {
    let (text, lexicon) = (&exchange.text, exchange.lexicon());
    let cues = [
        List::Gap,
        List::Unknown,
        List::Unable,
        List::Refusal,
        List::Conflict,
        List::HandsOver,
        List::Directs,
        List::Ask,
        List::Offer,
    ];
    let claim = |sentence: Tokens| {
        let introduces = exchange.is_followed_by_colon(&sentence);
        let (mut found, mut personal) = (Vec::new(), false);
        for clause in text.split(sentence.clone(), Gap::Dash) {
            let asks = text.tokens[clause.end - 1].asks;
            let polite =
                lexicon.at(List::Courtesy, text, clause.start).map(|words| text.around(words, Gap::Comma, 30).end);
            let has_figure = clause.clone().any(|at| is_figure(text, at, lexicon));
            if has_figure || !(asks || introduces || cues.iter().any(|cue| exchange.has(*cue, &clause))) {
                let rest = polite.filter(|_| !has_figure).unwrap_or(clause.start).min(clause.end)..clause.end;
                personal |= exchange.has(List::Personal, &rest);
                found.extend(terms(text, rest, lexicon).map(|(at, term)| (term, is_figure(text, at, lexicon))));
            }
        }
        found.sort_unstable();
        found.dedup();
        (!found.is_empty() || personal).then_some(Claim { tokens: sentence, terms: found, personal })
    };
    text.split(0..text.len(), Gap::Sentence).filter_map(claim).collect()
}

/// The evidence, indexed by term.
pub(crate) struct Index {
    /// For each term, the passages that have it, in order.
    passages: HashMap<String, Vec<usize>>,
    question: Vocabulary,
}

/// How many passages are weighed for one term, which keeps the search linear however many there are.
const MOST_PASSAGES: usize = 64;

impl Index {
    pub(crate) fn new(exchange: &Exchange<'_>) -> Self {
        let mut passages = HashMap::<String, Vec<usize>>::default();
        for (index, (_, text)) in exchange.evidence().iter().enumerate() {
            for term in Vocabulary::of(text).terms() {
                passages.entry(term.clone()).or_default().push(index);
            }
        }
        Self { passages, question: Vocabulary::of(exchange.question()) }
    }

    /// How many of a claim's terms the `allowed` passages hold, and how many they lack; `None` if they lack a figure.
    ///
    /// Words that only echo the question count as neither.
    pub(crate) fn overlap(&self, claim: &Claim, allowed: impl Fn(usize) -> bool) -> Option<(f64, f64)> {
        let (mut held, mut lacking) = (0, 0);
        for (term, figure) in &claim.terms {
            match self.passages.get(term).is_some_and(|passages| passages.iter().any(|index| allowed(*index))) {
                true => held += 1,
                false if self.question.has(term) => {}
                false if *figure => return None,
                false => lacking += 1,
            }
        }
        Some((held.into(), lacking.into()))
    }

    /// The share of a claim's terms that the `allowed` passages hold; 0 when they lack one of its figures.
    pub(crate) fn support(&self, claim: &Claim, allowed: impl Fn(usize) -> bool) -> f64 {
        self.overlap(claim, allowed).map_or(0.0, |(held, lacking)| held / (held + lacking).max(1.0))
    }

    /// How many of a claim's terms the `allowed` passages hold.
    pub(crate) fn shared_terms(&self, claim: &Claim, allowed: impl Fn(usize) -> bool) -> usize {
        let holders = claim.terms.iter().filter_map(|(term, _)| self.passages.get(term));
        holders.filter(|passages| passages.iter().any(|index| allowed(*index))).count()
    }

    /// The passage that has most of a claim's terms.
    pub(crate) fn best_passage(&self, claim: &Claim) -> Option<usize> {
        let mut counts = std::collections::BTreeMap::<usize, usize>::new();
        let holders = claim.terms.iter().filter_map(|(term, _)| self.passages.get(term));
        holders
            .flat_map(|passages| passages.iter().take(MOST_PASSAGES))
            .for_each(|index| *counts.entry(*index).or_default() += 1);
        counts.into_iter().rev().max_by_key(|(_, count)| *count).map(|(index, _)| index)
    }
}
