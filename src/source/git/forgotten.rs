//! Points out uncommitted work that a change leaves out.

use std::collections::{BTreeMap, BTreeSet};

use gix::bstr::{BString, ByteSlice};

use super::Repository;
use super::delta::{Delta, path_bytes, path_text, split_path};
use super::pathspec::Pathspecs;
use super::resolved::{LocalWork, Resolved};
use crate::change::Change;
use crate::error::{Notice, Result};
use crate::phrase::{count, some_of};

const NAMES_SHOWN: usize = 5;

#[derive(Default)]
pub struct Forgotten {
    /// Untracked files in folders that the change touches.
    pub untracked: Vec<String>,
    pub notices: Vec<Notice>,
}

impl Repository {
    /// Nothing, unless the change is of what is checked out. A failure is only a notice.
    pub fn forgotten(&self, resolved: &Resolved, change: &Change) -> Forgotten {
        if resolved.local_work == LocalWork::Elsewhere || self.work_dir().is_none() {
            return Forgotten::default();
        }
        self.find_forgotten(resolved, change).unwrap_or_else(|error| {
            let message = format!("Could not look for forgotten files: {error}");
            Forgotten {
                untracked: Vec::new(),
                notices: vec![Notice::new("status_failed", message)],
            }
        })
    }

    fn find_forgotten(&self, resolved: &Resolved, change: &Change) -> Result<Forgotten> {
        let mut notices = Vec::new();
        let unmerged = self.unmerged()?;
        if !unmerged.is_empty() {
            let message = format!(
                "There are unresolved merge conflicts in {}. Resolve them, then `git add` the files.",
                listed(&unmerged)
            );
            notices.push(Notice::new("unresolved_merges", message));
        }
        let (mut modified, mut untracked) = self.left_out(resolved)?;
        // Whoever names paths leaves the rest out on purpose.
        let paths: Vec<_> = resolved.paths.iter().map(String::as_str).collect();
        let mut named = Pathspecs::new(self, &paths)?;
        modified.retain(|path| named.matches(path));
        untracked.retain(|path| named.matches(path));
        let left_out = modified.len() + untracked.len();

        let names: Vec<_> =
            change.files.iter().flat_map(|file| file.names()).map(path_bytes).collect();
        let touched: BTreeSet<_> = names.iter().map(|path| split_path(path).0).collect();
        let index = self.index()?;
        modified.retain(|path| touched.contains(split_path(path).0));
        untracked.retain(|path| is_beside(path, &touched, &index));
        let groups = [(&untracked, "untracked"), (&modified, "modified")];
        let named: Vec<_> = groups
            .iter()
            .filter(|(paths, _)| !paths.is_empty())
            .map(|(paths, state)| format!("{} ({state})", listed(paths)))
            .collect();
        if !named.is_empty() {
            let message = format!(
                "Did you forget these? They are in folders that the change touches, but not in the \
                 change: {}.",
                named.join("; ")
            );
            notices.push(Notice::new("forgotten_files", message));
        }
        if left_out > 0 {
            let flag = if resolved.commits.is_empty() { "--uncommitted" } else { "--worktree" };
            let files = count(left_out, "uncommitted file");
            let message = format!(
                "{files} left out of this review. `git review {flag}` includes uncommitted work."
            );
            notices.push(Notice::new("uncommitted_left_out", message));
        }
        Ok(Forgotten { untracked: untracked.iter().map(|path| path_text(path)).collect(), notices })
    }

    /// The modified and the untracked files that the change does not hold as they are on disk.
    fn left_out(&self, resolved: &Resolved) -> Result<(Vec<BString>, Vec<BString>)> {
        let status = self.status()?;
        let included: BTreeMap<_, _> =
            resolved.overlay.iter().filter_map(|it| Some((&it.path, it.new?.id))).collect();
        // A file that is reviewed whole was read from disk.
        let is_included =
            |edit: &&Delta| edit.new.is_some_and(|item| included.get(&edit.path) == Some(&item.id));
        let untracked =
            status.untracked.iter().filter(|path| !included.contains_key(path)).cloned();
        let modified = match resolved.local_work {
            LocalWork::Head => status
                .edits
                .iter()
                .filter(|edit| !is_included(edit))
                .map(|delta| delta.path.clone())
                .collect(),
            LocalWork::Index => status.unstaged.clone(),
            LocalWork::WorkTree | LocalWork::Elsewhere => Vec::new(),
        };
        Ok((modified, untracked.collect()))
    }
}

/// In a touched folder, or in a wholly new folder inside one. New folders in the root are too
/// often scratch space to count.
fn is_beside(path: &[u8], touched: &BTreeSet<&[u8]>, index: &gix::index::State) -> bool {
    let mut folder = split_path(path).0;
    while !touched.contains(folder) {
        let is_tracked = index.prefixed_entries([folder, b"/"].concat().as_bstr()).is_some();
        folder = split_path(folder).0;
        if is_tracked || folder.is_empty() {
            return false;
        }
    }
    true
}

fn listed(paths: &[BString]) -> String {
    some_of(&Vec::from_iter(paths.iter().map(|path| path_text(path))), NAMES_SHOWN)
}
