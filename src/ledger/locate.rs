//! Finds the code of an earlier finding again, through moved lines and renames.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::change::{Change, FileChange, Line, LineKind, Side, Snapshot};
use crate::finding::Finding;
use crate::finding::quote::{self, QuoteMatch, squeeze};

/// The finding at its present place, wherever in a changed file that is.
pub fn relocate(finding: &Finding, change: &Change) -> Option<Finding> {
    among(finding, &Vec::from_iter(&change.files), &*change.snapshot)
}

/// The finding at its present place in its own file, if that is one of these.
pub fn relocate_among(finding: &Finding, files: &[FileChange]) -> Option<Finding> {
    in_file(finding, files.iter().find(|file| file.path == finding.path)?)
}

/// Looks in the finding's own file first. Code that has left it may be in any other, since a file
/// that a branch added and then renamed shows no old name.
pub fn among(finding: &Finding, files: &[&FileChange], snapshot: &dyn Snapshot) -> Option<Finding> {
    let is_own = |file: &FileChange| file.names().any(|name| name == finding.path);
    let mut own = files.iter().filter(|file| is_own(file));
    if let Some(now) = own.find_map(|file| in_file(finding, file)) {
        return Some(now);
    }
    // A plain search rules out nearly every file, at little cost.
    let longest_line = finding.quote.lines().map(str::trim).max_by_key(|line| line.len())?;
    let may_hold = |file: &&&FileChange| {
        !is_own(file) && file.text(finding.side).is_some_and(|text| text.contains(longest_line))
    };
    let keeps_surroundings =
        |now: &Finding| shared_lines(finding, now) * 2 > finding.excerpt.lines.len();
    let mut elsewhere = files.iter().filter(may_hold).filter_map(|file| in_file(finding, file));
    let moved = elsewhere.find(keeps_surroundings)?;
    let is_only_a_copy = in_snapshot(finding, snapshot).is_some();
    if is_only_a_copy { None } else { Some(moved) }
}

/// The finding's quote in its file as that is now, whether or not the file has changed.
pub fn in_snapshot(finding: &Finding, snapshot: &dyn Snapshot) -> Option<Finding> {
    let text = snapshot.text(&finding.path)?;
    let file = FileChange::from_texts(&finding.path, None, Some(&text), Vec::new());
    finding.lines?;
    in_file(&Finding { side: Side::New, ..finding.clone() }, &file)
}

fn in_file(finding: &Finding, file: &FileChange) -> Option<Finding> {
    let Some(then) = finding.lines else {
        let moved = || Finding { path: file.path.clone(), ..finding.clone() };
        return quote::is_header(file, &finding.quote).then(moved);
    };
    let matches = match (finding.side, file.new.as_deref()) {
        (Side::New, Some(text)) => quote::in_text(text, &finding.quote),
        _ => quote::in_hunks(file, &finding.quote),
    };
    let place = |found: &QuoteMatch| {
        let mut moved = finding.clone();
        moved.anchor(file, found.side, found.lines);
        if moved.quote != finding.quote {
            // It was written for the lines as they were.
            (moved.replacement, moved.replacement_ok) = (None, false);
        }
        // A line that has grown, as by a comment, is known by its neighbours.
        (found.whole || keeps_a_neighbour(finding, &moved)).then_some(moved)
    };
    // Among equal lines, the surroundings tell more than the number does.
    let same_side = matches.iter().filter(|found| found.side == finding.side);
    same_side.filter_map(place).min_by_key(|now| {
        let distance = now.lines.map(|lines| lines.start.abs_diff(then.start));
        (Reverse(shared_lines(finding, now)), distance)
    })
}

/// Findings on identical lines may now be placed on the same one. It belongs to the finding whose
/// surroundings it has kept, and these are the ids of the others. Takes each as it was and is.
pub fn displaced<'a>(placed: impl Iterator<Item = (&'a Finding, &'a Finding)>) -> BTreeSet<String> {
    let mut rivals: BTreeMap<_, Vec<(usize, &str)>> = BTreeMap::new();
    for (then, now) in placed {
        let lost_lines = then.excerpt.lines.len() - shared_lines(then, now);
        let place = (&now.path, now.side, now.lines, now.category, squeeze(&then.quote));
        rivals.entry(place).or_default().push((lost_lines, &then.id));
    }
    let losers = rivals.values().flat_map(|rivals| {
        let best = rivals.iter().map(|(lost, _)| *lost).min().unwrap_or(0);
        rivals.iter().filter(move |&&(_, id)| !rivals.contains(&(best, id)))
    });
    losers.map(|(_, id)| (*id).to_owned()).collect()
}

fn shared_lines(then: &Finding, now: &Finding) -> usize {
    let lines: Vec<String> = now.excerpt.lines.iter().map(|line| squeeze(line)).collect();
    then.excerpt.lines.iter().filter(|line| lines.contains(&squeeze(line))).count()
}

/// The lines with words in them that stand beside the finding.
fn neighbours(finding: &Finding) -> BTreeSet<String> {
    let numbered = (finding.excerpt.first_line..).zip(&finding.excerpt.lines);
    let beside =
        numbered.filter(|(number, _)| !finding.lines.is_some_and(|own| own.contains(*number)));
    let lines = beside.map(|(_, line)| squeeze(line));
    lines.filter(|line| line.contains(char::is_alphanumeric)).collect()
}

pub fn keeps_a_neighbour(then: &Finding, now: &Finding) -> bool {
    !neighbours(then).is_disjoint(&neighbours(now))
}

/// A line as common as `return None` turns up in unrelated work, but not with its neighbours.
pub fn is_same_code(then: &Finding, now: &Finding) -> bool {
    neighbours(then).is_empty() || keeps_a_neighbour(then, now)
}

/// Whether the diff adds or removes one of the finding's lines or, with `or_context`, shows one.
///
/// Lines are compared by where they are, or were, in the new file. So the finding may come from
/// any change that ends in the same files.
pub fn is_in_diff(finding: &Finding, file: &FileChange, or_context: bool) -> bool {
    let Some(lines) = finding.lines else {
        return finding.path == file.path && quote::is_header(file, &finding.quote);
    };
    let is_quoted = |line: &Line| match (finding.side, line.kind) {
        (Side::New, LineKind::Added) => lines.contains(line.new),
        (Side::New, LineKind::Context) => or_context && lines.contains(line.new),
        (Side::Old, LineKind::Removed) => {
            finding.removed_at.is_none_or(|at| at.abs_diff(line.new) <= 1)
        }
        _ => false,
    };
    finding.path == file.path && file.lines().any(is_quoted)
}
