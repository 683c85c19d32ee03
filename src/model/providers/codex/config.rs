//! What we need to know of the user's `config.toml`. The program itself acts on it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::environment::Environment;
use crate::model::Failure;
use crate::model::providers::vendor_program::{host_name, read_settings};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CodexConfig {
    model: Option<String>,
    model_provider: Option<String>,
    openai_base_url: Option<String>,
    model_providers: BTreeMap<String, ModelProvider>,
    mcp_servers: BTreeMap<String, IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ModelProvider {
    base_url: Option<String>,
    env_key: Option<String>,
    /// A variable's name for each header.
    env_http_headers: BTreeMap<String, String>,
}

pub fn codex_home(env: &Environment) -> Option<PathBuf> {
    env.var("CODEX_HOME").map(PathBuf::from).or_else(|| Some(env.home()?.join(".codex")))
}

impl CodexConfig {
    pub fn read(env: &Environment) -> Result<Self, Failure> {
        let Some(home) = codex_home(env) else { return Ok(Self::default()) };
        // The error's whole text quotes the line, which may hold a key.
        let parse = |text: &str| toml::from_str(text).map_err(|error| error.message().to_owned());
        read_settings(&home.join("config.toml"), parse)
    }

    pub fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    /// Who gets the code, if not OpenAI.
    pub fn gateway(&self) -> Option<String> {
        match self.model_provider.as_deref() {
            None | Some("openai") => self.openai_base_url.as_deref().map(host_name),
            Some(name) => {
                let url = self.provider().and_then(|provider| provider.base_url.as_deref());
                Some(url.map_or_else(|| name.to_owned(), host_name))
            }
        }
    }

    /// The variables from which the chosen provider takes its key and headers.
    pub fn key_variables(&self) -> Vec<&str> {
        let Some(provider) = self.provider() else { return Vec::new() };
        let names = provider.env_key.iter().chain(provider.env_http_headers.values());
        names.map(String::as_str).collect()
    }

    /// A setting that switches off each MCP server by name, as none does so for all.
    pub fn servers_off(&self) -> String {
        let off = |name: &String| format!("{}={{enabled=false}}", toml::Value::from(name.as_str()));
        let servers: Vec<String> = self.mcp_servers.keys().map(off).collect();
        format!("mcp_servers={{{}}}", servers.join(","))
    }

    fn provider(&self) -> Option<&ModelProvider> {
        self.model_providers.get(self.model_provider.as_ref()?)
    }
}
