//! What is remembered between runs.
//!
//! Trouble with the cache, the ledger or the history never stops a review.
//! Dismissals, rules and notes are the user's own: trouble with them is an error.

mod cache;
mod disk;
mod dismissals;
mod history;
mod ledger;
pub mod log;
mod notes;
mod places;
mod recall;
mod reservation;
mod rules;
pub mod user_file;

pub use crate::ledger::{Audience, Dismissal};
pub use cache::Cache;
pub use history::{History, LastReview, ReusableReview};
pub use notes::{Note, Opened};
pub use places::team_file;
pub use recall::{Recalled, by_id};
pub use reservation::Reservation;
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
