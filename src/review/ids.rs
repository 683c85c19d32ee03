//! Gives each finding an id, once.

use std::collections::{BTreeMap, BTreeSet};

use super::Review;
use super::quote::squeeze;
use super::relocate::relocate;
use crate::digest::digest;
use crate::finding::{Finding, State, same_problem};

const ID_DIGITS: usize = 6;

/// Gives an id to each finding that has none, from its code so that every machine makes the same.
pub fn assign(findings: Vec<&mut Finding>) {
    let mut taken: BTreeSet<String> = findings.iter().map(|finding| finding.id.clone()).collect();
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
    /// Gives built-in findings the ids and the state that they had before.
    pub(super) fn recognise_checks(&self, findings: &mut [Finding]) {
        let open =
            self.history.open.iter().map(|open| &open.finding).filter(|one| one.is_built_in());
        let mut earlier: Vec<Finding> =
            open.clone().filter_map(|one| relocate(one, self.change)).collect();
        for finding in findings.iter_mut() {
            if let Some(at) = earlier
                .iter()
                .position(|one| one.title == finding.title && same_problem(one, finding))
            {
                finding.id = earlier.swap_remove(at).id;
            }
        }
        assign(findings.iter_mut().collect());
        let open_ids: BTreeSet<&str> = open.map(|one| one.id.as_str()).collect();
        for finding in findings.iter_mut().filter(|finding| open_ids.contains(finding.id.as_str()))
        {
            finding.state = State::Standing;
        }
    }
}
