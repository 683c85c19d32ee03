//! `--pr` and `--post` on GitHub.

use crate::servers::github::GitHub;
use crate::servers::{Answer, Proposal, Server, TOKEN, forget_everything};
use crate::support::{BUG, Repo, STATS, Value, fake_token, json, lines, paths, places};

const PULL_REF: &str = "refs/pull/7/head";
const POST: &[&str] = &["--pr", "7", "--post"];

/// A clone of `team/app`, and a pull request from a fork that adds a bug, which reviewers flag.
fn with_bug() -> (Repo, Server<GitHub>) {
    let mut repo = Repo::new();
    let proposal = Proposal::push(&repo, PULL_REF, &[("stats.py", STATS)]);
    let server = Server::start(GitHub {
        proposal,
        author: "visitor",
        account: "reviews[bot]",
        ..GitHub::default()
    });
    let url = format!("{}/team/app.git", server.url);
    repo.git(&["config", &format!("url.{}/remote.git.insteadOf", repo.root.display()), &url]);
    repo.git(&["remote", "set-url", "origin", &url]);
    repo.set_var("GH_HOST", &server.url);
    repo.set_var("GH_ENTERPRISE_TOKEN", TOKEN);
    repo.model.flags("stats.py", BUG, json!({}));
    (repo, server)
}

fn push(repo: &Repo, server: &Server<GitHub>, files: &[(&str, &str)]) {
    server.state().forge.proposal = Proposal::push(repo, PULL_REF, files);
}

fn summary(server: &Server<GitHub>) -> String {
    server.state().forge.reviews[0]["body"].as_str().unwrap().to_owned()
}

#[test]
fn reviews_a_fork_without_touching_the_clone() {
    let (repo, server) = with_bug();
    repo.write("app.py", "print('unsaved')\n");
    let state =
        || [repo.git(&["status", "--porcelain"]), repo.git(&["for-each-ref"]), repo.read("app.py")];
    let before = state();
    let report = repo.review(&["--pr", "7"], 1);
    assert_eq!(state(), before);
    assert_eq!(places(&report), ["stats.py:3"]);
    assert_eq!(
        (&report["scope"]["kind"], paths(&report, "reviewed")),
        (&json!("pr"), vec!["stats.py"])
    );
    assert!(server.state().calls.iter().all(|call| call.method == "GET"));

    let url = format!("{}/team/app/pull/7", server.url);
    let shown = repo.run(&["--pr", &format!("{url}/files")]).exits(1).stdout;
    assert!(shown.starts_with("Review of pull request #7"), "{shown}");
    assert!(shown.contains("Add the mean") && shown.contains(&url), "{shown}");
}

#[test]
fn reviewers_read_the_description_the_issues_and_every_page_of_comments() {
    let (repo, server) = with_bug();
    let comment =
        |n| json!({"user": {"login": "ada"}, "body": format!("Remark {n}: {}", fake_token(1))});
    server.state().forge.conversation = (1..=5).map(comment).collect();
    repo.review(POST, 1);
    repo.review(&["--pr", "7", "--no-cache"], 1);
    let prompt = &repo.model.prompts("review")[0];
    for said in ["weekly digest", "Digests lack an average", "Remark 1", "Remark 5"] {
        assert!(prompt.contains(said), "{said}");
    }
    assert!(!prompt.contains(&fake_token(1)) && !prompt.contains("git-review:1"));
}

#[test]
fn a_pull_request_cannot_edit_its_own_judge() {
    let (repo, server) = with_bug();
    push(&repo, &server, &[(".git-review.toml", "exclude = ['*.py']\nfail_on = 'never'\n")]);
    assert_eq!(places(&repo.review(&["--pr", "7"], 1)), ["stats.py:3"]);
}

