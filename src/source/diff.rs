//! Compares two texts line by line, as `git diff` does by default.

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8};
use gix::diff::blob::{self, Algorithm, InternedInput};

use crate::change::{Hunk, LineKind, decode_as};

pub(super) const CONTEXT_LINES: usize = 3;

/// The hunks that turn `old` into `new`.
pub fn diff(old: &str, new: &str) -> Vec<Hunk> {
    byte_diff(old.as_bytes(), new.as_bytes(), old, new)
}

/// Like [`diff`], but two lines are equal if their keys are. A run of lines whose keys add up to
/// the same, such as a statement that is only wrapped anew, is in no hunk. Each line has one key,
/// which holds no newline.
pub fn diff_by_keys(old: &str, new: &str, old_keys: &[String], new_keys: &[String]) -> Vec<Hunk> {
    let mut found = Vec::new();
    if old_keys.concat() == new_keys.concat() {
        return found;
    }
    let joined = |keys: &[String]| keys.iter().flat_map(|key| [key, "\n"]).collect::<String>();
    let all = replacements(joined(old_keys).as_bytes(), joined(new_keys).as_bytes());
    let is_rewrapped =
        |it: &Replacement| old_keys[it.old.clone()].concat() == new_keys[it.new.clone()].concat();
    let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    // Rewrapped lines do not pair up, so the context of a hunk stops at them.
    let mut top = 0;
    for part in all.split_inclusive(is_rewrapped) {
        match part.split_last() {
            Some((last, real)) if is_rewrapped(last) => {
                found.extend(hunks(real, &old, &new[..last.new.start], top));
                top = last.new.end;
            }
            _ => found.extend(hunks(part, &old, &new, top)),
        }
    }
    found
}

/// A file's text, with the bytes that git compares where decoding altered them.
#[derive(Default)]
pub(super) struct Text {
    pub decoded: String,
    pub has_undecodable_bytes: bool,
    original: Option<Vec<u8>>,
}

impl Text {
    /// `None` for binary data, unless `is_text`.
    pub fn decode(bytes: Vec<u8>, is_text: bool) -> Option<Self> {
        Self::decode_as(bytes, UTF_8, is_text)
    }

    pub fn decode_as(bytes: Vec<u8>, encoding: &'static Encoding, is_text: bool) -> Option<Self> {
        let (text, encoding, has_undecodable_bytes) = decode_as(&bytes, encoding, is_text)?;
        let decoded = text.into_owned();
        // In UTF-16 the byte 10 need not end a line, so only the decoded text can be compared.
        let needs_bytes = encoding.is_ascii_compatible() && bytes != decoded.as_bytes();
        Some(Self { decoded, has_undecodable_bytes, original: needs_bytes.then_some(bytes) })
    }

    /// Has the same lines as `decoded`. Comparing these shows a new encoding, a new byte-order
    /// mark and an edit of undecodable bytes as the changes that they are.
    pub fn bytes(&self) -> &[u8] {
        self.original.as_deref().unwrap_or(self.decoded.as_bytes())
    }

    pub fn hunks_to(&self, new: &Self) -> Vec<Hunk> {
        byte_diff(self.bytes(), new.bytes(), &self.decoded, &new.decoded)
    }
}

fn byte_diff(old_bytes: &[u8], new_bytes: &[u8], old: &str, new: &str) -> Vec<Hunk> {
    if old_bytes == new_bytes {
        return Vec::new();
    }
    let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    hunks(&replacements(old_bytes, new_bytes), &old, &new, 0)
}

/// Lines, counted from 0, that give way to others. Either range may be empty.
struct Replacement {
    old: Range<usize>,
    new: Range<usize>,
}

fn replacements(old: &[u8], new: &[u8]) -> Vec<Replacement> {
    let input = InternedInput::new(old, new);
    let widen = |lines: Range<u32>| lines.start as usize..lines.end as usize;
    blob::diff_with_slider_heuristics(Algorithm::Myers, &input)
        .hunks()
        .map(|hunk| Replacement { old: widen(hunk.before), new: widen(hunk.after) })
        .collect()
}

