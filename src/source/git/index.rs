//! What is staged.

use std::collections::BTreeMap;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use gix::index::entry::{Flags, Stage};
use gix::index::extension::Tree as CachedTree;
use gix::index::{Entry, State};

use super::delta::{Delta, Item, join_path, path_bytes};
use super::{Repository, unreadable};
use crate::error::Result;

impl Repository {
    /// Whether a file, by its path from the root, is in the index.
    pub fn is_tracked(&self, path: &str) -> bool {
        let (path, Ok(index)) = (path_bytes(path), self.index()) else { return false };
        // A sparse index holds a folder that is off the disk as one entry, whose path ends in `/`.
        let in_sparse_folder = |slash: usize| {
            let (folder, rest) = path.split_at(slash + 1);
            self.item_at(Some(index.entry_by_path(folder.as_bstr())?.id), rest)
        };
        index.entry_range(path.as_ref()).is_some()
            || path.find_iter("/").find_map(in_sparse_folder).is_some()
    }

    /// Whether an ignore rule matches a path from the root. A folder that does not exist yet is
    /// written with a `/` at its end.
    pub fn is_ignored(&self, path: &str) -> bool {
        let (Some(root), Ok(index)) = (self.work_dir(), self.index()) else { return false };
        let path = path_bytes(path);
        let mode = root.join(path.to_path_lossy()).is_dir().then_some(gix::index::entry::Mode::DIR);
        self.with(|git| {
            git.excludes(&index, None, Default::default()).is_ok_and(|mut rules| {
                rules.at_entry(path.as_bstr(), mode).is_ok_and(|entry| entry.is_excluded())
            })
        })
    }

    pub(super) fn index(&self) -> Result<gix::worktree::Index> {
        self.with(gix::Repository::index_or_empty).map_err(unreadable)
    }

    /// From the commit that is checked out to the index, sorted by path.
    pub(super) fn staged(&self) -> Result<Vec<Delta>> {
        let (index, tree) = (self.index()?, self.head_tree()?);
        let mut comparison = Comparison { repository: self, index: &index, deltas: Vec::new() };
        comparison.folder(b"", tree, index.entries(), index.tree())?;
        comparison.deltas.sort_unstable_by(|one, other| one.path.cmp(&other.path));
        Ok(comparison.deltas)
    }

    /// The paths whose merge is unresolved.
    pub(super) fn unmerged(&self) -> Result<Vec<BString>> {
        let index = self.index()?;
        let entries = index.entries().iter().filter(|entry| entry.stage() != Stage::Unconflicted);
        let mut paths: Vec<BString> = entries.map(|entry| entry.path(&index).into()).collect();
        paths.dedup();
        Ok(paths)
    }
}

/// What one path's entries stage. `git add -N` stages nothing, and a conflict leaves our side.
pub fn staged_item(entries: &[Entry]) -> Option<Item> {
    let counts = |entry: &&Entry| {
        matches!(entry.stage(), Stage::Unconflicted | Stage::Ours)
            && !entry.flags.contains(Flags::INTENT_TO_ADD)
    };
    entries.iter().find(counts).map(item_of)
}

fn item_of(entry: &Entry) -> Item {
    Item::new(entry.mode.bits(), entry.id)
}

struct Comparison<'a> {
    repository: &'a Repository,
    index: &'a State,
    deltas: Vec<Delta>,
}

impl Comparison<'_> {
    /// Compares `tree` with the index's `entries` under `folder`. Where the index remembers that
    /// they make that very tree, there is nothing to read.
    fn folder(
        &mut self,
        folder: &[u8],
        tree: Option<ObjectId>,
        mut entries: &[Entry],
        cached: Option<&CachedTree>,
    ) -> Result<()> {
        if cached.is_some_and(|cached| cached.num_entries.is_some() && Some(cached.id) == tree) {
            return Ok(());
        }
        let committed = self.repository.entries(tree)?.into_iter();
        let mut committed: BTreeMap<_, _> =
            committed.map(|(name, item)| ((name, item.is_folder()), item)).collect();
        let name_starts = if folder.is_empty() { 0 } else { folder.len() + 1 };
        let key = |entry: &Entry| {
            let rest = &entry.path(self.index)[name_starts..];
            let slash = rest.find_byte(b'/');
            (BString::from(&rest[..slash.unwrap_or(rest.len())]), slash.is_some())
        };
        let mut groups = Vec::new();
        while let Some(first) = entries.first().map(key) {
            let length = entries.partition_point(|entry| key(entry) == first);
            groups.push((first, &entries[..length]));
            entries = &entries[length..];
        }
        for (key, group) in groups {
            let (old, (name, is_folder)) = (committed.remove(&key), key);
            let path = join_path(folder, &name);
            if is_folder && group[0].path(self.index).len() > path.len() + 1 {
                let children = cached.map_or(&[][..], |cached| &cached.children);
                let cached = children.iter().find(|child| child.name[..] == name[..]);
                self.folder(&path, old.map(|item| item.id), group, cached)?;
            } else {
                self.record(path, old, staged_item(group))?;
            }
        }
        let mut deleted = committed.into_iter();
        deleted
            .try_for_each(|((name, _), old)| self.record(join_path(folder, &name), Some(old), None))
    }

    fn record(&mut self, path: BString, old: Option<Item>, new: Option<Item>) -> Result<()> {
        if old.or(new).is_some_and(Item::is_folder) {
            let (old, new) = (old.map(|item| item.id), new.map(|item| item.id));
            self.deltas.extend(self.repository.compare_trees(old, new, &path)?);
        } else if old != new {
            self.deltas.push(Delta { path, old, new });
        }
        Ok(())
    }
}
