//! From a plan to findings, a file for each step.

mod decide;
mod outcome;
mod progress;

pub use decide::decide;
pub use outcome::*;
pub use progress::{Event, Progress, Stage};
