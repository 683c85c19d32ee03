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
mod outside;
mod progress;
mod pull_request;
mod questions;
mod repeat;
mod review;
mod rules;
mod show;
mod ui;
mod walk;

use std::process::ExitCode;

use clap::Parser;

use self::args::{Cli, Command};
use self::ui::Ui;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::report::{self, Format};
use crate::run::Workspace;

const COULD_NOT_START: u8 = 2;

pub fn main() -> ExitCode {
    let env = Environment::of_process();
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return refuse_usage(&error),
    };
    let ui = Ui::new(&cli.display, &env);
    ExitCode::from(dispatch(&cli, &env, &ui).unwrap_or_else(|error| {
        ui.error(&error);
        if cli.review.output.format == Format::Json {
            // The cause is on stderr already, so a second failure has nothing to add.
            let _ = ui.print(&report::render_error(&error));
        }
        COULD_NOT_START
    }))
}

/// Runs the command and gives its exit code.
fn dispatch(cli: &Cli, env: &Environment, ui: &Ui) -> Result<u8> {
    let workspace =
        || Workspace::open(env, Vec::new()).inspect(|it| ui.notices(&it.config.notices));
    match &cli.command {
        None => review::run(&cli.review, env, ui),
        Some(Command::Show(args)) => show::run(args, &workspace()?, ui),
        Some(Command::Walk(args)) => walk::run(args, &workspace()?, ui),
        Some(Command::Dismiss(args)) => dismiss::run(args, &workspace()?, ui),
        Some(Command::Rules(args)) => rules::run(args, &workspace()?, ui),
        Some(Command::Cache(args)) => cache::run(args, &workspace()?, ui),
        Some(Command::Hook(command)) => hook::run(command, env, ui),
        Some(Command::Completions(args)) => completions::run(args, ui),
        Some(Command::Man) => man::run(env, ui),
        Some(Command::Doctor) => doctor::run(env, ui),
        Some(Command::Config) => config::run(&workspace()?.config, ui),
    }
}

/// Shows help, the version or a usage error. A program that asked for JSON still gets JSON.
fn refuse_usage(error: &clap::Error) -> ExitCode {
    use std::io::Write;
    let _ = error.print();
    if !error.use_stderr() {
        return ExitCode::SUCCESS;
    }
    let words: Vec<_> = std::env::args_os().collect();
    let wants_json = words.iter().any(|word| word == "--format=json")
        || words.windows(2).any(|pair| pair[0] == "--format" && pair[1] == "json");
    if wants_json {
        let text = error.to_string();
        let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        let json = report::render_error(&Error::new("usage", message));
        let _ = std::io::stdout().write_all(json.as_bytes());
    }
    ExitCode::from(COULD_NOT_START)
}
