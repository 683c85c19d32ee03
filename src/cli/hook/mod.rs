//! `git review hook`: puts the hooks in place, and is what they run.

mod after_commit;
mod choose_model;
mod gate;
mod install;
mod status;
mod verdict;

use std::io::IsTerminal;

pub use status::shell_only_warnings;

use super::dialogue::wrapped;
use super::ui::Ui;
use crate::environment::Environment;
use crate::error::Result;
use crate::report::plain;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Have every push from this repository reviewed; an existing hook keeps running
    Install {
        /// Also start the review after each commit, so that a push finds it done
        #[arg(long)]
        background: bool,
        /// Write the hooks even where husky, lefthook or pre-commit is set up
        #[arg(long)]
        force: bool,
    },
    /// Remove the hooks, and put back those that were there
    Uninstall {
        /// Only stop reviewing in the background, and go on reviewing pushes
        #[arg(long)]
        background: bool,
    },
    /// Tell whether pushes are reviewed, by which model, and what runs in the background
    Status,
    /// Review a push, from git's list of refs on standard input; the hook runs this
    Run {
        /// The remote's name, as git gives it to the hook
        remote: Option<String>,
        /// The remote's URL
        url: Option<String>,
    },
    /// Start a background review; the hooks that follow a commit run this
    #[command(hide = true)]
    AfterCommit {
        /// What git gave the hook
        arguments: Vec<String>,
    },
    /// Be the process that reviews a branch in the background
    #[command(hide = true)]
    ReviewAhead { branch: String },
}

pub fn run(command: &Command, env: &Environment, ui: &Ui) -> Result<u8> {
    match command {
        Command::Install { background, force } => install::install(*background, *force, env, ui)?,
        Command::Uninstall { background } => install::uninstall(*background, env, ui)?,
        Command::Status => status::run(env, ui)?,
        // One name may stand for several URLs.
        Command::Run { remote, url } => {
            return Ok(gate::run(url.as_deref().or(remote.as_deref()), env, ui));
        }
        Command::AfterCommit { arguments } => after_commit::run(arguments, env, ui),
        Command::ReviewAhead { branch } => {
            crate::run::background::review_ahead(branch, env, || drop(ui.print("\n")))?;
        }
    }
    Ok(0)
}

/// Prints prose, which may hold a path or other text from outside.
fn say(text: &str, ui: &Ui) -> Result<()> {
    ui.print(&fitted(text, 0, ui))
}

/// Whole lines that are safe to show. On a terminal they are folded, as if `used` columns of each
/// were taken, and keep their indentation. In a pipe they stay easy to search.
pub fn fitted(text: &str, used: usize, ui: &Ui) -> String {
    if !std::io::stdout().is_terminal() {
        return format!("{}\n", plain(text));
    }
    let mut style = ui.stdout_style();
    style.width = style.width.saturating_sub(used);
    let fold = |line: &str| {
        let words = line.trim_start();
        wrapped(words, &line[..line.len() - words.len()], &style)
    };
    text.split('\n').map(fold).collect()
}
