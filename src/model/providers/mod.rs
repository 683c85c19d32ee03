//! A file for each way of reaching a model.

pub mod anthropic;
pub mod claude;
pub mod clouds;
pub mod codex;
pub mod command;
pub mod compatible;
pub mod gemini;
pub mod gemini_program;
pub mod ollama;
pub mod openai;
mod vendor_program;

use super::keys::ApiKey;
use crate::config::Settings;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::http::{parse_url, same_origin};

fn same_server(one: &str, other: &str) -> bool {
    parse_url(one).zip(parse_url(other)).is_some_and(|(one, other)| same_origin(&one, &other))
}

fn required_key(
    provider: &str,
    variables: &[&'static str],
    settings: &Settings,
    env: &Environment,
) -> Result<ApiKey> {
    ApiKey::find(settings, env, variables).ok_or_else(|| {
        let names = variables.join(" or ");
        Error::new("missing_key", format!("the provider {provider} needs a key in {names}"))
            .hint("export the key or set `api_key_command`, or set `provider` to another, or to `none` for the built-in checks alone")
    })
}

fn missing_model(reason: &str) -> Error {
    Error::new("missing_model", format!("no model is named, and {reason}"))
        .hint("name one with `git config --global review.model NAME`")
}
