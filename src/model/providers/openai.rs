//! OpenAI's Responses API, at OpenAI or at Azure.

use serde_json::{Value, json};

use super::{missing_model, required_key, same_server};
use crate::config::Settings;
use crate::environment::Environment;
use crate::error::Result;
use crate::http::parse_url;
use crate::model::Failure;
use crate::model::family::ModelFamily;
use crate::model::http::{
    Constraint, Dialect, Endpoint, HttpProvider, KeyHeader, PromptParts, Received, RequestForm,
    path_segment,
};
use crate::model::keys::{self, ApiKey};
use crate::model::provider::{Call, Connection, items, text};
use crate::model::usage::{Tokens, count};

pub const MODELS: [&str; 2] = ["gpt-6.2-sol", "gpt-6.2-astra"];
pub const AZURE_ENDPOINT: &str = "AZURE_OPENAI_ENDPOINT";

pub fn connect(settings: &Settings, env: &Environment) -> Result<Connection> {
    if let Some(url) = azure_url(settings, env) {
        return connect_to_azure(url, settings, env);
    }
    let key = required_key("openai", keys::OPENAI, settings, env)?;
    let endpoint =
        Endpoint::of_vendor(settings, env, "OPENAI_BASE_URL", "https://api.openai.com/v1")?
            .with_key(KeyHeader::Bearer, Some(key))?;
    let prefix = if endpoint.path().is_empty() { "/v1" } else { "" };
    let host = endpoint.host.clone();
    let provider = HttpProvider::new(endpoint, Responses { prefix, azure: false });
    Ok(Connection::hosted(provider, "openai", host, MODELS))
}

/// Azure's variable counts unless the only key at hand is OpenAI's.
fn azure_url<'a>(settings: &'a Settings, env: &'a Environment) -> Option<&'a str> {
    let from_variable = env.var(AZURE_ENDPOINT);
    let has = |variables| ApiKey::in_environment(env, variables).is_some();
    match settings.base_url.as_deref() {
        Some(url) => {
            let at_azure = parse_url(url)?.host()?.ends_with(".azure.com");
            (at_azure || from_variable.is_some_and(|other| same_server(url, other))).then_some(url)
        }
        None if has(keys::OPENAI) && !has(keys::AZURE) => None,
        None => from_variable,
    }
}

fn connect_to_azure(url: &str, settings: &Settings, env: &Environment) -> Result<Connection> {
    let key = required_key("openai (at Azure)", keys::AZURE, settings, env)?;
    let deployment = settings
        .model
        .as_deref()
        .ok_or_else(|| missing_model("Azure needs a deployment's name"))?;
    // A command may print a token or a key, and Azure's v1 API takes either as a bearer.
    let header = match key.source {
        "AZURE_OPENAI_AD_TOKEN" | "api_key_command" => KeyHeader::Bearer,
        _ => KeyHeader::Named("api-key"),
    };
    let endpoint = Endpoint::new(url, settings, env)?
        .without_suffix("/v1")
        .without_suffix("/openai")
        .with_key(header, Some(key))?;
    let host = endpoint.host.clone();
    let provider = HttpProvider::new(endpoint, Responses { prefix: "/openai/v1", azure: true });
    Ok(Connection {
        max_output_tokens: 16_000,
        ..Connection::custom(provider, "openai", host, deployment)
    })
}

struct Responses {
    prefix: &'static str,
    azure: bool,
}

