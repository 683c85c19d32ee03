//! Matches findings with what the user has dismissed.

use super::Review;
use super::quote::squeeze;
use super::relocate::keeps_a_neighbour;
use crate::finding::{Finding, same_problem};
use crate::store::Dismissal;

/// How alike an edited line must be to count as the one that was dismissed.
const SAME_LINE_SIMILARITY: f64 = 0.7;
/// Comparing texts costs the product of their lengths.
const MAX_COMPARED_BYTES: usize = 2_000;

pub enum Dismissed<'d> {
    No,
    Yes,
    /// The code has changed since, so a validator may find it materially worse.
    UnlessWorse(&'d Dismissal),
}

impl<'a> Review<'a> {
    pub(super) fn dismissed(&self, finding: &Finding) -> Dismissed<'a> {
        let mut verdict = Dismissed::No;
        for (dismissal, now) in self.relocated_dismissals() {
            let then = &dismissal.finding;
            let is_same = match now {
                Some(now) => same_problem(now, finding),
                None => !self.relocated().outlived.contains(&then.id) && is_edit_of(then, finding),
            };
            let is_unchanged = now.as_ref().is_some_and(|now| code(now).contains(&code(then)));
            if is_same && (is_unchanged || finding.severity < then.severity) {
                return Dismissed::Yes;
            } else if is_same {
                verdict = Dismissed::UnlessWorse(dismissal);
            }
        }
        verdict
    }

    /// A check says the same of the same code, so only its very finding is dismissed. A key that
    /// moves out of the tests is worse than it was.
    pub(super) fn is_dismissed_check(&self, finding: &Finding) -> bool {
        self.relocated_dismissals().any(|(dismissal, now)| {
            let is_same = |now: &Finding| now.title == finding.title && same_problem(now, finding);
            dismissal.finding.severity >= finding.severity
                && (dismissal.finding.id == finding.id || now.as_ref().is_some_and(is_same))
        })
    }

    fn relocated_dismissals(&self) -> impl Iterator<Item = (&'a Dismissal, &Option<Finding>)> {
        self.dismissals.iter().zip(&self.relocated().dismissals)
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
