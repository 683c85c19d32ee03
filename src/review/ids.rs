//! Gives each finding an id, once.

use std::collections::{BTreeMap, BTreeSet};

use super::quote::squeeze;
use super::{Outcome, Review};
use crate::digest::digest;
use crate::finding::{Finding, State, same_problem};

const ID_DIGITS: usize = 6;

/// Gives an id to each finding that has none, from its code so that every machine makes the same.
fn assign(findings: Vec<&mut Finding>, mut taken: BTreeSet<String>) {
    taken.extend(findings.iter().map(|finding| finding.id.clone()));
    let mut repeats: BTreeMap<String, usize> = BTreeMap::new();
    for finding in findings.into_iter().filter(|finding| finding.id.is_empty()) {
        let seed = digest([&finding.path, &squeeze(&finding.quote), &finding.category.to_string()]);
        let attempt = repeats.entry(seed.clone()).or_default();
        while !taken.insert(finding.id.clone()) {
            finding.id = digest([&seed, &attempt.to_string()])[..ID_DIGITS].to_owned();
            *attempt += 1;
        }
    }
}

impl Review<'_> {
    /// A twin of a dismissed or unreported finding must not take its id.
    pub(super) fn assign_ids(&self, outcome: &mut Outcome) {
        let open = self.history.open.iter().map(|open| &open.finding);
        let known = open.chain(self.dismissals.iter().map(|dismissal| &dismissal.finding));
        let taken = known.map(|finding| finding.id.clone()).collect();
        assign(outcome.findings.iter_mut().chain(&mut outcome.hunches).collect(), taken);
    }

    /// Gives built-in findings the ids and the state that they had before.
    pub(super) fn recognise_checks(&self, findings: &mut [Finding]) {
        let open =
            self.history.open.iter().map(|open| &open.finding).filter(|one| one.is_built_in());
        let earlier = self.relocated().open.iter().flatten().filter(|one| one.is_built_in());
        let mut earlier: Vec<&Finding> = earlier.collect();
        for finding in findings.iter_mut() {
            if let Some(at) = earlier
                .iter()
                .position(|one| one.title == finding.title && same_problem(one, finding))
            {
                finding.id.clone_from(&earlier.swap_remove(at).id);
            }
        }
        assign(findings.iter_mut().collect(), BTreeSet::new());
        let open_ids: BTreeSet<&str> = open.map(|one| one.id.as_str()).collect();
        for finding in findings.iter_mut().filter(|finding| open_ids.contains(finding.id.as_str()))
        {
            finding.state = State::Standing;
        }
    }
}
