//! Finds definitions and uses in source text.
