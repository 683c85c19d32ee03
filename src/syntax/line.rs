//! Judges a name by the line that it stands on: cheap, and good enough to choose what to parse.

use memchr::{memchr, memrchr};

use crate::word_set::WordSet;

/// Words that put a function, a type or a macro right after them.
static DEFINING: WordSet = WordSet::new(
    "class def define defmacro defmodule defp fn fun func function interface macro_rules module \
     object proc record sub trait type",
);
/// In C these also stand before a type that is only used.
const TAGS: &[&str] = &["enum", "struct", "union"];
const BINDING: &[&str] = &["const", "let", "local", "mut", "static", "val", "var"];
/// A line that has one of these before a name is a statement, not a declaration.
static STATEMENTS: WordSet = WordSet::new(
    "and assert await case defer delete do echo elif else for from go goto if import in is \
     match new not or package print puts raise return switch throw unless use using when while \
     with yield",
);

/// What a line appears to do with a name, from the weakest claim to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MentionShape {
    Uses,
    /// A field, a variable or a prototype.
    Declares,
    /// A function, a type, a macro or a top-level constant.
    Defines,
}

/// A name and the rest of its line.
#[derive(Clone, Copy)]
pub struct Mention<'a> {
    pub before: &'a str,
    pub after: &'a str,
}

impl<'a> Mention<'a> {
    /// The mention at bytes `start..end` of a text of one line or many.
    pub fn at(text: &'a str, start: usize, end: usize) -> Self {
        // Looking no further keeps the many mentions on a minified line cheap.
        const REACH: usize = 300;
        let before = &text[text.floor_char_boundary(start.saturating_sub(REACH))..start];
        let after = &text[end..text.floor_char_boundary(end + REACH)];
        let start = memrchr(b'\n', before.as_bytes()).map_or(0, |newline| newline + 1);
        let end = memchr(b'\n', after.as_bytes()).unwrap_or(after.len());
        Self { before: &before[start..], after: after[..end].trim_end() }
    }

    pub fn is_whole_word(self) -> bool {
        !self.before.bytes().next_back().is_some_and(is_word_byte)
            && !self.after.bytes().next().is_some_and(is_word_byte)
    }

    pub fn is_call(self) -> bool {
        ["(", " (", "!(", "?(", "?.(", "::<"].iter().any(|open| self.after.starts_with(open))
    }

    /// It is reached through a value, as in `a.name` or `a->name`.
    pub fn is_member(self) -> bool {
        self.before.ends_with("->") || (self.before.ends_with('.') && !self.before.ends_with(".."))
    }

    /// The word before the `.`, `->` or `::` that leads to it; empty after an expression.
    pub fn qualifier(self) -> Option<&'a str> {
        let owner = ["?.", ".", "->", "::"].iter().find_map(|s| self.before.strip_suffix(s))?;
        (!owner.ends_with('.')).then(|| last_word(owner))
    }

    pub fn is_assigned(self) -> bool {
        let after = self.after.trim_start();
        let operator = after.trim_start_matches(['+', '-', '*', '/', '|', '&', '^', ':', '?']);
        let assigns = operator.strip_prefix('=').is_some_and(|rest| !rest.starts_with(['=', '>']));
        assigns || after.starts_with("++") || after.starts_with("--")
    }

    pub fn shape(self) -> MentionShape {
        let lead = self.before.trim();
        let after = self.after.trim_start();
        let keyword =
            last_word(lead.strip_suffix("self.").unwrap_or(lead).trim_end_matches([' ', '!']));
        let at_margin = !self.before.starts_with([' ', '\t']);
        if is_comment(self.before) {
            MentionShape::Uses
        } else if DEFINING.contains(keyword)
            || (TAGS.contains(&keyword) && after.chars().next().is_none_or(|c| "{<(:".contains(c)))
            || (lead.starts_with("func (") && lead.ends_with(')') && after.starts_with(['(', '[']))
            || (lead == "}" && at_margin && after == ";")
            || self.is_assigned_a_function()
        {
            MentionShape::Defines
        } else if self.is_call() {
            self.shape_of_signature(at_margin)
        } else if BINDING.contains(&keyword) || self.is_declarator() {
            if at_margin && self.after.contains('=') {
                MentionShape::Defines
            } else {
                MentionShape::Declares
            }
        } else {
            MentionShape::Uses
        }
    }

    fn is_assigned_a_function(self) -> bool {
        let Some(value) = self.after.trim_start().strip_prefix(['=', ':']) else { return false };
        let value = value.trim_start().trim_start_matches("async ");
        value.starts_with("function") || (value.starts_with('(') && value.contains("=>"))
    }

    /// Tells `int name(…) {` from `int name(…);` and from a call.
    fn shape_of_signature(self, at_margin: bool) -> MentionShape {
        let is_statement = self.after.ends_with(';');
        if self.follows_a_type() || (at_margin && self.before.ends_with("::")) {
            return if is_statement { MentionShape::Declares } else { MentionShape::Defines };
        }
        let opens_body = self.after.ends_with('{')
            && self.after.matches('(').count() == self.after.matches(')').count();
        let is_bare_header = opens_body || (at_margin && !is_statement);
        if self.before.trim().is_empty() && is_bare_header {
            MentionShape::Defines
        } else {
            MentionShape::Uses
        }
    }

    /// `Type name;`, `name: Type`, `name Type`, `self.name = …` or `NAME = …`.
    fn is_declarator(self) -> bool {
        let after = self.after.trim_start();
        let is_typed = after.starts_with([':', '?']) && !after.starts_with("::") && after.len() > 2;
        match self.before.trim() {
            "" => {
                let type_follows = self.after.starts_with([' ', '\t'])
                    && after.starts_with(|c: char| c.is_alphabetic() || "*[".contains(c));
                is_typed || type_follows || self.is_assigned()
            }
            "self." | "this." | "@" => is_typed || after.starts_with("= "),
            lead if lead.starts_with("pub(") => is_typed,
            _ => self.follows_a_type() && after.starts_with([';', '=', ':', '[', '{']),
        }
    }

    pub(super) fn follows_a_type(self) -> bool {
        let lead = self.before.trim();
        let in_type = |byte: u8| is_word_byte(byte) || b" \t*&<>,[]?:.@$".contains(&byte);
        lead.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '@')
            && self.before.ends_with([' ', '\t', '*', '&', '$'])
            && lead.bytes().all(in_type)
            && !lead.ends_with([',', ':', '<'])
            && !["&&", "->", " >", " ?"].iter().any(|operator| lead.contains(operator))
            && !words(lead).any(|(_, word)| STATEMENTS.contains(word))
    }
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The words of a text, each with the byte at which it starts.
pub fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next = 0;
    text.as_bytes().split(|byte| !is_word_byte(*byte)).filter_map(move |word| {
        let start = next;
        next += word.len() + 1;
        (!word.is_empty()).then(|| (start, &text[start..start + word.len()]))
    })
}

