//! Anthropic's Messages API.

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

pub const MODELS: [&str; 2] = ["claude-sonnet-5-6", "claude-opus-5-6"];
/// Later versions change nothing that is used here, and every gateway knows this one.
const VERSION: &str = "2023-06-01";
/// Vertex takes the version in the body. This is the one that Anthropic's SDK sends there.
const VERTEX_VERSION: &str = "2026-10-21";
const WORKSPACE: &str = "ANTHROPIC_WORKSPACE_ID";

pub fn connect(settings: &Settings, env: &Environment) -> Result<Connection> {
    let key = required_key("anthropic", keys::ANTHROPIC, settings, env)?;
    let header = match key.source {
        "ANTHROPIC_AUTH_TOKEN" => KeyHeader::Bearer,
        _ => KeyHeader::Named("x-api-key"),
    };
    let mut endpoint =
        Endpoint::of_vendor(settings, env, "ANTHROPIC_BASE_URL", "https://api.anthropic.com")?
            .with_key(header, Some(key))?;
    if let Some(workspace) = env.var(WORKSPACE) {
        endpoint = endpoint.header("anthropic-workspace-id", workspace, WORKSPACE)?;
    }
    Messages::Anthropic.connection(endpoint, "anthropic", MODELS)
}

/// The dialect, by who serves it.
pub enum Messages {
    Anthropic,
    Bedrock,
    /// With the path under which the project's models are.
    Vertex(String),
}

impl Messages {
    pub fn connection(
        self,
        endpoint: Endpoint,
        name: &'static str,
        models: [&str; 2],
    ) -> Result<Connection> {
        let mut endpoint = endpoint.without_suffix("/v1");
        if !matches!(self, Self::Vertex(_)) {
            endpoint = endpoint.header("anthropic-version", VERSION, "the API version")?;
        }
        let host = endpoint.host.clone();
        Ok(Connection::hosted(HttpProvider::new(endpoint, self), name, host, models))
    }
}

impl Dialect for Messages {
    fn request(&self, call: &Call, form: RequestForm) -> (String, Value) {
        let request = call.request;
        let prompt = PromptParts::new(call, form, true);
        let mark = (request.prefix_reused && form.marks_cache).then(cache_mark);
        let mut body = json!({
            "max_tokens": form.max_output_tokens,
            "stream": form.streams,
            "messages": [{"role": "user", "content": prompt.user_blocks("text", mark.clone())}],
        });
        if let Some(system) = prompt.system {
            body["system"] = json!([{"type": "text", "text": system}]);
            // A second mark costs nothing, and lets other chunks read the instructions.
            if let Some((field, value)) = mark {
                body["system"][0][field] = value;
            }
        }
        if form.constraint == Constraint::Schema {
            body["output_config"]["format"] =
                json!({"type": "json_schema", "schema": request.schema});
        }
        if form.sends_effort && (call.effort_is_set || call.family().takes_effort()) {
            body["output_config"]["effort"] = json!(call.effort);
        }
        let Self::Vertex(models) = self else {
            body["model"] = json!(request.model);
            return ("/v1/messages".to_owned(), body);
        };
        body["anthropic_version"] = json!(VERTEX_VERSION);
        let method = if form.streams { "streamRawPredict" } else { "rawPredict" };
        (format!("{models}/{}:{method}", path_segment(&request.model)), body)
    }

    fn read(&self, event: &Value, received: &mut Received) {
        received.add_usage(&event["message"]["usage"]);
        received.add_usage(&event["usage"]);
        received.has_begun |= text(event, "/type").starts_with("content_block");
        let blocks =
            items(event, "/content").iter().chain([&event["content_block"], &event["delta"]]);
        received.text.extend(blocks.map(|block| text(block, "/text")));
        if let Some(stop) = [event, &event["delta"]].iter().find(|it| it["stop_reason"].is_string())
        {
            received.ending = Some(ending(stop));
        }
        received.is_over = event["type"] == "message_stop";
    }

    fn tokens(&self, usage: &Value) -> Tokens {
        tokens(usage)
    }

    fn model_page(&self, model: &str) -> Option<String> {
        matches!(self, Self::Anthropic).then(|| format!("/v1/models/{}", path_segment(model)))
    }

    fn caches_after_first_token(&self, _model: &str) -> bool {
        true
    }

    fn explain(&self, failure: Failure) -> Failure {
        if failure.kind == FailureKind::Rejected && failure.message.contains("retention") {
            let failure = Failure { kind: FailureKind::UnknownModel, ..failure };
            return failure
                .hint("set `top_model` to claude-opus-5-5, which needs no data retention");
        }
        failure
    }
}

/// The field that ends a prefix for Claude's cache, in any dialect.
pub fn cache_mark() -> (&'static str, Value) {
    ("cache_control", json!({"type": "ephemeral"}))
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

fn ending(stop: &Value) -> Result<(), Failure> {
    match text(stop, "/stop_reason") {
        "end_turn" | "stop_sequence" => Ok(()),
        "max_tokens" | "model_context_window_exceeded" => Err(Failure::cut_off()),
        "refusal" => Err(Failure::refused(text(stop, "/stop_details/category"))),
        reason @ ("schema_enforcement_failed" | "pause_turn") => {
            Err(Failure::new(FailureKind::Unavailable, "the model did not finish its answer")
                .quoting(reason))
        }
        reason => Err(Failure::unknown_stop(reason)),
    }
}
