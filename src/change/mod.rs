//! The change under review, whatever it came from.

mod class;
mod file;
mod hunk;
mod path;
mod snapshot;
mod text;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use class::{FileClass, has_source_extension};
pub use file::{Content, Edit, FileChange};
pub use hunk::{Hunk, Line, LineKind, Side};
pub use path::{extension, file_name, folder_of};
pub use snapshot::{MemorySnapshot, Snapshot};
pub use text::{decode, decode_as, with_plain_newlines};

use crate::error::Notice;

#[derive(Clone)]
pub struct Change {
    pub scope: Scope,
    /// Sorted by path.
    pub files: Vec<FileChange>,
    /// Commit messages, oldest first.
    pub messages: Vec<String>,
    /// What else the author said: a description, linked issues, earlier comments.
    pub description: Option<String>,
    /// Every file as it is after the change.
    pub snapshot: Arc<dyn Snapshot>,
    /// Where settings, conventions and rules come from: the user's copy, or the base.
    pub policy: Arc<dyn Snapshot>,
    pub notices: Vec<Notice>,
}

impl Change {
    pub fn empty(scope: Scope, policy: Arc<dyn Snapshot>) -> Self {
        Self {
            scope,
            files: Vec::new(),
            messages: Vec::new(),
            description: None,
            snapshot: Arc::new(MemorySnapshot::default()),
            policy,
            notices: Vec::new(),
        }
    }
}

/// Which change this is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scope {
    pub kind: ScopeKind,
    /// For people, such as `topic against origin/main (3 commits)`.
    pub label: String,
    pub base: Option<String>,
    pub head: Option<String>,
    /// The short name of the branch whose findings this review continues.
    pub branch: Option<String>,
    /// Paths narrowed the change, so a file's absence says nothing about it.
    pub narrowed: bool,
    pub pull_request: Option<PullRequestLink>,
}

impl Scope {
    pub fn new(kind: ScopeKind, label: impl Into<String>) -> Self {
        Self {
            kind,
            label: label.into(),
            base: None,
            head: None,
            branch: None,
            narrowed: false,
            pull_request: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ScopeKind {
    Branch,
    Range,
    Commit,
    Staged,
    Uncommitted,
    Worktree,
    Files,
    Patch,
    Pr,
    Push,
    P4,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PullRequestLink {
    pub number: u64,
    pub title: String,
    pub url: String,
}
