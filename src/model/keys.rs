//! Which variable holds whose key, and keeping keys out of messages and other vendors' programs.

use super::Failure;
use crate::config::Settings;
use crate::environment::Environment;
use crate::privacy::mask_text;

pub const ANTHROPIC: &[&str] = &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"];
pub const OPENAI: &[&str] = &["OPENAI_API_KEY"];
pub const AZURE: &[&str] = &["AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"];
pub const GEMINI: &[&str] = &["GOOGLE_API_KEY", "GEMINI_API_KEY"];
pub const OPENROUTER: &[&str] = &["OPENROUTER_API_KEY"];
pub const CLAUDE_LOGIN: &[&str] = &["CLAUDE_CODE_OAUTH_TOKEN"];
pub const CODEX: &[&str] = &["CODEX_API_KEY"];
pub const OWN: &str = "GIT_REVIEW_API_KEY";
/// The first two are for GitHub Enterprise, the others for github.com.
pub const GITHUB_TOKENS: [&str; 4] =
    ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"];
pub const GITLAB_TOKENS: &[&str] = &["GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN"];
/// A GitLab job's own token, and the variables that repeat it.
const GITLAB_JOB: &[&str] =
    &["CI_JOB_TOKEN", "CI_REPOSITORY_URL", "CI_REGISTRY_PASSWORD", "CI_DEPENDENCY_PROXY_PASSWORD"];

/// Local servers take any word for a key, and hiding "none" or "ollama" would garble messages.
const SHORTEST_SECRET: usize = 7;
const LONGEST_MESSAGE: usize = 400;

pub fn all_variables() -> impl Iterator<Item = &'static str> {
    let groups = [ANTHROPIC, OPENAI, AZURE, GEMINI, OPENROUTER, CLAUDE_LOGIN, CODEX, &[OWN]];
    groups.into_iter().chain([&GITHUB_TOKENS, GITLAB_TOKENS, GITLAB_JOB]).flatten().copied()
}

#[derive(Clone)]
pub struct Key {
    pub value: String,
    /// The variable or setting that it came from.
    pub source: &'static str,
}

impl Key {
    /// The `api_key` setting, else the first of the vendor's variables that is set.
    pub fn find(
        settings: &Settings,
        env: &Environment,
        variables: &[&'static str],
    ) -> Option<Self> {
        let own = settings.api_key.as_deref().and_then(|value| Self::new(value, "api_key"));
        own.or_else(|| Self::in_environment(env, variables))
    }

    pub fn in_environment(env: &Environment, variables: &[&'static str]) -> Option<Self> {
        variables.iter().find_map(|name| Self::new(env.var(name)?, name))
    }

    fn new(value: &str, source: &'static str) -> Option<Self> {
        let value = value.trim();
        (!value.is_empty()).then(|| Self { value: value.to_owned(), source })
    }
}

/// Makes a message that quotes a server or a program fit to be shown.
pub struct Redactor {
    secrets: Vec<String>,
}

impl Redactor {
    pub fn new(settings: &Settings, env: &Environment) -> Self {
        let values =
            all_variables().filter_map(|name| env.var(name)).chain(settings.api_key.as_deref());
        let secrets = values.map(str::trim).filter(|value| value.len() >= SHORTEST_SECRET);
        Self { secrets: secrets.map(str::to_owned).collect() }
    }

    /// Without the keys that this run knows, whatever their shape, or anything shaped like one.
    pub fn hide(&self, text: &str) -> String {
        let hide = |text: String, secret: &String| text.replace(secret, "[key]");
        mask_text(&self.secrets.iter().fold(text.to_owned(), hide)).into_owned()
    }

    pub fn clean(&self, failure: Failure) -> Failure {
        let mut message =
            self.hide(&failure.message).split_whitespace().collect::<Vec<_>>().join(" ");
        if message.len() > LONGEST_MESSAGE {
            message.truncate(message.floor_char_boundary(LONGEST_MESSAGE));
            message.push('…');
        }
        Failure { message, ..failure }
    }
}
