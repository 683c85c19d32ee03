//! Setting up: the questions of `hook install`, and what it says of a push from an editor or a GUI.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use rexpect::session::spawn_command;

use crate::hook::{assert_gates, hook, hook_files};
use crate::providers_rig::{DeadAddress, Server};
use crate::support::{Repo, json};

const USER_FILE: &str = "../home/.config/git-review/config.toml";
const MENU: &str = "Number";
const OFFER: &str = "Review in the background?";

/// Runs `hook install` in a terminal, answers each question in turn, and gives all that it showed.
#[track_caller]
fn install_answering(repo: &Repo, answers: &[(&str, &str)]) -> String {
    let mut command = repo.command("git-review");
    command.args(["hook", "install"]).env("NO_COLOR", "1");
    let mut terminal = spawn_command(command, Some(120_000)).unwrap();
    let mut shown = String::new();
    for (question, answer) in answers {
        shown += &terminal.exp_string(question).unwrap();
        terminal.send_line(answer).unwrap();
    }
    shown + &terminal.exp_eof().unwrap()
}

fn without_model() -> Repo {
    let mut repo = Repo::new();
    repo.lose_model();
    repo
}

#[test]
fn a_model_that_only_the_shell_knows_is_warned_of_and_then_saved() {
    let mut repo = Repo::new();
    let said = hook(&repo, &["install"]);
    assert!(said.contains("GIT_REVIEW_PROVIDER, GIT_REVIEW_MODEL, GIT_REVIEW_BASE_URL"), "{said}");
    let ollama = DeadAddress::new();
    repo.lose_model();
    repo.set_var("OLLAMA_HOST", &ollama.url);
    repo.set_var("GIT_REVIEW_MODEL", "scripted");
    repo.set_var("GIT_REVIEW_BASE_URL", &repo.model.url());

    install_answering(&repo, &[(MENU, ""), (OFFER, "n")]);
    assert!(!hook(&repo, &["status"]).contains("this shell"));
    assert_eq!(hook_files(&repo), ["pre-push"]);
    repo.unset_var("GIT_REVIEW_MODEL");
    repo.unset_var("GIT_REVIEW_BASE_URL");
    assert_gates(&repo);
}

#[test]
fn a_vendors_key_is_saved_with_its_address_where_only_the_user_can_read_it() {
    let vendor = Server::start(|_, out| out.json(200, &json!({})));
    let mut repo = without_model();
    repo.set_var("ANTHROPIC_API_KEY", "plain-words");
    repo.set_var("ANTHROPIC_BASE_URL", &vendor.url);
    assert!(hook(&repo, &["install"]).contains("ANTHROPIC_API_KEY"));

    let shown = install_answering(&repo, &[(MENU, "1"), (OFFER, "y")]);
    assert!(!shown.contains("plain-words") && !shown.contains("warning"), "{shown}");
    let saved = format!(
        "provider = \"anthropic\"\napi_key = \"plain-words\"\nbase_url = \"{}\"\n",
        vendor.url
    );
    assert_eq!(repo.read(USER_FILE), saved);
    assert_eq!(fs::metadata(repo.dir.join(USER_FILE)).unwrap().permissions().mode() & 0o077, 0);
    assert!(hook_files(&repo).contains(&"post-commit".to_owned()) && vendor.posts().is_empty());
    assert!(!install_answering(&repo, &[]).contains(MENU), "nothing is left to ask");
}

#[test]
fn a_typed_key_that_is_refused_is_not_saved() {
    let vendor = Server::start(|seen, out| {
        out.json(if seen.headers["x-api-key"] == "the-right-key" { 200 } else { 401 }, &json!({}))
    });
    let mut repo = without_model();
    repo.set_var("ANTHROPIC_BASE_URL", &vendor.url);
    let key = "API key (not shown)";
    let wrong = [(MENU, "0"), (MENU, "1"), (key, "the-wrong-key")];
    let right = [(MENU, "1"), (key, "the-right-key"), (OFFER, "")];
    let shown = install_answering(&repo, &[wrong, right].concat());
    assert!(shown.contains("refused the key") && shown.contains("Nothing was saved"), "{shown}");
    assert!(!repo.read(USER_FILE).contains("wrong") && repo.read(USER_FILE).contains("right"));
}

#[test]
fn a_server_can_be_typed_in_and_does_not_get_an_older_key() {
    let repo = without_model();
    repo.write(USER_FILE, "# Mine\napi_key = 'older-key'\n");
    let url = repo.model.url();
    let answers =
        [(MENU, "4"), ("address", &*url), ("name", "scripted"), ("key", ""), (OFFER, "n")];
    install_answering(&repo, &answers);
    assert!(repo.read(USER_FILE).starts_with("# Mine\n# api_key = 'older-key'\n"));
    assert_gates(&repo);
    assert!(!repo.model.requests()[0].headers.concat().contains("older-key"));
}

#[test]
fn the_hook_is_installed_whatever_the_answer() {
    let repo = without_model();
    assert!(install_answering(&repo, &[(MENU, "6")]).contains("no model was found"));
    assert!(hook_files(&repo) == ["pre-push"] && !repo.dir.join(USER_FILE).exists());
    install_answering(&repo, &[(MENU, "5")]);
    assert_eq!(repo.read(USER_FILE), "provider = \"none\"\n");
}

#[test]
fn hooks_that_git_will_not_run_are_reported() {
    let repo = Repo::new();
    hook(&repo, &["install"]);
    for path in ["/dev/null", "", "missing"] {
        repo.git(&["config", "core.hooksPath", path]);
        for said in [hook(&repo, &["status"]), repo.run(&["doctor"]).stdout] {
            assert!(said.contains("git runs no hook here"), "{path}: {said}");
        }
    }
}

#[test]
fn the_released_script_is_recognised_and_replaced_without_a_copy() {
    let repo = Repo::new();
    repo.program("repo/.git/hooks/pre-push", "");
    repo.write(".git/hooks/pre-push", include_str!("pre-push-format-1"));
    assert!(hook(&repo, &["status"]).contains("installed at"));
    assert_gates(&repo);
    hook(&repo, &["install"]);
    assert_eq!(hook_files(&repo), ["pre-push"]);
}
