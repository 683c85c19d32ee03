//! Finds passwords, which have no shape, by one rule for every language.
//!
//! A value is a secret when three things add up to [`ENOUGH`]:
//!
//! | Points | The name | The value | The tie between them |
//! |---|---|---|---|
//! | 2 | `password` | random | |
//! | 1 | `token` | `hunter2` | it is given to the name |
//! | 0 | `key` | `letmein` | it is in the same statement |
//! | -1 | | | it is given to another name there |
//!
//! So `password = "letmein"` and `key = "<random>"` are masked, and `token = "identifier"` and
//! `password = form["login"]` are not. Each name looks at a bounded number of tokens, which keeps
//! the time linear. `forms.txt` and `honest.txt` show the rule at work.

mod addresses;
mod lexer;
mod names;
mod place;
mod statement;
#[cfg(test)]
mod tests;
mod unquoted;
mod values;

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Input};

use super::words::words;
use super::{Certainty, MASKED, Secret, is_made_up};
use crate::privacy::paths::Notation;
use lexer::{Lexeme, Lexer, Token};
use names::NameRank;
use place::{NameInPlace, NearbyValue, Tie};
use values::ValueRank;

const ENOUGH: i8 = 3;
/// JSON in a shell command in YAML is two literals deep.
const DEEPEST_LITERAL: usize = 3;
const LONGEST_NAME: usize = 100;
/// Stripe's, Mapbox's and PostHog's keys for browsers.
const PUBLIC_PREFIXES: [&str; 3] = ["pk_", "pk.", "phc_"];

static STEMS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let searcher = AhoCorasick::builder().ascii_case_insensitive(true).build(names::STEMS);
    searcher.expect("a few short keywords fit an automaton")
});

pub fn find(text: &str, notation: Notation) -> Vec<Secret> {
    let mut found = Vec::new();
    if notation == Notation::Variables {
        let values = variable_values(text);
        found.extend(values.map(|span| Secret::at(span, "value", Certainty::Guessable)));
    }
    for (span, rank) in addresses::find(text) {
        let is_sure = rank > ValueRank::Plain && !is_made_up(&text[span.clone()]);
        let certainty = if is_sure { Certainty::Password } else { Certainty::Guessable };
        found.push(Secret::at(span, "password", certainty));
    }
    search(Lexer { text, at: 0 }, notation, 0, &mut found);
    found
}

/// What each `NAME=value` line gives, except booleans and small numbers.
fn variable_values(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    text.split_inclusive('\n').filter_map(move |line| {
        start += line.len();
        let (name, rest) = line.split_once('=')?;
        let name = name.trim_start_matches(['\u{feff}', '#', ' ', '\t']);
        let name = name.trim_start_matches("export ").trim();
        let is_name =
            !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c));
        let value = rest.trim().trim_matches(['"', '\'']);
        let is_plain = value.starts_with(MASKED) && value.ends_with(']')
            || value.parse::<u16>().is_ok()
            || matches!(value, "" | "true" | "false");
        let from = start - rest.trim_start().len();
        (is_name && !is_plain).then(|| from..from + rest.trim().len())
    })
}

/// Reads each line that may hold a telling name, once.
fn search(mut lexer: Lexer, notation: Notation, depth: usize, found: &mut Vec<Secret>) {
    while let Some(hit) = STEMS.find(Input::new(lexer.text).range(lexer.at..)) {
        let before = &lexer.text[lexer.at..hit.start()];
        let mut line = before.rfind('\n').map_or(0, |newline| newline + 1);
        // The line above may hold the function whose first argument this name is, or its value.
        if line > 0 {
            line = before[..line - 1].rfind('\n').map_or(0, |newline| newline + 1);
        }
        lexer.at += line;
        search_lines(&mut lexer, hit.end(), notation, depth, found);
    }
}

