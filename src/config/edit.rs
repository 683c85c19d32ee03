//! Changes one setting in a file, and leaves its comments and everything else as they are.

use std::fs::{self, OpenOptions, Permissions};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use toml_edit::{Document, DocumentMut, Item, Table, TableLike, TomlError, Value};

use super::layers::{self, unprefixed};
use super::value::{self, Raw, Value as _, squashed};
use super::{
    Config, Key, ProviderName, REPOSITORY_FILE, Settings, SettingsSources, bad_value, keys,
    ownership,
};
use crate::environment::Environment;
use crate::error::{Error, Result};

/// The settings that were written for one provider, and must not go to the next.
pub fn providers_own() -> impl Iterator<Item = &'static str> {
    ownership::ACCESS.iter().chain(ownership::MODELS).copied()
}

pub struct SettingsFile {
    pub path: PathBuf,
    /// The top of the work tree, if this is the repository's file.
    root: Option<PathBuf>,
}

impl SettingsFile {
    pub fn of_user(env: &Environment) -> Result<Self> {
        let path = layers::user_file(env).ok_or_else(|| {
            Error::new("no_home", "there is no folder for your settings")
                .hint("set HOME or XDG_CONFIG_HOME")
        })?;
        Ok(Self { path, root: None })
    }

    pub fn of_repository(work_dir: Option<&Path>) -> Result<Self> {
        let root = work_dir.ok_or_else(|| {
            Error::new("no_work_tree", format!("there is no work tree to hold {REPOSITORY_FILE}"))
                .hint("run this in a checkout, or without --shared")
        })?;
        let path = root.join(REPOSITORY_FILE);
        // A link may have come with the clone, and lead to any file of the user's.
        if path.is_symlink() {
            return Err(Error::new("link_outside", format!("{REPOSITORY_FILE} is a link"))
                .hint("make it an ordinary file, or edit it by hand"));
        }
        Ok(Self { path, root: Some(root.to_owned()) })
    }

    /// Lets nobody else read the file, which is about to hold a credential.
    pub fn make_private(&self) -> Result<()> {
        let restrict = || {
            fs::create_dir_all(self.path.parent().unwrap_or(&self.path))?;
            let file = OpenOptions::new().create(true).append(true).mode(0o600).open(&self.path)?;
            file.set_permissions(Permissions::from_mode(0o600))
        };
        restrict().map_err(|cause| {
            Error::new("cannot_write", format!("cannot write {}: {cause}", self.path.display()))
                .hint("nothing was changed; check its permissions")
        })
    }
}

/// A checked change to one setting.
#[derive(Clone)]
pub enum SettingEdit {
    Set {
        key: &'static Key,
        typed: Raw,
        toml: Value,
    },
    /// The name need not be a setting's, so that a misspelt line can be removed.
    Unset {
        name: String,
    },
    /// Turns the key, the address and the models into comments.
    ForgetProvider,
}

pub struct Edited {
    pub text: String,
    /// The settings of the earlier provider, which are now comments.
    pub commented_out: Vec<&'static str>,
}

impl SettingEdit {
    /// Several `words` are the items of a list.
    pub fn set(name: &str, words: &[&str], file: &SettingsFile, env: &Environment) -> Result<Self> {
        let name = unprefixed(name);
        let (key, member) = known(name)?;
        let typed = match (words, member) {
            ([word], Some(member)) => Raw::Text((*word).to_owned()).as_member(member),
            ([word], None) => layers::typed(name, word),
            _ if key.is_list() => Raw::List(words.iter().map(|&it| Raw::Text(it.into())).collect()),
            _ => {
                return Err(Error::new("usage", format!("`{name}` takes one value"))
                    .hint("put a value that has spaces in quotes"));
            }
        };
        let mut alone = Settings::default();
        key.set(&mut alone, &typed, &only(env)).ok_or_else(|| bad_value(key, &typed))?;
        if let Some(root) = &file.root
            // Each user has a limit of their own, which a lower one is compared with later.
            && let Some(reason) = key.trust.refusal(&typed, "inf", Some(root))
        {
            let message = format!("`{}` cannot be shared, since {reason}", key.name);
            return Err(Error::new("bad_setting", message).hint("run it again without --shared"));
        }
        let toml = key.toml(&alone).and_then(|toml| toml.parse().ok()).ok_or_else(|| {
            Error::new("usage", format!("the value for `{name}` is empty"))
                .hint(format!("to remove the setting, run `git review config unset {name}`"))
        })?;
        // A folder is written as it was typed, so that `~/notes` and `notes` keep their meaning.
        let toml = match typed.text() {
            Some(folder) if key.is_folder() => Value::from(folder),
            _ => toml,
        };
        Ok(Self::Set { key, typed, toml })
    }

