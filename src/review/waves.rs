//! The order of a review. The second wave of reviewers runs beside the first one's validators,
//! so that one finding costs two waits for the model, and several cost three.

use std::collections::BTreeSet;
use std::time::Instant;

use futures_util::future::join;

use super::jobs::Reader;
use super::judge::{Fate, Judged, Screened};
use super::merge::Candidate;
use super::read::Wave;
use super::standing::attach;
use super::tally::tally_fates;
use super::{Outcome, Review};
use crate::briefs::{Material, Reviewer};
use crate::finding::{Severity, same_problem, similar_words};
use crate::model::Client;
use crate::triage::{Chunk, diff_bytes};

impl<'a> Review<'a> {
    /// Adds the models' findings to `outcome`, and gives the ids of the open ones that it closed.
    pub(super) async fn waves(
        &self,
        client: &'a Client,
        outcome: &mut Outcome,
    ) -> BTreeSet<String> {
        let started = Instant::now();
        let sixth = self.deadline.saturating_duration_since(started) / 6;
        let (mut late, early): (Vec<Reader>, Vec<Reader>) =
            self.readers(client).into_iter().partition(|reader| reader.reviewer.after_others);

        let mut readings =
            self.read(&early, Wave { deadline: started + sixth * 4, earlier_findings: "" }).await;
        let mut candidates = self.candidates(&readings, outcome);
        let mut standing = self.standing();
        attach(&mut candidates, &mut standing);
        candidates.append(&mut standing);
        candidates.sort_by_cached_key(|candidate| candidate.finding.rank());
        outcome.escalated = candidates.iter().any(|one| self.escalates(one));
        if outcome.escalated {
            late.extend(self.plan.reserve.iter().map(|reviewer| self.own_reader(reviewer, client)));
        }

        let earlier_findings = &list(&candidates);
        let wave = Wave { deadline: started + sixth * 5, earlier_findings };
        let (mut judged, late_readings) =
            join(self.judge(client, candidates), self.read(&late, wave)).await;
        let mut late_candidates = self.candidates(&late_readings, outcome);
        late_candidates.retain(|candidate| !join_judged(candidate, &mut judged));
        judged.extend(self.judge(client, late_candidates).await);

        readings.extend(late_readings);
        self.tally_readers(&[early, late].concat(), &readings, outcome);
        outcome.conformance = self.conformance(&readings);
        tally_fates(judged, outcome)
    }

    /// Everyone who is to read the change, most important first.
    pub(super) fn readers(&self, client: &'a Client) -> Vec<Reader<'a>> {
        let roster = self.plan.roster.iter().map(|reviewer| self.own_reader(reviewer, client));
        let second_opinions = self.second_opinions.iter().map(|(reviewer, client)| Reader {
            reviewer,
            client,
            is_second_opinion: true,
            sees_whole: true,
        });
        roster.chain(second_opinions).collect()
    }

    pub(super) fn own_reader(&self, reviewer: &'a Reviewer, client: &'a Client) -> Reader<'a> {
        let sees_whole = reviewer.is_only_for(Material::Plan)
            || reviewer.is_only_for(Material::Conventions)
                && self.conventions_outweigh_diff(reviewer);
        Reader { reviewer, client, is_second_opinion: false, sees_whole }
    }

    /// Chunk by chunk, the diff comes from the provider's cache but the conventions are paid for
    /// each time. In one request it is the other way round.
    fn conventions_outweigh_diff(&self, reviewer: &Reviewer) -> bool {
        let material =
            |chunk: &Chunk| self.guidance.material(&[reviewer], &chunk.files, usize::MAX).len();
        let repeated: usize = self.plan.chunks.iter().skip(1).map(material).sum();
        repeated > self.plan.files.kept.iter().map(|file| diff_bytes(file)).sum()
    }

    fn escalates(&self, candidate: &Candidate) -> bool {
        candidate.claimed == Some(Severity::Critical)
            && !matches!(
                self.screen(candidate),
                Screened::Settled(Fate::Dismissed | Fate::Unwanted)
            )
    }
}

fn list(candidates: &[Candidate]) -> String {
    candidates
        .iter()
        .map(|one| format!("{}: {}\n", one.finding.place(), one.finding.title))
        .collect()
}

/// Adds a late report to the one that was judged already, unless it makes the problem worse, or
/// gives another account of lines whose first one was rejected.
fn join_judged(late: &Candidate, judged: &mut [Judged]) -> bool {
    let covers = |one: &&mut Judged| {
        let (first, late) = (&one.candidate.finding, &late.finding);
        one.heard_as >= late.severity
            && same_problem(first, late)
            && (!matches!(one.fate, Fate::Rejected) || similar_words(first, late))
    };
    judged.iter_mut().find(covers).map(|one| one.candidate.finding.absorb(&late.finding)).is_some()
}
