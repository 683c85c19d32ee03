//! What reviewers get to see besides the diff.

pub mod conventions;
pub mod epic;
pub mod gates;
mod listing;
pub mod lookup;
pub mod markdown;
pub mod packs;
pub mod plan;
pub mod related;
pub mod seen;
mod undefined;
