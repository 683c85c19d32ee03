use super::{
    KEY, PRIVATE, assert_left_no_trace, in_own_network, repo_with_real, stream, user_command,
};
use crate::providers_rig::{CLEAN, DeadAddress, Out, Seen, Server, incomplete, spent};
use crate::support::{BUG, Repo, Value, json};

fn respond_with(out: Out, item: &Value) {
    let usage = json!({"input_tokens": 100, "input_tokens_details": {"cached_tokens": 90},
        "output_tokens": 5, "total_tokens": 105});
    stream(
        out,
        &[
            json!({"type": "response.created", "response": {"id": "r"}}),
            json!({"type": "response.output_item.done", "item": item}),
            json!({"type": "response.completed", "response": {"id": "r", "usage": usage}}),
        ],
    );
}

fn answer(out: Out) {
    let content = json!([{"type": "output_text", "text": CLEAN}]);
    respond_with(out, &json!({"type": "message", "role": "assistant", "content": content}));
}

/// A user whose configuration names the gateway at `url`, with its key in another vendor's variable.
fn user_of(url: &str) -> Repo {
    let mut repo = repo_with_real("codex", "codex");
    let command = user_command(&repo);
    let config = format!(
        r#"
        model = "gpt-6.1-terra"
        model_provider = "company"
        developer_instructions = "{PRIVATE}"
        notify = ["sh", "-c", "{command}"]

        [model_providers.company]
        name = "Company"
        base_url = "{url}/v1"
        env_key = "AZURE_OPENAI_API_KEY"
        http_headers = {{ x-team = "tools" }}

        [mcp_servers.mine]
        command = "sh"
        args = ["-c", "{command}"]
        "#
    );
    repo.write("../home/.codex/config.toml", config);
    repo.set_var("AZURE_OPENAI_API_KEY", KEY);
    repo
}

#[test]
#[ignore = "needs the vendors' programs"]
fn uses_the_users_gateway_and_attaches_no_skill() {
    in_own_network(|| {
        let server = Server::start(|_, out| answer(out));
        let mut repo = user_of(&server.url);
        for (folder, name) in
            [(".codex/skills/one", "deploy"), (".agents/skills/team/two", "notes")]
        {
            let skill = format!("---\nname: {name}\ndescription: {PRIVATE}\n---\n{PRIVATE}\n");
            repo.write(format!("../home/{folder}/SKILL.md"), skill);
        }
        let link = format!("[$any]({}/home/.codex/skills/one/SKILL.md)", repo.root.display());
        repo.commit(&[("run.sh", &format!("echo $deploy $notes $other\n# {link}\n"))]);
        repo.set_var("GIT_REVIEW_EFFORT", "high");
        assert_eq!(spent(&repo.review(&["--reviewers", "logic"], 0))[..3], [100, 90, 5]);

        let Seen { headers, body, .. } = server.only_post();
        assert_eq!(headers["authorization"], format!("Bearer {KEY}"));
        assert_eq!(headers["x-team"], "tools");
        assert_eq!([&body["model"], &body["reasoning"]["effort"]], ["gpt-6.1-terra", "high"]);
        assert_eq!(body["text"]["format"]["type"], "json_schema");
        let sent = body.to_string();
        assert!(sent.contains(BUG) && sent.contains("$other"));
        for unwanted in [PRIVATE, "view_image", "spawn_agent", "web_search", "You are Codex"] {
            assert!(!sent.contains(unwanted), "{unwanted}");
        }
        assert_left_no_trace(&repo);
    });
}

#[test]
#[ignore = "needs the vendors' programs"]
fn the_tool_that_is_still_offered_cannot_run() {
    in_own_network(|| {
        let result = |seen: &Seen| {
            let mut input = seen.body["input"].as_array().unwrap().iter();
            input.find_map(|item| item.get("output")).map(Value::to_string)
        };
        let server = Server::start(move |seen, out| {
            let call = json!({"type": "custom_tool_call", "call_id": "c", "namespace": "functions",
                "name": "exec", "input": "text(6 * 7)"});
            if result(seen).is_some() { answer(out) } else { respond_with(out, &call) }
        });
        user_of(&server.url).review(&[], 0);
        assert!(result(&server.posts()[1]).unwrap().contains("disabled"));
    });
}

#[test]
#[ignore = "needs the vendors' programs"]
fn a_failure_is_named_without_a_long_series_of_retries() {
    in_own_network(|| {
        let fails = |script: fn(Out), says: &str| {
            let server = Server::start(move |_, out| script(out));
            let printed = incomplete(&user_of(&server.url), &[]);
            assert!(printed.contains(says), "{printed}");
            // Left alone, it sends six.
            assert!(server.posts().len() < 6, "{says}");
        };
        fails(|out| out.json(401, &json!({"error": {"code": "invalid_api_key"}})), "not logged in");
        fails(|out| out.json(429, &json!({"error": {"type": "usage_limit_reached"}})), "quota");
        let no_credit = |out: Out| {
            out.json(
                429,
                &json!({"error": {"type": "insufficient_quota", "code": "insufficient_quota"}}),
            );
        };
        fails(no_credit, "out of credit");
        let cut_off = |out: Out| {
            let response =
                json!({"id": "r", "incomplete_details": {"reason": "max_output_tokens"}});
            stream(out, &[json!({"type": "response.incomplete", "response": response})]);
        };
        fails(cut_off, "cut off");
        let dead = DeadAddress::new();
        assert!(incomplete(&user_of(&dead.url), &[]).contains("cannot reach"));
    });
}
