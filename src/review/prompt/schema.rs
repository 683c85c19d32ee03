//! The JSON schemas that models answer, in the subset that every vendor's strict mode accepts:
//! all properties required, null by type array, and no bounds or references.

use std::fmt::Display;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use strum::VariantArray;

use crate::finding::{Category, Severity};

/// The same for every conversation about a chunk, as vendors cache a prompt with its schema.
pub fn review(judges_tasks: bool) -> Arc<Value> {
    let finding = [
        ("path", plain("string")),
        ("quote", plain("string")),
        ("line", plain("integer")),
        ("title", plain("string")),
        ("problem", plain("string")),
        ("fix", plain("string")),
        ("replacement", nullable("string")),
        ("rule", nullable("string")),
        ("pack", nullable("string")),
        ("category", one_of(Category::VARIANTS)),
        ("severity", one_of(Severity::VARIANTS)),
        ("confidence", plain("integer")),
        ("evidence", lookups()),
        ("reviewer", nullable("string")),
    ];
    let mut answer = vec![
        ("understanding", plain("string")),
        ("lookups", lookups()),
        ("findings", list(object(finding))),
    ];
    if judges_tasks {
        let status = one_of(&["missing", "partial", "done"]);
        let task = [("task", plain("integer")), ("evidence", plain("string")), ("status", status)];
        answer.push(("tasks", list(object(task))));
    }
    Arc::new(object(answer))
}

/// The reason comes before the verdict, so that a model argues first and concludes after.
pub fn verdict() -> Arc<Value> {
    Arc::new(object([
        ("lookups", lookups()),
        ("reason", plain("string")),
        ("verdict", one_of(&["unsure", "confirmed", "rejected"])),
        ("confidence", plain("integer")),
        ("severity", or_null(one_of(Severity::VARIANTS))),
        ("replacement_ok", plain("boolean")),
        ("accepted", plain("boolean")),
        ("worse", plain("boolean")),
    ]))
}

pub fn summary() -> Arc<Value> {
    let ids = || list(plain("string"));
    let moved = [
        ("id", plain("string")),
        ("category", or_null(one_of(Category::VARIANTS))),
        ("severity", or_null(one_of(Severity::VARIANTS))),
    ];
    Arc::new(object([
        ("merges", list(object([("keep", plain("string")), ("fold", ids())]))),
        ("moves", list(object(moved))),
        ("drops", ids()),
        ("one_risk", ids()),
        ("summary", plain("string")),
    ]))
}

fn lookups() -> Value {
    list(object([
        ("kind", one_of(&["read", "search"])),
        ("path", nullable("string")),
        ("query", nullable("string")),
        ("start_line", nullable("integer")),
        ("end_line", nullable("integer")),
    ]))
}

fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let properties: Map<_, _> =
        fields.into_iter().map(|(name, part)| (name.to_owned(), part)).collect();
    let required: Vec<&String> = properties.keys().collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

fn list(items: Value) -> Value {
    json!({"type": "array", "items": items})
}

fn plain(kind: &str) -> Value {
    json!({"type": kind})
}

fn nullable(kind: &str) -> Value {
    json!({"type": [kind, "null"]})
}

fn one_of(choices: &[impl Display]) -> Value {
    json!({"type": "string", "enum": choices.iter().map(ToString::to_string).collect::<Vec<_>>()})
}

/// Vendors disagree on whether an enum may hold null beside a type array; all take this form.
fn or_null(schema: Value) -> Value {
    json!({"anyOf": [schema, {"type": "null"}]})
}
