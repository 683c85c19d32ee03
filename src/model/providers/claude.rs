//! The user's logged-in `claude` program, with its tools, hooks and settings off.

use serde_json::{Value, json};

use super::anthropic;
use super::vendor_program::{failure, model_argument, restore_mentions, without_outside_mentions};
use crate::environment::Environment;
use crate::model::program::Program;
use crate::model::provider::{Call, Connection, Provider, ProviderReply, items, text};
use crate::model::usage::Tokens;
use crate::model::{Failure, keys};

const FLAGS: &[&str] = &[
    "-p",
    "--safe-mode",
    "--setting-sources=",
    "--strict-mcp-config",
    "--tools=",
    "--disable-slash-commands",
    "--no-session-persistence",
    "--input-format",
    "stream-json",
    "--output-format",
    "stream-json",
    "--verbose",
];

pub fn find(env: &Environment) -> Option<Connection> {
    let program = Program::on_path("claude", env, &[keys::ANTHROPIC, keys::CLAUDE_LOGIN].concat())?;
    Some(Connection::hosted(
        Claude { program },
        "claude",
        "Anthropic, through `claude`",
        anthropic::MODELS,
    ))
}

struct Claude {
    program: Program,
}

impl Provider for Claude {
    fn send(&self, call: &Call) -> Result<ProviderReply, Failure> {
        let request = call.request;
        let mut run = self.program.prepare()?;
        let system = run.file("system.md", &request.system)?;
        run.command.args(FLAGS).args(["--model", model_argument(&request.model)?]);
        run.command.arg("--system-prompt-file").arg(system);
        run.command.arg("--json-schema").arg(request.schema.to_string());
        let message = json!({
            "type": "user",
            "message": {"role": "user", "content": without_outside_mentions(&call.prompt())},
            "parent_tool_use_id": null,
            // Keeps `@path` and a leading slash from meaning anything.
            "client_composed": true,
        });
        let output = run.finish(&format!("{message}\n"), call.cancel)?;
        let events = output.events();
        let Some(result) = events.iter().rfind(|event| event["type"] == "result") else {
            return Err(failure(&self.program, &output, None, ""));
        };
        let succeeded = result["subtype"] == "success" && result["is_error"] != true;
        let text = match text(result, "/stop_reason") {
            "max_tokens" | "model_context_window_exceeded" => Err(Failure::cut_off()),
            "refusal" => Err(Failure::refused("")),
            _ if succeeded && output.status.success() => Ok(answer(result)),
            _ if result["subtype"] == "error_max_structured_output_retries" => {
                Err(Failure::unreadable())
            }
            _ => {
                let status = result["api_error_status"].as_u64();
                return Err(failure(&self.program, &output, status, complaint(result)));
            }
        };
        let cost_usd = result["total_cost_usd"].as_f64();
        Ok(ProviderReply {
            text,
            tokens: Tokens { cost_usd, ..anthropic::tokens(&result["usage"]) },
        })
    }
}

fn answer(result: &Value) -> String {
    match &result["structured_output"] {
        Value::Null => restore_mentions(text(result, "/result")),
        structured => restore_mentions(&structured.to_string()),
    }
}

fn complaint(result: &Value) -> &str {
    let said = items(result, "/errors").iter().chain([&result["result"], &result["subtype"]]);
    said.filter_map(Value::as_str).find(|text| !text.is_empty()).unwrap_or("")
}
