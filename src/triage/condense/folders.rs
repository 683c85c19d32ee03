//! Sums up many unchanged renames, or many deleted files, by folder.
//!
//! Either can break an import, so the generalist hears of them. One file stands for the others of
//! its folder and says so in its header, which a finding can quote.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Condensed;
use crate::change::{Edit, FileChange, file_name, folder_of};
use crate::phrase::some_of;
use crate::triage::SkipReason;

/// Up to this many are shown one by one.
const MAX_SINGLE_FILES: usize = 30;
/// So many folders get a file of their own, which keeps them within one request.
const MAX_SHOWN_FOLDERS: usize = 12;
/// So many more get a line.
const MAX_LISTED_FOLDERS: usize = 30;
const NAMES_PER_FOLDER: usize = 8;

pub fn sum_up(files: &mut [Condensed]) {
    sum_up_by(files, SkipReason::UnchangedRename, |file| {
        let (from, to) = moved_folders(file.old_path.as_deref()?, &file.path);
        file.is_unchanged_rename().then(|| format!("renamed without an edit from {from}/ to {to}/"))
    });
    sum_up_by(files, SkipReason::Deleted, |file| {
        (file.edit == Edit::Deleted).then(|| format!("deleted from {}/", folder_or_dot(&file.path)))
    });
}

/// `fate` says what happened to a file of this kind, in the same words for a whole folder.
fn sum_up_by(
    files: &mut [Condensed],
    reason: SkipReason,
    fate: impl Fn(&FileChange) -> Option<String>,
) {
    let mut groups: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (index, it) in files.iter().enumerate().filter(|(_, it)| it.skipped.is_none()) {
        if let Some(fate) = fate(&it.file) {
            groups.entry(fate).or_default().push(index);
        }
    }
    if groups.values().map(Vec::len).sum::<usize>() <= MAX_SINGLE_FILES {
        return;
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, members)| Reverse(members.len()));
    let mut unlisted = 0;
    for (rank, (fate, members)) in groups.iter().enumerate() {
        let has_own_file = rank < MAX_SHOWN_FOLDERS;
        let others = &members[usize::from(has_own_file)..];
        others.iter().for_each(|&index| files[index].skipped = Some(reason));
        if rank >= MAX_SHOWN_FOLDERS + MAX_LISTED_FOLDERS {
            unlisted += others.len();
        } else if !others.is_empty() {
            let names: Vec<_> = others.iter().map(|&it| file_name(&files[it].file.path)).collect();
            let note = format!("also {fate}: {}", some_of(&names, NAMES_PER_FOLDER));
            let shown = if has_own_file { members[0] } else { groups[0].1[0] };
            files[shown].file.notes.push(note);
        }
    }
    if unlisted > 0 {
        let note = format!("and the same for {unlisted} files in other folders");
        files[groups[0].1[0]].file.notes.push(note);
    }
}

/// The outermost folders that moved: `a/x/y.py` to `b/c/x/y.py` is `a` to `b/c`.
fn moved_folders<'a>(old_path: &'a str, path: &'a str) -> (&'a str, &'a str) {
    let (mut from, mut to) = (folder_or_dot(old_path), folder_or_dot(path));
    while from != to && file_name(from) == file_name(to) {
        (from, to) = (folder_or_dot(from), folder_or_dot(to));
    }
    (from, to)
}

fn folder_or_dot(path: &str) -> &str {
    if path.contains('/') { folder_of(path) } else { "." }
}
