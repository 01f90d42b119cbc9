//! Noticing a key that was written into settings, before they are published.

use super::names::{KeyName, key_name};
use super::placeholders;

/// Whether it is the key itself, and neither says where to find it nor is a small number or a switch.
fn is_literal(value: &str) -> bool {
    let is_named = value.contains('$') || !placeholders(value).is_empty();
    let is_harmless = matches!(&*value.to_lowercase(), "" | "none" | "true" | "false" | "bearer" | "basic")
        || (value.len() < 6 && value.parse::<u32>().is_ok());
    !is_harmless && (!is_named || value.split([' ', ';', ',']).any(looks_like_key))
}

/// Whether a word is too long and too mixed to be anything but a key or an id.
pub(super) fn looks_like_key(word: &str) -> bool {
    let is_token = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.=+/%~".contains(&byte));
    is_token && word.len() >= 12 && word.contains(|c: char| c.is_ascii_digit()) && word.contains(char::is_alphabetic)
}

fn password(account: &str) -> Option<&str> {
    account.split_once(':').map(|(_, password)| password).filter(|password| is_literal(password))
}

fn value_of_key<'a>(name: &str, value: &'a str) -> Option<&'a str> {
    (key_name(name) >= KeyName::Likely && is_literal(value)).then_some(value)
}

/// As in `https://user:password@host` and `token=value`.
fn in_word(word: &str) -> Option<&str> {
    let account = word.split_once("://").and_then(|(_, rest)| rest.split('/').next()?.rsplit_once('@'));
    let assigned = || word.split_once('=').and_then(|(name, value)| value_of_key(name, value));
    account.and_then(|(account, _)| password(account)).or_else(assigned)
}

/// As in `--user name:password`, `Bearer value` and `--api-key value`.
fn after_word<'a>(first: &str, second: &'a str) -> Option<&'a str> {
    let is_name = first.starts_with("--") || first.ends_with([':', '=']);
    match first {
        "-u" | "--user" => password(second),
        "Bearer" | "Basic" => Some(second).filter(|value| is_literal(value)),
        _ if is_name && !second.starts_with('-') => value_of_key(first.trim_end_matches([':', '=']), second),
        _ => None,
    }
}

/// What seem to be keys in a setting, such as a header, an address or a command.
pub(crate) fn written_keys<'a>(name: &str, value: &'a str) -> Vec<&'a str> {
    let words: Vec<&str> = value.split([' ', '?', '&', ';', '"', '\'']).filter(|word| !word.is_empty()).collect();
    let mut keys: Vec<&str> = value_of_key(name, value).into_iter().collect();
    keys.extend(words.iter().filter_map(|word| in_word(word)));
    keys.extend(words.windows(2).filter_map(|pair| after_word(pair[0], pair[1])));
    // Any header may hold a key, and one may be pasted where the name of its variable belongs.
    if name.contains('-') || name.ends_with("_env") {
        keys.extend(
            words.iter().filter(|word| word.len() >= 20 && looks_like_key(word) && word.contains(char::is_lowercase)),
        );
    }
    keys
}

/// Whether a setting, such as a header, an address or a command, seems to have a key written into it.
pub fn holds_key(name: &str, value: &str) -> bool {
    !written_keys(name, value).is_empty()
}
