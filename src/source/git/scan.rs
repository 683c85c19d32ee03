//! Streams the lines that each of many commits adds, for the secret check.
//!
//! A line counts as added if no parent's version of the file has it there. That takes no real
//! diff, and a line that only moved was published, or is found, with an earlier commit.

use std::collections::HashSet;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use rayon::prelude::*;

use super::Repository;
use super::delta::{Delta, Item, join_path, path_text};
use super::objects::{Absent, Commit};
use crate::change::{Edit, FileChange, Hunk, LineKind, has_source_extension};
use crate::error::{Error, Result};
use crate::source::diff::{CONTEXT_LINES, Text};

/// Neighbouring commits share most of their objects, so a thread takes a run of them.
const RUN_COMMITS: usize = 256;

/// A file that a commit has and none of its parents do.
struct Novel {
    path: BString,
    item: Item,
    /// What each parent has at that path.
    earlier: Vec<Option<Item>>,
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
        let read = self.commit_reader()?;
        let with_parents = |name: &str| -> Result<(Commit, Vec<Option<ObjectId>>)> {
            let unknown = |_| Error::new("unknown_revision", format!("`{name}` is no commit id"));
            let commit = read(name.parse().map_err(unknown)?)?;
            let trees = commit.parents.iter().map(|&id| Ok(Some(read(id)?.tree)));
            let trees = trees.collect::<Result<_>>()?;
            Ok((commit, trees))
        };
        let mut fetched = Ok(());
        if !self.promisor_remotes().is_empty() {
            let compared = commits.iter().filter_map(|name| with_parents(name).ok()).flat_map(
                |(commit, parents)| {
                    let parents = if parents.is_empty() { vec![None] } else { parents };
                    parents
                        .into_iter()
                        .filter_map(move |old| self.compare_trees(old, Some(commit.tree), b"").ok())
                },
            );
            fetched = self
                .fetch_missing(compared.flatten().flat_map(|it| it.blobs().collect::<Vec<_>>()));
        }
        let scan = |name: &String| {
            let (commit, parents) = with_parents(name)?;
            self.scan_commit(commit.tree, &parents, &|file| visit(name, file))
        };
        let runs = commits.par_chunks(RUN_COMMITS).with_max_len(1);
        let outcome = runs.flat_map_iter(|run| run.iter().map(scan)).reduce(|| Ok(()), Result::and);
        outcome.map_err(|error| fetched.err().unwrap_or(error))
    }

    fn scan_commit(
        &self,
        tree: ObjectId,
        parents: &[Option<ObjectId>],
        visit: &(dyn Fn(&FileChange) + Sync),
    ) -> Result<()> {
        let parents = if parents.is_empty() { &[None] } else { parents };
        let mut files = self.novel_files(tree, parents)?;
        for (side, &parent) in parents.iter().enumerate() {
            if parent.is_some() && files.iter().any(|file| file.earlier[side].is_none()) {
                self.follow_renames(
                    &mut files,
                    side,
                    &self.compare_trees(parent, Some(tree), b"")?,
                );
            }
        }
        let scan = |file: &Novel| self.added_lines(file).map(|found| found.iter().for_each(visit));
        files.par_iter().with_min_len(16).map(scan).reduce(|| Ok(()), Result::and)
    }

    /// A folder that is the same in any one parent is not opened, which makes merges cheap.
    fn novel_files(&self, tree: ObjectId, parents: &[Option<ObjectId>]) -> Result<Vec<Novel>> {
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
                    files.push(Novel { path, item, earlier });
                }
            }
        }
        files.sort_unstable_by(|one, other| one.path.cmp(&other.path));
        Ok(files)
    }

    fn follow_renames(&self, files: &mut [Novel], side: usize, deltas: &[Delta]) {
        for pair in self.pair_renames(deltas).iter().filter(|pair| pair.old_path.is_some()) {
            if let Ok(at) = files.binary_search_by(|file| file.path.cmp(&pair.delta.path)) {
                files[at].earlier[side] = pair.delta.old;
            }
        }
    }

    fn added_lines(&self, file: &Novel) -> Result<Option<FileChange>> {
        if file.earlier.iter().flatten().any(|old| old.id == file.item.id) {
            return Ok(None);
        }
        let path = path_text(&file.path);
        let text = |item: Item| match self.contents(item) {
            Ok(bytes) => Ok(Text::decode(bytes, has_source_extension(&path))),
            Err(Absent::Huge) => Ok(None),
            Err(Absent::Unreadable(why)) => {
                Err(Error::new("missing_object", format!("cannot read {path}: {why}")))
            }
        };
        let Some(new) = text(file.item)? else { return Ok(None) };
        let mut added: Option<Vec<usize>> = None;
        for old in &file.earlier {
            let old = old.map(text).transpose()?.flatten().unwrap_or_default();
            let mut lines = lines_not_in(old.bytes(), new.bytes());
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

/// The lines of `new`, counted from 0, that the changed stretch of `old` does not have.
fn lines_not_in(old: &[u8], new: &[u8]) -> Vec<usize> {
    let same = shared_length(old.chunks(64), new.chunks(64));
    let start = new[..same].rfind_byte(b'\n').map_or(0, |newline| newline + 1);
    let (old_rest, new_rest) = (&old[start..], &new[start..]);
    let same = shared_length(old_rest.rchunks(64), new_rest.rchunks(64));
    let tail =
        new_rest[new_rest.len() - same..].find_byte(b'\n').map_or(0, |newline| same - newline - 1);

    let known: HashSet<&[u8]> = old_rest[..old_rest.len() - tail].lines().collect();
    let first = memchr::memchr_iter(b'\n', &new[..start]).count();
    let lines = new_rest[..new_rest.len() - tail].lines().zip(first..);
    lines.filter(|(line, _)| !known.contains(line)).map(|(_, number)| number).collect()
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
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(8),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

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
