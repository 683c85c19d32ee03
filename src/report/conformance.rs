//! Whether a change is ready by its plan, and what the plan's own boxes should say.

use super::Report;
use crate::finding::Decision;
use crate::phrase::count;
use crate::review::{Conformance, TaskResult, TaskStatus};

const READY_PERCENT: usize = 80;

pub(super) struct Readiness {
    pub done: usize,
    pub ready: bool,
    pub line: String,
    /// Edits to the plan that the user may want to make. We never make them.
    pub updates: Vec<String>,
}

impl Readiness {
    pub fn of(report: &Report, plan: &Conformance) -> Self {
        let total = plan.tasks.len();
        let done = plan.tasks.iter().filter(|result| result.status == TaskStatus::Done).count();
        let percent = (done * 100).checked_div(total).unwrap_or(0);
        let mut obstacles = Vec::new();
        if percent < READY_PERCENT {
            obstacles.push(format!("{READY_PERCENT}% are needed"));
        }
        if report.decision() == Some(Decision::SignificantConcerns) {
            obstacles.push("there are significant concerns".to_owned());
        }
        if !report.is_complete() {
            obstacles.push("the review is incomplete".to_owned());
        }
        let progress = format!("{done} of {} done ({percent}%)", count(total, "task"));
        let ready = obstacles.is_empty();
        let line = if ready {
            format!("Ready: {progress}, and no significant concerns.")
        } else {
            format!("Not ready: {progress}; {}.", obstacles.join("; "))
        };
        Self { done, ready, line, updates: plan.tasks.iter().filter_map(update).collect() }
    }
}

fn update(result: &TaskResult) -> Option<String> {
    let task = &result.task;
    let action = match (result.status, task.marked_done) {
        (TaskStatus::Done, false) => "mark as done".to_owned(),
        (TaskStatus::Done, true) | (_, false) => return None,
        (status, true) => format!("marked as done, but {status} in this change"),
    };
    Some(format!("{}: {action}: {}", task.source, task.title))
}
