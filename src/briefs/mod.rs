//! Reviewers and packs: Markdown files with a TOML header.

mod reviewer;

pub use reviewer::{Material, Reviewer, Tier};
