//! Which commits the gate reviews, for every kind of push.

use crate::hook::{assert_gates, hook, push};
use crate::support::{Repo, fake_token, json};

pub fn gated() -> Repo {
    let repo = Repo::new();
    hook(&repo, &["install"]);
    repo
}

/// Runs `git push origin`, which must exit with `code`, and gives all that it said.
#[track_caller]
pub fn push_origin(repo: &Repo, args: &[&str], code: i32) -> String {
    push(repo, &[&["origin"], args].concat()).exits(code).both()
}

pub fn commit_secret(repo: &Repo, path: &str, seed: u64) {
    repo.commit(&[(path, &format!("TOKEN = \"{}\"\n", fake_token(seed)))]);
}

#[track_caller]
fn assert_sent(repo: &Repo, wanted: &str, unwanted: &str) {
    let sent = repo.model.sent();
    assert!(sent.contains(wanted) && !sent.contains(unwanted), "{sent}");
}

#[test]
fn a_first_push_is_reviewed_from_its_first_commit() {
    let repo = gated();
    repo.add_bug(json!({}));
    repo.commit(&[("later.py", "later = 1\n")]);
    assert!(push_origin(&repo, &["topic"], 1).contains("stats.py:3"));
    assert_eq!(repo.git(&["ls-remote", "origin", "topic"]), "");
}

#[test]
fn a_later_push_is_reviewed_from_what_the_remote_has() {
    let repo = gated();
    repo.commit(&[("first.py", "PUSHED_BEFORE = 1\n")]);
    push_origin(&repo, &["topic"], 0);
    repo.commit(&[("second.py", "NEW_WORK = 1\n")]);
    repo.write("second.py", "UNCOMMITTED = 1\n");
    push_origin(&repo, &["HEAD~0:refs/heads/topic"], 0);
    assert_sent(&repo, "NEW_WORK", "PUSHED_BEFORE");
    assert_sent(&repo, "NEW_WORK", "UNCOMMITTED");
}

#[test]
fn every_ref_counts_checked_out_or_not() {
    let repo = gated();
    repo.add_bug(json!({}));
    repo.git(&["switch", "-qc", "clean", "main"]);
    repo.commit(&[("fine.py", "fine = 1\n")]);
    assert!(push_origin(&repo, &["clean", "topic"], 1).contains("stats.py:3"));
    push_origin(&repo, &["clean"], 0);
}

#[test]
fn a_commit_pushed_under_several_names_is_reviewed_once() {
    let repo = gated();
    repo.add_bug(json!({}));
    repo.git(&["tag", "-am", "Release", "v1"]);
    let said = push_origin(&repo, &["topic", "topic:copy", "v1"], 1);
    assert_eq!(said.matches("= id ").count(), 1, "{said}");
    assert_eq!(said.matches("Review of").count(), 1, "{said}");
}

#[test]
fn upstream_work_is_not_the_pushers() {
    for integrate in [["merge", "--no-edit", "main"], ["rebase", "-q", "main"]] {
        let repo = gated();
        repo.git(&["switch", "-qc", "mine"]);
        repo.commit(&[("first.py", "first = 1\n")]);
        push_origin(&repo, &["mine"], 0);
        repo.given(&[("theirs.py", "THEIR_WORK = 1\n")]);
        repo.git(&["switch", "-q", "mine"]);
        repo.git(&integrate);
        repo.commit(&[("second.py", "MY_NEW_WORK = 1\n")]);
        push_origin(&repo, &["--force", "mine"], 0);
        assert_sent(&repo, "MY_NEW_WORK", "THEIR_WORK");
    }
}

#[test]
fn a_tag_with_new_commits_is_reviewed() {
    let repo = gated();
    repo.add_bug(json!({}));
    repo.git(&["tag", "-am", "Release", "v1"]);
    assert!(push_origin(&repo, &["v1"], 1).contains("stats.py:3"));
}

#[test]
fn nothing_new_passes_before_settings_or_the_store_are_read() {
    let mut repo = gated();
    repo.git(&["tag", "v1"]);
    repo.set_var("GIT_REVIEW_PROVIDER", "no-such-provider");
    for refspec in ["topic", "topic", "v1", ":topic"] {
        let output = push(&repo, &["-q", "origin", refspec]).exits(0);
        assert_eq!(output.both(), "");
    }
    assert!(!repo.dir.join(".git/git-review").exists());
}

#[test]
fn a_skipped_file_is_named() {
    let repo = gated();
    repo.commit(&[("yarn.lock", "left-pad 1\n"), ("a.py", "a = 1\n")]);
    assert!(push_origin(&repo, &["topic"], 0).contains("Skipped (lock): yarn.lock"));
}

