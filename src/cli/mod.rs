//! A file for each command, and the only place that prints or asks.

mod args;
mod cache;
mod completions;
mod config;
mod dialogue;
mod dismiss;
mod doctor;
mod hook;
mod interrupt;
mod man;
mod progress;
mod questions;
mod rerun_args;
mod review;
mod rules;
mod show;
mod ui;
mod usage;
mod walk;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use self::args::{Cli, Command, DisplayArgs};
use self::ui::Ui;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::report;
use crate::run::Workspace;

const COULD_NOT_START: u8 = 2;

pub fn main() -> ExitCode {
    let env = Environment::of_process();
    let words: Vec<String> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let parsed = Cli::command().try_get_matches();
    let (cli, matches) = match parsed.and_then(|it| Ok((Cli::from_arg_matches(&it)?, it))) {
        Ok(parsed) => parsed,
        Err(error) => return refuse_usage(&error, &words, &env).into(),
    };
    let ui = Ui::new(&cli.display, &env);
    let done =
        usage::refuse_flags_before_command(&matches).and_then(|()| dispatch(&cli, &env, &ui));
    ExitCode::from(done.unwrap_or_else(|error| {
        ui.error(&error);
        fail(&error, &words, &ui)
    }))
}

/// Runs the command and gives its exit code.
fn dispatch(cli: &Cli, env: &Environment, ui: &Ui) -> Result<u8> {
    let workspace =
        || Workspace::open(env, Vec::new()).inspect(|it| ui.notices(&it.config.notices));
    match &cli.command {
        None => review::run(&cli.review, env, ui).map_err(|error| {
            usage::with_command_meant(error, cli.review.what.arguments.first(), env)
        }),
        Some(Command::Show(args)) => show::run(args, &workspace()?, ui),
        Some(Command::Walk(args)) => walk::run(args, &workspace()?, ui),
        Some(Command::Dismiss(args)) => dismiss::run(args, &workspace()?, ui),
        Some(Command::Rules(args)) => rules::run(args, &workspace()?, ui),
        Some(Command::Cache(args)) => cache::run(args, &workspace()?, ui),
        Some(Command::Hook(command)) => hook::run(command, env, ui),
        Some(Command::Completions(args)) => completions::run(args, env, ui),
        Some(Command::Man) => man::run(env, ui),
        Some(Command::Doctor) => doctor::run(env, ui),
        Some(Command::Config(args)) => config::run(args, env, ui),
    }
}

/// Shows help, the version or a usage error.
fn refuse_usage(refusal: &clap::Error, words: &[String], env: &Environment) -> u8 {
    if !refusal.use_stderr() {
        let _ = refusal.print();
        return 0;
    }
    let ui = Ui::new(&DisplayArgs::default(), env);
    let error = usage::explain(refusal, words, env);
    if error.hint.is_some() {
        ui.error(&error);
    } else {
        let _ = refusal.print();
    }
    fail(&error, words, &ui)
}

/// Gives a program that asked for JSON the error as JSON too.
fn fail(error: &Error, words: &[String], ui: &Ui) -> u8 {
    let flags = words.split(|word| word == "--").next().unwrap_or_default();
    if flags.iter().any(|word| word == "--format=json")
        || flags.windows(2).any(|pair| pair == ["--format", "json"])
    {
        // The cause is on stderr already, so a second failure has nothing to add.
        let _ = ui.print(&report::render_error(error));
    }
    COULD_NOT_START
}
