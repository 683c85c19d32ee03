//! Finds the change that the user named, and the settings that hold for it.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::checked::KnownFindings;
use super::intent::read_input;
use super::leaks::{self, Unpublished};
use super::{CheckedChange, PolicySource, PullRequest, Workspace};
use crate::change::{Change, ScopeKind, decode};
use crate::config::Flag;
use crate::environment::Environment;
use crate::error::{Notice, Result};
use crate::finding::Finding;
use crate::forge::Say;
use crate::source::{Repository, Selection, Target, p4, patch};

pub enum ChangeSource {
    Git(Selection),
    /// `-` is standard input.
    Patch(PathBuf),
    /// A number or a URL, and where to tell of a long wait.
    PullRequest(String, Say),
    Changelist(String),
}

pub struct Selected {
    pub workspace: Workspace,
    pub checked: CheckedChange,
    pub pull_request: Option<PullRequest>,
}

/// `choose_untracked` is given the untracked files beside the change, and picks those to include.
pub fn select(
    env: &Environment,
    flags: Vec<Flag>,
    source: ChangeSource,
    description: Option<&Path>,
    choose_untracked: impl FnOnce(&[String]) -> Result<Vec<String>>,
) -> Result<Selected> {
    let policy_source = PolicySource::of(env, matches!(source, ChangeSource::PullRequest(..)));
    let is_from_base = policy_source == PolicySource::Base;
    let mut workspace = match policy_source {
        PolicySource::Base => Workspace::open_without_policy(env, flags)?,
        PolicySource::UserCopy => Workspace::open(env, flags)?,
    };
    let (mut pull_request, mut in_commits) = (None, None);
    let mut change = match source {
        ChangeSource::Git(selection) => {
            let base_setting = workspace.settings().base.clone();
            let selection = Selection { base_setting, policy_from_base: is_from_base, ..selection };
            let is_next_push = selection.arguments.is_empty()
                && selection.base_flag.is_none()
                && matches!(selection.target, Target::Default | Target::Worktree);
            let mut change = from_git(workspace.repository()?, selection, choose_untracked)?;
            if !change.scope.narrowed && (is_next_push || change.scope.kind == ScopeKind::Branch) {
                in_commits = credentials_in_unpushed(&workspace, &mut change)?;
            }
            change
        }
        ChangeSource::PullRequest(target, say) => {
            let repository = workspace.repository()?;
            pull_request
                .insert(PullRequest::open(&target, repository, env, say)?)
                .change(repository)?
        }
        ChangeSource::Patch(path) => {
            let name = if path == Path::new("-") {
                "standard input".into()
            } else {
                path.to_string_lossy()
            };
            patch::change(read_input("--patch", &path)?, &name, workspace.repository.as_ref())?
        }
        ChangeSource::Changelist(changelist) => p4::change(&changelist, env)?,
    };
    let is_outside_git = matches!(change.scope.kind, ScopeKind::Patch | ScopeKind::P4);
    if is_from_base && is_outside_git {
        change.policy = patch::policy_before(&change);
    }
    if is_from_base || is_outside_git {
        workspace = workspace.with_policy(change.policy.clone())?;
    }
    if let Some(path) = description {
        let text = decode(read_input("--description", path)?, true).unwrap_or_default();
        change.description = Some([text, change.description.unwrap_or_default()].join("\n\n"));
    }
    change.notices.splice(..0, workspace.config.notices.iter().cloned());
    let dismissed = pull_request.iter().flat_map(PullRequest::dismissals).collect();
    let checked = CheckedChange::new(
        &workspace,
        change,
        policy_source,
        KnownFindings { in_commits, dismissed },
    );
    match checked.problem.clone() {
        Some(problem) => Err(problem),
        None => Ok(Selected { workspace, checked, pull_request }),
    }
}

fn from_git(
    repository: &Repository,
    mut selection: Selection,
    choose_untracked: impl FnOnce(&[String]) -> Result<Vec<String>>,
) -> Result<Change> {
    let load = |selection: &Selection| -> Result<_> {
        let resolved = repository.resolve(selection)?;
        let mut change = repository.load(&resolved)?;
        let forgotten = repository.forgotten(&resolved, &change);
        change.notices.extend(forgotten.notices);
        Ok((change, forgotten.untracked))
    };
    let (change, untracked) = load(&selection)?;
    selection.include_untracked = choose_untracked(&untracked)?;
    if selection.include_untracked.is_empty() { Ok(change) } else { Ok(load(&selection)?.0) }
}

/// The push's own search, so that a review does not approve what the push then blocks.
fn credentials_in_unpushed(
    workspace: &Workspace,
    change: &mut Change,
) -> Result<Option<Vec<Finding>>> {
    let (repository, scope) = (workspace.repository()?, &change.scope);
    let Some(head) = &scope.head.clone().or_else(|| repository.head()) else { return Ok(None) };
    let commits = repository.unpushed(head, scope.base.as_deref())?;
    let limit = workspace.settings().hook.time_limit();
    let tips = std::slice::from_ref(head);
    let is_one_commit = commits == tips && scope.head.is_some() && change.messages.len() == 1;
    let unpublished = Unpublished { commits: &commits, tips, only_messages: is_one_commit };
    let (found, searched) = leaks::find(repository, unpublished, Instant::now() + limit);
    change
        .notices
        .extend(searched.err().map(|error| Notice::new("commits_not_searched", error.message)));
    Ok(Some(found))
}
