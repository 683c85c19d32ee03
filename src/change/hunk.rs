//! Runs of changed lines.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub kind: LineKind,
    /// From 1. For an added line, the number of the next old line.
    pub old: usize,
    /// From 1. For a removed line, the number of the next new line.
    pub new: usize,
    /// Without its line ending. Lines end at `\n`, as in [`str::lines`].
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    Context,
    Added,
    Removed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    #[default]
    New,
    Old,
}

impl Hunk {
    /// Numbers `lines`, the first of which stands at `old` and `new`, both counted from 1.
    pub fn new(
        mut old: usize,
        mut new: usize,
        lines: impl IntoIterator<Item = (LineKind, String)>,
    ) -> Self {
        let number = |(kind, text)| {
            let line = Line { kind, old, new, text };
            old += usize::from(kind != LineKind::Added);
            new += usize::from(kind != LineKind::Removed);
            line
        };
        Self { lines: lines.into_iter().map(number).collect() }
    }

    /// The lines that exist on one side, with their numbers there.
    pub fn side(&self, side: Side) -> impl Iterator<Item = (usize, &Line)> {
        self.lines.iter().filter_map(move |line| Some((line.number(side)?, line)))
    }

    /// The new line that stands where the `old` one did, or the last one before that place.
    pub fn new_line_near(&self, old: usize) -> Option<usize> {
        let (_, line) = self.side(Side::Old).find(|(number, _)| *number == old)?;
        self.side(Side::New).last().map(|(last, _)| line.new.min(last))
    }
}

impl Line {
    pub fn is_changed(&self) -> bool {
        self.kind != LineKind::Context
    }

    pub fn number(&self, side: Side) -> Option<usize> {
        match (side, self.kind) {
            (Side::Old, LineKind::Added) | (Side::New, LineKind::Removed) => None,
            (Side::Old, _) => Some(self.old),
            (Side::New, _) => Some(self.new),
        }
    }
}
