//! Calls that are made again after a passing fault, and what each kind of response means.

use std::io::ErrorKind;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::channel;
use std::time::Duration;

use kbeval_case::{Reply, parse_json};
use serde_json::Value;
use ureq::http::{HeaderName, Uri};

use super::masking::{self, Masker};
use super::retry;
use super::secrets::{self, Secrets};
use super::template::{self, Filler};
use super::transport::{self, Call, Request, Response};
use crate::call::{Canceller, Received, Watch, excerpt, milliseconds, reported_error};
use crate::{CallLimits, TargetError};

/// What a call brought.
pub(crate) enum Answer {
    /// The JSON of a successful response, with every secret hidden.
    Json(Value),
    /// The provider's content filter stopped the request.
    Filtered,
}

impl Answer {
    /// The reply that `read` finds in the JSON.
    pub(crate) fn into_reply(self, read: impl FnOnce(Value) -> Result<Reply, String>) -> Result<Reply, TargetError> {
        match self {
            Self::Json(json) => read(json).map_err(TargetError::failed),
            Self::Filtered => {
                let mut reply = Reply::new("");
                reply.finish_reason = Some("content_filter".into());
                Ok(reply)
            }
        }
    }
}

enum Attempt {
    /// With the milliseconds that it took.
    Answered(Answer, f64),
    /// It is worth another, perhaps after a time that the server named.
    Setback { cause: String, wait: Option<Duration> },
}

#[derive(Debug)]
pub(crate) struct Client {
    agent: ureq::Agent,
    limits: CallLimits,
    pub(crate) secrets: Secrets,
    pub(crate) canceller: Canceller,
    /// The target's settings, fit to be saved.
    pub(crate) description: Value,
    /// Whether the server has ever responded. Until then, no connection means a wrong address.
    reached: AtomicBool,
}

