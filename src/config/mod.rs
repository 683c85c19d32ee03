//! Layered settings that know their origin.

mod edit;
mod keys;
mod layers;
mod ownership;
mod provider;
mod settings;
#[cfg(test)]
mod tests;
mod trust;
mod value;

use std::collections::BTreeMap;
use std::path::Path;

pub use edit::{SettingEdit, SettingsFile, providers_own};
pub use keys::{KEYS, Key};
pub use layers::{Origin, VARIABLE_PREFIX};
pub use provider::{Effort, ProviderName};
pub use settings::*;

use crate::environment::Environment;
use crate::error::{Error, Notice, Result};
use layers::GivenSetting;
use value::Raw;

pub const REPOSITORY_FILE: &str = ".git-review.toml";

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub settings: Settings,
    pub notices: Vec<Notice>,
    origins: BTreeMap<&'static str, Origin>,
    /// How many patterns at the start of `exclude` are the repository's.
    repository_exclusions: usize,
}

/// One `review.*` entry of git's configuration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GitSetting {
    /// Such as `review.hook.onincomplete`.
    pub key: String,
    pub value: String,
    /// The file or scope that holds it, for people.
    pub origin: String,
}

/// A command-line flag that stands for a setting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flag {
    pub name: &'static str,
    pub key: &'static str,
    pub value: String,
}

pub struct SettingsSources<'a> {
    /// Also finds the user's file.
    pub env: &'a Environment,
    /// From the user's copy, or from the base.
    pub repository_file: Option<&'a [u8]>,
    /// The user's copy of that file. Even when the base's copy is used, it can switch `local_only` on.
    pub checkout_file: Option<&'a [u8]>,
    pub repository_root: Option<&'a Path>,
    /// Weakest first.
    pub git: &'a [GitSetting],
    pub flags: &'a [Flag],
}

impl Config {
    pub fn load(sources: &SettingsSources) -> Result<Self> {
        let (config, error) = Self::salvage(sources);
        error.map_or(Ok(config), Err)
    }

    /// Every setting that can be read, and the first error among the others.
    pub fn salvage(sources: &SettingsSources) -> (Self, Option<Error>) {
        let mut config = Self::default();
        let mut errors = Vec::new();
        let readable = |layer: Result<_>| layer.map_err(|error| errors.push(error)).ok();
        let assignments =
            layers::read(sources).into_iter().filter_map(readable).flatten().collect();
        for assignment in ownership::without_other_providers(assignments) {
            errors.extend(config.assign(assignment, sources).err());
        }
        (config, errors.into_iter().next())
    }

    /// Where the value of the setting `name` came from.
    pub fn origin(&self, name: &str) -> &Origin {
        self.origins.get(name).unwrap_or(&Origin::Default)
    }

    /// Whether the value of the setting `name` came from a `GIT_REVIEW_` variable.
    pub fn is_from_variable(&self, name: &str) -> bool {
        matches!(self.origin(name), Origin::Variable(_))
    }

    /// Whether it came from any of the user's own layers.
    pub fn is_from_user(&self, name: &str) -> bool {
        !matches!(self.origin(name), Origin::Default | Origin::RepositoryFile { .. })
    }

    fn assign(&mut self, assignment: GivenSetting, sources: &SettingsSources) -> Result<()> {
        let GivenSetting { name, value, origin } = assignment;
        let found = keys::find(&name);
        if !matches!(found, Some((_, None)))
            && let Some(safeguard) = keys::intended_safeguard(&name)
        {
            return Err(misspelt_safeguard(&name, safeguard, &origin));
        }
        let Some((key, member)) = found else {
            let message = unknown(&name, keys::nearest(&name), &origin);
            self.notices.push(Notice::new("unknown_setting", message));
            return Ok(());
        };
        let is_repositorys = matches!(origin, Origin::RepositoryFile { .. });
        if is_repositorys && let Some(reason) = self.refusal(key, &value, sources.repository_root) {
            let message = format!("{origin}: `{}` is ignored, since {reason}", key.name);
            self.notices.push(Notice::new("setting_ignored", message));
            return Ok(());
        }
        if let Some(warning) = member.and_then(|member| keys::unknown_member(key, member)) {
            self.notices.push(Notice::new("unknown_setting", format!("{origin}: {warning}")));
            return Ok(());
        }
        let value = match member {
            Some(member) => value.as_member(member),
            None => value,
        };
        let before = self.settings.clone();
        key.set(&mut self.settings, &value, sources).ok_or_else(|| {
            let error = bad_value(key, &value);
            Error { message: format!("{origin}: {error}"), ..error }
        })?;
        if key.name == "exclude" {
            self.add_up_exclusions(&before.exclude, is_repositorys);
        }
        if is_repositorys {
            let named = &self.settings.named_models() - &before.named_models();
            self.settings.repository_models.extend(named);
        } else if let Some(name) = value.text() {
            self.settings.repository_models.remove(name);
        }
        let previous = self.origins.insert(key.name, origin.clone());
        if before.local_only
            && !self.settings.local_only
            && let Some(asked @ Origin::RepositoryFile { .. }) = previous
        {
            let message = format!("{asked} asks for `local_only`, but {origin} switches it off");
            self.notices.push(Notice::new("local_only_overridden", message));
        }
        Ok(())
    }

    /// Why the repository's file may not give this value, if so.
    fn refusal(&self, key: &Key, value: &Raw, root: Option<&Path>) -> Option<String> {
        key.trust.refusal(value, &key.toml(&self.settings).unwrap_or_default(), root)
    }

    /// Joins the list that was just assigned to the `earlier` one. An empty list of the user's
    /// drops the user's earlier patterns, and nothing drops the repository's.
    fn add_up_exclusions(&mut self, earlier: &[String], is_repositorys: bool) {
        let added = &self.settings.exclude[..];
        let (repositorys, users) = earlier.split_at(self.repository_exclusions);
        self.settings.exclude = if is_repositorys {
            self.repository_exclusions += added.len();
            [repositorys, added, users].concat()
        } else if added.is_empty() {
            repositorys.to_vec()
        } else {
            [earlier, added].concat()
        };
    }
}

fn unknown(name: &str, meant: &Key, origin: &Origin) -> String {
    match origin {
        Origin::Variable(_) => {
            format!("{origin} is not a setting; did you mean {}?", meant.variable())
        }
        Origin::Git { .. } => {
            format!("{origin} is not a setting; did you mean `{}`?", meant.git_name())
        }
        _ => format!("{origin}: `{name}` is not a setting; did you mean `{}`?", meant.name),
    }
}

fn misspelt_safeguard(name: &str, meant: &Key, origin: &Origin) -> Error {
    let is_in_file = matches!(origin, Origin::UserFile { .. } | Origin::RepositoryFile { .. });
    let remedy = if is_in_file && name.contains('.') {
        format!("write `{} = ...` above the file's first [heading]", meant.name)
    } else {
        "correct it or remove it".to_owned()
    };
    Error::new("bad_setting", unknown(name, meant, origin))
        .hint(format!("{remedy}; until then no code is sent to a model"))
}

fn bad_value(key: &Key, value: &Raw) -> Error {
    let given = if key.is_private() { "that value".to_owned() } else { value.to_string() };
    Error::new("bad_setting", format!("`{}` cannot be {given}", key.name))
        .hint(format!("it takes {}", key.takes()))
}
