//! Fetches both sides of each file and compares them, as p4's own diffs leave out added files.

use std::path::Path;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::bytes::Regex;

use super::program::{P4, TaggedRecord};
use super::workspace::FileLocation;
use crate::change::{Content, Edit, FileChange, decode, has_source_extension};
use crate::source::diff;

/// Where the new side of a changelist's files is.
pub enum ChangelistState {
    Open,
    /// With the changelist's number.
    Shelved(String),
    Submitted,
}

/// A file as `opened` or `describe` lists it.
pub struct ChangelistFile {
    pub depot: String,
    /// `//workspace/path`
    pub client: Option<String>,
    action: String,
    revision: u32,
    file_type: String,
    moved_from: Option<String>,
}

impl ChangelistFile {
    /// `number` ends each field's name, where one record lists many files.
    pub fn of(record: &TaggedRecord, number: &str) -> Option<Self> {
        let field = |name: &str| record.get(&format!("{name}{number}")).map(str::to_owned);
        let action = field("action").unwrap_or_default();
        Some(Self {
            depot: field("depotFile")?,
            client: field("clientFile"),
            revision: field("rev").and_then(|rev| rev.parse().ok()).unwrap_or(0),
            file_type: field("type").unwrap_or_default(),
            moved_from: if action == "move/add" {
                field("movedFile").or(field("fromFile"))
            } else {
                None
            },
            action,
        })
    }

    fn edit(&self) -> Edit {
        match self.action.as_str() {
            "add" | "branch" | "import" | "move/add" => Edit::Added,
            "delete" | "move/delete" | "purge" => Edit::Deleted,
            _ => Edit::Modified,
        }
    }

    fn content(&self, path: &str) -> Content {
        let is = |kind: &str| self.file_type.contains(kind);
        if is("symlink") {
            Content::Symlink
        } else if (is("binary") || is("apple") || is("resource")) && !has_source_extension(path) {
            Content::Binary
        } else {
            Content::Text
        }
    }

    /// The type is such as `text+kx`, or by its older name `ktext` or `kxtext`.
    fn has_keywords(&self) -> bool {
        let modifiers = self.file_type.split_once('+').map_or("", |(_, modifiers)| modifiers);
        self.file_type.starts_with('k') || modifiers.contains('k')
    }

    fn before(&self, p4: &P4, state: &ChangelistState) -> Result<Vec<u8>, String> {
        let revision =
            self.revision.saturating_sub(u32::from(matches!(state, ChangelistState::Submitted)));
        p4.print(&format!("{}#{revision}", self.depot), self.has_keywords())
            .map_err(|error| error.message)
    }

    fn after(
        &self,
        p4: &P4,
        state: &ChangelistState,
        location: &FileLocation,
    ) -> Result<Vec<u8>, String> {
        let revision = match (state, &location.local) {
            (ChangelistState::Open, Some(local)) => {
                return on_disk(local).map_err(|e| format!("cannot read {}: {e}", local.display()));
            }
            (ChangelistState::Open, None) => {
                return Err("`p4 where` cannot say where it is on disk".into());
            }
            (ChangelistState::Shelved(changelist), _) => format!("{}@={changelist}", self.depot),
            (ChangelistState::Submitted, _) => format!("{}#{}", self.depot, self.revision),
        };
        p4.print(&revision, self.has_keywords()).map_err(|error| error.message)
    }
}

/// `locations` runs parallel to `opened`. The two halves of a move become one renamed file.
pub fn load(
    p4: &P4,
    state: &ChangelistState,
    opened: &[ChangelistFile],
    locations: &[FileLocation],
) -> Vec<FileChange> {
    let source_of = |file: &ChangelistFile| {
        let depot = file.moved_from.as_ref()?;
        opened.iter().position(|other| other.depot == *depot && other.edit() == Edit::Deleted)
    };
    let sources: Vec<Option<usize>> = opened.iter().map(source_of).collect();
    let load_one = |n: usize| {
        let (this, location) = (&opened[n], &locations[n]);
        let mut file = FileChange {
            old_path: sources[n].map(|source| locations[source].path.clone()),
            edit: if sources[n].is_some() { Edit::Modified } else { this.edit() },
            content: this.content(&location.path),
            ..FileChange::from_texts(&location.path, None, None, Vec::new())
        };
        if file.content != Content::Binary {
            let earlier = &opened[sources[n].unwrap_or(n)];
            let old = (file.edit != Edit::Added).then(|| earlier.before(p4, state));
            let new = (file.edit != Edit::Deleted).then(|| this.after(p4, state, location));
            match (old.transpose(), new.transpose()) {
                // A file on disk has them expanded, whatever `p4 print` is told.
                (Ok(old), Ok(new)) if this.has_keywords() => {
                    compare(&mut file, old.map(collapse_keywords), new.map(collapse_keywords));
                }
                (Ok(old), Ok(new)) => compare(&mut file, old, new),
                (Err(reason), _) | (_, Err(reason)) => file.content = Content::Unreadable(reason),
            }
        }
        file
    };
    let kept = (0..opened.len()).into_par_iter().filter(|n| !sources.contains(&Some(*n)));
    kept.map(load_one).collect()
}

/// Turns `$Id: //depot/a.c#3 $` back into `$Id$`, which is what the server stores.
fn collapse_keywords(text: Vec<u8>) -> Vec<u8> {
    static EXPANDED: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let names = "Id|Header|Author|Change|File|Revision|Date(?:UTC|Time|TimeUTC|TimeTZ)?";
        Regex::new(&format!(r"(?-u)\$({names}):[^$\n]*\$")).ok()
    });
    let Some(expanded) = EXPANDED.as_ref() else { return text };
    expanded.replace_all(&text, b"$$${1}$$".as_slice()).into_owned()
}

fn compare(file: &mut FileChange, old: Option<Vec<u8>>, new: Option<Vec<u8>>) {
    let is_link = file.content == Content::Symlink;
    // Line endings on disk are the workspace's choice, and no part of the change.
    let text = |bytes| {
        let text = decode(bytes, has_source_extension(&file.path))?.replace("\r\n", "\n");
        Some(if is_link { text.trim_end_matches('\n').to_owned() } else { text })
    };
    match [old, new].map(|side| side.map(text)) {
        [Some(None), _] | [_, Some(None)] => file.content = Content::Binary,
        [old, new] => {
            let [old, new] = [old.flatten(), new.flatten()];
            file.hunks = diff(old.as_deref().unwrap_or(""), new.as_deref().unwrap_or("")).into();
            (file.old, file.new) = (old.map(Into::into), new.map(Into::into));
        }
    }
}

/// A link is its target's name, and is never followed.
fn on_disk(path: &Path) -> std::io::Result<Vec<u8>> {
    match std::fs::read_link(path) {
        Ok(target) => Ok(target.into_os_string().into_encoded_bytes()),
        Err(_) => std::fs::read(path),
    }
}
