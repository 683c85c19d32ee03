//! Prints a report for where the user is: paths from the current folder, and fixes for the files
//! as they are now.

use std::io::{self, IsTerminal};
use std::path::Path;

use crate::cli::ui::Ui;
use crate::error::Result;
use crate::finding::Finding;
use crate::report::patch::{APPLY, Fixes, LeftOut, WorkFile};
use crate::report::{self, Checkout, CurrentFolder, Format, Report, inert, plain};
use crate::run::Workspace;
use crate::source::Repository;

/// Writes the report to stdout.
pub fn print(report: &Report, format: Format, workspace: &Workspace, ui: &Ui) -> Result<()> {
    let checkout = checkout(&report.outcome.findings, format, workspace, ui);
    write(&report::render(&checkout, report, format, &ui.stdout_style()), format, ui)
}

/// The report for a file.
pub fn for_file(report: &Report, format: Format, workspace: &Workspace, ui: &Ui) -> Vec<u8> {
    let checkout = checkout(&report.outcome.findings, format, workspace, ui);
    report::render(&checkout, report, format, &ui.file_style())
}

/// A patch has to be exact, so it is made safe only for a terminal, where nobody applies it.
pub(super) fn write(rendered: &[u8], format: Format, ui: &Ui) -> Result<()> {
    if format == Format::Patch && io::stdout().is_terminal() {
        return ui.print(&plain(&String::from_utf8_lossy(rendered)));
    }
    ui.print_bytes(rendered)
}

/// For a patch, it also tells on stderr what that will lack.
pub(super) fn checkout(
    findings: &[Finding],
    format: Format,
    workspace: &Workspace,
    ui: &Ui,
) -> Checkout {
    let (folder, fixes) =
        (current_folder(workspace), fixes(findings, workspace.repository.as_ref()));
    if format == Format::Patch {
        for (finding, reason) in &fixes.left_out {
            let place = inert::name(&folder.finding(finding).place());
            ui.warn(&format!("{} ({place}) is not in the patch: {reason}", finding.id));
        }
        if fixes.count() == 0 {
            ui.status("There is no fix to apply, so the patch is empty.");
        } else if !fixes.paths().all(|path| folder.contains(path)) {
            ui.hint(&format!(
                "plain `git apply` skips the files outside this folder; `{APPLY}` takes all"
            ));
        }
    }
    Checkout { folder, fixes }
}

pub fn fixes(findings: &[Finding], repository: Option<&Repository>) -> Fixes {
    Fixes::of(findings, |path| {
        let repository = repository.ok_or(LeftOut::NoFile)?;
        let files = repository.user_copy();
        // Git patches a link's target name, and no file through a link.
        if files.target(path).as_deref() != Some(path) {
            return Err(LeftOut::NoFile);
        }
        let bytes = files.read(path).ok_or(LeftOut::NoFile)?;
        WorkFile::new(path, bytes, |name| repository.attribute(path, name))
    })
}

pub fn current_folder(workspace: &Workspace) -> CurrentFolder {
    let from_top = || {
        let top = workspace.repository.as_ref()?.work_dir()?.canonicalize().ok()?;
        let current = workspace.env.current_dir().canonicalize().ok()?;
        current.strip_prefix(top).ok().and_then(Path::to_str).map(CurrentFolder::new)
    };
    from_top().unwrap_or_default()
}
