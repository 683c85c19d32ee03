//! Depths, second opinions, and how requests are laid out.

use std::collections::BTreeSet;

use crate::support::{BUG, Repo, STATS, fake_token, json, lines, notices, paths, places, ran};

const ENSEMBLE: [&str; 7] =
    ["absence", "boundary", "completeness", "concurrency", "logic", "resources", "symmetry"];

#[test]
fn quick_is_one_request_and_validates_only_criticals() {
    let repo = Repo::new();
    repo.add_bug(json!({"severity": "warning"}));
    let report = repo.review(&["--quick"], 0);
    assert_eq!((ran(&report), places(&report).len()), (["quality"].into(), 1));
    assert_eq!(repo.model.requests().len(), 1);
    assert!(repo.model.sent().contains("this answer is final"));

    repo.model.flags("stats.py", "total = sum(items)", json!({}));
    assert_eq!(ran(&repo.review(&["--quick", "--no-cache"], 1)), ["quality"].into());
    assert_eq!(repo.model.prompts("verdict").len(), 1);
}

#[test]
fn symmetry_follows_the_ensemble_and_is_told_what_it_found() {
    let repo = Repo::new();
    repo.add_bug(json!({"severity": "warning"}));
    let report = repo.review(&["--ensemble"], 0);
    assert_eq!((ran(&report), places(&report).len()), (ENSEMBLE.into(), 1));
    let last = repo.model.prompts("review").pop().unwrap();
    assert!(last.contains("brief: symmetry") && last.contains("stats.py:3: Scripted finding"));
}

#[test]
fn silence_about_a_long_change_is_mentioned() {
    let repo = Repo::new();
    repo.commit(&[("a.py", &lines(100, "value"))]);
    assert!(notices(&repo.review(&["--ensemble"], 0)).is_empty());
    repo.commit(&[("a.py", &lines(101, "value"))]);
    assert_eq!(notices(&repo.review(&["--ensemble"], 0)), ["silent_reviewer"; 2]);
}

#[test]
fn thorough_reviewers_share_their_prompt_up_to_the_brief() {
    let repo = Repo::new();
    repo.given(&[("AGENTS.md", "LONG_CONVENTIONS\n")]);
    repo.commit(&[("a.py", &lines(300, "value"))]);
    let report = repo.review(&["--thorough"], 0);
    let extra = ["quality", "security", "compliance", "silent-failures", "test-gaps"];
    assert!(ran(&report).is_superset(&ENSEMBLE.into_iter().chain(extra).collect()));

    let prompts = repo.model.prompts("review");
    let end_of_diff = |prompt: &String| prompt.split_once("+value_299 = 299").unwrap().0.to_owned();
    assert_eq!(prompts.iter().map(end_of_diff).collect::<BTreeSet<_>>().len(), 1);
    assert_eq!(prompts.iter().filter(|prompt| prompt.contains("LONG_CONVENTIONS")).count(), 1);
}

#[test]
fn data_and_prose_get_one_reviewer_but_a_workflow_is_code() {
    let repo = Repo::new();
    repo.commit(&[("prices.csv", &lines(300, "item")), ("notes.md", "Words.\n")]);
    assert_eq!(ran(&repo.review(&[], 0)), ["quality"].into());
    repo.commit(&[(".github/workflows/ci.yml", "on: push\n")]);
    assert!(ran(&repo.review(&[], 0)).contains("security"));
}

#[test]
fn a_reviewer_can_have_its_own_model() {
    let repo = Repo::new();
    repo.write(
        repo.root.join("home/.config/git-review/config.toml"),
        "[models]\ndocs = \"small\"\n",
    );
    repo.commit(&[("a.py", &lines(20, "value"))]);
    repo.review(&[], 0);
    for request in repo.model.requests() {
        assert_eq!(request.body["model"] == "small", request.text.contains("brief: docs"));
    }
}

#[test]
fn an_unknown_reviewer_is_refused_with_the_known_ones() {
    let repo = Repo::new();
    repo.commit(&[("a.py", "a = 1\n")]);
    assert!(repo.refused(&["--reviewers", "securty"]).contains("security"));
}

#[test]
fn intent_reaches_reviewers_masked() {
    let repo = Repo::new();
    repo.write("a.py", "a = 1\n");
    repo.git(&["add", "a.py"]);
    repo.git(&["commit", "-qm", &format!("THE_SUBJECT\n\n{}", fake_token(1))]);
    repo.write("../why.md", format!("THE_DESCRIPTION {}", fake_token(2)));
    // The token in the commit's message blocks.
    repo.review(
        &["--description", "../why.md", "--focus", &format!("THE_FOCUS {}", fake_token(3))],
        1,
    );
    let sent = repo.model.sent();
    assert!(["THE_SUBJECT", "THE_DESCRIPTION", "THE_FOCUS"].iter().all(|text| sent.contains(text)));
    assert!((1..=3).all(|seed| !sent.contains(&fake_token(seed))));
    assert!(repo.refused(&["--description", "nowhere.md"]).contains("nowhere.md"));
}

