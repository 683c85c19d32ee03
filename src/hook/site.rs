//! The place where git looks for the hook, and what is there now.

use std::fs;
use std::path::{Path, PathBuf};

use crate::change::decode;
use crate::error::Result;
use crate::source::Repository;

pub(super) const SCRIPT: &str = include_str!("../../hooks/pre-push");
/// The line of the script that an installation fills in.
pub(super) const PROGRAM_LINE: &str = "program=''";
/// How every format of the script starts its second line.
const HEADER: &str = "# The pre-push hook of `git review`";

pub(super) struct Site {
    pub folder: PathBuf,
    /// The file that git runs.
    pub hook: PathBuf,
    /// Where our script is, or would go.
    pub script: PathBuf,
    /// Where the hook that was there before ours is kept.
    pub earlier: PathBuf,
    /// The hook's path from the root, if it is among files that can be committed.
    pub in_work_tree: Option<String>,
    /// The folder is outside this repository, so others may use it too.
    pub is_shared: bool,
}

impl Site {
    pub fn of(repository: &Repository) -> Result<Self> {
        let folder = repository.hooks_dir()?;
        let hook = folder.join("pre-push");
        // pre-commit moves the hook that it finds to this name, and goes on running it.
        let adopted = folder.join("pre-push.legacy");
        let is_adopted = is_our_script(&adopted) && exists(&hook) && !is_our_script(&hook);

        let real = resolve(&folder);
        let is_private = real.starts_with(resolve(repository.common_dir()));
        let in_work_tree = (repository.work_dir().filter(|_| !is_private))
            .and_then(|root| real.strip_prefix(resolve(root)).ok())
            .map(|relative| relative.join("pre-push").to_string_lossy().into_owned());
        Ok(Self {
            script: if is_adopted { adopted } else { hook.clone() },
            earlier: folder.join("pre-push.before-git-review"),
            is_shared: !is_private && in_work_tree.is_none(),
            in_work_tree,
            folder,
            hook,
        })
    }

    pub fn has_our_script(&self) -> bool {
        is_our_script(&self.script)
    }
}

/// Follows links as far as the path exists.
fn resolve(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolve(parent).join(name),
        _ => path.to_owned(),
    })
}

fn is_our_script(path: &Path) -> bool {
    text_of(path).lines().take(3).any(|line| line.starts_with(HEADER))
}

/// A link counts even if it leads nowhere.
pub(super) fn exists(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok()
}

pub(super) fn is_executable(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// Empty for a file that is missing.
pub(super) fn text_of(path: &Path) -> String {
    fs::read(path).ok().and_then(|bytes| decode(bytes, false)).unwrap_or_default()
}
