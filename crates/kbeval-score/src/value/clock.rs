//! Times of day, in any spelling.

use super::calendar::whole;
use crate::grammar::{Lexicon, List};
use crate::text::{Gap, Text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Time {
    /// Since midnight.
    minutes: u32,
    /// As "half past six" may be.
    may_be_twelve_hours_later: bool,
}

impl Time {
    pub(super) fn new(minutes: u32) -> Self {
        Self { minutes, may_be_twelve_hours_later: false }
    }

    pub(super) fn is_same(self, other: Self) -> bool {
        let may_be = |one: Self, other: Self| one.may_be_twelve_hours_later && one.minutes + 12 * 60 == other.minutes;
        self.minutes == other.minutes || may_be(self, other) || may_be(other, self)
    }

    /// The time of day that starts at `at`, and the token after it.
    pub(super) fn at(text: &Text, at: usize, lexicon: &Lexicon) -> Option<(Self, usize)> {
        if lexicon.language.is_some()
            && let Some(found) = Self::with_a_half(text, at, lexicon).or_else(|| Self::with_units(text, at, lexicon))
        {
            return Some(found);
        }
        match text.key(at) {
            "noon" | "midday" => return Some((Self::new(12 * 60), at + 1)),
            "midnight" => return Some((Self::new(0), at + 1)),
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
        Some((Self::new(hour * 60 + minute), at + 1 + usize::from(half.is_some())))
    }

    /// "Halb sieben", which is 6:30, "seis y media" and 6時半.
    fn with_a_half(text: &Text, at: usize, lexicon: &Lexicon) -> Option<(Self, usize)> {
        let hour_at = |at: usize| whole(text, at).filter(|hour| (1..=12).contains(hour));
        // Before a unit, the word has been read as a number.
        let is_half =
            |at: usize| text.gap(at) <= Gap::Space && (lexicon.is(List::Half, text, at) || text.key(at) == "0.5");
        let is_joined = lexicon.is(List::Conjunction, text, at + 1) || text.key(at + 1) == "oclock";
        let (hour, end) = match (hour_at(at), hour_at(at + 1)) {
            (Some(hour), _) if is_joined && is_half(at + 2) => (hour, at + 3),
            (None, Some(next)) if lexicon.is(List::Half, text, at) && text.gap(at + 1) == Gap::Space => {
                (next - 1, at + 2)
            }
            _ => return None,
        };
        Some(match text.key(end) {
            "am" => (Self::new(hour % 12 * 60 + 30), end + 1),
            "pm" => (Self::new((hour % 12 + 12) * 60 + 30), end + 1),
            _ if lexicon.unit(text, end).is_some() => return None,
            _ => (Self { minutes: hour % 12 * 60 + 30, may_be_twelve_hours_later: true }, end),
        })
    }

    /// "14 Uhr", "14.30 Uhr", "14:30 h" and 午後2時半.
    fn with_units(text: &Text, start: usize, lexicon: &Lexicon) -> Option<(Self, usize)> {
        let afternoon = lexicon.at(List::Afternoon, text, start);
        let at = afternoon.clone().or_else(|| lexicon.at(List::Morning, text, start)).map_or(start, |words| words.end);
        let (clock, unit) = (text.is_number(at).then(|| text.key(at))?, text.key(at + 1));
        let digits = clock.split_once([':', '.']).filter(|(_, minutes)| minutes.len() == 2);
        let (hour, minute, end): (u32, u32, usize) = match (digits, unit) {
            (Some((hour, minute)), "oclock" | "hour") => (hour.parse().ok()?, minute.parse().ok()?, at + 2),
            (Some((hour, minute)), _) if at > start => (hour.parse().ok()?, minute.parse().ok()?, at + 1),
            (None, "oclock") => {
                match whole(text, at + 2).filter(|_| matches!(text.gap(at + 2), Gap::Glued | Gap::Space)) {
                    Some(minute) => (clock.parse().ok()?, minute, at + 3 + usize::from(text.key(at + 3) == "minute")),
                    None if lexicon.is(List::Half, text, at + 2) => (clock.parse().ok()?, 30, at + 3),
                    None => (clock.parse().ok()?, 0, at + 2),
                }
            }
            _ => return None,
        };
        let hour = if afternoon.is_some() && hour < 12 { hour + 12 } else { hour };
        (hour <= 24 && minute < 60).then_some((Self::new(hour % 24 * 60 + minute), end))
    }
}
