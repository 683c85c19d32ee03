//! Reads files, git's configuration, variables and flags into one list of assignments.

use std::fmt;
use std::io::ErrorKind;
use std::path::PathBuf;

use toml::de::{DeTable, DeValue};

use super::value::{Raw, Value};
use super::{GitSetting, REPOSITORY_FILE, SettingsSources, keys};
use crate::change::decode;
use crate::environment::Environment;
use crate::error::{Error, Result};

pub const VARIABLE_PREFIX: &str = "GIT_REVIEW_";
/// Variables with the prefix that steer one run and are no settings.
const OTHER_VARIABLES: [&str; 1] = ["GIT_REVIEW_SKIP"];
const FILE_VERSION: &str = "1";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    Default,
    UserFile { path: PathBuf, line: usize },
    RepositoryFile { line: usize },
    Git { key: String, place: String },
    Variable(String),
    Flag(&'static str),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Default => f.write_str("default"),
            Self::UserFile { path, line } => write!(f, "{}:{line}", path.display()),
            Self::RepositoryFile { line } => write!(f, "{REPOSITORY_FILE}:{line}"),
            Self::Git { key, place } => write!(f, "git config {key} ({place})"),
            Self::Variable(name) => f.write_str(name),
            Self::Flag(name) => f.write_str(name),
        }
    }
}

pub struct GivenSetting {
    /// As it was spelled, without the layer's prefix.
    pub name: String,
    pub value: Raw,
    pub origin: Origin,
}

impl GivenSetting {
    pub fn is_for(&self, setting: &str) -> bool {
        keys::find(&self.name).is_some_and(|(key, _)| key.name == setting)
    }
}

/// Weakest first.
pub fn read(sources: &SettingsSources) -> [Result<Vec<GivenSetting>>; 6] {
    let from_flag = |flag: &super::Flag| GivenSetting {
        name: flag.key.to_owned(),
        value: Raw::Text(flag.value.clone()),
        origin: Origin::Flag(flag.name),
    };
    [
        from_user_file(sources.env),
        sources.repository_file.map_or(Ok(Vec::new()), from_repository_file),
        Ok(sources.checkout_file.map(asking_for_local_only).unwrap_or_default()),
        Ok(from_git(sources.git)),
        Ok(from_variables(sources.env).collect()),
        Ok(sources.flags.iter().map(from_flag).collect()),
    ]
}

pub fn user_file(env: &Environment) -> Option<PathBuf> {
    Some(env.config_dir()?.join("config.toml"))
}

fn from_user_file(env: &Environment) -> Result<Vec<GivenSetting>> {
    let Some(path) = user_file(env) else { return Ok(Vec::new()) };
    match std::fs::read(&path) {
        Ok(bytes) => from_file(bytes, &|line| Origin::UserFile { path: path.clone(), line }),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(Vec::new())
        }
        Err(error) => {
            Err(Error::new("bad_setting", format!("cannot read {}: {error}", path.display()))
                .hint("make it a file that you can read, or remove it"))
        }
    }
}

fn from_repository_file(bytes: &[u8]) -> Result<Vec<GivenSetting>> {
    from_file(bytes.to_vec(), &|line| Origin::RepositoryFile { line })
}

/// The lines that switch `local_only` on, or try to. A file that is not valid TOML is read line by
/// line, since a fault elsewhere in it must not let code leave.
fn asking_for_local_only(bytes: &[u8]) -> Vec<GivenSetting> {
    let mut all = from_repository_file(bytes).unwrap_or_else(|_| {
        let text = decode(bytes.to_vec(), true).unwrap_or_default();
        let alone = |(line, text): (usize, &str)| {
            from_file(text.into(), &|_| Origin::RepositoryFile { line }).unwrap_or_default()
        };
        (1..).zip(text.lines()).flat_map(alone).collect()
    });
    all.retain(|it| {
        keys::intended_safeguard(&it.name).is_some_and(|key| key.name == "local_only")
            && bool::parse(&it.value) != Some(false)
    });
    all
}

fn from_file(bytes: Vec<u8>, at_line: &dyn Fn(usize) -> Origin) -> Result<Vec<GivenSetting>> {
    let text = decode(bytes, true).unwrap_or_default();
    let at = |offset| at_line(1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count());
    // The line itself is not shown, since it may hold a key.
    let table = DeTable::parse(&text).map_err(|error| {
        let origin = at(error.span().map_or(0, |span| span.start));
        Error::new("bad_setting", format!("{origin}: not valid TOML: {}", error.message()))
            .hint("write each setting as `name = value`, with text in straight quotes")
    })?;
    let mut entries = Vec::new();
    flatten(table.get_ref(), "", &mut entries);
    entries.sort_by_key(|(offset, ..)| *offset);
    let mut assignments = Vec::new();
    for (offset, name, value) in entries {
        let origin = at(offset);
        if name != "version" {
            assignments.push(GivenSetting { name: unprefixed(&name).to_owned(), value, origin });
        } else if value.to_string().trim_matches('"') != FILE_VERSION {
            let message = format!("{origin}: settings of version {value} cannot be read");
            return Err(Error::new("bad_setting", message)
                .hint(format!("upgrade git-review, or write `version = {FILE_VERSION}`")));
        }
    }
    Ok(assignments)
}

