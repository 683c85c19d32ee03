//! Chooses the files, and then the lines, that each symbol most likely leads to.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::definers;
use super::index::{Index, Occurrences, outer_shape};
use super::nearness::{is_distinctive, is_stock, names, nearness};
use super::shown::DiffLines;
use super::source::Sources;
use super::symbols::{Relation, Symbol};
use super::weights::{IDIOM_FILES, MIN_MATCH, UNRESOLVED_COMMON_NAME, UNRESOLVED_RARE_NAME};
use crate::syntax::{
    DefinitionSite, ImportSource, Mention, MentionShape, NameHash, Reach, Receiver, SourceFile,
    family, is_comment, is_import,
};

const FILES_PER_SYMBOL: usize = 4;
const LINES_PER_FILE: usize = 8;
/// Resolving a mention reads the lines above it, so only the best few of a file are resolved.
const RESOLVED_PER_FILE: usize = 32;
/// With more files than this sharing a name, only an import shows which ones are related.
const COMMON_FILES: usize = 8;

#[derive(Clone, Copy)]
pub struct SearchLimits {
    pub files: usize,
    pub matches: usize,
}

/// A line that a symbol leads to.
pub struct Match<'a> {
    pub symbol: &'a Symbol,
    pub source: Arc<SourceFile>,
    pub line: usize,
    pub value: f32,
}

/// A file that a symbol leads to, before it is opened.
struct FileMatch<'a> {
    symbol: &'a Symbol,
    /// Its owner matters only for a definition.
    site: DefinitionSite<'a>,
    value: f32,
}

pub struct Matcher<'a> {
    pub index: &'a Index<'a>,
    pub sources: &'a Sources<'a>,
    pub shown: &'a DiffLines<'a>,
}

