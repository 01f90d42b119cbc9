//! Confidence levels and intervals.

use statrs::function::erf::erfc_inv;

use crate::error::{Result, open_share};

/// A two-sided confidence level, 95% by default.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Confidence(f64);

impl Confidence {
    /// 95%.
    pub const P95: Self = Self(0.95);

    /// A level above 0 and below 1, such as 0.99.
    pub fn new(level: f64) -> Result<Self> {
        open_share("the confidence level", level).map(|()| Self(level))
    }

    /// The level, above 0 and below 1.
    pub fn level(self) -> f64 {
        self.0
    }

    pub(crate) fn alpha(self) -> f64 {
        1.0 - self.0
    }

    /// The normal quantile that leaves half of alpha above it.
    pub(crate) fn z(self) -> f64 {
        std::f64::consts::SQRT_2 * erfc_inv(self.alpha())
    }
}

impl Default for Confidence {
    fn default() -> Self {
        Self::P95
    }
}

/// An estimate with its confidence bounds.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Interval {
    /// The point estimate.
    pub estimate: f64,
    /// The lower bound.
    pub lower: f64,
    /// The upper bound.
    pub upper: f64,
}

impl Interval {
    /// Whether `value` lies within the bounds.
    pub fn contains(&self, value: f64) -> bool {
        (self.lower..=self.upper).contains(&value)
    }
}

/// The point in `low..high` at which `past` turns from false to true, to the last bit.
pub(crate) fn bisect(mut low: f64, mut high: f64, past: impl Fn(f64) -> bool) -> f64 {
    loop {
        let middle = f64::midpoint(low, high);
        if middle <= low || middle >= high {
            return high;
        }
        *(if past(middle) { &mut high } else { &mut low }) = middle;
    }
}