impl Client {
    /// Checks the templates of a target, and reads the environment variables that they name.
    pub(crate) fn new<'a>(
        url: &'a str,
        headers: impl Iterator<Item = (&'a String, &'a String)>,
        body: &'a Value,
        settings: Value,
        limits: CallLimits,
    ) -> Result<Self, TargetError> {
        let headers: Vec<_> = headers.map(|(name, value)| (name.as_str(), value.as_str())).collect();
        secrets::refuse_literal_keys(url, &headers, body)?;
        if let Some((name, _)) = headers.iter().find(|(name, _)| HeaderName::try_from(*name).is_err()) {
            return Err(TargetError::fatal(format!("{name:?} is not a header's name")));
        }
        let mut masker = Masker::default();
        let mut description = masker.description(settings);
        let templates = [url].into_iter().chain(headers.iter().map(|(_, value)| *value)).chain(template::strings(body));
        let secrets = Secrets::read(&template::checked_placeholders(templates)?, masker.keys)?;
        let address = sample_address(url, &secrets)?;
        if url.contains("{env.") {
            let public = masking::without_keys(&sample_address(url, &secrets.without_keys()).unwrap_or(address));
            description["address_sha256"] = masking::hash(&public).into();
        }
        let agent = transport::agent(limits.timeout);
        Ok(Self { agent, limits, secrets, canceller: Canceller::default(), description, reached: false.into() })
    }

    /// What the call brought, and the milliseconds that its last attempt took.
    pub(crate) fn call(&self, call: &Call) -> Result<(Answer, f64), TargetError> {
        let watch = self.canceller.watch();
        let request = call.request()?;
        let mut waits = retry::waits(self.limits.retries);
        let mut attempts = 1;
        loop {
            let (cause, asked_wait) = match self.attempt(request.clone(), &watch)? {
                Attempt::Answered(answer, latency) => return Ok((answer, latency)),
                Attempt::Setback { cause, wait } => (cause, wait),
            };
            let Some(own_wait) = waits.next() else {
                return Err(TargetError::failed(if attempts > 1 {
                    format!("{cause} (tried {attempts} times)")
                } else {
                    cause
                }));
            };
            sleep(asked_wait.unwrap_or(own_wait), &watch)?;
            attempts += 1;
        }
    }

    /// It has a thread of its own, so that a cancelled call need not wait for the server.
    fn attempt(&self, request: Request, watch: &Watch<'_>) -> Result<Attempt, TargetError> {
        let (sender, outcome) = channel();
        let agent = self.agent.clone();
        let limit = self.limits.max_record_bytes;
        std::thread::spawn(move || sender.send(transport::send(&agent, request, limit)).is_ok());
        match watch.receive(&outcome, self.limits.timeout)? {
            Received::Message(Ok(response)) => self.read(&response),
            Received::Message(Err(error)) => self.lost(&error),
            Received::Nothing | Received::Closed => Err(TargetError::failed(self.limits.too_slow())),
        }
    }

    fn lost(&self, error: &ureq::Error) -> Result<Attempt, TargetError> {
        const DROPPED: [ErrorKind; 4] =
            [ErrorKind::BrokenPipe, ErrorKind::ConnectionAborted, ErrorKind::ConnectionReset, ErrorKind::UnexpectedEof];
        let cause = self.secrets.hide(&error.to_string());
        let was_connected = match error {
            ureq::Error::Timeout(_) => return Err(TargetError::failed(self.limits.too_slow())),
            ureq::Error::BodyExceedsLimit(_) => return Err(TargetError::failed(self.limits.too_long())),
            ureq::Error::Io(io) => DROPPED.contains(&io.kind()),
            other => matches!(other, ureq::Error::Protocol(_)),
        };
        if was_connected || self.reached.load(Ordering::Relaxed) {
            return Ok(Attempt::Setback { cause: format!("the connection was lost: {cause}"), wait: None });
        }
        Err(TargetError::fatal(format!(
            "the server cannot be reached ({cause}); check its address, and that it is running"
        )))
    }

    fn read(&self, response: &Response) -> Result<Attempt, TargetError> {
        self.reached.store(true, Ordering::Relaxed);
        let text = String::from_utf8_lossy(&response.body);
        let json =
            parse_json(text.trim_start_matches('\u{feff}').as_bytes()).ok().map(|json| self.secrets.hide_in_json(json));
        let said = match &json {
            Some(json) => self.secrets.hide(&reported_error(json).unwrap_or_else(|| excerpt(&json.to_string()))),
            None => excerpt(&self.secrets.hide(&text)),
        };
        let error = json.as_ref().map_or(&Value::Null, |json| &json["error"]);
        let is_coded = |code: &str| ["code", "type"].iter().any(|field| error[field] == code);
        let status = match response.status {
            200..=299 => status_within(error).unwrap_or(response.status),
            other => other,
        };
        let cause = format!("HTTP {status}: {said}").trim_end_matches([':', ' ']).to_owned();
        let latency = milliseconds(response.latency);
        match status {
            _ if is_coded("insufficient_quota") => {
                Err(TargetError::fatal(format!("the account is out of quota (insufficient_quota): {cause}")))
            }
            _ if is_coded("content_filter") || is_coded("content_policy_violation") => {
                Ok(Attempt::Answered(Answer::Filtered, latency))
            }
            401 => Err(TargetError::fatal(format!("the key is missing or was rejected: {cause}"))),
            402 => Err(TargetError::fatal(format!("the account is out of credit: {cause}"))),
            408 | 409 | 429 | 500.. => Ok(Attempt::Setback { cause, wait: retry::asked_wait(&response.headers) }),
            300..=399 => {
                Err(TargetError::failed(format!("HTTP {status}: redirects are not followed; give the final address")))
            }
            200..=299 if response.body.len() > self.limits.max_record_bytes => {
                Err(TargetError::failed(self.limits.too_long()))
            }
            200..=299 => match json {
                Some(json) => Ok(Attempt::Answered(Answer::Json(json), latency)),
                None => Err(TargetError::failed(format!("the reply is not JSON: {said}"))),
            },
            _ => Err(TargetError::failed(cause)),
        }
    }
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

fn sleep(time: Duration, watch: &Watch<'_>) -> Result<(), TargetError> {
    let (_open, silence) = channel::<()>();
    watch.receive(&silence, time).map(drop)
}

fn sample_address(template: &str, secrets: &Secrets) -> Result<Uri, TargetError> {
    let sample = Filler { request: &kbeval_case::Request::new("1", "x"), secrets }.url(template);
    let is_web = |address: &Uri| matches!(address.scheme_str(), Some("http" | "https")) && address.host().is_some();
    sample.parse().ok().filter(is_web).ok_or_else(|| {
        TargetError::fatal(format!(
            "{:?} is not an address that begins with http:// or https://",
            Masker::default().url(template)
        ))
    })
}
