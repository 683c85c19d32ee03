//! The last review of each line of work, a file each.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::{Store, disk};
use crate::change::Scope;
use crate::digest::digest;
use crate::finding::Finding;
use crate::ledger::{Ledger, ReviewedLines, line_of_work};

/// Version 1 also held the branch's open findings, which are now in the ledger.
const VERSION: u32 = 2;

/// Branches come and go without notice, so those reviewed longest ago are forgotten.
const MAX_HISTORIES: usize = 500;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct History {
    /// The lines that reviewers had read before the last review.
    pub reviewed_lines: ReviewedLines,
    pub last: Option<LastReview>,
    pub reusable: Option<ReusableReview>,
    /// Only in version 1.
    #[serde(skip_serializing)]
    open: Vec<FirstOpenFinding>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
struct FirstOpenFinding {
    finding: Finding,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LastReview {
    pub scope: Scope,
    /// A digest of the change.
    pub fingerprint: String,
    pub complete: bool,
    pub focus: Option<String>,
    pub summary: String,
    pub findings: Vec<Finding>,
    pub hunches: Vec<Finding>,
    /// The lines that it read.
    #[serde(default)]
    pub lines: ReviewedLines,
    /// The rest of the report, which `run` reads and writes. Version 1 has none.
    #[serde(default)]
    pub report: Option<serde_json::Value>,
}

/// What the user last had models review, which may cover a later push.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReusableReview {
    pub base: String,
    pub focus: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct StoredHistory {
    version: u32,
    /// Where the review ran, as worktrees share these files.
    work_dir: Option<String>,
    history: History,
}

impl History {
    /// The lines that the work had before it became the change with this digest. Those of the last
    /// review count only once it has moved on, or an identical rerun would lose its suggestions.
    pub fn lines_before(&self, change: &str) -> ReviewedLines {
        let mut lines = self.reviewed_lines.clone();
        if let Some(last) = self.last.as_ref().filter(|last| last.fingerprint != change) {
            lines.add(&last.lines);
        }
        lines
    }
}

impl LastReview {
    /// The findings and then the hunches.
    pub fn all(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().chain(&self.hunches)
    }
}

impl Store {
    /// Empty if the work is new, or its file is damaged.
    pub fn history(&self, scope: &Scope) -> History {
        let stored = self.history_path(&line_of_work(scope)).and_then(|path| read(&path));
        stored.map(|stored| stored.history).unwrap_or_default()
    }

    /// Call this after [`Self::update_ledger`], which takes in what a version 1 file held.
    pub fn save_history(&self, scope: &Scope, history: History) -> io::Result<()> {
        let path = self.history_path(&line_of_work(scope));
        let path = path.ok_or_else(|| io::Error::other("HOME is not set"))?;
        if !path.exists() {
            for old in self.history_files().iter().skip(MAX_HISTORIES - 1) {
                let _ = fs::remove_file(old);
            }
        }
        let stored = StoredHistory { version: VERSION, work_dir: self.work_dir_name(), history };
        disk::replace(&path, &serde_json::to_vec(&stored)?)
    }

    /// That of the current branch, else the latest made in this work tree, else in any.
    pub fn last_review(&self) -> Option<LastReview> {
        let own = self.places.branch().and_then(|branch| read(&self.history_path(&branch)?));
        let here = self.work_dir_name();
        let mut latest: Option<StoredHistory> = None;
        for stored in self.stored_histories() {
            if stored.work_dir == here {
                latest = Some(stored);
                break;
            }
            latest.get_or_insert(stored);
        }
        let (own, latest) =
            (own.and_then(|it| it.history.last), latest.and_then(|it| it.history.last));
        // A patch or a pull request is on no local branch, and could never be shown otherwise.
        let is_outside =
            |last: &LastReview| last.scope.branch.is_none() || last.scope.pull_request.is_some();
        if latest.as_ref().is_some_and(is_outside) { latest } else { own.or(latest) }
    }

    /// The latest first.
    pub(super) fn last_reviews(&self) -> impl Iterator<Item = LastReview> {
        self.stored_histories().filter_map(|stored| stored.history.last)
    }

    pub(super) fn ledger_of_first_histories(&self) -> Ledger {
        let mut ledger = Ledger::default();
        for StoredHistory { history, .. } in self.stored_histories().rev() {
            for open in history.open {
                ledger.import(history.last.as_ref().map(|last| &last.scope), open.finding);
            }
        }
        ledger
    }

    /// A hash, since branch names hold slashes, differ by case alone and can be too long for a file.
    fn history_path(&self, work: &str) -> Option<PathBuf> {
        Some(self.places.history()?.join(format!("{}.json", digest([work]))))
    }

    /// The latest first.
    fn stored_histories(&self) -> impl DoubleEndedIterator<Item = StoredHistory> + use<> {
        self.history_files().into_iter().filter_map(|path| read(&path))
    }

    /// The latest first.
    fn history_files(&self) -> Vec<PathBuf> {
        let listing = self.places.history().and_then(|folder| fs::read_dir(folder).ok());
        let mut files: Vec<_> = listing.into_iter().flatten().flatten().collect();
        files.sort_by_cached_key(|file| Reverse(file.metadata().and_then(|it| it.modified()).ok()));
        files.iter().map(fs::DirEntry::path).collect()
    }

    fn work_dir_name(&self) -> Option<String> {
        self.places.work_dir().map(|folder| folder.to_string_lossy().into_owned())
    }
}

fn read(path: &Path) -> Option<StoredHistory> {
    // A killed run may have left a whole file that it never renamed.
    path.extension().filter(|extension| *extension == "json")?;
    let stored: StoredHistory = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    (stored.version <= VERSION).then_some(stored)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::change::ScopeKind;
    use crate::ledger::LedgerUpdate;

    const FIRST: &str = include_str!("../../tests/fixtures/history-v1.json");

    fn on(branch: &str) -> Scope {
        Scope { branch: Some(branch.into()), ..Scope::new(ScopeKind::Branch, branch) }
    }

    fn store_with(home: &Path, text: &str) -> Store {
        let store = Store::in_home(home);
        disk::replace(&store.history_path("topic").unwrap(), text.as_bytes()).unwrap();
        store
    }

    /// Fields may have been added since the fixture was written, but none lost.
    fn assert_holds(read: &Value, written: &Value) {
        match written {
            Value::Object(fields) => {
                fields.iter().for_each(|(name, it)| assert_holds(&read[name], it))
            }
            Value::Array(items) => (0..).zip(items).for_each(|(n, it)| assert_holds(&read[n], it)),
            _ => assert_eq!(read, written),
        }
    }

    #[test]
    fn the_first_format_opens_whole_before_and_after_it_is_rewritten() {
        let home = tempfile::tempdir().unwrap();
        let store = store_with(home.path(), FIRST);
        let written = &serde_json::from_str::<Value>(FIRST).unwrap()["history"];
        let open: Vec<&Value> =
            written["open"].as_array().unwrap().iter().map(|it| &it["finding"]).collect();
        assert!(!open.is_empty());
        for _ in 0..2 {
            let history = store.history(&on("topic"));
            assert_holds(&json!(history.last), &written["last"]);
            assert_holds(&json!(history.reviewed_lines), &written["reviewed_lines"]);
            let ledger = store.ledger();
            let mut read: Vec<_> = ledger.open().map(|(_, finding)| finding).collect();
            read.reverse();
            assert_holds(&json!(read), &json!(open));
            store.update_ledger(&LedgerUpdate::default()).unwrap();
            store.save_history(&on("topic"), history).unwrap();
        }
    }

    #[test]
    fn each_branch_has_its_own_and_the_latest_is_the_last_review() {
        let home = tempfile::tempdir().unwrap();
        let store = store_with(home.path(), FIRST);
        let with_summary = |summary: &str| {
            let last = store
                .history(&on("topic"))
                .last
                .map(|it| LastReview { summary: summary.into(), ..it });
            History { last, ..History::default() }
        };
        let branches = ["a/b", "a-b", "A/b", "a", &"é/".repeat(300)];
        for branch in branches {
            store.save_history(&on(branch), with_summary(branch)).unwrap();
            assert_eq!(store.last_review().unwrap().summary, branch);
        }
        for branch in branches {
            assert_eq!(store.history(&on(branch)), with_summary(branch));
        }
    }

    #[test]
    fn a_damaged_or_newer_file_is_an_empty_history() {
        let home = tempfile::tempdir().unwrap();
        for text in [&FIRST[..200], &FIRST.replace("\"version\": 1", "\"version\": 3")] {
            assert_eq!(store_with(home.path(), text).history(&on("topic")), History::default());
        }
    }
}
