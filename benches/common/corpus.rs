//! The manifests of real commits.

use serde::Deserialize;

use super::Result;

#[derive(Clone, Deserialize)]
pub struct Case {
    pub id: String,
    /// As `owner/name`.
    pub repo: String,
    pub base: String,
    pub head: String,
}

pub fn clean() -> Result<Vec<Case>> {
    parse(include_str!("../corpus/clean.jsonl"))
}

pub fn parse<T: serde::de::DeserializeOwned>(manifest: &str) -> Result<Vec<T>> {
    manifest.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
}
