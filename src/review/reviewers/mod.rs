//! Has reviewers read the parts that neither the cache nor another run answers for.

mod assign;
mod conversation;
mod cost;
mod second_opinion;
mod tally;

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Instant;

use futures_util::future::{join, join_all};

pub use cost::{WHOLE_FOLDER, preview};
pub use second_opinion::second_opinion;
pub use tally::tally;

use super::cache::reviews::{self, ReviewerKeys};
use super::prompt::ChunkPrompt;
use super::prompt::answers::{Claim, TaskClaim};
use super::{Event, Session, Stage, Subject, cache};
use crate::briefs::{Material, Reviewer};
use crate::error::Notice;
use crate::model::{Client, Failure};

/// A reviewer and the model that plays it.
#[derive(Clone, Copy)]
pub struct AssignedReviewer<'a> {
    pub reviewer: &'a Reviewer,
    pub client: &'a Client,
    pub model: &'a str,
    /// Another vendor's program. It sees the diff alone, and the review is complete without it.
    pub is_second_opinion: bool,
}

/// Reviewers who read side by side.
#[derive(Clone, Copy)]
pub struct Wave<'w> {
    /// The most important first.
    pub reviewers: &'w [AssignedReviewer<'w>],
    pub deadline: Instant,
    /// A line for each candidate of the wave before.
    pub found_already: &'w str,
}

/// One part for one reviewer, by their indices in the plan and in the wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Assignment {
    pub part: usize,
    pub reviewer: usize,
}

/// What came of an assignment.
pub struct PartReview {
    pub assignment: Assignment,
    pub claims: Vec<Claim>,
    pub tasks: Vec<TaskClaim>,
    /// Why it is not finished. Any claims still count.
    pub failure: Option<Failure>,
    /// The reviewer had a conversation of its own.
    pub was_alone: bool,
    pub is_cached: bool,
}

/// A claim, and who made it.
pub struct ReviewerClaim {
    pub claim: Claim,
    pub reviewer: String,
    pub was_alone: bool,
}

#[derive(Default)]
pub struct WaveResults {
    parts: Vec<PartReview>,
    pub claims: Vec<ReviewerClaim>,
    /// Those that a model has just answered, and so a provider may have cached.
    pub prompts: Vec<Rc<ChunkPrompt>>,
    notices: Vec<Notice>,
}

impl<'a> AssignedReviewer<'a> {
    pub fn new(reviewer: &'a Reviewer, subject: Subject<'a>, session: &Session<'a>) -> Self {
        let own_model = subject.guidance.settings.models.get(&reviewer.name);
        let model = own_model.unwrap_or(&session.client.info().model);
        Self { reviewer, client: session.client, model, is_second_opinion: false }
    }

    /// It gets the change in as few requests as fit, and not chunk by chunk.
    fn sees_whole(&self) -> bool {
        self.is_second_opinion || self.reviewer.is_only_for(Material::Plan)
    }
}

impl PartReview {
    pub fn empty(assignment: Assignment) -> Self {
        let (claims, tasks) = Default::default();
        Self { assignment, claims, tasks, failure: None, was_alone: false, is_cached: false }
    }

    fn failed(assignment: Assignment, failure: &Failure) -> Self {
        Self { failure: Some(failure.clone()), ..Self::empty(assignment) }
    }
}

impl WaveResults {
    fn add(&mut self, reviewers: &[AssignedReviewer], parts: Vec<PartReview>) {
        for part in &parts {
            let reviewer = &reviewers[part.assignment.reviewer].reviewer.name;
            let attributed = |claim: &Claim| ReviewerClaim {
                claim: claim.clone(),
                reviewer: reviewer.clone(),
                was_alone: part.was_alone,
            };
            self.claims.extend(part.claims.iter().map(attributed));
        }
        self.parts.extend(parts);
    }
}

