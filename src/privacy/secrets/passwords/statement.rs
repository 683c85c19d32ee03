//! Walks the statement after a name, and says how closely each value in it is tied to that name.

use super::lexer::{Lexeme, Lexer, Token, indent_at};
use super::names::{self, NameRank};
use super::place::{MOST_TOKENS, NameInPlace, NearbyValue, Tie};
use super::unquoted;
use crate::privacy::secrets::words::is_among;

/// Enough for a record with a few other fields before its value.
const MOST_LINES: usize = 6;

pub fn values_after(name: &NameInPlace) -> Vec<NearbyValue> {
    let mut walk = Walk {
        name,
        lexer: name.after,
        previous: name.token,
        tie: if name.token.is_quoted() { Tie::Near } else { Tie::Given },
        stage: StatementStage::Named,
        depth: 0,
        lines: 0,
        found: Vec::new(),
    };
    for _ in 0..MOST_TOKENS {
        if walk.tie == Tie::Given && walk.stage != StatementStage::Named {
            walk.lexer.skip_comment();
        }
        let Some(token) = walk.lexer.next() else { break };
        if !walk.step(token) {
            break;
        }
        if token.lexeme != Lexeme::LineEnd {
            walk.previous = token;
        }
    }
    walk.found
}

/// How far a statement has come.
#[derive(Clone, Copy, PartialEq, Eq)]
enum StatementStage {
    /// An `=` would still give its value to the name.
    Named,
    /// The same after `:`, `as` or `for`, where any words may be the name's type.
    Typed,
    Assigned,
    /// After the `?` of a conditional value.
    Choosing,
    /// Other names have come between.
    Passed,
}

struct Walk<'a> {
    name: &'a NameInPlace<'a>,
    lexer: Lexer<'a>,
    previous: Token<'a>,
    /// That of a value that would come next.
    tie: Tie,
    stage: StatementStage,
    /// Brackets opened since the name. Below zero, those around it have closed.
    depth: i32,
    lines: usize,
    found: Vec<NearbyValue>,
}

impl<'a> Walk<'a> {
    /// Whether the statement goes on.
    fn step(&mut self, token: Token<'a>) -> bool {
        let is_first = self.previous.start == self.name.token.start;
        let awaits_value =
            self.depth <= 0 && matches!(self.stage, StatementStage::Named | StatementStage::Typed);
        match token.lexeme {
            Lexeme::Masked => return false,
            Lexeme::LineEnd => return self.goes_on_below(),
            Lexeme::Word | Lexeme::Literal if self.is_field(token) => return self.field(token),
            Lexeme::Word => self.word(token),
            Lexeme::Literal | Lexeme::Element => self.value(token),
            Lexeme::Colon if is_first => self.give(StatementStage::Typed),
            Lexeme::Colon if self.stage == StatementStage::Choosing => self.tie = Tie::Given,
            Lexeme::Assign if awaits_value => self.give(StatementStage::Assigned),
            Lexeme::Compare if awaits_value && self.stage == StatementStage::Named => {
                self.give(StatementStage::Assigned)
            }
            Lexeme::Assign | Lexeme::Compare | Lexeme::Colon => self.loosen(),
            Lexeme::Fallback if self.tie > Tie::Foreign => self.tie = Tie::Given,
            Lexeme::Fallback => {}
            Lexeme::Comma if is_first && self.name.is_first_of_pair() => {
                (self.tie, self.stage) = (Tie::Given, StatementStage::Passed);
            }
            Lexeme::Comma => {
                self.loosen();
                if self.depth <= 0 {
                    self.stage = StatementStage::Passed;
                }
            }
            // A function's or a condition's body, unless it is Ruby's `fetch("PASSWORD") { "…" }`.
            Lexeme::Open if token.text == "{" && self.previous.is_sign(")") => {
                (self.tie, self.depth) = (Tie::Given, self.depth + 1);
                return self.name.is_first_of_pair() && self.lexer.peek().is_quoted();
            }
            Lexeme::Open => {
                // In `secret["data"]` the literal is an index.
                if token.text == "[" && is_first {
                    self.loosen();
                }
                self.depth += 1;
            }
            Lexeme::Close => {
                self.depth -= 1;
                // The `[]` in Go's `[]byte("…")` is part of a type.
                if !self.previous.is_sign("[") {
                    self.loosen();
                }
                // A brace ends the name's block, unless it is on its line, as in `{ get; } = "…"`.
                return token.text != "}" || self.depth > 0 || self.depth == 0 && self.lines == 0;
            }
            Lexeme::Other => match token.text {
                ";" if self.depth <= 0 => return false,
                "?" if self.stage == StatementStage::Assigned => {
                    (self.tie, self.stage) = (Tie::Given, StatementStage::Choosing)
                }
                _ if is_first => self.loosen(),
                _ => {}
            },
        }
        true
    }

    /// Something stands between the name and the next value.
    fn loosen(&mut self) {
        self.tie = self.tie.min(Tie::Near);
    }

    fn give(&mut self, stage: StatementStage) {
        (self.tie, self.stage) = (Tie::Given, stage);
        self.found.extend(unquoted::after_operator(self.name, self.lexer.at));
    }

