//! Requests to a forge: the token, paging, rate limits and errors.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::{HeaderMap, Request, Response, Uri};

use super::server::{ForgeKind, Server};
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::http::{self, retry_after};

/// The code of an error for content that the forge understood and would not take.
pub const REFUSED: &str = "forge_refused";

const TIMEOUT: Duration = Duration::from_secs(60);
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const ATTEMPTS: u32 = 4;
/// Of a hundred items each. A server that pages for ever must not hold up a job.
const MOST_PAGES: usize = 200;

/// Tells the user why nothing is happening.
pub type Say = Box<dyn Fn(&str) + Send + Sync>;

pub struct Api {
    agent: Agent,
    /// The root of the API.
    url: Uri,
    server: Server,
    token: Option<String>,
    say: Say,
}

/// A JSON string, or nothing: both forges send null for empty text.
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

impl Api {
    pub fn new(server: &Server, env: &Environment, say: Say) -> Result<Self> {
        let url = http::parse_url(&server.api).ok_or_else(|| {
            Error::new("forge_url", "the forge's API address is not an http or https URL")
                .hint("check GITHUB_API_URL, GH_HOST, CI_API_V4_URL and GITLAB_HOST")
        })?;
        let agent = http::agent(&url, env)?;
        Ok(Self { agent, url, server: server.clone(), token: server.token(env), say })
    }

    pub fn require_token(&self) -> Result<()> {
        let missing =
            || Error::new("forge_token", format!("there is no token for {}", self.server.host()));
        self.token.as_ref().map(drop).ok_or_else(|| missing().hint(self.server.token_hint()))
    }

    pub fn get(&self, path: &str) -> Result<Value> {
        Ok(self.call("GET", &self.url(path), None)?.into_body())
    }

    pub fn send(&self, method: &str, path: &str, body: &Value) -> Result<Value> {
        Ok(self.call(method, &self.url(path), Some(body))?.into_body())
    }

    /// The items of every page.
    pub fn list(&self, path: &str) -> Result<Vec<Value>> {
        let first = format!("{}?per_page=100", self.url(path));
        let (mut url, mut items) = (first.clone(), Vec::new());
        for _ in 0..MOST_PAGES {
            let (head, page) = self.call("GET", &url, None)?.into_parts();
            let Value::Array(page) = page else {
                return Err(self.failed("did not answer with a list"));
            };
            items.extend(page);
            let is_ours = |link: &str| {
                http::parse_url(link).is_some_and(|it| http::same_origin(&it, &self.url))
            };
            url = match (number(&head.headers, "x-next-page"), next_link(&head.headers)) {
                (Some(page), _) => format!("{first}&page={page}"),
                (None, Some(link)) if is_ours(link) => link.to_owned(),
                (None, Some(_)) => return Err(self.failed("put the next page on another host")),
                (None, None) => return Ok(items),
            };
        }
        Err(self.failed("sent too many pages"))
    }

    /// The `data` of the answer to a query.
    pub fn graphql(&self, query: &str, variables: Value) -> Result<Value> {
        let request = json!({"query": query, "variables": variables});
        let mut answer = self.call("POST", &self.server.graphql, Some(&request))?.into_body();
        if !answer["errors"][0].is_null() {
            return Err(self.failed(&format!("could not answer a query: {}", explanation(&answer))));
        }
        Ok(answer["data"].take())
    }

    fn url(&self, path: &str) -> String {
        format!("{}{path}", self.server.api)
    }

    /// A write is sent again only after a rate limit. After any other failure it may have happened.
    fn call(&self, method: &str, url: &str, body: Option<&Value>) -> Result<Response<Value>> {
        let only_reads = method == "GET" || url == self.server.graphql;
        let mut attempt = 0;
        loop {
            attempt += 1;
            let response = self.exchange(method, url, body)?;
            match rate_limit(&response) {
                Some(wait) if wait > LONGEST_WAIT || attempt == ATTEMPTS => {
                    return Err(self.limited(wait));
                }
                Some(wait) => {
                    (self.say)(&format!(
                        "Waiting {} s for the rate limit of {}",
                        wait.as_secs(),
                        self.server.host()
                    ));
                    std::thread::sleep(wait);
                }
                None if response.status().is_success() => return Ok(response),
                None if response.status().is_server_error() && only_reads && attempt < ATTEMPTS => {
                    std::thread::sleep(Duration::from_millis(250) * attempt);
                }
                None => return Err(self.rejected(&response)),
            }
        }
    }

    /// The agent follows no redirect, so the token reaches this URL alone.
    fn exchange(&self, method: &str, url: &str, body: Option<&Value>) -> Result<Response<Value>> {
        let mut request = Request::builder().method(method).uri(url);
        if self.server.kind == ForgeKind::GitHub {
            request = request.header("accept", "application/vnd.github+json");
            request = request.header("x-github-api-version", "2022-11-28");
        }
        request = match (&self.token, self.server.kind) {
            (Some(token), ForgeKind::GitHub) => {
                request.header("authorization", format!("Bearer {token}"))
            }
            (Some(token), ForgeKind::GitLab) => request.header("private-token", token),
            (None, _) => request,
        };
        let sent = match body {
            Some(body) => {
                self.run(request.header("content-type", "application/json").body(body.to_string()))
            }
            None => self.run(request.body(())),
        };
        let cannot_reach = |error| {
            Error::new("forge_unreachable", format!("cannot reach {}: {error}", self.server.host()))
                .hint("check the network, any proxy, and the token for stray characters")
        };
        let (head, mut body) = sent.map_err(cannot_reach)?.into_parts();
        let bytes = body.with_config().limit(64 << 20).read_to_vec().map_err(cannot_reach)?;
        Ok(Response::from_parts(head, serde_json::from_slice(&bytes).unwrap_or_default()))
    }

