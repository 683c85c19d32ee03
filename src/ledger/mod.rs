//! What earlier reviews confirmed, and what became of it. Nothing here touches a model or the disk.
//!
//! Findings belong to code. The [`Ledger`] serves every branch, and [`Earlier`] finds its entries
//! and the dismissals again in one change. A review ends in a [`LedgerUpdate`] that names single
//! findings, so runs that overlap do not undo each other's work.

mod dismissal;
mod earlier;
mod ids;
mod locate;
mod reviewed;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub use dismissal::{Audience, Dismissal, Dismissed};
pub use earlier::{Earlier, ReviewedCode};
pub use locate::{is_in_diff, relocate, relocate_among};
pub use reviewed::ReviewedLines;

use crate::change::{FileChange, Line, LineKind, Scope, ScopeKind};
use crate::digest::digest;
use crate::finding::{Finding, Severity, State};

/// Every review looks for each entry in its change, so their number is bounded.
const MAX_ENTRIES: usize = 2_000;
/// How many changes an entry remembers being confirmed in, and how many being cleared in.
const MAX_OCCASIONS: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    /// The one confirmed longest ago comes first.
    entries: Vec<LedgerEntry>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct LedgerEntry {
    finding: Finding,
    /// The branch on which it was last reported.
    branch: Option<String>,
    /// [`Occasion::work`] at that time.
    work: String,
    /// It quotes lines that the change only showed, and did not add or remove.
    quotes_context: bool,
    /// Digests of changes.
    confirmed_in: Vec<String>,
    /// Digests of changes, and lines of work, in which a validator no longer confirmed it.
    cleared_in: Vec<String>,
    /// Its code is gone from that work. Only a critical is kept then, as other commits may hold it.
    is_fixed: bool,
}

/// Which change a review is of, for the ledger.
#[derive(Clone, Debug, Default)]
pub struct Occasion {
    branch: Option<String>,
    /// Names a line of work: see [`line_of_work`].
    work: String,
    /// From the changed lines alone, so that it survives an amend and a rebase.
    pub digest: String,
    /// A fix that is not committed may never be pushed.
    pub is_committed: bool,
}

/// What one review learned.
#[derive(Clone, Debug, Default)]
pub struct LedgerUpdate {
    occasion: Occasion,
    /// Each with whether it quotes unchanged lines only.
    reported: Vec<(Finding, bool)>,
    /// Ids.
    cleared: BTreeSet<String>,
    /// The findings whose code this review saw gone.
    pub fixed: Vec<Finding>,
}

/// The branch or, without one, what the change starts from, so that unrelated work is kept apart.
pub fn line_of_work(scope: &Scope) -> String {
    match (&scope.branch, &scope.base) {
        (Some(branch), _) => branch.clone(),
        // No branch has a space in its name.
        (None, base) => format!("from {}", base.as_ref().unwrap_or(&scope.label)),
    }
}

impl Occasion {
    fn new(scope: &Scope, files: &[&FileChange]) -> Self {
        let of_file = |file: &&FileChange| {
            let changed = file.changed_lines();
            let sign = |line: &Line| if line.kind == LineKind::Added { "+" } else { "-" };
            digest(changed.flat_map(|line| [sign(line), &line.text]).chain(file.names()))
        };
        Self {
            branch: scope.branch.clone(),
            work: line_of_work(scope),
            digest: digest(files.iter().map(of_file)),
            is_committed: !matches!(
                scope.kind,
                ScopeKind::Staged | ScopeKind::Uncommitted | ScopeKind::Worktree
            ),
        }
    }
}

impl LedgerEntry {
    /// A clearing holds for its line of work, except in a change that confirmed the finding.
    fn is_cleared_on(&self, occasion: &Occasion) -> bool {
        let is_cleared =
            [&occasion.digest, &occasion.work].iter().any(|it| self.cleared_in.contains(it));
        is_cleared && !self.confirmed_in.contains(&occasion.digest)
    }
}

