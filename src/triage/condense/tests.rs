use proptest::prelude::*;

use super::*;
use crate::change::LineKind;
use crate::source::diff;

fn edited(path: &str, old: &str, new: &str) -> FileChange {
    FileChange::from_texts(path, Some(old), Some(new), diff(old, new))
}

fn added(path: &str, text: &str) -> FileChange {
    FileChange::from_texts(path, None, Some(text), diff("", text))
}

fn numbered(count: usize, pattern: &str) -> String {
    (0..count).map(|n| pattern.replace('N', &n.to_string())).collect()
}

/// Also checks that each line of the copy is at its number in the copy's texts.
fn condensed(original: &FileChange) -> Condensed {
    let copy = file(original, true);
    for side in [Side::Old, Side::New] {
        let text: Vec<&str> = copy.file.text(side).unwrap_or_default().lines().collect();
        for (number, line) in copy.file.hunks.iter().flat_map(|hunk| hunk.side(side)) {
            assert_eq!(text[number - 1], line.text, "{side:?} line {number}");
        }
    }
    copy
}

fn added_lines(original: &FileChange) -> Vec<(usize, String)> {
    let copy = condensed(original).file;
    copy.lines_of(LineKind::Added).map(|line| (line.new, line.text.clone())).collect()
}

fn across(files: &[FileChange]) -> Vec<Condensed> {
    let mut files: Vec<_> = files.iter().map(condensed).collect();
    across_files(&mut files);
    files
}

fn base64(bytes: usize) -> String {
    let mut random = fastrand::Rng::with_seed(bytes as u64);
    (0..bytes).map(|_| random.alphanumeric()).collect()
}

#[test]
fn new_line_endings_are_stated_and_an_edit_among_them_is_shown() {
    let old = numbered(50, "value_N = N\n");
    let new = old.replace('\n', "\r\n");
    let copy = condensed(&edited("a.yml", &old, &new));
    assert!(copy.file.hunks.is_empty() && copy.reading.is_light);
    assert!(copy.file.header()[0].contains("from LF to CRLF"));
    let with_edit = edited("a.yml", &old, &new.replace("_7 = 7", "_7 = 8"));
    assert_eq!(added_lines(&with_edit), [(8, "value_7 = 8".to_owned())]);
    assert!(!condensed(&with_edit).reading.is_light);
}

#[test]
fn a_script_that_gains_crlf_keeps_a_line_to_point_at() {
    let (old, new) = ("#!/bin/sh\necho a\n", "#!/bin/sh\r\necho a\r\n");
    assert_eq!(added_lines(&edited("run", old, new)), [(1, "#!/bin/sh".to_owned())]);
    for script in [edited("run", old, new), added("run", new)] {
        let copy = condensed(&script);
        assert!(!copy.reading.is_light && copy.file.header().concat().contains("takes the CR"));
    }
}

#[test]
fn an_edit_under_a_mask_or_in_undecodable_bytes_stays_a_change() {
    for hidden in ["[masked:secret]", "\u{fffd}"] {
        let text = format!("a = '{hidden}'\n");
        let original = FileChange::from_texts("a.py", Some(&text), Some(&text), {
            let line = |kind| (kind, text.trim_end().to_owned());
            vec![Hunk::new(1, 1, [LineKind::Removed, LineKind::Added].map(line))]
        });
        assert_eq!(condensed(&original).file, original);
    }
}

#[test]
fn a_new_layout_is_stated_only_where_it_cannot_matter() {
    for (path, old, new, is_stated) in [
        (
            "a.c",
            "int f(int a){\n\treturn a+1;\n}\n",
            "int\nf(int a)\n{\n  return a + 1;\n}\n",
            true,
        ),
        (
            "a.rs",
            "fn f() {\n  // why\n  g(1, 2);\n}\n",
            "fn f() {\n\t// why\n\tg(1,\n2);\n}\n",
            true,
        ),
        ("a.py", "x=f(1,2)\ny=1\n", "x = f(\n    1, 2\n)\n\ny = 1\n", true),
        ("a.go", "package a\nvar x=1\n", "package a\n\nvar x = 1\n", true),
        ("a.json", "{\"a\":[1,2]}\n", "{\n  \"a\": [\n    1,\n    2\n  ]\n}\n", true),
        ("a.json", "{\"a\":\"b c\"}\n", "{\"a\":\"b  c\"}\n", false),
        ("a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n", false),
        ("a.py", "x = f('a', b'c')\n", "x = f(\n    \"a\",\n    b\"c\",\n)\n", true),
        ("a.ts", "let a: T = {b: 'c'}\n", "let a: T = {\n  b: \"c\",\n}\n", true),
        ("a.json", "[1]\n", "[1,]\n", false),
        ("a.json", "[\"a\"]\n", "['a']\n", false),
        ("a.py", "x = (1)\n", "x = (1,)\n", false),
        ("a.py", "x = y[1]\n", "x = y[1,]\n", false),
        ("a.py", "x = '\"a\"'\n", "x = \"'a'\"\n", false),
        ("a.js", "x = [1,]\n", "x = [1,,]\n", false),
        ("a.php", "<?php $a = '$b';\n", "<?php $a = \"$b\";\n", false),
        ("a.py", "a = 1\nb = 2\n", "a = 1\n  b = 2\n", false),
        ("a.py", "s = '''\n a\n'''\n", "s = '''\n  a\n'''\n", false),
        ("a.yml", "a:\n  b: 1\n  c: 2\n", "a:\n  b: 1\nc: 2\n", false),
        ("Makefile", "a:\n\tb\n", "a:\n    b\n", false),
        ("a.sh", "a=1\n", "a = 1\n", false),
        ("a.js", "function f() { return x }\n", "function f() { return\nx }\n", false),
        ("a.js", "let s = `a ${b} c`\n", "let s = `a ${b}c`\n", false),
        ("a.js", "// a\nb()\n", "// a b()\n", false),
        ("a.jsx", "let a = <p><b/> <i/></p>\n", "let a = <p><b/><i/></p>\n", false),
        ("a.c", "#define A(x) x\n", "#define A (x) x\n", false),
        ("a.c", "int a = b - -c;\n", "int a = b --c;\n", false),
        ("a.go", "package a\nfunc f() {\n}\n", "package a\nfunc f()\n{\n}\n", false),
        ("a.rb", "puts %w[a b]\n", "puts %w[ab]\n", false),
        ("a.php", "<?php $a = \"x $b\";\n", "<?php $a = \"x$b\";\n", false),
    ] {
        assert_eq!(condensed(&edited(path, old, new)).file.hunks.is_empty(), is_stated, "{new}");
    }
}

