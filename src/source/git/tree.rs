//! Looks into trees and compares them. `None` stands for the empty tree.

use std::cmp::Ordering;

use gix::ObjectId;
use gix::bstr::BString;
use gix::objs::TreeRefIter;
use gix::objs::tree::EntryRef;

use super::delta::{Delta, Item, join_path};
use super::{Repository, unreadable};
use crate::error::Result;

impl Repository {
    /// What a tree holds directly, by name.
    pub(super) fn entries(&self, tree: Option<ObjectId>) -> Result<Vec<(BString, Item)>> {
        let entries = self.differing_entries(None, tree)?.into_iter();
        Ok(entries.filter_map(|entry| Some((entry.path, entry.new?))).collect())
    }

    /// What is at `path`, which is empty for the tree itself. No link is followed.
    pub(super) fn item_at(&self, tree: Option<ObjectId>, path: &[u8]) -> Option<Item> {
        let mut item = Item::new(Item::FOLDER, tree?);
        if path.is_empty() {
            return Some(item);
        }
        for name in path.split(|&byte| byte == b'/') {
            if !item.is_folder() {
                return None;
            }
            let bytes = self.object_on_demand(item.id).ok()?;
            let mut entries = TreeRefIter::from_bytes(&bytes, item.id.kind()).map_while(Result::ok);
            item = entries.find(|entry| entry.filename == name).map(item_of)?;
        }
        Some(item)
    }

    /// Every file that differs between two trees, as if they stood at `folder`.
    pub(super) fn compare_trees(
        &self,
        old: Option<ObjectId>,
        new: Option<ObjectId>,
        folder: &[u8],
    ) -> Result<Vec<Delta>> {
        let mut deltas = Vec::new();
        let mut pending = vec![(BString::from(folder), old, new)];
        while let Some((folder, old, new)) = pending.pop() {
            for Delta { path, old, new } in self.differing_entries(old, new)? {
                let path = join_path(&folder, &path);
                if old.or(new).is_some_and(Item::is_folder) {
                    pending.push((path, old.map(|item| item.id), new.map(|item| item.id)));
                } else {
                    deltas.push(Delta { path, old, new });
                }
            }
        }
        deltas.sort_unstable_by(|one, other| one.path.cmp(&other.path));
        Ok(deltas)
    }

    /// The names that differ directly in two trees. A file and a folder of one name count as two.
    pub(super) fn differing_entries(
        &self,
        old: Option<ObjectId>,
        new: Option<ObjectId>,
    ) -> Result<Vec<Delta>> {
        let hash = match old.or(new) {
            Some(id) if old != new => id.kind(),
            _ => return Ok(Vec::new()),
        };
        let read = |id: Option<_>| id.map_or(Ok(Vec::new()), |id| self.object_on_demand(id));
        let (old, new) = (read(old)?, read(new)?);
        let (mut old, mut new) = (old.as_slice(), new.as_slice());
        let mut deltas = Vec::new();
        while !(old.is_empty() && new.is_empty()) {
            let (after, new_rest) = first_entry(new, hash)?;
            let whole_entry = &new[..new.len() - new_rest.len()];
            if after.is_some()
                && let Some(old_rest) = old.strip_prefix(whole_entry)
            {
                (old, new) = (old_rest, new_rest);
                continue;
            }
            let (before, old_rest) = first_entry(old, hash)?;
            let order = match (&before, &after) {
                (Some(before), Some(after)) => before.cmp(after),
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            let mut delta = Delta { path: BString::default(), old: None, new: None };
            if let Some(entry) = before
                && order.is_le()
            {
                (delta.path, delta.old, old) =
                    (entry.filename.into(), Some(item_of(entry)), old_rest);
            }
            if let Some(entry) = after
                && order.is_ge()
            {
                (delta.path, delta.new, new) =
                    (entry.filename.into(), Some(item_of(entry)), new_rest);
            }
            deltas.push(delta);
        }
        deltas.retain(|delta| delta.old != delta.new);
        Ok(deltas)
    }
}

/// The entry at the start of a tree's bytes, and the bytes after it.
fn first_entry(bytes: &[u8], hash: gix::hash::Kind) -> Result<(Option<EntryRef<'_>>, &[u8])> {
    let mut entries = TreeRefIter::from_bytes(bytes, hash);
    Ok((entries.next().transpose().map_err(unreadable)?, entries.remaining_bytes()))
}

fn item_of(entry: EntryRef<'_>) -> Item {
    Item::new(entry.mode.value().into(), entry.oid.to_owned())
}
