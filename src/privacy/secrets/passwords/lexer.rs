//! Splits text of any language into words, literals and the few signs that tie them together.
//!
//! It knows no grammar, and a literal ends on its own line, so a stray quote spoils one line at most.

use std::ops::Range;

use crate::privacy::secrets::MASKED;

/// How far the end of anything without quotes is looked for. It bounds the work at each name.
pub const LONGEST_VALUE: usize = 512;

const SIGNS: [(&str, Lexeme); 19] = [
    ("===", Lexeme::Compare),
    ("!==", Lexeme::Compare),
    ("||=", Lexeme::Assign),
    ("??=", Lexeme::Assign),
    ("==", Lexeme::Compare),
    ("!=", Lexeme::Compare),
    (":=", Lexeme::Assign),
    ("?=", Lexeme::Assign),
    ("=>", Lexeme::Assign),
    ("<-", Lexeme::Assign),
    ("->", Lexeme::Assign),
    ("||", Lexeme::Fallback),
    ("??", Lexeme::Fallback),
    ("?:", Lexeme::Fallback),
    ("::", Lexeme::Other),
    ("=", Lexeme::Assign),
    (":", Lexeme::Colon),
    (",", Lexeme::Comma),
    ("\n", Lexeme::LineEnd),
];
/// Longer ones first. `\"` opens a literal inside another.
const QUOTES: [&str; 6] = ["\"\"\"", "'''", "\\\"", "\"", "'", "`"];
/// C++, Ruby, Perl, Elixir and Lua.
const BRACKETED_LITERALS: [(&str, &str); 7] = [
    ("R\"(", ")\""),
    ("%q(", ")"),
    ("%q{", "}"),
    ("q{", "}"),
    ("q(", ")"),
    ("~s(", ")"),
    ("[[", "]]"),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lexeme {
    /// A name with all its parts, such as `self.db-password`, or an option or a number.
    Word,
    Literal,
    /// The text of an XML element.
    Element,
    Assign,
    Compare,
    Colon,
    /// `||`, `??` or `?:`.
    Fallback,
    Open,
    Close,
    Comma,
    /// A placeholder.
    Masked,
    Other,
    #[default]
    LineEnd,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Token<'a> {
    pub lexeme: Lexeme,
    /// For a literal or an element, what is inside.
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is_quoted(&self) -> bool {
        matches!(self.lexeme, Lexeme::Literal | Lexeme::Element)
    }

    pub fn is_operator(&self) -> bool {
        matches!(self.lexeme, Lexeme::Assign | Lexeme::Compare | Lexeme::Colon)
    }

    pub fn is_sign(&self, sign: &str) -> bool {
        !self.is_quoted() && self.text == sign
    }
}

#[derive(Clone, Copy)]
pub struct Lexer<'a> {
    pub text: &'a str,
    pub at: usize,
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        while let Some(length) = ignored_length(&self.text[self.at..]) {
            self.at += length;
        }
        let rest = &self.text[self.at..];
        let first = *rest.as_bytes().first()?;
        let word = word_length(rest);
        let (lexeme, inside, length) = if let Some((inside, length)) = literal(rest, word) {
            (Lexeme::Literal, inside, length)
        } else if let Some((inside, length)) = element(rest) {
            (Lexeme::Element, inside, length)
        } else {
            let (lexeme, length) = match first {
                _ if word > 0 => (Lexeme::Word, word),
                b'[' if rest.starts_with(MASKED) => {
                    (Lexeme::Masked, within_reach(rest).find(']').map_or(1, |end| end + 1))
                }
                b'(' | b'[' | b'{' => (Lexeme::Open, 1),
                b')' | b']' | b'}' => (Lexeme::Close, 1),
                b'\\' if rest[1..].starts_with(['n', 'r', 't']) => (Lexeme::Other, 2),
                _ => SIGNS
                    .iter()
                    .find(|(sign, _)| rest.starts_with(sign))
                    .map_or((Lexeme::Other, 1), |(sign, lexeme)| (*lexeme, sign.len())),
            };
            (lexeme, 0..length, length)
        };
        let token = Token { lexeme, start: self.at + inside.start, text: &rest[inside] };
        self.at += length;
        Some(token)
    }
}

