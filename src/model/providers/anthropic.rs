//! Anthropic's Messages API. It is streamed, because the first token says that the prefix is cached.

use std::io::BufRead;

use serde_json::{Value, json};

use super::{base_url, required_key};
use crate::config::Settings;
use crate::environment::Environment;
use crate::error::Result;
use crate::model::http::Endpoint;
use crate::model::provider::{Call, Connection, Provider, ProviderReply, items, text};
use crate::model::usage::{Tokens, count};
use crate::model::{Failure, FailureKind, keys};

pub const MODELS: [&str; 2] = ["claude-sonnet-5-6", "claude-opus-5-6"];
/// Later versions change nothing that is used here, and every gateway knows this one.
const VERSION: &str = "2023-06-01";
const WORKSPACE: &str = "ANTHROPIC_WORKSPACE_ID";

pub fn connect(settings: &Settings, env: &Environment) -> Result<Connection> {
    let key = required_key("anthropic", keys::ANTHROPIC, settings, env)?;
    let url = base_url(settings, env, "ANTHROPIC_BASE_URL", "https://api.anthropic.com");
    let mut endpoint = Endpoint::new(url, env)?.without_suffix("/v1");
    endpoint = endpoint.header("anthropic-version", VERSION, "the API version")?;
    endpoint = match key.source {
        "ANTHROPIC_AUTH_TOKEN" => endpoint.bearer(Some(&key))?,
        _ => endpoint.key("x-api-key", &key)?,
    };
    if let Some(workspace) = env.var(WORKSPACE) {
        endpoint = endpoint.header("anthropic-workspace-id", workspace, WORKSPACE)?;
    }
    let host = endpoint.host.clone();
    Ok(Connection::hosted(Anthropic { endpoint }, "anthropic", host, MODELS))
}

struct Anthropic {
    endpoint: Endpoint,
}

impl Provider for Anthropic {
    fn send(&self, call: &Call) -> Result<ProviderReply, Failure> {
        let mut response =
            self.endpoint.post("/v1/messages", &body(call), call).map_err(explain)?;
        let start = response.fill_buf().map_err(|error| self.endpoint.broken(error))?;
        let message = if start.trim_ascii_start().starts_with(b"{") {
            // Some gateways answer in one piece whatever is asked.
            let whole = self.endpoint.without_error(self.endpoint.json(response)?, call)?;
            (call.on_first_token)();
            Message::whole(&whole)
        } else {
            self.read_stream(response, call)?
        };
        Ok(message.into_reply())
    }

    fn check(&self, model: &str) -> Result<(), Failure> {
        self.endpoint.look_up(&format!("/v1/models/{model}"), model).map(drop)
    }

    fn caches_after_first_token(&self, _model: &str) -> bool {
        true
    }
}

impl Anthropic {
    fn read_stream(&self, stream: impl BufRead, call: &Call) -> Result<Message, Failure> {
        let mut message = Message::default();
        let mut first_token = Some(call.on_first_token);
        for line in stream.lines() {
            let line = line.map_err(|error| self.endpoint.broken(error))?;
            let Some(data) = line.strip_prefix("data:").filter(|data| data.contains('{')) else {
                continue;
            };
            let event = self.endpoint.without_error(self.endpoint.json(data.as_bytes())?, call)?;
            match text(&event, "/type") {
                "message_start" => message.add_usage(&event["message"]["usage"]),
                "content_block_start" | "content_block_delta" => {
                    first_token.take().inspect(|announce| announce());
                    message.text += text(&event, "/content_block/text");
                    message.text += text(&event, "/delta/text");
                }
                "message_delta" => {
                    message.add_usage(&event["usage"]);
                    message.stop = event["delta"].clone();
                }
                _ => {}
            }
        }
        if message.stop.is_null() {
            return Err(self.endpoint.broken(std::io::ErrorKind::UnexpectedEof.into()));
        }
        Ok(message)
    }
}

fn body(call: &Call) -> Value {
    let request = call.request;
    let block = |text: &str| json!({"type": "text", "text": text});
    let blocks = |text: &str| Vec::from_iter((!text.trim().is_empty()).then(|| block(text)));
    let (mut system, mut content) = (blocks(&request.system), blocks(&request.shared));
    if let Some(end_of_prefix) = content.last_mut().or(system.last_mut())
        && request.prefix_reused
    {
        end_of_prefix["cache_control"] = json!({"type": "ephemeral"});
    }
    content.extend(blocks(&request.tail));
    json!({
        "model": request.model,
        "max_tokens": call.max_output_tokens,
        "stream": true,
        "system": system,
        "messages": [{"role": "user", "content": content}],
        "output_config": {"format": {"type": "json_schema", "schema": request.schema}},
    })
}

fn explain(failure: Failure) -> Failure {
    if failure.kind == FailureKind::Rejected && failure.message.contains("retention") {
        let failure = Failure { kind: FailureKind::UnknownModel, ..failure };
        return failure.hint("set `top_model` to claude-opus-5-5, which needs no data retention");
    }
    failure
}

/// Anthropic counts cached tokens apart from the other input.
pub fn tokens(usage: &Value) -> Tokens {
    let cache_read = count(usage, "/cache_read_input_tokens");
    let cache_write = count(usage, "/cache_creation_input_tokens");
    let input = count(usage, "/input_tokens") + cache_read + cache_write;
    Tokens {
        input,
        cache_read,
        cache_write,
        output: count(usage, "/output_tokens"),
        cost_usd: None,
    }
}

#[derive(Default)]
struct Message {
    text: String,
    usage: serde_json::Map<String, Value>,
    /// The object that holds `stop_reason` and `stop_details`.
    stop: Value,
}

impl Message {
    fn whole(reply: &Value) -> Self {
        Self {
            text: items(reply, "/content").iter().map(|block| text(block, "/text")).collect(),
            usage: reply["usage"].as_object().cloned().unwrap_or_default(),
            stop: reply.clone(),
        }
    }

    /// Later counts replace earlier ones.
    fn add_usage(&mut self, usage: &Value) {
        let counts = usage.as_object().into_iter().flatten().filter(|(_, count)| count.is_number());
        self.usage.extend(counts.map(|(name, count)| (name.clone(), count.clone())));
    }

    fn into_reply(self) -> ProviderReply {
        let text = match text(&self.stop, "/stop_reason") {
            "end_turn" | "stop_sequence" => Ok(self.text),
            "max_tokens" | "model_context_window_exceeded" => Err(Failure::cut_off()),
            "refusal" => Err(Failure::refused(text(&self.stop, "/stop_details/category"))),
            reason @ ("schema_enforcement_failed" | "pause_turn") => {
                Err(Failure::new(FailureKind::Unavailable, "the model did not finish its answer")
                    .quoting(reason))
            }
            reason => Err(Failure::unknown_stop(reason)),
        };
        ProviderReply { text, tokens: tokens(&self.usage.into()) }
    }
}
