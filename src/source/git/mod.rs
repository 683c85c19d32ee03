//! Changes from a git repository, read with gix and, where it cannot, with the `git` program.
//!
//! Every scope comes down to a list of [`delta::Delta`]: paths with an old and a new object.
//! `resolve` and `plan_push` work out that list, and `load` reads the contents behind it.

mod arguments;
mod attributes;
mod base;
mod delta;
mod destination;
mod forgotten;
mod global_settings;
mod history;
mod index;
mod large;
mod load;
mod objects;
mod pathspec;
mod program;
mod push;
mod refs;
mod rename;
mod repository;
mod resolve;
mod resolved;
mod scan;
mod snapshot;
#[cfg(test)]
mod tests;
mod tree;
mod user_copy;
mod work_tree;

use std::io;
use std::path::{Path, PathBuf};

pub use delta::path_bytes;
pub(super) use delta::path_text;
pub use push::{PushPlan, PushWork, PushedRef, RefUpdate};
pub use repository::{Remote, Repository};
pub use resolve::{Selection, Target};
pub use resolved::Resolved;

use crate::error::Error;

/// Follows every link in a path whose end need not exist yet.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    gix::path::realpath(path).map_err(io::Error::other)
}

/// A failure of gix or of the disk, with all its causes.
fn unreadable(error: impl std::error::Error) -> Error {
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source());
    let mut causes: Vec<String> = causes.map(ToString::to_string).collect();
    causes.dedup();
    Error::new("repository", format!("cannot read the repository: {}", causes.join(": ")))
        .hint("run `git status` and `git fsck` to see what git makes of it")
}
