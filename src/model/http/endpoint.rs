//! A model server's address and key, and requests to it.

use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::time::{Duration, Instant};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use ureq::http::header::{AUTHORIZATION, CONTENT_TYPE};
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Response};
use ureq::{Agent, Body, RequestBuilder, Timeout};

use super::ServerFailure;
use crate::config::Settings;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::http;
use crate::model::keys::ApiKey;
use crate::model::provider::Call;
use crate::model::status::Rejection;
use crate::model::{Failure, FailureKind};

/// For questions about the server that hold up the start of a review.
const PROBE_TIMEOUT: Duration = Duration::from_secs(1);
/// There may be three, and a short deadline must leave time for the review.
const PROBES_PER_DEADLINE: u32 = 6;
const CHECK_TIMEOUT: Duration = Duration::from_secs(10);
/// A stream wraps each token in some hundred bytes.
const LARGEST_BODY: u64 = 64 << 20;

/// How a server takes its key.
#[derive(Clone, Copy)]
pub enum KeyHeader {
    Bearer,
    Named(&'static str),
}

pub struct Endpoint {
    agent: Agent,
    /// The scheme and the authority.
    origin: String,
    /// With no slash at the end.
    path: String,
    query: Option<String>,
    /// Safe to show: no user name or password.
    pub host: String,
    pub loopback: bool,
    pub uses_tls: bool,
    /// Whether it is the address that the provider has by default, and so no gateway.
    pub is_vendors_own: bool,
    key: Option<(KeyHeader, ApiKey)>,
    headers: HeaderMap,
    probe_timeout: Duration,
}

impl Endpoint {
    /// Opens no connection and loads no certificates.
    pub fn new(url: &str, settings: &Settings, env: &Environment) -> Result<Self> {
        // The address may hold a password, so it is not repeated.
        let invalid = || {
            Error::new("bad_base_url", "the model server's address is not an http or https URL")
                .hint("write `base_url` like http://127.0.0.1:8080/v1")
        };
        let uri = http::parse_url(url).ok_or_else(invalid)?;
        let (scheme, authority) = uri.scheme_str().zip(uri.authority()).ok_or_else(invalid)?;
        let name = authority.host();
        let deadline = settings.timeout.map_or(Duration::MAX, Duration::from_secs);
        let mut endpoint = Self {
            agent: http::agent(&uri, env)?,
            origin: format!("{scheme}://{authority}"),
            path: uri.path().trim_end_matches('/').to_owned(),
            query: uri.query().map(str::to_owned),
            host: authority.port().map_or_else(|| name.to_owned(), |port| format!("{name}:{port}")),
            loopback: http::is_loopback(&uri),
            uses_tls: scheme == "https",
            is_vendors_own: false,
            key: None,
            headers: HeaderMap::new(),
            probe_timeout: PROBE_TIMEOUT.min(deadline / PROBES_PER_DEADLINE),
        };
        for (name, value) in &settings.headers {
            endpoint = endpoint.header(name, value, "a value in `headers`")?;
        }
        Ok(endpoint)
    }

    /// The `base_url` setting, else the vendor's own variable, else the vendor's address.
    pub fn of_vendor(
        settings: &Settings,
        env: &Environment,
        variable: &str,
        default: &str,
    ) -> Result<Self> {
        let given = settings.base_url.as_deref().or_else(|| env.var(variable));
        let endpoint = Self::new(given.unwrap_or(default), settings, env)?;
        Ok(Self { is_vendors_own: given.is_none(), ..endpoint })
    }

    /// Takes a path off the address, since people give it both with and without.
    pub fn without_suffix(mut self, suffix: &str) -> Self {
        self.path.truncate(self.path.strip_suffix(suffix).unwrap_or(&self.path).len());
        self
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    /// Adds a header, unless the user has set it. `source` says where the value came from.
    pub fn header(mut self, name: &str, value: &str, source: &str) -> Result<Self> {
        let name = HeaderName::try_from(name).map_err(|_| {
            Error::new(
                "bad_setting",
                "a name in `headers` holds a space or another stray character",
            )
            .hint("write each as `name = \"value\"` under `[headers]`")
        })?;
        let value = header_value(value).ok_or_else(|| stray_character(source))?;
        self.headers.entry(name).or_insert(value);
        Ok(self)
    }

    pub fn with_key(self, header: KeyHeader, key: Option<ApiKey>) -> Result<Self> {
        if let Some(key) = &key
            && key.known().is_some_and(|value| header_value(value).is_none())
        {
            return Err(stray_character(key.source));
        }
        Ok(Self { key: key.map(|key| (header, key)), ..self })
    }

    /// Runs the key's command, if there is one.
    pub fn check_key(&self) -> Result<(), Failure> {
        self.key.iter().try_for_each(|(_, key)| key.value(None).map(drop))
    }

    /// The body of a successful response, still to be read.
    pub fn post(
        &self,
        path: &str,
        body: &Value,
        call: &Call,
    ) -> Result<impl BufRead + use<>, ServerFailure> {
        let deadline = call.request.deadline;
        if let Some((_, key)) = &self.key {
            key.value(Some(deadline))?;
        }
        let timeout = deadline.saturating_duration_since(Instant::now());
        self.successful(self.send(path, Some(body), timeout)?, &call.request.model)
    }

    /// Asks about the server or its models. It is a POST if there is a body. It does not run the
    /// key's command, as the review may turn out to need no request.
    pub fn probe(&self, path: &str, body: Option<&Value>) -> Option<Value> {
        let response = self.send(path, body, self.probe_timeout).ok()?;
        serde_json::from_reader(self.successful(response, "").ok()?).ok()
    }

    /// A GET for `doctor`, where a missing page means that `model` is unknown.
    pub fn look_up(&self, path: &str, model: &str) -> Result<Value, Failure> {
        self.check_key()?;
        let response =
            self.send(path, None, CHECK_TIMEOUT).map_err(|failure| match failure.kind {
                FailureKind::Deadline => self.unreachable("no answer in ten seconds"),
                _ => failure,
            })?;
        let body = self.successful(response, model).map_err(|rejected| rejected.failure)?;
        serde_json::from_reader(body).map_err(|error| self.unparsed(error))
    }

    pub fn unparsed(&self, error: serde_json::Error) -> Failure {
        if error.is_io() || error.is_eof() {
            return self.broken(error.into());
        }
        Failure::new(FailureKind::Rejected, format!("{} did not answer in JSON", self.host))
            .hint("check `provider` and `base_url`")
    }

    pub fn rejected(&self, status: u16, body: &Value, model: &str) -> ServerFailure {
        let key_source = self.key.as_ref().map(|(_, key)| key.source);
        let mut failure = Rejection { status, body, model, host: &self.host, key_source }.failure();
        if let Some((_, key)) = &self.key {
            failure = key.hidden_in(failure);
        }
        ServerFailure { failure, complaint: body.to_string().into() }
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
        let mut url = format!("{}{}{path}", self.origin, self.path);
        if let Some(query) = &self.query {
            url.push(if path.contains('?') { '&' } else { '?' });
            url.push_str(query);
        }
        let mut headers = self.headers.clone();
        if let Some((name, value)) = self.key_header() {
            headers.entry(name).or_insert(value);
        }
        let sent = match body {
            Some(body) => {
                headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static("application/json"));
                prepare(self.agent.post(url), &headers, timeout).send(body.to_string())
            }
            None => prepare(self.agent.get(url), &headers, timeout).call(),
        };
        sent.map_err(|error| self.transport(error))
    }

