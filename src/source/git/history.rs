//! Which commits are new, and where they leave the commits that are not.

use std::collections::HashSet;

use gix::ObjectId;
use gix::revision::walk::{CommitTimeOrder, Sorting};

use super::{Repository, unreadable};
use crate::error::{Error, Notice, Result};

/// What some tips reach and some known commits do not.
pub struct NewCommits {
    /// Newest first.
    pub commits: Vec<ObjectId>,
    /// Their parents that are known.
    pub boundary: Vec<ObjectId>,
}

impl Repository {
    /// Whether `of` is, or descends from, `ancestor`. An unknown commit is nobody's ancestor.
    pub fn is_ancestor(&self, ancestor: &str, of: &str) -> bool {
        let commits = self.commit_named(ancestor).zip(self.commit_named(of));
        commits.is_some_and(|(ancestor, of)| self.reaches(of, ancestor))
    }

    pub(super) fn reaches(&self, tip: ObjectId, ancestor: ObjectId) -> bool {
        self.with(|git| git.is_ancestor(ancestor, tip)).unwrap_or(false)
    }

    /// As `git rev-list TIPS --not KNOWN`. Known commits that are not here are passed over.
    pub(super) fn new_commits(&self, tips: &[ObjectId], known: &[ObjectId]) -> Result<NewCommits> {
        let walk = |git: &gix::Repository| {
            let is_commit = |id: &_| git.find_header(*id).is_ok_and(|it| it.kind().is_commit());
            let walk = (git.rev_walk(tips.iter().copied()))
                .with_hidden(known.iter().copied().filter(is_commit))
                .sorting(Sorting::ByCommitTime(CommitTimeOrder::NewestFirst));
            walk.all()?.map(|commit| Ok(commit?.detach())).collect::<gix::Result<Vec<_>>>()
        };
        let found = self.with(walk).map_err(unreadable)?;
        let commits: Vec<_> = found.iter().map(|commit| commit.id).collect();
        let mut seen: HashSet<_> = commits.iter().copied().collect();
        let parents = found.into_iter().flat_map(|commit| commit.parent_ids);
        Ok(NewCommits { commits, boundary: parents.filter(|&id| seen.insert(id)).collect() })
    }

    /// Those of `commits` that no other of them reaches, newest first.
    pub(super) fn latest_of(&self, commits: &[ObjectId]) -> Result<Vec<ObjectId>> {
        if commits.len() < 2 {
            return Ok(commits.to_vec());
        }
        let mut parents = Vec::new();
        for &id in commits {
            parents.extend(self.commit(id)?.parents);
        }
        Ok(self.new_commits(commits, &parents)?.commits)
    }

    /// The latest commits that `tip` shares with any of `others`, newest first.
    pub(super) fn forks(&self, tip: ObjectId, others: &[ObjectId]) -> Result<Vec<ObjectId>> {
        let own = self.new_commits(&[tip], others)?;
        if own.commits.is_empty() { Ok(vec![tip]) } else { self.latest_of(&own.boundary) }
    }

    pub(super) fn merge_bases(&self, one: ObjectId, other: ObjectId) -> Result<Vec<ObjectId>> {
        // gix looks past the end of a shallow history if the parent happens to be here. Git does not.
        if self.is_shallow() {
            return self.forks(one, &[other]);
        }
        self.with(|git| {
            let bases = git.merge_bases_many(one, &[other]).map_err(unreadable)?;
            Ok(bases.into_iter().map(gix::Id::detach).collect())
        })
    }

    /// One commit that holds the work of all `bases`: their automatic merge, where there are several.
    pub(super) fn joined(&self, bases: &[ObjectId]) -> Option<(ObjectId, Option<Notice>)> {
        let latest = *bases.first()?;
        // One order for every caller, so that conflicts read the same and the id is the same.
        let mut ordered = bases.to_vec();
        ordered.sort_unstable();
        let merge = |merged, &other| self.program().merge(merged, other);
        Some(match ordered[1..].iter().try_fold(ordered[0], merge) {
            Ok(merged) => (merged, None),
            Err(error) => {
                let message = format!(
                    "The review may include other people's work. The branch has several merge \
                     bases, and they could not be combined, which needs git 2.38 or later: {error}"
                );
                (latest, Some(Notice::new("several_bases", message)))
            }
        })
    }

    pub(super) fn is_shallow(&self) -> bool {
        self.with(gix::Repository::is_shallow).unwrap_or(false)
    }
}

pub fn too_shallow(problem: &str) -> Error {
    Error::new(
        "shallow_clone",
        format!("{problem}; this is a shallow clone, so fetch more history"),
    )
    .hint("run `git fetch --unshallow`, then try again")
}

pub fn abbreviated(id: ObjectId) -> String {
    id.to_hex_with_len(8).to_string()
}
