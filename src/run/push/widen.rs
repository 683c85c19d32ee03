//! Lets the review of a whole branch answer for a push of its last commits.
//!
//! The cache alone cannot: a push starts from what the remote has, and a review from where the
//! branch began, so their diffs differ.

use crate::change::{Change, Edit, Scope};
use crate::finding::Finding;
use crate::ledger::is_in_diff;
use crate::review::{Outcome, Progress};
use crate::run::checked::KnownFindings;
use crate::run::{CheckedChange, Engine, PolicySource, ReviewOptions};
use crate::source::{Repository, Selection, Target};

/// What the user's last review concluded about the lines of this push, if it read the very code
/// that is pushed and its conclusion still holds.
pub fn replay_last_review(
    engine: &Engine,
    repository: &Repository,
    push: &CheckedChange,
    options: &ReviewOptions,
    progress: &dyn Progress,
) -> Option<Outcome> {
    let (last, scope) = (push.history.reusable.as_ref()?, &push.change.scope);
    let (push_base, head) = (scope.base.as_ref()?, scope.head.clone()?);
    let is_other = if last.base == *push_base {
        last.focus.is_some()
    } else {
        repository.is_ancestor(&last.base, push_base)
    };
    if !is_other || engine.client.is_none() {
        return None;
    }
    let selection = Selection {
        target: Target::Range { base: last.base.clone(), head },
        ..Selection::default()
    };
    let wider = repository.load(&repository.resolve(&selection).ok()?).ok()?;
    let scope = Scope { base: wider.scope.base.clone(), ..scope.clone() };
    let wider = Change { scope, policy: engine.workspace.policy.clone(), ..wider };
    let source = PolicySource::of(&engine.workspace.env, false);
    let wider = CheckedChange::new(engine.workspace, wider, source, KnownFindings::default());

    let was_read =
        |path: &str| wider.files.kept.iter().any(|file| file.names().any(|it| it == path));
    // A file that the push deletes needs no reading if the branch had only just added it.
    if !push.files.kept.iter().all(|file| was_read(&file.path) || file.edit == Edit::Deleted) {
        return None;
    }
    let options = ReviewOptions { focus: last.focus.clone(), ..options.clone() };
    let mut outcome = engine.prepare(&wider, options).ok()?.replay(progress)?;
    let is_pushed = |finding: &Finding| {
        let quotes_context = !wider.change.files.iter().any(|it| is_in_diff(finding, it, false));
        push.change.files.iter().any(|file| is_in_diff(finding, file, quotes_context))
    };
    outcome.hunches.retain(is_pushed);
    if outcome.findings.extract_if(.., |finding| !is_pushed(finding)).count() > 0 {
        outcome.summary = None;
    }
    Some(outcome)
}
