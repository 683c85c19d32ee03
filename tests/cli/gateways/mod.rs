//! Model servers as companies have them.

mod clouds;
mod credentials;
mod litellm;
mod quirks;
mod streams;

use crate::providers_rig::{CLEAN, Out, Seen, Server, repo_with};
use crate::support::{Repo, Value, json};

const KEY: &str = "the-gateways-key";
/// A provider for each dialect that a gateway speaks, and a model of the vendor who made it.
const DIALECTS: [(&str, &str); 4] = [
    ("anthropic", "claude-sonnet-5-6"),
    ("openai", "gpt-6.2-sol"),
    ("gemini", "gemini-4-hydrogen"),
    ("openai-compatible", "gpt-6.2-sol"),
];

fn through(url: &str, (provider, model): (&str, &str)) -> Repo {
    let vars =
        [("GIT_REVIEW_BASE_URL", url), ("GIT_REVIEW_API_KEY", KEY), ("GIT_REVIEW_MODEL", model)];
    repo_with(provider, &vars)
}

/// Finds nothing in any dialect, unless `objection` has a reason to answer 400.
fn gateway(objection: impl Fn(&Seen) -> Option<String> + Send + Sync + 'static) -> Server {
    Server::start(move |seen, out| {
        if seen.body.is_null() {
            return out.json(404, &json!({}));
        }
        match objection(seen) {
            Some(message) => out.json(400, &json!({"error": {"message": message}})),
            None => answer_cleanly(seen, out),
        }
    })
}

fn answer_cleanly(seen: &Seen, out: Out) {
    out.stream(&events(&seen.path, CLEAN));
}

/// `text` in two pieces, in the dialect of `path`, with 900 tokens in, 600 of them cached, and 50 out.
fn events(path: &str, text: &str) -> Vec<Value> {
    let pieces: [&str; 2] = text.split_at(9).into();
    if path.contains("/chat/completions") {
        chat_events(pieces)
    } else if path.contains("/responses") {
        response_events(pieces)
    } else if path.contains("enerateContent") {
        gemini_events(pieces)
    } else {
        message_events(pieces)
    }
}

fn chat_events([start, end]: [&str; 2]) -> Vec<Value> {
    let chunk = |choices: Value, usage: Value| {
        json!({"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": "m",
            "choices": choices, "usage": usage})
    };
    let choice = |delta: Value, reason: Option<&str>| {
        chunk(json!([{"index": 0, "delta": delta, "finish_reason": reason}]), Value::Null)
    };
    let usage = json!({"prompt_tokens": 900, "completion_tokens": 50, "total_tokens": 950,
        "prompt_tokens_details": {"cached_tokens": 600}});
    vec![
        choice(json!({"role": "assistant", "content": start}), None),
        choice(json!({"content": end}), None),
        choice(json!({}), Some("stop")),
        chunk(json!([]), usage),
    ]
}

fn response_events(pieces: [&str; 2]) -> Vec<Value> {
    let response = |status: &str, output: Value| {
        json!({"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "error": null,
            "status": status, "output": output,
            "usage": {"input_tokens": 900, "output_tokens": 50, "total_tokens": 950,
                "input_tokens_details": {"cached_tokens": 600}}})
    };
    let message = json!({"type": "message", "id": "msg_1", "role": "assistant", "status": "completed",
        "content": [{"type": "output_text", "text": pieces.concat(), "annotations": []}]});
    let [start, end] = pieces.map(|delta| {
        json!({"type": "response.output_text.delta", "item_id": "msg_1", "output_index": 0,
            "content_index": 0, "delta": delta})
    });
    vec![
        json!({"type": "response.created", "response": response("in_progress", json!([]))}),
        start,
        end,
        json!({"type": "response.completed", "response": response("completed", json!([message]))}),
    ]
}

fn gemini_events([start, end]: [&str; 2]) -> Vec<Value> {
    let chunk = |part: Value| json!({"candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}}]});
    let mut last = chunk(json!({"text": end}));
    last["candidates"][0]["finishReason"] = json!("STOP");
    last["usageMetadata"] = json!({"promptTokenCount": 900, "cachedContentTokenCount": 600,
        "candidatesTokenCount": 50, "totalTokenCount": 950});
    vec![chunk(json!({"text": "Hm.", "thought": true})), chunk(json!({"text": start})), last]
}

fn message_events(pieces: [&str; 2]) -> Vec<Value> {
    let usage = json!({"input_tokens": 300, "cache_read_input_tokens": 600, "output_tokens": 1});
    let [start, end] = pieces.map(|text| {
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}})
    });
    vec![
        json!({"type": "message_start", "message": {"id": "msg_1", "type": "message",
            "role": "assistant", "model": "m", "content": [], "usage": usage}}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}),
        start,
        end,
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 50}}),
        json!({"type": "message_stop"}),
    ]
}
