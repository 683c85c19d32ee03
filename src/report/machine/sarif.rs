//! SARIF 2.1.0.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Annotation, INCOMPLETE};
use crate::report::inert::{self, plain};
use crate::report::{Report, wording};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ENCODED_IN_URI: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// `report` is `None` for findings that are not a whole review.
pub fn render(annotations: &[Annotation], report: Option<&Report>) -> String {
    let invocation = report.map(|report| {
        json!({
            "executionSuccessful": report.is_complete() && !report.dry_run,
            "exitCode": report.exit_code(),
            "toolExecutionNotifications": notifications(report),
        })
    });
    let properties = report
        .map(|report| json!({"decision": report.decision(), "complete": report.is_complete()}));
    let rules: BTreeSet<&str> = annotations.iter().map(|it| it.rule.as_str()).collect();
    inert::json(&json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "git-review",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.into_iter().map(rule).collect::<Vec<_>>(),
            }},
            "invocations": Vec::from_iter(invocation),
            "results": annotations.iter().map(result).collect::<Vec<_>>(),
            "properties": properties.unwrap_or_else(|| json!({})),
        }],
    }))
}

fn rule(id: &str) -> Value {
    let (short, help) = match id {
        INCOMPLETE => (
            "Part of the change was not reviewed".to_owned(),
            "Remove the cause and run `git review` again. Finished work is cached.",
        ),
        category => (
            format!("A finding in the category {category}"),
            "Apply the fix in the message, or run `git review dismiss --shared` with the finding's id.",
        ),
    };
    json!({
        "id": id,
        "shortDescription": {"text": short},
        "fullDescription": {"text": format!("{short}.")},
        "help": {"text": help},
    })
}

fn notifications(report: &Report) -> Vec<Value> {
    let notification = |level: &str, text: &str| json!({"level": level, "message": message(text)});
    let mut all: Vec<Value> =
        report.causes().iter().map(|it| notification("error", &it.reason)).collect();
    all.extend(report.dry_run.then(|| notification("warning", "Dry run: nothing was reviewed.")));
    all.extend(wording::lacks_model(report).then(|| notification("warning", wording::NO_MODEL)));
    all.extend(report.outcome.notices.iter().map(|it| notification("note", &it.message)));
    all
}

fn result(it: &Annotation) -> Value {
    json!({
        "ruleId": it.rule,
        "level": it.level(["error", "warning", "note"]),
        "message": message(&it.message()),
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": utf8_percent_encode(&it.path, ENCODED_IN_URI).to_string()},
            "region": {"startLine": it.lines.start, "endLine": it.lines.end},
        }}],
        "partialFingerprints": {"primaryLocationLineHash": it.fingerprint},
    })
}

/// Even in plain text, SARIF reads brackets as a link and braces as a placeholder. Some viewers go
/// further and read it as Markdown, hence the `<`.
fn message(text: &str) -> Value {
    let escape = |text: String, special| text.replace(special, &format!("\\{special}"));
    let text = ['\\', '[', ']', '<'].into_iter().fold(plain(text).into_owned(), escape);
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}
