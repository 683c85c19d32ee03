//! How a review tells its caller what it is doing.

use crate::error::Notice;

pub trait Progress: Send + Sync {
    fn event(&self, event: Event<'_>);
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
    /// For `--verbose`.
    Detail(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Reviewing,
    Validating,
    Coordinating,
}
