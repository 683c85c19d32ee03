//! Saves the note of a walk or of a review.

use crate::cli::ui::Ui;
use crate::config::{SaveNotes, Settings};
use crate::error::Result;
use crate::privacy::mask_text;
use crate::report::{Report, plain};
use crate::run::Workspace;
use crate::store::{Note, Store};

/// With `save_notes = "always"`, saves the note of a review that was just made. A failure is only
/// told, as the review stands without its note.
pub fn after_review(report: &Report, focus: Option<&str>, workspace: &Workspace, ui: &Ui) {
    let settings = workspace.settings();
    if settings.save_notes != SaveNotes::Always || report.dry_run || report.files.is_empty() {
        return;
    }
    let focus = focus.map(mask_text);
    let note = Note {
        scope: &report.scope,
        complete: report.is_complete(),
        focus: focus.as_deref(),
        summary: &report.conclusion(),
        findings: &report.outcome.findings,
        hunches: &report.outcome.hunches,
        opened: Vec::new(),
        rules_added: Vec::new(),
    };
    if let Err(error) = save(&note, &workspace.store(), settings, ui) {
        ui.warn(&format!("no note was saved: {}", error.message));
    }
}

pub(super) fn save(note: &Note, store: &Store, settings: &Settings, ui: &Ui) -> Result<()> {
    let text = note.markdown(settings.include_diff_snippets);
    let path = store.save_note(note.scope.branch.as_deref(), &plain(&text))?;
    ui.status(&format!("Saved notes to {}", path.display()));
    Ok(())
}
