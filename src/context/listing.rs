//! Numbered lines of code, as a prompt shows them.

use std::fmt::{Display, Write};

/// A longer line is data or minified code, and its start says enough.
pub const MAX_LINE_BYTES: usize = 400;
const CUT: &str = " [rest of line left out]";

/// Appends one line, after its number if it is to have one.
pub fn push_line(out: &mut String, number: impl Display, line: &str) {
    let kept = &line[..line.floor_char_boundary(MAX_LINE_BYTES)];
    let cut = if kept.len() < line.len() { CUT } else { "" };
    let _ = writeln!(out, "{number} {kept}{cut}");
}

/// At least the bytes that [`push_line`] appends.
pub fn line_cost(number: usize, line: &str) -> usize {
    let text = if line.len() > MAX_LINE_BYTES { MAX_LINE_BYTES + CUT.len() } else { line.len() };
    number.max(1).ilog10() as usize + 3 + text
}
