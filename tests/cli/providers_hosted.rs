//! The vendors' APIs, against scripted servers.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::providers_rig::{CLEAN, Out, Server, incomplete, repo_with, spent};
use crate::support::{BUG, Repo, Value, json, lines};

const KEY: &str = "the-vendors-key";

fn anthropic(server: &Server) -> Repo {
    repo_with("anthropic", &[("ANTHROPIC_API_KEY", KEY), ("ANTHROPIC_BASE_URL", &server.url)])
}

fn begin_message(out: &mut Out) {
    let usage = json!({"input_tokens": 100, "cache_read_input_tokens": 1000,
        "cache_creation_input_tokens": 200, "output_tokens": 1});
    out.start_stream();
    out.event(&json!({"type": "message_start", "message": {"usage": usage}}));
    out.event(&json!({"type": "ping"}));
}

fn end_message(mut out: Out, last: &Value) {
    let delta = |delta| json!({"type": "content_block_delta", "delta": delta});
    out.event(&json!({"type": "content_block_start", "content_block": {"type": "thinking", "thinking": ""}}));
    out.event(&delta(json!({"type": "thinking_delta", "thinking": "Let me see."})));
    for text in [&CLEAN[..9], &CLEAN[9..]] {
        out.event(&delta(json!({"type": "text_delta", "text": text})));
    }
    out.event(last);
    out.end_stream();
}

fn stop(reason: &str) -> Value {
    let usage = json!({"output_tokens": 50, "input_tokens": null});
    json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage})
}

fn streaming(last: Value) -> Server {
    Server::start(move |_, mut out| {
        begin_message(&mut out);
        end_message(out, &last);
    })
}

#[test]
fn anthropic_is_streamed_and_its_three_input_counts_are_added() {
    let server = streaming(stop("end_turn"));
    let report = anthropic(&server).review(&[], 0);
    assert_eq!(spent(&report), [1300, 1000, 50, 200 + 100 + 500 + 500]);
    let post = server.only_post();
    assert_eq!((post.path.as_str(), post.headers["x-api-key"].as_str()), ("/v1/messages", KEY));
    assert!(post.headers.contains_key("anthropic-version"));
    assert_eq!(post.body["model"], "claude-sonnet-5-6");
    assert_eq!(post.body["output_config"]["format"]["schema"]["additionalProperties"], false);
    assert!(post.body["messages"].to_string().contains(BUG));
    for rejected in ["temperature", "top_p", "thinking", "tool_choice"] {
        assert_eq!(post.body.get(rejected), None);
    }
}

#[test]
fn anthropic_reviewers_share_a_marked_prefix_and_wait_for_its_first_token() {
    static FIRST_SENT: AtomicBool = AtomicBool::new(false);
    static FIRST_TOKEN: AtomicBool = AtomicBool::new(false);
    let server = Server::start(|_, mut out| {
        let first = !FIRST_SENT.swap(true, Ordering::SeqCst);
        if !first && !FIRST_TOKEN.load(Ordering::SeqCst) {
            return out.json(400, &json!({"error": {"message": "too early"}}));
        }
        begin_message(&mut out);
        std::thread::sleep(Duration::from_millis(100));
        FIRST_TOKEN.store(true, Ordering::SeqCst);
        end_message(out, &stop("end_turn"));
    });
    let repo = anthropic(&server);
    repo.commit(&[("values.py", &lines(80, "value"))]);
    repo.review(&[], 0);
    let posts = server.posts();
    let prefix = |body: &Value| (body["system"].clone(), body["messages"][0]["content"][0].clone());
    assert!(posts.len() > 1);
    assert!(posts.iter().all(|post| prefix(&post.body) == prefix(&posts[0].body)));
    assert_eq!(prefix(&posts[0].body).1["cache_control"], json!({"type": "ephemeral"}));
}

#[test]
fn anthropic_endings_under_status_200_are_no_approval() {
    let overloaded =
        json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}});
    for (last, says, requests) in [
        (stop("max_tokens"), "cut off", 1..=8),
        (stop("refusal"), "declined", 1..=1),
        (stop("something_new"), "something_new", 1..=1),
        (stop("schema_enforcement_failed"), "did not finish", 3..=3),
        (json!({"type": "ping"}), "broke", 3..=3),
        (overloaded, "Overloaded", 3..=3),
    ] {
        let server = streaming(last);
        let printed = incomplete(&anthropic(&server), &[]);
        assert!(printed.contains(says), "{printed}");
        assert!(requests.contains(&server.posts().len()), "{says}");
    }
}

