//! Reads what a push publishes, for the secret check: messages, and the lines that each commit adds.
//!
//! A line counts as added if no parent's version of the file has it there. That takes no real
//! diff, and a line that only moved was published, or is found, with an earlier commit.

use std::cell::Cell;
use std::sync::OnceLock;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use gix::diff::blob::Interner;
use rayon::prelude::*;

use super::Repository;
use super::attributes::Attributes;
use super::delta::{Delta, Item, join_path, path_bytes, path_text};
use super::objects::{Absent, Commit};
use crate::change::{Edit, FileChange, Hunk, LineKind, decode, has_source_extension};
use crate::error::{Error, Result};
use crate::source::diff::{CONTEXT_LINES, Text};

/// Bounds the memory that the list of files to read takes.
const BATCH_COMMITS: usize = 16_384;
/// Neighbours share most of their objects, so a thread takes a run of commits, or of files.
const RUN_LENGTH: usize = 256;

/// A version of a file that a commit has and none of its parents do.
struct NewVersion {
    path: BString,
    item: Item,
    /// What each parent has at that path.
    earlier: Vec<Option<Item>>,
}

/// A commit's tree, and its parents' trees. A root commit has the empty one.
struct Trees {
    own: ObjectId,
    parents: Vec<Option<ObjectId>>,
}

impl Repository {
    /// Calls `visit` from several threads, in no order, with each commit's id and each text file
    /// to which it adds lines. The files have their new text, and hunks without removed lines.
    /// Whatever cannot be read is an error once all the rest has been visited.
    pub fn scan_commits(
        &self,
        commits: &[String],
        visit: &(dyn Fn(&str, &FileChange) + Sync),
    ) -> Result<()> {
        let failure = OnceLock::new();
        let fail = |error| drop(failure.set(error));
        let read = self.commit_reader()?;
        for batch in commits.chunks(BATCH_COMMITS) {
            let batch: Vec<_> = (batch.par_iter().with_min_len(RUN_LENGTH))
                .filter_map(|name| Some((name, trees_of(name, &read).map_err(fail).ok()?)))
                .collect();
            self.fetch_missing(batch.iter().flat_map(|(_, trees)| self.changed_blobs(trees)))
                .unwrap_or_else(fail);
            let mut files: Vec<_> = (batch.par_iter().with_min_len(RUN_LENGTH))
                .flat_map_iter(|(name, trees)| {
                    let files = self.files_of(trees).map_err(fail).unwrap_or_default();
                    files.into_iter().map(move |file| (name, file))
                })
                .collect();
            // A pack stores one version of a file as a change to the next. Read in that order,
            // each costs one step and not a whole chain.
            files.sort_by(|(_, one), (_, other)| one.path.cmp(&other.path));
            files.par_chunks(RUN_LENGTH).with_max_len(1).for_each(|run| {
                let mut last = None;
                for (name, file) in run {
                    match self.added_lines(file, &mut last) {
                        Ok(Some(file)) => visit(name, &file),
                        Ok(None) => {}
                        Err(error) => fail(error),
                    }
                }
            });
        }
        failure.into_inner().map_or(Ok(()), Err)
    }

    /// A commit's real diff against its first parent, which costs far more than its scan.
    /// Nothing for a root commit.
    pub fn diff_of(&self, commit: &str) -> Result<Vec<FileChange>> {
        let Trees { own, parents } = trees_of(commit, self.commit_reader()?)?;
        let Some(parent) = parents[0] else { return Ok(Vec::new()) };
        let pairs = self.pair_renames(&self.compare_trees(Some(parent), Some(own), b"")?);
        Ok(pairs.par_iter().map(|pair| self.file(pair, Attributes::default())).collect())
    }

    /// Calls `visit` from several threads with each commit's id and message. A commit that cannot
    /// be read is left to [`Self::scan_commits`] to report.
    pub fn scan_messages(&self, commits: &[String], visit: &(dyn Fn(&str, &str) + Sync)) {
        commits.par_iter().with_min_len(RUN_LENGTH).for_each(|name| {
            if let Some(message) = name.parse().ok().and_then(|id| self.message(id).ok()) {
                visit(name, &message);
            }
        });
    }

    /// If `id` is an annotated tag, its message and those of the tags that it leads through.
    pub fn tag_messages(&self, id: &str) -> Vec<String> {
        let mut messages = Vec::new();
        let mut next = id.parse::<ObjectId>().ok();
        while let Some((message, target)) = next.and_then(|id| self.annotated_tag(id)) {
            messages.push(message);
            next = Some(target);
        }
        messages
    }

