//! Picks the code outside a diff that is most likely to settle a question about it.

use std::fmt::Write;

use super::listing;
use crate::change::{Change, FileChange, FileClass};

/// Consecutive lines of a file as it is after the change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub path: String,
    pub start_line: usize,
    /// Whole lines, unnumbered, each ending in `\n`.
    pub text: String,
    pub why: String,
    /// The changed files that it was picked for.
    pub serves: Vec<String>,
}

/// One chunk's wish. A split file carries only some of its hunks.
pub struct Wanted<'a> {
    pub files: &'a [FileChange],
    /// The most that [`render`] may make of the pieces.
    pub budget_bytes: usize,
}

/// The pieces for each chunk of a masked change.
pub fn gather(_change: &Change, wanted: &[Wanted]) -> Vec<Vec<Piece>> {
    vec![Vec::new(); wanted.len()]
}

/// Numbered lines, under headings that say why they are there.
pub fn render(pieces: &[&Piece]) -> String {
    let mut out = String::new();
    let mut previous: Option<&Piece> = None;
    for piece in pieces {
        if previous.is_some_and(|last| last.path == piece.path && last.why == piece.why) {
            out.push_str("...\n");
        } else {
            let _ = writeln!(out, "== {}: {}", piece.path, piece.why);
        }
        for (number, line) in (piece.start_line..).zip(piece.text.lines()) {
            listing::push_line(&mut out, number, line);
        }
        previous = Some(piece);
    }
    out
}

/// The bytes of context that a chunk deserves.
pub fn default_budget(files: &[FileChange]) -> usize {
    let lines_in = |class| -> usize {
        let of_class = files.iter().filter(|file| FileClass::of(&file.path) == class);
        of_class.map(|file| file.added() + file.removed()).sum()
    };
    match (lines_in(FileClass::Code), lines_in(FileClass::Tests)) {
        (0, 0) => 0,
        (0, tests) => (2_000 + 40 * tests).min(6_000),
        (code, _) => (8_000 + 2_500 * code.isqrt()).min(24_000),
    }
}