    /// Sets `key` to the value that it has in `config`. `None` if it has none.
    pub fn copy(key: &'static Key, config: &Config) -> Option<Self> {
        let toml = key.toml(&config.settings)?;
        let typed = layers::from_toml(&toml)?;
        Some(Self::Set { key, typed, toml: toml.parse().ok()? })
    }

    pub fn unset(name: &str) -> Self {
        Self::Unset { name: unprefixed(name).to_owned() }
    }

    /// The setting that it changes, or why its name is not one.
    pub fn key(&self) -> Result<&'static Key> {
        match self {
            Self::Set { key, .. } => Ok(key),
            Self::Unset { name } => known(name).map(|(key, _)| key),
            Self::ForgetProvider => known("provider").map(|(key, _)| key),
        }
    }

    pub fn writes_credential(&self) -> bool {
        matches!(self, Self::Set { key, .. } if key.is_private())
    }

    /// The settings that these edits alone amount to.
    pub fn preview(edits: &[Self], env: &Environment) -> Settings {
        let mut settings = Settings::default();
        for edit in edits {
            if let Self::Set { key, typed, .. } = edit {
                key.set(&mut settings, typed, &only(env));
            }
        }
        settings
    }

    pub fn apply(&self, original: &str) -> Result<Edited, TomlError> {
        let mut text = original.replace("\r\n", "\n");
        let mut commented_out = Vec::new();
        let forgets_provider = match self {
            Self::Set { key, typed, .. } if key.name == "provider" => {
                names_another_provider(&text, typed)?
            }
            _ => matches!(self, Self::ForgetProvider),
        };
        if forgets_provider {
            for name in providers_own() {
                let without = take_out(&text, name, Removal::CommentOut)?;
                if without != text {
                    commented_out.push(name);
                }
                text = without;
            }
        }
        match self {
            Self::ForgetProvider => {}
            Self::Unset { name } => text = take_out(&text, name, Removal::Delete)?,
            Self::Set { key, toml, .. } => match toml.as_inline_table() {
                None => text = put(&text, key.name, toml.clone())?,
                Some(members) => {
                    for (member, value) in members {
                        text = put(&text, &format!("{}.{member}", key.name), value.clone())?;
                    }
                }
            },
        }
        if original.contains("\r\n") {
            text = text.replace('\n', "\r\n");
        }
        Ok(Edited { text, commented_out })
    }
}

fn known(name: &str) -> Result<(&'static Key, Option<&str>)> {
    let refuse = |message| {
        Error::new("unknown_setting", message).hint("`git review config` lists the settings")
    };
    match keys::find(name) {
        Some((key, None)) => Ok((key, None)),
        Some((key, Some(member))) if keys::intended_safeguard(name).is_none() => {
            keys::unknown_member(key, member).map(refuse).map_or(Ok((key, Some(member))), Err)
        }
        _ => {
            let meant = keys::intended_safeguard(name).unwrap_or_else(|| keys::nearest(name));
            Err(refuse(format!("`{name}` is not a setting; did you mean `{}`?", meant.name)))
        }
    }
}

fn only(env: &Environment) -> SettingsSources<'_> {
    SettingsSources {
        env,
        repository_file: None,
        checkout_file: None,
        repository_root: None,
        git: &[],
        flags: &[],
    }
}

/// One `name = value` of a file.
struct Line<'a> {
    /// The keys that lead to it, its own last.
    path: Vec<String>,
    value: &'a Value,
    is_inline: bool,
}