    /// Its message, and what it points to.
    fn annotated_tag(&self, id: ObjectId) -> Option<(String, ObjectId)> {
        self.with(|git| {
            if id.kind() != git.object_hash() {
                return None;
            }
            let object = git.find_tag(id).ok()?;
            let tag = object.decode().ok()?;
            Some((tag.message.to_str_lossy().into_owned(), tag.target()))
        })
    }

    /// The text at `tip` of the file that `commit` has at `path`, even if it was renamed since.
    pub fn later_text(&self, commit: &str, path: &str, tip: &str) -> Option<String> {
        let tree =
            |name: &str| Some(self.commit(self.peel_to_commit(name.parse().ok()?)?).ok()?.tree);
        let (earlier, later, bytes) = (tree(commit)?, tree(tip)?, path_bytes(path));
        let item = self.item_at(Some(later), &bytes).or_else(|| {
            let pairs =
                self.pair_renames(&self.compare_trees(Some(earlier), Some(later), b"").ok()?);
            pairs.iter().find(|pair| pair.old_path.as_ref() == Some(&bytes))?.delta.new
        })?;
        decode(self.contents(item).ok()?, has_source_extension(path))
    }

    fn changed_blobs(&self, trees: &Trees) -> Vec<ObjectId> {
        let compare =
            |&parent| self.compare_trees(parent, Some(trees.own), b"").unwrap_or_default();
        let deltas: Vec<_> = trees.parents.iter().flat_map(compare).collect();
        deltas.iter().flat_map(Delta::blobs).collect()
    }

    fn files_of(&self, Trees { own, parents }: &Trees) -> Result<Vec<NewVersion>> {
        let mut files = self.new_versions(*own, parents)?;
        for (side, &parent) in parents.iter().enumerate() {
            if parent.is_some() && files.iter().any(|file| file.earlier[side].is_none()) {
                self.follow_renames(
                    &mut files,
                    side,
                    &self.compare_trees(parent, Some(*own), b"")?,
                );
            }
        }
        files.retain(|file| file.earlier.iter().flatten().all(|old| old.id != file.item.id));
        Ok(files)
    }

    /// A folder that is the same in any one parent is not opened, which makes merges cheap.
    fn new_versions(
        &self,
        tree: ObjectId,
        parents: &[Option<ObjectId>],
    ) -> Result<Vec<NewVersion>> {
        let mut files = Vec::new();
        let mut pending = vec![(BString::default(), tree, parents.to_vec())];
        while let Some((folder, tree, parents)) = pending.pop() {
            let mut sides = Vec::new();
            for parent in parents {
                let mut entries = self.differing_entries(parent, Some(tree))?;
                entries.retain(|entry| entry.new.is_some());
                entries.sort_by(|one, other| one.path.cmp(&other.path));
                sides.push(entries);
            }
            for Delta { path: name, new, .. } in &sides[0] {
                let old = |side: &Vec<Delta>| {
                    side.binary_search_by(|it| it.path.cmp(name)).ok().map(|at| side[at].old)
                };
                let earlier: Option<Vec<_>> = sides.iter().map(old).collect();
                let Some((item, earlier)) = new.zip(earlier) else { continue };
                let path = join_path(&folder, name);
                if item.is_folder() {
                    pending.push((
                        path,
                        item.id,
                        earlier.iter().map(|it| it.map(|it| it.id)).collect(),
                    ));
                } else if item.is_blob() {
                    files.push(NewVersion { path, item, earlier });
                }
            }
        }
        files.sort_unstable_by(|one, other| one.path.cmp(&other.path));
        Ok(files)
    }

    fn follow_renames(&self, files: &mut [NewVersion], side: usize, deltas: &[Delta]) {
        for pair in self.pair_renames(deltas).iter().filter(|pair| pair.old_path.is_some()) {
            if let Ok(at) = files.binary_search_by(|file| file.path.cmp(&pair.delta.path)) {
                files[at].earlier[side] = pair.delta.old;
            }
        }
    }

