//! The cache and re-reviews: nothing is paid for twice, and findings keep their identity.

use std::fs;

use crate::support::*;

/// A branch that adds `count` files of 40 lines.
pub fn many_files(count: usize) -> Repo {
    let repo = Repo::new();
    for n in 0..count {
        repo.write(format!("part{n}.py"), lines(40, &format!("part{n}")));
    }
    repo.commit(&[]);
    repo
}

/// What a report concludes, which a rerun must repeat.
pub fn verdict(report: &Value) -> Value {
    let findings = report["findings"].as_array().unwrap().iter();
    let findings: Vec<_> =
        findings.map(|it| json!([it["id"], it["severity"], it["title"]])).collect();
    json!([report["decision"], report["complete"], report["summary"], findings])
}

#[track_caller]
pub fn only_finding(report: &Value) -> Value {
    assert_eq!(report["findings"].as_array().unwrap().len(), 1, "{report:#}");
    report["findings"][0].clone()
}

/// A branch with a critical and a warning, so that the coordinator runs too.
pub fn two_findings(files: usize) -> Repo {
    let repo = many_files(files);
    repo.add_bug(json!({"title": "Divides by one too few"}));
    let warning = json!({"severity": "warning", "category": "risk", "title": "Seven is unlucky"});
    repo.model.flags("part0.py", "part0_7 = 7", warning);
    repo
}

#[test]
fn a_rerun_an_amend_a_rebase_and_a_push_send_nothing() {
    let repo = two_findings(10);
    let first = repo.review(&[], 1);
    assert_eq!(first["summary"], "Scripted summary.");
    let rerun = |step: &str| {
        assert_eq!(verdict(&repo.review(&[], 1)), verdict(&first), "{step}");
        assert_eq!(repo.model.requests().len(), 0, "{step}");
    };
    rerun("rerun");
    rerun("second rerun");
    repo.git(&["commit", "-q", "--amend", "-m", "Reworded"]);
    rerun("amend");
    repo.git(&["branch", "work"]);
    repo.given(&[("elsewhere.py", "elsewhere = 1\n")]);
    repo.git(&["rebase", "-q", "main", "work"]);
    rerun("rebase, under another name");

    repo.run(&["hook", "install"]).exits(0);
    let push = repo.call("git", &["push", "origin", "work"], b"").exits(1);
    assert!(push.both().contains("Divides by one too few"), "{}", push.both());
    assert_eq!(repo.model.requests().len(), 0);
}

#[test]
fn editing_one_file_of_thirty_is_one_small_request() {
    let repo = many_files(30);
    repo.review(&[], 0);
    let first = repo.model.sent().len();
    repo.commit(&[("part3.py", &(lines(40, "part3") + "more = 1\n"))]);
    assert_eq!(paths(&repo.review(&[], 0), "reviewed").len(), 30);
    let sent = repo.model.sent();
    assert!(sent.contains("more = 1") && !sent.contains("part7_11"));
    assert_eq!(repo.model.requests().len(), 1);
    assert!(sent.len() * 5 <= first, "{} bytes after {first}", sent.len());
}

#[test]
fn another_model_another_focus_and_no_cache_ask_again() {
    let repo = many_files(1);
    repo.review(&[], 0);
    for args in [&["--model", "another"][..], &["--focus", "naming"], &["--no-cache"]] {
        repo.review(args, 0);
        assert!(repo.model.sent().contains("part0_11"), "{args:?}");
    }
    repo.review(&[], 0);
    assert_eq!(repo.model.requests().len(), 0);
}

#[test]
fn a_failure_is_not_cached_but_what_came_before_it_is() {
    let repo = Repo::new();
    repo.add_bug(json!({}));
    repo.model.replies(|request| (request.kind == "verdict").then_some(Reply::Text("no")));
    repo.review(&[], 3);
    repo.model.replies(|_| None);
    repo.review(&[], 1);
    assert_eq!((repo.model.prompts("review").len(), repo.model.prompts("verdict").len()), (0, 1));
}

