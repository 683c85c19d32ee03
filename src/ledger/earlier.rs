//! The ledger and the dismissals, as they bear on one change.

use std::collections::BTreeSet;

use super::dismissal::{Dismissal, Dismissed, LocatedDismissal};
use super::locate::{self, is_in_diff, is_same_code};
use super::{Ledger, LedgerEntry, LedgerUpdate, Occasion, can_block, ids};
use crate::change::{FileChange, Scope, ScopeKind, Side, Snapshot};
use crate::finding::{Excerpt, Finding, State, same_problem};

/// The masked code that a review is of.
#[derive(Clone, Copy)]
pub struct ReviewedCode<'a> {
    pub scope: &'a Scope,
    pub files: &'a [&'a FileChange],
    pub snapshot: &'a dyn Snapshot,
    /// Its commits were searched for credentials one by one.
    pub has_searched_commits: bool,
}

pub struct Earlier {
    pub occasion: Occasion,
    known: Vec<Known>,
    dismissals: Vec<LocatedDismissal>,
}

/// An entry of the ledger.
struct Known {
    /// At its present place if it has one, and else as it was.
    finding: Finding,
    /// The code as it was when it was last reported.
    reported_with: Excerpt,
    presence: Presence,
    is_cleared: bool,
    /// This review is the first to see it fixed, unless it is reported again.
    looks_fixed: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Presence {
    /// The change brings its code.
    InChange,
    /// Its code was there before the change, and still is.
    InBase,
    Absent,
}

impl Earlier {
    pub fn new(ledger: &Ledger, dismissals: Vec<Dismissal>, code: ReviewedCode) -> Self {
        let occasion = Occasion::new(code.scope, code.files);
        let place = |finding: &Finding| locate::among(finding, code.files, code.snapshot);
        let place_entry = |entry: &LedgerEntry| {
            let is_own_work = entry.work == occasion.work && !entry.is_fixed;
            place(&entry.finding).filter(|now| is_own_work || is_same_code(&entry.finding, now))
        };
        let mut entry_places: Vec<_> = ledger.entries.iter().map(place_entry).collect();
        let mut dismissal_places: Vec<_> = dismissals.iter().map(|it| place(&it.finding)).collect();

        let entries = ledger.entries.iter().map(|entry| &entry.finding).zip(&entry_places);
        let dismissed = dismissals.iter().map(|it| &it.finding).zip(&dismissal_places);
        let placed = entries.chain(dismissed).filter_map(|(then, now)| Some((then, now.as_ref()?)));
        let displaced = locate::displaced(placed);
        for place in entry_places.iter_mut().chain(&mut dismissal_places) {
            place.take_if(|now| displaced.contains(&now.id));
        }

        let known = ledger.entries.iter().zip(entry_places);
        let known = known.map(|(entry, now)| Known::new(entry, now, &occasion, code)).collect();
        let located = |(dismissal, now): (Dismissal, _)| {
            let left_a_twin = displaced.contains(&dismissal.finding.id);
            LocatedDismissal { dismissal, now, left_a_twin }
        };
        let dismissals = dismissals.into_iter().zip(dismissal_places).map(located).collect();
        Self { occasion, known, dismissals }
    }

    /// What models confirmed earlier in code that this change brings. Dismissed ones are included.
    pub fn standing(&self) -> impl Iterator<Item = &Finding> {
        self.of_models(Presence::InChange).filter(|it| !it.is_cleared).map(|it| &it.finding)
    }

    /// Those of [`Self::standing`] that count when no validator can be asked. A dismissal holds
    /// through edits, unless the finding has been confirmed again since, as worse.
    pub fn undismissed(&self) -> impl Iterator<Item = &Finding> {
        let counts = |it: &&Known| match self.dismissed(&it.finding) {
            Dismissed::No => true,
            Dismissed::Yes => false,
            Dismissed::UnlessWorse(Dismissal { finding: then, .. }) => {
                it.finding.severity > then.severity || it.reported_with.lines != then.excerpt.lines
            }
        };
        let standing = self.of_models(Presence::InChange).filter(|it| !it.is_cleared);
        standing.filter(counts).map(|it| &it.finding)
    }

