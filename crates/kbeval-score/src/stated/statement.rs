//! References that are statements, or that begin with yes or no.

use super::{Finder, Found, Withheld};
use crate::grammar::{Lexicon, List};
use crate::text::{Gap, Text, Tokens, same_word};

/// How far, in tokens, the ends of a clause are looked for.
const REACH: usize = 30;

/// Whether a reference says something, rather than naming a thing or a value.
pub(crate) fn is_statement(phrase: &Text, lexicon: &Lexicon) -> bool {
    let is_common = |at: &usize| !phrase.tokens[*at].capital && !phrase.is_number(*at);
    let has_verb = (1..phrase.len()).filter(is_common).any(|at| lexicon.is(List::Verb, phrase, at));
    has_verb || (0..phrase.len()).filter(is_common).count() >= 5
}

/// The same, for a reference that may also show it by its full stop.
pub(crate) fn is_sentence(reference: &str, phrase: &Text, lexicon: &Lexicon) -> bool {
    let lowercase_words = reference.split_whitespace().filter(|word| word.starts_with(char::is_lowercase)).count();
    is_statement(phrase, lexicon)
        || (reference.trim_end().ends_with('.') && reference.starts_with(char::is_uppercase) && lowercase_words >= 3)
}

/// The answer to a question that takes yes or no.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stance {
    Yes,
    No,
}

impl Stance {
    /// The stance of "No" and of "No, it is not", but not of "No fee".
    pub(crate) fn of_reference(phrase: &Text) -> Option<Self> {
        match phrase.key(0) {
            "yes" => Some(Self::Yes),
            "no" if phrase.gap(1) >= Gap::Comma && !phrase.is_number(1) => Some(Self::No),
            _ => None,
        }
    }
}

impl Finder<'_> {
    /// The first place where the text says yes or no in so many words.
    pub(crate) fn spoken_stance(&self) -> Option<(Stance, Tokens)> {
        let first = |list| self.lexicon().find(list, self.text, 0..self.text.len());
        let spoken = [(Stance::Yes, first(List::Affirms)), (Stance::No, first(List::Rejects))];
        spoken.into_iter().filter_map(|(stance, tokens)| Some((stance, tokens?))).min_by_key(|(_, tokens)| tokens.start)
    }

    /// The stance of the first clause that repeats all of the question's words: "Gift cards are not refundable."
    fn echoed_stance(&self) -> Option<(Stance, Tokens)> {
        let (text, lexicon, question) = (self.text, self.lexicon(), self.question?);
        let asked: Vec<usize> =
            (0..question.len()).filter(|at| lexicon.is_content(question, *at)).take(REACH).collect();
        if asked.is_empty() || self.negates(question, &(0..question.len())) {
            return None;
        }
        let repeats = |clause: &Tokens| {
            asked.iter().all(|word| clause.clone().any(|at| same_word(text.key(at), question.key(*word))))
        };
        let clause = text.split(0..text.len(), Gap::Dash).find(repeats)?;
        let is_open = text.tokens[clause.end - 1].asks
            || [List::Doubt, List::Gap, List::Unknown, List::Depends]
                .iter()
                .any(|list| lexicon.has(*list, text, clause.clone()))
            || clause.clone().any(|at| matches!(text.key(at), "if" | "only" | "unless"));
        // In "No problem, I have refunded it", the first part negates nothing that was asked.
        let is_asked = |at: usize| asked.iter().any(|word| same_word(text.key(at), question.key(*word)));
        let mut parts = text.split(clause.clone(), Gap::Comma).filter(|part| part.clone().any(is_asked));
        match (is_open, parts.any(|part| self.negates(text, &part))) {
            (true, _) => None,
            (false, true) => Some((Stance::No, clause)),
            (false, false) => Some((Stance::Yes, clause)),
        }
    }

    /// What the text does with a reference that begins with yes or no.
    pub(super) fn find_stance(&self, wanted: Stance, phrase: &Text) -> Found {
        let spoken = self.spoken_stance();
        if let Some((_, tokens)) = spoken.clone().filter(|(stance, _)| *stance != wanted) {
            return Found::Withheld(tokens, Withheld::Denied);
        }
        if phrase.len() > 1 {
            return self.find_in_any_form(&phrase.after(1));
        }
        let loosely = spoken.is_none();
        match spoken.or_else(|| self.echoed_stance()) {
            Some((stance, tokens)) if stance == wanted => Found::Stated { tokens, loosely },
            Some((_, tokens)) => Found::Withheld(tokens, Withheld::Denied),
            None => Found::Absent,
        }
    }

    fn negates(&self, text: &Text, within: &Tokens) -> bool {
        within.clone().any(|at| self.lexicon().is(List::Negator, text, at) || text.key(at) == "non")
    }

    /// Whether the text has the words of `phrase` at `place`, and negates them or turns a bound round.
    pub(super) fn says_otherwise(&self, phrase: &Text, place: &Tokens) -> bool {
        let (text, lexicon) = (self.text, self.lexicon());
        let whole = 0..phrase.len();
        let clause = text.around(place.clone(), Gap::Comma, REACH);
        if is_statement(phrase, lexicon) && self.negates(phrase, &whole) != self.negates(text, &clause) {
            return true;
        }
        let nearby = text.around(place.clone(), Gap::Comma, 3);
        let swaps = |own: List, opposite: List| {
            lexicon.has(own, phrase, whole.clone())
                && !lexicon.has(opposite, phrase, whole.clone())
                && lexicon.has(opposite, text, nearby.clone())
                && !lexicon.has(own, text, nearby.clone())
        };
        let opposites = [(List::Ceiling, List::Floor), (List::Earlier, List::Later)];
        opposites.into_iter().any(|(one, other)| swaps(one, other) || swaps(other, one))
    }
}
