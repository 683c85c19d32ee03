//! Where a forge's API is, and which token belongs to it.
//!
//! A pasted URL never decides where a token goes: the environment or a remote must name the host.

use std::process::{Command, Stdio};

use crate::environment::Environment;
use crate::http;
use crate::model::{GITHUB_TOKENS, GITLAB_TOKENS};

const GITHUB: &str = "https://github.com";
const GITLAB: &str = "https://gitlab.com";
const ENTERPRISE_TOKENS: &[&str] = GITHUB_TOKENS.split_at(2).0;
const PUBLIC_TOKENS: &[&str] = GITHUB_TOKENS.split_at(2).1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForgeKind {
    GitHub,
    GitLab,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Server {
    pub kind: ForgeKind,
    /// The root of its pages. Like the other URLs, it has no final slash.
    pub web: String,
    pub api: String,
    pub graphql: String,
    /// The variables whose token it may be sent, in order.
    pub tokens: &'static [&'static str],
}

impl Server {
    /// The servers that the environment names.
    pub fn named(env: &Environment) -> Vec<Self> {
        let url = |name: &str| env.var(name).map(root_url);
        let mut named =
            Self::of_ci(ForgeKind::GitHub, url("GITHUB_SERVER_URL"), url("GITHUB_API_URL"));
        for server in &mut named {
            server.graphql = url("GITHUB_GRAPHQL_URL").unwrap_or(server.graphql.clone());
            // A job's token is in `GITHUB_TOKEN` on every server.
            server.tokens =
                if is_public_github(&server.web) { PUBLIC_TOKENS } else { &GITHUB_TOKENS };
        }
        named.extend(url("GH_HOST").map(|web| Self::at(ForgeKind::GitHub, &web)));
        let gitlab = url("GITLAB_HOST").map(|web| Self::at(ForgeKind::GitLab, &web));
        let of_job = Self::of_ci(ForgeKind::GitLab, url("CI_SERVER_URL"), url("CI_API_V4_URL"));
        named.extend(of_job.into_iter().chain(gitlab));
        named
    }

    /// If only the API is named, it serves URLs on its own host, and those of the public service,
    /// for which it may be a proxy.
    fn of_ci(kind: ForgeKind, web: Option<String>, api: Option<String>) -> Vec<Self> {
        let Some(api) = api else { return web.iter().map(|web| Self::at(kind, web)).collect() };
        let own_host = api.trim_end_matches("/api/v3").trim_end_matches("/api/v4");
        let public = if kind == ForgeKind::GitHub { GITHUB } else { GITLAB };
        let webs = web.as_deref().map_or(vec![public, own_host], |web| vec![web]);
        webs.into_iter().map(|web| Self::at(kind, web).with_api(api.clone())).collect()
    }

    /// A server that the environment does not name. `is_remote`: the repository has a remote there.
    pub fn unnamed(kind: ForgeKind, web: &str, is_remote: bool, named: &[Self]) -> Self {
        let mut server = Self::at(kind, web);
        let is_public = is_public_github(web) || web == GITLAB;
        let is_secure = web.starts_with("https://") || is_loopback(web);
        let is_taken = |other: &Self| other.tokens.iter().any(|name| server.tokens.contains(name));
        if !(is_public || is_remote && is_secure) || named.iter().any(is_taken) {
            server.tokens = &[];
        }
        server
    }

    fn at(kind: ForgeKind, web: &str) -> Self {
        let (api, tokens) = match kind {
            ForgeKind::GitLab => (format!("{web}/api/v4"), GITLAB_TOKENS),
            ForgeKind::GitHub if is_public_github(web) => {
                (web.replacen("://", "://api.", 1), PUBLIC_TOKENS)
            }
            ForgeKind::GitHub => (format!("{web}/api/v3"), ENTERPRISE_TOKENS),
        };
        let (web, graphql) = (web.to_owned(), String::new());
        Self { kind, web, api: String::new(), graphql, tokens }.with_api(api)
    }

    fn with_api(self, api: String) -> Self {
        Self { graphql: format!("{}/graphql", api.trim_end_matches("/v3")), api, ..self }
    }

    /// The host, with its port if it has one.
    pub fn host(&self) -> String {
        let url = http::parse_url(&self.web);
        url.and_then(|url| Some(url.authority()?.to_string())).unwrap_or_default()
    }

    pub fn token(&self, env: &Environment) -> Option<String> {
        let from_variable = self.tokens.iter().find_map(|name| env.var(name));
        from_variable.map(|token| token.trim().to_owned()).or_else(|| self.login_of_gh(env))
    }

    fn login_of_gh(&self, env: &Environment) -> Option<String> {
        if self.kind != ForgeKind::GitHub || !self.web.starts_with("https://") {
            return None;
        }
        let mut gh = Command::new(env.find_program("gh")?);
        // Given these variables, `gh` answers with them for any host at all.
        gh.env_clear().envs(env.vars().filter(|(name, _)| !GITHUB_TOKENS.contains(name)));
        gh.args(["auth", "token", "--hostname", &self.host()]).stdin(Stdio::null());
        let output = gh.output().ok().filter(|output| output.status.success())?;
        Some(String::from_utf8(output.stdout).ok()?.trim().to_owned()).filter(|it| !it.is_empty())
    }

    /// How to give this server a token.
    pub fn token_hint(&self) -> String {
        let host = self.host();
        match (self.kind, self.tokens.first()) {
            (ForgeKind::GitHub, Some(name)) => {
                format!("set {name}, or run `gh auth login --hostname {host}`")
            }
            (ForgeKind::GitLab, Some(name)) => {
                format!("set {name} to a token with the `api` scope")
            }
            (ForgeKind::GitHub, None) => {
                format!("if you trust {host}, set GH_HOST={} and its token", self.web)
            }
            (ForgeKind::GitLab, None) => {
                format!("if you trust {host}, set GITLAB_HOST={} and GITLAB_TOKEN", self.web)
            }
        }
    }
}

/// github.com, or a company's own part of it at `NAME.ghe.com`.
pub fn is_public_github(web: &str) -> bool {
    let host = http::parse_url(web).and_then(|url| url.host().map(str::to_owned));
    web == GITHUB
        || host.is_some_and(|host| host.ends_with(".ghe.com") && web == format!("https://{host}"))
}

fn is_loopback(url: &str) -> bool {
    http::parse_url(url).is_some_and(|url| http::is_loopback(&url))
}

/// A URL from a variable, which may hold a bare host.
fn root_url(value: &str) -> String {
    let value = value.trim().trim_end_matches('/');
    let url = if value.contains("://") {
        value.to_owned()
    } else if is_loopback(&format!("http://{value}")) {
        format!("http://{value}")
    } else {
        format!("https://{value}")
    };
    split_url(&url).map_or(url, |(origin, path)| origin + path.trim_end_matches('/'))
}

/// The origin of an HTTP URL, in one spelling and without credentials, and its path.
pub fn split_url(url: &str) -> Option<(String, String)> {
    let uri = http::parse_url(url)?;
    let host = uri.host()?.to_ascii_lowercase();
    let origin = match (uri.scheme_str()?, uri.port_u16()) {
        (_, None) if matches!(host.trim_start_matches("www."), "github.com" | "gitlab.com") => {
            format!("https://{}", host.trim_start_matches("www."))
        }
        (scheme @ "https", None | Some(443)) | (scheme @ "http", None | Some(80)) => {
            format!("{scheme}://{host}")
        }
        (scheme @ ("http" | "https"), Some(port)) => format!("{scheme}://{host}:{port}"),
        _ => return None,
    };
    Some((origin, uri.path().to_owned()))
}
