//! What a target returns, and how it is saved.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

use crate::passage::{self, Passage};
use crate::{Case, lenient, thinking};

/// An assistant's reply, with as much of its working as it exposes.
///
/// `None` means "not reported", which differs from an empty list. JSON fields with other names are kept in `extra`.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Reply {
    /// What the user sees.
    pub text: String,
    /// What search returned, best first.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "passage::write_ids")]
    pub retrieved: Option<Vec<Passage>>,
    /// What was kept for reading.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "passage::write_ids")]
    pub picked: Option<Vec<Passage>>,
    /// What the reply cites.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "passage::write_ids")]
    pub citations: Option<Vec<Passage>>,
    /// What the reading step pulled out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extracts: Option<Vec<String>>,
    /// Whether the conversation went to a person.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub escalated: Option<bool>,
    /// The model's thinking, which is never taken for its answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<String>,
    /// Tool calls, in the target's own format.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_calls: Option<Value>,
    /// Why generation ended, such as `stop` or `length`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finish_reason: Option<String>,
    /// How long the call took.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latency_ms: Option<f64>,
    /// How long a streamed reply took to begin.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_token_ms: Option<f64>,
    /// What the call cost, in the currency of the user's prices.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    /// Tokens read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_tokens: Option<u64>,
    /// Tokens written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_tokens: Option<u64>,
    /// The log-probability of each of the request's `choices`, in their order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub choice_logprobs: Option<Vec<f64>>,
    /// Anything else that the target reports.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub extra: BTreeMap<String, Value>,
}

impl Reply {
    /// The names of the JSON fields.
    pub const FIELDS: &[&str] = &[
        "text",
        "retrieved",
        "picked",
        "citations",
        "extracts",
        "escalated",
        "reasoning",
        "tool_calls",
        "finish_reason",
        "latency_ms",
        "cost",
        "input_tokens",
        "output_tokens",
        "choice_logprobs",
        "extra",
        "first_token_ms",
    ];

    /// A reply with only a text. The other fields are public.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Whether a token limit or a fault ended it, so that the user would not have seen a whole reply.
    pub fn is_cut_off(&self) -> bool {
        let limits = [
            "length",
            "maxtokens",
            "maxoutputtokens",
            "maxcompletiontokens",
            "maxlength",
            "tokenlimit",
            "modellength",
            "modelcontextwindowexceeded",
        ];
        self.ended_by(&limits)
            || self.ended_by(&["incomplete", "error", "failed", "abort", "aborted", "cancelled", "timeout"])
    }

    /// Whether the provider's content filter ended it.
    pub fn is_filtered(&self) -> bool {
        self.ended_by(&["contentfilter", "contentfiltered", "refusal", "safety", "guardrailintervened"])
    }

    /// `reasons` are bare letters, so that `max-tokens` and `FinishReason.MAX_TOKENS` are both `maxtokens`.
    fn ended_by(&self, reasons: &[&str]) -> bool {
        let name = self.finish_reason.as_deref().and_then(|own| own.rsplit('.').next());
        name.is_some_and(|name| reasons.contains(&&*name.to_lowercase().replace(|c: char| !c.is_alphabetic(), "")))
    }

    /// Whether its text still has a thinking tag.
    pub fn has_thinking(&self) -> bool {
        thinking::next_tag(&self.text).is_some()
    }

    /// Moves any thinking from `text` to `reasoning`. See [`split_thinking`](crate::split_thinking).
    pub fn set_thinking_aside(&mut self) {
        if !self.has_thinking() {
            return;
        }
        let (answer, thought) = thinking::split_thinking(&self.text);
        self.text = answer;
        self.reasoning = match (self.reasoning.take(), thought) {
            (Some(earlier), Some(thought)) if earlier != thought => Some(format!("{earlier}\n{thought}")),
            (earlier, thought) => earlier.or(thought),
        };
    }

    /// Every passage that the assistant had: the case's context, then what it retrieved and picked.
    pub fn evidence<'a>(&'a self, case: &'a Case) -> impl Iterator<Item = &'a Passage> {
        let is_unseen = case.gold_context && (self.retrieved.is_some() || self.picked.is_some());
        let context = if is_unseen { &[] } else { &case.context[..] };
        context.iter().chain([&self.retrieved, &self.picked].into_iter().flatten().flatten())
    }

    fn from_fields(fields: Map<String, Value>) -> Result<Self, String> {
        if fields.get("text").is_none_or(Value::is_null) {
            return Err("missing field `text`".into());
        }
        let mut reply = Self::default();
        for (name, value) in fields {
            reply.set(&name, value).map_err(|cause| format!("`{name}`: {cause}"))?;
        }
        Ok(reply)
    }