/// The line holds nothing but a comment, as far as its start shows.
pub fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    let is_directive = || line.trim_start_matches(['#', ' ']).starts_with("define");
    ["//", "/*", "* ", "*/", "-- ", "<!--", ";;"].iter().any(|mark| line.starts_with(mark))
        || matches!(line.trim_end(), "*" | "#")
        || (["# ", "##", "#:"].iter().any(|mark| line.starts_with(mark)) && !is_directive())
}

pub fn is_import(line: &str) -> bool {
    let line = line.trim_start().trim_start_matches("pub ");
    ["import ", "from ", "use ", "using ", "#include", "require"]
        .iter()
        .any(|w| line.starts_with(w))
        || line.contains("= require(")
}

/// The width of a line's margin, or `None` for a blank line.
pub fn indent(line: &str) -> Option<usize> {
    let mut width = 0;
    for byte in line.bytes() {
        match byte {
            b'\t' => width += 4,
            b' ' | b'\r' | b'\n' | b'\x0c' => width += 1,
            _ => return Some(width),
        }
    }
    None
}

pub(super) fn last_word(text: &str) -> &str {
    &text[text.bytes().rposition(|byte| !is_word_byte(byte)).map_or(0, |last| last + 1)..]
}

#[cfg(test)]
mod tests {
    use super::MentionShape::{Declares, Defines, Uses};
    use super::*;

    fn mention(line: &str) -> Mention<'_> {
        let start = line.find("name").unwrap();
        Mention::at(line, start, start + 4)
    }

    #[test]
    fn a_line_tells_definitions_from_uses() {
        for (line, shape) in [
            ("pub async fn name<T>(a: T) {", Defines),
            ("  def self.name(a)", Defines),
            ("func (s *Server) name(a int) error {", Defines),
            ("static struct node *name(int a,", Defines),
            ("name(int a)", Defines),
            ("    public List<String> name(int a) {", Defines),
            ("void Pool::name() {", Defines),
            ("  name(a, b) {", Defines),
            ("export const name = async (a) => {", Defines),
            ("#  define name 4", Defines),
            ("struct name {", Defines),
            ("name = 4", Defines),
            ("int name(int a);", Declares),
            ("    private final Queue<Task> name = newQueue();", Declares),
            ("    pub name: Option<u8>,", Declares),
            ("\tname string `json:\"n\"`", Declares),
            ("        self.name = 1", Declares),
            ("  struct name *next;", Uses),
            ("    return name(a);", Uses),
            ("    x = name(a)", Uses),
            ("  name(a, function () {", Uses),
            ("    if name(a) {", Uses),
            ("// function name does it", Uses),
        ] {
            assert_eq!(mention(line).shape(), shape, "{line}");
        }
    }

    #[test]
    fn a_line_tells_how_a_name_is_reached() {
        assert_eq!(mention("a.pool->name(1)").qualifier(), Some("pool"));
        assert_eq!(mention("pool().name").qualifier(), Some(""));
        assert_eq!(mention("[...name]").qualifier(), None);
        assert!(mention("a.name |= 1").is_assigned());
        assert!(!mention("a.name == 1").is_assigned());
        assert!(!mention("rename(a)").is_whole_word());
    }
}
