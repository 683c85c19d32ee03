//! `git review hook status`.

use super::gate::SKIP;
use super::say;
use crate::cli::ui::Ui;
use crate::config::ProviderName;
use crate::environment::Environment;
use crate::error::Result;
use crate::hook::background::{BackgroundFolder, BranchState, Phase, now};
use crate::hook::{self, Hooks, model_choice};
use crate::model::{Client, Info};
use crate::phrase::count;
use crate::report::inert::one_line;
use crate::report::short;
use crate::run::Workspace;
use crate::run::background::daily_limit;
use crate::source::Repository;

/// Older branches are shown only with `--verbose`, or while they are being reviewed.
const BRANCHES_SHOWN: usize = 5;

pub fn run(env: &Environment, ui: &Ui) -> Result<()> {
    let repository = Workspace::find_repository(env)?;
    if of_pre_push(&repository, env, ui)? {
        if env.is_on(SKIP) {
            say(&format!("{SKIP} is set, so pushes are not reviewed"), ui)?;
        } else {
            of_model(env, ui)?;
        }
    }
    of_background(&repository, env, ui)
}

/// Tells whether git runs the hook.
pub fn of_pre_push(repository: &Repository, env: &Environment, ui: &Ui) -> Result<bool> {
    let status = hook::status(Hooks::PrePush, repository, env)?.remove(0);
    say(&format!("The pre-push hook is {}", status.summary), ui)?;
    if let Some(remedy) = &status.remedy {
        say(&format!("To have pushes reviewed, {remedy}"), ui)?;
    }
    Ok(status.remedy.is_none())
}

/// A model that is not set up yet is no error.
pub fn of_model(env: &Environment, ui: &Ui) -> Result<()> {
    let connected = Workspace::open(env, Vec::new())
        .and_then(|workspace| Ok((Client::connect(workspace.settings(), env)?, workspace)));
    match connected {
        Ok((Some(client), workspace)) => {
            let info = client.info();
            say(&format!("Pushes are reviewed by {} ({})", info.destination(), info.provider), ui)?;
            for (warning, hint) in shell_only_warnings(info, &workspace) {
                ui.warn(&warning);
                ui.hint(&hint);
            }
            Ok(())
        }
        Ok((None, workspace)) if workspace.settings().provider == ProviderName::None => {
            say("Pushes get the built-in checks alone, as the provider is none", ui)
        }
        without_model => {
            match without_model {
                Ok(_) => {
                    ui.warn("no model was found");
                    ui.hint("to choose one, run `git review hook install` in a terminal");
                }
                Err(error) => {
                    ui.warn(&error.message);
                    error.hint.iter().for_each(|hint| ui.hint(hint));
                }
            }
            say("Until then, pushes get the built-in checks alone, and count as incomplete", ui)
        }
    }
}

/// What a push from an editor or a GUI would lack, each with its remedy.
pub fn shell_only_warnings(info: &Info, workspace: &Workspace) -> Vec<(String, String)> {
    let mut warnings = Vec::new();
    let variables = variables_only_in_shell(info, workspace);
    if !variables.is_empty() {
        let (verb, them) = if variables.len() == 1 { ("is", "it") } else { ("are", "them") };
        warnings.push((
            format!(
                "{} {verb} set only in this shell; a push from an editor or a GUI will not have {them}",
                variables.join(", ")
            ),
            format!(
                "to save {them}, run `git review hook install` in a terminal, or use \
                 `git review config set`"
            ),
        ));
    }
    if workspace.config.is_from_variable("exclude") {
        warnings.push((
            "a push from an editor or a GUI will not have GIT_REVIEW_EXCLUDE, and sends those files"
                .to_owned(),
            "save the patterns with `git review config set exclude`".to_owned(),
        ));
    }
    if let Some(program) = model_choice::program_only_in_shell(info, &workspace.env) {
        let program = program.display();
        warnings.push((
            format!("a push from an editor or a GUI may not have {program} on its PATH"),
            "start the editor from this shell, or link that program into /usr/local/bin".to_owned(),
        ));
    }
    warnings
}

pub fn variables_only_in_shell(info: &Info, workspace: &Workspace) -> Vec<String> {
    let env = &workspace.env;
    let saved = Workspace::open(&model_choice::without_setting_variables(env), Vec::new());
    let saved = saved.map(|it| it.config.settings).unwrap_or_default();
    model_choice::only_in_shell(info, &workspace.config, &saved, env)
}

fn of_background(repository: &Repository, env: &Environment, ui: &Ui) -> Result<()> {
    let folder = BackgroundFolder::of(repository);
    if !folder.is_on() {
        return say(
            "Background review is off; `git review hook install --background` starts it",
            ui,
        );
    }
    let spent = Workspace::open(env, Vec::new()).map(|workspace| spent_today(&workspace));
    say(&format!("Background review is on{}", spent.unwrap_or_default()), ui)?;
    for status in hook::status(Hooks::AfterCommit, repository, env)? {
        if let Some(remedy) = status.remedy {
            say(&format!("  But the {} hook is {}: {remedy}", status.hook, status.summary), ui)?;
        }
    }
    let branches = folder.branches();
    if branches.is_empty() {
        say("  Nothing has been committed since", ui)?;
    }
    for (position, (branch, state)) in branches.iter().enumerate() {
        let is_running = matches!(state.phase, Phase::Waiting | Phase::Reviewing);
        if position < BRANCHES_SHOWN || is_running || ui.verbose {
            say(&describe(branch, state), ui)?;
        }
    }
    Ok(())
}

fn spent_today(workspace: &Workspace) -> String {
    let limit = daily_limit(&workspace.settings().hook);
    let spent = workspace.store().log().today().background;
    if spent.requests == 0 {
        format!(", and has spent nothing of today's ${:.2}", limit.cost_usd)
    } else if spent.unpriced_requests > 0 {
        format!(", and has sent {} of today's {} requests", spent.unpriced_requests, limit.requests)
    } else {
        format!(", and has spent ${:.2} of today's ${:.2}", spent.cost_usd, limit.cost_usd)
    }
}

fn describe(branch: &str, state: &BranchState) -> String {
    let since = ago(state.since);
    let mut lines = match state.phase {
        Phase::Waiting => vec![format!("waiting to start; the last commit was {since}")],
        Phase::Reviewing => vec![format!("reviewing now; started {since}")],
        Phase::Killed => vec!["interrupted; the next commit or push goes on from there".to_owned()],
        Phase::Ended => Vec::new(),
    };
    if let Some(last) = &state.last {
        let commit = last.commit.as_deref().map(|it| format!(" for {}", short(it)));
        let (commit, when) = (commit.unwrap_or_default(), ago(last.at));
        lines.push(format!("last result{commit}, {when}: {}", last.summary));
        lines.extend(last.failures.iter().map(|cause| format!("cause: {cause}")));
    }
    for critical in &state.criticals {
        lines.push(format!("critical: {} {} {}", critical.id, critical.place, critical.title));
    }
    let lines: Vec<String> = lines.iter().map(|line| one_line(line)).collect();
    format!("  {branch}\n    {}", lines.join("\n    "))
}

fn ago(time: u64) -> String {
    let seconds = usize::try_from(now().saturating_sub(time)).unwrap_or(usize::MAX);
    if seconds == 0 {
        return "just now".to_owned();
    }
    let units = [(86_400, "day"), (3_600, "hour"), (60, "minute")];
    let (length, unit) = units.into_iter().find(|(it, _)| seconds >= *it).unwrap_or((1, "second"));
    format!("{} ago", count(seconds / length, unit))
}
