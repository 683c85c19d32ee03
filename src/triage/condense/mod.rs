//! Leaves out of a diff what no model need read.
//!
//! The result is a copy of the file that the rest of the review treats as the file itself. So its
//! lines keep their numbers, its `old` and `new` texts agree with its hunks, and its notes say
//! what was left out.

mod bulk;
mod clip;
mod deleted;
mod folders;
mod layout;
mod notebook;
#[cfg(test)]
mod tests;
mod tokens;

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

pub use clip::CLIPPED;

use super::SkipReason;
use crate::change::{Content, Edit, FileChange, Hunk, Line, Side};

pub struct Condensed {
    pub file: FileChange,
    pub reading: HowRead,
    pub skipped: Option<SkipReason>,
}

/// How a condensed file is read.
#[derive(Clone, Copy, Default)]
pub struct HowRead {
    /// Only the generalist sees it, and with no related code.
    pub is_light: bool,
    pub has_clipped_lines: bool,
    /// The bytes that count against `max_file_bytes`.
    pub size: usize,
}

/// Finding a reformatting takes parsing, which costs far more than all the rest.
pub fn file(original: &FileChange, may_parse: bool) -> Condensed {
    let (mut file, mut reading) = (original.clone(), HowRead::default());
    if file.content == Content::TooLarge {
        // Its hunks were for the built-in checks.
        (file.hunks, reading.size) = (Arc::default(), usize::MAX);
        return Condensed { file, reading, skipped: None };
    }
    if file.content == Content::Text && !file.hunks.is_empty() {
        let is_notebook = notebook::keep_cells(&mut file);
        if !is_notebook {
            layout::state_line_endings(&mut file);
        }
        if !is_notebook && may_parse {
            layout::state_reformatting(&mut file);
        }
        clip::encoded_data(&mut file);
        if file.edit != Edit::Deleted && !file.hunks.is_empty() {
            let shown = || file.lines().map(|line| line.text.len() + 1).sum();
            reading.size = file.new.as_ref().map_or_else(shown, |text| text.len());
        }
        // A notebook that is saved as one line has all its code there.
        if !is_notebook {
            reading.has_clipped_lines = clip::long_lines(&mut file);
        }
    }
    let is_only_stated = file.hunks.is_empty() && !original.hunks.is_empty();
    reading.is_light = file.edit == Edit::Deleted
        || file.is_unchanged_rename()
        || is_only_stated && file.mode_change.is_none();
    Condensed { file, reading, skipped: None }
}

/// What depends on how many files of a kind the change has.
pub fn across_files(files: &mut [Condensed]) {
    bulk::skip(files);
    deleted::shorten(files);
    folders::sum_up(files);
}

/// Whether the file counts toward `max_files`, however it is condensed.
pub fn always_counts(file: &FileChange) -> bool {
    file.old_path.is_none() && file.edit != Edit::Deleted && bulk::kind_of(file).is_none()
}

/// The bytes of the added and removed lines.
fn changed_bytes(file: &FileChange) -> usize {
    file.changed_lines().map(|line| line.text.len() + 1).sum()
}

/// Splits the hunks where a line is not kept, and drops the parts that hold no changed line.
fn keep_lines(file: &mut FileChange, mut is_kept: impl FnMut(&Line) -> bool) {
    let parts: Vec<&[Line]> = (file.hunks.iter())
        .flat_map(|hunk| hunk.lines.split(|line| !is_kept(line)).collect::<Vec<_>>())
        .filter(|part| part.iter().any(Line::is_changed))
        .collect();
    file.hunks = parts.into_iter().map(|part| Hunk { lines: part.to_vec() }).collect();
}

/// Makes the whole texts agree with the hunks. Lines outside them go through `edit`.
fn rewrite_texts(file: &mut FileChange, edit: impl Fn(&str) -> Cow<'_, str>) {
    let rewritten = |side| {
        let lines = file.hunks.iter().flat_map(|hunk| hunk.side(side));
        let shown: HashMap<usize, &Line> = lines.collect();
        let mut text = String::new();
        for (number, line) in (1..).zip(file.text(side)?.lines()) {
            match shown.get(&number) {
                Some(shown) => text.push_str(&shown.text),
                None => text.push_str(&edit(line)),
            }
            text.push('\n');
        }
        Some(Arc::from(text))
    };
    (file.old, file.new) = (rewritten(Side::Old), rewritten(Side::New));
}
