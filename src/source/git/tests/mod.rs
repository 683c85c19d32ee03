//! Scratch repositories, in which real git supplies the expected answers.

mod bases;
mod clones;
mod files;
mod pushes;
mod snapshots;
mod uncommitted;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use gix::bstr::ByteSlice;

use super::delta::{path_bytes, path_text};
use super::{Repository, Selection, Target};
use crate::change::Change;
use crate::environment::Environment;
use crate::error::Result;

/// Arguments to `git init`: what gix reads alone, the other hash, and what needs the program.
fn formats() -> Vec<&'static str> {
    let mut formats = vec!["--object-format=sha1", "--object-format=sha256"];
    // Git has had reftable since 2.45.
    let help = Command::new("git").args(["init", "-h"]).output().unwrap();
    if [help.stdout, help.stderr].concat().contains_str("--ref-format") {
        formats.push("--ref-format=reftable");
    }
    formats
}

/// A path, its earlier name, and the lines added and removed.
type Row = (String, Option<String>, usize, usize);

#[derive(Clone)]
struct Scratch {
    folder: Arc<tempfile::TempDir>,
    root: PathBuf,
    vars: Vec<(&'static str, &'static str)>,
}

impl Scratch {
    /// On `main`, with no commit.
    fn empty(format: &str) -> Self {
        let folder = Arc::new(tempfile::tempdir().unwrap());
        let root = folder.path().canonicalize().unwrap().join("repo");
        std::fs::create_dir(&root).unwrap();
        let scratch = Self { folder, root, vars: Vec::new() };
        scratch.git(&format!("init -q -b main {format}"));
        scratch
    }

    /// On `topic`, level with a `main` of one commit that is pushed to `origin`.
    fn in_format(format: &str) -> Self {
        let scratch = Self::empty(format);
        scratch.commit("app.py", "one\n");
        scratch.git(&format!("init -q --bare -b main {format} ../origin"));
        scratch.git("remote add origin ../origin; push -q origin main; switch -qc topic");
        scratch
    }

    fn new() -> Self {
        Self::in_format("")
    }

    /// The same, seen from another folder.
    fn at(&self, folder: &str) -> Self {
        Self { root: self.root.join(folder).canonicalize().unwrap(), ..self.clone() }
    }

    fn with_var(&self, name: &'static str, value: &'static str) -> Self {
        Self { vars: [&self.vars[..], &[(name, value)]].concat(), ..self.clone() }
    }

    fn cloned(&self, flags: &str) -> Self {
        self.git("config uploadpack.allowFilter true");
        self.git(&format!("clone -q {flags} file://{} ../clone", self.root.display()));
        self.at("../clone")
    }

    fn run(&self, arguments: &str) -> std::process::Output {
        let mut command = Command::new("git");
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", self.folder.path()).env("GIT_CONFIG_NOSYSTEM", "1");
        command.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
        command.args(shlex::split(arguments).unwrap()).current_dir(&self.root).output().unwrap()
    }

    /// Runs commands that are separated by `;`, and gives the last one's output.
    fn git(&self, commands: &str) -> String {
        let mut said = String::new();
        for arguments in commands.split(';') {
            let output = self.run(arguments);
            assert!(output.status.success(), "git {arguments}: {}", output.stderr.as_bstr());
            said = output.stdout.trim().to_str_lossy().into_owned();
        }
        said
    }

    fn id(&self, revision: &str) -> String {
        self.git(&format!("rev-parse {revision}"))
    }

    fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let file = self.root.join(path_bytes(path).to_path().unwrap());
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, contents).unwrap();
    }

    fn link(&self, path: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.root.join(path)).unwrap();
    }

    fn commit(&self, path: &str, contents: impl AsRef<[u8]>) {
        self.write(path, contents);
        self.git(&format!("add -A; commit -qm 'Write {path}'"));
    }

    fn open(&self) -> Repository {
        let path = std::env::var("PATH").unwrap();
        let vars = [&self.vars[..], &[("PATH", &path), ("GIT_CONFIG_NOSYSTEM", "1")]].concat();
        Repository::discover(&Environment::new(&self.root, &vars)).unwrap().unwrap()
    }

    fn try_review(&self, line: &str) -> Result<Change> {
        let repository = self.open();
        repository.load(&repository.resolve(&selection(line))?)
    }

    fn review(&self, line: &str) -> Change {
        self.try_review(line).unwrap()
    }

    fn refusal(&self, line: &str) -> crate::error::Error {
        self.try_review(line).err().unwrap()
    }

    fn paths(&self, line: &str) -> Vec<String> {
        self.review(line).files.into_iter().map(|file| file.path).collect()
    }

    /// What `git diff -M` counts.
    fn numstat(&self, arguments: &str) -> Vec<Row> {
        let plain = "--no-ext-diff --no-textconv --diff-algorithm=myers";
        let output = self.run(&format!("diff -M --numstat -z {plain} {arguments}"));
        assert!(output.status.success(), "{}", output.stderr.as_bstr());
        let mut fields = output.stdout.split_str("\0").map(path_text);
        let mut rows = Vec::new();
        while let Some(field) = fields.next().filter(|field| !field.is_empty()) {
            let [added, removed, path] = field.splitn(3, '\t').collect::<Vec<_>>()[..] else {
                panic!("unexpected row {field}")
            };
            let old_path = path.is_empty().then(|| fields.next().unwrap());
            let path = if path.is_empty() { fields.next().unwrap() } else { path.to_owned() };
            rows.push((path, old_path, added.parse().unwrap_or(0), removed.parse().unwrap_or(0)));
        }
        rows.sort();
        rows
    }

    #[track_caller]
    fn assert_agrees(&self, line: &str, diff_arguments: &str) -> Change {
        let change = self.review(line);
        assert!(!change.files.is_empty(), "`{line}` found no file");
        assert_eq!(rows(&change), self.numstat(diff_arguments), "`{line}`");
        change
    }
}

fn rows(change: &Change) -> Vec<Row> {
    let files = change.files.iter();
    files.map(|it| (it.path.clone(), it.old_path.clone(), it.added(), it.removed())).collect()
}

/// A command line in brief, where `base=x` is the setting and `policy` is `policy_from_base`.
fn selection(line: &str) -> Selection {
    let mut selection = Selection::default();
    let mut words = line.split_whitespace().map(str::to_owned);
    while let Some(word) = words.next() {
        match word.as_str() {
            "--quick" => selection.target = Target::Quick,
            "--staged" => selection.target = Target::Staged,
            "--uncommitted" => selection.target = Target::Uncommitted,
            "--worktree" => selection.target = Target::Worktree,
            "--base" => selection.base_flag = words.next(),
            "--" => selection.paths.extend(words.by_ref()),
            "policy" => selection.policy_from_base = true,
            _ if word.starts_with("base=") => selection.base_setting = Some(word[5..].to_owned()),
            _ => selection.arguments.push(word),
        }
    }
    selection
}

fn numbered(name: &str, count: usize) -> String {
    (0..count).map(|number| format!("{name} line {number}\n")).collect()
}