impl Dialect for Responses {
    fn request(&self, call: &Call, form: RequestForm) -> (String, Value) {
        let request = call.request;
        let prompt = PromptParts::new(call, form, true);
        let mark = if request.prefix_reused { cache_mark(call, form) } else { None };
        let mut body = json!({
            "model": request.model,
            "store": false,
            "stream": form.streams,
            "max_output_tokens": form.max_output_tokens,
            "input": [{"role": "user", "content": prompt.user_blocks("input_text", mark)}],
        });
        if let Some(system) = prompt.system {
            body["instructions"] = json!(system);
        }
        match form.constraint {
            Constraint::Schema => {
                body["text"]["format"] = json!({
                    "type": "json_schema", "name": request.schema_name,
                    "schema": request.schema, "strict": true,
                });
            }
            Constraint::AnyJson => body["text"]["format"] = json!({"type": "json_object"}),
            Constraint::Nothing => {}
        }
        if form.sends_effort && (call.effort_is_set || call.family().takes_effort()) {
            body["reasoning"] = json!({"effort": call.effort});
        }
        drop_automatic_breakpoint(&mut body, call, form);
        (format!("{}/responses", self.prefix), body)
    }

    fn read(&self, event: &Value, received: &mut Received) {
        match text(event, "/type") {
            // `response.created` comes before the prompt has been read, and this after.
            "response.output_item.added" => received.has_begun = true,
            "response.output_text.delta" => received.text += text(event, "/delta"),
            "response.completed" | "response.incomplete" | "response.failed" => {
                read_response(&event["response"], received);
            }
            "" if event["status"].is_string() => read_response(event, received),
            _ => {}
        }
    }

    fn tokens(&self, usage: &Value) -> Tokens {
        Tokens {
            input: count(usage, "/input_tokens"),
            cache_read: count(usage, "/input_tokens_details/cached_tokens"),
            cache_write: count(usage, "/input_tokens_details/cache_write_tokens"),
            output: count(usage, "/output_tokens"),
            cost_usd: None,
        }
    }

    fn model_page(&self, model: &str) -> Option<String> {
        // Azure lists models, not deployments, so there only the key is checked.
        let name = if self.azure { String::new() } else { format!("/{}", path_segment(model)) };
        Some(format!("{}/models{name}", self.prefix))
    }

    fn caches_after_first_token(&self, model: &str) -> bool {
        ModelFamily::of(model).needs_cache_mark()
    }
}

/// The field that ends a prefix for the cache in OpenAI's two dialects, if the model needs one.
pub fn cache_mark(call: &Call, form: RequestForm) -> Option<(&'static str, Value)> {
    match call.family() {
        _ if !form.marks_cache => None,
        ModelFamily::Claude => Some(super::anthropic::cache_mark()),
        family if family.caches_by_breakpoints() => {
            Some(("prompt_cache_breakpoint", json!({"mode": "explicit"})))
        }
        _ => None,
    }
}

/// It would pay to cache a tail that never comes again.
pub fn drop_automatic_breakpoint(body: &mut Value, call: &Call, form: RequestForm) {
    if form.marks_cache && call.family().caches_by_breakpoints() {
        body["prompt_cache_options"] = json!({"mode": "explicit"});
    }
}

/// The finished response. Its text replaces the streamed one, which may include commentary.
fn read_response(response: &Value, received: &mut Received) {
    let is_answer = |item: &&Value| item["type"] == "message" && item["phase"] != "commentary";
    let messages = items(response, "/output").iter().filter(is_answer);
    let parts: Vec<_> = messages.flat_map(|message| items(message, "/content")).collect();
    if !parts.is_empty() {
        received.text = parts.iter().map(|part| text(part, "/text")).collect();
        received.refusal = parts.iter().map(|part| text(part, "/refusal")).collect();
    }
    received.add_usage(&response["usage"]);
    received.is_over = true;
    let reason = text(response, "/incomplete_details/reason");
    received.ending = Some(match (text(response, "/status"), reason) {
        ("completed", _) => Ok(()),
        (_, "max_output_tokens" | "reasoning_deadline_exceeded") => Err(Failure::cut_off()),
        (_, "content_filter" | "bio_policy" | "cyber_policy") => Err(Failure::refused(reason)),
        (status, "") | (_, status) => Err(Failure::unknown_stop(status)),
    });
}
