//! HTTP as `model` and `forge` both need it: where a URL leads, an agent, and a server's delay.

use std::net::IpAddr;
use std::time::{Duration, SystemTime};

use ureq::http::{HeaderMap, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy, ProxyProtocol};

use crate::environment::Environment;
use crate::error::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Longer than any deadline, and short enough to add to a clock.
const LONGEST_DELAY_SECONDS: f64 = 86_400.0;

/// `None` unless it is an http or https URL with a host.
pub fn parse_url(url: &str) -> Option<Uri> {
    let uri: Uri = url.trim().parse().ok()?;
    let has_host = uri.host().is_some_and(|host| !host.is_empty());
    (has_host && matches!(uri.scheme_str(), Some("http" | "https"))).then_some(uri)
}

/// Whether both lead to one server, so that a key meant for one may go to the other.
pub fn same_origin(one: &Uri, other: &Uri) -> bool {
    let origin = |uri: &Uri| {
        let secure = uri.scheme_str() == Some("https");
        let port = uri.port_u16().unwrap_or(if secure { 443 } else { 80 });
        (secure, uri.host().map(str::to_ascii_lowercase), port)
    };
    origin(one) == origin(other)
}

/// `0.0.0.0`, which people copy from a server's own settings, also reaches this machine.
pub fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>().map(|ip| ip.to_canonical());
    host.eq_ignore_ascii_case("localhost")
        || address.is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

/// An agent for the server at `url`. It follows no redirect, so that code and keys go nowhere
/// else, and returns every status as a response. Making it opens no connection.
pub fn agent(url: &Uri, env: &Environment) -> Result<Agent> {
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds a minute faster"
    )]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
    let config = Agent::config_builder()
        .proxy(proxy(url, env)?)
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .max_idle_connections(32)
        .max_idle_connections_per_host(32)
        .user_agent(concat!("git-review/", env!("CARGO_PKG_VERSION")))
        .tls_config(tls.build());
    Ok(config.build().new_agent())
}

/// As curl chooses it. Left to itself, ureq takes the first variable set, whatever the scheme.
fn proxy(url: &Uri, env: &Environment) -> Result<Option<Proxy>> {
    let (scheme, host) = (url.scheme_str().unwrap_or_default(), url.host().unwrap_or_default());
    let var = |name: &str| env.var(name).or_else(|| env.var(&name.to_ascii_uppercase()));
    let dotted = format!(".{}", host.to_ascii_lowercase());
    let exempts = |entry: &str| {
        let domain = entry.trim_start_matches(['*', '.']).to_ascii_lowercase();
        entry == "*" || (!domain.is_empty() && dotted.ends_with(&format!(".{domain}")))
    };
    let exempt = var("no_proxy").is_some_and(|list| list.split(',').map(str::trim).any(exempts));
    if exempt || is_loopback(url) {
        return Ok(None);
    }
    let Some(address) = var(&format!("{scheme}_proxy")).or_else(|| var("all_proxy")) else {
        return Ok(None);
    };
    let usable =
        |proxy: &Proxy| matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https);
    Proxy::new(address).ok().filter(usable).map(Some).ok_or_else(|| {
        Error::new("bad_proxy", format!("the proxy for {host} is not an http or https URL")).hint(
            format!("set {}_PROXY to one, or add {host} to NO_PROXY", scheme.to_ascii_uppercase()),
        )
    })
}

/// How long a response's headers ask us to wait.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name| header(name)?.parse::<f64>().ok();
    let until_date = || {
        let date = httpdate::parse_http_date(header("retry-after")?).ok()?;
        Some(date.duration_since(SystemTime::now()).ok()?.as_secs_f64())
    };
    let from_milliseconds = number("retry-after-ms").map(|ms| ms / 1000.0);
    delay(from_milliseconds.or_else(|| number("retry-after")).or_else(until_date)?)
}

/// A number of seconds that a server gave, unless it is nonsense.
pub fn delay(seconds: f64) -> Option<Duration> {
    (seconds >= 0.0).then(|| Duration::from_secs_f64(seconds.min(LONGEST_DELAY_SECONDS)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(text: &str) -> Uri {
        parse_url(text).unwrap()
    }

    #[test]
    fn only_this_machine_is_loopback() {
        for host in
            ["localhost", "127.0.0.1", "127.8.0.1", "[::1]", "[::ffff:127.0.0.1]", "0.0.0.0"]
        {
            assert!(is_loopback(&url(&format!("http://{host}:80/v1"))), "{host}");
        }
        for host in ["localhost.example", "127.0.0.1.example", "localhost@a.example", "192.0.2.1"] {
            assert!(!is_loopback(&url(&format!("http://{host}"))), "{host}");
        }
    }

    #[test]
    fn an_origin_is_the_scheme_the_host_and_the_port() {
        let same = |other| same_origin(&url("https://a.example/v1"), &url(other));
        assert!(same("https://me@A.example:443?x=1"));
        for other in ["http://a.example", "https://a.example:8", "https://a.example@b.example"] {
            assert!(!same(other), "{other}");
        }
    }

    #[test]
    fn the_proxy_follows_the_scheme_and_spares_loopback_and_exempt_hosts() {
        let vars = [
            ("ALL_PROXY", "http://all.example"),
            ("https_proxy", "http://secure.example:3128"),
            ("NO_PROXY", "other.example, .inner.example"),
        ];
        let host = |text| {
            let chosen = proxy(&url(text), &Environment::new("/", &vars)).unwrap();
            chosen.map(|proxy| proxy.host().to_owned())
        };
        assert_eq!(host("https://models.example").unwrap(), "secure.example");
        assert_eq!(host("http://spinner.example").unwrap(), "all.example");
        assert_eq!(host("https://a.inner.example"), None);
        assert_eq!(host("http://localhost:11434"), None);
    }

    #[test]
    fn the_delay_is_read_in_every_form() {
        let delay = |pairs: &[(&str, &str)]| {
            let headers = pairs.iter().map(|(n, v)| (n.parse().unwrap(), v.parse().unwrap()));
            retry_after(&headers.collect())
        };
        let later = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(7200));
        assert_eq!(delay(&[("retry-after", "2")]), Some(Duration::from_secs(2)));
        assert_eq!(
            delay(&[("retry-after", "2"), ("retry-after-ms", "250")]),
            Some(Duration::from_millis(250))
        );
        assert!(delay(&[("retry-after", &later)]).unwrap() > Duration::from_secs(3600));
        assert_eq!(delay(&[("retry-after", "1e99")]), Some(Duration::from_secs(86_400)));
        for nonsense in ["soon", "-1", "NaN"] {
            assert_eq!(delay(&[("retry-after", nonsense)]), None);
        }
    }
}
