//! Calls that a removal breaks, and the many look-alikes that it does not.

use std::sync::Arc;

use super::*;
use crate::change::{FileChange, MemorySnapshot, Scope, ScopeKind};
use crate::privacy::secrets::samples::github_token;

/// The first file goes from `old` to `new`; the others are unchanged.
fn findings((path, old, new): (&str, &str, &str), others: &[(&str, &str)]) -> Vec<Finding> {
    let snapshot = Arc::new(MemorySnapshot::new(others.iter().copied().chain([(path, new)])));
    find(&Change {
        scope: Scope::new(ScopeKind::Commit, "a commit"),
        files: vec![FileChange::between(path, Some(old), Some(new))],
        messages: Vec::new(),
        description: None,
        snapshot: snapshot.clone(),
        policy: snapshot,
        notices: Vec::new(),
    })
}

#[test]
fn a_rename_that_leaves_a_caller_is_found_in_every_language() {
    for (path, old, caller_path, caller) in [
        (
            "tax.py",
            "def rate():\n    return 1\n",
            "b.py",
            "from tax import (\n    rate,\n)\nx = rate() # HERE\n",
        ),
        ("tax.py", "def rate():\n    return 1\n", "b.py", "import tax\nx = tax.rate() # HERE\n"),
        (
            "tax.py",
            "class Tax:\n    def rate(self):\n        pass\n",
            "b.py",
            "t = Tax()\nt.rate() # HERE\n",
        ),
        (
            "tax.rs",
            "pub fn rate() {}\n",
            "b.rs",
            "use crate::tax::rate;\nfn b() { rate(); } // HERE\n",
        ),
        (
            "tax.rs",
            "impl Tax {\n    fn rate(&self) {}\n}\n",
            "b.rs",
            "fn b(t: &Tax) { t.rate(); } // HERE\n",
        ),
        (
            "tax.js",
            "export function rate() {}\n",
            "b.js",
            "import { rate } from './tax.js';\nrate(); // HERE\n",
        ),
        (
            "tax.js",
            "function rate() {}\n",
            "b.js",
            "const { rate } = require('./tax');\nrate(); // HERE\n",
        ),
        (
            "tax.ts",
            "export const rate = () => 1;\n",
            "b.tsx",
            "import { rate } from './tax';\nlet a = rate(); // HERE\n",
        ),
        (
            "p/tax.go",
            "package p\nfunc rate() {}\n",
            "p/b.go",
            "package p\nfunc b() { rate() } // HERE\n",
        ),
        (
            "p/tax.go",
            "package p\nfunc (t *Tax) rate() {}\n",
            "p/b.go",
            "package p\nfunc b(t *Tax) { t.rate() } // HERE\n",
        ),
        (
            "Tax.java",
            "class Tax {\n  static void rate() {}\n}\n",
            "B.java",
            "class B { void b() { Tax.rate(); } } // HERE\n",
        ),
        (
            "Tax.cs",
            "class Tax {\n  public void rate() {}\n}\n",
            "B.cs",
            "class B { void b(Tax t) { t.rate(); } } // HERE\n",
        ),
        (
            "tax.c",
            "int rate(void)\n{\n}\n",
            "b.c",
            "int rate(void);\nint b() { return rate(); } // HERE\n",
        ),
        (
            "tax.cpp",
            "int Tax::rate() {\n}\n",
            "b.cpp",
            "int b(Tax &t) { return t.rate(); } // HERE\n",
        ),
        ("tax.rb", "def rate\n  1\nend\n", "b.rb", "def b\n  2 * rate # HERE\nend\n"),
        ("tax.php", "<?php\nfunction rate() {}\n", "b.php", "<?php\necho rate(); // HERE\n"),
    ] {
        let found = findings((path, old, &old.replace("rate", "level")), &[(caller_path, caller)]);
        let [finding] = &found[..] else { panic!("{caller}: {found:?}") };
        let line = caller.lines().position(|line| line.contains("HERE")).unwrap() + 1;
        assert!(finding.problem.ends_with(&format!("at {caller_path}:{line}.")), "{finding:?}");
        assert!(finding.side == Side::Old && finding.quote.contains("rate"));
    }
}

