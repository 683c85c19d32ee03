//! Which change the program reviews, and what of it reaches the model.

use std::os::unix::fs::symlink;

use crate::support::{Repo, fake_token, lines, notices, paths, places};

#[test]
fn a_branch_leaves_out_other_peoples_work_with_either_hash() {
    for flag in ["--object-format=sha1", "--object-format=sha256"] {
        let repo = Repo::with_init_flags(&[flag]);
        repo.given(&[("theirs.txt", "THEIR_WORK\n")]);
        repo.git(&["branch", "-f", "main", "main~"]);
        repo.commit(&[("mine.py", "mine = 1\n")]);
        let report = repo.review(&[], 0);
        assert_eq!(paths(&report, "reviewed"), ["mine.py"], "{flag}");
        assert_eq!(report["scope"]["base"], repo.git(&["rev-parse", "origin/main"]));
        assert!(repo.model.sent().contains("Change things"));
        let shown = repo.run(&[]).exits(0).stdout;
        assert!(shown.lines().next().unwrap().contains("topic against origin/main"), "{shown}");
    }
}

#[test]
fn each_flag_sends_its_own_version_of_a_file() {
    let repo = Repo::new();
    repo.commit(&[("branch.py", "branch = 1\n")]);
    repo.write("app.py", "STAGED = 1\n");
    repo.git(&["add", "app.py"]);
    repo.write("app.py", "ON_DISK = 1\n");
    repo.write("new.py", "untracked = 1\n");
    for (flag, files, absent) in [
        ("--staged", &["app.py"][..], "ON_DISK"),
        ("--quick", &["app.py"], "STAGED"),
        ("--uncommitted", &["app.py", "new.py"], "STAGED"),
        ("--worktree", &["app.py", "branch.py", "new.py"], "STAGED"),
    ] {
        assert_eq!(paths(&repo.review(&[flag, "--no-cache"], 0), "reviewed"), files, "{flag}");
        assert!(!repo.model.sent().contains(absent), "{flag}");
    }
}

#[test]
fn renames_and_counts_ignore_the_users_diff_settings() {
    let repo = Repo::new();
    repo.given(&[("before.py", &lines(40, "value"))]);
    repo.git(&["config", "--global", "diff.renames", "false"]);
    repo.git(&["mv", "before.py", "after.py"]);
    repo.commit(&[("after.py", &lines(41, "value"))]);
    let file = &repo.review(&[], 0)["files"][0];
    assert_eq!(file["old_path"], "before.py");
    let counts = format!("{}\t{}\t", file["added"], file["removed"]);
    assert!(repo.git(&["diff", "-M", "--numstat", "main"]).starts_with(&counts));
}

#[test]
fn paths_are_read_from_the_current_folder() {
    let mut repo = Repo::new();
    repo.given(&[("src/old.py", "old = 1\n")]);
    repo.commit(&[("src/new.py", "new = 1\n"), ("top.py", "top = 1\n")]);
    repo.dir.push("src");
    assert_eq!(paths(&repo.review(&[], 0), "reviewed"), ["src/new.py", "top.py"]);
    assert_eq!(paths(&repo.review(&["."], 0), "reviewed"), ["src/new.py"]);
    let whole = repo.review(&["old.py"], 0);
    assert_eq!(whole["scope"]["kind"], "files");
    assert_eq!(paths(&whole, "reviewed"), ["src/old.py"]);
}

#[test]
fn a_separator_settles_a_name_that_is_both_branch_and_folder() {
    let repo = Repo::new();
    repo.commit(&[("topic/a.py", "a = 1\n"), ("b.py", "b = 1\n")]);
    assert!(repo.refused(&["topic"]).contains("both a revision and a path"));
    assert_eq!(paths(&repo.review(&["--", "topic"], 0), "reviewed"), ["topic/a.py"]);
    assert_eq!(paths(&repo.review(&["topic", "--"], 0), "reviewed"), ["b.py", "topic/a.py"]);
}

#[test]
fn what_cannot_be_found_is_refused_with_the_next_step() {
    let mut repo = Repo::new();
    repo.commit(&[("a.py", "a = 1\n")]);
    assert!(repo.refused(&["--base", "deadbeef"]).contains("deadbeef"));
    assert!(repo.refused(&["main..nope"]).contains("`nope`"));

    repo.git(&["push", "-q", "origin", "topic"]);
    let url = format!("file://{}/remote.git", repo.root.display());
    repo.git(&["clone", "-q", "--depth=1", "-b", "topic", &url, "../shallow"]);
    repo.dir = repo.root.join("shallow");
    repo.set_var("GITHUB_BASE_REF", "main");
    let said = repo.refused(&[]);
    let command = said.split('`').find_map(|part| part.strip_prefix("git fetch ")).unwrap();
    repo.git(&["fetch"].into_iter().chain(command.split(' ')).collect::<Vec<_>>());
    assert_eq!(paths(&repo.review(&[], 0), "reviewed"), ["a.py"]);
}

