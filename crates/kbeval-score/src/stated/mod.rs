//! Whether a text states a value: it occurs whole, and is not denied, doubted or one of several.

mod equivalents;
mod statement;
mod variants;

use kbeval_case::Tolerance;

pub(crate) use self::statement::{Stance, is_sentence, is_statement};
use crate::grammar::{Lexicon, List};
use crate::normalizer::Normalizer;
use crate::text::{Gap, Text, Tokens, same_word};
use crate::value::splits_amount;

/// What a text does with a value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Found {
    /// It asserts it; `loosely` when the words were not all there in order.
    Stated {
        tokens: Tokens,
        loosely: bool,
    },
    /// It names the value without asserting it, for this reason.
    Withheld(Tokens, Withheld),
    Absent,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Withheld {
    Denied,
    Doubted,
    Alternative,
    InRange,
    /// It is in a language whose denials the rules cannot read.
    Unreadable,
}

impl Withheld {
    pub(crate) fn describe(self) -> &'static str {
        match self {
            Self::Denied => "denies",
            Self::Doubted => "only asks about or doubts",
            Self::Alternative => "offers another value beside",
            Self::InRange => "gives a range rather than",
            Self::Unreadable => "is in a language in which the rules cannot tell whether it states",
        }
    }
}

/// Looks for values in one prepared text.
#[derive(Clone, Copy)]
pub(crate) struct Finder<'a> {
    normalizer: &'a Normalizer,
    text: &'a Text,
    /// Under flexible matching, its words need not be repeated.
    question: Option<&'a Text>,
    tolerance: Option<Tolerance>,
}

impl<'a> Finder<'a> {
    pub(crate) fn new(normalizer: &'a Normalizer, text: &'a Text) -> Self {
        Self { normalizer, text, question: None, tolerance: None }
    }

    /// Takes the text as a reply to `question`, whose figures may be off by `tolerance`.
    pub(crate) fn answering(self, question: &'a Text, tolerance: Option<Tolerance>) -> Self {
        Self { question: Some(question), tolerance, ..self }
    }

