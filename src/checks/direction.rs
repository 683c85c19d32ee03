//! Reports invisible characters that make code display in another order than it runs.

use super::Found;
use super::allow::ALLOW;
use crate::change::{FileChange, FileClass, LineKind};
use crate::finding::{Category, Finding, Severity};

pub(super) fn check(file: &FileChange) -> Option<Found> {
    // Translations into Arabic or Hebrew need these characters.
    let is_translation = |text: &str| {
        text.contains(is_right_to_left)
            && matches!(FileClass::of(&file.path), FileClass::Docs | FileClass::Data)
    };
    let mut lines =
        file.lines_of(LineKind::Added).filter(|line| !line.text.is_ascii()).filter_map(|line| {
            let control = line.text.chars().find(|c| is_control(*c))?;
            (!line.text.contains(ALLOW) && !is_translation(&line.text))
                .then_some((line.new, control))
        });
    let (line, control) = lines.next()?;
    let others = match lines.count() {
        0 => String::new(),
        1 => " One more added line has such a character.".into(),
        count => format!(" {count} more added lines have such characters."),
    };
    let finding = Finding {
        severity: Severity::Warning,
        category: Category::Security,
        title: "Invisible direction-control character".into(),
        problem: format!(
            "The line holds U+{:04X}, which reorders text on screen, so what people read may not \
             be what runs.{others}",
            u32::from(control)
        ),
        fix: "Delete the character, or write it as an escape sequence.".into(),
        ..Finding::default()
    };
    Some(Found { line, culprit: control.to_string(), finding })
}

/// Embeddings, overrides and isolates. The marks U+200E and U+200F cannot reorder a run of code.
fn is_control(c: char) -> bool {
    matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(path: &str, text: &str) -> Option<usize> {
        check(&FileChange::between(path, None, Some(text))).map(|found| found.line)
    }

    #[test]
    fn controls_are_reported_except_in_translations() {
        assert_eq!(line("a.js", "a();\nif (user) { /* \u{202e} } */\n"), Some(2));
        assert_eq!(line("a.js", "say('שלום\u{200f}');\n"), None);
        assert_eq!(line("a.js", "say('\u{2067}שלום');\n"), Some(1));
        assert_eq!(line("he.po", "msgstr \"\u{2067}שלום\u{2069}\"\n"), None);
    }
}
