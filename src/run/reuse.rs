//! Recognises a push of the very code that `git review` last read.
//!
//! The cache alone cannot: a push starts from what the remote has, and a review from where the
//! branch began, so their diffs differ.

use crate::change::{Change, Edit, Scope, ScopeKind};
use crate::source::{Repository, Selection, Target};
use crate::store::Store;

/// The push as a change from the last review's base, and that review's focus. `None` where that
/// would be the same change, or would leave out a file of the push.
pub fn as_last_reviewed(
    push: &Change,
    store: &Store,
    repository: &Repository,
) -> Option<(Change, Option<String>)> {
    let scope = Some(&push.scope).filter(|scope| scope.kind == ScopeKind::Push)?;
    let last = store.history(scope.branch.as_deref()).last?;
    let (base, push_base, head) = (last.scope.base?, scope.base.as_ref()?, scope.head.clone()?);
    let is_other = match base == *push_base {
        true => last.focus.is_some(),
        false => repository.is_ancestor(&base, push_base),
    };
    let target = is_other.then_some(Target::Range { base, head })?;
    let selection = Selection { target, ..Selection::default() };
    let wider = repository.load(&repository.resolve(&selection).ok()?).ok()?;
    let has = |path: &str| wider.files.iter().any(|file| file.names().any(|name| name == path));
    // A file that the push deletes needs no reading if the branch had only just added it.
    let is_covered = push.files.iter().all(|file| has(&file.path) || file.edit == Edit::Deleted);
    let scope = Scope { base: wider.scope.base.clone(), ..scope.clone() };
    is_covered.then(|| (Change { scope, policy: push.policy.clone(), ..wider }, last.focus))
}
