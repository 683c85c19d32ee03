//! Whose `api_key` and `base_url` are, so that choosing another provider does not hand them on.

use super::ProviderName;
use super::layers::{Assignment, Origin};
use super::value::Value;

/// Drops each key and address that was set for a provider other than the one in force.
pub fn without_other_providers(all: Vec<Assignment>) -> Vec<Assignment> {
    let chosen = all.iter().rev().find_map(provider);
    // With no model nothing is sent, and a key that is known is still kept out of reports.
    if chosen == Some(ProviderName::None) {
        return all;
    }
    let is_foreign = |it| owner(it, &all).is_some_and(|owner| Some(owner) != chosen);
    let foreign: Vec<bool> = all.iter().map(is_foreign).collect();
    all.into_iter()
        .zip(foreign)
        .filter_map(|(it, is_foreign)| (!is_foreign).then_some(it))
        .collect()
}

/// `None` for what holds for any provider.
fn owner(assignment: &Assignment, all: &[Assignment]) -> Option<ProviderName> {
    if !sets(assignment, "api_key") && !sets(assignment, "base_url") {
        return None;
    }
    let named = |it: &Assignment| {
        provider(it).filter(|name| !matches!(name, ProviderName::Auto | ProviderName::None))
    };
    let is_beside = |other: &Assignment| is_same_place(&assignment.origin, &other.origin);
    if matches!(assignment.origin, Origin::Variable(_)) {
        // An address in the environment says where this very run goes, and its key goes with it.
        let mut variables = all.iter().filter(|it| is_beside(it));
        let has_address = variables.clone().any(|it| sets(it, "base_url"));
        return variables.find_map(named).filter(|_| !has_address);
    }
    let (so_far, stronger) = all.split_at(all.iter().rposition(is_beside)? + 1);
    so_far.iter().rev().chain(stronger).find_map(named)
}

fn provider(assignment: &Assignment) -> Option<ProviderName> {
    ProviderName::parse(&assignment.value).filter(|_| sets(assignment, "provider"))
}

/// A repository's file can set none of the three.
fn sets(assignment: &Assignment, name: &str) -> bool {
    assignment.is_for(name) && !matches!(assignment.origin, Origin::RepositoryFile { .. })
}

fn is_same_place(one: &Origin, other: &Origin) -> bool {
    match (one, other) {
        (Origin::Git { place: one, .. }, Origin::Git { place: other, .. }) => one == other,
        _ => std::mem::discriminant(one) == std::mem::discriminant(other),
    }
}