#[test]
fn without_the_remotes_name_published_commits_are_not_searched() {
    let repo = gated();
    repo.given(&[("old.py", &format!("TOKEN = '{}'\n", fake_token(1)))]);
    repo.commit(&[("a.py", "NEW_WORK = 1\n")]);
    let (id, zeros) = (repo.git(&["rev-parse", "HEAD"]), "0".repeat(40));
    let input = format!("refs/heads/topic {id} refs/heads/topic {zeros}\n");
    repo.call("git", &["review", "hook", "run"], input.as_bytes()).exits(0);
    assert!(repo.model.sent().contains("NEW_WORK"));
}

#[test]
fn old_tags_of_a_whole_history_are_searched_for_credentials_alone() {
    let repo = gated();
    repo.git(&["switch", "-q", "--orphan", "fresh"]);
    repo.commit(&[("a.py", &["<<<<<<< a", "1", "=======", "2", ">>>>>>> b\n"].join("\n"))]);
    repo.git(&["tag", "v1"]);
    repo.commit(&[("a.py", "a = 1\n")]);
    push_origin(&repo, &["--dry-run", "--tags", "fresh"], 0);

    repo.git(&["switch", "-q", "--detach"]);
    commit_secret(&repo, "settings.py", 1);
    repo.git(&["tag", "-am", "Release", "v2"]);
    assert!(push_origin(&repo, &["--tags", "fresh"], 1).contains("settings.py:1"));
}

#[test]
fn a_url_serves_as_a_remote() {
    let repo = gated();
    repo.given(&[("old.py", "PUBLISHED = 1\n")]);
    repo.add_bug(json!({}));
    let url = repo.root.join("remote.git").display().to_string();
    assert!(push(&repo, &[&url, "topic"]).exits(1).both().contains("stats.py:3"));
    assert_sent(&repo, "def mean", "PUBLISHED");
}

#[test]
fn a_remote_id_that_is_not_here_is_passed_over() {
    let repo = gated();
    let elsewhere = ["-C", "../remote.git", "commit-tree", "-pmain", "-mTheirs", "main^{tree}"];
    repo.git(&["-C", "../remote.git", "branch", "topic", &repo.git(&elsewhere)]);
    repo.add_bug(json!({}));
    assert!(push_origin(&repo, &["--force", "topic"], 1).contains("stats.py:3"));
}

#[test]
fn a_sha256_repository_is_gated() {
    let repo = Repo::with_init_flags(&["--object-format=sha256"]);
    hook(&repo, &["install"]);
    push_origin(&repo, &["topic"], 0);
    assert_gates(&repo);
    push_origin(&repo, &[":topic"], 0);
}

#[test]
fn a_whole_history_gets_the_built_in_checks_alone() {
    let repo = gated();
    repo.git(&["switch", "-q", "--orphan", "fresh"]);
    repo.add_bug(json!({}));
    let said = push_origin(&repo, &["--dry-run", "fresh"], 0);
    assert!(said.contains("none of this history") && said.contains("built-in checks"), "{said}");
    repo.commit(&[("merge.py", &["<<<<<<< a", "1", "=======", "2", ">>>>>>> b\n"].join("\n"))]);
    assert!(push_origin(&repo, &["fresh"], 1).contains("merge.py:1"));
    assert!(repo.model.requests().is_empty());
}

#[test]
fn a_skipped_branch_gets_the_built_in_checks_alone() {
    let repo = gated();
    repo.git(&["config", "review.hook.skipBranches", "wip/*"]);
    repo.git(&["switch", "-qc", "wip/idea"]);
    repo.add_bug(json!({}));
    assert!(push_origin(&repo, &["--dry-run", "wip/idea"], 0).contains("hook.skip_branches"));
    assert!(repo.model.requests().is_empty());
    push_origin(&repo, &["wip/idea", "wip/idea:main"], 1);
    commit_secret(&repo, "settings.py", 1);
    assert!(push_origin(&repo, &["wip/idea"], 1).contains("settings.py:1"));
}

#[test]
fn a_push_of_what_was_just_reviewed_sends_nothing() {
    for args in [&[][..], &["--worktree"], &["--focus", "rounding"], &["--thorough"]] {
        let repo = gated();
        repo.commit(&[("a.py", "first = 1\n")]);
        push_origin(&repo, &["topic"], 0);
        repo.write("a.py", "first = 1\nsecond = 2\n");
        if args != ["--worktree"] {
            repo.commit(&[]);
        }
        repo.run(args).exits(0);
        repo.git(&["commit", "-q", "--allow-empty", "-am", "Finish"]);
        push_origin(&repo, &["topic"], 0);
        assert!(repo.model.requests().is_empty(), "{args:?}");
    }
}

