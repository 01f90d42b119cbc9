//! A target's settings as they are saved: with no key that was written into them, and with their address by hash.

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::template::placeholders;
use super::written_keys::{holds_key, looks_like_key};

/// Headers that never hold a key. Any other may.
const PLAIN_HEADERS: [&str; 4] = ["accept", "content-type", "user-agent", "version"];

/// Whether a header, a field or a variable of this name may hold a key.
pub(super) fn is_key_name(name: &str) -> bool {
    let name = name.to_lowercase();
    let parts =
        ["auth", "key", "token", "secret", "passw", "pwd", "cookie", "credential", "signature", "jwt", "bearer"];
    parts.iter().any(|part| name.contains(part)) || matches!(&*name, "code" | "sig" | "pass" | "sas")
}

pub(super) fn may_be_key_header(name: &str, value: &str) -> bool {
    let is_plain = PLAIN_HEADERS.iter().any(|plain| name.to_lowercase().ends_with(plain));
    is_key_name(name) || (!is_plain && value.split(' ').any(looks_like_key))
}

pub(super) fn hash(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

/// Masks literal values, and remembers those that look like keys.
#[derive(Debug, Default)]
pub(super) struct Masker {
    pub(super) keys: Vec<String>,
}

impl Masker {
    /// The mask keeps 32 bits of a hash: enough to notice a changed setting, and too few to find its value.
    fn value(&mut self, value: &str) -> String {
        let keys: Vec<&str> = value.split([' ', ';', ',']).filter(|word| looks_like_key(word)).collect();
        if value.is_empty() || (keys.is_empty() && !placeholders(value).is_empty()) {
            return value.into();
        }
        self.keys.extend(keys.into_iter().map(String::from));
        format!("[hidden {}]", &hash(value)[..8])
    }

    /// A whole description of a target.
    pub(super) fn description(&mut self, mut description: Value) -> Value {
        for (name, setting) in description.as_object_mut().into_iter().flatten() {
            match (name.as_str(), setting) {
                ("url" | "token_url", Value::String(url)) => *url = self.url(url),
                ("headers" | "roles", headers) => self.headers(headers),
                ("body" | "decoding" | "turn", body) => self.body(body, false),
                ("session" | "open" | "oauth", call) => *call = self.description(call.take()),
                _ => {}
            }
        }
        description
    }

    pub(super) fn url(&mut self, url: &str) -> String {
        let Some((path, query)) = url.split_once('?') else { return url.into() };
        let pair = |pair: &str| match pair.split_once('=') {
            Some((name, value)) if is_key_name(name) => format!("{name}={}", self.value(value)),
            // It may as well be an id, which replies must keep.
            Some((name, value)) if looks_like_key(value) && !name.ends_with("version") => {
                format!("{name}={}", Self::default().value(value))
            }
            _ => pair.to_owned(),
        };
        format!("{path}?{}", query.split('&').map(pair).collect::<Vec<_>>().join("&"))
    }

    fn headers(&mut self, headers: &mut Value) {
        for (name, value) in headers.as_object_mut().into_iter().flatten() {
            match value {
                Value::String(_) if PLAIN_HEADERS.iter().any(|plain| name.to_lowercase().ends_with(plain)) => {}
                Value::String(text) if is_key_name(name) || text.starts_with("Bearer ") => *text = self.value(text),
                // It may as well be a tenant's name, which replies and the ids of documents must keep.
                Value::String(text) => *text = Self::default().value(text),
                of_role => self.headers(of_role),
            }
        }
    }

    pub(super) fn body(&mut self, body: &mut Value, is_secret: bool) {
        match body {
            Value::String(text) if is_secret || holds_key("", text) => *text = self.value(text),
            Value::Number(number) if is_secret && number.to_string().len() >= 8 => {
                *body = self.value(&number.to_string()).into()
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.body(item, is_secret)),
            Value::Object(fields) => {
                fields.iter_mut().for_each(|(name, item)| self.body(item, is_secret || is_key_name(name)))
            }
            _ => {}
        }
    }
}

/// An address without its user, password and the parameters that may be keys.
pub(super) fn without_keys(url: &ureq::http::Uri) -> String {
    let is_plain = |pair: &&str| !is_key_name(pair.split('=').next().unwrap_or_default());
    let query: Vec<&str> = url.query().unwrap_or_default().split('&').filter(is_plain).collect();
    let (scheme, host) = (url.scheme_str().unwrap_or_default(), url.host().unwrap_or_default());
    format!("{scheme}://{host}:{}{}?{}", url.port_u16().unwrap_or(0), url.path(), query.join("&"))
}
