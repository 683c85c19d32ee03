//! Gives a change that was reviewed before the same conclusion, without asking anyone.
//!
//! Cached answers alone would not: a review changes the ledger, so a second one would merge,
//! validate and coordinate a different set of findings.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{conclusion_key, get, reviews};
use crate::context::seen::{self, Seen};
use crate::finding::{Finding, State};
use crate::ledger::{self, Dismissed};
use crate::review::reviewers::{self, AssignedReviewer};
use crate::review::validate::Validated;
use crate::review::{Outcome, Patience, ReviewerStatus, Session, Subject, coordinate};

/// The models' part of a complete review.
#[derive(Serialize, Deserialize)]
struct Conclusion {
    outcome: Outcome,
    /// By the reviewer's name: see [`reviews::workload`].
    workloads: BTreeMap<String, String>,
    /// What the validators were shown besides the diff.
    seen: Vec<Seen>,
    /// The ids of the dismissals that it knew of.
    dismissals: BTreeSet<String>,
    patience: Patience,
}

/// Failures are never kept, and nor is a verdict that a fallback model gave.
pub fn keep(
    subject: Subject,
    session: &Session,
    reviewers: &[AssignedReviewer],
    validated: &[Validated],
    outcome: &Outcome,
) {
    let has_failed = outcome.reviewers.iter().any(|run| run.status == ReviewerStatus::Failed);
    if has_failed || !outcome.gaps.is_empty() || validated.iter().any(|it| it.fallback.is_some()) {
        return;
    }
    let workload =
        |it: &AssignedReviewer| (it.reviewer.name.clone(), reviews::workload(subject, it));
    let conclusion = Conclusion {
        outcome: outcome.clone(),
        workloads: reviewers.iter().map(workload).collect(),
        seen: validated.iter().flat_map(|it| it.seen.clone()).collect(),
        dismissals: subject.earlier.dismissal_ids(&subject.plan.files.kept),
        patience: session.patience,
    };
    session.cache.put(&conclusion_key(subject, session.client), &conclusion);
}

/// `None` if anything that the earlier review rested on has changed, or more is asked now.
pub fn replay(subject: Subject, session: &Session) -> Option<Outcome> {
    let mut conclusion: Conclusion = get(session, &conclusion_key(subject, session.client))?;
    let Outcome { findings, hunches, escalated, .. } = &mut conclusion.outcome;
    for finding in findings.iter_mut().chain(hunches) {
        // A rebase may have moved the lines.
        *finding = ledger::relocate_among(finding, &subject.plan.files.kept)?;
    }
    let mut reviewers = reviewers::roster(subject, session);
    if *escalated {
        reviewers.extend(
            subject.plan.reserve.iter().map(|it| AssignedReviewer::new(it, subject, session)),
        );
    }
    let has_same_work = |it: &AssignedReviewer| {
        conclusion.workloads.get(&it.reviewer.name) == Some(&reviews::workload(subject, it))
    };
    let holds = conclusion.patience >= session.patience
        && reviewers.iter().all(has_same_work)
        && conclusion.agrees_with_ledger(subject)
        && conclusion
            .outcome
            .findings
            .iter()
            .all(|finding| subject.guidance.still_has_rule(finding, subject.plan))
        && !seen::still_hold(&*subject.change.snapshot, &Vec::from_iter(&conclusion.seen))
            .contains(&false);
    if !holds {
        return None;
    }
    let results = reviewers::from_cache(subject, session, &reviewers)?;
    let earlier = conclusion.outcome;
    let mut outcome = Outcome {
        reviewers: Vec::new(),
        notices: Vec::new(),
        conformance: None,
        ..earlier.clone()
    };
    reviewers::tally(subject, &reviewers, &results, &mut outcome);
    outcome
        .reviewers
        .extend(earlier.reviewers.into_iter().filter(|run| run.name == coordinate::NAME));
    for list in [&mut outcome.findings, &mut outcome.hunches] {
        let dismissed =
            list.extract_if(.., |it| subject.earlier.dismissed(it) == Dismissed::Yes).count();
        outcome.filtered.dismissed += dismissed;
        // The sentence may be about one of them.
        outcome.summary.take_if(|_| dismissed > 0);
        for finding in list {
            let is_standing = subject.earlier.standing().any(|it| it.id == finding.id);
            finding.state = if is_standing { State::Standing } else { State::New };
        }
    }
    outcome.filtered.fixed = 0;
    outcome.fixed.clear();
    Some(outcome)
}

impl Conclusion {
    /// No review has since confirmed something more or something worse, no dismissal that it
    /// applied is withdrawn, and no new one needs a validator.
    fn agrees_with_ledger(&self, subject: Subject) -> bool {
        let (earlier, findings) = (subject.earlier, &self.outcome.findings);
        let knows_dismissal = |finding: &Finding| match earlier.dismissed(finding) {
            Dismissed::UnlessWorse(dismissal) => self.dismissals.contains(&dismissal.finding.id),
            Dismissed::Yes | Dismissed::No => true,
        };
        let is_settled = |standing: &Finding| {
            findings.iter().any(|it| it.id == standing.id && it.severity >= standing.severity)
                || earlier.dismissed(standing) != Dismissed::No && knows_dismissal(standing)
                || subject.plan.part_at(standing).is_none()
        };
        earlier.standing().all(is_settled)
            && findings.iter().all(knows_dismissal)
            && (self.outcome.filtered.dismissed == 0
                || self.dismissals.is_subset(&earlier.dismissal_ids(&subject.plan.files.kept)))
    }
}
