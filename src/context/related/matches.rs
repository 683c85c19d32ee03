//! Chooses the files, and then the lines, that each symbol most likely points to.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::index::{Index, Occurrences, outer_shape};
use super::nearness::{is_distinctive, names, nearness};
use super::shown::DiffLines;
use super::source::{Source, Sources};
use super::symbols::{Relation, Symbol};
use crate::syntax::{Mention, MentionShape, family, is_comment, is_import, module_name};

/// Below this, a place has more likely nothing to do with the change.
const MIN_VALUE: f32 = 0.025;
const FILES_PER_SYMBOL: usize = 4;
const LINES_PER_FILE: usize = 8;
/// With more files than this sharing a name, only an import shows which ones are related.
const COMMON: usize = 8;

#[derive(Clone, Copy)]
pub struct SearchLimits {
    pub files: usize,
    pub matches: usize,
}

pub struct Match<'a> {
    pub symbol: &'a Symbol,
    pub source: Arc<Source>,
    pub line: usize,
    pub value: f32,
}

impl Match<'_> {
    /// A symbol that was met in the code at this match.
    pub fn onward(
        &self,
        text: &str,
        at: Mention,
        relation: Relation,
        weight: f32,
        via: &str,
    ) -> Symbol {
        Symbol {
            text: text.to_owned(),
            relation,
            weight,
            is_call: at.is_call(),
            qualifier: at.qualifier().map(str::to_owned),
            origin: Arc::clone(&self.source),
            serves: self.symbol.serves.clone(),
            root: self.symbol.root.clone(),
            via: Some(via.to_owned()),
        }
    }
}

struct FileMatch<'a> {
    symbol: &'a Symbol,
    path: &'a str,
    value: f32,
}

/// The best matches, best first.
pub fn find<'a>(
    symbols: &'a [Symbol],
    index: &Index<'a>,
    sources: &Sources,
    shown: &DiffLines,
    limits: SearchLimits,
) -> Vec<Match<'a>> {
    let mut file_matches: Vec<FileMatch> =
        symbols.par_iter().flat_map_iter(|symbol| file_matches(symbol, index)).collect();
    file_matches.sort_by(|a, b| b.value.total_cmp(&a.value));
    let mut opened = BTreeSet::new();
    file_matches.retain(|FileMatch { symbol, path, .. }| {
        if *path != symbol.origin.path && opened.len() < limits.files {
            opened.insert(*path);
        }
        *path == symbol.origin.path || opened.contains(path)
    });
    let in_file = |file_match: &FileMatch<'a>| {
        sources
            .open(file_match.path)
            .map_or(Vec::new(), |source| matches_in(file_match, &source, shown))
    };
    let mut matches: Vec<Match> = file_matches.par_iter().flat_map_iter(in_file).collect();
    matches.sort_by(|a, b| b.value.total_cmp(&a.value));
    // Several changed files may lead to one place, which is parsed once.
    let mut places = BTreeSet::new();
    matches.retain(|found| {
        let place = (Arc::as_ptr(&found.source), found.line);
        places.contains(&place) || (places.len() < limits.matches && places.insert(place))
    });
    matches
}

fn file_matches<'a>(symbol: &'a Symbol, index: &Index<'a>) -> Vec<FileMatch<'a>> {
    let origin = symbol.origin.path.as_str();
    let mut others = index.files_with(&symbol.text);
    others.retain(|other| other.path != origin && family(other.path) == family(origin));
    let mut odds = match symbol.relation {
        Relation::Definition => definers(symbol, &others),
        Relation::Sibling => vec![(origin, 1.0)],
        // Only definitions are indexed for a name that the changed files did not give.
        _ if symbol.via.is_some() => vec![(origin, 1.0)],
        Relation::Peers | Relation::Uses => {
            let own = (origin, (1.0 + others.len() as f32 / 8.0).powf(-0.4));
            [own].into_iter().chain(users(symbol, &others, index)).collect()
        }
        _ => [(origin, 1.0)].into_iter().chain(users(symbol, &others, index)).collect(),
    };
    odds.retain(|(_, odds)| odds * symbol.weight >= MIN_VALUE);
    odds.sort_by_cached_key(|(path, _)| index.gap(origin, path));
    odds.sort_by(|a, b| b.1.total_cmp(&a.1));
    let best = odds.into_iter().take(FILES_PER_SYMBOL);
    best.map(|(path, odds)| FileMatch { symbol, path, value: symbol.weight * odds }).collect()
}

