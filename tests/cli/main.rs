//! Tests of the built program, in one binary so that it is linked once.
#![expect(clippy::unwrap_used, reason = "a failed step should fail the test")]

mod support;

mod benchmarks;
mod conventions;
mod plans;
mod usage;
