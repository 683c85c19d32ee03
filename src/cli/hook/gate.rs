//! `git review hook run`. It never asks, and writes only to stderr, as stdout is that of `git push`.

use std::io::{self, IsTerminal, Read};
use std::sync::Arc;

use super::verdict;
use crate::cli::interrupt;
use crate::cli::progress::Display;
use crate::cli::ui::Ui;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::hook::Push;
use crate::run::PendingPush;

pub const SKIP: &str = "GIT_REVIEW_SKIP";

/// Gives 1 to stop the push, and 0 to let it go.
pub fn run(remote: Option<&str>, env: &Environment, ui: &Ui) -> u8 {
    if env.is_on(SKIP) {
        ui.warn(&format!("{SKIP} is set, so this push was NOT reviewed"));
        return 0;
    }
    let Some(pending) = PendingPush::of(read_push(remote, env), env) else { return 0 };
    let display = Arc::new(Display::new(ui));
    interrupt::watch(ui, &display);
    let outcome = pending.review(env, None, &*display);
    display.finish();
    verdict::show(&outcome, ui);
    outcome.blocks().into()
}

fn read_push(remote: Option<&str>, env: &Environment) -> Result<Push> {
    let mut stdin = io::stdin();
    let described = Push::from_pre_commit(env);
    let mut input = Vec::new();
    if !stdin.is_terminal() && (remote.is_some() || described.is_none()) {
        stdin.read_to_end(&mut input).map_err(|cause| no_input(&cause.to_string()))?;
    }
    match described {
        Some(push) if input.is_empty() => Ok(push),
        _ if stdin.is_terminal() => Err(no_input("standard input is a terminal")),
        _ => Push::from_git(remote, &String::from_utf8_lossy(&input)),
    }
}

fn no_input(cause: &str) -> Error {
    Error::new("hook_input", format!("cannot read git's list of pushed refs: {cause}")).hint(
        "`git push` runs this command through the hook; under lefthook, set `use_stdin: true`",
    )
}
