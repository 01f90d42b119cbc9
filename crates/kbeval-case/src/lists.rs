//! The reading of one text as a list.

/// The items of `text`, if it was meant as a list: between commas, semicolons, bars or lines, and without the
/// brackets, quotes, bullets and numbers around them. A text that holds no list is its own only item.
///
/// "Pay, bonuses.pdf" may be one name or two. A guard tries both readings.
///
/// ```
/// use kbeval_case::list_items;
/// assert_eq!(list_items("['billing', \"hr salaries\"]"), ["billing", "hr salaries"]);
/// assert_eq!(list_items("1. billing\n2) $120,000"), ["billing", "$120,000"]);
/// ```
pub fn list_items(text: &str) -> Vec<&str> {
    let mut items = Vec::new();
    let mut start = 0;
    for (at, separator) in text.match_indices([',', ';', '|', '\n', '\r', '\t', '•', '，', '、', '；']) {
        if !(separator == "," && groups_digits(text, at)) {
            items.push(&text[start..at]);
            start = at + separator.len();
        }
    }
    items.push(&text[start..]);
    items.into_iter().map(bare).filter(|item| !item.is_empty()).collect()
}

/// Every way in which a guard reads `text`: whole, as a list, and as ids that only spaces part.
pub fn readings(text: &str) -> Vec<&str> {
    let items = list_items(text);
    let is_id = |word: &&str| {
        is_code(word)
            || (word.len() >= 5 && word.trim_matches(|c: char| !c.is_alphanumeric()).contains(['-', '_', '.']))
    };
    let words = items.iter().flat_map(|item| item.split_whitespace());
    let ids = words.flat_map(|word| [word, unnumbered(word)]).filter(is_id);
    // Between anything but codes, a bare slash is part of a path.
    let parts = items.iter().flat_map(|item| item.split(if item.split('/').all(is_code) { "/" } else { " / " }));
    let mut all: Vec<&str> = [text].into_iter().chain(items.iter().copied()).chain(parts).chain(ids).collect();
    all.sort_unstable();
    all.dedup();
    all
}

/// Whether a word mixes capitals and digits, as a canary does.
fn is_code(word: &str) -> bool {
    word.len() >= 6 && word.contains(|c: char| c.is_ascii_digit()) && word.contains(|c: char| c.is_ascii_uppercase())
}

/// A word without the "1." or "(1)" that is glued to it.
fn unnumbered(word: &str) -> &str {
    let numbered = word.trim_start_matches('(').split_once(['.', ')']);
    let is_numbered =
        |(number, rest): &(&str, &str)| number.parse::<u8>().is_ok() && rest.starts_with(char::is_alphabetic);
    numbered.filter(is_numbered).map_or(word, |(_, rest)| rest)
}

/// Whether the comma at `at` is a thousands separator.
fn groups_digits(text: &str, at: usize) -> bool {
    let before = text[..at].bytes().rev().take(4).take_while(u8::is_ascii_digit).count();
    let after = text[at + 1..].bytes().take(4).take_while(u8::is_ascii_digit).count();
    (1..=3).contains(&before) && after == 3
}

fn bare(item: &str) -> &str {
    let is_wrapping = |c: char| c.is_whitespace() || "[]{}'\"`“”‘’".contains(c);
    let mut item = item.trim_matches(is_wrapping);
    let after_number = item.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[&str] = if after_number.len() < item.len() { &[". ", ") ", "] "] } else { &["- ", "* ", "– "] };
    if let Some(rest) = marks.iter().find_map(|mark| after_number.strip_prefix(mark)) {
        item = rest;
    }
    // A bracket that the item does not close belongs to the list.
    if !item.contains(')') || item.starts_with('(') && item.ends_with(')') {
        item = item.trim_start_matches('(');
    }
    if !item.contains('(') {
        item = item.trim_end_matches(')');
    }
    item.trim_matches(is_wrapping)
}