    fn key_header(&self) -> Option<(HeaderName, HeaderValue)> {
        let (header, key) = self.key.as_ref()?;
        let key = key.known()?;
        Some(match header {
            KeyHeader::Bearer => (AUTHORIZATION, header_value(&format!("Bearer {key}"))?),
            KeyHeader::Named(name) => (HeaderName::from_static(name), header_value(key)?),
        })
    }

    fn successful(
        &self,
        response: Response<Body>,
        model: &str,
    ) -> Result<impl BufRead + use<>, ServerFailure> {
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
        let mut rejected = self.rejected(head.status.as_u16(), &body, model);
        let failure = &mut rejected.failure;
        failure.retry_after = http::retry_after(&head.headers).or(failure.retry_after);
        match head.headers.get("x-should-retry").map(HeaderValue::as_bytes) {
            Some(b"false") if failure.kind.is_transient() => failure.kind = FailureKind::Rejected,
            Some(b"true") if failure.kind == FailureKind::Rejected => {
                failure.kind = FailureKind::Unavailable
            }
            _ => {}
        }
        Err(rejected)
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
                InvalidData if self.uses_tls => insecure(error.to_string()),
                ErrorKind::ConnectionRefused => self.unreachable("connection refused"),
                _ => self.unreachable(&error.to_string()),
            },
            ureq::Error::Protocol(_) => dropped(),
            ureq::Error::Tls(_) | ureq::Error::Rustls(_) => insecure(error.to_string()),
            _ => self.unreachable(&error.to_string()),
        }
    }

    fn unreachable(&self, reason: &str) -> Failure {
        let hint = if self.loopback {
            "start the model server, or correct its address (`base_url`)"
        } else {
            "check the network, any proxy, and `base_url`"
        };
        Failure::new(FailureKind::Unreachable, format!("cannot reach {}", self.host))
            .quoting(reason)
            .hint(hint)
    }
}

/// A repository may name the model, so a name must not be able to change the rest of the URL.
pub fn path_segment(name: &str) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'@').remove(b':');
    utf8_percent_encode(name, ESCAPED).to_string()
}

fn prepare<B>(
    request: RequestBuilder<B>,
    headers: &HeaderMap,
    timeout: Duration,
) -> RequestBuilder<B> {
    let request =
        headers.iter().fold(request, |request, (name, value)| request.header(name, value));
    request.config().timeout_global(Some(timeout)).build()
}

fn header_value(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(text).ok()?;
    value.set_sensitive(true);
    text.is_ascii().then_some(value)
}

fn stray_character(source: &str) -> Error {
    Error::new("bad_key", format!("{source} holds a line break or another stray character"))
        .hint("set it again, with nothing but the value itself")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn endpoint(url: &str, timeout: Option<u64>) -> Result<Endpoint> {
        Endpoint::new(url, &Settings { timeout, ..Settings::default() }, &Environment::default())
    }

    #[test]
    fn a_password_in_the_address_is_never_shown() {
        assert_eq!(endpoint("https://me:word@a.example:8/v1", None).unwrap().host, "a.example:8");
        assert!(!endpoint("ftp://me:word@a.example", None).err().unwrap().message.contains("word"));
    }

    #[test]
    fn probes_take_at_most_half_of_a_short_deadline() {
        let millis =
            |seconds| endpoint("http://127.0.0.1", seconds).unwrap().probe_timeout.as_millis();
        assert_eq!([Some(3), Some(600), None].map(millis), [500, 1000, 1000]);
    }

    #[test]
    fn a_models_name_stays_in_its_part_of_the_path() {
        assert_eq!(path_segment("claude-4.5@2025"), "claude-4.5@2025");
        assert_eq!(path_segment("../a?b#c"), "..%2Fa%3Fb%23c");
    }
}
