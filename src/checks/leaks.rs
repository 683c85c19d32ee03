//! Reports credentials on added lines.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::OnceLock;

use super::{ALLOW, Found, anchored};
use crate::change::{FileChange, Hunk, Line, LineKind, Side};
use crate::finding::{Category, Finding, Severity};
use crate::privacy::paths::{is_documentation, is_test_material};
use crate::privacy::secrets::{self, Certainty, Secret};

/// A file with more is a list of credentials, and further findings would say nothing new.
const MOST_PER_FILE: usize = 50;

/// The credentials that `file`, unmasked, adds. The findings are masked.
pub fn secrets_in(file: &FileChange) -> Vec<Finding> {
    anchored(file, check(file, &Removed::by(std::slice::from_ref(file))))
}

/// The same for the files of one change, between which a credential may only have moved.
pub fn secrets_among(files: &[FileChange]) -> Vec<Finding> {
    let removed = Removed::by(files);
    files.iter().flat_map(|file| anchored(file, check(file, &removed))).collect()
}

/// The credentials on a change's removed lines. One that it also adds has only moved.
pub(super) struct Removed<'a> {
    files: &'a [FileChange],
    /// Worked out when first asked for, since few changes add any credential.
    values: OnceLock<HashSet<String>>,
}

impl<'a> Removed<'a> {
    pub fn by(files: &'a [FileChange]) -> Self {
        Self { files, values: OnceLock::new() }
    }

    /// What leaves a test or a page for real code was never reported as real, so it does not count.
    fn has(&self, value: &str) -> bool {
        let in_hunk = |hunk| {
            let shown = Shown::of(hunk, Side::Old);
            let removed = shown.credentials(LineKind::Removed);
            removed.iter().map(|(secret, _)| secret.value(&shown.text)).collect::<Vec<_>>()
        };
        let real = self.files.iter().filter(|file| !file.names().any(is_sample));
        let all = || real.flat_map(|file| &file.hunks).flat_map(in_hunk).collect();
        self.values.get_or_init(all).contains(value)
    }
}

/// One side of a hunk as text. It has the context too, since a new body may stand under a key's
/// old header.
struct Shown<'a> {
    lines: Vec<&'a Line>,
    starts: Vec<usize>,
    text: String,
}

impl<'a> Shown<'a> {
    fn of(hunk: &'a Hunk, side: Side) -> Self {
        let lines: Vec<&Line> = hunk.side(side).map(|(_, line)| line).collect();
        let mut text = String::with_capacity(lines.iter().map(|line| line.text.len() + 1).sum());
        let mut starts = Vec::with_capacity(lines.len());
        for line in &lines {
            starts.push(text.len());
            text.push_str(&line.text);
            text.push('\n');
        }
        Self { lines, starts, text }
    }

    /// Each credential that is not allowed and has a line of `kind`, with the first such line.
    fn credentials(&self, kind: LineKind) -> Vec<(Secret, &'a Line)> {
        let index_at = |offset: usize| self.starts.partition_point(|start| *start <= offset) - 1;
        let locate = |secret: Secret| {
            let first = index_at(secret.start);
            let body = secret.spans.iter().map(|span| index_at(span.start));
            let line =
                [first].into_iter().chain(body).map(|n| self.lines[n]).find(|l| l.kind == kind)?;
            // A key's header has no room for a comment, so the line above it may allow it.
            let above = first.saturating_sub(usize::from(secret.spans[0].start > secret.start));
            let is_allowed = self.lines[above..=first].iter().any(|line| line.text.contains(ALLOW));
            (!is_allowed).then_some((secret, line))
        };
        let found = secrets::by_shape(&self.text).into_iter();
        found
            .filter(|secret| secret.certainty == Certainty::Credential)
            .filter_map(locate)
            .collect()
    }
}

pub(super) fn check(file: &FileChange, removed: &Removed) -> Vec<Found> {
    let mut found = Vec::new();
    for shown in file.hunks.iter().map(|hunk| Shown::of(hunk, Side::New)) {
        found.extend(shown.credentials(LineKind::Added).into_iter().map(|(secret, line)| Found {
            line: line.new,
            culprit: secret.placeholder(&shown.text),
            finding: finding(&file.path, secret.name, removed.has(&secret.value(&shown.text))),
        }));
    }
    // The worst come first, so that one finding for a line, or the limit, never hides a critical.
    found.sort_by_key(|found| (Reverse(found.finding.severity), found.line));
    let mut lines = HashSet::new();
    found.into_iter().filter(|found| lines.insert(found.line)).take(MOST_PER_FILE).collect()
}

fn is_sample(path: &str) -> bool {
    is_test_material(path) || is_documentation(path)
}

fn finding(path: &str, name: &str, has_moved: bool) -> Finding {
    let history = match has_moved {
        true => "It was there before this change, which only moves it or edits its line.",
        false => "It stays in the history even if a later commit removes it.",
    };
    Finding {
        severity: if has_moved || is_sample(path) { Severity::Warning } else { Severity::Critical },
        category: Category::Security,
        title: format!("Hard-coded {name}"),
        problem: format!("Anyone who can read the repository can use this {name}. {history}"),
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
    use crate::privacy::secrets::samples::{github_token, key_lines};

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
    fn a_credential_that_only_moves_warns() {
        let [moved, fresh] = [1, 2].map(|seed| format!("use('{}')", github_token(seed)));
        let severity = |from: &str, text: &str| {
            let files = [
                FileChange::between(from, Some(&moved), None),
                FileChange::between("b.py", None, Some(text)),
            ];
            check(&files[1], &Removed::by(&files))[0].finding.severity
        };
        assert_eq!(severity("a.py", &format!("  {moved}")), Severity::Warning);
        assert_eq!(severity("a.py", &format!("{moved}; {fresh}")), Severity::Critical);
        assert_eq!(severity("tests/a.py", &moved), Severity::Critical);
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
