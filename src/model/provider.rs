//! What a `Client` needs from a provider.

use std::sync::Arc;

use serde_json::Value;

use super::family::ModelFamily;
use super::program::CancelHandle;
use super::stall::Heartbeat;
use super::usage::Tokens;
use super::{Failure, Request, outline};
use crate::config::Effort;

pub trait Provider: Send + Sync {
    /// Sends one request and blocks until it is answered. Retrying is the client's business.
    fn send(&self, call: &Call) -> Result<ProviderReply, Failure>;

    /// Checks what can be checked without sending a prompt or spending anything.
    fn check(&self, _model: &str) -> Result<(), Failure> {
        Ok(())
    }

    /// Whether a prefix is in the cache only once the first answer to it has begun.
    fn caches_after_first_token(&self, _model: &str) -> bool {
        false
    }
}

/// One attempt at a request.
pub struct Call<'a> {
    pub request: &'a Request,
    pub max_output_tokens: usize,
    pub effort: Effort,
    /// Whether the user chose the effort, so that even a model not known to take one gets it.
    pub effort_is_set: bool,
    pub heartbeat: &'a Heartbeat,
    pub on_first_token: &'a dyn Fn(),
    pub cancel: &'a CancelHandle,
}

impl Call<'_> {
    pub fn family(&self) -> ModelFamily {
        ModelFamily::of(&self.request.model)
    }

    /// The user's message, the shared part first.
    pub fn prompt(&self) -> String {
        paragraphs(&[&self.request.shared, &self.request.tail])
    }

    /// The same, for a model that is never shown the schema itself. The description follows the
    /// shared text, so that requests with other schemas still have that text as their prefix.
    pub fn prompt_with_outline(&self) -> String {
        let outline = outline::describe(&self.request.schema);
        paragraphs(&[&self.request.shared, &outline, &self.request.tail])
    }
}

pub fn paragraphs(parts: &[&str]) -> String {
    parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// A request that the model worked on, and that is therefore billed.
pub struct ProviderReply {
    pub text: Result<String, Failure>,
    /// All zero if the provider did not say; the client then estimates.
    pub tokens: Tokens,
}

/// A string in a provider's reply, by JSON pointer; empty if it is missing.
pub fn text<'a>(reply: &'a Value, pointer: &str) -> &'a str {
    reply.pointer(pointer).and_then(Value::as_str).unwrap_or("")
}

/// A list in a provider's reply, by JSON pointer; empty if it is missing.
pub fn items<'a>(reply: &'a Value, pointer: &str) -> &'a [Value] {
    reply.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// A provider that is ready for use, and its defaults for what the settings leave open.
pub struct Connection {
    pub provider: Arc<dyn Provider>,
    pub name: &'static str,
    pub host: String,
    pub model: String,
    /// `None` is the standard model, whichever that turns out to be.
    pub top_model: Option<String>,
    pub local: bool,
    pub context_window: usize,
    pub max_output_tokens: usize,
    /// How many requests a server of one's own works on at once.
    pub slots: Option<usize>,
}

impl Connection {
    /// A vendor's models. Most have a larger window, but cost more and read worse beyond this one.
    pub fn hosted(
        provider: impl Provider + 'static,
        name: &'static str,
        host: impl Into<String>,
        [model, top_model]: [&str; 2],
    ) -> Self {
        Self {
            provider: Arc::new(provider),
            name,
            host: host.into(),
            model: model.to_owned(),
            top_model: Some(top_model.to_owned()),
            local: false,
            context_window: 200_000,
            max_output_tokens: 32_000,
            slots: None,
        }
    }

    /// One model of which nothing is known but its name.
    pub fn custom(
        provider: impl Provider + 'static,
        name: &'static str,
        host: impl Into<String>,
        model: &str,
    ) -> Self {
        Self {
            top_model: None,
            context_window: 128_000,
            max_output_tokens: 8_192,
            ..Self::hosted(provider, name, host, [model; 2])
        }
    }
}
