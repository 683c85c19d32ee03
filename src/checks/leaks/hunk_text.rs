//! One side of a hunk as a text to search.

use std::cell::OnceCell;

use crate::change::{FileChange, Hunk, Line, LineKind, Side};
use crate::checks::allow::Marks;
use crate::privacy::secrets::Secret;

/// It has the context lines too, since a new body may stand under a key's old header.
pub struct HunkText<'a> {
    pub text: String,
    lines: Vec<&'a Line>,
    /// The offset of each line in `text`.
    starts: Vec<usize>,
    /// For each line. A minified one may have thousands of secrets, and is searched once.
    marks: OnceCell<Vec<Marks>>,
}

impl<'a> HunkText<'a> {
    pub fn all(file: &'a FileChange, side: Side) -> Vec<Self> {
        file.hunks.iter().map(|hunk| Self::of(hunk, side)).collect()
    }

    pub fn of(hunk: &'a Hunk, side: Side) -> Self {
        let lines: Vec<&Line> = hunk.side(side).map(|(_, line)| line).collect();
        let mut text = String::with_capacity(lines.iter().map(|line| line.text.len() + 1).sum());
        let mut starts = Vec::with_capacity(lines.len());
        for line in &lines {
            starts.push(text.len());
            text.push_str(&line.text);
            text.push('\n');
        }
        Self { text, lines, starts, marks: OnceCell::new() }
    }

    /// Those that are not allowed and have a line of `kind`, each with the new number of the first.
    pub fn on_lines(&self, kind: LineKind, secrets: Vec<Secret>) -> Vec<(Secret, usize)> {
        let locate = |secret: Secret| {
            let offsets = [secret.start].into_iter().chain(secret.spans.iter().map(|it| it.start));
            let line = offsets.map(|offset| self.line_at(offset)).find(|line| line.kind == kind)?;
            Some((secret, line.new))
        };
        secrets.into_iter().filter(|secret| !self.allows(secret)).filter_map(locate).collect()
    }

    pub fn allows(&self, secret: &Secret) -> bool {
        let marks =
            self.marks.get_or_init(|| self.lines.iter().map(|it| Marks::on(&it.text)).collect());
        let index = self.index_at(secret.start);
        let above = index.checked_sub(1).map_or_else(Marks::default, |above| marks[above]);
        // A private key's header has no room for a comment, so any mark may stand above it.
        let is_key_header = secret.spans[0].start > secret.start;
        marks[index].for_this_line || above.for_next_line || is_key_header && above.for_this_line
    }

    pub fn line_at(&self, offset: usize) -> &'a Line {
        self.lines[self.index_at(offset)]
    }

    fn index_at(&self, offset: usize) -> usize {
        self.starts.partition_point(|start| *start <= offset) - 1
    }
}
