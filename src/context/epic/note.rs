//! One note of an Obsidian vault: its text, properties and links.

use std::path::Path;

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use crate::change::decode;
use crate::context::markdown::front_matter;
use crate::context::plan::Document;
use crate::privacy::mask_text;

pub struct EpicNote {
    pub document: Document,
    /// The properties, or why they cannot be read.
    properties: Result<Map<String, Value>, String>,
}

impl EpicNote {
    /// `path` is from `folder`, with `/`. No snapshot has masked a note, so that is done here.
    pub fn read(folder: &Path, path: &str) -> Self {
        let text = std::fs::read(folder.join(path))
            .map_err(|error| error.to_string())
            .and_then(|bytes| decode(bytes, false).ok_or_else(|| "it is not text".to_owned()));
        let document =
            Document::new(path.to_owned(), &mask_text(text.as_deref().unwrap_or_default()));
        Self { properties: text.and_then(|_| properties(&document.text)), document }
    }

    pub fn fault(&self) -> Option<&str> {
        self.properties.as_ref().err().map(String::as_str)
    }

    pub fn name(&self) -> &str {
        name_of(&self.document.path)
    }

    pub fn title(&self) -> String {
        self.values("title").pop().unwrap_or_else(|| self.name().to_owned())
    }

    /// In lower case with hyphens, as `in-progress`.
    pub fn status(&self) -> String {
        words(&self.values("status").concat()).join("-")
    }

    /// A property's value, or those of its list. YAML reads an unquoted `[[link]]` as nested lists.
    pub fn values(&self, key: &str) -> Vec<String> {
        fn flatten(value: &Value) -> Vec<String> {
            match value {
                Value::Array(values) => values.iter().flat_map(flatten).collect(),
                Value::String(text) if !text.trim().is_empty() => vec![text.trim().to_owned()],
                Value::Number(number) => vec![number.to_string()],
                _ => Vec::new(),
            }
        }
        let named =
            self.properties.iter().flatten().filter(|(name, _)| name.eq_ignore_ascii_case(key));
        named.flat_map(|(_, value)| flatten(value)).collect()
    }

    /// The notes that a property names, as `[[note|label]]`, `[label](note.md)` or plainly.
    pub fn links(&self, key: &str) -> Vec<String> {
        self.values(key).iter().flat_map(|value| targets(value)).collect()
    }
}

/// Whether a link's target, which may leave out folders and the extension, is the note at `path`.
pub fn leads_to(target: &str, path: &str) -> bool {
    let parts = |path: &str| -> Vec<String> {
        let lower = path.to_lowercase();
        let parts = lower.trim_end_matches(".md").rsplit('/');
        parts.take_while(|part| !matches!(*part, "" | "." | "..")).map(str::to_owned).collect()
    };
    // A link from the vault's root may have more folders than a path from the TaskNotes folder.
    let target = parts(target);
    !target.is_empty() && target.iter().zip(parts(path)).all(|(a, b)| *a == b)
}

pub fn name_of(path: &str) -> &str {
    let file = path.rsplit('/').next().unwrap_or(path);
    file.rsplit_once('.').map_or(file, |(name, _)| name)
}

pub fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

fn properties(text: &str) -> Result<Map<String, Value>, String> {
    let Some((yaml, _)) = front_matter(text).filter(|(yaml, _)| !yaml.trim().is_empty()) else {
        return Ok(Map::new());
    };
    serde_saphyr::from_str(&yaml).map_err(|error| {
        let cause = error.to_string();
        let cause = cause.lines().next().unwrap_or_default().trim_start_matches("error: ");
        format!("its front matter is not valid YAML ({cause})")
    })
}

fn targets(value: &str) -> Vec<String> {
    let written: Vec<String> = if value.contains("[[") {
        value
            .split("[[")
            .skip(1)
            .filter_map(|link| link.split("]]").next())
            .map(str::to_owned)
            .collect()
    } else if let Some((_, address)) =
        value.strip_suffix(')').and_then(|link| link.split_once("]("))
    {
        vec![percent_decode_str(address.trim_matches(['<', '>'])).decode_utf8_lossy().into_owned()]
    } else {
        vec![value.to_owned()]
    };
    written
        .iter()
        .filter_map(|link| link.split(['|', '#']).next())
        .map(|link| link.trim().to_owned())
        .collect()
}
