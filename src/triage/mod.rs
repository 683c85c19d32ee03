//! Decides what is read, by whom and in which pieces.

mod budget;
pub mod chunk;
mod condense;
mod files;
mod filter;
mod generated;
mod part;
mod roster;
mod tier;

use std::collections::BTreeSet;

pub use budget::PromptBudget;
pub use condense::CLIPPED;
pub use files::{TriagedFiles, sort};
pub use filter::SkipReason;
pub use part::Part;
pub use roster::{GENERALIST, Mode, RosterRequest};
pub use tier::is_sensitive;

use crate::briefs::{Library, Material, Reviewer, Tier};
use crate::change::{FileChange, FileClass};
use crate::digest::digest;
use crate::error::Result;
use crate::finding::Finding;
use crate::syntax;

/// What a review will do.
pub struct ReviewPlan {
    pub files: TriagedFiles,
    /// Those of all kept files, in order.
    pub parts: Vec<Part>,
    /// The same for two changes that have the same parts.
    pub digest: String,
    pub mode: Mode,
    pub tier: Tier,
    /// Every file is flat data, prose or an inert asset.
    pub data_only: bool,
    pub roster: Vec<Reviewer>,
    /// Those that a critical candidate would start.
    pub reserve: Vec<Reviewer>,
    /// The files that a convention or a rule covers.
    ruled: BTreeSet<String>,
    pub budget: PromptBudget,
}

impl ReviewPlan {
    /// `budget_for` says how much fits in a request beside the briefs of these reviewers.
    pub fn new(
        files: TriagedFiles,
        request: RosterRequest,
        library: &Library,
        budget_for: impl FnOnce(&[Reviewer]) -> PromptBudget,
    ) -> Result<Self> {
        let tier = if request.mode == Mode::Thorough { Tier::Full } else { tier::of(&files) };
        let is_inert = |file: &FileChange| FileClass::of(&file.path).is_inert();
        let data_only = !files.kept.is_empty() && files.kept.iter().all(is_inert);
        let (roster, reserve) = roster::choose(library, &request, tier, data_only)?;
        let mut plan = Self {
            budget: budget_for(&roster),
            files,
            parts: Vec::new(),
            digest: String::new(),
            mode: request.mode,
            tier,
            data_only,
            roster,
            reserve,
            ruled: request.ruled,
        };
        for file in std::mem::take(&mut plan.files.kept) {
            if plan.roster.iter().any(|reviewer| plan.gives(reviewer, &file)) {
                plan.files.kept.push(file);
            } else {
                plan.files.skipped.insert(file.path, SkipReason::NoReviewer);
            }
        }
        Ok(plan)
    }

    /// A step of its own, as it parses every file, and only a model needs parts.
    pub fn with_parts(mut self) -> Self {
        self.parts = part::split(&self.files.kept, self.budget.part());
        self.digest = digest(self.parts.iter().flat_map(|it| [&self.file_of(it).path, &it.digest]));
        self
    }

    /// Whether the file is one for this reviewer. Beside the generalist, a specialist is not woken
    /// for a file that holds nothing of its field.
    pub fn gives(&self, reviewer: &Reviewer, file: &FileChange) -> bool {
        let has_generalist = self.roster.iter().any(|one| one.name == GENERALIST);
        let is_specialist =
            has_generalist && reviewer.name != GENERALIST && reviewer.tier.is_some();
        let is_idle = || {
            self.files.is_light(&file.path)
                || !reviewer.files.contains(&FileClass::Docs) && changes_only_comments(file)
        };
        reviewer.files.contains(&FileClass::of(&file.path))
            && (!reviewer.is_only_for(Material::Conventions) || self.ruled.contains(&file.path))
            && !(is_specialist && is_idle())
    }

    pub fn file_of(&self, part: &Part) -> &FileChange {
        &self.files.kept[part.file]
    }

    /// The index of the part nearest to a finding, if its file is kept.
    pub fn part_at(&self, finding: &Finding) -> Option<usize> {
        let file = self.files.kept.iter().position(|file| file.path == finding.path)?;
        let line = finding.removed_at.or(finding.lines.map(|lines| lines.start)).unwrap_or(0);
        let first = self.parts.partition_point(|part| part.file < file);
        let own = (first..self.parts.len()).take_while(|&at| self.parts[at].file == file);
        own.min_by_key(|&at| self.parts[at].distance_to(line))
    }

    /// The files of a chunk, each with no more of its diff than the chunk has.
    pub fn view(&self, chunk: &[usize]) -> Vec<FileChange> {
        let parts: Vec<&Part> = chunk.iter().map(|&at| &self.parts[at]).collect();
        let by_file = parts.chunk_by(|a, b| a.file == b.file);
        by_file.map(|parts| part::view(self.file_of(parts[0]), parts)).collect()
    }
}

fn changes_only_comments(file: &FileChange) -> bool {
    let mut changed = file.changed_lines();
    !file.hunks.is_empty()
        && changed.all(|line| line.text.trim().is_empty() || syntax::is_comment(&line.text))
}