#[test]
fn a_reused_review_blocks_as_it_did_and_an_edit_is_reviewed() {
    let repo = gated();
    repo.add_bug(json!({}));
    repo.run(&[]).exits(1);
    assert!(push_origin(&repo, &["topic"], 1).contains("stats.py:3"));
    assert!(repo.model.requests().is_empty());
    repo.commit(&[("stats.py", "def mean(items):\n    return EDITED\n")]);
    push_origin(&repo, &["topic"], 0);
    assert!(repo.model.sent().contains("EDITED"));
}

#[test]
fn a_review_of_less_than_the_push_is_not_reused() {
    for args in [&["HEAD"][..], &["fine.py"], &["--no-model"], &["--base", "HEAD~1"]] {
        let repo = gated();
        repo.add_bug(json!({}));
        repo.commit(&[("fine.py", "fine = 1\n")]);
        repo.run(args).exits(0);
        assert!(push_origin(&repo, &["topic"], 1).contains("stats.py:3"), "{args:?}");
    }
}

#[test]
fn a_review_of_a_replacement_is_not_reused() {
    let repo = gated();
    repo.commit(&[("fine.py", "fine = 1\n")]);
    let harmless = repo.git(&["rev-parse", "HEAD"]);
    repo.git(&["reset", "-q", "--hard", "main"]);
    repo.add_bug(json!({}));
    repo.git(&["replace", "HEAD", &harmless]);
    repo.run(&[]).exits(0);
    assert!(push_origin(&repo, &["topic"], 1).contains("stats.py:3"));
}

#[test]
fn input_that_is_not_gits_is_not_taken_for_an_empty_push() {
    let repo = gated();
    let run = |stdin: &[u8]| repo.call("git", &["review", "hook", "run", "origin", "url"], stdin);
    assert_eq!(run(b"").exits(0).both(), "");
    assert!(run(b"what is this\n").exits(0).stderr.contains("INCOMPLETE"));
    repo.git(&["config", "review.hook.onIncomplete", "block"]);
    run(b"what is this\n").exits(1);
}

#[test]
fn a_terminal_in_place_of_gits_list_is_not_waited_for() {
    let repo = gated();
    let mut command = repo.command("git");
    command.args(["review", "hook", "run", "origin", "url"]);
    let mut session = rexpect::session::spawn_command(command, Some(60_000)).unwrap();
    assert!(session.exp_eof().unwrap().contains("use_stdin"));
}

#[test]
fn pre_commits_variables_stand_for_gits_list() {
    let mut repo = gated();
    repo.add_bug(json!({}));
    let (from, to) = (repo.git(&["rev-parse", "main"]), repo.git(&["rev-parse", "topic"]));
    for (name, value) in [("FROM_REF", from.as_str()), ("TO_REF", &to), ("REMOTE_NAME", "origin")] {
        repo.set_var(&format!("PRE_COMMIT_{name}"), value);
    }
    assert!(repo.run(&["hook", "run"]).exits(1).stderr.contains("stats.py:3"));
}

#[test]
fn a_push_from_inside_a_git_folder_is_reviewed() {
    let mut repo = gated();
    repo.add_bug(json!({}));
    repo.git(&["worktree", "add", "-q", "--detach", "../linked"]);
    repo.git(&["clone", "-q", "--bare", ".", "../bare.git"]);
    for folder in ["repo/.git", "repo/.git/refs", "repo/.git/worktrees/linked"] {
        repo.dir = repo.root.join(folder);
        assert!(push_origin(&repo, &["topic"], 1).contains("stats.py:3"), "{folder}");
    }
    repo.dir = repo.root.join("bare.git");
    hook(&repo, &["install"]);
    assert!(push(&repo, &["../remote.git", "topic:main"]).exits(1).both().contains("stats.py:3"));
}

#[test]
fn a_whole_history_is_not_said_to_edit_its_judge() {
    let repo = gated();
    repo.commit(&[(".gitattributes", "*.png binary\n")]);
    assert!(push_origin(&repo, &["topic"], 0).contains("edits .gitattributes"));
    repo.git(&["switch", "-q", "--orphan", "fresh"]);
    repo.commit(&[(".gitattributes", "*.png binary\n")]);
    assert!(!push_origin(&repo, &["fresh"], 0).contains(".gitattributes"));
}