    fn value(&mut self, token: Token) {
        let name = self.name;
        let is_own_element = token.lexeme == Lexeme::Element
            && self.lines == 0
            && (name.is_tag() || name.is_label())
            && !self.lexer.text[name.token.span().end..token.start].contains("</");
        // In prose backticks mark any name, and in a shell they hold a command.
        let is_assigned = self.stage != StatementStage::Named && !name.notation.has_bare_values();
        if self.lexer.text[..token.start].ends_with('`') && !is_assigned {
            self.loosen();
        }
        let span = token.start + unquoted::scheme_length(token.text)..token.span().end;
        if span.is_empty() && !token.text.is_empty() {
            return;
        }
        self.found
            .push(NearbyValue { span, tie: if is_own_element { Tie::Given } else { self.tie } });
        self.loosen();
    }

    fn word(&mut self, token: Token) {
        let is_assigned = matches!(self.stage, StatementStage::Assigned | StatementStage::Choosing);
        // SQL lists the values after all the names, and Kotlin pairs them with `to`.
        if token.text.eq_ignore_ascii_case("values") {
            self.tie = Tie::Near;
        } else if token.text == "to"
            && self.previous.start == self.name.token.start
            && self.previous.is_quoted()
        {
            self.tie = Tie::Given;
        } else if self.stage == StatementStage::Named && is_among(&["as", "for"], token.text) {
            (self.tie, self.stage) = (Tie::Near, StatementStage::Typed);
        } else if self.tie > Tie::Foreign
            && (names::is_fallback(token.text) || is_assigned && token.text == "else")
        {
            self.tie = Tie::Given;
        } else if !names::is_wrapper(token.text) {
            self.loosen();
            if self.stage == StatementStage::Named && self.depth <= 0 {
                self.stage = StatementStage::Passed;
            }
        }
    }

    /// Whether the token is another name, to which the next value is given.
    fn is_field(&self, token: Token) -> bool {
        let next = self.lexer.peek();
        let is_type = self.depth <= 0
            && self.lines == 0
            && next.lexeme == Lexeme::Assign
            && (self.stage == StatementStage::Typed
                || self.stage == StatementStage::Named && names::is_wrapper(token.text));
        let is_choice = self.stage == StatementStage::Choosing && next.lexeme == Lexeme::Colon;
        let is_tag = self.previous.is_sign("<") && next.lexeme == Lexeme::Element;
        let is_own_value =
            token.is_quoted() && self.tie == Tie::Given && self.previous.is_operator();
        is_tag || next.is_operator() && !is_type && !is_choice && !is_own_value
    }

    /// Takes in another name and its operator. Returns whether the statement goes on.
    fn field(&mut self, token: Token) -> bool {
        let is_tag = self.previous.is_sign("<");
        if !is_tag {
            self.lexer.next();
        }
        let is_in_record =
            self.depth > 0 || self.lines > 0 || self.name.token.is_quoted() || self.name.is_label();
        if is_in_record && (names::is_value_field(token.text) || is_tag && token.text == "string") {
            if is_tag {
                self.tie = Tie::Given;
            } else {
                self.give(StatementStage::Passed);
            }
            return true;
        }
        self.tie = Tie::Foreign;
        // Each entry under `secrets:` is one.
        if is_in_record
            && is_among(&["passwords", "secrets", "tokens", "credentials"], self.name.token.text)
        {
            self.tie = Tie::Near;
            let value = unquoted::after_operator(self.name, self.lexer.at);
            self.found.extend(value.map(|value| NearbyValue { tie: Tie::Near, ..value }));
        }
        if self.depth <= 0 {
            self.stage = StatementStage::Passed;
        }

        let is_next_record = self.lines > 0 && names::is_name_field(token.text);
        let is_next_secret =
            self.lines == 0 && self.depth <= 0 && names::rank(token.text) >= Some(NameRank::Token);
        !is_next_record && !is_next_secret
    }

    /// At the end of a line: whether the statement is unfinished, or the name's record has more fields.
    fn goes_on_below(&mut self) -> bool {
        self.lines += 1;
        let (name, next) = (self.name, self.lexer.peek());
        let indent = indent_at(self.lexer.text, self.lexer.at);
        if self.lines > MOST_LINES || indent < name.indent {
            return false;
        }
        let is_open = self.depth > 0
            || self.previous.is_operator() && self.tie == Tie::Given && indent > name.indent
            || self.previous.is_sign("PASSWORD") && next.is_quoted()
            || self.previous.lexeme == Lexeme::Fallback
            || self.previous.lexeme == Lexeme::Comma && name.is_first_of_pair() && self.depth == 0
            || next.lexeme == Lexeme::Fallback
            || !next.is_quoted()
                && (next.text.starts_with(['.', '?', ':']) && indent > name.indent
                    || next.text.eq_ignore_ascii_case("values"));
        if is_open {
            return true;
        }
        // Only a field such as `value` can still be the name's.
        self.tie = Tie::Foreign;
        let is_record = name.is_label() && !next.is_sign("-")
            || name.after.peek().lexeme == Lexeme::Colon && self.lines > 1 && indent > name.indent;
        self.stage = StatementStage::Passed;
        self.depth == 0 && is_record
    }
}
