//! From a plan to findings, a file for each step. `waves` gives their order.

pub mod answers;
pub mod conversation;
mod coordinate;
mod decide;
mod dismissed;
mod fingerprint;
mod ground;
mod guidance;
mod history;
mod ids;
mod jobs;
mod judge;
mod merge;
mod outcome;
mod preview;
mod progress;
mod prompt;
pub mod quote;
mod read;
mod relocate;
mod repeat;
mod rounds;
mod schema;
mod second_opinion;
mod standing;
mod tally;
mod validate;
mod waves;

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use serde::de::DeserializeOwned;

pub use decide::decide;
pub use fingerprint::Fingerprint;
pub use guidance::Guidance;
pub use outcome::*;
pub use progress::{Event, Progress, Stage};
pub use prompt::instruction_bytes;
pub use relocate::relocate;
pub use repeat::Repeat;
pub use second_opinion::second_opinion;

use crate::briefs::Reviewer;
use crate::context::seen::Seen;
use crate::error::Notice;
use crate::finding::Finding;
use crate::model::Client;
use crate::privacy::MaskedChange;
use crate::store::{Cache, Dismissal, History};
use crate::triage::Plan;

/// One review of one change.
pub struct Review<'a> {
    pub change: &'a MaskedChange,
    pub fingerprint: Fingerprint,
    pub plan: &'a Plan,
    pub guidance: &'a Guidance<'a>,
    /// What the built-in checks found.
    pub built_in: Vec<Finding>,
    /// `None` makes the built-in checks the whole review.
    pub client: Option<&'a Client>,
    pub second_opinions: &'a [(Reviewer, Client)],
    pub cache: &'a Cache,
    pub reads_cache: bool,
    pub history: &'a History,
    pub dismissals: &'a [Dismissal],
    /// Without a model, what was confirmed before is reported as it stands.
    pub keeps_standing: bool,
    pub deadline: Instant,
    pub progress: &'a dyn Progress,
    pub derived: Derived,
}

/// What the steps work out once, or note for each other.
#[derive(Default)]
pub struct Derived {
    opening: OnceCell<String>,
    /// The fallback model, once it has answered.
    fallback: OnceCell<String>,
    validators_saw: RefCell<Vec<Seen>>,
    earlier_lines: OnceCell<BTreeMap<String, BTreeSet<u32>>>,
    relocated: OnceCell<relocate::Relocated>,
}

impl Review<'_> {
    /// The outcome, and the branch's history after it. `gaps` are those known beforehand.
    pub async fn run(&self, gaps: Vec<Gap>, repeat: Option<Repeat<'_>>) -> (Outcome, History) {
        let mut outcome = Outcome { gaps, ..Outcome::default() };
        let mut closed = self.report_checks(&mut outcome);
        match (repeat, self.client) {
            (Some(repeat), _) => closed.extend(self.repeat(repeat, &mut outcome)),
            (None, Some(client)) => {
                let dismissed_checks = outcome.filtered.dismissed;
                let ruled = self.waves(client, &mut outcome).await;
                self.assign_ids(&mut outcome);
                outcome.findings.sort_by_cached_key(Finding::rank);
                self.coordinate(client, &mut outcome).await;
                self.keep_conclusion(client, &outcome, &ruled, dismissed_checks);
                closed.extend(ruled);
            }
            (None, None) if self.keeps_standing => self.report_standing(&mut outcome),
            (None, None) => {}
        }
        outcome.findings.sort_by_cached_key(Finding::rank);
        outcome.notices.extend(self.derived.fallback.get().map(|model| {
            Notice::new(
                "fallback_model",
                format!("the model kept failing, so {model} answered in its place"),
            )
        }));
        let history = self.next_history(&mut outcome, &closed);
        (outcome, history)
    }

    /// Adds the built-in findings that are not dismissed, and gives the ids of those that are.
    fn report_checks(&self, outcome: &mut Outcome) -> BTreeSet<String> {
        outcome.findings.clone_from(&self.built_in);
        self.recognise_checks(&mut outcome.findings);
        let dismissed = outcome.findings.extract_if(.., |finding| self.is_dismissed_check(finding));
        let ids: BTreeSet<String> = dismissed.map(|finding| finding.id).collect();
        outcome.filtered.dismissed += ids.len();
        ids
    }

    fn recalled<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        self.reads_cache.then(|| self.cache.get(key)).flatten()
    }

    /// The start of every prompt but a second opinion's, the same for all chunks.
    fn opening(&self) -> &str {
        self.derived.opening.get_or_init(|| {
            format!("{}\n\n{}", self.guidance.emphasis(), prompt::overview(self.change, self.plan))
        })
    }
}
