//! What a server's error means. Gateways pass on any vendor's errors, so one reading serves all.

use std::time::Duration;

use serde_json::Value;

use super::provider::{items, text};
use super::{Failure, FailureKind};

const NO_CREDIT: &[&str] = &[
    "insufficient_quota",
    "credit_balance_exhausted",
    "spend_limit",
    "usage_limit",
    "billing_error",
    "credit balance",
    "usage limit",
];
/// In Gemini's ids for quotas that return only the next day.
const DAILY: &[&str] = &["perday", "daily"];
const BAD_KEY: &[&str] =
    &["api_key_invalid", "api key not valid", "invalid_api_key", "authentication_error"];
const OVERFLOW: &[&str] = &[
    "prompt is too long",
    "context_length_exceeded",
    "exceed_context_size",
    "exceeds the maximum number of tokens",
    "context length",
    "context size",
    "context window",
];
const FILTERED: &[&str] = &["content_filter", "moderation"];
const RATE_LIMITED: &[&str] = &["rate_limit", "slow_down", "resource_exhausted"];

/// An error as a server or a vendor's program reported it.
pub struct Rejection<'a> {
    /// 200 for an error inside a response that began well.
    pub status: u16,
    pub body: &'a Value,
    pub model: &'a str,
    pub host: &'a str,
    pub key_source: Option<&'static str>,
}

impl Rejection<'_> {
    pub fn failure(&self) -> Failure {
        use FailureKind as Kind;
        let Self { host, model, .. } = self;
        let (kind, status) = (self.kind(), self.status());
        let says = |what: &str| Failure::new(kind, format!("{host} {what}"));
        let failure = match kind {
            Kind::Overflow => Failure::overflow(),
            Kind::Refused => Failure::refused("a content filter stopped it"),
            Kind::BadKey => self.bad_key(),
            Kind::NoCredit => says("says that the account is out of credit or over its quota")
                .hint("add credit or raise the account's limit, or choose another --provider"),
            Kind::UnknownModel => {
                says(&format!("does not know the model `{model}` (HTTP {status})"))
                    .hint("check `model`, `top_model` and `base_url` with `git review config`")
            }
            Kind::Misconfigured => {
                says(&format!("redirects (HTTP {status}), and code and keys never follow"))
                    .hint("set `base_url` to the final address")
            }
            Kind::RateLimited => says("is limiting the rate of requests")
                .hint("try again later, or with fewer --jobs"),
            Kind::Unavailable => says(&format!("is failing (HTTP {status})"))
                .quoting(self.detail())
                .hint("try again later, or set `fallback_model`"),
            _ => says(&format!("rejected the request (HTTP {status})")).quoting(self.detail()),
        };
        Failure { retry_after: self.retry_delay(), ..failure }
    }

    fn kind(&self) -> FailureKind {
        let (status, body) = (self.status(), self.body.to_string().to_lowercase());
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| body.contains(phrase));
        match status {
            300..400 => FailureKind::Misconfigured,
            401 => FailureKind::BadKey,
            402 => FailureKind::NoCredit,
            ..500 if mentions(NO_CREDIT) => FailureKind::NoCredit,
            429 if mentions(DAILY) => FailureKind::NoCredit,
            429 => FailureKind::RateLimited,
            413 => FailureKind::Overflow,
            _ if mentions(OVERFLOW) => FailureKind::Overflow,
            ..500 if mentions(BAD_KEY) => FailureKind::BadKey,
            ..500 if mentions(FILTERED) => FailureKind::Refused,
            ..500 if status == 404 || mentions(&["model_not_found"]) => FailureKind::UnknownModel,
            403 => FailureKind::BadKey,
            200 if mentions(RATE_LIMITED) => FailureKind::RateLimited,
            200 if mentions(&["invalid_request", "invalid_prompt"]) => FailureKind::Rejected,
            200 | 408 | 409 | 500.. => FailureKind::Unavailable,
            _ => FailureKind::Rejected,
        }
    }

    /// An error under status 200 may carry the real status as its code.
    fn status(&self) -> u16 {
        let code = self.body["error"]["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        code.filter(|code| self.status == 200 && (400..600).contains(code)).unwrap_or(self.status)
    }

    /// With a 401 some servers repeat a part of the key, so only a 403's reason is shown.
    fn bad_key(&self) -> Failure {
        let Self { host, status, .. } = self;
        let (message, hint) = match self.key_source {
            Some(source) => (
                format!("{host} refused the key in {source} (HTTP {status})"),
                format!("set {source} to a valid key, then run `git review doctor`"),
            ),
            None => (
                format!("{host} wants a key (HTTP {status})"),
                "set GIT_REVIEW_API_KEY to the key for this server".to_owned(),
            ),
        };
        let reason = if *status == 403 { self.detail() } else { "" };
        Failure::new(FailureKind::BadKey, message).quoting(reason).hint(hint)
    }

    /// A proxy's page of HTML says no more than its status.
    fn detail(&self) -> &str {
        let places = ["/error/message", "/error", "/message", "/detail", ""];
        let mut said = places.into_iter().map(|pointer| text(self.body, pointer).trim());
        said.find(|detail| !detail.is_empty() && !detail.starts_with('<')).unwrap_or("")
    }

    /// Gemini puts its delay in the body.
    fn retry_delay(&self) -> Option<Duration> {
        let mut details = items(self.body, "/error/details").iter();
        details.find_map(|detail| {
            crate::http::delay(text(detail, "/retryDelay").strip_suffix('s')?.parse().ok()?)
        })
    }
}

