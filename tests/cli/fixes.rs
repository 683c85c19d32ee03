//! From a finding to its fix: the patch, and the commands that offer it.

use crate::hook::push;
use crate::push::gated;
use crate::support::{BUG, Repo, STATS, fake_token, json};

const FIXED: &str = "return total / len(items)";

/// Commits `code` as `stats.py`, with a fix for its bug that the validator approves.
fn add_fixable_bug(repo: &Repo, code: &str) {
    repo.commit(&[("stats.py", code), ("sub/x.py", "x = 1\n")]);
    repo.model.flags("stats.py", BUG, json!({"replacement": FIXED}));
    repo.model.judges(json!({"replacement_ok": true}));
}

/// Runs the command to apply the fixes, as it was printed.
#[track_caller]
fn paste(repo: &Repo, said: &str) {
    let start = said.find("git review show --format patch").unwrap_or_else(|| panic!("{said}"));
    repo.call("sh", &["-c", said[start..].lines().next().unwrap()], b"").exits(0);
}

#[test]
fn the_reports_command_fixes_moved_code_from_any_folder_and_only_once() {
    let mut repo = Repo::new();
    add_fixable_bug(&repo, STATS);
    let report = repo.run(&[]).exits(1).stdout;
    repo.write("stats.py", format!("import math\n\n{STATS}"));
    repo.dir.push("sub");
    assert!(
        repo.run(&["show", "--format", "patch"]).exits(0).stderr.contains("outside this folder")
    );
    paste(&repo, &report);
    assert_eq!(repo.read("../stats.py"), format!("import math\n\n{}", STATS.replace(BUG, FIXED)));

    let again = repo.run(&["show", "--format", "patch"]).exits(0);
    assert!(again.stdout.is_empty() && again.stderr.contains("in the file already"), "{again:?}");
    assert!(!repo.run(&["show"]).stdout.contains("--format patch"));
    assert!(repo.model.requests().is_empty());
}

#[test]
fn a_blocked_push_leads_to_one_that_passes() {
    let mut repo = gated();
    add_fixable_bug(&repo, STATS);
    repo.dir.push("sub");
    let said = push(&repo, &["origin", "topic"]).exits(1).stderr;
    assert!(said.contains("--> ../stats.py:3") && said.contains("--format agent"), "{said}");
    paste(&repo, &said);
    repo.model.flags_nothing();
    repo.commit(&[]);
    push(&repo, &["origin", "topic"]).exits(0);

    let stats = repo.run(&["show", "--stats", "--format", "json"]).exits(0).json();
    assert_eq!((&stats["pushes"], &stats["blocked"]), (&json!(2), &json!(1)));
    let fixed = json!({"name": "quality", "fixed": 1, "dismissed": 0});
    assert!(stats["reviewers"].as_array().unwrap().contains(&fixed), "{stats}");
}

#[test]
fn a_fix_between_secrets_prints_neither_and_keeps_the_line_endings() {
    let repo = Repo::new();
    let key = |seed| format!("    key = '{}'  # git-review:allow\r\n", fake_token(seed));
    let code = format!("def mean(items):\r\n{}    {BUG}\r\n{}", key(1), key(2));
    add_fixable_bug(&repo, &code);
    let report = repo.run(&[]).exits(1).stdout;
    for format in ["patch", "agent"] {
        let printed = repo.run(&["show", "--format", format]).exits(0).both();
        assert!(
            !printed.contains(&fake_token(1)) && !printed.contains(&fake_token(2)),
            "{printed}"
        );
    }
    paste(&repo, &report);
    assert_eq!(repo.read("stats.py"), code.replace(BUG, FIXED));
}

#[test]
fn a_fix_that_no_validator_approved_is_named_and_never_offered() {
    let repo = Repo::new();
    add_fixable_bug(&repo, STATS);
    repo.model.judges(json!({"replacement_ok": false}));
    assert!(!repo.run(&[]).exits(1).stdout.contains("--format patch"));
    let patch = repo.run(&["show", "--format", "patch"]).exits(0);
    assert!(patch.stdout.is_empty(), "{patch:?}");
    assert!(patch.stderr.contains("(stats.py:3) is not in the patch: no validator"), "{patch:?}");
    assert!(!repo.run(&["show", "--format", "agent"]).stdout.contains("```diff"));
}

#[test]
fn a_dismissed_finding_is_not_in_the_patch() {
    let repo = Repo::new();
    add_fixable_bug(&repo, STATS);
    let report = repo.review(&[], 1);
    repo.run(&["dismiss", report["findings"][0]["id"].as_str().unwrap()]).exits(0);
    assert_eq!(repo.run(&["show", "--format", "patch"]).exits(0).stdout, "");
}

#[test]
fn the_diff_for_an_agent_applies_with_the_files_indentation() {
    let repo = Repo::new();
    repo.commit(&[("stats.py", STATS)]);
    let guarded = format!("if not items:\n    return 0\n{FIXED}");
    repo.model.flags("stats.py", BUG, json!({"replacement": guarded}));
    repo.model.judges(json!({"replacement_ok": true}));
    assert!(repo.run(&[]).exits(1).stdout.contains("4 +         return 0\n"));
    let prompt = repo.run(&["--format", "agent"]).exits(1).stdout;
    let diff = prompt.split("```diff\n").nth(1).unwrap().split("```").next().unwrap();
    repo.call("git", &["apply"], diff.as_bytes()).exits(0);
    assert_eq!(repo.read("stats.py"), STATS.replace(BUG, &guarded.replace('\n', "\n    ")));
}
