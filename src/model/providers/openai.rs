//! OpenAI's Responses API, at OpenAI or at Azure.

use serde_json::{Value, json};

use super::{base_url, missing_model, required_key};
use crate::config::Settings;
use crate::environment::Environment;
use crate::error::Result;
use crate::model::Failure;
use crate::model::http::Endpoint;
use crate::model::keys::{self, Key};
use crate::model::provider::{Call, Connection, Provider, ProviderReply, items, text};
use crate::model::usage::{Tokens, count};

pub const MODELS: [&str; 2] = ["gpt-6.2-sol", "gpt-6.2-astra"];
pub const AZURE_ENDPOINT: &str = "AZURE_OPENAI_ENDPOINT";

pub fn connect(settings: &Settings, env: &Environment) -> Result<Connection> {
    if let Some(url) = azure_url(settings, env) {
        return connect_to_azure(url, settings, env);
    }
    let key = required_key("openai", keys::OPENAI, settings, env)?;
    let url = base_url(settings, env, "OPENAI_BASE_URL", "https://api.openai.com/v1");
    let endpoint = Endpoint::new(url, env)?.bearer(Some(&key))?;
    let (host, prefix) = (endpoint.host.clone(), if endpoint.has_path() { "" } else { "/v1" });
    Ok(Connection::hosted(OpenAi { endpoint, prefix, azure: false }, "openai", host, MODELS))
}

/// Azure's variable counts unless the only key at hand is OpenAI's.
fn azure_url<'a>(settings: &'a Settings, env: &'a Environment) -> Option<&'a str> {
    let endpoint = env.var(AZURE_ENDPOINT).map(|url| url.trim_end_matches('/'));
    if let Some(url) = settings.base_url.as_deref() {
        let host = url.split('/').nth(2).unwrap_or("");
        let same = endpoint.is_some_and(|endpoint| endpoint.split('/').nth(2) == Some(host));
        return (same || host.ends_with(".azure.com")).then_some(url);
    }
    let has = |variables| Key::in_environment(env, variables).is_some();
    endpoint.filter(|_| has(keys::AZURE) || !has(keys::OPENAI))
}

fn connect_to_azure(url: &str, settings: &Settings, env: &Environment) -> Result<Connection> {
    let key = required_key("openai (at Azure)", keys::AZURE, settings, env)?;
    let deployment = settings
        .model
        .as_deref()
        .ok_or_else(|| missing_model("Azure needs a deployment's name"))?;
    let endpoint = Endpoint::new(url, env)?.without_suffix("/v1").without_suffix("/openai");
    let endpoint = match key.source {
        "AZURE_OPENAI_AD_TOKEN" => endpoint.bearer(Some(&key))?,
        _ => endpoint.key("api-key", &key)?,
    };
    let host = endpoint.host.clone();
    let provider = OpenAi { endpoint, prefix: "/openai/v1", azure: true };
    Ok(Connection {
        max_output_tokens: 16_000,
        ..Connection::custom(provider, "openai", host, deployment)
    })
}

struct OpenAi {
    endpoint: Endpoint,
    prefix: &'static str,
    azure: bool,
}

impl Provider for OpenAi {
    fn send(&self, call: &Call) -> Result<ProviderReply, Failure> {
        let path = format!("{}/responses", self.prefix);
        let reply = self.endpoint.post_json(&path, &body(call), call)?;
        let tokens = Tokens {
            input: count(&reply, "/usage/input_tokens"),
            cache_read: count(&reply, "/usage/input_tokens_details/cached_tokens"),
            cache_write: count(&reply, "/usage/input_tokens_details/cache_write_tokens"),
            output: count(&reply, "/usage/output_tokens"),
            cost_usd: None,
        };
        Ok(ProviderReply { text: answer(&reply), tokens })
    }

    fn check(&self, model: &str) -> Result<(), Failure> {
        // Azure lists models, not deployments, so there only the key is checked.
        let name = if self.azure { String::new() } else { format!("/{model}") };
        self.endpoint.look_up(&format!("{}/models{name}", self.prefix), model).map(drop)
    }
}

fn body(call: &Call) -> Value {
    let request = call.request;
    let blocks = |text: &str| {
        Vec::from_iter((!text.is_empty()).then(|| json!({"type": "input_text", "text": text})))
    };
    let breakpoints = caches_by_breakpoints(&request.model);
    let mut content = blocks(&request.shared);
    if let Some(shared) = content.last_mut().filter(|_| breakpoints && request.prefix_reused) {
        shared["prompt_cache_breakpoint"] = json!({"mode": "explicit"});
    }
    content.extend(blocks(&request.tail));
    let mut body = json!({
        "model": request.model,
        "store": false,
        "max_output_tokens": call.max_output_tokens,
        "instructions": request.system,
        "input": [{"role": "user", "content": content}],
        "text": {"format": {
            "type": "json_schema", "name": request.schema_name, "schema": request.schema, "strict": true,
        }},
    });
    if breakpoints {
        // The automatic breakpoint would pay to cache a tail that never comes again.
        body["prompt_cache_options"] = json!({"mode": "explicit"});
    }
    body
}

/// From GPT-5.6 on. Older models cache any prefix unasked, and may reject the fields.
fn caches_by_breakpoints(model: &str) -> bool {
    let version = model.strip_prefix("gpt-").and_then(|rest| rest.split('-').next()).unwrap_or("");
    let mut numbers = version.split('.').map(|number| number.parse::<u32>().unwrap_or(0));
    (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)) >= (5, 6)
}

fn answer(reply: &Value) -> Result<String, Failure> {
    match (text(reply, "/status"), text(reply, "/incomplete_details/reason")) {
        ("completed", _) => {}
        ("incomplete", "max_output_tokens") => return Err(Failure::cut_off()),
        ("incomplete", "content_filter") => {
            return Err(Failure::refused("a content filter stopped it"));
        }
        (status, "") | (_, status) => return Err(Failure::unknown_stop(status)),
    }
    let is_answer = |item: &&Value| item["type"] == "message" && item["phase"] != "commentary";
    let messages = items(reply, "/output").iter().filter(is_answer);
    let part = |part: &Value| match text(part, "/type") {
        "refusal" => Err(Failure::refused(text(part, "/refusal"))),
        _ => Ok(text(part, "/text").to_owned()),
    };
    messages.flat_map(|message| items(message, "/content")).map(part).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_models_known_to_take_breakpoints_get_them() {
        let takes =
            ["gpt-6.2-sol", "gpt-6-luna", "gpt-5.6", "gpt-5.5-mini", "gpt-4o", "team-deployment"]
                .map(super::caches_by_breakpoints);
        assert_eq!(takes, [true, true, true, false, false, false]);
    }
}
