//! Keys: read from the environment, and kept out of everything that is saved or shown.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::{PoisonError, RwLock};

use serde_json::Value;

use super::masking::is_key_name;
use super::template::{percent_encode, placeholders};
use crate::call::SHORTEST_KEY;
use crate::{HIDDEN, TargetError};

#[derive(Default)]
pub(crate) struct Secrets {
    /// The value of each `env.NAME` placeholder.
    variables: BTreeMap<String, String>,
    /// Keys that were written into the settings.
    literals: Vec<String>,
    /// Tokens that were fetched.
    tokens: RwLock<Vec<String>>,
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.variables.keys()).finish()
    }
}

impl Secrets {
    pub(super) fn read(placeholders: &BTreeSet<String>, literals: Vec<String>) -> Result<Self, TargetError> {
        let read = |name: &str| match std::env::var(name).map(|value| value.trim().to_owned()) {
            Ok(value) if !value.is_empty() => Ok((name.to_owned(), value)),
            // What is not written like a variable's name may be the key itself, given by mistake.
            _ if name.len() >= 20 && name.contains(|c: char| c.is_ascii_lowercase()) => {
                Err(TargetError::fatal("no environment variable has that name; give the variable's name, not the key"))
            }
            _ => Err(TargetError::fatal(format!("the environment variable {name} is not set, or is empty"))),
        };
        let variables = placeholders.iter().filter_map(|name| name.strip_prefix("env.")).map(read);
        Ok(Self { variables: variables.collect::<Result<_, _>>()?, literals, ..Self::default() })
    }

    /// The same, with a stand-in for each variable that is named like a key.
    pub(super) fn without_keys(&self) -> Self {
        let public = |(name, value): (&String, &String)| {
            (name.clone(), if is_key_name(name) { "key".into() } else { value.clone() })
        };
        Self { variables: self.variables.iter().map(public).collect(), ..Self::default() }
    }

    pub(super) fn get(&self, placeholder: &str) -> Option<&str> {
        self.variables.get(placeholder.strip_prefix("env.")?).map(String::as_str)
    }

    pub(super) fn add_token(&self, token: &str) {
        self.tokens.write().unwrap_or_else(PoisonError::into_inner).push(token.into());
    }

    /// A key may have come in pieces, one to an event.
    ///
    /// It fails if a key was hidden in the name of a source, which no guard could then know.
    pub(crate) fn hide_in_reply(&self, reply: &mut kbeval_case::Reply) -> Result<(), String> {
        for text in [Some(&mut reply.text), reply.reasoning.as_mut()].into_iter().flatten() {
            *text = self.replace(std::mem::take(text), SHORTEST_KEY);
        }
        let passages = [&reply.retrieved, &reply.picked, &reply.citations].into_iter().flatten().flatten();
        let mut names = passages.flat_map(|passage| [&passage.id, &passage.source]).flatten();
        if names.any(|name| name.contains(crate::HIDDEN)) {
            return Err("a source's id holds the value of an {env.NAME}, which is hidden; if that is no key, write it into the template".into());
        }
        Ok(())
    }

    /// A message without any secret.
    pub(crate) fn hide(&self, text: &str) -> String {
        self.replace(text.to_owned(), 1)
    }

    pub(crate) fn hide_in_json(&self, json: Value) -> Value {
        let hide = |text| self.replace(text, SHORTEST_KEY);
        match json {
            _ if self.variables.is_empty() && self.literals.is_empty() => json,
            Value::String(text) => hide(text).into(),
            Value::Array(items) => items.into_iter().map(|item| self.hide_in_json(item)).collect(),
            Value::Object(fields) => {
                fields.into_iter().map(|(name, item)| (hide(name), self.hide_in_json(item))).collect()
            }
            other => other,
        }
    }

    fn replace(&self, mut text: String, shortest: usize) -> String {
        let tokens = self.tokens.read().unwrap_or_else(PoisonError::into_inner);
        let mut secrets: Vec<&String> = self
            .variables
            .values()
            .chain(&self.literals)
            .chain(&*tokens)
            .filter(|secret| secret.len() >= shortest && !is_plain_address(secret))
            .collect();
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

/// Refuses what is surely a key, since settings are shared and committed. What only may be one is masked when saved.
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