impl<'a> Matcher<'a> {
    /// The best matches, best first.
    pub fn find(&self, symbols: &'a [Symbol], limits: SearchLimits) -> Vec<Match<'a>> {
        let in_time = symbols.par_iter().filter(|_| !self.sources.is_late());
        let mut files: Vec<FileMatch> = in_time.flat_map_iter(|it| self.files_for(it)).collect();
        files.sort_by(|a, b| b.value.total_cmp(&a.value));
        let mut opened = BTreeSet::new();
        files.retain(|FileMatch { symbol, site, .. }| {
            if site.path != symbol.origin.path && opened.len() < limits.files {
                opened.insert(site.path);
            }
            site.path == symbol.origin.path || opened.contains(site.path)
        });
        let in_time = files.par_iter().filter(|_| !self.sources.is_late());
        let mut matches: Vec<Match> = in_time.flat_map_iter(|it| self.lines_in(it)).collect();
        matches.sort_by(|a, b| b.value.total_cmp(&a.value));
        // Several changed files may lead to one line, which is parsed once.
        let mut lines = BTreeSet::new();
        matches.retain(|found| {
            let line = (Arc::as_ptr(&found.source), found.line);
            lines.contains(&line) || (lines.len() < limits.matches && lines.insert(line))
        });
        matches
    }

    fn files_for(&self, symbol: &'a Symbol) -> Vec<FileMatch<'a>> {
        let origin = symbol.origin.path.as_str();
        let mut others = self.index.files_with(&symbol.text);
        let own_family = family(origin);
        others.retain(|other| other.path != origin && family(other.path) == own_family);
        let own = DefinitionSite { path: origin, owner: None };
        let is_library = symbol.meaning.source == Some(ImportSource::Outside);
        let mut odds = match symbol.relation {
            Relation::Definition => definers::of(symbol, &others, self.index),
            Relation::Sibling => vec![(own, 1.0)],
            // Only definitions are indexed for a name that the changed files did not give.
            _ if symbol.via.is_some() => vec![(own, 1.0)],
            Relation::Uses if is_library || symbol.text.ends_with("__") => Vec::new(),
            Relation::Peers if is_stock(&symbol.text) => Vec::new(),
            Relation::Peers | Relation::Uses => {
                let own = (own, (1.0 + others.len() as f32 / IDIOM_FILES).powf(-0.4));
                let others = if is_library { &[] } else { &others[..] };
                [own].into_iter().chain(self.users(symbol, others)).collect()
            }
            _ => [(own, 1.0)].into_iter().chain(self.users(symbol, &others)).collect(),
        };
        odds.retain(|(_, odds)| odds * symbol.weight >= MIN_MATCH);
        odds.sort_by_cached_key(|(site, _)| self.index.gap(origin, site.path));
        odds.sort_by(|a, b| b.1.total_cmp(&a.1));
        let best = odds.into_iter().take(FILES_PER_SYMBOL);
        best.map(|(site, odds)| FileMatch { symbol, site, value: symbol.weight * odds }).collect()
    }

    /// The odds that each other file's mentions are of the same thing, and worth seeing.
    fn users(&self, symbol: &Symbol, others: &[Occurrences<'a>]) -> Vec<(DefinitionSite<'a>, f32)> {
        let origin = &*symbol.origin;
        let is_relevant = |other: &&Occurrences| match symbol.relation {
            Relation::Parallel => other.shape() == MentionShape::Defines,
            Relation::Callers => other.uses > 0 && other.shape() != MentionShape::Defines,
            _ => other.uses > 0,
        };
        let relevant: Vec<&Occurrences> = others.iter().filter(is_relevant).collect();
        let is_only_definer = symbol.relation == Relation::Callers
            && !is_stock(&symbol.text)
            && others.iter().all(|other| other.shape() != MentionShape::Defines);
        let is_rare = relevant.len() <= COMMON_FILES || is_only_definer;
        let is_own_name = is_distinctive(&symbol.text) || is_only_definer;
        let odds = |other: &&Occurrences<'a>| {
            let inward = self.index.refers(other.path, symbol);
            let outward = names(origin, other.path);
            let linked = match symbol.relation {
                Relation::Callers => inward,
                Relation::Uses => inward || (outward && other.shape() > MentionShape::Uses),
                _ => inward || outward,
            };
            let certainty = match (is_own_name, is_rare, linked) {
                (true, true, _) => 1.0,
                (_, _, false) => return None,
                // Each call is resolved once its file is open.
                _ if symbol.relation == Relation::Callers => 0.8,
                (true, false, true) => 0.7,
                (false, true, true) => 0.5,
                (false, false, true) => 0.25,
            };
            let site = DefinitionSite { path: other.path, owner: None };
            Some((site, certainty * nearness(&origin.path, other.path, linked)))
        };
        let odds: Vec<_> = relevant.iter().filter_map(odds).collect();
        let is_call = symbol.relation == Relation::Callers;
        let crowd = (if is_call { odds.len() } else { relevant.len() } as f32).sqrt();
        odds.into_iter().map(|(site, odds)| (site, odds / crowd)).collect()
    }

    fn lines_in(&self, file: &FileMatch<'a>) -> Vec<Match<'a>> {
        let (symbol, path) = (file.symbol, file.site.path);
        let Some(source) = self.sources.open(path) else { return Vec::new() };
        let wants_definition = symbol.relation == Relation::Definition;
        let mentions = source.mentions(&symbol.text).filter(|(line, at)| {
            let text = source.line(*line);
            let owner = || source.container_at(*line, *at).map(|it| NameHash::of(&it.name));
            let is_hidden =
                path != symbol.origin.path && path.ends_with(".c") && text.starts_with("static");
            let is_code =
                !is_comment(text) && !is_import(text) && source.import_at(*line).is_none();
            is_code && (!wants_definition || (owner() == file.site.owner && !is_hidden))
        });
        let mut lines: Vec<_> =
            mentions.map(|(line, at)| (line, at, relevance(symbol, at))).collect();
        let best = lines.iter().map(|(.., relevance)| *relevance).fold(f32::MIN_POSITIVE, f32::max);
        let enough = if wants_definition { best } else { f32::MIN_POSITIVE };
        lines.retain(|(line, _, relevance)| *relevance >= enough && !self.shown.has(path, *line));
        lines.dedup_by_key(|(line, ..)| *line);
        // Of equals, those nearest to the change.
        for (line, _, relevance) in &mut lines {
            let distance = self.shown.distance(path, *line);
            *relevance *= distance.map_or(1.0, |lines| 0.8 + 0.5 / (1.0 + lines as f32 / 100.0));
        }
        lines.sort_by(|a, b| b.2.total_cmp(&a.2));
        let resolved = lines.iter().take(RESOLVED_PER_FILE).map(|&(line, at, relevance)| {
            (line, relevance * self.sameness(symbol, &source, line, at))
        });
        let mut lines: Vec<_> = resolved.filter(|(_, relevance)| *relevance > 0.0).collect();
        lines.sort_by(|a, b| b.1.total_cmp(&a.1));
        let crowd = (lines.len() as f32).powf(if wants_definition { 0.4 } else { 0.6 });
        let values = lines.into_iter().map(|(line, it)| (line, file.value * it / crowd));
        let worthwhile = values.take(LINES_PER_FILE).filter(|(_, value)| *value >= MIN_MATCH);
        worthwhile
            .map(|(line, value)| Match { symbol, source: Arc::clone(&source), line, value })
            .collect()
    }

    /// The odds that a mention is of the symbol's own thing, and not of a namesake.
    fn sameness(&self, symbol: &Symbol, source: &SourceFile, line: usize, at: Mention) -> f32 {
        let ours = &symbol.meaning;
        let own_type = ours.owner().map(NameHash::of);
        let is_rare = is_distinctive(&symbol.text);
        let are_kin = |a, b| self.index.are_kin(a, b);
        let site = DefinitionSite { path: &symbol.origin.path, owner: own_type };
        let theirs = || self.sources.meaning(source, line, &symbol.text, at);
        match symbol.relation {
            Relation::Definition | Relation::Sibling | Relation::Copies => 1.0,
            Relation::Callers if symbol.via.is_some() => 1.0,
            Relation::Callers => {
                let theirs = theirs();
                let is_untyped = !matches!(theirs.receiver, Receiver::Type(_));
                match theirs.reach(&source.path, site, are_kin) {
                    // Scripts share their globals, and an import may have been forgotten.
                    Reach::Namesake
                        if theirs.source.is_none() && (is_rare || source.imports().is_empty()) =>
                    {
                        UNRESOLVED_COMMON_NAME
                    }
                    Reach::Namesake => 0.0,
                    Reach::Possible if is_rare && is_untyped => UNRESOLVED_RARE_NAME,
                    Reach::Possible if is_rare || (is_untyped && !is_stock(&symbol.text)) => {
                        UNRESOLVED_COMMON_NAME
                    }
                    Reach::Possible => 0.0,
                    _ => 1.0,
                }
            }
            Relation::Parallel => {
                let their_type = source.container_at(line, at).map(|it| NameHash::of(&it.name));
                let is_overload = source.path == site.path && their_type == own_type;
                if is_overload || own_type.zip(their_type).is_some_and(|(a, b)| are_kin(a, b)) {
                    1.0
                } else if is_rare {
                    UNRESOLVED_RARE_NAME
                } else {
                    0.0
                }
            }
            Relation::Uses | Relation::Peers => {
                let theirs = theirs();
                let is_library = |it: &Option<ImportSource>| *it == Some(ImportSource::Outside);
                let types = own_type.zip(theirs.owner().map(NameHash::of));
                let is_files_own = ours.receiver == Receiver::None && ours.source.is_none();
                let differs =
                    is_library(&theirs.source) && own_type.is_some() && !is_library(&ours.source)
                        || types.is_some_and(|(a, b)| !are_kin(a, b))
                        || (is_files_own
                            && theirs.reach(&source.path, site, are_kin) == Reach::Namesake);
                if differs { 0.0 } else { 1.0 }
            }
        }
    }
}

/// The line seems to free, close or empty what it mentions.
fn ends_life(mention: Mention) -> bool {
    let line = [mention.before, mention.after].concat().to_ascii_lowercase();
    ["clear(", "close(", "destroy(", "free(", "release(", "reset("].iter().any(|v| line.contains(v))
}

/// How well one mention answers a symbol, by its shape alone.
fn relevance(symbol: &Symbol, mention: Mention) -> f32 {
    use Relation::{Callers, Copies, Definition, Parallel, Peers, Sibling, Uses};
    let as_member = mention.qualifier().is_some() || mention.before.ends_with('@');
    let is_rare = is_distinctive(&symbol.text);
    match (symbol.relation, outer_shape(mention)) {
        (Copies, _) | (Definition | Parallel | Sibling, MentionShape::Defines) => 1.0,
        (Definition, MentionShape::Declares) => 0.9,
        (Callers | Peers, MentionShape::Uses) if mention.is_call() => 1.0,
        // A function that is passed as a value.
        (Callers, MentionShape::Uses)
            if is_rare && !symbol.text.starts_with(char::is_uppercase) =>
        {
            0.8
        }
        (Uses, MentionShape::Defines) => 0.0,
        // Elsewhere, a bare word that is a field here is some other variable.
        (Uses, _) if symbol.is_foreign() && !as_member && !is_rare => 0.0,
        (Uses, _) if mention.is_assigned() || ends_life(mention) => 1.0,
        (Uses, _) => 0.6,
        _ => 0.0,
    }
}