/// Everyone who is to read the change, the most important first.
pub fn roster<'a>(subject: Subject<'a>, session: &Session<'a>) -> Vec<AssignedReviewer<'a>> {
    let own = subject.plan.roster.iter().map(|it| AssignedReviewer::new(it, subject, session));
    let second_opinions = session.second_opinions.iter().map(|(reviewer, client)| {
        AssignedReviewer { reviewer, client, model: &client.info().model, is_second_opinion: true }
    });
    own.chain(second_opinions).collect()
}

/// `None` unless the cache answers everything.
pub fn from_cache(
    subject: Subject,
    session: &Session,
    reviewers: &[AssignedReviewer],
) -> Option<WaveResults> {
    let wanted = assign::all(subject, reviewers);
    let keys = ReviewerKeys::new(subject, reviewers, &wanted);
    let (hits, misses) = reviews::recall(subject, session, reviewers, &keys, wanted);
    let mut results = WaveResults::default();
    results.add(reviewers, hits);
    misses.is_empty().then_some(results)
}

pub async fn review(subject: Subject<'_>, session: &Session<'_>, wave: Wave<'_>) -> WaveResults {
    let mut results = WaveResults::default();
    let wanted = assign::all(subject, wave.reviewers);
    let keys = ReviewerKeys::new(subject, wave.reviewers, &wanted);
    let without_cached = |wanted, results: &mut WaveResults| {
        let (hits, misses) = reviews::recall(subject, session, wave.reviewers, &keys, wanted);
        results.add(wave.reviewers, hits);
        misses
    };
    let misses = without_cached(wanted, &mut results);
    if misses.is_empty() {
        return results;
    }
    let mut reservation =
        cache::reserve(session, &Vec::from_iter(misses.iter().map(|&it| keys.of(subject, it))));
    // Another run may have finished some of them just before the reservation.
    let misses = without_cached(misses, &mut results);
    let (theirs, ours): (Vec<_>, Vec<_>) =
        misses.into_iter().partition(|&it| reservation.is_taken(&keys.of(subject, it)));
    let is_follow_up = !results.parts.is_empty() || !theirs.is_empty();

    let own_claim = reservation.take_own();
    let own_work = async {
        ask(subject, session, wave, ours, is_follow_up, &mut results).await;
        drop(own_claim);
    };
    let others_work = async {
        let paths = paths_of(subject, &theirs);
        let (stage, paths) = (Stage::Reviewing, paths.as_slice());
        if !paths.is_empty() {
            if reservation.joins_another_run {
                session.progress.event(Event::Joined);
            }
            session.progress.event(Event::Queued { stage, paths });
            cache::wait_for_others(&reservation, wave.deadline).await;
            session.progress.event(Event::Ended { stage, paths, failed: false });
        }
    };
    join(own_work, others_work).await;
    let abandoned = without_cached(theirs, &mut results);
    ask(subject, session, wave, abandoned, is_follow_up, &mut results).await;
    results
}

async fn ask(
    subject: Subject<'_>,
    session: &Session<'_>,
    wave: Wave<'_>,
    assignments: Vec<Assignment>,
    is_follow_up: bool,
    results: &mut WaveResults,
) {
    let conversations = assign::conversations(subject, session, wave, &assignments, is_follow_up);
    let estimate = cost::Estimate::of(subject, session, wave, conversations);
    for notice in estimate.notices(subject) {
        session.progress.event(Event::Notice(&notice));
        results.notices.push(notice);
    }
    let (affordable, refused) = estimate.split(subject);
    results.add(wave.reviewers, refused);
    for held in
        join_all(affordable.iter().map(|it| conversation::hold(subject, session, wave, it))).await
    {
        results.add(wave.reviewers, held.parts);
        results.prompts.extend(held.prompts);
        results.notices.extend(held.notices);
    }
}

fn paths_of<'a>(subject: Subject<'a>, assignments: &[Assignment]) -> Vec<&'a str> {
    let plan = subject.plan;
    let paths = assignments.iter().map(|it| plan.file_of(&plan.parts[it.part]).path.as_str());
    Vec::from_iter(BTreeSet::from_iter(paths))
}
