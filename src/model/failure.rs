//! Why a request got no usable answer.

use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// The prompt does not fit the model's window, or a whole minute's token limit. The caller splits the work.
    Overflow,
    /// The answer ran into the output limit. The caller splits the work.
    CutOff,
    /// The answer was not what the schema asks for.
    Unreadable,
    /// The model, or a filter in front of it, declined to answer.
    Refused,
    /// The provider failed in a way that sending the same request again would not change.
    Rejected,
    UnknownModel,
    /// This model's quota will not return in time, though another model's may be left.
    QuotaUsedUp,
    BadKey,
    NoCredit,
    /// No request can work until the user changes a setting.
    Misconfigured,
    RateLimited,
    /// A server error or a broken connection.
    Unavailable,
    Unreachable,
    Deadline,
    OverBudget,
}

impl FailureKind {
    /// Whether every other request would fail too, whatever its model.
    pub(super) fn stops_everything(self) -> bool {
        matches!(self, Self::BadKey | Self::NoCredit | Self::Misconfigured)
    }

    /// Whether the same request might be answered by another model.
    pub(super) fn is_worth_a_fallback(self) -> bool {
        self.is_transient()
            || matches!(self, Self::UnknownModel | Self::QuotaUsedUp | Self::Refused)
    }

    /// How often one request is sent while it fails like this.
    pub(super) fn attempts(self) -> u32 {
        match self {
            Self::RateLimited => 6,
            Self::Unavailable | Self::Unreachable => 3,
            _ => 1,
        }
    }

    pub(super) fn is_transient(self) -> bool {
        self.attempts() > 1
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub kind: FailureKind,
    /// The same words for the same cause, so that a report can say them once.
    pub message: String,
    pub hint: Option<String>,
    /// How long the server asked us to wait.
    pub(super) retry_after: Option<Duration>,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None, retry_after: None }
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Adds what the server or program said, if it said anything.
    pub(super) fn quoting(mut self, detail: &str) -> Self {
        if !detail.trim().is_empty() {
            self.message = format!("{}: {}", self.message, detail.trim());
        }
        self
    }

    pub(super) fn overflow() -> Self {
        Self::new(FailureKind::Overflow, "the request does not fit the model's context window")
            .hint(
                "set `context_window` to the model's real window, or use a model with a larger one",
            )
    }

    pub(super) fn cut_off() -> Self {
        Self::new(FailureKind::CutOff, "the model's answer was cut off at its output limit")
            .hint("raise `max_output_tokens`, or lower `effort`")
    }

    pub(super) fn unreadable() -> Self {
        Self::new(FailureKind::Unreadable, "the model's answer was not the JSON that was asked for")
            .hint("set `model` to one that can follow a JSON schema")
    }

    pub(super) fn refused(reason: &str) -> Self {
        Self::new(FailureKind::Refused, "the model declined to answer")
            .quoting(reason)
            .hint("set `fallback_model` to a model that takes over in such a case")
    }

    /// A stop reason that is not known to be good may mean half an answer.
    pub(super) fn unknown_stop(reason: &str) -> Self {
        let reason = if reason.is_empty() { "none given" } else { reason };
        Self::new(FailureKind::Rejected, "the model stopped for an unknown reason").quoting(reason)
    }

    pub(super) fn deadline() -> Self {
        Self::new(FailureKind::Deadline, "the model did not answer before the deadline")
            .hint("raise `timeout` (for a push, `hook.timeout`); finished work is not sent again")
    }

    pub fn over_budget(max_cost: f64) -> Self {
        let message =
            format!("the next request would pass the spending limit (max_cost, ${max_cost})");
        Self::new(FailureKind::OverBudget, message)
            .hint("raise `max_cost`; finished work is not sent again")
    }

    pub(super) fn over_background_limit() -> Self {
        let message = "the next request would pass today's limit for background reviews \
            (hook.background_daily_cost)";
        Self::new(FailureKind::OverBudget, message).hint("the push will review the rest")
    }
}
