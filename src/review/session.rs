//! The models that a review may ask, and how one question is put until its answer is final.

use std::time::Instant;

use serde::de::DeserializeOwned;

use super::prompt::answers::Inquiry;
use super::prompt::section;
use super::{Event, Progress, Subject};
use crate::briefs::Reviewer;
use crate::context::lookup::{self, Lookup};
use crate::context::seen::Seen;
use crate::model::{Answer, Client, Failure, FailureKind, Request, Usage};
use crate::store::Cache;

pub const MAX_LOOKUP_ROUNDS: usize = 3;

pub struct Session<'a> {
    pub client: &'a Client,
    /// Other vendors' programs, each with its brief.
    pub second_opinions: &'a [(Reviewer, Client)],
    pub cache: &'a Cache,
    /// Answers are written to the cache either way.
    pub reads_cache: bool,
    pub patience: Patience,
    pub deadline: Instant,
    pub progress: &'a dyn Progress,
}

/// What is waited for besides criticals and warnings. A push waits only for what can block it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Patience {
    Nothing,
    Summary,
    SummaryAndSuggestions,
}

/// A final answer, and what it rests on.
pub struct FinalAnswer<T> {
    pub value: T,
    pub model: String,
    /// The answer before it, if there was one.
    pub draft: Option<T>,
    pub lookups: Vec<(Lookup, Seen)>,
}

impl Session<'_> {
    pub fn usage(&self) -> Usage {
        let mut usage = self.client.usage();
        self.second_opinions.iter().for_each(|(_, client)| usage += client.usage());
        usage
    }

    pub(super) async fn ask<T: DeserializeOwned>(
        &self,
        client: &Client,
        request: Request,
    ) -> Result<Answer<T>, Failure> {
        let stop_if_replaced = || {
            if !self.progress.wants_more_requests() {
                client
                    .send_no_more(Failure::new(FailureKind::Deadline, "a newer review took over"));
            }
        };
        stop_if_replaced();
        let answer = client.ask(request).await;
        stop_if_replaced();
        self.progress.event(Event::Spent(self.usage()));
        answer
    }

    /// Asks again with the results of its look-ups, up to `rounds` times. The first request
    /// already has the results of those `in_advance`.
    pub(super) async fn ask_with_lookups<T: Inquiry + DeserializeOwned>(
        &self,
        subject: Subject<'_>,
        client: &Client,
        request: Request,
        in_advance: &[Lookup],
        mut rounds: usize,
    ) -> Result<FinalAnswer<T>, Failure> {
        let mut results = LookupResults::default();
        results.add(subject, in_advance);
        let mut draft: Option<T> = None;
        loop {
            let notes = draft.as_ref().map(T::notes).unwrap_or_default();
            let more = [&results.text, &section("Your draft answer", &notes), &rounds_left(rounds)];
            let tail = request.tail.followed_by(&more.map(String::as_str).concat());
            let started = Instant::now();
            let Answer { value, model } =
                self.ask::<T>(client, Request { tail, ..request.clone() }).await?;
            if rounds == 0 && value.only_asks() {
                let message = "the model asked to see more code, and gave no answer";
                let hint = "try a stronger model, or a review that is not --quick";
                return Err(Failure::new(FailureKind::Unreadable, message).hint(hint));
            }
            if rounds == 0 || value.lookups().is_empty() {
                return Ok(FinalAnswer { value, model, draft, lookups: results.answered });
            }
            let has_learned = results.add(subject, value.lookups());
            // An answer without the last look-up is worth more than none at the deadline.
            let has_time = Instant::now() + started.elapsed() * 3 < request.deadline;
            rounds = if has_learned && has_time { rounds - 1 } else { 0 };
            draft = Some(value);
        }
    }
}

/// The end of every request that is answered by `review` or `verdict`.
pub fn rounds_left(rounds: usize) -> String {
    match rounds {
        0 => "\nThere will be no more look-ups: this answer is final.\n".to_owned(),
        _ => format!("\nRounds of look-ups left: {rounds}. Most answers need none.\n"),
    }
}

/// The look-ups of one conversation so far.
#[derive(Default)]
struct LookupResults {
    answered: Vec<(Lookup, Seen)>,
    /// A section for each round, so that a later request begins as the one before it did.
    text: String,
}

impl LookupResults {
    /// Answers those that are new, and says whether there were any.
    fn add(&mut self, subject: Subject, wanted: &[Lookup]) -> bool {
        let mut new: Vec<Lookup> = Vec::new();
        for lookup in wanted {
            if !new.contains(lookup) && self.answered.iter().all(|(known, _)| known != lookup) {
                new.push(lookup.clone());
            }
        }
        if new.is_empty() {
            return false;
        }
        // Half of what is left, so that later rounds have room too.
        let budget = subject.plan.budget.lookups.saturating_sub(self.text.len()) / 2;
        let replies = lookup::answer_all(subject.change, &new, budget);
        let text: String = replies.iter().map(|reply| reply.text.as_str()).collect();
        self.text += &section("Results of look-ups", &text);
        self.answered.extend(new.into_iter().zip(replies.into_iter().map(|reply| reply.seen)));
        true
    }
}
