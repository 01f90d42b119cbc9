//! A number with its unit: scale, rounding, percentages and plain conversions.

use super::Leeway;
use super::clock::Time;
use crate::grammar::{Lexicon, List};
use crate::support::is_figure;
use crate::text::{Gap, Kind, Text, Tokens};

/// Units that convert exactly, each with its kind and size. A month is no fixed number of days, so it is apart.
const MEASURES: [(&str, &str, f64); 27] = [
    ("ms", "time", 0.001),
    ("second", "time", 1.0),
    ("minute", "time", 60.0),
    ("hour", "time", 3600.0),
    ("day", "time", 86_400.0),
    ("week", "time", 604_800.0),
    ("fortnight", "time", 1_209_600.0),
    ("month", "months", 1.0),
    ("year", "months", 12.0),
    ("decade", "months", 120.0),
    ("mm", "length", 0.001),
    ("cm", "length", 0.01),
    ("m", "length", 1.0),
    ("km", "length", 1000.0),
    ("mg", "mass", 0.001),
    ("g", "mass", 1.0),
    ("kg", "mass", 1000.0),
    ("tonne", "mass", 1e6),
    ("ml", "volume", 0.001),
    ("l", "volume", 1.0),
    ("kb", "data", 1.0),
    ("mb", "data", 1e3),
    ("gb", "data", 1e6),
    ("tb", "data", 1e9),
    ("kbps", "bit rate", 1.0),
    ("mbps", "bit rate", 1e3),
    ("gbps", "bit rate", 1e6),
];

#[derive(Debug, Clone, PartialEq)]
enum Unit {
    None,
    Percent,
    Money(String),
    /// Of dollars or of euros, counted in whole ones.
    Cents,
    /// Money or weight.
    Pounds,
    Measure {
        kind: &'static str,
        size: f64,
    },
    /// One that converts to no other, such as business days.
    Other(String),
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Quantity {
    number: f64,
    /// The size of the word, such as "million", with which it was written; 1 without one.
    scale: f64,
    unit: Unit,
}

fn measure(name: &str) -> Option<Unit> {
    MEASURES.iter().find(|(own, ..)| *own == name).map(|(_, kind, size)| Unit::Measure { kind, size: *size })
}

/// The size of a word such as "million" that has no number of its own.
fn scale_word(text: &Text, at: usize) -> Option<f64> {
    let power = text.tokens.get(at).filter(|token| token.is_number() && token.scale > 0)?.scale;
    let size = 10f64.powi(power.into());
    (text.key(at).parse() == Ok(size)).then_some(size)
}

/// The scale in which a question asks for its answer, as with "in USD millions".
pub(super) fn asked_scale(question: &Text, lexicon: &Lexicon) -> Option<f64> {
    (0..question.len()).find_map(|at| {
        if question.is_number(at) {
            let follows_in = (at.saturating_sub(2)..at).any(|before| question.key(before) == "in");
            return scale_word(question, at).filter(|_| follows_in);
        }
        lexicon.number(question.key(at)).filter(|size| *size >= 1000).map(|size| size as f64)
    })
}

/// Whether `tokens` hold only part of an amount, as "$120" does of "$120k" and "2 hours" of "2 hours 30 minutes".
pub(crate) fn splits_amount(text: &Text, tokens: &Tokens, lexicon: &Lexicon) -> bool {
    // "1 day and 2 hours and" is the most that comes before a last part.
    const REACH: usize = 6;
    let is_split = |at: usize| {
        let (first, first_end) = Quantity::first_part(text, at, lexicon)?;
        let (_, end) = first.with_further_parts(text, first_end, lexicon);
        let has_parts = end > first_end || text.key(at) == "half";
        let after_article = at + usize::from(is_article(text, at));
        let starts_inside = after_article < tokens.start && tokens.start < end;
        let ends_inside = tokens.end < end;
        Some(has_parts && (starts_inside || ends_inside))
    };
    (tokens.start.saturating_sub(REACH)..tokens.end).any(|at| is_split(at) == Some(true))
}

/// Whether a number such as 1.500 may have a decimal point or a mark between its thousands.
pub(crate) fn has_two_readings(number: &str) -> bool {
    let Some((whole, rest)) = number.trim_start_matches('-').split_once('.') else { return false };
    (1..=3).contains(&whole.len())
        && !whole.starts_with('0')
        && rest.len() == 3
        && rest.bytes().all(|byte| byte.is_ascii_digit())
}

impl Unit {
    /// The unit that it is beside `other`, where it may be one of several.
    fn beside(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Cents, Self::Money(sign)) if sign == "$" || sign == "€" => other.clone(),
            (Self::Cents, _) => Self::Money("$".into()),
            (Self::Pounds, Self::Other(name)) if name == "lb" => other.clone(),
            (Self::Pounds, _) => Self::Money("£".into()),
            _ => self.clone(),
        }
    }
}

