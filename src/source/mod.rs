//! Turns a range, the index, the work tree, a push, a patch or a changelist into a change.
