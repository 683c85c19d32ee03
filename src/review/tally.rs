//! Adds readings and fates up into an outcome.

use std::collections::BTreeSet;

use super::ground::ground;
use super::jobs::{Entry, Reader};
use super::judge::{Fate, Judged};
use super::merge::{Candidate, merge};
use super::read::Reading;
use super::{
    Conformance, Gap, Outcome, Review, ReviewerRun, ReviewerStatus, TaskResult, TaskStatus,
};
use crate::briefs::Material;
use crate::context::lookup::Lookup;
use crate::context::plan::Task;
use crate::error::Notice;
use crate::finding::{Finding, same_problem};
use crate::model::Failure;

/// Reviewers are told to report nothing less certain.
const MIN_CLAIM_CONFIDENCE: u8 = 40;
/// Their silence is a weak sign: they look for what is not there to be seen.
const SEEKERS_OF_ABSENCE: [&str; 2] = ["absence", "completeness"];
const SILENCE_LINES: usize = 100;

impl Review<'_> {
    /// Grounds and merges what the readings claim, counting what is invented.
    pub(super) fn candidates(&self, readings: &[Reading], outcome: &mut Outcome) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        let mut invented = BTreeSet::new();
        for Reading { reader, result, .. } in readings {
            let Ok(entry) = result else { continue };
            for claim in
                entry.claims.iter().filter(|claim| claim.confidence >= MIN_CLAIM_CONFIDENCE)
            {
                // Many reviewers may invent the same thing.
                let identity = (&claim.path, &claim.quote, &claim.rule);
                match ground(claim, &self.plan.files.kept, self.guidance) {
                    Some(finding) => candidates.extend(candidate(*reader, entry, finding)),
                    None => drop(invented.insert(identity)),
                }
            }
        }
        outcome.filtered.ungrounded += invented.len();
        merge(candidates)
    }

    /// Records how each reader did. A failed reviewer is never one that found nothing.
    pub(super) fn tally_readers(
        &self,
        readers: &[Reader],
        readings: &[Reading],
        outcome: &mut Outcome,
    ) {
        for reader in readers {
            let name = &reader.reviewer.name;
            let own = || readings.iter().filter(|one| one.reader.reviewer.name == *name);
            let failures: Vec<_> =
                own().filter_map(|one| Some((&one.path, one.result.as_ref().err()?))).collect();
            let paths: BTreeSet<&str> = own().map(|one| one.path.as_str()).collect();
            let sent: BTreeSet<&str> =
                own().filter(|one| !one.cached).map(|one| one.path.as_str()).collect();
            let status = match (paths.is_empty(), failures.is_empty()) {
                (true, _) => ReviewerStatus::Skipped,
                (false, true) => ReviewerStatus::Done,
                (false, false) => ReviewerStatus::Failed,
            };
            let (files, cached_files) = (paths.len(), paths.len() - sent.len());
            outcome.reviewers.push(ReviewerRun { name: name.clone(), status, files, cached_files });
            match failures.first() {
                Some((_, failure)) if reader.is_second_opinion => {
                    let message = format!("no second opinion from {name}: {}", failure.message);
                    outcome.notices.push(Notice::new("second_opinion_failed", message));
                }
                _ => failures.iter().for_each(|(path, failure)| add_gap(outcome, path, failure)),
            }
            let is_silent =
                own().all(|one| one.result.as_ref().is_ok_and(|entry| entry.claims.is_empty()));
            if SEEKERS_OF_ABSENCE.contains(&name.as_str())
                && status == ReviewerStatus::Done
                && is_silent
            {
                outcome.notices.extend(self.silence_notice(name));
            }
        }
    }

    fn silence_notice(&self, name: &str) -> Option<Notice> {
        let lines = self.plan.files.lines();
        let message = format!(
            "`{name}` found nothing in {lines} changed lines; missing code is the hardest to see, so check for it yourself"
        );
        (lines > SILENCE_LINES).then(|| Notice::new("silent_reviewer", message))
    }

    /// A task is as far along as any part of the change shows it to be.
    pub(super) fn conformance(&self, readings: &[Reading]) -> Option<Conformance> {
        let plan = self.guidance.work_plan.as_ref()?;
        let own = readings.iter().filter(|one| one.reader.reviewer.is_only_for(Material::Plan));
        let entries: Vec<&Entry> =
            own.map(|one| one.result.as_ref().ok()).collect::<Option<_>>()?;
        let judge = |(number, task): (usize, &Task)| {
            let claims =
                entries.iter().flat_map(|entry| &entry.tasks).filter(|claim| claim.task == number);
            let best = claims.max_by_key(|claim| claim.status);
            TaskResult {
                task: task.clone(),
                status: best.map_or(TaskStatus::Missing, |claim| claim.status),
                evidence: best
                    .map_or("The reviewer gave no evidence for it.", |claim| &claim.evidence)
                    .to_owned(),
            }
        };
        Some(Conformance {
            title: plan.title.clone(),
            tasks: (1..).zip(&plan.tasks).map(judge).collect(),
        })
    }
}

