//! What stops a push, what lets it go, and what the user is told.

use std::time::Duration;

use crate::hook::push;
use crate::push::{commit_secret, gated, push_origin};
use crate::support::{Reply, Repo, fake_token, json, lines};

/// Runs the command that starts with `lead` in what the hook said.
#[track_caller]
fn follow(repo: &Repo, said: &str, lead: &str) -> i32 {
    let start = said.find(lead).unwrap_or_else(|| panic!("no `{lead}` in: {said}"));
    let command = said[start..].split(['\n', '`']).next().unwrap();
    repo.call("sh", &["-c", command], b"").code
}

fn refuse_key(repo: &Repo) {
    let body = json!({"error": {"message": "bad key"}});
    repo.model
        .replies(move |_| Some(Reply::Http { status: 401, body: body.clone(), retry_after: None }));
}

#[test]
fn a_block_says_how_to_fix_dismiss_and_bypass() {
    let mut repo = gated();
    repo.add_bug(json!({}));
    let output = push(&repo, &["origin", "topic"]).exits(1);
    assert_eq!(output.stdout, "", "stdout is git's, for --porcelain");
    for text in ["git review --worktree", "GIT_REVIEW_SKIP=1", "--no-verify"] {
        assert!(output.stderr.contains(text), "{}", output.stderr);
    }
    repo.set_var("GIT_REVIEW_SKIP", "0");
    push_origin(&repo, &["--dry-run", "topic"], 1);
    repo.set_var("GIT_REVIEW_SKIP", "1");
    assert!(push_origin(&repo, &["--dry-run", "topic"], 0).contains("NOT reviewed"));
    repo.unset_var("GIT_REVIEW_SKIP");

    assert_eq!(follow(&repo, &output.stderr, "git review dismiss"), 0);
    push_origin(&repo, &["topic"], 0);
    assert!(repo.model.requests().is_empty());
}

#[test]
fn many_findings_fit_one_screen() {
    let repo = gated();
    for seed in 0..30 {
        repo.write(format!("settings_{seed}.py"), format!("TOKEN = '{}'\n", fake_token(seed)));
    }
    repo.commit(&[]);
    let said = push_origin(&repo, &["topic"], 1);
    assert!(said.lines().count() <= 48 && said.contains("git review show"), "{said}");
}

#[test]
fn a_warning_is_shown_and_blocks_only_by_the_hooks_own_setting() {
    let repo = gated();
    repo.add_bug(json!({"severity": "warning"}));
    repo.git(&["config", "review.failOn", "approved_with_comments"]);
    assert!(push_origin(&repo, &["--dry-run", "topic"], 0).contains("stats.py:3"));
    repo.git(&["config", "review.hook.failOn", "approved_with_comments"]);
    push_origin(&repo, &["topic"], 1);
    commit_secret(&repo, "settings.py", 1);
    repo.git(&["config", "review.hook.failOn", "never"]);
    assert!(push_origin(&repo, &["topic"], 0).contains("settings.py:1"));
}

#[test]
fn a_secret_removed_later_blocks_until_it_is_dismissed() {
    let repo = gated();
    commit_secret(&repo, "settings.py", 1);
    let commit = repo.git(&["rev-parse", "--short=7", "HEAD"]);
    repo.commit(&[("settings.py", "TOKEN = None\n")]);
    let said = push_origin(&repo, &["topic"], 1);
    assert!(said.contains("settings.py:1") && said.contains("git rebase -i"), "{said}");
    assert!(said.contains(&commit) && !said.contains(&fake_token(1)), "{said}");
    assert!(!repo.model.sent().contains(&fake_token(1)));
    assert_eq!(follow(&repo, &said, "git review dismiss"), 0);

    push_origin(&repo, &["--dry-run", "topic"], 0);
    commit_secret(&repo, "settings.py", 2);
    repo.commit(&[("settings.py", "TOKEN = None\n")]);
    push_origin(&repo, &["topic"], 1);
}

