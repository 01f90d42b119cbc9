//! `label`: the reply starts with exactly the expected label.

use kbeval_case::Behavior;

use crate::Verdict;
use crate::exchange::{Exchange, exact_label};

/// The label with which `text` starts, after any whitespace: in capitals, and as a whole word.
pub fn leading_label(text: &str) -> Option<Behavior> {
    exact_label(text.trim_start())
}

pub(super) fn check(exchange: &Exchange<'_>) -> Verdict {
    let (text, expected) = (&exchange.reply.text, exchange.case.behavior);
    let Some(label) = leading_label(text).filter(|label| exchange.contract.labels.contains(label)) else {
        return Verdict::fail(["does not start with ", expected.label()].concat());
    };
    let start = text.len() - text.trim_start().len();
    let span = start..start + label.label().len();
    let second = exact_label(text[span.end..].trim_start_matches(|c: char| !c.is_alphanumeric()));
    let verdict = match second {
        _ if exchange.case.accepted().all(|accepted| accepted != label) => {
            Verdict::fail(["starts with ", label.label(), ", not ", expected.label()].concat())
        }
        Some(second) => Verdict::fail(format!("starts with two labels, {label} and {second}")),
        None => Verdict::pass(["starts with ", label.label()].concat()),
    };
    verdict.with_span(span)
}
