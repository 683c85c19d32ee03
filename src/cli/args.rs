//! The command line. The manual and the completions are generated from it.

use std::path::PathBuf;

use clap::{Args, ColorChoice, Parser, Subcommand, ValueHint};

use crate::config::{Flag, ProviderName};
use crate::finding::FailOn;
use crate::report::Format;

/// Review a change with a team of model reviewers
///
/// With no argument, reviews the current branch against the branch it came from. As a pre-push
/// hook, stops a push that has significant concerns. It never edits, stages or commits.
#[derive(Debug, Parser)]
#[command(name = "git-review", bin_name = "git review", version, max_term_width = 100)]
#[command(disable_help_subcommand = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub review: ReviewArgs,
    #[command(flatten)]
    pub display: DisplayArgs,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Show the last review again, its fixes as a patch, or what reviews have cost
    Show(super::show::Args),
    /// Go through the last review's findings, one at a time
    Walk(super::walk::Args),
    /// Leave findings out of later reviews
    Dismiss(super::dismiss::Args),
    /// List, add or remove rules, which say what is accepted, expected or forbidden here
    Rules(super::rules::Args),
    /// Show the cache's size, or clear it
    Cache(super::cache::Args),
    /// Review every push, with a pre-push hook
    #[command(subcommand)]
    Hook(super::hook::Command),
    /// Print the completion script for a shell
    Completions(super::completions::Args),
    /// Show the manual page; into a pipe, print its source
    Man,
    /// Check git, the settings, the model, the hook and PATH
    Doctor,
    /// Show every setting, its value and where that came from; or change one
    Config(super::config::Args),
}

#[derive(Debug, Args)]
pub struct ReviewArgs {
    #[command(flatten)]
    pub what: WhatArgs,
    #[command(flatten)]
    pub depth: DepthArgs,
    #[command(flatten)]
    pub intent: IntentArgs,
    #[command(flatten)]
    pub model: ModelArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}

impl ReviewArgs {
    /// The flags that stand for settings.
    pub fn setting_flags(&self) -> Vec<Flag> {
        let model = &self.model;
        let flags = [
            ("--provider", "provider", model.provider.map(|name| name.to_string())),
            ("--no-model", "provider", model.no_model.then(|| ProviderName::None.to_string())),
            ("--model", "model", model.model.clone()),
            ("--no-multi-vendor", "multi_vendor", model.no_multi_vendor.then(|| false.to_string())),
            ("--jobs", "jobs", model.jobs.clone()),
            ("--timeout", "timeout", model.timeout.clone()),
            ("--max-cost", "max_cost", model.max_cost.clone()),
            ("--fail-on", "fail_on", self.output.fail_on.map(|decision| decision.to_string())),
        ];
        flags
            .into_iter()
            .filter_map(|(name, key, value)| Some(Flag { name, key, value: value? }))
            .collect()
    }
}

#[derive(Debug, Args)]
#[group(skip)]
#[command(next_help_heading = "What to review")]
pub struct WhatArgs {
    /// A branch, commit or range, then paths that narrow the change
    #[arg(value_name = "REVISION|PATH", value_hint = ValueHint::AnyPath, conflicts_with = "outside")]
    pub arguments: Vec<String>,
    /// After --: paths, even if they look like revisions
    #[arg(last = true, value_name = "PATH", value_hint = ValueHint::AnyPath, conflicts_with = "outside")]
    pub paths: Vec<String>,
    /// Review what was added since the merge base with this revision
    #[arg(long, value_name = "REV", conflicts_with_all = ["staged", "uncommitted", "outside"])]
    pub base: Option<String>,
    /// Review the staged changes
    #[arg(long, group = "source")]
    pub staged: bool,
    /// Review all uncommitted work, untracked files included
    #[arg(long, group = "source")]
    pub uncommitted: bool,
    /// Review the branch and all uncommitted work
    #[arg(long, group = "source")]
    pub worktree: bool,
    /// Review a unified diff; - reads standard input
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, groups = ["source", "outside"])]
    pub patch: Option<PathBuf>,
    /// Review a GitHub pull request or GitLab merge request
    #[arg(long, value_name = "NUMBER|URL", groups = ["source", "outside"])]
    pub pr: Option<String>,
    /// Review a Perforce changelist; without one, list them
    #[arg(long, value_name = "CHANGELIST", num_args = 0..=1, groups = ["source", "outside"])]
    pub p4: Option<Option<String>>,
}

#[derive(Debug, Args)]
#[group(multiple = false)]
#[command(next_help_heading = "Depth")]
pub struct DepthArgs {
    /// One reviewer on uncommitted edits or the last commit, within a minute
    #[arg(long, conflicts_with_all = ["plan", "epic"])]
    pub quick: bool,
    /// Every reviewer, and second opinions from other vendors' programs
    #[arg(long)]
    pub thorough: bool,
    /// Seven specialists that hunt for bugs
    #[arg(long)]
    pub ensemble: bool,
    /// As --thorough, and also check the change against the epic named like the branch
    #[arg(long)]
    pub full: bool,
    /// Only these reviewers
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub reviewers: Vec<String>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Intent")]
pub struct IntentArgs {
    /// What to look at most closely
    #[arg(long, value_name = "TEXT")]
    pub focus: Option<String>,
    /// A file that says what the change is for
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub description: Option<PathBuf>,
    /// Check the change against the plan whose file name holds this text
    #[arg(long, value_name = "SLUG", conflicts_with = "epic")]
    pub plan: Option<String>,
    /// Check the change against a TaskNotes epic
    #[arg(long, value_name = "ID")]
    pub epic: Option<String>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Model")]
pub struct ModelArgs {
    /// The service or program whose models review the code
    #[arg(long, value_name = "NAME")]
    pub provider: Option<ProviderName>,
    /// The provider's name for the model
    #[arg(long, value_name = "ID")]
    pub model: Option<String>,
    /// Run the built-in checks alone
    #[arg(long, conflicts_with_all = ["provider", "model"])]
    pub no_model: bool,
    /// Ask no other vendor's program for a second opinion
    ///
    /// Also spelled --no-xv.
    #[arg(long, visible_alias = "no-xv")]
    pub no_multi_vendor: bool,
    /// How many requests may run at once
    #[arg(long, value_name = "N")]
    pub jobs: Option<String>,
    /// Stop after this long, with an incomplete review
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<String>,
    /// Send no new request once this much is spent
    #[arg(long, value_name = "USD")]
    pub max_cost: Option<String>,
    /// Ask again, even about code that has not changed
    #[arg(long)]
    pub no_cache: bool,
    /// Show what would run and what it would cost; with --verbose, every prompt
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// The form of the report
    #[arg(long, value_name = "FORMAT", default_value = "terminal")]
    pub format: Format,
    /// Write the report to this file
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
    /// Exit with 1 for this decision or a worse one
    #[arg(long, value_name = "DECISION")]
    pub fail_on: Option<FailOn>,
    /// Publish the review on the pull request
    #[arg(long, requires = "pr", conflicts_with = "dry_run")]
    pub post: bool,
}

#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Output")]
pub struct DisplayArgs {
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    #[arg(num_args = 0..=1, default_missing_value = "always")]
    pub color: ColorChoice,
    /// Show no progress and no hints
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Show more of what happens
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn the_definition_is_consistent() {
        super::Cli::command().debug_assert();
    }
}
