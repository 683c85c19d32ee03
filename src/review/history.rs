//! What a review leaves for the next one: the findings still open, and the lines it has read.

use std::collections::{BTreeMap, BTreeSet};

use super::relocate::is_in_diff;
use super::{Outcome, Review, quote};
use crate::change::{FileChange, LineKind, ScopeKind, Side};
use crate::digest::digest;
use crate::finding::{Finding, Severity};
use crate::store::{History, LastReview, OpenFinding};
use crate::triage::Mode;

impl Review<'_> {
    /// The change and everything else that a verdict on it depends on.
    pub(super) fn circumstances(&self) -> String {
        digest([self.fingerprint.whole(), &self.guidance.judges(self.client)])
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
        let circumstances = self.circumstances();
        let is_read = |path: &str| {
            self.client.is_some()
                && self.plan.mode != Mode::Quick
                && outcome.gaps.iter().all(|gap| gap.paths.iter().all(|failed| failed != path))
        };
        let reopen = |finding: &Finding| {
            let then = self.history.open.iter().find(|open| open.finding.id == finding.id);
            let confirmed_in = match is_read(&finding.path) {
                true => circumstances.clone(),
                false => then.map(|open| open.confirmed_in.clone()).unwrap_or_default(),
            };
            OpenFinding { finding: finding.clone(), confirmed_in }
        };
        let mut open: Vec<OpenFinding> = outcome.findings.iter().map(reopen).collect();
        let hashes = |file: &FileChange| {
            let changed = file.lines().filter(|line| line.kind != LineKind::Context);
            (file.path.clone(), changed.map(|line| line_hash(&line.text)).collect())
        };
        let lines =
            self.plan.files.kept.iter().filter(|file| is_read(&file.path)).map(hashes).collect();

        // A fix that is not committed may never be pushed.
        let is_uncommitted = matches!(
            self.change.scope.kind,
            ScopeKind::Staged | ScopeKind::Uncommitted | ScopeKind::Worktree
        );
        for (earlier, now) in self.history.open.iter().zip(&self.relocated().open) {
            let finding = &earlier.finding;
            if outcome.findings.iter().any(|reported| reported.id == finding.id) {
                continue;
            }
            let is_closed = closed.contains(&finding.id);
            let is_fixed = !is_closed && self.is_fixed(finding, now.as_ref());
            outcome.filtered.fixed += usize::from(is_fixed);
            let is_held =
                is_uncommitted && finding.severity == Severity::Critical && !finding.is_built_in();
            if is_held || !(is_closed || is_fixed) {
                open.push(earlier.clone());
            }
        }
        let last = match self.keeps_standing {
            true => self.history.last.clone(),
            false => Some(self.last_review(outcome, lines)),
        };
        History { open, reviewed_lines: self.earlier_lines().clone(), last }
    }

    /// Only a run that shows what became of a finding's code can close it. `now` is where it is.
    fn is_fixed(&self, finding: &Finding, now: Option<&Finding>) -> bool {
        let scope = &self.change.scope;
        if finding.commit.is_some() {
            return scope.kind == ScopeKind::Push;
        }
        if let Some(now) = now {
            // A check that reads the same lines again and says nothing has nothing to say.
            return finding.is_built_in()
                && self.change.files.iter().any(|file| is_in_diff(now, file));
        }
        let is_whole_branch =
            matches!(scope.kind, ScopeKind::Branch | ScopeKind::Worktree) && !scope.narrowed;
        let file =
            self.change.files.iter().find(|file| file.names().any(|name| name == finding.path));
        let is_shown = file.is_some_and(|file| file.old.is_some() || file.new.is_some());
        let is_in_file = || {
            let text = self.change.snapshot.text(file.map_or(&finding.path, |file| &file.path));
            text.is_some_and(|text| !quote::in_text(&text, &finding.quote).is_empty())
        };
        match (finding.lines, finding.side) {
            (None, _) => is_whole_branch,
            (_, Side::New) => is_shown || is_whole_branch && !is_in_file(),
            (_, Side::Old) => (is_shown || is_whole_branch) && is_in_file(),
        }
    }

    fn last_review(&self, outcome: &Outcome, lines: BTreeMap<String, BTreeSet<u32>>) -> LastReview {
        LastReview {
            scope: self.change.scope.clone(),
            fingerprint: self.fingerprint.whole().to_owned(),
            complete: outcome.gaps.is_empty(),
            focus: self.guidance.focus.clone(),
            summary: outcome.summary.clone().unwrap_or_default(),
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
