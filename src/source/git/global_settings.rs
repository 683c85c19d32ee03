//! Git's configuration where there is no repository to read it through.

use std::process::{Command, Stdio};

use super::Repository;
use crate::config::GitSetting;
use crate::environment::Environment;
use crate::error::{Error, Result};

/// How `git config` exits when no key matches.
const NO_MATCH: i32 = 1;

impl Repository {
    /// Every `review.*` value of the system, the user and `git -c`, weakest first.
    pub fn global_settings(env: &Environment) -> Result<Vec<GitSetting>> {
        let Some(git) = env.find_program("git") else { return Ok(Vec::new()) };
        let mut command = Command::new(git);
        command.env_clear().envs(env.vars()).current_dir(env.current_dir()).stdin(Stdio::null());
        command.args(["config", "--null", "--show-origin", "--get-regexp", r"^review\."]);
        let output = command.output().map_err(|cause| unreadable(&cause.to_string()))?;
        if !matches!(output.status.code(), Some(0 | NO_MATCH)) {
            return Err(unreadable(String::from_utf8_lossy(&output.stderr).trim()));
        }
        let listing = String::from_utf8_lossy(&output.stdout);
        let mut fields = listing.split('\0');
        Ok(std::iter::from_fn(|| Some(setting(fields.next()?, fields.next()?))).collect())
    }
}

fn setting(origin: &str, entry: &str) -> GitSetting {
    // A name with no value is git's short way to say true.
    let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
    let origin = origin.strip_prefix("file:").unwrap_or("git -c");
    GitSetting { key: key.to_owned(), value: value.to_owned(), origin: origin.to_owned() }
}

fn unreadable(cause: &str) -> Error {
    Error::new("bad_setting", format!("cannot read git's configuration: {cause}"))
        .hint("run `git config --list` to see what git makes of it")
}
