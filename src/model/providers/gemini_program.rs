//! The user's `gemini` program, for second opinions, with every tool denied.

use serde_json::{Deserializer, Value};

use super::vendor_program::{failure, logged_out, restore_mentions, without_mentions};
use crate::environment::Environment;
use crate::model::program::Program;
use crate::model::provider::{Call, Connection, Provider, ProviderReply, paragraphs, text};
use crate::model::usage::{Tokens, count};
use crate::model::{Failure, keys};

const POLICY: &str = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n";
/// The program puts this after what it reads on stdin.
const INSTRUCTION: &str = "Answer the request above with one JSON object and nothing else.";
const AUTHENTICATION_FAILED: i32 = 41;

pub fn find(env: &Environment) -> Option<Connection> {
    let program = Program::on_path("gemini", env, keys::GEMINI)?;
    // Which models the program can use depends on the licence, so the choice is left to it.
    Some(Connection::custom(
        GeminiProgram { program },
        "gemini",
        "Google, through `gemini`",
        "default",
    ))
}

struct GeminiProgram {
    program: Program,
}

impl Provider for GeminiProgram {
    fn send(&self, call: &Call) -> Result<ProviderReply, Failure> {
        let mut run = self.program.prepare()?;
        let policy = run.file("deny.toml", POLICY)?;
        let system = run.file("system.md", &call.request.system)?;
        run.command.args(["-p", INSTRUCTION, "-o", "json", "--skip-trust", "-e", "none"]);
        run.command.arg("--policy").arg(policy).env("GEMINI_SYSTEM_MD", system);
        // The heading keeps the prompt from starting with a slash, which would be a command.
        let prompt = paragraphs(&["Request:", &call.prompt_with_outline()]);
        let output = run.finish(&without_mentions(&prompt), call.cancel)?;
        if output.status.code() == Some(AUTHENTICATION_FAILED) {
            return Err(logged_out(&self.program));
        }
        let reply = first_object(&output.stdout)
            .or_else(|| first_object(&output.stderr))
            .unwrap_or_default();
        match reply["response"].as_str() {
            Some(answer) if output.status.success() && reply["error"].is_null() => {
                Ok(ProviderReply {
                    text: Ok(restore_mentions(answer)),
                    tokens: tokens(&reply["stats"]),
                })
            }
            _ => Err(failure(&self.program, &output, None, text(&reply, "/error/message"))),
        }
    }
}

/// Lines of status may come before and after it.
fn first_object(output: &str) -> Option<Value> {
    Deserializer::from_str(&output[output.find('{')?..]).into_iter().next()?.ok()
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
