//! The process's variables and folder, read once so that everything else can be given others.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Clone, Default)]
pub struct Environment {
    vars: BTreeMap<String, String>,
    current_dir: PathBuf,
}

impl Environment {
    pub fn of_process() -> Self {
        let vars = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect();
        let current_dir = std::env::current_dir().unwrap_or_else(|_| PathBuf::from("."));
        Self { vars, current_dir }
    }

    pub fn with_vars(vars: BTreeMap<String, String>) -> Self {
        Self { vars, current_dir: PathBuf::from(".") }
    }

    #[cfg(test)]
    pub fn new(current_dir: impl Into<PathBuf>, vars: &[(&str, &str)]) -> Self {
        let vars = vars.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        Self { vars, current_dir: current_dir.into() }
    }

    /// The same, without the variables that `is_dropped` picks.
    pub fn without(&self, is_dropped: impl Fn(&str) -> bool) -> Self {
        let mut other = self.clone();
        other.vars.retain(|name, _| !is_dropped(name));
        other
    }

    /// An empty variable counts as unset: CI systems expand a missing secret to nothing.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.vars.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn vars(&self) -> impl Iterator<Item = (&str, &str)> {
        self.vars.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Whether a variable is set to anything but a way of saying no.
    pub fn is_on(&self, name: &str) -> bool {
        self.var(name).is_some_and(|value| {
            !matches!(value.to_ascii_lowercase().as_str(), "0" | "false" | "no" | "off")
        })
    }

    pub fn is_ci(&self) -> bool {
        self.is_on("CI")
    }

    pub fn current_dir(&self) -> &Path {
        &self.current_dir
    }

    pub fn home(&self) -> Option<&Path> {
        self.var("HOME").map(Path::new)
    }

    /// This program's folder for the user's settings.
    pub fn config_dir(&self) -> Option<PathBuf> {
        self.base_dir("XDG_CONFIG_HOME", ".config")
    }

    /// This program's folder for the user's rules and notes.
    pub fn data_dir(&self) -> Option<PathBuf> {
        self.base_dir("XDG_DATA_HOME", ".local/share")
    }

    /// This program's folder for what it can make again.
    pub fn cache_dir(&self) -> Option<PathBuf> {
        self.base_dir("XDG_CACHE_HOME", ".cache")
    }

    fn base_dir(&self, variable: &str, under_home: &str) -> Option<PathBuf> {
        let named = self.var(variable).map(PathBuf::from).filter(|path| path.is_absolute());
        Some(named.or_else(|| Some(self.home()?.join(under_home)))?.join("git-review"))
    }

    /// Relative `PATH` entries are passed over, as they would let a repository supply the program.
    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        let absolute = std::env::split_paths(self.var("PATH")?).filter(|dir| dir.is_absolute());
        which::which_in(name, std::env::join_paths(absolute).ok(), &self.current_dir).ok()
    }
}
