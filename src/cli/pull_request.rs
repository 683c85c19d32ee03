//! `--pr` and `--post`.

use super::args::ReviewArgs;
use super::ui::Ui;
use crate::change::Change;
use crate::environment::Environment;
use crate::error::Result;
use crate::report::{Report, count};
use crate::run::{PullRequest, Workspace};

/// The workspace with the base's settings, the change, and the pull request that it is.
pub fn open(
    target: &str,
    args: &ReviewArgs,
    env: &Environment,
    ui: &Ui,
) -> Result<(Workspace, Change, PullRequest)> {
    let workspace = Workspace::open_without_policy(env, args.setting_flags())?;
    let status = ui.clone();
    let request = PullRequest::open(
        target,
        workspace.repository()?,
        env,
        Box::new(move |text| status.status(text)),
    )?;
    let change = request.change(workspace.repository()?)?;
    Ok((workspace.with_policy(change.policy.clone())?, change, request))
}

/// The report is out by now, so a failure is only told, and the exit code stays the review's.
pub fn post(
    request: &PullRequest,
    change: Change,
    report: &Report,
    workspace: &Workspace,
    ui: &Ui,
) {
    match request.post(report, change, &workspace.settings().post) {
        Ok(published) => {
            ui.notices(&published.notices);
            ui.status(&format!(
                "Posted the review, with {}.",
                count(published.new_comments, "new comment")
            ));
        }
        Err(error) => ui.error(&error),
    }
}
