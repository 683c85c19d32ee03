//! The files through which background reviews take turns, and tell what they found.
//!
//! They are in one folder, inside the git folder. Background review is on for as long as that folder
//! exists, so nothing that arrives with a clone can switch it on.
//!
//! No process id is kept, and no signal is sent. Each branch has a lock file, which the process that
//! reviews the branch keeps open and locked. The lock shows that the process is alive. A newer commit
//! puts a new file in its place, and the older process sees from that that it has been replaced.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};

use crate::digest::digest;
use crate::finding::Finding;
use crate::source::Repository;

const VERSION: u32 = 1;
/// The most recent ones. Others are forgotten.
const BRANCHES_KEPT: usize = 20;
/// How often a process looks at a file that it is waiting for.
pub const POLL: Duration = Duration::from_millis(100);
/// How long switching off waits for the processes to notice.
const TIME_TO_STOP: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct BackgroundFolder(PathBuf);

#[derive(Default, Serialize, Deserialize)]
struct StateFile {
    version: u32,
    branches: BTreeMap<String, BranchState>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct BranchState {
    /// Tells apart the worktrees of a repository.
    pub worktree: String,
    pub phase: Phase,
    /// When the phase began, in seconds since 1970.
    pub since: u64,
    pub last: Option<LastResult>,
    pub criticals: Vec<FoundCritical>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Waiting,
    Reviewing,
    #[default]
    Ended,
    /// Never stored: its process is gone, though it had not ended.
    Killed,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LastResult {
    /// Seconds since 1970.
    pub at: u64,
    pub commit: Option<String>,
    pub summary: String,
    /// Why the review is not complete.
    pub failures: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct FoundCritical {
    /// Empty until the review has ended.
    pub id: String,
    pub place: String,
    pub title: String,
    /// Of the path and the quoted code, which stay the same when the lines move.
    digest: String,
    /// A commit has told of it.
    pub is_told: bool,
}

impl BranchState {
    pub fn enter(&mut self, phase: Phase) {
        (self.phase, self.since) = (phase, now());
    }

    /// With `is_all`, those known so far that are not among `findings` have been fixed.
    pub fn note_criticals(&mut self, findings: &[&Finding], is_all: bool) {
        let mut earlier = std::mem::take(&mut self.criticals);
        for finding in findings {
            let digest = digest([&finding.path, &finding.quote]);
            let is_told = earlier.iter().any(|it| it.digest == digest && it.is_told);
            earlier.retain(|it| it.digest != digest);
            let (id, place, title) = (finding.id.clone(), finding.place(), finding.title.clone());
            self.criticals.push(FoundCritical { id, place, title, digest, is_told });
        }
        if !is_all {
            self.criticals.append(&mut earlier);
        }
    }
}

/// The right to review a branch, until a newer commit takes it.
pub struct BranchLock {
    pub file: File,
    path: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LockStatus {
    Held,
    Replaced,
    SwitchedOff,
}

impl BranchLock {
    pub fn status(&self) -> LockStatus {
        match (self.file.metadata(), fs::metadata(&self.path)) {
            // A file's number is not used again while the file is open.
            (Ok(own), Ok(current)) if own.ino() == current.ino() => LockStatus::Held,
            (_, Ok(_)) => LockStatus::Replaced,
            (_, Err(_)) => LockStatus::SwitchedOff,
        }
    }
}

impl BackgroundFolder {
    pub fn of(repository: &Repository) -> Self {
        Self(repository.common_dir().join("git-review/background"))
    }

    pub fn is_on(&self) -> bool {
        self.0.is_dir()
    }

    pub fn switch_on(&self) -> io::Result<()> {
        fs::create_dir_all(&self.0)
    }

    /// Returns when the processes have ended.
    pub fn switch_off(&self) -> io::Result<()> {
        let locks: Vec<File> =
            self.read().keys().filter_map(|it| File::open(self.lock_path(it)).ok()).collect();
        // Moved first, since a process could add a file while the folder is being emptied.
        let moved = self.0.with_extension("off");
        let _ = fs::remove_dir_all(&moved);
        match fs::rename(&self.0, &moved) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            renamed => renamed?,
        }
        let started = Instant::now();
        while locks.iter().any(is_locked) && started.elapsed() < TIME_TO_STOP {
            std::thread::sleep(POLL / 5);
        }
        fs::remove_dir_all(moved)
    }

    /// Takes over from whoever reviews the branch now.
    pub fn lock_branch(&self, branch: &str, worktree: &str) -> io::Result<BranchLock> {
        self.update(|branches| {
            let (draft, path) = (self.0.join("claim.new"), self.lock_path(branch));
            let file = File::create(&draft)?;
            file.lock()?;
            fs::rename(draft, &path)?;
            let state = branches.entry(branch.to_owned()).or_default();
            state.worktree = worktree.to_owned();
            state.enter(Phase::Waiting);
            self.forget_old(branches);
            Ok(BranchLock { file, path })
        })?
    }

    /// For the process that was handed a lock's file.
    pub fn inherit_lock(&self, branch: &str, file: File) -> BranchLock {
        BranchLock { file, path: self.lock_path(branch) }
    }

    /// One review of a repository starts requests at a time, so that it knows what it may spend.
    /// `None` while it is another's turn. The turn ends when the file is closed.
    pub fn try_take_turn(&self) -> Option<File> {
        File::create(self.0.join("turn.lock")).ok().filter(|file| file.try_lock().is_ok())
    }

    /// The most recent first.
    pub fn branches(&self) -> Vec<(String, BranchState)> {
        // Under the lock, or a process that ends meanwhile would seem to have been killed.
        let _lock = self.lock();
        let mut branches: Vec<_> = self.read().into_iter().collect();
        for (branch, state) in &mut branches {
            if state.phase != Phase::Ended && !self.has_process(branch) {
                state.phase = Phase::Killed;
            }
        }
        branches.sort_by_key(|(_, state)| std::cmp::Reverse(state.since));
        branches
    }

    /// Changes the state all at once, while other processes wait.
    pub fn update<T>(
        &self,
        change: impl FnOnce(&mut BTreeMap<String, BranchState>) -> T,
    ) -> io::Result<T> {
        let _lock = self.lock()?;
        let mut branches = self.read();
        let result = change(&mut branches);
        // One name serves under the lock, so the next write clears up after a killed one.
        let draft = self.0.join("state.new");
        fs::write(&draft, serde_json::to_vec(&StateFile { version: VERSION, branches })?)?;
        fs::rename(draft, self.0.join("state.json"))?;
        Ok(result)
    }

    fn lock(&self) -> io::Result<File> {
        let file = File::create(self.0.join("state.lock"))?;
        file.lock()?;
        Ok(file)
    }

    /// A damaged file, or one of another version, is started afresh. It only tells of reviews: their
    /// findings and their cost are stored elsewhere.
    fn read(&self) -> BTreeMap<String, BranchState> {
        let bytes = fs::read(self.0.join("state.json")).unwrap_or_default();
        match serde_json::from_slice(&bytes) {
            Ok(StateFile { version: VERSION, branches }) => branches,
            _ => BTreeMap::new(),
        }
    }

    fn forget_old(&self, branches: &mut BTreeMap<String, BranchState>) {
        let mut by_age: Vec<_> =
            branches.iter().map(|(name, it)| (it.since, name.clone())).collect();
        by_age.sort();
        for (_, branch) in by_age.into_iter().rev().skip(BRANCHES_KEPT) {
            if !self.has_process(&branch) {
                branches.remove(&branch);
                let _ = fs::remove_file(self.lock_path(&branch));
            }
        }
    }

    fn has_process(&self, branch: &str) -> bool {
        File::open(self.lock_path(branch)).is_ok_and(|file| is_locked(&file))
    }

    fn lock_path(&self, branch: &str) -> PathBuf {
        self.0.join(digest([branch]) + ".claim")
    }
}

fn is_locked(file: &File) -> bool {
    matches!(file.try_lock_shared(), Err(fs::TryLockError::WouldBlock))
}

/// Seconds since 1970.
pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scratch() -> (tempfile::TempDir, BackgroundFolder) {
        let scratch = tempfile::tempdir().unwrap();
        let folder = BackgroundFolder(scratch.path().join("background"));
        folder.switch_on().unwrap();
        (scratch, folder)
    }

    #[test]
    fn a_lock_is_replaced_only_by_one_on_the_same_branch() {
        let (_scratch, folder) = scratch();
        let locks = ["a", "b", "a"].map(|branch| folder.lock_branch(branch, "").unwrap());
        let statuses = locks.each_ref().map(BranchLock::status);
        assert!(statuses == [LockStatus::Replaced, LockStatus::Held, LockStatus::Held]);
        let [replaced, _, _] = { locks };
        folder.switch_off().unwrap();
        assert!(replaced.status() == LockStatus::SwitchedOff);
        assert!(folder.lock_branch("a", "").is_err() && !folder.is_on());
    }

    #[test]
    fn a_state_that_cannot_be_read_is_started_afresh() {
        let (_scratch, folder) = scratch();
        let stored = r#"{"version":1,"branches":{"a":{"phase":"reviewing","since":5}}}"#;
        for (text, count) in [(stored, 1), (&stored[..30], 0), (&stored.replace('1', "2"), 0)] {
            fs::write(folder.0.join("state.json"), text).unwrap();
            assert_eq!(folder.branches().len(), count);
            folder.lock_branch("b", "").unwrap();
            assert_eq!(folder.branches().len(), count + 1);
        }
    }

    #[test]
    fn a_critical_is_told_once_and_forgotten_only_by_a_whole_review() {
        let [one, other] =
            ["one", "other"].map(|quote| Finding { quote: quote.into(), ..Finding::default() });
        let told = |state: &BranchState| -> Vec<_> {
            state.criticals.iter().map(|it| it.is_told).collect()
        };
        let mut state = BranchState::default();
        state.note_criticals(&[&one], false);
        state.criticals[0].is_told = true;
        state.note_criticals(&[&other], false);
        assert_eq!(told(&state), [false, true]);
        state.note_criticals(&[&one], true);
        assert_eq!(told(&state), [true]);
    }
}