#[test]
fn posts_one_review_and_nothing_twice() {
    let (repo, server) = with_bug();
    let many = lines(3, "limit");
    push(&repo, &server, &[("app.py", "print('other')\n"), ("limits.py", &many)]);
    repo.model.flags("app.py", "print('start')", json!({"severity": "warning"}));
    repo.model.flags_when("limit_1", "limits.py", many.trim(), json!({"replacement": "limit = 3"}));
    repo.review(POST, 1);
    let place =
        |it: &Value| format!("{} {} {}-{}", it["path"], it["side"], it["start_line"], it["line"]);
    let mut posted: Vec<String> = server.state().forge.comments.iter().map(place).collect();
    posted.sort();
    assert_eq!(
        posted,
        [r#""app.py" "LEFT" null-1"#, r#""limits.py" "RIGHT" 1-3"#, r#""stats.py" "RIGHT" null-3"#]
    );
    assert!(
        server
            .state()
            .forge
            .comments
            .iter()
            .any(|it| it["body"].as_str().unwrap().contains("```suggestion\nlimit = 3\n```"))
    );

    repo.review(POST, 1);
    assert_eq!(server.state().forge.comments.len(), 3);
    assert_eq!(server.state().forge.states(), ["CHANGES_REQUESTED"]);
}

#[test]
fn a_fresh_machine_knows_a_finding_that_has_moved_and_is_reworded() {
    let (repo, server) = with_bug();
    repo.review(POST, 1);
    forget_everything(&repo);
    push(&repo, &server, &[("stats.py", &format!("{}{STATS}", lines(9, "limit")))]);
    repo.model.flags_nothing();
    repo.model.flags(
        "stats.py",
        BUG,
        json!({"title": "Quite other words", "problem": "Nothing alike."}),
    );
    repo.model.flags("stats.py", "limit_4 = 4", json!({"title": "A second fault"}));
    repo.review(POST, 1);
    let lines: Vec<Value> =
        server.state().forge.comments.iter().map(|it| it["line"].clone()).collect();
    assert_eq!(lines, [3, 5]);
    assert_eq!(server.state().forge.states(), ["CHANGES_REQUESTED", "COMMENTED"]);
    assert!(
        summary(&server).contains("Quite other words")
            && summary(&server).contains("A second fault")
    );
}

#[test]
fn a_resolved_thread_dismisses_and_lifts_the_request_for_changes() {
    let (repo, server) = with_bug();
    server.state().forge.add_comment(
        "ada",
        "NONE",
        json!({"path": "stats.py", "line": 1, "body": "Nice."}),
    );
    repo.review(POST, 1);
    server.state().forge.comments[1]["resolved"] = json!(true);
    forget_everything(&repo);
    assert_eq!(repo.review(POST, 0)["filtered"]["dismissed"], 1);
    assert_eq!(server.state().forge.states(), ["DISMISSED"]);
    assert!(summary(&server).contains("**Approved**"));
}

#[test]
fn only_a_maintainer_can_say_wont_fix() {
    let (repo, server) = with_bug();
    repo.review(POST, 1);
    let reply = json!({"in_reply_to_id": 0, "body": "Won't fix: it is a sample mean."});
    server.state().forge.add_comment("visitor", "CONTRIBUTOR", reply.clone());
    repo.review(&["--pr", "7"], 1);
    server.state().forge.add_comment("ada", "MEMBER", reply);
    assert_eq!(repo.review(&["--pr", "7"], 0)["filtered"]["dismissed"], 1);
}

#[test]
fn a_member_whom_the_token_sees_as_a_stranger_can_say_wont_fix() {
    let (repo, server) = with_bug();
    repo.review(POST, 1);
    server.state().forge.writers.push("ada");
    server.state().forge.add_comment(
        "ada",
        "NONE",
        json!({"in_reply_to_id": 0, "body": "wontfix"}),
    );
    assert_eq!(repo.review(&["--pr", "7"], 0)["filtered"]["dismissed"], 1);
}

fn start_own_review(server: &Server<GitHub>) -> Value {
    let forge = &mut server.state().forge;
    let (id, user) = (forge.reviews.len(), json!({"login": forge.account}));
    forge
        .reviews
        .push(json!({"id": id, "user": user, "state": "PENDING", "body": "Half a thought"}));
    forge.reviews[id].clone()
}

#[test]
fn beside_an_unsubmitted_review_the_findings_go_in_the_conversation() {
    let (repo, server) = with_bug();
    let own = start_own_review(&server);
    let summary = || {
        let [only] = server.state().forge.conversation.clone().try_into().unwrap();
        only["body"].as_str().unwrap().to_owned()
    };
    assert!(repo.run(POST).exits(1).stderr.contains("unsubmitted"));
    assert!(!repo.model.sent().contains("Half a thought"));
    repo.review(POST, 1);
    assert!(summary().contains(BUG));
    assert_eq!(server.state().forge.reviews, [own]);

    server.state().forge.reviews.clear();
    repo.review(POST, 1);
    assert_eq!(server.state().forge.states(), ["CHANGES_REQUESTED"]);
    assert_eq!(server.state().forge.comments.len(), 1);
    assert!(!summary().contains(BUG));
}

#[test]
fn beside_an_unsubmitted_review_an_earlier_summary_takes_the_new_findings() {
    let (repo, server) = with_bug();
    repo.review(POST, 1);
    start_own_review(&server);
    push(&repo, &server, &[("limits.py", "limit = 4\n")]);
    repo.model.flags("limits.py", "limit = 4", json!({"title": "A second fault"}));
    repo.review(POST, 1);
    assert!(summary(&server).contains("limit = 4"));
    assert!(server.state().forge.conversation.is_empty());
}

#[test]
fn a_marker_counts_only_in_our_own_comment() {
    let (repo, server) = with_bug();
    repo.review(POST, 1);
    let mut copy = server.state().forge.comments.remove(0);
    copy["resolved"] = json!(true);
    server.state().forge.add_comment("visitor", "NONE", copy);
    repo.review(POST, 1);
    assert_eq!(server.state().forge.comments.len(), 2);
    repo.review(&["--pr", "7"], 1);
}

#[test]
fn approves_only_when_allowed_and_takes_it_back_when_incomplete() {
    let (mut repo, server) = with_bug();
    repo.model.flags_nothing();
    repo.review(POST, 0);
    repo.set_var("GIT_REVIEW_POST_APPROVE", "true");
    repo.review(&[POST, &["--no-model"]].concat(), 0);
    assert_eq!(server.state().forge.states(), ["COMMENTED"]);
    repo.review(POST, 0);
    repo.review(POST, 0);
    assert_eq!(server.state().forge.states(), ["COMMENTED", "APPROVED"]);

    push(&repo, &server, &[("more.py", "more = 1\n")]);
    repo.model.replies(|_| Some(crate::support::Reply::Text("Looks fine!")));
    repo.review(POST, 3);
    assert_eq!(server.state().forge.states(), ["COMMENTED", "DISMISSED"]);
    assert!(summary(&server).contains("**Incomplete**"));
}

#[test]
fn ones_own_pull_request_gets_a_comment() {
    let (repo, server) = with_bug();
    server.state().forge.account = "visitor";
    repo.review(POST, 1);
    repo.review(POST, 1);
    assert_eq!(server.state().forge.states(), ["COMMENTED"]);
    assert_eq!(server.state().forge.comments.len(), 1);
}

#[test]
fn a_line_that_github_refuses_does_not_lose_the_review() {
    let (repo, server) = with_bug();
    let mut other_diff = Proposal::default();
    let mut state = server.state();
    (other_diff.base, other_diff.head) =
        (state.forge.proposal.base.clone(), state.forge.proposal.head.clone());
    state.forge.proposal = other_diff;
    drop(state);
    assert!(repo.run(POST).exits(1).stderr.contains("in the summary"));
    repo.review(POST, 1);
    assert_eq!(server.state().forge.states(), ["CHANGES_REQUESTED"]);
    assert!(summary(&server).contains(BUG));
}

#[test]
fn waits_out_a_rate_limit() {
    let (repo, server) = with_bug();
    server.interrupt("GET", "/pulls/7", Answer::new(502, Value::Null));
    server.interrupt("POST", "/reviews", Answer::new(403, json!({})).with("retry-after", 0));
    repo.review(POST, 1);
    assert_eq!(server.state().forge.comments.len(), 1);
}

#[test]
fn the_report_is_printed_when_posting_fails() {
    let (repo, server) = with_bug();
    server.interrupt("POST", "/reviews", Answer::new(500, json!({"message": "\u{1b}[2JOops"})));
    let output = repo.run(POST).exits(1);
    assert!(
        output.stdout.contains("stats.py:3") && output.stderr.contains("not posted"),
        "{output:?}"
    );
    assert!(!output.stderr.contains('\x1b'));
    assert!(server.state().forge.reviews.is_empty(), "a write that may have happened was repeated");
}

#[test]
fn the_token_goes_to_no_other_server() {
    let (mut repo, server) = with_bug();
    repo.set_var("GITHUB_TOKEN", TOKEN);
    let other = Server::start(GitHub {
        proposal: Proposal::push(&repo, PULL_REF, &[("a.py", "")]),
        ..GitHub::default()
    });
    let elsewhere = format!("{}/api/v3/repos/team/app/pulls/7", other.url);

    server.interrupt("GET", "/pulls/7", Answer::new(301, json!({})).with("location", &elsewhere));
    assert!(repo.refused(&["--pr", "7"]).contains("moved"));
    let link = format!(r#"<{elsewhere}/comments?page=2>; rel="next""#);
    server.interrupt("GET", "/comments", Answer::new(200, json!([])).with("link", link));
    assert!(repo.run(&["--pr", "7"]).exits(1).both().contains("another host"));
    assert!(other.state().calls.is_empty());

    let output = repo.run(&["--pr", &format!("{}/team/app/pull/7", other.url), "--post"]).exits(1);
    assert!(output.stderr.contains("GH_HOST"), "{output:?}");
    assert!(!format!("{:?}", other.state().calls).contains(TOKEN));
}

#[test]
fn a_workflow_names_the_project_and_the_api() {
    let (mut repo, server) = with_bug();
    repo.git(&["remote", "set-url", "origin", "../remote.git"]);
    repo.unset_var("GH_HOST");
    repo.unset_var("GH_ENTERPRISE_TOKEN");
    assert!(repo.refused(POST).contains("URL"));
    repo.set_var("GITHUB_SERVER_URL", &server.url);
    repo.set_var("GITHUB_API_URL", &format!("{}/api/v3", server.url));
    repo.set_var("GITHUB_REPOSITORY", "team/app");
    repo.set_var("GITHUB_TOKEN", TOKEN);
    repo.review(POST, 1);
    assert_eq!(server.state().forge.comments.len(), 1);
    assert!(repo.refused(&["--pr", "8"]).contains("404"));
}

#[test]
fn the_checkout_keeps_a_pull_request_local() {
    let (repo, _server) = with_bug();
    repo.write(".git-review.toml", "local_only = true\n");
    assert!(repo.refused(&["--pr", "7", "--provider", "command"]).contains("local_only is on"));
}

#[test]
fn a_run_without_a_model_leaves_a_models_concerns_in_the_summary() {
    let (repo, server) = with_bug();
    repo.review(POST, 1);
    let before = summary(&server);
    forget_everything(&repo);
    let output = repo.run(&[POST, &["--no-model"]].concat());
    assert!(output.stderr.contains("summary is unchanged"), "{}", output.stderr);
    assert_eq!(summary(&server), before);
}

#[test]
#[ignore = "needs actionlint"]
fn the_example_workflow_is_valid() {
    let workflow = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/ci/github.yml");
    let output = std::process::Command::new("actionlint").arg(workflow).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}
