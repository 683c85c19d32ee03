//! The `exclude` patterns: files that no model reads.
//!
//! They read like `.gitignore`, but `gix::ignore` would be worse here. It has no `{a,b}`, and it
//! takes a malformed pattern for one that matches nothing, so a typo would send the files.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::error::{Error, Result};

#[derive(Clone, Default)]
pub struct Excluded {
    globs: GlobSet,
    /// For each glob, whether its pattern starts with `!`.
    is_exception: Vec<bool>,
}

impl Excluded {
    /// A pattern with no `/` matches at any depth, and a folder covers its files. The last pattern
    /// that matches decides, so the user's own must come after the repository's.
    pub fn new(patterns: &[String]) -> Result<Self> {
        let invalid = |error: globset::Error| {
            Error::new("bad_setting", format!("`exclude` has a bad glob: {error}"))
                .hint("`git review config` shows where it is set")
        };
        let (mut globs, mut is_exception) = (GlobSetBuilder::new(), Vec::new());
        for written in patterns {
            let pattern = written.strip_prefix('!').unwrap_or(written).trim_end_matches('/');
            let rooted = if pattern.contains('/') {
                pattern.trim_start_matches("./").trim_start_matches('/').to_owned()
            } else {
                format!("**/{pattern}")
            };
            for glob in [format!("{rooted}/**"), rooted] {
                globs
                    .add(GlobBuilder::new(&glob).literal_separator(true).build().map_err(invalid)?);
                is_exception.push(written.starts_with('!'));
            }
        }
        Ok(Self { globs: globs.build().map_err(invalid)?, is_exception })
    }

    pub fn contains(&self, path: &str) -> bool {
        self.globs.matches(path).into_iter().max().is_some_and(|last| !self.is_exception[last])
    }

    pub(super) fn is_empty(&self) -> bool {
        self.globs.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::Excluded;

    fn excludes(patterns: &str) -> bool {
        let patterns: Vec<_> = patterns.split(' ').map(str::to_owned).collect();
        Excluded::new(&patterns).unwrap().contains("api/vendor/x/a.pb.go")
    }

    #[test]
    fn patterns_read_like_gitignore() {
        for pattern in
            ["vendor", "vendor/", "*.pb.go", "api/vendor/*", "/api/**", "**/x/*.go", "*.{rs,go}"]
        {
            assert!(excludes(pattern), "{pattern}");
        }
        for pattern in ["vend", "/vendor", "api/*.go", "!*.rs"] {
            assert!(!excludes(pattern), "{pattern}");
        }
        assert!(Excluded::new(&["a[".to_owned()]).is_err());
    }

    #[test]
    fn an_exception_undoes_only_what_comes_before_it() {
        assert!(!excludes("vendor/ !*.pb.go"));
        assert!(excludes("!*.pb.go vendor/"));
    }
}
