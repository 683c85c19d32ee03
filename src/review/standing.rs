//! Carries a branch's open findings into the present review.

use super::dismissed::Dismissed;
use super::merge::Candidate;
use super::relocate::is_in_diff;
use super::{Outcome, Review};
use crate::finding::{Finding, State, same_problem};
use crate::store::OpenFinding;

/// An open finding whose quote is still in the change.
#[derive(Clone, Debug)]
pub struct Standing {
    /// As it was confirmed, at its present place.
    pub finding: Finding,
    /// Empty if no full review has confirmed it.
    pub confirmed_in: String,
}

impl Review<'_> {
    /// The open findings of models that this change still holds, as candidates.
    pub(super) fn standing(&self) -> Vec<Candidate> {
        let standing = |(open, now): (&OpenFinding, &Option<Finding>)| {
            let mut finding = now.clone().filter(|now| !now.is_built_in())?;
            finding.state = State::Standing;
            let is_here = self.plan.files.kept.iter().any(|file| is_in_diff(&finding, file));
            let standing = Some(Standing {
                finding: finding.clone(),
                confirmed_in: open.confirmed_in.clone(),
            });
            is_here.then(|| Candidate { finding, standing, ..Candidate::default() })
        };
        self.history.open.iter().zip(&self.relocated().open).filter_map(standing).collect()
    }

    /// A finding that quotes a rule ends with that rule.
    pub(super) fn keeps_its_rule(&self, finding: &Finding) -> bool {
        let mut file = self.change.files.iter().filter(|file| file.path == finding.path);
        finding.rule.as_ref().is_none_or(|rule| file.any(|file| self.guidance.has_rule(file, rule)))
    }

    /// Reports the standing findings without a second look.
    pub(super) fn report_standing(&self, outcome: &mut Outcome) {
        for Candidate { finding, .. } in self.standing() {
            match self.dismissed(&finding) {
                Dismissed::No if self.keeps_its_rule(&finding) => outcome.findings.push(finding),
                Dismissed::No => {}
                Dismissed::Yes | Dismissed::UnlessWorse(_) => outcome.filtered.dismissed += 1,
            }
        }
    }
}

/// Joins each standing finding with the candidate that repeats it, which then inherits its id.
/// Those that no candidate repeats stay in `standing`.
pub fn attach(candidates: &mut [Candidate], standing: &mut Vec<Candidate>) {
    for candidate in candidates {
        let Some(at) =
            standing.iter().position(|one| same_problem(&one.finding, &candidate.finding))
        else {
            continue;
        };
        let Candidate { finding: mut then, standing: state, .. } = standing.remove(at);
        let now = &mut candidate.finding;
        (now.id, now.state) = (then.id.clone(), State::Standing);
        if then.severity > now.severity {
            then.absorb(now);
            std::mem::swap(now, &mut then);
        }
        candidate.keep_if_different(then);
        candidate.standing = state;
    }
}
