//! Describes a JSON schema in a few tokens, for servers that only constrain sampling by it.

use serde_json::Value;

use super::provider::{items, text};

pub fn describe(schema: &Value) -> String {
    format!("Answer with one JSON object of this shape, and nothing else:\n{}", shape(schema))
}

fn shape(schema: &Value) -> String {
    let either = |options: Vec<String>| options.join("|");
    if let Some(values) = schema["enum"].as_array() {
        return either(values.iter().map(Value::to_string).collect());
    }
    if let Some(options) = schema["anyOf"].as_array() {
        return either(options.iter().map(shape).collect());
    }
    match schema["type"].as_str() {
        Some(name) => of_type(name, schema),
        None => {
            let names = items(schema, "/type").iter().filter_map(Value::as_str);
            either(names.map(|name| of_type(name, schema)).collect())
        }
    }
}

fn of_type(name: &str, schema: &Value) -> String {
    match name {
        "array" => format!("[{}]", shape(&schema["items"])),
        "object" => {
            let properties = schema["properties"].as_object().into_iter().flatten();
            let fields: Vec<_> = properties.map(|(name, schema)| field(name, schema)).collect();
            format!("{{{}}}", fields.join(", "))
        }
        _ => name.to_owned(),
    }
}

fn field(name: &str, schema: &Value) -> String {
    match text(schema, "/description") {
        "" => format!("\"{name}\": {}", shape(schema)),
        description => format!("\"{name}\": {} ({description})", shape(schema)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn shows_fields_choices_and_descriptions_in_order() {
        let schema = json!({"type": "object", "properties": {
            "why": {"type": "string", "description": "one sentence"},
            "found": {"type": "array", "items": {"type": "object", "properties": {
                "line": {"type": ["integer", "null"]},
                "level": {"anyOf": [{"type": "string", "enum": ["low", "high"]}, {"type": "null"}]},
            }}},
        }});
        assert_eq!(
            super::shape(&schema),
            r#"{"why": string (one sentence), "found": [{"line": integer|null, "level": "low"|"high"|null}]}"#
        );
    }
}