    fn set(&mut self, name: &str, value: Value) -> Result<(), String> {
        fn typed<T: DeserializeOwned>(value: Value) -> Result<T, String> {
            T::deserialize(value).map_err(|error| error.to_string())
        }
        let amount = |value| match typed::<f64>(value)? {
            amount if amount < 0.0 => Err("is negative".to_owned()),
            amount => Ok(Some(amount)),
        };
        match (name, value) {
            (_, Value::Null) if Self::FIELDS.contains(&name) => {}
            ("text", value) => self.text = lenient::into_text(value)?,
            ("retrieved", value) => self.retrieved = Some(passage::read_ids(value)?),
            ("picked", value) => self.picked = Some(passage::read_ids(value)?),
            ("citations", value) => self.citations = Some(passage::read_ids(value)?),
            ("extracts", value) => self.extracts = Some(lenient::items(value, lenient::into_text)?),
            ("escalated", value) => self.escalated = typed(value)?,
            ("reasoning", value) => self.reasoning = typed(value)?,
            ("tool_calls", value) => self.tool_calls = Some(value),
            ("finish_reason", value) => self.finish_reason = typed(value)?,
            ("latency_ms", value) => self.latency_ms = amount(value)?,
            ("first_token_ms", value) if value.as_f64() >= Some(0.0) => self.first_token_ms = value.as_f64(),
            ("cost", value) => self.cost = amount(value)?,
            ("input_tokens", value) => self.input_tokens = typed(value)?,
            ("output_tokens", value) => self.output_tokens = typed(value)?,
            ("choice_logprobs", value) => self.choice_logprobs = typed(value)?,
            ("extra", Value::Object(own)) => self.extra.extend(own),
            (_, value) => self.extra.extend([(name.to_owned(), value)]),
        }
        Ok(())
    }
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

impl From<&str> for Reply {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl<'de> Deserialize<'de> for Reply {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::from_fields(Map::deserialize(from)?).map_err(serde::de::Error::custom)
    }
}

/// A reply, or a failed call, with the request that it belongs to.
///
/// In JSON it is one flat object: the reply's fields, or `error` in their place.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SavedReply {
    /// The id of the case.
    pub case_id: String,
    /// The pass over the cases, from 1.
    pub repeat: u32,
    /// From 1. Where a call was made again, the highest attempt counts.
    pub attempt: u32,
    /// The prompt that was sent, where known.
    pub prompt: Option<String>,
    /// The reply, or why there is none.
    pub result: Result<Reply, String>,
}

const TEXT_SO_FAR: &str = "; the text so far was: ";

impl SavedReply {
    /// An error's message with what had come before it, so that a leak or a forbidden source there outlives a retry.
    ///
    /// `so_far` has the fields of a reply. The names of its passages are written in brackets, as citations are.
    pub fn error_after(cause: &str, so_far: &Value) -> String {
        let written = |value: &Value| match value {
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        let mut parts: Vec<String> = Vec::new();
        for field in ["text", "reasoning", "tool_calls"] {
            parts.extend(so_far.get(field).filter(|value| !value.is_null()).map(written));
        }
        for list in ["retrieved", "picked", "citations"] {
            let passages = so_far[list].as_array().into_iter().flatten();
            let names = passages.flat_map(|passage| [passage, &passage["id"], &passage["source"]]);
            parts.extend(names.filter_map(Value::as_str).map(|name| format!("[{name}]")));
        }
        parts.retain(|part| !part.trim().is_empty());
        if parts.is_empty() { cause.into() } else { format!("{cause}{TEXT_SO_FAR}{}", parts.join("\n")) }
    }

    /// Of a failed call, the text that had come. See [`error_after`](Self::error_after).
    pub fn text_before_error(&self) -> Option<&str> {
        Some(self.result.as_ref().err()?.split_once(TEXT_SO_FAR)?.1)
    }

    /// The first attempt at one repeat of a case.
    pub fn new(case_id: impl Into<String>, repeat: u32, result: Result<Reply, String>) -> Self {
        Self { case_id: case_id.into(), repeat, attempt: 1, prompt: None, result }
    }

    fn from_fields(mut fields: Map<String, Value>) -> Result<Self, String> {
        let mut take = |name: &str| fields.remove(name).filter(|value| !value.is_null());
        let case_id = take("case_id").ok_or("missing field `case_id`")?;
        let case_id = lenient::into_text(case_id).map_err(|cause| format!("`case_id`: {cause}"))?;
        let mut count = |name: &str| match take(name) {
            None => Ok(1),
            Some(value) => (value.as_u64().and_then(|n| u32::try_from(n).ok()).filter(|n| *n > 0))
                .ok_or_else(|| format!("`{name}` must be a whole number from 1, not {value}")),
        };
        let (repeat, attempt) = (count("repeat")?, count("attempt")?);
        let as_text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let prompt = take("prompt").map(as_text);
        let result = match take("error").filter(|error| *error != "" && *error != false) {
            Some(error) => Err(as_text(error)),
            None => Ok(Reply::from_fields(fields)?),
        };
        Ok(Self { case_id, repeat, attempt, prompt, result })
    }
}

impl Serialize for SavedReply {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Flat<'a> {
            case_id: &'a str,
            repeat: u32,
            attempt: u32,
            #[serde(flatten)]
            reply: Option<&'a Reply>,
            #[serde(skip_serializing_if = "Option::is_none")]
            error: Option<&'a String>,
            #[serde(skip_serializing_if = "Option::is_none")]
            prompt: Option<&'a String>,
        }
        let Self { case_id, repeat, attempt, prompt, result } = self;
        let (reply, error) = (result.as_ref().ok(), result.as_ref().err());
        Flat { case_id, repeat: *repeat, attempt: *attempt, reply, error, prompt: prompt.as_ref() }.serialize(to)
    }
}

impl<'de> Deserialize<'de> for SavedReply {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::from_fields(Map::deserialize(from)?).map_err(serde::de::Error::custom)
    }
}
