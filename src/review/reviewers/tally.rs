//! Records how each reviewer did. A failed reviewer is never one that found nothing.

use std::collections::BTreeSet;

use super::{AssignedReviewer, PartReview, WaveResults};
use crate::briefs::Material;
use crate::context::plan::{Task, WorkPlan};
use crate::error::Notice;
use crate::review::{
    Conformance, Outcome, ReviewerRun, ReviewerStatus, Subject, TaskResult, TaskStatus,
};

/// Their silence is a weak sign: they look for what is not there to be seen.
const SEEKERS_OF_ABSENCE: [&str; 2] = ["absence", "completeness"];
const SILENCE_LINES: usize = 100;

pub fn tally(
    subject: Subject,
    reviewers: &[AssignedReviewer],
    results: &WaveResults,
    outcome: &mut Outcome,
) {
    let plan = subject.plan;
    let path_of = |it: &PartReview| plan.file_of(&plan.parts[it.assignment.part]).path.as_str();
    results.notices.iter().for_each(|notice| outcome.add_notice(notice.clone()));
    for (at, assigned) in reviewers.iter().enumerate() {
        let name = &assigned.reviewer.name;
        let own: Vec<&PartReview> =
            results.parts.iter().filter(|it| it.assignment.reviewer == at).collect();
        let files: BTreeSet<&str> = own.iter().map(|it| path_of(it)).collect();
        let sent: BTreeSet<&str> =
            own.iter().filter(|it| !it.is_cached).map(|it| path_of(it)).collect();
        let mut status =
            if own.is_empty() { ReviewerStatus::Skipped } else { ReviewerStatus::Done };
        for (path, failure) in own.iter().filter_map(|it| Some((path_of(it), it.failure.as_ref()?)))
        {
            status = ReviewerStatus::Failed;
            if assigned.is_second_opinion {
                let message = format!("no second opinion from {name}: {}", failure.message);
                outcome.add_notice(Notice::new("second_opinion_failed", message));
            } else {
                outcome.add_gap(path, failure);
            }
        }
        let (files, cached_files) = (files.len(), files.len() - sent.len());
        outcome.reviewers.push(ReviewerRun { name: name.clone(), status, files, cached_files });

        let is_silent = status == ReviewerStatus::Done && own.iter().all(|it| it.claims.is_empty());
        if is_silent && SEEKERS_OF_ABSENCE.contains(&name.as_str()) {
            outcome.notices.extend(silence_notice(name, plan.files.lines()));
        }
        if assigned.reviewer.is_only_for(Material::Plan) && status != ReviewerStatus::Failed {
            outcome.conformance =
                subject.guidance.work_plan.as_ref().map(|it| conformance(it, &own));
        }
    }
}

fn silence_notice(name: &str, lines: usize) -> Option<Notice> {
    let message = format!(
        "`{name}` found nothing in {lines} changed lines; missing code is the hardest to see, so check for it yourself"
    );
    (lines > SILENCE_LINES).then(|| Notice::new("silent_reviewer", message))
}

/// A task is as far along as any part of the change shows it to be.
fn conformance(plan: &WorkPlan, results: &[&PartReview]) -> Conformance {
    let result_of = |(number, task): (usize, &Task)| {
        let claims = results.iter().flat_map(|it| &it.tasks).filter(|claim| claim.task == number);
        let best = claims.max_by_key(|claim| claim.status);
        TaskResult {
            task: task.clone(),
            status: best.map_or(TaskStatus::Missing, |claim| claim.status),
            evidence: best
                .map_or("The reviewer gave no evidence for it.", |claim| &claim.evidence)
                .to_owned(),
        }
    };
    Conformance {
        title: plan.title.clone(),
        tasks: (1..).zip(&plan.tasks).map(result_of).collect(),
    }
}
