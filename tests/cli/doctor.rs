//! `git review doctor`.

use crate::providers_rig::{DeadAddress, Server, repo_with};
use crate::support::{Output, Repo, json};

/// The level and the text, hint included, of the first check of `subject`.
#[track_caller]
fn check(output: &Output, subject: &str) -> (String, String) {
    let joined = output.stdout.replace("\n ", " ");
    let line = joined.lines().find(|line| line.split_whitespace().nth(1) == Some(subject)).unwrap();
    let (level, text) = line.split_once(' ').unwrap();
    (level.to_owned(), text.to_owned())
}

#[track_caller]
fn assert_check(output: &Output, level: &str, subject: &str, says: &str) {
    let (found, text) = check(output, subject);
    assert!(found == level && text.contains(says), "{}", output.stdout);
}

#[test]
fn a_working_setup_passes_and_no_prompt_is_sent() {
    let repo = Repo::new();
    let output = repo.run(&["doctor"]).exits(0);
    assert_check(&output, "ok", "git", "version");
    assert_check(&output, "ok", "settings", "valid");
    assert_check(&output, "ok", "model", "the code goes to scripted at 127.0.0.1");
    assert!(output.stdout.contains("only in this shell"), "{}", output.stdout);
    assert_check(&output, "warning", "hook", "git review hook install");
    assert_check(&output, "ok", "PATH", "bin/git-review");
    assert!(repo.model.requests().is_empty());
}

#[test]
fn a_missing_key_a_refused_key_and_an_unknown_model_are_problems() {
    let server = Server::start(|seen, out| match (&*seen.headers["x-api-key"], &*seen.path) {
        ("the-right-key", "/v1/models/claude-sonnet-5-6") => out.json(200, &json!({})),
        ("the-right-key", _) => out.json(404, &json!({})),
        _ => out.json(401, &json!({})),
    });
    let mut repo = repo_with("anthropic", &[("ANTHROPIC_BASE_URL", &server.url)]);
    for (key, says) in [
        ("", "needs a key"),
        ("the-wrong-key", "refused the key in ANTHROPIC_API_KEY"),
        ("the-right-key", "does not know the model `claude-opus-5-6`"),
    ] {
        repo.set_var("ANTHROPIC_API_KEY", key);
        assert_check(&repo.run(&["doctor"]).exits(2), "problem", "model", says);
    }
    assert!(server.posts().is_empty());
}

#[test]
fn a_server_that_is_down_is_a_problem_and_no_model_is_a_warning() {
    let dead = DeadAddress::new();
    let mut repo = repo_with("ollama", &[("OLLAMA_HOST", &dead.url)]);
    assert_check(&repo.run(&["doctor"]).exits(2), "problem", "model", "ollama serve");
    repo.set_var("GIT_REVIEW_PROVIDER", "auto");
    assert_check(&repo.run(&["doctor"]).exits(0), "warning", "model", "ANTHROPIC_API_KEY");
}

#[test]
fn bad_settings_are_named_and_the_other_checks_still_run() {
    let repo = Repo::new();
    repo.write(".git-review.toml", "min_confidance = 70\n");
    assert_check(&repo.run(&["doctor"]).exits(0), "warning", "settings", "min_confidence");
    repo.write(".git-review.toml", "\njobs = 'many'\n");
    let output = repo.run(&["doctor"]).exits(2);
    assert_check(&output, "problem", "settings", ".git-review.toml:2");
    assert_eq!(check(&output, "PATH").0, "ok");
}

#[test]
fn gerrits_program_first_on_path_is_a_problem_and_is_not_run() {
    let mut repo = Repo::new();
    let root = repo.root.display().to_string();
    repo.program("gerrit/git-review", &format!(": > '{root}/uploaded'"));
    repo.set_var("PATH", &format!("{root}/gerrit:{root}/bin"));
    let output = repo.call(env!("CARGO_BIN_EXE_git-review"), &["doctor"], b"").exits(2);
    assert_check(&output, "problem", "PATH", "gerrit/git-review");
    assert!(!repo.root.join("uploaded").exists());
}

#[test]
fn it_works_outside_a_repository_and_notices_an_old_git() {
    let mut repo = Repo::new();
    repo.dir = repo.root.join("home");
    repo.program("old/git", "echo git version 2.30.2");
    repo.set_var("PATH", &format!("{}/old", repo.root.display()));
    let output = repo.call(env!("CARGO_BIN_EXE_git-review"), &["doctor"], b"").exits(0);
    assert_check(&output, "warning", "git", "2.38");
    assert_check(&output, "warning", "hook", "not in a repository");
    assert_check(&output, "warning", "PATH", "cannot find");
}
