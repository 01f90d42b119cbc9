//! How figures are written.

use kbeval_stats::{Interval, Rate};

/// A share as a percentage. It reads 0% or 100% only when it is exactly that.
pub(crate) fn percent(share: f64) -> String {
    match share {
        0.0 | 1.0 => format!("{}%", share * 100.0),
        ..0.0005 => "<0.1%".into(),
        0.9995.. => ">99.9%".into(),
        _ => format!("{:.1}%", share * 100.0),
    }
}

pub(crate) fn bounds(interval: &Interval) -> String {
    format!("{} to {}", percent(interval.lower), percent(interval.upper))
}

/// "57/60 95.0% (76.4% to 99.1%)".
pub(crate) fn rate(rate: &Rate) -> String {
    format!("{}/{} {} ({})", rate.count, rate.total, percent(rate.interval.estimate), bounds(&rate.interval))
}

pub(crate) fn or_dash<T>(value: Option<T>, write: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| "-".into(), write)
}

/// A number with three significant digits or more, and no exponent.
pub(crate) fn number(value: f64) -> String {
    let decimals = if value == 0.0 { 0 } else { (2.0 - value.abs().log10().floor()).clamp(0.0, 12.0) as usize };
    format!("{value:.decimals$}")
}

pub(crate) fn milliseconds(value: f64) -> String {
    format!("{} ms", number(value))
}

/// "1 case", "2 cases".
pub(crate) fn count(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
