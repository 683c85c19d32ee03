//! Servers that refuse a part of the request.

use super::{DIALECTS, gateway, through};
use crate::providers_rig::incomplete;
use crate::support::{BUG, Value, lines};

/// Runs several reviewers, one at a time, through a gateway that refuses each request that holds
/// `field`. Gives how many it refused, and the last request.
fn refusing(dialect: (&str, &str), field: &'static str, complaint: &'static str) -> (usize, Value) {
    let holds = move |body: &Value| body.to_string().contains(field);
    let server = gateway(move |seen| holds(&seen.body).then(|| complaint.to_owned()));
    let repo = through(&server.url, dialect);
    repo.commit(&[("values.py", &lines(20, "value"))]);
    repo.review(&["--jobs", "1"], 0);
    let mut posts = server.posts();
    let refused = posts.iter().filter(|post| holds(&post.body)).count();
    assert!(posts.len() >= refused + 2, "{complaint}");
    (refused, posts.pop().unwrap().body)
}

#[test]
fn a_refused_field_is_given_up_once_and_the_schema_is_kept() {
    let [anthropic, openai, gemini, chat] = DIALECTS;
    for (dialect, field, complaint) in [
        (chat, r#""max_tokens""#, "Use 'max_completion_tokens' instead."),
        (chat, "stream_options", "stream_options: Extra inputs are not permitted"),
        (chat, r#""stream":true"#, "Only verified organisations may stream this model."),
        (chat, "reasoning_effort", "Unrecognized request argument: reasoning_effort"),
        (chat, ":8192", "The valid range of max_tokens is [1, 4096]"),
        (openai, "prompt_cache", "Unknown parameter: 'prompt_cache_options'."),
        (anthropic, "cache_control", "cache_control: Extra inputs are not permitted"),
        (anthropic, r#""effort""#, "This model does not support the effort parameter."),
        (anthropic, ":32000", "max_tokens: 32000 > 8192, which is the maximum"),
        (gemini, "thinkingLevel", "Thinking level is not supported for this model."),
    ] {
        let (refused, last) = refusing(dialect, field, complaint);
        assert_eq!(refused, 1, "{complaint}");
        assert!(last.to_string().contains("additionalProperties"), "{complaint}");
    }
}

#[test]
fn a_schema_that_the_server_refuses_is_described_in_the_prompt() {
    let [anthropic, openai, gemini, chat] = DIALECTS;
    for (dialect, field, complaint, tries) in [
        (chat, "json_schema", "This response_format type is unavailable.", 1),
        (chat, "json_schema", "tool_choice: this model cannot be forced to use a tool", 1),
        (chat, "response_format", "Unknown field: response_format", 2),
        (anthropic, "output_config", "output_config: Extra inputs are not permitted", 2),
        (openai, "json_schema", "'text.format' of type 'json_schema' is not supported.", 1),
        (gemini, "responseJsonSchema", "Unknown name responseJsonSchema", 1),
    ] {
        let (refused, last) = refusing(dialect, field, complaint);
        assert_eq!(refused, tries, "{complaint}");
        assert!(last.to_string().contains(r#"\"findings\": [{"#), "{complaint}");
    }
}

#[test]
fn without_a_system_role_the_instructions_open_the_users_message() {
    let dialect = ("openai-compatible", "ours");
    let (_, usual) = refusing(dialect, "no request holds this", "");
    let (refused, last) = refusing(dialect, r#""role":"system""#, "System role not supported");
    let text = last["messages"][0]["content"].as_str().unwrap();
    assert_eq!((refused, last["messages"].as_array().unwrap().len()), (1, 1));
    assert!(text.starts_with(usual["messages"][0]["content"].as_str().unwrap()));
    assert!(text.contains(BUG));
}

#[test]
fn a_rejection_that_nothing_cures_is_sent_once_and_names_a_setting() {
    for (complaint, setting) in
        [("max_tokens is too large", "`max_output_tokens`"), ("Say who pays.", "`headers`")]
    {
        let server = gateway(move |_| Some(complaint.to_owned()));
        let printed = incomplete(&through(&server.url, DIALECTS[3]), &[]);
        assert!(printed.contains(complaint) && printed.contains(setting), "{printed}");
        assert_eq!(server.posts().len(), 1);
    }
}
