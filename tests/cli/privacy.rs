//! What never reaches a model.

use std::os::unix::fs::symlink;

use crate::support::{Reply, Repo, json, lines, paths, places};

const CANARY: &str = "PRIVATE_CANARY";

fn excluding(patterns: &str, files: &[(&str, &str)]) -> Repo {
    let repo = Repo::new();
    repo.write(".git-review.toml", format!("exclude = [{patterns}]\n"));
    repo.given(files);
    repo
}

#[track_caller]
fn assert_withheld(repo: &Repo) {
    let sent = repo.model.sent();
    assert!(!sent.is_empty() && !sent.contains(CANARY), "{sent}");
}

#[test]
fn an_excluded_file_is_no_convention_and_cannot_be_looked_up() {
    let repo =
        excluding("'CLAUDE.md', 'private/'", &[("CLAUDE.md", CANARY), ("private/a.md", CANARY)]);
    symlink("private/a.md", repo.dir.join("AGENTS.md")).unwrap();
    repo.commit(&[("REVIEW.md", "@private/a.md\n"), ("a.py", "a = 1\n")]);
    let lookups = json!([
        {"kind": "read", "path": "private/a.md"},
        {"kind": "read", "path": "AGENTS.md"},
        {"kind": "search", "query": "PRIVATE_"},
    ]);
    repo.model.replies(move |_| Some(Reply::Fields(json!({"lookups": lookups}))));
    repo.run(&[]);
    assert_withheld(&repo);
}

#[test]
fn an_excluded_file_is_no_plan() {
    let repo = excluding("'plans/'", &[("plans/tax.md", &format!("# Tax\n\n- [ ] {CANARY}\n"))]);
    repo.commit(&[("a.py", "a = 1\n")]);
    repo.refused(&["--plan", "tax"]);
    assert_eq!(repo.model.sent(), "");
}

#[test]
fn a_file_renamed_out_of_an_excluded_folder_is_skipped() {
    let repo =
        excluding("'private/'", &[("private/a.py", &format!("{}{CANARY} = 1\n", lines(20, "a")))]);
    repo.git(&["mv", "private/a.py", "a.py"]);
    repo.commit(&[("a.py", &lines(20, "a")), ("b.py", "b = 1\n")]);
    assert_eq!(paths(&repo.review(&[], 0), "skipped"), ["a.py"]);
    assert_withheld(&repo);
}

#[test]
fn a_finding_in_an_excluded_file_is_reported_and_not_sent() {
    let repo = excluding("'private/'", &[("private/a.toml", "a = 1\n")]);
    repo.commit(&[
        ("private/a.toml", &format!("{CANARY} = 1\n{CANARY} = 2\n")),
        ("private/a.py", &format!("{CANARY}_PASSWORD = 'hunter2'\n")),
    ]);
    repo.add_bug(json!({}));
    assert_eq!(places(&repo.review(&[], 1)), ["private/a.py:1", "private/a.toml:2", "stats.py:3"]);
    assert_withheld(&repo);
}

#[test]
fn the_teams_rules_apply_unless_they_link_to_an_excluded_file() {
    let rules = |name: &str| format!("### {name}\n- Verdict: forbidden\n");
    let repo = excluding(
        "'*.md'",
        &[(".git-review/rules.md", &rules("Sleeping in tests")), ("notes.md", &rules(CANARY))],
    );
    repo.commit(&[("a.py", "a = 1\n")]);
    repo.review(&[], 0);
    assert!(repo.model.sent().contains("Sleeping in tests"));

    std::fs::remove_file(repo.dir.join(".git-review/rules.md")).unwrap();
    symlink("../notes.md", repo.dir.join(".git-review/rules.md")).unwrap();
    repo.review(&["--no-cache"], 0);
    assert_withheld(&repo);
}

#[test]
fn a_repository_can_take_back_its_own_exclusions_and_not_the_users() {
    let repo = excluding("'gen/', '!gen/kept.py', '!private/', '!private/a.py'", &[]);
    repo.git(&["config", "--global", "review.exclude", "private/"]);
    repo.commit(&[("gen/a.py", CANARY), ("gen/kept.py", "a = 1\n"), ("private/a.py", CANARY)]);
    assert_eq!(paths(&repo.review(&[], 0), "reviewed"), ["gen/kept.py"]);
    assert_withheld(&repo);
}

#[test]
fn a_password_is_masked_and_warned_of_and_the_code_around_it_is_sent() {
    let repo = Repo::new();
    let handling = "typed = request.form[\"password\"]";
    repo.commit(&[(
        "a.py",
        &format!("SECRET_KEY = os.getenv('SECRET_KEY', 'hunter2')\n{handling}\n"),
    )]);
    let report = repo.review(&[], 0);
    assert_eq!(places(&report), ["a.py:1"]);
    assert_eq!(report["findings"][0]["severity"], "warning");
    let sent = repo.model.sent();
    assert!(sent.contains(handling) && !format!("{sent}{report}").contains("hunter2"));
}
