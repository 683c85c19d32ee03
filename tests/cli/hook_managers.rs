//! The lines that `hook install` prints for hook managers, tried in the real ones.

use std::fs;
use std::os::unix::fs::symlink;

use crate::background::{WITH_BACKGROUND, assert_reviews_ahead, settle};
use crate::hook::{assert_gates, hook, push, put_gerrit};
use crate::support::{Repo, fake_token, json};

const PRE_COMMIT_FOR_PUSHES: &str = "default_install_hook_types: [pre-push]\nrepos: []\n";

/// The indented blocks of what `hook install` prints.
fn blocks_to_add(repo: &Repo) -> Vec<String> {
    blocks_printed_for(repo, &["hook", "install"])
}

fn blocks_printed_for(repo: &Repo, command: &[&str]) -> Vec<String> {
    let said = repo.run(command).exits(0).stdout;
    assert!(!said.contains(repo.root.to_str().unwrap()), "{said}");
    let blocks = said.split("\n\n").filter(|block| block.starts_with("    "));
    blocks.map(|block| block.lines().map(|line| format!("{}\n", &line[4..])).collect()).collect()
}

/// Puts programs of this machine on the private `PATH`.
fn with_programs(names: &[&str]) -> Repo {
    let repo = Repo::new();
    for name in names {
        let found = which::which(name).unwrap_or_else(|_| panic!("this test needs {name}"));
        symlink(found, repo.root.join("bin").join(name)).unwrap();
    }
    repo
}

/// A bug blocks although its branch is not checked out, a warning is shown, and neither Gerrit's
/// client nor a missing program stops a push.
fn try_pushes(repo: &Repo) {
    assert!(hook(repo, &["status"]).contains("installed through"));
    repo.git(&["switch", "-q", "main"]);
    repo.commit(&[("setup.txt", "The manager's files are committed with this.\n")]);
    push(repo, &["origin", "main"]).exits(0);
    repo.git(&["switch", "-qC", "topic"]);
    assert_gates(repo);
    repo.git(&["switch", "-q", "main"]);
    assert!(push(repo, &["origin", "topic"]).exits(1).both().contains("stats.py:3"));

    repo.commit(&[("fine.py", "limit = 1\n")]);
    repo.model.flags("fine.py", "limit = 1", json!({"severity": "warning"}));
    assert!(push(repo, &["origin", "main"]).exits(0).both().contains("fine.py:1"));

    put_gerrit(repo, "bin/git-review");
    assert!(push(repo, &["origin", "topic"]).exits(0).both().contains("NOT reviewed"));
    assert!(!repo.root.join("uploaded").exists());
}

#[test]
fn a_managers_hook_is_left_to_it_unless_forced() {
    for (file, text, name) in [
        (".husky/pre-commit", "", "husky"),
        ("lefthook.yml", "", "lefthook"),
        (".pre-commit-config.yaml", PRE_COMMIT_FOR_PUSHES, "pre-commit"),
    ] {
        let repo = Repo::new();
        repo.commit(&[(file, text)]);
        assert!(blocks_to_add(&repo).concat().contains("hook run"));
        assert!(hook(&repo, &["status"]).contains(name));
        assert!(!repo.dir.join(".git/hooks/pre-push").exists());
        assert_eq!(repo.git(&["status", "--porcelain"]), "");
        hook(&repo, &["install", "--force"]);
        assert_gates(&repo);
    }
}

#[test]
fn a_committed_hook_is_not_rewritten() {
    let repo = Repo::new();
    repo.git(&["config", "core.hooksPath", ".githooks"]);
    repo.program("repo/.githooks/pre-push", "true\n");
    repo.commit(&[]);
    let line = blocks_to_add(&repo).concat();
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    repo.program("repo/.githooks/pre-push", &format!("{line}true\n"));
    assert!(hook(&repo, &["uninstall"]).contains(".githooks/pre-push"));
    repo.git(&["branch", "-M", "main"]);
    try_pushes(&repo);
}

#[test]
fn a_pre_commit_file_that_manages_no_push_does_not_keep_the_gate_out() {
    let repo = Repo::new();
    repo.commit(&[(".pre-commit-config.yaml", "# No pre-push hook.\nrepos: []\n")]);
    assert!(hook(&repo, &["install"]).contains("Installed"));
    assert_gates(&repo);
}

/// The folders as husky 9 leaves them. Those in `_` are not committed.
fn imitate_husky(repo: &Repo) {
    for name in ["pre-push", "post-commit", "post-merge", "post-rewrite"] {
        let script = format!("[ ! -f .husky/{name} ] || exec sh -e .husky/{name} \"$@\"\n");
        repo.program(format!("repo/.husky/_/{name}"), &script);
    }
    repo.write(".husky/_/.gitignore", "*\n");
    repo.git(&["config", "core.hooksPath", ".husky/_"]);
}

#[test]
fn the_line_finds_the_program_without_the_shells_path() {
    let repo = Repo::new();
    imitate_husky(&repo);
    assert!(hook(&repo, &["install"]).contains("~/.local/bin"));
    repo.write(".husky/pre-push", blocks_to_add(&repo).concat());
    fs::create_dir_all(repo.root.join("home/.cargo/bin")).unwrap();
    fs::rename(repo.root.join("bin/git-review"), repo.root.join("home/.cargo/bin/git-review"))
        .unwrap();
    assert_gates(&repo);
}

