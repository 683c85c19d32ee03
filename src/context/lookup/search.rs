//! The `search` look-up: one pass over the snapshot for any number of queries.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use aho_corasick::AhoCorasick;
use globset::{Glob, GlobMatcher};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::LookupReply;
use super::excerpt::MatchExcerpt;
use crate::change::{FileClass, Snapshot};
use crate::context::listing::{MAX_LINE_BYTES, push_line};
use crate::context::seen::Seen;
use crate::digest::digest;
use crate::syntax::{Containers, Mention, MentionShape, is_comment, is_keyword, words};

/// Enough to show every caller of most functions.
const MAX_MATCHES: usize = 30;
/// So that one file cannot crowd out the rest, its later matches rank after everyone's first few.
const FIRST_FEW: usize = 4;
/// The best matches come with the lines around them, which often saves a round.
const WITH_SURROUNDINGS: usize = 6;
/// Of a name with more definitions than this, the rest show only how they begin.
const WITH_BODY: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Query {
    pub text: String,
    /// A file, a folder or a glob; `""` for everywhere.
    pub under: String,
}

#[derive(Default)]
pub struct SearchResult {
    /// The best ones, best first.
    matches: Vec<SearchMatch>,
    total: usize,
    /// Nothing had the exact text, so these have its words.
    loose: bool,
}

struct SearchMatch {
    rank: Rank,
    path: String,
    number: usize,
    excerpt: MatchExcerpt,
}

/// Lower is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    inside_word: bool,
    shape: Reverse<MentionShape>,
    crowding: bool,
    class: FileClass,
    in_comment: bool,
}

struct Searcher<'a> {
    query: &'a Query,
    glob: Option<GlobMatcher>,
    /// Models write patterns although told not to: `a|b`, `fn name\(`. These are the lower-case
    /// words of each alternative.
    alternatives: Vec<Vec<String>>,
    /// The type and the member, if the query is `Type::member` or `Type.member`.
    member: Option<(&'a str, &'a str)>,
    /// Finds something in every line that can match.
    prefilter: Option<AhoCorasick>,
}

pub fn run(snapshot: &dyn Snapshot, queries: &[&Query]) -> BTreeMap<Query, SearchResult> {
    let mut results: BTreeMap<Query, SearchResult> =
        queries.iter().map(|&query| (query.clone(), SearchResult::default())).collect();
    if results.is_empty() {
        return results;
    }
    let distinct: Vec<Query> = results.keys().cloned().collect();
    let searchers: Vec<Searcher> = distinct.iter().map(Searcher::new).collect();
    let nothing = || searchers.iter().map(|_| SearchResult::default()).collect::<Vec<_>>();
    let by_file = snapshot.list().par_iter().map(|path| in_file(snapshot, path, &searchers));
    let found = by_file.flatten_iter().fold(nothing, |mut all, (index, found)| {
        all[index].absorb(found);
        all
    });
    for part in found.collect::<Vec<_>>() {
        results.values_mut().zip(part).for_each(|(all, found)| all.absorb(found));
    }
    results
}

fn in_file(
    snapshot: &dyn Snapshot,
    path: &str,
    searchers: &[Searcher],
) -> Vec<(usize, SearchResult)> {
    let mut candidates: Vec<_> =
        searchers.iter().enumerate().filter(|(_, s)| s.covers(path)).collect();
    let mut promising = false;
    if !candidates.is_empty() {
        snapshot.scan_unmasked(path, &mut |text| {
            candidates.retain(|(_, searcher)| searcher.may_match(text));
            promising = !candidates.is_empty();
        });
    }
    // Matching only masked text keeps a search from confirming a guess at a secret.
    let Some(text) = promising.then(|| snapshot.text(path)).flatten() else { return Vec::new() };
    let lines: Vec<&str> = text.lines().collect();
    candidates
        .into_iter()
        .map(|(index, searcher)| (index, searcher.search(path, &text, &lines)))
        .collect()
}

