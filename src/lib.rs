//! `git review`, as a library only so that its benchmarks can reach inside. It promises nothing.
//!
//! A review flows down this list, and a module uses only those above it.

mod digest;
mod environment;
mod error;
mod phrase;
mod word_set;

mod change;
mod finding;

mod config;

mod source;

mod syntax;

mod privacy;

mod checks;

mod briefs;

mod context;

mod triage;

mod http;

mod model;

mod ledger;

mod store;

mod review;

mod report;

mod forge;
mod hook;

mod run;

mod cli;

#[doc(hidden)]
pub mod bench;

pub use cli::main;

/// Property tests run the same cases every time, and leave no files behind.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
