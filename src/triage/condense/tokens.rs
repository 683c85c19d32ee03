//! Reduces each line of code to what it means, so that two layouts of it compare as equal.

use std::collections::BTreeMap;
use std::fmt::Write;

use tree_sitter::Node;

use crate::change::extension;
use crate::syntax::{self, Language};
use crate::word_set::WordSet;

/// In a node whose kind has one of these words, white space is part of the text.
const VERBATIM_KINDS: [&str; 8] =
    ["string", "char", "heredoc", "nowdoc", "regex", "subshell", "text", "comment"];
/// The kinds of list in which a comma after the last item means nothing. A tuple is not one.
static LIST_KINDS: WordSet = WordSet::new(
    "argument_list arguments array array_expression dictionary \
    field_initializer_list formal_parameters list named_imports object parameters set use_list",
);

/// For each line, its tokens and the nodes that start on it. `None` without a grammar.
pub fn token_keys(path: &str, text: &str) -> Option<Vec<String>> {
    use Language::{JavaScript, Python, Rust, Tsx, TypeScript};
    let is_json = extension(path) == "json";
    let language = if is_json { JavaScript } else { Language::of(path)? };
    let tree = syntax::parse_tree(language, text)?;
    let has_two_quotes = !is_json && matches!(language, JavaScript | Python | Tsx | TypeScript);
    let mut writer = KeyWriter {
        language,
        has_two_quotes,
        has_optional_commas: has_two_quotes || language == Rust,
        text,
        keys: vec![String::new(); text.lines().count()],
        done: 0,
        row: 0,
        open_brackets: 0,
    };
    let (mut cursor, mut parents, mut opened) = (tree.walk(), Vec::new(), String::new());
    let mut is_verbatim_kind = BTreeMap::new();
    loop {
        let node = cursor.node();
        let _ = write!(opened, "\0{}:{}:", parents.len(), node.kind_id());
        // What the grammar did not understand is compared as it stands.
        let is_verbatim = node.is_error()
            || *is_verbatim_kind
                .entry(node.kind_id())
                .or_insert_with(|| VERBATIM_KINDS.iter().any(|word| node.kind().contains(word)));
        if !is_verbatim && cursor.goto_first_child() {
            parents.push(node);
            continue;
        }
        writer.token(
            node,
            parents.last().map_or("", |it| it.kind()),
            &std::mem::take(&mut opened),
        )?;
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                writer.gap(text.len())?;
                return Some(writer.keys);
            }
            parents.pop();
        }
    }
}

struct KeyWriter<'a> {
    language: Language,
    /// `'a'` and `"a"` are the same string.
    has_two_quotes: bool,
    has_optional_commas: bool,
    text: &'a str,
    keys: Vec<String>,
    /// How far into `text` the keys reach, in bytes and in lines.
    done: usize,
    row: usize,
    open_brackets: isize,
}

impl KeyWriter<'_> {
    fn token(&mut self, node: Node, parent_kind: &str, opened: &str) -> Option<()> {
        self.gap(node.start_byte())?;
        let token = self.text.get(self.done..node.end_byte())?;
        self.done = node.end_byte();
        if token == "," && self.is_optional_comma(node.start_byte(), parent_kind) {
            return Some(());
        }
        self.push(opened);
        match token {
            "(" | "[" | "{" => self.open_brackets += 1,
            ")" | "]" | "}" => self.open_brackets -= 1,
            _ => {}
        }
        if self.has_two_quotes && node.kind() == "string" && has_only_outer_quotes(token) {
            self.push_lines(&token.replace('\'', "\""), false);
        } else {
            self.push_lines(token, node.kind().contains("comment"));
        }
        Some(())
    }

    fn is_optional_comma(&self, at: usize, parent_kind: &str) -> bool {
        let (before, after) = (self.text[..at].trim_end(), self.text[at + 1..].trim_start());
        // In JavaScript `[,]` has one item, and no comma may follow `...rest`.
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        self.has_optional_commas
            && after.starts_with([')', ']', '}'])
            && !before.ends_with([',', '(', '[', '{', '/'])
            && !before.trim_end_matches(is_word).ends_with("...")
            && LIST_KINDS.contains(parent_kind)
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

/// Such as `'a'` or `f'''a'''`, but not `'a"b'` or `'a\''`.
fn has_only_outer_quotes(string: &str) -> bool {
    let inside = string.trim_start_matches(char::is_alphabetic).trim_matches('\'');
    !inside.contains(['\'', '"']) && !inside.ends_with('\\')
}
