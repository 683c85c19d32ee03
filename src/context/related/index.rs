//! One pass over the tree that notes which files have which symbols. It keeps counts, not text.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use memchr::memmem::find_iter;
use rayon::prelude::*;

use super::nearness::{is_foreign, names};
use super::source::{Source, hash, stands_alone};
use super::symbols::Symbol;
use crate::change::{FileClass, Snapshot, folder_of};
use crate::syntax::{Mention, MentionShape, family, indent, is_word_byte, module_name};

/// In a larger tree only the nearest files are read, so that the time has a bound.
const MAX_FILES: usize = 1_200;
/// A larger file is generated or amalgamated.
const MAX_FILE_BYTES: usize = 1_500_000;
/// With more text than this to look for, building the fastest automaton costs more than it saves.
const MAX_DFA_BYTES: usize = 12_000;

#[derive(Default)]
pub struct Index<'a> {
    /// Each file that was read, by path, with the sorted hashes of the functions that it defines.
    files: Vec<(&'a str, Vec<u32>)>,
    occurrences: HashMap<String, Vec<Occurrences<'a>>>,
}

/// What one file does with one name.
#[derive(Clone, Copy)]
pub struct Occurrences<'a> {
    pub path: &'a str,
    /// The strongest of its mentions.
    pub shape: MentionShape,
    pub uses: u32,
}

impl<'a> Index<'a> {
    pub fn build(snapshot: &'a dyn Snapshot, symbols: &[&Symbol]) -> Self {
        let origins: BTreeMap<&str, &Source> =
            symbols.iter().map(|symbol| (symbol.origin.path.as_str(), &*symbol.origin)).collect();
        let modules = origins.keys().map(|path| module_name(path)).filter(|name| name.len() > 1);
        let texts: BTreeSet<&str> =
            symbols.iter().map(|symbol| &*symbol.text).chain(modules).collect();
        let texts: Vec<&str> = texts.into_iter().collect();
        let is_small = texts.iter().map(|text| text.len()).sum::<usize>() <= MAX_DFA_BYTES;
        let kind = is_small.then_some(AhoCorasickKind::DFA);
        let finder = AhoCorasick::builder().kind(kind).prefilter(false).build(&texts);
        let Some(finder) = finder.ok().filter(|_| !texts.is_empty()) else {
            return Self::default();
        };

        let scan = |path: &'a str| {
            let mut found = (Vec::new(), BTreeMap::new());
            snapshot.scan_unmasked(path, &mut |text| {
                if text.len() <= MAX_FILE_BYTES {
                    found = (
                        function_names(text).map(hash).collect(),
                        occurrences_in(path, text, &finder),
                    );
                }
            });
            found.0.sort_unstable();
            (path, found)
        };
        let paths = worth_reading(snapshot, &origins.into_values().collect::<Vec<_>>());
        let mut index = Self::default();
        for (path, (functions, occurrences)) in paths.into_par_iter().map(scan).collect::<Vec<_>>()
        {
            index.files.push((path, functions));
            for (text, in_file) in occurrences {
                index.occurrences.entry(texts[text].to_owned()).or_default().push(in_file);
            }
        }
        index
    }

    /// The files that have `text`, by path. For a name that was no symbol, those that define it.
    pub fn files_with(&self, text: &str) -> Vec<Occurrences<'a>> {
        self.occurrences.get(text).cloned().unwrap_or_else(|| {
            let wanted = hash(text);
            let defining = self.files.iter().filter(|(_, all)| all.binary_search(&wanted).is_ok());
            defining
                .map(|(path, _)| Occurrences { path, shape: MentionShape::Defines, uses: 0 })
                .collect()
        })
    }

    /// The file at `path` names the changed file at `origin`.
    pub fn refers(&self, path: &str, origin: &str) -> bool {
        let occurrences = self.occurrences.get(module_name(origin)).map_or(&[][..], Vec::as_slice);
        occurrences.binary_search_by_key(&path, |in_file| in_file.path).is_ok()
    }

    /// How far apart two files are in the sorted tree, to choose between equals.
    pub fn gap(&self, a: &str, b: &str) -> usize {
        let position = |path| self.files.partition_point(|(known, _)| *known < path);
        position(a).abs_diff(position(b))
    }
}

