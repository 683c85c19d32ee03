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

use std::sync::Arc;

pub(super) use overlay::Overlay;

use super::Repository;
use crate::change::{
    Change, Content, Edit, FileChange, MemorySnapshot, Scope, ScopeKind, Side, Snapshot, decode,
    has_source_extension,
};
use crate::error::{Error, Notice, Result};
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
    let text = decode(bytes, true).unwrap_or_default();
    let patch = parse::parse(&text).map_err(|fault| fault.in_patch(name))?;
    let sections = series::combine(patch.sections).map_err(|fault| fault.in_patch(name))?;
    let copied: Vec<String> = sections.iter().filter_map(Section::copied_from).collect();
    let mut files: Vec<FileChange> = sections.into_iter().map(|s| file_of(s, &*tree)).collect();
    files.sort_by(|a, b| a.path.cmp(&b.path));
    // An empty patch is also what a failed command in a pipe leaves.
    let empty =
        files.is_empty().then(|| Notice::new("empty_patch", format!("{name} holds no change")));
    Ok(Change {
        scope: Scope::new(ScopeKind::Patch, label(name, patch.messages.len())),
        notices: empty.or_else(|| hunks_only(&files).filter(|_| has_tree)).into_iter().collect(),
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
struct Fault {
    line: usize,
    problem: String,
    hint: &'static str,
}

impl Fault {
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
        path: section.path,
        edit: section.edit,
        mode_change: section.old_mode.zip(section.new_mode).filter(|(old, new)| old != new),
        content,
        old: None,
        new: None,
        hunks: section.hunks,
        generated_by_attribute: false,
    };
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
    let mut partial = files.iter().filter(is_partial);
    let first = &partial.next()?.path;
    let others = match partial.count() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    let message = format!(
        "the patch does not apply here to {first}{others}, so reviewers see only its hunks"
    );
    Some(Notice::new("patch_does_not_apply", message))
}
