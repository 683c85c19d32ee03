//! Clips embedded data and very long lines, and marks the place.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use super::{keep_lines, rewrite_texts};
use crate::change::{FileChange, Hunk, Line, LineKind};
use crate::digest::digest;
use crate::privacy::MASKED;

/// What the mark in the place of clipped text starts with.
pub const CLIPPED: &str = "[clipped:";
/// Longer than any name, hash or path.
const MIN_ENCODED_BYTES: usize = 256;
/// The start of encoded data often tells what it is.
const SHOWN_ENCODED_BYTES: usize = 24;
/// Base64 is wrapped at 64 or 76 columns. This many lines of it are more than a certificate.
const MIN_WRAPPED_LINES: usize = 40;
const MIN_WRAPPED_WIDTH: usize = 60;
/// People write paragraphs of up to about this length on one line.
const MAX_LINE_BYTES: usize = 4_000;
/// Of a longer line, this much is shown at its start, at its end, and on each side of an edit.
const SHOWN_BYTES: usize = 900;

pub fn encoded_data(file: &mut FileChange) {
    let mut is_clipped = drop_wrapped_data(file);
    if file.lines().any(|line| line.text.len() >= MIN_ENCODED_BYTES) {
        for line in file.lines_mut() {
            if let Cow::Owned(text) = without_encoded_data(&line.text) {
                (line.text, is_clipped) = (text, true);
            }
        }
    }
    if is_clipped {
        file.notes.push("encoded data, such as base64, is clipped".to_owned());
    }
    if is_clipped || has_line_over(file, MIN_ENCODED_BYTES) {
        rewrite_texts(file, without_encoded_data);
    }
}

/// Returns whether an added line was clipped.
pub fn long_lines(file: &mut FileChange) -> bool {
    let clips_added_line = file.lines_of(LineKind::Added).any(is_long);
    if file.lines().any(is_long) {
        file.notes.push("very long lines are clipped".to_owned());
        Arc::make_mut(&mut file.hunks).iter_mut().for_each(shorten_lines);
    }
    if has_line_over(file, MAX_LINE_BYTES) {
        rewrite_texts(file, |line| shortened(line, 0));
    }
    clips_added_line
}

fn shorten_lines(hunk: &mut Hunk) {
    for run in hunk.lines.chunk_by_mut(|one, next| one.is_changed() == next.is_changed()) {
        // An edited line is shown where it first differs from the one that it replaces.
        let (removed, added) =
            run.split_at_mut(run.partition_point(|it| it.kind == LineKind::Removed));
        for (old, new) in removed.iter_mut().zip(added) {
            let same = old.text.bytes().zip(new.text.bytes()).take_while(|(a, b)| a == b).count();
            for line in [old, new].into_iter().filter(|line| is_long(line)) {
                line.text = shortened(&line.text, same).into_owned();
            }
        }
        for line in run.iter_mut().filter(|line| is_long(line)) {
            line.text = shortened(&line.text, 0).into_owned();
        }
    }
}

fn is_long(line: &Line) -> bool {
    line.text.len() > MAX_LINE_BYTES
}

/// A line of so many bytes covers a whole block of half that, which rules out most texts quickly.
fn has_line_over(file: &FileChange, bytes: usize) -> bool {
    [&file.old, &file.new].into_iter().flatten().any(|text| {
        text.as_bytes().chunks_exact(bytes / 2).any(|block| !block.contains(&b'\n'))
            && text.lines().any(|line| line.len() >= bytes)
    })
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=_-".contains(&byte)
}

/// Rules out a row of dashes, a long number and a sum of names.
fn is_encoded(run: &[u8]) -> bool {
    let count = |is_one: fn(&u8) -> bool| run.iter().filter(|byte| is_one(byte)).count();
    count(u8::is_ascii_digit) > 0
        && count(u8::is_ascii_alphabetic) > 0
        && count(u8::is_ascii_punctuation) * 8 < run.len()
}

fn without_encoded_data(line: &str) -> Cow<'_, str> {
    if line.len() < MIN_ENCODED_BYTES {
        return line.into();
    }
    let (mut start, mut clipped) = (0, Vec::new());
    for run in line.as_bytes().split(|&byte| !is_base64(byte)) {
        if run.len() >= MIN_ENCODED_BYTES && is_encoded(run) {
            clipped.push(start + SHOWN_ENCODED_BYTES..start + run.len());
        }
        start += run.len() + 1;
    }
    without(line, clipped)
}

/// Keeps the first and the last of many lines of base64, and returns whether there were any.
fn drop_wrapped_data(file: &mut FileChange) -> bool {
    let is_data = |line: &Line| {
        let text = line.text.trim_matches([' ', '\t', '"', '\'', ',', '+', '\\']).as_bytes();
        text.len() >= MIN_WRAPPED_WIDTH
            && text.iter().all(|&byte| is_base64(byte))
            // A list of hashes or of paths has one case, or more punctuation.
            && text.iter().any(u8::is_ascii_uppercase)
            && text.iter().any(u8::is_ascii_lowercase)
            && text.iter().filter(|byte| byte.is_ascii_punctuation()).count() * 5 < text.len()
    };
    let is_same_block = |one: &Line, next: &Line| {
        one.kind == next.kind && one.text.len() == next.text.len() && is_data(one) && is_data(next)
    };
    let mut dropped = HashSet::new();
    for block in file.hunks.iter().flat_map(|hunk| hunk.lines.chunk_by(is_same_block)) {
        if block.len() >= MIN_WRAPPED_LINES {
            dropped.extend(block[1..block.len() - 1].iter().map(|line| (line.old, line.new)));
        }
    }
    if !dropped.is_empty() {
        keep_lines(file, |line| !dropped.contains(&(line.old, line.new)));
    }
    !dropped.is_empty()
}

/// A long line with only its start, its end, and what is around the byte `edit`.
fn shortened(line: &str, edit: usize) -> Cow<'_, str> {
    if line.len() <= MAX_LINE_BYTES {
        return line.into();
    }
    let end = line.len() - SHOWN_BYTES;
    let around = [edit.saturating_sub(SHOWN_BYTES), edit + SHOWN_BYTES];
    let [before, after] = around.map(|at| cut_near(line, at.clamp(SHOWN_BYTES, end)));
    let ranges = [cut_near(line, SHOWN_BYTES)..before, after..cut_near(line, end)];
    without(line, ranges.into_iter().filter(|range| !range.is_empty()).collect())
}

/// A place at or before `at` that is inside no character, and no `[masked:` or `[clipped:` mark.
fn cut_near(line: &str, at: usize) -> usize {
    const LONGEST_MARK: usize = 80;
    let at = line.floor_char_boundary(at);
    let from = line.floor_char_boundary(at.saturating_sub(LONGEST_MARK));
    let Some(bracket) = line[from..at].rfind(['[', ']']).map(|found| from + found) else {
        return at;
    };
    let is_mark = [MASKED, CLIPPED].iter().any(|mark| line[bracket..].starts_with(mark));
    if is_mark { bracket } else { at }
}

/// `line` with a mark for each of the `clipped` ranges. Its hash shows whether two are the same.
fn without(line: &str, clipped: Vec<Range<usize>>) -> Cow<'_, str> {
    if clipped.is_empty() {
        return line.into();
    }
    let (mut text, mut done) = (String::new(), 0);
    for range in clipped {
        let hash = digest([&line[range.clone()]]);
        text += &line[done..range.start];
        text += &format!("{CLIPPED} {} bytes, hash {}]", range.len(), &hash[..6]);
        done = range.end;
    }
    (text + &line[done..]).into()
}