impl<'a> Searcher<'a> {
    fn new(query: &'a Query) -> Self {
        let words_of = |alternative: &str| -> Vec<String> {
            let plain = ["\\b", "\\s", "\\w", "\\d"]
                .iter()
                .fold(alternative.to_ascii_lowercase(), |text, class| text.replace(class, " "));
            words(&plain).map(|(_, word)| word.to_owned()).collect()
        };
        let alternatives: Vec<Vec<String>> =
            query.text.split('|').map(words_of).filter(|words| !words.is_empty()).collect();
        let longest = alternatives.iter().filter_map(|words| words.iter().max_by_key(|w| w.len()));
        let prefilter =
            AhoCorasick::builder().ascii_case_insensitive(true).build(longest.chain([&query.text]));
        let glob = query.under.contains('*').then(|| Glob::new(&query.under).ok()).flatten();
        let named = query.text.trim_end_matches(['(', ')']);
        let member = ["::", ".", "#"].iter().find_map(|mark| named.split_once(mark));
        Self {
            query,
            member: if words(named).count() == 2 { member } else { None },
            glob: glob.map(|glob| glob.compile_matcher()),
            alternatives,
            prefilter: prefilter.ok(),
        }
    }

    fn covers(&self, path: &str) -> bool {
        let under = &self.query.under;
        let rest = path.strip_prefix(under.as_str());
        rest.is_some_and(|rest| under.is_empty() || rest.is_empty() || rest.starts_with('/'))
            || self.glob.as_ref().is_some_and(|glob| glob.is_match(path))
    }

    fn may_match(&self, text: &str) -> bool {
        self.prefilter.as_ref().is_none_or(|prefilter| prefilter.is_match(text))
    }

    fn search(&self, path: &str, file: &str, lines: &[&str]) -> SearchResult {
        let text = self.query.text.as_str();
        let containers = self.member.map(|_| Containers::of(file));
        // A member's definition seldom has its type on the same line.
        let defines_member = |line: &str| {
            let ((owner, member), containers) = self.member.zip(containers.as_ref())?;
            let (start, _) = words(line).find(|(_, word)| *word == member)?;
            let offset = line.as_ptr().addr() - file.as_ptr().addr() + start;
            let defines =
                Mention::at(line, start, start + member.len()).shape() == MentionShape::Defines;
            (defines && containers.at(offset)?.name == owner)
                .then_some((start, start + member.len()))
        };
        let exact = |line: &str| {
            line.find(text)
                .map(|start| (start, start + text.len()))
                .or_else(|| defines_member(line))
        };
        let loose = !lines.iter().any(|line| exact(line).is_some());
        let class = FileClass::of(path);
        let mut ranked: Vec<(Rank, usize)> = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            let span = if loose { self.find_words(line) } else { exact(line) };
            let Some((start, end)) = span else { continue };
            // In `fn parse(`, it is one word of the query that is defined.
            let names = words(&line[start..end]).filter(|(_, word)| !is_keyword(word));
            let names =
                names.map(|(at, word)| Mention::at(line, start + at, start + at + word.len()));
            let names: Vec<Mention> = names.collect();
            let is_code = class <= FileClass::Tests && line.len() <= MAX_LINE_BYTES;
            let shape = if is_code { names.iter().map(|name| name.shape()).max() } else { None };
            let rank = Rank {
                inside_word: names.iter().any(|name| !name.is_whole_word()),
                shape: Reverse(shape.unwrap_or(MentionShape::Uses)),
                crowding: ranked.len() >= FIRST_FEW && shape != Some(MentionShape::Defines),
                class,
                in_comment: is_comment(line),
            };
            ranked.push((rank, index));
        }
        ranked.sort();
        let found = |(place, &(rank, index)): (usize, &(Rank, usize))| {
            let excerpt = match rank.shape.0 {
                _ if place >= WITH_SURROUNDINGS => MatchExcerpt::of_line(lines, index + 1),
                MentionShape::Defines => MatchExcerpt::of_definition(lines, index + 1),
                _ => MatchExcerpt::of_use(lines, index + 1),
            };
            SearchMatch { rank, path: path.to_owned(), number: index + 1, excerpt }
        };
        let matches = ranked.iter().take(MAX_MATCHES).enumerate().map(found).collect();
        SearchResult { matches, total: ranked.len(), loose }
    }

    /// Where the last word stands, in a line that has all the words of an alternative.
    fn find_words(&self, line: &str) -> Option<(usize, usize)> {
        if !self.may_match(line) {
            return None;
        }
        let line = line.to_ascii_lowercase();
        let all_there = |words: &&Vec<String>| words.iter().all(|word| line.contains(word));
        let word = self.alternatives.iter().find(all_there)?.last()?;
        line.find(word).map(|start| (start, start + word.len()))
    }
}