/// A `[review]` heading, as in git's configuration, changes nothing.
pub fn unprefixed(name: &str) -> &str {
    name.strip_prefix("review.").unwrap_or(name)
}

/// Gives each value its dotted name and the offset of that name.
fn flatten(table: &DeTable, prefix: &str, entries: &mut Vec<(usize, String, Raw)>) {
    for (key, value) in table {
        let name = format!("{prefix}{}", key.get_ref());
        match value.get_ref() {
            DeValue::Table(inner) => flatten(inner, &format!("{name}."), entries),
            other => entries.push((key.span().start, name.clone(), raw(other))),
        }
        // No setting takes a `[[heading]]`, but the names beneath one must still be looked at.
        let items = value.get_ref().as_array().into_iter().flat_map(|items| items.iter());
        for inner in items.filter_map(|item| item.get_ref().as_table()) {
            flatten(inner, &format!("{name}."), entries);
        }
    }
}

fn raw(value: &DeValue) -> Raw {
    match value {
        DeValue::String(text) => Raw::Text(text.to_string()),
        DeValue::Integer(number) => Raw::Literal(number.to_string()),
        DeValue::Float(number) => Raw::Literal(number.to_string()),
        DeValue::Boolean(switch) => Raw::Literal(switch.to_string()),
        DeValue::Datetime(date) => Raw::Literal(date.to_string()),
        DeValue::Array(items) => Raw::List(items.iter().map(|item| raw(item.get_ref())).collect()),
        DeValue::Table(_) => Raw::Literal("a table".into()),
    }
}

/// A list's key may be given many times; as elsewhere in git, an empty value starts it again.
/// The values of `exclude` stay apart, as they are added up with those of the other layers.
fn from_git(settings: &[GitSetting]) -> Vec<GivenSetting> {
    let mut assignments: Vec<GivenSetting> = Vec::new();
    for setting in settings {
        let name = setting.key.split_once('.').map_or("", |(_, name)| name).to_owned();
        // `review.<url>.*` belongs to Gerrit's `repo` tool.
        if name.contains([':', '/']) {
            continue;
        }
        let mut value = typed(&name, &setting.value);
        if keys::find(&name).is_some_and(|(key, _)| key.is_list() && key.name != "exclude") {
            let earlier = assignments.iter().rfind(|earlier| earlier.name == name);
            let mut items = match earlier.map(|earlier| &earlier.value) {
                Some(Raw::List(items)) if !setting.value.is_empty() => items.clone(),
                _ => Vec::new(),
            };
            match value {
                Raw::List(several) => items.extend(several),
                one => items.push(one),
            }
            value = Raw::List(items);
        }
        let origin = Origin::Git { key: setting.key.clone(), place: setting.origin.clone() };
        assignments.push(GivenSetting { name, value, origin });
    }
    assignments
}

fn from_variables(env: &Environment) -> impl Iterator<Item = GivenSetting> {
    env.vars().filter_map(|(variable, value)| {
        let name = variable.strip_prefix(VARIABLE_PREFIX)?.to_ascii_lowercase().replace('_', "-");
        (!value.is_empty() && !OTHER_VARIABLES.contains(&variable)).then(|| GivenSetting {
            value: typed(&name, value),
            name,
            origin: Origin::Variable(variable.to_owned()),
        })
    })
}

/// Outside a file too, a list or a table may be written in TOML, as `config` and hints show it.
pub fn typed(name: &str, text: &str) -> Raw {
    match (keys::find(name), from_toml(text)) {
        // The items must be text, since `[12]` is a glob.
        (Some((key, None)), Some(list @ Raw::List(_)))
            if key.is_list() && list.items().is_some() =>
        {
            list
        }
        (Some((key, None)), Some(table @ Raw::Table(_))) if key.is_table() => table,
        _ => Raw::Text(text.to_owned()),
    }
}

pub fn from_toml(text: &str) -> Option<Raw> {
    Some(match DeValue::parse(text.trim()).ok()?.get_ref() {
        DeValue::Table(table) => {
            let members = table.iter().map(|(name, it)| (name.to_string(), raw(it.get_ref())));
            Raw::Table(members.collect())
        }
        other => raw(other),
    })
}
