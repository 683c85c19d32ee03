//! Matches findings with what the user has dismissed.

use super::locate::keeps_a_neighbour;
use crate::finding::quote::squeeze;
use crate::finding::{Finding, same_problem};

/// How alike an edited line must be to count as the one that was dismissed.
const SAME_LINE_SIMILARITY: f64 = 0.7;
/// Comparing texts costs the product of their lengths.
const MAX_COMPARED_BYTES: usize = 2_000;

/// Whom a dismissal or a rule is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Audience {
    #[default]
    Personal,
    /// Kept in `.git-review/`, to be committed.
    Team,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dismissal {
    /// As it was when dismissed, without its fix, confidence and reasoning.
    pub finding: Finding,
    pub reason: Option<String>,
    pub date: Option<String>,
    pub audience: Audience,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dismissed<'d> {
    No,
    Yes,
    /// The code has changed since, so a validator may find it materially worse.
    UnlessWorse(&'d Dismissal),
}

impl Dismissal {
    /// Whether this is a dismissal of that very finding, which has not come back worse since.
    pub fn names(&self, finding: &Finding) -> bool {
        self.finding.id == finding.id && self.finding.severity >= finding.severity
    }
}

/// A dismissal, and where its code is in the present change.
pub(super) struct LocatedDismissal {
    pub dismissal: Dismissal,
    pub now: Option<Finding>,
    /// Its line is gone, though an identical one is still there.
    pub left_a_twin: bool,
}

impl LocatedDismissal {
    pub fn covers(&self, finding: &Finding) -> Dismissed<'_> {
        let then = &self.dismissal.finding;
        let is_same = match &self.now {
            Some(now) => same_problem(now, finding),
            None => !self.left_a_twin && is_edit_of(then, finding),
        };
        let is_unchanged = self.now.as_ref().is_some_and(|now| code(now).contains(&code(then)));
        if !is_same {
            Dismissed::No
        } else if is_unchanged || finding.severity < then.severity {
            Dismissed::Yes
        } else {
            Dismissed::UnlessWorse(&self.dismissal)
        }
    }

    /// A check says the same of the same code, so only its very finding is dismissed. A key that
    /// moves out of the tests is worse than it was.
    pub fn covers_check(&self, finding: &Finding) -> bool {
        let then = &self.dismissal.finding;
        let is_same = |now: &Finding| now.title == finding.title && same_problem(now, finding);
        then.severity >= finding.severity
            && (then.id == finding.id || self.now.as_ref().is_some_and(is_same))
    }
}

/// Its lines and those around them, apart from white space.
fn code(finding: &Finding) -> String {
    squeeze(&finding.excerpt.lines.join("\n"))
}

/// The dismissed lines are gone, and the finding's lines are what became of them.
fn is_edit_of(then: &Finding, now: &Finding) -> bool {
    let (old, new) = (squeeze(&then.quote), squeeze(&now.quote));
    same_problem(&Finding { lines: now.lines, ..then.clone() }, now)
        && keeps_a_neighbour(then, now)
        && old.len().max(new.len()) <= MAX_COMPARED_BYTES
        && strsim::normalized_levenshtein(&old, &new) >= SAME_LINE_SIMILARITY
}
