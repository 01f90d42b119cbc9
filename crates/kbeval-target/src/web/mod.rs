//! JSON over HTTP, with retries, for both targets that use it.

mod retry;
mod secrets;
mod template;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use serde_json::Value;
use ureq::http::{self, HeaderMap, HeaderName, HeaderValue, Uri};
use ureq::tls::{RootCerts, TlsConfig};

pub(crate) use self::secrets::Secrets;
pub(crate) use self::template::Filler;
#[cfg(feature = "openai")]
pub(crate) use self::template::messages;
#[cfg(feature = "http")]
pub(crate) use self::template::{placeholders, strings};
#[cfg(feature = "http")]
pub(crate) use crate::call::HIDDEN;
use crate::call::{Canceller, excerpt, milliseconds, reported_error};
use crate::{CallLimits, TargetError};

/// One call, with its templates filled in. Without a body it is a GET.
#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) url: String,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) body: Option<Value>,
}

struct Response {
    status: u16,
    headers: HeaderMap,
    body: Vec<u8>,
}

/// A failed attempt that is worth another, perhaps after a time that the server named.
struct Setback {
    cause: String,
    wait: Option<Duration>,
}

#[derive(Debug)]
pub(crate) struct Client {
    agent: ureq::Agent,
    limits: CallLimits,
    pub(crate) secrets: Secrets,
    pub(crate) canceller: Canceller,
    /// Whether the server has ever responded. Until then, no connection means a wrong address.
    reached: AtomicBool,
}

impl Client {
    /// Checks the templates of a target, and reads the environment variables that they name.
    pub(crate) fn new<'a>(
        url: &'a str,
        headers: impl Iterator<Item = (&'a String, &'a String)>,
        body: &'a Value,
        limits: CallLimits,
    ) -> Result<Self, TargetError> {
        let headers: Vec<_> = headers.map(|(name, value)| (name.as_str(), value.as_str())).collect();
        secrets::refuse_literal_keys(url, &headers, body)?;
        if let Some((name, _)) = headers.iter().find(|(name, _)| HeaderName::try_from(*name).is_err()) {
            return Err(TargetError::fatal(format!("{name:?} is not a header's name")));
        }
        let templates = [url].into_iter().chain(headers.iter().map(|(_, value)| *value)).chain(template::strings(body));
        let secrets = Secrets::read(&template::checked_placeholders(templates)?)?;
        let sample = Filler { request: &kbeval_case::Request::new("1", "x"), secrets: &secrets }.url(url);
        if !sample
            .parse::<Uri>()
            .is_ok_and(|uri| matches!(uri.scheme_str(), Some("http" | "https")) && uri.host().is_some())
        {
            return Err(TargetError::fatal(format!("{url:?} is not an address that begins with http:// or https://")));
        }
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            // A redirect would take the questions, and perhaps a key, to a host that the user did not name.
            .max_redirects(0)
            .max_idle_connections(1024)
            .max_idle_connections_per_host(1024)
            .timeout_global(Some(limits.timeout.min(Duration::from_secs(1 << 24))))
            .user_agent(concat!("kbeval/", env!("CARGO_PKG_VERSION")))
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build());
        Ok(Self {
            agent: config.build().into(),
            limits,
            secrets,
            canceller: Canceller::default(),
            reached: false.into(),
        })
    }

    /// The JSON of a successful response with every secret hidden, and the milliseconds that its attempt took.
    pub(crate) fn call(&self, call: &Call) -> Result<(Value, f64), TargetError> {
        let (watch, request) = (self.canceller.watch(), build(call)?);
        let mut attempts = 0;
        loop {
            // The attempt has a thread of its own, so that a cancelled call need not wait for the server.
            let ((sender, outcome), started) = (channel(), Instant::now());
            let (agent, request, limit, done) =
                (self.agent.clone(), request.clone(), self.limits.max_record_bytes, sender.clone());
            std::thread::spawn(move || done.send(send(&agent, request, limit)).is_ok());
            let sent = watch
                .receive(&outcome, self.limits.timeout)?
                .map_err(|_| TargetError::failed(self.limits.too_slow()))?;
            let latency = milliseconds(started.elapsed());
            let Setback { cause, wait } =
                match sent.map_or_else(|error| self.lost(&error).map(Err), |response| self.read(&response))? {
                    Ok(json) => return Ok((json, latency)),
                    Err(setback) => setback,
                };
            attempts += 1;
            if attempts > self.limits.retries {
                return Err(TargetError::failed(if attempts > 1 {
                    format!("{cause} (tried {attempts} times)")
                } else {
                    cause
                }));
            }
            // Nothing more arrives, so this is a sleep that can be cancelled.
            drop(watch.receive(&outcome, wait.unwrap_or_else(|| retry::backoff(attempts)))?);
        }
    }

    fn lost(&self, error: &ureq::Error) -> Result<Setback, TargetError> {
        use std::io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
        let cause = self.secrets.hide(&error.to_string());
        let dropped = matches!(error, ureq::Error::Io(io) if matches!(io.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof));
        match error {
            ureq::Error::Timeout(_) => Err(TargetError::failed(self.limits.too_slow())),
            ureq::Error::BodyExceedsLimit(_) => Err(TargetError::failed(self.limits.too_long())),
            _ if dropped || matches!(error, ureq::Error::Protocol(_)) || self.reached.load(Ordering::Relaxed) => {
                Ok(Setback { cause: format!("the connection was lost: {cause}"), wait: None })
            }
            _ => Err(TargetError::fatal(format!(
                "the server cannot be reached ({cause}); check its address, and that it is running"
            ))),
        }
    }

    fn read(&self, Response { status, headers, body }: &Response) -> Result<Result<Value, Setback>, TargetError> {
        self.reached.store(true, Ordering::Relaxed);
        let text = String::from_utf8_lossy(body);
        let json =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map(|json| self.secrets.hide_in_json(json));
        let said = || match &json {
            Ok(json) => self.secrets.hide(&reported_error(json).unwrap_or_else(|| excerpt(&json.to_string()))),
            Err(_) => excerpt(&self.secrets.hide(&text)),
        };
        let cause = || format!("HTTP {status}: {}", said()).trim_end_matches([':', ' ']).to_owned();
        let out_of_quota = json
            .as_ref()
            .is_ok_and(|json| ["code", "type"].iter().any(|field| json["error"][field] == "insufficient_quota"));
        Err(match status {
            _ if out_of_quota => {
                TargetError::fatal(format!("the account is out of quota (insufficient_quota): {}", cause()))
            }
            401 => TargetError::fatal(format!("the key is missing or was rejected: {}", cause())),
            408 | 409 | 429 | 500.. => return Ok(Err(Setback { cause: cause(), wait: retry::asked_wait(headers) })),
            300..=399 => {
                TargetError::failed(format!("HTTP {status}: redirects are not followed; give the final address"))
            }
            200..=299 if body.len() > self.limits.max_record_bytes => TargetError::failed(self.limits.too_long()),
            200..=299 if json.is_err() => TargetError::failed(format!("the reply is not JSON: {}", said())),
            200..=299 => return Ok(Ok(json.unwrap_or_default())),
            _ => TargetError::failed(cause()),
        })
    }
}

