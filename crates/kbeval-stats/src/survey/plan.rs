//! Which outputs to rate next, and how many.

use super::stratum::Stratum;
use crate::Confidence;

/// Before anything is settled, this many of the machine's new passes are rated, and as many of its new failures.
const FIRST_RATINGS: usize = 3;
/// The fewest ratings between two looks at the result.
const SMALLEST_ROUND: usize = 4;
/// A round has one rating for this many that were made already. Fewer looks give chance fewer openings.
const RATED_PER_NEW: usize = 5;

pub(super) struct Plan<'a> {
    strata: &'a [Stratum],
    variances: Vec<f64>,
    /// For each stratum, how many of its unrated items are in the queue.
    taken: Vec<usize>,
    queue: Vec<usize>,
}

impl<'a> Plan<'a> {
    /// A plan with only those of the first ratings that are still lacking.
    pub(super) fn new(strata: &'a [Stratum]) -> Self {
        let variances = strata.iter().map(Stratum::variance).collect();
        let mut plan = Self { strata, variances, taken: vec![0; strata.len()], queue: Vec::new() };
        for machine_pass in [false, true] {
            let belongs = |stratum: &Stratum| {
                stratum.key.is_new && !stratum.key.is_subtracted && stratum.key.machine_pass == machine_pass
            };
            let sampled: usize = strata.iter().filter(|stratum| belongs(stratum)).map(|stratum| stratum.sampled).sum();
            for _ in sampled..FIRST_RATINGS {
                plan.take_best(belongs);
            }
        }
        plan
    }

    pub(super) fn lacks_first_ratings(&self) -> bool {
        !self.queue.is_empty()
    }

    /// Queues every unrated item. Returns the size of the next round, and about how many ratings it will take to bring
    /// the ends of the range within `distance` of the estimate.
    pub(super) fn fill(&mut self, distance: f64) -> (usize, usize) {
        let sampled: usize = self.strata.iter().map(|stratum| stratum.sampled).sum();
        let round = self.queue.len().max(SMALLEST_ROUND).max(sampled / RATED_PER_NEW);
        let allowed = (distance / Confidence::P95.z()).powi(2);
        while self.variance() > allowed && self.take_best(|_| true) {}
        let needed = self.queue.len();
        while self.take_best(|_| true) {}
        let round = round.min(self.queue.len());
        (round, needed.max(round))
    }

    pub(super) fn into_queue(self) -> Vec<usize> {
        self.queue
    }

    fn variance(&self) -> f64 {
        (0..self.strata.len()).map(|at| self.variances[at] * self.strata[at].doubt_after(self.taken[at])).sum()
    }

    /// Queues the item whose rating would cut the variance most. False if none is left.
    fn take_best(&mut self, belongs: impl Fn(&Stratum) -> bool) -> bool {
        let gain = |at: &usize| {
            let (stratum, taken) = (&self.strata[*at], self.taken[*at]);
            self.variances[*at] * (stratum.doubt_after(taken) - stratum.doubt_after(taken + 1))
        };
        let has_more = |at: &usize| belongs(&self.strata[*at]) && self.taken[*at] < self.strata[*at].unrated.len();
        let Some(best) = (0..self.strata.len()).filter(has_more).max_by(|a, b| gain(a).total_cmp(&gain(b))) else {
            return false;
        };
        self.queue.push(self.strata[best].unrated[self.taken[best]]);
        self.taken[best] += 1;
        true
    }
}
