//! Warns of a function that the change removes or renames while something still calls it.
//!
//! There is no compiler here to say what a name means, so every doubt is settled by silence.

mod calls;
mod removed;

use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::AhoCorasick;
use rayon::prelude::*;

use crate::change::{Change, Side};
use crate::finding::{BUILT_IN, Category, Finding, LineRange, Severity};
use crate::phrase::some_of;
use crate::privacy::{mask_file, mask_text};
use crate::syntax::{Mention, MentionShape, Modules, SourceFile, family};
use calls::{Evidence, FileAfterChange};
use removed::RemovedFunction;

const NAMED_PLACES: usize = 5;
/// When a whole module goes, this many warnings make the point.
const MAX_FINDINGS: usize = 20;

/// Reads the change before it is masked. The findings are masked.
pub fn find(change: &Change) -> Vec<Finding> {
    let removed: Vec<RemovedFunction> =
        change.files.par_iter().flat_map_iter(removed::from).collect();
    if removed.is_empty() {
        return Vec::new();
    }
    let modules = Modules::new(&*change.snapshot, change.files.iter().flat_map(|it| it.names()));
    let in_file = |(path, suspects): (&str, Vec<usize>)| {
        let text = change.snapshot.text(path).unwrap_or_default();
        let names: Vec<&str> = suspects.iter().map(|&index| &*removed[index].name).collect();
        let changed = change.files.iter().find(|file| file.path == path);
        let file =
            FileAfterChange::new(SourceFile::new(path, text.into()), changed, &names, &modules);
        let evidence_of = |&index: &usize| (index, path.to_owned(), file.evidence(&removed[index]));
        suspects.iter().map(evidence_of).collect::<Vec<_>>()
    };
    let evidence: Vec<_> =
        mentioning(change, &removed).into_par_iter().flat_map_iter(in_file).collect();
    let mut places: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    let mut defined = BTreeSet::new();
    for (index, path, evidence) in evidence {
        match evidence {
            Evidence::Defined => defined.extend([index]),
            Evidence::Calls(lines) => {
                places
                    .entry(index)
                    .or_default()
                    .extend(lines.iter().map(|n| format!("{path}:{n}")));
            }
        }
    }
    places.retain(|index, places| !places.is_empty() && !defined.contains(index));
    places.iter().take(MAX_FINDINGS).map(|(&index, at)| finding(&removed[index], at)).collect()
}

/// The files to parse, each with the removed functions that it names. A function that was plainly
/// moved, which is the usual case, is dropped here.
fn mentioning<'a>(change: &'a Change, removed: &[RemovedFunction]) -> Vec<(&'a str, Vec<usize>)> {
    let Ok(finder) = AhoCorasick::new(removed.iter().map(|function| &function.name)) else {
        return Vec::new();
    };
    let families: BTreeSet<&str> = removed.iter().map(|gone| family(&gone.file.path)).collect();
    let scan = |path: &'a str| {
        let mut defines: BTreeMap<usize, bool> = BTreeMap::new();
        change.snapshot.scan_unmasked(path, &mut |text| {
            for found in finder.find_overlapping_iter(text) {
                let (index, at) =
                    (found.pattern().as_usize(), Mention::at(text, found.start(), found.end()));
                if at.is_whole_word() && family(&removed[index].file.path) == family(path) {
                    let has_body =
                        at.after.ends_with(['{', ':']) && !at.before.contains(['"', '\'']);
                    *defines.entry(index).or_default() |=
                        has_body && at.shape() == MentionShape::Defines;
                }
            }
        });
        (path, defines)
    };
    let paths = change.snapshot.list().par_iter().map(String::as_str);
    let scanned: Vec<_> = paths.filter(|path| families.contains(family(path))).map(scan).collect();
    let all = scanned.iter().flat_map(|(_, defines)| defines);
    let moved: BTreeSet<usize> = all.filter(|(_, defines)| **defines).map(|(n, _)| *n).collect();
    let suspects = |(path, defines): (&'a str, BTreeMap<usize, bool>)| {
        let open: Vec<usize> = defines.into_keys().filter(|n| !moved.contains(n)).collect();
        (!open.is_empty()).then_some((path, open))
    };
    scanned.into_iter().filter_map(suspects).collect()
}

fn finding(function: &RemovedFunction, places: &[String]) -> Finding {
    let name = mask_text(&function.name);
    let named = some_of(places, NAMED_PLACES);
    let mut finding = Finding {
        severity: Severity::Warning,
        category: Category::Correctness,
        confidence: 100,
        title: format!("`{name}` is removed but still called"),
        problem: format!(
            "Nothing defines `{name}` after this change, yet it is called at {}.",
            mask_text(&named)
        ),
        fix: format!("Update the callers, or keep `{name}`."),
        found_by: vec![BUILT_IN.to_owned()],
        ..Finding::default()
    };
    finding.anchor(&mask_file(function.file.clone()), Side::Old, LineRange::single(function.line));
    for text in finding.excerpt.lines.iter_mut().chain([&mut finding.quote]) {
        *text = super::clipped(text, &name).to_owned();
    }
    finding
}

#[cfg(test)]
mod tests;
