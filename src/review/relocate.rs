//! Finds the code of an earlier finding in today's change, through moved lines and renames.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::Review;
use super::quote::{self, Match, squeeze};
use crate::change::{Change, FileChange, Side};
use crate::finding::Finding;

/// The present place of each open finding and of each dismissal, in their order.
pub struct Relocated {
    pub open: Vec<Option<Finding>>,
    pub dismissals: Vec<Option<Finding>>,
    /// The ids of those whose line is gone, though its twin is still there.
    pub outlived: BTreeSet<String>,
}

impl Review<'_> {
    pub(super) fn relocated(&self) -> &Relocated {
        self.derived.relocated.get_or_init(|| {
            let dismissed = self.dismissals.iter().map(|one| &one.finding);
            let earlier: Vec<&Finding> =
                dismissed.chain(self.history.open.iter().map(|one| &one.finding)).collect();
            let mut places: Vec<_> = earlier.iter().map(|one| relocate(one, self.change)).collect();
            let outlived = outlived(&earlier, &places);
            for place in &mut places {
                place.take_if(|now| outlived.contains(&now.id));
            }
            let open = places.split_off(self.dismissals.len());
            Relocated { open, dismissals: places, outlived }
        })
    }
}

/// Where findings on identical lines now claim the same one, it belongs to the finding whose
/// surroundings it has kept.
fn outlived(earlier: &[&Finding], places: &[Option<Finding>]) -> BTreeSet<String> {
    let placed = earlier.iter().zip(places).filter_map(|(then, now)| Some((*then, now.as_ref()?)));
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

fn shared_lines(then: &Finding, now: &Finding) -> usize {
    let lines: Vec<String> = now.excerpt.lines.iter().map(|line| squeeze(line)).collect();
    then.excerpt.lines.iter().filter(|line| lines.contains(&squeeze(line))).count()
}

/// Some line with words in it stood beside the finding then, and still does.
pub fn keeps_a_neighbour(then: &Finding, now: &Finding) -> bool {
    let neighbours = |finding: &Finding| -> BTreeSet<String> {
        let numbered = (finding.excerpt.first_line..).zip(&finding.excerpt.lines);
        let beside =
            numbered.filter(|(number, _)| !finding.lines.is_some_and(|own| own.contains(*number)));
        beside
            .map(|(_, line)| squeeze(line))
            .filter(|line| line.contains(char::is_alphanumeric))
            .collect()
    };
    !neighbours(then).is_disjoint(&neighbours(now))
}

/// Whether any of the finding's lines is in the diff, and not merely in a changed file.
pub fn is_in_diff(finding: &Finding, file: &FileChange) -> bool {
    let mut numbers = file.lines().filter_map(|line| line.number(finding.side));
    finding.path == file.path
        && finding.lines.is_none_or(|lines| numbers.any(|n| lines.contains(n)))
}
