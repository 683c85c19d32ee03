//! Values without quotes. In settings they are the rule, and in code they are mostly expressions.

use std::ops::Range;

use super::lexer::{LONGEST_VALUE, Lexeme, indent_at, is_string_prefix, line_at, within_reach};
use super::place::{NameInPlace, NearbyValue, Tie};
use super::values::{self, ValueRank};
use super::{STEMS, names};
use crate::privacy::paths::Notation;
use crate::privacy::secrets::words::{is_among, looks_random, words};

/// `requirepass …`, `--password …`, `htpasswd -b file bob …` or `the password is …`.
pub fn after_space(name: &NameInPlace) -> Vec<NearbyValue> {
    const MOST_ARGUMENTS: usize = 4;
    let (text, next) = (name.after.text, name.after.peek());
    let (is_option, is_settings) =
        (name.token.text.starts_with('-'), name.notation.has_bare_values());
    if is_option && is_settings && next.lexeme == Lexeme::LineEnd {
        return Vec::from_iter(on_next_line(text, name.after.at, name.indent).map(given));
    }
    if name.notation == Notation::Code && !is_option && name.token.text != "IDENTIFIED"
        || name.token.is_quoted()
        || indent_at(text, name.after.at) == 0
        || next.is_operator()
        || next.lexeme == Lexeme::Fallback
    {
        return Vec::new();
    }
    let is_linked = !next.is_quoted() && is_among(&["is", "by", "|"], next.text);
    let first =
        extent(text, after_spaces(text, if is_linked { next.span().end } else { name.after.at }));
    let is_directive = |span: &Range<usize>| {
        let follows_command =
            is_among(&["env", "arg", "setenv", "setx", "set", "-x", "-gx"], name.before[0].text);
        !is_linked && ends_line(text, span.end) && (name.starts_line() || follows_command)
    };
    if let Some(span) =
        first.clone().filter(|span| is_settings && (is_option || is_directive(span)))
    {
        return vec![given(span)];
    }
    let is_read = name.before[0].is_sign("$") && !name.before[1].is_sign("set");
    let arguments = std::iter::successors(first, |span| extent(text, after_spaces(text, span.end)));
    let arguments = arguments.take(if is_settings { MOST_ARGUMENTS } else { 1 });
    let is_value = |span: &Range<usize>| {
        let value = &text[span.clone()];
        !is_read && !is_word_of_sentence(value) && !value.trim_end_matches('=').contains('=')
    };
    arguments.filter(is_value).map(|span| NearbyValue { span, tie: Tie::Near }).collect()
}

/// The value after an operator that ends at `at`.
pub fn after_operator(name: &NameInPlace, at: usize) -> Option<NearbyValue> {
    let text = name.after.text;
    let mut start = after_spaces(text, at);
    let line = line_at(text, start).trim_end();
    if opens_block(line) {
        return on_next_line(text, start, 0).map(given);
    }
    if line.is_empty() {
        start = on_next_line(text, start, name.indent + 1)?.start;
    } else if line.starts_with("!!") || line.starts_with('&') {
        // YAML's tags and anchors come before the value.
        start += line
            .split_once(' ')
            .filter(|(_, rest)| !rest.starts_with('#'))
            .map_or(0, |(tag, _)| tag.len() + 1);
    }
    start += scheme_length(&text[start..]);
    let mut span = extent(text, start)?;
    let is_tight = start == name.after.at + 1 && text[..start].ends_with('=');
    let tie = tie(name, span.clone(), is_tight)?;
    let value = &text[span.clone()];
    if looks_random(value) {
        // The search for its end gave up.
        if value.len() == LONGEST_VALUE {
            span.end = text.len() - text[span.end..].trim_start_matches(is_token_part).len();
        }
    } else if name.notation.has_bare_values()
        && !is_tight
        && name.starts_line()
        && !value.starts_with('$')
    {
        // A value in YAML or an INI file may hold spaces.
        let line = line_at(text, start);
        span.end = start + line.split(" #").next()?.trim_end().trim_end_matches([',', ';']).len();
    }
    Some(NearbyValue { span, tie })
}

