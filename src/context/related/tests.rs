//! What is picked for a change, and what is not.

use std::sync::Arc;

use proptest::prelude::*;

use super::*;
use crate::change::{MemorySnapshot, Scope, ScopeKind, Side};

/// Each edit is a path, its old text and its new text.
fn change(edits: &[(&str, &str, &str)], others: &[(&str, &str)]) -> Change {
    let edited = edits.iter().map(|(path, _, new)| (*path, *new));
    let snapshot = Arc::new(MemorySnapshot::new(others.iter().copied().chain(edited)));
    let file =
        |(path, old, new): &(&str, &str, &str)| FileChange::between(path, Some(old), Some(new));
    Change {
        scope: Scope::new(ScopeKind::Commit, "a commit"),
        files: edits.iter().map(file).collect(),
        messages: Vec::new(),
        description: None,
        snapshot: snapshot.clone(),
        policy: snapshot,
        notices: Vec::new(),
    }
}

fn snippets(change: &Change, budget_bytes: usize) -> Vec<Snippet> {
    gather(
        change,
        &[Wanted { files: &change.files, budget_bytes }],
        std::time::Instant::now() + std::time::Duration::from_secs(60),
    )
    .remove(0)
}

fn context(change: &Change) -> String {
    render(&snippets(change, default_budget(&change.files)).iter().collect::<Vec<_>>())
}

#[test]
fn callees_and_callers_are_found_in_every_language() {
    for (extension, template) in [
        ("c", "int NAME(void)\n{\n  return BODY;\n}\n"),
        ("cpp", "int Shop::NAME() {\n  return BODY;\n}\n"),
        ("cs", "partial class Shop {\n  int NAME() {\n    return BODY;\n  }\n}\n"),
        ("go", "package p\nfunc NAME() int {\n\treturn BODY\n}\n"),
        ("java", "class Shop {\n  int NAME() {\n    return BODY;\n  }\n}\n"),
        ("js", "export const NAME = () => {\n  return BODY;\n};\n"),
        ("lua", "function NAME()\n  return BODY\nend\n"),
        ("php", "<?php\nfunction NAME() {\n  return BODY;\n}\n"),
        ("py", "def NAME():\n    return BODY\n"),
        ("rb", "def NAME\n  BODY\nend\n"),
        ("rs", "pub fn NAME() -> u8 {\n    BODY\n}\n"),
        ("ts", "export function NAME(): number {\n  return BODY;\n}\n"),
    ] {
        let code = |name, body| template.replace("NAME", name).replace("BODY", body);
        let files = [
            ("a", code("pay", "old_fee()")),
            ("b", code("old_fee", "101")),
            ("c", code("to_cents", "round_half()")),
            ("d", code("round_half", "102")),
            ("e", code("checkout", "pay() + 103")),
            ("f", code("paint", "104")),
        ];
        let files = files.map(|(stem, text)| (format!("{stem}.{extension}"), text));
        let others: Vec<(&str, &str)> = files.iter().map(|(p, text)| (&**p, &**text)).collect();
        let edit = (others[0].0, others[0].1, &*code("pay", "to_cents()"));
        let text = context(&change(&[edit], &others));
        for wanted in ["101", "definition of `to_cents`", "102", "103"] {
            assert!(text.contains(wanted), "{extension}: no {wanted} in\n{text}");
        }
        assert!(!text.contains("104"), "{extension}: {text}");
    }
}

#[test]
fn a_huge_function_shows_its_signature_conditions_and_touched_variables() {
    let filler = |from: usize| -> String {
        (from..from + 900).map(|n| format!("        step_{n} = {n}\n")).collect()
    };
    let (first, second, third) = (filler(0), filler(1_000), filler(2_000));
    let code = |line: &str| {
        format!(
            "def load(path):\n    if path:\n{first}        handle = open(path)\n{second}{line}{third}        handle.close()\n"
        )
    };
    let text = context(&change(&[("a.py", &code(""), &code("        handle = None\n"))], &[]));
    for wanted in ["1 def load(path):", "if path:", "handle = open(path)", "handle.close()"] {
        assert!(text.contains(wanted), "{wanted}");
    }
    assert!(!text.contains("step_500 ") && !text.contains("handle = None"));
}

#[test]
fn a_field_brings_its_declaration_and_other_uses_and_a_method_its_twin() {
    let stop = |body| format!("void stop_job(struct job *j)\n{{\n  {body}\n}}\n");
    let text = context(&change(
        &[("unix.c", &stop(""), &stop("free(j->log_name);"))],
        &[
            ("job.h", "struct job {\n  /* OWNED */\n  char *log_name;\n};\n"),
            ("end.c", "void finish(struct job *j)\n{\n  free(j->log_name); /* AGAIN */\n}\n"),
            ("note.c", "void note(void)\n{\n  puts(\"log_name PROSE\");\n}\n"),
            ("windows.c", &stop("TWIN();")),
        ],
    ));
    assert!(["OWNED", "AGAIN", "TWIN"].iter().all(|wanted| text.contains(wanted)), "{text}");
    assert!(!text.contains("PROSE"), "{text}");
}

