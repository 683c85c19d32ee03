//! Reads each type of setting from what was typed, and writes it back as TOML.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use clap::ValueEnum;

use super::{BarLevel, Effort, OnIncomplete, PackChoice, ProviderName, SaveNotes, Tone};
use crate::finding::{Category, FailOn};

/// Far above any real limit, and low enough that deadlines and sizes cannot overflow.
const LARGEST_COUNT: u64 = 1_000_000_000_000;

/// A value before its type is known.
#[derive(Clone, Debug, PartialEq)]
pub enum Raw {
    /// A TOML string, or anything from git, a variable or a flag.
    Text(String),
    /// A TOML number, boolean or date.
    Literal(String),
    List(Vec<Raw>),
    /// Members by name. Every layer but a file can also give them as text: `a=1,b=2`.
    Table(Vec<(String, Raw)>),
}

impl Raw {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text.trim()),
            Self::Literal(_) | Self::List(_) | Self::Table(_) => None,
        }
    }

    pub fn scalar(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Literal(text) => Some(text.trim()),
            Self::List(_) | Self::Table(_) => None,
        }
    }

    /// One value counts as a list of one, and an empty one as an empty list.
    pub fn items(&self) -> Option<Vec<&str>> {
        let items: Vec<&str> = match self {
            Self::List(items) => items.iter().map(Self::text).collect::<Option<_>>()?,
            single => vec![single.text()?],
        };
        Some(items.into_iter().filter(|item| !item.is_empty()).collect())
    }

    /// The items, each split again at commas, except those inside a glob's braces.
    pub fn words(&self) -> Option<Vec<&str>> {
        let mut depth = 0_i32;
        let mut separates = move |c: char| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            c == ',' && depth <= 0
        };
        let mut words = Vec::new();
        for item in self.items()? {
            words.extend(item.split(&mut separates).map(str::trim).filter(|word| !word.is_empty()));
        }
        Some(words)
    }

    /// A table whose only member has this value.
    pub fn as_member(&self, member: &str) -> Self {
        Self::Table(vec![(member.to_owned(), self.clone())])
    }

    pub fn members(&self) -> Option<Vec<(&str, Self)>> {
        if let Self::Table(members) = self {
            return Some(members.iter().map(|(name, it)| (name.as_str(), it.clone())).collect());
        }
        let pairs = self.words()?.into_iter().map(|word| word.split_once('='));
        pairs
            .map(|pair| pair.map(|(name, value)| (name.trim(), Self::Text(value.into()))))
            .collect()
    }
}

impl fmt::Display for Raw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Literal(text) => f.write_str(text),
            Self::List(items) => write!(f, "[{}]", joined(items.iter().map(Self::to_string))),
            Self::Table(members) => {
                let members = members.iter().map(|(name, value)| format!("{name} = {value}"));
                write!(f, "{{ {} }}", joined(members))
            }
        }
    }
}

/// A field of [`super::Settings`].
pub trait Field {
    /// `None` if `raw` is no value of this type.
    fn set(&mut self, raw: &Raw) -> Option<()>;
    /// As TOML, or `None` when unset.
    fn show(&self) -> Option<String>;
    /// What may be typed, for people.
    fn takes(&self) -> String;
}

/// A type whose whole value is replaced by each layer.
pub trait Value: Sized {
    fn parse(raw: &Raw) -> Option<Self>;
    fn toml(&self) -> Option<String>;
    fn described() -> String;
}

impl<T: Value> Field for T {
    fn set(&mut self, raw: &Raw) -> Option<()> {
        T::parse(raw).map(|value| *self = value)
    }

    fn show(&self) -> Option<String> {
        self.toml()
    }

    fn takes(&self) -> String {
        T::described()
    }
}

/// An empty string unsets what a weaker layer set.
impl<T: Value> Value for Option<T> {
    fn parse(raw: &Raw) -> Option<Self> {
        if raw.text() == Some("") { Some(None) } else { T::parse(raw).map(Some) }
    }

    fn toml(&self) -> Option<String> {
        self.as_ref()?.toml()
    }

    fn described() -> String {
        T::described()
    }
}

macro_rules! values {
    ($($type:ty: $described:expr, $parse:expr, $toml:expr;)*) => {$(
        impl Value for $type {
            fn parse(raw: &Raw) -> Option<Self> {
                let parse: fn(&Raw) -> Option<Self> = $parse;
                parse(raw)
            }

            fn toml(&self) -> Option<String> {
                let toml: fn(&Self) -> String = $toml;
                Some(toml(self))
            }

            fn described() -> String {
                $described.into()
            }
        }
    )*};
}

