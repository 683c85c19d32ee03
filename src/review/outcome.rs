//! What came of a review.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::context::plan::Task;
use crate::error::Notice;
use crate::finding::Finding;
use crate::model::Failure;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub reviewers: Vec<ReviewerRun>,
    /// Ranked.
    pub findings: Vec<Finding>,
    /// Ranked, and never part of the decision.
    pub hunches: Vec<Finding>,
    pub filtered: Filtered,
    /// The findings of earlier reviews that this one was the first to see fixed.
    pub fixed: Vec<Finding>,
    /// The ids of findings that were confirmed once, and that this review no longer confirms.
    pub cleared: BTreeSet<String>,
    /// Work that should have been done and was not. Any entry makes the review incomplete.
    pub gaps: Vec<Gap>,
    /// The ids of warnings that the coordinator named as one risk.
    pub one_risk: Vec<String>,
    /// The coordinator's sentence, if it ran.
    pub summary: Option<String>,
    /// There was a critical candidate, which starts any reviewers held in reserve.
    pub escalated: bool,
    /// In a dry run, each request's name and text.
    pub prompts: Vec<(String, String)>,
    pub conformance: Option<Conformance>,
    pub notices: Vec<Notice>,
}

impl Outcome {
    pub(super) fn add_gap(&mut self, path: &str, failure: &Failure) {
        let Failure { message, hint, .. } = failure;
        match self.gaps.iter_mut().find(|gap| gap.reason == *message) {
            Some(gap) if gap.paths.iter().rev().any(|known| known == path) => {}
            Some(gap) => gap.paths.push(path.to_owned()),
            None => self.gaps.push(Gap {
                paths: vec![path.to_owned()],
                reason: message.clone(),
                hint: hint.clone(),
            }),
        }
    }

    pub(super) fn add_notice(&mut self, notice: Notice) {
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }
}

pub(super) fn fallback_notice(model: &str) -> Notice {
    Notice::new(
        "fallback_model",
        format!("the model kept failing, so {model} answered in its place"),
    )
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReviewerRun {
    pub name: String,
    pub status: ReviewerStatus,
    /// How many files it was given.
    pub files: usize,
    /// How many of those were answered from the cache.
    pub cached_files: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ReviewerStatus {
    Done,
    Failed,
    /// The change has no file of its kind.
    Skipped,
    Planned,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    /// The files left unread or unvalidated. They count as failed.
    pub paths: Vec<String>,
    /// The cause. Gaps with one cause share the text, so that it is said once.
    pub reason: String,
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Filtered {
    pub ungrounded: usize,
    pub rejected: usize,
    pub dismissed: usize,
    pub accepted: usize,
    pub fixed: usize,
}

/// How far the change fulfils its plan or epic.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conformance {
    pub title: String,
    pub tasks: Vec<TaskResult>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskResult {
    pub task: Task,
    pub status: TaskStatus,
    pub evidence: String,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TaskStatus {
    Missing,
    Partial,
    Done,
}
