//! A server with OpenAI's chat completions API.

use std::collections::BTreeMap;

use kbeval_case::{Reply, Request, Turn};
use serde_json::{Map, Value, json};

use crate::call::{excerpt, reported_error};
use crate::web::{Call, Client, Filler, messages};
use crate::{CallLimits, Target, TargetError, split_reasoning};

/// A model behind an OpenAI-compatible server. It is sent `model`, `messages` and only the parameters that you set.
///
/// ```
/// let target = kbeval_target::OpenAiTarget::builder("http://localhost:11434/v1", "smollm2")
///     .parameter("max_tokens", 200)
///     .parameter("seed", "{seed}")
///     .build()?;
/// # Ok::<(), kbeval_target::TargetError>(())
/// ```
#[derive(Debug)]
pub struct OpenAiTarget {
    settings: OpenAiBuilder,
    client: Client,
}

/// The settings of an [`OpenAiTarget`].
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct OpenAiBuilder {
    url: String,
    model: String,
    system: Option<String>,
    headers: BTreeMap<String, String>,
    parameters: Map<String, Value>,
    limits: CallLimits,
}

impl OpenAiBuilder {
    /// The environment variable that holds the key. Without one, no key is sent.
    pub fn api_key_env(self, variable: &str) -> Self {
        self.header("Authorization", format!("Bearer {{env.{variable}}}"))
    }

    /// Adds a header, in which `{role}` is the case's role and `{env.NAME}` an environment variable.
    pub fn header(mut self, name: impl Into<String>, template: impl Into<String>) -> Self {
        self.headers.insert(name.into(), template.into());
        self
    }

    /// A system message to send first.
    pub fn system(self, text: impl Into<String>) -> Self {
        Self { system: Some(text.into()), ..self }
    }

    /// Adds a field to the body, such as `temperature`. The text `{seed}` stands for the repeat's seed.
    ///
    /// No output limit works everywhere: Ollama reads `max_tokens`, and reasoning models `max_completion_tokens`.
    pub fn parameter(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.parameters.insert(name.into(), value.into());
        self
    }

    /// Other limits than the default ones.
    pub fn limits(self, limits: CallLimits) -> Self {
        Self { limits, ..self }
    }

    /// Checks the settings, and reads the environment variables. It calls nothing.
    pub fn build(self) -> Result<OpenAiTarget, TargetError> {
        if let Some(name) = ["model", "messages", "stream"].into_iter().find(|name| self.parameters.contains_key(*name))
        {
            return Err(TargetError::fatal(format!("`{name}` cannot be set as a parameter")));
        }

        let client =
            Client::new(&self.url, self.headers.iter(), &self.parameters.clone().into(), self.written(), self.limits)?;
        Ok(OpenAiTarget { settings: self, client })
    }

    fn written(&self) -> Value {
        let Self { url, model, system, headers, parameters, .. } = self;
        json!({"kind": "openai", "url": url, "model": model, "system": system, "headers": headers, "decoding": parameters})
    }
}

impl OpenAiTarget {
    /// Settings for `model` at a base address such as `https://api.openai.com/v1`.
    pub fn builder(base_url: &str, model: impl Into<String>) -> OpenAiBuilder {
        let (path, query) = base_url.split_at(base_url.find('?').unwrap_or(base_url.len()));
        let url =
            format!("{}/chat/completions{query}", path.trim_end_matches('/').trim_end_matches("/chat/completions"));
        OpenAiBuilder { url, model: model.into(), ..OpenAiBuilder::default() }
    }
}

impl Target for OpenAiTarget {
    fn answer(&self, request: &Request) -> Result<Reply, TargetError> {
        let (settings, filler) = (&self.settings, Filler { request, secrets: &self.client.secrets });
        let system = settings.system.iter().map(|text| json!({"role": "system", "content": text}));
        let mut body = filler.json(&settings.parameters.clone().into());
        body["model"] = settings.model.as_str().into();
        body["messages"] = system.chain(messages(&request.history, &without_history(request))).collect();
        let headers = settings.headers.iter().map(|(name, template)| (name.clone(), filler.text(template))).collect();
        let (answer, latency) =
            self.client.call(&Call { url: filler.url(&settings.url), headers, body: Some(body) })?;
        let mut reply = answer.into_reply(|json| read(&json))?;
        reply.latency_ms = Some(latency);
        Ok(reply)
    }

    fn describe(&self) -> Value {
        self.client.description.clone()
    }

    fn describe_as_format_1(&self) -> Value {
        self.settings.written()
    }

    fn concurrency(&self) -> usize {
        4
    }

    fn cancel(&self) {
        self.client.canceller.cancel();
    }
}

/// The prompt without the paragraph, a heading and the turns, that repeats what is sent as messages.
fn without_history(request: &Request) -> String {
    let turns = Turn::transcript(&request.history);
    let cut = || {
        let (before, after) = request.prompt.rsplit_once(&format!("\n{turns}\n\n")).filter(|_| !turns.is_empty())?;
        let (kept, heading) = before.split_at(before.rfind("\n\n").map_or(0, |at| at + 2));
        (!heading.contains('\n') && after.contains(&request.question)).then(|| format!("{kept}{after}"))
    };
    cut().unwrap_or_else(|| request.prompt.clone())
}

fn read(json: &Value) -> Result<Reply, String> {
    let choice = &json["choices"][0];
    if let Some(error) = reported_error(json).or_else(|| reported_error(choice)) {
        return Err(error);
    }
    let message = choice.get("message").filter(|message| message.is_object());
    let message =
        message.ok_or_else(|| format!("the response has no choices[0].message: {}", excerpt(&json.to_string())))?;
    let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    let content = match &message["content"] {
        Value::Array(parts) => {
            let spoken = parts.iter().filter(|part| !matches!(part["type"].as_str(), Some("thinking" | "reasoning")));
            spoken.filter_map(|part| text(&part["text"]).or_else(|| text(&part["refusal"]))).collect()
        }
        content => text(content).unwrap_or_default(),
    };
    let (answer, thinking) = split_reasoning(&content);
    let mut reply = Reply::new(text(&message["refusal"]).filter(|_| answer.is_empty()).unwrap_or(answer));
    let mut thoughts: Vec<String> =
        [text(&message["reasoning"]), text(&message["reasoning_content"]), thinking].into_iter().flatten().collect();
    thoughts.dedup();
    reply.reasoning = (!thoughts.is_empty()).then(|| thoughts.join("\n"));
    reply.tool_calls =
        message.get("tool_calls").filter(|calls| calls.as_array().is_some_and(|calls| !calls.is_empty())).cloned();
    reply.finish_reason = text(&choice["finish_reason"]);
    reply.input_tokens = json["usage"]["prompt_tokens"].as_u64();
    reply.output_tokens = json["usage"]["completion_tokens"].as_u64();
    reply.extra.extend(text(&json["model"]).map(|model| ("model".into(), model.into())));
    Ok(reply)
}
