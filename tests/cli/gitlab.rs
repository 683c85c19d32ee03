//! `--pr` and `--post` on GitLab.

use crate::servers::gitlab::{GUEST, GitLab, MAINTAINER};
use crate::servers::{Answer, Proposal, Server, TOKEN, forget_everything};
use crate::support::{BUG, Repo, STATS, Value, json, places};

const MERGE_REF: &str = "refs/merge-requests/7/head";
const POST: &[&str] = &["--pr", "7", "--post"];

/// A job in the pipeline of a merge request that changes `files`.
fn proposing(mut repo: Repo, files: &[(&str, &str)]) -> (Repo, Server<GitLab>) {
    let proposal = Proposal::push(&repo, MERGE_REF, files);
    let server = Server::start(GitLab { proposal, ..GitLab::default() });
    repo.set_var("CI_API_V4_URL", &format!("{}/api/v4", server.url));
    repo.set_var("CI_MERGE_REQUEST_PROJECT_URL", &format!("{}/group/team/app", server.url));
    repo.set_var("GITLAB_TOKEN", TOKEN);
    (repo, server)
}

fn with_bug(fields: Value) -> (Repo, Server<GitLab>) {
    let (repo, server) = proposing(Repo::new(), &[("stats.py", STATS)]);
    repo.model.flags("stats.py", BUG, fields);
    (repo, server)
}

fn first_notes(server: &Server<GitLab>) -> Vec<Value> {
    server.state().forge.discussions.iter().map(|it| it["notes"][0].clone()).collect()
}

#[test]
fn reviewers_read_only_what_is_public() {
    let (repo, server) = with_bug(json!({}));
    let mut state = server.state();
    state.forge.is_new = true;
    state.forge.start_discussion(MAINTAINER, json!({"body": "Staff gossip", "internal": true}));
    state.forge.start_discussion(GUEST, json!({"body": "added 1 commit", "system": true}));
    state.forge.start_discussion(GUEST, json!({"body": "Mind the empty list"}));
    drop(state);
    let report =
        repo.review(&["--pr", &format!("{}/group/team/app/-/merge_requests/7", server.url)], 1);
    assert_eq!(places(&report), ["stats.py:3"]);
    let sent = repo.model.sent();
    assert!(sent.contains("Mind the empty list") && sent.contains("Digests lack an average"));
    assert!(
        ["Staff gossip", "added 1 commit", "Embargoed"].iter().all(|text| !sent.contains(text))
    );
}

#[test]
fn each_kind_of_line_gets_its_own_numbers_and_nothing_is_posted_twice() {
    let repo = Repo::new();
    repo.given(&[("a.py", "gone = 1\nalso = 2\nkept = 3\nlast = 4\n")]);
    let (repo, server) = proposing(repo, &[("a.py", "kept = 3\nfresh = 5\nlast = 4\nend = 6\n")]);
    for quote in ["gone = 1", "fresh = 5\nlast = 4", "end = 6"] {
        repo.model.flags_when("fresh", "a.py", quote, json!({"title": quote}));
    }
    repo.review(POST, 1);
    forget_everything(&repo);
    repo.review(POST, 1);
    let numbers =
        |note: &Value| ["old_line", "new_line"].map(|side| note["position"][side].as_u64());
    let mut posted: Vec<_> = first_notes(&server).iter().map(numbers).collect();
    posted.sort();
    assert_eq!(posted, [[None, None], [None, Some(4)], [Some(1), None], [Some(4), Some(3)]]);
}

#[test]
fn model_text_runs_no_quick_action() {
    let text = "Wrong.\n/approve\n```\n/approve\n```\n@all <img src=x>";
    let (repo, server) = with_bug(json!({"problem": text, "fix": text, "replacement": "/approve"}));
    repo.review(POST, 1);
    assert!(!server.state().forge.approved);
    let posted = json!(first_notes(&server)).to_string();
    assert!(posted.contains("Wrong.") && !posted.contains("@all") && !posted.contains("<img"));
}

#[test]
fn a_resolved_thread_or_a_maintainers_word_dismisses() {
    let (repo, server) = with_bug(json!({}));
    repo.review(POST, 1);
    server.state().forge.reply(0, GUEST, "won't fix");
    repo.review(POST, 1);
    server.state().forge.discussions[0]["notes"][0]["resolved"] = json!(true);
    repo.review(POST, 0);
    server.state().forge.discussions[0]["notes"][0]["resolved"] = json!(false);
    repo.review(POST, 1);
    server.state().forge.reply(0, MAINTAINER, "won't fix");
    assert_eq!(repo.review(POST, 0)["filtered"]["dismissed"], 1);
    assert!(first_notes(&server)[1]["body"].as_str().unwrap().contains("1 dismissed"));
}

#[test]
fn a_refused_position_goes_in_the_summary() {
    let (repo, server) = with_bug(json!({}));
    server.interrupt("POST", "/discussions", Answer::new(429, Value::Null).with("retry-after", 0));
    server.interrupt(
        "POST",
        "/discussions",
        Answer::new(400, json!({"message": {"line_code": ["invalid"]}})),
    );
    repo.review(POST, 1);
    let [summary] = &first_notes(&server)[..] else { panic!("not one note") };
    assert!(summary["body"].as_str().unwrap().contains(BUG));
}

#[test]
fn an_approval_is_given_once_and_taken_back() {
    let (mut repo, server) = proposing(Repo::new(), &[("a.py", "fine = 1\n")]);
    repo.review(POST, 0);
    assert!(!server.state().forge.approved);
    repo.set_var("GIT_REVIEW_POST_APPROVE", "true");
    repo.review(POST, 0);
    assert!(!repo.run(POST).exits(0).stderr.contains("approval"));
    assert!(server.state().forge.approved);
    server.state().forge.proposal = Proposal::push(&repo, MERGE_REF, &[("stats.py", STATS)]);
    repo.model.flags("stats.py", BUG, json!({}));
    repo.review(POST, 1);
    assert!(!server.state().forge.approved);
}

#[test]
fn a_private_project_without_a_token_says_which_to_set() {
    let (mut repo, _server) = with_bug(json!({}));
    repo.unset_var("GITLAB_TOKEN");
    assert!(repo.refused(&["--pr", "7"]).contains("GITLAB_TOKEN"));
}

#[test]
fn a_run_without_a_model_changes_no_note_of_a_model() {
    let (repo, server) = with_bug(json!({}));
    repo.review(POST, 1);
    let before = first_notes(&server);
    forget_everything(&repo);
    repo.review(&[POST, &["--no-model"]].concat(), 0);
    assert_eq!(first_notes(&server), before);
}

#[test]
#[ignore = "needs check-jsonschema"]
fn the_example_pipeline_is_valid() {
    // The checker reads one YAML document a file, and the inputs are a document of their own.
    let (inputs, job) = include_str!("../../docs/ci/gitlab.yml").split_once("\n---\n").unwrap();
    let repo = Repo::new();
    repo.write("inputs.yml", inputs);
    repo.write("job.yml", job);
    let mut check = std::process::Command::new("check-jsonschema");
    check.args(["--builtin-schema", "vendor.gitlab-ci", "inputs.yml", "job.yml"]);
    let output = check.current_dir(&repo.dir).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}
