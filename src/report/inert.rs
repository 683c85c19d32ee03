//! Makes text from a model or a repository inert: a terminal, a CI log or a page only shows it, and
//! never obeys it.

use std::borrow::Cow;
use std::fmt::Write;

use serde::Serialize;

/// CI runners obey these anywhere in a line of a job's log.
const LOG_COMMANDS: [&str; 2] = ["##[", "##vso["];

/// Text that is safe on a terminal and in a CI log. Newlines and tabs stay.
pub fn plain(text: &str) -> Cow<'_, str> {
    match visible(text) {
        Cow::Borrowed(text) => without_commands(text),
        Cow::Owned(text) => Cow::Owned(without_commands(&text).into_owned()),
    }
}

/// Prose on one line, such as a title.
pub fn one_line(text: &str) -> String {
    plain(&text.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned()
}

/// A path or another name on one line, with its odd characters spelled out.
pub fn name(text: &str) -> String {
    plain(&text.replace('\r', "\\r").replace('\n', "\\n").replace('\t', "\\t")).into_owned()
}

/// Spells out the characters that move the cursor, reorder text or hide it.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        match character {
            _ if !is_hidden(character) => shown.push(character),
            '\0'..='\x7f' => _ = write!(shown, "\\x{:02x}", u32::from(character)),
            _ => shown.extend(character.escape_unicode()),
        }
    }
    Cow::Owned(shown)
}

pub(super) fn is_hidden(character: char) -> bool {
    match character {
        '\n' | '\t' => false,
        // Direction controls, and the line and paragraph separators.
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            true
        }
        // Spaces of no width, and tags: text that a model reads and a person cannot see.
        '\u{200b}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}' => true,
        _ => character.is_control(),
    }
}

/// Puts a backslash into each workflow command. A runner trims a line before it looks for `::`.
pub(super) fn without_commands(text: &str) -> Cow<'_, str> {
    let is_command = |line: &str| line.trim_start().starts_with("::");
    if !text.lines().any(is_command) && !LOG_COMMANDS.iter().any(|start| text.contains(start)) {
        return Cow::Borrowed(text);
    }
    let defuse = |line: &str| {
        if is_command(line) { line.replacen("::", "\\::", 1) } else { line.to_owned() }
    };
    let text: String = text.split_inclusive('\n').map(defuse).collect();
    let escape = |text: String, start: &&str| text.replace(start, &start.replace('[', "\\["));
    Cow::Owned(LOG_COMMANDS.iter().fold(text, escape))
}

/// JSON that is safe to print or to put in a page, and still parses to the same values.
pub(super) fn json(value: &impl Serialize) -> String {
    // Only a map whose keys are not strings can fail, and no report has one.
    let text = serde_json::to_string_pretty(value).unwrap_or_default();
    let mut safe = String::with_capacity(text.len() + 1);
    for (at, character) in text.char_indices() {
        let starts_command = LOG_COMMANDS.iter().any(|start| text[at..].starts_with(start));
        if character == '<' || starts_command || is_hidden(character) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                _ = write!(safe, "\\u{unit:04x}");
            }
        } else {
            safe.push(character);
        }
    }
    safe + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spells_out_escapes_and_direction_controls() {
        assert_eq!(plain("a\x1b[2J\u{9b}\u{202e}\rb"), r"a\x1b[2J\u{9b}\u{202e}\x0db");
        assert_eq!(plain("a\r\n\tb é 日本 std::mem"), "a\n\tb é 日本 std::mem");
        assert_eq!(name("a\nb\tc"), r"a\nb\tc");
        assert_eq!(one_line(" a\n  b "), "a b");
    }

    #[test]
    fn breaks_workflow_commands_once() {
        let defused = plain("a\n  ::error::x\nb ##[group]y ##vso[task.complete]");
        assert_eq!(defused, "a\n  \\::error::x\nb ##\\[group]y ##vso\\[task.complete]");
        assert_eq!(plain(&defused), defused);
    }

    #[test]
    fn json_keeps_its_values() {
        let text = "<b> ###[error] \u{202e}\u{7f}\u{e0041}\x1b\\<";
        let printed = json(&text);
        assert!(printed.is_ascii() && !printed.contains('<') && !printed.contains("##["));
        assert_eq!(serde_json::from_str::<String>(&printed).unwrap(), text);
    }
}
