//! Has a validator, which does not know who raised a candidate, try to refute it.

mod evidence;
mod policy;
mod validator;

use std::collections::BTreeSet;
use std::rc::Rc;

use futures_util::future::join_all;

use self::policy::{Disposition, Screened};
use self::validator::ValidationJob;
use super::merge::Candidate;
use super::prompt::ChunkPrompt;
use super::{Event, Outcome, Patience, Session, Subject, cache, fallback_notice};
use crate::context::seen::Seen;
use crate::finding::{Finding, Severity, same_problem, same_story, similar_words};

/// A candidate, and what became of it.
pub struct Validated {
    candidate: Candidate,
    /// The severity that it was validated at, whatever it was given.
    claimed_as: Severity,
    disposition: Disposition,
    /// What its validator saw besides the diff.
    pub seen: Vec<Seen>,
    /// The model that answered in place of the one that was asked.
    pub fallback: Option<String>,
}

impl Validated {
    fn new(candidate: Candidate, disposition: Disposition) -> Self {
        let claimed_as = candidate.finding.severity;
        Self { candidate, claimed_as, disposition, seen: Vec::new(), fallback: None }
    }
}

/// Whether it would take a validator to settle the candidate.
pub fn is_open(subject: Subject, candidate: &Candidate) -> bool {
    matches!(policy::screen(subject, candidate), Screened::Open(_))
}

/// `candidates` are in order of rank. `prompts` are those that their reviewers were just sent.
pub async fn all(
    subject: Subject<'_>,
    session: &Session<'_>,
    candidates: Vec<Candidate>,
    prompts: &[Rc<ChunkPrompt>],
) -> Vec<Validated> {
    let mut validated = side_by_side(subject, session, candidates, prompts).await;
    let with_other_account = |first: &mut Validated| {
        let mut finding = first.candidate.other_account.take()?;
        (finding.id, finding.state) =
            (first.candidate.finding.id.clone(), first.candidate.finding.state);
        Some(Candidate {
            finding,
            is_standing: first.candidate.is_standing,
            ..Candidate::default()
        })
    };
    let rejected = validated.iter_mut().filter(|it| it.disposition == Disposition::Rejected);
    let others = rejected.filter_map(with_other_account).collect();
    for other in side_by_side(subject, session, others, prompts).await {
        let first =
            validated.iter_mut().find(|it| it.candidate.finding.id == other.candidate.finding.id);
        if let Some(first) = first
            && !matches!(other.disposition, Disposition::Rejected | Disposition::Unwanted)
        {
            *first = other;
        }
    }
    validated
}

async fn side_by_side(
    subject: Subject<'_>,
    session: &Session<'_>,
    candidates: Vec<Candidate>,
    prompts: &[Rc<ChunkPrompt>],
) -> Vec<Validated> {
    let (mut validated, mut jobs) = (Vec::new(), Vec::new());
    for candidate in candidates {
        match policy::screen(subject, &candidate) {
            Screened::Settled(disposition) => {
                validated.push(Validated::new(candidate, disposition))
            }
            Screened::Open(dismissal) => {
                jobs.push(ValidationJob::new(subject, session, candidate, dismissal))
            }
        }
    }
    let cached =
        cache::verdicts(subject, session, &Vec::from_iter(jobs.iter().map(|job| &job.keys)));
    let mut to_ask = Vec::new();
    for (job, (was_validated, verdict)) in jobs.into_iter().zip(cached) {
        let finding = &job.candidate.finding;
        let is_unawaited = finding.severity == Severity::Suggestion
            && session.patience < Patience::SummaryAndSuggestions;
        // Once a validator has spoken, agreement among reviewers does not overrule it.
        let is_spared = !was_validated
            && job.dismissal.is_none()
            && policy::may_go_unvalidated(subject, &job.candidate);
        let disposition = match verdict {
            Some(verdict) => {
                validated.push(job.settle(subject, verdict));
                continue;
            }
            None if is_spared => policy::by_confidence(subject, finding),
            None if is_unawaited && job.dismissal.is_some() => Disposition::Dismissed,
            None if is_unawaited && job.candidate.is_standing => Disposition::Confirmed,
            None if is_unawaited => Disposition::Hunch,
            None => {
                to_ask.push(job);
                continue;
            }
        };
        validated.push(Validated::new(job.candidate, disposition));
    }
    for known in validated.iter().filter(|it| it.disposition == Disposition::Confirmed) {
        session.progress.event(Event::Confirmed(&known.candidate.finding));
    }
    let findings: Vec<&Finding> = to_ask.iter().map(|job| &job.candidate.finding).collect();
    let evidence = evidence::for_each(subject, &findings, prompts, session.deadline);
    let is_shared = |prompt| evidence.iter().filter(|other| Rc::ptr_eq(other, prompt)).count() > 1;
    let runs = to_ask
        .into_iter()
        .zip(&evidence)
        .map(|(job, it)| job.run(subject, session, it, is_shared(it)));
    validated.extend(join_all(runs).await);
    validated
}

