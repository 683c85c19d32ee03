//! Replaces secrets with placeholders, keeping every line where it is.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::paths::{Notation, is_secret_file};
use super::secrets::{self, Secret};
use crate::change::{Change, Content, FileChange, Hunk, ListedFile, Side, Snapshot};

/// Masks prose or code of no known file.
pub fn mask_text(text: &str) -> Cow<'_, str> {
    masked(text, Notation::Code)
}

/// Masks only what has the shape of a credential, which needs no knowledge of the file.
pub(super) fn mask_shapes(text: &str) -> Cow<'_, str> {
    replaced(text, secrets::by_shape(text))
}

/// After this, no part of the change holds or can fetch a secret.
pub fn mask(change: Change) -> Change {
    let renamed_secrets = change.files.iter().filter(|file| file.names().any(is_secret_file));
    let hidden: BTreeSet<String> =
        renamed_secrets.flat_map(FileChange::names).map(str::to_owned).collect();
    let wrap = |inner| Arc::new(Masked { inner, hidden: hidden.clone() });
    let prose = |text: &String| mask_text(text).into_owned();
    let mut scope = change.scope;
    scope.label = prose(&scope.label);
    if let Some(link) = &mut scope.pull_request {
        link.title = prose(&link.title);
    }
    Change {
        scope,
        files: change.files.into_par_iter().map(without_binary_text).map(mask_file).collect(),
        messages: change.messages.iter().map(prose).collect(),
        description: change.description.as_ref().map(prose),
        snapshot: wrap(change.snapshot),
        policy: wrap(change.policy),
        notices: change.notices,
    }
}

/// Only the checks read a file that is marked binary. Git counts no lines in it.
fn without_binary_text(file: FileChange) -> FileChange {
    match file.content {
        Content::Binary => FileChange { old: None, new: None, hunks: Vec::new(), ..file },
        _ => file,
    }
}

pub fn mask_file(mut file: FileChange) -> FileChange {
    if file.names().any(is_secret_file) {
        (file.old, file.new) = (None, None);
        file.hunks.iter_mut().flat_map(|hunk| &mut hunk.lines).for_each(|line| line.text.clear());
        return file;
    }
    let notation = Notation::of(&file.path);
    // Both sides are read before either is written, as they share the context lines.
    let edits = [(Side::Old, &mut file.old), (Side::New, &mut file.new)].map(|(side, whole)| {
        let edits = match whole {
            Some(text) => mask_whole(text, notation),
            None => file.hunks.iter().flat_map(|hunk| mask_hunk(hunk, side, notation)).collect(),
        };
        (side, edits)
    });
    for (side, mut edits) in edits {
        for line in file.hunks.iter_mut().flat_map(|hunk| &mut hunk.lines) {
            if let Some(text) = line.number(side).and_then(|number| edits.remove(&number)) {
                line.text = text;
            }
        }
    }
    file
}

/// The lines that masking changed, by number.
type Edits = BTreeMap<usize, String>;

fn mask_whole(text: &mut Arc<str>, notation: Notation) -> Edits {
    let Cow::Owned(after) = masked(text, notation) else { return Edits::new() };
    let edits = changed_lines(1, text, &after);
    *text = after.into();
    edits
}

/// Without the whole file, a hunk may show the middle of a key and nothing that says so.
fn mask_hunk(hunk: &Hunk, side: Side, notation: Notation) -> Edits {
    let Some((first, _)) = hunk.side(side).next() else { return Edits::new() };
    let before: String = hunk.side(side).flat_map(|(_, line)| [&line.text, "\n"]).collect();
    let after = masked(&before, notation);
    changed_lines(first, &before, &replaced(&after, secrets::loose_key_lines(&after)))
}

fn changed_lines(first: usize, before: &str, after: &str) -> Edits {
    let pairs = (first..).zip(before.lines().zip(after.lines()));
    pairs.filter(|(_, (old, new))| old != new).map(|(n, (_, new))| (n, new.to_owned())).collect()
}