#[test]
fn worktrees_share_the_cache_and_keep_their_own_last_review() {
    let mut repo = many_files(2);
    repo.review(&[], 0);
    repo.git(&["worktree", "add", "-qb", "twin", "../twin"]);
    let first = std::mem::replace(&mut repo.dir, repo.root.join("twin"));
    repo.review(&[], 0);
    assert_eq!(repo.model.requests().len(), 0);
    assert!(repo.run(&["show"]).stdout.contains("twin"));
    repo.dir = first;
    assert!(repo.run(&["show"]).stdout.contains("topic"));
}

#[test]
fn a_patch_outside_a_repository_is_remembered_too() {
    let mut repo = Repo::new();
    repo.add_bug(json!({}));
    repo.write("../home/fix.patch", repo.git(&["diff", "main"]) + "\n");
    repo.dir = repo.root.join("home");
    repo.set_var("GIT_CEILING_DIRECTORIES", &repo.root.display().to_string());
    let finding = only_finding(&repo.review(&["--patch", "fix.patch"], 1));
    repo.run(&["dismiss", finding["id"].as_str().unwrap()]).exits(0);
    assert_eq!(repo.review(&["--patch", "fix.patch"], 0)["filtered"]["dismissed"], 1);
    assert_eq!(repo.model.requests().len(), 0);
}

#[test]
fn the_cache_is_told_bounded_and_cleared() {
    let mut repo = many_files(10);
    assert!(repo.run(&["cache"]).exits(0).stdout.starts_with("0 entries"));
    repo.set_var("GIT_REVIEW_CACHE_MAX_BYTES", "40960");
    repo.review(&[], 0);
    let entries =
        |output: Output| output.stdout.split(' ').find_map(|word| word.parse::<u32>().ok());
    let kept = entries(repo.run(&["cache"])).unwrap();
    assert!((1..=10).contains(&kept), "{kept}");
    assert_eq!(entries(repo.run(&["cache", "clear"]).exits(0)), Some(kept));
    repo.review(&[], 0);
    assert!((0..10).all(|n| repo.model.sent().contains(&format!("part{n}_11"))));
}

#[test]
fn a_damaged_cache_and_history_are_rebuilt_without_a_word() {
    let repo = two_findings(2);
    let first = repo.review(&[], 1);
    repo.write(".git/git-review/ledger.json", "{\"version\": 1, \"le");
    for folder in ["cache", "history"] {
        for file in fs::read_dir(repo.dir.join(".git/git-review").join(folder)).unwrap() {
            let path = file.unwrap().path();
            let damaged = fs::read_to_string(&path).unwrap().replace("critical", "warning");
            fs::write(&path, if folder == "cache" { &damaged } else { &damaged[..9] }).unwrap();
        }
    }
    let again = repo.review(&[], 1);
    assert_eq!((verdict(&again), notices(&again)), (verdict(&first), notices(&first)));
    repo.review(&[], 1);
    assert_eq!(repo.model.requests().len(), 0);
}

#[test]
fn a_finding_keeps_its_id_through_silence_rewording_and_a_rename() {
    let repo = Repo::new();
    repo.add_bug(json!({}));
    let first = only_finding(&repo.review(&[], 1));
    assert_eq!(first["state"], "new");
    let stands_at = |place: &str| {
        let report = repo.review(&[], 1);
        let again = only_finding(&report);
        assert_eq!((&again["id"], &again["state"]), (&first["id"], &json!("standing")), "{place}");
        assert_eq!(places(&report), [place]);
        assert_eq!(report["filtered"]["fixed"], 0);
    };
    repo.model.flags_nothing();
    repo.commit(&[("stats.py", &format!("import math\n\n{STATS}"))]);
    stands_at("stats.py:5");

    repo.model.flags("stats.py", BUG, json!({"title": "Other words", "problem": "Said anew."}));
    repo.commit(&[("stats.py", &format!("import math\n\n\n{STATS}"))]);
    stands_at("stats.py:6");

    repo.model.flags_nothing();
    repo.git(&["mv", "stats.py", "average.py"]);
    repo.commit(&[]);
    stands_at("average.py:6");
}

