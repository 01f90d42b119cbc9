//! Means of graded values, such as nDCG or cost, and Student's t.

use statrs::function::beta::beta_reg;

use crate::confidence::bisect;
use crate::error::{Result, finite, same_length};
use crate::{Confidence, Interval, StatsError};

/// A mean with its t interval.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Mean {
    /// How many values it is over.
    pub units: u64,
    /// The mean.
    pub estimate: f64,
    /// The lower bound; `None` for one value, or for values that are all the same.
    pub lower: Option<f64>,
    /// The upper bound, where there is a lower one.
    pub upper: Option<f64>,
}

/// The paired t test on `a` minus `b`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct PairedT {
    /// The mean difference.
    pub difference: Mean,
    /// The statistic, with one degree of freedom fewer than there are pairs; `None` where the bounds are.
    pub t: Option<f64>,
    /// Two-sided; `None` where the bounds are.
    pub p_value: Option<f64>,
}

impl Mean {
    /// The estimate and both bounds, where they are defined.
    pub fn interval(&self) -> Option<Interval> {
        Some(Interval { estimate: self.estimate, lower: self.lower?, upper: self.upper? })
    }
}

/// The mean of one value a unit, with its t interval.
pub fn mean(values: impl IntoIterator<Item = f64>, confidence: Confidence) -> Result<Mean> {
    one_sample(values, confidence).map(|test| test.difference)
}

/// The paired t test, where `a[i]` and `b[i]` are the same case.
pub fn paired_t(a: &[f64], b: &[f64], confidence: Confidence) -> Result<PairedT> {
    same_length(a.len(), b.len())?;
    one_sample(a.iter().zip(b).map(|(a, b)| a - b), confidence)
}

fn one_sample(values: impl IntoIterator<Item = f64>, confidence: Confidence) -> Result<PairedT> {
    // Welford's update.
    let (mut units, mut estimate, mut squares) = (0u64, 0.0, 0.0);
    for value in values {
        let step = finite(value)? - estimate;
        units += 1;
        estimate += step / units as f64;
        squares += step * (value - estimate);
    }
    let freedom = units.checked_sub(1).ok_or(StatsError::Empty)? as f64;
    let error = (finite(squares)? / freedom / units as f64).sqrt();
    // A spread no larger than the rounding of the values themselves is no spread.
    let error = (units > 1 && error > 10.0 * f64::EPSILON * estimate.abs()).then_some(error);
    let reach = error.map(|error| error * bisect(0.0, 1e18, |t| two_sided(t, freedom) <= confidence.alpha()));
    let t = error.map(|error| estimate / error);
    let difference = Mean { units, estimate, lower: reach.map(|r| estimate - r), upper: reach.map(|r| estimate + r) };
    Ok(PairedT { difference, t, p_value: t.map(|t| two_sided(t, freedom)) })
}

fn two_sided(t: f64, freedom: f64) -> f64 {
    beta_reg(freedom / 2.0, 0.5, freedom / (freedom + t * t))
}
