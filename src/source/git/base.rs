//! Chooses the branch that another is reviewed against.

use gix::ObjectId;

use super::Repository;
use super::arguments::looks_like_file;
use super::history::too_shallow;
use super::refs::{Branch, LOCAL, REMOTE};
use crate::error::{Error, Result};

const USUAL_NAMES: [&str; 3] = ["main", "master", "develop"];

/// Where CI systems name the branch that a pull request is to be merged into.
const CI_TARGETS: [&str; 10] = [
    "GITHUB_BASE_REF",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
    "CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_NAME",
    "BITBUCKET_PR_DESTINATION_BRANCH",
    "SYSTEM_PULLREQUEST_TARGETBRANCH",
    "BUILDKITE_PULL_REQUEST_BASE_BRANCH",
    "CHANGE_TARGET",
    "CI_COMMIT_TARGET_BRANCH",
    "DRONE_TARGET_BRANCH",
    "CODEBUILD_WEBHOOK_BASE_REF",
];

#[derive(Clone)]
pub struct Base {
    pub name: String,
    /// Several where a branch holds work from more than one base branch.
    pub commits: Vec<ObjectId>,
}

impl Base {
    pub fn new(name: &str, commit: ObjectId) -> Self {
        Self { name: name.to_owned(), commits: vec![commit] }
    }
}

pub struct Bases<'a> {
    repository: &'a Repository,
    branches: Vec<Branch>,
    setting: Option<&'a str>,
}

impl<'a> Bases<'a> {
    pub fn new(repository: &'a Repository, setting: Option<&'a str>) -> Result<Self> {
        Ok(Self { repository, branches: repository.refs().branches()?, setting })
    }

    /// The branch that `revision` is the name of. A tag of the same name wins, as in git.
    pub fn branch_named(&self, revision: &str) -> Option<&Branch> {
        let is_named = |branch: &&Branch| {
            let full = branch.full_name.as_str();
            let remote_alone = branch.remote_name().and_then(|name| name.strip_suffix("/HEAD"));
            [Some(branch.name()), Some(full), full.strip_prefix("refs/"), remote_alone]
                .contains(&Some(revision))
        };
        let branch = self.branches.iter().find(is_named)?;
        (self.repository.commit_named(revision) == Some(branch.commit)).then_some(branch)
    }

    pub fn is_base(&self, branch: &Branch) -> bool {
        let is_set = self.setting.is_some_and(|it| it == branch.name() || it == branch.own_name());
        is_set
            || branch.target.is_some()
            || self.ci_target().is_some_and(|(_, name)| name == branch.own_name())
            || self.usual_names().contains(&branch.own_name())
    }

    /// What every remote-tracking branch points at.
    pub fn published(&self) -> Vec<ObjectId> {
        let remote = self.branches.iter().filter(|branch| branch.remote_name().is_some());
        remote.map(|branch| branch.commit).collect()
    }

    /// The base for `tip`, which is on `branch` if any. `None` on a base branch, or with none in sight.
    pub fn choose(&self, tip: ObjectId, branch: Option<&str>) -> Result<Option<Base>> {
        if let Some(name) = self.setting {
            let on_remote = self.branch_named(name).map(Branch::own_name);
            if branch.is_some_and(|branch| branch == name || Some(branch) == on_remote) {
                return Ok(None);
            }
            return self.configured(name, "the setting `base`", tip, branch).map(Some);
        }
        if let Some((variable, name)) = self.ci_target() {
            return self.configured(name, variable, tip, branch).map(Some);
        }
        if let Some(parent) = branch.and_then(|branch| self.local_upstream(branch)) {
            return Ok(Some(parent));
        }
        let names = self.usual_names();
        if branch.is_some_and(|branch| names.contains(&branch)) {
            return Ok(None);
        }
        let candidates = self.all_named(&names, branch);
        if candidates.is_empty() && self.repository.is_shallow() {
            return Err(self.not_cloned());
        }
        self.nearest(&candidates, tip)
    }

    /// A shallow clone usually has one branch, and `--unshallow` alone would bring no other.
    fn not_cloned(&self) -> Error {
        let error = too_shallow("found no base branch, such as main");
        let Some(remote) = self.usual_remote() else { return error };
        error.hint(format!(
            "run `git fetch --unshallow {remote} '+refs/heads/*:refs/remotes/{remote}/*'`, or \
             name the change, such as `git review HEAD`"
        ))
    }

    fn usual_remote(&self) -> Option<String> {
        let names = self.repository.remotes().into_iter().map(|remote| remote.name);
        names.min_by_key(|name| name != "origin")
    }

