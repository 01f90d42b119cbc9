//! Dates, in any spelling.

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

pub(super) fn whole(text: &Text, at: usize) -> Option<u32> {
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
        let past_joiner = |at: usize| at + usize::from(lexicon.is(List::DateJoiner, text, at));
        let with_year = |month: u32, day: u32, end: usize| {
            let year = whole(text, past_joiner(end)).filter(|year| is_year(year) && goes_on(end));
            Some((Self::new(year, month, day)?, if year.is_some() { past_joiner(end) + 1 } else { end }))
        };
        if let Some(month) = month(at) {
            return with_year(month, whole(text, at + 1).filter(|_| goes_on(at + 1))?, at + 2);
        }
        if !text.is_number(at) {
            return None;
        }
        if let Some(found) = Self::with_units(text, at) {
            return Some(found);
        }
        let is_day_first = lexicon.language.is_some();
        let name = past_joiner(at + 1);
        if let Some(month) = month(name).filter(|_| text.gap(name) <= Gap::Space) {
            return with_year(month, whole(text, at)?, name + 1);
        }
        if text.gap(at + 1) == Gap::Hyphen && text.gap(at + 2) == Gap::Hyphen {
            return Some((
                Self::of_numbers(whole(text, at)?, whole(text, at + 1)?, whole(text, at + 2)?, is_day_first)?,
                at + 3,
            ));
        }
        let mut parts = text.key(at).split(['/', '.']).map(|part| part.parse().ok());
        let date = Self::of_numbers(parts.next()??, parts.next()??, parts.next()??, is_day_first)?;
        parts.next().is_none().then_some((date, at + 1))
    }

    /// 2026年3月1日, with or without its year.
    fn with_units(text: &Text, at: usize) -> Option<(Self, usize)> {
        let before = |unit: &str, at: usize| whole(text, at).filter(|_| text.key(at + 1) == unit);
        let year = before("year", at).filter(is_year);
        let start = if year.is_some() { at + 2 } else { at };
        Some((Self::new(year, before("ofyear", start)?, before("day", start + 2)?)?, start + 4))
    }

    /// In English 03/04/2026 is two dates, so it is taken for neither.
    fn of_numbers(first: u32, second: u32, third: u32, is_day_first: bool) -> Option<Self> {
        if is_year(&first) {
            return Self::new(Some(first), second, third);
        }
        let year = Some(Some(third).filter(is_year)?);
        match (Self::new(year, second, first), Self::new(year, first, second)) {
            (Some(one), Some(other)) if one != other && !is_day_first => None,
            (one, other) => one.or(other),
        }
    }

    /// A reference without a year takes any.
    pub(super) fn is_met_by(&self, given: &Self) -> bool {
        (self.month, self.day) == (given.month, given.day) && (self.year.is_none() || self.year == given.year)
    }
}
