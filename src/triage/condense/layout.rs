//! States a change of line endings, or a reformatting, instead of showing it line by line.

use std::borrow::Cow;
use std::fmt::Write;

use tree_sitter::Node;

use super::{is_changed, rewrite_texts};
use crate::change::{Edit, FileChange, Hunk, LineKind, Side, extension};
use crate::source::diff_by_keys;
use crate::syntax::Language;

/// Parsing takes about a second for each megabyte.
const MAX_PARSED_BYTES: usize = 1 << 20;
/// Beside real edits, fewer reformatted lines than this are cheaper to show than to explain.
const MIN_HIDDEN_LINES: usize = 20;
/// In a node whose kind has one of these words, white space is part of the text.
const VERBATIM_KINDS: [&str; 8] =
    ["string", "char", "heredoc", "nowdoc", "regex", "subshell", "text", "comment"];

pub fn state_line_endings(file: &mut FileChange) {
    let Some(new) = file.new.clone() else { return };
    let old = file.old.clone().unwrap_or_default();
    let (from, to) = (endings_of(&old), endings_of(&new));
    let is_script = new.starts_with("#!") || matches!(extension(&file.path), "sh" | "bash" | "zsh");
    let breaks_script = is_script && to != "LF" && to != from;
    if file.edit == Edit::Modified && (from != to || to == MIXED || old.lines().eq(new.lines())) {
        let keys = |text: &str| text.lines().map(|line| format!("{line}\r")).collect();
        let mut keys: [Vec<String>; 2] = [keys(&old), keys(&new)];
        // One line stays in the diff, for a finding to point at.
        let first = file.lines_of(LineKind::Added).next().map(|line| line.new - 1);
        if breaks_script && let Some(key) = first.and_then(|index| keys[1].get_mut(index)) {
            key.push('+');
        }
        let hunks = compare(file, keys);
        if changed_lines(&hunks) < changed_lines(&file.hunks) || breaks_script {
            file.hunks = hunks;
            let what = if from == to {
                "some lines changed only in their line ending or encoding".to_owned()
            } else {
                format!("line endings changed from {from} to {to}")
            };
            file.notes.push(format!("{}: {what}; such lines are not shown as changed", file.path));
        }
    }
    if breaks_script {
        file.notes.push(format!(
            "{} is a script and now has CRLF line endings; a shell or a #! line takes the CR for \
             part of the command",
            file.path
        ));
    }
}

const MIXED: &str = "a mix of LF and CRLF";

fn endings_of(text: &str) -> &'static str {
    match memchr::memmem::find_iter(text.as_bytes(), "\r\n").count() {
        0 => "LF",
        all if all == memchr::memchr_iter(b'\n', text.as_bytes()).count() => "CRLF",
        _ => MIXED,
    }
}

/// Only where a grammar shows that the tokens and the syntax tree are the same.
pub fn state_reformatting(file: &mut FileChange) {
    let is_json = extension(&file.path) == "json";
    let language = if is_json { Some(Language::JavaScript) } else { Language::of(&file.path) };
    let (Some(language), Some(old), Some(new)) = (language, &file.old, &file.new) else { return };
    if !may_be_reformatted(file) || old.len().max(new.len()) > MAX_PARSED_BYTES {
        return;
    }
    let Some(keys) = token_keys(language, old).zip(token_keys(language, new)) else { return };
    let hunks = compare(file, keys.into());
    let left = changed_lines(&hunks);
    let hidden = changed_lines(&file.hunks).saturating_sub(left);
    if left == 0 || hidden >= MIN_HIDDEN_LINES.max(left) {
        file.hunks = hunks;
        file.notes.push(
            "reformatted: lines that differ only in white space that the language ignores are not \
             shown as changed"
                .to_owned(),
        );
        rewrite_texts(file, |line| Cow::Borrowed(line));
    }
}

/// Spares most files the parsing: a reformatting removes about as much as it adds.
fn may_be_reformatted(file: &FileChange) -> bool {
    let [removed, added] = [LineKind::Removed, LineKind::Added].map(|kind| {
        let bytes = file.lines_of(kind).flat_map(|line| line.text.bytes());
        bytes.filter(|byte| !byte.is_ascii_whitespace()).count()
    });
    match changed_lines(&file.hunks) {
        0 => false,
        1..MIN_HIDDEN_LINES => removed == added,
        _ => removed.abs_diff(added) <= removed / 2,
    }
}

fn changed_lines(hunks: &[Hunk]) -> usize {
    hunks.iter().flat_map(|hunk| &hunk.lines).filter(|line| is_changed(line)).count()
}

