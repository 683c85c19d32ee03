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
    /// Nothing has moved since, so it needs no second look.
    pub is_settled: bool,
}

impl Review<'_> {
    /// The open findings of models that this change still holds, as candidates.
    pub(super) fn standing(&self) -> Vec<Candidate> {
        let circumstances = self.circumstances();
        let standing = |(open, now): (&OpenFinding, &Option<Finding>)| {
            let mut finding = now.clone().filter(|now| !now.is_built_in())?;
            finding.state = State::Standing;
            let is_settled = self.reads_cache && open.confirmed_in == circumstances;
            let is_here = self.plan.files.kept.iter().any(|file| is_in_diff(&finding, file));
            let standing = Some(Standing { finding: finding.clone(), is_settled });
            is_here.then(|| Candidate { finding, standing, ..Candidate::default() })
        };
        self.history.open.iter().zip(&self.relocated().open).filter_map(standing).collect()
    }

    /// Reports the standing findings without a second look.
    pub(super) fn report_standing(&self, outcome: &mut Outcome) {
        for Candidate { finding, .. } in self.standing() {
            match self.dismissed(&finding) {
                Dismissed::Yes => outcome.filtered.dismissed += 1,
                Dismissed::No | Dismissed::UnlessWorse(_) => outcome.findings.push(finding),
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
        let Candidate { finding: mut then, standing: mut state, .. } = standing.remove(at);
        let now = &mut candidate.finding;
        let is_settled = state.as_ref().is_some_and(|state| state.is_settled);
        (now.id, now.state) = (then.id.clone(), State::Standing);
        if then.severity > now.severity || then.severity == now.severity && is_settled {
            then.absorb(now);
            std::mem::swap(now, &mut then);
        } else {
            state.iter_mut().for_each(|state| state.is_settled = false);
        }
        candidate.keep_if_different(then);
        candidate.standing = state;
    }
}
