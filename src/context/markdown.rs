//! Reads Markdown line by line, as loosely as people type it.
//!
//! `pulldown-cmark` says where code and comments begin and end. Headings and items are read here,
//! because CommonMark would silently take `##Task`, `-[] a` and `• a` for prose.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

/// Fenced code or a comment.
pub struct VerbatimBlock {
    /// Indexes of lines, with those that open and close it.
    pub lines: Range<usize>,
    pub is_comment: bool,
    pub is_closed: bool,
}

/// Finds them whatever their indentation. People paste code under an item without indenting it,
/// where CommonMark would end the block and take its closing fence for an opening one.
pub fn verbatim_blocks<'a>(lines: impl IntoIterator<Item = &'a str>) -> Vec<VerbatimBlock> {
    let (mut flat, mut starts) = (String::new(), Vec::new());
    // Only a block that is never closed reaches the extra line.
    for line in lines.into_iter().map(str::trim).chain([""]) {
        starts.push(flat.len());
        let is_struck = line.starts_with('~') && line.trim_start_matches('~').contains(['~', '`']);
        let may_open = ["```", "~~~", "<!--"].iter().any(|mark| line.starts_with(mark));
        let lead = if may_open && !is_struck { "" } else { "text " };
        flat.extend([lead, &line.replace('\r', " "), "\n"]);
    }
    let line_at = |offset| starts.partition_point(|start| *start < offset);
    let blocks = Parser::new(&flat).into_offset_iter().filter_map(|(event, bytes)| {
        let Event::Start(tag @ (Tag::CodeBlock(_) | Tag::HtmlBlock)) = event else { return None };
        let end = line_at(bytes.end);
        Some(VerbatimBlock {
            lines: line_at(bytes.start)..end.min(starts.len() - 1),
            is_comment: tag == Tag::HtmlBlock,
            is_closed: end < starts.len(),
        })
    });
    blocks.collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line<'a> {
    /// From 1.
    pub number: usize,
    pub kind: BlockKind,
    /// Trimmed, and without the marks that give it its kind.
    pub text: &'a str,
    /// The line as it is written.
    pub raw: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    Blank,
    Text,
    Heading(usize),
    Item {
        indent: usize,
        numbered: bool,
        ticked: Option<bool>,
    },
    /// Fenced code, a comment, front matter or a rule: it says nothing, and ends a paragraph.
    Inert,
}

pub fn lines(text: &str) -> Vec<Line<'_>> {
    let front_lines = front_matter(text).map_or(0, |(_, lines)| lines);
    let bare =
        |raw| str::trim_start_matches(raw, |c: char| c == '>' || c.is_whitespace()).trim_end();
    let line = |(number, raw)| {
        let (kind, text) =
            if number <= front_lines { (BlockKind::Inert, "") } else { classify(raw, bare(raw)) };
        Line { number, kind, text, raw }
    };
    let mut lines: Vec<Line> = (1..).zip(text.lines()).map(line).collect();
    for block in verbatim_blocks(lines.iter().map(|line| line.text)) {
        lines[block.lines].iter_mut().for_each(|line| line.kind = BlockKind::Inert);
    }
    for below in 1..lines.len() {
        let underline = bare(lines[below].raw);
        if lines[below - 1].kind == BlockKind::Text && is_run_of(underline, &['=', '-']) {
            lines[below - 1].kind =
                BlockKind::Heading(if underline.starts_with('=') { 1 } else { 2 });
        }
    }
    lines
}

/// The YAML between two lines of `---` at the top, with its lines where they are in the file, and
/// the number of the closing line.
pub fn front_matter(text: &str) -> Option<(String, usize)> {
    let blank = text.lines().take_while(|line| line.trim().is_empty()).count();
    let mut lines = text.lines().skip(blank);
    lines.next().filter(|line| line.trim() == "---")?;
    let length = lines.clone().position(|line| line.trim_end() == "---")?;
    let yaml: Vec<&str> = lines.take(length).collect();
    let first = yaml.iter().find(|line| !line.trim().is_empty());
    // Text between two rules is not front matter.
    let starts_with_key =
        first.is_none_or(|line| line.contains(':') && !line.starts_with(['*', '#']));
    starts_with_key.then(|| ("\n".repeat(blank + 1) + &yaml.join("\n"), blank + length + 2))
}

/// What follows `label` at the start of `text`, in any letter case, with any emphasis, and with
/// the colon inside or outside of it.
pub fn after_label<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    let mut rest = text.trim_start_matches(['*', '_']);
    let emphasis = &text[..text.len() - rest.len()];
    for word in label.split(' ') {
        let (start, after) = rest.trim_start().split_at_checked(word.len())?;
        if !start.eq_ignore_ascii_case(word) {
            return None;
        }
        rest = after;
    }
    let closed = if emphasis.is_empty() { None } else { rest.trim_start().strip_prefix(emphasis) };
    let rest = match (closed, rest.trim_start().strip_prefix(':')) {
        (Some(closed), _) => closed.trim_start().strip_prefix(':').unwrap_or(closed),
        (None, Some(rest)) => {
            let rest = rest.trim();
            rest.strip_prefix(emphasis).or(rest.strip_suffix(emphasis)).unwrap_or(rest)
        }
        (None, None) => return None,
    };
    Some(rest.trim())
}