    /// `last` holds the older version that was read last, which is often the next newer one.
    fn added_lines(
        &self,
        file: &NewVersion,
        last: &mut Option<(ObjectId, Text)>,
    ) -> Result<Option<FileChange>> {
        let path = path_text(&file.path);
        let is_huge = Cell::new(false);
        let text = |item: Item| match self.contents(item) {
            Ok(bytes) => Ok(Text::decode(bytes, has_source_extension(&path))),
            Err(Absent::Huge) => {
                is_huge.set(true);
                Ok(None)
            }
            Err(Absent::Unreadable(why)) => {
                Err(Error::new("missing_object", format!("cannot read {path}: {why}")))
            }
        };
        let new = match last.take() {
            Some((id, text)) if id == file.item.id => Some(text),
            _ => text(file.item)?,
        };
        if is_huge.get() {
            return self.large_file(&path, file.earlier[0], file.item).map(Some);
        }
        let Some(new) = new else { return Ok(None) };
        let mut added: Option<Vec<usize>> = None;
        for old in &file.earlier {
            *last = old.map(|old| Ok(text(old)?.map(|text| (old.id, text)))).transpose()?.flatten();
            let old = last.as_ref().map_or(&[][..], |(_, text)| text.bytes());
            let mut lines = lines_not_in(old, new.bytes());
            lines.retain(|line| {
                added.as_ref().is_none_or(|so_far| so_far.binary_search(line).is_ok())
            });
            added = Some(lines);
        }
        let hunks = hunks_of(&added.unwrap_or_default(), &new.decoded);
        let is_new = file.earlier.iter().all(Option::is_none);
        Ok((!hunks.is_empty()).then(|| FileChange {
            edit: if is_new { Edit::Added } else { Edit::Modified },
            ..FileChange::from_texts(&path, None, Some(&new.decoded), hunks)
        }))
    }
}

fn trees_of(name: &str, read: impl Fn(ObjectId) -> Result<Commit>) -> Result<Trees> {
    let unknown = |_| Error::new("unknown_revision", format!("`{name}` is no commit id"));
    let commit = read(name.parse().map_err(unknown)?)?;
    let parents = commit.parents.iter().map(|&id| Ok(Some(read(id)?.tree)));
    let parents: Vec<_> = parents.collect::<Result<_>>()?;
    Ok(Trees { own: commit.tree, parents: if parents.is_empty() { vec![None] } else { parents } })
}

/// The lines of `new`, counted from 0, that the changed stretch of `old` does not have.
fn lines_not_in(old: &[u8], new: &[u8]) -> Vec<usize> {
    let same = shared_length(old.chunks(64), new.chunks(64));
    let start = new[..same].rfind_byte(b'\n').map_or(0, |newline| newline + 1);
    let (old_rest, new_rest) = (&old[start..], &new[start..]);
    let same = shared_length(old_rest.rchunks(64), new_rest.rchunks(64));
    let tail =
        new_rest[new_rest.len() - same..].find_byte(b'\n').map_or(0, |newline| same - newline - 1);

    let mut known = Interner::new((old_rest.len() - tail) / 32);
    old_rest[..old_rest.len() - tail].lines().for_each(|line| _ = known.intern(line));
    let old_lines = known.num_tokens();
    let first = memchr::memchr_iter(b'\n', &new[..start]).count();
    let lines = new_rest[..new_rest.len() - tail].lines().zip(first..);
    lines.filter(|&(line, _)| known.intern(line).0 >= old_lines).map(|(_, number)| number).collect()
}

/// How many bytes lie in the equal blocks with which both begin.
fn shared_length<'a>(
    one: impl Iterator<Item = &'a [u8]>,
    other: impl Iterator<Item = &'a [u8]>,
) -> usize {
    one.zip(other).take_while(|(one, other)| one == other).map(|(block, _)| block.len()).sum()
}

/// A private key shows only with its header, which may be among the lines around.
fn hunks_of(added: &[usize], text: &str) -> Vec<Hunk> {
    let (mut lines, mut next) = (text.as_bytes().lines().enumerate(), 0);
    let hunk = |group: &[usize]| {
        let start = group[0].saturating_sub(CONTEXT_LINES);
        let end = group[group.len() - 1] + 1 + CONTEXT_LINES;
        let shown = lines.by_ref().skip(start - next).take(end - start).map(|(number, line)| {
            let is_added = group.binary_search(&number).is_ok();
            let kind = if is_added { LineKind::Added } else { LineKind::Context };
            (kind, line.to_str_lossy().into_owned())
        });
        next = end;
        Hunk::new(start + 1, start + 1, shown)
    };
    added.chunk_by(|one, other| other - one <= 2 * CONTEXT_LINES + 1).map(hunk).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn every_line_that_the_old_text_lacks_is_found_at_its_number(
            parts in prop::array::uniform4("([ab]{0,40}\r?\n){0,12}[ab]{0,70}"),
        ) {
            let [start, old, new, end] = parts;
            let (old, new) = (format!("{start}{old}{end}"), format!("{start}{new}{end}"));
            let hunks = hunks_of(&lines_not_in(old.as_bytes(), new.as_bytes()), &new);
            let shown: Vec<_> = hunks.iter().flat_map(|hunk| &hunk.lines).collect();
            for (text, number) in new.lines().zip(1..) {
                let line = shown.iter().find(|line| line.new == number);
                prop_assert!(line.is_none_or(|line| line.text == text));
                let is_added = line.is_some_and(|line| line.kind == LineKind::Added);
                prop_assert!(is_added || old.lines().any(|line| line == text));
            }
        }
    }
}
