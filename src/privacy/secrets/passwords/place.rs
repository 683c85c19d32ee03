//! A name in its place, and the values around it that may be its secret.

use std::ops::Range;

use super::lexer::{Lexeme, Lexer, Token, line_at};
use super::{names, statement, unquoted};
use crate::privacy::paths::Notation;

/// Enough to see the value in `value: "…"`, a line break and `name: ` before the name.
pub const LOOK_BACK: usize = 7;
/// Enough for a Terraform variable with a type and a description before its default.
pub const MOST_TOKENS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tie {
    /// The value is given to another name.
    Foreign = -1,
    Near = 0,
    Given = 1,
}

pub struct NearbyValue {
    pub span: Range<usize>,
    pub tie: Tie,
}

/// A word or a literal that may name a secret, and where it stands.
pub struct NameInPlace<'a> {
    pub token: Token<'a>,
    /// The nearest first.
    pub before: [Token<'a>; LOOK_BACK],
    pub after: Lexer<'a>,
    pub notation: Notation,
    /// That of its line.
    pub indent: usize,
    /// It is inside a literal.
    pub is_nested: bool,
}

impl NameInPlace<'_> {
    pub fn candidates(&self) -> Vec<NearbyValue> {
        let (text, next) = (self.after.text, self.after.peek());
        // `shown ? "password" : "text"` gives nothing to a name, and `pass` is mostly a verb.
        if self.token.is_quoted() && self.before[0].is_sign("?")
            || self.token.text.eq_ignore_ascii_case("pass")
                && !next.is_operator()
                && !self.token.is_quoted()
        {
            return Vec::new();
        }
        if text[..self.token.start].ends_with("${") && next.is_operator() {
            let end = line_at(text, next.start).find('}');
            let span = end.map(|end| self.token.start - 2..next.start + end + 1);
            return span.map(|span| NearbyValue { span, tie: Tie::Given }).into_iter().collect();
        }
        let mut candidates = unquoted::after_space(self);
        candidates.extend(self.value_before().or_else(|| self.returned_value()));
        candidates.extend(statement::values_after(self));
        candidates
    }

    pub fn next_argument(&self) -> Option<NearbyValue> {
        let mut tokens = self.after;
        let (comma, value) = (tokens.next()?, tokens.next()?);
        (comma.is_sign(",") && value.is_quoted())
            .then(|| NearbyValue { span: value.span(), tie: Tie::Near })
    }

    /// The literal that a function of this name returns at once, if it takes no arguments.
    fn returned_value(&self) -> Option<NearbyValue> {
        const SIGNATURE_TOKENS: usize = 12;
        let rest = &self.after.text[self.after.at..];
        if !["()", "(self)", " = () =>"].iter().any(|start| rest.starts_with(start)) {
            return None;
        }
        let mut tokens = self.after.take(SIGNATURE_TOKENS);
        tokens.find(|token| token.is_sign("return") || token.is_sign("=>"))?;
        let value = tokens.next().filter(|value| value.is_quoted())?;
        (!self.before[0].is_sign("if")).then(|| NearbyValue { span: value.span(), tie: Tie::Given })
    }

    /// The literals after the first argument, as in `login("bob", "…")` or `auth=("bob", "…")`.
    pub fn later_arguments(&self) -> Vec<NearbyValue> {
        let mut tokens = self.after.take(MOST_TOKENS).filter(|it| it.lexeme != Lexeme::LineEnd);
        if !tokens.find(|token| !token.is_operator()).is_some_and(|it| it.is_sign("(")) {
            return Vec::new();
        }
        let mut depth = 1;
        let mut arguments = Vec::new();
        for token in tokens {
            depth +=
                i32::from(token.lexeme == Lexeme::Open) - i32::from(token.lexeme == Lexeme::Close);
            if depth == 0 {
                break;
            }
            if depth == 1 || token.lexeme != Lexeme::Comma {
                arguments.push(token);
            }
        }
        let arguments: Vec<_> = arguments.split(|token| token.lexeme == Lexeme::Comma).collect();
        let candidate = |(at, pair): (usize, &[&[Token]])| {
            let value = match pair[1] {
                [value, ..] if value.is_quoted() => value,
                [wrapper, _, value, ..] if names::is_wrapper(wrapper.text) && value.is_quoted() => {
                    value
                }
                _ => return None,
            };
            // A fourth argument is more often a database's name.
            let is_pair = at < 2 && at + 2 == arguments.len() && pair[0].last()?.is_quoted();
            Some(NearbyValue {
                span: value.span(),
                tie: if is_pair { Tie::Given } else { Tie::Near },
            })
        };
        arguments.windows(2).enumerate().filter_map(candidate).collect()
    }

    /// It is the name in a record, as in `name: DB_PASSWORD` or `<key>Password</key>`.
    pub fn is_label(&self) -> bool {
        let field = self.before[usize::from(self.before[0].is_operator())];
        let stands_alone = self.token.is_quoted() || self.before[0].lexeme == Lexeme::Colon;
        stands_alone && names::is_name_field(field.text)
    }

    /// `<password>` or `<wsse:Password>`.
    pub fn is_tag(&self) -> bool {
        self.before[if self.before[0].is_sign(":") { 2 } else { 0 }].is_sign("<")
    }

    /// What follows its comma is its value: `getenv("PASSWORD", "…")` or `"--password", "…"`.
    pub fn is_first_of_pair(&self) -> bool {
        let mut before = self.before.iter().filter(|token| token.lexeme != Lexeme::LineEnd);
        let [opener, function] = [(); 2].map(|()| before.next().copied().unwrap_or_default());
        let is_accessed = function.lexeme == Lexeme::Word && names::is_accessor(function.text);
        if self.token.is_quoted() {
            self.token.text.starts_with("--") || opener.is_sign("(") && is_accessed
        } else {
            opener.is_sign("{") || opener.lexeme == Lexeme::Colon && is_accessed
        }
    }

    /// `"…" == password`, `"…".equals(password)` or `value="…" name="password"`.
    fn value_before(&self) -> Option<NearbyValue> {
        let at = self.before.iter().position(Token::is_quoted)?;
        let tie = match (&self.before[..at], &self.before[at + 1..]) {
            ([operator], _) if operator.lexeme == Lexeme::Compare => Tie::Near,
            ([_, method], _) if method.text.starts_with(".equals") => Tie::Near,
            (between, [operator, field, ..])
                if self.is_label()
                    && operator.is_operator()
                    && names::is_value_field(field.text)
                    && between
                        .iter()
                        .all(|it| it.lexeme != Lexeme::Close && it.lexeme != Lexeme::Other) =>
            {
                Tie::Given
            }
            _ => return None,
        };
        Some(NearbyValue { span: self.before[at].span(), tie })
    }

    pub fn starts_line(&self) -> bool {
        let first = self.before.iter().find(|token| token.lexeme != Lexeme::Other);
        !self.is_nested && first.is_some_and(|token| token.lexeme == Lexeme::LineEnd)
    }
}
