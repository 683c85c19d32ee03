//! Which files and which kinds of finding a rule is about.

use std::fmt;
use std::str::FromStr;

use globset::{Glob, GlobSet};
use strum::VariantArray;

use crate::finding::Category;

/// Ways of saying that a rule has no scope.
const EVERYWHERE: [&str; 6] = ["all", "any", "all files", "everywhere", "global", "none"];

/// Globs and categories, with commas between them. Where there are none, all are meant.
#[derive(Clone, Debug, Default)]
pub struct RuleScope {
    paths: Vec<(String, GlobSet)>,
    categories: Vec<Category>,
}

impl RuleScope {
    /// A pattern takes in everything beneath a folder that it matches.
    pub fn covers(&self, path: &str) -> bool {
        let and_folders = || path.match_indices('/').map(|(end, _)| &path[..end]).chain([path]);
        let matches = |glob: &GlobSet| and_folders().any(|path| glob.is_match(path));
        self.paths.is_empty() || self.paths.iter().any(|(_, glob)| matches(glob))
    }

    pub fn covers_category(&self, category: Category) -> bool {
        self.categories.is_empty() || self.categories.contains(&category)
    }
}

impl FromStr for RuleScope {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut scope = Self::default();
        if items(text).all(|item| EVERYWHERE.contains(&item.to_lowercase().as_str())) {
            return Ok(scope);
        }
        let mut in_categories = false;
        for item in items(text) {
            let labelled = item.split_once(':').filter(|(label, _)| {
                matches!(bare(label).to_lowercase().as_str(), "category" | "categories")
            });
            if let Some((_, name)) = labelled {
                scope.categories.push(category(bare(name))?);
                in_categories = true;
            } else if in_categories && let Ok(category) = category(item) {
                scope.categories.push(category);
            } else {
                let pattern = item.trim_start_matches("./").trim_matches('/');
                let glob = Glob::new(if matches!(pattern, "" | ".") { "*" } else { pattern })
                    // Unlike a lone matcher, a set that cannot be compiled is an error, not a panic.
                    .and_then(|glob| GlobSet::new([glob]))
                    .map_err(|error| format!("`{item}` is not a glob: {}", error.kind()))?;
                scope.paths.push((item.to_owned(), glob));
                in_categories = false;
            }
        }
        Ok(scope)
    }
}

impl fmt::Display for RuleScope {
    /// Globs are set as code, or Markdown would take their stars for emphasis.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let paths = self.paths.iter().map(|(pattern, _)| format!("`{pattern}`"));
        let categories = self.categories.iter().map(|category| format!("category: {category}"));
        out.write_str(&paths.chain(categories).collect::<Vec<_>>().join(", "))
    }
}

impl PartialEq for RuleScope {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

/// Splits at commas, except those within a glob's braces. No brace reaches past a line or a code span.
fn items(text: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut previous) = (0_usize, ' ');
    let ends_item = move |c| {
        let is_end = c == '\n' || (c == ',' && (depth == 0 || previous == '`'));
        depth = match c {
            '{' => depth + 1,
            '}' => depth.saturating_sub(1),
            _ if is_end => 0,
            _ => depth,
        };
        previous = c;
        is_end
    };
    text.split(ends_item).map(bare).filter(|item| !item.is_empty())
}

fn bare(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || "`\"'“”‘’".contains(c))
}

fn category(name: &str) -> Result<Category, String> {
    Category::named(name).ok_or_else(|| {
        let names: Vec<String> = Category::VARIANTS.iter().map(Category::to_string).collect();
        format!("`{name}` is not a category; they are {}", names.join(", "))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covered(scope: &str) -> Vec<&'static str> {
        let scope: RuleScope = scope.parse().unwrap();
        let paths = ["a.py", "src/a.rs", "src/deep/b.py", "srcs/c.go"];
        paths.into_iter().filter(|path| scope.covers(path)).collect()
    }

    #[test]
    fn globs_and_folders() {
        assert_eq!(covered("*.py"), ["a.py", "src/deep/b.py"]);
        assert_eq!(covered("`**/*.py`"), ["a.py", "src/deep/b.py"]);
        for folder in ["src", "src/", "./src", "/src/**"] {
            assert_eq!(covered(folder), ["src/a.rs", "src/deep/b.py"]);
        }
        assert_eq!(covered("*.{rs,go}, a.py"), ["a.py", "src/a.rs", "srcs/c.go"]);
        assert_eq!(covered("Everywhere").len(), 4);
    }

    #[test]
    fn a_scope_covers_the_same_once_written() {
        for scope in ["all,", "a[{]\n*.py", "a[}], *.{rs,go}"] {
            let written = scope.parse::<RuleScope>().unwrap().to_string();
            assert!(!covered(scope).is_empty() && covered(&written) == covered(scope), "{scope}");
        }
    }

    #[test]
    fn a_glob_too_deep_to_compile_is_an_error() {
        let deep = "{a,".repeat(300) + &"}".repeat(300);
        assert!(deep.parse::<RuleScope>().unwrap_err().contains("not a glob"));
    }

    #[test]
    fn categories() {
        let scope: RuleScope = "Category: Nits, test, src/**".parse().unwrap();
        assert_eq!(scope.to_string(), "`src/**`, category: nit, category: tests");
        assert!(scope.covers_category(Category::Nit) && !scope.covers_category(Category::Risk));
        assert_eq!(covered("`category: docs`").len(), 4);
        assert!("category: taste".parse::<RuleScope>().unwrap_err().contains("correctness"));
    }
}
