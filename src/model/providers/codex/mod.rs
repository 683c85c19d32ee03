//! The user's logged-in `codex` program, with its shell, search and settings off.

use serde_json::Value;

use super::openai;
use super::vendor_program::{failure, model_argument, restore_mentions, without_outside_mentions};
use crate::environment::Environment;
use crate::model::program::Program;
use crate::model::provider::{Call, Connection, Provider, ProviderReply, paragraphs, text};
use crate::model::usage::{Tokens, count};
use crate::model::{Failure, FailureKind, keys};

const FLAGS: &[&str] = &[
    "exec",
    "--json",
    "--sandbox",
    "read-only",
    "--skip-git-repo-check",
    "--ephemeral",
    "--ignore-user-config",
    "--ignore-rules",
];
const OVERRIDES: &[&str] =
    &["web_search=\"disabled\"", "features.shell_tool=false", "project_doc_max_bytes=0"];
const TOOL_ITEMS: &[&str] = &["command_execution", "file_change", "mcp_tool_call", "web_search"];

pub fn find(env: &Environment) -> Option<Connection> {
    let program = Program::on_path("codex", env, &[keys::OPENAI, keys::CODEX].concat())?;
    Some(Connection::hosted(Codex { program }, "codex", "OpenAI, through `codex`", openai::MODELS))
}

struct Codex {
    program: Program,
}

impl Provider for Codex {
    fn send(&self, call: &Call) -> Result<ProviderReply, Failure> {
        let request = call.request;
        let mut run = self.program.prepare()?;
        let schema = run.file("schema.json", &request.schema.to_string())?;
        run.command.args(FLAGS).arg("--cd").arg(&run.folder);
        run.command
            .args(["--model", model_argument(&request.model)?])
            .arg("--output-schema")
            .arg(schema);
        run.command.args(OVERRIDES.iter().flat_map(|setting| ["-c", setting])).arg("-");
        let prompt = without_outside_mentions(&paragraphs(&[&request.system, &call.prompt()]));
        let output = run.finish(&prompt, call.cancel)?;

        let events = output.events();
        let last = |kind: &str| events.iter().rfind(|event| event["type"] == kind);
        if events.iter().any(|event| TOOL_ITEMS.contains(&text(event, "/item/type"))) {
            let message = "`codex` used a tool although its tools were switched off, so it is not asked again";
            return Err(Failure::new(FailureKind::Misconfigured, message).hint("update `codex`"));
        }
        let Some(turn) = last("turn.completed").filter(|_| output.status.success()) else {
            let failed = last("turn.failed").map(|event| text(event, "/error/message"));
            let detail = failed.or_else(|| last("error").map(|event| text(event, "/message")));
            return Err(failure(&self.program, &output, None, detail.unwrap_or("")));
        };
        let is_answer = |event: &&Value| {
            event["type"] == "item.completed" && event["item"]["type"] == "agent_message"
        };
        let answer = events.iter().rfind(is_answer).map_or("", |event| text(event, "/item/text"));
        let tokens = Tokens {
            input: count(turn, "/usage/input_tokens"),
            cache_read: count(turn, "/usage/cached_input_tokens"),
            output: count(turn, "/usage/output_tokens"),
            ..Tokens::default()
        };
        Ok(ProviderReply { text: Ok(restore_mentions(answer)), tokens })
    }
}