impl Ledger {
    /// The findings that are neither fixed nor cleared, the latest first, each with its branch.
    pub fn open(&self) -> impl Iterator<Item = (Option<&str>, &Finding)> {
        let is_open =
            |entry: &&LedgerEntry| !entry.is_fixed && !entry.cleared_in.contains(&entry.work);
        let open = self.entries.iter().rev().filter(is_open);
        open.map(|entry| (entry.branch.as_deref(), &entry.finding))
    }

    /// Every finding that could still be reported, the latest first.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.entries.iter().rev().map(|entry| &entry.finding)
    }

    /// Takes in an open finding of a version 1 history, where each branch had its own. Of two
    /// with one id, the more severe counts, and else the one taken in later.
    pub fn import(&mut self, scope: Option<&Scope>, finding: Finding) {
        let occasion = Occasion {
            branch: scope.and_then(|scope| scope.branch.clone()),
            work: scope.map(line_of_work).unwrap_or_default(),
            ..Occasion::default()
        };
        let is_milder = |entry: &LedgerEntry| {
            entry.finding.id == finding.id && entry.finding.severity > finding.severity
        };
        if !self.entries.iter().any(is_milder) {
            self.confirm(&finding, false, &occasion);
        }
    }

    pub fn apply(&mut self, update: &LedgerUpdate) {
        let occasion = &update.occasion;
        for entry in &mut self.entries {
            if update.cleared.contains(&entry.finding.id) {
                entry.confirmed_in.retain(|digest| *digest != occasion.digest);
                add_bounded(&mut entry.cleared_in, &occasion.digest);
                if occasion.is_committed {
                    add_bounded(&mut entry.cleared_in, &occasion.work);
                }
            }
            entry.is_fixed |= update.fixed.iter().any(|fixed| fixed.id == entry.finding.id);
        }
        self.entries.retain(|entry| !entry.is_fixed || can_block(&entry.finding));
        for (finding, quotes_context) in &update.reported {
            self.confirm(finding, *quotes_context, occasion);
        }
        self.evict();
    }

    fn confirm(&mut self, finding: &Finding, quotes_context: bool, occasion: &Occasion) {
        let known = self.entries.iter().position(|entry| entry.finding.id == finding.id);
        let mut entry = known.map(|at| self.entries.remove(at)).unwrap_or_default();
        // A run that began before a worse confirmation knows nothing of it, and cannot lower it.
        if finding.state == State::Standing || finding.severity >= entry.finding.severity {
            entry.finding = finding.clone();
            entry.quotes_context = quotes_context;
        }
        entry.cleared_in.retain(|it| *it != occasion.digest);
        if occasion.is_committed {
            entry.cleared_in.retain(|it| *it != occasion.work);
        }
        add_bounded(&mut entry.confirmed_in, &occasion.digest);
        let (branch, work) = (occasion.branch.clone(), occasion.work.clone());
        self.entries.push(LedgerEntry { branch, work, is_fixed: false, ..entry });
    }

    /// Drops the oldest of what cannot block, then of what was fixed, and only then of the rest.
    fn evict(&mut self) {
        while self.entries.len() > MAX_ENTRIES {
            let worth = |entry: &LedgerEntry| (can_block(&entry.finding), !entry.is_fixed);
            let least = (0..self.entries.len()).min_by_key(|&at| worth(&self.entries[at]));
            self.entries.remove(least.unwrap_or(0));
        }
    }
}

/// A built-in check finds the same again without the ledger.
fn can_block(finding: &Finding) -> bool {
    finding.severity == Severity::Critical && !finding.is_built_in()
}

fn add_bounded(list: &mut Vec<String>, item: &str) {
    list.retain(|known| known != item);
    list.push(item.to_owned());
    list.drain(..list.len().saturating_sub(MAX_OCCASIONS));
}
