//! Blanks the parts of a file that nobody asked about, keeping line numbers and valid syntax.
//!
//! Parsing costs a hundred times more than reading, and most questions concern one function. A
//! file is cut into paragraphs at blank lines between its outermost definitions, and a class into
//! those between its members. A file laid out in another way is one paragraph, and is kept whole.

use std::ops::Range;

use super::{Language, indent, is_comment, words};

/// Below this, cutting saves less than a mistake could lose.
const SMALL_LINES: usize = 40;
const MAX_DEPTH: usize = 6;
const CONTAINERS: &[&str] = &["class", "impl", "interface", "mod", "module", "namespace", "trait"];

struct Focus<'a, 'text> {
    lines: &'a [&'text str],
    /// Indexes of lines, sorted.
    wanted: Vec<usize>,
    has_braces: bool,
    kept: Vec<&'text str>,
}

pub fn focus<'text>(
    language: Option<Language>,
    lines: &[&'text str],
    wanted: &[usize],
) -> Vec<&'text str> {
    let mut wanted: Vec<usize> = wanted.iter().map(|line| line.saturating_sub(1)).collect();
    wanted.sort_unstable();
    let has_braces = !matches!(language, Some(Language::Python | Language::Ruby));
    let mut focus = Focus { lines, wanted, has_braces, kept: vec![""; lines.len()] };
    focus.keep_wanted(0..lines.len(), 0, 0);
    match language {
        Some(Language::C | Language::Cpp | Language::CSharp) => {
            // A branch of `#if` rarely ends where a statement or a paragraph does.
            focus.kept.iter_mut().filter(|line| is_conditional(line)).for_each(|line| *line = "");
        }
        Some(Language::Php) => {
            if let Some(tag) = lines.iter().position(|line| line.trim() == "<?php") {
                focus.keep(tag..tag + 1);
            } else {
                focus.keep(0..lines.len());
            }
        }
        _ => {}
    }
    focus.kept
}

impl Focus<'_, '_> {
    fn keep(&mut self, range: Range<usize>) {
        self.kept[range.clone()].copy_from_slice(&self.lines[range]);
    }

    fn is_wanted(&self, range: &Range<usize>) -> bool {
        let next = self.wanted.partition_point(|line| *line < range.start);
        self.wanted.get(next).is_some_and(|line| range.contains(line))
    }

    fn keep_wanted(&mut self, range: Range<usize>, margin: usize, depth: usize) {
        if range.len() <= SMALL_LINES || depth > MAX_DEPTH {
            return self.keep(range);
        }
        let paragraphs = self.paragraphs(range, margin);
        // Without braces, a class reaches only as far as its last member.
        let last = if depth > 0 && !self.has_braces { paragraphs.last().cloned() } else { None };
        for paragraph in paragraphs {
            if !self.is_wanted(&paragraph) && Some(&paragraph) != last.as_ref() {
                continue;
            }
            match self.members(&paragraph, margin) {
                Some((members, inner)) => {
                    self.keep(paragraph.start..members.start);
                    self.keep(members.end..paragraph.end);
                    self.keep_wanted(members, inner, depth + 1);
                }
                None => self.keep(paragraph),
            }
        }
    }

    fn paragraphs(&self, range: Range<usize>, margin: usize) -> Vec<Range<usize>> {
        let mut starts = vec![range.start];
        let (mut in_block, mut after_blank) = (false, false);
        let mut closer: Option<&str> = None;
        for index in range.clone() {
            let Some(width) = indent(self.lines[index]) else {
                after_blank = true;
                continue;
            };
            let text = self.lines[index].trim();
            if closer.is_none() {
                let closes = text.starts_with(['}', ')', ']']);
                let may_start = after_blank && !in_block && !closes && !text.starts_with('{');
                if may_start && width == margin && self.stays_at(index, margin) && text != "end" {
                    starts.push(index);
                }
                in_block &= !(closes && width == margin);
                // The members of a C++ namespace stand at its own margin.
                let is_flat = text.starts_with("namespace") || text.starts_with("extern");
                in_block |= self.has_braces && text.ends_with('{') && !is_flat && !is_comment(text);
            }
            closer = awaited_closer(text, closer);
            after_blank = false;
        }
        let ends = starts.iter().skip(1).copied().chain([range.end]);
        starts.iter().zip(ends).map(|(start, end)| *start..end).collect()
    }

    /// A comment or a directive at the margin may still be in the middle of a function.
    fn stays_at(&self, index: usize, margin: usize) -> bool {
        let code = self.lines[index..].iter().take(20).filter(|line| !line.starts_with('#'));
        code.filter_map(|line| indent(line)).next().is_none_or(|width| width <= margin)
    }

    /// The lines inside the class or module that a paragraph is, and their margin.
    fn members(&self, paragraph: &Range<usize>, margin: usize) -> Option<(Range<usize>, usize)> {
        let at_margin = |index: &usize| indent(self.lines[*index]) == Some(margin);
        let text = |index: usize| self.lines[index].trim();
        let header =
            paragraph.clone().filter(at_margin).find(|index| is_container(text(*index)))?;
        let opener = (header..paragraph.end).take(8).find(|i| text(*i).ends_with(['{', ':']));
        let is_closer = |index: &usize| text(*index).starts_with('}') || text(*index) == "end";
        let closer = (header + 1..paragraph.end).filter(at_margin).rfind(is_closer);
        let members = opener.unwrap_or(header) + 1..closer.unwrap_or(paragraph.end);
        let is_member = |index: &usize| !text(*index).starts_with('#') && !is_label(text(*index));
        let inner =
            members.clone().filter(is_member).find_map(|index| indent(self.lines[index]))?;
        (inner > margin).then_some((members, inner))
    }
}

fn is_container(line: &str) -> bool {
    let is_function = |word: &&str| matches!(*word, "def" | "fn" | "func" | "function");
    let mut leading = words(line).map(|(_, word)| word).take(6).take_while(|w| !is_function(w));
    !is_comment(line) && !line.ends_with(';') && leading.any(|word| CONTAINERS.contains(&word))
}

pub fn is_label(text: &str) -> bool {
    text.trim().strip_suffix(':').is_some_and(|label| label.bytes().all(super::is_word_byte))
}

fn is_conditional(line: &str) -> bool {
    let directive = line.trim_start().strip_prefix('#').map(str::trim_start);
    directive.is_some_and(|name| ["if", "el", "endif"].iter().any(|start| name.starts_with(start)))
}

/// What will end the comment or long string that is open after this line, if one is.
pub fn awaited_closer<'a>(text: &str, before: Option<&'a str>) -> Option<&'a str> {
    let toggles = |quotes: &&str| text.matches(*quotes).count() % 2 == 1;
    match before {
        Some("*/") if text.contains("*/") => None,
        Some("*/") => before,
        Some(_) => before.filter(|quotes| !toggles(quotes)),
        None if text.starts_with("/*") => (!text.contains("*/")).then_some("*/"),
        None if memchr::memchr2(b'"', b'\'', text.as_bytes()).is_none() => None,
        None => ["\"\"\"", "'''"].into_iter().find(toggles),
    }
}
