//! `command` and the vendors' programs, against scripted programs.

use std::fs;

use crate::providers_rig::{CLEAN, incomplete, repo_with, spent};
use crate::support::{BUG, Repo, Value, json};

const KEYS: [(&str, &str); 4] = [
    ("ANTHROPIC_API_KEY", "for-anthropic"),
    ("OPENAI_API_KEY", "for-openai"),
    ("GEMINI_API_KEY", "for-google"),
    ("GITHUB_TOKEN", "for-github"),
];
const MENTIONS: &str = "# see @/notes/private.txt\n@property\ndef total(self): return 1\n";

/// Installs a program that notes how it was run, then prints `lines` and exits with `code`.
fn install(repo: &Repo, name: &str, lines: &[Value], code: u8) {
    let notes = repo.root.join(name);
    let output: String = lines.iter().map(|line| format!("{line}\n")).collect();
    repo.write(notes.join("output"), output);
    let script = format!(
        r#"PATH=/usr/bin:/bin notes='{}'
cat > "$notes/stdin"; env > "$notes/env"; pwd > "$notes/folder"; ls -A > "$notes/files"
printf '%s\n' "$@" > "$notes/arguments"; cat ../*.* > "$notes/given" 2>/dev/null
echo run >> "$notes/runs"; cat "$notes/output"; exit {code}
"#,
        notes.display()
    );
    repo.program(format!("bin/{name}"), &script);
}

fn noted(repo: &Repo, name: &str, what: &str) -> String {
    fs::read_to_string(repo.root.join(name).join(what)).unwrap()
}

/// It ran in an empty folder that is gone again, with these flags and no key but its own.
#[track_caller]
fn assert_confined(repo: &Repo, name: &str, flags: &[&str], own_key: &str) {
    assert_eq!(noted(repo, name, "files"), "");
    assert!(!fs::exists(noted(repo, name, "folder").trim()).unwrap());
    let (arguments, env) = (noted(repo, name, "arguments"), noted(repo, name, "env"));
    for flag in flags {
        assert!(arguments.lines().any(|argument| argument == *flag), "{flag} in {arguments}");
    }
    for (_, key) in KEYS {
        assert_eq!(env.contains(key), key == own_key, "{key}");
    }
}

fn clean() -> Value {
    serde_json::from_str(CLEAN).unwrap()
}

fn with_command(command: &str) -> Repo {
    let mut repo = repo_with("command", &KEYS);
    repo.set_var("GIT_REVIEW_COMMAND", command);
    repo
}

#[test]
fn a_command_reads_the_documented_request() {
    let repo = with_command("answer --with 'two words'");
    install(&repo, "answer", &[clean()], 0);
    assert_eq!(repo.review(&["--model", "mine"], 0)["decision"], "approved");
    assert_confined(&repo, "answer", &["--with", "two words"], "");
    let request: Value = serde_json::from_str(&noted(&repo, "answer", "stdin")).unwrap();
    let fields: Vec<_> = request.as_object().unwrap().keys().collect();
    let documented =
        "version model system prompt schema_name schema max_output_tokens timeout_seconds";
    assert_eq!(fields, documented.split(' ').collect::<Vec<_>>());
    assert_eq!(
        [&request["version"], &request["model"], &request["schema_name"]],
        [&json!(1), &json!("mine"), &json!("review")]
    );
    assert!(request["prompt"].as_str().unwrap().contains(BUG));
}

#[test]
fn a_command_that_fails_is_no_approval_whatever_it_printed() {
    let refusal = json!({"error": {"kind": "no_credit", "message": "The jar is empty."}});
    for (output, code, says) in [(clean(), 4, "exit status: 4"), (refusal, 0, "The jar is empty.")]
    {
        let repo = with_command("answer");
        install(&repo, "answer", &[output], code);
        assert!(incomplete(&repo, &[]).contains(says));
        assert_eq!(noted(&repo, "answer", "runs"), "run\n");
    }
}

#[test]
fn a_command_gets_the_key_from_the_key_command_and_cannot_show_it() {
    let mut repo = with_command(r#"echo "refused $GIT_REVIEW_API_KEY" >&2; exit 1"#);
    repo.set_var("GIT_REVIEW_API_KEY_COMMAND", "echo from-the-vault");
    let printed = incomplete(&repo, &[]);
    assert!(printed.contains("refused [key]") && !printed.contains("from-the-vault"), "{printed}");
}

#[test]
fn a_relative_command_does_not_run_the_repositorys_file() {
    let repo = with_command("./answer");
    repo.program("repo/answer", &format!("echo '{CLEAN}'"));
    assert!(incomplete(&repo, &[]).contains("full path"));
}

#[test]
fn what_a_command_leaves_running_does_not_hold_up_its_answer() {
    with_command(&format!("/bin/sleep 600 & echo '{CLEAN}'")).review(&["--timeout", "60"], 0);
}

fn claude_result(fields: Value) -> [Value; 2] {
    let mut result = json!({"type": "result", "subtype": "success", "is_error": false, "total_cost_usd": 0.5,
        "usage": {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 5}});
    result.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    [json!({"type": "system", "subtype": "init"}), result]
}

#[test]
fn claude_runs_without_tools_and_expands_no_mention() {
    let repo = repo_with("claude", &KEYS);
    repo.commit(&[("notes.py", MENTIONS)]);
    install(&repo, "claude", &claude_result(json!({"structured_output": clean()})), 0);
    assert_eq!(spent(&repo.review(&[], 0)), [100, 90, 5, 500_000]);
    assert_confined(
        &repo,
        "claude",
        &["--safe-mode", "--tools=", "--setting-sources=user", "--json-schema"],
        "for-anthropic",
    );
    let message: Value = serde_json::from_str(&noted(&repo, "claude", "stdin")).unwrap();
    let prompt = message["message"]["content"][0]["text"].as_str().unwrap();
    assert_eq!(message["client_composed"], true);
    assert!(
        prompt.contains("@property")
            && prompt.contains("/notes/private")
            && !prompt.contains("@/notes")
    );
}

#[test]
fn claude_can_fail_and_call_it_success() {
    for (fields, says) in [
        (
            json!({"is_error": true, "result": "Not logged in. Please run /login"}),
            "is not logged in",
        ),
        (json!({"is_error": true, "result": "Prompt is too long"}), "context window"),
        (json!({"subtype": "error_during_execution", "errors": ["It broke."]}), "It broke."),
        (json!({"is_error": true, "api_error": "max_output_tokens"}), "cut off"),
        (json!({"is_error": true, "api_error": "usage_limit_reached"}), "usage limit"),
        (json!({"stop_reason": "max_tokens", "structured_output": clean()}), "cut off"),
    ] {
        let repo = repo_with("claude", &[]);
        install(&repo, "claude", &claude_result(fields), 0);
        let printed = incomplete(&repo, &[]);
        assert!(printed.contains(says), "{printed}");
    }
}

fn codex_turn(first_item: &str) -> [Value; 3] {
    let item = |kind: &str, text: &str| json!({"type": "item.completed", "item": {"type": kind, "text": text}});
    let usage = json!({"input_tokens": 100, "cached_input_tokens": 90, "output_tokens": 5});
    [
        item(first_item, "Reading."),
        item("agent_message", CLEAN),
        json!({"type": "turn.completed", "usage": usage}),
    ]
}

#[test]
fn codex_runs_without_a_shell_and_its_last_message_is_the_answer() {
    let repo = repo_with("codex", &KEYS);
    install(&repo, "codex", &codex_turn("agent_message"), 0);
    assert_eq!(spent(&repo.review(&[], 0))[..3], [100, 90, 5]);
    assert_confined(
        &repo,
        "codex",
        &["read-only", "features.code_mode_host=false", "features.shell_tool=false"],
        "for-openai",
    );
    assert!(noted(&repo, "codex", "stdin").contains(BUG));
    assert!(noted(&repo, "codex", "given").contains("additionalProperties"));
}

#[test]
fn codex_fails_by_its_turn_or_by_using_a_tool() {
    let repo = repo_with("codex", &[]);
    install(
        &repo,
        "codex",
        &[json!({"type": "turn.failed", "error": {"message": "You've hit your usage limit."}})],
        1,
    );
    assert!(incomplete(&repo, &[]).contains("quota"));
    install(&repo, "codex", &codex_turn("command_execution"), 0);
    assert!(incomplete(&repo, &[]).contains("used a tool"));
}

#[test]
fn nothing_is_sent_while_a_programs_own_settings_cannot_be_read() {
    for (name, file) in [("claude", ".claude/settings.json"), ("codex", ".codex/config.toml")] {
        let repo = repo_with(name, &[]);
        install(&repo, name, &[], 0);
        repo.write(format!("../home/{file}"), "{ token = 'a-private-word'");
        let printed = incomplete(&repo, &[]);
        assert!(printed.contains(file) && !printed.contains("a-private-word"), "{printed}");
        assert!(!repo.root.join(name).join("runs").exists());
    }
}

#[test]
fn a_gateway_that_only_the_repository_names_is_neither_used_nor_passed_over() {
    let mut repo = repo_with("claude", &[]);
    repo.unset_var("ANTHROPIC_BASE_URL");
    install(&repo, "claude", &claude_result(json!({"result": CLEAN})), 0);
    let settings = json!({"env": {"ANTHROPIC_BASE_URL": "https://models.example"}}).to_string();
    repo.write(".claude/settings.local.json", &settings);
    assert!(incomplete(&repo, &[]).contains("sends `claude` to models.example"));
    assert!(!repo.root.join("claude/runs").exists());
    repo.write("../home/.claude/settings.json", settings);
    assert!(repo.run(&[]).exits(0).both().contains("models.example, through `claude`"));
}

#[test]
fn a_program_that_lacks_a_safeguard_is_not_run_without_it() {
    let repo = repo_with("codex", &[]);
    repo.program("bin/codex", "echo 'Error: unknown configuration field `features.a`' >&2; exit 1");
    assert!(incomplete(&repo, &[]).contains("cannot be run safely"));
}

#[test]
fn auto_falls_back_to_a_program_and_a_named_one_must_be_there() {
    let repo = repo_with("auto", &[]);
    assert!(repo.refused(&["--provider", "codex"]).contains("not on PATH"));
    install(&repo, "codex", &codex_turn("reasoning"), 0);
    assert_eq!(repo.review(&[], 0)["provider"], "codex");
    install(&repo, "claude", &claude_result(json!({"result": CLEAN})), 0);
    assert_eq!(repo.review(&[], 0)["provider"], "claude");
}

#[test]
fn gemini_sees_no_at_sign_and_its_quotes_still_ground() {
    let mut repo = repo_with("openai-compatible", &KEYS);
    repo.set_var("GIT_REVIEW_BASE_URL", &repo.model.url());
    repo.set_var("GIT_REVIEW_MULTI_VENDOR", "true");
    repo.commit(&[("notes.py", MENTIONS)]);
    let finding = json!({"path": "notes.py", "quote": "\u{ff20}property", "line": 2, "severity": "warning",
        "category": "docs", "confidence": 90, "title": "Undocumented"});
    let answer = format!("```json\n{}\n```", json!({"findings": [finding]}));
    install(&repo, "gemini", &[json!({"response": answer, "stats": {}})], 0);
    let report = repo.review(&["--thorough"], 0);
    assert_eq!(report["findings"][0]["quote"], "@property", "{report}");
    assert_confined(&repo, "gemini", &["--policy", "none"], "for-google");
    assert!(!noted(&repo, "gemini", "stdin").contains('@'));
    assert!(noted(&repo, "gemini", "given").contains("decision = \"deny\""));
}

#[test]
fn a_command_gets_no_token_of_a_forge() {
    let names = ["GH_TOKEN", "GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "CI_JOB_TOKEN"];
    let mut repo = repo_with("command", &names.map(|name| (name, "for-the-forge")));
    let command = format!("export -p > '{}/seen'; echo '{CLEAN}'", repo.root.display());
    repo.set_var("GIT_REVIEW_COMMAND", &command);
    repo.review(&[], 0);
    let seen = repo.read("../seen");
    assert!(seen.contains("HOME") && !seen.contains("for-the-forge"), "{seen}");
}
