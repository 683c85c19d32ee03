//! One reviewer: its brief, and when it runs.

use serde::{Deserialize, Serialize};
use strum::Display;

use crate::change::FileClass;

#[derive(Clone, Debug, PartialEq)]
pub struct Reviewer {
    pub name: String,
    /// The Markdown below the header.
    pub brief: String,
    /// The kinds of file that it is sent.
    pub files: Vec<FileClass>,
    /// The lowest tier that it is part of.
    pub tier: Option<Tier>,
    pub ensemble: bool,
    /// `--thorough` runs it, besides the full tier and the ensemble.
    pub thorough: bool,
    /// A critical candidate below the full tier starts it.
    pub escalation: bool,
    /// It runs in the second wave and is told what the first one found.
    pub after_others: bool,
    /// From 0 to 100. When money or time runs short, the lowest goes first.
    pub importance: u8,
    pub reads: Vec<Material>,
}

/// Text that only some reviewers need.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Material {
    Packs,
    Conventions,
    Plan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Tier {
    Trivial,
    Lite,
    Full,
}
