//! Rates over cases that were each run several times.

use crate::error::{Result, require};
use crate::proportion::wilson_at;
use crate::{Confidence, Interval, StatsError};

/// How often one case passed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tally {
    passes: u64,
    repeats: u64,
}

impl Tally {
    /// `passes` of `repeats`, of which there must be at least one.
    pub fn new(passes: u64, repeats: u64) -> Result<Self> {
        require(passes <= repeats, "passes", "at most the number of repeats", passes as f64)?;
        if repeats == 0 { Err(StatsError::Empty) } else { Ok(Self { passes, repeats }) }
    }

    /// The repeats that passed.
    pub fn passes(self) -> u64 {
        self.passes
    }

    /// All repeats.
    pub fn repeats(self) -> u64 {
        self.repeats
    }

    /// The share of repeats that passed.
    pub fn fraction(self) -> f64 {
        self.passes as f64 / self.repeats as f64
    }

    /// pass^k, the chance that `k` runs all pass: C(passes, k) / C(repeats, k). `None` with fewer than `k` repeats.
    pub fn pass_every(self, k: u64) -> Option<f64> {
        let draw = |drawn| self.passes.saturating_sub(drawn) as f64 / (self.repeats - drawn) as f64;
        (1..=self.repeats).contains(&k).then(|| (0..k).map(draw).product())
    }

    /// pass@k, the chance that one of `k` runs passes: 1 - C(fails, k) / C(repeats, k). `None` with fewer than `k`.
    pub fn pass_any(self, k: u64) -> Option<f64> {
        Self { passes: self.repeats - self.passes, ..self }.pass_every(k).map(|all_fail| 1.0 - all_fail)
    }
}

impl From<bool> for Tally {
    /// A case that was run once.
    fn from(passed: bool) -> Self {
        Self { passes: passed.into(), repeats: 1 }
    }
}

/// A rate with its counts and its interval.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Rate {
    /// The executions that counted.
    pub count: u64,
    /// All executions.
    pub total: u64,
    /// The independent units, on which the interval rests.
    pub units: u64,
    /// The mean of the units' fractions, with Wilson's interval at n = `units`.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub interval: Interval,
}

/// The mean of the cases' pass fractions, with Wilson's interval at n = cases.
pub fn pass_rate(cases: impl IntoIterator<Item = Tally>, confidence: Confidence) -> Result<Rate> {
    let (mut count, mut total, mut units) = (0, 0, 0);
    let fractions = cases.into_iter().map(|tally| {
        (count, total, units) = (count + tally.passes, total + tally.repeats, units + 1);
        Some(tally.fraction())
    });
    let interval = mean_fraction(fractions, confidence)?;
    Ok(Rate { count, total, units, interval })
}

/// The mean of [`Tally::pass_every`] over the cases, with Wilson's interval at n = cases.
pub fn pass_every_rate(cases: impl IntoIterator<Item = Tally>, k: u64, confidence: Confidence) -> Result<Interval> {
    mean_fraction(cases.into_iter().map(|tally| tally.pass_every(k)), confidence)
}

/// The mean of [`Tally::pass_any`] over the cases, with Wilson's interval at n = cases.
pub fn pass_any_rate(cases: impl IntoIterator<Item = Tally>, k: u64, confidence: Confidence) -> Result<Interval> {
    mean_fraction(cases.into_iter().map(|tally| tally.pass_any(k)), confidence)
}

fn mean_fraction(fractions: impl Iterator<Item = Option<f64>>, confidence: Confidence) -> Result<Interval> {
    let (mut sum, mut n) = (0.0, 0.0);
    for fraction in fractions {
        sum += fraction.ok_or(StatsError::Undefined("k must be from 1 to the fewest repeats of any case"))?;
        n += 1.0;
    }
    if n == 0.0 { Err(StatsError::Empty) } else { Ok(wilson_at(sum / n, n, confidence)) }
}
