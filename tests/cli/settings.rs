//! Layered settings, and `git review config`.

use crate::support::{Model, Repo, fake_token, notices, paths};

/// The line of `git review config` for one setting, with single spaces.
fn shown(repo: &Repo, name: &str) -> String {
    let listing = repo.run(&["config"]).exits(0).stdout;
    let line = listing.lines().find(|line| line.starts_with(&format!("{name} = "))).unwrap();
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn config_shows_each_value_and_its_origin() {
    let mut repo = Repo::new();
    repo.write("../home/.config/git-review/config.toml", "tone = 'blunt'\nmax_files = 1\n");
    repo.write(".git-review.toml", "# ours\nmax_files = 20\n");
    repo.git(&["config", "--add", "review.exclude", "vendor/**"]);
    repo.git(&["config", "--add", "review.exclude", "*.pb.go"]);
    repo.set_var("GIT_REVIEW_HOOK_TIMEOUT", "60");
    assert!(shown(&repo, "tone").ends_with("git-review/config.toml:1"));
    assert_eq!(shown(&repo, "max_files"), "max_files = 20 # .git-review.toml:2");
    assert!(
        shown(&repo, "exclude").starts_with(r#"exclude = ["vendor/**", "*.pb.go"] # git config"#)
    );
    assert_eq!(shown(&repo, "hook.timeout"), "hook.timeout = 60 # GIT_REVIEW_HOOK_TIMEOUT");
    repo.dir = repo.root.join("home");
    assert_eq!(shown(&repo, "max_cost"), "max_cost = 5 # default");
}

#[test]
fn config_shows_no_credential() {
    let mut repo = Repo::new();
    repo.set_var("GIT_REVIEW_API_KEY", "plain-words");
    repo.set_var("GIT_REVIEW_BASE_URL", "http://me:plain-words@127.0.0.1/v1?key=plain-words");
    repo.set_var("GIT_REVIEW_COMMAND", &format!("ask --with {}", fake_token(1)));
    let said = repo.run(&["config"]).exits(0).both();
    assert!(!said.contains("plain-words") && !said.contains(&fake_token(1)), "{said}");
}

#[test]
fn a_repository_tunes_a_review_but_cannot_redirect_it_or_run_a_command() {
    let mut repo = Repo::new();
    let other = Model::start();
    repo.unset_var("GIT_REVIEW_BASE_URL");
    repo.write(
        "../home/.config/git-review/config.toml",
        format!("base_url = '{}'", repo.model.url()),
    );
    let theirs =
        format!("base_url = '{}'\nafter_review = 'touch ran'\nexclude = 'gen/**'", other.url());
    repo.given(&[(".git-review.toml", &theirs)]);
    repo.commit(&[("a.py", "a = 1\n"), ("gen/b.py", "b = 1\n")]);
    let report = repo.review(&[], 0);
    assert_eq!(
        (paths(&report, "reviewed"), paths(&report, "skipped")),
        (vec!["a.py"], vec!["gen/b.py"])
    );
    assert_eq!(notices(&report), ["setting_ignored"; 2]);
    assert!(other.requests().is_empty() && !repo.dir.join("ran").exists());
}

#[test]
fn a_bad_value_stops_the_review_and_an_unknown_name_does_not() {
    let repo = Repo::new();
    repo.commit(&[(".git-review.toml", "\nmin_confidence = 'high'\n")]);
    let message = repo.refused(&[]);
    assert!(message.contains(".git-review.toml:2") && message.contains("0 to 100"), "{message}");
    repo.commit(&[(".git-review.toml", "exclud = []\n")]);
    assert!(repo.run(&[]).exits(0).stderr.contains("did you mean `exclude`?"));
    assert!(repo.refused(&["--jobs", "0"]).contains("--jobs"));
}

#[test]
fn gits_configuration_holds_outside_a_repository() {
    let mut repo = Repo::new();
    repo.write("../home/.gitconfig", "[include]\npath = more\n");
    repo.write("../home/more", "[review]\nlocalOnly\nexclude = a\nexclude = b\n");
    repo.dir = repo.root.join("home");
    assert!(shown(&repo, "exclude").starts_with(r#"exclude = ["a", "b"] # git config"#));
    let listing = repo.git(&["-c", "review.maxCost=1", "review", "config"]);
    assert!(listing.contains("max_cost = 1 "), "{listing}");
    repo.write("fix.patch", "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-a\n+b\n");
    let message = repo.refused(&["--patch", "fix.patch", "--provider", "command"]);
    assert!(message.contains("local_only is on"), "{message}");

    repo.write("more", "[review\n");
    let output = repo.call("git-review", &["--patch", "fix.patch"], b"").exits(2);
    assert!(output.stderr.contains("configuration"), "{}", output.stderr);
}

#[test]
fn in_ci_either_copy_switches_local_only_on() {
    let mut repo = Repo::new();
    repo.set_var("CI", "true");
    let is_refused =
        |repo: &Repo| repo.refused(&["--provider", "command"]).contains("local_only is on");
    for text in ["local_only = true\n", "jobs = \nlocal_only = true\n"] {
        repo.commit(&[(".git-review.toml", text)]);
        assert!(is_refused(&repo), "{text}");
    }
    repo.given(&[(".git-review.toml", "local_only = true\n")]);
    repo.commit(&[(".git-review.toml", "local_only = false\n")]);
    assert!(is_refused(&repo));
}

#[test]
fn the_footer_shows_no_key_that_a_command_prints() {
    let mut repo = Repo::new();
    repo.commit(&[("a.py", "a = 1\n")]);
    repo.set_var("GIT_REVIEW_API_KEY", "plain-words");
    repo.set_var("GITLAB_TOKEN", "other-words");
    repo.set_var("GIT_REVIEW_AFTER_REVIEW", "echo got plain-words $GITLAB_TOKEN; exit 1");
    let report = repo.review(&[], 0).to_string();
    assert!(report.contains("got [key] [key]") && !report.contains("-words"), "{report}");
}
