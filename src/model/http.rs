//! A model server's address and key, and requests to it.

use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::time::{Duration, Instant};

use serde_json::Value;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Response};
use ureq::{Agent, Body, RequestBuilder, Timeout};

use super::keys::Key;
use super::provider::Call;
use super::status::Rejection;
use super::{Failure, FailureKind};
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::http::{self, retry_after};

/// For questions about the server that hold up the start of a review.
const PROBE_TIMEOUT: Duration = Duration::from_secs(1);
/// There may be three, and a short deadline must leave time for the review.
const PROBES_PER_DEADLINE: u32 = 6;
const CHECK_TIMEOUT: Duration = Duration::from_secs(10);
const LARGEST_BODY: u64 = 32 << 20;

pub struct Endpoint {
    agent: Agent,
    /// Scheme, authority and path, with no slash at the end.
    base: String,
    /// From the `?` on.
    query: String,
    /// Safe to show: no user name or password.
    pub host: String,
    pub loopback: bool,
    headers: HeaderMap,
    key_source: Option<&'static str>,
    probe_timeout: Duration,
}

impl Endpoint {
    /// Opens no connection and loads no certificates.
    pub fn new(url: &str, env: &Environment) -> Result<Self> {
        // The address may hold a password, so it is not repeated.
        let invalid = || {
            Error::new("bad_base_url", "the model server's address is not an http or https URL")
                .hint("write `base_url` like http://127.0.0.1:8080/v1")
        };
        let uri = http::parse_url(url).ok_or_else(invalid)?;
        let (scheme, authority) = uri.scheme_str().zip(uri.authority()).ok_or_else(invalid)?;
        let (name, loopback) = (authority.host(), http::is_loopback(&uri));
        Ok(Self {
            agent: http::agent(&uri, env)?,
            base: format!("{scheme}://{authority}{}", uri.path().trim_end_matches('/')),
            query: uri.query().map(|query| format!("?{query}")).unwrap_or_default(),
            host: authority.port().map_or_else(|| name.to_owned(), |port| format!("{name}:{port}")),
            loopback,
            headers: HeaderMap::new(),
            key_source: None,
            probe_timeout: PROBE_TIMEOUT,
        })
    }

    /// Fits the probes into the `timeout` setting.
    pub fn within(self, seconds: Option<u64>) -> Self {
        let deadline = seconds.map_or(Duration::MAX, Duration::from_secs);
        Self { probe_timeout: PROBE_TIMEOUT.min(deadline / PROBES_PER_DEADLINE), ..self }
    }

    /// Takes a path off the address, since people give it both with and without.
    pub fn without_suffix(mut self, suffix: &str) -> Self {
        self.base.truncate(self.base.strip_suffix(suffix).unwrap_or(&self.base).len());
        self
    }

    /// For a service that is no model, and needs the same care with proxies and redirects.
    pub fn into_agent(self) -> Agent {
        self.agent
    }

    pub fn has_path(&self) -> bool {
        self.base.matches('/').count() > 2
    }

    pub fn ends_with(&self, suffix: &str) -> bool {
        self.base.ends_with(suffix)
    }

    pub fn uses_tls(&self) -> bool {
        self.base.starts_with("https")
    }

    /// `source` names the setting or variable to blame for a value that cannot be sent.
    pub fn header(mut self, name: &'static str, value: &str, source: &str) -> Result<Self> {
        let mut value =
            HeaderValue::from_str(value).ok().filter(|_| value.is_ascii()).ok_or_else(|| {
                Error::new(
                    "bad_key",
                    format!("{source} holds a line break or another stray character"),
                )
                .hint("set it again, with nothing but the value itself")
            })?;
        value.set_sensitive(true);
        self.headers.insert(HeaderName::from_static(name), value);
        Ok(self)
    }

    pub fn key(self, header: &'static str, key: &Key) -> Result<Self> {
        Self { key_source: Some(key.source), ..self }.header(header, &key.value, key.source)
    }

    pub fn bearer(self, key: Option<&Key>) -> Result<Self> {
        let Some(key) = key else { return Ok(self) };
        self.key("authorization", &Key { value: format!("Bearer {}", key.value), ..*key })
    }

    /// The body of a successful response, still to be read.
    pub fn post(
        &self,
        path: &str,
        body: &Value,
        call: &Call,
    ) -> Result<impl BufRead + use<>, Failure> {
        let timeout = call.request.deadline.saturating_duration_since(Instant::now());
        self.successful(self.send(path, Some(body), timeout)?, &call.request.model)
    }

    pub fn post_json(&self, path: &str, body: &Value, call: &Call) -> Result<Value, Failure> {
        let reply = self.json(self.post(path, body, call)?)?;
        self.without_error(reply, call)
    }

    /// Asks about the server or its models. It is a POST if there is a body.
    pub fn probe(&self, path: &str, body: Option<&Value>) -> Option<Value> {
        let response = self.send(path, body, self.probe_timeout).ok()?;
        self.json(self.successful(response, "").ok()?).ok()
    }

    /// A GET for `doctor`, where a missing page means that `model` is unknown.
    pub fn look_up(&self, path: &str, model: &str) -> Result<Value, Failure> {
        let response =
            self.send(path, None, CHECK_TIMEOUT).map_err(|failure| match failure.kind {
                FailureKind::Deadline => self.unreachable("no answer in ten seconds"),
                _ => failure,
            })?;
        self.json(self.successful(response, model)?)
    }

