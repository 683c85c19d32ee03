//! `git review hook install`, `uninstall` and `status`, and the script that they put in place.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{Output, Repo, json};

const HOOK: &str = ".git/hooks/pre-push";
/// The same, counted from the scratch root.
const HOOK_FROM_ROOT: &str = "repo/.git/hooks/pre-push";

/// Runs `git review hook`, which must succeed, and gives all that it said.
#[track_caller]
pub fn hook(repo: &Repo, args: &[&str]) -> String {
    repo.run(&[&["hook"], args].concat()).exits(0).both()
}

/// Runs `git push`. The model's log then holds this push alone.
pub fn push(repo: &Repo, args: &[&str]) -> Output {
    repo.model.forget_requests();
    repo.call("git", &[&["push"], args].concat(), b"")
}

/// Puts a stand-in for Gerrit's client at `path`. It leaves the file `uploaded` if it is run.
pub fn put_gerrit(repo: &Repo, path: &str) {
    // Writing through the link would overwrite the built program.
    let _ = fs::remove_file(repo.root.join(path));
    repo.program(path, &format!("touch {}/uploaded\n", repo.root.display()));
}

#[track_caller]
pub fn assert_gates(repo: &Repo) {
    repo.add_bug(json!({}));
    let said = push(repo, &["origin", "HEAD"]).exits(1).both();
    assert!(said.contains("stats.py:3"), "{said}");
}

pub fn hook_files(repo: &Repo) -> Vec<String> {
    let entries = fs::read_dir(repo.dir.join(".git/hooks")).into_iter().flatten();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter(|name| !name.ends_with(".sample")).collect();
    names.sort();
    names
}

#[test]
fn install_names_the_provider_and_uninstall_leaves_nothing() {
    let repo = Repo::new();
    assert!(hook(&repo, &["status"]).contains("not installed"));
    let said = hook(&repo, &["install"]);
    assert!(said.contains("openai-compatible") && said.contains("scripted"), "{said}");
    assert!(hook(&repo, &["status"]).contains("installed at"));
    hook(&repo, &["install"]);
    assert_eq!(hook_files(&repo), ["pre-push"]);
    hook(&repo, &["uninstall"]);
    assert!(hook_files(&repo).is_empty());
    assert!(hook(&repo, &["uninstall"]).contains("not installed"));
}

#[test]
fn install_works_before_a_model_is_set_up() {
    let mut repo = Repo::new();
    repo.set_var("GIT_REVIEW_PROVIDER", "none");
    assert!(hook(&repo, &["install"]).contains("built-in checks"));
    repo.set_var("GIT_REVIEW_PROVIDER", "no-such-provider");
    assert!(hook(&repo, &["install"]).contains("no-such-provider"));
    hook(&repo, &["uninstall"]);
    assert!(hook_files(&repo).is_empty());
}

#[test]
fn outside_a_repository_is_an_error() {
    let mut repo = Repo::new();
    repo.dir = repo.root.join("home");
    assert!(repo.refused(&["hook", "install"]).contains("repository"));
}

#[test]
fn an_earlier_hook_gets_the_same_input_and_comes_back() {
    let repo = Repo::new();
    repo.program(
        HOOK_FROM_ROOT,
        "{ printf '%s\\n' \"$@\"; cat; } > \"$(dirname \"$0\")/../seen\"\n",
    );
    let before = repo.read(HOOK);
    repo.commit(&[("a.py", "REVIEW_ME = 1\n")]);
    push(&repo, &["--dry-run", "origin", "topic", "topic:other"]).exits(0);
    let seen_alone = repo.read(".git/seen");
    fs::remove_file(repo.dir.join(".git/seen")).unwrap();

    hook(&repo, &["install"]);
    hook(&repo, &["install"]);
    push(&repo, &["origin", "topic", "topic:other"]).exits(0);
    assert_eq!(repo.read(".git/seen"), seen_alone);
    assert!(repo.model.sent().contains("REVIEW_ME"));
    push(&repo, &["origin", "topic"]).exits(0);
    assert_eq!(repo.read(".git/seen").lines().count(), 2, "no refs, not one empty line");

    hook(&repo, &["uninstall"]);
    assert_eq!((repo.read(HOOK), hook_files(&repo)), (before, vec!["pre-push".to_owned()]));
}

#[test]
fn an_earlier_hook_still_blocks_even_when_the_review_is_skipped() {
    let mut repo = Repo::new();
    repo.program(HOOK_FROM_ROOT, "");
    repo.write(HOOK, "#!/usr/bin/env bash\nwords=(lint failed)\necho \"${words[*]}\"\nexit 7\n");
    hook(&repo, &["install"]);
    repo.commit(&[("a.py", "a = 1\n")]);
    assert!(push(&repo, &["origin", "topic"]).exits(1).both().contains("lint failed"));
    assert!(repo.model.requests().is_empty());
    repo.set_var("GIT_REVIEW_SKIP", "1");
    push(&repo, &["origin", "topic"]).exits(1);
}

