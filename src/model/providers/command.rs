//! Any program: the request as JSON on stdin, the answer on stdout. See docs/models.md.

use std::time::Instant;

use serde_json::{Value, json};

use crate::config::Settings;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::model::keys::{self, ApiKey};
use crate::model::program::{Output, Program};
use crate::model::provider::{Call, Connection, Provider, ProviderReply, text};
use crate::model::usage::Tokens;
use crate::model::{Failure, FailureKind, UNNAMED_MODEL};

const PROTOCOL_VERSION: u32 = 1;

pub fn connect(settings: &Settings, env: &Environment) -> Result<Connection> {
    let script =
        settings.command.clone().filter(|script| !script.trim().is_empty()).ok_or_else(|| {
            Error::new("missing_command", "the provider is command, but no command is set")
                .hint("set it with `git config --global review.command /path/to/program`")
        })?;
    let shell = Program::new("the model command", "/bin/sh".into(), env, &[]);
    let provider = UserCommand { shell, script, key: ApiKey::find(settings, env, &[]) };
    // The command line itself may hold a key, so it is never shown.
    Ok(Connection::custom(provider, "command", "your own command", UNNAMED_MODEL))
}

struct UserCommand {
    shell: Program,
    script: String,
    key: Option<ApiKey>,
}

impl Provider for UserCommand {
    fn send(&self, call: &Call) -> Result<ProviderReply, Failure> {
        let request = call.request;
        let input = json!({
            "version": PROTOCOL_VERSION,
            "model": request.model,
            "system": request.system,
            "prompt": call.prompt(),
            "schema_name": request.schema_name,
            "schema": request.schema,
            "max_output_tokens": call.max_output_tokens,
            "timeout_seconds": request.deadline.saturating_duration_since(Instant::now()).as_secs(),
        });
        let mut run = self.shell.prepare()?;
        run.command.arg("-c").arg(&self.script);
        if let Some(key) = &self.key {
            run.command.env(keys::OWN, key.value(Some(request.deadline))?);
        }
        let output = run.finish(&format!("{input}\n"), call.cancel)?;
        let answer: Value = serde_json::from_str(&output.stdout).unwrap_or_default();
        if !output.status.success() || answer["error"].is_object() {
            let failure = self.failure(&output, &answer["error"]);
            return Err(match &self.key {
                Some(key) => key.hidden_in(failure),
                None => failure,
            });
        }
        Ok(ProviderReply { text: Ok(output.stdout), tokens: Tokens::default() })
    }
}

impl UserCommand {
    fn failure(&self, output: &Output, error: &Value) -> Failure {
        let failure = self.shell.failed(output, text(error, "/message"));
        let kind = match text(error, "/kind") {
            "overflow" => return Failure::overflow(),
            "cut_off" => return Failure::cut_off(),
            "rate_limited" => FailureKind::RateLimited,
            "unavailable" => FailureKind::Unavailable,
            "bad_key" => FailureKind::BadKey,
            "no_credit" => FailureKind::NoCredit,
            // The shell's codes for a program that is missing or cannot be run.
            _ if matches!(output.status.code(), Some(126 | 127)) => {
                let failure = Failure { kind: FailureKind::Misconfigured, ..failure };
                return failure.hint(
                    "`command` runs in an empty folder: use a full path, or a program on PATH",
                );
            }
            _ => FailureKind::Rejected,
        };
        Failure { kind, ..failure }
    }
}
