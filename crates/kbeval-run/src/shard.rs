//! Dividing the cases among machines.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt;
use std::str::FromStr;

use kbeval_case::{Case, Conversations, Problem, units_with};
use serde::{Deserialize, Serialize};

use crate::Manifest;
use crate::hashing::hash_lines;

/// One of several parts of a run. Which cases it has depends on the cases alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Shard {
    /// From 0.
    pub index: u32,
    /// How many shards there are.
    pub count: u32,
}

impl Shard {
    /// The most shards of a run. Merging keeps one file of each open.
    pub const MAX_COUNT: u32 = 1000;

    /// Shard `index`, from 0, of `count`.
    pub fn new(index: u32, count: u32) -> Result<Self, Problem> {
        let shard = Self { index, count };
        if !(1..=Self::MAX_COUNT).contains(&count) {
            Err(Problem::new(format_args!("shard {shard}"), format!("a run has from 1 to {} shards", Self::MAX_COUNT)))
        } else if index >= count {
            Err(Problem::new(format_args!("shard {shard}"), format!("the shards are numbered from 0 to {}", count - 1)))
        } else {
            Ok(shard)
        }
    }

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

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// Reads `I/N`.
impl FromStr for Shard {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let (index, count) =
            numbers.ok_or_else(|| Problem::new(format_args!("shard {text}"), "write it as I/N, such as 0/8"))?;
        Self::new(index, count)
    }
}

/// What `run.json` says of a shard.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ShardRecord {
    /// Which shard it is.
    #[serde(flatten)]
    pub shard: Shard,
    /// How many cases all the shards have.
    pub whole_cases: u64,
    /// The SHA-256 of those cases, as JSON Lines.
    pub whole_sha256: String,
}
