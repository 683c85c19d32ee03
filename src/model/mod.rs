//! Talks to models: a `Provider` for each dialect, and one `Client` that owns retries, budget,
//! deadline and usage.

pub mod answer;
mod breaker;
mod client;
mod connect;
mod failure;
mod family;
mod http;
mod key_command;
mod keys;
mod outline;
mod prices;
pub(crate) mod program;
mod provider;
mod providers;
mod scheduler;
mod stall;
mod status;
mod usage;

use std::sync::Arc;
use std::time::Instant;

pub use client::Client;
pub use failure::{Failure, FailureKind};
pub use keys::{GITHUB_TOKENS, GITLAB_TOKENS, Redactor};
pub use program::stop_programs;
pub use usage::Usage;

use crate::config::Effort;
use crate::privacy::Outgoing;

/// Stands in where a command or a server chooses the model itself.
const UNNAMED_MODEL: &str = "default";

/// What a request is for, which decides how hard the model thinks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The reviewer that hunts for bugs of any kind.
    Generalist,
    Specialist,
    Validator,
    /// Tidies or rewords findings, and reads no code.
    Writer,
}

impl Role {
    /// A change of effort empties the provider's cache, so all who read code think equally hard.
    fn usual_effort(self) -> Effort {
        match self {
            Self::Generalist | Self::Specialist | Self::Validator => Effort::Medium,
            Self::Writer => Effort::Low,
        }
    }
}

/// Which models a client uses, and their limits.
#[derive(Clone, Debug, PartialEq)]
pub struct Info {
    pub provider: String,
    /// Who gets the code, for people to read.
    pub host: String,
    pub model: String,
    pub top_model: String,
    pub fallback_model: Option<String>,
    /// Whether the code is known to stay on this machine.
    pub local: bool,
    /// Tokens in one request, its answer included.
    pub context_window: usize,
    pub max_output_tokens: usize,
    /// Whether one request for each chunk should carry all the briefs.
    pub combine: bool,
}

impl Info {
    /// Who gets the code, to follow "with" or "by": "claude-x at api.anthropic.com", or "your own
    /// command".
    pub fn destination(&self) -> String {
        let mut models = vec![self.model.as_str(), &self.top_model];
        models.dedup();
        models.retain(|model| *model != UNNAMED_MODEL);
        match (models.join(" and ").as_str(), self.provider.as_str()) {
            ("", "command") => self.host.clone(),
            (models, "command") => format!("{models} through {}", self.host),
            ("", _) => format!("the default model at {}", self.host),
            (models, _) => format!("{models} at {}", self.host),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub schema_name: &'static str,
    pub schema: Arc<serde_json::Value>,
    pub role: Role,
    pub system: Outgoing,
    /// With `system`, the prefix that a provider may cache.
    pub shared: Outgoing,
    pub tail: Outgoing,
    /// Other requests carry the same prefix, so marking it for the cache pays.
    pub prefix_reused: bool,
    pub model: String,
    /// The highest goes first; the lowest is the first that `max_cost` refuses.
    pub importance: u8,
    pub deadline: Instant,
}

impl Request {
    fn prompt_bytes(&self) -> usize {
        self.system.len() + self.shared.len() + self.tail.len()
    }
}

#[derive(Debug)]
pub struct Answer<T> {
    pub value: T,
    /// The model that answered: the requested one, or the fallback.
    pub model: String,
}
