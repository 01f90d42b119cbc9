//! Outputs that people are expected to rate alike, and what their total may be.

use std::collections::BTreeMap;

use rand_chacha::ChaCha8Rng;

use super::belief::Belief;
use super::item::uniform;
use super::{Opinion, SurveyItem};

/// Outputs whose weights differ by more than this factor never stand for one another.
const WEIGHT_RANGE: f64 = 4.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub(super) is_subtracted: bool,
    pub(super) is_new: bool,
    pub(super) machine_pass: bool,
    kind: u32,
    weight_class: u32,
}

pub(super) struct Stratum {
    pub(super) key: Key,
    /// How many ratings its random sample has.
    pub(super) sampled: usize,
    /// The positions of its unrated items, in their turns.
    pub(super) unrated: Vec<usize>,
    belief: Belief,
    /// Each total that it may have, with the chance of that one and those before it.
    totals: Vec<(f64, f64)>,
}

pub(super) fn all(items: &[SurveyItem], earlier: &BTreeMap<(bool, u32), Vec<bool>>) -> Vec<Stratum> {
    let heaviest = items.iter().map(|item| item.weight.abs()).fold(0.0, f64::max);
    let mut members = BTreeMap::<Key, Vec<usize>>::new();
    for (at, item) in items.iter().enumerate().filter(|(_, item)| item.weight != 0.0) {
        let SurveyItem { machine_pass, kind, is_new, weight, .. } = *item;
        let weight_class = (heaviest / weight.abs()).log(WEIGHT_RANGE) as u32;
        members
            .entry(Key { is_subtracted: weight < 0.0, is_new, machine_pass, kind, weight_class })
            .or_default()
            .push(at);
    }
    let stratum = |(key, members): (Key, Vec<usize>)| {
        let earlier = earlier.get(&(key.machine_pass, key.kind)).map_or(&[][..], Vec::as_slice);
        Stratum::new(key, members, items, earlier)
    };
    members.into_iter().map(stratum).collect()
}

/// How many of some items, in their turns, are a random sample: up to the last that was asked for, with none skipped.
fn sample_size(in_turn: &[&SurveyItem]) -> usize {
    let rated = in_turn.iter().take_while(|item| item.opinion.is_some()).count();
    let last_asked = in_turn[..rated].iter().rposition(|item| matches!(item.opinion, Some(Opinion::Asked(_))));
    last_asked.map_or(0, |at| at + 1)
}

fn is_passed(item: &SurveyItem) -> bool {
    item.opinion.is_some_and(Opinion::passes)
}

fn weight_where(items: &[&SurveyItem], counts: impl Fn(&SurveyItem) -> bool) -> f64 {
    items.iter().filter(|item| counts(item)).map(|item| item.weight.abs()).sum()
}

impl Stratum {
    fn new(key: Key, members: Vec<usize>, items: &[SurveyItem], earlier: &[bool]) -> Self {
        let (recalled, mut open): (Vec<usize>, Vec<usize>) =
            members.into_iter().partition(|at| matches!(items[*at].opinion, Some(Opinion::Earlier(_))));
        // Positive numbers sort as their bits do.
        open.sort_by_cached_key(|at| items[*at].turn().to_bits());
        let recalled: Vec<&SurveyItem> = recalled.iter().map(|at| &items[*at]).collect();
        let in_turn: Vec<&SurveyItem> = open.iter().map(|at| &items[*at]).collect();
        let (sample, rest) = in_turn.split_at(sample_size(&in_turn));

        let passes = sample.iter().filter(|item| is_passed(item)).count();
        let belief = Belief::new(earlier, passes, sample.len() - passes);
        let known = weight_where(&recalled, is_passed) + weight_where(sample, is_passed);
        let sign = if key.is_subtracted { -1.0 } else { 1.0 };
        let mut totals = Vec::new();
        let mut reached = 0.0;
        for (weight, chance) in predict(belief, rest) {
            reached += chance;
            totals.push((sign * (known + weight), reached));
        }
        open.retain(|at| items[*at].opinion.is_none());
        Self { key, sampled: sample.len(), unrated: open, belief, totals }
    }

    fn expect(&self, value: impl Fn(f64) -> f64) -> f64 {
        let (mut sum, mut before) = (0.0, 0.0);
        for (total, reached) in &self.totals {
            sum += value(*total) * (reached - before);
            before = *reached;
        }
        sum
    }

    pub(super) fn mean(&self) -> f64 {
        self.expect(|total| total)
    }

    pub(super) fn variance(&self) -> f64 {
        let mean = self.mean();
        self.expect(|total| (total - mean).powi(2))
    }

    /// The share of its variance that is expected to be left after some further ratings.
    pub(super) fn doubt_after(&self, further: usize) -> f64 {
        let spread = |further: usize| {
            let left = (self.unrated.len() - further) as f64;
            left * (1.0 + left / (self.belief.strength() + further as f64))
        };
        if self.unrated.is_empty() { 0.0 } else { spread(further) / spread(0) }
    }

    pub(super) fn draw(&self, random: &mut ChaCha8Rng) -> f64 {
        let chance = uniform(random);
        let at = self.totals.partition_point(|(_, reached)| *reached < chance);
        self.totals[at.min(self.totals.len() - 1)].0
    }
}

/// Each weight that may pass among the items outside the sample, with its chance.
///
/// People may have picked some of them for being right, or for being wrong. So those are predicted like the others, and
/// the prediction is then kept within what their ratings allow.
fn predict(belief: Belief, rest: &[&SurveyItem]) -> Vec<(f64, f64)> {
    let least = weight_where(rest, is_passed);
    if rest.iter().all(|item| item.opinion.is_some()) {
        return vec![(least, 1.0)];
    }
    let most = least + weight_where(rest, |item| item.opinion.is_none());
    let count = rest.len() as f64;
    let mean = weight_where(rest, |_| true) / count;
    let squares: f64 = rest.iter().map(|item| (item.weight.abs() - mean).powi(2)).sum();
    let mut weights = Vec::new();
    for (passes, chance) in belief.predict(rest.len()).enumerate() {
        // Where weights differ, it also matters which of them pass.
        let passes = passes as f64;
        let deviation = (squares * passes * (count - passes) / (count * (count - 1.0).max(1.0))).sqrt();
        for side in [-deviation, deviation] {
            weights.push(((passes * mean + side).clamp(least, most), chance / 2.0));
        }
    }
    weights
}
