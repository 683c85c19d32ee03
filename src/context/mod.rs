//! What reviewers get to see besides the diff.

pub mod gates;
mod listing;
pub mod lookup;
pub mod plan;
pub mod related;
pub mod seen;
