//! Compares two texts line by line, as `git diff` does by default.

use std::ops::Range;

use gix::diff::blob::{self, Algorithm, InternedInput};

use crate::change::{self, Hunk, LineKind};

pub(super) const CONTEXT_LINES: usize = 3;

/// The hunks that turn `old` into `new`.
pub fn diff(old: &str, new: &str) -> Vec<Hunk> {
    hunks(&replacements(old.as_bytes(), new.as_bytes()), old, new)
}

/// A file's text, with the bytes that git compares where decoding altered them.
#[derive(Default)]
pub(super) struct Text {
    pub decoded: String,
    original: Option<Vec<u8>>,
}

impl Text {
    /// `None` for binary data, unless `is_text`.
    pub fn decode(bytes: Vec<u8>, is_text: bool) -> Option<Self> {
        let is_altered = match encoding_rs::Encoding::for_bom(&bytes) {
            // In UTF-16 the byte 10 need not end a line, so only the decoded text can be compared.
            Some((encoding, _)) => encoding == encoding_rs::UTF_8,
            None => str::from_utf8(&bytes).is_err() && (is_text || !bytes.contains(&0)),
        };
        let original = is_altered.then(|| bytes.clone());
        Some(Self { decoded: change::decode(bytes, is_text)?, original })
    }

    /// Has the same lines as `decoded`. Comparing these keeps a new encoding or byte-order mark a
    /// change, and a different guess at the same encoding none.
    pub fn bytes(&self) -> &[u8] {
        self.original.as_deref().unwrap_or(self.decoded.as_bytes())
    }

    pub fn hunks_to(&self, new: &Self) -> Vec<Hunk> {
        hunks(&replacements(self.bytes(), new.bytes()), &self.decoded, &new.decoded)
    }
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

fn hunks(replacements: &[Replacement], old: &str, new: &str) -> Vec<Hunk> {
    let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    replacements
        .chunk_by(|earlier, later| later.old.start - earlier.old.end <= 2 * CONTEXT_LINES)
        .map(|group| hunk(group, &old, &new))
        .collect()
}

fn hunk(group: &[Replacement], old: &[&str], new: &[&str]) -> Hunk {
    let mut lines = Vec::new();
    let mut take = |kind, side: &[&str], range: Range<usize>| {
        // A file that is only a byte-order mark has one line of bytes and none of text.
        lines.extend(range.map(|at| (kind, side.get(at).copied().unwrap_or("").to_owned())));
    };
    let lead = group[0].new.start.min(CONTEXT_LINES);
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
        lines.filter(|line| line.kind != LineKind::Context).map(|it| (it.kind, it.text)).collect()
    }

    #[test]
    fn a_new_ending_or_encoding_changes_the_line() {
        let both = |text: &str| [LineKind::Removed, LineKind::Added].map(|it| (it, text.into()));
        assert_eq!(changed(b"a\nb\n", b"a\nb"), both("b"));
        assert_eq!(changed(b"a\nb\n", b"a\r\nb\n"), both("a"));
        assert_eq!(changed(b"a\nb\n", b"\xef\xbb\xbfa\nb\n"), both("a"));
        assert_eq!(
            changed(b"un caf\xe9 noir\n", "un café noir\n".as_bytes()),
            both("un café noir")
        );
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
