//! The user's `gemini` program, for second opinions.
//!
//! It stores every prompt in its home, and takes hooks, servers and `GEMINI.md` from there. So each
//! run gets a scratch home that holds only links to the user's login and a part of their settings.

use std::path::{Path, PathBuf};

use serde_json::{Deserializer, Value, json};

use super::vendor_program::{
    failure, host_name, logged_out, model_argument, read_json_settings, restore_mentions,
    unreachable, without_mentions,
};
use crate::environment::Environment;
use crate::model::program::{Program, Run};
use crate::model::provider::{Call, Connection, Provider, ProviderReply, paragraphs, text};
use crate::model::usage::{Tokens, count};
use crate::model::{Failure, keys};

/// Google has rejected an empty list of tools, so one is left. It can list only the empty folder.
const POLICY: &str = r#"
[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = "list_directory"
decision = "allow"
priority = 999
"#;
/// The program puts this after what it reads on stdin.
const INSTRUCTION: &str = "Answer the request above with one JSON object and nothing else.";
const FLAGS: &[&str] =
    &["-o", "json", "--skip-trust", "-e", "none", "--allowed-mcp-server-names", "none"];
/// An alias that every version resolves. Without a model, a router model would read the prompt first.
const MODEL: &str = "flash";
const LOGIN_FILES: &[&str] =
    &["oauth_creds.json", "gemini-credentials.json", "google_accounts.json", "installation_id"];
/// The sections of the user's settings that say how to log in, where requests go and what the
/// company records. The others add tools, programs or text.
const KEPT_SETTINGS: &[&str] =
    &["security", "admin", "advanced", "billing", "modelConfigs", "telemetry"];
const AUTHENTICATION_FAILED: i32 = 41;

pub fn find(env: &Environment) -> Option<Connection> {
    let program = Program::on_path("gemini", env, keys::GEMINI)?;
    let home = env.var("GEMINI_CLI_HOME").map(Path::new).or(env.home());
    let settings = match home {
        Some(home) => read_json_settings(&home.join(".gemini/settings.json")),
        None => Ok(Value::Null),
    };
    let chosen =
        env.var("GEMINI_MODEL").or_else(|| settings.as_ref().ok()?["model"]["name"].as_str());
    let model = chosen.filter(|model| !model.starts_with("auto")).unwrap_or(MODEL).to_owned();
    let provider = GeminiProgram { program, home: home.map(Path::to_owned), settings };
    let gateway = env.var("GOOGLE_GEMINI_BASE_URL").map(host_name);
    let host = format!("{}, through `gemini`", gateway.as_deref().unwrap_or("Google"));
    Some(Connection::custom(provider, "gemini", host, &model))
}

struct GeminiProgram {
    program: Program,
    /// The folder that holds the user's `.gemini`.
    home: Option<PathBuf>,
    settings: Result<Value, Failure>,
}

impl Provider for GeminiProgram {
    fn send(&self, call: &Call) -> Result<ProviderReply, Failure> {
        let model = &call.request.model;
        let mut run = self.program.prepare()?;
        self.make_home(&mut run)?;
        let policy = run.file("deny.toml", POLICY)?;
        let system = run.file("system.md", &*call.request.system)?;
        run.command.args(["-p", INSTRUCTION, "-m", model_argument(model)?]).args(FLAGS);
        run.command.arg("--policy").arg(policy).env("GEMINI_SYSTEM_MD", system);
        // The heading keeps the prompt from starting with a slash, which would be a command.
        let prompt = paragraphs(&["Request:", &call.prompt_with_outline()]);
        let output = run.finish(&without_mentions(&prompt), call.cancel)?;
        if output.status.code() == Some(AUTHENTICATION_FAILED) {
            return Err(logged_out(&self.program));
        }
        let reply =
            reply_in(&output.stdout).or_else(|| reply_in(&output.stderr)).unwrap_or_default();
        let complaint = text(&reply, "/error/message");
        match reply["response"].as_str() {
            Some(answer) if output.status.success() && reply["error"].is_null() => {
                let tokens = tokens(&reply["stats"]);
                Ok(ProviderReply { text: Ok(restore_mentions(answer)), tokens })
            }
            _ if complaint.contains("fetch failed") => Err(unreachable(&self.program, "")),
            _ => {
                let status = reply["error"]["code"].as_u64();
                Err(failure(&self.program, &output, model, status, complaint))
            }
        }
    }
}

impl GeminiProgram {
    fn make_home(&self, run: &mut Run) -> Result<(), Failure> {
        let own = self.settings.as_ref().map_err(Clone::clone)?;
        let mut settings = json!({
            // By default it tries a dead connection ten times, over minutes.
            "general": {"maxAttempts": 2, "enableAutoUpdate": false},
            "hooksConfig": {"enabled": false},
            "skills": {"enabled": false},
            "privacy": {"usageStatisticsEnabled": false},
        });
        for section in KEPT_SETTINGS.iter().filter(|section| !own[section].is_null()) {
            settings[section] = own[section].clone();
        }
        run.file(".gemini/settings.json", settings.to_string())?;

        let scratch = run.scratch().to_owned();
        let in_home = |path: &str| self.home.as_ref().map(|home| home.join(path));
        for path in LOGIN_FILES.iter().map(|name| format!(".gemini/{name}")) {
            if let Some(original) = in_home(&path).filter(|original| original.exists()) {
                // If this fails, the program says that it is not logged in.
                let _ = std::os::unix::fs::symlink(original, scratch.join(path));
            }
        }
        let read = |path: &str| std::fs::read(in_home(path)?).ok();
        // It takes the first `.env` on the way up from its folder. This one is written even if it
        // is empty, so that the search never reaches a shared folder such as `/tmp`.
        let variables = read(".gemini/.env").or_else(|| read(".env"));
        run.file(".gemini/.env", variables.unwrap_or_default())?;

        // After a failure it writes the whole prompt to the temporary folder.
        run.command.env("GEMINI_CLI_HOME", &scratch).env("TMPDIR", &scratch);
        Ok(())
    }
}

/// The object that starts a line. Lines of status, and other JSON, may come before and after it.
fn reply_in(output: &str) -> Option<Value> {
    let starts = std::iter::once(0).chain(output.match_indices("\n{").map(|(at, _)| at));
    let object_at =
        |at: usize| Deserializer::from_str(&output[at..]).into_iter::<Value>().next()?.ok();
    starts.filter_map(object_at).find(|it| it["response"].is_string() || it["error"].is_object())
}

fn tokens(stats: &Value) -> Tokens {
    let models = || stats["models"].as_object().into_iter().flat_map(|models| models.values());
    let total = |pointer| models().map(|model| count(model, pointer)).sum::<u64>();
    Tokens {
        input: total("/tokens/prompt"),
        cache_read: total("/tokens/cached"),
        output: total("/tokens/candidates") + total("/tokens/thoughts"),
        ..Tokens::default()
    }
}
