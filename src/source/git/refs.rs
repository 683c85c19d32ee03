//! Names for commits: the one part of a repository that gix cannot read in every format.

use gix::ObjectId;

use super::unreadable;
use crate::error::Result;

pub const LOCAL: &str = "refs/heads/";
pub const REMOTE: &str = "refs/remotes/";

pub trait Refs: Send + Sync {
    fn head(&self) -> Result<Head>;

    /// The local and the remote-tracking branches.
    fn branches(&self) -> Result<Vec<Branch>>;

    /// The object that a revision such as `v1.0` or `HEAD~2` names.
    fn revision(&self, revision: &str) -> Option<ObjectId>;
}

#[derive(Clone)]
pub struct Head {
    /// The short name, or `None` when detached.
    pub branch: Option<String>,
    /// `None` before the branch's first commit.
    pub commit: Option<ObjectId>,
}

pub struct Branch {
    pub full_name: String,
    pub commit: ObjectId,
    /// The full name that a symbolic ref, such as a remote's `HEAD`, stands for.
    pub target: Option<String>,
}

impl Branch {
    /// Such as `main` or `origin/main`.
    pub fn name(&self) -> &str {
        self.local_name().or(self.remote_name()).unwrap_or(&self.full_name)
    }

    pub fn local_name(&self) -> Option<&str> {
        self.full_name.strip_prefix(LOCAL)
    }

    pub fn remote_name(&self) -> Option<&str> {
        self.full_name.strip_prefix(REMOTE)
    }

    /// The name without a remote's in front.
    pub fn own_name(&self) -> &str {
        let on_remote = self.remote_name().and_then(|name| name.split_once('/'));
        on_remote.map_or(self.name(), |(_, name)| name)
    }
}

/// Refs kept in files, which gix reads.
pub struct StoredRefs(pub gix::ThreadSafeRepository);

impl Refs for StoredRefs {
    fn head(&self) -> Result<Head> {
        let git = self.0.to_thread_local();
        let mut head = git.head().map_err(unreadable)?;
        let name = head.referent_name().map(|name| name.as_bstr().to_string());
        Ok(Head {
            branch: name.and_then(|name| Some(name.strip_prefix(LOCAL)?.to_owned())),
            commit: head.try_peel_to_id().map_err(unreadable)?.map(gix::Id::detach),
        })
    }

    fn branches(&self) -> Result<Vec<Branch>> {
        let git = self.0.to_thread_local();
        let all = git.references().map_err(unreadable)?;
        let local = all.local_branches().map_err(unreadable)?;
        let remote = all.remote_branches().map_err(unreadable)?;
        // Like git, pass over a ref that is broken or points at nothing.
        let branch = |mut found: gix::Reference<'_>| {
            let full_name = found.name().as_bstr().to_string();
            let target = found.target().try_name().map(|name| name.as_bstr().to_string());
            let commit = found.try_id().or_else(|| found.follow_to_object().ok())?.detach();
            Some(Branch { full_name, commit, target })
        };
        Ok(local.chain(remote).flatten().filter_map(branch).collect())
    }

    fn revision(&self, revision: &str) -> Option<ObjectId> {
        self.0.to_thread_local().rev_parse_single(revision).ok().map(gix::Id::detach)
    }
}
