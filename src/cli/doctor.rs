//! `git review doctor`: checks what a review and the hook need, without sending any code.

use std::process::Command;

use owo_colors::{OwoColorize, Style as Paint};

use super::COULD_NOT_START;
use super::hook::{fitted, shell_only_warnings};
use super::ui::Ui;
use crate::config::{ProviderName, Settings};
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::hook::background::BackgroundFolder;
use crate::hook::{self, Hooks, model_choice};
use crate::model::Client;
use crate::run::Workspace;
use crate::source::Repository;

/// The first with `merge-tree --write-tree`, which a push that merged its base branch needs.
const FULLY_SUPPORTED_GIT: [u32; 2] = [2, 38];

/// After a check's level and its subject.
const TEXT_COLUMN: usize = 19;

pub fn run(env: &Environment, ui: &Ui) -> Result<u8> {
    let mut checks = vec![git(env)];
    match Repository::discover(env) {
        Ok(repository) => {
            checks.extend(settings_and_model(env));
            let hooks = hooks(repository.as_ref(), env);
            checks.extend(hooks.unwrap_or_else(|error| vec![Check::failed("hook", error)]));
        }
        Err(error) => checks.push(Check::failed("git", error)),
    }
    checks.push(path(env));

    ui.print(&checks.iter().map(|check| check.render(ui)).collect::<String>())?;
    let has_problem = checks.iter().any(|check| check.level == Level::Problem);
    Ok(if has_problem { COULD_NOT_START } else { 0 })
}

#[derive(Clone, Copy, PartialEq)]
enum Level {
    Fine,
    /// Reviews work, though not in full.
    Warning,
    Problem,
}

struct Check {
    level: Level,
    subject: &'static str,
    text: String,
    hint: Option<String>,
}

impl Check {
    fn new(level: Level, subject: &'static str, text: impl Into<String>) -> Self {
        Self { level, subject, text: text.into(), hint: None }
    }

    fn failed(subject: &'static str, error: Error) -> Self {
        Self { hint: error.hint, ..Self::new(Level::Problem, subject, error.message) }
    }

    fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    fn render(&self, ui: &Ui) -> String {
        let color = ui.stdout_style().color;
        let (word, paint) = match self.level {
            Level::Fine => ("ok", Paint::new().green()),
            Level::Warning => ("warning", Paint::new().yellow()),
            Level::Problem => ("problem", Paint::new().red().bold()),
        };
        let word = format!("{word:9}");
        let hint = self.hint.iter().map(|hint| format!("\nhint: {hint}")).collect::<String>();
        let text = fitted(&format!("{}{hint}", self.text), TEXT_COLUMN, ui);
        let text = text.trim_end().replace('\n', &format!("\n{:TEXT_COLUMN$}", ""));
        format!(
            "{}{:10}{text}\n",
            word.style(if color { paint } else { Paint::new() }),
            self.subject
        )
    }
}

fn git(env: &Environment) -> Check {
    let output =
        env.find_program("git").and_then(|git| Command::new(git).arg("version").output().ok());
    let said = output
        .map(|output| String::from_utf8_lossy(&output.stdout).into_owned())
        .unwrap_or_default();
    let Some(version) = said.trim().strip_prefix("git version ") else {
        return Check::new(Level::Problem, "git", "there is no working `git` on PATH")
            .hint("install git");
    };
    if version.split('.').map_while(|part| part.parse::<u32>().ok()).ge(FULLY_SUPPORTED_GIT) {
        return Check::new(Level::Fine, "git", format!("version {version}"));
    }
    let [major, minor] = FULLY_SUPPORTED_GIT;
    let text = format!("version {version} cannot tell your work from a branch that you merged in");
    Check::new(Level::Warning, "git", text).hint(format!("install git {major}.{minor} or later"))
}

fn settings_and_model(env: &Environment) -> Vec<Check> {
    let workspace = match Workspace::open(env, Vec::new()) {
        Ok(workspace) => workspace,
        Err(error) => return vec![Check::failed("settings", error)],
    };
    let notices = workspace.config.notices.iter();
    let mut checks: Vec<_> =
        notices.map(|notice| Check::new(Level::Warning, "settings", &notice.message)).collect();
    if checks.is_empty() {
        checks.push(Check::new(
            Level::Fine,
            "settings",
            "all valid; `git review config` lists them",
        ));
    }
    checks.extend(model(&workspace));
    checks
}

fn model(workspace: &Workspace) -> Vec<Check> {
    let settings = workspace.settings();
    let client = match Client::connect(settings, &workspace.env) {
        Ok(Some(client)) => client,
        Ok(None) => return vec![no_model(settings)],
        Err(error) => return vec![Check::failed("model", error)],
    };
    let info = client.info();
    let chosen = format!("the code goes to {} ({})", info.destination(), info.provider);
    let mut checks = vec![match model_choice::check(&client, settings) {
        Ok(()) => Check::new(Level::Fine, "model", chosen),
        Err(error) => {
            Check::failed("model", Error { message: format!("{chosen}\n{error}"), ..error })
        }
    }];
    for (warning, hint) in shell_only_warnings(info, workspace) {
        checks.push(Check::new(Level::Warning, "model", warning).hint(hint));
    }
    checks
}

fn no_model(settings: &Settings) -> Check {
    if settings.provider == ProviderName::None {
        let text = "none, by choice: reviews are the built-in checks alone";
        return Check::new(Level::Fine, "model", text);
    }
    let hint = if settings.local_only {
        "start Ollama; `local_only` rules out hosted models"
    } else {
        "run `git review hook install` in a terminal to choose one, or set ANTHROPIC_API_KEY, \
         OPENAI_API_KEY or GEMINI_API_KEY"
    };
    Check::new(Level::Warning, "model", "none found: reviews are the built-in checks alone")
        .hint(hint)
}

/// The pre-push hook, and those of the background review that do not work.
fn hooks(repository: Option<&Repository>, env: &Environment) -> Result<Vec<Check>> {
    let Some(repository) = repository else {
        let text = "not checked, as this folder is not in a repository";
        return Ok(vec![Check::new(Level::Warning, "hook", text)]);
    };
    let mut statuses = hook::status(Hooks::PrePush, repository, env)?;
    if BackgroundFolder::of(repository).is_on() {
        let background = hook::status(Hooks::AfterCommit, repository, env)?;
        statuses.extend(background.into_iter().filter(|status| status.remedy.is_some()));
    }
    let checks = statuses.into_iter().map(|status| {
        let level = if status.remedy.is_some() { Level::Warning } else { Level::Fine };
        let text = format!("{} is {}", status.hook, status.summary);
        Check { hint: status.remedy, ..Check::new(level, "hook", text) }
    });
    Ok(checks.collect())
}

fn path(env: &Environment) -> Check {
    let own_folder =
        std::env::current_exe().ok().and_then(|exe| Some(exe.parent()?.display().to_string()));
    let hint =
        format!("put {} first on PATH", own_folder.as_deref().unwrap_or("this program's folder"));
    match (hook::path_clash(env), env.find_program("git-review")) {
        (Some(other), _) => {
            let text = format!(
                "`git review` runs another program, {}\nIf that is Gerrit's git-review, it uploads your branch.",
                other.display()
            );
            Check::new(Level::Problem, "PATH", text).hint(hint)
        }
        (None, Some(ours)) => {
            Check::new(Level::Fine, "PATH", format!("`git review` runs {}", ours.display()))
        }
        (None, None) => {
            Check::new(Level::Warning, "PATH", "git cannot find `git-review`").hint(hint)
        }
    }
}
