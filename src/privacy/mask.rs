//! Replaces secrets with placeholders, keeping every line where it is.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::is_secret_file;
use super::secrets::{self, Secret};
use crate::change::{FileChange, Hunk, Side};

/// Masks prose or code of no known file.
pub fn mask_text(text: &str) -> Cow<'_, str> {
    mask_as(text, "any.txt")
}

/// Masks a file's whole texts and its hunks. Of a secret file only the line numbers are left.
pub fn mask_file(mut file: FileChange) -> FileChange {
    if file.names().any(is_secret_file) {
        return without_text(file);
    }
    let path = &file.path;
    // Both sides are read before either is written, as they share the context lines.
    let edits = [(Side::Old, &mut file.old), (Side::New, &mut file.new)].map(|(side, whole)| {
        let edits = match whole {
            Some(text) => mask_whole(text, path),
            None => file.hunks.iter().flat_map(|hunk| mask_hunk(hunk, side, path)).collect(),
        };
        (side, edits)
    });
    for (side, mut edits) in edits.into_iter().filter(|(_, edits)| !edits.is_empty()) {
        for line in file.lines_mut() {
            if let Some(text) = line.number(side).and_then(|number| edits.remove(&number)) {
                line.text = text;
            }
        }
    }
    file
}

pub(super) fn without_text(mut file: FileChange) -> FileChange {
    (file.old, file.new) = (None, None);
    file.lines_mut().for_each(|line| line.text.clear());
    file
}

/// The lines that masking changed, by number.
type Edits = BTreeMap<usize, String>;

fn mask_whole(text: &mut Arc<str>, path: &str) -> Edits {
    let Cow::Owned(after) = mask_as(text, path) else { return Edits::new() };
    let edits = changed_lines(1, text, &after);
    *text = after.into();
    edits
}

/// Without the whole file, a hunk may show the middle of a key and nothing that says so.
fn mask_hunk(hunk: &Hunk, side: Side, path: &str) -> Edits {
    let Some((first, _)) = hunk.side(side).next() else { return Edits::new() };
    let before: String = hunk.side(side).flat_map(|(_, line)| [&line.text, "\n"]).collect();
    let after = mask_as(&before, path);
    changed_lines(first, &before, &replaced(&after, secrets::loose_key_lines(&after)))
}

fn changed_lines(first: usize, before: &str, after: &str) -> Edits {
    let pairs = (first..).zip(before.lines().zip(after.lines()));
    pairs.filter(|(_, (old, new))| old != new).map(|(n, (_, new))| (n, new.to_owned())).collect()
}

/// Shapes go first, so that `token = "..."` keeps the placeholder that says more.
pub(super) fn mask_as<'a>(text: &'a str, path: &str) -> Cow<'a, str> {
    let shaped = replaced(text, secrets::by_shape(text));
    match replaced(&shaped, secrets::by_place(&shaped, path)) {
        Cow::Owned(both) => Cow::Owned(both),
        Cow::Borrowed(_) => shaped,
    }
}

pub(super) fn replaced(text: &str, secrets: Vec<Secret>) -> Cow<'_, str> {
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::privacy::Outgoing;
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
            assert_eq!(mask_as(text, "a.yml"), text);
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

    /// Text, and the parts of it that must not survive.
    fn text_with_secrets() -> impl Strategy<Value = (String, Vec<String>)> {
        let filler =
            r#"(password|token|://|mysql -p|\$\{|</|<!\[CDATA\[|[=:"'\\ ]|[ -~é\t\r\n]){0,20}"#
                .prop_map(|text| (text, vec![]));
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
        fn masking_hides_secrets_keeps_lines_and_is_sent_as_it_is((text, secrets) in text_with_secrets()) {
            for path in ["a.py", "a.yml", "a.md", "a.env"] {
                let once = mask_as(&text, path);
                prop_assert!(!secrets.iter().any(|secret| once.contains(secret)));
                prop_assert_eq!(once.lines().count(), text.lines().count());
                // Or a reviewer's quote would not be found in the file.
                prop_assert_eq!(&*Outgoing::new(&once), &*once);
            }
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
