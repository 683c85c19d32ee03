//! Findings across reviews and pushes: none is lost, hidden by another's dismissal, or paid for twice.

use crate::support::{BUG, Reply, Repo, STATS, Value, json, lines, paths, places};

fn hooked() -> Repo {
    let repo = Repo::new();
    repo.run(&["hook", "install"]).exits(0);
    repo
}

#[track_caller]
fn push(repo: &Repo, code: i32) {
    repo.model.forget_requests();
    repo.call("git", &["push", "origin", "topic"], b"").exits(code);
}

fn dismiss(repo: &Repo, finding: &Value) {
    repo.run(&["dismiss", finding["id"].as_str().unwrap()]).exits(0);
}

/// `stats.py` with its bug on lines 3 and 15, both flagged, and the text of the second half.
fn twins(repo: &Repo) -> String {
    let second = lines(9, "value") + &STATS.replace("mean", "average");
    repo.commit(&[("stats.py", &format!("{STATS}{second}"))]);
    repo.model.flags("stats.py", BUG, json!({"line": 3}));
    repo.model.flags("stats.py", BUG, json!({"line": 15}));
    second
}

/// A confirmed critical that no reviewer repeats any more.
fn standing_alone(repo: &Repo) {
    repo.add_bug(json!({"title": "Real"}));
    repo.review(&[], 1);
    repo.model.flags_nothing();
    repo.commit(&[("stats.py", &format!("import os\n{STATS}"))]);
    repo.review(&[], 1);
}

#[test]
fn a_file_that_no_chosen_reviewer_reads_is_not_called_reviewed() {
    let repo = Repo::new();
    repo.commit(&[("stats.py", STATS), ("README.md", "Words.\n")]);
    let report = repo.review(&["--reviewers", "security"], 0);
    assert_eq!(
        (paths(&report, "reviewed"), &report["files"][0]["reason"]),
        (vec!["stats.py"], &json!("no_reviewer"))
    );
    assert_eq!(paths(&repo.review(&["--ensemble"], 0), "reviewed").len(), 2);
    assert!(paths(&repo.review(&["--reviewers", "compliance"], 0), "reviewed").is_empty());
}

#[test]
fn a_push_decides_as_the_review_did_though_part_of_the_branch_is_pushed() {
    let repo = hooked();
    repo.given(&[("g.py", "def f(u):\n    require_admin(u)\n    go()\n")]);
    repo.commit(&[("g.py", "def f(u):\n    require_admin(u, 1)\n    go()\n")]);
    push(&repo, 0);
    repo.commit(&[("g.py", "def f(u):\n    go()\n")]);
    repo.model.flags("g.py", "require_admin(u)", json!({}));
    let finding = repo.review(&["--focus", "access"], 1)["findings"][0].clone();
    for _ in 0..2 {
        push(&repo, 1);
        assert!(repo.model.requests().is_empty());
    }
    dismiss(&repo, &finding);
    push(&repo, 0);
    assert!(repo.model.requests().is_empty());
}

#[test]
fn a_push_reads_what_the_review_before_it_did_not() {
    let mut repo = hooked();
    repo.commit(&[("b.py", "b = 1\n")]);
    push(&repo, 0);
    repo.add_bug(json!({}));
    repo.set_var("GIT_REVIEW_EXCLUDE", "stats.py");
    repo.review(&[], 0);
    repo.unset_var("GIT_REVIEW_EXCLUDE");
    push(&repo, 1);
}

#[test]
fn a_withdrawn_dismissal_blocks_again() {
    let repo = hooked();
    repo.add_bug(json!({}));
    let id = repo.review(&[], 1)["findings"][0]["id"].clone();
    repo.run(&["dismiss", "--shared", id.as_str().unwrap()]).exits(0);
    repo.review(&["--no-cache"], 0);
    std::fs::remove_file(repo.dir.join(".git-review/dismissed.toml")).unwrap();
    push(&repo, 1);
}

#[test]
fn a_dismissal_does_not_spread_to_a_similar_line_elsewhere() {
    let repo = Repo::new();
    repo.add_bug(json!({}));
    dismiss(&repo, &repo.review(&[], 1)["findings"][0]);
    let similar = "return spend / (len(users) - 1)";
    repo.commit(&[(
        "stats.py",
        &format!("{}def share(users):\n    {similar}\n", lines(30, "value")),
    )]);
    repo.model.flags("stats.py", similar, json!({}));
    assert_eq!(places(&repo.review(&[], 1)), ["stats.py:32"]);
}

