//! Two runs over the same cases, compared pass for pass.

use std::collections::BTreeMap;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::error::{Result, same_length};
use crate::proportion::at_least;
use crate::{Confidence, Interval, StatsError, Tally};

/// How many sign patterns the sampled test draws.
const DRAWS: u32 = 20_000;
/// The exact distribution is built only while that takes about this many additions.
const EXACT_BUDGET: u64 = 2_000_000_000;

/// The difference in pass rate between two runs, `a` minus `b`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct PairedPasses {
    /// The mean difference of the cases' pass fractions. The interval extends Bonett and Price's (2012) to repeats.
    pub difference: Interval,
    /// From the two-sided sign-flip test, which at one repeat is McNemar's exact test.
    pub p_value: f64,
    /// Whether `p_value` is exact, rather than sampled.
    pub exact: bool,
    /// The mean squared difference. At one repeat it is the share of cases whose verdict changed.
    pub changed: f64,
}

/// McNemar's exact two-sided test, from the numbers of cases that passed in only one run.
pub fn mcnemar(only_a: u64, only_b: u64) -> f64 {
    (2.0 * at_least(only_a.max(only_b), only_a.saturating_add(only_b), 0.5)).min(1.0)
}

/// Compares two runs, where `a[i]` and `b[i]` are the same case.
///
/// The test is exact when all cases have one number of repeats. Otherwise, and when tens of thousands of cases
/// changed by different amounts, it draws 20,000 sign patterns from `seed`.
pub fn paired_passes(a: &[Tally], b: &[Tally], confidence: Confidence, seed: u64) -> Result<PairedPasses> {
    same_length(a.len(), b.len())?;
    let repeats = a.first().ok_or(StatsError::Empty)?.repeats();
    let differences: Vec<f64> = a.iter().zip(b).map(|(a, b)| difference(*a, *b)).collect();
    let exact = a.iter().chain(b).all(|tally| tally.repeats() == repeats).then(|| exact_p(a, b)).flatten();
    Ok(PairedPasses {
        difference: difference_interval(differences.iter().map(|d| (*d, 1.0)), confidence),
        p_value: exact.unwrap_or_else(|| sampled_p(&differences, seed)),
        exact: exact.is_some(),
        changed: differences.iter().map(|d| d * d).sum::<f64>() / a.len() as f64,
    })
}

/// One rounding only, so that equal differences are equal numbers.
fn difference(a: Tally, b: Tally) -> f64 {
    let (m, n) = (a.repeats() as f64, b.repeats() as f64);
    (a.passes() as f64 * n - b.passes() as f64 * m) / (m * n)
}

/// The weighted mean of `(difference, weight)` pairs. One made-up difference of +1 and one of -1 join the data for
/// the bounds, as in Bonett and Price's interval, so that it keeps a width when every difference is 0.
pub(crate) fn difference_interval(data: impl Iterator<Item = (f64, f64)> + Clone, confidence: Confidence) -> Interval {
    let sum = |term: &dyn Fn(f64, f64) -> f64| data.clone().map(|(d, w)| term(d, w)).sum::<f64>();
    let (total, weighted) = (sum(&|_, w| w), sum(&|d, w| d * w));
    let made_up = sum(&|_, w| w * w) / total;
    let centre = weighted / (total + 2.0 * made_up);
    let square = |d: f64, w: f64| (w * (d - centre)).powi(2);
    let spread = sum(&square) + square(1.0, made_up) + square(-1.0, made_up);
    let reach = confidence.z() * spread.sqrt() / (total + 2.0 * made_up);
    Interval { estimate: weighted / total, lower: (centre - reach).max(-1.0), upper: (centre + reach).min(1.0) }
}

fn exact_p(a: &[Tally], b: &[Tally]) -> Option<f64> {
    let changed = || a.iter().zip(b).filter(|(a, b)| a != b).map(|(a, b)| (a.passes(), b.passes()));
    let sizes: Vec<u64> = changed().map(|(a, b)| a.abs_diff(b)).collect();
    if sizes.iter().all(|size| *size == sizes[0]) {
        let up = changed().filter(|(a, b)| a > b).count() as u64;
        return Some(mcnemar(up, sizes.len() as u64 - up));
    }
    let gained = changed().fold(0u64, |sum, (a, b)| sum.saturating_add(a.saturating_sub(b)));
    let lost = changed().fold(0u64, |sum, (a, b)| sum.saturating_add(b.saturating_sub(a)));
    let smaller = gained.min(lost);
    if smaller.saturating_mul(sizes.len().max(100) as u64) > EXACT_BUDGET {
        return None;
    }
    // chance[s] is the chance that the sizes which drew a plus add up to s. The lower tail is all that is needed.
    let mut chance = vec![0.0; smaller as usize + 1];
    chance[0] = 1.0;
    for size in sizes {
        for s in (0..chance.len()).rev() {
            let with_plus = (s as u64).checked_sub(size).map_or(0.0, |rest| chance[rest as usize]);
            chance[s] = (chance[s] + with_plus) / 2.0;
        }
    }
    Some((2.0 * chance.iter().sum::<f64>()).min(1.0))
}

fn sampled_p(differences: &[f64], seed: u64) -> f64 {
    let mut counts = BTreeMap::<u64, u32>::new();
    differences.iter().filter(|d| **d != 0.0).for_each(|d| *counts.entry(d.abs().to_bits()).or_default() += 1);
    let observed = differences.iter().sum::<f64>().abs() - 1e-9;
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut signed_count = |count: u32| {
        let mut heads = |coins: u32| (random.next_u64() >> (64 - coins)).count_ones();
        let plus: u32 = (0..count).step_by(64).map(|done| heads((count - done).min(64))).sum();
        2.0 * f64::from(plus) - f64::from(count)
    };
    let mut draw = || counts.iter().map(|(size, count)| f64::from_bits(*size) * signed_count(*count)).sum::<f64>();
    let as_extreme = (0..DRAWS).filter(|_| draw().abs() >= observed).count();
    (as_extreme + 1) as f64 / f64::from(DRAWS + 1)
}
