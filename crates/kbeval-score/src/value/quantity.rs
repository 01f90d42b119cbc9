//! A number with its unit: scale, rounding, percentages and plain conversions.

use super::Leeway;
use crate::grammar::{Lexicon, List};
use crate::support::is_figure;
use crate::text::{Gap, Text};

/// Units that convert exactly, each with its kind and size. A month is no fixed number of days, so it is apart.
const MEASURES: [(&str, &str, f64); 23] = [
    ("ms", "time", 0.001),
    ("second", "time", 1.0),
    ("minute", "time", 60.0),
    ("hour", "time", 3600.0),
    ("day", "time", 86_400.0),
    ("week", "time", 604_800.0),
    ("fortnight", "time", 1_209_600.0),
    ("month", "months", 1.0),
    ("year", "months", 12.0),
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
];

#[derive(Debug, Clone, PartialEq)]
enum Unit {
    None,
    Percent,
    Money(String),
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

/// A word such as "millions" that follows no number.
pub(super) fn asked_scale(question: &Text, lexicon: &Lexicon) -> Option<f64> {
    (0..question.len()).find_map(|at| {
        let token = &question.tokens[at];
        if token.is_number() {
            let is_bare_word = token.scale > 0 && question.key(at).len() == usize::from(token.scale) + 1;
            let follows_in = (at.saturating_sub(2)..at).any(|before| question.key(before) == "in");
            return (is_bare_word && follows_in && question.key(at).starts_with("10"))
                .then(|| 10f64.powi(token.scale.into()));
        }
        lexicon.number(question.key(at)).filter(|size| *size >= 1000).map(|size| size as f64)
    })
}

fn is_close(a: f64, b: f64, allowed: f64) -> bool {
    (a - b).abs() <= allowed + 1e-12 * a.abs()
}

impl Quantity {
    /// The quantity that starts at `at`, and the token after it.
    pub(super) fn at(text: &Text, at: usize, lexicon: &Lexicon) -> Option<(Self, usize)> {
        if !is_figure(text, at, lexicon) {
            return Self::in_words(text, at, lexicon);
        }
        let mut number: f64 = text.key(at).replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite())?;
        let mut scale = 10f64.powi(text.tokens[at].scale.into());
        let next = |at: usize| if text.gap(at) <= Gap::Space { text.key(at) } else { "" };
        let (unit, mut end) = match next(at + 1) {
            "%" => (Unit::Percent, at + 2),
            sign @ ("$" | "€" | "£" | "¥" | "₹") => (Unit::Money(sign.into()), at + 2),
            "cent" | "¢" => {
                number /= 100.0;
                (Unit::Money("$".into()), at + 2)
            }
            name => match measure(name) {
                Some(unit) => (unit, at + 2),
                None if !name.is_empty() && lexicon.unit(text, at + 1).is_some() => (Unit::Other(name.into()), at + 2),
                None => (Unit::None, at + 1),
            },
        };
        // Only after money is "m" a million.
        let letter = match (next(end), &unit) {
            ("k", Unit::Money(_) | Unit::None) => 1e3,
            ("m" | "mm" | "mn", Unit::Money(_)) => 1e6,
            ("b", Unit::Money(_)) => 1e9,
            _ => 1.0,
        };
        if letter > 1.0 && scale == 1.0 {
            number *= letter;
            scale = letter;
            end += 1;
        }
        Some((Self { number, scale, unit }, end))
    }

    /// "For a year" and "half an hour", but not "$5 a month".
    fn in_words(text: &Text, at: usize, lexicon: &Lexicon) -> Option<(Self, usize)> {
        let is_article = |at: usize| matches!(text.key(at), "a" | "an");
        let starts_a_period = text.gap(at) >= Gap::Clause || lexicon.is(List::Lasting, text, at.wrapping_sub(1));
        let (number, name) = match text.key(at) {
            "half" if is_article(at + 1) => (0.5, at + 2),
            "a" | "an" if starts_a_period && text.key(at + 2) != "and" => (1.0, at + 1),
            _ => return None,
        };
        let unit =
            measure(text.key(name)).filter(|unit| matches!(unit, Unit::Measure { kind: "time" | "months", .. }))?;
        Some((Self { number, scale: 1.0, unit }, name + 1))
    }

    pub(super) fn is_like(&self, other: &Self) -> bool {
        let is_year = |quantity: &Self| quantity.number.fract() == 0.0 && (1800.0..2200.0).contains(&quantity.number);
        let is_period = |kind: &str| matches!(kind, "time" | "months");
        match (&self.unit, &other.unit) {
            (Unit::None, Unit::None) => is_year(self) == is_year(other),
            (Unit::Money(_), Unit::Money(_)) => true,
            (Unit::Measure { kind: own, .. }, Unit::Measure { kind: other, .. }) => {
                own == other || (is_period(own) && is_period(other))
            }
            (own, other) => own == other,
        }
    }

    pub(super) fn is_met_by(&self, given: &Self, leeway: &Leeway) -> bool {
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
