//! Runs a program that answers requests: in an empty folder, without other vendors' keys, and
//! never for longer than its answer is wanted.

use std::fs::Permissions;
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;
use tempfile::TempDir;

use super::{Failure, FailureKind, keys};
use crate::environment::Environment;

const LARGEST_OUTPUT: u64 = 32 << 20;
/// Git sets these for hooks, and they would lead a program back to the repository.
const REPOSITORY_VARIABLES: &[&str] = &[
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "PWD",
    "OLDPWD",
];

static LEASHES: Mutex<Vec<Weak<CancelHandle>>> = Mutex::new(Vec::new());
static EXITING: AtomicBool = AtomicBool::new(false);

/// For just before this process exits: ends every program with the processes that it started,
/// and lets no other start.
pub fn stop_programs() {
    EXITING.store(true, Ordering::SeqCst);
    for cancel in lock(&LEASHES).iter().filter_map(Weak::upgrade) {
        cancel.cut();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lets another thread end the program that a blocking call runs, or is about to run.
#[derive(Default)]
pub struct CancelHandle(Mutex<Held>);

#[derive(Default)]
enum Held {
    #[default]
    Nothing,
    Running {
        group: Pid,
        scratch: PathBuf,
    },
    Cut,
}

/// Cancels the call when dropped.
pub struct Holder(Arc<CancelHandle>);

impl Drop for Holder {
    fn drop(&mut self) {
        self.0.cut();
    }
}

impl CancelHandle {
    pub fn new() -> (Arc<Self>, Holder) {
        let cancel = Arc::new(Self::default());
        let mut all = lock(&LEASHES);
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&cancel));
        (cancel.clone(), Holder(cancel))
    }

    fn spawn(&self, command: &mut Command, scratch: &Path) -> io::Result<Option<Child>> {
        let mut held = lock(&self.0);
        if matches!(*held, Held::Cut) || EXITING.load(Ordering::SeqCst) {
            return Ok(None);
        }
        let child = command.process_group(0).spawn()?;
        *held = Held::Running { group: Pid::from_child(&child), scratch: scratch.to_owned() };
        Ok(Some(child))
    }

    /// Returns whether there was a program to end. This process may exit next, before the thread
    /// that owns the scratch folder can remove it, so that is done here.
    fn cut(&self) -> bool {
        let mut held = lock(&self.0);
        let Held::Running { group, scratch } = std::mem::replace(&mut *held, Held::Cut) else {
            return false;
        };
        let _ = kill_process_group(group, Signal::KILL);
        let _ = std::fs::remove_dir_all(scratch);
        true
    }
}

pub struct Program {
    /// For messages, such as "`codex`".
    pub label: String,
    path: PathBuf,
    vars: Vec<(String, String)>,
}

impl Program {
    /// Of all known keys, the program gets only `own_keys`.
    pub fn new(label: &str, path: PathBuf, env: &Environment, own_keys: &[&str]) -> Self {
        let withheld = |name: &str| {
            REPOSITORY_VARIABLES.contains(&name)
                || (keys::all_variables().any(|key| key == name) && !own_keys.contains(&name))
        };
        let vars = env.vars().filter(|(name, _)| !withheld(name));
        let vars = vars.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        Self { label: label.to_owned(), path, vars }
    }

    pub fn on_path(name: &str, env: &Environment, own_keys: &[&str]) -> Option<Self> {
        Some(Self::new(&format!("`{name}`"), env.find_program(name)?, env, own_keys))
    }

    pub fn prepare(&self) -> Result<Run<'_>, Failure> {
        let cannot = |error: io::Error| self.cannot("make a temporary folder for", &error);
        let scratch = tempfile::Builder::new()
            .prefix("git-review-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir()
            .map_err(cannot)?;
        let folder = scratch.path().join("empty");
        std::fs::create_dir(&folder).map_err(cannot)?;
        let mut command = Command::new(&self.path);
        command.env_clear().envs(self.vars.iter().cloned()).current_dir(&folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(Run { command, folder, scratch, program: self })
    }

    /// For a run that ended badly and said no more than `detail`.
    pub fn failed(&self, output: &Output, detail: &str) -> Failure {
        let last_line = output.stderr.lines().rfind(|line| !line.trim().is_empty());
        let detail = if detail.is_empty() { last_line.unwrap_or("") } else { detail };
        Failure::new(FailureKind::Rejected, format!("{} failed ({})", self.label, output.status))
            .quoting(detail)
    }

    fn cannot(&self, action: &str, error: &io::Error) -> Failure {
        Failure::new(FailureKind::Misconfigured, format!("cannot {action} {}", self.label))
            .quoting(&error.kind().to_string())
    }
}

/// One run of a program, before it starts.
pub struct Run<'a> {
    pub command: Command,
    /// Where it runs.
    pub folder: PathBuf,
    scratch: TempDir,
    program: &'a Program,
}

impl Run<'_> {
    /// Writes a file beside the folder in which the program runs, so that that one stays empty.
    pub fn file(&self, name: &str, content: &str) -> Result<PathBuf, Failure> {
        let path = self.scratch.path().join(name);
        std::fs::write(&path, content)
            .map_err(|error| self.program.cannot("write a file for", &error))?;
        Ok(path)
    }

    pub fn finish(mut self, input: &str, cancel: &CancelHandle) -> Result<Output, Failure> {
        let cannot = |error: io::Error| self.program.cannot("run", &error);
        let started = cancel.spawn(&mut self.command, self.scratch.path()).map_err(cannot)?;
        let mut child = started.ok_or_else(abandoned)?;
        let (stdin, stdout, stderr) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take());
        std::thread::scope(|scope| {
            // A program may answer without reading its input.
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
            let readers = [scope.spawn(|| read(stdout)), scope.spawn(|| read(stderr))];
            let status = child.wait();
            // What it left running would hold the pipes open.
            let ended_by_itself = cancel.cut();
            let [stdout, stderr] = readers.map(|reader| reader.join().unwrap_or_default());
            let output = Output { status: status.map_err(cannot)?, stdout, stderr };
            ended_by_itself.then_some(output).ok_or_else(abandoned)
        })
    }
}

/// On the way out this never returns, or the review would go on to report a failure that is none.
fn abandoned() -> Failure {
    while EXITING.load(Ordering::SeqCst) {
        std::thread::park();
    }
    Failure::deadline()
}

pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// The lines of stdout that are JSON; programs mix warnings in.
    pub fn events(&self) -> Vec<Value> {
        self.stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }
}

fn read(pipe: Option<impl Read>) -> String {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        let _ = pipe.take(LARGEST_OUTPUT).read_to_end(&mut bytes);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
