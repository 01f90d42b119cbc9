//! `grounding`: the evidence supports each claim of the reply.

use crate::claims::{Claim, Index, claims};
use crate::exchange::Exchange;
use crate::meaning::Support;
use crate::subject::Subject;
use crate::{Decider, Verdict, meaning};

/// How many claims a reason names.
const MOST_NAMED: usize = 5;
/// Support this close to the threshold makes the verdict unsure.
const CLOSE: f64 = 0.1;

/// Each claim's share of words that the evidence holds, from its counts of held and lacking words.
///
/// A few words are a noisy measure. So the other claims' share joins in with the weight of up to two words, and any
/// shortfall counts half a word more. A claim with no word in the evidence has no support.
fn supports(overlaps: &[Option<(f64, f64)>]) -> Vec<f64> {
    let (all_held, all) =
        overlaps.iter().flatten().fold((0.0, 0.0), |(sum, all), (held, lacking)| (sum + held, all + held + lacking));
    let weight = (overlaps.len() - 1).min(2) as f64;
    let support = |(held, lacking): (f64, f64)| {
        let others = (all_held - held) / (all - held - lacking).max(1.0);
        if lacking == 0.0 { 1.0 } else { (held + weight * others) / (held + lacking + weight + 0.5) }
    };
    overlaps.iter().map(|overlap| overlap.filter(|(held, _)| *held > 0.0).map_or(0.0, support)).collect()
}

pub(super) fn check(subject: &Subject<'_>) -> Verdict {
    let exchange = &subject.exchange;
    // A search that found nothing supports no claim.
    if exchange.evidence().is_empty() && !exchange.reply.retrieved.as_ref().is_some_and(Vec::is_empty) {
        return Verdict::skip("there is no evidence text to compare with").with_kind(Verdict::UNREPORTED);
    }
    let claims = claims(exchange);
    if claims.is_empty() {
        return Verdict::skip("the reply makes no claims");
    }
    let index = Index::new(exchange);
    let overlaps: Vec<_> =
        claims.iter().map(|claim| index.overlap(claim, |_| true).filter(|_| !claim.personal)).collect();
    let shares = supports(&overlaps);
    let threshold = exchange.contract.support_threshold;
    let margins: Vec<f64> = shares.iter().map(|share| share - threshold).collect();
    let by_rule = verdict(exchange, &claims, &index, &margins).with_unsure(weakest(&margins).abs() < CLOSE);
    let Some(scales) = subject.scales else { return by_rule };
    let with_shares: Vec<(&Claim, f64)> = claims.iter().zip(shares).collect();
    let by_model = match meaning::supports(scales, exchange, &with_shares, |_| true) {
        Ok(found) => {
            let margin = |support: &Support| if support.has_new_figure { f64::NEG_INFINITY } else { support.odds };
            let margins: Vec<f64> = found.iter().map(margin).collect();
            let verdict = verdict(exchange, &claims, &index, &margins);
            match found.iter().any(|support| support.has_new_figure) {
                true => verdict.with_unsure(found.iter().all(|support| support.odds >= 0.0)),
                false => scales.rated(verdict, weakest(&margins)),
            }
        }
        Err(error) => Verdict::error(error.to_string()),
    };
    by_model.overruling(Decider::Model, by_rule)
}

fn weakest(margins: &[f64]) -> f64 {
    margins.iter().copied().fold(f64::INFINITY, f64::min)
}

/// A claim is supported unless its margin is below 0.
fn verdict(exchange: &Exchange<'_>, claims: &[Claim], index: &Index, margins: &[f64]) -> Verdict {
    let unsupported: Vec<&Claim> =
        claims.iter().zip(margins).filter(|(_, margin)| **margin < 0.0).map(|(claim, _)| claim).collect();
    let count = format!("{} of {} claims supported", claims.len() - unsupported.len(), claims.len());
    let source = |claim: &Claim| {
        let best = index.best_passage(claim)?;
        Some(exchange.evidence()[best].0.id.clone().unwrap_or_else(|| format!("passage {}", best + 1)))
    };
    let verdict = match unsupported.first() {
        None => {
            let sources: Vec<String> = claims.iter().take(MOST_NAMED).filter_map(source).collect();
            Verdict::pass(format!("{count}, by {}", sources.join(", ")))
        }
        Some(first) => {
            let describe = |claim: &&Claim| match source(claim) {
                Some(nearest) => format!("{} (nearest: {nearest})", exchange.quote(&claim.tokens)),
                None => exchange.quote(&claim.tokens),
            };
            let quoted: Vec<String> = unsupported.iter().take(MOST_NAMED).map(describe).collect();
            Verdict::fail(format!("{count}; unsupported: {}", quoted.join("; ")))
                .with_span(exchange.span(&first.tokens))
        }
    };
    verdict.with_value(1.0 - unsupported.len() as f64 / claims.len() as f64)
}
