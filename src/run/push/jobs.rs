//! Turns the refs of a push into changes to review, each once and with the coverage that it gets.

use std::collections::BTreeMap;

use globset::Glob;

use crate::change::{Scope, ScopeKind};
use crate::finding::Finding;
use crate::source::{PushWork, PushedRef, Repository, Resolved};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RefCoverage {
    Models,
    /// The built-in checks alone, as `hook.skip_branches` asks.
    SkippedBranch,
    /// The built-in checks alone, as there is no base.
    WholeHistory,
    /// Its code was reviewed on its way to another remote, or is checked with another ref.
    CredentialsOnly,
}

/// One change to review, however many refs publish it.
pub struct RefJob {
    pub scope: Scope,
    pub coverage: RefCoverage,
    is_tag: bool,
    /// The short name of the local tag that is pushed.
    pub tag: Option<String>,
    pub resolved: Option<Resolved>,
    /// The pushed object.
    tip: String,
    /// Oldest first.
    pub leaks: Vec<Finding>,
}

/// The fullest coverage first, and branches before tags.
pub fn of(refs: Vec<PushedRef>, skip_branches: &[String]) -> Vec<RefJob> {
    let mut all: Vec<RefJob> = refs.into_iter().filter_map(|it| job(it, skip_branches)).collect();
    all.sort_by_key(|job| (job.coverage, job.is_tag, job.scope.branch.is_none()));
    let mut jobs: Vec<RefJob> = Vec::new();
    for mut job in all {
        let has_commits = job.scope.head.is_some();
        if has_commits && jobs.iter().any(|other| other.scope.head == job.scope.head) {
            continue;
        }
        // A project's first push may bring hundreds of release tags, each with a whole old tree.
        let is_whole =
            |job: &RefJob| job.coverage == RefCoverage::WholeHistory && job.scope.head.is_some();
        if job.is_tag && is_whole(&job) && jobs.iter().any(is_whole) {
            (job.coverage, job.resolved) = (RefCoverage::CredentialsOnly, None);
        }
        jobs.push(job);
    }
    jobs
}

fn job(PushedRef { update, work }: PushedRef, skip_branches: &[String]) -> Option<RefJob> {
    let is_skipped = |name: &str| {
        let mut globs = skip_branches.iter().filter_map(|glob| Glob::new(glob).ok());
        globs.any(|glob| glob.compile_matcher().is_match(name))
    };
    // The name on the remote counts, or `wip:main` would put unreviewed work on `main`.
    let branch = update.remote_ref.strip_prefix("refs/heads/");
    let (coverage, resolved) = match work {
        PushWork::Deleted => return None,
        PushWork::NothingNew => (RefCoverage::CredentialsOnly, None),
        PushWork::WholeHistory(it) => (RefCoverage::WholeHistory, Some(it)),
        PushWork::New(it) if branch.is_some_and(is_skipped) => {
            (RefCoverage::SkippedBranch, Some(it))
        }
        PushWork::New(it) => (RefCoverage::Models, Some(it)),
    };
    let without_change = || Scope {
        branch: update.local_ref.strip_prefix("refs/heads/").map(str::to_owned),
        ..Scope::new(ScopeKind::Push, format!("push of {}", branch.unwrap_or(&update.remote_ref)))
    };
    Some(RefJob {
        scope: resolved.as_ref().map_or_else(without_change, |it| it.scope.clone()),
        coverage,
        is_tag: update.remote_ref.starts_with("refs/tags/"),
        tag: update.local_ref.strip_prefix("refs/tags/").map(str::to_owned),
        resolved,
        tip: update.local_id,
        leaks: Vec::new(),
    })
}

/// Gives each leak to the first job that publishes its commit.
pub fn hand_out(leaks: Vec<Finding>, jobs: &mut [RefJob], repository: &Repository) {
    let mut owners = BTreeMap::new();
    for leak in leaks {
        let owner =
            *owners.entry(leak.commit.clone().unwrap_or_default()).or_insert_with_key(|commit| {
                let last = jobs.len().saturating_sub(1);
                jobs[..last]
                    .iter()
                    .position(|job| *commit == job.tip || repository.is_ancestor(commit, &job.tip))
                    .unwrap_or(last)
            });
        if let Some(job) = jobs.get_mut(owner) {
            job.leaks.push(leak);
        }
    }
}