/// `None` for an expression, or for the next word of a sentence. `is_tight` means `name=value`.
fn tie(name: &NameInPlace, span: Range<usize>, is_tight: bool) -> Option<Tie> {
    let text = name.after.text;
    let value = &text[span.clone()];
    let fills_line = name.starts_line() && ends_line(text, span.end);
    let is_mixed = || values::rank(value) >= Some(ValueRank::Mixed) && !is_word_of_sentence(value);
    if name.notation == Notation::Code {
        let is_number =
            value.len() > 3 && value.parse::<u64>().is_ok() && ends_line(text, span.end);
        let is_random = value.chars().all(is_token_part) && looks_random(value);
        // Settings in a string of several lines.
        let is_embedded = (fills_line || is_tight && name.before[0].is_sign(";"))
            && is_mixed()
            && !words(value).next().is_some_and(|word| STEMS.is_match(word));
        let is_expression = value.contains('.') || value.starts_with("0x");
        return (!is_expression && (is_number || is_random || is_embedded)).then_some(Tie::Given);
    }
    // YAML's tags and aliases, and a field such as `options.password`.
    if value.starts_with(['!', '&', '*']) || value.contains('.') && names::rank(value).is_some() {
        return Some(Tie::Near);
    }
    let is_value = name.notation.has_bare_values()
        || is_tight && !value.ends_with(')')
        || fills_line
        || is_mixed();
    is_value.then_some(Tie::Given)
}

/// An `Authorization` header names its scheme before the secret.
pub fn scheme_length(value: &str) -> usize {
    let scheme = ["Basic ", "Bearer ", "Token "].into_iter().find(|it| value.starts_with(it));
    scheme.map_or(0, str::len)
}

/// What stands alone on the line after the one that holds `at`, or is an item of a list there.
fn on_next_line(text: &str, at: usize, least_indent: usize) -> Option<Range<usize>> {
    let line = at + within_reach(&text[at..]).find('\n')? + 1;
    let start = after_spaces(text, line);
    let span = extent(text, if text[start..].starts_with("- ") { start + 2 } else { start })?;
    let is_alone = ends_line(text, span.end) || text[span.end..].starts_with(['"', '\'', '`']);
    (is_alone && start - line >= least_indent).then_some(span)
}

/// The value without quotes that starts at `start`, unless it is a call or an index.
fn extent(text: &str, start: usize) -> Option<Range<usize>> {
    let reach = within_reach(&text[start..]);
    let length = (0..reach.len()).find(|&at| ends_value(&reach.as_bytes()[at..]));
    let value = &reach[..length.unwrap_or(reach.len())];

    let after_name =
        value.trim_start_matches(|c: char| c.is_alphanumeric() || "_.:->$%~".contains(c));
    let name = &value[..value.len() - after_name.len()];
    let is_call = after_name.starts_with(['(', '[', '{', '<'])
        && (after_name.ends_with(['(', '[', '{', ')', ']', '}', '>'])
            || [").", "].", "\"", "'"].iter().any(|part| after_name.contains(part))
            || text[start + value.len()..].starts_with(','))
        && !value.starts_with("${");
    let is_literal =
        after_name.starts_with(['"', '\'', '`']) && (name.is_empty() || is_string_prefix(name));
    (!value.is_empty() && !is_call && !is_literal).then_some(start..start + value.len())
}

/// A password may hold any sign, so one ends the value only if what follows makes sense of it.
fn ends_value(rest: &[u8]) -> bool {
    let ends_word = |after: &[u8]| after.first().is_none_or(u8::is_ascii_whitespace);
    match rest {
        // An escaped line break or quote, or a closing tag.
        [b'\\', b'n' | b'r' | b'"', ..] | [b'<', b'/', ..] => true,
        [b'"' | b'\'' | b'`', after @ ..] => {
            ends_word(&after[after.iter().take_while(|it| b"\"'`)]},;.".contains(it)).count()..])
        }
        // The next field of a query or a connection string, whose name may be two words.
        [sign @ (b';' | b'&' | b','), after @ ..] => {
            let is_name = |it: &&u8| {
                it.is_ascii_alphabetic() || **it == b'_' || **it == b' ' && *sign == b';'
            };
            let name = after.iter().take_while(is_name).count();
            ends_word(after) || name > 0 && after.get(name) == Some(&b'=')
        }
        _ => ends_word(rest),
    }
}

/// YAML's `|` and `>-`, a here-document, or quotes that close on a later line.
fn opens_block(rest_of_line: &str) -> bool {
    matches!(rest_of_line, "|" | "|-" | ">" | ">-" | "\"\"\"" | "'''" | "`")
        || rest_of_line.starts_with("<<") && !rest_of_line.contains([' ', '>'])
}

/// As in "Wrong password given!".
fn is_word_of_sentence(value: &str) -> bool {
    value.trim_end_matches(['!', '.', '*']).chars().all(char::is_alphabetic) && !looks_random(value)
}

fn is_token_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || "+/=_-.".contains(c)
}

fn given(span: Range<usize>) -> NearbyValue {
    NearbyValue { span, tie: Tie::Given }
}

fn after_spaces(text: &str, at: usize) -> usize {
    at + indent_at(text, at)
}

fn ends_line(text: &str, at: usize) -> bool {
    let rest = &text[after_spaces(text, at)..];
    rest.is_empty() || rest.starts_with(['\r', '\n', '#'])
}
