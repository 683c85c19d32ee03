//! Reviews ahead: after a commit, runs the review that a push of the branch would need.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use super::{Allowance, PendingPush, PushOutcome, Workspace};
use crate::config::HookSettings;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::finding::{Finding, Severity};
use crate::hook::Push;
use crate::hook::background::{
    BackgroundFolder, BranchLock, BranchState, FoundCritical, LastResult, LockStatus, POLL, Phase,
    now,
};
use crate::model::{Usage, stop_programs};
use crate::phrase::count;
use crate::review::{Event, Progress};
use crate::source::{RefUpdate, Repository};
use crate::store::log::{Activity, Log, Spending};

/// Where prices are not known, a request counts as a cent: 200 a day by default.
const REQUESTS_PER_DOLLAR: f64 = 100.0;
/// Git runs the last hook of a rebase just before it clears up. A longer wait than this means that
/// the rebase has stopped for the user, and its end will start another review.
const TIME_TO_END_REBASE: Duration = Duration::from_secs(10);
/// A longer delay would be a daemon.
const LONGEST_DELAY_SECONDS: f64 = 3600.0;
/// The default of `nice`.
const NICENESS: i32 = 10;

/// Starts the process that reviews the current branch, if the user has switched that on.
/// Gives the criticals that earlier reviews found and no commit has told of, by branch.
pub fn start(env: &Environment, ends_rebase: bool) -> Result<Vec<(String, FoundCritical)>> {
    let repository = Workspace::find_repository(env)?;
    let folder = BackgroundFolder::of(&repository);
    if !folder.is_on() {
        return Ok(Vec::new());
    }
    let branch = match rebased_branch(&repository) {
        Some(_) if !ends_rebase => None,
        rebased => repository.branch().or(rebased.filter(|branch| !branch.is_empty())),
    };
    let Some(branch) = branch else { return Ok(Vec::new()) };
    let worktree = repository.git_dir().to_string_lossy();
    let started = || {
        let mut news = take_news(&folder, &branch, &worktree)?;
        spawn(&branch, folder.lock_branch(&branch, &worktree)?)?;
        drop_dismissed(&mut news, env);
        io::Result::Ok(news)
    };
    started().map_err(|cause| {
        Error::new("background", format!("cannot start the background review: {cause}"))
    })
}

/// `None` unless a rebase is under way, and empty if that is of no branch.
fn rebased_branch(repository: &Repository) -> Option<String> {
    let folders = ["rebase-merge", "rebase-apply"].map(|name| repository.git_dir().join(name));
    let folder = folders.into_iter().find(|folder| folder.is_dir())?;
    let name = fs::read_to_string(folder.join("head-name")).unwrap_or_default();
    Some(name.trim_end().strip_prefix("refs/heads/").unwrap_or_default().to_owned())
}

/// What was found on a branch of another worktree is left for whoever works there.
fn take_news(
    folder: &BackgroundFolder,
    current: &str,
    worktree: &str,
) -> io::Result<Vec<(String, FoundCritical)>> {
    folder.update(|branches| {
        let mut news = Vec::new();
        let near =
            branches.iter_mut().filter(|(name, it)| *name == current || it.worktree == worktree);
        for (branch, state) in near {
            for critical in state.criticals.iter_mut().filter(|it| !it.is_told) {
                critical.is_told = true;
                news.push((branch.clone(), critical.clone()));
            }
        }
        news
    })
}

fn drop_dismissed(news: &mut Vec<(String, FoundCritical)>, env: &Environment) {
    if !news.is_empty()
        && let Ok(workspace) = Workspace::open(env, Vec::new())
        && let Ok(dismissals) = workspace.store().dismissals(&*workspace.policy)
    {
        news.retain(|(_, critical)| !dismissals.iter().any(|it| it.finding.id == critical.id));
    }
}

/// The lock's file becomes the process's standard input, so it is never unlocked in between.
fn spawn(branch: &str, lock: BranchLock) -> io::Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["hook", "review-ahead", "--", branch]);
    // Git may have made this index for the one commit.
    command.env_remove("GIT_INDEX_FILE");
    let child = command.stdin(lock.file).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    // It writes a byte when it has left the terminal, which a hook manager may close straight away.
    child.stdout.map_or(Ok(0), |mut output| output.read(&mut [0])).map(drop)
}

