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

impl Reviewer {
    /// It has no place in a tier or a mode, and runs only where there is such material to check.
    pub fn is_only_for(&self, material: Material) -> bool {
        self.reads.contains(&material) && self.tier.is_none() && !self.ensemble && !self.thorough
    }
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

#[derive(Deserialize)]
pub(super) struct Header {
    files: Option<Vec<FileClass>>,
    tier: Option<LowestTier>,
    ensemble: Option<bool>,
    thorough: Option<bool>,
    escalation: Option<bool>,
    after_others: Option<bool>,
    importance: Option<Importance>,
    reads: Option<Vec<Material>>,
}

impl Header {
    pub const KEYS: &[&str] = &[
        "files",
        "tier",
        "ensemble",
        "thorough",
        "escalation",
        "after_others",
        "importance",
        "reads",
    ];
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum LowestTier {
    Trivial,
    Lite,
    Full,
    None,
}

impl From<LowestTier> for Option<Tier> {
    fn from(lowest: LowestTier) -> Self {
        match lowest {
            LowestTier::Trivial => Some(Tier::Trivial),
            LowestTier::Lite => Some(Tier::Lite),
            LowestTier::Full => Some(Tier::Full),
            LowestTier::None => None,
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "i64")]
struct Importance(u8);

impl TryFrom<i64> for Importance {
    type Error = &'static str;

    fn try_from(value: i64) -> Result<Self, Self::Error> {
        let in_range = u8::try_from(value).ok().filter(|&value| value <= 100);
        in_range.map(Self).ok_or("`importance` goes from 0 to 100")
    }
}

impl Reviewer {
    /// What the header leaves out comes from the reviewer that this one replaces. A new reviewer
    /// reads the code and tests of every change.
    pub(super) fn new(name: String, header: Header, brief: String, replaced: Option<Self>) -> Self {
        let base = replaced.unwrap_or_else(|| Self {
            name: String::new(),
            brief: String::new(),
            files: vec![FileClass::Code, FileClass::Tests],
            tier: Some(Tier::Trivial),
            ensemble: false,
            thorough: false,
            escalation: false,
            after_others: false,
            importance: 50,
            reads: Vec::new(),
        });
        Self {
            name,
            brief,
            files: header.files.unwrap_or(base.files),
            tier: header.tier.map_or(base.tier, Option::from),
            ensemble: header.ensemble.unwrap_or(base.ensemble),
            thorough: header.thorough.unwrap_or(base.thorough),
            escalation: header.escalation.unwrap_or(base.escalation),
            after_others: header.after_others.unwrap_or(base.after_others),
            importance: header.importance.map_or(base.importance, |importance| importance.0),
            reads: header.reads.unwrap_or(base.reads),
        }
    }
}