#[test]
fn an_anthropic_gateway_may_take_a_token_and_answer_in_one_piece() {
    let content = json!([{"type": "thinking", "thinking": ""}, {"type": "text", "text": CLEAN}]);
    let server = Server::routes(&[(
        "/gateway/v1/messages",
        json!({"content": content, "stop_reason": "end_turn"}),
    )]);
    let url = format!("{}/gateway/v1/", server.url);
    repo_with("anthropic", &[("ANTHROPIC_AUTH_TOKEN", KEY), ("GIT_REVIEW_BASE_URL", &url)])
        .review(&[], 0);
    assert_eq!(server.only_post().headers["authorization"], format!("Bearer {KEY}"));
}

fn response(part: Value) -> Value {
    let aside = json!([{"type": "output_text", "text": "Reading the change."}]);
    json!({
        "status": "completed",
        "error": null,
        "output": [
            {"type": "reasoning", "summary": []},
            {"type": "message", "phase": "commentary", "content": aside},
            {"type": "message", "phase": "final_answer", "content": [part]},
        ],
        "usage": {"input_tokens": 1300, "output_tokens": 50,
            "input_tokens_details": {"cached_tokens": 1000, "cache_write_tokens": 200}},
    })
}

fn clean_responses() -> Server {
    Server::routes(&[("/responses", response(json!({"type": "output_text", "text": CLEAN})))])
}

fn openai(server: &Server) -> Repo {
    repo_with(
        "openai",
        &[("OPENAI_API_KEY", KEY), ("OPENAI_BASE_URL", &format!("{}/v1", server.url))],
    )
}

#[test]
fn openai_stores_nothing_and_gets_a_strict_schema() {
    let server = clean_responses();
    assert_eq!(spent(&openai(&server).review(&[], 0)), [1300, 1000, 50, 1300]);
    let post = server.only_post();
    assert_eq!((post.path.as_str(), &post.body["store"]), ("/v1/responses", &json!(false)));
    assert_eq!(post.headers["authorization"], format!("Bearer {KEY}"));
    let format = &post.body["text"]["format"];
    assert_eq!((&format["name"], &format["strict"]), (&json!("review"), &json!(true)));
    assert_eq!(post.body.get("temperature"), None);
}

#[test]
fn openai_gets_its_only_breakpoint_at_the_end_of_the_shared_text() {
    let server = clean_responses();
    let repo = openai(&server);
    repo.commit(&[("values.py", &lines(20, "value"))]);
    repo.review(&[], 0);
    assert!(server.posts().len() > 1);
    for post in server.posts() {
        let marks = post.body["input"][0]["content"].as_array().unwrap().iter();
        let marks: Vec<_> =
            marks.map(|block| block["prompt_cache_breakpoint"]["mode"].as_str()).collect();
        assert_eq!(marks, [Some("explicit"), None]);
        assert_eq!(post.body["prompt_cache_options"]["mode"], "explicit");
    }
}

