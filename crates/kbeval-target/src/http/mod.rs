//! Any HTTP API that takes and returns JSON.

mod mapping;

use std::collections::BTreeMap;

use kbeval_case::{Reply, Request};
use serde_json::{Value, json};

use self::mapping::Mapping;
use crate::web::{Call, Client, Filler, placeholders, strings};
use crate::{CallLimits, HIDDEN, Target, TargetError};

/// An assistant behind HTTP. By default it is posted a [`Request`] and returns a [`Reply`].
///
/// ```
/// let target = kbeval_target::HttpTarget::builder("https://kb.example.com/ask")
///     .body(serde_json::json!({"query": "{question}", "chat": "{history}"}))
///     .reply_field("text", "$.answer")
///     .reply_field("retrieved", "$.sources[*].id")
///     .build()?;
/// # Ok::<(), kbeval_target::TargetError>(())
/// ```
#[derive(Debug)]
pub struct HttpTarget {
    settings: HttpBuilder,
    body: Value,
    mapping: Mapping,
    client: Client,
    /// The placeholders that the templates use.
    used: Vec<String>,
}

/// The settings of an [`HttpTarget`].
///
/// The address, headers and body are templates. They take `{question}`, `{prompt}`, `{context}`, `{history}`,
/// `{messages}`, `{role}`, `{case_id}`, `{repeat}`, `{seed}`, and `{env.NAME}` for a key.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct HttpBuilder {
    url: String,
    get: bool,
    headers: BTreeMap<String, String>,
    roles: BTreeMap<String, BTreeMap<String, String>>,
    body: Value,
    fields: BTreeMap<String, String>,
    limits: CallLimits,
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
    /// `retrieved_id`, `retrieved_text`, `retrieved_source` and `retrieved_score` are paths within each retrieved
    /// item, and likewise for `picked` and `citations`.
    pub fn reply_field(mut self, field: impl Into<String>, path: impl Into<String>) -> Self {
        self.fields.insert(field.into(), path.into());
        self
    }

    /// Other limits than the default ones.
    pub fn limits(self, limits: CallLimits) -> Self {
        Self { limits, ..self }
    }

    /// Checks the templates and paths, and reads the environment variables. It calls nothing.
    pub fn build(self) -> Result<HttpTarget, TargetError> {
        if self.get && !self.body.is_null() {
            return Err(TargetError::fatal("a GET has no body"));
        }
        let headers = || self.headers.iter().chain(self.roles.values().flatten());
        let body = unpasted(&self.body)?;
        let mut written = self.written();
        written["body"] = body.clone();
        let client = Client::new(&self.url, headers(), &body, written, self.limits)?;
        let templates = headers().map(|(_, value)| value.as_str()).chain([self.url.as_str()]).chain(strings(&body));
        let used = templates.flat_map(placeholders).collect();
        let target = HttpTarget { mapping: Mapping::new(&self.fields)?, client, used, body, settings: self };
        if !target.sends(&["question", "prompt", "messages"]) {
            return Err(TargetError::fatal("no template has {question}, {prompt} or {messages}"));
        }
        Ok(target)
    }

    fn written(&self) -> Value {
        let Self { url, get, headers, roles, body, fields, .. } = self;
        let method = if *get { "GET" } else { "POST" };
        json!({"kind": "http", "url": url, "method": method, "headers": headers, "roles": roles, "body": body, "reply": fields})
    }
}

/// A body that was pasted as JSON text, as JSON.
fn unpasted(body: &Value) -> Result<Value, TargetError> {
    let is_pasted = |text: &&str| {
        text.trim_start().strip_prefix(['{', '[']).is_some_and(|rest| rest.trim_start().starts_with(['"', '{']))
    };
    match body.as_str().filter(is_pasted) {
        Some(text) => serde_json::from_str(text).map_err(|error| {
            TargetError::fatal(format!("`body` looks like JSON and is none ({error}); put each placeholder in quotes"))
        }),
        None => Ok(body.clone()),
    }
}

impl HttpTarget {
    /// Settings for the API at `url`.
    pub fn builder(url: impl Into<String>) -> HttpBuilder {
        HttpBuilder { url: url.into(), ..HttpBuilder::default() }
    }

    fn sends_whole_request(&self) -> bool {
        self.settings.body.is_null() && !self.settings.get
    }

    fn sends(&self, any_of: &[&str]) -> bool {
        self.sends_whole_request() || self.used.iter().any(|name| any_of.contains(&name.as_str()))
    }

    /// A case whose history or role was dropped on the way would test something else, so it is not sent.
    fn role_headers(&self, request: &Request) -> Result<Option<&BTreeMap<String, String>>, String> {
        let roles = &self.settings.roles;
        if !request.history.is_empty() && !self.sends(&["history", "messages", "prompt"]) {
            return Err("the case has a history, and no template has {history}, {messages} or {prompt}".into());
        }
        match &request.role {
            Some(role) if !roles.is_empty() => {
                roles.get(role).map(Some).ok_or(format!("the role {role:?} has no headers"))
            }
            Some(_) if !self.sends(&["role", "prompt"]) => {
                Err("the case has a role; give it headers, or put {role} in a template".into())
            }
            _ => Ok(None),
        }
    }
}

impl Target for HttpTarget {
    fn answer(&self, request: &Request) -> Result<Reply, TargetError> {
        let (settings, filler) = (&self.settings, Filler { request, secrets: &self.client.secrets });
        let headers = settings
            .headers
            .iter()
            .chain(self.role_headers(request).map_err(TargetError::failed)?.into_iter().flatten());
        let (answer, latency) = self.client.call(&Call {
            url: filler.url(&settings.url),
            headers: headers.map(|(name, template)| (name.clone(), filler.text(template))).collect(),
            body: (!settings.get)
                .then(|| if self.sends_whole_request() { json!(request) } else { filler.json(&self.body) }),
        })?;
        let mut reply = answer.into_reply(|json| self.mapping.read(json))?;
        let passages = [&reply.retrieved, &reply.picked, &reply.citations].into_iter().flatten().flatten();
        if passages.flat_map(|passage| [&passage.id, &passage.source]).flatten().any(|id| id.contains(HIDDEN)) {
            return Err(TargetError::failed(
                "a source's id holds the value of an {env.NAME}, which is hidden; if that is no key, write it into the template",
            ));
        }
        reply.latency_ms.get_or_insert(latency);
        Ok(reply)
    }

    fn describe(&self) -> Value {
        self.client.description.clone()
    }

    fn describe_as_format_1(&self) -> Value {
        self.settings.written()
    }

    fn warnings(&self) -> Vec<String> {
        self.mapping.warnings()
    }

    fn concurrency(&self) -> usize {
        4
    }

    fn cancel(&self) {
        self.client.canceller.cancel();
    }
}
