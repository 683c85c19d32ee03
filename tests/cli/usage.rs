//! The command line itself.

use crate::support::{Repo, paths};

#[test]
fn flags_that_contradict_each_other_are_refused() {
    let repo = Repo::new();
    for flags in [["--quick", "--thorough"], ["--staged", "--worktree"], ["--patch=-", "main"]] {
        assert!(repo.refused(&flags).contains("cannot be used with"), "{flags:?}");
    }
    assert!(repo.refused(&["--post"]).contains("--pr"));
}

#[test]
fn a_usage_error_is_json_for_a_program_that_asked_for_it() {
    let report = Repo::new().review(&["--no-such-flag"], 2);
    assert_eq!((&report["schema"], &report["exit_code"]), (&1.into(), &2.into()));
    assert_eq!(report["error"]["code"], "usage");
    assert!(report["error"]["message"].as_str().unwrap().contains("--no-such-flag"));
}

#[test]
fn a_reviews_flags_are_not_ignored_before_a_command() {
    let repo = Repo::new();
    repo.write("config/a.py", "a = 1\n");
    repo.git(&["add", "-A"]);
    assert!(repo.refused(&["--staged", "config"]).contains("`./config`"));
    assert_eq!(paths(&repo.review(&["--staged", "./config"], 0), "reviewed"), ["config/a.py"]);
    assert!(repo.refused(&["--base", "main", "doctor"]).contains("`--base`"));
    assert!(repo.refused(&["main", "--quick", "cache"]).contains("is a command"));
    repo.run(&["--quiet", "--color=never", "config"]).exits(0);
}

#[test]
fn a_slip_gets_the_command_that_was_meant() {
    let repo = Repo::new();
    for (typed, meant) in [
        ("shwo", "show"),
        ("dimiss abc123 --reason why", "dismiss"),
        ("help", "-h"),
        ("init", "hook install"),
        ("Stats", "show --stats"),
        ("fix", "show --format patch"),
        ("staged", "--staged"),
        ("--json", "--format json"),
        ("main --sarif --quick", "main --format sarif --quick"),
        ("--cached", "--staged"),
        ("config get jobs", "config"),
        ("config jobs 2", "config set jobs <value>"),
    ] {
        let said = repo.refused(&typed.split(' ').collect::<Vec<_>>());
        assert!(said.contains(&format!("did you mean `git review {meant}`?")), "{typed}: {said}");
    }
    assert!(!repo.refused(&["no-such-branch"]).contains("`git review"));
}

#[test]
fn a_branch_or_folder_wins_over_a_guess() {
    let repo = Repo::new();
    repo.commit(&[("stats/a.py", "a = 1\n")]);
    repo.git(&["branch", "fix"]);
    for word in ["stats", "fix"] {
        assert_eq!(paths(&repo.review(&[word], 0), "reviewed"), ["stats/a.py"]);
        assert!(!repo.refused(&[word, "--jobs", "0"]).contains("did you mean"));
    }
}