#[test]
fn openai_endings_under_status_200_are_no_approval() {
    for (reply, says) in [
        (response(json!({"type": "refusal", "refusal": "Not this."})), "declined"),
        (
            json!({"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}),
            "cut off",
        ),
        (json!({"status": "failed", "error": {"code": "insufficient_quota"}}), "out of credit"),
        (
            json!({"status": "incomplete", "incomplete_details": {"reason": "bio_policy"}}),
            "declined",
        ),
        (json!({"type": "error", "code": "reasoning_deadline_exceeded"}), "cut off"),
        (json!({"status": "cancelled"}), "cancelled"),
    ] {
        let server = Server::routes(&[("/responses", reply)]);
        let printed = incomplete(&openai(&server), &[]);
        assert!(printed.contains(says), "{printed}");
    }
}

#[test]
fn azure_needs_a_deployment_and_gets_only_its_own_key() {
    let server = clean_responses();
    let vars = [
        ("AZURE_OPENAI_ENDPOINT", &*server.url),
        ("AZURE_OPENAI_API_KEY", "for-azure"),
        ("OPENAI_API_KEY", KEY),
    ];
    let repo = repo_with("openai", &vars);
    assert!(repo.refused(&[]).contains("deployment"));
    let report = repo.review(&["--model", "ours"], 0);
    let post = server.only_post();
    assert_eq!(
        (post.path.as_str(), post.headers["api-key"].as_str()),
        ("/openai/v1/responses", "for-azure")
    );
    assert_eq!(
        (post.headers.get("authorization"), &report["usage"]["cost_usd"]),
        (None, &Value::Null)
    );
}

fn candidate(finish_reason: &str) -> Value {
    let parts = json!([{"text": "Let me see.", "thought": true}, {"text": CLEAN}]);
    json!({
        "candidates": [{"content": {"parts": parts}, "finishReason": finish_reason}],
        "usageMetadata": {"promptTokenCount": 1200, "cachedContentTokenCount": 1000,
            "candidatesTokenCount": 30, "thoughtsTokenCount": 70},
    })
}

fn gemini(server: &Server) -> Repo {
    let vars = [
        ("GOOGLE_API_KEY", KEY),
        ("GEMINI_API_KEY", "loses"),
        ("GOOGLE_GEMINI_BASE_URL", &server.url),
    ];
    repo_with("gemini", &vars)
}

#[test]
fn gemini_thoughts_are_billed_but_are_not_the_answer() {
    let server = Server::routes(&[("?alt=sse", candidate("STOP"))]);
    assert_eq!(spent(&gemini(&server).review(&[], 0)), [1200, 1000, 100, 300 + 75 + 750]);
    let post = server.only_post();
    assert_eq!(post.path, "/v1beta/models/gemini-4-hydrogen:streamGenerateContent?alt=sse");
    assert_eq!(post.headers["x-goog-api-key"], KEY);
    assert_eq!(post.body["generationConfig"]["responseJsonSchema"]["type"], "object");
}

#[test]
fn gemini_endings_under_status_200_are_no_approval() {
    for (reply, says) in [
        (candidate("CONTINUATION"), "cut off"),
        (candidate("RECITATION"), "declined"),
        (candidate("ESCALATION"), "declined"),
        (candidate("OTHER"), "unknown reason"),
        (json!({"promptFeedback": {"blockReason": "BLOCKLIST"}}), "declined"),
    ] {
        let server = Server::routes(&[(":generateContent", reply)]);
        let printed = incomplete(&gemini(&server), &[]);
        assert!(printed.contains(says), "{printed}");
    }
}

#[test]
fn a_vendor_without_its_own_key_cannot_start() {
    for (provider, variable, other) in [
        ("anthropic", "ANTHROPIC_API_KEY", "OPENAI_API_KEY"),
        ("openai", "OPENAI_API_KEY", "GEMINI_API_KEY"),
        ("gemini", "GEMINI_API_KEY", "ANTHROPIC_API_KEY"),
    ] {
        let message = repo_with(provider, &[(other, KEY), (variable, "")]).refused(&[]);
        assert!(message.contains(variable), "{message}");
    }
}

#[test]
fn a_key_with_a_stray_line_is_refused_without_being_shown() {
    let message =
        repo_with("openai", &[("OPENAI_API_KEY", "first-half\nsecond-half")]).refused(&[]);
    assert!(message.contains("OPENAI_API_KEY") && !message.contains("half"), "{message}");
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = clean_responses();
    let location = format!("location: {}/v1/responses", elsewhere.url);
    let server = Server::start(move |_, out| out.whole(307, &location, ""));
    assert!(incomplete(&openai(&server), &[]).contains("redirects"));
    assert_eq!((server.seen().len(), elsewhere.seen().len()), (1, 0));
}

#[test]
fn auto_takes_the_first_vendor_with_a_key_and_says_who_gets_the_code() {
    let server = clean_responses();
    let vars =
        [("OPENAI_API_KEY", KEY), ("GEMINI_API_KEY", "second"), ("OPENAI_BASE_URL", &server.url)];
    let output = repo_with("auto", &vars).run(&[]).exits(0);
    assert!(
        output.stderr.contains("gpt-6.2-sol") && output.stderr.contains(&server.url[7..]),
        "{output:?}"
    );
    assert_eq!(server.only_post().headers["authorization"], format!("Bearer {KEY}"));
}
