//! Files that no reviewer needs to read.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::generated::is_generated;
use crate::change::{Content, FileChange};
use crate::checks::is_secret;
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum SkipReason {
    Lock,
    Noise,
    Generated,
    Binary,
    Submodule,
    Excluded,
    SecretFile,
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

pub struct Filter {
    excluded: GlobSet,
}

impl Filter {
    /// As in `.gitignore`, a glob with no `/` matches at any depth, and a folder covers its files.
    pub fn new(exclude: &[String]) -> Result<Self> {
        let invalid = |error: globset::Error| {
            Error::new("bad_setting", format!("`exclude` has a bad glob: {error}"))
                .hint("`git review config` shows where it is set")
        };
        let mut set = GlobSetBuilder::new();
        for pattern in exclude {
            let pattern = pattern.trim_end_matches('/');
            let rooted = match pattern.contains('/') {
                true => pattern.trim_start_matches("./").trim_start_matches('/').to_owned(),
                false => format!("**/{pattern}"),
            };
            for glob in [format!("{rooted}/**"), rooted] {
                set.add(GlobBuilder::new(&glob).literal_separator(true).build().map_err(invalid)?);
            }
        }
        Ok(Self { excluded: set.build().map_err(invalid)? })
    }

    pub fn skip_reason(&self, file: &FileChange) -> Option<SkipReason> {
        let name = file.path.rsplit('/').next().unwrap_or(&file.path).to_ascii_lowercase();
        let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        if is_secret(file) {
            Some(SkipReason::SecretFile)
        } else if file.content == Content::Submodule {
            Some(SkipReason::Submodule)
        } else if self.excluded.is_match(&file.path) {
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
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reason(path: &str, exclude: &[&str]) -> Option<SkipReason> {
        let exclude: Vec<String> = exclude.iter().map(ToString::to_string).collect();
        Filter::new(&exclude).unwrap().skip_reason(&FileChange::between(path, None, Some("a\n")))
    }

    #[test]
    fn names_mark_locks_noise_and_secrets() {
        for lock in
            ["bun.lock", "web/package-lock.json", "pnpm-lock.yaml", "go.sum", "Pipfile.lock"]
        {
            assert_eq!(reason(lock, &[]), Some(SkipReason::Lock), "{lock}");
        }
        assert_eq!(reason("dist/app.js.map", &[]), Some(SkipReason::Noise));
        assert_eq!(reason("api/.env", &[]), Some(SkipReason::SecretFile));
        for kept in ["src/lock.rs", "block.json", "map.go", ".env.example"] {
            assert_eq!(reason(kept, &[]), None, "{kept}");
        }
    }

    #[test]
    fn exclude_reads_like_gitignore() {
        for glob in ["vendor", "vendor/", "*.pb.go", "api/vendor/*", "/api/**", "**/x/*.go"] {
            assert_eq!(
                reason("api/vendor/x/a.pb.go", &[glob]),
                Some(SkipReason::Excluded),
                "{glob}"
            );
        }
        for glob in ["vend", "/vendor", "api/*.go"] {
            assert_eq!(reason("api/vendor/x/a.pb.go", &[glob]), None, "{glob}");
        }
        assert!(Filter::new(&["a[".to_owned()]).is_err());
    }
}