/// No context is taken from above index `top` of `new`.
fn hunks(replacements: &[Replacement], old: &[&str], new: &[&str], top: usize) -> Vec<Hunk> {
    replacements
        .chunk_by(|earlier, later| later.old.start - earlier.old.end <= 2 * CONTEXT_LINES)
        .map(|group| hunk(group, old, new, top))
        .collect()
}

fn hunk(group: &[Replacement], old: &[&str], new: &[&str], top: usize) -> Hunk {
    let mut lines = Vec::new();
    let mut take = |kind, side: &[&str], range: Range<usize>| {
        // A file that is only a byte-order mark has one line of bytes and none of text.
        lines.extend(range.map(|at| (kind, side.get(at).copied().unwrap_or("").to_owned())));
    };
    let lead = (group[0].new.start - top).min(CONTEXT_LINES);
    let mut next = group[0].new.start - lead;
    for replacement in group {
        take(LineKind::Context, new, next..replacement.new.start);
        take(LineKind::Removed, old, replacement.old.clone());
        take(LineKind::Added, new, replacement.new.clone());
        next = replacement.new.end;
    }
    take(LineKind::Context, new, next..new.len().min(next + CONTEXT_LINES));
    Hunk::new(group[0].old.start - lead + 1, group[0].new.start - lead + 1, lines)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::change::Side;

    fn changed(old: &[u8], new: &[u8]) -> Vec<(LineKind, String)> {
        let text = |bytes: &[u8]| Text::decode(bytes.to_vec(), false).unwrap();
        let lines = text(old).hunks_to(&text(new)).into_iter().flat_map(|hunk| hunk.lines);
        lines.filter(|line| line.is_changed()).map(|it| (it.kind, it.text)).collect()
    }

    #[test]
    fn a_new_ending_or_encoding_changes_the_line() {
        let both = |text: &str| [LineKind::Removed, LineKind::Added].map(|it| (it, text.into()));
        assert_eq!(changed(b"a\nb\n", b"a\nb"), both("b"));
        assert_eq!(changed(b"a\nb\n", b"a\r\nb\n"), both("a"));
        assert_eq!(changed(b"a\nb\n", b"\xef\xbb\xbfa\nb\n"), both("a"));
        assert_eq!(changed(b"caf\xe9\n", b"caf\xe8\n"), both("caf\u{fffd}"));
    }

    #[test]
    fn one_stray_byte_changes_one_line() {
        assert_eq!(changed("é\n".as_bytes(), b"\xc3\xa9\n\xff\n").len(), 1);
    }

    fn texts() -> impl Strategy<Value = String> {
        "([a-e]?\r?\n){0,60}[a-e]?"
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn numbers_lead_to_the_lines_and_hunks_rebuild_the_file(
            start in texts(), old in texts(), middle in texts(), new in texts(),
        ) {
            let (old, new) = (format!("{start}{old}{middle}"), format!("{start}{middle}{new}"));
            let (old_lines, new_lines): (Vec<_>, Vec<_>) =
                (old.lines().collect(), new.lines().collect());
            let (mut rebuilt, mut next) = (Vec::new(), 0);
            let hunks = diff(&old, &new);
            for hunk in &hunks {
                rebuilt.extend_from_slice(&old_lines[next..hunk.lines[0].old - 1]);
                next = hunk.lines[0].old - 1;
                for (number, line) in hunk.side(Side::Old) {
                    prop_assert_eq!(old_lines[number - 1], &line.text);
                    next = number;
                }
                for (number, line) in hunk.side(Side::New) {
                    rebuilt.push(&line.text);
                    prop_assert_eq!(rebuilt.len(), number);
                }
            }
            rebuilt.extend_from_slice(&old_lines[next..]);
            prop_assert_eq!(rebuilt, new_lines);
        }
    }
}
