//! One attempt at one HTTP call.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use serde_json::Value;
use ureq::http::{self, HeaderMap, HeaderName, HeaderValue};
use ureq::tls::{RootCerts, TlsConfig};

use super::proxy;
use crate::TargetError;

/// One call, with its templates filled in. Without a body it is a GET.
#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) url: String,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) body: Option<Value>,
}

pub(super) type Request = http::Request<Vec<u8>>;

pub(crate) struct Response {
    pub(super) status: u16,
    pub(super) headers: HeaderMap,
    pub(crate) body: Vec<u8>,
    /// From the start of the attempt to the end of the body.
    pub(crate) latency: Duration,
}

pub(super) fn agent(timeout: Duration) -> ureq::Agent {
    let config = ureq::Agent::config_builder()
        .http_status_as_error(false)
        // A redirect would take the questions, and perhaps a key, to a host that the user did not name.
        .max_redirects(0)
        .max_idle_connections(1024)
        .max_idle_connections_per_host(1024)
        .timeout_global(Some(timeout.min(Duration::from_secs(1 << 24))))
        .user_agent(concat!("kbeval/", env!("CARGO_PKG_VERSION")))
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build());
    config.build().into()
}

impl Call {
    pub(super) fn request(&self) -> Result<Request, TargetError> {
        let mut headers = HeaderMap::new();
        let json = HeaderValue::from_static("application/json");
        if self.body.is_some() {
            headers.insert(http::header::CONTENT_TYPE, json.clone());
        }
        headers.insert(http::header::ACCEPT, json);
        for (name, value) in &self.headers {
            let unfit = |_| {
                TargetError::failed(format!("the header {name} would hold a line break or another control character"))
            };
            let value = HeaderValue::from_bytes(value.as_bytes()).map_err(unfit)?;
            headers.insert(HeaderName::try_from(name).map_err(TargetError::failed)?, value);
        }
        let method = if self.body.is_some() { "POST" } else { "GET" };
        let body = self.body.as_ref().map(Value::to_string).unwrap_or_default().into_bytes();
        let mut request =
            http::Request::builder().method(method).uri(&self.url).body(body).map_err(TargetError::failed)?;
        *request.headers_mut() = headers;
        Ok(request)
    }
}

/// Reads one byte more than `limit` at most. The limit is on what a compressed body unpacks to.
pub(super) fn send(agent: &ureq::Agent, request: Request, limit: usize) -> Result<Response, ureq::Error> {
    let started = Instant::now();
    let response = if request.body().is_empty() { run(agent, request.map(drop)) } else { run(agent, request) };
    let (parts, body) = response?.into_parts();
    let mut reader = body.into_reader().take((limit as u64).saturating_add(1));
    let mut body = Vec::new();
    io::copy(&mut reader, &mut body)?;
    Ok(Response { status: parts.status.as_u16(), headers: parts.headers, body, latency: started.elapsed() })
}

fn run(
    agent: &ureq::Agent,
    request: http::Request<impl ureq::AsSendBody>,
) -> Result<http::Response<ureq::Body>, ureq::Error> {
    if request.uri().host().is_some_and(proxy::is_direct) {
        agent.run(agent.configure_request(request).proxy(None).build())
    } else {
        agent.run(request)
    }
}
