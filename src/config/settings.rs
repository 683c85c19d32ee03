//! Every setting and its default.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::{Effort, ProviderName};
use crate::finding::{Category, FailOn};

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub provider: ProviderName,
    pub model: Option<String>,
    pub top_model: Option<String>,
    pub fallback_model: Option<String>,
    /// A model for each reviewer that has its own, by the reviewer's name.
    pub models: BTreeMap<String, String>,
    /// No setting: the models that only the repository's file names. `max_cost` distrusts them.
    pub repository_models: BTreeSet<String>,
    pub base_url: Option<String>,
    pub api_key: Option<String>,
    /// A shell command that prints the key.
    pub api_key_command: Option<String>,
    /// More HTTP headers for the provider's server, by name.
    pub headers: BTreeMap<String, String>,
    pub region: Option<String>,
    pub project: Option<String>,
    /// `None` leaves it to the role and the provider.
    pub effort: Option<Effort>,
    /// The `command` provider's shell command.
    pub command: Option<String>,
    pub local_only: bool,
    /// `None` leaves it to the provider.
    pub jobs: Option<usize>,
    pub combine: Option<bool>,
    pub context_window: Option<usize>,
    pub max_output_tokens: Option<usize>,
    /// US dollars per million tokens, for a model whose price is not built in.
    pub input_price: Option<f64>,
    pub output_price: Option<f64>,
    /// US dollars.
    pub max_cost: f64,
    /// No setting: a background review's limit on requests, where prices are not known.
    pub max_requests: Option<u64>,
    /// Seconds. `None` is 600, or 60 for a quick review.
    pub timeout: Option<u64>,
    pub multi_vendor: Option<bool>,

    pub base: Option<String>,
    /// The repository's patterns, then the user's. The last match wins, so a repository's
    /// `!pattern` cannot undo what the user excluded.
    pub exclude: Vec<String>,
    pub max_files: usize,
    pub max_file_bytes: usize,
    pub fail_on: FailOn,
    pub min_confidence: u8,
    pub bar_level: BarLevel,
    /// A category that is `false` here is muted.
    pub categories: BTreeMap<Category, bool>,
    /// Empty leaves the choice to the tier.
    pub reviewers: Vec<String>,
    /// What models write their findings in. `None` is English.
    pub language: Option<String>,
    pub packs: PackChoice,
    pub tasknotes_path: Option<PathBuf>,
    pub after_review: Vec<String>,
    pub hook: HookSettings,
    pub post: PostSettings,

    pub cache_max_bytes: u64,
    pub rules_enabled: bool,
    pub rules_dir: Option<PathBuf>,
    pub tone: Tone,
    /// Free text on how draft comments should read.
    pub comment_style: Option<String>,
    pub draft_comments: bool,
    pub save_notes: SaveNotes,
    pub save_dir: Option<PathBuf>,
    pub include_diff_snippets: bool,
    pub redact_secrets: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            provider: ProviderName::Auto,
            model: None,
            top_model: None,
            fallback_model: None,
            models: BTreeMap::new(),
            repository_models: BTreeSet::new(),
            base_url: None,
            api_key: None,
            api_key_command: None,
            headers: BTreeMap::new(),
            region: None,
            project: None,
            effort: None,
            command: None,
            local_only: false,
            jobs: None,
            combine: None,
            context_window: None,
            max_output_tokens: None,
            input_price: None,
            output_price: None,
            max_cost: 5.0,
            max_requests: None,
            timeout: None,
            multi_vendor: None,
            base: None,
            exclude: Vec::new(),
            max_files: 2000,
            max_file_bytes: 2_000_000,
            fail_on: FailOn::SignificantConcerns,
            min_confidence: 80,
            bar_level: BarLevel::Staff,
            categories: BTreeMap::new(),
            reviewers: Vec::new(),
            language: None,
            packs: PackChoice::Auto,
            tasknotes_path: None,
            after_review: Vec::new(),
            hook: HookSettings {
                fail_on: FailOn::SignificantConcerns,
                timeout: 180,
                on_incomplete: OnIncomplete::Warn,
                skip_branches: Vec::new(),
                reviewers: Vec::new(),
                background_delay: 15.0,
                background_daily_cost: 2.0,
            },
            post: PostSettings { approve: false },
            cache_max_bytes: 200_000_000,
            rules_enabled: true,
            rules_dir: None,
            tone: Tone::Warm,
            comment_style: None,
            draft_comments: true,
            save_notes: SaveNotes::Ask,
            save_dir: None,
            include_diff_snippets: true,
            redact_secrets: true,
        }
    }
}

impl Settings {
    pub fn mutes(&self, category: Category) -> bool {
        self.categories.get(&category) == Some(&false)
    }

    pub fn named_models(&self) -> BTreeSet<String> {
        let single = [&self.model, &self.top_model, &self.fallback_model].into_iter().flatten();
        single.chain(self.models.values()).cloned().collect()
    }

    /// `timeout`, or else `usual_seconds`.
    pub fn time_limit(&self, usual_seconds: u64) -> Duration {
        time_limit(self.timeout.unwrap_or(usual_seconds))
    }
}

impl HookSettings {
    pub fn time_limit(&self) -> Duration {
        time_limit(self.timeout)
    }
}

/// Capped, so that adding it to the present time cannot overflow.
fn time_limit(seconds: u64) -> Duration {
    Duration::from_secs(seconds.min(u32::MAX.into()))
}

#[derive(Clone, Debug, PartialEq)]
pub struct HookSettings {
    pub fail_on: FailOn,
    /// Seconds, for all refs of a push.
    pub timeout: u64,
    pub on_incomplete: OnIncomplete,
    /// Globs of branch names that get the built-in checks alone.
    pub skip_branches: Vec<String>,
    /// In place of `reviewers`, unless it is empty.
    pub reviewers: Vec<String>,
    /// Seconds without a commit before a background review starts.
    pub background_delay: f64,
    /// US dollars.
    pub background_daily_cost: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PostSettings {
    pub approve: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, ValueEnum)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum BarLevel {
    Mid,
    Senior,
    Staff,
    Principal,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PackChoice {
    Auto,
    /// `"none"` is the empty list.
    Named(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum OnIncomplete {
    Warn,
    Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, ValueEnum)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Tone {
    Warm,
    Instructive,
    Blunt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum SaveNotes {
    Ask,
    Always,
    Never,
}
