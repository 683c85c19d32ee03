//! Chat Completions, as llama.cpp, vLLM, LM Studio, OpenRouter and gateways speak it.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use super::missing_model;
use crate::config::Settings;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::model::http::Endpoint;
use crate::model::keys::{self, Key};
use crate::model::provider::{Call, Connection, Provider, ProviderReply, items, text};
use crate::model::usage::{Tokens, count};
use crate::model::{Failure, FailureKind};

const NAME: &str = "openai-compatible";
const OPENROUTER_URL: &str = "https://openrouter.ai/api/v1";
const OPENROUTER_MODELS: [&str; 2] = ["openai/gpt-6.2-sol", "openai/gpt-6.2-astra"];

pub fn connect(settings: &Settings, env: &Environment) -> Result<Connection> {
    let openrouter_url = env.var("OPENROUTER_BASE_URL").unwrap_or(OPENROUTER_URL);
    let has_openrouter_key = Key::in_environment(env, keys::OPENROUTER).is_some();
    let url = settings.base_url.as_deref().or(has_openrouter_key.then_some(openrouter_url));
    let url = url.ok_or_else(|| {
        Error::new("missing_base_url", "the provider openai-compatible needs the server's address")
            .hint("set it with `git config --global review.baseUrl http://127.0.0.1:8080/v1`")
    })?;
    let origin = |url: &str| url.split('/').take(3).collect::<Vec<_>>().join("/");
    let openrouter = [openrouter_url, OPENROUTER_URL].map(origin).contains(&origin(url));
    let key = match openrouter {
        true => Some(super::required_key(
            "openai-compatible (at OpenRouter)",
            keys::OPENROUTER,
            settings,
            env,
        )?),
        false => Key::find(settings, env, &[]),
    };
    let endpoint = Endpoint::new(url, env)?
        .within(settings.timeout)
        .without_suffix("/chat/completions")
        .bearer(key.as_ref())?;
    let prefix = if endpoint.ends_with("/v1") || !endpoint.has_path() { "/v1" } else { "" };
    let server = Compatible {
        endpoint: endpoint.without_suffix("/v1"),
        prefix,
        openrouter,
        wants_completion_tokens: AtomicBool::new(false),
        refuses_schemas: AtomicBool::new(false),
    };
    if openrouter && settings.model.is_none() {
        let host = server.endpoint.host.clone();
        return Ok(Connection::hosted(server, NAME, host, OPENROUTER_MODELS));
    }
    server.into_connection(settings)
}

struct Compatible {
    /// At the server's root, where llama.cpp describes itself.
    endpoint: Endpoint,
    prefix: &'static str,
    openrouter: bool,
    /// What the server has shown about itself by rejecting a request.
    wants_completion_tokens: AtomicBool,
    refuses_schemas: AtomicBool,
}

impl Compatible {
    fn into_connection(self, settings: &Settings) -> Result<Connection> {
        let local = self.endpoint.loopback && !self.openrouter;
        // A hosted gateway is no llama.cpp, and asking it would delay every review.
        let nearby = local || !(self.endpoint.uses_tls() || self.openrouter || settings.local_only);
        let props =
            nearby.then(|| self.endpoint.probe("/props", None)).flatten().unwrap_or_default();
        let number =
            |pointer| usize::try_from(count(&props, pointer)).ok().filter(|&number| number > 0);
        let model = match &settings.model {
            Some(model) => model.clone(),
            None if nearby => self.only_model(&props)?,
            None => return Err(missing_model(&format!("{} has no default", self.endpoint.host))),
        };
        let host = self.endpoint.host.clone();
        let unknown = Connection::custom(self, NAME, host, &model);
        let context_window =
            number("/default_generation_settings/n_ctx").unwrap_or(unknown.context_window);
        Ok(Connection { local, context_window, slots: number("/total_slots"), ..unknown })
    }

