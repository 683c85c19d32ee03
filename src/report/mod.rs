//! One report, and a renderer for each format.

use std::time::Duration;

use crate::briefs::Tier;
use crate::change::Scope;
use crate::context::gates::Gate;
use crate::finding::{Decision, FailOn};
use crate::model::Usage;
use crate::review::{Outcome, decide};
use crate::triage::{Mode, SkipReason};

#[derive(Clone, Debug)]
pub struct Report {
    pub scope: Scope,
    pub provider: String,
    /// `None` when the built-in checks were the whole review.
    pub model: Option<String>,
    pub mode: Mode,
    pub tier: Tier,
    pub files: Vec<FileSummary>,
    pub outcome: Outcome,
    pub gates: Vec<Gate>,
    pub fail_on: FailOn,
    /// What was spent, or in a dry run the estimate.
    pub usage: Usage,
    pub elapsed: Duration,
    pub dry_run: bool,
    pub after_review: Vec<CommandResult>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileSummary {
    pub path: String,
    pub old_path: Option<String>,
    pub added: usize,
    pub removed: usize,
    pub skipped: Option<SkipReason>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileStatus<'a> {
    Reviewed,
    /// Only the built-in checks read it.
    Checked,
    Skipped(SkipReason),
    Failed(&'a str),
    Planned,
}

/// How one `after_review` command went.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandResult {
    pub command: String,
    pub passed: bool,
    /// The end of what it printed, masked.
    pub output: String,
}

impl Report {
    pub fn is_complete(&self) -> bool {
        self.outcome.gaps.is_empty()
    }

    /// An incomplete review never approves, and a dry run decides nothing.
    pub fn decision(&self) -> Option<Decision> {
        let decision = decide(&self.outcome.findings, &self.outcome.one_risk);
        let stands = self.is_complete() || decision >= Decision::MinorIssues;
        (stands && !self.dry_run).then_some(decision)
    }

    /// The findings reach `fail_on`, whether or not the review is complete.
    pub fn fails(&self) -> bool {
        let decision = decide(&self.outcome.findings, &self.outcome.one_risk);
        !self.dry_run && self.fail_on.is_reached_by(decision)
    }

    pub fn exit_code(&self) -> u8 {
        match (self.fails(), self.is_complete() || self.dry_run) {
            (true, _) => 1,
            (false, true) => 0,
            (false, false) => 3,
        }
    }

    pub fn status_of(&self, file: &FileSummary) -> FileStatus<'_> {
        let gap = self.outcome.gaps.iter().find(|gap| gap.paths.contains(&file.path));
        match (file.skipped, gap) {
            (Some(reason), _) => FileStatus::Skipped(reason),
            (None, Some(gap)) => FileStatus::Failed(&gap.reason),
            (None, None) if self.dry_run => FileStatus::Planned,
            (None, None) if self.model.is_none() => FileStatus::Checked,
            (None, None) => FileStatus::Reviewed,
        }
    }
}