#[test]
fn an_edit_inside_a_reformatting_is_all_that_is_shown() {
    let old = numbered(40, "function fN(a){\n\treturn a+N;\n}\n");
    for pattern in
        ["function fN(a) {\n  return a + N;\n}\n", "function fN(a)\n{\n  return a + N;\n}\n\n"]
    {
        let new = numbered(40, pattern).replace("a + 17", "a - 17");
        let shown = added_lines(&edited("a.js", &old, &new));
        let number = new.lines().position(|line| line.contains("a - 17")).unwrap() + 1;
        assert!(
            shown.contains(&(number, "  return a - 17;".to_owned())) && shown.len() <= 4,
            "{shown:?}"
        );
    }
}

#[test]
fn code_that_moves_into_a_block_is_shown() {
    let body = numbered(30, "  call(N);\n");
    let (old, new) = (format!("if (a) {{\n}}\n{body}"), format!("if (a) {{\n{body}}}\n"));
    let new = new.replace("  call", "    call");
    assert!(added_lines(&edited("a.js", &old, &new)).len() >= 30);
}

fn notebook(source: &serde_json::Value, plots: usize) -> serde_json::Value {
    let output = serde_json::json!({"data": {"image/png": base64(9_000), "source": ["OUTPUT"]}});
    let cell =
        serde_json::json!({"cell_type": "code", "outputs": vec![output; plots], "source": source});
    serde_json::json!({"cells": [cell], "metadata": {"source": "OUTPUT"}, "nbformat": 4})
}

#[test]
fn a_notebook_is_the_source_of_its_cells_at_their_lines() {
    let pretty = |source, plots| serde_json::to_string_pretty(&notebook(&source, plots)).unwrap();
    let old = pretty(["a = 1\n", "print(a)"].into(), 1);
    let new = pretty(["a = 1\n", "print(\"{a}\")"].into(), 3);
    let number = new.lines().position(|line| line.contains("print")).unwrap() + 1;
    assert_eq!(added_lines(&edited("a.ipynb", &old, &new)), [(number, "print(\"{a}\")".into())]);
    assert!(!format!("{:?}", condensed(&added("a.ipynb", &new)).file).contains("OUTPUT"));

    let run_again = condensed(&edited("a.ipynb", &old, &pretty(["a = 1\n", "print(a)"].into(), 2)));
    assert!(run_again.file.hunks.is_empty() && run_again.reading.is_light);
    let one_line = notebook(&"a = 1\nb = 2".into(), 1).to_string();
    assert_eq!(
        added_lines(&added("a.ipynb", &one_line)),
        [(1, "# %% code ⏎ a = 1 ⏎ b = 2".into())]
    );
    let broken = &new[..new.len() - 3];
    assert_eq!(added_lines(&added("a.ipynb", broken)).len(), broken.lines().count());
}

#[test]
fn encoded_data_is_clipped_and_the_code_around_it_stays() {
    let line = format!("a = 'data:image/png;base64,{}'; run()\n", base64(50_000));
    let [(_, shown)] = &added_lines(&added("a.js", &line))[..] else { panic!() };
    assert!(shown.len() < 120 && shown.contains("[clipped: ") && shown.ends_with("]'; run()"));
    let wrapped = format!("    \"{}\"\n", base64(76)).repeat(500);
    let shown = added_lines(&added("a.py", &format!("a = (\n{wrapped})\nrun()\n")));
    assert_eq!(Vec::from_iter(shown.iter().map(|line| line.0)), [1, 2, 501, 502, 503]);
}

