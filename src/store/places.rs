//! Where each kind of file lives, and the guards for those inside the work tree.

use std::fs;
use std::path::{Path, PathBuf};

use super::{disk, user_file};
use crate::change::Snapshot;
use crate::config::Settings;
use crate::digest::digest;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::privacy::is_secret_file;
use crate::source::{Repository, real_path};

/// A file in the git folder that names the repository's personal folder, so that rules and notes
/// follow a repository that is moved.
const PERSONAL_NAME: &str = "personal-folder";

pub struct Places {
    repository: Option<Repository>,
    /// Holds the history and the personal dismissals.
    state: Option<PathBuf>,
    cache: Option<PathBuf>,
    data: Option<PathBuf>,
    rules_dir: Option<PathBuf>,
    save_dir: Option<PathBuf>,
}

impl Places {
    pub fn new(repository: Option<&Repository>, settings: &Settings, env: &Environment) -> Self {
        let in_git = repository.map(|repository| repository.common_dir().join("git-review"));
        let root = repository.and_then(Repository::work_dir).unwrap_or(env.current_dir());
        Self {
            repository: repository.cloned(),
            cache: in_git.clone().or_else(|| env.cache_dir()).map(|folder| folder.join("cache")),
            state: in_git.or_else(|| Some(env.data_dir()?.join("no-repository"))),
            data: env.data_dir(),
            rules_dir: settings.rules_dir.as_ref().map(|folder| root.join(folder)),
            save_dir: settings.save_dir.as_ref().map(|folder| root.join(folder)),
        }
    }

    pub fn work_dir(&self) -> Option<&Path> {
        self.repository.as_ref()?.work_dir()
    }

    pub fn branch(&self) -> Option<String> {
        self.repository.as_ref()?.branch()
    }

    pub fn cache(&self) -> Option<PathBuf> {
        self.cache.clone()
    }

    pub fn state(&self) -> Option<&Path> {
        self.state.as_deref()
    }

    pub fn history(&self) -> Option<PathBuf> {
        Some(self.state.as_ref()?.join("history"))
    }

    pub fn personal_dismissals(&self) -> Result<PathBuf> {
        Ok(self.state.as_ref().ok_or_else(no_home)?.join("dismissed.toml"))
    }

    pub fn personal_rules(&self) -> Result<PathBuf> {
        self.guarded(self.rules_folder()?.join("rules.md"))
    }

    pub fn notes(&self) -> Result<PathBuf> {
        self.guarded(self.save_dir.clone().map_or_else(|| self.rules_folder(), Ok)?)
    }

    /// Where to write a team's file.
    pub fn team(&self, name: &str) -> Result<PathBuf> {
        let root = self.work_dir().ok_or_else(|| {
            Error::new("no_work_tree", format!("there is no work tree to hold {name}"))
                .hint("run this in a checkout, or without --shared")
        })?;
        self.guarded(root.join(name))
    }

    /// A link in the work tree may have come with a clone, so it must not lead out, or to a secret.
    fn guarded(&self, path: PathBuf) -> Result<PathBuf> {
        let name_of_link = |part: &Path| {
            let folder = self.in_work_tree(part.parent()?)?;
            Some(Path::new(&folder).join(part.file_name()?))
        };
        // The data folder is the user's own, even in a home that is a work tree.
        if self.data.as_ref().is_some_and(|data| path.starts_with(data)) {
            return Ok(path);
        }
        let Some(link) = path.ancestors().filter(|part| part.is_symlink()).find_map(name_of_link)
        else {
            return Ok(path);
        };
        let (code, target) = match self.in_work_tree(&path) {
            None => ("link_outside", "a place outside the work tree"),
            Some(name) if is_secret_file(&name) => ("link_to_secret", "a file of secrets"),
            Some(_) => return Ok(path),
        };
        Err(Error::new(code, format!("{} is a link to {target}", link.display()))
            .hint("make it an ordinary file or folder"))
    }

    /// The name from the root of a file that git tracks.
    pub fn tracked_name(&self, path: &Path) -> Option<String> {
        let repository = self.repository.as_ref()?;
        self.in_work_tree(path).filter(|name| repository.is_tracked(name))
    }

