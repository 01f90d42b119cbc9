//! Choosing outputs, each with a known chance.

use std::collections::{BTreeMap, HashMap};

use kbeval_case::Behavior;
use kbeval_run::{Output, Review, Run, RunError};
use kbeval_score::{Outcome, Status};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::Item;

/// How much likelier an unsure verdict is to be drawn.
const UNSURE_WEIGHT: f64 = 3.0;

/// Numbers that a seed fixes for ever.
pub(crate) struct Random(ChaCha8Rng);

impl Random {
    pub(crate) fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub(crate) fn below(&mut self, end: usize) -> usize {
        (self.0.next_u64() % end as u64) as usize
    }
}

/// The machine's verdict on a reply, and whether it was unsure; `None` where there is nothing to rate.
pub(crate) fn status(output: &Output, check: &str) -> Option<(Status, bool)> {
    let score = output.reply().map(|_| &output.score)?;
    match (score.pass, score.outcome) {
        _ if check != "pass" => score
            .checks
            .get(check)
            .filter(|verdict| verdict.status != Status::Skip)
            .map(|verdict| (verdict.status, verdict.unsure)),
        (true, _) => Some((Status::Pass, score.is_unsure())),
        (_, Outcome::Error) => Some((Status::Error, score.is_unsure())),
        _ => Some((Status::Fail, score.is_unsure())),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    passed: bool,
    unsure: bool,
    behavior: Behavior,
    /// Its place within the stratum.
    lot: u64,
    case: usize,
    repeat: u32,
}

/// One output of each unit at random, then a systematic sample of those, in proportion to their weights.
pub(super) fn items(run: &Run, check: &str, size: usize, seed: u64) -> Result<Vec<Item>, RunError> {
    let (mut random, mut units) = (Random::new(seed), BTreeMap::<u32, (Candidate, usize)>::new());
    let unit_of = kbeval_case::units(run.cases());
    for (case, result) in run.uncorrected_results()?.enumerate() {
        let result = result?;
        for (output, (status, unsure)) in
            result.outputs.iter().filter_map(|output| Some((output, status(output, check)?)))
        {
            let candidate = Candidate {
                passed: status == Status::Pass,
                unsure,
                behavior: result.case.behavior,
                lot: random.0.next_u64(),
                case,
                repeat: output.repeat,
            };
            let (kept, seen) = units.entry(unit_of[case]).or_insert((candidate, 0));
            *seen += 1;
            if random.below(*seen) == 0 {
                *kept = candidate;
            }
        }
    }
    let mut candidates: Vec<(Candidate, usize)> = units.into_values().collect();
    candidates.sort_unstable();
    let passes = candidates.iter().filter(|(candidate, _)| candidate.passed).count();
    let weight = |(candidate, _): &(Candidate, usize)| {
        let alike = if candidate.passed { passes } else { candidates.len() - passes };
        (if candidate.unsure { UNSURE_WEIGHT } else { 1.0 }) / (alike as f64).sqrt()
    };
    let chances = chances(&candidates.iter().map(weight).collect::<Vec<_>>(), size);
    let (mut reached, mut chosen) = ((random.below(1 << 20) as f64 + 0.5) / f64::from(1 << 20), HashMap::new());
    for ((candidate, outputs), chance) in candidates.iter().zip(chances) {
        reached += chance;
        if reached >= 1.0 {
            reached -= 1.0;
            chosen.insert(candidate.case, (candidate.repeat, chance / *outputs as f64));
        }
    }
    let mut items = Vec::new();
    for (case, result) in run.uncorrected_results()?.enumerate() {
        let (result, Some((repeat, chance))) = (result?, chosen.get(&case)) else { continue };
        let output = &result.outputs[*repeat as usize - 1];
        let Some(saved) = &output.saved else { continue };
        let mut review = Review::new(&result.case.id, *repeat, "", false);
        (review.attempt, review.check, review.inclusion_probability) = (saved.attempt, check.into(), Some(*chance));
        let case = output.as_asked(result.case).clone();
        items.extend(saved.result.clone().ok().map(|reply| Item { case, reply, review }));
    }
    // In random order, the sheet gives no stratum away, and its first rows are a fair sample too.
    items.sort_by_cached_key(|_| random.0.next_u64());
    Ok(items)
}

/// Chances in proportion to `weights` that add up to `size`, with none above 1.
fn chances(weights: &[f64], size: usize) -> Vec<f64> {
    let mut certain = vec![false; weights.len()];
    loop {
        let open = || weights.iter().zip(&certain).filter(|(_, certain)| !**certain).map(|(weight, _)| weight);
        let scale = size.saturating_sub(weights.len() - open().count()) as f64 / open().sum::<f64>();
        if open().all(|weight| weight * scale < 1.0) {
            return weights
                .iter()
                .zip(certain)
                .map(|(weight, certain)| if certain { 1.0 } else { weight * scale })
                .collect();
        }
        certain.iter_mut().zip(weights).for_each(|(certain, weight)| *certain |= weight * scale >= 1.0);
    }
}