#[test]
fn the_imported_definition_beats_its_namesakes() {
    let definition = |mark| format!("def parse_date(text):\n    return {mark}\n");
    let text = context(&change(
        &[("app/a.py", "", "from lib.dates import parse_date\nday = parse_date(names.get(1))\n")],
        &[
            ("lib/dates.py", &definition("IMPORTED")),
            ("other/cache.py", "class Cache:\n    def get(self):\n        return NAMESAKE\n"),
            ("tests/fakes.py", &definition("NAMESAKE")),
            ("vendor/x/times.py", &definition("NAMESAKE")),
        ],
    ));
    assert!(text.contains("IMPORTED") && !text.contains("NAMESAKE"), "{text}");
}

#[test]
fn a_snippet_serves_only_the_files_that_need_it() {
    let edits = [("a.py", "", "x = net_price(1)\n"), ("b.py", "", "x = gross_price(1)\n")];
    let prices = "def net_price(n):\n    return n\n\ndef gross_price(n):\n    return 2 * n\n";
    let found = snippets(&change(&edits, &[("prices.py", prices)]), 5_000);
    let served: Vec<_> = found.iter().map(|p| (p.start_line, p.serves.join(" "))).collect();
    assert_eq!(served, [(1, "a.py".to_owned()), (4, "b.py".to_owned())]);
}

#[test]
fn a_patch_without_whole_files_still_finds_definitions() {
    let mut change = change(&[], &[("b.py", "def to_cents(n):\n    return CALLEE\n")]);
    let file = FileChange::between("a.py", Some("x = 1\n"), Some("x = to_cents(1)\n"));
    change.files.push(FileChange { old: None, new: None, ..file });
    assert!(context(&change).contains("CALLEE"));
}

#[test]
fn the_budget_follows_the_kind_and_size_of_the_chunk() {
    let budget = |path, lines: usize| {
        default_budget(&[FileChange::between(path, None, Some(&"x\n".repeat(lines)))])
    };
    assert_eq!([budget("a.md", 50), budget("a.csv", 50)], [0, 0]);
    assert!(budget("tests/a.py", 50) < budget("a.py", 1) && budget("a.py", 1) < budget("a.py", 20));
    assert_eq!(budget("a.py", 1_000), budget("a.py", 5_000));
}

#[test]
fn tests_get_context_only_when_they_are_the_whole_change() {
    let edits = [("test_a.py", "", "assert net_price(1)\n"), ("b.py", "", "x = 1\n")];
    let count = |edits| {
        let change = change(edits, &[("prices.py", "def net_price(n):\n    return n\n")]);
        gather(
            &change,
            &[Wanted { files: &change.files[..1], budget_bytes: 1_000 }],
            std::time::Instant::now() + std::time::Duration::from_secs(60),
        )[0]
        .len()
    };
    assert_eq!([count(&edits[..1]), count(&edits)], [1, 0]);
}

fn program() -> impl Strategy<Value = Vec<String>> {
    let line = "(def do_[a-c]\\(n\\):|    (self\\.)?n_[a-c] = do_[a-c]\\('é-key'\\)\r?|class K:|\"{3}|[(}# ]{0,3})";
    prop::collection::vec(line, 0..70)
}

proptest! {
    #![proptest_config(crate::seeded(48))]

    #[test]
    fn snippets_are_true_new_lines_within_the_budget(
        (old, extra, other) in (program(), program(), program()),
        (at, removed, budget) in (0..70_usize, 0..4_usize, 0..3_000_usize),
        extension in "py|rb|sh",
    ) {
        let mut new = old.clone();
        new.splice(at.min(old.len())..(at + removed).min(old.len()), extra.into_iter().take(4));
        let [old, new, other] = [old, new, other].map(|lines| lines.join("\n") + "\n");
        let [path, other_path] = ["a", "b"].map(|stem| format!("{stem}.{extension}"));
        let change = change(&[(&path, &old, &new)], &[(&other_path, &other)]);
        let found = snippets(&change, budget);
        prop_assert_eq!(&found, &snippets(&change, budget));
        prop_assert!(render(&found.iter().collect::<Vec<_>>()).len() <= budget);
        let in_diff = change.files[0].lines().filter_map(|line| line.number(Side::New));
        let mut shown: Vec<(&str, usize)> = in_diff.map(|number| (&*path, number)).collect();
        for snippet in &found {
            let text = change.snapshot.text(&snippet.path).unwrap();
            for (number, line) in (snippet.start_line..).zip(snippet.text.lines()) {
                prop_assert_eq!(Some(line), text.lines().nth(number - 1));
                prop_assert!(!shown.contains(&(&snippet.path, number)));
                shown.push((&snippet.path, number));
            }
        }
    }
}
