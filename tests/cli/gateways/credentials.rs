//! `headers` and `api_key_command`, and what stays with a provider.

use super::{DIALECTS, gateway, through};
use crate::providers_rig::{Server, incomplete};
use crate::support::{Repo, lines};

const PRINTED: &str = "from-the-keychain";

fn with_key_command(server: &Server, command: &str) -> Repo {
    let mut repo = through(&server.url, DIALECTS[3]);
    repo.unset_var("GIT_REVIEW_API_KEY");
    repo.set_var("GIT_REVIEW_API_KEY_COMMAND", command);
    repo
}

#[test]
fn the_key_command_runs_once_and_only_when_a_request_is_sent() {
    let server = gateway(|_| None);
    let command = format!("echo ran >> \"$HOME/runs\"; printf '{PRINTED}\\r\\nlogin: me\\n'");
    let repo = with_key_command(&server, &command);
    repo.commit(&[("values.py", &lines(20, "value"))]);
    let runs = || std::fs::read_to_string(repo.root.join("home/runs")).unwrap_or_default();
    repo.review(&["--dry-run"], 0);
    assert_eq!(runs(), "");
    repo.review(&[], 0);
    repo.review(&[], 0);
    assert_eq!(runs(), "ran\n");
    assert!(server.posts().len() > 1);
    for post in server.posts() {
        assert_eq!(post.headers["authorization"], format!("Bearer {PRINTED}"));
    }
}

#[test]
fn a_key_command_that_fails_sends_nothing_and_shows_nothing_that_it_printed() {
    let server = gateway(|_| None);
    for (command, says) in [
        (format!("echo {PRINTED}; echo {PRINTED} >&2; exit 4"), "failed (exit status: 4)"),
        (format!("echo the key is {PRINTED}"), "not just a key"),
        ("true".to_owned(), "printed nothing"),
        ("no-such-vault".to_owned(), "not on PATH"),
        ("/bin/sleep 100".to_owned(), "did not end"),
    ] {
        let printed = incomplete(&with_key_command(&server, &command), &["--timeout", "12"]);
        assert!(printed.contains(says) && !printed.contains(PRINTED), "{printed}");
    }
    assert!(server.posts().is_empty());
}

#[test]
fn a_key_or_a_header_that_the_server_repeats_is_hidden() {
    let server = gateway(|seen| {
        Some(format!("Who is {} of {}?", seen.headers["authorization"], seen.headers["x-team"]))
    });
    let repo = with_key_command(&server, &format!("echo {PRINTED}"));
    repo.git(&["config", "--global", "review.headers.x-team", "night-shift"]);
    let printed = incomplete(&repo, &[]);
    assert!(printed.contains("Who is Bearer [key] of [key]?"), "{printed}");
}

#[test]
fn headers_go_out_in_every_dialect_and_replace_the_programs_own() {
    for dialect in DIALECTS {
        let server = gateway(|_| None);
        let repo = through(&server.url, dialect);
        repo.git(&["config", "--global", "review.headers.X-Team", "tools"]);
        repo.git(&["config", "--global", "review.headers.authorization", "Basic b3Vycw=="]);
        repo.review(&[], 0);
        let headers = server.only_post().headers;
        assert_eq!([&headers["x-team"], &headers["authorization"]], ["tools", "Basic b3Vycw=="]);
    }
}

#[test]
fn another_provider_gets_neither_the_credentials_nor_the_models_and_prices() {
    let server = gateway(|_| None);
    let mut repo = through(&server.url, DIALECTS[3]);
    for name in ["PROVIDER", "MODEL", "BASE_URL", "API_KEY"] {
        repo.unset_var(&format!("GIT_REVIEW_{name}"));
    }
    for (name, value) in [
        ("provider", "openai-compatible"),
        ("baseUrl", &server.url),
        ("apiKeyCommand", "echo ours"),
        ("headers.x-team", "tools"),
        ("model", "ours"),
        ("models.quality", "ours"),
        ("inputPrice", "0"),
    ] {
        repo.git(&["config", "--global", &format!("review.{name}"), value]);
    }
    repo.set_var("ANTHROPIC_API_KEY", "the-vendors-key");
    repo.set_var("ANTHROPIC_BASE_URL", &server.url);
    let report = repo.review(&["--provider", "anthropic"], 0);
    let post = server.only_post();
    assert_eq!(post.body["model"], "claude-sonnet-5-6");
    assert_eq!(
        (&*post.headers["x-api-key"], post.headers.get("x-team")),
        ("the-vendors-key", None)
    );
    assert!(report["usage"]["cost_usd"].as_f64().unwrap() > 0.0);

    let chosen = repo.review(&["--provider", "auto", "--model", "named", "--dry-run"], 0);
    assert_eq!(chosen["model"], "named");
}
