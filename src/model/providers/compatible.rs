//! Chat Completions, as llama.cpp, vLLM, LM Studio, OpenRouter and gateways speak it.

use serde_json::{Value, json};

use super::{missing_model, openai, required_key, same_server};
use crate::config::Settings;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::model::family::ModelFamily;
use crate::model::http::{
    Constraint, Dialect, Endpoint, HttpProvider, KeyHeader, PromptParts, Received, RequestForm,
};
use crate::model::keys::{self, ApiKey};
use crate::model::provider::{Call, Connection, items, text};
use crate::model::usage::{Tokens, count};
use crate::model::{Failure, FailureKind, UNNAMED_MODEL};

const NAME: &str = "openai-compatible";
const OPENROUTER_URL: &str = "https://openrouter.ai/api/v1";
const OPENROUTER_MODELS: [&str; 2] = ["openai/gpt-6.2-sol", "openai/gpt-6.2-astra"];

pub fn connect(settings: &Settings, env: &Environment) -> Result<Connection> {
    let openrouter_url = env.var("OPENROUTER_BASE_URL").unwrap_or(OPENROUTER_URL);
    let has_openrouter_key = ApiKey::in_environment(env, keys::OPENROUTER).is_some();
    let url = settings.base_url.as_deref().or(has_openrouter_key.then_some(openrouter_url));
    let url = url.ok_or_else(|| {
        Error::new("missing_base_url", "the provider openai-compatible needs the server's address")
            .hint("set it with `git config --global review.baseUrl http://127.0.0.1:8080/v1`")
    })?;
    let openrouter = same_server(url, openrouter_url) || same_server(url, OPENROUTER_URL);
    let key = if openrouter {
        Some(required_key("openai-compatible (at OpenRouter)", keys::OPENROUTER, settings, env)?)
    } else {
        ApiKey::find(settings, env, &[])
    };
    let endpoint = Endpoint::new(url, settings, env)?
        .without_suffix("/chat/completions")
        .with_key(KeyHeader::Bearer, key)?;
    let has_version = endpoint.path().ends_with("/v1") || endpoint.path().is_empty();
    let dialect = ChatCompletions { prefix: if has_version { "/v1" } else { "" }, openrouter };
    // llama.cpp describes itself at the server's root.
    let endpoint = endpoint.without_suffix("/v1");
    if openrouter && settings.model.is_none() {
        let host = endpoint.host.clone();
        let provider = HttpProvider::new(endpoint, dialect);
        return Ok(Connection::hosted(provider, NAME, host, OPENROUTER_MODELS));
    }
    ask_server_about_itself(endpoint, dialect, settings)
}

fn ask_server_about_itself(
    endpoint: Endpoint,
    dialect: ChatCompletions,
    settings: &Settings,
) -> Result<Connection> {
    let local = endpoint.loopback && !dialect.openrouter;
    // A hosted gateway is no llama.cpp, and asking it would delay every review.
    let nearby = local || !(endpoint.uses_tls || dialect.openrouter || settings.local_only);
    let props = if nearby { endpoint.probe("/props", None) } else { None }.unwrap_or_default();
    let number =
        |pointer| usize::try_from(count(&props, pointer)).ok().filter(|&number| number > 0);
    let model = match &settings.model {
        Some(model) => model.clone(),
        None if nearby => only_model(&endpoint, dialect.prefix, &props)?,
        None => return Err(missing_model(&format!("{} has no default", endpoint.host))),
    };
    let host = endpoint.host.clone();
    let unknown = Connection::custom(HttpProvider::new(endpoint, dialect), NAME, host, &model);
    let context_window =
        number("/default_generation_settings/n_ctx").unwrap_or(unknown.context_window);
    Ok(Connection { local, context_window, slots: number("/total_slots"), ..unknown })
}

/// A server that is down, or lists nothing, gets a placeholder; its answer will say more.
fn only_model(endpoint: &Endpoint, prefix: &str, props: &Value) -> Result<String> {
    if let Some(file) = std::path::Path::new(text(props, "/model_path")).file_name() {
        return Ok(file.to_string_lossy().into_owned());
    }
    let listing = endpoint.probe(&format!("{prefix}/models"), None).unwrap_or_default();
    match items(&listing, "/data") {
        [] => Ok(UNNAMED_MODEL.to_owned()),
        [only] => Ok(text(only, "/id").to_owned()),
        several => {
            let names: Vec<_> = several.iter().take(5).map(|model| text(model, "/id")).collect();
            let (host, names) = (&endpoint.host, names.join(", "));
            Err(missing_model(&format!("{host} has several, such as {names}")))
        }
    }
}

