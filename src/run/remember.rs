//! What a review leaves for later ones: an update of the ledger, and itself as the last review.

use std::collections::HashSet;
use std::io;

use super::CheckedChange;
use crate::briefs::Tier;
use crate::error::Notice;
use crate::finding::Severity;
use crate::ledger::ReviewedLines;
use crate::report::{FileSummary, Report};
use crate::review::{Event, Gap, Outcome, Progress};
use crate::store::{LastReview, ReusableReview, Store};
use crate::triage::Mode;

/// Enters a critical in the ledger the moment that it is confirmed, in case the run is killed.
pub struct RecordsCriticals<'a> {
    pub checked: &'a CheckedChange,
    pub store: &'a Store,
    pub progress: &'a dyn Progress,
}

impl Progress for RecordsCriticals<'_> {
    fn event(&self, event: Event<'_>) {
        if let Event::Confirmed(finding) = event
            && finding.severity == Severity::Critical
            && !finding.is_built_in()
        {
            let CheckedChange { earlier, change, .. } = self.checked;
            // A failure is told when the whole review is saved.
            let _ = self
                .store
                .update_ledger(&earlier.confirmation(std::slice::from_ref(finding), &change.files));
        }
        self.progress.event(event);
    }

    fn wants_more_requests(&self) -> bool {
        self.progress.wants_more_requests()
    }
}

/// Also counts in the report what was fixed, and says there if nothing could be saved.
pub fn remember(checked: &CheckedChange, store: &Store, report: &mut Report, focus: Option<&str>) {
    let outcome = &mut report.outcome;
    let mut update =
        checked.earlier.update(&outcome.findings, outcome.cleared.clone(), &checked.change.files);
    outcome.filtered.fixed = outcome.fixed.len() + update.fixed.len();
    if !checked.earlier.occasion.is_committed {
        // The commits still hold it.
        update.fixed.retain(|it| it.severity != Severity::Critical || it.is_built_in());
    }
    outcome.fixed.extend_from_slice(&update.fixed);
    let saved =
        store.update_ledger(&update).and_then(|()| save_as_last(checked, store, report, focus));
    if let Err(cause) = saved {
        let message = format!(
            "this review was not saved, so `show`, `walk` and `dismiss` will not know it: {cause}"
        );
        report.outcome.notices.push(Notice::new("not_saved", message));
    }
    store.cache.trim();
}

fn save_as_last(
    checked: &CheckedChange,
    store: &Store,
    report: &Report,
    focus: Option<&str>,
) -> io::Result<()> {
    let (mut history, digest) = (checked.history.clone(), &checked.earlier.occasion.digest);
    let same_change = history.last.take().filter(|last| last.fingerprint == *digest);
    let mut lines = same_change.map(|last| last.lines).unwrap_or_default();
    let focus = focus.map(str::to_owned);
    // A push and a quick review validate no suggestions, so their lines may still get some.
    if report.model.is_some() && report.mode != Mode::Quick && !checked.is_push() {
        let unread: HashSet<&String> =
            report.outcome.gaps.iter().flat_map(|gap| &gap.paths).collect();
        lines =
            ReviewedLines::of(checked.files.kept.iter().filter(|it| !unread.contains(&it.path)));
        let reusable = |base| ReusableReview { base, focus: focus.clone() };
        history.reusable = report.scope.base.clone().map(reusable);
    }
    let mut rest = report.clone();
    history.reviewed_lines = checked.reviewed.clone();
    history.last = Some(LastReview {
        scope: report.scope.clone(),
        fingerprint: digest.clone(),
        complete: report.is_complete(),
        focus,
        summary: report.conclusion(),
        findings: std::mem::take(&mut rest.outcome.findings),
        hunches: std::mem::take(&mut rest.outcome.hunches),
        lines,
        report: serde_json::to_value(rest).ok(),
    });
    store.save_history(&report.scope, history)
}

/// The whole report of a stored review. Of one from version 1, as much as that kept.
pub fn report_of(mut last: LastReview) -> Report {
    let stored = last.report.take().and_then(|report| serde_json::from_value(report).ok());
    let mut report = stored.unwrap_or_else(|| outline_of(&last));
    (report.outcome.findings, report.outcome.hunches) = (last.findings, last.hunches);
    report
}

fn outline_of(last: &LastReview) -> Report {
    let gap = Gap { paths: Vec::new(), reason: last.summary.clone(), hint: None };
    let file = |path: &str| FileSummary { path: path.to_owned(), ..FileSummary::default() };
    let files: Vec<FileSummary> = last.lines.paths().map(file).collect();
    let is_by_model = !files.is_empty() || last.all().any(|finding| !finding.is_built_in());
    Report {
        provider: "unknown".to_owned(),
        model: is_by_model.then(|| "unknown".to_owned()),
        tier: Tier::Lite,
        files,
        outcome: Outcome {
            gaps: if last.complete { Vec::new() } else { vec![gap] },
            summary: Some(last.summary.clone()),
            ..Outcome::default()
        },
        ..Report::empty(last.scope.clone())
    }
}
