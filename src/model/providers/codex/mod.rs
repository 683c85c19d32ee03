//! The user's `codex` program, with its login and gateway, and without its tools, servers or skills.

mod config;
mod skills;

use std::ops::ControlFlow;

use serde_json::Value;

use self::config::CodexConfig;
use self::skills::Skills;
use super::openai;
use super::vendor_program::{
    failure, model_argument, restore_mentions, unreachable, without_outside_mentions,
};
use crate::environment::Environment;
use crate::model::program::{Output, Program};
use crate::model::provider::{Call, Connection, Provider, ProviderReply, text};
use crate::model::usage::{Tokens, count};
use crate::model::{Failure, FailureKind, keys};

const FLAGS: &[&str] = &[
    "exec",
    "--json",
    "--sandbox",
    "read-only",
    "--skip-git-repo-check",
    "--ephemeral",
    "--ignore-rules",
];
/// The user's configuration is loaded, since it says where the code may go, and these are laid over
/// it. A version that does not know one of them refuses to start.
const OVERRIDES: &[&str] = &[
    // Tools. Without the code mode host, the `exec` tool that reaches all others cannot run.
    "features.code_mode_host=false",
    "features.shell_tool=false",
    "features.view_image=false",
    "features.image_generation=false",
    "features.sleep_tool=false",
    "features.goals=false",
    "features.apps=false",
    "features.multi_agent_v2=false",
    "agents.enabled=false",
    "web_search=\"disabled\"",
    "approval_policy=\"never\"",
    // The user's own programs. `notify` would be given the prompt.
    "features.plugins=false",
    "features.hooks=false",
    "features.shell_snapshot=false",
    "notify=[]",
    // Text that would be added to the prompt.
    "features.memories=false",
    "skills.include_instructions=false",
    "skills.bundled.enabled=false",
    "include_permissions_instructions=false",
    "include_environment_context=false",
    "developer_instructions=\"\"",
    "project_doc_max_bytes=0",
    // Costs: the fast tier's price, a wait for analytics at exit, and waiting for ever when offline.
    "service_tier=\"default\"",
    "analytics.enabled=false",
    "features.unbounded_connection_retries=false",
];
const TOOL_ITEMS: &[&str] = &["command_execution", "file_change", "mcp_tool_call", "web_search"];
/// How the program says that HTTPS failed. A failed WebSocket is worded otherwise, and is no reason
/// to stop: the program goes on with HTTPS.
const NO_CONNECTION: &str = "Connection failed";

pub fn find(env: &Environment) -> Option<Connection> {
    let path = env.find_program("codex")?;
    let (config, config_failure) = match CodexConfig::read(env) {
        Ok(config) => (config, None),
        Err(failure) => (CodexConfig::default(), Some(failure)),
    };
    let own_keys = [keys::OPENAI, keys::CODEX, &config.key_variables()].concat();
    let provider = Codex {
        program: Program::new("`codex`", path, env, &own_keys),
        servers_off: config.servers_off(),
        skills: Skills::new(env),
        config_failure,
    };
    let gateway = config.gateway();
    // A gateway may serve its models under other names than OpenAI's.
    let models = match (&gateway, config.model()) {
        (Some(_), Some(model)) => [model; 2],
        _ => openai::MODELS,
    };
    let host = format!("{}, through `codex`", gateway.as_deref().unwrap_or("OpenAI"));
    Some(Connection::hosted(provider, "codex", host, models))
}

struct Codex {
    program: Program,
    servers_off: String,
    skills: Skills,
    /// Nothing is sent while the user's configuration cannot be read.
    config_failure: Option<Failure>,
}

impl Provider for Codex {
    fn send(&self, call: &Call) -> Result<ProviderReply, Failure> {
        let request = call.request;
        self.check(&request.model)?;
        let mut run = self.program.prepare()?;
        let schema = run.file("schema.json", request.schema.to_string())?;
        let system = run.file("system.md", &*request.system)?;
        let system = toml::Value::from(system.display().to_string());
        let of_call = [
            format!("model_instructions_file={system}"),
            format!("model_reasoning_effort=\"{}\"", call.effort),
            self.servers_off.clone(),
        ];
        run.command.args(FLAGS).arg("--cd").arg(&run.folder).arg("--output-schema").arg(schema);
        run.command.args(["--model", model_argument(&request.model)?]);
        let settings = OVERRIDES.iter().copied().chain(of_call.iter().map(String::as_str));
        run.command.args(settings.flat_map(|setting| ["-c", setting])).arg("-");

        let prompt = self.skills.without_mentions(&without_outside_mentions(&call.prompt()));
        let mut turn = Turn::default();
        let output = run.follow(&prompt, call.cancel, |event| turn.record(event))?;
        self.reply(turn, &output, &request.model)
    }

    fn check(&self, _model: &str) -> Result<(), Failure> {
        self.config_failure.clone().map_or(Ok(()), Err)
    }
}

impl Codex {
    fn reply(&self, turn: Turn, output: &Output, model: &str) -> Result<ProviderReply, Failure> {
        if turn.used_tool {
            let message = "`codex` used a tool although its tools were switched off, so it is not asked again";
            return Err(Failure::new(FailureKind::Misconfigured, message).hint("update `codex`"));
        }
        let (text, tokens) = match turn.tokens {
            Some(tokens) if output.status.success() => {
                (Ok(skills::restore_mentions(&restore_mentions(&turn.answer))), tokens)
            }
            _ if turn.error.contains("reason: max_output_tokens") => {
                let hint = "`codex` has no setting for that limit: set a lower `effort`";
                (Err(Failure::cut_off().hint(hint)), Tokens::default())
            }
            _ if turn.error.contains(NO_CONNECTION) => return Err(unreachable(&self.program, "")),
            _ => {
                let status = http_status(&turn.error);
                return Err(failure(&self.program, output, model, status, &turn.error));
            }
        };
        Ok(ProviderReply { text, tokens })
    }
}

/// What the program's events have said so far.
#[derive(Default)]
struct Turn {
    /// The last message; earlier ones are commentary.
    answer: String,
    error: String,
    /// Known once the turn is complete.
    tokens: Option<Tokens>,
    used_tool: bool,
}

impl Turn {
    fn record(&mut self, event: Value) -> ControlFlow<()> {
        match (text(&event, "/type"), text(&event, "/item/type")) {
            (_, item) if TOOL_ITEMS.contains(&item) => self.used_tool = true,
            ("item.completed", "agent_message") => self.answer = text(&event, "/item/text").into(),
            ("error", _) => self.error = text(&event, "/message").into(),
            ("turn.failed", _) => self.error = text(&event, "/error/message").into(),
            ("turn.completed", _) => {
                self.tokens = Some(Tokens {
                    input: count(&event, "/usage/input_tokens"),
                    cache_read: count(&event, "/usage/cached_input_tokens"),
                    cache_write: count(&event, "/usage/cache_write_input_tokens"),
                    output: count(&event, "/usage/output_tokens"),
                    ..Tokens::default()
                });
            }
            _ => {}
        }
        // The program would go through five more rounds of retries.
        let is_hopeless =
            self.error.contains(NO_CONNECTION) || http_status(&self.error) == Some(401);
        if self.used_tool || is_hopeless {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

/// From "unexpected status 401 Unauthorized" or "last status: 429 Too Many Requests".
fn http_status(error: &str) -> Option<u64> {
    // The program's own words for an account without credit.
    if error.starts_with("Quota exceeded") {
        return Some(402);
    }
    let (_, rest) = error.split_once("unexpected status ").or(error.split_once("last status: "))?;
    rest.get(..3)?.parse().ok()
}