/// Reads on to the end of the line that holds the offset `until`, and of those that it leads into.
fn search_lines(
    lexer: &mut Lexer,
    until: usize,
    of_file: Notation,
    depth: usize,
    found: &mut Vec<Secret>,
) {
    let mut before = [Token::default(); place::LOOK_BACK];
    let (mut notation, mut indent) = (of_file, lexer::indent_at(lexer.text, lexer.at));
    while let Some(token) = lexer.next() {
        if token.lexeme == Lexeme::LineEnd {
            // A name on the next line must know what came before it.
            if token.start >= until && !STEMS.is_match(lexer::line_at(lexer.text, lexer.at)) {
                return;
            }
            (notation, indent) = (of_file, lexer::indent_at(lexer.text, lexer.at));
        } else if opens_comment(token, lexer.text, before[0]) {
            notation = Notation::Prose;
        } else if (token.lexeme == Lexeme::Word || token.is_quoted()) && STEMS.is_match(token.text)
        {
            if is_name(token) {
                let name = NameInPlace {
                    token,
                    before,
                    after: *lexer,
                    notation,
                    indent,
                    is_nested: depth > 0,
                };
                found.extend(secrets_of(&name));
            }
            if token.is_quoted() && depth < DEEPEST_LITERAL {
                let inside = Lexer { text: &lexer.text[..token.span().end], at: token.start };
                search(inside, Notation::Prose, depth + 1, found);
            }
        }
        before.rotate_right(1);
        before[0] = token;
    }
}

fn opens_comment(token: Token, text: &str, previous: Token) -> bool {
    let rest = &text[token.start..];
    token.lexeme == Lexeme::Other
        && (["# ", "// ", "/*", "-- "].iter().any(|mark| rest.starts_with(mark))
            || rest.starts_with("* ") && previous.lexeme == Lexeme::LineEnd)
}

fn is_name(token: Token) -> bool {
    let is_part = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.:#".contains(&byte);
    token.text.len() <= LONGEST_NAME
        && (!token.is_quoted() || token.text.bytes().all(is_part) && !token.text.ends_with(':'))
}

fn secrets_of(name: &NameInPlace) -> Vec<Secret> {
    let mut secrets = Vec::new();
    if let Some(rank) = names::rank(name.token.text) {
        secrets.extend(name.candidates().iter().filter_map(|it| as_secret(name, rank, it)));
    }
    if name.token.lexeme == Lexeme::Word && names::is_sign_in_call(name.token.text) {
        let arguments = name.later_arguments();
        secrets.extend(arguments.iter().filter_map(|it| as_secret(name, NameRank::Password, it)));
    }
    if name.token.is_quoted() && names::is_account(name.token.text) {
        secrets
            .extend(name.next_argument().and_then(|it| as_secret(name, NameRank::Password, &it)));
    }
    secrets
}

fn as_secret(name: &NameInPlace, name_rank: NameRank, candidate: &NearbyValue) -> Option<Secret> {
    let text = name.after.text;
    let span = values::without_variable(text, candidate.span.clone());
    let value = &text[span.clone()];
    let points = name_rank as i8 + candidate.tie as i8;
    if points + (ValueRank::Random as i8) < ENOUGH || is_own_name(name.token.text, value) {
        return None;
    }
    let value_rank = values::rank(value)?;
    if points + (value_rank as i8) < ENOUGH {
        return None;
    }
    // Masking too much costs little, but a warning must be right.
    let is_likely = match value_rank {
        ValueRank::Random => !PUBLIC_PREFIXES.iter().any(|prefix| value.starts_with(prefix)),
        ValueRank::Mixed => name_rank == NameRank::Password,
        ValueRank::Plain => {
            name.notation == Notation::Code
                && name.token.text.to_ascii_lowercase().ends_with("password")
                && name.after.peek().lexeme == Lexeme::Assign
                && !value.starts_with(char::is_uppercase)
                && !STEMS.is_match(value)
        }
    };
    let is_sure = is_likely
        && candidate.tie == Tie::Given
        && names::names_a_credential(name.token.text)
        && !is_made_up(value);
    let certainty = if is_sure { Certainty::Password } else { Certainty::Guessable };
    Some(Secret::at(span, "secret", certainty))
}

/// `KEY_PASSWORD = "password"` names a field.
fn is_own_name(name: &str, value: &str) -> bool {
    let letters = |text| words(text).collect::<String>().to_ascii_lowercase();
    value.len() <= LONGEST_NAME
        && value.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-. ".contains(&byte))
        && letters(name).ends_with(&letters(value))
}