struct ChatCompletions {
    prefix: &'static str,
    openrouter: bool,
}

impl Dialect for ChatCompletions {
    fn request(&self, call: &Call, form: RequestForm) -> (String, Value) {
        let request = call.request;
        let prompt = PromptParts::new(call, form, false);
        // Not every server takes a message in blocks, so only a mark calls for them.
        let content = match openai::cache_mark(call, form) {
            Some(mark) if request.prefix_reused => json!(prompt.user_blocks("text", Some(mark))),
            _ => json!(prompt.user_text()),
        };
        let mut body = json!({"model": request.model, "messages": messages(&prompt, content)});
        let limit = if form.renames_limit { "max_completion_tokens" } else { "max_tokens" };
        body[limit] = json!(form.max_output_tokens);
        if form.streams {
            body["stream"] = json!(true);
        }
        if form.streams && form.asks_for_usage {
            body["stream_options"] = json!({"include_usage": true});
        }
        match form.constraint {
            Constraint::Schema => {
                let schema =
                    json!({"name": request.schema_name, "schema": request.schema, "strict": true});
                body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
            }
            Constraint::AnyJson => body["response_format"] = json!({"type": "json_object"}),
            Constraint::Nothing => {}
        }
        // For Claude, gateways turn this field into a thinking budget, which current models refuse.
        let takes_effort = call.family().takes_effort() && call.family() != ModelFamily::Claude;
        if form.sends_effort && (call.effort_is_set || takes_effort) {
            body["reasoning_effort"] = json!(call.effort);
        }
        openai::drop_automatic_breakpoint(&mut body, call, form);
        if self.openrouter {
            // Otherwise it may pick a host that drops the schema.
            body["provider"] = json!({"require_parameters": true});
        }
        (format!("{}/chat/completions", self.prefix), body)
    }

    fn read(&self, event: &Value, received: &mut Received) {
        received.add_usage(&event["usage"]);
        let choice = &event["choices"][0];
        let message =
            if choice["delta"].is_object() { &choice["delta"] } else { &choice["message"] };
        // A gateway may send the role before it has heard from the model.
        let thinks = ["/reasoning", "/reasoning_content"].map(|field| text(message, field));
        received.has_begun |= thinks != ["", ""];
        received.text += text(message, "/content");
        received.text.extend(items(message, "/content").iter().map(|part| text(part, "/text")));
        received.refusal += text(message, "/refusal");
        // Some gateways add a `stop` of their own after the model's reason.
        let reason = text(choice, "/finish_reason");
        if !reason.is_empty() && received.ending.is_none() {
            received.ending = Some(ending(reason));
        }
    }

    fn tokens(&self, usage: &Value) -> Tokens {
        let details = &usage["prompt_tokens_details"];
        // OpenAI's name and LiteLLM's.
        let written =
            ["/cache_write_tokens", "/cache_creation_tokens"].map(|it| count(details, it));
        Tokens {
            input: count(usage, "/prompt_tokens"),
            cache_read: count(details, "/cached_tokens"),
            cache_write: written[0].max(written[1]),
            output: count(usage, "/completion_tokens"),
            cost_usd: usage["cost"].as_f64().filter(|cost| *cost >= 0.0),
        }
    }

    fn model_page(&self, _model: &str) -> Option<String> {
        Some(format!("{}/models", self.prefix))
    }

    fn caches_after_first_token(&self, model: &str) -> bool {
        ModelFamily::of(model).needs_cache_mark()
    }
}

/// The system's message, if there is one, and the user's.
pub fn messages(prompt: &PromptParts, user_content: Value) -> Vec<Value> {
    let system = prompt.system.iter().map(|text| json!({"role": "system", "content": text}));
    system.chain([json!({"role": "user", "content": user_content})]).collect()
}

fn ending(reason: &str) -> Result<(), Failure> {
    match reason {
        "stop" | "eos" | "end_turn" => Ok(()),
        "length" | "max_tokens" | "model_length" => Err(Failure::cut_off()),
        "content_filter" | "refusal" => Err(Failure::refused("a content filter stopped it")),
        "error" => Err(Failure::new(FailureKind::Unavailable, "the model failed in mid-answer")),
        _ => Err(Failure::unknown_stop(reason)),
    }
}
