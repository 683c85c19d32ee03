//! The shipped reviewers and packs, with a repository's own laid over them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use include_dir::{Dir, include_dir};
use serde::de::DeserializeOwned;

use super::header::{self, invalid, nearest};
use super::{Pack, Reviewer, pack, reviewer};
use crate::change::Snapshot;
use crate::error::{Error, Notice, Result};
use crate::finding::BUILT_IN;

/// Names that reports and settings already use for something else.
const RESERVED: [&str; 7] =
    [BUILT_IN, "auto", "codex", "coordinator", "gemini", "none", "validator"];

static REVIEWERS: BriefKind<Reviewer, reviewer::Header> = BriefKind {
    noun: "reviewer",
    shipped: include_dir!("$CARGO_MANIFEST_DIR/src/briefs/reviewers"),
    keys: reviewer::Header::KEYS,
    build: Reviewer::new,
};

static PACKS: BriefKind<Pack, pack::Header> = BriefKind {
    noun: "pack",
    shipped: include_dir!("$CARGO_MANIFEST_DIR/src/briefs/packs"),
    keys: pack::Header::KEYS,
    build: Pack::new,
};

#[derive(Clone, Debug)]
pub struct Library {
    /// By importance, highest first.
    pub reviewers: Vec<Reviewer>,
    /// By name.
    pub packs: Vec<Pack>,
    pub notices: Vec<Notice>,
}

impl Library {
    pub fn load(policy: &dyn Snapshot) -> Result<Self> {
        let mut notices = Vec::new();
        let mut reviewers = REVIEWERS.load(policy, &mut notices)?;
        reviewers.sort_by_key(|reviewer| Reverse(reviewer.importance));
        let packs = PACKS.load(policy, &mut notices)?;
        Ok(Self { reviewers, packs, notices })
    }

    pub fn reviewer(&self, name: &str) -> Result<&Reviewer> {
        pick(&self.reviewers, |reviewer| &reviewer.name, name, REVIEWERS.noun, "unknown_reviewer")
    }

    pub fn pack(&self, name: &str) -> Result<&Pack> {
        pick(&self.packs, |pack| &pack.name, name, PACKS.noun, "unknown_pack")
    }
}

fn pick<'a, T>(
    all: &'a [T],
    name_of: fn(&T) -> &str,
    name: &str,
    noun: &str,
    code: &'static str,
) -> Result<&'a T> {
    let wanted = name.trim().to_lowercase();
    all.iter().find(|item| name_of(item) == wanted).ok_or_else(|| {
        let names: Vec<&str> = all.iter().map(name_of).collect();
        let guess = nearest(name, names.iter().copied());
        let guess = guess.map(|near| format!("did you mean `{near}`? ")).unwrap_or_default();
        Error::new(code, format!("there is no {noun} named `{name}`"))
            .hint(format!("{guess}the {noun}s are {}", names.join(", ")))
    })
}

/// How files of one kind become values of `T`, by way of their header `H`.
struct BriefKind<T, H> {
    noun: &'static str,
    shipped: Dir<'static>,
    keys: &'static [&'static str],
    build: fn(String, H, String, Option<T>) -> T,
}

impl<T, H: DeserializeOwned> BriefKind<T, H> {
    fn load(&self, policy: &dyn Snapshot, notices: &mut Vec<Notice>) -> Result<Vec<T>> {
        let mut loaded = BTreeMap::new();
        let mut add = |name: String, path: &str, text: &str| -> Result<()> {
            let parsed = header::parse(path, text, self.keys)?;
            notices.extend(parsed.notices);
            let replaced = loaded.remove(&name);
            if replaced.is_some() {
                let message = format!("{path} replaces the built-in `{name}` {}", self.noun);
                notices.push(Notice::new("brief_replaced", message));
            }
            loaded.insert(name.clone(), (self.build)(name, parsed.header, parsed.body, replaced));
            Ok(())
        };
        for file in self.shipped.files() {
            let path = file.path().to_string_lossy();
            if let Some(name) = name_of(&path) {
                add(name, &path, file.contents_utf8().unwrap_or_default())?;
            }
        }
        for (name, path) in self.own_files(policy)? {
            let text = policy.text(&path).ok_or_else(|| {
                invalid(format!("{path} cannot be read as text"))
                    .hint("make it a Markdown file inside the repository, or delete it")
            })?;
            add(name, &path, &text)?;
        }
        Ok(loaded.into_values().collect())
    }

    /// The paths of the repository's own files, by name.
    fn own_files(&self, policy: &dyn Snapshot) -> Result<BTreeMap<String, String>> {
        let folder = format!(".git-review/{}s", self.noun);
        let mut files = BTreeMap::new();
        for file in policy.names_in(&folder) {
            let Some(name) = name_of(&file) else { continue };
            let path = format!("{folder}/{file}");
            let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
            if !is_plain || RESERVED.contains(&name.as_str()) {
                return Err(invalid(format!("{path}: `{name}` cannot name a {}", self.noun)).hint(
                    format!(
                        "rename the file, using letters, digits and `-`, to none of {}",
                        RESERVED.join(", ")
                    ),
                ));
            }
            if let Some(other) = files.insert(name.clone(), path.clone()) {
                return Err(invalid(format!("{other} and {path} both define `{name}`"))
                    .hint("rename or delete one of them"));
            }
        }
        Ok(files)
    }
}

/// `None` for what else may lie in the folder: a README, an editor's backup.
fn name_of(file: &str) -> Option<String> {
    let name = file.to_lowercase().strip_suffix(".md")?.replace(' ', "-");
    (!name.is_empty() && !name.starts_with('.') && name != "readme").then_some(name)
}

#[cfg(test)]
mod tests;
