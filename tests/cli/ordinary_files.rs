//! Files that need no model, or only a light reading.
