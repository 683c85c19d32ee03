//! A file for each way of reaching a model.

pub mod anthropic;
pub mod claude;
pub mod codex;
pub mod command;
pub mod compatible;
pub mod gemini;
pub mod gemini_program;
pub mod ollama;
pub mod openai;
mod vendor_program;

use super::keys::Key;
use crate::config::Settings;
use crate::environment::Environment;
use crate::error::{Error, Result};

/// The `base_url` setting, else the vendor's own variable, else the vendor's address.
fn base_url<'a>(
    settings: &'a Settings,
    env: &'a Environment,
    variable: &str,
    default: &'a str,
) -> &'a str {
    settings.base_url.as_deref().or_else(|| env.var(variable)).unwrap_or(default)
}

fn required_key(
    provider: &str,
    variables: &[&'static str],
    settings: &Settings,
    env: &Environment,
) -> Result<Key> {
    Key::find(settings, env, variables).ok_or_else(|| {
        let names = variables.join(" or ");
        Error::new("missing_key", format!("the provider {provider} needs a key in {names}"))
            .hint("export the key, choose another --provider, or use --no-model for the built-in checks alone")
    })
}

fn missing_model(reason: &str) -> Error {
    Error::new("missing_model", format!("no model is named, and {reason}"))
        .hint("name one with --model, or `git config --global review.model NAME`")
}
