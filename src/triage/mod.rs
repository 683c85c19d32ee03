//! Decides what is read, by whom and in which pieces.

mod chunk;
mod excluded;
mod filter;
mod generated;
mod roster;
mod tier;

use std::collections::{BTreeMap, BTreeSet};

pub use chunk::{Chunk, PromptBudget, diff_bytes, halve};
pub use excluded::Excluded;
pub use filter::SkipReason;
pub use roster::{Depth, GENERALIST, Mode};

use crate::briefs::{Library, Material, Reviewer, Tier};
use crate::change::{Change, Content, FileChange, FileClass};
use crate::config::Settings;
use crate::error::{Error, Result};

/// A quick review is for the edit at hand, and has a minute.
const MAX_QUICK_FILES: usize = 10;

/// A change's files, sorted by whether a reviewer can and should read them.
pub struct TriagedFiles<'a> {
    pub kept: Vec<&'a FileChange>,
    pub skipped: BTreeMap<String, SkipReason>,
    /// Files that should be read and cannot be, each with the reason.
    pub unreadable: Vec<(String, String)>,
}

/// What a review will do.
pub struct Plan<'a> {
    pub files: TriagedFiles<'a>,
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

pub fn sort<'a>(change: &'a Change, excluded: &Excluded) -> TriagedFiles<'a> {
    let mut sorted =
        TriagedFiles { kept: Vec::new(), skipped: BTreeMap::new(), unreadable: Vec::new() };
    for file in &change.files {
        if let Some(reason) = filter::skip_reason(file, excluded) {
            sorted.skipped.insert(file.path.clone(), reason);
        } else if let Content::Unreadable(reason) = &file.content {
            sorted.unreadable.push((file.path.clone(), reason.clone()));
        } else {
            sorted.kept.push(file);
        }
    }
    sorted
}

impl<'a> TriagedFiles<'a> {
    /// Applies the limits on what a model is sent. The built-in checks have none.
    pub fn limit(&mut self, mode: Mode, settings: &Settings) -> Result<()> {
        let count = self.kept.len();
        if mode == Mode::Quick && count > MAX_QUICK_FILES {
            let message =
                format!("{count} files are too many for --quick, which takes {MAX_QUICK_FILES}");
            return Err(Error::new("too_many_files", message)
                .hint("run `git review` without --quick, or name the files to look at"));
        }
        if count > settings.max_files {
            let message =
                format!("the change has {count} files, and max_files is {}", settings.max_files);
            return Err(Error::new("too_many_files", message)
                .hint("check the base, name some paths, add to `exclude`, or raise `max_files`"));
        }
        let limit = settings.max_file_bytes;
        for file in self.kept.extract_if(.., |file| size(file) > limit) {
            let reason =
                format!("larger than max_file_bytes ({limit}); raise it or exclude the file");
            self.unreadable.push((file.path.clone(), reason));
        }
        Ok(())
    }

    /// Added plus removed.
    pub fn lines(&self) -> usize {
        self.kept.iter().map(|file| file.added() + file.removed()).sum()
    }
}

fn size(file: &FileChange) -> usize {
    let known = file.new.as_ref().or(file.old.as_ref());
    known.map_or_else(|| file.lines().map(|line| line.text.len() + 1).sum(), |text| text.len())
}

impl<'a> Plan<'a> {
    /// `room_for` says how much fits in a request beside the briefs of these reviewers.
    pub fn new(
        files: TriagedFiles<'a>,
        depth: Depth,
        library: &Library,
        room_for: impl FnOnce(&[Reviewer]) -> PromptBudget,
    ) -> Result<Self> {
        let tier = if depth.mode == Mode::Thorough { Tier::Full } else { tier::of(&files) };
        let is_inert = |file: &&FileChange| FileClass::of(&file.path).is_inert();
        let data_only = !files.kept.is_empty() && files.kept.iter().all(is_inert);
        let (roster, reserve) = roster::choose(library, &depth, tier, data_only)?;
        let room = room_for(&roster);
        let (mode, ruled, chunks) = (depth.mode, depth.ruled, Vec::new());
        let mut plan = Self { files, mode, tier, data_only, roster, reserve, ruled, room, chunks };
        let is_read = |file: &&FileChange| plan.roster.iter().any(|one| plan.gives(one, file));
        let (read, unread): (Vec<_>, Vec<_>) = plan.files.kept.iter().copied().partition(is_read);
        plan.files
            .skipped
            .extend(unread.iter().map(|file| (file.path.clone(), SkipReason::NoReviewer)));
        plan.chunks = chunk::by_class(&read, room.diff);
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
        chunk::together(&self.files.kept, self.room.diff)
    }
}
