//! The user's own files, from which settings, conventions and rules come.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use gix::bstr::ByteSlice;

use super::Repository;
use super::delta::{path_bytes, path_text};
use super::snapshot::{TreePolicy, TreeSnapshot};
use crate::change::Snapshot;
use crate::error::Result;

impl Repository {
    /// The work tree, ignored files included, or `HEAD` in a bare repository. A link is followed
    /// only to a file inside it, and never into `.git`.
    pub fn user_copy(&self) -> Arc<dyn Snapshot> {
        match self.work_dir() {
            Some(root) => Arc::new(UserCopy {
                repository: self.clone(),
                root: root.to_owned(),
                listing: OnceLock::new(),
                sparse: OnceLock::new(),
            }),
            None => Arc::new(TreePolicy::new(self, self.head_tree().ok().flatten())),
        }
    }
}

struct UserCopy {
    repository: Repository,
    root: PathBuf,
    listing: OnceLock<Vec<String>>,
    sparse: OnceLock<Option<TreePolicy>>,
}

impl UserCopy {
    fn inside(&self, path: PathBuf) -> Option<PathBuf> {
        let real = path.canonicalize().ok()?;
        let mut parts = real.strip_prefix(&self.root).ok()?.iter();
        let git_dir = self.repository.common_dir();
        // A linked worktree may itself lie inside a bare repository.
        let is_in_git_dir = real.starts_with(git_dir) && !self.root.starts_with(git_dir);
        (!is_in_git_dir && !parts.any(|part| part.eq_ignore_ascii_case(".git"))).then_some(real)
    }

    fn located(&self, path: &str) -> Option<PathBuf> {
        self.inside(self.root.join(path_bytes(path).to_path_lossy()))
    }

    /// A rule still holds when a sparse checkout keeps its folder off the disk.
    fn sparse(&self) -> Option<&TreePolicy> {
        let repository = &self.repository;
        let committed = || {
            let is_on =
                repository.with(|git| git.config_snapshot().boolean("core.sparseCheckout"))?;
            is_on.then(|| TreePolicy::new(repository, repository.head_tree().ok().flatten()))
        };
        self.sparse.get_or_init(committed).as_ref()
    }

    fn entries(&self) -> Result<Vec<String>> {
        let status = self.repository.status()?;
        let tracked =
            TreeSnapshot::new(&self.repository, self.repository.head_tree()?, &status.edits);
        let mut entries = tracked.list().to_vec();
        entries.extend(status.untracked.iter().map(|path| path_text(path)));
        entries.sort();
        Ok(entries)
    }
}

impl Snapshot for UserCopy {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        match self.located(path) {
            // Opening a named pipe would wait for ever.
            Some(file) if !file.is_file() => None,
            Some(file) => std::fs::read(file).ok(),
            None => self.sparse()?.read(path),
        }
    }

    fn encoding(&self, path: &str) -> &'static encoding_rs::Encoding {
        self.repository.encoding(self, path)
    }

    fn target(&self, path: &str) -> Option<String> {
        let real = self.located(path)?;
        Some(path_text(real.strip_prefix(&self.root).ok()?.as_os_str().as_encoded_bytes()))
    }

    fn list(&self) -> &[String] {
        // Not `get_or_init`: a pool thread that waited here could be one that the work needs.
        self.listing.get().unwrap_or_else(|| {
            let entries = self.entries().unwrap_or_default();
            self.listing.get_or_init(|| entries)
        })
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let Some(entries) = self.located(folder).and_then(|folder| folder.read_dir().ok()) else {
            return self.sparse().map_or_else(Vec::new, |committed| committed.names_in(folder));
        };
        let is_file = |entry: &std::fs::DirEntry| match entry.file_type() {
            Ok(kind) if kind.is_symlink() => {
                self.inside(entry.path()).is_some_and(|it| it.is_file())
            }
            kind => kind.is_ok_and(|kind| kind.is_file()) && entry.file_name() != ".git",
        };
        let files = entries.flatten().filter(is_file);
        let mut names: Vec<_> =
            files.map(|it| path_text(it.file_name().as_encoded_bytes())).collect();
        names.sort();
        names
    }
}