#[test]
fn a_secret_is_reported_once_and_is_gone_with_its_commit() {
    let repo = gated();
    commit_secret(&repo, "settings.py", 1);
    repo.commit(&[("settings.py", &format!("import os\n{}", repo.read("settings.py")))]);
    let said = push_origin(&repo, &["topic", "topic:copy"], 1);
    assert_eq!(said.matches("--> settings.py:").count(), 1, "{said}");
    assert!(said.contains("git rebase -i"), "{said}");

    repo.git(&["reset", "-q", "--hard", "main"]);
    repo.commit(&[("settings.py", "TOKEN = None\n")]);
    push_origin(&repo, &["topic"], 0);
}

#[test]
fn dismissing_a_secret_in_the_change_covers_its_commit() {
    let repo = gated();
    commit_secret(&repo, "settings.py", 1);
    repo.commit(&[("settings.py", &format!("{}{}", lines(9, "above"), repo.read("settings.py")))]);
    let id = repo.review(&[], 1)["findings"][0]["id"].as_str().unwrap().to_owned();
    repo.run(&["dismiss", &id]).exits(0);
    push_origin(&repo, &["topic"], 0);
}

#[test]
fn a_secret_that_only_a_merge_adds_blocks() {
    let repo = gated();
    repo.commit(&[("mine.py", "mine = 1\n")]);
    repo.git(&["switch", "-qc", "side", "main"]);
    repo.commit(&[("side.py", "side = 1\n")]);
    repo.git(&["merge", "-q", "--no-commit", "topic"]);
    commit_secret(&repo, "settings.py", 1);
    repo.git(&["rm", "-q", "settings.py"]);
    repo.commit(&[]);
    assert!(push_origin(&repo, &["side"], 1).contains("settings.py:1"));
}

#[test]
fn a_secret_that_one_remote_has_is_still_kept_from_another() {
    let repo = gated();
    commit_secret(&repo, "settings.py", 1);
    push_origin(&repo, &["--no-verify", "topic"], 0);
    repo.git(&["init", "-q", "--bare", "../public.git"]);
    repo.git(&["remote", "add", "public", "../public.git"]);
    let said = push(&repo, &["public", "topic"]).exits(1).both();
    assert!(said.contains("settings.py:1") && repo.model.requests().is_empty(), "{said}");
    assert_eq!(follow(&repo, &said, "git review dismiss"), 0);
    push(&repo, &["public", "topic"]).exits(0);
}

#[test]
fn an_outage_is_loud_and_follows_the_setting() {
    let repo = gated();
    repo.add_bug(json!({}));
    refuse_key(&repo);
    let said = push_origin(&repo, &["--dry-run", "topic"], 0);
    assert!(said.contains("INCOMPLETE") && !said.contains("approved"), "{said}");
    repo.git(&["config", "review.hook.onIncomplete", "block"]);
    assert!(push_origin(&repo, &["topic"], 1).contains("hook.on_incomplete"));

    push_origin(&repo, &["--no-verify", "topic"], 0);
    repo.model.replies(|_| None);
    let (_, advice) = said.split_once("finish").unwrap();
    assert_eq!(follow(&repo, advice, "git review "), 1, "it works after the push too");
}

#[test]
fn built_in_checks_block_whatever_keeps_the_review_from_starting() {
    for (name, value) in [
        ("GIT_REVIEW_PROVIDER", "anthropic"),
        ("GIT_REVIEW_MAX_FILES", "1"),
        ("GIT_REVIEW_MIN_CONFIDENCE", "high"),
    ] {
        let mut repo = gated();
        repo.set_var(name, value);
        repo.commit(&[("a.py", "a = 1\n"), ("b.py", "b = 1\n")]);
        assert!(push_origin(&repo, &["--dry-run", "topic"], 0).contains("INCOMPLETE"), "{name}");
        repo.git(&["config", "review.hook.onIncomplete", "block"]);
        push_origin(&repo, &["topic"], 1);
        repo.git(&["config", "--unset", "review.hook.onIncomplete"]);
        commit_secret(&repo, "settings.py", 1);
        assert!(push_origin(&repo, &["topic"], 1).contains("settings.py:1"), "{name}");
    }
}

