//! Talks to models.

mod usage;

pub use usage::Usage;
