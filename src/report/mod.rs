//! One report, and a renderer for each format.

mod agent;
mod conformance;
mod fold;
mod folder;
pub mod inert;
mod json;
mod list;
mod machine;
pub mod markdown;
pub mod patch;
#[cfg(test)]
pub mod sample;
mod stats;
mod terminal;
#[cfg(test)]
mod tests;
mod wording;

use std::time::Duration;

pub use fold::{WIDEST_PROSE, fold};
pub use folder::CurrentFolder;
pub use inert::plain;
pub use json::render_error;
pub use list::FindingList;
use patch::Fixes;
use serde::{Deserialize, Serialize};
pub use stats::Stats;
pub use terminal::{render_finding, render_stats};
pub use wording::{FILTERED, cost, filtered, short, skipped, spending, spent, verdict};

use crate::briefs::Tier;
use crate::change::{Scope, Side};
use crate::context::gates::Gate;
use crate::finding::{Decision, FailOn, Finding};
use crate::model::Usage;
use crate::privacy::MASKED;
use crate::review::{Gap, Outcome, decide};
use crate::triage::{CLIPPED, Mode, SkipReason};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    #[default]
    Terminal,
    /// For a pull request or a job summary
    Markdown,
    /// For programs
    Json,
    /// A prompt that has a coding agent fix the findings
    Agent,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// GitHub Actions annotations
    Github,
    /// A GitLab Code Quality report
    Gitlab,
    /// For reviewdog
    Rdjson,
    /// A line for each finding, for an editor
    Quickfix,
    /// The fixes that a validator approved, for `git apply`
    Patch,
}

/// How the terminal format looks. The other formats are the same everywhere.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub color: bool,
    /// In columns.
    pub width: usize,
    pub verbose: bool,
    pub quiet: bool,
}

/// What a report needs to know of the user's files as they are now.
#[derive(Default)]
pub struct Checkout {
    pub folder: CurrentFolder,
    pub fixes: Fixes,
}

/// The whole report, ending in a newline. Only a patch may be anything but UTF-8.
pub fn render(checkout: &Checkout, report: &Report, format: Format, style: &Style) -> Vec<u8> {
    let Checkout { folder, fixes } = checkout;
    let annotations = || machine::annotations(report);
    let text = match format {
        Format::Terminal => terminal::render(&folder.report(report), fixes, style),
        Format::Markdown => markdown::render(report, fixes),
        Format::Json => json::render(report),
        Format::Agent => agent::render(report, fixes),
        Format::Sarif => machine::sarif::render(&annotations(), Some(report)),
        Format::Github => machine::github::render(&annotations(), report),
        Format::Gitlab => machine::gitlab::render(&annotations()),
        Format::Rdjson => machine::rdjson::render(&annotations()),
        Format::Quickfix => machine::quickfix::render(&annotations(), folder),
        Format::Patch => return fixes.patch(),
    };
    text.into_bytes()
}

/// The replacement, if a tool may apply it to the new file unread. One with a placeholder would
/// put that in the place of the real code.
pub fn applicable_replacement(finding: &Finding) -> Option<&str> {
    let in_new_file = finding.side == Side::New && finding.lines.is_some();
    let replacement = finding.replacement.as_deref()?.trim_end_matches('\n');
    let has_placeholder = [MASKED, CLIPPED].iter().any(|it| replacement.contains(it));
    (in_new_file && !has_placeholder).then_some(replacement)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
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
    /// `None` for a review that no command line asked for, such as that of a push.
    pub arguments: Option<RerunArguments>,
}

/// The flags of a run, for the commands that its report suggests. Each part is quoted for a shell.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RerunArguments {
    /// What names the same change. `None` for a patch, which may have come from a pipe.
    pub change: Option<String>,
    /// The flags that name the change with the edits made since, such as `--worktree`.
    pub with_edits: String,
    /// The paths that narrow the change. They go last.
    pub paths: String,
    /// Such as `--thorough` or `--reviewers logic`, of which a run takes one.
    pub depth: String,
    /// The intent, the model and the limits.
    pub options: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FileSummary {
    pub path: String,
    pub old_path: Option<String>,
    pub added: usize,
    pub removed: usize,
    pub skipped: Option<SkipReason>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum FileStatus<'a> {
    Reviewed,
    /// Only the built-in checks read it.
    Checked,
    Skipped(SkipReason),
    Failed(&'a str),
    Planned,
}

impl FileStatus<'_> {
    fn name(self) -> &'static str {
        self.into()
    }

    fn reason(self) -> Option<String> {
        match self {
            Self::Skipped(reason) => Some(reason.to_string()),
            Self::Failed(reason) => Some(reason.to_owned()),
            Self::Reviewed | Self::Checked | Self::Planned => None,
        }
    }
}

/// How one `after_review` command went.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CommandResult {
    pub command: String,
    pub passed: bool,
    /// The end of what it printed, masked.
    pub output: String,
}

impl Report {
    /// Of no files, and by no model.
    pub fn empty(scope: Scope) -> Self {
        Self {
            scope,
            provider: "none".to_owned(),
            model: None,
            mode: Mode::Standard,
            tier: Tier::Trivial,
            files: Vec::new(),
            outcome: Outcome::default(),
            gates: Vec::new(),
            fail_on: FailOn::default(),
            usage: Usage::default(),
            elapsed: Duration::ZERO,
            dry_run: false,
            after_review: Vec::new(),
            arguments: None,
        }
    }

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

    /// Why the review is incomplete: one gap for each cause, with every file that it hit.
    pub fn causes(&self) -> Vec<Gap> {
        let mut causes: Vec<Gap> = Vec::new();
        for gap in &self.outcome.gaps {
            match causes.iter_mut().find(|cause| cause.reason == gap.reason) {
                Some(cause) => {
                    cause.paths.extend_from_slice(&gap.paths);
                    cause.hint = cause.hint.take().or_else(|| gap.hint.clone());
                }
                None => causes.push(gap.clone()),
            }
        }
        for cause in &mut causes {
            cause.paths.sort();
            cause.paths.dedup();
        }
        causes
    }

    /// How many of the findings name this reviewer.
    fn count_by(&self, reviewer: &str) -> usize {
        let names = self.outcome.findings.iter().map(|finding| &finding.found_by);
        names.filter(|names| names.iter().any(|name| name == reviewer)).count()
    }
}
