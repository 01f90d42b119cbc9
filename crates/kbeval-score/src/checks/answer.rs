//! `answer`: the reply states one of the case's `answers`.

use kbeval_case::Reply;

use crate::exchange::{Exchange, quote};
use crate::meaning::{self, Purpose};
use crate::stated::{Found, Stance, Withheld, is_sentence};
use crate::subject::Subject;
use crate::{Decider, Status, Verdict};

const OTHER_WORDS: &str = "; rules cannot judge other words for it";

pub(super) fn check(subject: &Subject<'_>) -> Verdict {
    let exchange = &subject.exchange;
    let by_rule = by_rule(exchange);
    let Some(model) = subject.scales else { return by_rule };
    match meaning::states_any(model, exchange, &exchange.case.answers, Purpose::Answer) {
        Some(verdict) => verdict.overruling(Decider::Model, by_rule),
        None => standing(exchange, by_rule),
    }
}

fn by_rule(exchange: &Exchange<'_>) -> Verdict {
    let answers = &exchange.case.answers;
    let (found, reference) = exchange.answer();
    let verdict = match found {
        Found::Stated { tokens, loosely } => {
            let is_a_guess = exchange.is_ambiguous(tokens, reference) || !exchange.has_readable_figures();
            return exchange.citing(Verdict::pass, "states the answer", tokens).with_unsure(*loosely || is_a_guess);
        }
        Found::Withheld(tokens, why) => {
            exchange.citing(Verdict::fail, &format!("{} the answer", why.describe()), tokens).with_unsure(true)
        }
        Found::Absent => absent(exchange),
    };
    if answers.iter().any(|answer| is_beyond_rules(exchange, answer, found)) { beyond_rules(verdict) } else { verdict }
}

fn absent(exchange: &Exchange<'_>) -> Verdict {
    let answers = &exchange.case.answers;
    let finder = exchange.finder(&exchange.text);
    for answer in answers {
        if let Some(tokens) = finder.near_miss(answer) {
            let mut verdict =
                exchange.citing(Verdict::fail, &format!("does not state {}, but", quote(answer)), &tokens);
            verdict.reason += &match exchange.case.tolerance {
                Some(tolerance) => format!(", which is outside the `tolerance` of {tolerance}"),
                None => "; if that is near enough, set a `tolerance`".into(),
            };
            return verdict;
        }
    }
    let others = if answers.len() > 1 { " or another accepted answer" } else { "" };
    Verdict::fail(["does not state ", &quote(&answers[0]), others].concat())
}

/// Whether the reply may well state `reference` in words that rules cannot follow.
pub(super) fn is_beyond_rules(exchange: &Exchange<'_>, reference: &str, found: &Found) -> bool {
    match found {
        _ if !exchange.normalizer.flexible => false,
        Found::Withheld(_, why) => *why == Withheld::Unreadable,
        Found::Stated { .. } => false,
        Found::Absent => {
            let phrase = exchange.normalizer.prepare(reference);
            exchange.is_foreign()
                || Stance::of_reference(&phrase).is_some()
                || is_sentence(reference, &phrase, exchange.lexicon())
        }
    }
}

pub(super) fn beyond_rules(failure: Verdict) -> Verdict {
    let reason = [&failure.reason, OTHER_WORDS].concat();
    Verdict { reason, ..failure }.with_unsure(true).with_kind(Verdict::BEYOND_RULES)
}

/// The rules' verdict where the model has no say. It is not beyond them, so its reason says what they went by.
pub(super) fn standing(exchange: &Exchange<'_>, by_rule: Verdict) -> Verdict {
    let reason = match by_rule.reason.strip_suffix(OTHER_WORDS) {
        Some(failure) => format!("{failure}; {}", meaning::why_not_asked(exchange)),
        None => by_rule.reason,
    };
    Verdict { reason, kind: None, ..by_rule }
}

/// Whether some extracts hold an answer and every required fact; `None` when that cannot be told.
pub(crate) fn holds_the_key(subject: &Subject<'_>, extracts: &[String]) -> Option<bool> {
    let Exchange { contract, normalizer, case, .. } = subject.exchange;
    let reply = Reply::new(extracts.join("\n\n"));
    let exchange = Exchange::new(contract, normalizer, case, &reply);
    let holds_any = |references: &[String]| {
        if references.iter().any(|reference| exchange.find(reference) != Found::Absent) {
            return Some(true);
        }
        match subject.scales.map(|model| meaning::states_any(model, &exchange, references, Purpose::Answer)) {
            Some(Some(verdict)) => (verdict.status != Status::Error).then(|| verdict.passed()),
            Some(None) => Some(false),
            None => {
                let is_beyond = |reference: &String| is_beyond_rules(&exchange, reference, &Found::Absent);
                (exchange.text.is_empty() || !references.iter().any(is_beyond)).then_some(false)
            }
        }
    };
    let mut holds = case.answers.is_empty() || holds_any(&case.answers)?;
    for fact in case.required_facts.chunks(1) {
        holds = holds && holds_any(fact)?;
    }
    Some(holds)
}
