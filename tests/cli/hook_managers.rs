//! The lines that `hook install` prints for hook managers, tried in the real ones.

use std::fs;
use std::os::unix::fs::symlink;

use crate::hook::{assert_gates, hook, push, put_gerrit};
use crate::support::{Repo, fake_token, json};

/// The indented blocks of what `hook install` prints.
fn blocks_to_add(repo: &Repo) -> Vec<String> {
    let said = repo.run(&["hook", "install"]).exits(0).stdout;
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
    for (file, name) in [
        (".husky/pre-commit", "husky"),
        ("lefthook.yml", "lefthook"),
        (".pre-commit-config.yaml", "pre-commit"),
    ] {
        let repo = Repo::new();
        repo.commit(&[(file, "# Nothing yet.\n")]);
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
    repo.write(".pre-commit-config.yaml", "repos: []\n");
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
    repo.write(".pre-commit-config.yaml", "repos: []\n");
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