values! {
    bool: "`true` or `false`", switch, bool::to_string;
    u8: "a number from 0 to 100", percent, u8::to_string;
    u64: "a whole number above 0", count, u64::to_string;
    usize: "a whole number above 0", |raw| count(raw)?.try_into().ok(), usize::to_string;
    f64: "a number such as 2.5", amount, f64::to_string;
    String: "text", |raw| raw.text().map(str::to_owned), quoted;
    PathBuf: "a folder", |raw| raw.text().map(PathBuf::from), |path| quoted(&path.display());
    Vec<String>: "a list", |raw| raw.items().map(owned), |items| list(items);
    PackChoice: "`auto`, `none` or a list of packs", packs, show_packs;
    ProviderName: choices::<Self>(), choice, show_choice;
    Effort: choices::<Self>(), choice, show_choice;
    FailOn: choices::<Self>(), choice, show_choice;
    BarLevel: choices::<Self>(), choice, show_choice;
    OnIncomplete: choices::<Self>(), choice, show_choice;
    Tone: choices::<Self>(), choice, show_choice;
    SaveNotes: choices::<Self>(), choice, show_choice;
}

/// Tables are merged member by member.
impl Field for BTreeMap<String, String> {
    fn set(&mut self, raw: &Raw) -> Option<()> {
        for (name, value) in raw.members()? {
            let name = name.to_ascii_lowercase();
            match value.scalar()? {
                "" => self.remove(&name),
                text => self.insert(name, text.to_owned()),
            };
        }
        Some(())
    }

    fn show(&self) -> Option<String> {
        let member = |(name, text)| format!("{} = {}", toml_edit::Key::new(name), quoted(text));
        table(self.iter().map(member))
    }

    fn takes(&self) -> String {
        "a table, such as `{ security = \"MODEL\" }`".into()
    }
}

impl Field for BTreeMap<Category, bool> {
    fn set(&mut self, raw: &Raw) -> Option<()> {
        for (name, wanted) in raw.members()? {
            self.insert(category(name)?, switch(&wanted)?);
        }
        Some(())
    }

    fn show(&self) -> Option<String> {
        table(self.iter().map(|(category, wanted)| format!("{category} = {wanted}")))
    }

    fn takes(&self) -> String {
        "a table, such as `{ nit = false }`".into()
    }
}

/// In the singular or the plural.
pub fn category(name: &str) -> Option<Category> {
    let spellings = [name, name.trim_end_matches(['s', 'S']), &format!("{name}s")];
    spellings.iter().find_map(|name| name.parse().ok())
}

/// A name without its letter case and punctuation, so that `baseUrl` is `base_url`.
pub fn squashed(name: &str) -> String {
    name.chars().filter(|c| !"_-. ".contains(*c)).flat_map(char::to_lowercase).collect()
}

fn switch(raw: &Raw) -> Option<bool> {
    match raw.scalar()?.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" | "" => Some(false),
        _ => None,
    }
}

fn count(raw: &Raw) -> Option<u64> {
    let number = raw.scalar()?.replace('_', "");
    let number: u64 = number.strip_suffix(".0").unwrap_or(&number).parse().ok()?;
    (number > 0).then_some(number.min(LARGEST_COUNT))
}

fn percent(raw: &Raw) -> Option<u8> {
    raw.scalar()?.trim_end_matches('%').parse().ok().filter(|number| *number <= 100)
}

fn amount(raw: &Raw) -> Option<f64> {
    let amount: f64 = raw.scalar()?.trim_start_matches('$').parse().ok()?;
    (amount.is_finite() && amount >= 0.0).then_some(amount)
}

fn packs(raw: &Raw) -> Option<PackChoice> {
    let names: Vec<String> = raw.words()?.into_iter().map(str::to_ascii_lowercase).collect();
    Some(match names.as_slice() {
        [only] if only == "auto" => PackChoice::Auto,
        [only] if only == "none" => PackChoice::Named(Vec::new()),
        _ => PackChoice::Named(names),
    })
}

fn show_packs(choice: &PackChoice) -> String {
    match choice {
        PackChoice::Auto => quoted(&"auto"),
        PackChoice::Named(names) if names.is_empty() => quoted(&"none"),
        PackChoice::Named(names) => list(names),
    }
}

fn choice<T: ValueEnum>(raw: &Raw) -> Option<T> {
    let typed = squashed(raw.text()?);
    T::value_variants().iter().find(|variant| squashed(&name_of(*variant)) == typed).cloned()
}

fn show_choice<T: ValueEnum>(choice: &T) -> String {
    quoted(&name_of(choice))
}

fn choices<T: ValueEnum>() -> String {
    let names = T::value_variants().iter().map(|variant| format!("`{}`", name_of(variant)));
    format!("one of {}", joined(names))
}

fn name_of<T: ValueEnum>(choice: &T) -> String {
    choice.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

fn owned(items: Vec<&str>) -> Vec<String> {
    items.into_iter().map(str::to_owned).collect()
}

fn quoted(text: &impl ToString) -> String {
    // JSON's escapes are also TOML's, but TOML wants DEL escaped as well.
    serde_json::Value::from(text.to_string()).to_string().replace('\x7f', r"\u007f")
}

fn list(items: &[String]) -> String {
    format!("[{}]", joined(items.iter().map(quoted)))
}

fn table(members: impl Iterator<Item = String>) -> Option<String> {
    Some(joined(members)).filter(|text| !text.is_empty()).map(|text| format!("{{ {text} }}"))
}

fn joined(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}
