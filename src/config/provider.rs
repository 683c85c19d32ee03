//! The providers that can be named, and how hard their models are asked to think.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use strum::Display;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ProviderName {
    Auto,
    Anthropic,
    Openai,
    Gemini,
    Bedrock,
    Vertex,
    Ollama,
    OpenaiCompatible,
    Claude,
    Codex,
    Command,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, ValueEnum)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Effort {
    Low,
    Medium,
    High,
}
