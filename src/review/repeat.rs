//! Gives a change that was reviewed before the same conclusion, without asking anyone.
//!
//! Cached answers alone would not: a review changes the branch's open findings, so a second one
//! would merge, validate and coordinate a different set.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::dismissed::Dismissed;
use super::jobs::Reader;
use super::read::Reading;
use super::{Filtered, Outcome, Review, ReviewerRun, ReviewerStatus, coordinate};
use crate::context::seen::{self, Seen};
use crate::digest::digest;
use crate::finding::{Finding, State};
use crate::model::Client;

/// The models' part of a complete review, as the cache keeps it.
#[derive(Serialize, Deserialize)]
struct Conclusion {
    /// For each reviewer, a hash of the cache keys of all that it read.
    readers: BTreeMap<String, String>,
    /// What the validators were shown besides the diff.
    seen: Vec<Seen>,
    /// The ids of the dismissals that it knew of.
    dismissals: BTreeSet<String>,
    /// The standing findings that it ruled on, by id, each with where it had been confirmed.
    ruled: BTreeMap<String, String>,
    escalated: bool,
    findings: Vec<Finding>,
    hunches: Vec<Finding>,
    filtered: Filtered,
    one_risk: Vec<String>,
    summary: Option<String>,
    coordinated: bool,
}

/// A conclusion that still holds, and the cached readings that it rests on.
pub struct Repeat<'a> {
    conclusion: Conclusion,
    readers: Vec<Reader<'a>>,
    readings: Vec<Reading<'a>>,
}