    fn lexicon(&self) -> &'a Lexicon {
        &self.normalizer.lexicon
    }

    /// What the text does with `value`.
    pub(crate) fn find(&self, value: &str) -> Found {
        let phrase = self.normalizer.prepare(value);
        if !self.normalizer.flexible {
            return self.judge(self.occurrences(&phrase), false);
        }
        if let Some(stance) = Stance::of_reference(&phrase) {
            return self.find_stance(stance, &phrase);
        }
        match (self.find_in_any_form(&phrase), variants::without_remark(value)) {
            (Found::Absent, Some(main)) => self.find(&main),
            (found, _) => found,
        }
    }

    /// What the text does with `phrase`: as it is written, with its values in other notations, or in other words.
    fn find_in_any_form(&self, phrase: &Text) -> Found {
        let exact = self.judge(self.occurrences(phrase), false);
        if exact != Found::Absent {
            return exact;
        }
        let mut found = Found::Absent;
        for form in self.respellings(phrase).iter().chain([phrase]) {
            match self.find_variant(form) {
                stated @ Found::Stated { .. } => return stated,
                other if found == Found::Absent => found = other,
                _ => {}
            }
        }
        found
    }

    /// Each place where `phrase` occurs, with its numbers whole.
    pub(crate) fn occurrences(&self, phrase: &Text) -> impl Iterator<Item = Tokens> {
        self.occurrences_of_part(phrase, 0..phrase.len())
    }

    fn occurrences_of_part(&self, phrase: &Text, part: Tokens) -> impl Iterator<Item = Tokens> {
        let breaks = |text: &Text, tokens: &Tokens| {
            (tokens.start + 1..tokens.end).filter(|at| text.gap(*at) == Gap::Sentence).count()
        };
        let (joined, allowed) = (phrase.joined(part.clone()), breaks(phrase, &part));
        let mut from = 0;
        std::iter::from_fn(move || {
            let whole = |tokens: &Tokens| breaks(self.text, tokens) <= allowed && self.is_whole(tokens);
            let found = (from..self.text.len()).find_map(|at| self.text.spells(at, joined).filter(whole))?;
            from = found.end;
            Some(found)
        })
    }

    /// "30" is not in "B30" or "30 million", and "refundable" is not in "non-refundable".
    fn is_whole(&self, tokens: &Tokens) -> bool {
        let (text, before) = (self.text, tokens.start.wrapping_sub(1));
        let in_code = text.is_number(tokens.start)
            && text.gap(tokens.start) == Gap::Glued
            && text.key(before).starts_with(|c: char| c.is_ascii_alphabetic())
            && !self.lexicon().is(List::StopWord, text, before);
        let scaled = text.is_number(tokens.end - 1)
            && text.gap(tokens.end) <= Gap::Space
            && self.lexicon().is(List::Scale, text, tokens.end);
        let negated = text.gap(tokens.start) <= Gap::Space && matches!(text.key(before), "non" | "minus");
        let partial = self.normalizer.flexible && splits_amount(text, tokens, self.lexicon());
        !in_code && !scaled && !negated && !partial
    }

    /// Weighs all the places where a value occurs. One outright denial outweighs any number of mentions.
    fn judge(&self, places: impl Iterator<Item = Tokens>, loosely: bool) -> Found {
        let mut found = Found::Absent;
        for tokens in places {
            match (self.withheld(&tokens), &found) {
                (Some(Withheld::Denied), Found::Stated { .. }) if self.is_retracted(&tokens) => {
                    found = Found::Withheld(tokens, Withheld::Denied);
                }
                (None, Found::Absent | Found::Withheld(..)) => found = Found::Stated { tokens, loosely },
                (Some(why), Found::Absent) => found = Found::Withheld(tokens, why),
                _ => {}
            }
        }
        found
    }

    /// Whether a denial is about the value itself, as in "Sorry, it is not 30 days.", and not about another scope.
    fn is_retracted(&self, tokens: &Tokens) -> bool {
        self.text.gap(tokens.end) >= Gap::Comma || self.lexicon().at(List::DeniedAfter, self.text, tokens.end).is_some()
    }

    pub(crate) fn withheld(&self, tokens: &Tokens) -> Option<Withheld> {
        let (text, lexicon) = (self.text, self.lexicon());
        let lead = text.around(tokens.clone(), Gap::Comma, 8).start..tokens.start;
        let before = lexicon.ends_at(List::Denial, text, tokens.start, lead.len());
        let after = text.gap(tokens.end) <= Gap::Space && lexicon.at(List::DeniedAfter, text, tokens.end).is_some();
        if before || after || self.is_superseded(tokens) || self.is_taken_back(tokens, lead) {
            return Some(Withheld::Denied);
        }
        let clause = text.around(tokens.clone(), Gap::Dash, 12);
        let asked = text.tokens[clause.end - 1].asks && text.around(tokens.clone(), Gap::Comma, 12).end == clause.end;
        // A title may end in a question mark of its own, so only a value that is asked about inside a clause counts.
        let asked = asked
            && (text.is_number(tokens.start) || lexicon.is(List::StopWord, text, clause.start))
            && !self.is_title(tokens, &clause);
        if asked || lexicon.has(List::Doubt, text, clause.start..tokens.start) {
            return Some(Withheld::Doubted);
        }
        self.rival(tokens)
    }

    /// "Two days, down from three."
    fn is_superseded(&self, tokens: &Tokens) -> bool {
        let asks_for_the_past =
            |question: &Text| (0..question.len()).any(|at| matches!(question.key(at), "was" | "were" | "did"));
        self.normalizer.flexible
            && self.text.is_number(tokens.start)
            && self.lexicon().ends_at(List::Superseded, self.text, tokens.start, 8)
            && !self.question.is_some_and(asks_for_the_past)
    }

    /// "Many think it is 7 years, but that is wrong."
    fn is_taken_back(&self, tokens: &Tokens, lead: Tokens) -> bool {
        let (text, lexicon) = (self.text, self.lexicon());
        let next = text.around(tokens.clone(), Gap::Comma, 4).end;
        text.gap(next) >= Gap::Comma
            && (lexicon.at(List::DeniedLater, text, next).is_some()
                || (lexicon.is(List::Contrast, text, next) && lexicon.has(List::Hearsay, text, lead)))
    }

    /// Whether the value is said not to do what the question asks about, as in "Ann does not chair it".
    pub(crate) fn is_denied_its_role(&self, tokens: &Tokens, question: &Text) -> bool {
        let (text, lexicon) = (self.text, self.lexicon());
        let negation = lexicon.at(List::DoesNot, text, tokens.end).filter(|_| text.gap(tokens.end) <= Gap::Space);
        let asked = |word: &str| (0..question.len().min(240)).any(|at| same_word(question.key(at), word));
        let wants = |list| lexicon.has(list, question, 0..question.len().min(240));
        // Asked who it is, "Ann is not the approver" denies Ann, whatever the role is called.
        let names_a_role = |at: usize| {
            wants(List::WantsPerson) && lexicon.is(List::Be, text, tokens.end) && text.gap(at + 1) >= Gap::Comma
        };
        let role = negation.map(|negation| negation.end).filter(|at| *at < text.len() && lexicon.is_content(text, *at));
        role.is_some_and(|at| !wants(List::Negator) && (asked(text.key(at)) || names_a_role(at)))
    }

    fn is_title(&self, tokens: &Tokens, clause: &Tokens) -> bool {
        tokens.len() > 1 && tokens.end == clause.end && !(tokens.clone()).any(|at| self.text.is_number(at))
    }

    /// Another value that shares a range or an "or" with this one.
    fn rival(&self, tokens: &Tokens) -> Option<Withheld> {
        let (text, lexicon) = (self.text, self.lexicon());
        let clause = text.around(tokens.clone(), Gap::Clause, 8);
        let Some(number) = tokens.clone().find(|at| text.is_number(*at)).filter(|_| tokens.len() <= 5) else {
            let either = (clause.start..tokens.start).any(|at| text.key(at) == "either");
            let beside = lexicon.is(List::Or, text, tokens.end) || lexicon.ends_at(List::Or, text, tokens.start, 2);
            return (either && beside).then_some(Withheld::Alternative);
        };
        let unit = if number + 1 < tokens.end { text.key(tokens.end - 1) } else { "" };
        let currency = |at: usize| usize::from(lexicon.is(List::Currency, text, at));
        // The number that ends just before `end`, bare or with the same unit as the value.
        let number_before = |end: usize| {
            let bare = end.checked_sub(1).filter(|at| text.is_number(*at));
            let with_unit =
                end.checked_sub(tokens.end - number).filter(|at| text.is_number(*at) && text.key(end - 1) == unit);
            bare.or(with_unit).filter(|at| *at >= clause.start)
        };
        let number_after =
            |start: usize| Some(start + currency(start)).filter(|at| *at < clause.end && text.is_number(*at));
        let value = |at: usize| text.key(at).parse::<f64>().ok();
        let same_kind = |at: usize| {
            let other_unit = text.gap(at + 1) <= Gap::Space
                && lexicon.unit(text, at + 1).is_some()
                && text.key(at + 1) != text.key(number + 1);
            text.key(at) != text.key(number) && !other_unit
        };
        let dashed = |at: usize| matches!(text.gap(at), Gap::Hyphen | Gap::Dash);
        let (first, after) = (tokens.start, tokens.end);
        let opens = first == number || currency(first) == 1;
        let worded = |at: usize| {
            lexicon.is(List::RangeTo, text, at)
                || (text.key(at) == "and" && (clause.start..at).rev().take(5).any(|at| text.key(at) == "between"))
        };
        let rises = |low: usize, high: usize| value(low).zip(value(high)).is_none_or(|(low, high)| low < high);
        let ends_range = opens
            && (dashed(first) && number_before(first).is_some()
                || first > 0 && worded(first - 1) && number_before(first - 1).is_some_and(|low| rises(low, number)));
        let starts_range =
            (dashed(after) && number_after(after).is_some()) || (worded(after) && number_after(after + 1).is_some());
        let is_bound = opens && text.gap(after) >= Gap::Clause && lexicon.ends_at(List::Beyond, text, first, 5);
        if ends_range || starts_range || is_bound {
            return Some(Withheld::InRange);
        }
        let or_before = (1..=2).any(|length| {
            let or = first
                .checked_sub(length)
                .filter(|at| lexicon.at(List::Or, text, *at).is_some_and(|or| or.end == first));
            or.and_then(number_before).is_some_and(same_kind)
        });
        let or_after = lexicon.at(List::Or, text, after).and_then(|or| number_after(or.end)).is_some_and(same_kind);
        let either = text.key(first.wrapping_sub(1)) == "either";
        (or_before || or_after || either).then_some(Withheld::Alternative)
    }
}
