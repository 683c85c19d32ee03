//! Showing earlier reviews, and what they cost.