/// Shapes go first, so that `token = "..."` keeps the placeholder that says more.
fn masked(text: &str, notation: Notation) -> Cow<'_, str> {
    let shaped = mask_shapes(text);
    match replaced(&shaped, secrets::by_place(&shaped, notation)) {
        Cow::Owned(both) => Cow::Owned(both),
        Cow::Borrowed(_) => shaped,
    }
}

fn replaced(text: &str, secrets: Vec<Secret>) -> Cow<'_, str> {
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    let placeholders: Vec<String> = secrets.iter().map(|secret| secret.placeholder(text)).collect();
    let mut spans: Vec<_> = (secrets.iter().zip(&placeholders))
        .flat_map(|(secret, placeholder)| secret.spans.iter().map(move |span| (span, placeholder)))
        .collect();
    spans.sort_by_key(|(span, _)| span.start);
    let mut result = String::with_capacity(text.len());
    let mut done = 0;
    for (span, placeholder) in spans {
        if span.start >= done {
            result.push_str(&text[done..span.start]);
            result.push_str(placeholder);
        }
        done = done.max(span.end);
    }
    Cow::Owned(result + &text[done..])
}

/// Gives masked text only: nothing of a secret or a binary file.
struct Masked {
    inner: Arc<dyn Snapshot>,
    /// Both names of each secret file in the change.
    hidden: BTreeSet<String>,
}

impl Masked {
    fn is_readable(&self, path: &str) -> bool {
        // Another spelling of a hidden name must not find the file.
        let is_plain = path.split('/').all(|part| !matches!(part, "" | "." | ".."));
        let is_secret = |path: &str| is_secret_file(path) || self.hidden.contains(path);
        // A repository can make `AGENTS.md` a link to the user's own `.env`.
        is_plain && !is_secret(path) && !self.inner.target(path).is_some_and(|to| is_secret(&to))
    }
}

