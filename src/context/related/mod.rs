//! Picks the code outside a diff that is most likely to settle a question about it.
//!
//! Each changed file gives *symbols*, the names that it touches. One pass over the tree *indexes*
//! where they occur, and the likeliest places are the *matches*. Only those are parsed, and become
//! *passages* of lines. The passages with the most value for their size are *fitted* to the budget.
//!
//! Values are rough odds that a reviewer will need the lines, where 1 is the definition of a
//! function that an added line calls.

mod enclosing;
mod index;
mod matches;
mod nearness;
mod parsed;
mod passages;
mod select;
mod shown;
mod source;
mod symbols;

use rayon::prelude::*;

use super::listing;
use crate::change::{Change, FileChange, FileClass};
use index::Index;
use parsed::ParsedFile;
use passages::Passage;
use source::Sources;
use symbols::Symbol;

/// How much may be opened and parsed: for the changed lines' own symbols, then for what the
/// definitions found there call in turn.
const LIMITS_BY_HOP: [matches::SearchLimits; 3] = [
    matches::SearchLimits { files: 24, matches: 100 },
    matches::SearchLimits { files: 6, matches: 24 },
    matches::SearchLimits { files: 2, matches: 8 },
];

/// Consecutive lines of a file as it is after the change.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snippet {
    pub path: String,
    pub start_line: usize,
    /// Whole lines, unnumbered, each ending in `\n`.
    pub text: String,
    pub why: String,
    /// The changed files that it was picked for.
    pub serves: Vec<String>,
    /// The names in or around the changed lines that led to it, also through further calls. Empty
    /// for code that merely encloses a change.
    pub symbols: Vec<String>,
}

/// One chunk's wish. A split file carries only some of its hunks.
pub struct Wanted<'a> {
    pub files: &'a [FileChange],
    /// The most that [`render`] may make of the snippets.
    pub budget_bytes: usize,
}

/// The snippets for each chunk of a masked change.
pub fn gather(
    change: &Change,
    wanted: &[Wanted],
    _deadline: std::time::Instant,
) -> Vec<Vec<Snippet>> {
    let sources = Sources::new(change);
    let starts: Vec<ChunkStart> =
        wanted.par_iter().map(|chunk| ChunkStart::of(chunk, change, &sources)).collect();
    let symbols: Vec<&Symbol> = starts.iter().flat_map(|start| &start.symbols).collect();
    let index = Index::build(&*change.snapshot, &symbols);
    let finish = |(ChunkStart { mut symbols, mut passages }, chunk): (ChunkStart, &Wanted)| {
        let shown = shown::DiffLines::by(chunk.files);
        for limits in LIMITS_BY_HOP {
            let matches = matches::find(&symbols, &index, &sources, &shown, limits);
            let (more, further) = passages::from_matches(&matches, &shown);
            passages.extend(more);
            symbols = further;
        }
        select::within_budget(passages, &shown, chunk.budget_bytes)
    };
    starts.into_par_iter().zip(wanted).map(finish).collect()
}

/// What a chunk's own files give, before the rest of the tree is read.
#[derive(Default)]
struct ChunkStart {
    symbols: Vec<Symbol>,
    passages: Vec<Passage>,
}

impl ChunkStart {
    fn of(chunk: &Wanted, change: &Change, sources: &Sources) -> Self {
        // Tests that come with code seldom hold the bug, and their reviewers can look things up.
        let has_code = |files: &[FileChange]| {
            files.iter().any(|file| FileClass::of(&file.path) == FileClass::Code)
        };
        let only_accompanies = !has_code(chunk.files) && has_code(&change.files);
        let files = if chunk.budget_bytes == 0 || only_accompanies { &[] } else { chunk.files };
        let of_file = |file| {
            let parsed = ParsedFile::of(file, sources)?;
            Some((symbols::of(&parsed), enclosing::passages(&parsed)))
        };
        let mut start = Self::default();
        for (symbols, passages) in files.par_iter().filter_map(of_file).collect::<Vec<_>>() {
            start.symbols.extend(symbols);
            start.passages.extend(passages);
        }
        start
    }
}

/// Numbered lines, without the blank ones, under headings that say why they are there.
pub fn render(snippets: &[&Snippet]) -> String {
    let mut out = String::new();
    let mut previous: Option<&Snippet> = None;
    for snippet in snippets {
        let in_same_file = previous.filter(|last| last.path == snippet.path);
        if in_same_file.is_none() {
            out.push_str(&format!("== {}\n", snippet.path));
        }
        match in_same_file.filter(|last| last.why == snippet.why) {
            Some(last) if last.start_line + last.text.lines().count() == snippet.start_line => {}
            Some(_) => out.push_str("...\n"),
            None => out.push_str(&format!("-- {}\n", snippet.why)),
        }
        let numbered = (snippet.start_line..).zip(snippet.text.lines());
        for (number, line) in numbered.filter(|(_, line)| !line.trim().is_empty()) {
            listing::push_line(&mut out, number, line);
        }
        previous = Some(snippet);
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
        (0, tests) => (1_000 + 10 * tests).min(3_000),
        (code, _) => (7_500 + 210 * (100 * code).isqrt()).min(22_000),
    }
}

#[cfg(test)]
mod tests;
