//! The `exclude` globs: files that no model reads, as related code or look-ups either.

use std::sync::{Arc, OnceLock};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::change::{ListedFile, Snapshot};
use crate::error::{Error, Result};

#[derive(Clone, Default)]
pub struct Excluded(GlobSet);

impl Excluded {
    /// As in `.gitignore`, a glob with no `/` matches at any depth, and a folder covers its files.
    pub fn new(globs: &[String]) -> Result<Self> {
        let invalid = |error: globset::Error| {
            Error::new("bad_setting", format!("`exclude` has a bad glob: {error}"))
                .hint("`git review config` shows where it is set")
        };
        let mut set = GlobSetBuilder::new();
        for pattern in globs {
            let pattern = pattern.trim_end_matches('/');
            let rooted = match pattern.contains('/') {
                true => pattern.trim_start_matches("./").trim_start_matches('/').to_owned(),
                false => format!("**/{pattern}"),
            };
            for glob in [format!("{rooted}/**"), rooted] {
                set.add(GlobBuilder::new(&glob).literal_separator(true).build().map_err(invalid)?);
            }
        }
        Ok(Self(set.build().map_err(invalid)?))
    }

    pub fn contains(&self, path: &str) -> bool {
        self.0.is_match(path)
    }

    /// The snapshot as if the excluded files were not there.
    pub fn hide_in(&self, inner: Arc<dyn Snapshot>) -> Arc<dyn Snapshot> {
        if self.0.is_empty() {
            return inner;
        }
        Arc::new(Without { inner, excluded: self.clone(), entries: OnceLock::new() })
    }
}

struct Without {
    inner: Arc<dyn Snapshot>,
    excluded: Excluded,
    entries: OnceLock<Vec<ListedFile>>,
}

impl Snapshot for Without {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.text(path).map(String::into_bytes)
    }

    fn list(&self) -> &[ListedFile] {
        let is_kept = |entry: &&ListedFile| !self.excluded.contains(&entry.path);
        self.entries.get_or_init(|| self.inner.list().iter().filter(is_kept).cloned().collect())
    }

    fn text(&self, path: &str) -> Option<String> {
        if self.excluded.contains(path) { None } else { self.inner.text(path) }
    }

    fn scan_unmasked(&self, path: &str, look: &mut dyn FnMut(&str)) {
        if !self.excluded.contains(path) {
            self.inner.scan_unmasked(path, look);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Excluded;

    #[test]
    fn globs_read_like_gitignore() {
        let excludes = |glob: &str| {
            Excluded::new(&[glob.to_owned()]).unwrap().contains("api/vendor/x/a.pb.go")
        };
        for glob in ["vendor", "vendor/", "*.pb.go", "api/vendor/*", "/api/**", "**/x/*.go"] {
            assert!(excludes(glob), "{glob}");
        }
        for glob in ["vend", "/vendor", "api/*.go"] {
            assert!(!excludes(glob), "{glob}");
        }
        assert!(Excluded::new(&["a[".to_owned()]).is_err());
    }
}
