//! Whose a key, an address or a model is, so that choosing another provider does not hand it on.

use super::ProviderName;
use super::layers::{GivenSetting, Origin};
use super::value::Value;

/// Where the code goes, and with which credentials.
pub const ACCESS: &[&str] =
    &["base_url", "api_key", "api_key_command", "headers", "region", "project"];
pub const MODELS: &[&str] =
    &["model", "top_model", "fallback_model", "models", "input_price", "output_price"];

/// Drops each of the settings above that was set for a provider other than the one in force.
pub fn without_other_providers(all: Vec<GivenSetting>) -> Vec<GivenSetting> {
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
fn owner(assignment: &GivenSetting, all: &[GivenSetting]) -> Option<ProviderName> {
    let is_among = |names: &[&str]| names.iter().any(|name| sets(assignment, name));
    // A flag is meant for this very run.
    if matches!(assignment.origin, Origin::Flag(_)) {
        None
    } else if is_among(ACCESS) {
        // A key beside `auto` is most likely still that of the provider named elsewhere.
        nearest_provider(assignment, all, &[ProviderName::Auto, ProviderName::None])
    } else if is_among(MODELS) {
        nearest_provider(assignment, all, &[ProviderName::None])
            .filter(|name| *name != ProviderName::Auto)
    } else {
        None
    }
}

/// The one named in the same place, else in the nearest weaker layer, else in the nearest stronger.
fn nearest_provider(
    assignment: &GivenSetting,
    all: &[GivenSetting],
    ignored: &[ProviderName],
) -> Option<ProviderName> {
    let named = |it: &GivenSetting| provider(it).filter(|name| !ignored.contains(name));
    let is_beside = |other: &GivenSetting| is_same_place(&assignment.origin, &other.origin);
    if matches!(assignment.origin, Origin::Variable(_)) {
        // An address in the environment says where this very run goes, and its key goes with it.
        let mut variables = all.iter().filter(|it| is_beside(it));
        if variables.clone().any(|it| sets(it, "base_url")) {
            return None;
        }
        return variables.find_map(named);
    }
    let (so_far, stronger) = all.split_at(all.iter().rposition(is_beside)? + 1);
    so_far.iter().rev().chain(stronger).find_map(named)
}

fn provider(assignment: &GivenSetting) -> Option<ProviderName> {
    if sets(assignment, "provider") { ProviderName::parse(&assignment.value) } else { None }
}

/// A repository's file cannot name a provider, so its models hold for any.
fn sets(assignment: &GivenSetting, name: &str) -> bool {
    assignment.is_for(name) && !matches!(assignment.origin, Origin::RepositoryFile { .. })
}

fn is_same_place(one: &Origin, other: &Origin) -> bool {
    match (one, other) {
        (Origin::Git { place: one, .. }, Origin::Git { place: other, .. }) => one == other,
        _ => std::mem::discriminant(one) == std::mem::discriminant(other),
    }
}
