//! Percentiles by linear interpolation.

use crate::StatsError;
use crate::error::{Result, finite, require};

/// Sorted values, from which any percentile can be read.
///
/// ```
/// let times = kbeval_stats::Percentiles::new([40.0, 10.0, 20.0, 30.0])?;
/// assert_eq!(times.at(50.0)?, 25.0);
/// # Ok::<(), kbeval_stats::StatsError>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Percentiles(Vec<f64>);

impl Percentiles {
    /// Takes one or more finite values, in any order.
    pub fn new(values: impl IntoIterator<Item = f64>) -> Result<Self> {
        let mut values = values.into_iter().map(finite).collect::<Result<Vec<_>>>()?;
        values.sort_unstable_by(f64::total_cmp);
        if values.is_empty() { Err(StatsError::Empty) } else { Ok(Self(values)) }
    }

    /// The value at `percent`, from 0 to 100, by NumPy's default method (Hyndman and Fan's type 7).
    pub fn at(&self, percent: f64) -> Result<f64> {
        require((0.0..=100.0).contains(&percent), "a percentile", "from 0 to 100", percent)?;
        let position = percent / 100.0 * (self.0.len() - 1) as f64;
        let (below, above) = (self.0[position.floor() as usize], self.0[position.ceil() as usize]);
        Ok((below * (1.0 - position.fract()) + above * position.fract()).clamp(below, above))
    }
}
