//! What each kind of response means.

use std::time::Duration;

use kbeval_case::{Reply, parse_json};
use serde_json::{Value, json};

use super::events::{self, Event, Format};
use super::retry;
use super::secrets::Secrets;
use super::transport::Response;
use crate::call::{excerpt, milliseconds, reported_error};
use crate::{CallLimits, TargetError};

const OUT_OF_QUOTA: [&str; 2] = ["insufficient_quota", "provider_quota_exceeded"];

/// What a call brought, with every secret hidden.
pub(crate) struct Answer {
    pub(crate) body: Body,
    /// The milliseconds that its last attempt took.
    pub(crate) latency: f64,
}

pub(crate) enum Body {
    Json(Value),
    Events(Vec<Event>),
    /// The provider's content filter stopped the request.
    Filtered,
}

impl Body {
    pub(crate) fn filtered_reply() -> Reply {
        let mut reply = Reply::new("");
        reply.finish_reason = Some("content_filter".into());
        reply
    }
}

pub(super) enum Attempt<T> {
    Answered(T),
    Setback(Setback),
}

/// A failed attempt that is worth another.
pub(super) struct Setback {
    pub(super) cause: String,
    /// How long the server asks to be left alone.
    pub(super) wait: Option<Duration>,
    /// Whether the server surely did nothing with the request.
    pub(super) was_turned_away: bool,
}

impl<T> Attempt<T> {
    pub(super) fn setback(cause: String) -> Self {
        Self::Setback(Setback { cause, wait: None, was_turned_away: false })
    }
}

pub(super) fn read(
    response: &Response,
    stream: Option<Format>,
    secrets: &Secrets,
    limits: &CallLimits,
) -> Result<Attempt<Answer>, TargetError> {
    let text = String::from_utf8_lossy(&response.body);
    let events = stream.map(|format| events_of(response, format, limits));
    let whole = || parse_json(text.trim_start_matches('\u{feff}').as_bytes()).ok();
    let json = events.as_deref().and_then(telling_error).or_else(whole).map(|json| secrets.hide_in_json(json));
    let said = match &json {
        Some(json) => secrets.hide(&reported_error(json).unwrap_or_else(|| excerpt(&json.to_string()))),
        None => excerpt(&secrets.hide(&text)),
    };
    let error = json.as_ref().map_or(&Value::Null, |json| {
        json.get("error").unwrap_or(if response.status < 400 { &Value::Null } else { json })
    });
    let status = match response.status {
        200..=299 => status_within(error).unwrap_or(response.status),
        other => other,
    };
    let cause = format!("HTTP {status}: {said}").trim_end_matches([':', ' ']).to_owned();
    let answered = |body| Ok(Attempt::Answered(Answer { body, latency: milliseconds(response.latency) }));
    match status {
        _ if is_coded(error, &OUT_OF_QUOTA) => {
            Err(TargetError::fatal(format!("the account is out of quota (insufficient_quota): {cause}")))
        }
        _ if is_coded(error, &["content_filter", "content_policy_violation"]) => answered(Body::Filtered),
        401 => Err(TargetError::fatal(format!("the key is missing or was rejected: {cause}"))),
        402 => Err(TargetError::fatal(format!("the account is out of credit: {cause}"))),
        408 | 409 | 429 | 500.. => Ok(Attempt::Setback(Setback {
            cause,
            wait: retry::asked_wait(&response.headers),
            was_turned_away: response.status == 429,
        })),
        300..=399 => {
            Err(TargetError::failed(format!("HTTP {status}: redirects are not followed; give the final address")))
        }
        200..=299 if response.body.len() > limits.max_record_bytes => Err(TargetError::failed(limits.too_long())),
        200..=299 => match (events, json) {
            (Some(mut events), _) => {
                events.iter_mut().for_each(|event| event.json = secrets.hide_in_json(event.json.take()));
                answered(Body::Events(events))
            }
            (None, Some(json)) => answered(Body::Json(json)),
            (None, None) => Err(TargetError::failed(format!(
                "the reply is not JSON: {said}; if it is a stream, set `stream`, which `kbeval try` can propose"
            ))),
        },
        _ => Err(TargetError::failed(cause)),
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

/// The error that stands for a whole stream: one before anything else, or one that ends the run.
///
/// A stream that fails later is not sent again by itself, since the text that came may hold a leak.
fn telling_error(events: &[Event]) -> Option<Value> {
    let ends_the_run = |error: &Value| status_within(error) == Some(402) || is_coded(error, &OUT_OF_QUOTA);
    events.iter().enumerate().find_map(|(at, Event { json, .. })| {
        let is_error_itself = status_within(json).is_some() || is_coded(json, &OUT_OF_QUOTA);
        let error = json.get("error").filter(|error| error.is_object()).or(is_error_itself.then_some(json))?;
        (at == 0 || ends_the_run(error)).then(|| json!({"error": error}))
    })
}

/// Gateways that have sent a 200 already put the real status into the body's error.
fn status_within(error: &Value) -> Option<u16> {
    let number = |field: &&str| error[*field].as_u64().or_else(|| error[*field].as_str()?.parse().ok());
    let status = ["code", "status", "status_code"]
        .iter()
        .filter_map(number)
        .find(|status| matches!(status, 402 | 408 | 429 | 500..=599));
    status.map(|status| status as u16)
}