#[test]
fn identical_lines_keep_their_own_ids_and_dismissals() {
    let repo = Repo::new();
    let second = twins(&repo);
    let findings = repo.review(&[], 1)["findings"].clone();
    dismiss(&repo, &findings[0]);
    repo.commit(&[("stats.py", &second)]);
    assert_eq!(repo.review(&[], 1)["findings"][0]["id"], findings[1]["id"]);
}

#[test]
fn fixing_one_of_two_identical_lines_closes_that_one() {
    let repo = Repo::new();
    let second = twins(&repo);
    let findings = repo.review(&[], 1)["findings"].clone();
    repo.commit(&[("stats.py", &(STATS.replace(" - 1", "") + &second))]);
    let report = repo.review(&[], 1);
    assert_eq!(
        (&report["findings"][0]["id"], &report["filtered"]["fixed"]),
        (&findings[1]["id"], &json!(1))
    );
}

#[test]
fn a_dismissal_holds_against_a_wider_quote_of_unchanged_code() {
    let repo = Repo::new();
    repo.add_bug(json!({"severity": "warning"}));
    dismiss(&repo, &repo.review(&[], 0)["findings"][0]);
    repo.model.flags_when(BUG, "stats.py", &format!("total = sum(items)\n{BUG}"), json!({}));
    assert_eq!(repo.review(&["--no-cache"], 0)["decision"], "approved");
}

#[test]
fn a_review_without_the_file_or_of_an_uncommitted_fix_closes_no_critical() {
    let repo = hooked();
    standing_alone(&repo);
    repo.commit(&[("b.py", "b = 1\n")]);
    assert_eq!(repo.review(&["--base", "HEAD~1"], 0)["filtered"]["fixed"], 0);
    repo.write("stats.py", STATS.replace(" - 1", ""));
    assert_eq!(repo.review(&["--worktree"], 0)["filtered"]["fixed"], 1);
    push(&repo, 1);
}

#[test]
fn a_confirmed_critical_blocks_a_push_that_finds_no_model() {
    let mut repo = hooked();
    standing_alone(&repo);
    repo.lose_model();
    push(&repo, 1);
}

#[test]
fn a_comment_after_the_line_closes_nothing() {
    let repo = Repo::new();
    standing_alone(&repo);
    repo.commit(&[("stats.py", &STATS.replace(BUG, &format!("{BUG}  # the mean")))]);
    assert_eq!(repo.review(&[], 1)["findings"][0]["state"], "standing");
}

#[test]
fn a_false_claim_does_not_take_a_true_one_on_its_line_with_it() {
    let repo = Repo::new();
    repo.commit(&[("stats.py", STATS)]);
    repo.model.flags(
        "stats.py",
        BUG,
        json!({"title": "Bogus", "problem": "Undefined variable.", "confidence": 99}),
    );
    repo.model.flags("stats.py", BUG, json!({"title": "Real"}));
    let rejection = json!({"verdict": "rejected", "confidence": 5});
    repo.model.replies(move |request| {
        (request.kind == "verdict" && request.text.contains("Bogus"))
            .then(|| Reply::Fields(rejection.clone()))
    });
    assert_eq!(repo.review(&[], 1)["findings"][0]["title"], "Real");
}

#[test]
fn a_verdict_is_asked_again_when_a_rebase_changes_what_it_looked_up() {
    let repo = Repo::new();
    repo.given(&[("limits.cfg", "GUARDED\n")]);
    repo.add_bug(json!({}));
    repo.model.replies(|request| {
        let answer = match request.text.contains("Results of look-ups") {
            false => json!({"lookups": [{"kind": "read", "path": "limits.cfg"}]}),
            true if request.text.contains("GUARDED") => json!({"verdict": "rejected"}),
            true => return None,
        };
        (request.kind == "verdict").then_some(Reply::Fields(answer))
    });
    repo.review(&[], 0);
    repo.git(&["switch", "-q", "main"]);
    repo.commit(&[("limits.cfg", "open\n")]);
    repo.git(&["rebase", "-q", "main", "topic"]);
    repo.review(&[], 1);
    assert!(repo.model.prompts("review").is_empty());
}

