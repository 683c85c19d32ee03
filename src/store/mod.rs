//! What is remembered between runs.
//!
//! The cache and the history can be made again, so trouble with them never stops a review.
//! Dismissals, rules and notes are the user's own: trouble with them is an error.

mod cache;
mod dismissals;
mod history;
pub mod log;
mod notes;
mod places;
mod recall;
mod rules;
pub mod user_file;

pub use cache::Cache;
pub use dismissals::Dismissal;
pub use history::{History, LastReview, OpenFinding};
pub use notes::{Note, Opened};
pub use places::team_file;
pub use recall::{Recalled, by_id};
pub use rules::{Rule, RuleScope, RuleVerdict};

use crate::config::Settings;
use crate::environment::Environment;
use crate::source::Repository;
use places::Places;

pub struct Store {
    pub cache: Cache,
    places: Places,
    rules_enabled: bool,
    redact_notes: bool,
}

/// Whom a dismissal or a rule is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Audience {
    #[default]
    Personal,
    /// Kept in `.git-review/`, to be committed.
    Team,
}

impl Store {
    /// Touches no file.
    pub fn open(repository: Option<&Repository>, settings: &Settings, env: &Environment) -> Self {
        let places = Places::new(repository, settings, env);
        Self {
            cache: Cache::new(places.cache(), settings.cache_max_bytes),
            places,
            rules_enabled: settings.rules_enabled,
            redact_notes: settings.redact_secrets,
        }
    }

    /// A store outside any repository, with all its files under `home`.
    #[cfg(test)]
    pub fn in_home(home: &std::path::Path) -> Self {
        let env = Environment::new(home, &[("HOME", &home.to_string_lossy())]);
        Self::open(None, &Settings::default(), &env)
    }
}

/// The local date, as `2026-01-31`.
pub fn today() -> String {
    jiff::ZonedDateTime::now().date().to_string()
}
