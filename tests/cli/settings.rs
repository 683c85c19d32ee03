//! Layered settings, and `git review config`.

use std::os::unix::fs::{PermissionsExt, symlink};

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
    repo.commit(&[(".git-review.toml", "max_fils = 9\n")]);
    assert!(repo.run(&[]).exits(0).stderr.contains("did you mean `max_files`?"));
    repo.commit(&[(".git-review.toml", "[hook]\ntimeout = 9\nexclude = ['a']\n")]);
    assert!(repo.refused(&[]).contains("above the file's first [heading]"));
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

const USER_FILE: &str = "../home/.config/git-review/config.toml";

#[test]
fn set_and_unset_change_the_users_file_and_refuse_what_is_wrong() {
    let mut repo = Repo::new();
    repo.run(&["config", "set", "hook.timeout", "77"]).exits(0);
    repo.run(&["config", "set", "exclude", "a/**", "*.b"]).exits(0);
    let written = repo.read(USER_FILE);
    assert!(shown(&repo, "hook.timeout").starts_with("hook.timeout = 77 #"));
    assert!(repo.refused(&["config", "set", "hook.timeout", "-1"]).contains("whole number"));
    assert!(repo.refused(&["config", "set", "hook.timeuot", "1"]).contains("`hook.timeout`"));
    assert!(repo.refused(&["config", "unset", "exclued"]).contains("`exclude`"));
    assert_eq!(repo.read(USER_FILE), written);
    repo.run(&["config", "unset", "hook.timeout"]).exits(0);
    assert_eq!(shown(&repo, "hook.timeout"), "hook.timeout = 180 # default");

    repo.set_var("GIT_REVIEW_JOBS", "3");
    assert!(repo.run(&["config", "set", "jobs", "2"]).exits(0).stderr.contains("GIT_REVIEW_JOBS"));
}

#[test]
fn a_saved_key_is_private_and_is_not_repeated() {
    let repo = Repo::new();
    for setting in ["api_key", "api_key_command", "headers.x-key"] {
        let said = repo.run(&["config", "set", setting, "plain-words"]).exits(0).both();
        assert!(!(said + &repo.run(&["config"]).both()).contains("plain-words"), "{setting}");
    }
    let mode = std::fs::metadata(repo.dir.join(USER_FILE)).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
}

#[test]
fn a_slip_that_stops_reviews_can_be_unset_and_a_broken_file_is_left_alone() {
    let repo = Repo::new();
    repo.write(USER_FILE, "\u{feff}# Mine\r\n[hook]\r\nlocal_only = true\r\n");
    repo.refused(&["config"]);
    repo.run(&["config", "unset", "hook.local_only"]).exits(0);
    assert_eq!(repo.read(USER_FILE), "\u{feff}# Mine\r\n[hook]\r\n");
    repo.write(USER_FILE, "# Mine\njobs = \n");
    assert!(repo.refused(&["config", "set", "jobs", "2"]).contains("config.toml:2"));
    assert_eq!(repo.read(USER_FILE), "# Mine\njobs = \n");
}

#[test]
fn only_what_a_repository_may_set_is_shared() {
    let repo = Repo::new();
    repo.run(&["config", "set", "--shared", "max_cost", "1"]).exits(0);
    assert!(repo.refused(&["config", "set", "--shared", "api_key", "k"]).contains("--shared"));
    assert_eq!(repo.read(".git-review.toml"), "max_cost = 1\n");
    std::fs::rename(repo.dir.join(".git-review.toml"), repo.root.join("outside")).unwrap();
    symlink("../outside", repo.dir.join(".git-review.toml")).unwrap();
    assert!(repo.refused(&["config", "unset", "--shared", "max_cost"]).contains("is a link"));
}
