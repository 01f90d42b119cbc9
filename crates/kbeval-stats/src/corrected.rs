//! Estimates from a sample that people rated, drawn with unequal probabilities.

use crate::error::{Result, require, share};
use crate::paired::difference_interval;
use crate::proportion::wilson_at;
use crate::{Confidence, Interval, StatsError};

/// One output that both a judge and a person rated.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rated {
    difference: f64,
    weight: f64,
}

impl Rated {
    /// The two verdicts, and the chance with which the output was drawn for rating.
    pub fn new(judge_passed: bool, person_passed: bool, inclusion_probability: f64) -> Result<Self> {
        let difference = f64::from(person_passed) - f64::from(judge_passed);
        Ok(Self { difference, weight: weight(inclusion_probability)? })
    }
}

fn weight(probability: f64) -> Result<f64> {
    let usable = (1e-100..=1.0).contains(&probability);
    require(usable, "an inclusion probability", "above 0 and at most 1", probability).map(|()| 1.0 / probability)
}

/// A judge's pass rate, corrected by a rated sample (prediction-powered inference, Angelopoulos et al., 2023).
///
/// The estimate is the judge's rate over all outputs plus the weighted mean of person minus judge. The bounds add
/// the two parts' margins in quadrature, and the second keeps a width when the sample shows no disagreement.
pub fn corrected_rate(judged: Interval, sample: &[Rated], confidence: Confidence) -> Result<Interval> {
    share("the judge's rate", judged.estimate)?;
    if sample.is_empty() {
        return Err(StatsError::Empty);
    }
    let bias = difference_interval(sample.iter().map(|rated| (rated.difference, rated.weight)), confidence);
    let estimate = judged.estimate + bias.estimate;
    let below = (judged.estimate - judged.lower).hypot(bias.estimate - bias.lower);
    let above = (judged.upper - judged.estimate).hypot(bias.upper - bias.estimate);
    // An estimate outside 0 to 1 is moved inside first, so that clipping cannot close the interval.
    let estimate = estimate.clamp(0.0, 1.0);
    Ok(Interval { estimate, lower: (estimate - below).max(0.0), upper: (estimate + above).min(1.0) })
}

/// A rate from `(counted, inclusion probability)` pairs, with Wilson's interval at Kish's effective sample size.
pub fn weighted_rate(sample: impl IntoIterator<Item = (bool, f64)>, confidence: Confidence) -> Result<Interval> {
    let (mut counted, mut total, mut squares) = (0.0, 0.0, 0.0);
    for (counts, probability) in sample {
        let weight = weight(probability)?;
        counted += f64::from(counts) * weight;
        total += weight;
        squares += weight * weight;
    }
    if total == 0.0 {
        Err(StatsError::Empty)
    } else {
        Ok(wilson_at(counted / total, total * total / squares, confidence))
    }
}