/// The file's diff when lines are compared by their old and new `keys`.
fn compare(file: &FileChange, mut keys: [Vec<String>; 2]) -> Vec<Hunk> {
    // Two lines that read the same may differ under a mask, or in bytes that did not decode.
    for line in file.lines_of(LineKind::Added) {
        let is_opaque = line.text.contains("[masked:") || line.text.contains('\u{fffd}');
        if is_opaque && let Some(key) = keys[1].get_mut(line.new - 1) {
            key.push('+');
        }
    }
    let [old, new] = [Side::Old, Side::New].map(|side| file.text(side).unwrap_or_default());
    diff_by_keys(old, new, &keys[0], &keys[1])
}

/// For each line, its tokens and the nodes that start on it, without the white space between.
fn token_keys(language: Language, text: &str) -> Option<Vec<String>> {
    let tree = parse_tree(language, text)?;
    let keys = vec![String::new(); text.lines().count()];
    let mut writer = KeyWriter { language, text, keys, done: 0, row: 0, open_brackets: 0 };
    let (mut cursor, mut depth, mut opened) = (tree.walk(), 0, String::new());
    loop {
        let node = cursor.node();
        let _ = write!(opened, "\0{depth}:{}:", node.kind_id());
        // What the grammar did not understand is compared as it stands.
        let is_verbatim =
            node.is_error() || VERBATIM_KINDS.iter().any(|word| node.kind().contains(word));
        if !is_verbatim && cursor.goto_first_child() {
            depth += 1;
            continue;
        }
        writer.token(node, &std::mem::take(&mut opened))?;
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                writer.gap(text.len())?;
                return Some(writer.keys);
            }
            depth -= 1;
        }
    }
}

struct KeyWriter<'a> {
    language: Language,
    text: &'a str,
    keys: Vec<String>,
    /// How far into `text` the keys reach, in bytes and in lines.
    done: usize,
    row: usize,
    open_brackets: isize,
}

impl KeyWriter<'_> {
    fn token(&mut self, node: Node, opened: &str) -> Option<()> {
        self.gap(node.start_byte())?;
        self.push(opened);
        let token = self.text.get(self.done..node.end_byte())?;
        self.done = node.end_byte();
        match token {
            "(" | "[" | "{" => self.open_brackets += 1,
            ")" | "]" | "}" => self.open_brackets -= 1,
            _ => {}
        }
        self.push_lines(token, node.kind().contains("comment"));
        Some(())
    }

    /// What lies between the last token and the byte `end`.
    fn gap(&mut self, end: usize) -> Option<()> {
        let gap = self.text.get(self.done..end)?;
        let starts_line = self.done == 0 || gap.contains('\n');
        self.done = end;
        if !gap.trim_ascii().is_empty() {
            self.push_lines(gap, false);
            return Some(());
        }
        self.row += gap.matches('\n').count();
        // Their grammars accept line breaks and indentation that the languages themselves do not.
        match self.language {
            _ if !starts_line || end == self.text.len() => {}
            Language::Python if self.open_brackets == 0 => {
                self.push(&format!("\0{}\0", gap.rsplit('\n').next().unwrap_or(gap)));
            }
            Language::Go | Language::Ruby => self.push("\0\0"),
            _ => {}
        }
        Some(())
    }

    fn push_lines(&mut self, text: &str, may_be_indented: bool) {
        for (index, line) in text.split('\n').enumerate() {
            if index > 0 {
                self.push("\r");
                self.row += 1;
            }
            self.push(if may_be_indented {
                line.trim_ascii()
            } else {
                line.trim_end_matches('\r')
            });
        }
    }

    fn push(&mut self, text: &str) {
        let row = self.row.min(self.keys.len().saturating_sub(1));
        if let Some(key) = self.keys.get_mut(row) {
            key.push_str(text);
        }
    }
}

fn parse_tree(language: Language, text: &str) -> Option<tree_sitter::Tree> {
    let grammar = match language {
        Language::C => tree_sitter_c::LANGUAGE,
        Language::Go => tree_sitter_go::LANGUAGE,
        Language::JavaScript => tree_sitter_javascript::LANGUAGE,
        Language::Php => tree_sitter_php::LANGUAGE_PHP,
        Language::Python => tree_sitter_python::LANGUAGE,
        Language::Ruby => tree_sitter_ruby::LANGUAGE,
        Language::Rust => tree_sitter_rust::LANGUAGE,
        _ => return None,
    };
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&grammar.into()).ok()?;
    parser.parse(text, None)
}