    /// A base from a setting or from CI may be stale here, or exist only on a remote.
    fn configured(
        &self,
        name: &str,
        origin: &str,
        tip: ObjectId,
        branch: Option<&str>,
    ) -> Result<Base> {
        let candidates = self.all_named(&[name], branch);
        let as_revision = || {
            let commit = self.repository.commit_named(name)?;
            Some(Base::new(name, commit))
        };
        let first = || candidates.first().map(|it| Base::new(it.name(), it.commit));
        let found = self.nearest(&candidates, tip)?.or_else(first);
        found.or_else(as_revision).ok_or_else(|| {
            let message =
                format!("the base `{name}`, named by {origin}, is not in this repository");
            Error::new("unknown_revision", message).hint(self.fetch_hint(name))
        })
    }

    /// How to get a branch that is not here.
    pub fn fetch_hint(&self, name: &str) -> String {
        if let Some(there) = self.all_named(&[name], None).first() {
            return format!("did you mean `{}`?", there.name());
        }
        if looks_like_file(name) {
            return "check the spelling; paths are relative to the current folder".to_owned();
        }
        let remotes = self.repository.remotes();
        let prefixed =
            name.split_once('/').filter(|(first, _)| remotes.iter().any(|it| it.name == *first));
        let usual = self.usual_remote();
        let Some((remote, name)) = prefixed.or(usual.as_deref().map(|remote| (remote, name)))
        else {
            return "`git branch` lists the branches".to_owned();
        };
        let depth = if self.repository.is_shallow() { " --unshallow" } else { "" };
        format!(
            "if it is a branch on {remote}, run `git fetch{depth} {remote} {name}:refs/remotes/{remote}/{name}`"
        )
    }

    fn ci_target(&self) -> Option<(&'static str, &str)> {
        CI_TARGETS.into_iter().find_map(|variable| {
            let name = self.repository.env().var(variable)?;
            Some((variable, name.strip_prefix(LOCAL).unwrap_or(name)))
        })
    }

    /// In a stack, a branch tracks the local branch beneath it.
    fn local_upstream(&self, branch: &str) -> Option<Base> {
        let value = |key| self.repository.config_value(&format!("branch.{branch}.{key}"));
        if value("remote")? != "." {
            return None;
        }
        let parent = self.branch_named(&value("merge")?).filter(|it| it.local_name().is_some())?;
        Some(Base::new(parent.name(), parent.commit))
    }

    /// What each remote's `HEAD` stands for, and the customary names.
    fn usual_names(&self) -> Vec<&str> {
        let targets = self.branches.iter().filter_map(|branch| branch.target.as_deref());
        let defaults = targets.filter_map(|target| target.strip_prefix(REMOTE)?.split_once('/'));
        defaults.map(|(_, name)| name).chain(USUAL_NAMES).collect()
    }

    /// The branches of these names, remote ones first, but not the local branch `except`.
    fn all_named(&self, names: &[&str], except: Option<&str>) -> Vec<&Branch> {
        let mut found: Vec<_> = self
            .branches
            .iter()
            .filter(|branch| except.is_none() || branch.local_name() != except)
            .filter_map(|branch| {
                let rank = names.iter().position(|&name| name == branch.own_name())?;
                Some(((rank, branch.local_name().is_some()), branch))
            })
            .collect();
        found.sort_by_key(|(order, _)| *order);
        found.into_iter().map(|(_, branch)| branch).collect()
    }

    /// The candidate that has the latest merge base with `tip`. If `tip` has work from several,
    /// and none has all of it, they are the base together.
    fn nearest(&self, candidates: &[&Branch], tip: ObjectId) -> Result<Option<Base>> {
        let repository = self.repository;
        let Some(first) = candidates.first() else { return Ok(None) };
        let known: Vec<_> = candidates.iter().map(|base| base.commit).collect();
        let forks = repository.forks(tip, &known)?;
        if forks.is_empty() && repository.is_shallow() {
            return Err(no_merge_base(repository, first.name(), "this branch"));
        }
        let time = |id| repository.commit(id).map_or(0, |commit| commit.time);
        let mut chosen: Vec<&Branch> = Vec::new();
        for fork in forks {
            let has_fork = |base: &&Branch| repository.reaches(base.commit, fork);
            // Ruling out a branch that went stale long ago takes a long walk, so those go last.
            let (recent, stale): (Vec<&Branch>, Vec<&Branch>) =
                candidates.iter().partition(|base| time(base.commit) >= time(fork));
            if !chosen.iter().any(has_fork) {
                chosen.extend(recent.into_iter().chain(stale).find(has_fork));
            }
        }
        let (names, commits): (Vec<_>, Vec<_>) =
            chosen.iter().map(|base| (base.name(), base.commit)).unzip();
        Ok((!commits.is_empty()).then(|| Base { name: names.join(" and "), commits }))
    }
}

pub fn no_merge_base(repository: &Repository, base: &str, head: &str) -> Error {
    let problem = format!("{base} and {head} have no commit in common");
    if repository.is_shallow() {
        return too_shallow(&problem);
    }
    Error::new("no_merge_base", problem)
        .hint("name a base that shares history with it: `--base <revision>`")
}