/// The odds that each file has the definition that a name means.
fn definers<'a>(symbol: &'a Symbol, others: &[Occurrences<'a>]) -> Vec<(&'a str, f32)> {
    let origin = &*symbol.origin;
    let own_shape = origin.mentions(&symbol.text).map(|(_, at)| outer_shape(at)).max();
    let own =
        Occurrences { path: &origin.path, shape: own_shape.unwrap_or(MentionShape::Uses), uses: 0 };
    // What half the repository calls is an idiom, which reviewers can read from its name.
    let users = others.iter().filter(|other| other.uses > 0).count() as f32;
    let novelty = (1.0 + users / 8.0).powf(-0.6);
    if !symbol.is_foreign() && fit_of_shape(symbol, &own) >= 1.0 {
        return vec![(own.path, novelty.sqrt())];
    }
    let distinctive = is_distinctive(&symbol.text);
    let pull = |in_file: &Occurrences<'a>| {
        let near = nearness(&origin.path, in_file.path, names(origin, in_file.path));
        let qualifier = symbol.qualifier.as_deref().unwrap_or_default();
        let is_named = qualifier.eq_ignore_ascii_case(module_name(in_file.path));
        (
            in_file.path,
            near.powi(3) * fit_of_shape(symbol, in_file) * if is_named { 8.0 } else { 1.0 },
        )
    };
    let pulls: Vec<_> =
        others.iter().chain([&own]).filter(|t| t.shape > MentionShape::Uses).map(pull).collect();
    // The name may just as well be a library's.
    let library = match (distinctive, symbol.is_foreign()) {
        (true, _) => 0.004,
        (false, false) => 0.04,
        (false, true) if symbol.is_call => 0.3 + users / 15.0,
        (false, true) => 0.1,
    };
    let total = library + pulls.iter().map(|(_, pull)| pull).sum::<f32>();
    let shares = pulls.into_iter().map(|(path, pull)| (path, pull / total));
    let likely = shares.filter(|(_, share)| *share >= 0.12);
    likely.map(|(path, share)| (path, novelty * share.powf(0.7))).collect()
}

/// How well what a file does with a name suits the way that the symbol uses it.
fn fit_of_shape(symbol: &Symbol, in_file: &Occurrences) -> f32 {
    let is_own = in_file.path == symbol.origin.path;
    let is_variable = symbol.qualifier.is_none() && symbol.text.starts_with(char::is_lowercase);
    match in_file.shape {
        MentionShape::Uses => 0.0,
        MentionShape::Defines if is_variable && !symbol.is_call && !is_own => {
            if is_distinctive(&symbol.text) { 1.0 } else { 0.02 }
        }
        MentionShape::Defines => 1.0,
        MentionShape::Declares if symbol.is_call => 0.04,
        MentionShape::Declares if is_variable && !is_own => 0.01,
        // A C source file's declarations are mostly local variables.
        MentionShape::Declares if in_file.path.ends_with(".c") && symbol.is_foreign() => 0.03,
        MentionShape::Declares => 1.0,
    }
}

