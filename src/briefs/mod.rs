//! Reviewers and packs: Markdown files with a TOML header.

mod header;
mod library;
mod pack;
mod reviewer;

pub use library::Library;
pub use pack::Pack;
pub use reviewer::{Material, Reviewer, Tier};

use crate::change::FileClass;

/// What takes the place of `quality`'s brief for files that are not product code.
pub fn brief_for(class: FileClass) -> Option<&'static str> {
    match class {
        FileClass::Code => None,
        FileClass::Tests => Some(include_str!("tests.md")),
        FileClass::Docs | FileClass::Data => Some(include_str!("data.md")),
    }
}
