//! HTTP as `model` and `forge` both need it.
