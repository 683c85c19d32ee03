//! Shows a Jupyter notebook as the source of its cells.
//!
//! Each line of the file becomes the source that it holds, or nothing. A JSON parser would lose
//! the line numbers, so the strings are found by a scan.

use std::collections::BTreeMap;

use crate::change::{FileChange, Hunk, Line, Side, extension};
use crate::privacy::mask_file;
use crate::source::diff;

/// Stands for a line break in a cell whose source is one string.
const LINE_BREAK: &str = " ⏎ ";

/// Returns whether the file is a notebook that could be read.
pub fn keep_cells(file: &mut FileChange) -> bool {
    if extension(&file.path) != "ipynb" {
        return false;
    }
    let [old, new] = [Side::Old, Side::New].map(|side| file.text(side).map(source_lines));
    if [&old, &new].iter().any(|side| matches!(side, Some(None))) || old.is_none() && new.is_none()
    {
        return false;
    }
    let [old, new] = [old.flatten(), new.flatten()];
    let [old_cells, new_cells] = [&old, &new].map(|side| side.clone().unwrap_or_default());
    // Outputs come and go between the cells, so the source alone is compared.
    let joined = |cells: &SourceLines| cells.values().flat_map(|line| [line, "\n"]).collect();
    let (old_source, new_source): (String, String) = (joined(&old_cells), joined(&new_cells));
    file.hunks = diff(&old_source, &new_source).into();
    let [old_numbers, new_numbers] = [&old_cells, &new_cells].map(|it| Vec::from_iter(it.keys()));
    let in_file = |numbers: &[&usize], nth: usize| match numbers.get(nth - 1) {
        Some(&&number) => number,
        None => numbers.last().map_or(1, |&&last| last + 1),
    };
    for line in file.lines_mut() {
        (line.old, line.new) = (in_file(&old_numbers, line.old), in_file(&new_numbers, line.new));
    }
    (file.old, file.new) = (old.map(|it| spread(&it).into()), new.map(|it| spread(&it).into()));
    // A hunk's lines are consecutive, so each cell gets hunks of its own.
    let is_next = |one: &Line, next: &Line| next.old <= one.old + 1 && next.new <= one.new + 1;
    let runs = file.hunks.iter().flat_map(|hunk| hunk.lines.chunk_by(is_next));
    file.hunks = runs.map(|run| Hunk { lines: run.to_vec() }).collect();
    file.notes.push(
        "a notebook, shown as the source of its cells; outputs and metadata are left out"
            .to_owned(),
    );
    // Without JSON's escapes, a password is easier to recognise.
    *file = mask_file(file.clone());
    true
}

/// By line number.
type SourceLines = BTreeMap<usize, String>;

/// `None` unless the text is a notebook of format 4, so that anything else is reviewed as it is.
fn source_lines(text: &str) -> Option<SourceLines> {
    let mut lines = SourceLines::new();
    // For each open bracket, the key that was last seen in it.
    let mut keys: Vec<&str> = Vec::new();
    let (mut rest, mut number, mut has_cells) = (text, 1, false);
    while let Some(at) = rest.find(['"', '{', '[', '}', ']', '\n']) {
        let mut length = 1;
        match rest.as_bytes()[at] {
            b'\n' => number += 1,
            b'{' | b'[' => keys.push(""),
            b'}' | b']' => drop(keys.pop()?),
            _ => {
                length = string_length(&rest[at..])?;
                let string = &rest[at..at + length];
                let is_key = rest[at + length..].trim_start().starts_with(':');
                let shown = match keys[..] {
                    _ if is_key => None,
                    ["cells", _, "source"] | ["cells", _, "source", _] => {
                        Some(serde_json::from_str::<String>(string).ok()?)
                    }
                    ["cells", _, "cell_type"] => {
                        Some(format!("# %% {}\n", string.trim_matches('"')))
                    }
                    _ => None,
                };
                if let Some(shown) = shown {
                    lines.entry(number).or_default().push_str(&shown);
                } else if is_key {
                    *keys.last_mut()? = string.trim_matches('"');
                    has_cells |= keys == ["cells"];
                }
            }
        }
        rest = &rest[at + length..];
    }
    for line in lines.values_mut() {
        *line = line.lines().collect::<Vec<_>>().join(LINE_BREAK).replace('\r', "");
    }
    (has_cells && keys.is_empty()).then_some(lines)
}

/// Of the JSON string at the start of `text`, with its quotes.
fn string_length(text: &str) -> Option<usize> {
    let (bytes, mut at) = (text.as_bytes(), 1);
    loop {
        at += memchr::memchr3(b'"', b'\\', b'\n', bytes.get(at..)?)?;
        match bytes[at] {
            b'"' => return Some(at + 1),
            b'\\' => at += 2,
            _ => return None,
        }
    }
}

/// A text with each line at its number, and empty lines between.
fn spread(lines: &SourceLines) -> String {
    let last = lines.keys().next_back().copied().unwrap_or(0);
    (1..=last).flat_map(|number| [lines.get(&number).map_or("", String::as_str), "\n"]).collect()
}
