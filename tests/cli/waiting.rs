//! A push waits only for what can change its answer, and runs that overlap share their requests.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::{Arc, Barrier, Mutex};
use std::time::Duration;

use crate::push::{gated, push_origin};
use crate::support::{Repo, json, lines, places};

fn start_review(repo: &Repo) -> Child {
    let mut command = repo.command("git-review");
    let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    while repo.model.requests().is_empty() {
        std::thread::sleep(Duration::from_millis(10));
    }
    child.unwrap()
}

#[test]
fn a_push_joins_a_review_that_is_under_way() {
    let repo = gated();
    repo.add_bug(json!({}));
    let answers = Arc::new(Mutex::new(()));
    let held = answers.lock().unwrap();
    let model_answers = answers.clone();
    repo.model.replies(move |_| model_answers.lock().ok().and(None));
    let mut review = start_review(&repo);
    let mut command = repo.command("git");
    let mut push =
        command.args(["push", "origin", "topic"]).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(push.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(said.any(|line| line.to_lowercase().contains("another")));
    drop(held);
    assert!(said.collect::<String>().contains("stats.py:3"));
    assert_eq!((push.wait().unwrap().code(), review.wait().unwrap().code()), (Some(1), Some(1)));
    let texts: Vec<String> = repo.model.requests().into_iter().map(|it| it.text).collect();
    assert_eq!((texts.len(), BTreeSet::from_iter(&texts).len()), (3, 3));
}

#[test]
fn a_killed_review_holds_nobody_up() {
    let repo = gated();
    repo.add_bug(json!({}));
    repo.model.takes(Duration::from_secs(600));
    let mut review = start_review(&repo);
    review.kill().unwrap();
    review.wait().unwrap();
    repo.model.takes(Duration::ZERO);
    assert!(!push_origin(&repo, &["topic"], 1).to_lowercase().contains("another"));
}

#[test]
fn a_push_asks_for_no_summary_and_validates_no_suggestion_but_a_review_then_does() {
    let repo = gated();
    repo.commit(&[("a.py", &lines(3, "value"))]);
    for (quote, severity) in
        [("value_0 = 0", "warning"), ("value_1 = 1", "warning"), ("value_2 = 2", "suggestion")]
    {
        repo.model.flags("a.py", quote, json!({"severity": severity}));
    }
    let counts = || ["review", "verdict", "summary"].map(|kind| repo.model.prompts(kind).len());
    push_origin(&repo, &["topic"], 0);
    assert_eq!(counts(), [1, 2, 0]);
    assert_eq!(places(&repo.review(&[], 0)).len(), 3);
    assert_eq!(counts(), [0, 1, 1]);
}

#[test]
fn the_refs_of_a_push_are_reviewed_side_by_side() {
    let repo = gated();
    for n in 0..3 {
        repo.git(&["switch", "-qc", &format!("branch{n}"), "main"]);
        repo.commit(&[(&format!("f{n}.py"), "x = 1\n")]);
    }
    // No request is answered until all three have come.
    let all = Barrier::new(3);
    repo.model.replies(move |_| Some(all.wait()).and(None));
    assert!(!push_origin(&repo, &["--all"], 0).contains("INCOMPLETE"));
}

#[test]
fn settings_choose_the_roster_of_a_review_and_of_a_push() {
    let repo = gated();
    repo.git(&["config", "review.reviewers", "quality,security"]);
    repo.git(&["config", "review.hook.reviewers", "quality"]);
    repo.commit(&[("a.py", &lines(150, "value"))]);
    push_origin(&repo, &["topic"], 0);
    assert_eq!(repo.model.sent().matches("# Your brief").count(), 1);
    assert_eq!(crate::support::ran(&repo.review(&[], 0)), ["quality", "security"].into());
}
