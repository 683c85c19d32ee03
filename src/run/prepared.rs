//! A review that is ready to start. It can be previewed, replayed from the cache, or executed.

use std::time::Instant;

use super::remember::{RecordsCriticals, remember};
use super::{CheckedChange, Engine, ReviewOptions, notices};
use crate::briefs::{Reviewer, Tier};
use crate::context::gates;
use crate::error::Notice;
use crate::model::{Client, Usage};
use crate::report::Report;
use crate::review::{self, Event, Gap, Guidance, Outcome, Progress, Session, Subject};
use crate::triage::ReviewPlan;

pub struct PreparedReview<'a> {
    pub(super) engine: &'a Engine<'a>,
    pub(super) checked: &'a CheckedChange,
    pub(super) guidance: Guidance<'a>,
    pub(super) plan: ReviewPlan,
    pub(super) second_opinions: Vec<(Reviewer, Client)>,
    /// Those known before a model is asked.
    pub(super) gaps: Vec<Gap>,
    pub(super) notices: Vec<Notice>,
    pub(super) options: ReviewOptions,
    pub(super) deadline: Instant,
}

impl PreparedReview<'_> {
    /// What would be sent, and what that would cost. Nothing is sent or stored.
    pub fn preview(&self, progress: &dyn Progress) -> Report {
        let previewed =
            self.session(progress).map(|session| review::preview(self.subject(), &session));
        let (outcome, estimate) = previewed.unwrap_or_default();
        Report { dry_run: true, ..self.report(outcome, estimate) }
    }

    /// An earlier review's conclusion, if all that it rested on still holds.
    pub(super) fn replay(&self, progress: &dyn Progress) -> Option<Outcome> {
        review::replay(self.subject(), &self.session(progress)?)
    }

    pub async fn execute(&self, progress: &dyn Progress) -> Report {
        let progress =
            &RecordsCriticals { checked: self.checked, store: &self.engine.store, progress };
        let Some(session) = self.session(progress) else {
            return self.conclude(Outcome::default());
        };
        let outcome = match review::replay(self.subject(), &session) {
            Some(outcome) => outcome,
            None => {
                self.announce(&session);
                review::execute(self.subject(), &session).await
            }
        };
        self.conclude(outcome)
    }

    /// Makes the report of what the models found, and remembers it.
    pub(super) fn conclude(&self, mut outcome: Outcome) -> Report {
        // Who asks for the built-in checks alone gets those, but a push is held to all that is known.
        if self.engine.client.is_some() || self.checked.is_push() {
            self.checked.add_standing(&mut outcome);
        }
        let mut usage = self.engine.client.as_ref().map(Client::usage).unwrap_or_default();
        self.second_opinions.iter().for_each(|(_, client)| usage += client.usage());
        let mut report = self.report(outcome, usage);
        remember(self.checked, &self.engine.store, &mut report, self.guidance.focus.as_deref());
        report
    }

    fn subject(&self) -> Subject<'_> {
        let CheckedChange { change, earlier, reviewed, built_in, .. } = self.checked;
        Subject { change, plan: &self.plan, guidance: &self.guidance, earlier, reviewed, built_in }
    }

    fn session<'s>(&'s self, progress: &'s dyn Progress) -> Option<Session<'s>> {
        Some(Session {
            client: self.engine.client.as_ref()?,
            second_opinions: &self.second_opinions,
            cache: &self.engine.store.cache,
            reads_cache: self.options.reads_cache,
            patience: self.options.patience,
            deadline: self.deadline,
            progress,
        })
    }

    /// Says who is about to get the code, and what is certain already.
    fn announce(&self, session: &Session) {
        if self.plan.parts.is_empty() {
            return;
        }
        self.engine.destination.call_once(|| {
            let destination = format!("Reviewing with {}", session.client.info().destination());
            session.progress.event(Event::Destination(&destination));
        });
        self.checked.built_in.iter().for_each(|it| session.progress.event(Event::Confirmed(it)));
        for notice in self.notices.iter().filter(|notice| notices::comes_first(notice)) {
            session.progress.event(Event::Notice(notice));
        }
    }

    fn report(&self, mut outcome: Outcome, usage: Usage) -> Report {
        let (plan, info) = (&self.plan, self.engine.client.as_ref().map(Client::info));
        let paths: Vec<&str> = self.checked.change.files.iter().flat_map(|it| it.names()).collect();
        let (gates, malformed) = gates::matching(&self.guidance.conventions, &paths);
        outcome.gaps.splice(..0, self.gaps.iter().cloned());
        outcome.notices.splice(..0, self.notices.iter().cloned().chain(malformed));
        if info.is_some() {
            outcome.notices.extend(self.guidance.shortened(&paths, plan.budget.material));
            outcome.notices.extend(plan.files.notice());
        }
        Report {
            provider: info.map_or("none", |info| &info.provider).to_owned(),
            model: info.map(|info| info.model.clone()),
            mode: plan.mode,
            tier: if outcome.escalated && !plan.reserve.is_empty() {
                Tier::Full
            } else {
                plan.tier
            },
            gates,
            usage,
            elapsed: self.options.started.elapsed(),
            arguments: self.options.arguments.clone(),
            ..self.checked.report(self.engine.workspace, outcome, &plan.files)
        }
    }
}