#[test]
fn a_name_that_still_means_something_is_left_alone() {
    let python = ("tax.py", "def rate():\n    return 1\n", "");
    let method =
        ("tax.py", "class Tax:\n    def rate(self):\n        pass\n", "class Tax:\n    pass\n");
    let c = ("tax.c", "int rate(void) {\n}\n", "");
    let importer = ("b.py", "from tax import rate\nrate()\n");
    let c_caller = ("b.c", "int b() {\n  return rate();\n}\n");
    let cases: [(_, &[(&str, &str)]); 23] = [
        (method, &[("b.py", "t = lib.std.money.Tax()\nt.rate()\n")]),
        (method, &[("b.py", "from money import Tax\nt = Tax()\nt.rate()\n")]),
        (method, &[("b.py", "class Tax(Base):\n    pass\nt = Tax()\nt.rate()\n")]),
        (
            method,
            &[("b.py", "from tax import Tax\ndef a(t: Tax):\n    pass\ndef b(t):\n    t.rate()\n")],
        ),
        (
            ("tax.rs", "impl Tax {\n    fn rate(self) {}\n}\n", ""),
            &[(
                "b.rs",
                "struct B {\n    tax: Cell,\n}\nimpl B {\n    fn b(&self, tax: Tax) {\n        self.tax.rate();\n    }\n}\n",
            )],
        ),
        (
            ("compat/tax.py", python.1, ""),
            &[("compat/__init__.py", ""), ("b.py", "import tax\ntax.rate()\n")],
        ),
        (c, &[c_caller, ("tax.h", "int (*rate)(void);\n")]),
        (c, &[c_caller, ("tax.h", "int API_POINTER(rate)(void);\n")]),
        (python, &[importer, ("c.py", "def rate():\n    pass\n")]),
        ((python.0, python.1, "from money import rate\n"), &[importer]),
        ((python.0, python.1, "rate = make_rate(1)\n"), &[importer]),
        (python, &[("b.py", "import tax\n# tax.rate()\nx = 'tax.rate()'\n'''\ntax.rate()\n'''\n")]),
        (python, &[("b.py", "from finance import rate\nrate()\n")]),
        (python, &[("b.py", "import tax\nloan.rate()\n")]),
        (python, &[("b.py", "from tax import *\ndef b(rate):\n    rate()\n")]),
        (python, &[("b.js", "import { rate } from './tax';\nrate();\n")]),
        (method, &[("b.py", "all: list[Tax] = []\nall.rate()\nloan.rate()\n")]),
        (
            ("t.py", "class T(Base):\n    def rate(self):\n        pass\n", ""),
            &[("b.py", "t = T()\nt.rate()\n")],
        ),
        (
            (method.0, method.1, "class Tax(Base):\n    pass\n"),
            &[("b.py", "t = Tax()\nt.rate()\n")],
        ),
        (c, &[c_caller, ("tax.h", "#define rate() 20\n")]),
        ((c.0, c.1, "GETTER(int, rate)\n"), &[c_caller]),
        ((c.0, "static int rate(void) {\n}\n", ""), &[c_caller]),
        (
            ("a.go", "package p\nfunc min() {}\n", "package p\n"),
            &[("b.go", "package p\nvar a = min(1, 2)\n")],
        ),
    ];
    for (edit, others) in cases {
        assert_eq!(findings(edit, others), [], "{edit:?} {others:?}");
    }
}

#[test]
fn the_finding_is_masked_and_counts_the_places_that_it_does_not_name() {
    let token = github_token(1);
    let calls = "x = rate()\n".repeat(7);
    let old = format!("def rate(key='{token}'):\n    return 1\n{calls}");
    let found = findings(("tax.py", &old, &calls), &[]);
    assert!(found[0].problem.ends_with("tax.py:5 and 2 more."));
    assert!(!format!("{found:?}").contains(&token));
}
