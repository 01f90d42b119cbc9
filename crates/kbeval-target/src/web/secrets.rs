//! Keys: read from the environment, and kept out of everything that is saved or shown.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde_json::Value;

use super::template::{percent_encode, placeholders};
use crate::TargetError;
use crate::call::{HIDDEN, SHORTEST_KEY};

/// The value of each `env.NAME` placeholder.
pub(crate) struct Secrets(BTreeMap<String, String>);

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.keys()).finish()
    }
}

impl Secrets {
    pub(super) fn read(placeholders: &BTreeSet<String>) -> Result<Self, TargetError> {
        let read = |name: &str| match std::env::var(name).map(|value| value.trim().to_owned()) {
            Ok(value) if !value.is_empty() => Ok((name.to_owned(), value)),
            // What is not written like a variable's name may be the key itself, given by mistake.
            _ if name.len() >= 20 && name.contains(|c: char| c.is_ascii_lowercase()) => {
                Err(TargetError::fatal("no environment variable has that name; give the variable's name, not the key"))
            }
            _ => Err(TargetError::fatal(format!("the environment variable {name} is not set, or is empty"))),
        };
        placeholders.iter().filter_map(|name| name.strip_prefix("env.")).map(read).collect::<Result<_, _>>().map(Self)
    }

    pub(super) fn get(&self, placeholder: &str) -> Option<&str> {
        self.0.get(placeholder.strip_prefix("env.")?).map(String::as_str)
    }

    /// A message without any secret.
    pub(super) fn hide(&self, text: &str) -> String {
        self.replace(text.to_owned(), 1)
    }

    pub(super) fn hide_in_json(&self, json: Value) -> Value {
        let hide = |text| self.replace(text, SHORTEST_KEY);
        match json {
            _ if self.0.is_empty() => json,
            Value::String(text) => hide(text).into(),
            Value::Array(items) => items.into_iter().map(|item| self.hide_in_json(item)).collect(),
            Value::Object(fields) => {
                fields.into_iter().map(|(name, item)| (hide(name), self.hide_in_json(item))).collect()
            }
            other => other,
        }
    }

    fn replace(&self, mut text: String, shortest: usize) -> String {
        let mut secrets: Vec<&String> =
            self.0.values().filter(|secret| secret.len() >= shortest && !is_plain_address(secret)).collect();
        // One key may be the start of another.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        for secret in secrets {
            for form in [secret.clone(), percent_encode(secret), secret.replace('/', "\\/")] {
                text = text.replace(&form, HIDDEN);
            }
        }
        text
    }
}

/// A server's bare address is no key, and the ids of its documents may well begin with it.
fn is_plain_address(value: &str) -> bool {
    let host = value.strip_prefix("https://").or(value.strip_prefix("http://"));
    host.is_some_and(|host| !host.trim_end_matches('/').contains(['@', '?', '/']))
}

/// Every field of a JSON value that holds a text, however deep.
fn text_fields(json: &Value) -> Vec<(&str, &str)> {
    match json {
        Value::Array(items) => items.iter().flat_map(text_fields).collect(),
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(name, value)| {
                value.as_str().map_or_else(|| text_fields(value), |text| vec![(name.as_str(), text)])
            })
            .collect(),
        _ => Vec::new(),
    }
}

/// Templates are saved with a run, so a key that is written into one would be saved too.
pub(super) fn refuse_literal_keys(url: &str, headers: &[(&str, &str)], body: &Value) -> Result<(), TargetError> {
    let authority = url.split_once("://").map_or(url, |(_, rest)| rest).split(['/', '?']).next().unwrap_or_default();
    let password = authority.rsplit_once('@').map(|(user, _)| ("password", user));
    let query =
        url.split_once('?').into_iter().flat_map(|(_, query)| query.split('&').filter_map(|pair| pair.split_once('=')));
    let ends_in = |name: &str, endings: &[&str]| {
        let name = name.replace(['-', '_'], "").to_lowercase();
        endings.iter().any(|ending| name.ends_with(ending))
    };
    // In a body, a bare `key` or `token` is as likely to name a filter.
    let in_body = text_fields(body).into_iter().filter(|(name, _)| {
        ends_in(name, &["apikey", "accesskey", "accesstoken", "authtoken", "apitoken", "secret", "password"])
    });
    let elsewhere = query
        .chain(headers.iter().copied())
        .filter(|(name, _)| ends_in(name, &["authorization", "key", "token", "secret", "password", "cookie"]));
    match password.into_iter().chain(in_body).chain(elsewhere).find(|(_, value)| placeholders(value).is_empty()) {
        Some((name, _)) => Err(TargetError::fatal(format!(
            "`{name}` holds a key, which would be saved with the run; put it in an environment variable, and write {{env.NAME}}"
        ))),
        None => Ok(()),
    }
}
