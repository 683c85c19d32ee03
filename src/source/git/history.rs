//! Which commits are new, and where they leave the commits that are not.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use gix::ObjectId;

use super::objects::Commit;
use super::{Repository, unreadable};
use crate::error::{Error, Notice, Result};

/// How many known commits past the expected end a walk looks at, in case a clock was wrong.
const CLOCK_SLACK: usize = 32;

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
    ///
    /// The walk of gix goes on until it has met every known commit, so one stale branch would
    /// cost years of history. This one stops, as git's does, once only older ones are left.
    pub(super) fn new_commits(&self, tips: &[ObjectId], known: &[ObjectId]) -> Result<NewCommits> {
        let read = self.commit_reader()?;
        let mut walk = Walk { known: known.iter().copied().collect(), ..Walk::default() };
        if tips.iter().any(|tip| !walk.known.contains(tip)) {
            known.iter().filter_map(|&id| read(id).ok()).for_each(|commit| walk.add(commit));
            for &tip in tips {
                walk.add(read(tip)?);
            }
        }
        let mut visited = Vec::new();
        let (mut oldest_new, mut slack) = (i64::MAX, CLOCK_SLACK);
        while let Some((time, _, id)) = walk.queue.pop().filter(|_| slack > 0) {
            let is_new = walk.waiting.remove(&id);
            let parents = walk.seen[&id].parents.clone();
            if is_new {
                visited.push(id);
                oldest_new = oldest_new.min(time);
            } else {
                walk.mark_known(parents.clone());
            }
            for parent in parents {
                if !walk.seen.contains_key(&parent) {
                    walk.add(read(parent)?);
                }
            }
            let is_over = walk.waiting.is_empty() && time < oldest_new;
            slack = if is_over { slack - 1 } else { CLOCK_SLACK };
        }
        Ok(walk.finish(visited))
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
                    "The change has several bases, and merging them (git 2.38 or later) did not \
                     work, so it may include other people's work: {error}"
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
    Error::new("shallow_clone", format!("{problem}: this clone is shallow, so fetch more history"))
        .hint("run `git fetch --unshallow`, then try again")
}

pub fn abbreviated(id: ObjectId) -> String {
    id.to_hex_with_len(8).to_string()
}

#[derive(Default)]
struct Walk {
    seen: HashMap<ObjectId, Commit>,
    known: HashSet<ObjectId>,
    /// Newest first, and among equals the one found first.
    queue: BinaryHeap<(i64, Reverse<usize>, ObjectId)>,
    /// The commits in the queue that are new, as far as can be told yet.
    waiting: HashSet<ObjectId>,
}

impl Walk {
    fn add(&mut self, commit: Commit) {
        if self.seen.contains_key(&commit.id) {
            return;
        }
        if !self.known.contains(&commit.id) {
            self.waiting.insert(commit.id);
        }
        self.queue.push((commit.time, Reverse(self.seen.len()), commit.id));
        self.seen.insert(commit.id, commit);
    }

    fn mark_known(&mut self, mut pending: Vec<ObjectId>) {
        while let Some(id) = pending.pop() {
            if self.known.insert(id) {
                self.waiting.remove(&id);
                pending.extend(self.seen.get(&id).into_iter().flat_map(|commit| &commit.parents));
            }
        }
    }

    fn finish(self, mut commits: Vec<ObjectId>) -> NewCommits {
        commits.retain(|id| !self.known.contains(id));
        let parents = commits.iter().flat_map(|id| &self.seen[id].parents);
        let mut boundary: Vec<_> = parents.filter(|id| self.known.contains(*id)).copied().collect();
        boundary.sort_unstable();
        boundary.dedup();
        NewCommits { commits, boundary }
    }
}
