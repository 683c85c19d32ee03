//! Ollama, OpenAI-compatible servers and `local_only`, against scripted servers.

use crate::providers_rig::{
    CLEAN, DeadAddress, Server, chat_completion, incomplete, repo_with, spent,
};
use crate::support::{Repo, Value, json, lines};

fn ollama_with(models: &[&str], chat: Value) -> Server {
    let models: Vec<_> = models.iter().map(|name| json!({"name": name})).collect();
    let shown = json!({"model_info": {"llama.context_length": 16_384}});
    Server::routes(&[
        ("/api/tags", json!({"models": models})),
        ("/api/show", shown),
        ("/api/chat", chat),
    ])
}

fn chat(done_reason: &str, prompt_eval_count: u32) -> Value {
    json!({"message": {"content": CLEAN}, "done": true, "done_reason": done_reason,
        "prompt_eval_count": prompt_eval_count, "eval_count": 20})
}

fn ollama(provider: &str, server: &Server) -> Repo {
    repo_with(provider, &[("OLLAMA_HOST", server.url.trim_start_matches("http://"))])
}

fn chats(server: &Server) -> Vec<Value> {
    let posts = server.posts().into_iter();
    posts.filter(|post| post.path.contains("/chat")).map(|post| post.body).collect()
}

fn compatible(server: &Server) -> Repo {
    repo_with("openai-compatible", &[("GIT_REVIEW_BASE_URL", &format!("{}/v1", server.url))])
}