fn build(call: &Call) -> Result<http::Request<Vec<u8>>, TargetError> {
    let mut headers = HeaderMap::new();
    let json = HeaderValue::from_static("application/json");
    headers.extend(call.body.iter().map(|_| (http::header::CONTENT_TYPE, json.clone())));
    headers.insert(http::header::ACCEPT, json);
    for (name, value) in &call.headers {
        let unfit =
            || TargetError::failed(format!("the header {name} would hold a line break or another control character"));
        headers.insert(
            HeaderName::try_from(name).map_err(TargetError::failed)?,
            HeaderValue::from_bytes(value.as_bytes()).map_err(|_| unfit())?,
        );
    }
    let request = http::Request::builder().method(if call.body.is_some() { "POST" } else { "GET" }).uri(&call.url);
    let mut request = request
        .body(call.body.as_ref().map(Value::to_string).unwrap_or_default().into_bytes())
        .map_err(TargetError::failed)?;
    *request.headers_mut() = headers;
    Ok(request)
}

fn send(agent: &ureq::Agent, request: http::Request<Vec<u8>>, limit: usize) -> Result<Response, ureq::Error> {
    let response = if request.body().is_empty() { agent.run(request.map(drop)) } else { agent.run(request) };
    let (parts, body) = response?.into_parts();
    // The limit is on what a compressed body unpacks to.
    let (mut reader, mut body) =
        (std::io::Read::take(body.into_reader(), (limit as u64).saturating_add(1)), Vec::new());
    std::io::Read::read_to_end(&mut reader, &mut body)?;
    Ok(Response { status: parts.status.as_u16(), headers: parts.headers, body })
}
