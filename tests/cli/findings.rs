//! From a reviewer's claim to the decision.

use crate::support::{BUG, Reply, Repo, STATS, Value, json, lines, notices, paths, places};

/// Commits a file of `count` lines, each flagged with `fields`, for one reviewer to read.
fn several(count: usize, fields: &Value) -> Repo {
    let repo = Repo::new();
    repo.commit(&[("a.py", &lines(count, "value"))]);
    for n in 0..count {
        repo.model.flags("a.py", &format!("value_{n} = {n}"), fields.clone());
    }
    repo
}

fn hunches(report: &Value) -> usize {
    report["hunches"].as_array().unwrap().len()
}

#[test]
fn the_quote_gives_the_line_and_the_hint_picks_among_equals() {
    let repo = Repo::new();
    repo.commit(&[("stats.py", &format!("{STATS}\n\n{}", STATS.replace("mean", "average")))]);
    repo.model.flags(
        "b/stats.py",
        BUG,
        json!({"line": 99, "replacement": "return total / len(items)"}),
    );
    let report = repo.review(&[], 1);
    assert_eq!(
        (&report["decision"], places(&report)),
        (&json!("significant_concerns"), vec!["stats.py:8".into()])
    );
    assert_eq!(report["findings"][0]["replacement"], "    return total / len(items)");
}

#[test]
fn an_invented_critical_gets_one_chance_to_quote_again() {
    let repo = Repo::new();
    repo.commit(&[("stats.py", STATS)]);
    repo.model.flags_when(BUG, "stats.py", "os.system(user_input)", json!({}));
    let report = repo.review(&[], 0);
    assert_eq!(
        (&report["decision"], &report["filtered"]["ungrounded"]),
        (&json!("approved"), &json!(1))
    );
    assert_eq!(repo.model.requests().len(), 2);

    repo.model.flags_when("whose quote was not found", "stats.py", BUG, json!({}));
    let report = repo.review(&["--no-cache"], 1);
    assert_eq!(
        (places(&report), &report["filtered"]["ungrounded"]),
        (vec!["stats.py:3".into()], &json!(0))
    );
}

#[test]
fn code_outside_the_hunks_does_not_ground() {
    let repo = Repo::new();
    repo.given(&[("stats.py", &(STATS.to_owned() + &lines(20, "value")))]);
    repo.commit(&[("stats.py", &(STATS.to_owned() + &lines(21, "value")))]);
    repo.model.flags_when("value_20", "stats.py", BUG, json!({"severity": "warning"}));
    assert_eq!(repo.review(&[], 0)["filtered"]["ungrounded"], 1);
}

#[test]
fn removed_lines_and_headers_can_be_flagged() {
    let repo = Repo::new();
    repo.given(&[
        ("guard.py", "def check(user):\n    require_admin(user)\n"),
        ("old.py", &lines(9, "value")),
    ]);
    repo.git(&["rm", "-q", "guard.py"]);
    repo.git(&["mv", "old.py", "new.py"]);
    repo.commit(&[]);
    repo.model.flags("guard.py", "require_admin(user)", json!({}));
    repo.model.flags("new.py", "rename from old.py", json!({"severity": "warning"}));
    let report = repo.review(&[], 1);
    assert_eq!(places(&report), ["guard.py:2", "new.py:null"]);
    assert_eq!(report["findings"][0]["side"], "old");
}

#[test]
fn the_validator_has_the_last_word() {
    for (verdict, code, findings, hunch_count, rejected) in [
        (json!({}), 1, 1, 0, 0),
        (json!({"severity": "warning"}), 0, 1, 0, 0),
        (json!({"confidence": 79}), 0, 0, 1, 0),
        (json!({"verdict": "unsure"}), 0, 0, 1, 0),
        (json!({"verdict": "rejected"}), 0, 0, 0, 1),
    ] {
        let repo = Repo::new();
        repo.add_bug(json!({"confidence": 45}));
        repo.model.judges(verdict.clone());
        let report = repo.review(&[], code);
        assert_eq!((places(&report).len(), hunches(&report)), (findings, hunch_count), "{verdict}");
        assert_eq!(report["filtered"]["rejected"], rejected);
        assert_eq!(repo.model.prompts("verdict").len(), 1);
    }
}

#[test]
fn a_critical_goes_to_the_top_model_which_is_not_told_who_raised_it() {
    let mut repo = Repo::new();
    repo.set_var("GIT_REVIEW_TOP_MODEL", "top");
    repo.add_bug(json!({"confidence": 47}));
    repo.review(&["--reviewers", "boundary"], 1);
    let requests = repo.model.requests();
    let models: Vec<_> = requests.iter().map(|request| &request.body["model"]).collect();
    assert_eq!(models, ["scripted", "top"]);
    assert!(!requests[1].text.contains("boundary") && !requests[1].text.contains(" 47"));
}

#[test]
fn raising_to_critical_takes_a_second_validator() {
    for (second, code) in [("confirmed", 1), ("rejected", 0)] {
        let repo = Repo::new();
        repo.add_bug(json!({"severity": "warning"}));
        repo.model.judges(json!({"severity": "critical"}));
        repo.model.replies(move |request| {
            let is_second = request.text.contains("critical at stats.py:3");
            is_second.then(|| Reply::Fields(json!({"verdict": second, "confidence": 95})))
        });
        assert_eq!(places(&repo.review(&[], code)), ["stats.py:3"]);
        assert_eq!(repo.model.prompts("verdict").len(), 2);
        repo.review(&[], code);
        assert!(repo.model.requests().is_empty());
    }
}

