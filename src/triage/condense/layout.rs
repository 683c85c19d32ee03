//! States a change of line endings, or a reformatting, instead of showing it line by line.

use std::borrow::Cow;
use std::collections::HashSet;

use super::rewrite_texts;
use super::tokens::token_keys;
use crate::change::{Edit, FileChange, Hunk, Line, LineKind, Side, extension};
use crate::privacy::MASKED;
use crate::source::diff_by_keys;
use crate::syntax;

/// Parsing takes about a second for each megabyte.
const MAX_PARSED_BYTES: usize = 1 << 20;
/// Beside real edits, fewer reformatted lines than this are cheaper to show than to explain.
const MIN_HIDDEN_LINES: usize = 20;

pub fn state_line_endings(file: &mut FileChange) {
    let Some(new) = file.new.clone() else { return };
    let old = file.old.clone().unwrap_or_default();
    let (from, to) = (endings_of(&old), endings_of(&new));
    let is_script = new.starts_with("#!") || matches!(extension(&file.path), "sh" | "bash" | "zsh");
    let breaks_script = is_script && to != "LF" && to != from;
    if file.edit == Edit::Modified && (from != to || to == MIXED || old.lines().eq(new.lines())) {
        let keys = |text: &str| text.lines().map(|line| format!("{line}\r")).collect();
        let mut keys: [Vec<String>; 2] = [keys(&old), keys(&new)];
        // One line stays in the diff, for a finding to point at.
        let first = file.lines_of(LineKind::Added).next().map(|line| line.new - 1);
        if breaks_script && let Some(key) = first.and_then(|index| keys[1].get_mut(index)) {
            key.push('+');
        }
        let hunks = compare(file, keys);
        if changed_lines(&hunks) < changed_lines(&file.hunks) || breaks_script {
            file.hunks = hunks.into();
            let what = if from == to {
                "some lines changed only in their line ending or encoding".to_owned()
            } else {
                format!("line endings changed from {from} to {to}")
            };
            file.notes.push(format!("{}: {what}; such lines are not shown as changed", file.path));
        }
    }
    if breaks_script {
        file.notes.push(format!(
            "{} is a script and now has CRLF line endings; a shell or a #! line takes the CR for \
             part of the command",
            file.path
        ));
    }
}

const MIXED: &str = "a mix of LF and CRLF";

fn endings_of(text: &str) -> &'static str {
    match memchr::memmem::find_iter(text.as_bytes(), "\r\n").count() {
        0 => "LF",
        all if all == memchr::memchr_iter(b'\n', text.as_bytes()).count() => "CRLF",
        _ => MIXED,
    }
}

/// Only where a grammar shows that the meaning is the same.
pub fn state_reformatting(file: &mut FileChange) {
    let (Some(old), Some(new)) = (&file.old, &file.new) else { return };
    if !may_be_reformatted(file) || old.len().max(new.len()) > MAX_PARSED_BYTES {
        return;
    }
    let Some(old_keys) = token_keys(&file.path, old) else { return };
    let Some(new_keys) = token_keys(&file.path, new) else { return };
    let hunks = compare(file, [old_keys, new_keys]);
    let left = changed_lines(&hunks);
    let hidden = changed_lines(&file.hunks).saturating_sub(left);
    if left == 0 || hidden >= MIN_HIDDEN_LINES.max(left) {
        file.hunks = hunks.into();
        file.notes.push(
            "reformatted: lines whose layout changed but not their meaning are not shown as changed"
.to_owned(),
        );
        rewrite_texts(file, |line| Cow::Borrowed(line));
    }
}

/// Spares most files the parsing: a reformatting adds back what it removes.
fn may_be_reformatted(file: &FileChange) -> bool {
    const SIDES: [LineKind; 2] = [LineKind::Removed, LineKind::Added];
    let changed = changed_lines(&file.hunks);
    if changed < MIN_HIDDEN_LINES {
        let [removed, added] = SIDES.map(|kind| {
            let bytes = file.lines_of(kind).flat_map(|line| line.text.bytes());
            let is_code = |byte: &u8| !byte.is_ascii_whitespace() && !b",'\"".contains(byte);
            let mut code: Vec<u8> = bytes.filter(is_code).collect();
            code.sort_unstable();
            code
        });
        return changed > 0 && removed == added;
    }
    let [removed, added]: [HashSet<&str>; 2] =
        SIDES.map(|kind| file.lines_of(kind).flat_map(words).collect());
    let is_added_back =
        |line: &&Line| words(line).all(|it| removed.contains(it) && added.contains(it));
    let may_be_hidden = file.changed_lines().filter(is_added_back).count();
    may_be_hidden >= MIN_HIDDEN_LINES.max(changed - may_be_hidden)
}

fn words(line: &Line) -> impl Iterator<Item = &str> {
    syntax::words(&line.text).map(|(_, word)| word)
}

fn changed_lines(hunks: &[Hunk]) -> usize {
    hunks.iter().flat_map(|hunk| &hunk.lines).filter(|line| line.is_changed()).count()
}

/// The file's diff when lines are compared by their old and new `keys`.
fn compare(file: &FileChange, mut keys: [Vec<String>; 2]) -> Vec<Hunk> {
    // Two lines that read the same may differ under a mask, or in bytes that did not decode.
    for line in file.lines_of(LineKind::Added) {
        let is_opaque = line.text.contains(MASKED) || line.text.contains('\u{fffd}');
        if is_opaque && let Some(key) = keys[1].get_mut(line.new - 1) {
            key.push('+');
        }
    }
    let [old, new] = [Side::Old, Side::New].map(|side| file.text(side).unwrap_or_default());
    diff_by_keys(old, new, &keys[0], &keys[1])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_edit_of_the_same_length_is_not_parsed() {
        let is_parsed =
            |new| may_be_reformatted(&FileChange::between("a.py", Some("f(1, 'a')\n"), Some(new)));
        assert!(!is_parsed("f(2, 'a')\n"));
        assert!(is_parsed("f(\n    1,\n    \"a\",\n)\n"));
    }

    #[test]
    fn a_rewrite_of_the_same_letters_is_not_parsed() {
        let lines =
            |line: &str| (0..30).map(|n| line.replace('N', &n.to_string())).collect::<String>();
        let is_parsed = |new| {
            may_be_reformatted(&FileChange::between(
                "a.py",
                Some(&lines("sort(N)\n")),
                Some(&lines(new)),
            ))
        };
        assert!(!is_parsed("rots(N)\n"));
        assert!(is_parsed("sort( N )\n"));
    }
}
