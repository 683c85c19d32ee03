//! A scratch repository with a remote, a private home and an emptied environment.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::{BUG, Model, STATS};

/// Starts on branch `topic`, level with `main` and `origin/main`.
pub struct Repo {
    /// Holds `repo`, `remote.git`, `home` and `bin`.
    pub root: PathBuf,
    /// Where commands run: at first the top of the work tree.
    pub dir: PathBuf,
    pub model: Model,
    env: BTreeMap<String, String>,
    _scratch: TempDir,
}

#[derive(Debug)]
pub struct Output {
    /// `-1` after a signal.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn both(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.both());
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON: {}", self.both()))
    }
}

impl Repo {
    pub fn new() -> Self {
        Self::with_init_flags(&[])
    }

    pub fn with_init_flags(flags: &[&str]) -> Self {
        let scratch = TempDir::new().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        for folder in ["bin", "home", "repo"] {
            fs::create_dir(root.join(folder)).unwrap();
        }
        symlink(env!("CARGO_BIN_EXE_git-review"), root.join("bin/git-review")).unwrap();
        symlink(which::which("git").unwrap(), root.join("bin/git")).unwrap();
        let model = Model::start();
        let env = [
            ("PATH", format!("{}/bin:/usr/bin:/bin", root.display()).as_str()),
            ("HOME", &format!("{}/home", root.display())),
            ("LANG", "C.UTF-8"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_AUTHOR_NAME", "Test"),
            ("GIT_AUTHOR_EMAIL", "test@example.com"),
            ("GIT_COMMITTER_NAME", "Test"),
            ("GIT_COMMITTER_EMAIL", "test@example.com"),
            ("GIT_REVIEW_PROVIDER", "openai-compatible"),
            ("GIT_REVIEW_MODEL", "scripted"),
            ("GIT_REVIEW_BASE_URL", &model.url()),
            // The machine's own vendor programs must never be asked.
            ("GIT_REVIEW_MULTI_VENDOR", "false"),
        ]
        .map(|(name, value)| (name.to_owned(), value.to_owned()));
        let repo = Self { dir: root.join("repo"), root, model, env: env.into(), _scratch: scratch };
        let remote = repo.root.join("remote.git").display().to_string();
        repo.git(&[&["init", "-qb", "main", "--bare", &remote], flags].concat());
        repo.git(&[&["init", "-qb", "main"], flags].concat());
        repo.git(&["remote", "add", "origin", &remote]);
        repo.commit(&[("app.py", "print('start')\n")]);
        repo.git(&["push", "-qu", "origin", "main"]);
        repo.git(&["switch", "-qc", "topic"]);
        repo
    }

    pub fn set_var(&mut self, name: &str, value: &str) {
        self.env.insert(name.to_owned(), value.to_owned());
    }

    pub fn unset_var(&mut self, name: &str) {
        self.env.remove(name);
    }

    /// Leaves `auto` nothing to find: no key, no Ollama, and no vendor's program on the path.
    pub fn lose_model(&mut self) {
        // The hook's script needs it.
        symlink(which::which("grep").unwrap(), self.root.join("bin/grep")).unwrap();
        self.set_var("PATH", &self.root.join("bin").display().to_string());
        self.set_var("OLLAMA_HOST", self.model.url().trim_end_matches("/v1"));
        for name in ["GIT_REVIEW_PROVIDER", "GIT_REVIEW_MODEL", "GIT_REVIEW_BASE_URL"] {
            self.unset_var(name);
        }
    }

    /// A program to run in `dir`, found on the private `PATH`.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.dir);
        command
    }

    pub fn call(&self, program: &str, args: &[&str], stdin: &[u8]) -> Output {
        let mut command = self.command(program);
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // The program may end without reading it.
        let _ = child.stdin.take().unwrap().write_all(stdin);
        let output = child.wait_with_output().unwrap();
        Output {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    /// Runs git, which must succeed, and gives its trimmed output.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        self.call("git", args, b"").exits(0).stdout.trim().to_owned()
    }

    /// Runs `git review`. The model's log then holds this run alone.
    pub fn run(&self, args: &[&str]) -> Output {
        self.model.forget_requests();
        self.call("git", &[&["review"], args].concat(), b"")
    }

    /// Runs `git review --format json`, which must exit with `code`, and gives the report.
    #[track_caller]
    pub fn review(&self, args: &[&str], code: i32) -> Value {
        self.run(&[&["--format", "json"], args].concat()).exits(code).json()
    }

    /// Runs `git review`, which must exit with 2 and send nothing, and gives its message.
    #[track_caller]
    pub fn refused(&self, args: &[&str]) -> String {
        let output = self.run(args).exits(2);
        assert!(self.model.requests().is_empty());
        output.stderr
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.dir.join(path)).unwrap()
    }

    /// Writes the files, and commits them with everything else in the work tree.
    pub fn commit(&self, files: &[(&str, &str)]) {
        for (path, content) in files {
            self.write(path, content);
        }
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", "Change things"]);
    }

    /// Puts files on `main` and the remote, and starts `topic` again from there.
    pub fn given(&self, files: &[(&str, &str)]) {
        self.git(&["switch", "-q", "main"]);
        self.commit(files);
        self.git(&["push", "-q", "--no-verify", "origin", "main"]);
        self.git(&["switch", "-qC", "topic"]);
    }

    /// Writes an executable shell script at `path`, counted from `root`.
    pub fn program(&self, path: impl AsRef<Path>, script: &str) {
        let path = self.root.join(path);
        self.write(&path, format!("#!/bin/sh\n{script}"));
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Commits `stats.py` and has every reviewer flag its third line, with `fields` laid over.
    pub fn add_bug(&self, fields: Value) {
        self.commit(&[("stats.py", STATS)]);
        self.model.flags("stats.py", BUG, fields);
    }
}
