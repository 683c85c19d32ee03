//! What is picked for a change, and what is not.

use std::sync::Arc;

use proptest::prelude::*;

use super::*;
use crate::change::{Change, MemorySnapshot, Scope, Side};
use crate::context::seen::{Seen, still_hold};
use crate::privacy::Excluded;

/// Each edit is a path, its old text and its new text.
fn change(edits: &[(&str, &str, &str)], others: &[(&str, &str)]) -> MaskedChange {
    MaskedChange::new(unmasked(edits, others), &Excluded::default())
}

fn unmasked(edits: &[(&str, &str, &str)], others: &[(&str, &str)]) -> Change {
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

fn snippets(change: &MaskedChange, budget_bytes: usize) -> Vec<Snippet> {
    gather(
        change,
        &[Wanted { files: &change.files, budget_bytes }],
        std::time::Instant::now() + std::time::Duration::from_secs(60),
    )
    .remove(0)
}

fn context(change: &MaskedChange) -> String {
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
    for wanted in ["@ 1-4\n def load(path):", "if path:", "handle = open(path)", "handle.close()"] {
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
fn a_common_name_leads_to_its_own_definition_only() {
    let python =
        |class, mark| format!("class {class}:\n    def parse(self):\n        return {mark}\n");
    let rust = |name, mark| {
        format!("impl {name} {{\n    pub fn parse(&self) -> u8 {{\n        {mark}\n    }}\n}}\n")
    };
    let free = |mark| format!("export function parse(a) {{\n  return {mark};\n}}\n");
    let go = |mark| format!("package p\n\nfunc Parse() int {{\n\treturn {mark}\n}}\n");
    let java =
        |class, mark| format!("class {class} {{\n  int parse() {{\n    return {mark};\n  }}\n}}\n");
    let cases = [
        (
            "app/a.py",
            "from far.m import Url\ndef f(u: Url):\n    u.parse()\n",
            ("far/m.py", python("Url", "RIGHT") + &python("Date", "WRONG")),
            ("app/b.py", python("Url", "WRONG")),
        ),
        (
            "app/a.py",
            "from far.m import Url\nclass A(Url):\n    def f(self):\n        self.parse()\n",
            ("far/m.py", python("Url", "RIGHT")),
            ("app/b.py", python("Date", "WRONG")),
        ),
        (
            "app/a.rs",
            "struct A {\n    u: Url,\n}\nimpl A {\n    fn f(&self) {\n        self.u.parse();\n    }\n}\n",
            ("far/m.rs", rust("Url", "RIGHT")),
            ("app/b.rs", rust("Date", "WRONG")),
        ),
        (
            "app/a.ts",
            "import { parse as read } from '../far/m'\nconst x = read(1)\n",
            ("far/m.ts", free("RIGHT")),
            ("app/m.ts", free("WRONG")),
        ),
        (
            "app/a.ts",
            "import { parse } from '../far'\nconst x = parse(1)\n",
            ("far/inner/m.ts", free("RIGHT")),
            ("app/b.ts", free("WRONG")),
        ),
        (
            "app/a.go",
            "package p\nimport \"x.io/shop/far\"\nvar x = far.Parse()\n",
            ("far/m.go", go("RIGHT")),
            ("app/b.go", go("WRONG")),
        ),
        (
            "app/a.go",
            "package p\nvar x = Parse()\n",
            ("app/m.go", go("RIGHT")),
            ("app/sub/b.go", go("WRONG")),
        ),
        (
            "app/A.java",
            "class A extends Url {\n  int f() {\n    return parse();\n  }\n}\n",
            ("far/Url.java", java("Url", "RIGHT")),
            ("app/Date.java", java("Date", "WRONG")),
        ),
    ];
    for (path, new, right, wrong) in cases {
        let text =
            context(&change(&[(path, "", new)], &[(right.0, &right.1), (wrong.0, &wrong.1)]));
        assert!(text.contains("RIGHT") && !text.contains("WRONG"), "{new}\n{text}");
    }
}

#[test]
fn what_a_library_provides_brings_no_namesake() {
    let own =
        "def parse_args(a):\n    return 1\n\nclass Tree:\n    def append(self, a):\n        pass\n";
    let new = "from argparse import parse_args\nparse_args(1)\nfound.append(1)\n";
    assert_eq!(context(&change(&[("a.py", "", new)], &[("b.py", own)])), "");
}

#[test]
fn callers_of_a_namesake_are_left_out() {
    let parse = |body| format!("def parse(a):\n    return {body}\n");
    let text = context(&change(
        &[("dates.py", &parse("1"), &parse("2"))],
        &[
            ("b.py", "import dates\nx = dates.parse(RIGHT)\n"),
            ("c.py", "import dates, ast\nx = ast.parse(WRONG)\n"),
            ("d.py", "import dates\nfrom urls import parse\nx = parse(WRONG)\n"),
            ("urls.py", &parse("WRONG")),
        ],
    ));
    assert!(text.contains("RIGHT") && !text.contains("WRONG"), "{text}");
}

#[test]
fn a_snippet_names_the_symbol_that_led_to_it_through_every_hop() {
    let old = format!("def pay(n):\n{}", "    n += 1\n".repeat(9));
    let money = "def to_cents(n):\n    return round_half(n)\n\ndef round_half(n):\n    return n\n";
    let edit = ("a.py", &*old, &*format!("{old}    return to_cents(n)\n"));
    let found = snippets(&change(&[edit], &[("money.py", money)]), 5_000);
    let symbols: Vec<_> = found.iter().map(|it| (it.start_line, it.symbols.join(" "))).collect();
    assert_eq!(symbols, [(1, String::new()), (1, "to_cents".into()), (4, "to_cents".into())]);
}

#[test]
fn a_missing_definition_is_stated_until_one_appears() {
    let edit = ("a.py", "", "from tax import vat_rate\nx = vat_rate(divmod(1, 2))\n");
    let before = change(&[edit], &[("tax.py", "")]);
    let expected =
        "== a.py\n-- calls `vat_rate`, and no definition of it was found in the repository\n";
    assert_eq!(context(&before), expected);
    let seen = Seen::of_snippet(&snippets(&before, 1_000)[0]);
    let after = change(&[edit], &[("tax.py", "def vat_rate(n):\n    return n\n")]);
    assert_eq!([&before, &after].map(|it| still_hold(&*it.snapshot, &[&seen])[0]), [true, false]);
}

#[test]
fn what_the_diff_clips_does_not_come_back_as_related_code() {
    let code = |data, last| {
        format!("def f():\n    a = '{data}'\n{}    return {last}\n", "    b = 1\n".repeat(9))
    };
    let change = change(&[("a.py", &code("DATA", 1), &code("DATA", 2))], &[]);
    let clipped = [FileChange::between("a.py", Some(&code("CUT", 1)), Some(&code("CUT", 2)))];
    let deadline = Instant::now() + std::time::Duration::from_secs(60);
    let found = gather(&change, &[Wanted { files: &clipped, budget_bytes: 1_000 }], deadline);
    let text = render(&found[0].iter().collect::<Vec<_>>());
    assert!(text.contains("def f()") && !text.contains("a = "), "{text}");
}

#[test]
fn nothing_is_read_after_the_deadline() {
    let change =
        change(&[("a.py", "", "x = net_price(1)\n")], &[("b.py", "def net_price(n):\n    pass\n")]);
    let wanted = [Wanted { files: &change.files, budget_bytes: 1_000 }];
    assert_eq!(gather(&change, &wanted, Instant::now()), [[]]);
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
    let mut change = unmasked(&[], &[("b.py", "def to_cents(n):\n    return CALLEE\n")]);
    let file = FileChange::between("a.py", Some("x = 1\n"), Some("x = to_cents(1)\n"));
    change.files.push(FileChange { old: None, new: None, ..file });
    assert!(context(&MaskedChange::new(change, &Excluded::default())).contains("CALLEE"));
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
