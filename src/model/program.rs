//! Runs other programs, never for longer than they are wanted. One that answers requests runs in an
//! empty folder, without other vendors' keys.

use std::fs::Permissions;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::ControlFlow;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak, mpsc};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;
use tempfile::TempDir;

use super::{Failure, FailureKind, keys};
use crate::environment::Environment;

/// A program that streams its answer prints a few hundred bytes for each token.
const LARGEST_OUTPUT: u64 = 64 << 20;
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

static HANDLES: Mutex<Vec<Weak<CancelHandle>>> = Mutex::new(Vec::new());
static EXITING: AtomicBool = AtomicBool::new(false);

/// For just before this process exits: ends every program with the processes that it started,
/// and lets no other start.
pub fn stop_programs() {
    EXITING.store(true, Ordering::SeqCst);
    for handle in lock(&HANDLES).iter().filter_map(Weak::upgrade) {
        handle.cancel();
    }
}

/// Runs `command` for at most `limit`, then ends it with the processes that it started and gives
/// `None`. What a command leaves running when it ends by itself is left alone.
pub fn run_until(command: &mut Command, limit: Duration) -> io::Result<Option<ExitStatus>> {
    let (handle, _guard) = CancelHandle::new();
    let Some(mut child) = handle.spawn(command, None)? else { return Ok(None) };
    let (sender, exited) = mpsc::channel();
    std::thread::spawn(move || sender.send(child.wait()));
    let Ok(status) = exited.recv_timeout(limit) else { return Ok(None) };
    *lock(&handle.0) = ProcessState::Over;
    status.map(Some)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lets another thread end the program that a blocking call runs, or is about to run.
#[derive(Default)]
pub struct CancelHandle(Mutex<ProcessState>);

#[derive(Default)]
enum ProcessState {
    #[default]
    NotStarted,
    Running {
        group: Pid,
        scratch: Option<PathBuf>,
    },
    Over,
}

/// Cancels the call when dropped.
pub struct CancelGuard(Arc<CancelHandle>);

impl Drop for CancelGuard {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl CancelHandle {
    pub fn new() -> (Arc<Self>, CancelGuard) {
        let handle = Arc::new(Self::default());
        let mut all = lock(&HANDLES);
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&handle));
        (handle.clone(), CancelGuard(handle))
    }

    /// The program leads a process group of its own, so that one signal reaches all that it starts.
    fn spawn(&self, command: &mut Command, scratch: Option<&Path>) -> io::Result<Option<Child>> {
        let mut state = lock(&self.0);
        if matches!(*state, ProcessState::Over) || EXITING.load(Ordering::SeqCst) {
            return Ok(None);
        }
        let child = command.process_group(0).spawn()?;
        let (group, scratch) = (Pid::from_child(&child), scratch.map(Path::to_owned));
        *state = ProcessState::Running { group, scratch };
        Ok(Some(child))
    }

    /// Returns whether there was a program to end. This process may exit next, before the thread
    /// that owns the scratch folder can remove it, so that is done here.
    fn cancel(&self) -> bool {
        let mut state = lock(&self.0);
        let ProcessState::Running { group, scratch } =
            std::mem::replace(&mut *state, ProcessState::Over)
        else {
            return false;
        };
        let _ = kill_process_group(group, Signal::KILL);
        if let Some(scratch) = scratch {
            let _ = std::fs::remove_dir_all(scratch);
        }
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
    /// A private folder beside the one in which the program runs. It is removed after the run.
    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// Writes a file below [`Self::scratch`], so that the program's own folder stays empty.
    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf, Failure> {
        let path = self.scratch().join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(&path))
            .and_then(|()| std::fs::write(&path, content))
            .map_err(|error| self.program.cannot("write a file for", &error))?;
        Ok(path)
    }

    pub fn finish(self, input: &str, cancel: &CancelHandle) -> Result<Output, Failure> {
        let mut stdout = String::new();
        let output = self.run(input, cancel, |pipe| {
            stdout = read(pipe);
            ControlFlow::Continue(())
        })?;
        Ok(Output { stdout, ..output })
    }

    /// Hands each line of JSON on stdout to `on_event` as it comes, and keeps none. `Break` ends the
    /// program. Other lines are passed over, as programs mix warnings in.
    pub fn follow(
        self,
        input: &str,
        cancel: &CancelHandle,
        on_event: impl FnMut(Value) -> ControlFlow<()>,
    ) -> Result<Output, Failure> {
        self.run(input, cancel, |pipe| {
            let lines = BufReader::new(pipe.take(LARGEST_OUTPUT)).split(b'\n');
            let parse = |line: Vec<u8>| serde_json::from_slice::<Value>(&line).ok();
            lines.map_while(Result::ok).filter_map(parse).try_for_each(on_event)
        })
    }

    fn run(
        mut self,
        input: &str,
        cancel: &CancelHandle,
        read_stdout: impl FnOnce(ChildStdout) -> ControlFlow<()>,
    ) -> Result<Output, Failure> {
        let cannot = |error: io::Error| self.program.cannot("run", &error);
        let started = cancel.spawn(&mut self.command, Some(self.scratch.path())).map_err(cannot)?;
        let mut child = started.ok_or_else(abandoned)?;
        let (stdin, stdout, stderr) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take());
        std::thread::scope(|scope| {
            // A program may answer without reading its input.
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
            let stderr = scope.spawn(|| stderr.map(read).unwrap_or_default());
            // What the program left running would hold the pipes open, so that is ended too.
            let waiter = scope.spawn(|| (child.wait(), cancel.cancel()));
            let stopped_early = stdout.is_some_and(|pipe| read_stdout(pipe).is_break());
            if stopped_early {
                cancel.cancel();
            }
            let (status, ended_by_itself) = waiter.join().map_err(|_| abandoned())?;
            if !ended_by_itself && !stopped_early {
                return Err(abandoned());
            }
            let stderr = stderr.join().unwrap_or_default();
            Ok(Output { status: status.map_err(cannot)?, stdout: String::new(), stderr })
        })
    }
}

/// While this process is exiting it never returns, so that the review does not report the programs
/// that we ended as failures.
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

fn read(pipe: impl Read) -> String {
    let mut bytes = Vec::new();
    let _ = pipe.take(LARGEST_OUTPUT).read_to_end(&mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn at_its_limit_a_command_ends_with_all_that_it_started() {
        let (mut reader, writer) = io::pipe().unwrap();
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "(sleep 60; echo alive) & wait"]).stdout(writer);
        assert_eq!(run_until(&mut command, Duration::from_millis(300)).unwrap(), None);
        drop(command);
        // The pipe ends only when every process that holds it has ended.
        assert_eq!(reader.read(&mut [0; 8]).unwrap(), 0);
    }

    #[test]
    fn what_a_finished_command_started_goes_on() {
        let ((stdin, mut go_on), (reader, stdout)) = (io::pipe().unwrap(), io::pipe().unwrap());
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "exec 3<&0; (read -r word <&3; echo $word) & exit 4"]);
        let status = run_until(command.stdin(stdin).stdout(stdout), Duration::from_secs(600));
        assert_eq!(status.unwrap().unwrap().code(), Some(4));
        drop(command);
        go_on.write_all(b"alive\n").unwrap();
        assert_eq!(read(reader), "alive\n");
    }
}
