//! Tools that own the hook file, and the lines that have each of them run the review.

use std::fmt;
use std::path::Path;

use super::MARK;
use super::site::{Site, is_executable, text_of};
use crate::source::Repository;

const HUSKY_FILE: &str = ".husky/pre-push";
const LEFTHOOK_SCRIPT: &str = ".lefthook/pre-push/git-review.sh";
const PRE_COMMIT_FILES: [&str; 2] = [".pre-commit-config.yaml", ".pre-commit-config.yml"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Manager {
    kind: Kind,
    /// The file that lists its hooks, from the root.
    pub file: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Husky,
    Lefthook,
    PreCommit,
    /// The hook is a committed file, which is not ours to rewrite.
    Tracked,
}

impl Manager {
    /// The one that git runs on a push comes before one that is only configured.
    pub(super) fn find(repository: &Repository, site: &Site) -> Option<Self> {
        let root = repository.work_dir()?;
        let uses_husky = root.join(".husky").is_dir() || Kind::Husky.owns_hook(site);
        let pre_commit = PRE_COMMIT_FILES.map(String::from);
        let candidates = [
            (Kind::Husky, uses_husky.then(|| HUSKY_FILE.to_owned())),
            (Kind::Lefthook, first_file(root, lefthook_files())),
            (Kind::PreCommit, first_file(root, pre_commit)),
            (Kind::Tracked, site.in_work_tree.clone().filter(|path| repository.is_tracked(path))),
        ];
        let found =
            candidates.into_iter().filter_map(|(kind, file)| Some(Self { kind, file: file? }));
        found.min_by_key(|manager| !manager.kind.owns_hook(site))
    }

    /// Whether the lines have been added.
    pub(super) fn lists_review(&self, repository: &Repository) -> bool {
        let text = repository.work_dir().map(|root| text_of(&root.join(&self.file)));
        let is_review = |line: &str| line.contains("git-review") || line.contains("git review");
        let is_comment = |line: &str| line.trim_start().starts_with('#');
        text.is_some_and(|text| text.lines().any(|line| is_review(line) && !is_comment(line)))
    }

    /// Whether git runs this manager on a push.
    pub(super) fn is_wired(&self, site: &Site) -> bool {
        is_executable(&site.hook) && self.kind.owns_hook(site)
    }

    /// The command that has git run this manager on a push.
    pub(super) fn wiring_command(&self) -> String {
        match self.kind {
            Kind::Husky => "npx husky".to_owned(),
            Kind::Lefthook => "lefthook install".to_owned(),
            Kind::PreCommit => "pre-commit install --hook-type pre-push".to_owned(),
            Kind::Tracked => format!("chmod +x {}", self.file),
        }
    }

    /// What to add where. Only the lines to add are indented.
    pub fn instructions(&self) -> String {
        let (file, line, command) = (&self.file, shell_line(), self.wiring_command());
        match self.kind {
            Kind::Husky | Kind::Tracked => format!(
                "Add this line to {file}, above anything that reads standard input:\n\n    {line}\n"
            ),
            // lefthook skips a `run` command when HEAD has nothing to push, whatever else is pushed.
            Kind::Lefthook => format!(
                "Put this line in {LEFTHOOK_SCRIPT}:

    {line}

Add this to {file}:

    pre-push:
      follow: true
      scripts:
        git-review.sh:
          runner: sh
          use_stdin: true

Then run `{command}`.
"
            ),
            Kind::PreCommit => format!(
                "Add this to the list of repos in {file}:

    - repo: local
      hooks:
        - id: git-review
          name: git review
          entry: >-
            sh -c '{line}'
          language: system
          stages: [pre-push]
          pass_filenames: false
          always_run: true
          verbose: true

Then run `{command}`. It passes on only the first ref of a push.
"
            ),
        }
    }
}

impl fmt::Display for Manager {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self.kind {
            Kind::Husky => "husky",
            Kind::Lefthook => "lefthook",
            Kind::PreCommit => "pre-commit",
            Kind::Tracked => "a committed script",
        })
    }
}

impl Kind {
    fn owns_hook(self, site: &Site) -> bool {
        match self {
            Self::Husky => site.folder.ends_with(".husky") || site.folder.ends_with(".husky/_"),
            Self::Lefthook => text_of(&site.hook).contains("lefthook"),
            // pre-commit and prek both start this subcommand.
            Self::PreCommit => text_of(&site.hook).contains("hook-impl"),
            Self::Tracked => site.in_work_tree.is_some(),
        }
    }
}

/// What the script does, in a line that can be committed: `git review hook run` would reach
/// Gerrit's client on a machine that has it, and fail every push on one that has neither.
fn shell_line() -> String {
    format!(
        "(IFS=:; for d in $PATH; do case $d in /*) LC_ALL=C grep -qsF {MARK} \"$d/git-review\" && \
         exec \"$d/git-review\" hook run \"$@\";; esac; done; \
         echo \"warning: git review is not installed, so this push was NOT reviewed\" >&2) || exit"
    )
}

fn lefthook_files() -> impl Iterator<Item = String> {
    ["lefthook", ".lefthook", ".config/lefthook"].into_iter().flat_map(|name| {
        ["yml", "yaml", "toml", "json", "jsonc"].map(|extension| format!("{name}.{extension}"))
    })
}

fn first_file(root: &Path, names: impl IntoIterator<Item = String>) -> Option<String> {
    names.into_iter().find(|name| root.join(name).is_file())
}
