//! Decides what is read, by whom and in which pieces.

mod filter;
mod roster;

pub use filter::SkipReason;
pub use roster::Mode;