fn classify<'a>(raw: &str, bare: &'a str) -> (BlockKind, &'a str) {
    let after_hashes = bare.trim_start_matches('#');
    let level = bare.len() - after_hashes.len();
    if bare.is_empty() {
        (BlockKind::Blank, bare)
    } else if is_run_of(bare, &['-', '=', '*', '_']) {
        (BlockKind::Inert, bare)
    } else if (1..=6).contains(&level)
        && (level > 1 || after_hashes.starts_with(char::is_whitespace))
    {
        let open = after_hashes.trim_end_matches('#');
        (BlockKind::Heading(level), if open.ends_with(' ') { open } else { after_hashes }.trim())
    } else if let Some((numbered, rest)) = after_bullet(bare) {
        let margin = raw.chars().take_while(|c| c.is_whitespace());
        let indent = margin.map(|c| if c == '\t' { 4 } else { 1 }).sum();
        let (ticked, text) = after_box(rest);
        (BlockKind::Item { indent, numbered, ticked }, text)
    } else {
        (BlockKind::Text, bare)
    }
}

fn is_run_of(text: &str, marks: &[char]) -> bool {
    text.len() >= 3 && marks.iter().any(|&mark| text.chars().all(|c| c == mark))
}

fn after_bullet(text: &str) -> Option<(bool, &str)> {
    let after_digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let numbered = after_digits.len() < text.len();
    let marks: &[char] = if numbered { &['.', ')'] } else { &['-', '*', '+', '•', '–'] };
    let rest = after_digits.strip_prefix(marks)?;
    let is_set_off = rest.is_empty() || rest.starts_with(char::is_whitespace);
    (is_set_off || after_box(rest).0.is_some()).then(|| (numbered, rest.trim_start()))
}

/// Any mark but a tick, such as Obsidian's `[/]`, leaves the box open.
fn after_box(text: &str) -> (Option<bool>, &str) {
    let boxed = text.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    match boxed {
        Some((mark, rest))
            if mark.trim().chars().count() <= 1
                && !rest.starts_with(|c: char| !c.is_whitespace()) =>
        {
            (Some(matches!(mark.trim(), "x" | "X" | "✓" | "✔")), rest.trim_start())
        }
        _ => (None, text),
    }
}

#[cfg(test)]
pub mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Scraps of the forms that the parsers look for, in any order.
    pub fn scraps() -> impl Strategy<Value = String> {
        let scraps = "\n|\n|\n|\r\n| |\t|- |* |1. |# |### |> |```|~~~|<!--|-->|---|[ ]|[X]|[|]|**|:|`|\\|é|\
            \u{a0}|**Submit gate:**|Applies to:|Task 1|a/|*.rs|{|, ";
        let scrap = proptest::sample::select(scraps.split('|').collect::<Vec<_>>());
        proptest::collection::vec(scrap, 0..60).prop_map(|scraps| scraps.concat())
    }

    fn spoken(text: &str) -> Vec<&str> {
        let lines = lines(text).into_iter();
        lines
            .filter(|line| !matches!(line.kind, BlockKind::Inert | BlockKind::Blank))
            .map(|l| l.text)
            .collect()
    }

    #[test]
    fn code_comments_and_front_matter_say_nothing() {
        let text = "---\ntitle: x\n---\na\n````md\n```\nb\n```\n````\n<!--\nc\n-->\n- ~~~\n  d\n  ~~~\n```e```";
        assert_eq!(spoken(text), ["a", "```e```"]);
    }

    #[test]
    fn headings_and_items_lose_their_marks() {
        let item = |indent, numbered, ticked| BlockKind::Item { indent, numbered, ticked };
        for (text, kind, bare) in [
            ("## Port to C# ##", BlockKind::Heading(2), "Port to C#"),
            ("Goal\n====", BlockKind::Heading(1), "Goal"),
            ("#12 is fixed", BlockKind::Text, "#12 is fixed"),
            ("*.atlas", BlockKind::Text, "*.atlas"),
            ("\t* [X] done", item(4, false, Some(true)), "done"),
            ("-[] open", item(0, false, Some(false)), "open"),
            ("2) [a](link)", item(0, true, None), "[a](link)"),
        ] {
            assert_eq!((lines(text)[0].kind, lines(text)[0].text), (kind, bare), "{text}");
        }
    }

    #[test]
    fn a_label_takes_any_emphasis() {
        for text in [
            "**Applies to:** *.a",
            "__applies TO__: *.a",
            "Applies  to : *.a",
            "**Applies to: *.a**",
        ] {
            assert_eq!(after_label(text, "applies to"), Some("*.a"), "{text}");
        }
        assert_eq!(after_label("Applies to everyone: yes", "applies to"), None);
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn every_line_is_accounted_for(text in scraps()) {
            let raw: Vec<&str> = lines(&text).iter().map(|line| line.raw).collect();
            prop_assert_eq!(raw, text.lines().collect::<Vec<_>>());
        }
    }
}
