//! Look-ups as a model asks them, and what a cached answer remembers of them.

use serde_json::{Value, json};

use super::*;
use crate::change::MemorySnapshot;
use crate::context::seen::still_hold;

const FILES: [(&str, &str); 6] = [
    (".env", "PASSWORD=plain-words\n"),
    ("docs/tax.md", "The vat_rate is twenty.\n"),
    ("logo.png", "\0vat_rate"),
    ("src/bill.py", "def bill(n):\n    return n * vat_rate()\n"),
    ("src/tax.py", "import os\n\ndef vat_rate():\n    return 20\n"),
    ("tests/test_tax.py", "assert vat_rate() == 20\n"),
];

fn ask(snapshot: &dyn Snapshot, lookup: Value) -> LookupReply {
    answer(snapshot, &[serde_json::from_value(lookup).unwrap()], 10_000).remove(0)
}

fn reply_to(lookup: Value) -> String {
    ask(&MemorySnapshot::new(FILES), lookup).text
}

#[test]
fn a_read_numbers_the_lines_asked_for() {
    let expected = "== read src/tax.py (4 lines)\n3 def vat_rate():\n4     return 20\n";
    for lookup in [
        json!({"kind": "read", "path": "src/tax.py", "start_line": 3, "end_line": 99}),
        json!({"kind": "READ", "path": "./src/../src/tax.py", "start_line": "4", "end_line": 3.0}),
        json!({"path": "b/src\\tax.py", "query": "", "start_line": 3, "end_line": 0}),
    ] {
        assert_eq!(reply_to(lookup), expected);
    }
}

#[test]
fn what_cannot_be_shown_is_explained() {
    for (path, expected) in [
        ("../other/file", "outside the repository"),
        ("/etc/hostname", "outside the repository"),
        ("C:\\notes.txt", "outside the repository"),
        (".git/config", "outside the repository"),
        (".env", "holds secrets"),
        ("lib/tax.py", "no such file or folder after the change. Similar: src/tax.py"),
        ("logo.png", "not text"),
        ("src", "holds: bill.py tax.py"),
        ("", "needs a `path`"),
    ] {
        let text = reply_to(json!({"kind": "read", "path": path}));
        assert!(text.contains(expected), "{path}: {text}");
    }
    assert!(reply_to(json!({"path": "src/tax.py", "start_line": 9})).contains("only 4 lines"));
    assert!(reply_to(json!(7)).contains("needs a `path`"));
}

#[test]
fn a_search_puts_definitions_first_and_prose_last() {
    let files = |lookup| -> Vec<String> {
        reply_to(lookup).lines().filter_map(|l| Some(l.strip_prefix("-- ")?.to_owned())).collect()
    };
    let all = ["src/tax.py", "src/bill.py", "tests/test_tax.py", "docs/tax.md"];
    assert_eq!(files(json!({"kind": "search", "query": "vat_rate"})), all);
    assert_eq!(files(json!({"query": "vat_rate", "path": "src/"})), all[..2]);
    assert_eq!(files(json!({"query": "vat_rate", "path": "*.md"})), all[3..]);
    assert_eq!(
        files(json!({"query": "def\\s+VAT_RATE\\(|\\bbill\\b"})),
        ["src/bill.py", "src/tax.py"]
    );
    assert!(reply_to(json!({"query": "sales_rate"})).contains("No matches."));
}

#[test]
fn a_search_for_a_name_begins_with_its_whole_body() {
    let steps = "        step();\n".repeat(30);
    let text = format!(
        "fn caller() {{\n{steps}    url.parse();\n}}\nimpl Date {{\n    fn parse() {{}}\n}}\n\
        impl Url {{\n    /// WHY\n    fn parse(\n    ) {{\n{steps}        LAST\n    }}\n    fn next() {{}}\n}}\n"
    );
    let snapshot = MemorySnapshot::new([("a.rs", text)]);
    for query in ["parse", "fn parse(", "Url::parse", "Url.parse()"] {
        let reply = ask(&snapshot, json!({"query": query})).text;
        assert!(
            reply.contains("WHY") && reply.contains("LAST") && !reply.contains("next"),
            "{reply}"
        );
    }
    let reply = ask(&snapshot, json!({"kind": "read", "path": "a.rs", "query": "parse"})).text;
    assert!(reply.find("LAST").unwrap() < reply.find("1 fn caller").unwrap(), "{reply}");
    let cramped = answer(&snapshot, &[json!({"query": "Url::parse"}).into()], 400).remove(0).text;
    assert!(cramped.contains("fn parse(") && cramped.contains("lack of room"), "{cramped}");
}

#[test]
fn a_search_cannot_confirm_a_guess_at_masked_text() {
    struct Masked(MemorySnapshot);
    impl Snapshot for Masked {
        fn read(&self, _: &str) -> Option<Vec<u8>> {
            Some(b"key = [masked]\n".to_vec())
        }
        fn list(&self) -> &[String] {
            self.0.list()
        }
        fn scan_unmasked(&self, path: &str, look: &mut dyn FnMut(&str)) {
            self.0.scan_unmasked(path, look);
        }
    }
    let snapshot = Masked(MemorySnapshot::new([("a.py", "key = right\n")]));
    let guess = |word| ask(&snapshot, json!({"query": word})).text.replace(word, "");
    assert_eq!(guess("right"), guess("wrong"));
}

#[test]
fn replies_share_the_budget_and_say_what_is_left_out() {
    let long = format!("{}\n{}", "é".repeat(5_000), "value = compute(1)\n".repeat(900));
    let snapshot = MemorySnapshot::new([("long.py", long.as_str()), ("short.py", "a = 1\n")]);
    let mut asked = vec![json!({"path": "long.py"}), json!({"query": "compute"})];
    asked.resize(15, json!({"path": "short.py"}));
    let lookups: Vec<Lookup> = asked.into_iter().map(Lookup::from).collect();
    let replies = answer(&snapshot, &lookups, 3_000);
    assert_eq!(replies.len(), 15);
    assert!(replies.iter().map(|reply| reply.text.len()).sum::<usize>() <= 3_000);
    assert!(replies[0].text.contains("[rest of line left out]"));
    assert!(replies[0].text.contains("-901 were left out"));
    assert!(replies[1].text.contains("of 900 matches were left out"));
    assert!(replies[2].text.contains("1 a = 1"));
    assert!(replies[12].text.contains("3 more look-ups were not answered"));
}

#[test]
fn a_reply_holds_until_what_it_told_changes() {
    let holds = |lookup: Value, edit: (&'static str, &'static str)| {
        let seen = ask(&MemorySnapshot::new(FILES), lookup).seen;
        still_hold(&MemorySnapshot::new(FILES.into_iter().chain([edit])), &[&seen])[0]
    };
    let moved = ("src/tax.py", "import re\nimport os\n\ndef vat_rate():\n    return 20\n");
    let caller = ("src/new.py", "vat_rate()\n");
    assert!(holds(json!({"query": "vat_rate"}), moved));
    assert!(!holds(json!({"query": "vat_rate"}), caller));
    assert!(holds(json!({"path": "src/tax.py", "start_line": 3}), moved));
    assert!(!holds(json!({"path": "src/tax.py"}), moved));
    assert!(holds(json!({"path": "src/new.py"}), moved));
    assert!(!holds(json!({"path": "src/new.py"}), caller));
    assert!(holds(json!({"path": "src"}), moved));
    assert!(!holds(json!({"path": "src"}), caller));
}