/// The odds that each other file's mentions are of the same thing, and worth seeing.
fn users<'a>(symbol: &Symbol, others: &[Occurrences<'a>], index: &Index) -> Vec<(&'a str, f32)> {
    let origin = &*symbol.origin;
    let defining = others.iter().filter(|other| other.shape == MentionShape::Defines).count();
    let is_relevant = |other: &&Occurrences| match symbol.relation {
        Relation::Parallel => other.shape == MentionShape::Defines,
        Relation::Callers => other.uses > 0 && other.shape != MentionShape::Defines,
        _ => other.uses > 0,
    };
    let relevant: Vec<&Occurrences> = others.iter().filter(is_relevant).collect();
    let is_rare =
        relevant.len() <= COMMON || (symbol.relation == Relation::Callers && defining == 0);
    let is_own_name =
        is_distinctive(&symbol.text) || (symbol.relation == Relation::Callers && defining == 0);
    let crowd = (relevant.len() as f32).sqrt();
    let odds = |other: &&Occurrences<'a>| {
        let (inward, outward) = (index.refers(other.path, &origin.path), names(origin, other.path));
        let linked = match symbol.relation {
            Relation::Callers => inward,
            Relation::Uses => inward || (outward && other.shape > MentionShape::Uses),
            _ => inward || outward,
        };
        let certainty = match (is_own_name, is_rare, linked) {
            (true, true, _) => 1.0,
            (true, false, true) => 0.7,
            (false, true, true) => 0.5,
            (false, false, true) => 0.25,
            (_, _, false) => return None,
        };
        Some((other.path, certainty * nearness(&origin.path, other.path, linked) / crowd))
    };
    relevant.iter().filter_map(odds).collect()
}

fn matches_in<'a>(
    file_match: &FileMatch<'a>,
    source: &Arc<Source>,
    shown: &DiffLines,
) -> Vec<Match<'a>> {
    let symbol = file_match.symbol;
    let mentions = source.mentions(&symbol.text).filter(|(line, _)| {
        let text = source.line(*line);
        !is_comment(text) && !is_import(text)
    });
    let mut lines: Vec<(usize, f32)> =
        mentions.map(|(line, mention)| (line, relevance(symbol, mention))).collect();
    let best = lines.iter().map(|(_, relevance)| *relevance).fold(f32::MIN_POSITIVE, f32::max);
    let enough = if symbol.relation == Relation::Definition { best } else { f32::MIN_POSITIVE };
    lines.retain(|(line, relevance)| *relevance >= enough && !shown.has(&source.path, *line));
    lines.dedup_by_key(|(line, _)| *line);
    let crowd =
        (lines.len() as f32).powf(if symbol.relation == Relation::Definition { 0.4 } else { 0.6 });
    // Of equals, those nearest to the change.
    for (line, relevance) in &mut lines {
        let distance = shown.distance(&source.path, *line);
        *relevance *= distance.map_or(1.0, |lines| 0.8 + 0.5 / (1.0 + lines as f32 / 100.0));
    }
    lines.sort_by(|a, b| b.1.total_cmp(&a.1));
    let found = |(line, relevance): (usize, f32)| {
        let value = file_match.value * relevance / crowd;
        (value >= MIN_VALUE).then(|| Match { symbol, source: Arc::clone(source), line, value })
    };
    lines.into_iter().take(LINES_PER_FILE).filter_map(found).collect()
}

/// The line seems to free, close or empty what it mentions.
fn ends_life(mention: Mention) -> bool {
    let line = [mention.before, mention.after].concat().to_ascii_lowercase();
    ["clear(", "close(", "destroy(", "free(", "release(", "reset("].iter().any(|v| line.contains(v))
}

/// How well one mention answers a symbol.
fn relevance(symbol: &Symbol, mention: Mention) -> f32 {
    let as_member = mention.qualifier().is_some() || mention.before.ends_with('@');
    match (symbol.relation, outer_shape(mention)) {
        (Relation::Copies, _)
        | (Relation::Definition | Relation::Parallel | Relation::Sibling, MentionShape::Defines) => {
            1.0
        }
        (Relation::Definition, MentionShape::Declares) => 0.9,
        (Relation::Callers | Relation::Peers, MentionShape::Uses) if mention.is_call() => 1.0,
        (Relation::Callers, MentionShape::Uses)
            if is_distinctive(&symbol.text) && !symbol.text.starts_with(char::is_uppercase) =>
        {
            0.8
        }
        (Relation::Uses, MentionShape::Defines) => 0.0,
        // Elsewhere, a bare word that is a field here is some other variable.
        (Relation::Uses, _)
            if symbol.is_foreign() && !as_member && !is_distinctive(&symbol.text) =>
        {
            0.0
        }
        (Relation::Uses, _) if mention.is_assigned() || ends_life(mention) => 1.0,
        (Relation::Uses, _) => 0.6,
        _ => 0.0,
    }
}