    /// A server that is down, or lists nothing, gets a placeholder; its answer will say more.
    fn only_model(&self, props: &Value) -> Result<String> {
        if let Some(file) =
            text(props, "/model_path").rsplit('/').next().filter(|file| !file.is_empty())
        {
            return Ok(file.to_owned());
        }
        let listing =
            self.endpoint.probe(&format!("{}/models", self.prefix), None).unwrap_or_default();
        match items(&listing, "/data") {
            [] => Ok("default".to_owned()),
            [only] => Ok(text(only, "/id").to_owned()),
            several => {
                let names: Vec<_> =
                    several.iter().take(5).map(|model| text(model, "/id")).collect();
                Err(missing_model(&format!(
                    "{} has several, such as {}",
                    self.endpoint.host,
                    names.join(", ")
                )))
            }
        }
    }

    fn body(&self, call: &Call) -> Value {
        let request = call.request;
        let mut body = json!({
            "model": request.model,
            "messages": [
                {"role": "system", "content": request.system},
                {"role": "user", "content": call.prompt_with_outline()},
            ],
        });
        let renamed = self.wants_completion_tokens.load(Ordering::Relaxed);
        body[if renamed { "max_completion_tokens" } else { "max_tokens" }] =
            call.max_output_tokens.into();
        if !self.refuses_schemas.load(Ordering::Relaxed) {
            let schema =
                json!({"name": request.schema_name, "schema": request.schema, "strict": true});
            body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
        }
        if self.openrouter {
            // Otherwise it may pick a host that drops the schema.
            body["provider"] = json!({"require_parameters": true});
        }
        body
    }

    /// Whether a rejection names a field of `sent` that the next request can do without.
    fn adapts_to(&self, failure: &Failure, sent: &Value) -> bool {
        let blames =
            |field: &str, word: &str| !sent[field].is_null() && failure.message.contains(word);
        let lesson = match failure.kind {
            FailureKind::Rejected if blames("max_tokens", "max_completion_tokens") => {
                &self.wants_completion_tokens
            }
            FailureKind::Rejected if blames("response_format", "response_format") => {
                &self.refuses_schemas
            }
            _ => return false,
        };
        lesson.store(true, Ordering::Relaxed);
        true
    }
}

impl Provider for Compatible {
    fn send(&self, call: &Call) -> Result<ProviderReply, Failure> {
        let path = format!("{}/chat/completions", self.prefix);
        let reply = loop {
            let body = self.body(call);
            match self.endpoint.post_json(&path, &body, call) {
                Err(failure) if self.adapts_to(&failure, &body) => {}
                reply => break reply?,
            }
        };
        let choice = self.endpoint.without_error(reply["choices"][0].clone(), call)?;
        let tokens = Tokens {
            input: count(&reply, "/usage/prompt_tokens"),
            cache_read: count(&reply, "/usage/prompt_tokens_details/cached_tokens"),
            cache_write: count(&reply, "/usage/prompt_tokens_details/cache_write_tokens"),
            output: count(&reply, "/usage/completion_tokens"),
            cost_usd: reply["usage"]["cost"].as_f64().filter(|cost| *cost >= 0.0),
        };
        Ok(ProviderReply { text: answer(&choice), tokens })
    }

    fn check(&self, model: &str) -> Result<(), Failure> {
        match self.endpoint.look_up(&format!("{}/models", self.prefix), model) {
            // Not every server lists its models, and this one did answer.
            Err(failure) if failure.kind == FailureKind::UnknownModel => Ok(()),
            listing => listing.map(drop),
        }
    }
}

fn answer(choice: &Value) -> Result<String, Failure> {
    let refusal = text(choice, "/message/refusal");
    match text(choice, "/finish_reason") {
        _ if !refusal.is_empty() => Err(Failure::refused(refusal)),
        "stop" | "eos" | "end_turn" => {
            let parts = items(choice, "/message/content").iter().map(|part| text(part, "/text"));
            Ok(parts.chain([text(choice, "/message/content")]).collect())
        }
        "length" => Err(Failure::cut_off()),
        "content_filter" => Err(Failure::refused("a content filter stopped it")),
        reason => Err(Failure::unknown_stop(reason)),
    }
}