/// Those that give the setting `name` in any spelling, or a member of it.
fn lines_for<'a>(root: &'a Table, name: &str) -> Vec<Line<'a>> {
    let mut found = Vec::new();
    let mut tables: Vec<(Vec<String>, &dyn TableLike, bool)> = vec![(Vec::new(), root, false)];
    while let Some((prefix, table, is_inline)) = tables.pop() {
        for (key, item) in table.iter() {
            let path = [&prefix[..], &[key.to_owned()]].concat();
            if let Some(value) = item.as_value()
                && is_named(unprefixed(&path.join(".")), name)
            {
                found.push(Line { path, value, is_inline });
            } else if let Some(inner) = item.as_table_like() {
                tables.push((path, inner, item.is_inline_table()));
            }
        }
    }
    found.sort_by_key(|line| line.value.span().map(|span| span.start));
    found
}

fn is_named(written: &str, name: &str) -> bool {
    match (keys::find(written), keys::find(name)) {
        (Some((one, Some(written))), Some((other, Some(wanted)))) if one.name == other.name => {
            if one.name == "categories" && value::category(wanted).is_some() {
                value::category(written) == value::category(wanted)
            } else {
                written.eq_ignore_ascii_case(wanted)
            }
        }
        (Some((one, _)), Some((other, None))) => one.name == other.name,
        _ => squashed(written) == squashed(name),
    }
}

fn names_another_provider(text: &str, new: &Raw) -> Result<bool, TomlError> {
    let document = Document::parse(text)?;
    let old = lines_for(document.as_table(), "provider").pop().and_then(|it| it.value.as_str());
    let old = old.and_then(|name| ProviderName::parse(&Raw::Text(name.to_owned())));
    let is_real = |name| !matches!(name, None | Some(ProviderName::Auto | ProviderName::None));
    Ok(is_real(old) && old != ProviderName::parse(new))
}

/// The table that holds the last key of `path`. Missing tables are made.
fn table_of<'a>(document: &'a mut DocumentMut, path: &[String]) -> &'a mut dyn TableLike {
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for key in &path[..path.len() - 1] {
        if !table.get(key).is_some_and(Item::is_table_like) {
            table.insert(key, toml_edit::table());
        }
        table = table.get_mut(key).and_then(Item::as_table_like_mut).expect("it was just made");
    }
    table
}

fn put(text: &str, name: &str, mut value: Value) -> Result<String, TomlError> {
    let document = Document::parse(text)?;
    let existing = lines_for(document.as_table(), name).pop().map(|line| line.path);
    let path = existing.unwrap_or_else(|| name.splitn(2, '.').map(str::to_owned).collect());
    let mut document = document.into_mut();
    // In a file of nothing but comments, the library would put the new line above them.
    let mut header = String::new();
    if document.is_empty() {
        header.extend(text.lines().map(|line| format!("{line}\n")));
        document = DocumentMut::new();
    }
    let (table, key) = (table_of(&mut document, &path), &path[path.len() - 1]);
    value.decor_mut().clear();
    if let Some(old) = table.get_mut(key).and_then(Item::as_value_mut) {
        *value.decor_mut() = old.decor().clone();
        *old = value;
    } else {
        table.insert(key, Item::Value(value));
    }
    Ok(format!("{header}{document}"))
}

#[derive(Clone, Copy)]
enum Removal {
    Delete,
    CommentOut,
}