#[cfg(test)]
mod tests {
    use FailureKind::*;
    use serde_json::json;

    use super::*;

    fn read(status: u16, error: Value) -> Failure {
        let body = json!({"error": error});
        Rejection { status, body: &body, model: "m", host: "h", key_source: Some("KEY") }.failure()
    }

    #[test]
    fn each_vendors_errors_are_told_apart() {
        for (status, error, kind) in [
            (
                429,
                json!({"type": "rate_limit_error", "details": {"error_code": "org_spend_limit_reached"}}),
                NoCredit,
            ),
            (
                429,
                json!({"type": "rate_limit_error", "details": {"error_code": "ramp_limit_exceeded"}}),
                RateLimited,
            ),
            (400, json!({"message": "Your credit balance is too low"}), NoCredit),
            (400, json!({"message": "You have reached your specified API usage limits"}), NoCredit),
            (400, json!({"message": "prompt is too long: 9 tokens > 8 maximum"}), Overflow),
            (529, json!({"type": "overloaded_error"}), Unavailable),
            (200, json!({"type": "overloaded_error"}), Unavailable),
            (429, json!({"type": "insufficient_quota"}), NoCredit),
            (429, json!({"code": "project_spend_limit_exceeded"}), NoCredit),
            (429, json!({"code": "organization_usage_limit_exceeded"}), NoCredit),
            (429, json!({"code": "slow_down"}), RateLimited),
            (400, json!({"code": "context_length_exceeded"}), Overflow),
            (403, json!({"code": "model_not_found"}), UnknownModel),
            (400, json!({"code": "content_filter"}), Refused),
            (
                429,
                json!({"details": [{"violations": [{"quotaId": "RequestsPerDayPerProject"}]}]}),
                NoCredit,
            ),
            (
                429,
                json!({"details": [{"violations": [{"quotaId": "RequestsPerMinute"}]}]}),
                RateLimited,
            ),
            (400, json!({"message": "API key not valid. Please pass a valid API key."}), BadKey),
            (400, json!({"type": "exceed_context_size_error"}), Overflow),
            (500, json!({"message": "Context size has been exceeded."}), Overflow),
            (404, json!("model 'm' not found"), UnknownModel),
            (200, json!({"code": 402, "message": "Insufficient credits"}), NoCredit),
            (307, json!(null), Misconfigured),
            (422, json!("no"), Rejected),
        ] {
            assert_eq!(read(status, error.clone()).kind, kind, "{status} {error}");
        }
    }

    #[test]
    fn geminis_delay_is_read_from_the_body() {
        let gemini = read(429, json!({"details": [{}, {"retryDelay": "34s"}]}));
        assert_eq!(gemini.retry_after, Some(Duration::from_secs(34)));
    }
}
