//! Chooses the files, and then the lines, that each clue most likely leads to.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::clues::{Aim, Clue};
use super::index::{Index, Tally, outer_shape};
use super::nearness::{is_distinctive, names, nearness};
use super::shown::Shown;
use super::source::{Source, Sources};
use crate::syntax::{Mention, Shape, family, is_comment, is_import, module_name};

/// Below this, a place has more likely nothing to do with the change.
const MIN_VALUE: f32 = 0.025;
const FILES_PER_CLUE: usize = 4;
const LINES_PER_FILE: usize = 8;
/// With more files than this sharing a name, only an import shows which ones are related.
const COMMON: usize = 8;

#[derive(Clone, Copy)]
pub struct Effort {
    pub files: usize,
    pub leads: usize,
}

pub struct Lead<'a> {
    pub clue: &'a Clue,
    pub source: Arc<Source>,
    pub line: usize,
    pub value: f32,
}

impl Lead<'_> {
    /// A clue that was met in the code at this lead.
    pub fn onward(&self, text: &str, at: Mention, aim: Aim, weight: f32, via: &str) -> Clue {
        Clue {
            text: text.to_owned(),
            aim,
            weight,
            is_call: at.is_call(),
            qualifier: at.qualifier().map(str::to_owned),
            origin: Arc::clone(&self.source),
            serves: self.clue.serves.clone(),
            root: self.clue.root.clone(),
            via: Some(via.to_owned()),
        }
    }
}

struct Prospect<'a> {
    clue: &'a Clue,
    path: &'a str,
    value: f32,
}

/// The best leads, best first.
pub fn follow<'a>(
    clues: &'a [Clue],
    index: &Index<'a>,
    sources: &Sources,
    shown: &Shown,
    effort: Effort,
) -> Vec<Lead<'a>> {
    let mut prospects: Vec<Prospect> =
        clues.par_iter().flat_map_iter(|clue| prospects(clue, index)).collect();
    prospects.sort_by(|a, b| b.value.total_cmp(&a.value));
    let mut opened = BTreeSet::new();
    prospects.retain(|Prospect { clue, path, .. }| {
        if *path != clue.origin.path && opened.len() < effort.files {
            opened.insert(*path);
        }
        *path == clue.origin.path || opened.contains(path)
    });
    let in_file = |prospect: &Prospect<'a>| {
        sources.open(prospect.path).map_or(Vec::new(), |source| leads_in(prospect, &source, shown))
    };
    let mut leads: Vec<Lead> = prospects.par_iter().flat_map_iter(in_file).collect();
    leads.sort_by(|a, b| b.value.total_cmp(&a.value));
    // Several changed files may lead to one place, which is parsed once.
    let mut places = BTreeSet::new();
    leads.retain(|lead| {
        let place = (Arc::as_ptr(&lead.source), lead.line);
        places.contains(&place) || (places.len() < effort.leads && places.insert(place))
    });
    leads
}

fn prospects<'a>(clue: &'a Clue, index: &Index<'a>) -> Vec<Prospect<'a>> {
    let origin = clue.origin.path.as_str();
    let mut others = index.files_with(&clue.text);
    others.retain(|other| other.path != origin && family(other.path) == family(origin));
    let mut odds = match clue.aim {
        Aim::Definition => definers(clue, &others),
        Aim::Sibling => vec![(origin, 1.0)],
        // Only definitions are indexed for a name that the changed files did not give.
        _ if clue.via.is_some() => vec![(origin, 1.0)],
        Aim::Peers | Aim::Uses => {
            let own = (origin, (1.0 + others.len() as f32 / 8.0).powf(-0.4));
            [own].into_iter().chain(users(clue, &others, index)).collect()
        }
        _ => [(origin, 1.0)].into_iter().chain(users(clue, &others, index)).collect(),
    };
    odds.retain(|(_, odds)| odds * clue.weight >= MIN_VALUE);
    odds.sort_by_cached_key(|(path, _)| index.gap(origin, path));
    odds.sort_by(|a, b| b.1.total_cmp(&a.1));
    let best = odds.into_iter().take(FILES_PER_CLUE);
    best.map(|(path, odds)| Prospect { clue, path, value: clue.weight * odds }).collect()
}

/// The odds that each file has the definition that a name means.
fn definers<'a>(clue: &'a Clue, others: &[Tally<'a>]) -> Vec<(&'a str, f32)> {
    let origin = &*clue.origin;
    let own_shape = origin.mentions(&clue.text).map(|(_, at)| outer_shape(at)).max();
    let own = Tally { path: &origin.path, shape: own_shape.unwrap_or(Shape::Uses), uses: 0 };
    // What half the repository calls is an idiom, which reviewers can read from its name.
    let users = others.iter().filter(|other| other.uses > 0).count() as f32;
    let novelty = (1.0 + users / 8.0).powf(-0.6);
    if !clue.is_foreign() && fit_of_shape(clue, &own) >= 1.0 {
        return vec![(own.path, novelty.sqrt())];
    }
    let distinctive = is_distinctive(&clue.text);
    let pull = |tally: &Tally<'a>| {
        let near = nearness(&origin.path, tally.path, names(origin, tally.path));
        let qualifier = clue.qualifier.as_deref().unwrap_or_default();
        let is_named = qualifier.eq_ignore_ascii_case(module_name(tally.path));
        (tally.path, near.powi(3) * fit_of_shape(clue, tally) * if is_named { 8.0 } else { 1.0 })
    };
    let pulls: Vec<_> =
        others.iter().chain([&own]).filter(|t| t.shape > Shape::Uses).map(pull).collect();
    // The name may just as well be a library's.
    let library = match (distinctive, clue.is_foreign()) {
        (true, _) => 0.004,
        (false, false) => 0.04,
        (false, true) if clue.is_call => 0.3 + users / 15.0,
        (false, true) => 0.1,
    };
    let total = library + pulls.iter().map(|(_, pull)| pull).sum::<f32>();
    let shares = pulls.into_iter().map(|(path, pull)| (path, pull / total));
    let likely = shares.filter(|(_, share)| *share >= 0.12);
    likely.map(|(path, share)| (path, novelty * share.powf(0.7))).collect()
}

