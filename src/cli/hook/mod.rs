//! `git review hook`: puts the pre-push hook in place, and is what that hook runs.

mod gate;
mod verdict;

use super::ui::Ui;
use crate::environment::Environment;
use crate::error::Result;
use crate::hook::{self, Installed, Uninstalled};
use crate::model::Client;
use crate::report::plain;
use crate::run::Workspace;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Have every push from this repository reviewed; an existing hook keeps running
    Install {
        /// Write the hook even where husky, lefthook or pre-commit is set up
        #[arg(long)]
        force: bool,
    },
    /// Remove the hook, and put back the one that was there
    Uninstall,
    /// Tell whether pushes are reviewed, and by which model
    Status,
    /// Review a push, from git's list of refs on standard input; the hook runs this
    Run {
        /// The remote's name, as git gives it to the hook
        remote: Option<String>,
        /// The remote's URL
        url: Option<String>,
    },
}

pub fn run(command: &Command, env: &Environment, ui: &Ui) -> Result<u8> {
    let said = match command {
        Command::Install { force } => install(env, *force, ui)?,
        Command::Uninstall => uninstall(env)?,
        Command::Status => status(env, ui)?,
        // One name may stand for several URLs.
        Command::Run { remote, url } => {
            return Ok(gate::run(url.as_deref().or(remote.as_deref()), env, ui));
        }
    };
    ui.print(&plain(&(said.join("\n") + "\n")))?;
    Ok(0)
}

fn install(env: &Environment, force: bool, ui: &Ui) -> Result<Vec<String>> {
    let mut said = match hook::install(&Workspace::find_repository(env)?, env, force)? {
        Installed::Written { path, notices } => {
            let first = format!("Installed the pre-push hook at {}", path.display());
            [first].into_iter().chain(notices.into_iter().map(|notice| notice.message)).collect()
        }
        Installed::Managed(manager) => vec![
            format!("Nothing was installed, as {manager} looks after this repository's hooks."),
            manager.instructions(),
            "To write the hook regardless, run `git review hook install --force`.".to_owned(),
        ],
    };
    said.push(reviewer_of_pushes(env, ui));
    if let Some(other) = hook::path_clash(env) {
        ui.warn(&format!(
            "{} comes first on PATH. If it is Gerrit's client, a bare `git review` uploads the \
             branch; the hook never runs it",
            other.display()
        ));
    }
    Ok(said)
}

fn uninstall(env: &Environment) -> Result<Vec<String>> {
    Ok(match hook::uninstall(&Workspace::find_repository(env)?)? {
        Uninstalled::Removed { path, restored, notices } => {
            let rest = if restored { ", and put back the earlier one" } else { "" };
            let first = format!("Removed the pre-push hook from {}{rest}", path.display());
            [first].into_iter().chain(notices.into_iter().map(|notice| notice.message)).collect()
        }
        Uninstalled::Managed(manager) => {
            vec![format!("The review is run by {manager}: remove its lines from {}", manager.file)]
        }
        Uninstalled::Absent => vec!["The pre-push hook is not installed".to_owned()],
    })
}

fn status(env: &Environment, ui: &Ui) -> Result<Vec<String>> {
    let status = hook::status(&Workspace::find_repository(env)?)?;
    let next = match status.remedy {
        Some(command) => format!("To have pushes reviewed, run `{command}`"),
        None if env.is_on(gate::SKIP) => {
            format!("{} is set, so pushes are not reviewed", gate::SKIP)
        }
        None => reviewer_of_pushes(env, ui),
    };
    Ok(vec![format!("The pre-push hook is {}", status.summary), next])
}

/// A model that is not set up yet is no reason to refuse the hook.
fn reviewer_of_pushes(env: &Environment, ui: &Ui) -> String {
    let connect = |workspace: Workspace| Client::connect(workspace.settings(), env);
    match Workspace::open(env, Vec::new()).and_then(connect) {
        Ok(Some(client)) => {
            let info = client.info();
            format!("Pushes are reviewed by {}: {} at {}", info.provider, info.model, info.host)
        }
        Ok(None) => "Pushes get the built-in checks alone, as the provider is none: \
                     `git review doctor` tells how to get a model"
            .to_owned(),
        Err(error) => {
            ui.warn(&error.message);
            error.hint.iter().for_each(|hint| ui.hint(hint));
            "Until the model is set up, pushes get the built-in checks alone".to_owned()
        }
    }
}
