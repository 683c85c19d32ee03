//! GitHub pull requests and GitLab merge requests: reading one, and publishing a review on it.

mod address;
mod api;
mod discussion;
mod draft;
mod github;
mod gitlab;
mod intent;
mod marker;
mod server;

pub use address::Address;
pub use api::Say;
pub use discussion::Discussion;
pub use draft::Draft;
pub use intent::intent;

use self::api::Api;
use self::server::ForgeKind;
use crate::environment::Environment;
use crate::error::{Notice, Result};

/// One pull request on its server.
pub trait Forge: Send + Sync {
    fn pull_request(&self) -> Result<PullRequestDetails>;

    /// An issue of the same project, if everyone who can read the pull request can read it too.
    fn issue(&self, number: u64) -> Option<Issue>;

    fn discussion(&self) -> Result<Discussion>;

    /// Adds what the pull request lacks of `draft`, and brings the summary up to date.
    fn publish(&self, request: &PullRequestDetails, draft: &Draft) -> Result<Published>;
}

#[derive(Clone, Debug, Default)]
pub struct PullRequestDetails {
    pub title: String,
    pub body: String,
    pub author: String,
    pub head: String,
    pub head_branch: String,
    /// The ref in the base repository that holds `head`, even for a fork.
    pub head_ref: String,
    /// A commit of the base branch.
    pub base: String,
    pub base_branch: String,
    /// GitLab wants its own merge base back with every comment.
    pub merge_base: String,
}

pub struct Issue {
    pub title: String,
    pub body: String,
}

#[derive(Debug, Default)]
pub struct Published {
    pub new_comments: usize,
    /// What had to be done differently.
    pub notices: Vec<Notice>,
}

pub fn connect(address: &Address, env: &Environment, say: Say) -> Result<Box<dyn Forge>> {
    let api = Api::new(&address.server, env, say)?;
    Ok(match address.server.kind {
        ForgeKind::GitHub => Box::new(github::GitHub::new(api, address, env)),
        ForgeKind::GitLab => Box::new(gitlab::GitLab::new(api, address)),
    })
}
