//! Dividing the cases among shards.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use kbeval_case::{Case, Conversations, units_with};

use crate::hashing::hash_lines;
use crate::{Manifest, Shard, ShardRecord};

impl Shard {
    /// Its own cases, and where they stand among all. `manifest`, which is that of the whole run, becomes its own.
    pub(crate) fn take(self, cases: Vec<Case>, manifest: &mut Manifest) -> (Vec<Case>, Vec<u32>) {
        let whole_cases = cases.len() as u64;
        let owners = owners(&cases, self.count, manifest.generation.batch_cases);
        let (own, positions): (Vec<Case>, _) =
            cases.into_iter().zip(0..).filter(|(_, at)| owners[*at as usize] == self.index).unzip();
        let whole_sha256 = std::mem::replace(&mut manifest.cases_sha256, hash_lines(&own));
        manifest.shard = Some(ShardRecord { shard: self, whole_cases, whole_sha256 });
        (own, positions)
    }
}

/// The shard of each case. Each unit that must stay whole goes, in order, to the shard with the fewest cases so far.
fn owners(cases: &[Case], count: u32, batch_cases: Option<usize>) -> Vec<u32> {
    let conversations = Conversations::of(cases);
    let alone: Vec<usize> = (0..cases.len()).filter(|case| conversations.is_alone(*case)).collect();
    let batches = alone.chunks(batch_cases.unwrap_or(1));
    let leaders = units_with(cases, batches.flat_map(|batch| batch.iter().map(|case| (batch[0], *case))));

    let mut sizes = vec![0_u32; cases.len()];
    for leader in &leaders {
        sizes[*leader as usize] += 1;
    }
    let mut loads: BinaryHeap<Reverse<(u32, u32)>> = (0..count).map(|shard| Reverse((0, shard))).collect();
    let mut owners = Vec::with_capacity(cases.len());
    for (at, leader) in leaders.into_iter().enumerate() {
        // A unit's leader is its first case.
        if (leader as usize) < at {
            owners.push(owners[leader as usize]);
        } else if let Some(Reverse((load, shard))) = loads.pop() {
            owners.push(shard);
            loads.push(Reverse((load + sizes[at], shard)));
        }
    }
    owners
}
