//! Turns a range, the index, the work tree, a push, a patch or a changelist into a change.

mod diff;
mod git;
pub mod p4;
pub mod patch;

pub use diff::diff;
pub use git::{
    PushPlan, PushWork, PushedRef, RefUpdate, Remote, Repository, Resolved, Selection, Target,
};
