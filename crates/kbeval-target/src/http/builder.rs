//! The settings of an HTTP target.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{SessionSettings, StreamSettings};
use crate::CallLimits;
use crate::web::{JsonPaths, OAuth};

/// The settings of an [`HttpTarget`](super::HttpTarget).
///
/// The address, headers and body are templates. They take `{question}`, `{prompt}`, `{context}`, `{history}`,
/// `{messages}`, `{chat}`, `{role}`, `{case_id}`, `{repeat}`, `{seed}`, `{uuid}`, `{extra.NAME}`, `{session.NAME}`, and
/// `{env.NAME}` for a key.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct HttpBuilder {
    pub(super) url: String,
    pub(super) get: bool,
    pub(super) headers: BTreeMap<String, String>,
    pub(super) roles: BTreeMap<String, BTreeMap<String, String>>,
    pub(super) body: Value,
    pub(super) turn: Option<Value>,
    pub(super) fields: BTreeMap<String, JsonPaths>,
    pub(super) empty_if_absent: Vec<String>,
    pub(super) optional: Vec<String>,
    pub(super) stream: Option<StreamSettings>,
    pub(super) session: SessionSettings,
    pub(super) oauth: Option<OAuth>,
    pub(super) limits: CallLimits,
}

impl HttpBuilder {
    /// Sends the key in this environment variable as a bearer token.
    pub fn api_key_env(self, variable: &str) -> Self {
        self.header("Authorization", format!("Bearer {{env.{variable}}}"))
    }

    /// Adds a header.
    pub fn header(mut self, name: impl Into<String>, template: impl Into<String>) -> Self {
        self.headers.insert(name.into(), template.into());
        self
    }

    /// Adds or replaces a header for the cases of one role. Once any role has one, a case of another role is an error.
    pub fn role_header(
        mut self,
        role: impl Into<String>,
        name: impl Into<String>,
        template: impl Into<String>,
    ) -> Self {
        self.roles.entry(role.into()).or_default().insert(name.into(), template.into());
        self
    }

    /// The body to post. A string that is one placeholder becomes that field's own JSON, such as a list.
    pub fn body(self, template: Value) -> Self {
        Self { body: template, ..self }
    }

    /// Sends a GET with no body, for an API that takes the question in its address.
    pub fn get(self) -> Self {
        Self { get: true, ..self }
    }

    /// Where one of [`Reply::FIELDS`] lies in the response, as a JSONPath. Once any is given, only those are read.
    ///
    /// [`Reply::FIELDS`]: kbeval_case::Reply::FIELDS
    ///
    /// `retrieved_id`, `retrieved_text`, `retrieved_source` and `retrieved_score` are paths within each retrieved
    /// item, and likewise for `picked` and `citations`.
    pub fn reply_field(self, field: impl Into<String>, path: impl Into<String>) -> Self {
        self.reply_paths(field, path.into().as_str().into())
    }

    /// The same, for a field that may lie in several places.
    pub fn reply_paths(mut self, field: impl Into<String>, paths: JsonPaths) -> Self {
        self.fields.insert(field.into(), paths);
        self
    }

    /// Takes a list such as `retrieved` for empty, and not for unreported, where its path finds nothing.
    pub fn empty_if_absent(mut self, field: impl Into<String>) -> Self {
        self.empty_if_absent.push(field.into());
        self
    }

    /// Gives no warning if this field's path never finds anything.
    pub fn optional(mut self, field: impl Into<String>) -> Self {
        self.optional.push(field.into());
        self
    }

    /// The shape of each message in `{messages}` and `{chat}`, with `{turn.role}`, `{turn.text}` and `{turn.number}`.
    pub fn turn(self, template: Value) -> Self {
        Self { turn: Some(template), ..self }
    }

    /// Reads the response as a stream.
    pub fn stream(self, stream: StreamSettings) -> Self {
        Self { stream: Some(stream), ..self }
    }

    /// Ties each conversation to a session that the server keeps.
    pub fn session(self, session: SessionSettings) -> Self {
        Self { session, ..self }
    }

    /// Sends a bearer token that it fetches itself.
    pub fn oauth(self, oauth: OAuth) -> Self {
        Self { oauth: Some(oauth), ..self }
    }

    /// Other limits than the default ones.
    pub fn limits(self, limits: CallLimits) -> Self {
        Self { limits, ..self }
    }

    /// Whether `{uuid}` stands anywhere but under a name such as `X-Request-Id`, by which no server keeps a conversation.
    pub(super) fn names_a_session(&self) -> bool {
        fn is_session(name: &str, template: &Value) -> bool {
            let name = name.to_lowercase();
            match template {
                Value::String(text) => {
                    let names_one_call = ["request", "trace", "correlation", "idempotency", "nonce"]
                        .iter()
                        .any(|word| name.contains(word));
                    text.contains("{uuid}") && !names_one_call
                }
                Value::Array(items) => items.iter().any(|item| is_session(&name, item)),
                Value::Object(fields) => fields.iter().any(|(name, field)| is_session(name, field)),
                _ => false,
            }
        }
        is_session("", &json!([self.url, self.headers, self.roles, self.body, self.session.url, self.session.body]))
    }

    /// The settings, with any key that was written into them. Those that format 1 lacked appear only where set.
    pub(super) fn written(&self) -> Value {
        let Self { url, get, headers, roles, body, fields, .. } = self;
        let method = if *get { "GET" } else { "POST" };
        let mut written = json!({"kind": "http", "url": url, "method": method, "headers": headers, "roles": roles, "body": body, "reply": fields});
        let later = [
            ("turn", json!(self.turn)),
            ("empty_if_absent", json!(Some(&self.empty_if_absent).filter(|fields| !fields.is_empty()))),
            ("stream", json!(self.stream)),
            ("session", json!(Some(&self.session).filter(|session| **session != SessionSettings::default()))),
            ("oauth", json!(self.oauth)),
        ];
        for (name, setting) in later.into_iter().filter(|(_, setting)| !setting.is_null()) {
            written[name] = setting;
        }
        written
    }
}