    /// Sees that a personal file about to be written is found again, and is not committed by mistake.
    pub fn prepare_personal(&self, path: &Path) -> Result<()> {
        let (Some(repository), Some(state)) = (&self.repository, &self.state) else {
            return Ok(());
        };
        if self.rules_dir.is_none() {
            // Without it, the folder is still found for as long as the repository stays put.
            let name = self.personal_name(repository);
            let _ = disk::replace(&state.join(PERSONAL_NAME), name.as_bytes());
        }
        let Some(name) = self.in_work_tree(path) else { return Ok(()) };
        if repository.is_ignored(&name) || repository.is_tracked(&name) {
            return Ok(());
        }
        // A folder that is already there may hold files that are meant to be committed.
        let is_new_folder = path.parent().is_some_and(|folder| !folder.exists());
        let pattern = match name.rsplit_once('/') {
            Some((folder, _)) if is_new_folder => format!("/{}/\n", literal(folder)),
            _ => format!("/{}\n", literal(&name)),
        };
        let exclude = repository.common_dir().join("info/exclude");
        user_file::edit(&exclude, |text| Ok(user_file::appended(text, &pattern)))
    }

    fn rules_folder(&self) -> Result<PathBuf> {
        let folder = match (&self.rules_dir, &self.repository, &self.data) {
            (Some(folder), _, _) => Some(folder.clone()),
            (None, Some(repository), Some(data)) => {
                Some(data.join("repositories").join(self.personal_name(repository)))
            }
            (None, Some(_), None) => None,
            (None, None, _) => self.state.clone(),
        };
        folder.ok_or_else(no_home)
    }

    /// Such as `curl-1f0c33a9b2d4`: the same for all worktrees.
    fn personal_name(&self, repository: &Repository) -> String {
        let is_known = |name: &String| {
            let folder = self.data.as_ref().map(|data| data.join("repositories").join(name));
            *name == slug(name) && !name.is_empty() && folder.is_some_and(|it| it.is_dir())
        };
        let recorded = self.state.as_ref().map(|state| state.join(PERSONAL_NAME));
        let recorded = recorded.and_then(|path| fs::read_to_string(path).ok());
        recorded.filter(is_known).unwrap_or_else(|| {
            let git_dir = repository.common_dir();
            let name = git_dir.iter().rfind(|name| *name != ".git").unwrap_or_default();
            let hash = digest([git_dir.as_os_str().as_encoded_bytes()]);
            slug(&format!("{}-{}", slug(&name.to_string_lossy()), &hash[..12]))
        })
    }

    /// The name from the root, after links, of a path in the work tree and not in `.git`.
    fn in_work_tree(&self, path: &Path) -> Option<String> {
        let path = real_path(path).ok()?;
        let name = path.strip_prefix(self.work_dir()?).ok()?;
        let in_git = name.iter().any(|part| part.eq_ignore_ascii_case(".git"));
        (!in_git).then(|| name.to_string_lossy().into_owned())
    }
}

/// One of the repository's own files, unmasked. A link to a secret file counts as no file.
pub fn team_file(policy: &dyn Snapshot, name: &str) -> Option<Vec<u8>> {
    let is_secret = policy.target(name).is_some_and(|target| is_secret_file(&target));
    if is_secret { None } else { policy.read(name) }
}

/// Any text as part of a file's name.
pub fn slug(text: &str) -> String {
    let safe = |c: char| if c.is_alphanumeric() || "._".contains(c) { c } else { '-' };
    let slug: String = text.chars().map(safe).collect();
    slug[..slug.floor_char_boundary(120)].trim_matches(['-', '.']).to_owned()
}

/// A name as an ignore pattern that matches nothing else.
fn literal(name: &str) -> String {
    let escaped = |c: char| "\\*?[ ".contains(c).then_some('\\').into_iter().chain([c]);
    name.chars().flat_map(escaped).collect()
}

fn no_home() -> Error {
    Error::new("no_home", "there is no folder for personal files, since HOME is not set")
        .hint("set HOME or XDG_DATA_HOME")
}
