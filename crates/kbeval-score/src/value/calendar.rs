//! Dates and times of day, in any spelling.

use crate::grammar::{Lexicon, List};
use crate::text::{Gap, Text};

/// How the name of each month begins in English, German, French, Spanish, Portuguese, Italian and Dutch, by CLDR.
///
/// A word is a month only if the contract's phrases say so.
const MONTHS: [&[&str]; 12] = [
    &["jan", "jän", "ene", "gen"],
    &["feb", "fév", "fev"],
    &["mar", "mär", "maa", "mrt"],
    &["apr", "avr", "abr"],
    &["may", "mai", "mag", "mei"],
    &["jun", "juin", "giu"],
    &["jul", "juil", "lug"],
    &["aug", "aoû", "aou", "ago"],
    &["sep", "set"],
    &["oct", "okt", "out", "ott"],
    &["nov"],
    &["dec", "dez", "déc", "dic"],
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Date {
    year: Option<u32>,
    month: u32,
    day: u32,
}

fn whole(text: &Text, at: usize) -> Option<u32> {
    text.key(at).parse().ok().filter(|_| text.is_number(at))
}

fn is_year(number: &u32) -> bool {
    (1000..3000).contains(number)
}

impl Date {
    fn new(year: Option<u32>, month: u32, day: u32) -> Option<Self> {
        ((1..=12).contains(&month) && (1..=31).contains(&day)).then_some(Self { year, month, day })
    }

    /// The date that starts at `at`, and the token after it.
    pub(super) fn at(text: &Text, at: usize, lexicon: &Lexicon) -> Option<(Self, usize)> {
        let month = |at: usize| {
            let name = lexicon.is(List::Month, text, at).then(|| text.key(at))?;
            Some(MONTHS.iter().position(|starts| starts.iter().any(|start| name.starts_with(start)))? as u32 + 1)
        };
        let goes_on = |at: usize| text.gap(at) <= Gap::Comma;
        let with_year = |month: u32, day: u32, end: usize| {
            let year = whole(text, end).filter(|year| is_year(year) && goes_on(end));
            Some((Self::new(year, month, day)?, end + usize::from(year.is_some())))
        };
        if let Some(month) = month(at) {
            return with_year(month, whole(text, at + 1).filter(|_| goes_on(at + 1))?, at + 2);
        }
        if !text.is_number(at) {
            return None;
        }
        let name = at + 1 + usize::from(text.key(at + 1) == "of");
        if let Some(month) = month(name).filter(|_| text.gap(name) <= Gap::Space) {
            return with_year(month, whole(text, at)?, name + 1);
        }
        if text.gap(at + 1) == Gap::Hyphen && text.gap(at + 2) == Gap::Hyphen {
            return Some((Self::of_numbers(whole(text, at)?, whole(text, at + 1)?, whole(text, at + 2)?)?, at + 3));
        }
        let mut parts = text.key(at).split(['/', '.']).map(|part| part.parse().ok());
        let date = Self::of_numbers(parts.next()??, parts.next()??, parts.next()??)?;
        parts.next().is_none().then_some((date, at + 1))
    }

    /// 03/04/2026 is two dates, so it is taken for neither.
    fn of_numbers(first: u32, second: u32, third: u32) -> Option<Self> {
        if is_year(&first) {
            return Self::new(Some(first), second, third);
        }
        let year = Some(Some(third).filter(is_year)?);
        match (Self::new(year, second, first), Self::new(year, first, second)) {
            (Some(one), Some(other)) if one != other => None,
            (one, other) => one.or(other),
        }
    }

    /// A reference without a year takes any.
    pub(super) fn is_met_by(&self, given: &Self) -> bool {
        (self.month, self.day) == (given.month, given.day) && (self.year.is_none() || self.year == given.year)
    }
}

/// Minutes since midnight.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Time(u32);

impl Time {
    /// The time of day that starts at `at`, and the token after it.
    pub(super) fn at(text: &Text, at: usize) -> Option<(Self, usize)> {
        match text.key(at) {
            "noon" | "midday" => return Some((Self(12 * 60), at + 1)),
            "midnight" => return Some((Self(0), at + 1)),
            _ if !text.is_number(at) => return None,
            _ => {}
        }
        let half = Some(text.key(at + 1)).filter(|half| matches!(*half, "am" | "pm") && text.gap(at + 1) <= Gap::Space);
        let clock = text.key(at).strip_suffix(":00").filter(|clock| clock.contains(':')).unwrap_or(text.key(at));
        let (hour, minute) = match (clock.split_once(':'), half) {
            (Some(parts), _) => parts,
            (None, Some(_)) => clock.split_once('.').unwrap_or((clock, "00")),
            (None, None) => return None,
        };
        let minute: u32 = minute.parse().ok().filter(|number| *number < 60 && minute.len() == 2)?;
        let hour = match (hour.parse::<u32>().ok()?, half) {
            (hour @ 1..=12, Some("am")) => hour % 12,
            (hour @ 1..=12, Some(_)) => hour % 12 + 12,
            (hour @ 0..=24, None) => hour % 24,
            _ => return None,
        };
        Some((Self(hour * 60 + minute), at + 1 + usize::from(half.is_some())))
    }
}
