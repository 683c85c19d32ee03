//! Files that are condensed or skipped, since no model need read all of them.

use crate::support::{BUG, Repo, STATS, Value, fake_token, json, lines, notices, paths, places};

fn reason<'a>(report: &'a Value, path: &str) -> &'a Value {
    &report["files"].as_array().unwrap().iter().find(|file| file["path"] == path).unwrap()["reason"]
}

#[test]
fn a_moved_folder_is_one_short_request_and_counts_toward_no_limit() {
    let mut repo = Repo::new();
    repo.set_var("GIT_REVIEW_MAX_FILES", "5");
    repo.set_var("GIT_REVIEW_MAX_FILE_BYTES", "3");
    (0..200).for_each(|n| repo.write(format!("old/m{n}.py"), format!("value = {n}\n")));
    repo.given(&[]);
    repo.git(&["mv", "old", "new"]);
    repo.commit(&[]);
    let report = repo.review(&[], 0);
    assert_eq!((&report["tier"], paths(&report, "skipped").len()), (&json!("trivial"), 199));
    assert_eq!(reason(&report, "new/m99.py"), "unchanged_rename");
    assert_eq!(repo.model.requests().len(), 1);
    assert!(repo.model.sent().contains("renamed without an edit from old/ to new/"));
}

#[test]
fn a_bug_among_new_line_endings_blocks_at_its_line_and_the_counts_are_gits() {
    let repo = Repo::new();
    repo.given(&[("stats.py", &lines(300, "value"))]);
    repo.commit(&[("stats.py", &(lines(300, "value") + STATS).replace('\n', "\r\n"))]);
    repo.model.flags("stats.py", BUG, json!({}));
    let report = repo.review(&[], 1);
    assert_eq!(places(&report), ["stats.py:303"]);
    assert_eq!([&report["files"][0]["added"], &report["files"][0]["removed"]], [303, 300]);
    assert!(!repo.model.sent().contains("value_100 "));
}

#[test]
fn a_bug_in_a_notebook_is_found_without_its_outputs_which_are_still_checked() {
    let mut repo = Repo::new();
    repo.set_var("GIT_REVIEW_MAX_FILE_BYTES", "5000");
    let outputs = json!([{"text": [lines(900, "OUTPUT"), fake_token(1)]}]);
    let source: Vec<&str> = STATS.split_inclusive('\n').collect();
    let notebook = json!({"cells": [{"cell_type": "code", "outputs": outputs, "source": source}]});
    let text = serde_json::to_string_pretty(&notebook).unwrap();
    repo.commit(&[("a.ipynb", &text)]);
    repo.model.flags("a.ipynb", BUG, json!({}));
    let place =
        |part| format!("a.ipynb:{}", text.lines().position(|it| it.contains(part)).unwrap() + 1);
    assert_eq!(places(&repo.review(&[], 1)), [place(BUG), place("ghp_")]);
    assert!(!repo.model.sent().contains("OUTPUT"));
}

#[test]
fn bulk_is_skipped_with_its_reason_and_a_small_edit_beside_it_is_read() {
    let repo = Repo::new();
    let bulk = lines(3_000, "BULK");
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0a1b\nsize 12\n";
    repo.commit(&[
        ("vendor/lib/big.py", &bulk),
        ("vendor/stats.py", STATS),
        ("po/de.po", &bulk),
        ("tests/fixtures/rows.csv", &bulk),
        ("seed.sql", pointer),
    ]);
    repo.model.flags("vendor/stats.py", BUG, json!({}));
    let report = repo.review(&[], 1);
    let reasons: Vec<_> = paths(&report, "skipped").iter().map(|it| reason(&report, it)).collect();
    assert_eq!(reasons, ["translation", "lfs", "fixture", "vendored"]);
    assert!(!repo.model.sent().contains("BULK"));
}

#[test]
fn a_clipped_line_is_named_to_the_user() {
    let repo = Repo::new();
    repo.commit(&[("table.py", &format!("rows = [{}]\n", "1, ".repeat(50_000)))]);
    assert_eq!(notices(&repo.review(&[], 0)), ["long_lines_clipped"]);
    assert!(repo.model.sent().len() < 50_000);
}

#[test]
fn a_file_too_large_to_load_fails_and_its_credential_blocks() {
    let repo = Repo::new();
    let rows = format!("{}\n", " ".repeat(1023)).repeat(17 << 10);
    repo.commit(&[("dump.sql", &format!("{rows}-- {}\n", fake_token(1)))]);
    let report = repo.review(&[], 1);
    assert_eq!(paths(&report, "failed"), ["dump.sql"]);
    assert_eq!(places(&report), [format!("dump.sql:{}", (17 << 10) + 1)]);
    assert!(!report.to_string().contains(&fake_token(1)) && repo.model.requests().is_empty());
    assert_eq!(paths(&repo.review(&["--no-model"], 1), "checked"), ["dump.sql"]);
}