#[test]
fn nothing_behind_a_link_or_an_ignore_rule_is_sent() {
    let repo = Repo::new();
    repo.write("../outside.py", "def helper(): return 'CANARY'\n");
    repo.write(".git/info/exclude", "private.py\n");
    repo.write("private.py", "def helper(): return 'CANARY'\n");
    symlink("../outside.py", repo.dir.join("link.py")).unwrap();
    repo.write("app.py", "helper()\n");
    repo.review(&["--worktree"], 0);
    assert!(repo.model.sent().contains("../outside.py"));
    assert!(!repo.model.sent().contains("CANARY"));
}

#[test]
fn a_secret_in_a_wide_encoding_is_found_on_its_line() {
    let repo = Repo::new();
    let text = format!("\u{feff}// settings\r\nvar key = \"{}\";\r\n", fake_token(1));
    repo.write("Wide.cs", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(repo.review(&["--uncommitted"], 1)["findings"][0]["start_line"], 2);
}

#[test]
fn forgotten_files_are_a_notice_and_are_not_sent() {
    let repo = Repo::new();
    repo.commit(&[("pkg/a.py", "import helper\n")]);
    repo.write("pkg/helper.py", "FORGOTTEN = 1\n");
    let report = repo.review(&[], 0);
    assert_eq!(notices(&report), ["forgotten_files", "uncommitted_left_out"]);
    assert_eq!(report["decision"], "approved");
    assert!(!repo.model.sent().contains("FORGOTTEN"));
}

#[test]
fn contents_that_cannot_be_fetched_make_the_review_incomplete() {
    let mut repo = Repo::new();
    repo.commit(&[("a.py", "a = 1\n")]);
    repo.git(&["config", "uploadpack.allowFilter", "true"]);
    let url = format!("file://{}", repo.dir.display());
    repo.git(&["clone", "-q", "--bare", "--filter=blob:none", &url, "../partial"]);
    repo.dir = repo.root.join("partial");
    repo.git(&["remote", "set-url", "origin", "../gone"]);
    assert_eq!(paths(&repo.review(&["main..topic"], 3), "failed"), ["a.py"]);
    repo.git(&["remote", "set-url", "origin", &url]);
    assert_eq!(paths(&repo.review(&["main..topic"], 0), "reviewed"), ["a.py"]);
}

#[test]
fn gits_own_variables_are_honoured() {
    let mut repo = Repo::new();
    repo.commit(&[("a.py", "a = 1\n")]);
    repo.git(&["branch", "below"]);
    repo.commit(&[("b.py", "b = 1\n")]);
    let based = repo.call("git", &["-c", "review.base=below", "review", "--format=json"], b"");
    assert_eq!(paths(&based.json(), "reviewed"), ["b.py"]);

    // `git commit -a` gives its hooks an index of their own.
    repo.set_var("GIT_INDEX_FILE", &format!("{}/other-index", repo.root.display()));
    repo.git(&["read-tree", "HEAD"]);
    repo.write("a.py", "a = 2\n");
    repo.git(&["add", "a.py"]);
    assert_eq!(paths(&repo.review(&["--staged"], 0), "reviewed"), ["a.py"]);

    repo.dir = repo.root.join("home");
    let elsewhere = ["--git-dir=../repo/.git", "--work-tree=../repo", "review", "--format=json"];
    let output = repo.call("git", &[&elsewhere[..], &["--uncommitted"]].concat(), b"");
    assert_eq!(paths(&output.json(), "reviewed"), ["a.py"]);
}

#[test]
fn text_that_is_marked_binary_is_skipped_and_still_checked() {
    let repo = Repo::new();
    repo.given(&[(".gitattributes", "a.cfg -diff\nb.cfg binary\n")]);
    let text = |seed| format!("UNSENT = 1\nT = {}\n", fake_token(seed));
    repo.commit(&[("a.cfg", &text(1)), ("b.cfg", &text(2)), ("c.py", "c = 1\n")]);
    for args in [&[][..], &["--worktree"]] {
        let report = repo.review(args, 1);
        assert_eq!(places(&report), ["a.cfg:2", "b.cfg:2"]);
        assert_eq!(paths(&report, "skipped"), ["a.cfg", "b.cfg"]);
        assert_eq!(report["files"][0]["added"], 0);
        assert!(!report.to_string().contains(&fake_token(1)));
        assert!(!repo.model.sent().contains("UNSENT"));
    }
}

#[test]
fn a_shallow_clone_of_one_branch_needs_its_base_unless_it_is_one() {
    let mut repo = Repo::new();
    repo.commit(&[("a.py", "a = 1\n")]);
    repo.commit(&[("b.py", "b = 1\n")]);
    repo.git(&["push", "-q", "origin", "topic", "topic:trunk"]);
    let url = format!("file://{}/remote.git", repo.root.display());
    repo.git(&["clone", "-q", "--depth=2", "-b", "topic", &url, "../topic"]);
    repo.git(&["-C", "../remote.git", "symbolic-ref", "HEAD", "refs/heads/trunk"]);
    repo.git(&["clone", "-q", "--depth=2", "-b", "trunk", &url, "../trunk"]);

    repo.dir = repo.root.join("trunk");
    assert_eq!(paths(&repo.review(&[], 0), "reviewed"), ["b.py"]);

    repo.git(&["-C", "../remote.git", "symbolic-ref", "HEAD", "refs/heads/main"]);
    repo.dir = repo.root.join("topic");
    let said = repo.refused(&[]);
    let command = said.split('`').find(|part| part.starts_with("git fetch ")).unwrap();
    repo.call("sh", &["-c", command], b"").exits(0);
    assert_eq!(paths(&repo.review(&[], 0), "reviewed"), ["a.py", "b.py"]);
}

#[test]
fn work_from_two_base_branches_is_left_out() {
    let repo = Repo::new();
    repo.git(&["switch", "-qc", "develop"]);
    repo.commit(&[("theirs.py", "theirs = 1\n")]);
    repo.given(&[("hotfix.py", "hotfix = 1\n")]);
    repo.git(&["reset", "-q", "--hard", "develop"]);
    repo.commit(&[("mine.py", "mine = 1\n")]);
    repo.git(&["merge", "--no-edit", "main"]);
    for args in [&[][..], &["--worktree"], &["topic"]] {
        assert_eq!(paths(&repo.review(args, 0), "reviewed"), ["mine.py"], "{args:?}");
    }
    let shown = repo.run(&[]).exits(0).stdout;
    assert!(shown.contains("develop") && shown.contains("origin/main"), "{shown}");
}

#[test]
fn uncommitted_work_under_a_named_path_is_pointed_out() {
    let repo = Repo::new();
    repo.given(&[("pkg/whole.py", "whole = 1\n")]);
    repo.commit(&[("pkg/a.py", "a = 1\n"), ("pkg/clean.py", "clean = 1\n")]);
    for path in ["pkg/a.py", "pkg/whole.py", "pkg/new.py"] {
        repo.write(path, "edited = 1\n");
    }
    for (path, count) in [("pkg/a.py", "1 uncommitted file "), ("pkg", "3 uncommitted files")] {
        let report = repo.review(&[path], 0);
        assert_eq!(notices(&report), ["forgotten_files", "uncommitted_left_out"]);
        assert!(report["notices"].to_string().contains(count), "{report}");
    }
    for args in [&["pkg/clean.py"][..], &["pkg/whole.py"], &["pkg/new.py"], &["--worktree", "pkg"]]
    {
        assert!(notices(&repo.review(args, 0)).is_empty(), "{args:?}");
    }
}

#[test]
fn a_path_may_take_a_detour_and_a_mistyped_one_is_no_branch_to_fetch() {
    let repo = Repo::new();
    repo.commit(&[("a.py", "a = 1\n"), ("b.py", "b = 1\n")]);
    symlink("repo", repo.root.join("link")).unwrap();
    for path in ["../repo/a.py", &format!("{}/link/a.py", repo.root.display())] {
        assert_eq!(paths(&repo.review(&[path], 0), "reviewed"), ["a.py"]);
    }
    assert_eq!(paths(&repo.review(&["../repo"], 0), "reviewed"), ["a.py", "b.py"]);
    assert!(repo.refused(&["../home"]).contains("outside the repository"));
    for path in ["nope.py", "./nope", "../repo/nope"] {
        let said = repo.refused(&[path]);
        assert!(said.contains(path) && !said.contains("git fetch"), "{said}");
    }
    assert!(repo.refused(&["release/2.x"]).contains("git fetch"));
}
