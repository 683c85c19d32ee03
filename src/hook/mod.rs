//! The pre-push hook's files.
