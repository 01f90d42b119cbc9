//! How far a figure may be from its reference.

use std::fmt;
use std::str::FromStr;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::UnknownName;

/// How far a figure in a reply may be from the reference's. In files it is `2%` or a plain number.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Tolerance {
    /// This many hundredths of the reference.
    Percent(f64),
    /// This much, in the reference's own unit.
    Absolute(f64),
}

impl Tolerance {
    /// The largest difference from `reference` that is allowed.
    pub fn around(self, reference: f64) -> f64 {
        match self {
            Self::Percent(percent) => reference.abs() * percent / 100.0,
            Self::Absolute(amount) => amount,
        }
    }
}

impl FromStr for Tolerance {
    type Err = UnknownName;

    fn from_str(text: &str) -> Result<Self, UnknownName> {
        let unsigned = text.trim().trim_start_matches("+/-").trim_start_matches('±');
        let percent = unsigned.strip_suffix('%');
        match percent.unwrap_or(unsigned).trim().parse::<f64>() {
            Ok(number) if percent.is_some() && (0.0..100.0).contains(&number) => Ok(Self::Percent(number)),
            Ok(number) if percent.is_none() && (0.0..f64::INFINITY).contains(&number) => Ok(Self::Absolute(number)),
            _ => Err(UnknownName::new(text, "a tolerance; use a share below 100% such as 2%, or a number from 0")),
        }
    }
}

impl fmt::Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Percent(percent) => write!(f, "{percent}%"),
            Self::Absolute(amount) => write!(f, "{amount}"),
        }
    }
}

impl Serialize for Tolerance {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Absolute(amount) => to.serialize_f64(*amount),
            Self::Percent(_) => to.collect_str(self),
        }
    }
}

impl<'de> Deserialize<'de> for Tolerance {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        crate::lenient::text(from)?.parse().map_err(Error::custom)
    }
}
