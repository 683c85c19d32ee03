//! Runs Open Code Review against the scripted model, with the answers that end it soonest.

use std::path::Path;

use serde_json::{Value, json};

use crate::common::Result;
use crate::meter::{Figures, Rig};
use crate::model::{Reply, Request};

/// The largest group that it accepts. Fewer groups mean fewer requests.
const FILES_PER_GROUP: usize = 10;

pub fn review(rig: &Rig, binary: &Path) -> Result<Figures> {
    rig.model.replies(|request| Some(answer(request)));
    let binary = std::path::absolute(binary)?;
    rig.repeat(|| {
        let mut command = rig.timed(&binary)?;
        command.args(["review", "--from", "main", "--to", "topic", "--format", "json"]).envs([
            ("OCR_NO_UPDATE", "1"),
            ("OCR_USE_ANTHROPIC", "false"),
            ("OCR_LLM_URL", &rig.model.url()),
            ("OCR_LLM_TOKEN", "unused"),
            ("OCR_LLM_MODEL", "scripted"),
        ]);
        rig.measure(&mut command, &[0])
    })
}

fn answer(request: &Request) -> Reply {
    let message = if request.body["tools"].is_array() {
        let function = json!({"name": "task_done", "arguments": r#"{"state": "DONE"}"#});
        json!({"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": function}]})
    } else {
        json!({"role": "assistant", "content": groups(&request.text).to_string()})
    };
    let body = json!({
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": request.text.len() / 4, "completion_tokens": 1},
    });
    Reply::Http { status: 200, body, retry_after: None }
}

/// Groups the files that a prompt lists as `[0] ...`. A request for a plan gets an empty list.
fn groups(prompt: &str) -> Value {
    let index = |line: &str| line.strip_prefix('[')?.split_once("] ")?.0.parse::<usize>().ok();
    let files: Vec<usize> = prompt.lines().filter_map(index).collect();
    files
        .chunks(FILES_PER_GROUP)
        .map(|files| json!({"label": format!("From {}", files[0]), "files": files}))
        .collect()
}
