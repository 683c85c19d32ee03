//! Gets a key from the user's `api_key_command`.

use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

use super::program::{CancelHandle, Program};
use super::{Failure, FailureKind, keys};
use crate::environment::Environment;

/// Long enough to unlock a keychain.
const TIME_LIMIT: Duration = Duration::from_secs(30);

pub struct KeyCommand {
    shell: Program,
    script: String,
    outcome: OnceLock<Result<String, Failure>>,
}

impl KeyCommand {
    pub fn new(script: &str, env: &Environment) -> Self {
        // It sees no code, and may need one credential to get another.
        let every_key: Vec<_> = keys::all_variables().collect();
        let shell = Program::new("`api_key_command`", "/bin/sh".into(), env, &every_key);
        Self { shell, script: script.to_owned(), outcome: OnceLock::new() }
    }

    pub fn printed(&self) -> Option<&str> {
        self.outcome.get()?.as_deref().ok()
    }

    pub fn key(&self, deadline: Option<Instant>) -> Result<&str, Failure> {
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let limit = left.map_or(TIME_LIMIT, |left| TIME_LIMIT.min(left.mul_f32(0.9)));
        self.outcome.get_or_init(|| self.run(limit)).as_deref().map_err(Failure::clone)
    }

    /// Nothing that the command prints is shown, since any of it may be the key.
    fn run(&self, limit: Duration) -> Result<String, Failure> {
        let failed = |what: &str| {
            Failure::new(FailureKind::Misconfigured, format!("`api_key_command` {what}")).hint(
                "try it in a shell: it must print the key without asking for input, from any folder",
            )
        };
        let mut run = self.shell.prepare()?;
        run.command.arg("-c").arg(&self.script);
        let (cancel, cancels_on_drop) = CancelHandle::new();
        let (running, ended) = mpsc::channel::<()>();
        std::thread::spawn(move || {
            let _ = ended.recv_timeout(limit);
            drop(cancels_on_drop);
        });
        let output = run.finish("", &cancel).map_err(|failure| match failure.kind {
            FailureKind::Deadline => {
                failed(&format!("did not end in {:.0} s", limit.as_secs_f32()))
            }
            _ => failure,
        })?;
        drop(running);
        // Password managers print notes below the key.
        let first_line = output.stdout.trim_start().lines().next().unwrap_or_default().trim();
        match output.status.code() {
            Some(0) if first_line.is_empty() => Err(failed("printed nothing")),
            Some(0) if first_line.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Ok(first_line.to_owned())
            }
            Some(0) => Err(failed("printed a first line that is not just a key")),
            Some(127) => Err(failed("names a program that is not on PATH")),
            _ => Err(failed(&format!("failed ({})", output.status))),
        }
    }
}
