//! A review costs what changed, and keeps to its limit.

use crate::push::{gated, push_origin};
use crate::support::{BUG, Repo, STATS, json, lines, notices, paths, places, ran};

#[test]
fn a_chunk_takes_two_conversations_or_three_where_a_path_is_sensitive() {
    for (path, combine, requests) in
        [("a.py", "", 2), ("auth.py", "", 3), ("a.py", "false", 7), ("a.py", "true", 1)]
    {
        let mut repo = Repo::new();
        repo.set_var("GIT_REVIEW_COMBINE", combine);
        repo.commit(&[(path, &lines(150, "value"))]);
        assert_eq!(ran(&repo.review(&[], 0)).len(), 7);
        assert_eq!(repo.model.requests().len(), requests, "{path} {combine}");
    }
}

#[test]
fn a_small_change_is_read_whole_and_its_validator_gets_the_same_prefix() {
    let repo = Repo::new();
    repo.commit(&[
        ("stats.py", STATS),
        ("tests/test_stats.py", "assert TEST_BODY\n"),
        ("NEWS.md", "NOTE\n"),
    ]);
    let evidence = [json!({"kind": "read", "path": "app.py"})];
    repo.model.flags("stats.py", BUG, json!({"severity": "warning", "evidence": evidence}));
    repo.review(&[], 0);
    let [review, verdict] = repo.model.requests().try_into().unwrap();
    assert!([BUG, "TEST_BODY", "+NOTE"].iter().all(|text| review.text.contains(text)));
    assert!(verdict.text.starts_with(review.text.split_once("+NOTE").unwrap().0));
    assert!(verdict.text.contains("print('start')"));
}

#[test]
fn a_specialist_is_not_woken_for_comments_alone() {
    let repo = Repo::new();
    repo.commit(&[("a.py", &"# A remark.\n".repeat(150))]);
    assert_eq!(ran(&repo.review(&[], 0)), ["docs", "quality"].into());
}

#[test]
fn a_rebase_over_a_distant_edit_sends_nothing_and_moves_the_finding() {
    let repo = Repo::new();
    let base = lines(40, "value");
    repo.given(&[("stats.py", &base)]);
    repo.commit(&[("stats.py", &(base.clone() + STATS))]);
    repo.model.flags("stats.py", BUG, json!({}));
    repo.review(&[], 1);
    repo.git(&["switch", "-q", "main"]);
    repo.commit(&[("stats.py", &format!("import os\n{base}"))]);
    repo.git(&["rebase", "-q", "main", "topic"]);
    assert_eq!(places(&repo.review(&[], 1)), ["stats.py:44"]);
    assert_eq!(repo.model.requests().len(), 0);
}

#[test]
fn one_more_commit_sends_its_own_part_and_the_code_that_uses_it() {
    let repo = Repo::new();
    let with = |rate: &str| {
        format!("def rate():\n    return {rate}\n\n\ndef paint():\n    return 'red'\n")
    };
    repo.commit(&[("tax.py", &with("20")), ("bill.py", "def bill(n):\n    return n / rate()\n")]);
    repo.review(&[], 0);
    repo.commit(&[("tax.py", &with("0"))]);
    repo.review(&[], 0);
    let sent = repo.model.sent();
    assert!(
        sent.contains("+    return n / rate()") && !sent.contains("+    return 'red'"),
        "{sent}"
    );
}

#[test]
fn a_stack_of_branches_is_paid_for_once() {
    let repo = gated();
    for step in 1..6 {
        repo.commit(&[("lib.py", &lines(120 * step, "value"))]);
        repo.git(&["branch", &format!("step{step}")]);
    }
    push_origin(&repo, &["--all"], 0);
    assert_eq!(repo.model.sent().matches("+value_0 = 0\n").count(), 2);
}

#[test]
fn a_review_over_its_limit_says_so_first_and_finishes_the_riskiest_files_whole() {
    let mut repo = Repo::new();
    repo.set_var("GIT_REVIEW_INPUT_PRICE", "3");
    repo.set_var("GIT_REVIEW_OUTPUT_PRICE", "15");
    for folder in ["a", "b", "c", "d", "oauth"] {
        repo.write(format!("{folder}/values.py"), lines(1200, folder));
    }
    repo.commit(&[]);
    let estimate = repo.review(&["--dry-run"], 0)["usage"]["cost_usd"].as_f64().unwrap();
    let limit = &format!("{:.2}", estimate / 2.0);
    assert_eq!(notices(&repo.review(&["--dry-run", "--max-cost", limit], 0)), ["over_max_cost"]);
    let report = repo.review(&["--max-cost", limit], 3);
    assert!(paths(&report, "reviewed").contains(&"oauth/values.py"));
    for path in paths(&report, "failed") {
        assert!(!repo.model.sent().contains(&format!("=== {path}")), "{path} was begun");
    }
}

#[test]
fn a_whole_folder_is_announced_and_on_a_terminal_asked_about() {
    let repo = Repo::new();
    repo.given(&[("lib/a.py", "a = 1\n"), ("lib/b.py", "b = 1\n")]);
    repo.commit(&[("other.py", "other = 1\n")]);
    let mut command = repo.command("git");
    command.args(["review", "lib"]).env("TERM", "xterm");
    let mut session = rexpect::session::spawn_command(command, Some(60_000)).unwrap();
    assert!(session.exp_string("Review all of it?").unwrap().contains("requests"));
    session.send_line("n").unwrap();
    session.exp_eof().unwrap();
    assert!(repo.model.requests().is_empty());
    assert_eq!(notices(&repo.review(&["lib"], 0)), ["whole_folder"]);
}

#[test]
fn every_request_asks_for_the_users_language() {
    let repo = crate::memory::two_findings(1);
    repo.git(&["config", "review.language", "Portuguese"]);
    repo.review(&[], 1);
    assert!(repo.model.requests().iter().all(|request| request.text.contains("Portuguese")));
}
