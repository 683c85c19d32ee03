//! Reviewers and packs: Markdown files with a TOML header.

mod header;
mod library;
mod pack;
mod reviewer;

pub use library::Library;
pub use pack::Pack;
pub use reviewer::{Material, Reviewer, Tier};

/// Takes the place of `quality`'s brief for data and prose files.
pub const DATA_BRIEF: &str = include_str!("data.md");
