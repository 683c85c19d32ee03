//! Gives each finding an id, once.

use std::collections::{BTreeMap, BTreeSet};

use crate::digest::digest;
use crate::finding::Finding;
use crate::finding::quote::squeeze;

const ID_DIGITS: usize = 6;

/// Gives an id to each finding that has none, from its code so that every machine makes the same.
pub fn assign(findings: Vec<&mut Finding>, mut taken: BTreeSet<String>) {
    taken.extend(findings.iter().map(|finding| finding.id.clone()));
    let mut attempts: BTreeMap<String, usize> = BTreeMap::new();
    for finding in findings.into_iter().filter(|finding| finding.id.is_empty()) {
        let seed = digest([&finding.path, &squeeze(&finding.quote), &finding.category.to_string()]);
        let attempt = attempts.entry(seed.clone()).or_default();
        while !taken.insert(finding.id.clone()) {
            finding.id = digest([&seed, &attempt.to_string()])[..ID_DIGITS].to_owned();
            *attempt += 1;
        }
    }
}
