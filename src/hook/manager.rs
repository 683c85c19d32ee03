//! Tools that own a hook's file, and the lines that have each of them run the review.

use std::fmt;
use std::path::Path;

use super::script;
use super::site::{HookSite, PRE_PUSH, is_executable, text_of};
use crate::environment::Environment;
use crate::source::Repository;

const PRE_COMMIT_FILES: [&str; 2] = [".pre-commit-config.yaml", ".pre-commit-config.yml"];

/// A tool, as the manager of one hook.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Manager {
    tool: ManagerTool,
    hook: &'static str,
    /// The file that says what the hook runs, from the root.
    pub file: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ManagerTool {
    Husky,
    Lefthook,
    PreCommit,
    /// The hook is a committed file, which is not ours to rewrite.
    Tracked,
}

impl Manager {
    /// The one that git runs comes before one that is only configured.
    pub(super) fn find(repository: &Repository, site: &HookSite) -> Option<Self> {
        use ManagerTool::{Husky, Lefthook, PreCommit, Tracked};
        let root = repository.work_dir()?;
        let uses_husky = root.join(".husky").is_dir() || Husky.owns_hook(site);
        let candidates = [
            (Husky, uses_husky.then(|| format!(".husky/{}", site.name))),
            (Lefthook, first_file(root, lefthook_files())),
            (PreCommit, first_file(root, PRE_COMMIT_FILES.map(String::from))),
            (Tracked, site.in_work_tree.clone().filter(|path| repository.is_tracked(path))),
        ];
        let found = candidates
            .into_iter()
            .filter_map(|(tool, file)| Some(Self { tool, hook: site.name, file: file? }));
        let in_use = found.filter(|it| it.tool.owns_hook(site) || it.claims_hook(repository));
        in_use.min_by_key(|manager| !manager.tool.owns_hook(site))
    }

    /// Whether it is to run the hook, although git does not run it yet.
    fn claims_hook(&self, repository: &Repository) -> bool {
        match self.tool {
            ManagerTool::Husky | ManagerTool::Tracked => true,
            // lefthook would push our script aside as soon as someone configures this hook.
            ManagerTool::Lefthook => self.hook == PRE_PUSH || self.mentions(self.hook, repository),
            // Most use it for commits alone. If it takes the hook later, it goes on running ours.
            ManagerTool::PreCommit => {
                self.mentions(self.hook, repository)
                    || (self.hook == PRE_PUSH && self.lists_review(repository))
            }
        }
    }

    /// Whether the lines have been added.
    pub(super) fn lists_review(&self, repository: &Repository) -> bool {
        let mentions = |text: &str| self.mentions(text, repository);
        if self.hook != PRE_PUSH {
            // lefthook and pre-commit list all hooks in one file.
            return match self.tool {
                ManagerTool::Husky | ManagerTool::Tracked => mentions("hook after-commit"),
                _ => mentions(&format!("after-commit-{}", self.hook)),
            };
        }
        let is_for_push = |line: &String| {
            (line.contains("git-review") || line.contains("git review"))
                && !line.contains("after-commit")
        };
        self.lines(repository).iter().any(is_for_push)
    }

    fn mentions(&self, text: &str, repository: &Repository) -> bool {
        self.lines(repository).iter().any(|line| line.contains(text))
    }

    /// Those of its file that are not comments.
    fn lines(&self, repository: &Repository) -> Vec<String> {
        let text = repository.work_dir().map(|root| text_of(&root.join(&self.file)));
        let lines = text.iter().flat_map(|text| text.lines());
        lines.filter(|line| !line.trim_start().starts_with('#')).map(str::to_owned).collect()
    }

    /// Whether git runs this manager for the hook.
    pub(super) fn is_run_by_git(&self, site: &HookSite) -> bool {
        is_executable(&site.hook) && self.tool.owns_hook(site)
    }

    /// The variable that is set to have this manager skip the review, if any.
    pub(super) fn skipping_variable(&self, env: &Environment) -> Option<&'static str> {
        let (name, skips): (_, fn(&str) -> bool) = match self.tool {
            ManagerTool::Husky => ("HUSKY", |value| value == "0"),
            ManagerTool::Lefthook => ("LEFTHOOK", |value| matches!(value, "0" | "false")),
            ManagerTool::PreCommit => ("SKIP", |value| value.contains("git-review")),
            ManagerTool::Tracked => return None,
        };
        env.var(name).is_some_and(skips).then_some(name)
    }

    /// The command that has git run this manager for the hook.
    pub(super) fn activation_command(&self) -> String {
        match self.tool {
            ManagerTool::Husky => "npx husky".to_owned(),
            ManagerTool::Lefthook => "lefthook install".to_owned(),
            ManagerTool::PreCommit => format!("pre-commit install --hook-type {}", self.hook),
            ManagerTool::Tracked => format!("chmod +x {}", self.file),
        }
    }

    /// What to add where. Only the lines to add are indented.
    pub fn instructions(&self) -> String {
        let Self { hook, file, .. } = self;
        let (line, command) = (script::one_line(hook), self.activation_command());
        let is_push = *hook == PRE_PUSH;
        let name = if is_push { "git-review".to_owned() } else { format!("after-commit-{hook}") };
        let for_push = |text| if is_push { text } else { "" };
        match self.tool {
            ManagerTool::Husky | ManagerTool::Tracked => {
                let position = for_push(", above anything that reads standard input");
                format!("Add this line to {file}{position}:\n\n    {line}\n")
            }
            // lefthook skips a `run` command when HEAD has nothing to push, whatever else is pushed.
            ManagerTool::Lefthook => {
                let input = for_push("\n          use_stdin: true");
                format!(
                    "Put this line in .lefthook/{hook}/{name}.sh:

    {line}

Add this to {file}:

    {hook}:
      follow: true
      scripts:
        {name}.sh:
          runner: sh{input}

Then run `{command}`.
"
                )
            }
            ManagerTool::PreCommit => {
                let title = if is_push { "git review" } else { "review in the background" };
                let limit = for_push(" It passes on only the first ref of a push.");
                format!(
                    "Add this to the list of repos in {file}:

    - repo: local
      hooks:
        - id: {name}
          name: {title}
          entry: >-
            sh -c '{line}'
          language: system
          stages: [{hook}]
          pass_filenames: false
          always_run: true
          verbose: true

Then run `{command}`.{limit}
"
                )
            }
        }
    }
}

impl fmt::Display for Manager {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self.tool {
            ManagerTool::Husky => "husky",
            ManagerTool::Lefthook => "lefthook",
            ManagerTool::PreCommit => "pre-commit",
            ManagerTool::Tracked => "a committed script",
        })
    }
}

impl ManagerTool {
    fn owns_hook(self, site: &HookSite) -> bool {
        match self {
            Self::Husky => site.folder.ends_with(".husky") || site.folder.ends_with(".husky/_"),
            Self::Lefthook => text_of(&site.hook).contains("lefthook"),
            // pre-commit and prek both start this subcommand.
            Self::PreCommit => text_of(&site.hook).contains("hook-impl"),
            Self::Tracked => site.in_work_tree.is_some(),
        }
    }
}

fn lefthook_files() -> impl Iterator<Item = String> {
    ["lefthook", ".lefthook", ".config/lefthook"].into_iter().flat_map(|name| {
        ["yml", "yaml", "toml", "json", "jsonc"].map(|extension| format!("{name}.{extension}"))
    })
}

fn first_file(root: &Path, names: impl IntoIterator<Item = String>) -> Option<String> {
    names.into_iter().find(|name| root.join(name).is_file())
}
