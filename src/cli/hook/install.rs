//! `git review hook install` and `uninstall`.

use super::{choose_model, say, status};
use crate::cli::dialogue::Dialogue;
use crate::cli::ui::Ui;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::hook::background::BackgroundFolder;
use crate::hook::{self, Hooks, Installation, Removal};
use crate::report::plain;
use crate::run::Workspace;
use crate::run::background::daily_limit;
use crate::source::Repository;

pub fn install(background: bool, force: bool, env: &Environment, ui: &Ui) -> Result<()> {
    let repository = Workspace::find_repository(env)?;
    let done = hook::install(Hooks::PrePush, &repository, env, force)?;
    for path in &done.written {
        say(&format!("Installed the pre-push hook at {}", path.display()), ui)?;
    }
    if let Some(manager) = done.to_add.first() {
        say(&format!("Pushes are not reviewed yet, as {manager} looks after the hook."), ui)?;
    } else if done.written.is_empty() {
        status::of_pre_push(&repository, env, ui)?;
    }
    report(&done, ui)?;

    let dialogue = (ui.can_ask() && !ui.quiet).then_some(Dialogue { ui });
    let has_model = match dialogue {
        Some(dialogue) => choose_model::if_needed(env, dialogue)?,
        None => false,
    };
    status::of_model(env, ui)?;

    let is_wanted = background
        || BackgroundFolder::of(&repository).is_on()
        || (has_model && offer_background(env, Dialogue { ui })?);
    if is_wanted {
        install_background(force, &repository, env, ui)?;
    } else if dialogue.is_none() {
        ui.hint("to have reviews done before you push, run `git review hook install --background`");
    }

    if done.needs_shell_path {
        ui.warn(
            "a push from an editor or a GUI may not find this program, and is then not reviewed",
        );
        ui.hint("put git-review, or a link to it, in ~/.local/bin or /usr/local/bin");
    }
    if let Some(other) = hook::path_clash(env) {
        ui.warn(&format!(
            "{} comes first on PATH. If it is Gerrit's client, a bare `git review` uploads the \
             branch; the hook never runs it",
            other.display()
        ));
    }
    Ok(())
}

fn report(done: &Installation, ui: &Ui) -> Result<()> {
    done.remarks.iter().try_for_each(|remark| say(remark, ui))?;
    // Not folded, as the lines are to be copied.
    done.to_add
        .iter()
        .try_for_each(|manager| ui.print(&plain(&(manager.instructions() + "\n"))))?;
    if !done.to_add.is_empty() {
        say("To have the hook written regardless, add --force.", ui)?;
    }
    Ok(())
}

fn offer_background(env: &Environment, dialogue: Dialogue) -> Result<bool> {
    let offer = format!(
        "A push waits for its review, unless that has already run in the background after your \
         commit. This also sends commits that you never push to the model. {}",
        terms(env)
    );
    say(&format!("\n{offer}"), dialogue.ui)?;
    dialogue.confirm("Review in the background?")
}

/// When a background review starts and what it may cost. Empty while the settings cannot be read.
fn terms(env: &Environment) -> String {
    let Ok(workspace) = Workspace::open(env, Vec::new()) else { return String::new() };
    let settings = &workspace.settings().hook;
    let limit = daily_limit(settings);
    format!(
        "It starts {} s after your last commit, and spends at most ${:.2} a day here ({} requests \
         if the price is not known).",
        settings.background_delay, limit.cost_usd, limit.requests
    )
}

fn install_background(
    force: bool,
    repository: &Repository,
    env: &Environment,
    ui: &Ui,
) -> Result<()> {
    let done = hook::install(Hooks::AfterCommit, repository, env, force)?;
    BackgroundFolder::of(repository).switch_on().map_err(|cause| cannot_switch("on", &cause))?;
    let once = if done.to_add.is_empty() { "" } else { ", once the lines below are added" };
    say(&format!("Background review is on{once}. {}", terms(env)), ui)?;
    report(&done, ui)
}

pub fn uninstall(only_background: bool, env: &Environment, ui: &Ui) -> Result<()> {
    let repository = Workspace::find_repository(env)?;
    let folder = BackgroundFolder::of(&repository);
    let was_on = folder.is_on();
    folder.switch_off().map_err(|cause| cannot_switch("off", &cause))?;
    if was_on || only_background {
        say("Background review is off", ui)?;
    }
    report_removal(&hook::uninstall(Hooks::AfterCommit, &repository)?, ui)?;
    if only_background {
        return Ok(());
    }
    let done = hook::uninstall(Hooks::PrePush, &repository)?;
    if let Some(manager) = done.managed.first() {
        let file = &manager.file;
        say(
            &format!("Pushes are still reviewed through {manager}: remove its lines from {file}"),
            ui,
        )?;
    } else if done.removed.is_empty() {
        say("The pre-push hook is not installed", ui)?;
    }
    report_removal(&done, ui)
}

fn report_removal(done: &Removal, ui: &Ui) -> Result<()> {
    let removed = done.removed.iter().map(|path| format!("Removed the hook {}", path.display()));
    removed.chain(done.remarks.iter().cloned()).try_for_each(|line| say(&line, ui))
}

fn cannot_switch(state: &str, cause: &std::io::Error) -> Error {
    Error::new("hook_write", format!("cannot switch background review {state}: {cause}"))
        .hint("check the permissions of the folder git-review, in the git folder")
}