#[test]
fn a_long_line_is_shown_where_it_was_edited() {
    let old = numbered(5_000, "f(N); ");
    let original = edited("a.txt", &old, &old.replace("f(2500)", "evil()"));
    let [(_, shown)] = &added_lines(&original)[..] else { panic!() };
    assert!(shown.len() < 4_000 && shown.contains("evil()") && shown.ends_with("f(4999); "));
    assert!(condensed(&original).reading.has_clipped_lines);
}

#[test]
fn a_long_deleted_file_shows_what_it_defined() {
    let text = numbered(100, &format!("def fN():\n{}", "    step()\n".repeat(20)));
    let files = across(&[FileChange::from_texts("a.py", Some(&text), None, diff(&text, ""))]);
    let Condensed { file, reading, .. } = &files[0];
    assert!(reading.is_light && changed_bytes(file) <= 4_000);
    assert_eq!(file.lines().filter(|line| line.text.starts_with("def ")).count(), 100);
}

#[test]
fn many_renames_are_summed_up_by_the_folder_that_moved() {
    let moved =
        |from: String, to: String| FileChange { old_path: Some(from), ..edited(&to, "a\n", "a\n") };
    let files = (0..500).map(|n| moved(format!("old/p{n}/m.py"), format!("src/new/p{n}/m.py")));
    let scattered = (0..200).map(|n| moved(format!("q{n}/a.js"), format!("q{n}/a.ts")));
    let files = across(&Vec::from_iter(files.chain(scattered)));
    let kept: Vec<_> = files.iter().filter(|it| it.skipped.is_none()).collect();
    assert!(
        kept.len() == 12
            && kept.iter().all(|it| it.reading.is_light && it.file.is_unchanged_rename())
    );
    let notes = kept[0].file.notes.join("\n");
    assert!(notes.contains("from old/ to src/new/") && notes.contains("and 491 more"), "{notes}");
    assert!(notes.contains("for 159 files in other folders"), "{notes}");
}

#[test]
fn only_much_of_a_kind_is_skipped() {
    use SkipReason::{Fixture, Translation, Vendored};
    for (path, lines, reason) in [
        ("vendor/lib/a.go", 3_000, Some(Vendored)),
        ("vendor/lib/a.go", 100, None),
        ("web/node_modules/a/index.js", 3_000, Some(Vendored)),
        ("shop/vendor/views.py", 3_000, None),
        ("shop/vendor/jquery.js", 20_000, Some(Vendored)),
        ("po/de.po", 3_000, Some(Translation)),
        ("app/locales/fr/common.json", 3_000, Some(Translation)),
        ("res/values-de/strings.xml", 3_000, Some(Translation)),
        ("messages_pt_BR.properties", 3_000, Some(Translation)),
        ("src/i18n/plural.ts", 20_000, None),
        ("src/lang/parser.rs", 20_000, None),
        ("tests/fixtures/users.json", 3_000, Some(Fixture)),
        ("tests/fixtures/database.py", 3_000, None),
        ("tests/test_all.py", 20_000, None),
        ("vendor/db/migrations/1.sql", 20_000, None),
    ] {
        let files = across(&[added(path, &numbered(lines, "value_N = N\n"))]);
        assert_eq!(files[0].skipped, reason, "{path}");
    }
    let library = added("vendor/a.c", &numbered(3_000, "int value_N;\n"));
    let wanted = FileChange { generated_by_attribute: Some(false), ..library.clone() };
    let files = across(&[library, wanted, added("vendor/patch.c", "int ours;\n")]);
    assert_eq!(Vec::from_iter(files.iter().map(|it| it.skipped)), [Some(Vendored), None, None]);
}

proptest! {
    #![proptest_config(crate::seeded(64))]

    #[test]
    fn a_new_token_is_always_shown_at_its_line(
        spaces in prop::collection::vec((" {0,2}", "(\r?\n){0,2} {0,3}"), 40),
        edit in 0..40usize,
    ) {
        let statement = |(n, (inner, after)): (usize, &(String, String))| {
            format!("f({inner}{}){inner};{after}", if n == edit { "edit".into() } else { n.to_string() })
        };
        let new: String = spaces.iter().enumerate().map(statement).collect();
        let number = new.lines().position(|line| line.contains("edit")).unwrap() + 1;
        let shown = added_lines(&edited("a.js", &numbered(40, "f(N);\n"), &new));
        prop_assert!(shown.iter().any(|line| line.0 == number && line.1.contains("edit")));
    }

    #[test]
    fn clipping_cuts_no_mark(fill in prop::collection::vec("[é ;]{0,9}", 600), edit in 0..600usize) {
        let old = fill.join("[masked:github-token:ab12]");
        let mut fill = fill;
        fill[edit].push('x');
        let copy = condensed(&edited("a.txt", &old, &fill.join("[masked:github-token:ab12]"))).file;
        for line in copy.lines() {
            let whole = line.text.matches("[masked:github-token:ab12]").count();
            let marks = whole + line.text.matches("[clipped: ").count();
            prop_assert_eq!([line.text.matches('[').count(), line.text.matches(']').count()], [marks; 2]);
        }
    }
}
