//! What a review leaves for the next one: the findings still open, and the lines it has read.

use std::collections::{BTreeMap, BTreeSet};

use super::relocate::{is_in_diff, relocate};
use super::{Outcome, Review};
use crate::change::{FileChange, LineKind, ScopeKind, Side};
use crate::digest::digest;
use crate::finding::{Finding, Severity};
use crate::store::{History, LastReview, OpenFinding};
use crate::triage::Mode;

impl Review<'_> {
    /// The change and everything else that a verdict on it depends on.
    pub(super) fn circumstances(&self) -> String {
        digest([self.fingerprint.whole(), &self.judges()])
    }

    fn judges(&self) -> String {
        self.guidance.judges(self.client)
    }

    /// Lines that an earlier state of the branch had get no new suggestions, so reviews converge.
    pub(super) fn is_late_suggestion(&self, finding: &Finding) -> bool {
        let Some(reviewed) = self.earlier_lines().get(&finding.path) else { return false };
        let file = self.plan.files.kept.iter().filter(|file| file.path == finding.path);
        let mut changed = file.flat_map(|file| file.lines()).filter(|line| {
            let is_quoted = |number| finding.lines.is_some_and(|lines| lines.contains(number));
            line.kind != LineKind::Context && line.number(finding.side).is_some_and(is_quoted)
        });
        finding.severity == Severity::Suggestion
            && changed.all(|line| reviewed.contains(&line_hash(&line.text)))
    }

    /// The lines of the last review count only once the change has moved on, or else an identical
    /// rerun would lose its suggestions.
    fn earlier_lines(&self) -> &BTreeMap<String, BTreeSet<u32>> {
        self.derived.earlier_lines.get_or_init(|| {
            let mut lines = self.history.reviewed_lines.clone();
            let last = self
                .history
                .last
                .iter()
                .filter(|last| last.fingerprint != self.fingerprint.whole());
            for (path, hashes) in last.flat_map(|last| &last.lines) {
                lines.entry(path.clone()).or_default().extend(hashes);
            }
            lines
        })
    }

    /// The history after this review. `closed` are the ids that it ruled on and did not report.
    pub(super) fn next_history(&self, outcome: &mut Outcome, closed: &BTreeSet<String>) -> History {
        let earlier: BTreeMap<&str, &OpenFinding> =
            self.history.open.iter().map(|open| (open.finding.id.as_str(), open)).collect();
        let failed =
            |path: &str| outcome.gaps.iter().any(|gap| gap.paths.iter().any(|one| one == path));
        let reopen = |finding: &Finding| {
            let is_rechecked = !(self.repeats_last_review
                || self.plan.mode == Mode::Quick
                || failed(&finding.path));
            let then = earlier.get(finding.id.as_str()).map(|open| open.confirmed_in.clone());
            let confirmed_in =
                if is_rechecked { self.circumstances() } else { then.unwrap_or_default() };
            OpenFinding { finding: finding.clone(), confirmed_in }
        };
        let mut open: Vec<OpenFinding> = outcome.findings.iter().map(reopen).collect();
        let reported: BTreeSet<&str> = outcome.findings.iter().map(|one| one.id.as_str()).collect();
        let unreported =
            earlier.iter().filter(|(id, _)| !reported.contains(*id) && !closed.contains(**id));
        let (fixed, unseen): (Vec<&OpenFinding>, Vec<_>) =
            unreported.map(|(_, &one)| one).partition(|one| self.is_fixed(&one.finding));
        open.extend(unseen.into_iter().cloned());

        let read =
            self.plan.files.kept.iter().filter(|file| self.client.is_some() && !failed(&file.path));
        let hashes = |file: &&FileChange| {
            let changed = file.lines().filter(|line| line.kind != LineKind::Context);
            (file.path.clone(), changed.map(|line| line_hash(&line.text)).collect())
        };
        let lines = read.map(hashes).collect();
        outcome.filtered.fixed += fixed.len();
        match self.repeats_last_review {
            true => History { open, ..self.history.clone() },
            false => History {
                open,
                reviewed_lines: self.earlier_lines().clone(),
                last: Some(self.last_review(outcome, lines)),
            },
        }
    }

    /// Only a run that covers a finding's file can close it.
    fn is_fixed(&self, finding: &Finding) -> bool {
        let scope = &self.change.scope;
        let is_whole_branch =
            matches!(scope.kind, ScopeKind::Branch | ScopeKind::Worktree) && !scope.narrowed;
        let file =
            self.change.files.iter().find(|file| file.names().any(|name| name == finding.path));
        if finding.commit.is_some() {
            return scope.kind == ScopeKind::Push;
        }
        match relocate(finding, self.change) {
            // A check that reads the same lines again and says nothing has nothing to say.
            Some(now) if self.change.files.iter().any(|file| is_in_diff(&now, file)) => {
                finding.is_built_in()
            }
            Some(_) => is_whole_branch,
            None => {
                // Part of a branch shows that code is gone only if it has the whole file.
                let is_about_code = finding.lines.is_some() && finding.side == Side::New;
                is_whole_branch
                    || is_about_code
                        && file.is_some_and(|file| file.old.is_some() || file.new.is_some())
            }
        }
    }

    fn last_review(&self, outcome: &Outcome, lines: BTreeMap<String, BTreeSet<u32>>) -> LastReview {
        let is_thorough_enough = self.client.is_some() && self.plan.mode != Mode::Quick;
        let reviewers = outcome.reviewers.iter().filter(|_| is_thorough_enough);
        LastReview {
            scope: self.change.scope.clone(),
            fingerprint: self.fingerprint.whole().to_owned(),
            judges: self.judges(),
            complete: outcome.gaps.is_empty(),
            focus: self.guidance.focus.clone(),
            reviewers: reviewers.map(|reviewer| reviewer.name.clone()).collect(),
            summary: outcome.summary.clone().unwrap_or_default(),
            one_risk: outcome.one_risk.clone(),
            findings: outcome.findings.clone(),
            hunches: outcome.hunches.clone(),
            lines,
        }
    }
}

fn line_hash(line: &str) -> u32 {
    let bytes = *blake3::hash(line.trim().as_bytes()).as_bytes();
    u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])
}
