//! A change whose files are known but not yet read.

use std::sync::Arc;

use gix::ObjectId;

use super::Repository;
use super::delta::{Delta, compose};
use super::snapshot::TreePolicy;
use crate::change::{Scope, ScopeKind, Snapshot};
use crate::error::{Notice, Result};

#[derive(Clone)]
pub struct Resolved {
    pub scope: Scope,
    /// Where settings, conventions, rules and attributes come from.
    pub policy: Arc<dyn Snapshot>,
    pub(super) base_tree: Option<ObjectId>,
    /// With `overlay` on top, every file as it is after the change.
    pub(super) tree: Option<ObjectId>,
    pub(super) overlay: Vec<Delta>,
    pub(super) deltas: Vec<Delta>,
    /// Named files that have no change.
    pub(super) whole: Vec<Delta>,
    /// The pathspecs that narrowed it, as they were typed.
    pub(super) paths: Vec<String>,
    /// Newest first.
    pub(super) commits: Vec<ObjectId>,
    pub(super) local_work: LocalWork,
    pub(super) notices: Vec<Notice>,
}

/// How much of the user's present work a change is meant to hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LocalWork {
    /// Commits that are not what is checked out, so uncommitted work does not matter.
    Elsewhere,
    /// Commits up to the one that is checked out.
    Head,
    Index,
    WorkTree,
}

impl Repository {
    /// The change from one commit to another, with the user's copy as its policy.
    pub(super) fn between(
        &self,
        kind: ScopeKind,
        label: String,
        base: Option<ObjectId>,
        head: Option<ObjectId>,
    ) -> Result<Resolved> {
        let (base_tree, tree) = (self.tree_of(base)?, self.tree_of(head)?);
        let text = |id: Option<ObjectId>| id.map(|id| id.to_string());
        Ok(Resolved {
            scope: Scope { base: text(base), head: text(head), ..Scope::new(kind, label) },
            policy: self.user_copy(),
            base_tree,
            tree,
            overlay: Vec::new(),
            deltas: self.compare_trees(base_tree, tree, b"")?,
            whole: Vec::new(),
            paths: Vec::new(),
            commits: Vec::new(),
            local_work: LocalWork::Elsewhere,
            notices: Vec::new(),
        })
    }
}

impl Resolved {
    /// Adds uncommitted work to the change.
    pub(super) fn extend(&mut self, work: Vec<Delta>) {
        self.deltas = compose(self.deltas.drain(..).chain(work.iter().cloned()));
        self.overlay.extend(work);
    }

    pub(super) fn policy_from_base(&mut self, repository: &Repository) {
        self.policy = Arc::new(TreePolicy::new(repository, self.base_tree));
    }
}
