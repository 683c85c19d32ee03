//! Dismissals: personal and shared, undone, outgrown and damaged.

use crate::memory::{only_finding, two_findings};
use crate::support::*;

const TEAM_FILE: &str = ".git-review/dismissed.toml";

pub fn ids(report: &Value) -> Vec<String> {
    let findings = report["findings"].as_array().unwrap().iter();
    findings.map(|finding| finding["id"].as_str().unwrap().to_owned()).collect()
}

/// A reviewed branch with one finding, and its id.
fn reviewed(fields: Value) -> (Repo, String) {
    let repo = Repo::new();
    repo.add_bug(fields);
    let id = ids(&repo.review(&["--fail-on", "never"], 0)).remove(0);
    (repo, id)
}

#[track_caller]
fn assert_dismissed(repo: &Repo) {
    let report = repo.review(&[], 0);
    assert_eq!((&report["findings"], &report["filtered"]["dismissed"]), (&json!([]), &json!(1)));
}

#[test]
fn it_holds_through_rewording_moves_a_rename_and_a_cleared_cache() {
    let (repo, id) = reviewed(json!({}));
    repo.run(&["dismiss", &id, "--reason", "Sample mean"]).exits(0);
    assert!(repo.run(&["show"]).stdout.contains("Dismissed since"));
    assert_dismissed(&repo);
    assert_eq!(repo.model.requests().len(), 0);
    assert!(repo.run(&["show", &id]).exits(0).stdout.contains("Sample mean"));

    repo.run(&["cache", "clear"]).exits(0);
    repo.model.flags_nothing();
    repo.model.flags("stats.py", BUG, json!({"title": "Other words", "problem": "Said anew."}));
    repo.commit(&[("stats.py", &format!("{}\n\n{STATS}", lines(12, "value")))]);
    assert_dismissed(&repo);

    repo.model.flags_nothing();
    repo.model.flags("average.py", BUG, json!({}));
    repo.git(&["mv", "stats.py", "average.py"]);
    repo.commit(&[]);
    assert_dismissed(&repo);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn undo_brings_it_back_for_free() {
    let (repo, id) = reviewed(json!({}));
    repo.run(&["dismiss", &id]).exits(0);
    assert_dismissed(&repo);
    repo.run(&["dismiss", "--shared", &id]).exits(0);
    repo.run(&["dismiss", "--undo", &id[..4]]).exits(0);
    assert_eq!(ids(&repo.review(&[], 1)), [id.as_str()]);
    assert_eq!(repo.model.requests().len(), 0);
    assert!(repo.refused(&["dismiss", "--undo", &id]).contains("no finding dismissed"));
}

#[test]
fn undo_brings_back_what_no_reviewer_repeats() {
    let (repo, id) = reviewed(json!({}));
    repo.run(&["dismiss", &id]).exits(0);
    repo.model.flags_nothing();
    repo.commit(&[("stats.py", &format!("import math\n{STATS}"))]);
    assert_dismissed(&repo);
    repo.run(&["dismiss", "--undo", &id]).exits(0);
    assert_eq!(ids(&repo.review(&[], 1)), [id]);
}

#[test]
fn a_key_dismissed_in_a_test_is_critical_once_it_moves_out() {
    let repo = Repo::new();
    repo.commit(&[("tests/keys.py", &format!("key = '{}'\n", fake_token(1)))]);
    let id = ids(&repo.review(&[], 0)).remove(0);
    repo.run(&["dismiss", &id]).exits(0);
    assert_dismissed(&repo);
    repo.git(&["mv", "tests/keys.py", "keys.py"]);
    repo.commit(&[]);
    assert_eq!(places(&repo.review(&[], 1)), ["keys.py:1"]);
}

#[test]
fn it_ends_only_when_the_code_changes_and_the_finding_is_worse() {
    let (repo, id) = reviewed(json!({"severity": "warning"}));
    repo.run(&["dismiss", &id]).exits(0);
    repo.commit(&[("stats.py", &STATS.replace("sum(items)", "sum(items, 0)"))]);
    assert_dismissed(&repo);

    repo.model.flags_nothing();
    repo.model.flags("stats.py", BUG, json!({"severity": "critical"}));
    repo.commit(&[("stats.py", STATS)]);
    assert_eq!(repo.review(&["--no-cache"], 0)["filtered"]["dismissed"], 1);

    repo.commit(&[("stats.py", &STATS.replace("sum(items)", "items.pop()"))]);
    let worse = ids(&repo.review(&[], 1)).remove(0);
    assert!(!repo.run(&["show"]).stdout.contains("Dismissed since"));
    repo.run(&["dismiss", &worse]).exits(0);
    assert_dismissed(&repo);
}

#[test]
fn a_wrong_id_writes_nothing() {
    let repo = two_findings(1);
    let ids = ids(&repo.review(&[], 1));
    assert!(repo.refused(&["dismiss", &ids[0], "zzzzzz"]).contains("zzzzzz"));
    assert!(repo.refused(&["dismiss", &ids[0][..1]]).contains("too short"));
    assert_eq!(repo.review(&[], 1)["filtered"]["dismissed"], 0);
    let done = repo.run(&["dismiss", &ids[0], &ids[1], &ids[0]]).exits(0);
    assert_eq!(done.stdout.lines().count(), 2);
    assert_eq!(repo.review(&[], 0)["filtered"]["dismissed"], 2);
}

#[test]
fn a_shared_one_reaches_a_clone_but_cannot_judge_its_own_change() {
    let (mut repo, id) = reviewed(json!({}));
    repo.run(&["dismiss", "--shared", &id, "--reason", "Sample mean"]).exits(0);
    assert_eq!(repo.git(&["status", "--porcelain", "-uall"]), format!("?? {TEAM_FILE}"));
    repo.commit(&[]);
    repo.git(&["push", "-q", "origin", "topic"]);
    repo.git(&["clone", "-qb", "topic", "../remote.git", "../clone"]);
    repo.dir = repo.root.join("clone");
    assert_dismissed(&repo);
    repo.set_var("CI", "true");
    assert_eq!(only_finding(&repo.review(&[], 1))["path"], "stats.py");
}

#[test]
fn built_in_findings_can_be_shared_without_being_found_again() {
    let repo = Repo::new();
    let token = fake_token(1);
    let conflict = format!("{} a\n1\n{}\n2\n{} b\n", "<".repeat(7), "=".repeat(7), ">".repeat(7));
    repo.commit(&[("keys.py", &format!("key = '{token}'\n")), ("merge.py", &conflict)]);
    let ids = ids(&repo.review(&["--no-model"], 1));
    let reason = format!("{token} is revoked");
    repo.run(&["dismiss", "--shared", &ids[0], &ids[1], "--reason", &reason]).exits(0);
    assert!(!repo.read(TEAM_FILE).contains(&token));
    repo.commit(&[]);
    assert_eq!(repo.review(&["--no-model"], 0)["filtered"]["dismissed"], 2);

    let second = format!("key = '{token}'\n{}other = '{}'\n", lines(5, "value"), fake_token(2));
    repo.commit(&[("keys.py", &second)]);
    assert_eq!(places(&repo.review(&["--no-model"], 1)), ["keys.py:7"]);
}

#[test]
fn what_the_hook_found_on_another_branch_can_be_dismissed() {
    let repo = Repo::new();
    repo.commit(&[("keys.py", &format!("key = '{}'\n", fake_token(1)))]);
    repo.git(&["rm", "-q", "keys.py"]);
    repo.add_bug(json!({}));
    repo.git(&["switch", "-q", "main"]);
    repo.run(&["hook", "install"]).exits(0);
    let push = || repo.call("git", &["push", "origin", "topic"], b"");
    let blocked = push().exits(1).both();
    repo.review(&[], 0);

    let ids: Vec<&str> = blocked.split("= id ").skip(1).map(|rest| &rest[..6]).collect();
    repo.run(&["dismiss", ids[0]]).exits(0);
    push().exits(1);
    repo.run(&["dismiss", ids[1]]).exits(0);
    push().exits(0);
}

#[test]
fn edits_by_people_are_kept() {
    let (repo, id) = reviewed(json!({}));
    let theirs = format!("\u{feff}# Ask first.\n{}", include_str!("../fixtures/dismissed-v1.toml"));
    let theirs =
        theirs.replace('\n', "\r\n").replace("stats.py", "other.py").replace("items", "xs");
    repo.write("policy/dismissed.toml", &theirs);
    std::fs::create_dir(repo.dir.join(".git-review")).unwrap();
    std::os::unix::fs::symlink("../policy/dismissed.toml", repo.dir.join(TEAM_FILE)).unwrap();
    repo.run(&["dismiss", "--shared", &id]).exits(0);
    let text = repo.read("policy/dismissed.toml");
    assert!(text.starts_with(&theirs) && !text.replace("\r\n", "").contains('\n'), "{text}");
    assert_dismissed(&repo);
    repo.run(&["dismiss", "--undo", &id]).exits(0);
    assert_eq!(repo.read("policy/dismissed.toml"), theirs);
}

#[test]
fn a_damaged_or_newer_file_is_named_and_left_alone() {
    let (repo, id) = reviewed(json!({}));
    for file in [TEAM_FILE, ".git/git-review/dismissed.toml"] {
        for text in ["# Ours\n[[dismissed\n", "# Ours\nversion = 2\n"] {
            repo.write(file, text);
            for args in [&["dismiss", &id][..], &["dismiss", "--shared", &id], &[]] {
                let output = repo.run(args);
                assert!(
                    output.code != 0 && output.stderr.contains(&format!("{file}:2:")),
                    "{output:?}"
                );
            }
            assert_eq!(repo.read(file), text);
        }
        repo.write(file, "");
    }
}

#[test]
fn a_link_cannot_lead_the_team_file_out_of_the_work_tree() {
    let (repo, id) = reviewed(json!({}));
    std::os::unix::fs::symlink("../home", repo.dir.join(".git-review")).unwrap();
    assert!(repo.refused(&["dismiss", "--shared", &id]).contains("outside the work tree"));
    assert!(!repo.root.join("home/dismissed.toml").exists());
}
