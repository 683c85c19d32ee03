//! From a plan to findings. Each step takes what it needs and returns what it learned.

mod cache;
pub mod conversation;
mod coordinate;
mod decide;
mod ground;
mod merge;
mod outcome;
mod progress;
mod prompt;
mod reviewers;
#[cfg(test)]
mod sample;
mod session;
mod validate;

use std::time::Instant;

use futures_util::future::join;

pub use cache::conclusion::replay;
pub use decide::decide;
pub use outcome::*;
pub use progress::{Event, Progress, Stage};
pub use prompt::{Guidance, answers, instruction_bytes};
pub use reviewers::{WHOLE_FOLDER, preview, second_opinion};
pub use session::{Patience, Session};

use self::reviewers::{AssignedReviewer, Wave};
use crate::finding::{Finding, Severity};
use crate::ledger::{Earlier, ReviewedLines};
use crate::privacy::MaskedChange;
use crate::triage::{Mode, ReviewPlan};

/// What is reviewed, and all that is known of it before a model is asked.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub change: &'a MaskedChange,
    pub plan: &'a ReviewPlan,
    pub guidance: &'a Guidance<'a>,
    pub earlier: &'a Earlier,
    /// Lines that an earlier state of the branch had.
    pub reviewed: &'a ReviewedLines,
    /// What the built-in checks found, which no model need repeat.
    pub built_in: &'a [Finding],
}

/// The models' part of a review.
///
/// The second wave of reviewers runs beside the first one's validators, so a clean change waits
/// for the model once, and one with a finding twice.
pub async fn execute(subject: Subject<'_>, session: &Session<'_>) -> Outcome {
    let mut outcome = Outcome::default();
    let (first_deadline, second_deadline) = reviewer_deadlines(subject.plan.mode, session.deadline);
    let (mut second, first): (Vec<_>, Vec<_>) =
        reviewers::roster(subject, session).into_iter().partition(|it| it.reviewer.after_others);

    let wave = Wave { reviewers: &first, deadline: first_deadline, found_already: "" };
    let first_results = reviewers::review(subject, session, wave).await;
    let candidates = merge::candidates(subject, &first_results.claims, &mut outcome.filtered);
    let candidates = merge::with_standing(subject, candidates);

    outcome.escalated = candidates.iter().any(|candidate| {
        candidate.claimed == Some(Severity::Critical) && validate::is_open(subject, candidate)
    });
    if outcome.escalated {
        second.extend(
            subject.plan.reserve.iter().map(|it| AssignedReviewer::new(it, subject, session)),
        );
    }
    let found_already = &merge::listed(&candidates);
    let wave = Wave { reviewers: &second, deadline: second_deadline, found_already };
    let (mut validated, second_results) = join(
        validate::all(subject, session, candidates, &first_results.prompts),
        reviewers::review(subject, session, wave),
    )
    .await;
    let candidates = merge::candidates(subject, &second_results.claims, &mut outcome.filtered);
    let candidates = validate::not_yet_validated(subject, candidates, &mut validated);
    validated.extend(validate::all(subject, session, candidates, &second_results.prompts).await);

    reviewers::tally(subject, &first, &first_results, &mut outcome);
    reviewers::tally(subject, &second, &second_results, &mut outcome);
    validate::tally(subject, &validated, &mut outcome);
    coordinate::run(subject, session, &mut outcome).await;
    cache::conclusion::keep(subject, session, &[first, second].concat(), &validated, &outcome);
    outcome
}

/// When each wave of reviewers must end, so that validators have time too.
fn reviewer_deadlines(mode: Mode, deadline: Instant) -> (Instant, Instant) {
    if mode == Mode::Quick {
        return (deadline, deadline);
    }
    let sixth = deadline.saturating_duration_since(Instant::now()) / 6;
    (deadline - 2 * sixth, deadline - sixth)
}
