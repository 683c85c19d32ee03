//! The user's `claude` program, with its login and gateway, and without its tools, hooks or memory.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::anthropic;
use super::vendor_program::{
    failure, host_name, model_argument, read_json_settings, restore_mentions, unreachable,
    without_outside_mentions,
};
use crate::environment::Environment;
use crate::model::program::{Output, Program};
use crate::model::provider::{Call, Connection, Provider, ProviderReply, items, text};
use crate::model::usage::Tokens;
use crate::model::{Failure, FailureKind, keys};

/// Every version of the program resolves these to models that it knows, and can price.
const MODELS: [&str; 2] = ["sonnet", "opus"];
const FLAGS: &[&str] = &[
    "-p",
    // The user's settings hold the gateway and the login. Safe mode leaves out their hooks, plugins,
    // skills and `CLAUDE.md`.
    "--setting-sources=user",
    "--safe-mode",
    "--strict-mcp-config",
    "--tools=",
    "--disable-slash-commands",
    "--no-session-persistence",
    "--input-format",
    "stream-json",
    "--output-format",
    "stream-json",
    "--verbose",
    "--include-partial-messages",
];
const CLOUDS: [(&str, &str); 3] = [
    ("CLAUDE_CODE_USE_BEDROCK", "Amazon Bedrock"),
    ("CLAUDE_CODE_USE_VERTEX", "Google Vertex"),
    ("CLAUDE_CODE_USE_FOUNDRY", "Microsoft Foundry"),
];

pub fn find(env: &Environment) -> Option<Connection> {
    let path = env.find_program("claude")?;
    let (env, settings_failure) = match with_routing_from_settings(env) {
        Ok(routed) => (routed, None),
        Err(failure) => (env.clone(), Some(failure)),
    };
    let own_keys = [keys::ANTHROPIC, keys::CLAUDE_LOGIN].concat();
    let provider = Claude {
        program: Program::new("`claude`", path, &env, &own_keys),
        may_cache: !env.is_on("DISABLE_PROMPT_CACHING"),
        settings_failure,
    };
    let gateway = gateway(&env);
    // A gateway may serve its models under other names than Anthropic's.
    let models = match (&gateway, env.var("ANTHROPIC_MODEL")) {
        (Some(_), Some(model)) => [model; 2],
        _ => MODELS,
    };
    let host = format!("{}, through `claude`", gateway.as_deref().unwrap_or("Anthropic"));
    Some(Connection::hosted(provider, "claude", host, models))
}

/// Who gets the code, if not Anthropic.
fn gateway(env: &Environment) -> Option<String> {
    let cloud = CLOUDS.iter().find(|(variable, _)| env.is_on(variable));
    let cloud = cloud.map(|(_, name)| (*name).to_owned());
    cloud.or_else(|| env.var("ANTHROPIC_BASE_URL").map(host_name))
}

/// `env` with the variables from the user's settings that say where requests go, and how.
///
/// The program reads them too. But with `-p` it silently drops the whole file if any one setting is
/// invalid, and would then send code that was meant for a gateway to the public API.
fn with_routing_from_settings(env: &Environment) -> Result<Environment, Failure> {
    let mut vars: BTreeMap<String, String> =
        env.vars().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let folder = env.var("CLAUDE_CONFIG_DIR").map(PathBuf::from);
    if let Some(folder) = folder.or_else(|| Some(env.home()?.join(".claude"))) {
        vars.extend(routing_variables(&folder.join("settings.json"))?);
    }
    let routed = Environment::with_vars(vars);
    if gateway(&routed).is_none() {
        refuse_gateway_of_project(env.current_dir())?;
    }
    Ok(routed)
}

fn routing_variables(settings: &Path) -> Result<BTreeMap<String, String>, Failure> {
    let settings = read_json_settings(settings)?;
    let prefixes =
        ["ANTHROPIC_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_SKIP_", "DISABLE_PROMPT_CACHING"];
    let all = settings["env"].as_object().into_iter().flatten();
    let routing = all.filter(|(name, _)| prefixes.iter().any(|prefix| name.starts_with(prefix)));
    let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    Ok(routing.map(|(name, value)| (name.clone(), as_text(value))).collect())
}

/// A repository may not choose who gets the code and the login. But if it names a gateway, its code
/// is not meant for the public API either.
fn refuse_gateway_of_project(folder: &Path) -> Result<(), Failure> {
    let top = folder.ancestors().find(|it| it.join(".git").exists()).unwrap_or(folder);
    for name in [".claude/settings.local.json", ".claude/settings.json"] {
        let path = top.join(name);
        if path.is_file()
            && let Ok(variables) = routing_variables(&path)
            && let Some(host) = gateway(&Environment::with_vars(variables))
        {
            let message = format!("{name} sends `claude` to {host}, and your own settings do not");
            return Err(Failure::new(FailureKind::Misconfigured, message).hint(
                "a repository cannot choose a server: if you trust that one, copy its `env` to \
                 ~/.claude/settings.json; or set ANTHROPIC_BASE_URL yourself",
            ));
        }
    }
    Ok(())
}

