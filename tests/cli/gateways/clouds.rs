//! Bedrock and Vertex. The paths, credentials and fields are those that Anthropic's Python SDK
//! 2.25.0 sent to a mock.

use super::gateway;
use crate::providers_rig::{repo_with, spent};

#[test]
fn bedrock_takes_an_api_key_and_a_profiles_name() {
    let server = gateway(|_| None);
    let url = format!("{}/anthropic", server.url);
    let vars = [("AWS_BEARER_TOKEN_BEDROCK", "for-bedrock"), ("GIT_REVIEW_BASE_URL", &url)];
    assert_eq!(spent(&repo_with("bedrock", &vars).review(&[], 0)), [900, 600, 50, 600 + 60 + 500]);
    let post = server.only_post();
    assert_eq!(
        (&*post.path, &*post.headers["authorization"]),
        ("/anthropic/v1/messages", "Bearer for-bedrock")
    );
    assert!(post.headers.contains_key("anthropic-version"));
    assert_eq!(post.body["model"], "global.anthropic.claude-sonnet-5-6");
}

#[test]
fn vertex_takes_a_token_from_a_command_and_the_model_in_the_path() {
    let server = gateway(|_| None);
    let url = format!("{}/v1", server.url);
    let vars = [("ANTHROPIC_VERTEX_BASE_URL", &*url), ("ANTHROPIC_API_KEY", "not-for-google")];
    let mut repo = repo_with("vertex", &vars);
    assert!(repo.refused(&[]).contains("review.apiKeyCommand"));
    repo.set_var("GIT_REVIEW_API_KEY_COMMAND", "echo a-token");
    assert!(repo.refused(&[]).contains("review.project"));
    repo.set_var("GIT_REVIEW_PROJECT", "shop");
    repo.set_var("GIT_REVIEW_REGION", "us-east5");
    repo.review(&[], 0);
    let post = server.only_post();
    let models = "/v1/projects/shop/locations/us-east5/publishers/anthropic/models";
    assert_eq!(post.path, format!("{models}/claude-sonnet-5-6:streamRawPredict"));
    assert_eq!(
        (&*post.headers["authorization"], post.headers.get("x-api-key")),
        ("Bearer a-token", None)
    );
    assert_eq!(
        (post.body.get("model"), post.body["anthropic_version"].as_str()),
        (None, Some("2026-10-21"))
    );
}
