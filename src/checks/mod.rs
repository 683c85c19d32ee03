//! Checks that need no model, and masking.