impl<'a> Review<'a> {
    /// `None` if anything that the earlier review rested on has changed, or more is asked now.
    pub fn find_repeat(&self) -> Option<Repeat<'a>> {
        let client = self.client?;
        let conclusion: Conclusion = self.recalled(&self.conclusion_key())?;
        let readers = self.all_readers(client, conclusion.escalated);
        let has_same_work = |&reader: &Reader<'a>| {
            conclusion.readers.get(&reader.reviewer.name) == Some(&self.workload(reader))
        };
        let holds = readers.iter().all(has_same_work)
            && self.knows_standing(&conclusion)
            && self.knows_dismissals(&conclusion)
            && conclusion.findings.iter().all(|finding| self.keeps_its_rule(finding))
            && !seen::still_hold(&*self.change.snapshot, &Vec::from_iter(&conclusion.seen))
                .contains(&false);
        let readings = holds.then(|| self.read_from_cache(&readers))??;
        Some(Repeat { conclusion, readers, readings })
    }

    /// No other review has since confirmed something more, or something worse.
    fn knows_standing(&self, conclusion: &Conclusion) -> bool {
        self.standing().iter().filter_map(|one| one.standing.as_ref()).all(|standing| {
            let Finding { id, severity, .. } = &standing.finding;
            conclusion.findings.iter().any(|one| one.id == *id && one.severity >= *severity)
                || conclusion.ruled.get(id) == Some(&standing.confirmed_in)
        })
    }

    /// No dismissal that it applied is withdrawn, and no new one needs a validator.
    fn knows_dismissals(&self, conclusion: &Conclusion) -> bool {
        let needs_validator = |finding: &Finding| match self.dismissed(finding) {
            Dismissed::UnlessWorse(dismissal) => {
                !conclusion.dismissals.contains(&dismissal.finding.id)
            }
            Dismissed::Yes | Dismissed::No => false,
        };
        (conclusion.filtered.dismissed == 0
            || conclusion.dismissals.is_subset(&self.dismissal_ids()))
            && !conclusion.findings.iter().any(needs_validator)
    }

    /// Adds the conclusion to `outcome`, and gives the ids of the open findings that it closes.
    pub(super) fn repeat(&self, repeat: Repeat, outcome: &mut Outcome) -> BTreeSet<String> {
        let Repeat { conclusion, readers, readings } = repeat;
        self.tally_readers(&readers, &readings, outcome);
        outcome.conformance = self.conformance(&readings);
        outcome.escalated = conclusion.escalated;
        outcome.one_risk = conclusion.one_risk;
        outcome.filtered = Filtered {
            dismissed: outcome.filtered.dismissed + conclusion.filtered.dismissed,
            fixed: 0,
            ..conclusion.filtered
        };
        let mut closed: BTreeSet<String> = conclusion.ruled.into_keys().collect();
        let mut is_intact = true;
        for (earlier, now) in [
            (conclusion.findings, &mut outcome.findings),
            (conclusion.hunches, &mut outcome.hunches),
        ] {
            for mut finding in earlier {
                if let Dismissed::Yes = self.dismissed(&finding) {
                    outcome.filtered.dismissed += 1;
                    closed.insert(finding.id);
                    is_intact = false;
                    continue;
                }
                let is_open = self.history.open.iter().any(|open| open.finding.id == finding.id);
                finding.state = if is_open { State::Standing } else { State::New };
                now.push(finding);
            }
        }
        // The sentence may be about a finding that was dismissed since.
        outcome.summary = conclusion.summary.filter(|_| is_intact);
        outcome.reviewers.extend(conclusion.coordinated.then(|| ReviewerRun {
            name: coordinate::NAME.to_owned(),
            status: ReviewerStatus::Done,
            files: 0,
            cached_files: 0,
        }));
        closed
    }

    /// Failures are never kept. `dismissed_checks` were counted before the models' part began.
    pub(super) fn keep_conclusion(
        &self,
        client: &'a Client,
        outcome: &Outcome,
        ruled: &BTreeSet<String>,
        dismissed_checks: usize,
    ) {
        let has_failed = |run: &ReviewerRun| run.status == ReviewerStatus::Failed;
        if !outcome.gaps.is_empty() || outcome.reviewers.iter().any(has_failed) {
            return;
        }
        let readers = self.all_readers(client, outcome.escalated).into_iter();
        let dismissed = outcome.filtered.dismissed - dismissed_checks;
        let standing = self.history.open.iter().filter(|open| ruled.contains(&open.finding.id));
        let conclusion = Conclusion {
            readers: readers.map(|one| (one.reviewer.name.clone(), self.workload(one))).collect(),
            seen: self.derived.validators_saw.take(),
            dismissals: self.dismissal_ids(),
            ruled: standing
                .map(|open| (open.finding.id.clone(), open.confirmed_in.clone()))
                .collect(),
            escalated: outcome.escalated,
            findings: outcome.findings.iter().filter(|one| !one.is_built_in()).cloned().collect(),
            hunches: outcome.hunches.clone(),
            filtered: Filtered { dismissed, ..outcome.filtered },
            one_risk: outcome.one_risk.clone(),
            summary: outcome.summary.clone(),
            coordinated: outcome.reviewers.iter().any(|run| run.name == coordinate::NAME),
        };
        self.cache.put(&self.conclusion_key(), &conclusion);
    }

    fn conclusion_key(&self) -> String {
        let quick = if self.allows_lookups() { "" } else { "quick" };
        digest(["conclusion", &self.circumstances(), &self.guidance.emphasis(), quick])
    }

    fn all_readers(&self, client: &'a Client, escalated: bool) -> Vec<Reader<'a>> {
        let reserve = self.plan.reserve.iter().filter(|_| escalated);
        let reserve = reserve.map(|reviewer| self.own_reader(reviewer, client));
        self.readers(client).into_iter().chain(reserve).collect()
    }

    fn workload(&self, reader: Reader<'a>) -> String {
        let files =
            self.plan.files.kept.iter().filter(|file| self.plan.gives(reader.reviewer, file));
        digest(files.map(|file| self.entry_key(reader, file, self.model_of(reader))))
    }

    /// Of the dismissals in the changed files.
    fn dismissal_ids(&self) -> BTreeSet<String> {
        let here =
            self.dismissals.iter().zip(&self.relocated().dismissals).filter(|(then, now)| {
                now.is_some() || !self.fingerprint.of_file(&then.finding.path).is_empty()
            });
        here.map(|(dismissal, _)| dismissal.finding.id.clone()).collect()
    }
}
