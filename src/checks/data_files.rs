//! Reports JSON, TOML and YAML files that parsed before the change and do not after it.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::IgnoredAny;
use serde_saphyr::granit_parser::Parser;

use super::Found;
use super::samples::is_test_material;
use crate::change::{Content, FileChange, LineKind};
use crate::finding::{Finding, Severity};
use crate::privacy::{is_secret_file, mask_text};

/// Parts of the paths of `.json` files whose readers take comments and trailing commas.
const COMMENTED_JSON: &[&str] = &[
    ".babelrc",
    ".eslintrc",
    ".jsonc",
    ".vscode/",
    ".zed/",
    "api-extractor",
    "appsettings",
    "biome.",
    "cspell",
    "deno.",
    "devcontainer",
    "global.json",
    "jsconfig",
    "launchsettings",
    "language-configuration",
    "pyrightconfig",
    "renovate",
    "rush.",
    "tsconfig",
    "tslint",
    "turbo.",
    "typedoc",
];

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Json,
    CommentedJson,
    Toml,
    Yaml,
}

struct Fault {
    line: usize,
    message: String,
}

pub(super) fn check(file: &FileChange) -> Option<Found> {
    let mut format = Format::of(&file.path)?;
    let (old, new) = (file.old.as_deref()?, file.new.as_deref()?);
    let is_exempt = file.content != Content::Text
        || is_test_material(&file.path)
        || file.names().any(|name| is_secret_file(name) || Format::of(name).is_none());
    if is_exempt || format.parse(new).is_ok() || adds_templating(file) {
        return None;
    }
    if format == Format::Json && format.parse(old).is_err() {
        format = Format::CommentedJson;
    }
    format.parse(old).ok()?;
    let fault = format.parse(new).err()?;
    let finding = Finding {
        severity: Severity::Warning,
        title: format!("The file is no longer valid {}", format.name()),
        problem: format!(
            "It parsed before this change. Now the parser stops at line {}: {}.",
            fault.line,
            mask_text(fault.message.trim_end_matches('.'))
        ),
        fix: "Correct the syntax at that line or just above it.".into(),
        ..Finding::default()
    };
    Some(Found { line: nearest_change(file, fault.line), culprit: String::new(), finding })
}

impl Format {
    fn of(path: &str) -> Option<Self> {
        let path = path.to_ascii_lowercase();
        match path.rsplit_once('.')?.1 {
            "json" | "jsonc" if COMMENTED_JSON.iter().any(|part| path.contains(part)) => {
                Some(Self::CommentedJson)
            }
            "json" | "geojson" | "webmanifest" => Some(Self::Json),
            "toml" => Some(Self::Toml),
            "yaml" | "yml" => Some(Self::Yaml),
            _ => None,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Json | Self::CommentedJson => "JSON",
            Self::Toml => "TOML",
            Self::Yaml => "YAML",
        }
    }

    fn parse(self, text: &str) -> Result<(), Fault> {
        match self {
            Self::Json => serde_json::from_str(text).map(|IgnoredAny| ()).map_err(|error| {
                let message = error.to_string();
                let message = message.split(" at line ").next().unwrap_or_default().to_owned();
                Fault { line: error.line(), message }
            }),
            Self::CommentedJson => Self::Json.parse(&as_strict_json(text)),
            Self::Toml => toml::de::DeTable::parse(text).map(drop).map_err(|error| {
                let before = text.bytes().take(error.span().map_or(0, |span| span.start));
                let line = 1 + before.filter(|byte| *byte == b'\n').count();
                Fault { line, message: error.message().to_owned() }
            }),
            // Events alone: tags such as `!Ref` need no meaning, and aliases are never expanded.
            Self::Yaml => Parser::new_from_str(text)
                .try_for_each(|event| event.map(drop))
                .map_err(|error| Fault { line: error.marker().line(), message: error.info() }),
        }
    }
}

/// Drops comments, then trailing commas, and keeps every line break.
fn as_strict_json(text: &str) -> String {
    static EXTRAS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r"//.*|/\*(?s:.*?)\*/", r",(?<end>[ \t\r\n]*[\]}])"].map(|extra| {
            Regex::new(&format!(r#"(?<string>"(?:[^"\\\n]|\\.)*")|{extra}"#))
                .expect("the patterns are compiled by a test")
        })
    });
    let kept = |groups: &Captures| match groups.name("string").or(groups.name("end")) {
        Some(kept) => kept.as_str().to_owned(),
        None => groups[0].matches('\n').collect(),
    };
    EXTRAS.iter().fold(text.to_owned(), |text, extra| extra.replace_all(&text, kept).into_owned())
}

/// Helm, Jinja and ERB files parse only once they are filled in. A tag inside quotes breaks
/// nothing, and neither does GitHub's `${{ }}`.
fn adds_templating(file: &FileChange) -> bool {
    file.lines_of(LineKind::Added).any(|line| {
        let mut tags = ["{{", "{%", "<%"].into_iter().filter_map(|tag| line.text.find(tag));
        tags.any(|at| {
            let before = &line.text[..at];
            !before.ends_with('$') && before.matches('"').count() % 2 == 0
        })
    })
}

/// A parser may notice a fault far below the edit that caused it.
fn nearest_change(file: &FileChange, line: usize) -> usize {
    let last = file.new.as_deref().map_or(1, |text| text.lines().count().max(1));
    let changed = file.changed_lines().map(|line| line.new);
    changed.min_by_key(|number| number.abs_diff(line)).unwrap_or(line).clamp(1, last)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(path: &str, old: &str, new: &str) -> Option<usize> {
        check(&FileChange::between(path, Some(old), Some(new))).map(|found| found.line)
    }

    #[test]
    fn a_file_that_stops_parsing_is_reported_at_the_edit() {
        assert_eq!(line("a.json", "{\n\"a\": 1\n}\n", "{\n\"a\": 1\n\"b\": 2\n}\n"), Some(3));
        assert_eq!(line("package.json", "{\n\"a\": 1\n}\n", "{\n\"a\": 1,\n}\n"), Some(2));
        assert_eq!(line("tsconfig.json", "// a\n{}\n", "// a\n{\n"), Some(2));
        assert_eq!(line("a.toml", "a = 1\n", "a = 1\na = 2\n"), Some(2));
        assert_eq!(line("a.yml", "a: 1\n", "a: 1\nb: ${{ c }}: d\n"), Some(2));
        assert_eq!(line("a.json", "{}\n", ""), Some(1));
    }

    #[test]
    fn dialects_templates_fixtures_and_old_faults_pass() {
        let commented = "{\n// why\n\"a\": \"http://b,]\", /* c\n */\n}\n";
        assert_eq!(line("tsconfig.base.json", "{}", commented), None);
        assert_eq!(line("a.json", "// had comments\n{}", commented), None);
        assert_eq!(line("a.yml", "a: 1\n", "a: &x !Ref b\nc: *x\n---\nd: 2\n"), None);
        assert_eq!(line("a.yaml", "a: 1\n", "{{- if .Values.on }}\na: 1\n{{- end }}\n"), None);
        assert_eq!(line("tests/data/bad.json", "{}", "{"), None);
        assert_eq!(line("a.toml", "a =", "a = ="), None);
    }
}
