//! Writes the edits of one file as `git diff` would, but with no line that is unsafe to print.

use std::ops::Range;

use super::WorkFile;
use crate::report::plain;
use crate::source::path_bytes;

const CONTEXT_LINES: usize = 3;
const NO_NEWLINE: &[u8] = b"\n\\ No newline at end of file\n";

/// Counts lines as git does, from 0.
pub struct LineEdit {
    pub removed: Range<usize>,
    /// With their line endings.
    pub added: Vec<Vec<u8>>,
}

/// `edits` are in the order of their lines. No line in `avoided` is used as context.
pub fn write(file: &WorkFile, edits: &[&LineEdit], avoided: &[Range<usize>]) -> Vec<u8> {
    let can_show = |index: &usize| {
        file.git_line(*index).is_some_and(is_inert)
            && !file.holds_secret(*index)
            && !avoided.iter().any(|lines| lines.contains(index))
    };
    let with_context = |edit: &LineEdit| {
        let Range { start, end } = edit.removed;
        let above = (0..start).rev().take(CONTEXT_LINES).take_while(can_show).count();
        let below = (end..).take(CONTEXT_LINES).take_while(can_show).count();
        start - above..end + below
    };
    let (old, new) = (quoted("a/", file.path()), quoted("b/", file.path()));
    let mut patch = format!("diff --git {old} {new}\n--- {old}\n+++ {new}\n").into_bytes();
    let mut growth = 0;
    for edits in edits.chunk_by(|one, next| with_context(one).end >= with_context(next).start) {
        let lines = with_context(edits[0]).start..with_context(edits[edits.len() - 1]).end;
        growth += write_hunk(&mut patch, file, edits, lines, growth);
    }
    patch
}

/// `growth` is how many lines the earlier hunks add. Gives the number for this one.
fn write_hunk(
    patch: &mut Vec<u8>,
    file: &WorkFile,
    edits: &[&LineEdit],
    lines: Range<usize>,
    growth: isize,
) -> isize {
    let of_file = |sign: u8, lines: Range<usize>| {
        lines.filter_map(move |index| Some((sign, file.git_line(index)?)))
    };
    let mut rows: Vec<(u8, &[u8])> = Vec::new();
    let mut next = lines.start;
    for edit in edits {
        rows.extend(of_file(b' ', next..edit.removed.start));
        rows.extend(of_file(b'-', edit.removed.clone()));
        rows.extend(edit.added.iter().map(|line| (b'+', line.as_slice())));
        next = edit.removed.end;
    }
    rows.extend(of_file(b' ', next..lines.end));

    // Git takes a hunk with no context below it for one at the end of the file. Where that context
    // cannot be shown, an empty line without a newline stands in: git counts it, and matches
    // nothing against it.
    let needs_stand_in = next == lines.end && (file.git_line(next).is_some() || lines.is_empty());
    let count_without =
        |sign: u8| rows.iter().filter(|row| row.0 != sign).count() + usize::from(needs_stand_in);
    let (old_count, new_count) = (count_without(b'+'), count_without(b'-'));
    let new_start = lines.start.saturating_add_signed(growth) + usize::from(new_count > 0);
    patch.extend(
        format!("@@ -{},{old_count} +{new_start},{new_count} @@\n", lines.start + 1).bytes(),
    );
    for (sign, line) in rows {
        patch.push(sign);
        patch.extend(line);
        if !line.ends_with(b"\n") {
            patch.extend(NO_NEWLINE);
        }
    }
    if needs_stand_in {
        patch.extend(NO_NEWLINE);
    }
    new_count.cast_signed() - old_count.cast_signed()
}

/// Whether a line can act on no terminal or CI log. Context is optional, so any other is left out.
fn is_inert(line: &[u8]) -> bool {
    let text = String::from_utf8_lossy(line);
    let text = text.trim_end_matches(['\r', '\n']);
    plain(text) == text
}

/// In the C style that git uses for a path with odd bytes.
fn quoted(prefix: &str, path: &str) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_graphic() && !b"\"\\#".contains(byte);
    let bytes = path_bytes(path);
    if bytes.iter().all(is_plain) {
        return format!("{prefix}{path}");
    }
    let escaped = |byte: &u8| {
        if is_plain(byte) || *byte == b' ' {
            char::from(*byte).to_string()
        } else {
            format!("\\{byte:03o}")
        }
    };
    format!("\"{prefix}{}\"", bytes.iter().map(escaped).collect::<String>())
}
