//! Dates in any spelling that leaves no doubt.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

static TIME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[T ,]+\d{1,2}:\d\d.*$").expect("a valid pattern"));
static PARTS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[0-9]+|\p{L}+").expect("a valid pattern"));

/// The date as YYYY-MM-DD.
pub(crate) fn read(text: &str) -> Result<String, String> {
    let day = TIME.replace(text, "").to_lowercase();
    let is_filler = |word: &str| {
        matches!(word, "st" | "nd" | "rd" | "th" | "of" | "年" | "月" | "日")
            || ["mon", "tue", "wed", "thu", "fri", "sat", "sun"].iter().any(|weekday| word.starts_with(weekday))
    };
    let parts: Vec<&str> = PARTS.find_iter(&day).map(|part| part.as_str()).filter(|part| !is_filler(part)).collect();
    let is_word = |part: &str| part.starts_with(char::is_alphabetic);
    let mut readings = match parts[..] {
        [digits] if digits.len() == 8 && digits.is_ascii() => vec![date(&digits[..4], &digits[4..6], &digits[6..])],
        // A spreadsheet's own count of days, from a cell that lost its format.
        [days] => vec![
            days.parse()
                .ok()
                .filter(|days| (30_000..80_000).contains(days))
                .and_then(|days: i64| Date::constant(1899, 12, 30).checked_add(jiff::Span::new().days(days)).ok()),
        ],
        [year, month, day] if year.len() == 4 && !is_word(year) => vec![date(year, month, day)],
        [month, day, year] if is_word(month) => vec![date(year, month, day)],
        // Wherever dates are written with full stops, the day comes first.
        [first, month, year] if is_word(month) || day.contains('.') => vec![date(year, month, first)],
        [first, second, year] => vec![date(year, second, first), date(year, first, second)],
        _ => Vec::new(),
    };
    readings.retain(Option::is_some);
    readings.dedup();
    match readings[..] {
        [Some(only)] => Ok(only.to_string()),
        [Some(one), Some(other)] => Err(format!("{text:?} may be {one} or {other}; write it as one of those")),
        _ => Err(format!("{text:?} is not a date; write it as YYYY-MM-DD")),
    }
}

fn date(year: &str, month: &str, day: &str) -> Option<Date> {
    let named = || Some(MONTHS.iter().position(|name| month.len() >= 3 && name.starts_with(month))? as i8 + 1);
    let century = match year.len() {
        2 => 2000,
        4 => 0,
        _ => return None,
    };
    Date::new(year.parse::<i16>().ok()? + century, month.parse().ok().or_else(named)?, day.parse().ok()?).ok()
}
