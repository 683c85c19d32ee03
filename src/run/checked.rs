//! All that can be said of a change with no model, no rules and no reviewers.
//!
//! Making one never fails, so a push is always held to the built-in checks and the ledger.

use std::collections::{HashMap, HashSet};

use super::{PolicySource, Workspace, notices};
use crate::change::{Change, FileChange, ScopeKind};
use crate::checks;
use crate::error::Error;
use crate::finding::Finding;
use crate::ledger::{Dismissal, Earlier, ReviewedCode, ReviewedLines};
use crate::privacy::{Excluded, MaskedChange, mask_file};
use crate::report::{FileSummary, Report};
use crate::review::Outcome;
use crate::store::History;
use crate::triage::{self, TriagedFiles};

pub struct CheckedChange {
    pub change: MaskedChange,
    pub(super) files: TriagedFiles,
    /// Those that are not dismissed.
    pub(super) built_in: Vec<Finding>,
    dismissed_checks: usize,
    pub(super) earlier: Earlier,
    pub(super) history: History,
    pub(super) reviewed: ReviewedLines,
    policy_source: PolicySource,
    /// Why the exclusions or the dismissals could not be read. No model may be asked then.
    pub(super) problem: Option<Error>,
}

/// What is known of a change from outside it.
#[derive(Default)]
pub(super) struct KnownFindings {
    /// What the built-in checks found in its single commits, if those were searched.
    pub in_commits: Option<Vec<Finding>>,
    /// On its pull request.
    pub dismissed: Vec<Dismissal>,
}

impl CheckedChange {
    /// `change` is as its source gave it. Only the built-in checks see it unmasked.
    pub(super) fn new(
        workspace: &Workspace,
        change: Change,
        policy_source: PolicySource,
        known: KnownFindings,
    ) -> Self {
        let store = workspace.store();
        let (excluded, dismissals) =
            (Excluded::new(&workspace.settings().exclude), store.dismissals(&*workspace.policy));
        let problem = excluded.as_ref().err().or(dismissals.as_ref().err()).cloned();
        let excluded = excluded.unwrap_or_default();
        let ledger = store.ledger();
        let confirmed = ledger.findings().filter(|it| !it.is_built_in());
        let with_findings: HashSet<&str> = confirmed.map(|it| it.path.as_str()).collect();
        let has_findings = |file: &FileChange| file.names().any(|it| with_findings.contains(it));
        // Excluding a file keeps it from models, and releases nothing that was confirmed in it. So
        // the ledger, which sends nothing, still gets these files.
        let is_excluded_since =
            |file: &&FileChange| has_findings(file) && file.names().any(|it| excluded.contains(it));
        let excluded_since: Vec<FileChange> =
            change.files.iter().filter(is_excluded_since).cloned().map(mask_file).collect();

        let (mut built_in, (change, files)) = rayon::join(
            || built_in_findings(&change, known.in_commits.as_deref().unwrap_or_default()),
            || {
                let masked = MaskedChange::new(change.clone(), &excluded);
                let max_files = workspace.settings().max_files;
                let files = triage::sort(&masked, &excluded, max_files, has_findings);
                (masked, files)
            },
        );

        // A finding quotes a file as reviewers got it, which may be condensed.
        let kept: HashMap<&str, &FileChange> =
            files.kept.iter().chain(&excluded_since).map(|file| (&*file.path, file)).collect();
        let as_shown =
            change.files.iter().map(|file| kept.get(&*file.path).copied().unwrap_or(file));
        let code = ReviewedCode {
            scope: &change.scope,
            files: &as_shown.collect::<Vec<_>>(),
            snapshot: &*change.snapshot,
            has_searched_commits: known.in_commits.is_some(),
        };
        let dismissals = [dismissals.unwrap_or_default(), known.dismissed].concat();
        let earlier = Earlier::new(&ledger, dismissals, code);
        let dismissed_checks = earlier.identify_checks(&mut built_in).len();
        let history = store.history(&change.scope);
        let reviewed = history.lines_before(&earlier.occasion.digest);
        Self {
            change,
            files,
            built_in,
            dismissed_checks,
            earlier,
            history,
            reviewed,
            policy_source,
            problem,
        }
    }

    pub(super) fn is_push(&self) -> bool {
        self.change.scope.kind == ScopeKind::Push
    }

    /// The report of the built-in checks, beside whatever models found.
    pub(super) fn report(
        &self,
        workspace: &Workspace,
        mut outcome: Outcome,
        files: &TriagedFiles,
    ) -> Report {
        outcome.findings.extend_from_slice(&self.built_in);
        outcome.findings.sort_by_cached_key(Finding::rank);
        outcome.filtered.dismissed += self.dismissed_checks;
        let edited = notices::edited_policy(&self.change, self.policy_source);
        outcome.notices.splice(..0, self.change.notices.iter().cloned().chain(edited));
        let summary = |file: &FileChange| FileSummary {
            path: file.path.clone(),
            old_path: file.old_path.clone(),
            added: file.added(),
            removed: file.removed(),
            skipped: files.skipped.get(&file.path).copied(),
        };
        Report {
            files: self.change.files.iter().map(summary).collect(),
            outcome,
            fail_on: workspace.settings().fail_on,
            ..Report::empty(self.change.scope.clone())
        }
    }

    /// Adds what the ledger holds against this change and no validator has just cleared. This is
    /// what keeps the gate shut when a model is down, or a review cannot start.
    pub(super) fn add_standing(&self, outcome: &mut Outcome) {
        for finding in self.earlier.undismissed().filter(|it| !outcome.cleared.contains(&it.id)) {
            if outcome.findings.iter().all(|it| it.id != finding.id) {
                outcome.findings.push(finding.clone());
            }
        }
    }
}

/// What the checks find in the change, and what they found in its commits that is gone from it.
fn built_in_findings(change: &Change, in_commits: &[Finding]) -> Vec<Finding> {
    let found = checks::run(change);
    let is_in_change = |old: &Finding| {
        found
            .iter()
            .any(|it| it.quote == old.quote && (it.path == old.path || it.severity >= old.severity))
    };
    let removed_since = in_commits.iter().filter(|it| !is_in_change(it)).cloned().collect();
    [found, removed_since].concat()
}
