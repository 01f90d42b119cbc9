//! What each kind of response means.

use std::time::Duration;

use kbeval_case::{Reply, parse_json};
use serde_json::{Value, json};

use super::events::{self, Event, Format};
use super::retry;
use super::transport::Response;
use crate::call::{excerpt, reported_error};
use crate::{CallLimits, TargetError};

const OUT_OF_QUOTA: [&str; 2] = ["insufficient_quota", "provider_quota_exceeded"];
/// The faults that pass, as Anthropic and OpenAI name them within a stream, each with the status that it stands for.
const PASSING: [(&str, u16); 5] = [
    ("overloaded_error", 529),
    ("api_error", 500),
    ("server_error", 500),
    ("rate_limit_error", 429),
    ("rate_limit_exceeded", 429),
];

/// What a call brought, as it came.
pub(crate) struct Answer {
    pub(crate) body: Body,
    /// The milliseconds that its last try took.
    pub(crate) latency: f64,
}

pub(crate) enum Body {
    Json(Value),
    Events(Vec<Event>),
    /// Neither JSON nor a stream that was asked for.
    Text(String),
    /// The provider's content filter stopped the request.
    Filtered,
}

impl Body {
    pub(super) fn of(response: &Response, stream: Option<Format>, limits: &CallLimits) -> Self {
        if let Some(format) = stream.filter(|_| response.status < 300) {
            return Self::Events(events_of(response, format, limits));
        }
        let text = String::from_utf8_lossy(&response.body);
        parse_json(text.trim_start_matches('\u{feff}').as_bytes()).map_or_else(|_| Self::Text(text.into()), Self::Json)
    }

    pub(crate) fn filtered_reply() -> Reply {
        let mut reply = Reply::new("");
        reply.finish_reason = Some("content_filter".into());
        reply
    }
}

pub(super) enum Try<T> {
    Answered(T),
    Setback(Setback),
}

/// A failed try that is worth another.
pub(super) struct Setback {
    pub(super) cause: String,
    /// How long the server asks to be left alone.
    pub(super) wait: Option<Duration>,
    /// Whether the server surely did nothing with the request.
    pub(super) was_turned_away: bool,
}

impl<T> Try<T> {
    pub(super) fn setback(cause: String) -> Self {
        Self::Setback(Setback { cause, wait: None, was_turned_away: false })
    }
}

/// How a response answers its request.
pub(super) enum Answered {
    InItsBody,
    ByAFilter,
}

/// `has_text` says whether the user would have seen any of a reply.
pub(super) fn weigh(
    response: &Response,
    body: &Body,
    has_text: impl Fn() -> bool,
    limits: &CallLimits,
) -> Result<Try<Answered>, TargetError> {
    let of_stream = if let Body::Events(events) = body { telling_error(events, has_text) } else { None };
    let json = if let Body::Json(json) = body { Some(json) } else { of_stream.as_ref() };
    let said = || match (json, body) {
        (Some(json), _) => reported_error(json).unwrap_or_else(|| excerpt(&json.to_string())),
        (None, Body::Text(text)) => excerpt(text),
        (None, _) => String::new(),
    };
    let error = match json {
        Some(json) if response.status >= 400 => json.get("error").unwrap_or(json),
        Some(json) => &json["error"],
        None => &Value::Null,
    };
    let status = match response.status {
        200..=299 => status_within(error).unwrap_or(response.status),
        other => other,
    };
    let cause = || format!("HTTP {status}: {}", said()).trim_end_matches([':', ' ']).to_owned();
    let is_too_long = !matches!(body, Body::Events(_)) && response.body.len() > limits.max_record_bytes;
    match status {
        _ if is_coded(error, &OUT_OF_QUOTA) => {
            Err(TargetError::fatal(format!("the account is out of quota (insufficient_quota): {}", cause())))
        }
        _ if is_coded(error, &["content_filter", "content_policy_violation"]) => Ok(Try::Answered(Answered::ByAFilter)),
        401 => Err(TargetError::fatal(format!("the key is missing or was rejected: {}", cause()))),
        402 => Err(TargetError::fatal(format!("the account is out of credit: {}", cause()))),
        408 | 409 | 429 | 500.. => Ok(Try::Setback(Setback {
            cause: cause(),
            wait: retry::asked_wait(&response.headers),
            was_turned_away: response.status == 429,
        })),
        300..=399 => {
            Err(TargetError::failed(format!("HTTP {status}: redirects are not followed; give the final address")))
        }
        200..=299 if is_too_long || response.body.len() > limits.most_to_read() => {
            Err(TargetError::failed(limits.too_long()))
        }
        200..=299 if matches!(body, Body::Text(_)) => Err(TargetError::failed(format!(
            "the reply is not JSON: {}; if it is a stream, set `stream`, which `kbeval try` can propose",
            said()
        ))),
        200..=299 => Ok(Try::Answered(Answered::InItsBody)),
        _ => Err(TargetError::failed(cause())),
    }
}

/// A stream that broke ends in an event that says why.
fn events_of(response: &Response, format: Format, limits: &CallLimits) -> Vec<Event> {
    let (mut events, unreadable) = events::parse(format, &response.body, &response.arrivals);
    let fault = match &response.loss {
        Some(ureq::Error::Timeout(_)) => Some(limits.too_slow()),
        Some(loss) => Some(format!("the connection was lost: {loss}")),
        None => unreadable,
    };
    events.extend(fault.as_deref().map(Event::failure));
    events
}

fn is_coded(error: &Value, codes: &[&str]) -> bool {
    ["code", "type"].iter().any(|field| codes.iter().any(|code| error[field] == *code))
}

/// The error that stands for a whole stream: one before any text, or one that ends the run.
///
/// A stream that fails later is a failed call, since its user saw it break off.
fn telling_error(events: &[Event], has_text: impl Fn() -> bool) -> Option<Value> {
    let ends_the_run = |error: &Value| status_within(error) == Some(402) || is_coded(error, &OUT_OF_QUOTA);
    events.iter().enumerate().find_map(|(at, Event { json, .. })| {
        let is_error_itself = status_within(json).is_some() || is_coded(json, &OUT_OF_QUOTA);
        let nested = [&json["error"], &json["response"]["error"]].into_iter().find(|error| error.is_object());
        let error = nested.or(is_error_itself.then_some(json))?;
        let may_pass = || status_within(error).is_some() && !has_text();
        (at == 0 || ends_the_run(error) || may_pass()).then(|| json!({"error": error}))
    })
}

/// Servers that have sent a 200 already put the real status, or a word for it, into the body's error.
fn status_within(error: &Value) -> Option<u16> {
    let number = |field: &&str| error[*field].as_u64().or_else(|| error[*field].as_str()?.parse().ok());
    let status = ["code", "status", "status_code"]
        .iter()
        .filter_map(number)
        .find(|status| matches!(status, 402 | 408 | 429 | 500..=599));
    let by_word = || PASSING.iter().find(|(word, _)| is_coded(error, &[word])).map(|(_, status)| *status);
    status.map(|status| status as u16).or_else(by_word)
}