impl Snapshot for Masked {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.text(path).map(String::into_bytes)
    }

    fn list(&self) -> &[ListedFile] {
        self.inner.list()
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        self.inner.names_in(folder)
    }

    fn text(&self, path: &str) -> Option<String> {
        let text = self.is_readable(path).then(|| self.inner.text(path))??;
        let notation = Notation::of(self.inner.target(path).as_deref().unwrap_or(path));
        Some(match masked(&text, notation) {
            Cow::Owned(masked) => masked,
            Cow::Borrowed(_) => text,
        })
    }

    fn scan_unmasked(&self, path: &str, look: &mut dyn FnMut(&str)) {
        if self.is_readable(path) {
            self.inner.scan_unmasked(path, look);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::change::{MemorySnapshot, Scope, ScopeKind};
    use crate::privacy::secrets::samples::{github_token, key_lines};

    fn shown(file: &FileChange) -> String {
        format!("{file:?}")
    }

    #[test]
    fn different_tokens_get_different_placeholders_and_passwords_no_hash() {
        let [first, second] = [1, 2].map(|seed| mask_text(&github_token(seed)).into_owned());
        assert!(first.starts_with("[masked:github-token:") && first != second);
        assert_eq!(mask_text("password = 'hunter2'\r\n"), "password = '[masked:secret]'\r\n");
        let allowed = format!("{} # git-review:allow", github_token(1));
        assert_eq!(mask_text(&allowed), format!("{first} # git-review:allow"));
    }

    #[test]
    fn a_bare_value_does_not_hide_the_next_assignment() {
        for text in ["SECRET=abcd;password=\"hunter2\"", "SECRET=abcd,password = 'hunter2'"] {
            let masked = mask_text(text);
            assert!(!masked.contains("abcd") && !masked.contains("hunter2"), "{masked}");
        }
    }

    #[test]
    fn a_placeholder_is_not_taken_for_a_name() {
        for text in ["[masked:secret] == \"other\"", "key: [masked:private-key:079a]"] {
            assert_eq!(masked(text, Notation::Settings), text);
        }
    }

    #[test]
    fn a_hunk_in_the_middle_of_a_key_is_masked_with_or_without_the_whole_file() {
        for edited in [5, 9] {
            let old = key_lines(1);
            let mut new = old.clone();
            new[edited].clone_from(&key_lines(2)[edited]);
            let whole = FileChange::between("a.yml", Some(&old.join("\n")), Some(&new.join("\n")));
            for file in [FileChange { old: None, new: None, ..whole.clone() }, whole] {
                let masked = shown(&mask_file(file));
                assert!(!old[1..10].iter().chain(&new[1..10]).any(|line| masked.contains(line)));
            }
        }
    }

    #[test]
    fn a_renamed_secret_file_is_hidden_everywhere() {
        let (old, new) = ("A=plain-words\n", "A=plain-words\nB=2\n");
        let mut file = FileChange::between("values.txt", Some(old), Some(new));
        file.old_path = Some(".env".into());
        let token = github_token(1);
        let snapshot = Arc::new(MemorySnapshot::new([
            ("values.txt", new),
            ("api/.env.local", new),
            ("notes.txt", &token),
        ]));
        let change = mask(Change {
            scope: Scope::new(ScopeKind::Patch, "a patch"),
            files: vec![file],
            messages: vec![token.clone()],
            description: Some(token.clone()),
            snapshot: snapshot.clone(),
            policy: snapshot,
            notices: Vec::new(),
        });
        assert!(!shown(&change.files[0]).contains("plain-words"));
        assert_eq!(change.files[0].added(), 1);
        let placeholder = mask_text(&token);
        assert_eq!([&change.messages[0], &change.description.unwrap()], [&placeholder; 2]);
        for view in [change.snapshot, change.policy] {
            assert_eq!([view.read("values.txt"), view.read("api/.env.local")], [None, None]);
            assert_eq!(view.read("notes.txt").unwrap(), placeholder.as_bytes());
        }
    }

    /// Text, and the parts of it that must not survive.
    fn text_with_secrets() -> impl Strategy<Value = (String, Vec<String>)> {
        let filler = "(password|token|://|[ -~é\t\r]){0,12}".prop_map(|text| (text, vec![]));
        let token = (0..50_u64).prop_map(github_token).prop_map(|t| (format!("x('{t}')"), vec![t]));
        let key = (0..50_u64, prop_oneof!["\n", "\r\n", r"\\n"]).prop_map(|(seed, separator)| {
            let lines = key_lines(seed);
            (lines.join(&separator), lines[1..10].to_vec())
        });
        prop::collection::vec(prop_oneof![6 => filler, 1 => token, 1 => key], 0..12).prop_map(
            |parts| {
                let (lines, secrets): (Vec<String>, Vec<Vec<String>>) = parts.into_iter().unzip();
                (lines.iter().map(|line| format!("{line};\n")).collect(), secrets.concat())
            },
        )
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn masking_hides_secrets_keeps_lines_and_is_final((text, secrets) in text_with_secrets()) {
            for notation in [Notation::Code, Notation::Settings, Notation::Variables] {
                let once = masked(&text, notation);
                prop_assert!(!secrets.iter().any(|secret| once.contains(secret)));
                prop_assert_eq!(once.lines().count(), text.lines().count());
            }
            let once = mask_text(&text);
            prop_assert_eq!(&mask_text(&once), &once);
        }

        #[test]
        fn no_hunk_keeps_a_secret((old, a) in text_with_secrets(), (new, b) in text_with_secrets()) {
            let [old, new] = [old, new].map(|text| text.replace("\r\n", "\n").replace('\r', " "));
            let file = FileChange::between("a.py", Some(&old), Some(&new));
            let masked = mask_file(file.clone());
            prop_assert_eq!((masked.added(), masked.removed()), (file.added(), file.removed()));
            let masked = shown(&masked);
            prop_assert!(!a.iter().chain(&b).any(|secret| masked.contains(secret)));
        }
    }
}
