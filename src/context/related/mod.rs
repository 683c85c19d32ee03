//! Picks the code outside a diff that is most likely to settle a question about it.
//!
//! 1. `symbols`: each changed file gives the names that it touches, with what they mean there.
//! 2. `index`: one pass over the tree notes which files have them.
//! 3. `matches`: the likeliest lines. Scope and imports decide before names do.
//! 4. `passages`: only those lines are parsed, to find the code that shows them.
//! 5. `select`: the passages with the most value for their size become the snippets.

mod definers;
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
mod weights;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::time::Instant;

use rayon::prelude::*;

use super::listing;
use super::undefined::is_undefined;
use crate::change::{FileChange, FileClass, ScopeKind};
use crate::privacy::MaskedChange;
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

/// For the whole change. Each costs a search of the repository, and a few make the point.
const MAX_UNDEFINED_NAMES: usize = 10;

/// Consecutive lines of a file as it is after the change.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snippet {
    pub path: String,
    pub start_line: usize,
    /// Whole lines, unnumbered, each ending in `\n`. Empty if the snippet only says that the file
    /// calls its one symbol, and that nothing defines it.
    pub text: String,
    pub why: String,
    /// The changed files that it was picked for.
    pub serves: Vec<String>,
    /// The names in or around the changed lines that led to it, also through further calls. Empty
    /// for code that merely encloses a change.
    pub symbols: Vec<String>,
}

/// What one chunk needs related code for. A file may carry only some of its hunks.
pub struct Wanted<'a> {
    pub files: &'a [FileChange],
    /// The most that [`render`] may make of the snippets.
    pub budget_bytes: usize,
}

/// The snippets for each chunk. After a third of the time to `deadline`, it settles for what it
/// has found, since the reviewers need the rest.
pub fn gather(change: &MaskedChange, wanted: &[Wanted], deadline: Instant) -> Vec<Vec<Snippet>> {
    let now = Instant::now();
    let sources = Sources::new(change, wanted, now + deadline.saturating_duration_since(now) / 3);
    if wanted.iter().all(|chunk| chunk.budget_bytes == 0) {
        return vec![Vec::new(); wanted.len()];
    }
    sources.modules();
    let starts: Vec<ChunkStart> =
        wanted.par_iter().map(|chunk| ChunkStart::of(chunk, &sources)).collect();
    let symbols: Vec<&Symbol> = starts.iter().flat_map(|start| &start.symbols).collect();
    let index = Index::build(&sources, &symbols);
    let undefined = undefined_names(&symbols, &index, &sources);
    let finish = |(ChunkStart { mut symbols, mut passages }, chunk): (ChunkStart, &Wanted)| {
        let is_called = |note: &&Snippet| {
            symbols.iter().any(|it| {
                it.must_be_defined && it.serves == note.path && it.text == note.symbols[0]
            })
        };
        let mut snippets: Vec<Snippet> = undefined.iter().filter(is_called).cloned().collect();
        let size = |snippets: &[Snippet]| render(&snippets.iter().collect::<Vec<_>>()).len();
        while size(&snippets) > chunk.budget_bytes {
            snippets.pop();
        }
        let shown = shown::DiffLines::by(chunk.files);
        for limits in LIMITS_BY_HOP {
            let matcher = matches::Matcher { index: &index, sources: &sources, shown: &shown };
            let matches = matcher.find(&symbols, limits);
            let (more, further) = passages::from_matches(&matches, &shown, &sources);
            passages.extend(more);
            symbols = further;
        }
        let left = chunk.budget_bytes - size(&snippets);
        snippets.extend(select::within_budget(passages, &shown, &sources, left));
        snippets
    };
    starts.into_par_iter().zip(wanted).map(finish).collect()
}

