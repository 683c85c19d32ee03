//! The `git` program, for what gix cannot do: reftable, fetching, and merging.

use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use gix::ObjectId;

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

#[derive(Clone)]
pub struct Program {
    env: Environment,
    git_dir: PathBuf,
    work_dir: Option<PathBuf>,
    ignores_replacements: bool,
}

impl Program {
    pub fn new(
        env: &Environment,
        git_dir: PathBuf,
        work_dir: Option<PathBuf>,
        ignores_replacements: bool,
    ) -> Self {
        Self { env: env.clone(), git_dir, work_dir, ignores_replacements }
    }

    pub fn fetch(&self, remote: &str, refs: &[String]) -> Result<()> {
        let mut command = self.command()?;
        command.args(QUIET_FETCH).args(["--no-prune", "--refmap=", "--", remote]).args(refs);
        succeed("fetch", &mut command).map(drop)
    }

    /// Fetches, in one request, objects that a partial clone left out. A tree brings its subtrees.
    pub fn fetch_objects(&self, remote: &str, ids: &[ObjectId]) -> Result<()> {
        let list = || {
            let mut file = tempfile::tempfile()?;
            file.write_all(ids.iter().map(|id| format!("{id}\n")).collect::<String>().as_bytes())?;
            file.rewind().map(|()| file)
        };
        let mut command = self.command()?;
        command.args(["-c", "fetch.negotiationAlgorithm=noop"]).args(QUIET_FETCH);
        command.args(["--filter=blob:none", "--stdin", "--", remote]);
        succeed("fetch", command.stdin(list().map_err(cannot_run)?)).map(drop)
    }

    /// A commit that merges two others, conflict markers and all. No ref points at it, and the
    /// same two always give the same id.
    pub fn merge(&self, one: ObjectId, other: ObjectId) -> Result<ObjectId> {
        let (one, other) = (one.to_string(), other.to_string());
        let mut merge = self.command()?;
        merge.args(["-c", "merge.conflictStyle=merge", "merge-tree", "--write-tree"]);
        merge.args(["--no-messages", "--allow-unrelated-histories", &one, &other]);
        // Conflicts make the exit code 1, so success shows in the output alone.
        let output = merge.output().map_err(cannot_run)?;
        let tree = first_id(&output).ok_or_else(|| failure("merge-tree", &output))?;

        let mut commit = self.command()?;
        commit.args(["commit-tree", "--no-gpg-sign", "-m", "Automatic merge"]);
        commit.args(["-p", &one, "-p", &other, &tree.to_string()]);
        for role in ["AUTHOR", "COMMITTER"] {
            for (field, value) in [("NAME", "git-review"), ("EMAIL", ""), ("DATE", "@0 +0000")] {
                commit.env(format!("GIT_{role}_{field}"), value);
            }
        }
        let output = succeed("commit-tree", &mut commit)?;
        first_id(&output).ok_or_else(|| failure("commit-tree", &output))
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

impl Refs for Program {
    fn head(&self) -> Result<Head> {
        let output = succeed("branch", self.command()?.args(["branch", "--show-current"]))?;
        let name = String::from_utf8_lossy(&output.stdout).trim_end().to_owned();
        Ok(Head { branch: (!name.is_empty()).then_some(name), commit: self.revision("HEAD") })
    }

    fn branches(&self) -> Result<Vec<Branch>> {
        let format = "--format=%(objectname) %(refname) %(symref)";
        let mut command = self.command()?;
        let output =
            succeed("for-each-ref", command.args(["for-each-ref", format, LOCAL, REMOTE]))?;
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
        first_id(&succeed("rev-parse", self.command().ok()?.args(arguments)).ok()?)
    }
}

fn succeed(name: &str, command: &mut Command) -> Result<Output> {
    let output = command.output().map_err(cannot_run)?;
    if output.status.success() { Ok(output) } else { Err(failure(name, &output)) }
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

fn cannot_run(error: std::io::Error) -> Error {
    Error::new("git_program", format!("cannot run `git`: {error}"))
}