    pub fn json(&self, body: impl Read) -> Result<Value, Failure> {
        serde_json::from_reader(body).map_err(|error| self.unparsed(error))
    }

    pub fn unparsed(&self, error: serde_json::Error) -> Failure {
        if error.is_io() || error.is_eof() {
            return self.broken(error.into());
        }
        Failure::new(FailureKind::Rejected, format!("{} did not answer in JSON", self.host))
            .hint("check `provider` and `base_url`")
    }

    /// Errors also arrive under status 200, and in the middle of streams.
    pub fn without_error(&self, reply: Value, call: &Call) -> Result<Value, Failure> {
        if reply["error"].is_null() {
            return Ok(reply);
        }
        Err(self.rejection(200, &reply, &call.request.model).failure())
    }

    pub fn rejection<'a>(&'a self, status: u16, body: &'a Value, model: &'a str) -> Rejection<'a> {
        Rejection { status, body, model, host: &self.host, key_source: self.key_source }
    }

    /// For an error while reading a response.
    pub fn broken(&self, error: std::io::Error) -> Failure {
        self.transport(error.into())
    }

    fn send(
        &self,
        path: &str,
        body: Option<&Value>,
        timeout: Duration,
    ) -> Result<Response<Body>, Failure> {
        let url = format!("{}{path}{}", self.base, self.query);
        let sent = match body {
            Some(body) => {
                let request = self.prepare(self.agent.post(url), timeout);
                request.content_type("application/json").send(body.to_string())
            }
            None => self.prepare(self.agent.get(url), timeout).call(),
        };
        sent.map_err(|error| self.transport(error))
    }

    fn prepare<B>(&self, request: RequestBuilder<B>, timeout: Duration) -> RequestBuilder<B> {
        let request =
            self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        request.config().timeout_global(Some(timeout)).build()
    }

    fn successful(
        &self,
        response: Response<Body>,
        model: &str,
    ) -> Result<impl BufRead + use<>, Failure> {
        let (head, body) = response.into_parts();
        let mut reader = BufReader::new(body.into_reader().take(LARGEST_BODY));
        if head.status.is_success() {
            return Ok(reader);
        }
        let mut bytes = Vec::new();
        // The status says enough if the body breaks off.
        let _ = reader.read_to_end(&mut bytes);
        let body = serde_json::from_slice(&bytes)
            .unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
        let mut failure = self.rejection(head.status.as_u16(), &body, model).failure();
        failure.retry_after = retry_after(&head.headers).or(failure.retry_after);
        match head.headers.get("x-should-retry").map(HeaderValue::as_bytes) {
            Some(b"false") if failure.kind.is_transient() => failure.kind = FailureKind::Rejected,
            Some(b"true") if failure.kind == FailureKind::Rejected => {
                failure.kind = FailureKind::Unavailable
            }
            _ => {}
        }
        Err(failure)
    }

    fn transport(&self, error: ureq::Error) -> Failure {
        use ErrorKind::{
            BrokenPipe, ConnectionAborted, ConnectionReset, InvalidData, UnexpectedEof,
        };
        let dropped = || {
            let message =
                format!("the connection to {} broke before the answer was complete", self.host);
            Failure::new(FailureKind::Unavailable, message).hint("try again in a moment")
        };
        let insecure = |reason: String| {
            Failure::new(
                FailureKind::Misconfigured,
                format!("no secure connection to {}", self.host),
            )
            // What follows a brace is a dump of the certificate's bytes.
            .quoting(reason.split('{').next().unwrap_or_default())
            .hint("check `base_url`; for a private certificate authority, set SSL_CERT_FILE")
        };
        match error {
            ureq::Error::Timeout(Timeout::Connect) => self.unreachable("the connection timed out"),
            ureq::Error::Timeout(_) => Failure::deadline(),
            ureq::Error::Io(error) => match error.kind() {
                BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof => dropped(),
                InvalidData if self.uses_tls() => insecure(error.to_string()),
                ErrorKind::ConnectionRefused => self.unreachable("connection refused"),
                _ => self.unreachable(&error.to_string()),
            },
            ureq::Error::Protocol(_) => dropped(),
            ureq::Error::Tls(_) | ureq::Error::Rustls(_) => insecure(error.to_string()),
            _ => self.unreachable(&error.to_string()),
        }
    }

    fn unreachable(&self, reason: &str) -> Failure {
        let hint = match self.loopback {
            true => "start the model server, or correct its address (`base_url`)",
            false => "check the network, any proxy, and `base_url`",
        };
        Failure::new(FailureKind::Unreachable, format!("cannot reach {}", self.host))
            .quoting(reason)
            .hint(hint)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_in_the_address_is_never_shown() {
        let env = Environment::default();
        assert_eq!(
            Endpoint::new("https://me:word@a.example:8/v1", &env).unwrap().host,
            "a.example:8"
        );
        assert!(
            !Endpoint::new("ftp://me:word@a.example", &env).err().unwrap().message.contains("word")
        );
    }

    #[test]
    fn probes_take_at_most_half_of_a_short_deadline() {
        let endpoint = || Endpoint::new("http://127.0.0.1", &Environment::default()).unwrap();
        let millis = |seconds| endpoint().within(seconds).probe_timeout.as_millis();
        assert_eq!([Some(3), Some(600), None].map(millis), [500, 1000, 1000]);
    }
}
