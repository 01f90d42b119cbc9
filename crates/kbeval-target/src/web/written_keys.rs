//! Noticing a key that was written into settings, before they are published.

use super::template::placeholders;

/// How the name of a header, field, flag or variable ends if its value is a key.
const KEY_ENDINGS: [&str; 13] = [
    "key",
    "token",
    "secret",
    "password",
    "passwd",
    "pwd",
    "auth",
    "authorization",
    "cookie",
    "credential",
    "credentials",
    "signature",
    "jwt",
];

fn is_key_name(name: &str) -> bool {
    let name = name.to_lowercase();
    KEY_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || matches!(&*name, "code" | "sig" | "pass" | "sas" | "bearer" | "basic")
}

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

fn has_password(account: &str) -> bool {
    account.split_once(':').is_some_and(|(_, password)| is_literal(password))
}

/// Whether a setting, such as a header, an address or a command, seems to have a key written into it.
pub fn holds_key(name: &str, value: &str) -> bool {
    let is_key = |name: &str, value: &str| is_key_name(name) && is_literal(value);
    let words: Vec<&str> = value.split([' ', '?', '&', ';', '"', '\'']).filter(|word| !word.is_empty()).collect();
    let is_in_word = |word: &&str| {
        let account = word.split_once("://").and_then(|(_, rest)| rest.split('/').next()?.rsplit_once('@'));
        account.is_some_and(|(account, _)| has_password(account))
            || word.split_once('=').is_some_and(|(name, value)| is_key(name, value))
    };
    let is_in_pair = |pair: &[&str]| match pair[0] {
        "-u" | "--user" => has_password(pair[1]),
        "Bearer" | "Basic" => is_literal(pair[1]),
        name if name.starts_with("--") || name.ends_with([':', '=']) => {
            !pair[1].starts_with('-') && is_key(name.trim_end_matches([':', '=']), pair[1])
        }
        _ => false,
    };
    // Any header may hold a key, and one may be pasted where the name of its variable belongs.
    let may_be_pasted = name.contains('-') || name.ends_with("_env");
    let is_pasted = |word: &&str| word.len() >= 20 && looks_like_key(word) && word.contains(char::is_lowercase);
    is_key(name, value)
        || words.iter().any(is_in_word)
        || words.windows(2).any(is_in_pair)
        || (may_be_pasted && words.iter().any(is_pasted))
}