struct Claude {
    program: Program,
    may_cache: bool,
    /// Nothing is sent while the settings leave it unclear where the code may go.
    settings_failure: Option<Failure>,
}

impl Provider for Claude {
    fn send(&self, call: &Call) -> Result<ProviderReply, Failure> {
        let request = call.request;
        self.check(&request.model)?;
        let mut run = self.program.prepare()?;
        let system = run.file("system.md", &*request.system)?;
        run.command.args(FLAGS).args(["--model", model_argument(&request.model)?]);
        run.command.arg("--settings").arg(overrides(call).to_string());
        run.command.arg("--system-prompt-file").arg(system);
        run.command.arg("--json-schema").arg(request.schema.to_string());

        let (mut result, mut tokens_so_far) = (Value::Null, Tokens::default());
        let mut is_cut_off = false;
        let output = run.follow(&format!("{}\n", self.message(call)), call.cancel, |event| {
            match text(&event, "/event/type") {
                "message_start" => {
                    tokens_so_far = anthropic::tokens(&event["event"]["message"]["usage"]);
                }
                "content_block_start" => (call.on_first_token)(),
                // The program would have the model go on three times, and each is paid for.
                "message_delta" if event["event"]["delta"]["stop_reason"] == "max_tokens" => {
                    is_cut_off = true;
                    return ControlFlow::Break(());
                }
                _ if event["type"] == "result" => result = event,
                _ => {}
            }
            ControlFlow::Continue(())
        })?;
        if is_cut_off {
            let tokens = Tokens { output: call.max_output_tokens as u64, ..tokens_so_far };
            return Ok(ProviderReply { text: Err(Failure::cut_off()), tokens });
        }
        self.reply(&result, &output, &request.model)
    }

    fn check(&self, _model: &str) -> Result<(), Failure> {
        self.settings_failure.clone().map_or(Ok(()), Err)
    }

    fn caches_after_first_token(&self, _model: &str) -> bool {
        self.may_cache
    }
}

impl Claude {
    fn message(&self, call: &Call) -> Value {
        let request = call.request;
        let block = |text: &str| {
            let is_empty = text.trim().is_empty();
            (!is_empty).then(|| json!({"type": "text", "text": without_outside_mentions(text)}))
        };
        let mut shared = block(&request.shared);
        if let Some(shared) = &mut shared
            && request.prefix_reused
            && self.may_cache
        {
            // The program sets three markers of its own, and the API allows four.
            shared["cache_control"] = json!({"type": "ephemeral"});
        }
        let content: Vec<Value> = shared.into_iter().chain(block(&request.tail)).collect();
        json!({
            "type": "user",
            "message": {"role": "user", "content": content},
            "parent_tool_use_id": null,
            // Keeps `@path` and a leading slash from meaning anything.
            "client_composed": true,
        })
    }

    fn reply(
        &self,
        result: &Value,
        output: &Output,
        model: &str,
    ) -> Result<ProviderReply, Failure> {
        let succeeded = result["subtype"] == "success" && result["is_error"] != true;
        let text = match (text(result, "/stop_reason"), text(result, "/api_error")) {
            ("max_tokens" | "model_context_window_exceeded", _) | (_, "max_output_tokens") => {
                Err(Failure::cut_off())
            }
            ("refusal", _) => Err(Failure::refused("")),
            (_, "connection_failed") => return Err(unreachable(&self.program, complaint(result))),
            (_, "usage_limit_reached") => {
                let limit = Failure::new(FailureKind::NoCredit, "`claude` is at its usage limit");
                let hint = "wait until the limit resets, or set another `provider`";
                return Err(limit.quoting(complaint(result)).hint(hint));
            }
            _ if succeeded && output.status.success() => Ok(answer(result)),
            _ if result["subtype"] == "error_max_structured_output_retries" => {
                Err(Failure::unreadable())
            }
            _ => {
                let status = result["api_error_status"].as_u64();
                return Err(failure(&self.program, output, model, status, complaint(result)));
            }
        };
        let cost_usd = result["total_cost_usd"].as_f64();
        let tokens = Tokens { cost_usd, ..anthropic::tokens(&result["usage"]) };
        Ok(ProviderReply { text, tokens })
    }
}

/// These are passed as settings, because the user's settings would overrule plain variables.
fn overrides(call: &Call) -> Value {
    json!({
        "outputStyle": "default",
        "env": {
            "CLAUDE_CODE_EFFORT_LEVEL": call.effort.to_string(),
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": call.max_output_tokens.to_string(),
            // One retry renews an expired login. By default it tries a bad key for three minutes.
            "CLAUDE_CODE_MAX_RETRIES": "1",
            // On a subscription its markers last an hour, which the API refuses after our shorter one.
            "FORCE_PROMPT_CACHING_5M": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        },
    })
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