fn is_article(text: &Text, at: usize) -> bool {
    matches!(text.key(at), "a" | "an")
}

fn is_period(kind: &str) -> bool {
    matches!(kind, "time" | "months")
}

fn says_and_a_half(text: &Text, at: usize) -> bool {
    [text.key(at), text.key(at + 1), text.key(at + 2)] == ["and", "a", "half"]
}

fn is_close(a: f64, b: f64, allowed: f64) -> bool {
    (a - b).abs() <= allowed + 1e-12 * a.abs()
}

impl Quantity {
    /// The quantity that starts at `at`, and the token after it.
    pub(super) fn at(text: &Text, at: usize, lexicon: &Lexicon) -> Option<(Self, usize)> {
        let (first, end) = Self::first_part(text, at, lexicon)?;
        Some(first.with_further_parts(text, end, lexicon))
    }

    /// This quantity, which stops before `end`, with all the parts that follow it, and the token after them.
    fn with_further_parts(mut self, text: &Text, mut end: usize, lexicon: &Lexicon) -> (Self, usize) {
        while let Some(longer) = self.continued(text, end, lexicon) {
            (self, end) = longer;
        }
        (self, end)
    }

    /// One number and its unit, whatever follows them.
    fn first_part(text: &Text, at: usize, lexicon: &Lexicon) -> Option<(Self, usize)> {
        if let Some(found) = Self::in_quarters(text, at) {
            return Some(found);
        }
        let is_counted = is_figure(text, at, lexicon) || (text.is_number(at) && says_and_a_half(text, at + 1));
        if !is_counted {
            return Self::in_words(text, at, lexicon);
        }
        let mut number: f64 = text.key(at).replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite())?;
        let scale = 10f64.powi(text.tokens[at].scale.into());
        let next = |at: usize| if text.gap(at) <= Gap::Space { text.key(at) } else { "" };
        let (unit, end) = match next(at + 1) {
            "%" => (Unit::Percent, at + 2),
            sign @ ("$" | "€" | "£" | "¥" | "₹") => {
                let has_scale = scale > 1.0 || matches!(next(at + 2), "k" | "m" | "mm" | "mn" | "b");
                // A price has no third decimal, unless it is a small rate such as $1.859 a litre.
                if has_two_readings(text.key(at)) && !has_scale && (sign == "€" || text.key(at).ends_with('0')) {
                    number = (number * 1000.0).round();
                }
                (Unit::Money(sign.into()), at + 2)
            }
            "cent" | "¢" => {
                number /= 100.0;
                (Unit::Cents, at + 2)
            }
            "pound" => (Unit::Pounds, at + 2),
            name => match measure(name) {
                Some(unit) => (unit, at + 2),
                None if !name.is_empty() && lexicon.unit(text, at + 1).is_some() => (Unit::Other(name.into()), at + 2),
                None => (Unit::None, at + 1),
            },
        };
        Some((Self { number, scale, unit }, end))
    }

    /// This quantity with the further part that starts at `at`, if one does.
    fn continued(&self, text: &Text, at: usize, lexicon: &Lexicon) -> Option<(Self, usize)> {
        if text.gap(at) > Gap::Space {
            return None;
        }
        self.with_scale_letter(text, at)
            .or_else(|| self.and_a_half(text, at))
            .or_else(|| self.and_shorter_period(text, at, lexicon))
            .or_else(|| self.and_cents(text, at, lexicon))
            .or_else(|| self.and_minutes(text, at, lexicon))
            .or_else(|| self.and_half_a_unit(text, at, lexicon))
    }

    /// "12 dollars and 50 cents", and in other languages "8 Euro 50".
    fn and_cents(&self, text: &Text, at: usize, lexicon: &Lexicon) -> Option<(Self, usize)> {
        if !matches!(self.unit, Unit::Money(_)) || self.number.fract() != 0.0 {
            return None;
        }
        let start = if text.is_number(at) { at } else { at + 1 };
        let cents: u8 = text.key(start).parse().ok().filter(|cents| *cents < 100 && text.gap(start) <= Gap::Space)?;
        let has_unit = text.gap(start + 1) <= Gap::Space && lexicon.unit(text, start + 1).is_some();
        let end = match text.key(start + 1) {
            "cent" if has_unit && !lexicon.is(List::Or, text, at) => start + 2,
            _ if lexicon.language.is_some() && start == at && !has_unit && cents >= 10 => start + 1,
            _ => return None,
        };
        Some((Self { number: self.number + f64::from(cents) / 100.0, ..self.clone() }, end))
    }

    /// "2h30" and "2h 30m", in which "m" is no metre.
    fn and_minutes(&self, text: &Text, at: usize, lexicon: &Lexicon) -> Option<(Self, usize)> {
        if Some(&self.unit) != measure("hour").as_ref() || !text.is_number(at) {
            return None;
        }
        let minutes = f64::from(text.key(at).parse::<u8>().ok().filter(|minutes| *minutes < 60)?);
        let has_unit = text.gap(at + 1) <= Gap::Space && lexicon.unit(text, at + 1).is_some();
        let is_bare = !has_unit
            && (text.gap(at) == Gap::Glued || (lexicon.language.is_some() && text.tokens[at].kind == Kind::Digits));
        let end = match text.key(at + 1) {
            "m" if has_unit => at + 2,
            _ if is_bare => at + 1,
            _ => return None,
        };
        Some((Self { number: self.number * 60.0 + minutes, scale: 1.0, unit: measure("minute")? }, end))
    }

    /// "Deux ans et demi" and 1時間半.
    fn and_half_a_unit(&self, text: &Text, at: usize, lexicon: &Lexicon) -> Option<(Self, usize)> {
        let half = at + usize::from(lexicon.is(List::Conjunction, text, at));
        let is_measure = matches!(self.unit, Unit::Measure { .. });
        (is_measure && lexicon.is(List::Half, text, half))
            .then(|| (Self { number: self.number + 0.5, ..self.clone() }, half + 1))
    }

    /// The time that a clock shows so long after midnight.
    pub(super) fn as_time_of_day(&self) -> Option<Time> {
        let Unit::Measure { kind: "time", size: size @ (60.0 | 3600.0) } = self.unit else { return None };
        Some(Time::new((self.number * size / 60.0).round() as u32))
    }

    /// "$120k". Only after money is "m" a million.
    fn with_scale_letter(&self, text: &Text, at: usize) -> Option<(Self, usize)> {
        let scale = match (text.key(at), &self.unit) {
            ("k", Unit::Money(_) | Unit::Pounds | Unit::None) => 1e3,
            ("m" | "mm" | "mn", Unit::Money(_)) => 1e6,
            ("b", Unit::Money(_)) => 1e9,
            _ => return None,
        };
        (self.scale == 1.0).then(|| (Self { number: self.number * scale, scale, unit: self.unit.clone() }, at + 1))
    }

    /// "Two hours and a half", "two and a half hours" and "two and a half million".
    fn and_a_half(&self, text: &Text, at: usize) -> Option<(Self, usize)> {
        if !says_and_a_half(text, at) {
            return None;
        }
        let (number, end) = (self.number + self.scale / 2.0, at + 3);
        let awaits_unit = self.unit == Unit::None && text.gap(end) <= Gap::Space;
        Some(match (measure(text.key(end)), scale_word(text, end)) {
            (Some(unit), _) if awaits_unit => (Self { number, scale: self.scale, unit }, end + 1),
            (_, Some(scale)) if awaits_unit => (Self { number: number * scale, scale, unit: Unit::None }, end + 1),
            _ => (Self { number, ..self.clone() }, end),
        })
    }

    /// "2 hours 30 minutes" and "1 year and 6 months", counted in the shorter unit.
    fn and_shorter_period(&self, text: &Text, at: usize, lexicon: &Lexicon) -> Option<(Self, usize)> {
        let Unit::Measure { kind, size } = self.unit else { return None };
        if !is_period(kind) {
            return None;
        }
        let start = at + usize::from(lexicon.is(List::NumberJoiner, text, at));
        let (rest, end) = text.is_number(start).then(|| Self::first_part(text, start, lexicon))??;
        let Unit::Measure { kind: rest_kind, size: rest_size } = rest.unit else { return None };
        let is_remainder = rest_kind == kind && rest_size < size && rest.number * rest_size < size;
        // "5 days 8 hours a day" is two amounts.
        let is_rate = matches!(text.key(end), "a" | "per" | "each") && measure(text.key(end + 1)).is_some();
        (is_remainder && !is_rate).then(|| (Self { number: self.number * size / rest_size + rest.number, ..rest }, end))
    }

    /// "A quarter of an hour" and "three quarters of an hour".
    fn in_quarters(text: &Text, at: usize) -> Option<(Self, usize)> {
        if text.key(at + 1) != "quarter" || [at + 2, at + 3, at + 4].map(|at| text.key(at)) != ["of", "an", "hour"] {
            return None;
        }
        let quarters: f64 = if is_article(text, at) { 1.0 } else { text.key(at).parse().ok()? };
        Some((Self { number: quarters * 15.0, scale: 1.0, unit: measure("minute")? }, at + 5))
    }

    /// "For a year", "half an hour" and "half a million", but not "$5 a month".
    fn in_words(text: &Text, at: usize, lexicon: &Lexicon) -> Option<(Self, usize)> {
        let starts_a_period = text.gap(at) >= Gap::Clause || lexicon.is(List::Lasting, text, at.wrapping_sub(1));
        let (number, name) = match text.key(at) {
            "half" if is_article(text, at + 1) && scale_word(text, at + 2).is_some() => {
                let (whole, end) = Self::first_part(text, at + 2, lexicon)?;
                return Some((Self { number: whole.number / 2.0, ..whole }, end));
            }
            "half" if is_article(text, at + 1) => (0.5, at + 2),
            "a" | "an" if lexicon.language.is_none() && (starts_a_period || text.key(at + 1) == "fortnight") => {
                (1.0, at + 1)
            }
            _ => return None,
        };
        let unit =
            measure(text.key(name)).filter(|unit| matches!(unit, Unit::Measure { kind, .. } if is_period(kind)))?;
        Some((Self { number, scale: 1.0, unit }, name + 1))
    }

    pub(super) fn is_year(&self) -> bool {
        self.unit == Unit::None && self.number.fract() == 0.0 && (1800.0..2200.0).contains(&self.number)
    }

    pub(super) fn is_like(&self, other: &Self) -> bool {
        match (&self.unit.beside(&other.unit), &other.unit.beside(&self.unit)) {
            (Unit::None, Unit::None) => self.is_year() == other.is_year(),
            (Unit::Money(_), Unit::Money(_)) => true,
            (Unit::Measure { kind: own, .. }, Unit::Measure { kind: other, .. }) => {
                own == other || (is_period(own) && is_period(other))
            }
            (own, other) => own == other,
        }
    }

    pub(super) fn is_met_by(&self, given: &Self, leeway: &Leeway) -> bool {
        let beside = |own: &Self, other: &Self| Self { unit: own.unit.beside(&other.unit), ..*own };
        beside(self, given).is_met_in_its_unit(&beside(given, self), leeway)
    }

    fn is_met_in_its_unit(&self, given: &Self, leeway: &Leeway) -> bool {
        let has_decimals = |quantity: &Self| quantity.number.fract() != 0.0;
        let is_price = [self, given].iter().any(|quantity| matches!(quantity.unit, Unit::Money(_)));
        let may_round = !leeway.is_version && (self.scale > 1.0 || !is_price);
        let meets = |number: f64, may_round: bool| self.is_near(number, may_round, leeway);
        // "1577" answers a question that asks for millions, and so does "$1,577 million".
        if let Some(asked) = leeway.asked_scale {
            let fits = |unit: &Unit| matches!(unit, Unit::None | Unit::Money(_));
            let same_money = self.unit == given.unit || self.unit == Unit::None || given.unit == Unit::None;
            let rescaled = match (self.scale > 1.0, given.scale > 1.0) {
                (false, true) => [given.number / asked, f64::NAN],
                (false, false) => [given.number / asked, given.number],
                (true, false) => [given.number * asked, f64::NAN],
                (true, true) => [f64::NAN; 2],
            };
            if fits(&self.unit) && fits(&given.unit) && same_money && rescaled.iter().any(|number| meets(*number, true))
            {
                return true;
            }
        }
        match (&self.unit, &given.unit) {
            (Unit::Percent, Unit::None) => has_decimals(given) && meets(given.number * 100.0, true),
            (Unit::None, Unit::Percent) => {
                meets(given.number, may_round) || (has_decimals(self) && meets(given.number / 100.0, true))
            }
            (Unit::Measure { kind, size }, Unit::Measure { kind: other, size: other_size })
                if kind == other && size != other_size =>
            {
                let ratio = other_size / size;
                // Bytes are also counted in steps of 1,024.
                let binary = ratio * 1.024f64.powf(ratio.log10() / 3.0);
                meets(given.number * ratio, false) || (*kind == "data" && meets(given.number * binary, false))
            }
            (own, other) => (own == other || *own == Unit::None) && meets(given.number, may_round),
        }
    }

    /// Whether `number`, in this quantity's unit, is equal to it, within the tolerance, or rounds to it.
    fn is_near(&self, number: f64, may_round: bool, leeway: &Leeway) -> bool {
        let tolerated = leeway.tolerance.map_or(0.0, |tolerance| tolerance.around(self.number));
        let rounding = if may_round { self.last_digit(leeway).map_or(0.0, |step| step / 2.0) } else { 0.0 };
        is_close(self.number, number, tolerated.max(rounding))
    }

    /// The size of its last digit, if it was itself rounded. A whole count is exact, and so is "2 million".
    fn last_digit(&self, leeway: &Leeway) -> Option<f64> {
        let written = ((self.number / self.scale * 1e9).round() / 1e9).abs();
        let decimals = written.to_string().split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let is_large = self.scale > 1.0 || (leeway.asked_scale.is_some() && self.unit != Unit::Percent);
        (decimals > 0 || (is_large && written >= 10.0)).then(|| self.scale / 10f64.powi(decimals as i32))
    }
}
