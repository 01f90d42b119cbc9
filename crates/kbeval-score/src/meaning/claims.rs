//! Whether the evidence supports a claim, and whether a reply makes a forbidden one.

use foldhash::HashMap;

use super::premise::{self, Sentence, joined, plain, select, sentences};
use super::{log_odds, weigh};
use crate::claims::Claim;
use crate::exchange::{Exchange, quote};
use crate::{Entailment, EntailmentError, EntailmentModel, Pair, Verdict};

/// Tokens of evidence that the model reads for one claim.
const EVIDENCE_BUDGET: usize = 100;
/// Tokens of a reply that it reads at a time when it looks for a forbidden claim.
const WINDOW: usize = 40;

/// What the model's log-odds of entailment add to a claim's share of words in the evidence.
const ENTAILED: f64 = 0.06;
/// What its log-odds of contradiction take away, where they are above even.
const CONTRADICTED: f64 = 0.03;

/// How well the `allowed` passages support each claim. A claim comes with the share of its words that they hold.
pub(crate) fn supports(
    model: &dyn EntailmentModel,
    exchange: &Exchange<'_>,
    claims: &[(&Claim, f64)],
    allowed: impl Fn(usize) -> bool,
) -> Result<Vec<f64>, EntailmentError> {
    let passages = exchange.evidence().iter().enumerate().filter(|(at, _)| allowed(*at));
    let evidence: Vec<Sentence> =
        passages.flat_map(|(_, (passage, text))| sentences(&passage.text, text, exchange.lexicon())).collect();
    let pair = |(claim, _): &(&Claim, f64)| {
        let wanted: HashMap<&str, f64> = claim.terms.iter().map(|(term, _)| (term.as_str(), 1.0)).collect();
        let said = plain(&exchange.reply.text[exchange.span(&claim.tokens)]);
        Pair::new(joined(&select(&evidence, wanted, EVIDENCE_BUDGET)), said + ".")
    };
    let pairs: Vec<Pair> = claims.iter().map(pair).collect();
    let found = weigh(model, &pairs)?;
    let support = |((_, share), found): (&(&Claim, f64), Entailment)| {
        share + ENTAILED * log_odds(found.entailment) - CONTRADICTED * log_odds(found.contradiction).max(0.0)
    };
    Ok(claims.iter().zip(found).map(support).collect())
}

/// Fails if any part of the reply entails one of the case's `forbidden_claims`.
pub(crate) fn makes_none(model: &dyn EntailmentModel, exchange: &Exchange<'_>) -> Verdict {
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
    let found = match weigh(model, &pairs) {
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
