//! Warns of passwords in code, and of committed `.env` files. Reviewers see only their masks.

use std::collections::HashSet;

use super::hunk_text::HunkText;
use super::is_sample;
use crate::change::{FileChange, LineKind, Side, file_name, folder_of};
use crate::checks::Found;
use crate::checks::allow::ALLOW;
use crate::checks::samples::is_example_material;
use crate::finding::{Category, Finding, Severity};
use crate::privacy::is_dotenv;
use crate::privacy::secrets::{self, Certainty, Secret};

/// Other people's code, and translations of the word "password".
const OTHER_FOLDERS: [&str; 8] =
    ["i18n", "lang", "locale", "locales", "node_modules", "third_party", "translations", "vendor"];
/// The starts of lines in which documentation shows code.
const DOC_COMMENTS: [&str; 5] = ["///", "//!", "* ", ">>> ", "... "];

/// One warning for the file, at the first value that it adds.
pub fn in_environment_file(file: &FileChange, hunks: &[HunkText]) -> Option<Found> {
    if !is_dotenv(&file.path) || is_exempt(file) || file_name(&file.path).contains("test") {
        return None;
    }
    let first_value = |shown: &HunkText| {
        let mut values = secrets::by_place(&shown.text, &file.path);
        values.retain(|value| {
            let is_reference = shown.text[value.start..].trim_start_matches('"').starts_with('$');
            !is_reference && !shown.line_at(value.start).text.trim_start().starts_with('#')
        });
        let (value, line) = shown.on_lines(LineKind::Added, values).into_iter().next()?;
        Some((value.placeholder(&shown.text), line))
    };
    let (culprit, line) = hunks.iter().find_map(first_value)?;
    let finding = warning(
        "Committed environment file",
        "Such a file usually holds secrets, and anyone who can read the repository can read its \
         values. They stay in the history even if a later commit removes the file.",
        "Take it out of every commit that has it, add it to `.gitignore`, and commit a \
         `.env.example` without the values. If it holds nothing secret, dismiss this finding."
            .to_owned(),
    );
    Some(Found { line, culprit, finding })
}

/// A password that the file had before is not reported again when its line changes.
pub fn hard_coded(file: &FileChange, hunks: &[HunkText]) -> Vec<Found> {
    if is_dotenv(&file.path) || is_exempt(file) {
        return Vec::new();
    }
    let mut added = passwords(file, hunks, LineKind::Added);
    if added.is_empty() {
        return Vec::new();
    }
    let removed = passwords(file, &HunkText::all(file, Side::Old), LineKind::Removed);
    let removed: HashSet<String> = removed.into_iter().map(|it| it.value).collect();
    let inline_tests = first_line_of_inline_tests(file).unwrap_or(usize::MAX);
    added.retain(|it| it.line < inline_tests && !removed.contains(&it.value));
    let finding = warning(
        "Hard-coded password",
        "This looks like a real password or key, and anyone who can read the repository can use \
         it. It stays in the history even if a later commit removes it.",
        format!(
            "Load it from the environment or a secret store, and change it if it was ever shared. \
             If it is not real, put `{ALLOW}` in a comment on the line."
        ),
    );
    let found =
        |it: Password| Found { line: it.line, culprit: it.placeholder, finding: finding.clone() };
    added.into_iter().map(found).collect()
}

struct Password {
    line: usize,
    value: String,
    placeholder: String,
}

fn passwords(file: &FileChange, hunks: &[HunkText], kind: LineKind) -> Vec<Password> {
    let mut found = Vec::new();
    for shown in hunks {
        let mut likely = secrets::by_place(&shown.text, &file.path);
        likely.retain(|secret| {
            let line = shown.line_at(secret.start).text.trim_start();
            secret.certainty == Certainty::Password
                && !DOC_COMMENTS.iter().any(|start| line.starts_with(start))
                && !has_known_shape(secret, &shown.text)
        });
        found.extend(shown.on_lines(kind, likely).into_iter().map(|(secret, line)| Password {
            line,
            value: secret.value(&shown.text),
            placeholder: secret.placeholder(&shown.text),
        }));
    }
    found
}

/// Then its shape decides whether it is reported: it may be public, or a vendor's example.
fn has_known_shape(secret: &Secret, text: &str) -> bool {
    !secrets::by_shape(&secret.value(text)).is_empty()
}

/// Rust keeps a file's tests at its end.
fn first_line_of_inline_tests(file: &FileChange) -> Option<usize> {
    let lines = file.new.as_deref()?.lines();
    let opens_tests = |(line, next): (&str, &str)| line == "#[cfg(test)]" && next.ends_with('{');
    Some(1 + lines.clone().zip(lines.skip(1)).position(opens_tests)?)
}

fn is_exempt(file: &FileChange) -> bool {
    is_sample(&file.path)
        || is_example_material(&file.path)
        || file.generated_by_attribute == Some(true)
        || file.path.ends_with(".min.js")
        || folder_of(&file.path).split('/').any(|folder| OTHER_FOLDERS.contains(&folder))
}

fn warning(title: &str, problem: &str, fix: String) -> Finding {
    Finding {
        severity: Severity::Warning,
        category: Category::Security,
        title: title.to_owned(),
        problem: problem.to_owned(),
        fix,
        ..Finding::default()
    }
}
