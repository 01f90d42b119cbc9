//! Likely personal details. Finding none proves nothing.

use std::sync::LazyLock;

use regex::Regex;

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

static EMAIL: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w.%+-]+@[\w-]+(?:\.[\w-]+)+"));
static DIGITS: LazyLock<Regex> = LazyLock::new(|| pattern(r"[+(]?[0-9](?:[ .()\u{a0}-]{0,2}[0-9]){6,}"));
static DATE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\(?(?:\d{4}-\d\d-\d\d(?: \d\d?)?|\d\d?[.-]\d\d?[.-]\d{4}|[12]\d{3}-[12]\d{3})$"));

/// Each with its kind, such as `e-mail address a@b.org`. Addresses at the domains that are reserved for examples are fine.
pub(super) fn personal_details(text: &str) -> Vec<String> {
    let is_example = |address: &str| {
        ["@example.com", "@example.org", "@example.net", ".example"].iter().any(|domain| address.ends_with(domain))
    };
    let addresses = EMAIL
        .find_iter(text)
        .map(|found| found.as_str())
        .filter(|address| !is_example(address))
        .map(|address| format!("e-mail address {address}"));
    let numbers =
        DIGITS.find_iter(text).map(|found| found.as_str()).filter(|number| !DATE.is_match(number)).map(|number| {
            let digits: Vec<u32> = number.chars().filter_map(|c| c.to_digit(10)).collect();
            let luhn: u32 = digits
                .iter()
                .rev()
                .zip([1, 2].into_iter().cycle())
                .map(|(digit, factor)| digit * factor / 10 + digit * factor % 10)
                .sum();
            format!(
                "{} {number}",
                if (13..=19).contains(&digits.len()) && luhn.is_multiple_of(10) {
                    "card number"
                } else {
                    "phone or other number"
                }
            )
        });
    let mut seen = std::collections::HashSet::new();
    addresses.chain(numbers).filter(|detail| seen.insert(detail.clone())).take(50).collect()
}