/// The whole life of the process that `start` began. It calls `detached` once it has left the terminal.
pub fn review_ahead(branch: &str, env: &Environment, detached: impl FnOnce()) -> Result<()> {
    // Neither is needed for a review to be right.
    let _ = rustix::process::setsid();
    detached();
    let _ = rustix::process::nice(NICENESS);

    let repository = Workspace::find_repository(env)?;
    let folder = BackgroundFolder::of(&repository);
    let input = io::stdin().as_fd().try_clone_to_owned().map_err(|cause| {
        Error::new("background", format!("cannot read standard input: {cause}"))
    })?;
    let lock = folder.inherit_lock(branch, input.into());
    let worker = Worker { branch, env, repository, folder, lock };
    let result = worker.run().unwrap_or_else(|error| {
        let failures = vec![with_hint(&error)];
        LastResult { summary: "not reviewed".into(), failures, ..LastResult::default() }
    });
    worker.record(|state| {
        state.last = Some(LastResult { at: now(), ..result });
        state.enter(Phase::Ended);
    });
    Ok(())
}

/// What the background reviews of a repository may spend in a day.
pub fn daily_limit(settings: &HookSettings) -> Allowance {
    let cost_usd = settings.background_daily_cost;
    Allowance { cost_usd, requests: (cost_usd * REQUESTS_PER_DOLLAR).round() as u64 }
}

struct Worker<'a> {
    branch: &'a str,
    env: &'a Environment,
    repository: Repository,
    folder: BackgroundFolder,
    lock: BranchLock,
}

impl Worker<'_> {
    fn run(&self) -> Result<LastResult> {
        let workspace = Workspace::open(self.env, Vec::new())?;
        let settings = &workspace.settings().hook;
        let turn = self.wait_for_turn(settings.background_delay.min(LONGEST_DELAY_SECONDS))?;
        self.record(|state| state.enter(Phase::Reviewing));
        let Some(pending) = PendingPush::of(Ok(self.push()?), self.env) else {
            self.record(|state| state.note_criticals(&[], true));
            return Ok(LastResult { summary: "nothing new to push".into(), ..Default::default() });
        };
        let meter = Meter {
            worker: self,
            log: workspace.store().log(),
            limit: daily_limit(settings),
            logged: Mutex::default(),
            cannot_log: AtomicBool::new(false),
        };
        let allowance = meter.left_today();
        let outcome = std::thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            scope.spawn(move || self.watch_lock(turn, &ended));
            pending.review(self.env, Some(allowance), &meter)
        });
        meter.finish(&outcome);
        Ok(self.conclude(&outcome))
    }

    /// Waits for the quiet period, the end of a rebase, and other branches' reviews.
    fn wait_for_turn(&self, delay_seconds: f64) -> Result<File> {
        let quiet_at = Instant::now() + Duration::from_secs_f64(delay_seconds);
        let mut last_seen_without_rebase = quiet_at;
        loop {
            if self.lock.status() != LockStatus::Held {
                return Err(Error::new("background", "a newer commit took over"));
            }
            if Instant::now() >= quiet_at {
                if rebased_branch(&self.repository).is_none() {
                    last_seen_without_rebase = Instant::now();
                    if let Some(turn) = self.folder.try_take_turn() {
                        return Ok(turn);
                    }
                } else if last_seen_without_rebase.elapsed() > TIME_TO_END_REBASE {
                    return Err(Error::new("background", "a rebase was under way"));
                }
            }
            std::thread::sleep(POLL);
        }
    }

    /// A newer review gets the turn at once, while this one's last requests are answered and cached.
    fn watch_lock(&self, turn: File, ended: &mpsc::Receiver<()>) {
        let mut turn = Some(turn);
        while ended.recv_timeout(POLL) == Err(mpsc::RecvTimeoutError::Timeout) {
            match self.lock.status() {
                LockStatus::Held => {}
                LockStatus::Replaced => drop(turn.take()),
                LockStatus::SwitchedOff => {
                    stop_programs();
                    std::process::exit(0);
                }
            }
        }
    }

    /// What `git push` would send, as far as the remote-tracking branches tell.
    fn push(&self) -> Result<Push> {
        let (repository, branch) = (&self.repository, self.branch);
        let remotes: Vec<String> = repository.remotes().into_iter().map(|it| it.name).collect();
        let keys = [
            format!("branch.{branch}.pushRemote"),
            "remote.pushDefault".to_owned(),
            format!("branch.{branch}.remote"),
        ];
        let named = keys.iter().filter_map(|key| repository.config_value(key));
        let mut candidates = named.chain(["origin".to_owned()]).chain(remotes.first().cloned());
        let remote = candidates
            .find(|name| remotes.contains(name))
            .ok_or_else(|| Error::new("background", "there is no remote to push to"))?;
        let name = format!("refs/heads/{branch}");
        let update = RefUpdate {
            local_ref: name.clone(),
            local_id: name.clone(),
            remote_ref: name,
            remote_id: String::new(),
        };
        Ok(Push { remote, updates: vec![update] })
    }

    fn conclude(&self, outcome: &PushOutcome) -> LastResult {
        let findings: Vec<&Finding> =
            outcome.reports().flat_map(|it| &it.outcome.findings).collect();
        let criticals: Vec<&Finding> =
            findings.iter().copied().filter(|it| it.severity == Severity::Critical).collect();
        self.note_criticals(&criticals, outcome.is_complete());

        let errors = outcome.failures.iter().map(with_hint);
        // Their hints are flags for running it again, which a background review does not take.
        let gaps = outcome.reports().flat_map(|report| report.causes()).map(|gap| gap.reason);
        let found = count(findings.len(), "finding");
        LastResult {
            commit: outcome.refs.iter().find_map(|it| it.scope.head.clone()),
            summary: if outcome.has_concerns() {
                format!("{found}, and a push would be blocked")
            } else if outcome.is_complete() {
                format!("{found}, and a push would pass")
            } else {
                "not finished, so the push will do the rest".to_owned()
            },
            failures: errors.chain(gaps).collect(),
            ..LastResult::default()
        }
    }

    /// Changes the branch's state, unless that is a newer review's by now.
    fn record(&self, change: impl FnOnce(&mut BranchState)) {
        // Nobody is there to tell of a failure, and a push does not depend on this state.
        let _ = self.folder.update(|branches| {
            if self.lock.status() == LockStatus::Held {
                change(branches.entry(self.branch.to_owned()).or_default());
            }
        });
    }

    fn note_criticals(&self, criticals: &[&Finding], is_all: bool) {
        self.record(|state| state.note_criticals(criticals, is_all));
    }
}

