//! How figures are written.

use std::ops::RangeInclusive;

pub(crate) use kbeval_stats::percent;
use kbeval_stats::{Interval, Mean, Rate};

pub(crate) fn bounds(interval: &Interval) -> String {
    format!("{} to {}", percent(interval.lower), percent(interval.upper))
}

pub(crate) fn rate(rate: &Rate) -> String {
    rate.to_string()
}

/// A difference of two shares, such as "-2.5 points".
pub(crate) fn points(difference: f64) -> String {
    format!("{} points", signed(difference))
}

fn signed(difference: f64) -> String {
    if difference == 0.0 { "0".into() } else { format!("{:+.1}", difference * 100.0) }
}

/// "-2.5 points (-6.0 to +1.1)".
pub(crate) fn change(interval: &Interval) -> String {
    format!("{} ({} to {})", points(interval.estimate), signed(interval.lower), signed(interval.upper))
}

pub(crate) fn p_value(p: f64) -> String {
    if p < 0.001 { "p < 0.001".into() } else { format!("p = {p:.3}") }
}

/// "0.812 (0.770 to 0.854)", with the bounds cut to what the values can be.
pub(crate) fn mean(mean: &Mean, possible: RangeInclusive<f64>) -> String {
    let bounds = |interval: Interval| {
        format!(
            " ({} to {})",
            number(interval.lower.max(*possible.start())),
            number(interval.upper.min(*possible.end()))
        )
    };
    number(mean.estimate) + &mean.interval().map(bounds).unwrap_or_default()
}

/// The first few names, and how many more there are.
pub(crate) fn some_of(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(5).map(|name| clip(name.as_ref(), 60)).collect();
    shown.join(", ")
        + &Some(names.count()).filter(|more| *more > 0).map(|more| format!(" and {more} more")).unwrap_or_default()
}

/// At most `most` characters.
pub(crate) fn clip(text: &str, most: usize) -> String {
    match text.char_indices().nth(most - 1).filter(|(end, _)| text[*end..].chars().nth(1).is_some()) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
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

/// "2026-03-01 09:30 UTC", from RFC 3339.
pub(crate) fn moment(time: &str) -> String {
    format!("{} UTC", time.get(..16).unwrap_or(time).replace('T', " "))
}
