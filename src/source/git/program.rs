//! The `git` program, for what gix cannot do: reftable, fetching, merging and streaming a blob.

use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use gix::ObjectId;
use rustix::process::{Pid, Signal, kill_process};

use super::refs::{Branch, Head, LOCAL, REMOTE, Refs};
use crate::environment::Environment;
use crate::error::{Error, Result};

const QUIET_FETCH: [&str; 6] = [
    "fetch",
    "--quiet",
    "--no-tags",
    "--no-write-fetch-head",
    "--no-auto-gc",
    "--recurse-submodules=no",
];

/// Even past the deadline a ref must be readable, or a known critical could not block its push.
const SHORTEST_RUN: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct GitProgram {
    pub env: Arc<Environment>,
    pub git_dir: PathBuf,
    pub work_dir: Option<PathBuf>,
    pub ignores_replacements: bool,
    pub deadline: Option<Instant>,
}

impl GitProgram {
    pub fn fetch(&self, remote: &str, refs: &[String]) -> Result<()> {
        let mut command = self.command()?;
        command.args(QUIET_FETCH).args(["--no-prune", "--refmap=", "--", remote]).args(refs);
        self.succeed("fetch", &mut command).map(drop)
    }

    /// Fetches, in one request, objects that a partial clone left out. A tree brings its subtrees.
    pub fn fetch_objects(&self, remote: &str, ids: &[ObjectId]) -> Result<()> {
        // Each absent file may ask for a fetch of its own.
        if self.time_left().is_zero() {
            return Err(out_of_time("fetch"));
        }
        let list = || {
            let mut file = tempfile::tempfile()?;
            file.write_all(ids.iter().map(|id| format!("{id}\n")).collect::<String>().as_bytes())?;
            file.rewind().map(|()| file)
        };
        let mut command = self.command()?;
        command.args(["-c", "fetch.negotiationAlgorithm=noop"]).args(QUIET_FETCH);
        command.args(["--filter=blob:none", "--stdin", "--", remote]);
        self.succeed("fetch", command.stdin(list().map_err(cannot_run)?)).map(drop)
    }

    /// A commit that merges two others, conflict markers and all. No ref points at it, and the
    /// same two always give the same id.
    pub fn merge(&self, one: ObjectId, other: ObjectId) -> Result<ObjectId> {
        let (one, other) = (one.to_string(), other.to_string());
        let mut merge = self.command()?;
        merge.args(["-c", "merge.conflictStyle=merge", "merge-tree", "--write-tree"]);
        merge.args(["--no-messages", "--allow-unrelated-histories", &one, &other]);
        // Conflicts make the exit code 1, so success shows in the output alone.
        let output = self.output("merge-tree", &mut merge)?;
        let tree = first_id(&output).ok_or_else(|| failure("merge-tree", &output))?;

        let mut commit = self.command()?;
        commit.args(["commit-tree", "--no-gpg-sign", "-m", "Automatic merge"]);
        commit.args(["-p", &one, "-p", &other, &tree.to_string()]);
        for role in ["AUTHOR", "COMMITTER"] {
            for (field, value) in [("NAME", "git-review"), ("EMAIL", ""), ("DATE", "@0 +0000")] {
                commit.env(format!("GIT_{role}_{field}"), value);
            }
        }
        let output = self.succeed("commit-tree", &mut commit)?;
        first_id(&output).ok_or_else(|| failure("commit-tree", &output))
    }

