//! One pass over the tree that notes which files have which symbols. It keeps counts, not text.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use foldhash::HashMap;
use memchr::memmem::find_iter;
use rayon::prelude::*;

use super::nearness::{is_foreign, names};
use super::source::Sources;
use super::symbols::Symbol;
use crate::change::{FileClass, Snapshot, folder_of};
use crate::syntax::{
    Containers, Mention, MentionShape, NameHash, SourceFile, family, indent, is_word_byte,
    module_name, stands_alone,
};

/// In a larger tree only the nearest files are read, so that the time has a bound.
const MAX_FILES: usize = 1_200;
/// A larger file is generated or amalgamated.
const MAX_FILE_BYTES: usize = 1_500_000;
/// With more text than this to look for, building the fastest automaton costs more than it saves.
const MAX_DFA_BYTES: usize = 12_000;

/// Real hierarchies are far smaller. Types that share a name are taken for one, which can join many.
const MAX_ANCESTORS: usize = 40;

/// A function's name, and the type whose member it is.
type Function = (NameHash, Option<NameHash>);

#[derive(Default)]
pub struct Index<'a> {
    /// Each file that was read, by path, with the sorted functions that it defines.
    files: Vec<(&'a str, Vec<Function>)>,
    occurrences: HashMap<String, Vec<Occurrences<'a>>>,
    /// The parents of each type.
    parents: HashMap<NameHash, BTreeSet<NameHash>>,
}

/// What one file does with one name.
#[derive(Clone, Default)]
pub struct Occurrences<'a> {
    pub path: &'a str,
    /// How it is declared or defined, and as a member of which type.
    pub definitions: BTreeSet<(MentionShape, Option<NameHash>)>,
    pub uses: u32,
}

#[derive(Default)]
struct FileScan<'a> {
    functions: Vec<Function>,
    types: Vec<(NameHash, Vec<NameHash>)>,
    /// By the number of the text that was looked for.
    occurrences: BTreeMap<usize, Occurrences<'a>>,
}

impl Occurrences<'_> {
    /// The strongest of its mentions.
    pub fn shape(&self) -> MentionShape {
        self.definitions.last().map_or(MentionShape::Uses, |(shape, _)| *shape)
    }
}

impl<'a> Index<'a> {
    pub fn build(sources: &Sources<'a>, symbols: &[&Symbol]) -> Self {
        let snapshot = &*sources.change.snapshot;
        let origins: BTreeMap<&str, &SourceFile> =
            symbols.iter().map(|symbol| (symbol.origin.path.as_str(), &*symbol.origin)).collect();
        let links = symbols.iter().flat_map(|symbol| links_to(symbol));
        let texts: BTreeSet<&str> = symbols.iter().map(|it| &*it.text).chain(links).collect();
        let texts: Vec<&str> = texts.into_iter().collect();
        let is_small = texts.iter().map(|text| text.len()).sum::<usize>() <= MAX_DFA_BYTES;
        let kind = is_small.then_some(AhoCorasickKind::DFA);
        let mut index = Self::default();
        if texts.is_empty() || sources.is_late() {
            return index;
        }
        let Ok(finder) = AhoCorasick::builder().kind(kind).prefilter(false).build(&texts) else {
            return index;
        };
        let scan = |path: &'a str| {
            let mut found = FileScan::default();
            snapshot.scan_unmasked(path, &mut |text| {
                if text.len() <= MAX_FILE_BYTES {
                    found = FileScan::of(path, text, &finder);
                }
            });
            (path, found)
        };
        let paths = worth_reading(snapshot, &origins.into_values().collect::<Vec<_>>());
        let in_time = paths.into_par_iter().filter(|_| !sources.is_late());
        for (path, found) in in_time.map(scan).collect::<Vec<_>>() {
            index.files.push((path, found.functions));
            for (name, parents) in found.types {
                index.parents.entry(name).or_default().extend(parents);
            }
            for (text, in_file) in found.occurrences {
                index.occurrences.entry(texts[text].to_owned()).or_default().push(in_file);
            }
        }
        index
    }

    /// The files that have `text`, by path. For a name that was no symbol, those that define it.
    pub fn files_with(&self, text: &str) -> Vec<Occurrences<'a>> {
        let wanted = NameHash::of(text);
        let defining = |(path, functions): &(&'a str, Vec<Function>)| {
            let from = &functions[functions.partition_point(|(name, _)| *name < wanted)..];
            let named = from.iter().take_while(|(name, _)| *name == wanted);
            let definitions: BTreeSet<_> = named.map(|it| (MentionShape::Defines, it.1)).collect();
            (!definitions.is_empty()).then_some(Occurrences { path, definitions, uses: 0 })
        };
        let known = self.occurrences.get(text).cloned();
        known.unwrap_or_else(|| self.files.iter().filter_map(defining).collect())
    }

    /// The file at `path` names the symbol's changed file, or its type.
    pub fn refers(&self, path: &str, symbol: &Symbol) -> bool {
        let mut files = links_to(symbol).filter_map(|link| self.occurrences.get(link));
        files.any(|files| files.binary_search_by_key(&path, |file| file.path).is_ok())
    }

    /// The type itself, and all that it extends or implements.
    fn lineage(&self, name: NameHash) -> Vec<NameHash> {
        let mut lineage = vec![name];
        let mut next = 0;
        while let Some(name) = lineage.get(next).copied() {
            for parent in self.parents.get(&name).into_iter().flatten() {
                if lineage.len() < MAX_ANCESTORS && !lineage.contains(parent) {
                    lineage.push(*parent);
                }
            }
            next += 1;
        }
        lineage
    }

    pub fn inherits(&self, child: NameHash, parent: NameHash) -> bool {
        self.lineage(child).contains(&parent)
    }

    /// One type inherits from the other, or both from the same type of the repository.
    pub fn are_kin(&self, a: NameHash, b: NameHash) -> bool {
        let (of_a, of_b) = (self.lineage(a), self.lineage(b));
        let is_shared = |it: &NameHash| of_b.contains(it) && self.parents.contains_key(it);
        of_a.contains(&b) || of_b.contains(&a) || of_a.iter().any(is_shared)
    }

    /// How far apart two files are in the sorted tree, to choose between equals.
    pub fn gap(&self, a: &str, b: &str) -> usize {
        let position = |path| self.files.partition_point(|(known, _)| *known < path);
        position(a).abs_diff(position(b))
    }
}

