//! `git review hook run`. It never asks, and writes only to stderr, as stdout is that of `git push`.

use std::io::{self, IsTerminal, Read};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::verdict;
use crate::cli::interrupt;
use crate::cli::progress::Display;
use crate::cli::ui::Ui;
use crate::config::Settings;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::hook::Push;
use crate::report::CurrentFolder;
use crate::run::{PendingPush, PushOutcome, RefCoverage, Workspace};
use crate::source::Repository;
use crate::store::Store;
use crate::store::log::{Activity, Log};

pub const SKIP: &str = "GIT_REVIEW_SKIP";

/// Gives 1 to stop the push, and 0 to let it go. Trouble with the log never changes that.
pub fn run(remote: Option<&str>, env: &Environment, ui: &Ui) -> u8 {
    let started = Instant::now();
    if env.is_on(SKIP) {
        ui.warn(&format!("{SKIP} is set, so this push was NOT reviewed"));
        let skipped = Activity { skipped: 1, ..Activity::default() }.of_push(started.elapsed());
        let _ = log(Workspace::find_repository(env).ok().as_ref(), env).add(&skipped);
        return 0;
    }
    let Some(pending) = PendingPush::of(read_push(remote, env), env) else { return 0 };
    let repository = Workspace::find_repository(env).ok();
    let log = log(repository.as_ref(), env);
    // Git runs a hook at the top of the work tree, and says where the user is.
    let folder = CurrentFolder::new(env.var("GIT_PREFIX").unwrap_or_default());
    let display = Arc::new(Display::new(ui));
    display.attach_to(log.clone(), folder.clone());
    interrupt::watch(ui, &display);
    let outcome = pending.review(env, None, &*display);
    display.finish();
    let _ = log.add(&activity(&outcome, started.elapsed()));
    verdict::show(&outcome, repository.as_ref(), &folder, ui);
    outcome.blocks().into()
}

/// No setting moves the log, so none is read.
fn log(repository: Option<&Repository>, env: &Environment) -> Log {
    Store::open(repository, &Settings::default(), env).log()
}

fn activity(outcome: &PushOutcome, waited: Duration) -> Activity {
    let fixed = outcome.reports().flat_map(|report| &report.outcome.fixed);
    let usage = outcome.costliest().map(|report| report.usage).unwrap_or_default();
    Activity {
        blocked: outcome.blocks().into(),
        incomplete: (!outcome.is_complete()).into(),
        skipped: outcome.refs.iter().any(|one| one.coverage == RefCoverage::SkippedBranch).into(),
        ..Activity::spending(usage, fixed).of_push(waited)
    }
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
