//! Which variable holds whose key, and keeping keys out of messages and other vendors' programs.

use std::sync::Arc;
use std::time::Instant;

use super::Failure;
use super::key_command::KeyCommand;
use crate::config::Settings;
use crate::environment::Environment;
use crate::privacy::mask_text;

pub const ANTHROPIC: &[&str] = &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"];
pub const OPENAI: &[&str] = &["OPENAI_API_KEY"];
pub const AZURE: &[&str] = &["AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"];
pub const GEMINI: &[&str] = &["GOOGLE_API_KEY", "GEMINI_API_KEY"];
pub const OPENROUTER: &[&str] = &["OPENROUTER_API_KEY"];
/// Not withheld from programs: like AWS's other credentials, it may be how they reach a model.
pub const BEDROCK: &[&str] = &["AWS_BEARER_TOKEN_BEDROCK"];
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
const HIDDEN: &str = "[key]";
const LONGEST_MESSAGE: usize = 400;

pub fn all_variables() -> impl Iterator<Item = &'static str> {
    let groups = [ANTHROPIC, OPENAI, AZURE, GEMINI, OPENROUTER, CLAUDE_LOGIN, CODEX, &[OWN]];
    groups.into_iter().chain([&GITHUB_TOKENS, GITLAB_TOKENS, GITLAB_JOB]).flatten().copied()
}

#[derive(Clone)]
pub struct ApiKey {
    value: KeyValue,
    /// The variable or setting that it came from.
    pub source: &'static str,
}

#[derive(Clone)]
enum KeyValue {
    Given(String),
    Command(Arc<KeyCommand>),
}

impl ApiKey {
    /// `api_key`, else `api_key_command`, else the first of the vendor's variables that is set.
    pub fn find(
        settings: &Settings,
        env: &Environment,
        variables: &[&'static str],
    ) -> Option<Self> {
        let from_command = || {
            let command = KeyCommand::new(settings.api_key_command.as_deref()?, env);
            Some(Self { value: KeyValue::Command(Arc::new(command)), source: "api_key_command" })
        };
        let given = settings.api_key.as_deref().and_then(|value| Self::given(value, "api_key"));
        given.or_else(from_command).or_else(|| Self::in_environment(env, variables))
    }

    pub fn in_environment(env: &Environment, variables: &[&'static str]) -> Option<Self> {
        variables.iter().find_map(|name| Self::given(env.var(name)?, name))
    }

    fn given(value: &str, source: &'static str) -> Option<Self> {
        let value = value.trim();
        (!value.is_empty()).then(|| Self { value: KeyValue::Given(value.to_owned()), source })
    }

    /// The first call runs the key's command, if it has one, and the others wait for that.
    pub fn value(&self, deadline: Option<Instant>) -> Result<&str, Failure> {
        match &self.value {
            KeyValue::Given(value) => Ok(value),
            KeyValue::Command(command) => command.key(deadline),
        }
    }

    /// The value, unless a command has yet to print it.
    pub fn known(&self) -> Option<&str> {
        match &self.value {
            KeyValue::Given(value) => Some(value),
            KeyValue::Command(command) => command.printed(),
        }
    }

    /// For a key from a command, which a [`Redactor`] cannot know.
    pub fn hidden_in(&self, mut failure: Failure) -> Failure {
        if let Some(value) = self.known().filter(|value| value.len() >= SHORTEST_SECRET) {
            failure.message = failure.message.replace(value, HIDDEN);
        }
        failure
    }
}

/// Makes a message that quotes a server or a program fit to be shown.
pub struct Redactor {
    secrets: Vec<String>,
}

impl Redactor {
    pub fn new(settings: &Settings, env: &Environment) -> Self {
        let variables = all_variables().chain(BEDROCK.iter().copied());
        // A server may repeat a header's token without the `Bearer` before it.
        let headers = settings
            .headers
            .values()
            .flat_map(|value| [value.as_str(), value.rsplit(' ').next().unwrap_or_default()]);
        let values = variables
            .filter_map(|name| env.var(name))
            .chain(settings.api_key.as_deref())
            .chain(headers);
        let secrets = values.map(str::trim).filter(|value| value.len() >= SHORTEST_SECRET);
        Self { secrets: secrets.map(str::to_owned).collect() }
    }

    /// Without the keys that this run knows, whatever their shape, or anything shaped like one.
    pub fn hide(&self, text: &str) -> String {
        let hide = |text: String, secret: &String| text.replace(secret, HIDDEN);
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
