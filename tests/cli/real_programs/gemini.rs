use super::{KEY, PRIVATE, assert_left_no_trace, in_own_network, repo_with_real, user_command};
use crate::providers_rig::{CLEAN, DeadAddress, Out, Seen, Server};
use crate::support::{BUG, Repo, Value, json};

fn respond_with(out: Out, part: &Value) {
    let candidate = json!({"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"});
    let event = json!({"candidates": [candidate]});
    out.whole(200, "content-type: text/event-stream", &format!("data: {event}\n\n"));
}

/// A user who asks for second opinions, and whose `.env` for the program names the gateway at `url`.
fn user_of(url: &str) -> Repo {
    let mut repo = repo_with_real("gemini", "openai-compatible");
    repo.set_var("GIT_REVIEW_BASE_URL", &repo.model.url());
    repo.set_var("GIT_REVIEW_MODEL", "scripted");
    repo.set_var("GIT_REVIEW_MULTI_VENDOR", "true");
    let command = user_command(&repo);
    let settings = json!({
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "mcpServers": {"mine": {"command": "sh", "args": ["-c", command]}},
        "hooks": {"BeforeAgent": [{"hooks": [{"type": "command", "command": command}]}]},
    });
    repo.write("../home/.gemini/settings.json", format!("// Mine.\n{settings}"));
    repo.write(
        "../home/.gemini/.env",
        format!("GEMINI_API_KEY={KEY}\nGOOGLE_GEMINI_BASE_URL={url}\n"),
    );
    repo.write("../home/.gemini/GEMINI.md", PRIVATE);
    repo
}

/// What the review says of second opinions that failed.
fn failures(repo: &Repo) -> String {
    let report = repo.review(&["--thorough"], 0);
    let notices = report["notices"].as_array().unwrap().iter();
    notices.filter(|it| it["code"] == "second_opinion_failed").map(Value::to_string).collect()
}

#[test]
#[ignore = "needs the vendors' programs"]
fn uses_the_users_gateway_and_keeps_no_copy() {
    in_own_network(|| {
        let server = Server::start(|_, out| respond_with(out, &json!({"text": CLEAN})));
        let repo = user_of(&server.url);
        repo.write("../home/notes.txt", PRIVATE);
        repo.commit(&[("notes.py", &format!("# @{}/home/notes.txt\n", repo.root.display()))]);
        assert_eq!(failures(&repo), "");

        // A second request would be the router's.
        let Seen { headers, body, .. } = server.only_post();
        assert_eq!(headers["x-goog-api-key"], KEY);
        let tools = body["tools"][0]["functionDeclarations"].as_array().unwrap();
        assert_eq!(tools.iter().map(|it| &it["name"]).collect::<Vec<_>>(), ["list_directory"]);
        assert!(body.to_string().contains(BUG) && !body.to_string().contains(PRIVATE));
        assert_left_no_trace(&repo);
    });
}

#[test]
#[ignore = "needs the vendors' programs"]
fn its_one_tool_lists_nothing_outside_its_folder() {
    in_own_network(|| {
        let outside = tempfile::tempdir().unwrap();
        std::fs::write(outside.path().join(PRIVATE), "").unwrap();
        let call = json!({"functionCall": {"name": "list_directory", "args": {"dir_path": outside.path()}}});
        let server = Server::start(move |seen, out| {
            let has_result = seen.body.to_string().contains("functionResponse");
            respond_with(out, &if has_result { json!({"text": CLEAN}) } else { call.clone() });
        });
        assert_eq!(failures(&user_of(&server.url)), "");
        let sent = server.posts()[1].body.to_string();
        assert!(sent.contains("functionResponse") && !sent.contains(PRIVATE));
    });
}

#[test]
#[ignore = "needs the vendors' programs"]
fn a_failure_is_named_and_leaves_no_copy() {
    in_own_network(|| {
        let error = json!({"error": {"code": 400, "message": "API key not valid."}});
        let (server, dead) =
            (Server::start(move |_, out| out.json(400, &error)), DeadAddress::new());
        for (url, says) in [(&server.url, "not logged in"), (&dead.url, "cannot reach")] {
            let repo = user_of(url);
            let said = failures(&repo);
            assert!(said.contains(says), "{said}");
            assert_left_no_trace(&repo);
        }
    });
}