    /// The undismissed criticals in code that was there before the change.
    pub fn criticals_in_base(&self) -> Vec<Finding> {
        let findings = self.of_models(Presence::InBase).filter(|it| !it.is_cleared);
        let counts = |it: &&Finding| {
            let is_named = |known: &LocatedDismissal| known.dismissal.names(it);
            can_block(it)
                && self.dismissed(it) == Dismissed::No
                && !self.dismissals.iter().any(is_named)
        };
        findings.map(|it| &it.finding).filter(counts).cloned().collect()
    }

    /// Whether a claim only repeats a known problem of code that was there before the change.
    pub fn is_known_in_base(&self, finding: &Finding, file: &FileChange) -> bool {
        !is_in_diff(finding, file, false)
            && self.of_models(Presence::InBase).any(|it| same_problem(&it.finding, finding))
    }

    /// Whether a finding with this id was ever confirmed.
    pub fn has_confirmed(&self, id: &str) -> bool {
        self.known.iter().any(|it| it.finding.id == id)
    }

    pub fn dismissed(&self, finding: &Finding) -> Dismissed<'_> {
        let mut dismissed = Dismissed::No;
        for dismissal in &self.dismissals {
            match dismissal.covers(finding) {
                Dismissed::Yes => return Dismissed::Yes,
                Dismissed::No => {}
                unless_worse => dismissed = unless_worse,
            }
        }
        dismissed
    }

    /// The ids of the dismissals whose code is in these files, or was.
    pub fn dismissal_ids(&self, files: &[FileChange]) -> BTreeSet<String> {
        let is_here = |it: &&LocatedDismissal| {
            it.now.is_some() || files.iter().any(|file| file.path == it.dismissal.finding.path)
        };
        self.dismissals.iter().filter(is_here).map(|it| it.dismissal.finding.id.clone()).collect()
    }

    /// Gives ids to the models' findings that have none. One that was cleared gets its old id, and
    /// the twin of a known finding another than that one's. `taken` are those of this review.
    pub fn identify(&self, mut findings: Vec<&mut Finding>, mut taken: BTreeSet<String>) {
        taken.extend(findings.iter().map(|finding| finding.id.clone()));
        for finding in findings.iter_mut().filter(|finding| finding.id.is_empty()) {
            let mut known = self.of_models(Presence::InChange).map(|it| &it.finding);
            if let Some(then) =
                known.find(|it| !taken.contains(&it.id) && same_problem(it, finding))
            {
                finding.id.clone_from(&then.id);
                taken.insert(then.id.clone());
            }
        }
        taken.extend(self.known.iter().map(|it| it.finding.id.clone()));
        taken.extend(self.dismissals.iter().map(|it| it.dismissal.finding.id.clone()));
        ids::assign(findings, taken);
    }

    /// Gives built-in findings their ids and states, and takes out those that are dismissed.
    pub fn identify_checks(&self, findings: &mut Vec<Finding>) -> Vec<Finding> {
        let placed = self.known.iter().filter(|it| it.presence != Presence::Absent);
        let mut known: Vec<_> =
            placed.map(|it| &it.finding).filter(|it| it.is_built_in()).collect();
        for finding in findings.iter_mut() {
            let is_same = |it: &&Finding| it.title == finding.title && same_problem(it, finding);
            if let Some(at) = known.iter().position(is_same) {
                finding.id.clone_from(&known.swap_remove(at).id);
            }
        }
        ids::assign(findings.iter_mut().collect(), BTreeSet::new());
        for finding in findings.iter_mut().filter(|finding| self.has_confirmed(&finding.id)) {
            finding.state = State::Standing;
        }
        let is_dismissed =
            |it: &mut Finding| self.dismissals.iter().any(|known| known.covers_check(it));
        findings.extract_if(.., is_dismissed).collect()
    }

