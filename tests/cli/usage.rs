//! The command line itself.

use crate::support::Repo;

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