/// Works on the text where it can, as the library removes a key with the comments above it.
fn take_out(text: &str, name: &str, removal: Removal) -> Result<String, TomlError> {
    let mut text = text.to_owned();
    loop {
        let document = Document::parse(text.clone())?;
        let Some(Line { path, value, is_inline }) = lines_for(document.as_table(), name).pop()
        else {
            return Ok(text);
        };
        let (Some(span), false) = (value.span(), is_inline) else {
            let mut document = document.into_mut();
            table_of(&mut document, &path).remove(&path[path.len() - 1]);
            text = document.to_string();
            continue;
        };
        let start = text[..span.start].rfind('\n').map_or(0, |at| at + 1);
        let end = text[span.end..].find('\n').map_or(text.len(), |at| span.end + at + 1);
        let left = match removal {
            Removal::Delete => text[span.end..end].trim_start().to_owned(),
            Removal::CommentOut => text[start..end].lines().map(|it| format!("# {it}\n")).collect(),
        };
        text.replace_range(start..end, &left);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn set(name: &str, words: &[&str]) -> Result<SettingEdit> {
        let env = Environment::new("/work", &[("HOME", "/home/me")]);
        SettingEdit::set(name, words, &SettingsFile::of_user(&env)?, &env)
    }

    #[test]
    fn a_value_is_written_where_the_file_has_it_or_where_it_belongs() {
        for (before, name, word, after) in [
            ("", "hook.timeout", "77", "[hook]\ntimeout = 77\n"),
            ("# Mine", "jobs", "2", "# Mine\njobs = 2\n"),
            ("# Why\nmaxCost = 1 # low\n", "max_cost", "$2", "# Why\nmaxCost = 2 # low\n"),
            ("[review]\r\njobs = 1\r\n", "review.jobs", "2", "[review]\r\njobs = 2\r\n"),
            ("[hook]\n", "localOnly", "yes", "local_only = true\n[hook]\n"),
            ("hook = { timeout = 1 }\n", "hook.timeout", "2", "hook = { timeout = 2 }\n"),
            ("categories.nits = true\n", "categories.nit", "off", "categories.nits = false\n"),
            ("[models]\na = 'x'\n", "models", "{ b = 'y' }", "[models]\na = 'x'\nb = \"y\"\n"),
            ("", "headers.X-List", "a, b", "[headers]\nx-list = \"a, b\"\n"),
            ("", "exclude", "a,*.{b,c}", "exclude = [\"a\", \"*.{b,c}\"]\n"),
            ("", "save_dir", "~/notes", "save_dir = \"~/notes\"\n"),
        ] {
            assert_eq!(set(name, &[word]).unwrap().apply(before).unwrap().text, after);
        }
    }

    #[test]
    fn removing_a_setting_keeps_every_comment() {
        for (before, name, after) in [
            ("# Top\njobs = 1 # why\nbase = 'a'", "jobs", "# Top\n# why\nbase = 'a'"),
            ("exclude = [\n  'a',\n]\njobs = 1\n", "exclude", "jobs = 1\n"),
            ("[models]\na = 'x'\nb = 'y'\n", "models", "[models]\n"),
            ("models = { a = 'x', b = 'y' }\n", "models.a", "models = { b = 'y' }\n"),
            ("[hook]\nlocal_only = true", "hook.local_only", "[hook]\n"),
            ("timeout = 1\n", "hook.timeout", "timeout = 1\n"),
        ] {
            assert_eq!(SettingEdit::unset(name).apply(before).unwrap().text, after);
        }
    }

    #[test]
    fn a_key_is_not_left_beside_another_provider() {
        let before = "provider = 'anthropic'\napi_key = 'k'\njobs = 1\n";
        let choose = |name| set("provider", &[name]).unwrap().apply(before).unwrap();
        assert_eq!(choose("openai").text, "provider = \"openai\"\n# api_key = 'k'\njobs = 1\n");
        assert_eq!(choose("none").commented_out, ["api_key"]);
        assert!(choose("anthropic").commented_out.is_empty());
    }

    #[test]
    fn what_a_review_would_refuse_is_refused() {
        for (name, words) in [
            ("jobs", &["0"][..]),
            ("jobs", &["1", "2"]),
            ("job", &["1"]),
            ("model", &[""]),
            ("categories.securty", &["false"]),
            ("models.local_only", &["true"]),
            ("exclude", &["a", "[b"]),
        ] {
            assert!(set(name, words).is_err_and(|error| error.hint.is_some()), "{name}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(64))]

        #[test]
        fn any_text_stays_one_value(text in "[a-z][\\x00-\\x7fé]{0,20}[a-z]") {
            let written = set("comment_style", &[&text]).unwrap().apply("jobs = 1\n").unwrap().text;
            let table: toml::Table = written.parse().unwrap();
            prop_assert_eq!((table.len(), table["comment_style"].as_str()), (2, Some(&*text)));
        }
    }
}
