//! Decides what is read, by whom and in which pieces.

mod chunk;
mod condense;
mod files;
mod filter;
mod generated;
mod roster;
mod tier;

use std::collections::BTreeSet;

pub use chunk::{Chunk, PromptBudget, diff_bytes, halve};
pub use files::{TriagedFiles, sort};
pub use filter::SkipReason;
pub use roster::{Depth, GENERALIST, Mode};

use crate::briefs::{Library, Material, Reviewer, Tier};
use crate::change::{FileChange, FileClass};
use crate::error::Result;

/// What a review will do.
pub struct Plan {
    pub files: TriagedFiles,
    pub mode: Mode,
    pub tier: Tier,
    /// Every file is flat data, prose or an inert asset.
    pub data_only: bool,
    pub roster: Vec<Reviewer>,
    /// Those that a critical candidate would start.
    pub reserve: Vec<Reviewer>,
    ruled: BTreeSet<String>,
    pub room: PromptBudget,
    pub chunks: Vec<Chunk>,
}

impl Plan {
    /// `room_for` says how much fits in a request beside the briefs of these reviewers.
    pub fn new(
        files: TriagedFiles,
        depth: Depth,
        library: &Library,
        room_for: impl FnOnce(&[Reviewer]) -> PromptBudget,
    ) -> Result<Self> {
        let tier = if depth.mode == Mode::Thorough { Tier::Full } else { tier::of(&files) };
        let is_inert = |file: &FileChange| FileClass::of(&file.path).is_inert();
        let data_only = !files.kept.is_empty() && files.kept.iter().all(is_inert);
        let (roster, reserve) = roster::choose(library, &depth, tier, data_only)?;
        let room = room_for(&roster);
        let (mode, ruled, chunks) = (depth.mode, depth.ruled, Vec::new());
        let mut plan = Self { files, mode, tier, data_only, roster, reserve, ruled, room, chunks };
        let is_read = |file: &FileChange| plan.roster.iter().any(|one| plan.gives(one, file));
        let (read, unread): (Vec<_>, Vec<_>) = plan.files.kept.iter().cloned().partition(is_read);
        plan.files
            .skipped
            .extend(unread.iter().map(|file| (file.path.clone(), SkipReason::NoReviewer)));
        plan.chunks = chunk::by_class(&Vec::from_iter(&read), room.diff);
        plan.files.kept = read;
        Ok(plan)
    }

    /// Whether the file is one for this reviewer.
    pub fn gives(&self, reviewer: &Reviewer, file: &FileChange) -> bool {
        reviewer.files.contains(&FileClass::of(&file.path))
            && (!reviewer.is_only_for(Material::Conventions) || self.ruled.contains(&file.path))
    }

    /// The change in as few pieces as fit, for those who must see it whole.
    pub fn overview(&self) -> Vec<Chunk> {
        chunk::together(&Vec::from_iter(&self.files.kept), self.room.diff)
    }
}