    fn run(
        &self,
        request: ureq::http::Result<Request<impl ureq::AsSendBody>>,
    ) -> Result<Response<ureq::Body>, ureq::Error> {
        self.agent.run(self.agent.configure_request(request?).timeout_global(Some(TIMEOUT)).build())
    }

    fn failed(&self, how: &str) -> Error {
        Error::new("forge_failed", format!("{} {how}", self.server.host()))
    }

    fn limited(&self, wait: Duration) -> Error {
        let hint = match self.token {
            Some(_) => format!("try again in {} min", wait.as_secs().div_ceil(60).max(1)),
            None => self.server.token_hint(),
        };
        Error {
            code: "forge_rate_limit",
            ..self.failed("says that the rate limit is used up").hint(hint)
        }
    }

    fn rejected(&self, response: &Response<Value>) -> Error {
        let mut said = explanation(response.body());
        if let Some(token) = &self.token {
            said = said.replace(token, "[token]");
        }
        let error = self
            .failed(format!("answered {}: {said}", response.status()).trim_end_matches([':', ' ']));
        match (response.status().as_u16(), &self.token) {
            (400 | 422, _) => Error { code: REFUSED, ..error },
            (300..400, _) => {
                error.hint("the project has moved: use its new URL, in the remote too")
            }
            (404, None) => error.hint(format!(
                "check the number; for a private project, {}",
                self.server.token_hint()
            )),
            (404, Some(_)) => {
                error.hint("check the number, and that the token may read the project")
            }
            (401, _) | (403, None) => error.hint(self.server.token_hint()),
            (403, Some(_)) => error.hint(
                "posting takes `pull-requests: write` on GitHub, or the `api` scope on GitLab",
            ),
            _ => error,
        }
    }
}

fn number(headers: &HeaderMap, name: &str) -> Option<u64> {
    headers.get(name)?.to_str().ok()?.trim().parse().ok()
}

fn next_link(headers: &HeaderMap) -> Option<&str> {
    let links = headers.get("link")?.to_str().ok()?.split('<');
    links
        .filter_map(|link| link.split_once('>'))
        .find(|(_, rel)| rel.contains("rel=\"next\""))
        .map(|it| it.0)
}

/// How long to wait, if this response is a rate limit. GitHub sends those as 403 too, and GraphQL as 200.
fn rate_limit(response: &Response<Value>) -> Option<Duration> {
    let (status, headers, body) = (response.status(), response.headers(), response.body());
    let is_certain = status == 429 || body["errors"][0]["type"] == "RATE_LIMITED";
    if !is_certain && status != 403 {
        return None;
    }
    let until_reset = || {
        if number(headers, "x-ratelimit-remaining")? > 0 {
            return None;
        }
        let reset = number(headers, "x-ratelimit-reset")?;
        let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_secs();
        Some(Duration::from_secs(reset.saturating_sub(now).max(1)))
    };
    let is_limit = is_certain || text(&body["message"]).contains("secondary rate");
    retry_after(headers).or_else(until_reset).or(is_limit.then_some(Duration::from_secs(60)))
}

/// What an error's body says. Its parts may be strings or objects.
fn explanation(body: &Value) -> String {
    let errors = body["errors"].as_array().into_iter().flatten();
    let parts =
        [&body["message"], &body["error"]].into_iter().chain(errors).filter(|it| !it.is_null());
    let words = |it: &Value| {
        it.as_str().or(it["message"].as_str()).map_or_else(|| it.to_string(), str::to_owned)
    };
    parts.map(words).collect::<Vec<_>>().join("; ").chars().take(400).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(status: u16, headers: &[(&str, &str)], body: Value) -> Option<u64> {
        let add = |response: ureq::http::response::Builder, &(name, value): &(&str, &str)| {
            response.header(name, value)
        };
        let response = headers.iter().fold(Response::builder().status(status), add);
        rate_limit(&response.body(body).unwrap()).map(|wait| wait.as_secs())
    }

    #[test]
    fn tells_a_rate_limit_from_a_refusal() {
        let used_up = [("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "5")];
        assert_eq!(wait(403, &[("retry-after", "7")], json!({})), Some(7));
        assert_eq!(wait(403, &used_up, json!({})), Some(1));
        assert_eq!(
            wait(403, &[], json!({"message": "You have exceeded a secondary rate limit"})),
            Some(60)
        );
        assert_eq!(wait(200, &[], json!({"errors": [{"type": "RATE_LIMITED"}]})), Some(60));
        assert_eq!(wait(403, &used_up[1..], json!({"message": "Resource not accessible"})), None);
        assert_eq!(wait(200, &used_up, json!([])), None);
    }
}
