//! Whether a reply makes a forbidden claim in other words.

use super::Scales;
use super::premise::{self, Sentence, joined, plain};
use crate::exchange::{Exchange, quote};
use crate::{Pair, Verdict};

/// Tokens of a reply that the model reads at a time.
const WINDOW: usize = 40;

/// Fails if any part of the reply entails one of the case's `forbidden_claims`.
pub(crate) fn makes_none(scales: Scales<'_>, exchange: &Exchange<'_>) -> Verdict {
    /// A guess that a claim was made is costly either way, so the model must lean to it, and is unsure near that.
    const MADE: f64 = 0.5;
    const SURE: f64 = 0.4;
    let said = premise::statements(exchange);
    let windows = windows(&said);
    let mut pairs = Vec::new();
    let mut places = Vec::new();
    for claim in &exchange.case.forbidden_claims {
        for window in &windows {
            pairs.push(Pair::new(joined(window), plain(claim)));
            places.push((claim, window[0].tokens.start..window[window.len() - 1].tokens.end));
        }
    }
    let found = match scales.ask(pairs) {
        Ok(found) => found,
        Err(error) => return Verdict::error(error.to_string()),
    };
    let likeliest = found.iter().map(|found| found.entailment).zip(places).max_by(|a, b| a.0.total_cmp(&b.0));
    let unsure = likeliest.as_ref().is_some_and(|(chance, _)| (chance - MADE).abs() < SURE);
    let verdict = match likeliest {
        Some((chance, (claim, tokens))) if chance >= MADE => exchange.citing(
            Verdict::fail,
            &format!("makes the forbidden claim {} in other words", quote(claim)),
            &tokens,
        ),
        _ => Verdict::pass("makes no forbidden claim"),
    };
    verdict.with_unsure(unsure)
}

/// All the sentences, in runs of about [`WINDOW`] tokens.
fn windows(sentences: &[Sentence]) -> Vec<Vec<&Sentence>> {
    let mut windows: Vec<Vec<&Sentence>> = Vec::new();
    let mut room = 0;
    for sentence in sentences {
        if sentence.tokens.len() > room {
            windows.push(Vec::new());
            room = WINDOW;
        }
        room = room.saturating_sub(sentence.tokens.len());
        windows.last_mut().expect("the first sentence opened one").push(sentence);
    }
    windows
}