#[test]
fn a_finding_ends_with_the_rule_that_it_quotes() {
    let repo = Repo::new();
    repo.given(&[("AGENTS.md", "Never divide.\n")]);
    repo.add_bug(json!({"rule": "Never divide.", "category": "convention", "severity": "warning"}));
    assert_eq!(places(&repo.review(&[], 0)), ["stats.py:3"]);
    std::fs::remove_file(repo.dir.join("AGENTS.md")).unwrap();
    assert_eq!(repo.review(&[], 0)["decision"], "approved");
}

#[test]
fn an_older_conclusion_does_not_override_a_critical_confirmed_since() {
    let repo = hooked();
    repo.add_bug(json!({"severity": "warning"}));
    repo.review(&[], 0);
    repo.model.flags("stats.py", BUG, json!({}));
    repo.review(&["--model", "stronger"], 1);
    push(&repo, 1);
}

#[test]
fn a_dismissal_holds_through_an_outage_and_a_discarded_edit() {
    let repo = hooked();
    repo.add_bug(json!({}));
    push(&repo, 1);
    repo.write("stats.py", STATS.replace("sum(items)", "sum(items, 0)"));
    dismiss(&repo, &repo.review(&["--worktree"], 1)["findings"][0]);
    repo.git(&["checkout", "stats.py"]);
    repo.model.replies(|request| (request.kind == "verdict").then_some(Reply::Text("no")));
    push(&repo, 0);
}

#[test]
fn dismissing_a_finding_dismisses_what_was_folded_into_it() {
    let repo = Repo::new();
    repo.add_bug(json!({}));
    repo.model.flags(
        "stats.py",
        BUG,
        json!({"category": "release", "title": "Other", "problem": "Unlike."}),
    );
    repo.model.replies(|request| {
        let findings = request.text.lines().filter(|line| line.ends_with(") stats.py:3"));
        let ids: Vec<&str> = findings.map(|line| &line[..6]).collect();
        (ids.len() == 2)
            .then(|| Reply::Fields(json!({"merges": [{"keep": ids[0], "fold": [ids[1]]}]})))
    });
    let report = repo.review(&[], 1);
    assert_eq!(places(&report).len(), 1);
    dismiss(&repo, &report["findings"][0]);
    repo.commit(&[("b.py", "b = 1\n")]);
    assert_eq!(repo.review(&[], 0)["decision"], "approved");
}

/// Reviewers, validators and the coordinator answer at random, but alike to the same prompt.
#[test]
fn whatever_the_models_say_a_rerun_is_free_and_the_same() {
    for seed in 0..4 {
        let repo = Repo::new();
        repo.model.replies(move |request| {
            Some(Reply::Fields(random_answer(seed, &request.kind, &request.text)))
        });
        for edit in 0..3 {
            repo.commit(&[("a.py", &lines(12 + edit, "value"))]);
            let first = repo.run(&["--format", "json"]).json();
            let again = repo.run(&["--format", "json"]).json();
            assert!(repo.model.requests().is_empty(), "seed {seed}, edit {edit}");
            assert_eq!((places(&first), &first["decision"]), (places(&again), &again["decision"]));
        }
    }
}

fn random_answer(seed: u64, kind: &str, prompt: &str) -> Value {
    let hash =
        prompt.bytes().fold(seed, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    let mut random = fastrand::Rng::with_seed(hash);
    let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
    let severities = ["critical", "warning", "warning", "suggestion"];
    match kind {
        "review" => {
            let mut claim = || {
                json!({
                    "path": "a.py", "quote": pick(&["value_1 = 1", "value_5 = 5", "value_9 = 9"]),
                    "severity": pick(&severities), "category": pick(&["correctness", "risk"]),
                    "confidence": 90, "title": pick(&["Alpha", "Bravo", "Charlie"]),
                })
            };
            json!({"findings": [claim(), claim()]})
        }
        "verdict" => json!({
            "verdict": pick(&["confirmed", "confirmed", "rejected", "unsure"]),
            "confidence": 95, "severity": pick(&severities),
        }),
        _ => {
            let findings = prompt.lines().filter(|line| line.contains(") a.py:"));
            let ids: Vec<&str> = findings.map(|line| &line[..6]).collect();
            json!({"merges": [{"keep": ids[0], "fold": [ids[1]]}], "moves": [{"id": ids[0], "category": "design"}]})
        }
    }
}
