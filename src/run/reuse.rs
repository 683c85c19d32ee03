//! Recognises a push of the very code that `git review` last read.
//!
//! The cache alone cannot: a push starts from what the remote has, and a review from where the
//! branch began, so their diffs differ.

use super::Workspace;
use crate::change::{Change, ScopeKind};
use crate::checks::mask;
use crate::review::Fingerprint;
use crate::source::{Selection, Target};
use crate::store::History;
use crate::triage::Plan;

/// `judges` stands for the models and standards that the push is held to.
pub fn covers(
    history: &History,
    push: &Change,
    plan: &Plan,
    judges: &str,
    workspace: &Workspace,
) -> bool {
    let (Some(last), Some(repository)) = (&history.last, &workspace.repository) else {
        return false;
    };
    let (Some(base), Some(push_base), Some(head)) =
        (&last.scope.base, &push.scope.base, &push.scope.head)
    else {
        return false;
    };
    let is_comparable = push.scope.kind == ScopeKind::Push
        && last.scope.kind != ScopeKind::Push
        && last.complete
        && !last.scope.narrowed
        && last.judges == judges
        && plan.roster.iter().all(|reviewer| last.reviewers.contains(&reviewer.name));
    let has_same_code = || {
        let target = Target::Range { base: base.clone(), head: head.clone() };
        let resolved = repository.resolve(&Selection { target, ..Selection::default() });
        let change = resolved.and_then(|resolved| repository.load(&resolved));
        change.is_ok_and(|change| {
            change.scope.base.as_ref() == Some(base)
                && Fingerprint::of(&mask(change)).whole() == last.fingerprint
        })
    };
    let starts_earlier = || base == push_base || repository.is_ancestor(base, push_base);
    is_comparable && starts_earlier() && has_same_code()
}