#[test]
fn a_linked_dispatcher_keeps_its_name_and_its_neighbours() {
    let repo = Repo::new();
    let script =
        "cd \"$(dirname \"$0\")\" && . ./shared && echo \"$word $(basename \"$0\")\" > ../seen\n";
    repo.program("repo/.git/hooks/dispatch", script);
    repo.write(".git/hooks/shared", "word=ran\n");
    symlink("dispatch", repo.dir.join(HOOK)).unwrap();
    hook(&repo, &["install"]);
    assert_gates(&repo);
    assert_eq!(repo.read(".git/seen"), "ran pre-push\n");
    let left = fs::read_dir(repo.dir.join(".git")).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(left.filter(|name| name.to_string_lossy().starts_with("hooks")).count(), 1);
    hook(&repo, &["uninstall"]);
    assert_eq!(fs::read_link(repo.dir.join(HOOK)).unwrap().to_str(), Some("dispatch"));
}

#[test]
fn a_hook_that_was_switched_off_stays_off() {
    let repo = Repo::new();
    repo.write(HOOK, "#!/bin/sh\nexit 1\n");
    hook(&repo, &["install"]);
    push(&repo, &["origin", "topic"]).exits(0);
    hook(&repo, &["uninstall"]);
    assert_eq!(fs::metadata(repo.dir.join(HOOK)).unwrap().permissions().mode() & 0o111, 0);
}

#[test]
fn nothing_that_someone_wrote_is_lost() {
    let repo = Repo::new();
    repo.program(HOOK_FROM_ROOT, "echo first\n");
    hook(&repo, &["install"]);
    repo.write(HOOK, repo.read(HOOK) + "echo mine\n");
    assert!(hook(&repo, &["install"]).contains("pre-push.edited"));
    assert!(repo.read(".git/hooks/pre-push.edited").ends_with("echo mine\n"));

    repo.program(HOOK_FROM_ROOT, "echo second\n");
    assert!(repo.refused(&["hook", "install"]).contains("two other hooks"));
    hook(&repo, &["uninstall"]);
    assert!(repo.read(HOOK).contains("second"));
    assert!(repo.read(".git/hooks/pre-push.before-git-review").contains("first"));
}

#[test]
fn a_global_hooks_path_is_used_and_named_as_shared() {
    let repo = Repo::new();
    repo.git(&["config", "--global", "core.hooksPath", "~/my hooks"]);
    assert!(hook(&repo, &["install"]).contains("every repository"));
    assert!(repo.root.join("home/my hooks/pre-push").exists());
    assert_gates(&repo);
}

#[test]
fn a_hooks_path_that_is_no_folder_is_an_error() {
    let repo = Repo::new();
    repo.git(&["config", "core.hooksPath", "app.py"]);
    assert!(repo.refused(&["hook", "install"]).contains("core.hooksPath"));
}

#[test]
fn a_hook_in_the_work_tree_names_no_path_of_this_machine() {
    let mut repo = Repo::new();
    repo.git(&["config", "core.hooksPath", ".githooks"]);
    repo.commit(&[("sub/a.py", "a = 1\n")]);
    repo.dir.push("sub");
    hook(&repo, &["install"]);
    repo.dir.pop();
    assert_eq!(repo.read(".githooks/pre-push"), include_str!("../../hooks/pre-push"));
    assert_gates(&repo);
}

#[test]
fn linked_worktrees_share_the_hook() {
    let mut repo = Repo::new();
    repo.git(&["worktree", "add", "-qb", "linked", "../linked"]);
    repo.dir = repo.root.join("linked");
    hook(&repo, &["install"]);
    assert!(repo.root.join(HOOK_FROM_ROOT).exists());
    assert_gates(&repo);
}

#[test]
fn gerrits_client_is_never_run() {
    let mut repo = Repo::new();
    hook(&repo, &["install"]);
    put_gerrit(&repo, "gerrit/git-review");
    let root = repo.root.display().to_string();
    repo.set_var("PATH", &format!("{root}/gerrit:{root}/bin:/usr/bin:/bin"));
    assert_gates(&repo);
    put_gerrit(&repo, "bin/git-review");
    assert!(push(&repo, &["origin", "topic"]).exits(0).stderr.contains("NOT reviewed"));
    let said = repo.call(env!("CARGO_BIN_EXE_git-review"), &["hook", "install"], b"").exits(0);
    assert!(said.stderr.contains("Gerrit"), "{}", said.stderr);
    assert!(!repo.root.join("uploaded").exists());
}

#[test]
fn a_program_that_moved_is_found_on_path_and_one_that_is_gone_lets_the_push_go() {
    let mut repo = Repo::new();
    hook(&repo, &["install"]);
    fs::create_dir(repo.root.join("new")).unwrap();
    fs::rename(repo.root.join("bin/git-review"), repo.root.join("new/git-review")).unwrap();
    repo.set_var("PATH", &format!("{0}/bin:{0}/new:/usr/bin:/bin", repo.root.display()));
    assert_gates(&repo);
    repo.set_var("PATH", &format!("{}/bin:../new:/usr/bin:/bin", repo.root.display()));
    assert!(push(&repo, &["origin", "topic"]).exits(0).stderr.contains("NOT reviewed"));
}
