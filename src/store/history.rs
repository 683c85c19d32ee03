//! What earlier reviews found, a file for each branch.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::{Store, cache};
use crate::change::Scope;
use crate::digest::digest;
use crate::error::Notice;
use crate::finding::Finding;

const VERSION: u32 = 1;

/// Branches come and go without notice, so those reviewed longest ago are forgotten.
const MAX_BRANCHES: usize = 500;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    pub open: Vec<OpenFinding>,
    /// Hashes of the lines that reviewers have read, by path.
    pub reviewed_lines: BTreeMap<String, BTreeSet<u32>>,
    pub last: Option<LastReview>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenFinding {
    pub finding: Finding,
    /// The fingerprint of the change in which it was last confirmed.
    pub confirmed_in: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LastReview {
    pub scope: Scope,
    pub fingerprint: String,
    pub complete: bool,
    pub focus: Option<String>,
    pub summary: String,
    pub findings: Vec<Finding>,
    pub hunches: Vec<Finding>,
    /// The lines that it read. They join `reviewed_lines` once the change has moved on.
    #[serde(default)]
    pub lines: BTreeMap<String, BTreeSet<u32>>,
}

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    version: u32,
    /// Where the review ran, as worktrees share these files.
    work_dir: Option<String>,
    history: Cow<'a, History>,
}

impl LastReview {
    /// The findings and then the hunches.
    pub fn all(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().chain(&self.hunches)
    }
}

impl Store {
    /// Empty if the branch is new, or its file is damaged.
    pub fn history(&self, branch: Option<&str>) -> History {
        let stored = self.history_path(branch).and_then(|path| read(&path));
        stored.map(|stored| stored.history.into_owned()).unwrap_or_default()
    }

    /// Saves a branch's history, whose review is then the last one. Says so if it cannot.
    pub fn record(&self, branch: Option<&str>, history: &History) -> Option<Notice> {
        let cause = self.write_history(branch, history).err()?;
        let message = format!(
            "this review was not saved, so `show`, `walk` and `dismiss` will not know it: {cause}"
        );
        Some(Notice::new("not_saved", message))
    }

    /// Opens findings again on a branch that has reviewed their files, to be validated anew.
    pub fn reopen(&self, branch: Option<&str>, findings: &[&Finding]) -> Option<Notice> {
        let mut history = self.history(branch);
        let reviewed = &history.last.as_ref()?.lines;
        let is_lost = |finding: &&&Finding| {
            !finding.is_built_in()
                && reviewed.contains_key(&finding.path)
                && history.open.iter().all(|open| open.finding.id != finding.id)
        };
        let reopened = |&finding: &&Finding| OpenFinding {
            finding: finding.clone(),
            confirmed_in: String::new(),
        };
        let lost: Vec<OpenFinding> = findings.iter().filter(is_lost).map(reopened).collect();
        if lost.is_empty() {
            return None;
        }
        history.open.extend(lost);
        self.record(branch, &history)
    }

    /// The latest review made in this work tree, or else in any.
    pub fn last_review(&self) -> Option<LastReview> {
        let here = self.work_dir_name();
        let mut elsewhere = None;
        for stored in self.history_files().iter().filter_map(|path| read(path)) {
            let last = stored.history.into_owned().last;
            if stored.work_dir == here && last.is_some() {
                return last;
            }
            elsewhere = elsewhere.or(last);
        }
        elsewhere
    }

    /// Every branch's history, the latest first.
    pub fn histories(&self) -> Vec<History> {
        let files = self.history_files();
        files.iter().filter_map(|path| Some(read(path)?.history.into_owned())).collect()
    }

    fn write_history(&self, branch: Option<&str>, history: &History) -> io::Result<()> {
        let path = self.history_path(branch).ok_or_else(|| io::Error::other("HOME is not set"))?;
        if !path.exists() {
            for old in self.history_files().iter().skip(MAX_BRANCHES - 1) {
                let _ = fs::remove_file(old);
            }
        }
        let history = Cow::Borrowed(history);
        let stored = Stored { version: VERSION, work_dir: self.work_dir_name(), history };
        cache::replace(&path, &serde_json::to_vec(&stored)?)
    }

    /// A hash, since branch names hold slashes, differ by case alone and can be too long for a file.
    fn history_path(&self, branch: Option<&str>) -> Option<PathBuf> {
        Some(self.places.history()?.join(format!("{}.json", digest(branch))))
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

fn read(path: &Path) -> Option<Stored<'static>> {
    // A killed run may have left a whole file that it never renamed.
    path.extension().filter(|extension| *extension == "json")?;
    let stored: Stored = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    (stored.version == VERSION).then_some(stored)
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    const FIXTURE: &str = include_str!("../../tests/fixtures/history-v1.json");

    fn history(summary: &str) -> History {
        let mut history = serde_json::from_str::<Stored>(FIXTURE).unwrap().history.into_owned();
        history.last.as_mut().unwrap().summary = summary.into();
        history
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
    fn the_first_format_opens_whole() {
        let home = tempfile::tempdir().unwrap();
        let store = Store::in_home(home.path());
        cache::replace(&store.history_path(Some("topic")).unwrap(), FIXTURE.as_bytes()).unwrap();
        let history = store.history(Some("topic"));
        let fixture: Value = serde_json::from_str(FIXTURE).unwrap();
        assert_holds(&serde_json::to_value(history).unwrap(), &fixture["history"]);
    }

    #[test]
    fn each_branch_has_its_own_and_the_latest_is_the_last_review() {
        let home = tempfile::tempdir().unwrap();
        let store = Store::in_home(home.path());
        let long = "é/".repeat(300);
        let branches = [None, Some("a/b"), Some("a-b"), Some("A/b"), Some("a"), Some(&long)];
        for branch in branches {
            assert_eq!(store.record(branch, &history(&format!("{branch:?}"))), None);
            assert_eq!(store.last_review().unwrap().summary, format!("{branch:?}"));
        }
        for branch in branches {
            assert_eq!(store.history(branch), history(&format!("{branch:?}")));
        }
        assert_eq!(store.histories().len(), branches.len());
    }

    #[test]
    fn a_damaged_or_newer_file_is_an_empty_history() {
        let home = tempfile::tempdir().unwrap();
        let store = Store::in_home(home.path());
        for text in [&FIXTURE[..200], &FIXTURE.replace("\"version\": 1", "\"version\": 2")] {
            cache::replace(&store.history_path(None).unwrap(), text.as_bytes()).unwrap();
            assert_eq!(store.history(None), History::default());
        }
    }
}
