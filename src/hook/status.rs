//! Whether git, run here, would reach this program through a hook.

use super::site::{HookSite, exists, is_executable};
use super::{Hooks, Manager};
use crate::environment::Environment;
use crate::error::Result;
use crate::source::Repository;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HookStatus {
    pub hook: &'static str,
    /// Such as `installed at .git/hooks/pre-push`.
    pub summary: String,
    /// What to do, such as "run `npx husky`", if the hook does not reach this program.
    pub remedy: Option<String>,
}

pub fn status(hooks: Hooks, repository: &Repository, env: &Environment) -> Result<Vec<HookStatus>> {
    let flag = if hooks == Hooks::AfterCommit { " --background" } else { "" };
    let install = format!("run `git review hook install{flag}`");
    let of_site = |site: HookSite| {
        let manager = Manager::find(repository, &site);
        let (summary, remedy) = match (hooks_path_fault(repository, &site), manager) {
            (Some(fault), manager) => {
                let remedy = match manager {
                    Some(it) if it.lists_review(repository) => run(&it.activation_command()),
                    _ if !exists(&site.folder) => install.clone(),
                    _ => format!(
                        "unset core.hooksPath in the file that `git config --show-origin \
                         core.hooksPath` names, and {install}"
                    ),
                };
                (format!("not run: git runs no hook here, as {fault}"), Some(remedy))
            }
            (None, Some(manager)) if !site.has_our_script() => {
                through_manager(&manager, &site, &install, repository, env)
            }
            (None, _) => by_script(&site, &install),
        };
        HookStatus { hook: site.name, summary, remedy }
    };
    Ok(hooks.sites(repository)?.into_iter().map(of_site).collect())
}

/// `/dev/null` switches hooks off. A folder that is not committed, such as husky's, is missing from
/// a new worktree.
fn hooks_path_fault(repository: &Repository, site: &HookSite) -> Option<String> {
    let path = repository.config_value("core.hooksPath")?;
    if path.is_empty() {
        Some("core.hooksPath is empty".to_owned())
    } else if site.folder.is_dir() {
        None
    } else if exists(&site.folder) {
        Some(format!("core.hooksPath is {path}, which is not a folder"))
    } else {
        Some(format!("core.hooksPath is {path}, which does not exist"))
    }
}

fn by_script(site: &HookSite, install: &str) -> (String, Option<String>) {
    let path = site.script.display();
    let missing = |summary| (summary, Some(install.to_owned()));
    if !exists(&site.script) {
        missing("not installed".to_owned())
    } else if !site.has_our_script() {
        missing(format!("not installed; {path} is another hook"))
    } else if !is_executable(&site.script) {
        missing(format!("switched off, as {path} is not executable"))
    } else if is_executable(&site.earlier) {
        (format!("installed at {path}; the earlier hook runs first"), None)
    } else {
        (format!("installed at {path}"), None)
    }
}

fn through_manager(
    manager: &Manager,
    site: &HookSite,
    install: &str,
    repository: &Repository,
    env: &Environment,
) -> (String, Option<String>) {
    let file = &manager.file;
    if !manager.lists_review(repository) {
        let remedy = format!("{install} and add the lines that it prints");
        (format!("not installed; {manager} looks after it"), Some(remedy))
    } else if !manager.is_run_by_git(site) {
        let remedy = run(&manager.activation_command());
        (format!("listed in {file}, but git does not run {manager} here"), Some(remedy))
    } else if let Some(variable) = manager.skipping_variable(env) {
        let summary = format!("listed in {file}, but {variable} is set and {manager} skips it");
        (summary, Some(format!("unset {variable}")))
    } else {
        (format!("installed through {manager}, in {file}"), None)
    }
}

fn run(command: &str) -> String {
    format!("run `{command}`")
}