/// How well what a file does with a name suits the way that the clue uses it.
fn fit_of_shape(clue: &Clue, tally: &Tally) -> f32 {
    let is_own = tally.path == clue.origin.path;
    let is_variable = clue.qualifier.is_none() && clue.text.starts_with(char::is_lowercase);
    match tally.shape {
        Shape::Uses => 0.0,
        Shape::Defines if is_variable && !clue.is_call && !is_own => {
            if is_distinctive(&clue.text) {
                1.0
            } else {
                0.02
            }
        }
        Shape::Defines => 1.0,
        Shape::Declares if clue.is_call => 0.04,
        Shape::Declares if is_variable && !is_own => 0.01,
        // A C source file's declarations are mostly local variables.
        Shape::Declares if tally.path.ends_with(".c") && clue.is_foreign() => 0.03,
        Shape::Declares => 1.0,
    }
}

/// The odds that each other file's mentions are of the same thing, and worth seeing.
fn users<'a>(clue: &Clue, others: &[Tally<'a>], index: &Index) -> Vec<(&'a str, f32)> {
    let origin = &*clue.origin;
    let defining = others.iter().filter(|other| other.shape == Shape::Defines).count();
    let is_relevant = |other: &&Tally| match clue.aim {
        Aim::Parallel => other.shape == Shape::Defines,
        Aim::Callers => other.uses > 0 && other.shape != Shape::Defines,
        _ => other.uses > 0,
    };
    let relevant: Vec<&Tally> = others.iter().filter(is_relevant).collect();
    let is_rare = relevant.len() <= COMMON || (clue.aim == Aim::Callers && defining == 0);
    let is_own_name = is_distinctive(&clue.text) || (clue.aim == Aim::Callers && defining == 0);
    let crowd = (relevant.len() as f32).sqrt();
    let odds = |other: &&Tally<'a>| {
        let (inward, outward) = (index.refers(other.path, &origin.path), names(origin, other.path));
        let linked = match clue.aim {
            Aim::Callers => inward,
            Aim::Uses => inward || (outward && other.shape > Shape::Uses),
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

fn leads_in<'a>(prospect: &Prospect<'a>, source: &Arc<Source>, shown: &Shown) -> Vec<Lead<'a>> {
    let clue = prospect.clue;
    let mentions = source.mentions(&clue.text).filter(|(line, _)| {
        let text = source.line(*line);
        !is_comment(text) && !is_import(text)
    });
    let mut lines: Vec<(usize, f32)> =
        mentions.map(|(line, mention)| (line, promise(clue, mention))).collect();
    let best = lines.iter().map(|(_, promise)| *promise).fold(f32::MIN_POSITIVE, f32::max);
    let enough = if clue.aim == Aim::Definition { best } else { f32::MIN_POSITIVE };
    lines.retain(|(line, promise)| *promise >= enough && !shown.has(&source.path, *line));
    lines.dedup_by_key(|(line, _)| *line);
    let crowd = (lines.len() as f32).powf(if clue.aim == Aim::Definition { 0.4 } else { 0.6 });
    // Of equals, those nearest to the change.
    for (line, promise) in &mut lines {
        let distance = shown.distance(&source.path, *line);
        *promise *= distance.map_or(1.0, |lines| 0.8 + 0.5 / (1.0 + lines as f32 / 100.0));
    }
    lines.sort_by(|a, b| b.1.total_cmp(&a.1));
    let lead = |(line, promise): (usize, f32)| {
        let value = prospect.value * promise / crowd;
        (value >= MIN_VALUE).then(|| Lead { clue, source: Arc::clone(source), line, value })
    };
    lines.into_iter().take(LINES_PER_FILE).filter_map(lead).collect()
}

/// The line seems to free, close or empty what it mentions.
fn ends_life(mention: Mention) -> bool {
    let line = [mention.before, mention.after].concat().to_ascii_lowercase();
    ["clear(", "close(", "destroy(", "free(", "release(", "reset("].iter().any(|v| line.contains(v))
}

/// How well one mention answers a clue.
fn promise(clue: &Clue, mention: Mention) -> f32 {
    let as_member = mention.qualifier().is_some() || mention.before.ends_with('@');
    match (clue.aim, outer_shape(mention)) {
        (Aim::Copies, _) | (Aim::Definition | Aim::Parallel | Aim::Sibling, Shape::Defines) => 1.0,
        (Aim::Definition, Shape::Declares) => 0.9,
        (Aim::Callers | Aim::Peers, Shape::Uses) if mention.is_call() => 1.0,
        (Aim::Callers, Shape::Uses)
            if is_distinctive(&clue.text) && !clue.text.starts_with(char::is_uppercase) =>
        {
            0.8
        }
        (Aim::Uses, Shape::Defines) => 0.0,
        // Elsewhere, a bare word that is a field here is some other variable.
        (Aim::Uses, _) if clue.is_foreign() && !as_member && !is_distinctive(&clue.text) => 0.0,
        (Aim::Uses, _) if mention.is_assigned() || ends_life(mention) => 1.0,
        (Aim::Uses, _) => 0.6,
        _ => 0.0,
    }
}
