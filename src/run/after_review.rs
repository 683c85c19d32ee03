//! Runs the user's own commands after a review, for the report's footer.

use std::io::{Read, Seek, SeekFrom};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use super::Workspace;
use crate::model::Redactor;
use crate::model::program::run_until;
use crate::report::{CommandResult, Report};

/// They are meant for health checks and smoke tests, and the report waits for them.
const TIME_LIMIT: Duration = Duration::from_secs(120);
/// Far more is read than is shown, so that a private key is whole when it is masked.
const READ_BYTES: u64 = 64_000;
const SHOWN_LINES: usize = 5;

pub fn after_review(workspace: &Workspace, report: &Report) -> Vec<CommandResult> {
    let redactor = Redactor::new(workspace.settings(), &workspace.env);
    let run = |command: &String| {
        let (passed, output) = match run(command, workspace, report) {
            Ok((Some(status), output)) => (status.success(), output),
            Ok((None, output)) => {
                (false, format!("{output}\nstopped after {} s", TIME_LIMIT.as_secs()))
            }
            Err(cause) => (false, format!("cannot run it: {cause}")),
        };
        let output = redactor.hide(&output);
        let lines: Vec<&str> = output.trim().lines().collect();
        let output = lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n");
        CommandResult { command: redactor.hide(command), passed, output }
    };
    workspace.settings().after_review.iter().map(run).collect()
}

/// No status means that it ran out of time. Output goes to a file, which unlike a pipe cannot be
/// held open by something that the command left running.
fn run(
    command: &str,
    workspace: &Workspace,
    report: &Report,
) -> std::io::Result<(Option<ExitStatus>, String)> {
    let mut log = tempfile::tempfile()?;
    let top = workspace.repository.as_ref().and_then(|repository| repository.work_dir());
    let mut shell = Command::new("sh");
    shell
        .args(["-c", command])
        .current_dir(top.unwrap_or(workspace.env.current_dir()))
        .env(
            "REVIEW_DECISION",
            report.decision().map(|decision| decision.to_string()).unwrap_or_default(),
        )
        .env("REVIEW_BASE", report.scope.base.as_deref().unwrap_or_default())
        .env("REVIEW_HEAD", report.scope.head.as_deref().unwrap_or_default())
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log.try_clone()?);
    let status = run_until(&mut shell, TIME_LIMIT)?;
    let mut bytes = Vec::new();
    log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(READ_BYTES)))?;
    log.take(READ_BYTES).read_to_end(&mut bytes)?;
    Ok((status, String::from_utf8_lossy(&bytes).into_owned()))
}