/// A reviewer of written rules must quote one.
fn candidate(reader: Reader, entry: &Entry, finding: Finding) -> Option<Candidate> {
    let name = &reader.reviewer.name;
    let lacks_rule = reader.reviewer.is_only_for(Material::Conventions) && finding.rule.is_none();
    (!lacks_rule).then(|| Candidate {
        voices: [if entry.combined { String::new() } else { name.clone() }].into(),
        claimed: Some(finding.severity),
        lookups: entry
            .lookups
            .iter()
            .filter(|lookup| bears_on(lookup, &finding))
            .cloned()
            .collect(),
        finding: Finding { found_by: vec![name.clone()], ..finding },
        ..Candidate::default()
    })
}

/// A request's look-ups serve all its files, and most say nothing about one finding.
fn bears_on(lookup: &Lookup, finding: &Finding) -> bool {
    let texts = [&finding.path, &finding.quote, &finding.title, &finding.problem];
    let file_name =
        lookup.path.as_deref().and_then(|path| path.rsplit('/').next()?.split('.').next());
    let subject = lookup.query.as_deref().or(file_name).filter(|subject| !subject.is_empty());
    subject.is_some_and(|subject| texts.iter().any(|text| text.contains(subject)))
}

/// Files each candidate by its fate, and gives the ids of the standing findings that are closed.
pub fn tally_fates(mut judged: Vec<Judged>, outcome: &mut Outcome) -> BTreeSet<String> {
    judged.sort_by_cached_key(|one| one.candidate.finding.rank());
    let mut closed = BTreeSet::new();
    for Judged { candidate: Candidate { mut finding, standing, .. }, fate, .. } in judged {
        closed.extend(standing.as_ref().map(|standing| standing.finding.id.clone()));
        let was_confirmed = standing.as_ref().is_some_and(|then| !then.confirmed_in.is_empty());
        match fate {
            Fate::Confirmed => add_once(&mut outcome.findings, finding),
            Fate::Hunch => add_once(&mut outcome.hunches, finding),
            Fate::Rejected if was_confirmed => outcome.filtered.fixed += 1,
            Fate::Rejected => outcome.filtered.rejected += 1,
            Fate::Accepted => outcome.filtered.accepted += 1,
            Fate::Dismissed => outcome.filtered.dismissed += 1,
            Fate::Unwanted => {}
            Fate::Failed(failure) => {
                add_gap(outcome, &finding.path, &failure);
                finding.reasoning = format!("It could not be validated: {}", failure.message);
                // What was confirmed before stays confirmed until a validator says otherwise.
                match standing {
                    Some(standing) => add_once(&mut outcome.findings, standing.finding),
                    None => add_once(&mut outcome.hunches, finding),
                }
            }
        }
    }
    outcome.hunches.retain(|hunch| {
        !outcome
            .findings
            .iter()
            .any(|one| one.severity >= hunch.severity && same_problem(one, hunch))
    });
    closed
}

/// The second wave can confirm as worse what the first confirmed already.
fn add_once(findings: &mut Vec<Finding>, finding: Finding) {
    match findings.iter_mut().find(|kept| !kept.is_built_in() && same_problem(kept, &finding)) {
        Some(kept) => {
            kept.absorb(&finding);
            if kept.id.is_empty() {
                (kept.id, kept.state) = (finding.id, finding.state);
            }
        }
        None => findings.push(finding),
    }
}

fn add_gap(outcome: &mut Outcome, path: &str, failure: &Failure) {
    match outcome.gaps.iter_mut().find(|gap| gap.reason == failure.message) {
        Some(gap) if gap.paths.iter().any(|known| known == path) => {}
        Some(gap) => gap.paths.push(path.to_owned()),
        None => outcome.gaps.push(Gap {
            paths: vec![path.to_owned()],
            reason: failure.message.clone(),
            hint: failure.hint.clone(),
        }),
    }
}