#[test]
fn three_reviewers_stand_in_for_a_validator_except_for_a_critical() {
    for (severity, combine, code, validators) in
        [("warning", "false", 0, 0), ("critical", "false", 1, 1), ("warning", "true", 0, 1)]
    {
        let mut repo = Repo::new();
        repo.set_var("GIT_REVIEW_COMBINE", combine);
        repo.commit(&[("stats.py", STATS)]);
        for reviewer in ["logic", "boundary", "absence"] {
            repo.model.flags("stats.py", BUG, json!({"severity": severity, "reviewer": reviewer}));
        }
        let report = repo.review(&["--reviewers", "logic,boundary,absence"], code);
        assert_eq!(report["findings"][0]["found_by"], json!(["absence", "boundary", "logic"]));
        assert_eq!(repo.model.prompts("verdict").len(), validators, "{severity} {combine}");
    }
}

#[test]
fn a_failed_validator_leaves_a_hunch_and_an_incomplete_review() {
    let repo = Repo::new();
    repo.add_bug(json!({}));
    repo.model.replies(|request| (request.kind == "verdict").then_some(Reply::Text("no")));
    let report = repo.review(&[], 3);
    assert_eq!((&report["decision"], hunches(&report)), (&json!(null), 1));
    assert_eq!(paths(&report, "failed"), ["stats.py"]);
}

#[test]
fn a_confirmed_critical_blocks_though_another_reviewer_failed() {
    let repo = Repo::new();
    repo.add_bug(json!({}));
    repo.model
        .replies(|request| request.text.contains("brief: security").then_some(Reply::Text("no")));
    let report = repo.review(&[], 1);
    assert_eq!(
        (&report["decision"], &report["complete"]),
        (&json!("significant_concerns"), &json!(false))
    );
}

#[test]
fn warnings_add_up_and_fail_on_sets_the_exit_code() {
    let repo = several(3, &json!({"severity": "warning"}));
    assert_eq!(repo.review(&[], 0)["decision"], "minor_issues");
    repo.review(&["--fail-on", "minor_issues"], 1);
    several(1, &json!({})).review(&["--fail-on", "never"], 0);
}

#[test]
fn the_coordinator_can_name_two_warnings_as_one_risk() {
    let repo = several(2, &json!({"severity": "warning"}));
    let report = repo.review(&[], 0);
    assert_eq!(
        (&report["decision"], &report["summary"]),
        (&json!("approved_with_comments"), &json!("Scripted summary."))
    );
    let ids = json!([report["findings"][0]["id"], report["findings"][1]["id"]]);
    repo.model.replies(move |request| {
        (request.kind == "summary").then(|| Reply::Fields(json!({"one_risk": ids})))
    });
    assert_eq!(repo.review(&["--no-cache"], 0)["decision"], "minor_issues");
}

#[test]
fn a_rerun_after_the_coordinator_dropped_a_finding_is_the_same_and_free() {
    let repo = several(3, &json!({"severity": "suggestion"}));
    repo.model.replies(|request| {
        let id = request.text.lines().find(|line| line.ends_with("a.py:2"))?.split(' ').next()?;
        (request.kind == "summary").then(|| Reply::Fields(json!({"drops": [id]})))
    });
    for _ in 0..2 {
        assert_eq!(places(&repo.review(&[], 0)), ["a.py:1", "a.py:3"]);
    }
    assert!(repo.model.requests().is_empty());
}

#[test]
fn a_failed_coordinator_is_only_a_notice() {
    let repo = several(2, &json!({"severity": "warning"}));
    repo.model.replies(|request| (request.kind == "summary").then_some(Reply::Text("no")));
    let report = repo.review(&[], 0);
    assert_eq!((places(&report).len(), notices(&report)), (2, vec!["coordinator_failed"]));
}

#[test]
fn a_muted_category_is_neither_validated_nor_reported() {
    let repo = Repo::new();
    repo.given(&[(".git-review.toml", "[categories]\ndesign = false\n")]);
    repo.add_bug(json!({"severity": "warning", "category": "design"}));
    assert_eq!(repo.review(&[], 0)["decision"], "approved");
    assert_eq!(repo.model.requests().len(), 1);
}

#[test]
fn a_validator_starts_with_the_look_ups_that_bear_on_its_claim() {
    let repo = Repo::new();
    repo.given(&[("limits.txt", "RELEVANT_TEXT\n"), ("other.txt", "UNRELATED_TEXT\n")]);
    repo.add_bug(json!({"severity": "warning", "problem": "See limits.txt."}));
    let lookups = ["limits.txt", "other.txt"].map(|path| json!({"kind": "read", "path": path}));
    repo.model.replies(move |request| {
        let is_first = request.kind == "review" && !request.text.contains("RELEVANT_TEXT");
        is_first.then(|| Reply::Fields(json!({"lookups": lookups})))
    });
    repo.review(&[], 0);
    let prompt = repo.model.prompts("verdict").concat();
    assert!(prompt.contains("RELEVANT_TEXT") && !prompt.contains("UNRELATED_TEXT"));
}
