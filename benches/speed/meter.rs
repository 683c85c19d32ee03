//! Runs a program against the scripted model, and measures it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use crate::Options;
use crate::common::sandbox::Sandbox;
use crate::common::{Result, median};
use crate::model::{Model, Request};
use crate::prefix::fresh_bytes;

/// Times are in seconds and sizes in bytes. What did not happen is NaN.
#[derive(Clone, Copy)]
pub struct Figures {
    pub first_request: f64,
    pub wall: f64,
    pub cpu: f64,
    pub memory: f64,
    pub requests: f64,
    pub sent: f64,
    /// What no prefix cache could serve.
    pub fresh: f64,
}

impl Figures {
    pub fn median(all: &[Self]) -> Self {
        let of = |figure: fn(&Self) -> f64| median(all.iter().map(figure));
        Self {
            first_request: of(|run| run.first_request),
            wall: of(|run| run.wall),
            cpu: of(|run| run.cpu),
            memory: of(|run| run.memory),
            requests: of(|run| run.requests),
            sent: of(|run| run.sent),
            fresh: of(|run| run.fresh),
        }
    }

    pub const COLUMNS: &str =
        "First request | Total | CPU | Peak memory | Requests | Sent | Not cacheable";

    pub fn cells(&self) -> [String; 7] {
        [
            ms(self.first_request),
            ms(self.wall),
            ms(self.cpu),
            mb(self.memory),
            self.requests.to_string(),
            kb(self.sent),
            kb(self.fresh),
        ]
    }
}

pub fn ms(seconds: f64) -> String {
    if seconds.is_nan() { "-".to_owned() } else { format!("{:.0} ms", seconds * 1e3) }
}

pub fn kb(bytes: f64) -> String {
    format!("{:.1} KB", bytes / 1e3)
}

pub fn mb(bytes: f64) -> String {
    format!("{:.0} MB", bytes / 1e6)
}

/// A scratch repository with a scripted model of its own.
pub struct Rig<'a> {
    pub options: &'a Options,
    pub sandbox: Sandbox,
    pub model: Model,
    scratch: TempDir,
}

