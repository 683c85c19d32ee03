//! Recognises diffs that `patch` would apply but that are not read here, so none is taken for prose.

use super::PatchError;
use super::section::Cursor;

/// `may_quote`: the cursor is between a commit's message and its diff, where indenting quotes.
pub fn refuse(cursor: &Cursor, may_quote: bool) -> Result<(), PatchError> {
    let line = |at: usize| cursor.rest().get(at).map_or("", |line| line.trim_start());
    let is_indented = cursor.peek().is_some_and(|line| line.starts_with([' ', '\t']));
    let starts_context_hunk =
        |at| line(at).starts_with("***************") && is_context_range(line(at + 1));
    let (problem, hint) = if is_indented && may_quote {
        return Ok(());
    } else if starts_context_hunk(0) || line(0).starts_with("*** ") && starts_context_hunk(2) {
        ("a diff in context format cannot be reviewed", "make it with `diff -u`")
    } else if is_plain_command(line(0)) && line(1).starts_with(['<', '>']) {
        ("a diff with no context cannot be reviewed", "make it with `diff -u`")
    } else if is_indented
        && (line(0).starts_with("diff --git ")
            || line(0).starts_with("--- ") && line(1).starts_with("+++ "))
    {
        ("an indented diff cannot be reviewed", "remove the indentation, or that diff")
    } else {
        return Ok(());
    };
    Err(cursor.error(problem).hint(hint))
}

/// Passes over what `git format-patch --interdiff` quotes of an earlier version, if that is next.
pub fn skip_interdiff(cursor: &mut Cursor) -> bool {
    let is_next = cursor.peek().is_some_and(|it| it.starts_with("Interdiff") && it.ends_with(':'));
    if is_next {
        let quoted = cursor.rest()[1..].iter().take_while(|line| line.starts_with("  ")).count();
        cursor.advance(1 + quoted);
    }
    is_next
}

/// Such as `*** 1,4 ****`.
fn is_context_range(line: &str) -> bool {
    line.strip_prefix("*** ").and_then(|rest| rest.strip_suffix(" ****")).is_some_and(is_range)
}

/// Such as `3,4c3`, from `diff` with no options.
fn is_plain_command(line: &str) -> bool {
    line.split_once(['a', 'c', 'd']).is_some_and(|(old, new)| is_range(old) && is_range(new))
}

fn is_range(text: &str) -> bool {
    text.splitn(2, ',').all(|number| number.parse::<u32>().is_ok())
}

#[cfg(test)]
mod tests {
    use crate::source::patch::change;

    const UNIFIED: &str = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-a\n+b\n";
    const CONTEXT: &str =
        "*** x/b.py\n--- y/b.py\n***************\n*** 1 ****\n! a\n--- 1 ----\n! b\n";

    fn indented(by: &str, text: &str) -> String {
        text.lines().map(|line| format!("{by}{}\n", line.replace("a.py", "b.py"))).collect()
    }

    #[test]
    fn a_diff_in_another_form_is_an_error_that_names_its_line() {
        let plain = "1c1\n< a\n---\n> b\n".to_owned();
        for other in [CONTEXT.into(), plain, indented("  ", UNIFIED), indented("\t", CONTEXT)] {
            for (patch, line) in [([UNIFIED, &other], 6), ([&other, UNIFIED], 1)] {
                let error = change(patch.concat().into(), "x.patch", None).err().unwrap();
                assert!(
                    error.message.starts_with(&format!("x.patch, line {line}:")),
                    "{other}{error}"
                );
            }
        }
    }

    #[test]
    fn a_message_may_quote_any_diff() {
        let quoted = indented("    ", &[UNIFIED, CONTEXT].concat());
        let diff = format!("diff --git a/a.py b/a.py\n{UNIFIED}");
        let head = "From 1234567 Mon Sep 17 00:00:00 2001\nSubject: [PATCH] Fix\n\n";
        for patch in [
            format!("{head}{CONTEXT}{quoted}---\n{quoted}\n{diff}-- \n"),
            format!("{head}---\n{diff}\nInterdiff against v1:\n{quoted}-- \n"),
            format!("commit 1234567\n\n{quoted}\nNotes:\n{quoted}\n{diff}"),
            format!("Fix\n***************\n*** Important ***\n{diff}"),
        ] {
            let files = change(patch.clone().into(), "x.patch", None).expect(&patch).files;
            assert_eq!(files.iter().map(|file| &*file.path).collect::<Vec<_>>(), ["a.py"]);
        }
    }
}
