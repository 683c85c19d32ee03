//! The place where git looks for a hook, and what is there now.

use std::fs;
use std::path::{Path, PathBuf};

use super::script;
use crate::change::decode;
use crate::error::Result;
use crate::source::Repository;

/// The hook that reviews a push.
pub(super) const PRE_PUSH: &str = "pre-push";
/// The hooks that start a background review: after a commit, a merge, and an amend or a rebase.
pub(super) const AFTER_COMMIT: [&str; 3] = ["post-commit", "post-merge", "post-rewrite"];

pub(super) struct HookSite {
    /// Git's name for the hook.
    pub name: &'static str,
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

impl HookSite {
    pub fn of(repository: &Repository, name: &'static str) -> Result<Self> {
        let folder = repository.hooks_dir()?;
        let hook = folder.join(name);
        // pre-commit moves the hook that it finds to this name, and goes on running it.
        let adopted = folder.join(format!("{name}.legacy"));
        let is_our_script = |path| script::is_ours(&text_of(path), name);
        let is_adopted = is_our_script(&adopted) && exists(&hook) && !is_our_script(&hook);

        let real = resolve(&folder);
        let is_private = real.starts_with(resolve(repository.common_dir()));
        let in_work_tree = match repository.work_dir().map(|root| real.strip_prefix(resolve(root)))
        {
            Some(Ok(relative)) if !is_private => {
                Some(relative.join(name).to_string_lossy().into_owned())
            }
            _ => None,
        };
        Ok(Self {
            name,
            script: if is_adopted { adopted } else { hook.clone() },
            earlier: folder.join(format!("{name}.before-git-review")),
            is_shared: !is_private && in_work_tree.is_none(),
            in_work_tree,
            folder,
            hook,
        })
    }

    pub fn has_our_script(&self) -> bool {
        script::is_ours(&text_of(&self.script), self.name)
    }
}

/// Follows links as far as the path exists.
fn resolve(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolve(parent).join(name),
        _ => path.to_owned(),
    })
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