/// The files in the changed files' languages, by path, without distant tests and vendored code.
fn worth_reading<'a>(snapshot: &'a dyn Snapshot, origins: &[&SourceFile]) -> Vec<&'a str> {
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
    let mut ranked: Vec<_> = snapshot.list().par_iter().filter_map(|path| rank(path)).collect();
    ranked.sort_unstable();
    let mut paths: Vec<&str> = ranked.into_iter().take(MAX_FILES).map(|(_, path)| path).collect();
    paths.sort_unstable();
    paths
}

/// The words by which another file shows that it knows of the symbol's own.
fn links_to(symbol: &Symbol) -> impl Iterator<Item = &str> {
    let links = [module_name(&symbol.origin.path)].into_iter().chain(symbol.meaning.owner());
    links.filter(|link| link.len() > 1)
}

impl<'a> FileScan<'a> {
    fn of(path: &'a str, text: &str, finder: &AhoCorasick) -> Self {
        let containers = Containers::of(text);
        let owner_at = |offset| containers.at(offset).map(|it| NameHash::of(&it.name));
        let mut scan = Self::default();
        for container in containers.iter() {
            let parents = container.parents.iter().map(|parent| NameHash::of(parent));
            scan.types.push((NameHash::of(&container.name), parents.collect()));
        }
        let function = |(offset, name)| (NameHash::of(name), owner_at(offset));
        scan.functions = function_names(text).map(function).collect();
        scan.functions.sort_unstable();
        for found in finder.find_overlapping_iter(text).filter(|at| stands_alone(text, at.range()))
        {
            let unseen = || Occurrences { path, ..Occurrences::default() };
            let entry = scan.occurrences.entry(found.pattern().as_usize()).or_insert_with(unseen);
            let shape = if is_plain_use(&text[..found.start()]) {
                MentionShape::Uses
            } else {
                outer_shape(Mention::at(text, found.start(), found.end()))
            };
            if shape == MentionShape::Uses {
                entry.uses += 1;
            } else {
                entry.definitions.insert((shape, owner_at(found.start())));
            }
        }
        scan
    }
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

/// The names of the functions that a text appears to define, each with the byte at which it starts.
pub fn function_names(text: &str) -> impl Iterator<Item = (usize, &str)> {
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
        defines.then(|| (start, &text[start..end]))
    })
}
