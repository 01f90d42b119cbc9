//! `numbers`: every figure in the reply occurs in the evidence or the question.

use crate::Verdict;
use crate::exchange::Exchange;
use crate::support::is_figure;

pub(super) fn check(exchange: &Exchange<'_>) -> Verdict {
    let figures: Vec<usize> =
        (0..exchange.text.len()).filter(|at| is_figure(&exchange.text, *at, exchange.lexicon())).collect();
    if figures.is_empty() {
        return Verdict::skip("the reply has no figures");
    }
    if exchange.evidence().is_empty() {
        return Verdict::skip("there is no evidence text to compare with").with_kind(Verdict::UNREPORTED);
    }
    let unknown: Vec<_> = figures.iter().filter(|at| !exchange.is_known_figure(**at)).map(|at| *at..at + 1).collect();
    let share = 1.0 - unknown.len() as f64 / figures.len() as f64;
    let Some(first) = unknown.first() else {
        return Verdict::pass("every figure is in the evidence or the question").with_value(share);
    };
    let quoted: Vec<String> = unknown.iter().take(5).map(|tokens| exchange.quote(tokens)).collect();
    Verdict::fail(format!("in neither the evidence nor the question: {}", quoted.join(", ")))
        .with_span(exchange.span(first))
        .with_value(share)
}
