//! The outputs that gates ask people to rate.

use std::collections::HashSet;

use crate::people::Place;

#[derive(Debug, Default)]
pub(crate) struct Requests {
    /// Each with the id of its exhibit, in the order in which to rate them.
    queue: Vec<(u64, Place)>,
    /// How many to rate before the gates are checked again.
    pub(crate) round: usize,
    /// About how many it will take in all.
    pub(crate) needed: usize,
}

impl Requests {
    pub(super) fn new(queue: Vec<(u64, Place)>, round: usize, needed: usize) -> Self {
        Self::joined(&[Self { queue, round, needed }])
    }

    /// Every gate's next round, then all that each will need, then the rest. No exhibit comes twice.
    pub(super) fn joined(all: &[Self]) -> Self {
        let mut seen = HashSet::new();
        let mut queue = Vec::new();
        let mut take = |end: fn(&Self) -> usize| {
            for requests in all {
                queue.extend(requests.queue[..end(requests)].iter().filter(|(exhibit, _)| seen.insert(*exhibit)));
            }
            queue.len()
        };
        let round = take(|requests| requests.round);
        let needed = take(|requests| requests.needed);
        take(|requests| requests.queue.len());
        Self { queue, round, needed }
    }

    pub(crate) fn first(&self, count: usize) -> Vec<Place> {
        self.queue.iter().take(count).map(|(_, place)| *place).collect()
    }
}
