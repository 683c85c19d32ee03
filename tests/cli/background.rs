//! Reviews that start at a commit, ahead of the push.