/// The files in the changed files' languages, by path, without distant tests and vendored code.
fn worth_reading<'a>(snapshot: &'a dyn Snapshot, origins: &[&Source]) -> Vec<&'a str> {
    // Files of one folder and class see the tree alike, apart from what they import.
    const MAX_VIEWPOINTS: usize = 24;
    let mut viewpoints = origins.to_vec();
    if viewpoints.len() > MAX_VIEWPOINTS {
        viewpoints.sort_by_key(|origin| (family(&origin.path), FileClass::of(&origin.path)));
        viewpoints.dedup_by_key(|at| (family(&at.path).to_owned(), folder_of(&at.path).to_owned()));
    }
    let families: Vec<&str> = viewpoints.iter().map(|origin| family(&origin.path)).collect();
    let rank = |path: &'a str| {
        let own_family = family(path);
        let is_test = LazyCell::new(|| FileClass::of(path) == FileClass::Tests);
        let kin = viewpoints.iter().zip(&families).filter(|(_, family)| **family == own_family);
        let closeness = kin.filter_map(|(origin, _)| {
            let parts = folder_of(&origin.path).split('/').zip(folder_of(path).split('/'));
            let shared = parts.take_while(|(a, b)| a == b).count();
            let is_named = names(origin, path);
            let is_close = is_named || folder_of(&origin.path) == folder_of(path);
            let is_aside = || *is_test || is_foreign(&origin.path, path);
            (is_close || !is_aside()).then_some((is_close, shared))
        });
        Some((Reverse(closeness.take(MAX_VIEWPOINTS).max()?), path))
    };
    let mut ranked: Vec<_> = snapshot.list().par_iter().filter_map(|e| rank(&e.path)).collect();
    ranked.sort_unstable();
    let mut paths: Vec<&str> = ranked.into_iter().take(MAX_FILES).map(|(_, path)| path).collect();
    paths.sort_unstable();
    paths
}

fn occurrences_in<'a>(
    path: &'a str,
    text: &str,
    finder: &AhoCorasick,
) -> BTreeMap<usize, Occurrences<'a>> {
    let mut occurrences = BTreeMap::new();
    for found in finder.find_overlapping_iter(text).filter(|at| stands_alone(text, at.range())) {
        let unseen = Occurrences { path, shape: MentionShape::Uses, uses: 0 };
        let in_file = occurrences.entry(found.pattern().as_usize()).or_insert(unseen);
        let shape =
            if in_file.shape == MentionShape::Defines || is_plain_use(&text[..found.start()]) {
                MentionShape::Uses
            } else {
                outer_shape(Mention::at(text, found.start(), found.end()))
            };
        in_file.shape = in_file.shape.max(shape);
        in_file.uses += u32::from(shape == MentionShape::Uses);
    }
    occurrences
}

/// Like [`Mention::shape`], but what is plainly a local variable is only a use.
pub fn outer_shape(mention: Mention) -> MentionShape {
    let prefix = mention.before.trim();
    let is_local = || {
        let is_deep = indent(&format!("{}.", mention.before)) > Some(8);
        !prefix.ends_with(['.', '@']) && (is_deep || mention.after.contains(":="))
            || (prefix.starts_with("let") && mention.before.starts_with([' ', '\t']))
    };
    match mention.shape() {
        MentionShape::Declares if is_local() => MentionShape::Uses,
        shape => shape,
    }
}

/// Spares most mentions the closer look.
fn is_plain_use(before: &str) -> bool {
    match before.as_bytes() {
        [.., b'f' | b's', b'.'] => false,
        [.., b'.' | b'(' | b'!' | b'[' | b'>'] | [.., b',' | b'=', b' '] => true,
        _ => false,
    }
}

/// The names of the functions that a text appears to define.
pub fn function_names(text: &str) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let closures = [" = (", " = async"].into_iter().flat_map(move |mark| find_iter(bytes, mark));
    let without_parentheses = find_iter(bytes, "def ").filter_map(move |at| {
        let end = at + 4 + bytes[at + 4..].iter().position(|byte| !is_word_byte(*byte))?;
        (bytes[end] != b'(').then_some(end)
    });
    let ends = memchr::memchr2_iter(b'(', b'<', bytes).chain(closures).chain(without_parentheses);
    ends.filter_map(move |end| {
        let length = text[..end].bytes().rev().take_while(|byte| is_word_byte(*byte)).count();
        let start = end - length;
        let is_statement = move || {
            let rest = &bytes[end..bytes.len().min(end + 200)];
            memchr::memchr(b'\n', rest).is_none_or(|at| rest[..at].trim_ascii_end().ends_with(b";"))
        };
        let defines = length > 2
            && !is_plain_use(&text[..start])
            && !is_statement()
            && Mention::at(text, start, end).shape() == MentionShape::Defines;
        defines.then(|| &text[start..end])
    })
}
