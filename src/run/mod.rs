//! The only place that wires the stages together.
//!
//! [`select`] finds a change. A [`CheckedChange`] is all that can be said of it with no model, and
//! an [`Engine`] prepares the models' review of one. [`PendingPush`] does the same for each ref.

mod after_review;
pub mod background;
mod checked;
mod engine;
mod intent;
mod leaks;
mod notices;
mod prepared;
mod pull_request;
mod push;
mod remember;
mod select;
mod workspace;

pub use after_review::after_review;
pub use checked::CheckedChange;
pub use engine::{Engine, ReviewOptions, block_on};
pub use intent::PlanChoice;
pub use pull_request::PullRequest;
pub use push::{Allowance, PendingPush, PushOutcome, RefCoverage, RefOutcome};
pub use remember::report_of;
pub use select::{ChangeSource, Selected, select};
use workspace::PolicySource;
pub use workspace::Workspace;