/// The second wave's candidates that need a validator of their own, with ids. The others join the
/// one that was validated, unless they make it worse, or differ from an account that was rejected.
pub fn not_yet_validated(
    subject: Subject,
    mut candidates: Vec<Candidate>,
    validated: &mut [Validated],
) -> Vec<Candidate> {
    candidates.retain_mut(|Candidate { finding: late, .. }| {
        for first in validated.iter_mut() {
            let known = &mut first.candidate.finding;
            if (same_problem(known, late) || same_story(known, late))
                && first.claimed_as >= late.severity
                && (first.disposition != Disposition::Rejected || similar_words(known, late))
            {
                known.absorb(late);
                return false;
            }
            if same_problem(known, late) {
                (late.id, late.state) = (known.id.clone(), known.state);
            }
        }
        true
    });
    let known = validated.iter().map(|it| &it.candidate.finding).chain(subject.built_in);
    let taken: BTreeSet<String> = known.map(|it| it.id.clone()).collect();
    subject.earlier.identify(candidates.iter_mut().map(|it| &mut it.finding).collect(), taken);
    candidates
}

/// Files each candidate by its disposition.
pub fn tally(subject: Subject, validated: &[Validated], outcome: &mut Outcome) {
    let mut ranked: Vec<&Validated> = validated.iter().collect();
    ranked.sort_by_cached_key(|it| it.candidate.finding.rank());
    for Validated { candidate, disposition, fallback, .. } in ranked {
        let mut finding = candidate.finding.clone();
        fallback.iter().for_each(|model| outcome.add_notice(fallback_notice(model)));
        let is_cleared = match disposition {
            // What was confirmed stays so until a validator says otherwise.
            Disposition::Failed(_) => false,
            // A dismissal can be undone, so it clears only what had come back as worse.
            Disposition::Dismissed => subject.earlier.undismissed().any(|it| it.id == finding.id),
            _ => candidate.is_standing,
        };
        if is_cleared {
            outcome.cleared.insert(finding.id.clone());
        }
        match disposition {
            Disposition::Confirmed => add_once(&mut outcome.findings, finding),
            Disposition::Hunch => add_once(&mut outcome.hunches, finding),
            Disposition::Rejected if candidate.is_standing => outcome.fixed.push(finding),
            Disposition::Rejected | Disposition::Unwanted => outcome.filtered.rejected += 1,
            Disposition::Accepted => outcome.filtered.accepted += 1,
            Disposition::Dismissed => outcome.filtered.dismissed += 1,
            Disposition::Checked => {}
            Disposition::Failed(failure) => {
                outcome.add_gap(&finding.path, failure);
                finding.reasoning = format!("It could not be validated: {}", failure.message);
                if !candidate.is_standing {
                    add_once(&mut outcome.hunches, finding);
                }
            }
        }
    }
    let Outcome { findings, hunches, cleared, fixed, .. } = outcome;
    let is_reported = |id: &String| findings.iter().any(|it| it.id == *id);
    cleared.retain(|id| !is_reported(id));
    fixed.retain(|it| !is_reported(&it.id));
    hunches.retain(|hunch| {
        !findings.iter().any(|it| it.severity >= hunch.severity && same_problem(it, hunch))
    });
}

/// The second wave can confirm as worse what the first confirmed already.
fn add_once(findings: &mut Vec<Finding>, finding: Finding) {
    match findings.iter_mut().find(|kept| same_problem(kept, &finding)) {
        Some(kept) => kept.absorb(&finding),
        None => findings.push(finding),
    }
}