fn with_hint(error: &Error) -> String {
    error.hint.as_ref().map_or(error.message.clone(), |hint| format!("{error} ({hint})"))
}

/// Writes down each request's cost and each critical at once, so that a killed review loses neither.
struct Meter<'a> {
    worker: &'a Worker<'a>,
    log: Log,
    limit: Allowance,
    /// The part of this review's spending that is in the log.
    logged: Mutex<Usage>,
    /// The limit cannot be kept then.
    cannot_log: AtomicBool,
}

impl Meter<'_> {
    fn left_today(&self) -> Allowance {
        let Spending { cost_usd, unpriced_requests, .. } = self.log.today().background;
        Allowance {
            cost_usd: (self.limit.cost_usd - cost_usd).max(0.0),
            requests: self.limit.requests.saturating_sub(unpriced_requests),
        }
    }

    fn log_up_to(&self, total: Usage) {
        let mut logged = self.logged.lock().unwrap_or_else(PoisonError::into_inner);
        let cost_so_far = logged.cost_usd.unwrap_or(0.0);
        let new = Usage {
            requests: total.requests.saturating_sub(logged.requests),
            cost_usd: total.cost_usd.map(|cost| (cost - cost_so_far).max(0.0)),
            ..Usage::default()
        };
        *logged += new;
        if self.log.add(&Activity::spending(new, []).in_background()).is_err() {
            self.cannot_log.store(true, Ordering::Relaxed);
        }
    }

    fn finish(&self, outcome: &PushOutcome) {
        for report in outcome.reports() {
            // Requests that ran out of time were never reported.
            self.log_up_to(report.usage);
            let _ = self.log.add(&Activity::spending(Usage::default(), &report.outcome.fixed));
        }
    }
}

impl Progress for Meter<'_> {
    fn event(&self, event: Event<'_>) {
        match event {
            Event::Spent(total) => self.log_up_to(total),
            Event::Confirmed(finding) if finding.severity == Severity::Critical => {
                self.worker.note_criticals(&[finding], false);
            }
            _ => {}
        }
    }

    /// The log is read again, as the review that this one replaced may have added to it since.
    fn wants_more_requests(&self) -> bool {
        let spent = self.log.today().background;
        self.worker.lock.status() == LockStatus::Held
            && !self.cannot_log.load(Ordering::Relaxed)
            && spent.cost_usd <= self.limit.cost_usd
            && spent.unpriced_requests <= self.limit.requests
    }
}