impl SearchMatch {
    fn has_body(&self, place: usize) -> bool {
        place < WITH_BODY && self.rank.shape.0 == MentionShape::Defines
    }

    /// The numbered lines to show when it comes in this place.
    fn shown(&self, place: usize) -> impl Iterator<Item = (usize, &str)> {
        let wanted = if place >= WITH_SURROUNDINGS {
            self.number..=self.number
        } else if self.rank.shape.0 == MentionShape::Defines && !self.has_body(place) {
            self.number..=self.number + 3
        } else {
            0..=usize::MAX
        };
        let lines = self.excerpt.lines.iter().map(|(number, line)| (*number, line.as_str()));
        lines.filter(move |(number, _)| wanted.contains(number))
    }
}

impl SearchResult {
    fn absorb(&mut self, other: Self) {
        if self.total == 0 || (other.total > 0 && self.loose && !other.loose) {
            *self = other;
        } else if self.loose == other.loose {
            self.total += other.total;
            self.matches.extend(other.matches);
            self.matches
                .sort_by(|a, b| (a.rank, &a.path, a.number).cmp(&(b.rank, &b.path, b.number)));
            self.matches.truncate(MAX_MATCHES);
        }
    }

    /// Hashes what a reply with `count` matches tells, leaving out line numbers.
    pub fn digest(&self, count: usize) -> String {
        let shown = self.matches.iter().take(count).enumerate().flat_map(|(place, found)| {
            std::iter::once(found.path.as_str()).chain(found.shown(place).map(|(_, line)| line))
        });
        digest(shown.chain([if self.total > count { "more" } else { "all" }]))
    }

    pub fn reply(&self, query: &Query, room: usize) -> LookupReply {
        let fits = |count: &usize| self.listing(*count).len() <= room;
        let count = (1..=self.matches.len()).take_while(fits).count().max(self.total.min(1));
        let place = if query.under.is_empty() { "the repository" } else { &query.under };
        let mut text = format!("== search for `{}` in {place}\n", query.text);
        if self.total == 0 {
            text.push_str("No matches.\n");
        } else if self.loose {
            text.push_str("No line has that exact text. These have its words:\n");
        }
        let listing = self.listing(count);
        let fitting =
            listing[..listing.floor_char_boundary(room)].rfind('\n').map_or(0, |end| end + 1);
        text.push_str(&listing[..fitting]);
        if fitting < listing.len() {
            text.push_str("The rest was left out for lack of room.\n");
        }
        if self.total > count {
            let (left, total) = (self.total - count, self.total);
            let _ = writeln!(text, "{left} of {total} matches were left out: narrow the search.");
        }
        LookupReply {
            text,
            seen: Seen::Search { query: query.clone(), count, hash: self.digest(count) },
        }
    }

    /// The best `count` matches: whole definitions, then the rest by file, the best file first.
    fn listing(&self, count: usize) -> String {
        let mut out = String::new();
        let mut listed = BTreeSet::new();
        let mut files: Vec<(&str, BTreeMap<usize, &str>)> = Vec::new();
        for (place, found) in self.matches.iter().take(count).enumerate() {
            let path = found.path.as_str();
            let lines: Vec<_> =
                found.shown(place).filter(|it| listed.insert((path, it.0))).collect();
            if lines.is_empty() {
                continue;
            } else if found.has_body(place) {
                push_file(&mut out, path, lines);
                if let Some(end) = found.excerpt.goes_on_to {
                    let _ = writeln!(out, "It goes on to line {end}.");
                }
            } else if let Some((_, known)) = files.iter_mut().find(|(it, _)| *it == path) {
                known.extend(lines);
            } else {
                files.push((path, lines.into_iter().collect()));
            }
        }
        for (path, lines) in files {
            push_file(&mut out, path, lines);
        }
        out
    }
}

fn push_file<'a>(out: &mut String, path: &str, lines: impl IntoIterator<Item = (usize, &'a str)>) {
    let _ = writeln!(out, "-- {path}");
    lines.into_iter().for_each(|(number, line)| push_line(out, number, line));
}
