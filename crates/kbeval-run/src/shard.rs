//! Which part of a run a shard is.

use std::fmt;
use std::str::FromStr;

use kbeval_case::Problem;
use serde::{Deserialize, Serialize};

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