fn undefined_names(symbols: &[&Symbol], index: &Index, sources: &Sources) -> Vec<Snippet> {
    // These may come without the rest of their repository.
    if matches!(sources.change.scope.kind, ScopeKind::Patch | ScopeKind::P4) {
        return Vec::new();
    }
    let is_suspect = |symbol: &&&Symbol| {
        symbol.must_be_defined
            && index.files_with(&symbol.text).iter().all(|file| file.definitions.is_empty())
    };
    let suspects = symbols.iter().filter(is_suspect);
    let suspects: BTreeSet<_> = suspects.map(|symbol| (&symbol.serves, &symbol.text)).collect();
    let undefined = suspects.into_iter().take(MAX_UNDEFINED_NAMES).filter(|(path, name)| {
        !sources.is_late() && is_undefined(&*sources.change.snapshot, sources.modules(), path, name)
    });
    let note = |(path, name): (&String, &String)| Snippet {
        path: path.clone(),
        why: format!("calls `{name}`, and no definition of it was found in the repository"),
        serves: vec![path.clone()],
        symbols: vec![name.clone()],
        ..Snippet::default()
    };
    undefined.map(note).collect()
}

/// What a chunk's own files give, before the rest of the tree is read.
#[derive(Default)]
struct ChunkStart {
    symbols: Vec<Symbol>,
    passages: Vec<Passage>,
}

impl ChunkStart {
    fn of(chunk: &Wanted, sources: &Sources) -> Self {
        // Tests that come with code seldom hold the bug, and their reviewers can look things up.
        let has_code = |files: &[FileChange]| {
            files.iter().any(|file| FileClass::of(&file.path) == FileClass::Code)
        };
        let only_accompanies = !has_code(chunk.files) && has_code(&sources.change.files);
        let files = if chunk.budget_bytes == 0 || only_accompanies { &[] } else { chunk.files };
        let is_with_code = files.iter().any(|file| {
            FileClass::of(&file.path) == FileClass::Code && !nearness::is_peripheral("", &file.path)
        });
        let of_file = |file| {
            let parsed = ParsedFile::of(file, sources, is_with_code)?;
            Some((symbols::of(&parsed, sources), enclosing::passages(&parsed)))
        };
        let mut start = Self::default();
        for (symbols, passages) in files.par_iter().filter_map(of_file).collect::<Vec<_>>() {
            start.symbols.extend(symbols);
            start.passages.extend(passages);
        }
        start
    }
}

/// Runs of lines, under headings that say why they are there. Only a run has numbers: findings
/// never point at these lines, and a number on each would cost a tenth more.
pub fn render(snippets: &[&Snippet]) -> String {
    let next_line = |snippet: &Snippet| snippet.start_line + snippet.text.lines().count();
    let mut out = String::new();
    for in_file in snippets.chunk_by(|a, b| a.path == b.path) {
        let _ = writeln!(out, "== {}", in_file[0].path);
        for with_reason in in_file.chunk_by(|a, b| a.why == b.why) {
            let _ = writeln!(out, "-- {}", with_reason[0].why);
            let runs = with_reason.chunk_by(|a, b| next_line(a) == b.start_line);
            for run in runs.filter(|run| !run[0].text.is_empty()) {
                let _ =
                    writeln!(out, "@ {}-{}", run[0].start_line, next_line(run[run.len() - 1]) - 1);
                for line in run.iter().flat_map(|snippet| snippet.text.lines()) {
                    listing::push_line(&mut out, "", line);
                }
            }
        }
    }
    out
}

/// The bytes of related code that a chunk deserves. It grows with the root of the changed lines,
/// since a longer diff shows more of its own surroundings.
pub fn default_budget(files: &[FileChange]) -> usize {
    let lines_in = |class| -> usize {
        let of_class = files.iter().filter(|file| FileClass::of(&file.path) == class);
        of_class.map(|file| file.added() + file.removed()).sum()
    };
    match (lines_in(FileClass::Code), lines_in(FileClass::Tests)) {
        (0, 0) => 0,
        (0, tests) => (1_000 + 10 * tests).min(3_000),
        (code, _) => (7_000 + 150 * (100 * code).isqrt()).min(17_000),
    }
}

#[cfg(test)]
mod tests;