    /// The update for findings that were just confirmed, which says nothing about any other.
    pub fn confirmation(&self, findings: &[Finding], files: &[FileChange]) -> LedgerUpdate {
        let with_place = |finding: &Finding| {
            let is_changed = files.iter().any(|file| is_in_diff(finding, file, false));
            (finding.clone(), !is_changed)
        };
        LedgerUpdate {
            occasion: self.occasion.clone(),
            reported: findings.iter().map(with_place).collect(),
            ..LedgerUpdate::default()
        }
    }

    /// The update for a whole review. `cleared` are the ids that a validator no longer confirms.
    pub fn update(
        &self,
        reported: &[Finding],
        cleared: BTreeSet<String>,
        files: &[FileChange],
    ) -> LedgerUpdate {
        let is_fixed = |it: &&Finding| {
            reported.iter().all(|finding| finding.id != it.id)
                && !self.dismissals.iter().any(|known| known.dismissal.names(it))
        };
        let fixed = self.known.iter().filter(|it| it.looks_fixed).map(|it| &it.finding);
        let fixed = fixed.filter(is_fixed).cloned().collect();
        LedgerUpdate { cleared, fixed, ..self.confirmation(reported, files) }
    }

    fn of_models(&self, presence: Presence) -> impl Iterator<Item = &Known> {
        self.known.iter().filter(move |it| it.presence == presence && !it.finding.is_built_in())
    }
}

impl Known {
    fn new(
        entry: &LedgerEntry,
        now: Option<Finding>,
        occasion: &Occasion,
        code: ReviewedCode,
    ) -> Self {
        let then = &entry.finding;
        let is_own_work = entry.work == occasion.work && !entry.is_fixed;
        let is_cleared = entry.is_cleared_on(occasion);
        let is_brought = |now: &Finding| {
            code.files.iter().any(|file| is_in_diff(now, file, entry.quotes_context))
        };
        let (presence, finding) = match now {
            Some(now) if is_brought(&now) => (Presence::InChange, now),
            Some(now) => (Presence::InBase, now),
            None => match outside_change(then, is_own_work, code) {
                Some(now) => (Presence::InBase, now),
                None => (Presence::Absent, then.clone()),
            },
        };
        let looks_fixed = match presence {
            _ if !is_own_work || is_cleared => false,
            _ if then.commit.is_some() => code.has_searched_commits,
            // A check that reads the same lines again and says nothing has nothing to say.
            Presence::InChange => then.is_built_in(),
            Presence::InBase => false,
            Presence::Absent => is_seen_gone(then, code),
        };
        let finding = Finding { state: State::Standing, ..finding };
        Self { finding, reported_with: then.excerpt.clone(), presence, is_cleared, looks_fixed }
    }
}

/// A critical whose code is in a file that the change leaves alone, or whose removal came before it.
fn outside_change(then: &Finding, is_own_work: bool, code: ReviewedCode) -> Option<Finding> {
    if !can_block(then) || then.lines.is_none() {
        return None;
    }
    let is_changed = code.files.iter().any(|file| file.names().any(|name| name == then.path));
    let now = || locate::in_snapshot(then, code.snapshot);
    match then.side {
        Side::New if is_changed => None,
        Side::New => now().filter(|now| is_same_code(then, now)),
        Side::Old => (is_own_work && now().is_none()).then(|| then.clone()),
    }
}

/// Only a review that shows what became of a finding's code can close it.
fn is_seen_gone(then: &Finding, code: ReviewedCode) -> bool {
    let is_whole_branch =
        matches!(code.scope.kind, ScopeKind::Branch | ScopeKind::Worktree) && !code.scope.narrowed;
    let file = code.files.iter().find(|file| file.names().any(|name| name == then.path));
    let is_shown = file.is_some_and(|file| file.old.is_some() || file.new.is_some());
    let is_in_file = || {
        let path = file.map_or(&then.path, |file| &file.path).clone();
        locate::in_snapshot(&Finding { path, ..then.clone() }, code.snapshot).is_some()
    };
    match (then.lines, then.side) {
        (None, _) => is_whole_branch,
        (_, Side::New) => is_shown || is_whole_branch && !is_in_file(),
        (_, Side::Old) => (is_shown || is_whole_branch) && is_in_file(),
    }
}
