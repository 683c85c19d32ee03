//! One plain prompt with the diff, whose answer is put in the shape of a report.

use serde_json::{Value, json};

use crate::common::Result;
use crate::common::sandbox::Sandbox;

const SYSTEM: &str = "You are an expert code reviewer. Report the bugs that this change \
    introduces. For each, give the file's path, one line of the change quoted verbatim, its line \
    number, a severity (critical: an outage, a crash, data loss or an exploit; warning: a concrete \
    risk; suggestion: anything less), your confidence from 0 to 100, a title and the problem. \
    If there are none, report none.";
/// The default of `min_confidence`, so that both sides are held to one bar.
const MIN_CONFIDENCE: u64 = 80;

pub fn review(sandbox: &Sandbox) -> Result<Value> {
    let messages = sandbox.git(&["log", "--reverse", "--format=%B", "main..topic"])?;
    let diff = sandbox.git(&["diff", "-M", "main", "topic"])?;
    let prompt = format!("Commit messages:\n\n{messages}\n\nDiff:\n\n{diff}\n");
    let vars = sandbox
        .vars
        .iter()
        .map(|(name, value)| (name.clone(), value.to_string_lossy().into_owned()));
    let reply = git_review::bench::ask(vars.collect(), SYSTEM, &prompt, schema())?;
    let claims = reply.answer.as_ref().ok().and_then(|answer| answer["findings"].as_array());
    let (findings, hunches): (Vec<Value>, Vec<Value>) = claims
        .into_iter()
        .flatten()
        .filter(|claim| claim.is_object())
        .map(|claim| located(claim, sandbox))
        .partition(|finding| finding["confidence"].as_u64() >= Some(MIN_CONFIDENCE));
    Ok(json!({
        "complete": claims.is_some(),
        "failure": reply.answer.as_ref().err(),
        "model": reply.model,
        "findings": findings,
        "hunches": hunches,
        "usage": reply.usage,
    }))
}

/// Models count lines badly in a raw diff, so the quote decides, as it does in `git review`.
fn located(claim: &Value, sandbox: &Sandbox) -> Value {
    let hint = claim["line"].as_u64().unwrap_or_default();
    let path = claim["path"].as_str().unwrap_or_default();
    let quote = claim["quote"].as_str().unwrap_or_default().lines();
    let quote =
        quote.map(|line| line.trim_start_matches(['+', '-']).trim()).find(|line| !line.is_empty());
    let on_side = |(side, branch): (&'static str, &str)| {
        let (text, quote) = (sandbox.git(&["show", &format!("{branch}:{path}")]).ok()?, quote?);
        let matches = (1u64..).zip(text.lines()).filter(|(_, line)| line.contains(quote));
        Some((side, matches.map(|(number, _)| number).min_by_key(|number| number.abs_diff(hint))?))
    };
    let (side, line) =
        [("new", "topic"), ("old", "main")].into_iter().find_map(on_side).unwrap_or(("new", hint));
    let mut finding = claim.clone();
    finding["side"] = json!(side);
    finding["start_line"] = json!(line);
    finding["end_line"] = json!(line);
    finding
}

fn schema() -> Value {
    let object = |properties: Value| {
        let required: Vec<&String> =
            properties.as_object().into_iter().flat_map(|map| map.keys()).collect();
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    };
    let (text, number) = (json!({"type": "string"}), json!({"type": "integer"}));
    let finding = object(json!({
        "path": text, "quote": text, "line": number, "title": text, "problem": text,
        "severity": {"type": "string", "enum": ["critical", "warning", "suggestion"]},
        "confidence": number,
    }));
    object(json!({"findings": {"type": "array", "items": finding}}))
}
