//! A request's fields, put into an address, a header or a JSON body as data.

use std::collections::BTreeSet;

use kbeval_case::{Request, Turn, fill_template};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::secrets::Secrets;
use crate::TargetError;

const FIELDS: [&str; 9] = ["question", "prompt", "context", "history", "messages", "role", "case_id", "repeat", "seed"];

pub(crate) fn placeholders(template: &str) -> Vec<String> {
    let mut names = Vec::new();
    fill_template(template, |name| {
        names.push(name.to_owned());
        None::<&str>
    });
    names
}

/// The placeholders of some templates. A misspelt one would be sent as it stands, so it is an error.
pub(super) fn checked_placeholders<'a>(
    templates: impl Iterator<Item = &'a str>,
) -> Result<BTreeSet<String>, TargetError> {
    let names: BTreeSet<String> = templates.flat_map(placeholders).collect();
    match names.iter().find(|name| !FIELDS.contains(&name.as_str()) && !name.starts_with("env.")) {
        Some(name) => Err(TargetError::fatal(format!(
            "a template has {{{name}}}; the placeholders are {} and env.NAME",
            FIELDS.join(", ")
        ))),
        None => Ok(names),
    }
}

/// Every string in a JSON value.
pub(crate) fn strings(json: &Value) -> Vec<&str> {
    match json {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// Earlier turns and a last one by the user, as chat messages.
pub(crate) fn messages(history: &[Turn], last: &str) -> Vec<Value> {
    let earlier = history.iter().map(|turn| json!({"role": turn.role.to_lowercase(), "content": turn.text}));
    earlier.chain([json!({"role": "user", "content": last})]).collect()
}

pub(super) fn percent_encode(text: &str) -> String {
    /// All but the unreserved characters of RFC 3986.
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(text, RESERVED).to_string()
}

pub(crate) struct Filler<'a> {
    pub(crate) request: &'a Request,
    pub(crate) secrets: &'a Secrets,
}

impl Filler<'_> {
    fn value(&self, name: &str) -> Option<Value> {
        match name {
            "messages" => Some(messages(&self.request.history, &self.request.question).into()),
            _ if FIELDS.contains(&name) => Some(json!(self.request)[name].take()),
            _ => self.secrets.get(name).map(Value::from),
        }
    }

    fn as_text(&self, name: &str) -> Option<String> {
        Some(match self.value(name)? {
            Value::String(text) => text,
            Value::Null => String::new(),
            other => other.to_string(),
        })
    }

    pub(crate) fn text(&self, template: &str) -> String {
        fill_template(template, |name| self.as_text(name))
    }

    /// Values are percent-encoded, except a variable that the address begins with.
    pub(crate) fn url(&self, template: &str) -> String {
        let base = template.starts_with("{env.").then(|| template.find('}')).flatten().map_or(0, |end| end + 1);
        self.text(&template[..base])
            + &fill_template(&template[base..], |name| self.as_text(name).map(|text| percent_encode(&text)))
    }

    /// A string that is one placeholder and nothing else becomes the field's own JSON, such as a list or a number.
    pub(crate) fn json(&self, template: &Value) -> Value {
        match template {
            Value::String(text) => {
                let whole = text.strip_prefix('{').and_then(|rest| self.value(rest.strip_suffix('}')?));
                whole.unwrap_or_else(|| self.text(text).into())
            }
            Value::Array(items) => items.iter().map(|item| self.json(item)).collect(),
            Value::Object(fields) => fields.iter().map(|(name, item)| (name.clone(), self.json(item))).collect(),
            other => other.clone(),
        }
    }
}
