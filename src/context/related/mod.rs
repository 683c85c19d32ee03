//! Picks the code outside a diff that is most likely to settle a question about it.
//!
//! Each changed file gives *clues*, the names that it touches. One pass over the tree *indexes*
//! where they occur, and the likeliest places are the *leads*. Only those are parsed, and become
//! *offers* of lines. The offers with the most value for their size are *fitted* to the budget.
//!
//! Values are rough odds that a reviewer will need the lines, where 1 is the definition of a
//! function that an added line calls.

mod clues;
mod enclosing;
mod fit;
mod index;
mod leads;
mod nearness;
mod offers;
mod seed;
mod shown;
mod source;

use rayon::prelude::*;

use super::listing;
use crate::change::{Change, FileChange, FileClass};
use clues::Clue;
use index::Index;
use offers::Offer;
use seed::Seed;
use source::Sources;

/// How much may be opened and parsed: for the changed lines' own clues, then for what the
/// definitions found there call in turn.
const EFFORT: [leads::Effort; 3] = [
    leads::Effort { files: 24, leads: 100 },
    leads::Effort { files: 6, leads: 24 },
    leads::Effort { files: 2, leads: 8 },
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
    let starts: Vec<Start> =
        wanted.par_iter().map(|chunk| Start::of(chunk, change, &sources)).collect();
    let clues: Vec<&Clue> = starts.iter().flat_map(|start| &start.clues).collect();
    let index = Index::build(&*change.snapshot, &clues);
    let finish = |(Start { mut clues, mut offers }, chunk): (Start, &Wanted)| {
        let shown = shown::Shown::by(chunk.files);
        for effort in EFFORT {
            let leads = leads::follow(&clues, &index, &sources, &shown, effort);
            let (more, further) = offers::from_leads(&leads, &shown);
            offers.extend(more);
            clues = further;
        }
        fit::fit(offers, &shown, chunk.budget_bytes)
    };
    starts.into_par_iter().zip(wanted).map(finish).collect()
}

/// What a chunk's own files give, before the rest of the tree is read.
#[derive(Default)]
struct Start {
    clues: Vec<Clue>,
    offers: Vec<Offer>,
}

impl Start {
    fn of(chunk: &Wanted, change: &Change, sources: &Sources) -> Self {
        // Tests that come with code seldom hold the bug, and their reviewers can look things up.
        let has_code = |files: &[FileChange]| {
            files.iter().any(|file| FileClass::of(&file.path) == FileClass::Code)
        };
        let only_accompanies = !has_code(chunk.files) && has_code(&change.files);
        let files = if chunk.budget_bytes == 0 || only_accompanies { &[] } else { chunk.files };
        let of_file = |file| {
            let seed = Seed::of(file, sources)?;
            Some((clues::of(&seed), enclosing::offers(&seed)))
        };
        let mut start = Self::default();
        for (clues, offers) in files.par_iter().filter_map(of_file).collect::<Vec<_>>() {
            start.clues.extend(clues);
            start.offers.extend(offers);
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
