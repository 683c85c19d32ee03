//! Finds a finding's lines in a file that may have been edited since the review.
//!
//! The quote alone is not enough: once `return None` is fixed, the next `return None` must not be
//! taken for it. So each place is scored by the lines that stood around the quote.

use std::cmp::Reverse;
use std::ops::Range;

use super::LeftOut;
use crate::finding::Finding;

/// How far a neighbouring line may have moved from the quote and still count.
const NEAR: usize = 5;

/// The indices of the quoted lines, and the replacement indented as they now are.
pub fn in_file(
    finding: &Finding,
    replacement: &str,
    lines: &[&str],
) -> Result<(Range<usize>, Vec<String>), LeftOut> {
    let search = Search::new(finding, lines).ok_or(LeftOut::NoReplacement)?;
    let quote: Vec<&str> = finding.quote.split('\n').collect();
    let replacement: Vec<&str> = replacement.lines().collect();
    let candidates = search.candidates(&quote);
    let best = candidates.iter().max();
    let as_fixed = search.candidates(&replacement).into_iter().max();
    // A deletion "matches" everywhere, so only its neighbours can show that it was made.
    let as_fixed = as_fixed.filter(|it| it.neighbours > 0 || it.length > 0);
    if as_fixed.as_ref() > best {
        return Err(LeftOut::Applied);
    }
    let best = best.ok_or(LeftOut::Stale)?;
    let is_as_good =
        |it: &&Occurrence| (it.neighbours, it.is_exact) == (best.neighbours, best.is_exact);
    if !best.is_unmoved && candidates.iter().filter(is_as_good).count() > 1 {
        return Err(LeftOut::Ambiguous);
    }
    if !best.is_unmoved && search.is_namesake(best) {
        return Err(LeftOut::Stale);
    }
    let found = best.start..best.start + best.length;
    let shifted =
        shifted(&replacement, shared_indent(&quote), shared_indent(&lines[found.clone()]));
    Ok((found, shifted.ok_or(LeftOut::Stale)?))
}

/// A place where some lines are. The fields are in the order in which they decide between two.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Occurrence {
    neighbours: usize,
    /// Its indentation is unchanged too.
    is_exact: bool,
    is_unmoved: bool,
    /// A replacement that adds a line still holds the quote, and is the longer match.
    length: usize,
    distance: Reverse<usize>,
    start: usize,
}

struct Search<'a> {
    lines: &'a [&'a str],
    reviewed_start: usize,
    /// The lines that stood above and below the quote, trimmed, the nearest first.
    above: Vec<&'a str>,
    below: Vec<&'a str>,
}

impl<'a> Search<'a> {
    fn new(finding: &'a Finding, lines: &'a [&'a str]) -> Option<Self> {
        let quoted = finding.lines?;
        let numbered = (finding.excerpt.first_line..).zip(&finding.excerpt.lines);
        let above = numbered.clone().filter(|(number, _)| *number < quoted.start);
        let mut above: Vec<&str> = above.map(|(_, line)| line.trim()).collect();
        above.reverse();
        let below = numbered.filter(|(number, _)| *number > quoted.end);
        let below = below.map(|(_, line)| line.trim()).collect();
        Some(Self { lines, reviewed_start: quoted.start.saturating_sub(1), above, below })
    }

    /// Every place that has these lines, even if all of them were moved left or right.
    fn candidates(&self, wanted: &[&str]) -> Vec<Occurrence> {
        let (length, wanted_indent) = (wanted.len(), shared_indent(wanted));
        let at = |start: usize| {
            let here = self.lines.get(start..start + length)?;
            if here.iter().zip(wanted).any(|(line, wanted)| line.trim() != wanted.trim()) {
                return None;
            }
            let indent = shared_indent(here);
            let moved = shifted(wanted, wanted_indent, indent)?;
            if here.iter().zip(&moved).any(|(line, moved)| line.trim_end() != moved.trim_end()) {
                return None;
            }
            Some(Occurrence {
                neighbours: self.neighbours(start, length),
                is_exact: indent == wanted_indent,
                is_unmoved: start == self.reviewed_start,
                length,
                distance: Reverse(start.abs_diff(self.reviewed_start)),
                start,
            })
        };
        (0..=self.lines.len()).filter_map(at).collect()
    }

    /// Two points for each neighbour that is where it was, and one for each that is near.
    fn neighbours(&self, start: usize, length: usize) -> usize {
        let above = self.lines[..start].iter().rev();
        let below = self.lines.iter().skip(start + length);
        points(&self.above, above) + points(&self.below, below)
    }

    /// Whether this is other code that reads the same: the quote's neighbours are somewhere else,
    /// or gone.
    fn is_namesake(&self, found: &Occurrence) -> bool {
        let had_neighbours = self.above.iter().chain(&self.below).any(|line| is_telling(line));
        let mut far =
            (0..self.lines.len()).filter(|at| at.abs_diff(found.start) > NEAR + found.length);
        had_neighbours && found.neighbours == 0
            || far.any(|start| self.neighbours(start, found.length) > found.neighbours)
    }
}

fn points<'a>(wanted: &[&str], lines: impl Iterator<Item = &'a &'a str> + Clone) -> usize {
    let near = lines.take(NEAR).map(|line| line.trim());
    let points = |(index, wanted): (usize, &&str)| {
        let is_in_place = near.clone().nth(index) == Some(*wanted);
        usize::from(is_in_place) + usize::from(near.clone().any(|line| line == *wanted))
    };
    wanted.iter().enumerate().filter(|(_, line)| is_telling(line)).map(points).sum()
}

/// An empty line or a lone brace is found everywhere.
fn is_telling(line: &str) -> bool {
    line.contains(char::is_alphanumeric)
}

fn shared_indent<'a>(lines: &[&'a str]) -> &'a str {
    let indent = |line: &&'a str| Some(&line[..line.find(|c: char| !c.is_whitespace())?]);
    lines.iter().filter_map(indent).min_by_key(|indent| indent.len()).unwrap_or_default()
}

/// The lines with the indentation `to` in the place of `from`. `None` if one does not have it.
fn shifted(lines: &[&str], from: &str, to: &str) -> Option<Vec<String>> {
    let shift = |line: &&str| {
        if from == to || line.trim().is_empty() {
            return Some((*line).to_owned());
        }
        Some(format!("{to}{}", line.strip_prefix(from)?))
    };
    lines.iter().map(shift).collect()
}
