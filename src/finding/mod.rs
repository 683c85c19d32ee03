//! A problem in the change, from a reviewer's first claim to the report.

mod grade;
mod identity;
pub mod quote;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub use grade::{Category, Decision, FailOn, Severity};
pub use identity::{same_problem, same_story, similar_words};

use crate::change::{FileChange, Side};

/// The name in `found_by` of every built-in check.
pub const BUILT_IN: &str = "built-in";

/// All of its text is masked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    /// Six hex digits, empty until the review has given it one.
    pub id: String,
    pub path: String,
    pub side: Side,
    /// `None` for a finding about a rename or a mode change.
    pub lines: Option<LineRange>,
    /// For removed lines: the nearest line of the new file, if there is one.
    pub removed_at: Option<usize>,
    pub severity: Severity,
    pub category: Category,
    /// Categories that the coordinator moved it from or folded into it, in which reviewers may
    /// report it again.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub also_filed_as: BTreeSet<Category>,
    /// From 0 to 100.
    pub confidence: u8,
    pub title: String,
    pub problem: String,
    pub fix: String,
    /// The code at `lines`, as it is in the file.
    pub quote: String,
    /// Code to put in the place of all of `lines`, where the fix is that simple.
    pub replacement: Option<String>,
    /// The validator saw the replacement, and found that it cures the fault and breaks nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub replacement_ok: bool,
    /// The written rule that is broken, word for word.
    pub rule: Option<String>,
    pub pack: Option<String>,
    pub found_by: Vec<String>,
    pub state: State,
    /// What the validator concluded, or why it could not.
    pub reasoning: String,
    pub excerpt: Excerpt,
    /// The commit that holds the problem, when it was found in history and not in the change.
    pub commit: Option<String>,
}

/// Both ends are included, and count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LineRange {
    pub start: usize,
    pub end: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    New,
    /// An earlier review reported it too.
    Standing,
}

/// A finding's lines and those around them, so that it can be shown without the repository.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    pub first_line: usize,
    pub lines: Vec<String>,
}

impl Finding {
    pub fn is_built_in(&self) -> bool {
        self.found_by.iter().any(|name| name == BUILT_IN)
    }

    /// Whether nothing but a written rule makes it a problem, so that it ends with that rule.
    pub fn rests_on_rule(&self) -> bool {
        self.category == Category::Convention && self.severity != Severity::Critical
    }

    /// `path:line`, or the path alone.
    pub fn place(&self) -> String {
        match self.lines {
            Some(lines) => format!("{}:{}", self.path, lines.start),
            None => self.path.clone(),
        }
    }

    /// Takes in the reviewers, and any rule or pack, of another report of the same problem.
    pub fn absorb(&mut self, other: &Self) {
        for name in &other.found_by {
            if !self.found_by.contains(name) {
                self.found_by.push(name.clone());
            }
        }
        self.rule = self.rule.take().or_else(|| other.rule.clone());
        self.pack = self.pack.take().or_else(|| other.pack.clone());
    }

    /// Sorts by severity, then confidence, then agreement, with nits last.
    pub fn rank(&self) -> impl Ord + use<> {
        let is_nit = self.category == Category::Nit && self.severity != Severity::Critical;
        let weight = Reverse((self.severity, self.confidence, self.found_by.len()));
        (is_nit, weight, self.path.clone(), self.lines)
    }

    /// Ties the finding to `lines` of a masked file, taking its quote and excerpt from there.
    pub fn anchor(&mut self, file: &FileChange, side: Side, lines: LineRange) {
        const AROUND: usize = 2;
        let wanted = lines.start.saturating_sub(AROUND).max(1)..=lines.end + AROUND;
        let hunk = file.hunks.iter().find(|hunk| hunk.side(side).any(|(n, _)| n == lines.start));
        let in_hunk = hunk.into_iter().flat_map(|hunk| hunk.side(side));
        let mut numbered: Vec<(usize, &str)> = in_hunk
            .filter(|(number, _)| wanted.contains(number))
            .map(|(number, line)| (number, line.text.as_str()))
            .collect();
        // The excerpt must not depend on where a hunk ends, as dismissals compare it.
        let hunk_is_too_short = numbered.len() < wanted.clone().count();
        if hunk_is_too_short && let Some(text) = file.text(side) {
            let through_end = (1..).zip(text.lines()).take(*wanted.end());
            numbered = through_end.filter(|(number, _)| wanted.contains(number)).collect();
        }
        let quoted = numbered.iter().filter(|(number, _)| lines.contains(*number));
        self.quote = quoted.map(|(_, text)| *text).collect::<Vec<_>>().join("\n");
        self.excerpt = Excerpt {
            first_line: numbered.first().map_or(lines.start, |(number, _)| *number),
            lines: numbered.iter().map(|(_, text)| (*text).to_owned()).collect(),
        };
        self.removed_at = match side {
            Side::Old => hunk.and_then(|hunk| hunk.new_line_near(lines.start)),
            Side::New => None,
        };
        self.path.clone_from(&file.path);
        self.side = side;
        self.lines = Some(lines);
    }
}

impl LineRange {
    pub fn single(line: usize) -> Self {
        Self { start: line, end: line }
    }

    pub fn contains(self, line: usize) -> bool {
        (self.start..=self.end).contains(&line)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start <= other.end && other.start <= self.end
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_reaches_past_the_end_of_its_hunk() {
        let text = |first: &str| format!("{first}\n2\n3\n4\n5\n6\n7\n");
        let file = FileChange::between("a", Some(&text("old")), Some(&text("new")));
        let mut finding = Finding::default();
        finding.anchor(&file, Side::New, LineRange::single(4));
        assert_eq!((finding.quote.as_str(), finding.excerpt.first_line), ("4", 2));
        assert_eq!(finding.excerpt.lines, ["2", "3", "4", "5", "6"]);
    }
}
