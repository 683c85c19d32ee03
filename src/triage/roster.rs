//! Who reviews a change.

use std::collections::BTreeSet;

use crate::briefs::{Library, Material, Reviewer, Tier};
use crate::error::Result;

/// The one reviewer that reads every kind of file.
pub const GENERALIST: &str = "quality";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Quick,
    #[default]
    Standard,
    Ensemble,
    Thorough,
}

/// What was asked for, and what there is to check against.
#[derive(Default)]
pub struct RosterRequest<'a> {
    pub mode: Mode,
    /// Reviewers that the user named, in place of any others.
    pub named: &'a [String],
    /// The changed files that a convention file or a rule covers.
    pub ruled: BTreeSet<String>,
    pub has_plan: bool,
}

/// The reviewers that run, and those held in reserve, each with the most important first.
pub fn choose(
    library: &Library,
    request: &RosterRequest,
    tier: Tier,
    data_only: bool,
) -> Result<(Vec<Reviewer>, Vec<Reviewer>)> {
    let named = request.named.iter().map(|name| library.reviewer(name.trim()));
    let named: Vec<&Reviewer> = named.collect::<Result<_>>()?;
    let runs = |reviewer: &Reviewer| {
        let in_tier = reviewer.tier.is_some_and(|lowest| lowest <= tier);
        let checks_rules = !request.ruled.is_empty() && reviewer.is_only_for(Material::Conventions);
        let in_mode = match request.mode {
            _ if !named.is_empty() => named.contains(&reviewer),
            Mode::Quick => reviewer.name == GENERALIST,
            _ if data_only => reviewer.name == GENERALIST || checks_rules,
            Mode::Ensemble => reviewer.ensemble,
            Mode::Standard => in_tier || checks_rules,
            Mode::Thorough => in_tier || checks_rules || reviewer.ensemble || reviewer.thorough,
        };
        in_mode || request.has_plan && reviewer.is_only_for(Material::Plan)
    };
    let (roster, mut reserve): (Vec<_>, Vec<_>) = library.reviewers.iter().cloned().partition(runs);
    let may_escalate = request.mode == Mode::Standard && named.is_empty() && !data_only;
    reserve.retain(|reviewer| may_escalate && reviewer.escalation);
    Ok((roster, reserve))
}