    /// Lets `read` have a blob as git unpacks it. It may stop before the end.
    pub fn stream_blob<T>(
        &self,
        id: ObjectId,
        read: impl FnOnce(&mut dyn Read) -> io::Result<T>,
    ) -> Result<T> {
        let mut command = self.command()?;
        // By default git loads a packed blob of under 512 MB whole, and maps its whole pack.
        for limit in ["bigFileThreshold=1m", "packedGitWindowSize=8m", "packedGitLimit=16m"] {
            command.args(["-c", &format!("core.{limit}")]);
        }
        command.args(["cat-file", "blob", &id.to_string()]).stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::piped()).spawn().map_err(cannot_run)?;
        let timer = self.end_at_deadline(Pid::from_child(&child));
        let value = child.stdout.take().map(|mut pipe| read(&mut pipe));
        let output = child.wait_with_output().map_err(cannot_run)?;
        drop(timer);
        // When `read` stops early, a signal ends git, which then has no exit code.
        match value {
            _ if self.time_left().is_zero() => Err(out_of_time("cat-file")),
            Some(value) if output.status.code().unwrap_or(0) == 0 => value.map_err(cannot_run),
            _ => Err(failure("cat-file", &output)),
        }
    }

    fn succeed(&self, name: &str, command: &mut Command) -> Result<Output> {
        let output = self.output(name, command)?;
        if output.status.success() { Ok(output) } else { Err(failure(name, &output)) }
    }

    fn output(&self, name: &str, command: &mut Command) -> Result<Output> {
        // A file, since `ssh` may outlive git and would hold a pipe open.
        let mut errors = tempfile::tempfile().map_err(cannot_run)?;
        command.stdout(Stdio::piped()).stderr(errors.try_clone().map_err(cannot_run)?);
        let child = command.spawn().map_err(cannot_run)?;
        let _timer = self.end_at_deadline(Pid::from_child(&child));
        let mut output = child.wait_with_output().map_err(cannot_run)?;
        if output.status.code().is_none() && self.time_left().is_zero() {
            return Err(out_of_time(name));
        }
        errors
            .rewind()
            .and_then(|()| errors.read_to_end(&mut output.stderr))
            .map_err(cannot_run)?;
        Ok(output)
    }

    /// Ends `git` at the deadline, unless the returned value is dropped first. Git stays in our
    /// process group, so that it can still ask for a password and Ctrl-C reaches it.
    fn end_at_deadline(&self, git: Pid) -> mpsc::Sender<()> {
        let (timer, dropped) = mpsc::channel();
        if self.deadline.is_some() {
            let wait = self.time_left().max(SHORTEST_RUN);
            std::thread::spawn(move || {
                if dropped.recv_timeout(wait) == Err(mpsc::RecvTimeoutError::Timeout) {
                    let _ = kill_process(git, Signal::TERM);
                }
            });
        }
        timer
    }

    fn time_left(&self) -> Duration {
        self.deadline.map_or(Duration::MAX, |it| it.saturating_duration_since(Instant::now()))
    }

    fn command(&self) -> Result<Command> {
        let git = self.env.find_program("git").ok_or_else(|| {
            Error::new("git_program", "this needs the `git` program, which is not on PATH")
                .hint("add the folder that holds `git` to PATH")
        })?;
        let mut command = Command::new(git);
        command.env_clear().envs(self.env.vars()).env("GIT_DIR", &self.git_dir);
        command.env_remove("GIT_WORK_TREE").stdin(Stdio::null());
        command.args(self.ignores_replacements.then_some("--no-replace-objects"));
        // A remote's URL may be a path from the top of the work tree.
        command.current_dir(self.work_dir.as_ref().unwrap_or(&self.git_dir));
        Ok(command)
    }
}

impl Refs for GitProgram {
    fn head(&self) -> Result<Head> {
        let output = self.succeed("branch", self.command()?.args(["branch", "--show-current"]))?;
        let name = String::from_utf8_lossy(&output.stdout).trim_end().to_owned();
        Ok(Head { branch: (!name.is_empty()).then_some(name), commit: self.revision("HEAD") })
    }

    fn branches(&self) -> Result<Vec<Branch>> {
        let format = "--format=%(objectname) %(refname) %(symref)";
        let mut command = self.command()?;
        let output =
            self.succeed("for-each-ref", command.args(["for-each-ref", format, LOCAL, REMOTE]))?;
        let branch = |line: &str| {
            let mut fields = line.split_ascii_whitespace();
            Some(Branch {
                commit: fields.next()?.parse().ok()?,
                full_name: fields.next()?.to_owned(),
                target: fields.next().map(str::to_owned),
            })
        };
        Ok(String::from_utf8_lossy(&output.stdout).lines().filter_map(branch).collect())
    }

    fn revision(&self, revision: &str) -> Option<ObjectId> {
        let arguments = ["rev-parse", "--quiet", "--verify", "--end-of-options", revision];
        first_id(&self.succeed("rev-parse", self.command().ok()?.args(arguments)).ok()?)
    }
}

fn out_of_time(name: &str) -> Error {
    Error::new("timeout", format!("time ran out while `git {name}` was running"))
        .hint("raise `hook.timeout`")
}

fn first_id(output: &Output) -> Option<ObjectId> {
    ObjectId::from_hex(output.stdout.split(|&byte| byte == b'\n').next()?).ok()
}

fn failure(name: &str, output: &Output) -> Error {
    let said = String::from_utf8_lossy(&output.stderr);
    let fatal = said.lines().find_map(|line| line.strip_prefix("fatal: "));
    let cause = fatal.or(said.lines().next()).unwrap_or("it gave no reason");
    Error::new("git_program", format!("`git {name}` failed: {cause}"))
}

fn cannot_run(error: io::Error) -> Error {
    Error::new("git_program", format!("cannot run `git`: {error}"))
}
