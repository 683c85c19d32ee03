//! Pairs deleted files with added ones, as `git diff -M` does.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::ops::ControlFlow;

use gix::bstr::BString;
use gix::diff::rewrites::tracker::{self, ChangeKind, visit};
use gix::diff::{Rewrites, blob, rewrites::Tracker};
use gix::objs::tree::{EntryKind, EntryMode};
use gix::objs::{Data, Find, FindHeader, Header, Kind};
use gix::oid;
use gix::worktree::{Stack, stack};

use super::Repository;
use super::delta::{Delta, Item};

/// A delta whose old side was at `old_path`, if it has one.
pub struct Paired {
    pub old_path: Option<BString>,
    pub delta: Delta,
}

impl Repository {
    /// In the order of `deltas`, without those that became the old side of a rename.
    pub(super) fn pair_renames(&self, deltas: &[Delta]) -> Vec<Paired> {
        let unpaired = |delta: &Delta| Paired { old_path: None, delta: delta.clone() };
        let mut pairs: BTreeMap<_, _> = deltas.iter().map(unpaired).enumerate().collect();
        for (from, to) in self.renames(deltas) {
            if let Some((Paired { delta: source, .. }, pair)) =
                pairs.remove(&from).zip(pairs.get_mut(&to))
            {
                (pair.old_path, pair.delta.old) = (Some(source.path), source.old);
            }
        }
        pairs.into_values().collect()
    }

    /// The index of each deleted file that was renamed, and of the file that it became.
    fn renames(&self, deltas: &[Delta]) -> Vec<(usize, usize)> {
        let mut renames = Vec::new();
        let Some(deleted) = deltas.iter().filter(|it| it.new.is_none()).find_map(|it| it.old)
        else {
            return renames;
        };
        let mut tracker = Tracker::new(Rewrites { track_empty: true, ..Rewrites::default() });
        for (index, delta) in deltas.iter().enumerate() {
            let (kind, item) = match (delta.old, delta.new) {
                (Some(old), None) => (ChangeKind::Deletion, old),
                (None, Some(new)) => (ChangeKind::Addition, new),
                _ => continue,
            };
            tracker.try_push_change(RenameCandidate { index, kind, item }, delta.path.as_ref());
        }
        // The tracker fails only if it cannot read a blob, and `Blobs` always gives one.
        let _ = tracker.emit(
            |to, from: Option<visit::Source<'_, RenameCandidate>>| {
                renames.extend(from.map(|from| (from.change.index, to.change.index)));
                ControlFlow::Continue(())
            },
            &mut default_diff_settings(deleted.id.kind()),
            &Blobs(self),
            |_| Ok::<_, Infallible>(()),
            tracker::Context::default(),
        );
        renames
    }
}

/// Without the user's attributes and diff drivers, so that everyone gets the same pairs.
fn default_diff_settings(hash: gix::hash::Kind) -> blob::Platform {
    let filters =
        gix::filter::plumbing::Pipeline::new(Default::default(), hash, Default::default());
    let pipeline = blob::Pipeline::new(Default::default(), filters, Vec::new(), Default::default());
    let no_attributes = stack::State::AttributesStack(stack::state::Attributes::new(
        Default::default(),
        None,
        stack::state::attributes::Source::IdMapping,
        Default::default(),
    ));
    let attributes = Stack::new("", no_attributes, Default::default(), Vec::new(), Vec::new());
    blob::Platform::new(Default::default(), pipeline, blob::pipeline::Mode::ToGit, attributes)
}

#[derive(Clone)]
struct RenameCandidate {
    /// Among the deltas.
    index: usize,
    kind: ChangeKind,
    item: Item,
}

impl tracker::Change for RenameCandidate {
    fn id(&self) -> Option<&oid> {
        Some(&self.item.id)
    }

    fn kind(&self) -> ChangeKind {
        self.kind
    }

    fn entry_mode(&self) -> EntryMode {
        EntryMode::from(match self.item.mode {
            Item::LINK => EntryKind::Link,
            Item::SUBMODULE => EntryKind::Commit,
            _ => EntryKind::Blob,
        })
    }
}

/// Stored and uncommitted files alike. One that is missing or too large reads as its own id, and
/// so is similar to no other.
struct Blobs<'a>(&'a Repository);

impl Find for Blobs<'_> {
    fn try_find<'a>(&self, id: &oid, buffer: &'a mut Vec<u8>) -> gix::Result<Option<Data<'a>>> {
        let contents = self.0.contents(Item::new(Item::FILE, id.to_owned()));
        *buffer = contents.unwrap_or_else(|_| id.to_string().into_bytes());
        Ok(Some(Data { kind: Kind::Blob, object_hash: id.kind(), data: buffer }))
    }
}

impl FindHeader for Blobs<'_> {
    fn try_header(&self, id: &oid) -> gix::Result<Option<Header>> {
        Ok(Some(Header { kind: Kind::Blob, size: self.0.size_of(id.to_owned()).unwrap_or(0) }))
    }
}
