//! How many real bugs a model finds through `git review`, and how many clean commits it blocks.

#[path = "../common/mod.rs"]
mod common;

mod baseline;
mod cases;
mod interval;
mod score;
mod trial;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use rayon::prelude::*;

use common::{Result, progress};

/// The model comes from the GIT_REVIEW_* variables. See benches/README.md.
#[derive(Parser)]
struct Options {
    /// A folder with a clone of each corpus repository, as OWNER+NAME
    #[arg(long)]
    clones: PathBuf,
    /// The program to measure
    #[arg(long, default_value = common::BUILT_BINARY)]
    binary: PathBuf,
    /// Where reports and caches are kept; use one folder for each model and set of flags
    #[arg(long, default_value = "target/quality")]
    work: PathBuf,
    /// How many bugs to draw
    #[arg(long, default_value_t = 12)]
    bugs: usize,
    /// How many clean commits to draw
    #[arg(long, default_value_t = 8)]
    clean: usize,
    /// The order of the draw; with one seed, a larger draw holds every smaller one
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Run these cases instead of a draw
    #[arg(long, value_delimiter = ',', conflicts_with_all = ["bugs", "clean", "seed"])]
    ids: Vec<String>,
    /// Put each bug, or only the first N, at the end of a range of 30 commits
    #[arg(long, value_name = "N")]
    bury: Option<Option<usize>>,
    /// Send one plain prompt to the same model instead of running the reviewers
    #[arg(long)]
    baseline: bool,
    /// How many cases run at once
    #[arg(long, default_value_t = 4)]
    jobs: usize,
    /// Seconds for each case
    #[arg(long, default_value_t = 3600)]
    timeout: u64,
    /// Review finished cases again; what is cached is not sent, and so not counted
    #[arg(long)]
    again: bool,
    /// Other variables that the provider needs, such as a vendor's key or HOME
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pass: Vec<String>,
    /// A further flag for `git review`, as in --flag=--ensemble
    #[arg(long, allow_hyphen_values = true, conflicts_with = "baseline")]
    flag: Vec<String>,
}

fn main() -> ExitCode {
    common::main(|options: Options| run(&options))
}

fn run(options: &Options) -> Result<()> {
    let provider = std::env::var("GIT_REVIEW_PROVIDER").unwrap_or_default();
    if matches!(provider.as_str(), "" | "auto" | "none") {
        return Err("name the provider to measure in GIT_REVIEW_PROVIDER".into());
    }
    let trials = cases::pick(options)?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(options.jobs.max(1)).build()?;
    let review = |trial| -> Result<score::Scored> {
        let scored = trial::run(trial, options)?;
        progress(&format!("{}: {}", trial.name(), scored.outcome()));
        Ok(scored)
    };
    let mut scored: Vec<_> =
        pool.install(|| trials.iter().par_bridge().map(review).collect::<Result<_>>())?;
    scored.sort_by_key(|scored| (scored.trial.bug.is_none(), scored.trial.name()));
    let tables = format!("{}\n{}", score::cases(&scored), score::summary(&scored));
    let folder = trial::reports_folder(options);
    std::fs::create_dir_all(&folder)?;
    std::fs::write(folder.join("results.md"), &tables)?;
    progress(&format!("The reports are in {}", folder.display()));
    Ok(write!(std::io::stdout(), "{tables}")?)
}
