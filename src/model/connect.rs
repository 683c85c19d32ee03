//! Turns the settings into a client: which provider, and whether it may be used.

use super::Client;
use super::keys::{self, ApiKey};
use super::provider::Connection;
use super::providers::{
    anthropic, claude, clouds, codex, command, compatible, gemini, gemini_program, ollama, openai,
};
use crate::config::{ProviderName, Settings};
use crate::environment::Environment;
use crate::error::{Error, Result};

impl Client {
    /// `None` means no model. A server that is down is not an error here: its requests fail.
    pub fn connect(settings: &Settings, env: &Environment) -> Result<Option<Self>> {
        let connection = match settings.provider {
            ProviderName::None => return Ok(None),
            ProviderName::Auto => automatic(settings, env)?,
            ProviderName::Ollama => Some(ollama::connect(settings, env)?),
            ProviderName::OpenaiCompatible => Some(compatible::connect(settings, env)?),
            remote if settings.local_only => return Err(not_local(&remote.to_string())),
            ProviderName::Anthropic => Some(anthropic::connect(settings, env)?),
            ProviderName::Openai => Some(openai::connect(settings, env)?),
            ProviderName::Gemini => Some(gemini::connect(settings, env)?),
            ProviderName::Bedrock => Some(clouds::bedrock(settings, env)?),
            ProviderName::Vertex => Some(clouds::vertex(settings, env)?),
            ProviderName::Claude => Some(claude::find(env).ok_or_else(|| not_installed("claude"))?),
            ProviderName::Codex => Some(codex::find(env).ok_or_else(|| not_installed("codex"))?),
            ProviderName::Command => Some(command::connect(settings, env)?),
        };
        match connection {
            Some(connection) if settings.local_only && !connection.local => {
                Err(not_local(&format!("{} at {}", connection.name, connection.host)))
            }
            _ => Ok(connection.map(|connection| Self::new(connection, settings, env))),
        }
    }

    /// Other vendors' programs, with `None` for one that is not on `PATH`.
    pub fn second_opinions(
        settings: &Settings,
        env: &Environment,
    ) -> Vec<(&'static str, Option<Self>)> {
        if settings.local_only || settings.multi_vendor == Some(false) {
            return Vec::new();
        }
        // The other settings describe the main provider's models.
        let own = Settings {
            max_cost: settings.max_cost,
            max_requests: settings.max_requests,
            jobs: settings.jobs,
            effort: settings.effort,
            ..Settings::default()
        };
        let programs = [("codex", codex::find(env)), ("gemini", gemini_program::find(env))];
        let client = |connection| Self::new(connection, &own, env);
        programs.into_iter().map(|(name, found)| (name, found.map(client))).collect()
    }
}

/// A vendor's key, else Ollama, else a vendor's program.
fn automatic(settings: &Settings, env: &Environment) -> Result<Option<Connection>> {
    if !settings.local_only
        && let Some(connection) = by_vendor_key(settings, env)?
    {
        return Ok(Some(connection));
    }
    let allowed = |connection: &Connection| connection.local || !settings.local_only;
    if let Some(connection) = ollama::detect(settings, env).filter(allowed) {
        return Ok(Some(connection));
    }
    // Whoever gave an address did not mean the code to go to a vendor's program.
    if settings.base_url.is_some() {
        return compatible::connect(settings, env).map(Some);
    }
    Ok(claude::find(env).or_else(|| codex::find(env)).filter(allowed))
}

fn by_vendor_key(settings: &Settings, env: &Environment) -> Result<Option<Connection>> {
    let has = |variables| ApiKey::in_environment(env, variables).is_some();
    // Nothing says whose key `api_key` or `api_key_command` gives, so no vendor gets it by a guess.
    let settings = &Settings { api_key: None, api_key_command: None, ..settings.clone() };
    let connection = if has(keys::ANTHROPIC) {
        anthropic::connect(settings, env)
    } else if has(keys::OPENAI) || (has(keys::AZURE) && env.var(openai::AZURE_ENDPOINT).is_some()) {
        openai::connect(settings, env)
    } else if has(keys::GEMINI) {
        gemini::connect(settings, env)
    } else if has(keys::OPENROUTER) && settings.base_url.is_none() {
        compatible::connect(settings, env)
    } else {
        return Ok(None);
    };
    connection.map(Some)
}

fn not_local(provider: &str) -> Error {
    let message =
        format!("local_only is on, and the provider {provider} may send code off this machine");
    Error::new("local_only", message).hint(
        "set `provider` to ollama or openai-compatible with a model on this machine, or to none",
    )
}

fn not_installed(program: &str) -> Error {
    Error::new(
        "missing_program",
        format!("the provider is {program}, but `{program}` is not on PATH"),
    )
    .hint("install it and log in, or set `provider` to another")
}
