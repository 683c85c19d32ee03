use super::*;
use crate::change::{MemorySnapshot, Side};
use crate::finding::LineRange;

const BUG: &str = "def mean(items):\n    total = sum(items)\n    return total / (len(items) - 1)\n";
const FIXED: &str = "def mean(items):\n    total = sum(items)\n    return total / len(items)\n";

/// A change on a branch, and the files that it leaves alone.
struct Work {
    scope: Scope,
    files: Vec<FileChange>,
    snapshot: MemorySnapshot,
}

impl Work {
    /// Each file is its path, its old text and its new text. An empty text is no file.
    fn new(branch: &str, files: &[(&str, &str, &str)]) -> Self {
        fn some(text: &str) -> Option<&str> {
            Some(text).filter(|text| !text.is_empty())
        }
        let changed = files.iter().filter(|(_, old, new)| old != new);
        Self {
            scope: Scope {
                branch: some(branch).map(Into::into),
                ..Scope::new(ScopeKind::Branch, branch)
            },
            files: changed
                .map(|(path, old, new)| FileChange::between(path, some(old), some(new)))
                .collect(),
            snapshot: MemorySnapshot::new(files.iter().map(|(path, _, new)| (*path, *new))),
        }
    }

    fn with_bug() -> Self {
        Self::new("topic", &[("stats.py", "", BUG)])
    }

    fn earlier(&self, ledger: &Ledger, dismissed: &[&Finding]) -> Earlier {
        let dismissal =
            |it: &&Finding| Dismissal { finding: (*it).clone(), ..Dismissal::default() };
        let code = ReviewedCode {
            scope: &self.scope,
            files: &Vec::from_iter(&self.files),
            snapshot: &self.snapshot,
            has_searched_commits: false,
        };
        Earlier::new(ledger, dismissed.iter().map(dismissal).collect(), code)
    }

    fn finding(&self, line: usize, severity: Severity) -> Finding {
        let mut finding = Finding { id: "3fa9c1".into(), severity, ..Finding::default() };
        finding.anchor(&self.files[0], Side::New, LineRange::single(line));
        finding
    }

    /// Gives how many findings it saw fixed.
    fn review(&self, ledger: &mut Ledger, reported: &[Finding], cleared: &[&str]) -> usize {
        let cleared = cleared.iter().map(|id| (*id).to_owned()).collect();
        let update = self.earlier(ledger, &[]).update(reported, cleared, &self.files);
        ledger.apply(&update);
        update.fixed.len()
    }

    fn standing(&self, ledger: &Ledger) -> Vec<String> {
        self.earlier(ledger, &[]).standing().map(Finding::place).collect()
    }
}

fn confirmed() -> Ledger {
    let (mut ledger, work) = (Ledger::default(), Work::with_bug());
    work.review(&mut ledger, &[work.finding(3, Severity::Critical)], &[]);
    ledger
}

#[test]
fn a_finding_stands_wherever_a_change_brings_its_code() {
    let moved = &format!("import os\n\n{BUG}");
    let edited_nearby = &BUG.replace("sum(items)", "sum(items, 0)");
    let same_line_alone = "def other():\n    pass\n    return total / (len(items) - 1)\n";
    for (branch, files, standing, in_base) in [
        ("topic", vec![("stats.py", "", BUG)], vec!["stats.py:3"], vec![]),
        ("renamed", vec![("stats.py", "", moved)], vec!["stats.py:5"], vec![]),
        ("", vec![("average.py", "", BUG)], vec!["average.py:3"], vec![]),
        ("topic", vec![("stats.py", "", FIXED)], vec![], vec![]),
        ("other", vec![("stats.py", "", same_line_alone)], vec![], vec![]),
        ("topic", vec![("stats.py", BUG, edited_nearby)], vec![], vec!["stats.py:3"]),
        ("main", vec![("a.py", "", "a\n"), ("stats.py", BUG, BUG)], vec![], vec!["stats.py:3"]),
        ("topic", vec![("copy.py", "", BUG), ("stats.py", BUG, BUG)], vec![], vec!["stats.py:3"]),
    ] {
        let (work, ledger) = (Work::new(branch, &files), confirmed());
        let old = work.earlier(&ledger, &[]).criticals_in_base();
        assert_eq!(work.standing(&ledger), standing, "{files:?}");
        assert_eq!(Vec::from_iter(old.iter().map(Finding::place)), in_base, "{files:?}");
    }
}

