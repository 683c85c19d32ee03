//! Files that no reviewer needs to read.

use super::generated::is_generated;
use crate::change::{Content, Edit, FileChange, LineKind, Side, file_name};
use crate::privacy::{Excluded, is_secret};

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
    /// Git holds only a pointer to the file, which is in Git LFS.
    Lfs,
    Vendored,
    Translation,
    Fixture,
    /// One of many, which reviewers hear of by folder.
    Deleted,
    /// One of many, which reviewers hear of by folder.
    UnchangedRename,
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
    let name = file_name(&file.path).to_ascii_lowercase();
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    if is_secret(file) {
        Some(SkipReason::SecretFile)
    } else if file.content == Content::Submodule {
        Some(SkipReason::Submodule)
    } else if file.names().any(|name| excluded.contains(name)) {
        Some(SkipReason::Excluded)
    } else if LOCK_NAMES.contains(&name.as_str()) || ends_in(&LOCK_ENDINGS) {
        Some(SkipReason::Lock)
    } else if ends_in(&NOISE_ENDINGS) {
        Some(SkipReason::Noise)
    } else if file.content == Content::Binary {
        Some(SkipReason::Binary)
    } else if is_lfs_pointer(file) {
        Some(SkipReason::Lfs)
    } else {
        is_generated(file).then_some(SkipReason::Generated)
    }
}

/// Every line must be a pointer's, or a script could start as one and go unread.
fn is_lfs_pointer(file: &FileChange) -> bool {
    const MAX_POINTER_LINES: usize = 13;
    let side = if file.edit == Edit::Deleted { Side::Old } else { Side::New };
    let lines = file.first_lines(side, MAX_POINTER_LINES + 1);
    let is_hash = |value: &str| {
        value.strip_prefix("sha256:").is_some_and(|id| id.bytes().all(|it| it.is_ascii_hexdigit()))
    };
    let is_field = |line: &&str| match line.split_once(' ') {
        Some(("size", size)) => size.parse::<u64>().is_ok(),
        Some((key, value)) => (key == "oid" || key.starts_with("ext-")) && is_hash(value),
        None => false,
    };
    (3..=MAX_POINTER_LINES).contains(&lines.len())
        && lines[0] == "version https://git-lfs.github.com/spec/v1"
        && lines[1..].iter().all(is_field)
        && file.lines_of(LineKind::Added).all(|line| line.new <= lines.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reason(path: &str) -> Option<SkipReason> {
        skip_reason(&FileChange::between(path, None, Some("a\n")), &Excluded::new(&[]).unwrap())
    }

    #[test]
    fn only_a_whole_lfs_pointer_is_one() {
        let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0a1b\nsize 12\n";
        let is_pointer = |old, new| is_lfs_pointer(&FileChange::between("a.sh", old, new));
        assert!(is_pointer(None, Some(pointer)) && is_pointer(Some(pointer), None));
        assert!(!is_pointer(Some(pointer), Some("echo\n")));
        let script = format!("{pointer}rm -r data\n");
        assert!(!is_pointer(None, Some(&script)));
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
