//! A repository of the benchmark's own, where programs run with an emptied environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::Result;
use super::corpus::Case;

pub struct Sandbox {
    pub dir: PathBuf,
    pub git_dir: PathBuf,
    pub vars: BTreeMap<String, OsString>,
}

impl Sandbox {
    /// Makes `repo` and `home` in `root`, or takes up those that are there.
    pub fn open(root: &Path, bare: bool) -> Result<Self> {
        let (dir, home) = (root.join("repo"), root.join("home"));
        fs::create_dir_all(&dir)?;
        fs::create_dir_all(&home)?;
        let vars = [
            ("PATH", std::env::var_os("PATH").unwrap_or_default()),
            ("HOME", home.into()),
            ("LANG", "C.UTF-8".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            // The machine's own vendor programs must not be asked unbidden.
            ("GIT_REVIEW_MULTI_VENDOR", "false".into()),
        ];
        let vars = vars.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        let git_dir = if bare { dir.clone() } else { dir.join(".git") };
        let sandbox = Self { dir, git_dir, vars };
        sandbox.git(&["init", "-qb", "topic", if bare { "--bare" } else { "--no-bare" }])?;
        Ok(sandbox)
    }

    /// Borrows the clone's objects and none of its refs: `topic` is the case's commit and `main`
    /// its parent, so nothing later can be reached.
    pub fn show(&self, case: &Case, clones: &Path) -> Result<()> {
        let folder = clones.join(case.repo.replace('/', "+"));
        let objects = ["objects", ".git/objects", "repo/objects", "repo/.git/objects"]
            .iter()
            .find_map(|objects| folder.join(objects).canonicalize().ok())
            .ok_or_else(|| {
                let url = format!("https://github.com/{}", case.repo);
                format!(
                    "no clone of {}: run `git clone --bare {url} {}`",
                    case.repo,
                    folder.display()
                )
            })?;
        fs::write(
            self.git_dir.join("objects/info/alternates"),
            format!("{}\n", objects.display()),
        )?;
        self.git(&["update-ref", "refs/heads/topic", &case.head])?;
        self.git(&["update-ref", "refs/heads/main", &case.base]).map(drop)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.vars).current_dir(&self.dir).stdin(Stdio::null());
        command
    }

    pub fn git(&self, args: &[&str]) -> Result<String> {
        let identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"];
        let output = self.command("git").args(identity).args(args).output()?;
        if !output.status.success() {
            let cause = String::from_utf8_lossy(&output.stderr);
            return Err(format!("git {}: {}", args.join(" "), cause.trim()).into());
        }
        Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
    }

    /// How many commits a revision or a range holds.
    pub fn count(&self, range: &str) -> Result<usize> {
        Ok(self.git(&["rev-list", "--count", range])?.parse()?)
    }
}
