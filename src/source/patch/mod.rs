//! Turns a unified diff, or a series of mails that hold them, into a change.

mod apply;
mod foreign;
mod mail;
mod names;
mod overlay;
mod parse;
mod section;
mod series;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
pub(super) use overlay::Overlay;

use super::{Repository, undecodable_notice};
use crate::change::{
    Change, Content, Edit, FileChange, Line, LineKind, MemorySnapshot, Scope, ScopeKind, Side,
    Snapshot, has_source_extension,
};
use crate::error::{Error, Notice, Result};
use crate::phrase::some_of;
use section::Section;

/// `name` is what to call the patch in messages. Where it applies to the repository's work tree,
/// or already has been applied, the files are whole; elsewhere they have hunks only.
pub fn change(bytes: Vec<u8>, name: &str, repository: Option<&Repository>) -> Result<Change> {
    match repository {
        Some(repository) => {
            let change = change_to(Some(repository.tracked_files()?), bytes, name)?;
            Ok(Change { policy: repository.user_copy(), ..change })
        }
        None => change_to(None, bytes, name),
    }
}

/// Like [`change`], for any files or none, and with an empty policy.
pub fn change_to(tree: Option<Arc<dyn Snapshot>>, bytes: Vec<u8>, name: &str) -> Result<Change> {
    let nothing: Arc<dyn Snapshot> = Arc::new(MemorySnapshot::default());
    let has_tree = tree.is_some();
    let tree = tree.unwrap_or_else(|| nothing.clone());
    let read = |encoding: &'static Encoding| {
        let mut patch = parse::parse(&encoding.decode(&bytes).0)?;
        patch.sections = series::combine(patch.sections)?;
        Ok::<_, PatchError>(patch)
    };
    let patch = read(UTF_8).map_err(|error| error.in_patch(name))?;
    let mut sections = patch.sections;
    // A patch has each file's lines in that file's encoding, so it is read once for each.
    let encodings: Vec<_> = sections.iter().map(|section| tree.encoding(&section.path)).collect();
    let others = encodings.iter().filter(|it| **it != UTF_8 && it.is_ascii_compatible());
    for encoding in others.collect::<HashSet<_>>() {
        for again in read(encoding).map_err(|error| error.in_patch(name))?.sections {
            let index = sections.iter().position(|section| section.line == again.line);
            if let Some(index) = index.filter(|&index| encodings[index] == *encoding) {
                sections[index] = again;
            }
        }
    }
    let copied: Vec<String> = sections.iter().filter_map(Section::copied_from).collect();
    let mut files: Vec<FileChange> = sections.into_iter().map(|s| file_of(s, &*tree)).collect();
    files.sort_by(|a, b| a.path.cmp(&b.path));
    let mut notices = Vec::from_iter(undecodable_notice(&files));
    if files.is_empty() {
        // An empty patch is also what a failed command in a pipe leaves.
        notices.push(Notice::new("empty_patch", format!("{name} holds no change")));
    } else if has_tree {
        notices.extend(hunks_only(&files));
    }
    Ok(Change {
        scope: Scope::new(ScopeKind::Patch, label(name, patch.messages.len())),
        notices,
        snapshot: Arc::new(Overlay::new(tree, &files, &copied)),
        policy: nothing,
        files,
        messages: patch.messages,
        description: patch.preamble,
    })
}

/// The change's policy with the change undone, for a checkout that may already have it applied.
pub fn policy_before(change: &Change) -> Arc<dyn Snapshot> {
    Arc::new(Overlay::undoing(change.policy.clone(), &change.files))
}

/// What is wrong with a patch, and at which of its lines.
#[derive(Debug, PartialEq)]
struct PatchError {
    line: usize,
    problem: String,
    hint: &'static str,
}

impl PatchError {
    fn new(line: usize, problem: impl Into<String>) -> Self {
        let hint = "make the patch again, as with `git diff > change.patch`, and do not edit it";
        Self { line, problem: problem.into(), hint }
    }

    fn hint(self, hint: &'static str) -> Self {
        Self { hint, ..self }
    }

    fn in_patch(self, name: &str) -> Error {
        Error::new("bad_patch", format!("{name}, line {}: {}", self.line, self.problem))
            .hint(self.hint)
    }
}

fn label(name: &str, messages: usize) -> String {
    match messages {
        0 | 1 => format!("patch from {name}"),
        count => format!("series of {count} patches from {name}"),
    }
}

fn file_of(section: Section, tree: &dyn Snapshot) -> FileChange {
    let content = match section.content() {
        Content::Binary if has_source_extension(&section.path) => Content::Unreadable(
            "the patch has no text for it; make the patch with `git diff --text`".into(),
        ),
        content => content,
    };
    let mut file = FileChange {
        old_path: section.old_path.filter(|old| *old != section.path),
        edit: section.edit,
        mode_change: section.old_mode.zip(section.new_mode).filter(|(old, new)| old != new),
        content,
        ..FileChange::from_texts(&section.path, None, None, section.hunks)
    };
    let is_undecodable = |line: &Line| line.text.contains(char::REPLACEMENT_CHARACTER);
    let has_undecodable_bytes = file.lines_of(LineKind::Added).any(is_undecodable);
    file.has_undecodable_bytes = has_undecodable_bytes;
    let whole = |side| Some(Arc::from(apply::text_of(&file.hunks, side)));
    match (&file.content, file.edit) {
        (Content::Text | Content::Symlink, Edit::Added) => file.new = whole(Side::New),
        (Content::Text | Content::Symlink, Edit::Deleted) => file.old = whole(Side::Old),
        (Content::Text, _) => apply::complete(&mut file, section.has_loose_name, tree),
        _ => {}
    }
    file
}

fn hunks_only(files: &[FileChange]) -> Option<Notice> {
    let is_partial = |file: &&FileChange| {
        file.content == Content::Text && file.edit == Edit::Modified && file.new.is_none()
    };
    let paths: Vec<&str> = files.iter().filter(is_partial).map(|it| it.path.as_str()).collect();
    let message = format!(
        "The patch does not apply to your copy of {}, so reviewers see only the lines in the patch.",
        some_of(&paths, 1)
    );
    (!paths.is_empty()).then(|| Notice::new("patch_does_not_apply", message))
}
