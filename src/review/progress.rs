//! How a review tells its caller what it is doing.

use crate::error::Notice;
use crate::finding::Finding;
use crate::model::Usage;

pub trait Progress: Send + Sync {
    fn event(&self, event: Event<'_>);

    /// Once this is false no new request starts. Those under way finish, and are cached.
    fn wants_more_requests(&self) -> bool {
        true
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// Which models and host are about to get the code.
    Destination(&'a str),
    /// Something to say before anything is sent.
    Notice(&'a Notice),
    /// A piece of work on these files was queued. Cached work is never announced.
    Queued { stage: Stage, paths: &'a [&'a str] },
    /// A piece of work that was queued with the same stage and paths has ended.
    Ended { stage: Stage, paths: &'a [&'a str], failed: bool },
    /// A finding that will be in the report, told as soon as that is certain.
    Confirmed(&'a Finding),
    /// All that the run has spent so far, after each request.
    Spent(Usage),
    /// Another run is asking the model about the same code, and this one waits for its answer.
    Joined,
    /// For `--verbose`.
    Detail(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Reviewing,
    Validating,
    Coordinating,
}
