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
use crate::digest::digest;
use crate::finding::{Finding, State};
use crate::model::Client;

/// The models' part of a complete review, as the cache keeps it.
#[derive(Serialize, Deserialize)]
struct Conclusion {
    /// For each reviewer, a hash of the cache keys of all that it read.
    readers: BTreeMap<String, String>,
    /// The ids of the dismissals that applied.
    dismissals: BTreeSet<String>,
    /// The ids of the standing findings that it ruled on.
    ruled: BTreeSet<String>,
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
        let is_known = |id: &String| {
            conclusion.ruled.contains(id) || conclusion.findings.iter().any(|one| one.id == *id)
        };
        let holds = readers.iter().all(|&reader| {
            conclusion.readers.get(&reader.reviewer.name) == Some(&self.workload(reader))
        }) && conclusion.dismissals.is_subset(&self.dismissal_ids())
            && self.standing().iter().all(|standing| is_known(&standing.finding.id));
        let readings = holds.then(|| self.read_from_cache(&readers))??;
        Some(Repeat { conclusion, readers, readings })
    }

    /// Adds the conclusion to `outcome`, and gives the ids of the open findings that it closes.
    pub(super) fn repeat(&self, repeat: Repeat, outcome: &mut Outcome) -> BTreeSet<String> {
        let Repeat { mut conclusion, readers, readings } = repeat;
        self.tally_readers(&readers, &readings, outcome);
        outcome.conformance = self.conformance(&readings);
        outcome.escalated = conclusion.escalated;
        outcome.one_risk = conclusion.one_risk;
        outcome.filtered = Filtered {
            dismissed: outcome.filtered.dismissed + conclusion.filtered.dismissed,
            fixed: 0,
            ..conclusion.filtered
        };
        let mut is_intact = true;
        for (earlier, now) in [
            (conclusion.findings, &mut outcome.findings),
            (conclusion.hunches, &mut outcome.hunches),
        ] {
            for mut finding in earlier {
                if let Dismissed::Yes = self.dismissed(&finding) {
                    outcome.filtered.dismissed += 1;
                    conclusion.ruled.insert(finding.id);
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
        conclusion.ruled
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
        let conclusion = Conclusion {
            readers: readers.map(|one| (one.reviewer.name.clone(), self.workload(one))).collect(),
            dismissals: if dismissed > 0 { self.dismissal_ids() } else { BTreeSet::new() },
            ruled: ruled.clone(),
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