#[test]
fn a_fixed_finding_is_counted_once() {
    let repo = Repo::new();
    repo.add_bug(json!({}));
    repo.review(&[], 1);
    repo.commit(&[("stats.py", &STATS.replace(BUG, "return total / len(items)"))]);
    let report = repo.review(&[], 0);
    assert_eq!(
        (&report["decision"], &report["filtered"]["fixed"]),
        (&json!("approved"), &json!(1))
    );
    repo.commit(&[("other.py", "other = 1\n")]);
    assert_eq!(repo.review(&[], 0)["filtered"]["fixed"], 0);
}

#[test]
fn a_fix_in_another_file_is_seen_by_the_validator() {
    let repo = Repo::new();
    repo.add_bug(json!({}));
    repo.review(&[], 1);
    repo.commit(&[("app.py", "from stats import mean\nprint(mean([1, 2, 0]))\n")]);
    repo.model.judges(json!({"verdict": "rejected"}));
    assert_eq!(repo.review(&[], 0)["filtered"]["fixed"], 1);
    assert_eq!(repo.review(&[], 0)["decision"], "approved");
    assert_eq!(repo.model.requests().len(), 0);
}

#[test]
fn only_a_run_that_covers_its_file_closes_a_finding() {
    let repo = many_files(1);
    repo.add_bug(json!({}));
    let first = only_finding(&repo.review(&[], 1));
    repo.model.flags_nothing();
    repo.commit(&[("stats.py", &format!("import math\n{STATS}"))]);
    assert_eq!(repo.review(&["part0.py"], 0)["filtered"]["fixed"], 0);
    repo.write("app.py", "print('edited')\n");
    assert_eq!(repo.review(&["--uncommitted"], 0)["filtered"]["fixed"], 0);
    repo.run(&["--no-model"]);
    repo.model.replies(|_| Some(Reply::Text("no")));
    assert_ne!(repo.run(&[]).code, 0);
    repo.model.replies(|_| None);
    assert_eq!(only_finding(&repo.review(&[], 1))["id"], first["id"]);
}

#[test]
fn a_finding_follows_its_code_to_another_branch_whose_fix_closes_nothing_here() {
    let repo = Repo::new();
    repo.add_bug(json!({}));
    repo.review(&[], 1);
    repo.model.flags_nothing();
    repo.git(&["switch", "-qc", "feature/other"]);
    repo.commit(&[("stats.py", &STATS.replace("mean", "average"))]);
    assert_eq!(only_finding(&repo.review(&[], 1))["state"], "standing");
    repo.commit(&[("stats.py", &STATS.replace(" - 1", ""))]);
    assert_eq!(repo.review(&[], 0)["filtered"]["fixed"], 1);
    repo.git(&["switch", "-q", "topic"]);
    assert_eq!(only_finding(&repo.review(&["--no-cache"], 1))["state"], "standing");
}

#[test]
fn lines_already_reviewed_get_no_new_suggestions() {
    let repo = many_files(1);
    repo.review(&[], 0);
    for quote in ["part0_7 = 7", "added = 1"] {
        repo.model.flags("part0.py", quote, json!({"severity": "suggestion", "title": quote}));
    }
    repo.model.flags("part0.py", "part0_20 = 20", json!({"severity": "warning"}));
    repo.commit(&[("part0.py", &(lines(40, "part0") + "added = 1\n"))]);
    for _ in 0..2 {
        assert_eq!(places(&repo.review(&[], 0)), ["part0.py:21", "part0.py:41"]);
    }
}

#[test]
fn show_gives_the_last_review_or_one_finding_and_sends_nothing() {
    let repo = two_findings(1);
    assert!(repo.refused(&["show"]).contains("run `git review`"));
    let report = repo.review(&[], 1);
    let whole = repo.run(&["show"]).exits(0).stdout;
    for part in
        ["topic", "Significant concerns", "Scripted summary.", "stats.py:3", "part0.py:8", BUG]
    {
        assert!(whole.contains(part), "{part} in {whole}");
    }
    let one =
        repo.run(&["show", &report["findings"][0]["id"].as_str().unwrap()[..5]]).exits(0).stdout;
    assert!(one.contains("Checked.") && one.contains("Certain") && !one.contains("part0"), "{one}");
    assert_eq!(repo.model.requests().len(), 0);
    assert!(repo.refused(&["show", "zzzzzz"]).contains("no finding has the id `zzzzzz`"));
}
