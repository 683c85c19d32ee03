//! How bad a finding is, what kind it is, and what a set of them adds up to.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

/// Ordered from the least to the most severe.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Severity {
    #[default]
    Suggestion,
    Warning,
    Critical,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Category {
    #[default]
    Correctness,
    Risk,
    Security,
    Performance,
    Design,
    Maintainability,
    Tests,
    Docs,
    Release,
    Convention,
    Question,
    Nit,
}

impl Category {
    /// Reads a name as people type it: in any case, singular or plural.
    pub fn named(name: &str) -> Option<Self> {
        let singular = name.trim_end_matches(['s', 'S']);
        [name, singular, &format!("{name}s")].iter().find_map(|name| name.parse().ok())
    }
}

/// Ordered from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Decision {
    Approved,
    ApprovedWithComments,
    MinorIssues,
    SignificantConcerns,
}

/// The mildest decision that fails a run.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, ValueEnum,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum FailOn {
    #[default]
    SignificantConcerns,
    MinorIssues,
    ApprovedWithComments,
    Never,
}

impl FailOn {
    pub fn is_reached_by(self, decision: Decision) -> bool {
        match self {
            Self::SignificantConcerns => decision >= Decision::SignificantConcerns,
            Self::MinorIssues => decision >= Decision::MinorIssues,
            Self::ApprovedWithComments => decision >= Decision::ApprovedWithComments,
            Self::Never => false,
        }
    }
}
