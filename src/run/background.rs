//! Reviews a branch after a commit, so that its push finds the work done.
