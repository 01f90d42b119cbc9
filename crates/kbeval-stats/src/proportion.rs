//! Intervals for successes in independent trials.

use statrs::function::beta::beta_reg;
use statrs::function::factorial::ln_binomial;

use crate::confidence::bisect;
use crate::error::{Result, require};
use crate::{Confidence, Interval, StatsError};

fn proportion(successes: u64, trials: u64) -> Result<f64> {
    require(successes <= trials, "successes", "at most the number of trials", successes as f64)?;
    if trials == 0 { Err(StatsError::Empty) } else { Ok(successes as f64 / trials as f64) }
}

/// Wilson's score interval (1927), without continuity correction.
///
/// For cases that were run more than once, use [`pass_rate`](crate::pass_rate).
pub fn wilson(successes: u64, trials: u64, confidence: Confidence) -> Result<Interval> {
    Ok(wilson_at(proportion(successes, trials)?, trials as f64, confidence))
}

pub(crate) fn wilson_at(p: f64, n: f64, confidence: Confidence) -> Interval {
    let z = confidence.z();
    let reach = z * z / (2.0 * n) + z * (p * (1.0 - p) / n + z * z / (4.0 * n * n)).sqrt();
    // The roots multiply to p^2 / (1 + z^2 / n), which gives the lower one without cancellation.
    let lower = if p == 0.0 { 0.0 } else { p * p / (p + reach) };
    let upper = if p == 1.0 { 1.0 } else { (p + reach) / (1.0 + z * z / n) };
    Interval { estimate: p, lower: lower.min(p), upper: upper.clamp(p, 1.0) }
}

/// Clopper and Pearson's exact interval (1934), which covers at least as often as it says.
pub fn clopper_pearson(successes: u64, trials: u64, confidence: Confidence) -> Result<Interval> {
    let estimate = proportion(successes, trials)?;
    let tail = confidence.alpha() / 2.0;
    let lower = match successes {
        0 => 0.0,
        k => bisect(0.0, estimate, |p| at_least(k, trials, p) >= tail),
    };
    let upper = match trials - successes {
        0 => 1.0,
        _ => bisect(estimate, 1.0, |p| 1.0 - at_least(successes + 1, trials, p) <= tail),
    };
    Ok(Interval { estimate, lower, upper })
}

/// The chance of exactly `k` successes in `n` trials.
pub(crate) fn exactly(k: u64, n: u64, p: f64) -> f64 {
    let term = |count: u64, ln: f64| if count == 0 { 0.0 } else { count as f64 * ln };
    (ln_binomial(n, k) + term(k, p.ln()) + term(n - k, (-p).ln_1p())).exp()
}

/// The chance of `k` or more successes in `n` trials.
pub(crate) fn at_least(k: u64, n: u64, p: f64) -> f64 {
    if k == 0 || (p >= 1.0 && k <= n) {
        return 1.0;
    }
    if k > n || p <= 0.0 {
        return 0.0;
    }
    if n <= 1000 {
        return beta_reg(k as f64, (n - k + 1) as f64, p);
    }
    // statrs caps its continued fraction at a length that large samples outgrow, so sum the thinner tail outwards.
    let odds = p / (1.0 - p);
    let tail = |first: f64, ratios: &mut dyn Iterator<Item = f64>| {
        let terms = ratios.scan(first, |term, ratio| {
            *term *= ratio;
            (*term > first * 1e-18).then_some(*term)
        });
        first + terms.sum::<f64>()
    };
    if k as f64 > n as f64 * p {
        tail(exactly(k, n, p), &mut (k..n).map(|i| (n - i) as f64 / (i + 1) as f64 * odds))
    } else {
        1.0 - tail(exactly(k - 1, n, p), &mut (1..k).rev().map(|i| i as f64 / (n - i + 1) as f64 / odds))
    }
}
