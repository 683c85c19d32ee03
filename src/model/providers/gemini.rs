//! Google's `generateContent` API. It caches a shared prefix without being asked.

use serde_json::{Value, json};

use super::{base_url, required_key};
use crate::config::Settings;
use crate::environment::Environment;
use crate::error::Result;
use crate::model::http::Endpoint;
use crate::model::provider::{Call, Connection, Provider, ProviderReply, items, text};
use crate::model::usage::{Tokens, count};
use crate::model::{Failure, FailureKind, keys};

pub const MODELS: [&str; 2] = ["gemini-4-hydrogen", "gemini-4-carbon"];

pub fn connect(settings: &Settings, env: &Environment) -> Result<Connection> {
    let key = required_key("gemini", keys::GEMINI, settings, env)?;
    let url = base_url(
        settings,
        env,
        "GOOGLE_GEMINI_BASE_URL",
        "https://generativelanguage.googleapis.com",
    );
    let endpoint =
        Endpoint::new(url, env)?.without_suffix("/v1beta").key("x-goog-api-key", &key)?;
    let host = endpoint.host.clone();
    Ok(Connection::hosted(Gemini { endpoint }, "gemini", host, MODELS))
}

struct Gemini {
    endpoint: Endpoint,
}

impl Provider for Gemini {
    fn send(&self, call: &Call) -> Result<ProviderReply, Failure> {
        let body = json!({
            "systemInstruction": {"parts": [{"text": call.request.system}]},
            "contents": [{"role": "user", "parts": [{"text": call.prompt()}]}],
            "generationConfig": {
                "maxOutputTokens": call.max_output_tokens,
                "responseMimeType": "application/json",
                "responseJsonSchema": call.request.schema,
            },
        });
        let path = format!("{}:generateContent", model_path(&call.request.model));
        let reply = self.endpoint.post_json(&path, &body, call)?;
        let usage = &reply["usageMetadata"];
        let tokens = Tokens {
            input: count(usage, "/promptTokenCount"),
            cache_read: count(usage, "/cachedContentTokenCount"),
            output: count(usage, "/candidatesTokenCount") + count(usage, "/thoughtsTokenCount"),
            ..Tokens::default()
        };
        Ok(ProviderReply { text: answer(&reply), tokens })
    }

    fn check(&self, model: &str) -> Result<(), Failure> {
        self.endpoint.look_up(&model_path(model), model).map(drop)
    }
}

/// A repository may name the model, so the name must not be able to change the rest of the URL.
fn model_path(model: &str) -> String {
    const UNSAFE: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    let id = model.strip_prefix("models/").unwrap_or(model);
    format!("/v1beta/models/{}", percent_encoding::utf8_percent_encode(id, UNSAFE))
}

fn answer(reply: &Value) -> Result<String, Failure> {
    if let Some(reason) = reply["promptFeedback"]["blockReason"].as_str() {
        return Err(Failure::refused(reason));
    }
    match text(reply, "/candidates/0/finishReason") {
        "STOP" => {
            let parts = items(reply, "/candidates/0/content/parts").iter();
            Ok(parts
                .filter(|part| part["thought"] != true)
                .map(|part| text(part, "/text"))
                .collect())
        }
        "MAX_TOKENS" | "CONTINUATION" => Err(Failure::cut_off()),
        reason @ ("SAFETY" | "RECITATION" | "PROHIBITED_CONTENT" | "BLOCKLIST" | "SPII") => {
            Err(Failure::refused(reason))
        }
        "MALFORMED_RESPONSE" | "MALFORMED_FUNCTION_CALL" => {
            Err(Failure::new(FailureKind::Unavailable, "the model's answer was malformed"))
        }
        reason => Err(Failure::unknown_stop(reason)),
    }
}
