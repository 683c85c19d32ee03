//! Reviewdog's diagnostic format.

use serde_json::{Value, json};

use super::Annotation;
use crate::report::{inert, markdown};

pub fn render(annotations: &[Annotation]) -> String {
    let diagnostics: Vec<Value> = annotations.iter().map(diagnostic).collect();
    inert::json(&json!({"source": {"name": "git-review"}, "diagnostics": diagnostics}))
}

/// Reviewdog posts messages and suggestions to a forge as they are, so both must be safe Markdown.
fn diagnostic(it: &Annotation) -> Value {
    let range = json!({"start": {"line": it.lines.start}, "end": {"line": it.lines.end}});
    let details = it.details.iter().map(|text| markdown::prose(text));
    let message: Vec<String> = [markdown::inline(&it.title)].into_iter().chain(details).collect();
    let mut diagnostic = json!({
        "message": message.join("\n\n"),
        "severity": it.level(["ERROR", "WARNING", "INFO"]),
        "code": {"value": it.rule},
        "location": {"path": it.path, "range": range},
    });
    let is_safe = |text: &&str| !text.contains("```") && markdown::suggestion("", text).is_some();
    if let Some(text) = it.replacement.filter(is_safe) {
        diagnostic["suggestions"] = json!([{"range": range, "text": text}]);
    }
    diagnostic
}