#[test]
fn a_secret_blocks_when_the_teams_files_are_damaged() {
    for path in [".git-review.toml", ".git-review/dismissed.toml"] {
        let repo = gated();
        repo.commit(&[(path, "[[[\n")]);
        repo.git(&["config", "review.hook.onIncomplete", "block"]);
        assert!(push_origin(&repo, &["topic"], 1).contains("hook.on_incomplete"), "{path}");
        repo.git(&["config", "--unset", "review.hook.onIncomplete"]);
        commit_secret(&repo, "settings.py", 1);
        repo.commit(&[("settings.py", "TOKEN = None\n")]);
        assert!(push_origin(&repo, &["topic"], 1).contains("settings.py:1"), "{path}");
    }
}

#[test]
fn the_printed_rebase_reaches_the_commit_with_the_secret() {
    for start in [["-qc", "mine"], ["--orphan", "mine"]] {
        let mut repo = gated();
        repo.git(&[&["switch"], &start[..]].concat());
        commit_secret(&repo, "settings.py", 1);
        repo.git(&["rm", "-q", "settings.py"]);
        repo.commit(&[("a.py", "a = 1\n")]);
        let said = push_origin(&repo, &["mine"], 1);
        repo.program(
            "bin/squash",
            "sed '2s/^pick/fixup/' \"$1\" >\"$1.new\" && mv \"$1.new\" \"$1\"\n",
        );
        repo.set_var("GIT_SEQUENCE_EDITOR", "squash");
        assert_eq!(follow(&repo, &said, "git rebase"), 0);
        push_origin(&repo, &["mine"], 0);
    }
}

#[test]
fn one_deadline_ends_all_refs() {
    let repo = gated();
    repo.git(&["config", "review.hook.timeout", "1"]);
    repo.model.takes(Duration::from_secs(600));
    for name in ["one", "two", "three"] {
        repo.git(&["switch", "-qc", name, "main"]);
        repo.commit(&[(&format!("{name}.py"), "value = 1\n")]);
    }
    assert!(push_origin(&repo, &["one", "two", "three"], 0).contains("INCOMPLETE"));
}

#[test]
fn a_confirmed_critical_blocks_an_incomplete_review() {
    let mut repo = gated();
    repo.add_bug(json!({}));
    push_origin(&repo, &["topic"], 1);
    repo.commit(&[("later.py", "later = 1\n")]);
    refuse_key(&repo);
    let said = push_origin(&repo, &["topic"], 1);
    assert!(said.contains("stats.py:3") && said.contains("INCOMPLETE"), "{said}");
    repo.set_var("GIT_REVIEW_PROVIDER", "anthropic");
    assert!(push_origin(&repo, &["topic"], 1).contains("stats.py:3"), "nor can it start");
}

#[test]
fn the_command_to_dismiss_names_all_that_blocks_and_no_more() {
    let repo = gated();
    for (seed, path) in (1..).zip(["a.py", "b.py", "tests/c.py"]) {
        commit_secret(&repo, path, seed);
    }
    let said = push_origin(&repo, &["topic"], 1);
    assert_eq!(follow(&repo, &said, "git review dismiss"), 0);
    assert!(push_origin(&repo, &["topic"], 0).contains("tests/c.py:1"));
}

#[test]
fn a_credential_in_a_message_gets_advice_that_works() {
    let mut repo = gated();
    repo.commit(&[("a.py", "a = 1\n")]);
    let message = format!("Use {}", fake_token(1));
    repo.git(&["commit", "-q", "--amend", "-m", &message]);
    let said = push_origin(&repo, &["topic"], 1);
    assert!(said.contains("reword") && !said.contains("--worktree"), "{said}");
    repo.program(
        "bin/reword",
        "sed 's/^pick/reword/' \"$1\" >\"$1.new\" && mv \"$1.new\" \"$1\"\n",
    );
    repo.set_var("GIT_SEQUENCE_EDITOR", "reword");
    repo.set_var("GIT_EDITOR", "echo Clean >");
    assert_eq!(follow(&repo, said.split_once("rewrite:").unwrap().1, "git rebase"), 0);
    push_origin(&repo, &["topic"], 0);

    repo.git(&["tag", "-a", "v1", "-m", &message]);
    let said = push_origin(&repo, &["v1"], 1);
    assert!(!said.contains("rewrite:"), "{said}");
    assert_eq!(follow(&repo, said.split_once("retag:").unwrap().1, "git tag"), 0);
    push_origin(&repo, &["v1"], 0);
}