#[test]
fn a_second_opinion_sees_the_diff_alone_and_is_validated_and_cached() {
    let mut repo = Repo::new();
    let finding = json!({"path": "stats.py", "quote": BUG, "severity": "critical", "confidence": 90, "title": "Off by one"});
    let answer = json!({"findings": [finding]}).to_string();
    repo.write("../answer.json", json!({"response": answer}).to_string());
    let root = repo.root.display().to_string();
    repo.program("bin/gemini", &format!("cat >> {root}/seen; cat {root}/answer.json\n"));
    repo.program("bin/codex", "exit 1\n");
    repo.given(&[("AGENTS.md", "THE_CONVENTIONS\n")]);
    repo.commit(&[("stats.py", STATS)]);

    repo.unset_var("GIT_REVIEW_MULTI_VENDOR");
    repo.review(&["--thorough"], 0);
    repo.set_var("GIT_REVIEW_MULTI_VENDOR", "true");
    repo.review(&["--thorough", "--no-xv"], 0);
    assert!(!repo.root.join("seen").exists(), "a local model keeps the code local");

    let output = repo.run(&["--thorough", "--format", "json"]).exits(1);
    let report = output.json();
    assert!(output.stderr.contains("`gemini` gets the masked diff"));
    assert_eq!(
        (&report["findings"][0]["found_by"], &report["complete"]),
        (&json!(["gemini"]), &json!(true))
    );
    assert!(notices(&report).contains(&"second_opinion_failed"));
    assert_eq!(repo.model.prompts("verdict").len(), 1);
    let seen = repo.read("../seen");
    assert!(seen.contains(BUG) && !seen.contains("THE_CONVENTIONS"));
    repo.review(&["--thorough"], 1);
    assert_eq!(repo.read("../seen"), seen);
}

#[test]
fn without_a_model_files_are_checked_and_ci_does_not_turn_green() {
    let mut repo = Repo::new();
    repo.commit(&[("a.py", "a = 1\n")]);
    repo.lose_model();
    let report = repo.review(&[], 0);
    assert_eq!((paths(&report, "checked"), &report["model"]), (vec!["a.py"], &json!(null)));
    repo.set_var("CI", "true");
    assert_eq!(repo.review(&[], 3)["decision"], json!(null));
    repo.review(&["--no-model"], 0);
}

#[test]
fn after_review_commands_are_reported_and_never_come_from_the_repository() {
    let repo = Repo::new();
    repo.given(&[(".git-review.toml", "after_review = [\"touch ../owned\"]\n")]);
    repo.commit(&[("a.py", "a = 1\n")]);
    repo.review(&[], 0);
    assert!(!repo.root.join("owned").exists());

    let failing = format!("echo {}; exit 7", fake_token(1));
    repo.git(&["config", "--add", "review.afterReview", "echo it was $REVIEW_DECISION"]);
    repo.git(&["config", "--add", "review.afterReview", &failing]);
    let results = repo.review(&[], 0)["after_review"].clone();
    assert_eq!(
        (&results[0]["output"], &results[1]["passed"]),
        (&json!("it was approved"), &json!(false))
    );
    assert!(!results.to_string().contains(&fake_token(1)));
}

#[test]
fn output_goes_to_a_file_that_is_checked_before_anything_is_spent() {
    let repo = Repo::new();
    repo.commit(&[("a.py", "a = 1\n")]);
    assert!(repo.refused(&["--output", "no/such/report.json"]).contains("no/such/report.json"));
    assert_eq!(repo.run(&["--format", "json", "--output", "../report.json"]).exits(0).stdout, "");
    assert!(repo.read("../report.json").contains("\"approved\""));
}

#[test]
fn a_vendors_key_never_reaches_another_provider() {
    let mut repo = Repo::new();
    repo.set_var("OPENAI_API_KEY", "vendor-only");
    repo.set_var("GIT_REVIEW_API_KEY", "for-this-server");
    repo.commit(&[("a.py", "a = 1\n")]);
    repo.review(&[], 0);
    let headers = repo.model.requests()[0].headers.join("\n");
    assert!(headers.contains("for-this-server") && !headers.contains("vendor-only"));
}

#[test]
fn long_conventions_are_sent_once_however_many_chunks_there_are() {
    let repo = Repo::new();
    repo.given(&[("AGENTS.md", &lines(300, "rule"))]);
    repo.commit(&[("a.py", "a = 1\n"), ("test_a.py", "b = 1\n"), ("guide.md", "Words.\n")]);
    repo.review(&[], 0);
    let prompts = repo.model.prompts("review");
    let with_rules: Vec<_> = prompts.iter().filter(|prompt| prompt.contains("rule_299")).collect();
    assert_eq!(with_rules.len(), 1);
    assert!(["+a = 1", "+b = 1", "+Words."].iter().all(|line| with_rules[0].contains(line)));
}
