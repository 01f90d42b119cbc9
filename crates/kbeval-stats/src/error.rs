//! Why a statistic has no value.

/// Why a statistic has no value.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum StatsError {
    /// There is nothing to compute from, as with 0 of 0.
    #[error("there are no observations")]
    Empty,
    /// An argument lies outside its range, or is not a number.
    #[error("{name} must be {range}, not {value}")]
    #[non_exhaustive]
    OutOfRange {
        /// The argument.
        name: &'static str,
        /// Its range, in words.
        range: &'static str,
        /// What was given.
        value: f64,
    },
    /// Two sequences that should pair up differ in length.
    #[error("lengths differ: {0} and {1}")]
    LengthsDiffer(usize, usize),
    /// The data leave the statistic undefined, for the reason given.
    #[error("undefined: {0}")]
    Undefined(&'static str),
}

pub(crate) type Result<T> = std::result::Result<T, StatsError>;

pub(crate) fn require(holds: bool, name: &'static str, range: &'static str, value: f64) -> Result<()> {
    if holds { Ok(()) } else { Err(StatsError::OutOfRange { name, range, value }) }
}

pub(crate) fn share(name: &'static str, value: f64) -> Result<()> {
    require((0.0..=1.0).contains(&value), name, "from 0 to 1", value)
}

pub(crate) fn open_share(name: &'static str, value: f64) -> Result<()> {
    require(value > 0.0 && value < 1.0, name, "above 0 and below 1", value)
}

pub(crate) fn finite(value: f64) -> Result<f64> {
    require(value.is_finite(), "a value", "a finite number", value).map(|()| value)
}

pub(crate) fn same_length(a: usize, b: usize) -> Result<()> {
    if a == b { Ok(()) } else { Err(StatsError::LengthsDiffer(a, b)) }
}
