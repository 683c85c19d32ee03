//! Reads the files of a resolved change.

use std::sync::Arc;

use encoding_rs::UTF_8;
use rayon::prelude::*;

use super::Repository;
use super::attributes::Attributes;
use super::delta::{Delta, Item, path_text};
use super::objects::Absent;
use super::rename::Paired;
use super::resolved::Resolved;
use super::snapshot::TreeSnapshot;
use crate::change::{Change, Content, Edit, FileChange, has_source_extension};
use crate::error::{Notice, Result};
use crate::source::diff::Text;
use crate::source::undecodable_notice;

impl Repository {
    pub fn load(&self, resolved: &Resolved) -> Result<Change> {
        let Resolved { deltas, whole, policy, .. } = resolved;
        let mut notices = resolved.notices.clone();
        if let Err(error) = self.fetch_missing(deltas.iter().chain(whole).flat_map(Delta::blobs)) {
            let message =
                format!("Some changed files could not be fetched into this partial clone: {error}");
            notices.push(Notice::new("partial_clone", message));
        }
        let mut pairs = self.pair_renames(deltas);
        let changed = pairs.len();
        pairs.extend(whole.iter().map(|delta| Paired { old_path: None, delta: delta.clone() }));
        let paths: Vec<_> = pairs.iter().map(|pair| pair.delta.path.as_slice()).collect();
        let attributes = self.attributes(&**policy, &paths)?;
        let mut files: Vec<_> =
            pairs.par_iter().zip(attributes).map(|(pair, it)| self.file(pair, it)).collect();
        files[changed..].iter_mut().for_each(|file| file.edit = Edit::Whole);
        files.sort_by(|one, other| one.path.cmp(&other.path));
        notices.extend(undecodable_notice(&files));

        let messages = resolved.commits.iter().rev().map(|&commit| self.message(commit));
        let snapshot = TreeSnapshot::new(self, resolved.tree, &resolved.overlay);
        Ok(Change {
            scope: resolved.scope.clone(),
            files,
            messages: messages.collect::<Result<_>>()?,
            description: None,
            snapshot: Arc::new(snapshot.decoded_by(policy.clone())),
            policy: policy.clone(),
            notices,
        })
    }

    pub(super) fn file(&self, pair: &Paired, attributes: Attributes) -> FileChange {
        let Delta { path, old, new } = &pair.delta;
        let modes = old.zip(*new).map(|(old, new)| (old.mode, new.mode));
        let exists = |side: &Option<Item>| side.map(|_| "");
        let mut file = FileChange {
            old_path: pair.old_path.as_ref().map(|path| path_text(path)),
            mode_change: modes.filter(|(old, new)| old != new),
            generated_by_attribute: attributes.is_generated,
            old: None,
            new: None,
            ..FileChange::from_texts(&path_text(path), exists(old), exists(new), Vec::new())
        };
        let is_text =
            if file.names().any(has_source_extension) { Some(true) } else { attributes.is_text };
        let is_marked_binary =
            is_text == Some(false) && new.or(*old).is_some_and(|it| it.is_file());
        let text = |side: Option<Item>| {
            let Some(item) = side else { return Ok(Text::default()) };
            let encoding = attributes.encoding.unwrap_or(UTF_8);
            match self.contents(item) {
                Ok(bytes) => {
                    Text::decode_as(bytes, encoding, is_text == Some(true)).ok_or(Content::Binary)
                }
                Err(Absent::Huge) => Err(Content::TooLarge),
                Err(Absent::Unreadable(reason)) => Err(Content::Unreadable(reason)),
            }
        };
        let texts = text(*new).and_then(|new_text| match text(*old) {
            // Text that takes the place of what cannot be compared is reviewed as all new.
            Err(Content::Binary | Content::TooLarge) if new.is_some() => {
                Ok((Text::default(), new_text))
            }
            old_text => Ok((old_text?, new_text)),
        });
        let is_edited = old.map(|item| item.id) != new.map(|item| item.id);
        match (texts, *new) {
            (Ok((old_text, new_text)), _) => {
                file.content = content(*old, *new);
                file.hunks = old_text.hunks_to(&new_text).into();
                file.has_undecodable_bytes = is_edited && new_text.has_undecodable_bytes;
                if is_edited && file.edit == Edit::Modified && file.hunks.is_empty() {
                    file.notes.push("its bytes changed, but they decode to the same text".into());
                }
                file.old = old.map(|_| old_text.decoded.into());
                file.new = new.map(|_| new_text.decoded.into());
            }
            (Err(Content::TooLarge), Some(new)) if is_edited => {
                match self.large_file(&file.path, *old, new) {
                    Ok(large) => (file.content, file.hunks) = (large.content, large.hunks),
                    Err(error) => file.content = Content::Unreadable(error.message),
                }
            }
            // Deleting or renaming a large file adds no line that anyone would have to read.
            (Err(Content::TooLarge), _) => {}
            (Err(content), _) => file.content = content,
        }
        // Its lines stay, for the built-in checks.
        if is_marked_binary && !matches!(file.content, Content::Unreadable(_)) {
            file.content = Content::Binary;
        }
        file
    }
}

/// A file that gave way to a link or a submodule, or the reverse, has real lines to review.
fn content(old: Option<Item>, new: Option<Item>) -> Content {
    let is_only = |mode| old.iter().chain(&new).all(|item| item.mode == mode);
    if is_only(Item::SUBMODULE) {
        Content::Submodule
    } else if new.or(old).is_some_and(|item| item.mode == Item::LINK) {
        Content::Symlink
    } else {
        Content::Text
    }
}
