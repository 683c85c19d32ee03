//! Works out what a push would publish.

use gix::ObjectId;
use gix::objs::Kind;

use super::Repository;
use super::delta::{Delta, Item};
use super::history::abbreviated;
use super::refs::{Branch, LOCAL};
use super::resolved::Resolved;
use crate::change::ScopeKind;
use crate::error::{Error, Result};
use crate::phrase::count;

/// One line of a pre-push hook's input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RefUpdate {
    /// As it was typed, so not always the name of a ref.
    pub local_ref: String,
    pub local_id: String,
    pub remote_ref: String,
    pub remote_id: String,
}

pub struct PushPlan {
    pub refs: Vec<PushedRef>,
    /// The commits that this remote lacks, newest first. Another remote may have them.
    pub unpublished: Vec<String>,
}

pub struct PushedRef {
    pub update: RefUpdate,
    pub work: PushWork,
}

pub enum PushWork {
    Deleted,
    NothingNew,
    /// There is no base, so every file is new. Also a tag of a tree or a blob.
    WholeHistory(Resolved),
    New(Resolved),
}

impl Repository {
    /// `remote` is the URL that is pushed to or, failing that, the remote's name.
    pub fn plan_push(
        &self,
        remote: &str,
        updates: &[RefUpdate],
        policy_from_base: bool,
    ) -> Result<PushPlan> {
        let branches = self.refs().branches()?;
        // A remote id is not here when somebody else pushed since the last fetch.
        let on_remote = |update: &RefUpdate| self.peel_to_commit(update.remote_id.parse().ok()?);
        let advertised: Vec<_> = updates.iter().filter_map(on_remote).collect();
        let known = |include: &dyn Fn(&Branch) -> bool| {
            let tracking = branches.iter().filter(|it| it.remote_name().is_some() && include(it));
            tracking.map(|it| it.commit).chain(advertised.iter().copied()).collect::<Vec<_>>()
        };
        let anywhere = known(&|_| true);

        let (mut refs, mut tips) = (Vec::new(), Vec::new());
        for update in updates {
            let mut work = match self.pushed_object(update)? {
                None => PushWork::Deleted,
                Some((Kind::Commit, tip)) => {
                    tips.push(tip);
                    self.pushed_commits(update, tip, &anywhere, &branches)?
                }
                Some((kind, id)) => PushWork::WholeHistory(self.pushed_files(update, kind, id)?),
            };
            if policy_from_base && let PushWork::New(change) = &mut work {
                change.policy_from_base(self);
            }
            refs.push(PushedRef { update: update.clone(), work });
        }
        let tracks = self.tracks(remote);
        // What the remote says now beats a tracking branch, which may date from another URL.
        let absent: Vec<_> = (updates.iter().filter(|it| is_null(&it.remote_id)))
            .filter_map(|it| it.remote_ref.strip_prefix(LOCAL))
            .collect();
        let is_its_branch = |branch: &Branch| {
            branch.target.is_none() && tracks(branch.name()) && !absent.contains(&branch.own_name())
        };
        let unpublished = self.new_commits(&tips, &known(&is_its_branch))?.commits;
        Ok(PushPlan { refs, unpublished: unpublished.iter().map(ToString::to_string).collect() })
    }

    /// The id of the commit that is checked out, unless the branch has none yet.
    pub fn head(&self) -> Option<String> {
        self.refs().revision("HEAD").map(|id| id.to_string())
    }

    /// The commits of `head` that no remote is known to have, newest first. With no remote branch
    /// at all that would be the whole history, so they end at `base`.
    pub fn unpushed(&self, head: &str, base: Option<&str>) -> Result<Vec<String>> {
        let remote = self.refs().branches()?.into_iter().filter(|it| it.remote_name().is_some());
        let mut known: Vec<ObjectId> = remote.map(|it| it.commit).collect();
        if known.is_empty() {
            known.extend(base.and_then(|id| id.parse::<ObjectId>().ok()));
        }
        let commits = self.new_commits(&Vec::from_iter(head.parse().ok()), &known)?.commits;
        Ok(commits.iter().map(ToString::to_string).collect())
    }

    /// What is pushed, through any tags, or `None` for a deletion.
    fn pushed_object(&self, update: &RefUpdate) -> Result<Option<(Kind, ObjectId)>> {
        let name = update.local_id.as_str();
        if is_null(name) {
            return Ok(None);
        }
        let id = name.parse().ok().or_else(|| self.refs().revision(name));
        id.and_then(|id| self.peel(id)).map(Some).ok_or_else(|| {
            Error::new(
                "unknown_revision",
                format!("the pushed object `{name}` is not in this repository"),
            )
        })
    }

    fn pushed_commits(
        &self,
        update: &RefUpdate,
        tip: ObjectId,
        known: &[ObjectId],
        branches: &[Branch],
    ) -> Result<PushWork> {
        let new = self.new_commits(&[tip], known)?;
        if new.commits.is_empty() {
            return Ok(PushWork::NothingNew);
        }
        let branch = self.pushed_branch(update, tip, branches);
        let tag = || update.local_ref.strip_prefix("refs/tags/").map(str::to_owned);
        let name = branch.clone().or_else(tag).unwrap_or_else(|| abbreviated(tip));
        let label = format!("push of {name} ({})", count(new.commits.len(), "new commit"));
        let (base, notice) = self.joined(&self.latest_of(&new.boundary)?).unzip();
        let mut change = self.between(ScopeKind::Push, label, base, Some(tip))?;
        change.scope.branch = branch;
        change.notices.extend(notice.flatten());
        Ok(match base {
            Some(_) => PushWork::New(Resolved { commits: new.commits, ..change }),
            None => PushWork::WholeHistory(change),
        })
    }

    /// A tag of a tree or a blob publishes files without any commit.
    fn pushed_files(&self, update: &RefUpdate, kind: Kind, id: ObjectId) -> Result<Resolved> {
        let name = update.remote_ref.rsplit('/').next().unwrap_or(&update.remote_ref);
        let mut change =
            self.between(ScopeKind::Push, format!("push of {name} (a {kind})"), None, None)?;
        change.extend(match kind {
            Kind::Tree => self.compare_trees(None, Some(id), b"")?,
            _ => vec![Delta { path: name.into(), old: None, new: Some(Item::new(Item::FILE, id)) }],
        });
        Ok(change)
    }

    /// The local branch, also when it was typed as `HEAD` or by its commit.
    fn pushed_branch(
        &self,
        update: &RefUpdate,
        tip: ObjectId,
        branches: &[Branch],
    ) -> Option<String> {
        if update.local_ref.starts_with("refs/") {
            return update.local_ref.strip_prefix(LOCAL).map(str::to_owned);
        }
        let at_tip =
            || branches.iter().filter(|it| it.commit == tip).filter_map(Branch::local_name);
        let current = self.branch();
        let likely = [
            Some(update.local_ref.as_str()),
            current.as_deref(),
            update.remote_ref.strip_prefix(LOCAL),
        ];
        likely.into_iter().flatten().find(|name| at_tip().any(|it| it == *name)).map(str::to_owned)
    }
}

/// Git's id for a ref that is not there.
fn is_null(id: &str) -> bool {
    !id.is_empty() && id.bytes().all(|digit| digit == b'0')
}
