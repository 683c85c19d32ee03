//! What a server's error means. Gateways pass on any vendor's errors, so one reading serves all.

use std::time::Duration;

use serde_json::Value;

use super::http::blames_output_limit;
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
    "spending cap",
    "budget limit",
    "key limit exceeded",
    "budget_exceeded",
    "budget has been exceeded",
];
/// OpenRouter's 402 when requests that run at once reserve more than the balance.
const RESERVED_CREDIT: &[&str] = &["in_flight_budget"];
/// Vendors keep these quotas for each model. Gemini's is zero for a model with no free tier.
const QUOTA_USED_UP: &[&str] = &["perday", "per day", "per-day", "per_day", "daily", "limit: 0,"];
/// One request is above a whole minute's tokens, so waiting cannot help.
const ABOVE_RATE_LIMIT: &[&str] = &["request too large"];
const BAD_KEY: &[&str] =
    &["api_key_invalid", "api key not valid", "invalid_api_key", "authentication_error"];
/// The key is good, but not for this model, or there is no such model.
const UNKNOWN_MODEL: &[&str] = &[
    "model_not_found",
    "invalid model name",
    "not a valid model",
    "model identifier is invalid",
    "model_access_denied",
    "access to the model",
];
const OVERFLOW: &[&str] = &[
    "prompt is too long",
    "context_length_exceeded",
    "exceed_context_size",
    "exceeds the maximum number of tokens",
    "context length",
    "context size",
    "context window",
];
const FILTERED: &[&str] =
    &["content_filter", "content_policy", "moderation", "bio_policy", "cyber_policy"];
const CUT_OFF: &[&str] = &["reasoning_deadline_exceeded"];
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
        use FailureKind::*;
        let Self { host, model, .. } = self;
        let (kind, status) = (self.kind(), self.status());
        let says = |what: &str| Failure::new(kind, format!("{host} {what}"));
        let failure = match kind {
            Overflow if status == 429 => says("allows fewer tokens a minute than one request holds")
                .hint("set `context_window` below the account's token limit, or raise that limit"),
            Overflow => Failure::overflow(),
            CutOff => Failure::cut_off(),
            Refused => Failure::refused("a content filter stopped it"),
            BadKey => self.bad_key(),
            NoCredit => says("says that the account is out of credit or over its quota")
                .hint("add credit or raise the account's limit, or set `provider` to another"),
            QuotaUsedUp => says(&format!("says that the quota for `{model}` is used up"))
                .hint("set `fallback_model`, or `model` and `top_model`, to one with quota left"),
            UnknownModel => says(&format!("does not know the model `{model}` (HTTP {status})"))
                .hint("check `model`, `top_model`, `provider` and `base_url` with `git review config`"),
            Misconfigured => {
                says(&format!("redirects (HTTP {status}), and code and keys never follow"))
                    .hint("set `base_url` to the final address")
            }
            RateLimited => says("is limiting the rate of requests")
                .hint("try again later, lower `jobs`, or set `fallback_model`"),
            Unavailable => says(&format!("is failing (HTTP {status})"))
                .quoting(self.detail())
                .hint("try again later, or set `fallback_model`"),
            _ => says(&format!("rejected the request (HTTP {status})"))
                .quoting(self.detail())
                .hint(if blames_output_limit(self.detail()) {
                    "set `max_output_tokens` to what the model allows"
                } else {
                    "check `provider` and `model`; if a gateway wants a header, set `headers`"
                }),
        };
        Failure { retry_after: self.retry_delay(), ..failure }
    }

    fn kind(&self) -> FailureKind {
        let (status, body) = (self.status(), self.body.to_string().to_lowercase());
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| body.contains(phrase));
        match status {
            300..400 => FailureKind::Misconfigured,
            ..500 if mentions(UNKNOWN_MODEL) => FailureKind::UnknownModel,
            ..500 if mentions(RESERVED_CREDIT) => FailureKind::RateLimited,
            401 => FailureKind::BadKey,
            402 => FailureKind::NoCredit,
            ..500 if mentions(NO_CREDIT) => FailureKind::NoCredit,
            200 | 429 if mentions(ABOVE_RATE_LIMIT) => FailureKind::Overflow,
            429 if mentions(QUOTA_USED_UP) => FailureKind::QuotaUsedUp,
            429 => FailureKind::RateLimited,
            413 => FailureKind::Overflow,
            _ if mentions(OVERFLOW) => FailureKind::Overflow,
            _ if mentions(CUT_OFF) => FailureKind::CutOff,
            ..500 if mentions(BAD_KEY) => FailureKind::BadKey,
            ..500 if mentions(FILTERED) => FailureKind::Refused,
            404 => FailureKind::UnknownModel,
            403 => FailureKind::BadKey,
            200 if mentions(RATE_LIMITED) => FailureKind::RateLimited,
            200 if mentions(&["invalid_request", "invalid_prompt"]) => FailureKind::Rejected,
            200 | 408 | 409 | 500.. => FailureKind::Unavailable,
            _ => FailureKind::Rejected,
        }
    }

    /// An error under status 200 may carry the real status as its code.
    fn status(&self) -> u16 {
        match self.body["error"]["code"].to_string().trim_matches('"').parse() {
            Ok(code @ 400..600) if self.status == 200 => code,
            _ => self.status,
        }
    }

    /// With a 401 some servers repeat a part of the key, so only a 403's reason is shown.
    fn bad_key(&self) -> Failure {
        let Self { host, status, .. } = self;
        let (message, hint) = match self.key_source {
            Some(source) => (
                format!("{host} refused the key in {source} (HTTP {status})"),
                format!(
                    "correct {source} (a gateway may also want `headers`), then run `git review doctor`"
                ),
            ),
            None => (
                format!("{host} wants a key (HTTP {status})"),
                "give it in GIT_REVIEW_API_KEY, `api_key_command` or `headers`".to_owned(),
            ),
        };
        let reason = if *status == 403 { self.detail() } else { "" };
        Failure::new(FailureKind::BadKey, message).quoting(reason).hint(hint)
    }

    /// A proxy's page of HTML says no more than its status.
    fn detail(&self) -> &str {
        let places = ["/error/message", "/error", "/message", "/detail", "/0/error/message", ""];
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
                QuotaUsedUp,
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
            (402, json!({"metadata": {"reason": "in_flight_budget_exhausted"}}), RateLimited),
            (403, json!({"message": "Budget limit exceeded (monthly limit)"}), NoCredit),
            (400, json!({"type": "budget_exceeded"}), NoCredit),
            (429, json!({"message": "The project exceeded its monthly spending cap."}), NoCredit),
            (429, json!({"message": "Quota exceeded, limit: 0, model: m"}), QuotaUsedUp),
            (
                429,
                json!({"message": "Request too large for m (TPM): Limit 3, Requested 4"}),
                Overflow,
            ),
            (429, json!({"message": "Rate limit reached (TPM): Limit 5, Used 3"}), RateLimited),
            (400, json!({"code": "bio_policy"}), Refused),
            (200, json!({"code": "reasoning_deadline_exceeded"}), CutOff),
            (400, json!({"message": "Invalid model name passed in model=m"}), UnknownModel),
            (401, json!({"type": "key_model_access_denied"}), UnknownModel),
            (200, json!({"code": "429"}), RateLimited),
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
