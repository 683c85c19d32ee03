//! What reviewers get to see besides the diff.

pub mod gates;
pub mod plan;
