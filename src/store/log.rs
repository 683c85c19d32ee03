//! What reviews and pushes cost and what came of them, as totals for each day. It holds no code,
//! path or message.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Store, disk, today};
use crate::finding::Finding;
use crate::model::Usage;

const VERSION: u64 = 1;
/// Older days are added up into one total, which keeps the file near 100 KB.
const MAX_DAYS: usize = 366;

#[derive(Clone, Debug)]
pub struct Log {
    /// `None` outside a repository when there is no home folder.
    path: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LoggedDays {
    version: u64,
    /// The sum of the days that are no longer listed.
    pub earlier: Activity,
    /// By local date, as `2026-01-31`.
    pub days: BTreeMap<String, Activity>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Activity {
    /// Runs of `git review` itself.
    pub reviews: u64,
    /// All that had something new, the blocked, skipped and incomplete ones included.
    pub pushes: u64,
    pub blocked: u64,
    pub skipped: u64,
    pub incomplete: u64,
    pub waited_ms: u64,
    pub longest_wait_ms: u64,
    /// All spending, that in the background included.
    pub spent: Spending,
    pub background: Spending,
    /// How many of each reviewer's findings were fixed.
    pub fixed: BTreeMap<String, u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spending {
    pub cost_usd: f64,
    pub requests: u64,
    /// Those of `requests` that went to a model whose price is not known.
    pub unpriced_requests: u64,
}

impl Store {
    pub fn log(&self) -> Log {
        let beside = self.places.personal_dismissals().ok();
        Log { path: beside.map(|path| path.with_file_name("log.json")) }
    }
}

impl Log {
    /// Empty if there is no log yet, or it is damaged.
    pub fn read(&self) -> LoggedDays {
        let bytes = self.path.as_ref().and_then(|path| fs::read(path).ok()).unwrap_or_default();
        let value: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
        // The version comes first, since a later format may differ in everything else.
        match value["version"].as_u64() {
            Some(version) if version > VERSION => LoggedDays { version, ..LoggedDays::default() },
            _ => serde_json::from_value(value).unwrap_or_default(),
        }
    }

    pub fn today(&self) -> Activity {
        self.read().days.remove(&today()).unwrap_or_default()
    }

    /// Adds to today's totals. Parallel runs take turns, so that none is lost.
    pub fn add(&self, activity: &Activity) -> io::Result<()> {
        self.add_on(&today(), activity)
    }

    fn add_on(&self, date: &str, activity: &Activity) -> io::Result<()> {
        let path = self.path.as_ref().ok_or_else(|| io::Error::other("HOME is not set"))?;
        let _lock = disk::lock_folder(path.parent().ok_or(io::ErrorKind::InvalidInput)?)?;
        let mut logged = self.read();
        if logged.version > VERSION {
            return Err(io::Error::other("the log was written by a newer git-review"));
        }
        logged.version = VERSION;
        logged.days.entry(date.to_owned()).or_default().add(activity);
        while logged.days.len() > MAX_DAYS
            && let Some((_, oldest)) = logged.days.pop_first()
        {
            logged.earlier.add(&oldest);
        }
        disk::replace(path, &serde_json::to_vec(&logged)?)
    }
}

impl Activity {
    /// What a run spent, and the findings that it was the first to see fixed.
    pub fn spending<'a>(usage: Usage, fixed: impl IntoIterator<Item = &'a Finding>) -> Self {
        let unpriced_requests = if usage.cost_usd.is_none() { usage.requests } else { 0 };
        let cost_usd = usage.cost_usd.unwrap_or(0.0);
        let spent = Spending { cost_usd, requests: usage.requests, unpriced_requests };
        let mut activity = Self { spent, ..Self::default() };
        for reviewer in fixed.into_iter().flat_map(|finding| &finding.found_by) {
            *activity.fixed.entry(reviewer.clone()).or_default() += 1;
        }
        activity
    }

    pub fn of_review(self) -> Self {
        Self { reviews: 1, ..self }
    }

    pub fn of_push(self, waited: Duration) -> Self {
        let waited_ms = u64::try_from(waited.as_millis()).unwrap_or(u64::MAX);
        Self { pushes: 1, waited_ms, longest_wait_ms: waited_ms, ..self }
    }

    pub fn in_background(self) -> Self {
        Self { background: self.spent, ..self }
    }

    pub fn add(&mut self, other: &Self) {
        for (sum, more) in [
            (&mut self.reviews, other.reviews),
            (&mut self.pushes, other.pushes),
            (&mut self.blocked, other.blocked),
            (&mut self.skipped, other.skipped),
            (&mut self.incomplete, other.incomplete),
            (&mut self.waited_ms, other.waited_ms),
        ] {
            *sum = sum.saturating_add(more);
        }
        self.longest_wait_ms = self.longest_wait_ms.max(other.longest_wait_ms);
        self.spent.add(other.spent);
        self.background.add(other.background);
        for (reviewer, more) in &other.fixed {
            let sum = self.fixed.entry(reviewer.clone()).or_default();
            *sum = sum.saturating_add(*more);
        }
    }
}

impl Spending {
    fn add(&mut self, other: Self) {
        self.cost_usd += other.cost_usd;
        self.requests = self.requests.saturating_add(other.requests);
        self.unpriced_requests = self.unpriced_requests.saturating_add(other.unpriced_requests);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scratch() -> (tempfile::TempDir, Log) {
        let home = tempfile::tempdir().unwrap();
        let log = Store::in_home(home.path()).log();
        (home, log)
    }

    fn review(cost_usd: Option<f64>) -> Activity {
        Activity::spending(Usage { requests: 2, cost_usd, ..Usage::default() }, []).of_review()
    }

    #[test]
    fn parallel_runs_lose_nothing() {
        let (_home, log) = scratch();
        std::thread::scope(|scope| {
            for cost in [Some(0.25), None].into_iter().cycle().take(16) {
                let log = &log;
                scope.spawn(move || log.add_on("2026-01-31", &review(cost).in_background()));
            }
        });
        let day = &log.read().days["2026-01-31"];
        assert_eq!(day.reviews, 16);
        assert_eq!(day.background, Spending { cost_usd: 2.0, requests: 32, unpriced_requests: 16 });
    }

    #[test]
    fn old_days_join_one_total() {
        let (_home, log) = scratch();
        let days = (0..MAX_DAYS).map(|day| (format!("2025-{day:03}"), review(None))).collect();
        let full = serde_json::to_vec(&LoggedDays { days, ..LoggedDays::default() }).unwrap();
        disk::replace(log.path.as_ref().unwrap(), &full).unwrap();
        log.add_on("2026-01-31", &review(None)).unwrap();
        let logged = log.read();
        assert_eq!((logged.days.len(), logged.earlier.reviews), (MAX_DAYS, 1));
        assert!(!logged.days.contains_key("2025-000"));
    }

    #[test]
    fn a_damaged_log_starts_again_and_a_newer_one_is_left_alone() {
        let (_home, log) = scratch();
        let path = log.path.as_ref().unwrap();
        disk::replace(path, b"{\"version\": 1, \"da").unwrap();
        log.add(&review(None)).unwrap();
        assert_eq!(log.today().reviews, 1);
        let newer = b"{\"version\": 2, \"days\": []}";
        disk::replace(path, newer).unwrap();
        assert!(log.add(&review(None)).is_err());
        assert_eq!(fs::read(path).unwrap(), newer);
    }
}