impl<'a> Lexer<'a> {
    pub fn peek(mut self) -> Token<'a> {
        self.next().unwrap_or_default()
    }

    /// Passes over a comment that comes next, but not over the end of its line.
    pub fn skip_comment(&mut self) {
        let line = line_at(self.text, self.at);
        let comment = line.trim_start();
        if comment.starts_with("/*") {
            self.at += line.find("*/").map_or(0, |end| end + 2);
        } else if ["// ", "# "].iter().any(|mark| comment.starts_with(mark))
            && !comment.contains(['"', '\''])
        {
            self.at += line.len();
        }
    }
}

pub fn within_reach(text: &str) -> &str {
    &text[..text.floor_char_boundary(LONGEST_VALUE)]
}

/// The rest of the line, as far as it is within reach.
pub fn line_at(text: &str, at: usize) -> &str {
    let reach = within_reach(&text[at..]);
    &reach[..memchr::memchr(b'\n', reach.as_bytes()).unwrap_or(reach.len())]
}

/// Spaces, a line's continuation, or a closing tag.
fn ignored_length(rest: &str) -> Option<usize> {
    match rest.as_bytes() {
        [b' ' | b'\t' | b'\r', ..] => Some(1),
        [b'\\', b'\n', ..] => Some(2),
        [b'\\', b'\r', b'\n', ..] => Some(3),
        [0xef, 0xbb, 0xbf, ..] => Some(3),
        [b'<', b'/', ..] => {
            let end = 2 + word_length(&rest[2..]);
            rest[end..].starts_with('>').then_some(end + 1)
        }
        _ => None,
    }
}

fn word_length(rest: &str) -> usize {
    let is_letter = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    let mut at = 0;
    loop {
        at += match rest.as_bytes()[at..] {
            [byte, ..] if is_letter(byte) => 1,
            [b'.' | b'-', byte, ..] if is_letter(byte) => 1,
            [b':', b':', byte, ..] | [b'-', b'-' | b'>', byte, ..] if is_letter(byte) => 2,
            _ => return at,
        };
    }
}

/// What is inside the literal with which `rest` starts, and its whole length.
fn literal(rest: &str, word: usize) -> Option<(Range<usize>, usize)> {
    if word > 2 {
        return None;
    }
    if let Some((open, close)) = BRACKETED_LITERALS.iter().find(|(open, _)| rest.starts_with(open))
    {
        let end = open.len() + within_reach(&rest[open.len()..]).find(close)?;
        let is_code = rest[open.len()..end].contains([' ', '\n', '"', '\'', ',']);
        return (!is_code).then_some((open.len()..end, end + close.len()));
    }
    if word > 0 && !is_string_prefix(&rest[..word]) {
        return None;
    }
    let prefix = word + usize::from(word > 0 && rest[word..].starts_with('#'));
    let quote = QUOTES.iter().find(|quote| rest[prefix..].starts_with(**quote))?;
    let start = prefix + quote.len();
    let bytes = rest.as_bytes();
    let mut end = start;
    while !bytes[end..].starts_with(quote.as_bytes()) {
        end += match bytes[end..] {
            [] | [b'\n', ..] => return None,
            [b'\\', b'\\', ..] => 2,
            // Only the quote that is looked for is skipped, or each other one would search again.
            [b'\\', next, ..] if next == quote.as_bytes()[0] => 2,
            _ => 1,
        };
    }
    let length = end + quote.len();
    // Two apostrophes, or two of Rust's lifetimes.
    let is_apostrophe = *quote == "'" && bytes.get(length).is_some_and(u8::is_ascii_alphabetic);
    (!is_apostrophe).then_some((start..end, length))
}

pub fn is_string_prefix(word: &str) -> bool {
    matches!(word, "b" | "r" | "u" | "f" | "br" | "rb" | "u8" | "L" | "N" | "E" | "R")
}

/// The same for `>text</` and for CDATA.
fn element(rest: &str) -> Option<(Range<usize>, usize)> {
    const CDATA: &str = "<![CDATA[";
    let (start, end) = if rest.starts_with(CDATA) {
        (CDATA.len(), within_reach(rest).find("]]>")?)
    } else {
        let end = 1 + rest.strip_prefix('>')?.find(['<', '>'])?;
        rest[end..].starts_with("</").then_some((1, end))?
    };
    let text = rest[start..end].trim();
    let start = end - rest[start..end].trim_start().len();
    (!text.contains('\n')).then_some((start..start + text.len(), end))
}

/// The number of spaces and tabs at `at`.
pub fn indent_at(text: &str, at: usize) -> usize {
    text.as_bytes()[at..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}
