//! Layered settings that know their origin.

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

pub use keys::{KEYS, Key};
pub use layers::Origin;
pub use provider::{Effort, ProviderName};
pub use settings::*;

use crate::environment::Environment;
use crate::error::{Error, Notice, Result};
use layers::Assignment;
use value::Raw;

pub const REPOSITORY_FILE: &str = ".git-review.toml";

#[derive(Clone, Debug)]
pub struct Config {
    pub settings: Settings,
    pub notices: Vec<Notice>,
    origins: BTreeMap<&'static str, Origin>,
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

pub struct Sources<'a> {
    /// Also finds the user's file.
    pub env: &'a Environment,
    /// From the user's copy, or from the base.
    pub repository_file: Option<&'a [u8]>,
    /// The user's copy of that file. Even where the base judges, it can switch `local_only` on.
    pub checkout_file: Option<&'a [u8]>,
    pub repository_root: Option<&'a Path>,
    /// Weakest first.
    pub git: &'a [GitSetting],
    pub flags: &'a [Flag],
}

impl Config {
    pub fn load(sources: &Sources) -> Result<Self> {
        let (config, error) = Self::salvage(sources);
        error.map_or(Ok(config), Err)
    }

    /// Every setting that can be read, and the first error among the others.
    pub fn salvage(sources: &Sources) -> (Self, Option<Error>) {
        let mut config =
            Self { settings: Settings::default(), notices: Vec::new(), origins: BTreeMap::new() };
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

    fn assign(&mut self, assignment: Assignment, sources: &Sources) -> Result<()> {
        let Assignment { name, value, origin } = assignment;
        let Some((key, member)) = keys::find(&name) else {
            self.notices.push(unknown(&name, &origin));
            return Ok(());
        };
        if matches!(origin, Origin::RepositoryFile { .. })
            && let Some(reason) = key.trust.refusal(&value, sources.repository_root)
        {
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
        let was_local_only = self.settings.local_only;
        key.set(&mut self.settings, &value, sources)
            .ok_or_else(|| bad_value(key, &value, &origin))?;
        let previous = self.origins.insert(key.name, origin.clone());
        if was_local_only
            && !self.settings.local_only
            && let Some(asked @ Origin::RepositoryFile { .. }) = previous
        {
            let message = format!("{asked} asks for `local_only`, but {origin} switches it off");
            self.notices.push(Notice::new("local_only_overridden", message));
        }
        Ok(())
    }
}

fn unknown(name: &str, origin: &Origin) -> Notice {
    let nearest = keys::nearest(name);
    let message = match origin {
        Origin::Variable(_) => {
            format!("{origin} is not a setting; did you mean {}?", nearest.variable())
        }
        Origin::Git { .. } => {
            format!("{origin} is not a setting; did you mean `{}`?", nearest.git_name())
        }
        _ => format!("{origin}: `{name}` is not a setting; did you mean `{}`?", nearest.name),
    };
    Notice::new("unknown_setting", message)
}

fn bad_value(key: &Key, value: &Raw, origin: &Origin) -> Error {
    let given = if key.is_private() { "that value".to_owned() } else { value.to_string() };
    Error::new("bad_setting", format!("{origin}: `{}` cannot be {given}", key.name))
        .hint(format!("it takes {}", key.takes()))
}
