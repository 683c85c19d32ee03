//! Files that no reviewer needs to read.

use super::generated::is_generated;
use crate::change::{Content, FileChange};
use crate::privacy::Excluded;
use crate::privacy::is_secret;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::Display,
    serde::Serialize,
    serde::Deserialize,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SkipReason {
    Lock,
    Noise,
    Generated,
    Binary,
    Submodule,
    Excluded,
    SecretFile,
    /// None of the chosen reviewers reads such a file.
    NoReviewer,
}

const LOCK_NAMES: [&str; 5] =
    ["go.sum", "go.work.sum", "npm-shrinkwrap.json", "package.resolved", "cartfile.resolved"];
const LOCK_ENDINGS: [&str; 10] = [
    ".lock",
    ".lockb",
    ".lockfile",
    "-lock.json",
    "-lock.yaml",
    ".lock.json",
    ".lock.hcl",
    "conda-lock.yml",
    "pylock.toml",
    "cabal.project.freeze",
];
const NOISE_ENDINGS: [&str; 6] = [".min.js", ".min.mjs", ".min.css", ".bundle.js", ".map", ".snap"];

pub fn skip_reason(file: &FileChange, excluded: &Excluded) -> Option<SkipReason> {
    let name = file.path.rsplit('/').next().unwrap_or(&file.path).to_ascii_lowercase();
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    if is_secret(file) {
        Some(SkipReason::SecretFile)
    } else if file.content == Content::Submodule {
        Some(SkipReason::Submodule)
    } else if excluded.contains(&file.path) {
        Some(SkipReason::Excluded)
    } else if LOCK_NAMES.contains(&name.as_str()) || ends_in(&LOCK_ENDINGS) {
        Some(SkipReason::Lock)
    } else if ends_in(&NOISE_ENDINGS) {
        Some(SkipReason::Noise)
    } else if file.content == Content::Binary {
        Some(SkipReason::Binary)
    } else {
        is_generated(file).then_some(SkipReason::Generated)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reason(path: &str) -> Option<SkipReason> {
        skip_reason(&FileChange::between(path, None, Some("a\n")), &Excluded::new(&[]).unwrap())
    }

    #[test]
    fn names_mark_locks_noise_and_secrets() {
        for lock in
            ["bun.lock", "web/package-lock.json", "pnpm-lock.yaml", "go.sum", "Pipfile.lock"]
        {
            assert_eq!(reason(lock), Some(SkipReason::Lock), "{lock}");
        }
        assert_eq!(reason("dist/app.js.map"), Some(SkipReason::Noise));
        assert_eq!(reason("api/.env"), Some(SkipReason::SecretFile));
        for kept in ["src/lock.rs", "block.json", "map.go", ".env.example"] {
            assert_eq!(reason(kept), None, "{kept}");
        }
    }
}
