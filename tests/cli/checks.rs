//! The built-in checks, and what masking keeps from models, reports and the disk.

use crate::support::{Reply, Repo, fake_token, json, paths, places};

#[test]
fn a_secret_blocks_and_is_never_sent_printed_or_stored() {
    let repo = Repo::new();
    let [in_code, in_lock, in_env, in_message] = [1, 2, 3, 4].map(fake_token);
    repo.commit(&[
        ("settings.py", &format!("DEBUG = False\nTOKEN = '{in_code}'\npassword = 'plain-words'\n")),
        ("yarn.lock", &format!("resolved https://{in_lock}@example.com/a.git\n")),
        (".env", &format!("DB=plain-words\nGH={in_env}\n")),
    ]);
    repo.git(&["commit", "--amend", "-qm", &format!("Use {in_message}")]);
    let report = repo.review(&[], 1);
    assert_eq!(
        places(&report),
        [".env:2", "commit message:1", "settings.py:2", "settings.py:3", "yarn.lock:1"]
    );
    assert!(repo.model.sent().contains("DEBUG = False"));
    let seen = format!("{}{report}{}", repo.model.sent(), repo.run(&["--verbose"]).both());
    for secret in [&in_code, &in_lock, &in_env, "plain-words"] {
        assert!(!seen.contains(secret), "{secret}");
        assert_eq!(repo.call("grep", &["-rl", secret, ".git", "../home"], b"").stdout, "");
    }
    assert!(!seen.contains(&in_message));
}

#[test]
fn an_allowed_token_passes_and_is_still_masked() {
    let repo = Repo::new();
    repo.commit(&[("a.py", &format!("A = '{}'  # git-review:allow\n", fake_token(1)))]);
    assert_eq!(repo.review(&[], 0)["decision"], "approved");
    assert!(repo.model.sent().contains("A = '[masked:github-token:"));
}

#[test]
fn a_renamed_secret_file_cannot_be_looked_up() {
    let repo = Repo::new();
    repo.given(&[(".env", "DB=plain-words\n")]);
    repo.git(&["mv", ".env", "values.txt"]);
    repo.commit(&[("a.py", "a = 1\n")]);
    let lookups =
        json!([{"kind": "read", "path": "values.txt"}, {"kind": "search", "query": "DB="}]);
    // A reviewer that never stops asking leaves the review incomplete.
    repo.model.replies(move |_| Some(Reply::Fields(json!({"lookups": lookups}))));
    assert_eq!(paths(&repo.review(&[], 3), "skipped"), ["values.txt"]);
    assert!(repo.model.requests().len() > 1 && !repo.model.sent().contains("plain-words"));
}

#[test]
fn a_convention_file_that_links_to_a_secret_file_is_not_sent() {
    let repo = Repo::new();
    std::os::unix::fs::symlink(".env", repo.dir.join("AGENTS.md")).unwrap();
    repo.given(&[(".gitignore", ".env\n"), (".env", "DB=plain-words\n")]);
    repo.commit(&[("a.py", "a = 1\n")]);
    repo.review(&[], 0);
    assert!(!repo.model.sent().contains("plain-words"));
}

#[test]
fn the_other_checks_need_no_model() {
    let repo = Repo::new();
    repo.given(&[("a.toml", "a = 1\n"), ("b.json", "{}\n")]);
    let conflict =
        format!("{} HEAD\n1\n{}\n2\n{} other\n", "<".repeat(7), "=".repeat(7), ">".repeat(7));
    repo.commit(&[
        ("a.toml", "a = 1\nb = \n"),
        ("b.json", &conflict),
        ("c.js", "go(); // \u{202e} stop\n"),
        ("guide.rst", "Install\n=======\n"),
    ]);
    assert_eq!(places(&repo.review(&["--no-model"], 1)), ["a.toml:2", "b.json:1", "c.js:1"]);
}
