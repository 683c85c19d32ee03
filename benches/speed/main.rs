//! How long `git review` takes and how much it sends, against a scripted model.

#[path = "../common/mod.rs"]
mod common;
#[path = "../../tests/cli/support/model.rs"]
#[expect(dead_code, clippy::unwrap_used, reason = "the tests' server, of which this uses a part")]
mod model;

mod branch;
mod commits;
mod generated;
mod meter;
mod peer;
mod prefix;
mod repositories;
mod side_by_side;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};

use common::{Result, progress};

/// Prints a Markdown table for each section. See benches/README.md.
#[derive(Parser)]
struct Options {
    /// What to measure; by default everything, or without --clones all that needs none
    sections: Vec<Section>,
    /// A folder with a clone of each corpus repository, as OWNER+NAME
    #[arg(long)]
    clones: Option<PathBuf>,
    /// The program to measure
    #[arg(long, default_value = common::BUILT_BINARY)]
    binary: PathBuf,
    /// The native binary of Open Code Review, to run side by side
    #[arg(long)]
    peer: Option<PathBuf>,
    /// The scripted model's latency in the section `commits`, in milliseconds
    #[arg(long, default_value_t = 500)]
    latency: u64,
    /// Its latency in the section `waiting`, in seconds
    #[arg(long, default_value_t = 15)]
    push_latency: u64,
    /// How many commits the section `commits` reviews
    #[arg(long, default_value_t = 12)]
    commits: usize,
    /// Each figure is the median of this many runs
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Section {
    Startup,
    Scaling,
    Limits,
    Rerun,
    Push,
    Commits,
    Thorough,
    Context,
    Scan,
    Waiting,
    OneByOne,
    Ranges,
}

impl Section {
    fn needs_clones(self) -> bool {
        !matches!(self, Self::Startup | Self::Scaling | Self::Limits | Self::Rerun | Self::Push)
    }
}

fn main() -> ExitCode {
    common::main(|options: Options| run(&options))
}

fn run(options: &Options) -> Result<()> {
    let mut sections = options.sections.clone();
    if sections.is_empty() {
        sections.extend(Section::value_variants());
        if options.clones.is_none() {
            progress("Without --clones, the sections on real commits are left out.");
            sections.retain(|section| !section.needs_clones());
        }
    }
    for section in sections {
        progress(&format!("Measuring: {section:?}"));
        let tables = match section {
            Section::Startup => vec![generated::startup(options)?],
            Section::Scaling => vec![generated::scaling(options)?],
            Section::Limits => vec![generated::limits(options)?],
            Section::Rerun => vec![generated::rerun(options)?],
            Section::Push => vec![generated::push(options)?],
            Section::Commits => side_by_side::measure(options)?,
            Section::Thorough => vec![repositories::thorough(options)?],
            Section::Context => vec![repositories::context(options)?],
            Section::Waiting => vec![branch::waiting(options)?],
            Section::OneByOne => vec![branch::one_by_one(options)?],
            Section::Ranges => vec![branch::ranges(options)?],
            Section::Scan => vec![repositories::scan(options)?],
        };
        for table in tables {
            writeln!(std::io::stdout(), "{table}")?;
        }
    }
    Ok(())
}
