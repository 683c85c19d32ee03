//! An outline from keywords and indentation, for text that no grammar reads.

use super::focus::{awaited_closer, is_label};
use super::line::last_word;
use super::{
    Definition, DefinitionKind, Mention, MentionShape, Name, Outline, indent, is_comment,
    is_keyword, words,
};

/// A longer line is minified or data.
const MAX_LINE_BYTES: usize = 1_000;
/// Few functions are longer, and each use of a name may look this far up.
pub const MAX_LINES_UP: usize = 200;
const TYPES: &[&str] =
    &["class", "enum", "interface", "module", "object", "record", "struct", "trait", "type"];

pub fn outline(lines: &[&str]) -> Outline {
    Outline { definitions: definitions(lines), names: names(lines), ..Outline::default() }
}

pub fn definitions(lines: &[&str]) -> Vec<Definition> {
    let mut found: Vec<Definition> = Vec::new();
    let mut function_end = 0;
    for (number, line) in code_lines(lines) {
        // In a function, a guess is more often a statement than a definition.
        if number <= function_end {
            continue;
        }
        let candidates = words(line).take(12).filter(|(_, word)| !is_keyword(word));
        let strongest = candidates
            .map(|(at, word)| (word, Mention::at(line, at, at + word.len())))
            .map(|(word, mention)| (mention.shape(), word, mention))
            .filter(|(shape, ..)| *shape != MentionShape::Uses)
            .min_by_key(|(shape, ..)| std::cmp::Reverse(*shape));
        let Some((shape, name, mention)) = strongest else { continue };
        let end = end_of_block(lines, number);
        let kind = if TYPES.contains(&last_word(mention.before.trim_end())) {
            DefinitionKind::Type
        } else if shape == MentionShape::Defines && (!mention.is_assigned() || line.contains("=>"))
        {
            function_end = end;
            DefinitionKind::Function
        } else {
            DefinitionKind::Value
        };
        found.push(Definition { name: name.to_owned(), kind, start: number, line: number, end });
    }
    found
}

fn names(lines: &[&str]) -> Vec<Name> {
    let mut names = Vec::new();
    for (number, line) in code_lines(lines) {
        let comment = [" //", " # ", " /*"].iter().filter_map(|mark| line.find(mark)).min();
        let code = &line[..comment.unwrap_or(line.len())];
        let (mut quotes, mut counted) = (0, 0);
        for (start, word) in words(code) {
            quotes += code[counted..start].matches('"').count();
            counted = start;
            if quotes % 2 == 0 || code[..start].ends_with(['$', '{', '(']) {
                names.push(Name { line: number, bytes: start..start + word.len() });
            }
        }
    }
    names
}

/// The numbered lines that are not blank, comments or the inside of a long string.
fn code_lines<'a>(lines: &[&'a str]) -> impl Iterator<Item = (usize, &'a str)> {
    let mut closer = None;
    (1..).zip(lines.iter().copied()).filter(move |(_, line)| {
        let was_inside = closer.is_some();
        closer = awaited_closer(line.trim(), closer);
        let is_prose = was_inside || is_comment(line) || line.trim_start().starts_with("\"\"\"");
        !is_prose && !line.is_empty() && line.len() <= MAX_LINE_BYTES
    })
}

/// The first line of the function that holds line `number`, if it is not far above.
pub fn enclosing_header<'a>(line_at: impl Fn(usize) -> &'a str, number: usize) -> Option<usize> {
    let mut margin = usize::MAX;
    (number.saturating_sub(MAX_LINES_UP).max(1)..=number).rev().find(|&above| {
        let line = line_at(above);
        let code = line.trim_start();
        let opens_nothing =
            code.starts_with([')', '{', '#', '/', '*']) || code == "where" || is_label(code);
        let Some(width) = indent(line).filter(|it| *it < margin && !opens_nothing) else {
            return false;
        };
        margin = width;
        let mut names = words(line).take(12).filter(|(_, word)| !is_keyword(word));
        names.any(|(start, word)| {
            let at = Mention::at(line, start, start + word.len());
            at.after.starts_with(['(', '<']) && at.shape() == MentionShape::Defines
        })
    })
}

/// The last line of what begins on line `header`.
pub fn end_of_block(lines: &[&str], header: usize) -> usize {
    let margin = indent(lines[header - 1]).unwrap_or(0);
    let mut end = header;
    for (number, line) in (header + 1..).zip(&lines[header..]) {
        let Some(width) = indent(line) else { continue };
        let text = line.trim();
        let continues = text.starts_with(['{', ')']) || matches!(text, "where" | "begin" | "do");
        if width > margin || (width == margin && continues) {
            end = number;
        } else if width == margin && (text.starts_with(['}', ']']) || last_word(text) == "end") {
            return number;
        } else if end == header || !(text.starts_with('#') || is_label(text) || is_comment(text)) {
            break;
        }
    }
    end
}
