//! What both benchmarks need: the corpus, git, an emptied environment and tables.

pub mod corpus;
pub mod sandbox;
pub mod table;

use std::io::Write;
use std::process::ExitCode;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub const BUILT_BINARY: &str = env!("CARGO_BIN_EXE_git-review");

/// Does nothing without the `--bench` that `cargo bench` adds, so that `cargo test` passes by.
pub fn main<O: clap::Parser>(run: impl FnOnce(O) -> Result<()>) -> ExitCode {
    if !std::env::args_os().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    match run(O::parse_from(std::env::args_os().filter(|argument| argument != "--bench"))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            progress(&format!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}

pub fn progress(line: &str) {
    // A closed stderr is no reason to lose a long run.
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// The upper one of an even count, and NaN for none.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}
