//! The lines that show one match of a search.

use crate::context::listing::MAX_LINE_BYTES;
use crate::syntax::{enclosing_header, end_of_block, start_of_preamble};

/// Holds nearly every function whole. Of a class, it shows the fields and the first methods.
const MAX_BODY_LINES: usize = 90;
const MAX_COMMENT_LINES: usize = 8;
const LINES_AROUND_USE: usize = 2;

pub struct MatchExcerpt {
    /// Numbered, and without the blank ones.
    pub lines: Vec<(usize, String)>,
    /// The last line of a definition that is too long to show whole.
    pub goes_on_to: Option<usize>,
}

impl MatchExcerpt {
    pub fn of_line(lines: &[&str], number: usize) -> Self {
        Self::new(lines, number..=number)
    }

    /// With the header of the function that it is in.
    pub fn of_use(lines: &[&str], number: usize) -> Self {
        let first = number.saturating_sub(LINES_AROUND_USE).max(1);
        let header = enclosing_header(|it| lines[it - 1], number).filter(|it| *it < first);
        Self::new(lines, header.into_iter().chain(first..=number + LINES_AROUND_USE))
    }

    pub fn of_definition(lines: &[&str], number: usize) -> Self {
        let first = start_of_preamble(lines, number).max(number.saturating_sub(MAX_COMMENT_LINES));
        let end = end_of_block(lines, number);
        let last = end.min(number + MAX_BODY_LINES);
        Self { goes_on_to: (last < end).then_some(end), ..Self::new(lines, first..=last) }
    }

    fn new(lines: &[&str], numbers: impl Iterator<Item = usize>) -> Self {
        let numbered = numbers.filter_map(|number| Some((number, *lines.get(number - 1)?)));
        let written = numbered.filter(|(_, line)| !line.trim().is_empty());
        // A little more than is shown, so that the listing can say that the line was cut.
        let keep = |line: &str| line[..line.floor_char_boundary(MAX_LINE_BYTES + 4)].to_owned();
        Self {
            lines: written.map(|(number, line)| (number, keep(line))).collect(),
            goes_on_to: None,
        }
    }
}
