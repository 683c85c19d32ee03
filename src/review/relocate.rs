//! Finds the code of an earlier finding in today's change, through moved lines and renames.

use std::cmp::Reverse;

use super::quote::{self, Match, squeeze};
use crate::change::{Change, FileChange, Side};
use crate::finding::Finding;

/// The finding at its present place, wherever in a changed file that is.
pub fn relocate(finding: &Finding, change: &Change) -> Option<Finding> {
    homes(finding, change).into_iter().find_map(|file| in_file(finding, file))
}

/// The changed files that may hold the finding now. A file that a branch added and then renamed
/// shows no old name, so once the old path is gone any new file may be it.
fn homes<'a>(finding: &Finding, change: &'a Change) -> Vec<&'a FileChange> {
    let named = change.files.iter().filter(|file| file.names().any(|name| name == finding.path));
    let named: Vec<&FileChange> = named.collect();
    if !named.is_empty() || change.snapshot.read(&finding.path).is_some() {
        return named;
    }
    let keeps_surroundings = |file: &&FileChange| {
        in_file(finding, file)
            .is_some_and(|now| shared_lines(finding, &now) * 2 > finding.excerpt.lines.len())
    };
    let is_new_here = |file: &&FileChange| file.old.is_none() || file.old_path.is_some();
    change.files.iter().filter(is_new_here).filter(keeps_surroundings).collect()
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
    let place = |found: &Match| {
        let mut moved = finding.clone();
        moved.anchor(file, found.side, found.lines);
        moved
    };
    // Among equal lines, the surroundings tell more than the number does.
    let same_side = matches.iter().filter(|found| found.whole && found.side == finding.side);
    same_side.map(place).min_by_key(|now| {
        (
            Reverse(shared_lines(finding, now)),
            now.lines.map(|lines| lines.start.abs_diff(then.start)),
        )
    })
}

fn shared_lines(then: &Finding, now: &Finding) -> usize {
    let lines: Vec<String> = now.excerpt.lines.iter().map(|line| squeeze(line)).collect();
    then.excerpt.lines.iter().filter(|line| lines.contains(&squeeze(line))).count()
}

/// Whether the finding's lines are in the diff, and not merely in a changed file.
pub fn is_in_diff(finding: &Finding, file: &FileChange) -> bool {
    finding.path == file.path
        && finding.lines.is_none_or(|lines| {
            file.lines().any(|line| line.number(finding.side) == Some(lines.start))
        })
}
