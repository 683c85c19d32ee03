//! Asks a model a question, and again with the results of its look-ups, until it answers.

use std::time::Instant;

use serde::de::DeserializeOwned;

use super::Review;
use super::answers::Inquiry;
use super::prompt::section;
use crate::context::lookup::{self, Lookup};
use crate::context::seen::Seen;
use crate::model::{Client, Failure, Request};
use crate::triage::Mode;

const MAX_ROUNDS: usize = 3;
pub const FINAL: &str = "\nThere will be no more look-ups: this answer is final.\n";

/// A final answer, and what it rests on.
pub struct Concluded<T> {
    pub answer: T,
    pub model: String,
    pub lookups: Vec<Lookup>,
    pub seen: Vec<Seen>,
}

/// The look-ups of one conversation so far.
#[derive(Default)]
struct LookedUp {
    lookups: Vec<Lookup>,
    seen: Vec<Seen>,
    text: String,
}

impl Review<'_> {
    pub(super) fn allows_lookups(&self) -> bool {
        self.plan.mode != Mode::Quick
    }

    /// `in_advance` are look-ups whose results the first round already gets.
    pub(super) async fn inquire<T: Inquiry + DeserializeOwned>(
        &self,
        client: &Client,
        request: Request,
        in_advance: &[Lookup],
        allows_lookups: bool,
    ) -> Result<Concluded<T>, Failure> {
        let mut found = LookedUp::default();
        self.look_up(in_advance, &mut found);
        let mut rounds_left = if allows_lookups { MAX_ROUNDS } else { 0 };
        let mut notes = String::new();
        loop {
            let mut tail = section("Your notes so far", &notes);
            tail += &section("Results of look-ups", &found.text);
            if rounds_left == 0 {
                tail += FINAL;
            }
            let tail = request.tail.followed_by(&tail);
            let started = Instant::now();
            let answer = client.ask::<T>(Request { tail, ..request.clone() }).await?;
            if answer.model != request.model {
                self.derived.fallback.get_or_init(|| answer.model.clone());
            }
            if rounds_left == 0 || answer.value.lookups().is_empty() {
                let LookedUp { lookups, seen, .. } = found;
                return Ok(Concluded { answer: answer.value, model: answer.model, lookups, seen });
            }
            notes = answer.value.notes();
            let learned = self.look_up(answer.value.lookups(), &mut found);
            // An answer without the last look-up is worth more than none at the deadline.
            let has_time = Instant::now() + started.elapsed() * 3 < request.deadline;
            rounds_left = if learned && has_time { rounds_left - 1 } else { 0 };
        }
    }

    /// Answers those that are new, and says whether there were any.
    fn look_up(&self, wanted: &[Lookup], found: &mut LookedUp) -> bool {
        let new: Vec<Lookup> =
            wanted.iter().filter(|one| !found.lookups.contains(one)).cloned().collect();
        if new.is_empty() {
            return false;
        }
        // Half of what is left, so that later rounds have room too.
        let budget = self.plan.room.lookups.saturating_sub(found.text.len()) / 2;
        for reply in lookup::answer(&*self.change.snapshot, &new, budget) {
            found.text += &reply.text;
            found.seen.push(reply.seen);
        }
        found.lookups.extend(new);
        true
    }
}
