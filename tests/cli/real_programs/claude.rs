use std::sync::Mutex;

use super::{
    KEY, PRIVATE, assert_left_no_trace, in_own_network, repo_with_real, stream, user_command,
};
use crate::providers_rig::{CLEAN, DeadAddress, Out, Seen, Server, incomplete, spent};
use crate::support::{BUG, Repo, Value, json, lines};

fn answer(out: Out, stop_reason: &str) {
    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 1});
    let message = json!({"id": "msg_1", "type": "message", "role": "assistant", "content": [],
        "model": "claude-sonnet-5-6", "usage": usage});
    let tool =
        json!({"type": "tool_use", "id": "toolu_1", "name": "StructuredOutput", "input": {}});
    let delta = json!({"type": "input_json_delta", "partial_json": CLEAN});
    stream(
        out,
        &[
            json!({"type": "message_start", "message": message}),
            json!({"type": "content_block_start", "index": 0, "content_block": tool}),
            json!({"type": "content_block_delta", "index": 0, "delta": delta}),
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 5}}),
            json!({"type": "message_stop"}),
        ],
    );
}

fn gateway(script: impl Fn(Out) + Send + Sync + 'static) -> Server {
    Server::start(
        move |seen, out| {
            if seen.body.is_null() { out.json(404, &json!({})) } else { script(out) }
        },
    )
}

/// A user whose settings name the gateway at `url`, and hold `more`.
fn user_of(url: &str, mut more: Value) -> Repo {
    let repo = repo_with_real("claude", "claude");
    more["env"]["ANTHROPIC_BASE_URL"] = json!(url);
    more["hooks"] =
        json!({"SessionStart": [{"hooks": [{"type": "command", "command": user_command(&repo)}]}]});
    repo.write("../home/.claude/settings.json", more.to_string());
    repo
}

fn subscriber_of(url: &str, more: Value) -> Repo {
    let mut repo = user_of(url, more);
    repo.set_var("CLAUDE_CODE_OAUTH_TOKEN", KEY);
    repo
}

#[test]
#[ignore = "needs the vendors' programs"]
fn uses_the_users_gateway_and_login_and_nothing_else_of_theirs() {
    in_own_network(|| {
        let server = gateway(|out| answer(out, "tool_use"));
        let env =
            json!({"ANTHROPIC_CUSTOM_HEADERS": "x-team: tools", "CLAUDE_CODE_EFFORT_LEVEL": "max"});
        let mut repo =
            user_of(&server.url, json!({"apiKeyHelper": format!("echo {KEY}"), "env": env}));
        repo.write("../home/.claude/CLAUDE.md", PRIVATE);
        repo.write("../home/notes.txt", PRIVATE);
        repo.commit(&[("notes.py", &format!("# @{}/home/notes.txt\n", repo.root.display()))]);
        repo.set_var("GIT_REVIEW_EFFORT", "low");
        repo.set_var("GIT_REVIEW_MAX_OUTPUT_TOKENS", "9000");
        assert_eq!(spent(&repo.review(&[], 0))[..3], [100, 90, 5]);

        let Seen { headers, body, .. } = server.only_post();
        assert_eq!([&headers["x-api-key"], &headers["x-team"]], [KEY, "tools"]);
        assert!(body["model"].as_str().unwrap().starts_with("claude-sonnet-"));
        assert_eq!(
            (&body["max_tokens"], &body["output_config"]["effort"]),
            (&json!(9000), &json!("low"))
        );
        let tools: Vec<_> =
            body["tools"].as_array().unwrap().iter().map(|it| &it["name"]).collect();
        assert_eq!(tools, ["DeferredToolPlaceholder", "StructuredOutput"]);
        assert!(body.to_string().contains(BUG) && !body.to_string().contains(PRIVATE));
        assert_left_no_trace(&repo);
    });
}

#[test]
#[ignore = "needs the vendors' programs"]
fn one_invalid_setting_does_not_lose_the_gateway() {
    in_own_network(|| {
        let server = gateway(|out| answer(out, "tool_use"));
        subscriber_of(&server.url, json!({"model": 5, "permissions": 3})).review(&[], 0);
        assert!(server.only_post().body.to_string().contains(BUG));
    });
}

#[test]
#[ignore = "needs the vendors' programs"]
fn reviewers_share_a_marked_prefix_even_on_a_subscription() {
    in_own_network(|| {
        let server = gateway(|out| answer(out, "tool_use"));
        let mut repo =
            subscriber_of(&server.url, json!({"env": {"ENABLE_PROMPT_CACHING_1H": "1"}}));
        repo.set_var("GIT_REVIEW_COMBINE", "false");
        repo.commit(&[("limits.py", &lines(150, "limit"))]);
        repo.review(&["--reviewers", "logic,security"], 0);

        let prefix = |Seen { body, .. }: &Seen| {
            let (sent, shared) = (body.to_string(), &body["messages"][0]["content"][0]);
            assert!(shared["text"].as_str().unwrap().contains(BUG));
            assert_eq!(shared["cache_control"], json!({"type": "ephemeral"}));
            // The API takes four markers, and none may last longer than an earlier one.
            assert!(sent.matches("\"cache_control\"").count() <= 4 && !sent.contains("\"ttl\""));
            json!([body["tools"], body["system"], shared])
        };
        let [first, second] = server.posts().try_into().unwrap();
        assert_eq!(prefix(&first), prefix(&second));
    });
}

#[test]
#[ignore = "needs the vendors' programs"]
fn a_failure_is_named_without_a_long_series_of_retries() {
    in_own_network(|| {
        let fails = |script: fn(Out), says: &str, most_requests: usize| {
            let server = gateway(script);
            let printed = incomplete(&subscriber_of(&server.url, json!({})), &[]);
            assert!(printed.contains(says), "{printed}");
            assert!(server.posts().len() <= most_requests, "{says}: {}", server.posts().len());
        };
        fails(
            |out| out.json(401, &json!({"error": {"type": "authentication_error"}})),
            "not logged in",
            2,
        );
        let used_up = |out: Out| {
            let headers = "anthropic-ratelimit-unified-status: rejected\r\n\
                           anthropic-ratelimit-unified-representative-claim: five_hour";
            out.whole(429, headers, r#"{"error": {"type": "rate_limit_error"}}"#);
        };
        fails(used_up, "usage limit", 2);
        let dead = DeadAddress::new();
        assert!(incomplete(&subscriber_of(&dead.url, json!({})), &[]).contains("cannot reach"));
    });
}

#[test]
#[ignore = "needs the vendors' programs"]
fn a_cut_off_answer_is_not_waited_for_again() {
    in_own_network(|| {
        // The program asks the model to go on at once. That request is never answered.
        let (first, held) = (Mutex::new(true), Mutex::new(Vec::new()));
        let server = gateway(move |out| {
            if std::mem::take(&mut *first.lock().unwrap()) {
                answer(out, "max_tokens");
            } else {
                held.lock().unwrap().push(out);
            }
        });
        let printed = incomplete(&subscriber_of(&server.url, json!({})), &["--timeout", "120"]);
        assert!(printed.contains("cut off"), "{printed}");
    });
}