#[test]
fn a_fix_is_counted_once_and_does_not_release_other_commits() {
    let mut ledger = confirmed();
    assert_eq!(Work::new("other", &[("stats.py", "", FIXED)]).review(&mut ledger, &[], &[]), 0);
    let fix = Work::new("topic", &[("stats.py", "", FIXED)]);
    assert_eq!([fix.review(&mut ledger, &[], &[]), fix.review(&mut ledger, &[], &[])], [1, 0]);
    assert_eq!(ledger.open().count(), 0);
    assert_eq!(Work::with_bug().standing(&ledger), ["stats.py:3"]);
}

#[test]
fn a_clearing_holds_for_its_own_work_but_not_for_a_change_that_confirmed_it() {
    let guarded =
        |branch, more| Work::new(branch, &[("stats.py", "", BUG), ("guard.py", "", more)]);
    let mut ledger = confirmed();
    guarded("topic", "check()\n").review(&mut ledger, &[], &["3fa9c1"]);
    for (work, stands) in [
        (guarded("topic", "check()\nmore()\n"), false),
        (guarded("renamed", "check()\n"), false),
        (guarded("other", "nothing()\n"), true),
        (Work::with_bug(), true),
    ] {
        assert_eq!(work.standing(&ledger).len(), usize::from(stands), "{:?}", work.scope);
    }
}

#[test]
fn an_uncommitted_clearing_holds_for_that_very_change_alone() {
    let with = |more| Work::new("topic", &[("stats.py", "", BUG), ("guard.py", "", more)]);
    let (mut ledger, mut uncommitted) = (confirmed(), with("check()\n"));
    uncommitted.scope.kind = ScopeKind::Worktree;
    uncommitted.review(&mut ledger, &[], &["3fa9c1"]);
    assert!(with("check()\n").standing(&ledger).is_empty());
    assert_eq!(with("other()\n").standing(&ledger), ["stats.py:3"]);
}

#[test]
fn a_slower_run_neither_forgets_nor_lowers_what_another_confirmed() {
    let work = Work::with_bug();
    for reported in [vec![], vec![work.finding(3, Severity::Warning)]] {
        let slower = work.earlier(&Ledger::default(), &[]);
        let mut ledger = confirmed();
        ledger.apply(&slower.update(&reported, BTreeSet::new(), &work.files));
        assert_eq!(Vec::from_iter(ledger.findings().map(|it| it.severity)), [Severity::Critical]);
    }
}

#[test]
fn a_dismissal_holds_until_the_code_around_it_changes() {
    let then = Work::with_bug().finding(3, Severity::Warning);
    let dismissal = &Dismissal { finding: then.clone(), ..Dismissal::default() };
    for (text, line, severity, expected) in [
        (format!("import os\n{BUG}"), 4, Severity::Critical, Dismissed::Yes),
        (BUG.replace("sum(", "max("), 3, Severity::Warning, Dismissed::UnlessWorse(dismissal)),
        (BUG.replace("sum(", "max("), 3, Severity::Suggestion, Dismissed::Yes),
        (BUG.replace("- 1", "- 2"), 3, Severity::Warning, Dismissed::UnlessWorse(dismissal)),
        (BUG.to_owned(), 2, Severity::Warning, Dismissed::No),
    ] {
        let work = Work::new("topic", &[("stats.py", "", &text)]);
        let earlier = work.earlier(&Ledger::default(), &[&then]);
        assert_eq!(earlier.dismissed(&work.finding(line, severity)), expected, "{text}");
    }
}

#[test]
fn with_no_validator_a_dismissal_holds_through_edits_until_the_finding_comes_back() {
    let (mut ledger, dismissed) = (confirmed(), Work::with_bug().finding(3, Severity::Critical));
    let edited = Work::new("topic", &[("stats.py", "", &BUG.replace("sum(", "max("))]);
    assert_eq!(edited.earlier(&ledger, &[&dismissed]).undismissed().count(), 0);
    edited.review(&mut ledger, &[edited.finding(3, Severity::Critical)], &[]);
    assert_eq!(edited.earlier(&ledger, &[&dismissed]).undismissed().count(), 1);
}

#[test]
fn a_full_ledger_gives_up_what_cannot_block_first() {
    let (mut ledger, work) = (confirmed(), Work::with_bug());
    let warning = |n: usize| Finding { id: n.to_string(), ..work.finding(1, Severity::Warning) };
    work.review(&mut ledger, &Vec::from_iter((0..MAX_ENTRIES).map(warning)), &[]);
    assert_eq!(ledger.findings().count(), MAX_ENTRIES);
    assert_eq!(ledger.findings().last().unwrap().id, "3fa9c1");
}

#[test]
fn work_without_a_branch_is_told_apart_by_its_start() {
    let patch = |name| line_of_work(&Scope::new(ScopeKind::Patch, name));
    assert_ne!(patch("one.patch"), patch("two.patch"));
}
