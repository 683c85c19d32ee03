//! Reports credentials on added lines.

use super::paths::{is_documentation, is_test_material};
use super::secrets::{self, Certainty, Secret};
use super::{ALLOW, Found, anchored};
use crate::change::{FileChange, Hunk, Line, LineKind, Side};
use crate::finding::{Category, Finding, Severity};

/// A file with more is a list of credentials, and further findings would say nothing new.
const MOST_PER_FILE: usize = 50;

/// The credentials that `file`, unmasked, adds. The findings are masked.
pub fn secrets_in(file: &FileChange) -> Vec<Finding> {
    anchored(file, check(file))
}

pub(super) fn check(file: &FileChange) -> Vec<Found> {
    let mut found: Vec<Found> = file.hunks.iter().flat_map(|h| in_hunk(&file.path, h)).collect();
    found.sort_by_key(|found| found.line);
    found.dedup_by_key(|found| found.line);
    found.truncate(MOST_PER_FILE);
    found
}

/// Context lines are searched too, since a new body may stand under a key's old header.
fn in_hunk(path: &str, hunk: &Hunk) -> Vec<Found> {
    let lines: Vec<&Line> = hunk.side(Side::New).map(|(_, line)| line).collect();
    let mut text = String::with_capacity(lines.iter().map(|line| line.text.len() + 1).sum());
    let mut starts = Vec::with_capacity(lines.len());
    for line in &lines {
        starts.push(text.len());
        text.push_str(&line.text);
        text.push('\n');
    }
    let index_at = |offset: usize| starts.partition_point(|start| *start <= offset) - 1;
    let report = |secret: &Secret| {
        let first = index_at(secret.start);
        let body = secret.spans.iter().map(|span| index_at(span.start));
        let added = [first].into_iter().chain(body).find(|n| lines[*n].kind == LineKind::Added)?;
        // A key's header has no room for a comment, so the line above it may allow it.
        let above = first.saturating_sub(usize::from(secret.spans[0].start > secret.start));
        let is_allowed = lines[above..=first].iter().any(|line| line.text.contains(ALLOW));
        (!is_allowed).then(|| Found {
            line: lines[added].new,
            culprit: secret.placeholder(&text),
            finding: finding(path, secret.name),
        })
    };
    let found = secrets::by_shape(&text);
    found.iter().filter(|s| s.certainty == Certainty::Credential).filter_map(report).collect()
}

fn finding(path: &str, name: &str) -> Finding {
    let is_sample = is_test_material(path) || is_documentation(path);
    Finding {
        severity: if is_sample { Severity::Warning } else { Severity::Critical },
        category: Category::Security,
        title: format!("Hard-coded {name}"),
        problem: format!(
            "Anyone who can read the repository can use this {name}, and it stays in the history \
             even if a later commit removes it."
        ),
        fix: format!(
            "Load it from the environment or a secret store, take it out of every commit that has \
             it, and revoke it if it was ever shared. If it is not real, put `{ALLOW}` in a \
             comment on the line."
        ),
        ..Finding::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::secrets::samples::{github_token, key_lines};

    fn added(path: &str, text: &str) -> Vec<Finding> {
        secrets_in(&FileChange::between(path, None, Some(text)))
    }

    #[test]
    fn a_token_blocks_except_in_tests_and_docs() {
        let text = format!("a = 1\ntoken = '{}'\n", github_token(1));
        let severity = |path| added(path, &text)[0].severity;
        for path in ["app.py", "yarn.lock", "notes.txt", ".env.example", "src/latest/a.json"] {
            assert_eq!(severity(path), Severity::Critical, "{path}");
        }
        for path in ["tests/data/a.json", "a_test.go", "README.md", "web/__fixtures__/a.yml"] {
            assert_eq!(severity(path), Severity::Warning, "{path}");
        }
        let [finding] = &added("app.py", &text)[..] else { panic!() };
        assert_eq!((finding.place().as_str(), finding.is_built_in()), ("app.py:2", true));
        assert!(finding.quote.starts_with("token = '[masked:github-token:"));
    }

    #[test]
    fn only_added_lines_without_an_allowance_count() {
        let old = format!("token = '{}'\n", github_token(1));
        let new = format!("{old}other = '{}'  # git-review:allow\n", github_token(2));
        assert_eq!(secrets_in(&FileChange::between("a.py", Some(&old), Some(&new))), []);
        assert_eq!(secrets_in(&FileChange::between("a.py", Some(&old), Some(""))), []);
        assert_eq!(added("a.py", &format!("# git-review:allow\n{}", key_lines(1).join("\n"))), []);
        assert_eq!(added("a.py", &format!("# git-review:allow\n{old}")).len(), 1);
    }

    #[test]
    fn a_replaced_key_is_reported_at_its_new_body() {
        let [old, new] = [1, 2].map(|seed| key_lines(seed).join("\n"));
        let [finding] = &secrets_in(&FileChange::between("a.yml", Some(&old), Some(&new)))[..]
        else {
            panic!()
        };
        assert_eq!(finding.place(), "a.yml:2");
    }

    #[test]
    fn a_secret_files_finding_quotes_the_placeholder_alone() {
        let text = format!("DB=plain-words\nGH={} # plain-words\n", github_token(1));
        let [finding] = &added(".env", &text)[..] else { panic!() };
        assert!(finding.quote.starts_with("[masked:github-token:"));
        assert!(!format!("{finding:?}").contains("plain-words"));
    }

    #[test]
    fn a_minified_line_is_quoted_around_its_token() {
        let filler = "é=1;".repeat(5000);
        let found = added("a.min.js", &format!("{filler}t='{}';{filler}", github_token(1)));
        assert!(found[0].quote.len() < 500 && found[0].quote.contains("[masked:"));
    }
}
