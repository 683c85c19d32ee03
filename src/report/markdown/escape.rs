//! Untrusted text as Markdown that only ever shows text.
//!
//! Code spans and blocks are taken apart and written again with delimiters of our own, so that no
//! renderer can disagree with us about where one ends. Untrusted text never goes in a table, where
//! renderers do disagree.

use std::ops::Range;

use crate::context::markdown::verbatim_blocks;
use crate::report::inert::{self, plain, visible};

/// Paragraphs, with their code spans and code blocks kept.
pub fn prose(text: &str) -> String {
    let text = visible(text.trim());
    let lines: Vec<&str> = text.lines().collect();
    let line = |line: &&str| match line.trim().strip_prefix("- ") {
        Some(item) => format!("- {}", inline(item)),
        None => inline(line),
    };
    let (mut written, mut next) = (Vec::new(), 0);
    for fenced in verbatim_blocks(lines.iter().copied()).iter().filter(|it| !it.is_comment) {
        let Range { start, end } = fenced.lines;
        written.extend(lines[next..start].iter().map(line));
        let code = lines[start + 1..end - usize::from(fenced.is_closed)].join("\n");
        written.push(block(lines[start].trim().trim_matches(['`', '~']), &code));
        next = end;
    }
    written.extend(lines[next..].iter().map(line));
    written.join("\n")
}

/// One line of prose, with its code spans kept.
pub fn inline(text: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let text = visible(&text);
    let mut rest = text.as_ref();
    let mut written = String::new();
    if rest.starts_with(['#', '-', '+', '=', '/', ':']) {
        written.push('\\');
    }
    while let Some((before, inside, after)) = split_at_span(rest) {
        escape_into(&mut written, before);
        written += &code(inside.trim());
        rest = after;
    }
    escape_into(&mut written, rest);
    written
}

/// A path, a name or a command as a code span.
pub fn code(text: &str) -> String {
    let text = inert::name(text);
    let ticks = "`".repeat(longest_tick_run(&text) + 1);
    let pad = if text.is_empty() || text.contains('`') { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// A fenced block. It must begin a line, outside any list or quotation.
pub fn block(language: &str, text: &str) -> String {
    let is_name = language.len() <= 12 && language.chars().all(|c| c.is_ascii_alphanumeric());
    // Forges run or draw these instead of showing them.
    let is_active =
        ["suggestion", "mermaid", "math", "plantuml", "geojson", "topojson", "stl", "glql"]
            .contains(&language.to_ascii_lowercase().as_str());
    fence(if is_name && !is_active { language } else { "" }, &block_text(text))
}

/// A block that a forge offers to commit, unless it would have to be altered to be safe.
pub fn suggestion(header: &str, text: &str) -> Option<String> {
    (block_text(text) == text).then(|| fence(header, text))
}

fn fence(header: &str, text: &str) -> String {
    let ticks = "`".repeat(longest_tick_run(text).max(2) + 1);
    let end = if text.is_empty() { "" } else { "\n" };
    format!("{ticks}{header}\n{text}{end}{ticks}")
}

/// Older GitLabs lose track of long fences, so not even a fenced line may look like a quick action.
fn block_text(text: &str) -> String {
    let shift = |line: &str| match line.strip_prefix('/') {
        Some(rest) if rest.starts_with(char::is_alphabetic) => format!(" {line}"),
        _ => line.to_owned(),
    };
    plain(text).split('\n').map(shift).collect::<Vec<_>>().join("\n")
}

fn longest_tick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// The text before, in and after the first code span.
fn split_at_span(text: &str) -> Option<(&str, &str, &str)> {
    let run_from = |from: usize| {
        let start = from + text[from..].find('`')?;
        Some(start..text.len() - text[start..].trim_start_matches('`').len())
    };
    let mut runs = std::iter::successors(run_from(0), |run| run_from(run.end));
    let open = runs.next()?;
    let close = runs.find(|run| run.len() == open.len())?;
    Some((&text[..open.start], &text[open.end..close.start], &text[close.end..]))
}

fn escape_into(written: &mut String, text: &str) {
    for (at, character) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
        let in_word =
            || before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
        let after_www =
            || before.get(at.saturating_sub(3)..).is_some_and(|w| w.eq_ignore_ascii_case("www"));
        match character {
            '<' => *written += "&lt;",
            // Forges find mentions after they have undone backslashes.
            '@' => *written += "@&#8203;",
            '\\' | '`' | '*' | '[' | ']' | '>' | '|' | '~' | '$' | '&' => {
                written.extend(['\\', character]);
            }
            '_' if !in_word() => *written += "\\_",
            // A bare address becomes a link, and would swallow the backtick that opens a span.
            ':' if after.starts_with("//") => *written += "\\:",
            '.' if after_www() => *written += "\\.",
            _ => written.push(character),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_code_and_escapes_the_rest() {
        assert_eq!(
            inline("Call `f(<T>)`, not <b>a_b</b>"),
            r"Call `f(<T>)`, not &lt;b\>a_b&lt;/b\>"
        );
        assert_eq!(inline("![x](http://e.test) @all"), r"!\[x\](http\://e.test) @&#8203;all");
        assert_eq!(inline("an odd ` tick"), r"an odd \` tick");
        assert_eq!(prose("Wrong.\n  /merge\n::x\n- a"), "Wrong.\n\\/merge\n\\::x\n- a");
    }

    #[test]
    fn nothing_closes_a_span_or_a_block_early() {
        assert_eq!(code("a`b"), "`` a`b ``");
        assert_eq!(block("py", "```\n/merge\n// a"), "````py\n```\n /merge\n// a\n````");
        assert_eq!(prose("Try\n```mermaid\n<b>"), "Try\n```\n<b>\n```");
    }

    #[test]
    fn a_suggestion_is_exact_or_absent() {
        assert_eq!(suggestion("suggestion", "  a").unwrap(), "```suggestion\n  a\n```");
        assert_eq!(suggestion("suggestion", "").unwrap(), "```suggestion\n```");
        assert_eq!(suggestion("suggestion", "/merge"), None);
        assert_eq!(suggestion("suggestion", "a\u{202e}"), None);
    }
}
