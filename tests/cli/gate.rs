//! The gate's one rule: a push is blocked when its commits hold a confirmed critical or a credential.

use std::sync::{Arc, Barrier};

use crate::push::{commit_secret, gated, push_origin};
use crate::support::{BUG, Reply, Repo, STATS, json, lines, places};

fn confirmed() -> Repo {
    let repo = gated();
    repo.add_bug(json!({}));
    repo.review(&[], 1);
    repo
}

fn outage(repo: &Repo) {
    repo.model.replies(|_| Some(Reply::Http { status: 401, body: json!({}), retry_after: None }));
}

#[test]
fn no_slip_in_the_teams_files_releases_a_confirmed_critical() {
    let repo = confirmed();
    for (path, text) in [
        (".git-review/rules.md", "### No sleeping in tests\nIt is flaky.\n"),
        (".git-review/dismissed.toml", "version = 1\n[[dismissed]\n"),
        (".git-review/reviewers/money.md", "+++\ntier = lite\n+++\nCheck money.\n"),
        (".git-review.toml", "packs = [\"pyton\"]\n"),
        (".git-review.toml", "reviewers = [\"securty\"]\n"),
        (".git-review.toml", "exclude = [\"a[\"]\n"),
        (".git-review.toml", "exclude = [\"stats.py\"]\n"),
    ] {
        repo.write(path, text);
        assert!(push_origin(&repo, &["topic"], 1).contains("stats.py:3"), "{text}");
        std::fs::remove_file(repo.dir.join(path)).unwrap();
    }
}

#[test]
fn a_confirmed_critical_follows_its_code_while_the_model_is_down() {
    let moves: [&[&[&str]]; 4] = [
        &[&["branch", "-m", "renamed"]],
        &[&["switch", "-q", "main"], &["merge", "-q", "--no-ff", "--no-edit", "topic"]],
        &[&["switch", "-q", "--detach"]],
        &[&["mv", "stats.py", "average.py"]],
    ];
    for commands in moves {
        let repo = confirmed();
        commands.iter().for_each(|command| drop(repo.git(command)));
        repo.commit(&[("other.py", "x = 1\n")]);
        repo.run(&["cache", "clear"]).exits(0);
        outage(&repo);
        assert!(push_origin(&repo, &["HEAD:refs/heads/new"], 1).contains(".py:3"), "{commands:?}");
    }
}

#[test]
fn a_slower_run_does_not_forget_what_another_confirmed() {
    let repo = gated();
    repo.add_bug(json!({}));
    repo.write("slow.py", "slow_marker = 1\n");
    repo.git(&["add", "slow.py"]);
    let turns = Arc::new(Barrier::new(2));
    let model_turns = turns.clone();
    repo.model.replies(move |request| {
        for _ in (0..2).filter(|_| request.text.contains("+slow_marker")) {
            model_turns.wait();
        }
        None
    });
    std::thread::scope(|scope| {
        scope.spawn(|| repo.run(&["--staged"]).exits(0));
        turns.wait();
        repo.review(&[], 1);
        turns.wait();
    });
    repo.commit(&[]);
    outage(&repo);
    push_origin(&repo, &["topic"], 1);
}

#[test]
fn a_critical_that_the_remote_has_is_named_and_never_blocks() {
    let repo = confirmed();
    push_origin(&repo, &["--no-verify", "topic"], 0);
    let nearby = format!("{STATS}\n\nlimit = 1\n");
    for (path, text, is_reviewed_first) in [
        ("one.py", "one = 1\n", true),
        ("two.py", "two = 2\n", false),
        ("stats.py", &nearby, false),
    ] {
        repo.commit(&[(path, text)]);
        if is_reviewed_first {
            repo.review(&[], 1);
        }
        let said = push_origin(&repo, &["topic"], 0);
        assert_eq!(said.matches("stats.py:3").count(), 1, "{said}");
    }
    repo.model.flags_nothing();
    repo.commit(&[("stats.py", &STATS.replace(BUG, "return total / len(items)"))]);
    assert!(!push_origin(&repo, &["topic"], 0).contains("stats.py:3"));
}

#[test]
fn a_push_that_finds_no_model_is_incomplete_unless_none_was_chosen() {
    let mut repo = gated();
    repo.git(&["config", "review.hook.onIncomplete", "block"]);
    repo.commit(&[("stats.py", STATS)]);
    repo.lose_model();
    assert!(push_origin(&repo, &["topic"], 1).contains("no model is available"));
    repo.git(&["config", "review.provider", "none"]);
    assert!(!push_origin(&repo, &["topic"], 0).contains("Approved"));
}

#[test]
fn a_review_finds_the_credential_that_the_push_would() {
    let repo = gated();
    commit_secret(&repo, "settings.py", 1);
    repo.commit(&[("settings.py", "TOKEN = None\n")]);
    for args in [&[][..], &["--worktree"], &["--no-model"]] {
        assert_eq!(places(&repo.review(args, 1)), ["settings.py:1"], "{args:?}");
    }
    push_origin(&repo, &["--no-verify", "topic"], 0);
    repo.review(&[], 0);
}

#[test]
fn reviews_with_no_branch_keep_their_own_findings() {
    let repo = Repo::new();
    repo.git(&["switch", "-q", "--detach"]);
    repo.add_bug(json!({}));
    repo.review(&[], 1);
    repo.given(&[("stats.py", &lines(3, "value"))]);
    repo.git(&["switch", "-q", "--detach"]);
    repo.commit(&[("stats.py", &lines(4, "value"))]);
    assert_eq!(repo.review(&[], 0)["filtered"]["fixed"], 0);
    assert!(repo.run(&["show", "--open"]).stdout.contains("stats.py:3"));
}

#[test]
fn a_fallback_models_verdict_is_not_kept_as_the_top_models() {
    let mut repo = Repo::new();
    repo.set_var("GIT_REVIEW_TOP_MODEL", "top");
    repo.set_var("GIT_REVIEW_FALLBACK_MODEL", "spare");
    repo.add_bug(json!({}));
    repo.model.replies(|request| match request.body["model"].as_str() {
        Some("top") => {
            let body = json!({"error": {"code": "model_not_found"}});
            Some(Reply::Http { status: 404, body, retry_after: None })
        }
        Some("spare") => Some(Reply::Fields(json!({"verdict": "rejected"}))),
        _ => None,
    });
    repo.review(&[], 0);
    repo.model.replies(|_| None);
    repo.review(&[], 1);
}

#[test]
fn an_open_critical_of_the_first_history_format_still_blocks() {
    let repo = gated();
    repo.commit(&[("stats.py", STATS)]);
    repo.write(".git/git-review/history/0.json", include_str!("../fixtures/history-v1.json"));
    outage(&repo);
    for _ in 0..2 {
        assert!(push_origin(&repo, &["topic"], 1).contains("stats.py:3"));
    }
}
