//! Runs the `p4` program.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

use crate::environment::Environment;
use crate::error::{Error, Result};

/// Perforce's messages from this severity up are errors; below it, warnings such as "no files".
const FAILED: u64 = 3;
/// The `generic` code of an error for a missing login.
const NOT_LOGGED_IN: u64 = 36;
/// An expired login has the code 4, which it shares with other errors, so words must tell.
const ABOUT_LOGIN: &[&str] = &["expired", "login", "logged out", "p4passwd"];
const LOG_IN: &str = "run `p4 login`";

#[derive(Clone)]
pub struct P4 {
    program: PathBuf,
    env: Environment,
}

/// One tagged record. A list is flattened into numbered fields, such as `depotFile0`.
#[derive(Default)]
pub struct TaggedRecord(BTreeMap<String, Value>);

impl TaggedRecord {
    pub fn get(&self, field: &str) -> Option<&str> {
        self.0.get(field)?.as_str()
    }

    pub fn text(&self, field: &str) -> String {
        self.get(field).unwrap_or_default().trim().to_owned()
    }

    /// A warning or an error has a `severity`, and a line of information has a `level`.
    fn is_message(&self) -> bool {
        let has = |field| self.0.contains_key(field);
        has("severity") || has("level") && has("data")
    }

    fn number(&self, field: &str) -> Option<u64> {
        self.0.get(field)?.as_u64().or_else(|| self.get(field)?.parse().ok())
    }
}

impl P4 {
    pub fn find(env: &Environment) -> Result<Self> {
        let program = env.find_program("p4").ok_or_else(|| {
            Error::new("p4_missing", "`p4` is not on PATH")
                .hint("install Perforce's command-line client, or review a diff with --patch")
        })?;
        Ok(Self { program, env: env.clone() })
    }

    /// A command's records, without its messages and any line that is not JSON.
    pub fn records(&self, args: &[&str]) -> Result<Vec<TaggedRecord>> {
        let output = self.run(&["-ztag", "-Mj"], args)?;
        let stdout = String::from_utf8_lossy(&output.stdout);
        let parsed =
            stdout.lines().filter_map(|line| serde_json::from_str(line).ok().map(TaggedRecord));
        let (messages, records): (Vec<TaggedRecord>, Vec<TaggedRecord>) =
            parsed.partition(|record| record.is_message());
        if let Some(error) = messages.iter().find(|m| m.number("severity") >= Some(FAILED)) {
            let failure = failure(args, &error.text("data"));
            return Err(match error.number("generic") {
                Some(NOT_LOGGED_IN) => failure.hint(LOG_IN),
                _ => failure,
            });
        }
        if !output.status.success() && !messages.iter().any(|it| it.number("severity").is_some()) {
            return Err(failure(args, &String::from_utf8_lossy(&output.stderr)));
        }
        Ok(records)
    }

    /// The contents of a revision such as `//depot/a.c#3`.
    pub fn print(&self, revision: &str, has_keywords: bool) -> Result<Vec<u8>> {
        // Without `-k`, `$Id$` is expanded, and differs in every revision.
        let flags: &[&str] = if has_keywords { &["-q", "-k"] } else { &["-q"] };
        let args = [&["print"], flags, &[revision]].concat();
        let output = self.run(&[], &args)?;
        // A missing file is only a warning to p4, and must not pass for an empty one.
        if !output.status.success() || output.stdout.is_empty() && !output.stderr.is_empty() {
            return Err(failure(&args, &String::from_utf8_lossy(&output.stderr)));
        }
        Ok(output.stdout)
    }

    fn run(&self, options: &[&str], args: &[&str]) -> Result<Output> {
        // p4 believes $PWD rather than the real folder, so it is told with -d.
        Command::new(&self.program)
            .arg("-d")
            .arg(self.env.current_dir())
            .args(options)
            .args(args)
            .current_dir(self.env.current_dir())
            .env_clear()
            .envs(self.env.vars())
            .stdin(Stdio::null())
            .output()
            .map_err(|error| failure(args, &error.to_string()))
    }
}

fn failure(args: &[&str], said: &str) -> Error {
    let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
    let is_about_login = ABOUT_LOGIN.iter().any(|words| said.to_lowercase().contains(words));
    let hint =
        if is_about_login { LOG_IN } else { "run `p4 info` to check P4PORT, P4USER and P4CLIENT" };
    Error::new("p4_failed", format!("`p4 {}` failed: {said}", args.join(" "))).hint(hint)
}
