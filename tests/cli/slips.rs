//! A weaker model's slip is no approval.

use crate::support::{BUG, Reply, Repo, STATS, json, places};

#[test]
fn a_garbled_critical_still_blocks() {
    let repo = Repo::new();
    repo.commit(&[("stats.py", STATS)]);
    for slip in [
        json!({"path": "/repo/stats.py:3", "quote": format!("Line 3: {BUG}  # bug")}),
        json!({"rule": "Avoid division by zero"}),
        json!({"confidence": 1}),
    ] {
        repo.model.flags_nothing();
        repo.model.flags("stats.py", BUG, slip.clone());
        assert_eq!(places(&repo.review(&[], 1)), ["stats.py:3"], "{slip}");
        std::fs::remove_dir_all(repo.dir.join(".git/git-review")).unwrap();
    }
}

#[test]
fn an_answer_that_only_asks_to_see_more_is_no_review() {
    for (kind, args) in [("review", &["--quick"][..]), ("review", &[]), ("verdict", &[])] {
        let repo = Repo::new();
        repo.add_bug(json!({}));
        let asks = json!({"lookups": [{"kind": "read", "path": "app.py"}]});
        repo.model
            .replies(move |request| (request.kind == kind).then(|| Reply::Fields(asks.clone())));
        assert_eq!(repo.review(args, 3)["complete"], false);
    }
}

#[test]
fn a_failed_request_to_quote_again_keeps_the_answer_that_was_paid_for() {
    let repo = Repo::new();
    repo.add_bug(json!({}));
    repo.model.flags_when(BUG, "stats.py", "os.system(invented)", json!({"title": "Runs it"}));
    let refusal = Reply::Http { status: 400, body: json!({}), retry_after: None };
    repo.model
        .replies(move |request| request.text.contains("system(invented").then(|| refusal.clone()));
    let report = repo.review(&[], 1);
    assert_eq!((places(&report), &report["complete"]), (vec!["stats.py:3".into()], &json!(false)));
}

#[test]
fn a_follow_up_gets_the_whole_draft_and_cannot_lose_a_sure_critical() {
    let repo = Repo::new();
    repo.commit(&[("stats.py", STATS)]);
    let finding = json!({"path": "stats.py", "quote": BUG, "severity": "critical", "confidence": 90, "fix": "THE_FIX"});
    let draft = json!({"lookups": [{"kind": "read", "path": "app.py"}], "findings": [finding]});
    repo.model.replies(move |request| {
        let is_first = request.kind == "review" && request.text.contains("left: 3");
        is_first.then(|| Reply::Fields(draft.clone()))
    });
    assert_eq!(places(&repo.review(&["--reviewers", "quality"], 1)), ["stats.py:3"]);
    let follow_up = &repo.model.prompts("review")[1];
    assert!(follow_up.contains("THE_FIX") && follow_up.contains("look-ups left: 2"));
}
