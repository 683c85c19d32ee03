//! What conversations will cost: for a dry run, for a warning, and to keep to the limit.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use super::assign::{self, Conversation};
use super::conversation::lookup_rounds;
use super::{PartReview, Wave, WaveResults, paths_of, roster, tally};
use crate::change::Edit;
use crate::error::Notice;
use crate::model::{Failure, Usage};
use crate::review::cache::reviews::{self, ReviewerKeys};
use crate::review::session::rounds_left;
use crate::review::{Outcome, ReviewerStatus, Session, Subject};

/// The code of the notice that files with no change are reviewed.
pub const WHOLE_FOLDER: &str = "whole_folder";
/// When the money does not reach, reviewers get this share. The rest is for validators.
const REVIEWERS_SHARE: f64 = 0.8;
/// A change with more files is announced with its cost.
const LARGE_CHANGE_FILES: usize = 500;

/// The first round of each conversation. The rest depends on the answers.
pub struct Estimate {
    conversations: Vec<(Conversation, Usage)>,
    total: Usage,
    /// US dollars.
    money_left: f64,
}

impl Estimate {
    pub fn of(
        subject: Subject,
        session: &Session,
        wave: Wave,
        conversations: Vec<Conversation>,
    ) -> Self {
        let mut prompts = HashSet::new();
        let mut total = Usage::default();
        let with_usage = |conversation: Conversation| {
            let request = conversation.request(subject, wave);
            let prefix = request.system.len() + request.shared.len();
            let is_first = prompts.insert(Rc::as_ptr(&conversation.prompt));
            let cached = if is_first { 0 } else { prefix };
            let client = conversation.first_reviewer(wave).client;
            let usage = client.estimate(&request.model, prefix + request.tail.len(), cached);
            total += usage;
            (conversation, usage)
        };
        let conversations = conversations.into_iter().map(with_usage).collect();
        let spent = session.usage().cost_usd.unwrap_or(0.0);
        Self { conversations, total, money_left: subject.guidance.settings.max_cost - spent }
    }

    fn fits(&self) -> bool {
        self.total.cost_usd.is_none_or(|cost| cost <= self.money_left)
    }

    /// What the user should hear before anything is spent.
    pub fn notices(&self, subject: Subject) -> Vec<Notice> {
        let plan = subject.plan;
        let paths =
            self.conversations.iter().flat_map(|(it, _)| paths_of(subject, &it.assignments));
        let files = BTreeSet::from_iter(paths).len();
        let Usage { requests, input_tokens, cost_usd, .. } = self.total;
        let cost = cost_usd.map(|usd| format!(", about ${usd:.2}")).unwrap_or_default();
        let size = format!(
            "{files} files will take at least {requests} requests and {input_tokens} tokens{cost}"
        );
        let mut notices = Vec::new();
        if files > 1 && plan.files.kept.iter().any(|file| file.edit == Edit::Whole) {
            let message =
                format!("nothing in this folder has changed, so all of it is reviewed: {size}");
            notices.push(Notice::new(WHOLE_FOLDER, message));
        } else if files > LARGE_CHANGE_FILES {
            notices.push(Notice::new("large_change", size));
        }
        if !self.fits() {
            let message = format!(
                "this review will cost about ${:.2}, which is more than max_cost (${}) leaves, so it \
                 reads as many files as that pays for, the riskiest first",
                cost_usd.unwrap_or(0.0),
                subject.guidance.settings.max_cost,
            );
            notices.push(Notice::new("over_max_cost", message));
        }
        notices
    }

    /// The conversations that finish whole files within the limit, and failures for the others.
    pub fn split(self, subject: Subject) -> (Vec<Conversation>, Vec<PartReview>) {
        let mut money = if self.fits() { f64::INFINITY } else { self.money_left * REVIEWERS_SHARE };
        let first_file = |it: &Conversation| subject.plan.parts[it.prompt.parts[0]].file;
        // The chunks of a large file follow each other, and hold no other file.
        let groups = self.conversations.chunk_by(|(a, _), (b, _)| first_file(a) == first_file(b));
        let mut is_paid = Vec::new();
        for group in groups.clone() {
            let cost: f64 = group.iter().filter_map(|(_, usage)| usage.cost_usd).sum();
            is_paid.extend(std::iter::repeat_n(cost <= money, group.len()));
            if cost <= money {
                money -= cost;
            }
        }
        // Estimates err high, so if nothing fits the client is left to stop at the limit.
        if !is_paid.contains(&true) {
            is_paid[..groups.clone().next().map_or(0, <[_]>::len)].fill(true);
        }
        let failure = Failure::over_budget(subject.guidance.settings.max_cost);
        let (mut affordable, mut refused) = (Vec::new(), Vec::new());
        for ((conversation, _), is_paid) in self.conversations.into_iter().zip(is_paid) {
            if is_paid {
                affordable.push(conversation);
            } else {
                refused.extend(
                    conversation.assignments.iter().map(|&it| PartReview::failed(it, &failure)),
                );
            }
        }
        (affordable, refused)
    }
}

/// What a review would send, and an estimate of it. Nothing is sent.
pub fn preview(subject: Subject, session: &Session) -> (Outcome, Usage) {
    let reviewers = &roster(subject, session);
    let wave = Wave { reviewers, deadline: session.deadline, found_already: "" };
    let wanted = assign::all(subject, reviewers);
    let keys = ReviewerKeys::new(subject, reviewers, &wanted);
    let (mut parts, misses) = reviews::recall(subject, session, reviewers, &keys, wanted);
    let conversations = assign::conversations(subject, session, wave, &misses, !parts.is_empty());
    let estimate = Estimate::of(subject, session, wave, conversations);

    parts.extend(misses.into_iter().map(PartReview::empty));
    let mut as_if_done = Outcome::default();
    tally(subject, reviewers, &WaveResults { parts, ..WaveResults::default() }, &mut as_if_done);
    let mut outcome = Outcome {
        reviewers: as_if_done.reviewers,
        notices: estimate.notices(subject),
        ..Outcome::default()
    };
    for run in outcome.reviewers.iter_mut().filter(|run| run.status == ReviewerStatus::Done) {
        run.status = ReviewerStatus::Planned;
    }
    for (conversation, _) in &estimate.conversations {
        let request = conversation.request(subject, wave);
        let ending = rounds_left(lookup_rounds(subject, wave, conversation));
        let text = format!("{}\n{}{}{ending}", &*request.system, &*request.shared, &*request.tail);
        outcome.prompts.push((conversation.name(subject, wave), text));
    }
    (outcome, estimate.total)
}
