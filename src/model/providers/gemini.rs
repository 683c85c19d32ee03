//! Google's `generateContent` API. It caches a shared prefix without being asked.

use serde_json::{Value, json};

use super::required_key;
use crate::config::Settings;
use crate::environment::Environment;
use crate::error::Result;
use crate::model::http::{
    Constraint, Dialect, Endpoint, HttpProvider, KeyHeader, PromptParts, Received, RequestForm,
    path_segment,
};
use crate::model::provider::{Call, Connection, items, text};
use crate::model::usage::{Tokens, count};
use crate::model::{Failure, FailureKind, keys};

pub const MODELS: [&str; 2] = ["gemini-4-hydrogen", "gemini-4-carbon"];
const URL: &str = "https://generativelanguage.googleapis.com";

pub fn connect(settings: &Settings, env: &Environment) -> Result<Connection> {
    let key = required_key("gemini", keys::GEMINI, settings, env)?;
    let endpoint = Endpoint::of_vendor(settings, env, "GOOGLE_GEMINI_BASE_URL", URL)?
        .without_suffix("/v1beta")
        .with_key(KeyHeader::Named("x-goog-api-key"), Some(key))?;
    let host = endpoint.host.clone();
    Ok(Connection::hosted(HttpProvider::new(endpoint, GenerateContent), "gemini", host, MODELS))
}

struct GenerateContent;

impl Dialect for GenerateContent {
    fn request(&self, call: &Call, form: RequestForm) -> (String, Value) {
        let prompt = PromptParts::new(call, form, true);
        let mut config = json!({"maxOutputTokens": form.max_output_tokens});
        if form.constraint != Constraint::Nothing {
            config["responseMimeType"] = json!("application/json");
        }
        if form.constraint == Constraint::Schema {
            config["responseJsonSchema"] = json!(call.request.schema);
        }
        if form.sends_effort && (call.effort_is_set || call.family().takes_effort()) {
            // Without the thoughts, a model that is thinking looks like one that has stalled.
            let level = call.effort.to_string().to_ascii_uppercase();
            config["thinkingConfig"] = json!({"thinkingLevel": level, "includeThoughts": true});
        }
        let mut body = json!({
            "contents": [{"role": "user", "parts": [{"text": prompt.user_text()}]}],
            "generationConfig": config,
        });
        if let Some(system) = prompt.system {
            body["systemInstruction"] = json!({"parts": [{"text": system}]});
        }
        let method = if form.streams { "streamGenerateContent?alt=sse" } else { "generateContent" };
        (format!("{}:{method}", model_path(&call.request.model)), body)
    }

    fn read(&self, event: &Value, received: &mut Received) {
        received.add_usage(&event["usageMetadata"]);
        let parts = items(event, "/candidates/0/content/parts");
        received.has_begun |= !parts.is_empty();
        let answer = parts.iter().filter(|part| part["thought"] != true);
        received.text.extend(answer.map(|part| text(part, "/text")));
        received.refusal += text(event, "/promptFeedback/blockReason");
        match text(event, "/candidates/0/finishReason") {
            "" | "FINISH_REASON_UNSPECIFIED" => {}
            reason => received.ending = Some(ending(reason)),
        }
    }

    fn tokens(&self, usage: &Value) -> Tokens {
        Tokens {
            input: count(usage, "/promptTokenCount"),
            cache_read: count(usage, "/cachedContentTokenCount"),
            output: count(usage, "/candidatesTokenCount") + count(usage, "/thoughtsTokenCount"),
            ..Tokens::default()
        }
    }

    fn model_page(&self, model: &str) -> Option<String> {
        Some(model_path(model))
    }
}

fn model_path(model: &str) -> String {
    format!("/v1beta/models/{}", path_segment(model.strip_prefix("models/").unwrap_or(model)))
}

fn ending(reason: &str) -> Result<(), Failure> {
    match reason {
        "STOP" => Ok(()),
        "MAX_TOKENS" | "CONTINUATION" => Err(Failure::cut_off()),
        "SAFETY"
        | "RECITATION"
        | "PROHIBITED_CONTENT"
        | "BLOCKLIST"
        | "SPII"
        | "ESCALATION"
        | "LANGUAGE"
        | "PUP_LIMITED_DISABLED" => Err(Failure::refused(reason)),
        "MALFORMED_RESPONSE" | "MALFORMED_FUNCTION_CALL" => {
            Err(Failure::new(FailureKind::Unavailable, "the model's answer was malformed"))
        }
        _ => Err(Failure::unknown_stop(reason)),
    }
}
