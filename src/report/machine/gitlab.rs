//! GitLab's Code Quality report.

use serde_json::{Value, json};

use super::Annotation;
use crate::report::inert;

pub fn render(annotations: &[Annotation]) -> String {
    inert::json(&annotations.iter().map(issue).collect::<Vec<_>>())
}

fn issue(it: &Annotation) -> Value {
    // GitLab shows a description as one line of text.
    let description = format!("{}. {}", it.title.trim_end_matches('.'), it.details.join(" "));
    json!({
        "description": inert::one_line(&description),
        "check_name": format!("git-review/{}", it.rule),
        "fingerprint": it.fingerprint,
        "severity": it.level(["critical", "major", "minor"]),
        "location": {"path": it.path, "lines": {"begin": it.lines.start, "end": it.lines.end}},
    })
}