#[test]
fn a_worktree_in_which_git_runs_no_hook_is_told_so() {
    let mut repo = Repo::new();
    imitate_husky(&repo);
    repo.commit(&[(".husky/pre-push", &blocks_to_add(&repo).concat())]);
    repo.set_var("HUSKY", "0");
    assert!(hook(&repo, &["status"]).contains("unset HUSKY"));
    repo.git(&["worktree", "add", "-qb", "linked", "../linked"]);
    repo.dir = repo.root.join("linked");
    for said in [hook(&repo, &["status"]), repo.run(&["doctor"]).stdout] {
        assert!(said.contains("git runs no hook here") && said.contains("npx husky"), "{said}");
    }
}

#[test]
fn committed_lines_review_in_the_background_only_for_whoever_switched_that_on() {
    let repo = Repo::new();
    imitate_husky(&repo);
    let blocks = blocks_printed_for(&repo, WITH_BACKGROUND);
    repo.write(".husky/pre-push", &blocks[0]);
    repo.write(".husky/post-commit", &blocks[1]);
    assert!(hook(&repo, &["status"]).contains("post-merge hook is not installed"));
    assert_reviews_ahead(&repo);

    hook(&repo, &["uninstall", "--background"]);
    repo.commit(&[("later.py", "later = 1\n")]);
    settle(&repo);
    assert!(repo.model.requests().is_empty());
}

#[test]
#[ignore = "needs lefthook"]
fn lefthook_reviews_in_the_background() {
    let repo = with_programs(&["lefthook", "node"]);
    repo.write("lefthook.yml", "post-commit: {}\n");
    let blocks = blocks_printed_for(&repo, WITH_BACKGROUND);
    repo.write(".lefthook/pre-push/git-review.sh", &blocks[0]);
    repo.write(".lefthook/post-commit/after-commit-post-commit.sh", &blocks[2]);
    repo.write("lefthook.yml", format!("{}{}", blocks[1], blocks[3]));
    repo.call("lefthook", &["install"], b"").exits(0);
    assert_reviews_ahead(&repo);
}

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit_reviews_in_the_background() {
    let repo = with_programs(&["pre-commit"]);
    let hook_types = "default_install_hook_types: [pre-push, post-commit]\n";
    repo.write(".pre-commit-config.yaml", hook_types);
    let repos = blocks_printed_for(&repo, WITH_BACKGROUND).concat();
    repo.write(".pre-commit-config.yaml", format!("{hook_types}repos:\n{repos}"));
    repo.call("pre-commit", &["install"], b"").exits(0);
    assert_reviews_ahead(&repo);
}

#[test]
#[ignore = "needs husky"]
fn husky() {
    let repo = with_programs(&["husky", "node"]);
    repo.call("husky", &[], b"").exits(0);
    repo.write(".husky/pre-push", blocks_to_add(&repo).concat());
    try_pushes(&repo);
}

#[test]
#[ignore = "needs lefthook"]
fn lefthook() {
    let repo = with_programs(&["lefthook", "node"]);
    repo.write("lefthook.yml", "");
    let blocks = blocks_to_add(&repo);
    repo.write(".lefthook/pre-push/git-review.sh", &blocks[0]);
    repo.write("lefthook.yml", &blocks[1]);
    assert!(hook(&repo, &["status"]).contains("lefthook install"));
    repo.call("lefthook", &["install"], b"").exits(0);
    try_pushes(&repo);
}

fn wire_pre_commit(repo: &Repo, repos: &str) {
    repo.write(".pre-commit-config.yaml", format!("repos:\n{repos}"));
    repo.call("pre-commit", &["install", "--hook-type", "pre-push"], b"").exits(0);
}

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit() {
    let repo = with_programs(&["pre-commit"]);
    repo.write(".pre-commit-config.yaml", PRE_COMMIT_FOR_PUSHES);
    wire_pre_commit(&repo, &blocks_to_add(&repo).concat());
    try_pushes(&repo);
}

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit_with_the_shipped_definition() {
    let mut repo = with_programs(&["pre-commit"]);
    let work = std::mem::replace(&mut repo.dir, repo.root.join("shipped"));
    repo.write(".pre-commit-hooks.yaml", include_str!("../../.pre-commit-hooks.yaml"));
    repo.program("shipped/hooks/pre-push", "");
    repo.write("hooks/pre-push", include_str!("../../hooks/pre-push"));
    repo.git(&["init", "-q"]);
    repo.commit(&[]);
    let (url, rev) = (repo.dir.display().to_string(), repo.git(&["rev-parse", "HEAD"]));
    repo.dir = work;
    wire_pre_commit(&repo, &format!("- repo: {url}\n  rev: {rev}\n  hooks:\n  - id: git-review\n"));
    try_pushes(&repo);
}

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit_pushing_a_root_commit() {
    let repo = with_programs(&["pre-commit"]);
    repo.git(&["switch", "-q", "--orphan", "fresh"]);
    repo.write(".pre-commit-config.yaml", PRE_COMMIT_FOR_PUSHES);
    wire_pre_commit(&repo, &blocks_to_add(&repo).concat());
    repo.commit(&[("settings.py", &format!("TOKEN = '{}'\n", fake_token(1)))]);
    assert!(push(&repo, &["origin", "fresh"]).exits(1).both().contains("settings.py:1"));
}

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit_installed_later_goes_on_running_the_hook() {
    let repo = with_programs(&["pre-commit"]);
    hook(&repo, &["install"]);
    wire_pre_commit(&repo, "  []\n");
    assert!(hook(&repo, &["status"]).contains("installed at"));
    assert_gates(&repo);
    hook(&repo, &["uninstall"]);
    assert!(fs::exists(repo.dir.join(".git/hooks/pre-push")).unwrap());
    push(&repo, &["origin", "topic"]).exits(0);
}