impl<'a> Rig<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        let (scratch, model) = (TempDir::new()?, Model::start());
        let mut sandbox = Sandbox::open(scratch.path(), false)?;
        let binary = options.binary.canonicalize();
        let binary = binary.map_err(|error| format!("{}: {error}", options.binary.display()))?;
        let bin = scratch.path().join("bin");
        fs::create_dir(&bin)?;
        std::os::unix::fs::symlink(binary, bin.join("git-review"))?;
        let path = std::iter::once(bin).chain(std::env::split_paths(&sandbox.vars["PATH"]));
        let vars = [
            ("PATH", std::env::join_paths(path)?),
            ("GIT_REVIEW_PROVIDER", "openai-compatible".into()),
            ("GIT_REVIEW_MODEL", "scripted".into()),
            ("GIT_REVIEW_BASE_URL", model.url().into()),
        ];
        sandbox.vars.extend(vars.map(|(name, value)| (name.to_owned(), value)));
        Ok(Self { options, sandbox, model, scratch })
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Git rereads every file that is as new as the index, which it need not in real use.
    pub fn settle(&self) -> Result<()> {
        std::thread::sleep(Duration::from_millis(1100));
        self.sandbox.git(&["update-index", "-q", "--refresh", "--force-write-index"]).map(drop)
    }

    /// Empties the cache and the history.
    pub fn forget(&self) -> Result<()> {
        let store = self.sandbox.git_dir.join("git-review");
        if store.exists() {
            fs::remove_dir_all(store)?;
        }
        Ok(())
    }

    pub fn repeat(&self, mut run: impl FnMut() -> Result<Figures>) -> Result<Figures> {
        let runs: Vec<Figures> = (0..self.options.runs).map(|_| run()).collect::<Result<_>>()?;
        Ok(Figures::median(&runs))
    }

    /// The median of first reviews, each of which must exit with `code`.
    pub fn first_review(&self, args: &[&str], code: i32) -> Result<Figures> {
        self.repeat(|| self.forget().and_then(|()| self.review(args, code)))
    }

    pub fn review(&self, args: &[&str], code: i32) -> Result<Figures> {
        let mut command = self.timed("git-review")?;
        self.measure(command.args(["--format", "json"]).args(args), &[code])
    }

    /// What the last program printed.
    pub fn report(&self) -> Result<Value> {
        Ok(serde_json::from_slice(&fs::read(self.file("stdout"))?)?)
    }

    /// The median of runs of the installed hook, as git starts it to push `topic` as a new branch.
    pub fn hook(&self, codes: &[i32]) -> Result<Figures> {
        let remote = self.file("remote.git").display().to_string();
        self.sandbox.git(&["init", "-q", "--bare", &remote])?;
        self.sandbox.git(&["remote", "add", "origin", &remote])?;
        self.sandbox.git(&["review", "hook", "install"])?;
        let head = self.sandbox.git(&["rev-parse", "topic"])?;
        let update = format!("refs/heads/topic {head} refs/heads/new {}\n", "0".repeat(head.len()));
        fs::write(self.file("stdin"), update)?;
        self.repeat(|| {
            self.forget()?;
            let mut command = self.timed(self.sandbox.git_dir.join("hooks/pre-push"))?;
            self.measure(
                command.args(["origin", &remote]).stdin(File::open(self.file("stdin"))?),
                codes,
            )
        })
    }

    /// The median of runs of git, whose output is thrown away.
    pub fn git(&self, args: &[&str], codes: &[i32]) -> Result<Figures> {
        self.repeat(|| self.measure(self.timed("git")?.args(args).stdout(Stdio::null()), codes))
    }

    /// GNU time reads the peak memory of a child, which safe Rust cannot.
    pub fn timed(&self, program: impl AsRef<OsStr>) -> Result<Command> {
        let time = which::which("gtime").or_else(|_| which::which("time"));
        let mut command =
            self.sandbox.command(time.map_err(|_| "install GNU time (the package `time`)")?);
        command
            .args(["--quiet", "--format=%U %S %M", "--output"])
            .arg(self.file("time"))
            .arg(program);
        command
            .stdout(File::create(self.file("stdout"))?)
            .stderr(File::create(self.file("stderr"))?);
        Ok(command)
    }

    /// A run that ends with none of `codes` measured something else, and is an error.
    pub fn measure(&self, command: &mut Command, codes: &[i32]) -> Result<Figures> {
        self.model.forget_requests();
        let started = Instant::now();
        let status = command.status()?;
        let wall = started.elapsed().as_secs_f64();
        if !status.code().is_some_and(|code| codes.contains(&code)) {
            let stderr = fs::read_to_string(self.file("stderr"))?;
            return Err(
                format!("expected exit {codes:?} but got {status}: {}", stderr.trim()).into()
            );
        }
        let (cpu, memory) = resources(&self.file("time"))?;
        let requests = self.model.requests();
        let first = requests.iter().map(|request| request.at).min();
        let prompts: Vec<String> = requests.iter().map(prompt).collect();
        Ok(Figures {
            first_request: first.map_or(f64::NAN, |at| (at - started).as_secs_f64()),
            wall,
            cpu,
            memory,
            requests: prompts.len() as f64,
            sent: prompts.iter().map(String::len).sum::<usize>() as f64,
            fresh: fresh_bytes(&prompts) as f64,
        })
    }
}

/// Providers bill tools and schemas as the start of the prompt.
fn prompt(request: &Request) -> String {
    let preamble = ["tools", "response_format"].iter().filter_map(|key| request.body.get(key));
    preamble.map(Value::to_string).collect::<String>() + &request.text
}

fn resources(file: &Path) -> Result<(f64, f64)> {
    let text = fs::read_to_string(file)?;
    match text.split_whitespace().flat_map(str::parse).collect::<Vec<f64>>()[..] {
        [user, system, kibibytes] => Ok((user + system, kibibytes * 1024.0)),
        _ => Err(format!("GNU time wrote `{}`", text.trim()).into()),
    }
}
