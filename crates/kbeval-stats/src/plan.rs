//! How many cases a question needs.

use std::collections::HashMap;

use crate::error::{Result, open_share, require, share};
use crate::proportion::{at_least, exactly, wilson_at};
use crate::{Confidence, PairedPasses, StatsError};

/// Searches stop here.
const MOST_CASES: u64 = 1 << 32;
/// Past this many changed cases the exact power is slow, and the normal approximation is as good.
const MOST_EXACT: f64 = 2_000.0;

/// The smallest `n` at which `enough` holds, for a condition that stays true once it is.
fn smallest(mut enough: impl FnMut(u64) -> bool) -> Result<u64> {
    let mut high = 1;
    while !enough(high) {
        high *= 2;
        if high > MOST_CASES {
            return Err(StatsError::Undefined("it would take more than four billion cases"));
        }
    }
    let mut low = high / 2;
    while high - low > 1 {
        let middle = low.midpoint(high);
        *(if enough(middle) { &mut high } else { &mut low }) = middle;
    }
    Ok(high)
}

/// The fewest cases at which Wilson's interval around `rate` is no wider than twice `margin`.
///
/// Where the rate is unknown, 0.5 needs the most.
pub fn cases_for_margin(rate: f64, margin: f64, confidence: Confidence) -> Result<u64> {
    share("the rate", rate)?;
    open_share("the margin", margin)?;
    smallest(|n| {
        let interval = wilson_at(rate, n as f64, confidence);
        interval.upper - interval.lower <= 2.0 * margin
    })
}

/// The fewest cases at which an observed `rate` has a Wilson lower bound of at least `bound`.
pub fn cases_for_lower_bound(rate: f64, bound: f64, confidence: Confidence) -> Result<u64> {
    share("the rate", rate)?;
    share("the lower bound", bound)?;
    require(bound < rate || bound == 0.0, "the lower bound", "below the rate", bound)?;
    smallest(|n| wilson_at(rate, n as f64, confidence).lower >= bound)
}

/// The fewest cases at which differences like those `seen` would put the paired interval above minus `drop`.
pub fn cases_to_rule_out(drop: f64, seen: &PairedPasses, confidence: Confidence) -> Result<u64> {
    let estimate = seen.difference.estimate;
    require(drop > -estimate && drop <= 1.0, "the drop", "above the one that was seen, and at most 1", drop)?;
    smallest(|n| {
        let n = n as f64;
        let centre = n * estimate / (n + 2.0);
        let variance = (n * seen.changed + 2.0) / (n + 2.0) - centre * centre;
        centre - confidence.z() * (variance / (n + 2.0)).sqrt() > -drop
    })
}

/// The fewest cases at which McNemar's exact test detects a fall in pass rate of `drop` with the given `power`.
///
/// `changed` is the share of cases whose verdict changes in either direction, so it is at least `drop`.
pub fn cases_for_drop(drop: f64, changed: f64, power: f64, confidence: Confidence) -> Result<u64> {
    require(drop > 0.0 && drop <= 1.0, "the drop", "above 0 and at most 1", drop)?;
    require(changed >= drop && changed <= 1.0, "the share of cases that change", "from the drop to 1", changed)?;
    open_share("the power", power)?;
    let mut test = Test::new(confidence);
    let enough = smallest(|n| test.power(n, drop, changed) >= power)?;
    // The power of an exact test rises in a saw-tooth, so a slightly smaller sample may also reach it.
    Ok((enough.saturating_sub(50).max(1)..enough).find(|n| test.power(*n, drop, changed) >= power).unwrap_or(enough))
}

/// The smallest fall in pass rate, to 0.001, that `cases` would detect with the given `power`.
///
/// `noise` is the share of cases that change anyway; the cases that the drop breaks come on top of it.
/// `None` when there are too few cases to detect any drop.
pub fn detectable_drop(cases: u64, noise: f64, power: f64, confidence: Confidence) -> Result<Option<f64>> {
    share("the share of cases that change", noise)?;
    open_share("the power", power)?;
    let mut test = Test::new(confidence);
    let thousandths = smallest(|step| {
        let drop = step as f64 / 1000.0;
        step > 1000 || test.power(cases, drop, (noise + drop).min(1.0)) >= power
    })?;
    Ok((thousandths <= 1000).then_some(thousandths as f64 / 1000.0))
}

struct Test {
    confidence: Confidence,
    /// For a number of changed cases, how many must change for the worse before the test rejects.
    critical: HashMap<u64, u64>,
}

impl Test {
    fn new(confidence: Confidence) -> Self {
        Self { confidence, critical: HashMap::new() }
    }

    fn power(&mut self, cases: u64, drop: f64, changed: f64) -> f64 {
        let expected = cases as f64 * changed;
        if expected > MOST_EXACT {
            // Connor (1987), with a continuity correction.
            let gap = cases as f64 * drop - 1.0 - self.confidence.z() * expected.sqrt();
            let spread = (2.0 * cases as f64 * (changed - drop * drop)).sqrt().max(f64::MIN_POSITIVE);
            return statrs::function::erf::erfc(-gap / spread) / 2.0;
        }
        let worse = ((changed + drop) / (2.0 * changed)).min(1.0);
        let reach = 8.0 * expected.sqrt() + 8.0;
        let likely = (expected - reach).max(0.0) as u64..=cases.min((expected + reach) as u64);
        let tail = self.confidence.alpha() / 2.0;
        let rejects = |count: u64| {
            let critical = || smallest(|k| at_least(k, count, 0.5) <= tail).unwrap_or(count + 1);
            exactly(count, cases, changed)
                * at_least(*self.critical.entry(count).or_insert_with(critical), count, worse)
        };
        likely.map(rejects).sum()
    }
}