#[test]
fn auto_finds_ollama_and_sends_one_request_that_may_not_be_truncated() {
    let server = ollama_with(&["nomic-embed-text:latest", "small:1b"], chat("stop", 3000));
    let repo = ollama("auto", &server);
    repo.commit(&[("values.py", &lines(20, "value"))]);
    let report = repo.review(&[], 0);
    assert_eq!((&report["provider"], &report["model"]), (&json!("ollama"), &json!("small:1b")));
    assert_eq!(spent(&report), [3000, 0, 20, 0]);
    let [body] = chats(&server).try_into().unwrap();
    assert_eq!([&body["truncate"], &body["shift"]], [false; 2]);
    assert_eq!(
        (&body["options"]["num_ctx"], &body["format"]["type"]),
        (&json!(16_384), &json!("object"))
    );
    assert!(
        body["messages"][1]["content"]
            .as_str()
            .unwrap()
            .contains(r#""findings": [{"path": string"#)
    );
}

#[test]
fn ollamas_stream_is_one_object_a_line() {
    let server = Server::start(|_, out| {
        let (start, end) = CLEAN.split_at(9);
        let lines = [
            json!({"message": {"thinking": "Hm."}, "done": false}),
            json!({"message": {"content": start}, "done": false}),
            json!({"message": {"content": end}, "done": true, "prompt_eval_count": 3000, "eval_count": 20}),
        ];
        out.whole(
            200,
            "content-type: application/x-ndjson",
            &lines.map(|it| it.to_string()).join("\n"),
        );
    });
    assert_eq!(spent(&ollama("ollama", &server).review(&[], 0)), [3000, 0, 20, 0]);
}

#[test]
fn ollama_endings_under_status_200_are_no_approval() {
    for (reply, says) in [
        (chat("length", 2000), "cut off"),
        (chat("stop", 16_384), "context window"),
        (json!({"message": {"content": CLEAN}, "done": false}), "unknown reason"),
        (json!({"error": "the runner stopped"}), "the runner stopped"),
    ] {
        let server = ollama_with(&["small:1b"], reply);
        let printed = incomplete(&ollama("ollama", &server), &[]);
        assert!(printed.contains(says), "{printed}");
    }
}

#[test]
fn ollama_that_is_down_or_lacks_the_model_says_what_to_run() {
    let dead = DeadAddress::new();
    assert!(
        incomplete(&repo_with("ollama", &[("OLLAMA_HOST", &dead.url)]), &[])
            .contains("ollama serve")
    );
    let empty = Server::routes(&[("/api/tags", json!({"models": []}))]);
    assert!(
        incomplete(&ollama("ollama", &empty), &["--model", "big:9b"])
            .contains("ollama pull big:9b")
    );
}

#[test]
fn auto_passes_over_an_ollama_with_no_model() {
    let empty = Server::routes(&[("/api/tags", json!({"models": []}))]);
    assert_eq!(ollama("auto", &empty).review(&[], 0)["files"][0]["status"], "checked");
}

#[test]
fn local_only_refuses_whatever_may_leave_the_machine() {
    let server = ollama_with(&["small:1b"], chat("stop", 2000));
    let mut repo = ollama("auto", &server);
    repo.commit(&[(".git-review.toml", "local_only = true\n")]);
    repo.set_var("ANTHROPIC_API_KEY", "the-vendors-key");
    repo.set_var("GIT_REVIEW_COMMAND", "true");
    repo.program("bin/claude", "exit 1");
    for provider in ["anthropic", "claude", "command"] {
        assert!(repo.refused(&["--provider", provider]).contains("local_only"), "{provider}");
    }
    assert_eq!(repo.review(&[], 0)["provider"], "ollama");
}

#[test]
fn a_repository_cannot_reach_ollamas_cloud_by_naming_a_model() {
    let server = ollama_with(&["small:1b", "big:cloud"], chat("stop", 2000));
    let repo = ollama("auto", &server);
    repo.commit(&[(".git-review.toml", "model = 'big:cloud'\n")]);
    assert!(incomplete(&repo, &[]).contains("cloud"));
    assert!(chats(&server).is_empty());
}

#[test]
fn llama_server_gives_its_model_window_and_slots() {
    let props = json!({"default_generation_settings": {"n_ctx": 16_000}, "total_slots": 2, "model_path": "/m/small.gguf"});
    let server =
        Server::routes(&[("/props", props), ("/v1/chat/completions", chat_completion("stop"))]);
    let repo = compatible(&server);
    repo.commit(&[("values.py", &lines(20, "value"))]);
    assert_eq!(repo.review(&[], 0)["model"], "small.gguf");
    assert_eq!(server.seen()[0].path, "/props");
    let body = server.only_post().body;
    assert_eq!(
        (&body["max_tokens"], &body["response_format"]["json_schema"]["name"]),
        (&json!(4000), &json!("review"))
    );
}

#[test]
fn a_server_with_several_models_needs_one_named() {
    let server = Server::routes(&[("/v1/models", json!({"data": [{"id": "one"}, {"id": "two"}]}))]);
    assert!(compatible(&server).refused(&[]).contains("one, two"));
}

#[test]
fn a_local_server_gets_no_vendors_key_and_no_proxy() {
    let (server, proxy) =
        (Server::routes(&[("/completions", chat_completion("stop"))]), Server::routes(&[]));
    let mut repo = compatible(&server);
    for name in ["OPENAI_API_KEY", "OPENROUTER_API_KEY", "ANTHROPIC_API_KEY"] {
        repo.set_var(name, "the-vendors-key");
    }
    for name in ["ALL_PROXY", "HTTP_PROXY", "http_proxy"] {
        repo.set_var(name, &proxy.url);
    }
    repo.review(&[], 0);
    assert!(server.seen().iter().all(|seen| !seen.headers.contains_key("authorization")));
    assert!(proxy.seen().is_empty());

    repo.set_var("GIT_REVIEW_API_KEY", "its-own-key");
    repo.review(&["--no-cache"], 0);
    assert_eq!(server.posts()[1].headers["authorization"], "Bearer its-own-key");
}

#[test]
fn openrouter_is_told_to_keep_the_schema_and_states_the_cost() {
    let mut reply = chat_completion("stop");
    reply["usage"] = json!({"prompt_tokens": 900, "completion_tokens": 9, "cost": 0.25});
    let server = Server::routes(&[("/api/v1/chat/completions", reply)]);
    let url = format!("{}/api/v1", server.url);
    let repo = repo_with(
        "auto",
        &[("OPENROUTER_API_KEY", "for-the-router"), ("OPENROUTER_BASE_URL", &url)],
    );
    assert_eq!(spent(&repo.review(&[], 0)), [900, 0, 9, 250_000]);
    let post = server.only_post();
    assert_eq!(post.headers["authorization"], "Bearer for-the-router");
    assert_eq!(post.body["provider"]["require_parameters"], true);
}

#[test]
fn a_page_that_is_no_answer_is_no_approval() {
    let html =
        Server::start(|_, out| out.whole(200, "content-type: text/html", "<html>Sign in</html>"));
    assert!(incomplete(&compatible(&html), &[]).contains("did not answer in JSON"));
    let unknown = Server::routes(&[("/completions", chat_completion("abort"))]);
    assert!(incomplete(&compatible(&unknown), &[]).contains("abort"));
}
