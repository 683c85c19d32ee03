//! `codex` attaches a skill's file to a prompt that holds `$name`, and no setting stops that.
//!
//! Shell and PHP are full of such words, and reviewers must see them as they are. So only those that
//! name an installed skill are changed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use regex::{Captures, Regex};

use super::config::codex_home;
use crate::environment::Environment;

/// The full-width dollar sign.
const STAND_IN: &str = "\u{ff04}";
const NOTE: &str = "\n\nIn the text above, \u{ff04} stands for the ordinary dollar sign.";
/// How far below a folder of skills they are looked for.
const DEEPEST: usize = 6;

pub struct Skills {
    folders: Vec<PathBuf>,
    /// In lower case. Looked for at the first request, so that a cached review does not wait for it.
    names: OnceLock<BTreeSet<String>>,
}

impl Skills {
    pub fn new(env: &Environment) -> Self {
        let homes = [
            codex_home(env),
            env.home().map(|home| home.join(".agents")),
            Some("/etc/codex".into()),
        ];
        let folders = homes.into_iter().flatten().map(|home| home.join("skills")).collect();
        Self { folders, names: OnceLock::new() }
    }

    pub fn without_mentions(&self, prompt: &str) -> String {
        // A link such as `[$any](path)` names a skill by its path.
        static MENTION: LazyLock<Option<Regex>> = LazyLock::new(|| {
            Regex::new(r"\$(?<name>[A-Za-z0-9_:-]+)(?<link>\]\s*\([^)$]*(?i:skill))?").ok()
        });
        let Some(mention) = MENTION.as_ref() else { return prompt.to_owned() };
        let names = self.names.get_or_init(|| {
            let mut names = BTreeSet::new();
            self.folders.iter().for_each(|folder| collect_names(folder, DEEPEST, &mut names));
            names
        });
        let safe = mention.replace_all(prompt, |found: &Captures| {
            let is_skill = |part: &str| names.contains(&part.to_lowercase());
            if found.name("link").is_some() || found["name"].split(':').any(is_skill) {
                found[0].replace('$', STAND_IN)
            } else {
                found[0].to_owned()
            }
        });
        if safe == prompt { safe.into_owned() } else { format!("{safe}{NOTE}") }
    }
}

/// Puts the dollar signs back, so that quotes match the code.
pub fn restore_mentions(answer: &str) -> String {
    answer.replace(STAND_IN, "$").replace("\\uff04", "$").replace("\\uFF04", "$")
}

/// A skill is known by the `name` in its header, or else by its folder's.
fn collect_names(folder: &Path, depth: usize, names: &mut BTreeSet<String>) {
    if let Ok(bytes) = std::fs::read(folder.join("SKILL.md")) {
        let text = String::from_utf8_lossy(&bytes);
        let stated = text.lines().find_map(|line| line.trim().strip_prefix("name:"));
        let stated = stated.and_then(|name| name.split_whitespace().next());
        let both = stated.into_iter().chain(folder.file_name().and_then(|name| name.to_str()));
        let parts = both.flat_map(|name| name.trim_matches(['"', '\'']).split(':'));
        names.extend(parts.map(str::to_lowercase));
    }
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if depth > 0 && !is_hidden && entry.path().is_dir() {
            collect_names(&entry.path(), depth - 1, names);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_mention_of_a_skill_is_changed_and_it_comes_back() {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join("team/folder");
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join("SKILL.md"), "---\r\nname: \"deploy\"\r\n---\r\n").unwrap();
        let skills = Skills { folders: vec![home.path().into()], names: OnceLock::new() };
        let code = "echo $HOME $deployed ${deploy} $calls[$name]($1)";
        assert_eq!(skills.without_mentions(code), code);
        for mention in ["run $deploy.", "a$folder", "$team:deploy", "[$any](/a/SKILL.md)"] {
            let safe = skills.without_mentions(mention);
            assert!(!safe.contains('$'), "{safe}");
            assert!(restore_mentions(&safe).starts_with(mention));
        }
    }
}
