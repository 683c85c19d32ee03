//! Patches made from findings.
