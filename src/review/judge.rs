//! Settles each candidate's fate, asking a validator only where nothing else settles it.

use super::Review;
use super::answers::{Verdict, VerdictAnswer};
use super::dismissed::Dismissed;
use super::merge::Candidate;
use super::validate::Case;
use crate::finding::{Finding, Severity, State, same_problem};
use crate::model::{Client, Failure};
use crate::store::Dismissal;
use crate::triage::Mode;

/// This many separate reviewers stand in for a validator, except for a critical.
const AGREEING_VOICES: usize = 3;

#[derive(Clone, Debug)]
pub enum Fate {
    Confirmed,
    Hunch,
    Rejected,
    Accepted,
    Dismissed,
    /// Muted, reported by a built-in check, under a rule that is gone, or a suggestion on lines that
    /// were reviewed before.
    Unwanted,
    Failed(Failure),
}

#[derive(Clone, Debug)]
pub struct Judged {
    pub candidate: Candidate,
    /// The severity that it was judged at, whatever it was given.
    pub heard_as: Severity,
    pub fate: Fate,
}

/// What can be said of a candidate without a model.
pub enum Screened<'d> {
    Settled(Fate),
    Open { dismissal: Option<&'d Dismissal> },
}

impl<'a> Review<'a> {
    pub(super) fn screen(&self, candidate: &Candidate) -> Screened<'a> {
        let finding = &candidate.finding;
        let is_checked = |built_in: &Finding| {
            built_in.severity >= finding.severity && same_problem(built_in, finding)
        };
        if self.guidance.settings.mutes(finding.category)
            || self.built_in.iter().any(is_checked)
            || !self.keeps_its_rule(finding)
        {
            return Screened::Settled(Fate::Unwanted);
        }
        let dismissal = match self.dismissed(finding) {
            Dismissed::Yes => return Screened::Settled(Fate::Dismissed),
            Dismissed::UnlessWorse(dismissal) => Some(dismissal),
            Dismissed::No => None,
        };
        match &candidate.standing {
            None if self.is_late_suggestion(finding) => Screened::Settled(Fate::Unwanted),
            _ => Screened::Open { dismissal },
        }
    }

    /// `candidates` are in order of rank, so criticals are validated first.
    pub(super) async fn judge(&self, client: &Client, candidates: Vec<Candidate>) -> Vec<Judged> {
        let mut judged = self.hear_all(client, candidates).await;
        let rejected = judged.iter_mut().filter(|one| matches!(one.fate, Fate::Rejected));
        let (places, others): (Vec<&mut Judged>, Vec<Candidate>) = rejected
            .filter_map(|one| {
                let mut finding = one.candidate.other_account.take()?;
                (finding.id, finding.state) =
                    (one.candidate.finding.id.clone(), one.candidate.finding.state);
                let standing = one.candidate.standing.clone();
                Some((one, Candidate { finding, standing, ..Candidate::default() }))
            })
            .unzip();
        for (place, other) in places.into_iter().zip(self.hear_all(client, others).await) {
            if !matches!(other.fate, Fate::Rejected | Fate::Unwanted) {
                *place = other;
            }
        }
        judged
    }

    async fn hear_all(&self, client: &Client, candidates: Vec<Candidate>) -> Vec<Judged> {
        let screened: Vec<Screened> = candidates.iter().map(|one| self.screen(one)).collect();
        let cases = candidates.iter().zip(&screened).filter_map(|(candidate, screened)| {
            let &Screened::Open { dismissal } = screened else { return None };
            Some(Case {
                candidate,
                dismissal,
                may_skip: dismissal.is_none() && self.may_skip(candidate),
            })
        });
        let mut verdicts = self.validate(client, &cases.collect::<Vec<_>>()).await.into_iter();
        let judge = |(mut candidate, screened): (Candidate, Screened)| {
            let heard_as = candidate.finding.severity;
            let fate = match screened {
                Screened::Settled(fate) => fate,
                Screened::Open { dismissal } => match verdicts.next().flatten() {
                    None => self.by_confidence(&candidate.finding),
                    Some(Ok(verdict)) => self.apply(verdict, &mut candidate.finding, dismissal),
                    Some(Err(failure)) => {
                        // A dismissal holds until a validator says that things are worse.
                        candidate.standing.take_if(|_| dismissal.is_some());
                        Fate::Failed(failure)
                    }
                },
            };
            Judged { candidate, heard_as, fate }
        };
        candidates.into_iter().zip(screened).map(judge).collect()
    }

    fn may_skip(&self, candidate: &Candidate) -> bool {
        let finding = &candidate.finding;
        let is_agreed = candidate.voices.len() >= AGREEING_VOICES
            && candidate.standing.is_none()
            && finding.confidence >= self.guidance.settings.min_confidence
            && !self.guidance.may_accept(finding);
        finding.severity != Severity::Critical && (is_agreed || self.plan.mode == Mode::Quick)
    }

    fn apply(
        &self,
        verdict: VerdictAnswer,
        finding: &mut Finding,
        dismissal: Option<&Dismissal>,
    ) -> Fate {
        finding.severity = verdict.severity.unwrap_or(finding.severity);
        finding.confidence = verdict.confidence;
        finding.reasoning = verdict.reason;
        let fate = match verdict.verdict {
            _ if verdict.accepted && self.guidance.may_accept(finding) => Fate::Accepted,
            Verdict::Rejected => Fate::Rejected,
            _ if finding.state == State::New && self.is_late_suggestion(finding) => Fate::Unwanted,
            Verdict::Unsure => Fate::Hunch,
            Verdict::Confirmed => self.by_confidence(finding),
        };
        let is_worse = |then: &Finding| verdict.worse || finding.severity > then.severity;
        match dismissal {
            Some(dismissal)
                if !(matches!(fate, Fate::Confirmed) && is_worse(&dismissal.finding)) =>
            {
                Fate::Dismissed
            }
            _ => fate,
        }
    }

    fn by_confidence(&self, finding: &Finding) -> Fate {
        if finding.confidence >= self.guidance.settings.min_confidence {
            Fate::Confirmed
        } else {
            Fate::Hunch
        }
    }
}
