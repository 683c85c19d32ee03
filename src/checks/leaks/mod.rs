//! Reports credentials and passwords on added lines, and credentials in messages.

mod firebase;
mod hunk_text;
mod passwords;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::OnceLock;

use super::allow::{ALLOW, Marks};
use super::samples::{is_documentation, is_test_material};
use super::{Found, anchored};
use crate::change::{FileChange, Hunk, LineKind, Side};
use crate::finding::{Category, Finding, Severity};
use crate::privacy::secrets::{self, Certainty, Secret};
use hunk_text::HunkText;

/// The path of a finding in a commit's message.
pub const COMMIT_MESSAGE: &str = "commit message";
/// The path of a finding in an annotated tag's message.
pub const TAG_MESSAGE: &str = "tag message";
/// A file with more is a list of credentials, and further findings would say nothing new.
const MOST_PER_FILE: usize = 50;

/// Something that one commit publishes.
pub struct Leak {
    /// Masked.
    pub finding: Finding,
    /// Not masked. A committed `.env` is about no single one.
    credential: Option<String>,
}

impl Leak {
    /// A hunk may show only a part of a private key.
    pub fn is_among(&self, credentials: &[String]) -> bool {
        self.credential.as_ref().is_some_and(|own| credentials.iter().any(|it| it.contains(own)))
    }
}

/// The credentials and environment values that `file`, unmasked, adds. Passwords are left out:
/// they only warn, and looking for them would slow the search of a long history.
pub fn leaks_in(file: &FileChange) -> Vec<Leak> {
    let hunks = &HunkText::all(file, Side::New);
    let (mut found, credentials): (Vec<Found>, Vec<String>) =
        added_credentials(file, hunks, &Removed::by(&[])).into_iter().unzip();
    if found.is_empty() {
        found.extend(passwords::in_environment_file(file, hunks));
    }
    let mut credentials = credentials.into_iter();
    let leak = |finding| Leak { finding, credential: credentials.next() };
    anchored(file, found).into_iter().map(leak).collect()
}

/// `path` is [`COMMIT_MESSAGE`] or [`TAG_MESSAGE`].
pub fn leaks_in_message(path: &str, message: &str) -> Vec<Leak> {
    if credentials(message).is_empty() {
        return Vec::new();
    }
    leaks_in(&FileChange::from_texts(path, None, Some(message), vec![all_added(message)]))
}

/// What the check finds in the files of one change, between which a credential may only have moved.
pub fn secrets_among(files: &[FileChange]) -> Vec<Finding> {
    let removed = Removed::by(files);
    files.iter().flat_map(|file| anchored(file, check(file, &removed))).collect()
}

/// Whether the hunks show a credential with an allow mark.
pub fn has_allowed_credential(file: &FileChange) -> bool {
    let has_mark =
        |hunk: &&Hunk| hunk.lines.iter().any(|it| Marks::on(&it.text) != Marks::default());
    file.hunks.iter().filter(has_mark).any(|hunk| !allowed_in(hunk).is_empty())
}

/// The credentials in a file's text that have an allow mark, unmasked.
pub fn allowed_credentials(text: &str) -> Vec<String> {
    allowed_in(&all_added(text))
}

fn allowed_in(hunk: &Hunk) -> Vec<String> {
    let shown = HunkText::of(hunk, Side::New);
    let allowed = credentials(&shown.text).into_iter().filter(|secret| shown.allows(secret));
    allowed.map(|secret| secret.value(&shown.text)).collect()
}

fn all_added(text: &str) -> Hunk {
    Hunk::new(1, 1, text.lines().map(|line| (LineKind::Added, line.to_owned())))
}

fn credentials(text: &str) -> Vec<Secret> {
    let mut found = secrets::by_shape(text);
    found.retain(|secret| secret.certainty == Certainty::Credential);
    found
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
            let shown = HunkText::of(hunk, Side::Old);
            let removed = shown.on_lines(LineKind::Removed, credentials(&shown.text));
            removed.iter().map(|(secret, _)| secret.value(&shown.text)).collect::<Vec<_>>()
        };
        let real = self.files.iter().filter(|file| !file.names().any(is_sample));
        let all = || real.flat_map(|file| file.hunks.iter()).flat_map(in_hunk).collect();
        self.values.get_or_init(all).contains(value)
    }
}

pub(super) fn check(file: &FileChange, removed: &Removed) -> Vec<Found> {
    let hunks = &HunkText::all(file, Side::New);
    let mut found: Vec<Found> =
        added_credentials(file, hunks, removed).into_iter().map(|it| it.0).collect();
    // A credential already says that an environment file should not be there.
    if found.is_empty() {
        found.extend(passwords::in_environment_file(file, hunks));
    }
    found.extend(passwords::hard_coded(file, hunks));
    let mut lines = HashSet::new();
    found.into_iter().filter(|found| lines.insert(found.line)).take(MOST_PER_FILE).collect()
}

/// Each with its value. The worst come first, so that a limit never hides a critical.
fn added_credentials(
    file: &FileChange,
    hunks: &[HunkText],
    removed: &Removed,
) -> Vec<(Found, String)> {
    let mut found = Vec::new();
    for shown in hunks {
        let mut secrets = credentials(&shown.text);
        secrets.retain(|secret| !firebase::is_client_key(secret, &shown.text, &file.path));
        for (secret, line) in shown.on_lines(LineKind::Added, secrets) {
            let value = secret.value(&shown.text);
            let finding = finding(&file.path, secret.name, removed.has(&value));
            found.push((Found { line, culprit: secret.placeholder(&shown.text), finding }, value));
        }
    }
    found.sort_by_key(|(found, _)| (Reverse(found.finding.severity), found.line));
    found.truncate(MOST_PER_FILE);
    found
}

fn is_sample(path: &str) -> bool {
    is_test_material(path) || is_documentation(path)
}

fn finding(path: &str, name: &str, has_moved: bool) -> Finding {
    let history = if has_moved {
        "It was there before this change, which only moves it or edits its line."
    } else {
        "It stays in the history even if a later commit removes it."
    };
    let in_message = format!("{name} in a {path}");
    let (title, remedy) = match path {
        COMMIT_MESSAGE => {
            (in_message, "Reword the commit with `git commit --amend` or `git rebase -i`")
        }
        TAG_MESSAGE => (in_message, "Make the tag again with `git tag --force --annotate`"),
        _ => (
            format!("Hard-coded {name}"),
            "Load it from the environment or a secret store, take it out of every commit that has it",
        ),
    };
    Finding {
        severity: if has_moved || is_sample(path) { Severity::Warning } else { Severity::Critical },
        category: Category::Security,
        title,
        problem: format!("Anyone who can read the repository can use this {name}. {history}"),
        fix: format!(
            "{remedy}, and revoke it if it was ever shared. If it is not real, put `{ALLOW}` in a \
             comment on the line."
        ),
        ..Finding::default()
    }
}
