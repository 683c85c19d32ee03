//! The only place that wires the stages together.

mod after_review;
pub mod background;
mod conduct;
mod engine;
mod intent;
mod leaks;
mod notices;
mod prepare;
mod pull_request;
mod push;
mod reuse;
mod workspace;

pub use after_review::after_review;
pub use engine::{Engine, Options};
pub use intent::{PlanChoice, read_input};
pub use pull_request::PullRequest;
pub use push::{Allowance, Depth, PendingPush, PushOutcome, RefOutcome};
pub use workspace::Workspace;
