//! What a patch says about one file, and the reading of its hunks.

use super::PatchError;
use crate::change::{Content, Edit, Hunk, LineKind};

const SYMLINK_MODE: u32 = 0o120000;
const SUBMODULE_MODE: u32 = 0o160000;

#[derive(Debug)]
pub struct Section {
    /// Where its header is in the patch.
    pub line: usize,
    pub path: String,
    pub old_path: Option<String>,
    /// The file at `old_path` stays.
    pub is_copy: bool,
    /// Not written by git, so `path` may start with folders that the repository does not have.
    pub has_loose_name: bool,
    pub edit: Edit,
    pub old_mode: Option<u32>,
    pub new_mode: Option<u32>,
    /// The ids of git's `index` line.
    pub blobs: Option<(String, String)>,
    /// What stands in the place of hunks.
    pub opaque: Option<Content>,
    pub hunks: Vec<Hunk>,
}

impl Section {
    pub fn at(line: usize) -> Self {
        Self {
            line,
            path: String::new(),
            old_path: None,
            is_copy: false,
            has_loose_name: true,
            edit: Edit::Modified,
            old_mode: None,
            new_mode: None,
            blobs: None,
            opaque: None,
            hunks: Vec::new(),
        }
    }

    pub fn content(&self) -> Content {
        self.opaque.clone().unwrap_or(match self.new_mode.or(self.old_mode) {
            Some(SYMLINK_MODE) => Content::Symlink,
            Some(SUBMODULE_MODE) => Content::Submodule,
            _ => Content::Text,
        })
    }

    pub fn copied_from(&self) -> Option<String> {
        if self.is_copy { self.old_path.clone() } else { None }
    }
}

/// The lines of a patch, and how many have been read.
pub struct Cursor<'a> {
    lines: Vec<&'a str>,
    at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { lines: text.lines().map(|line| line.trim_end_matches('\r')).collect(), at: 0 }
    }

    pub fn rest(&self) -> &[&'a str] {
        &self.lines[self.at..]
    }

    pub fn peek(&self) -> Option<&'a str> {
        self.rest().first().copied()
    }

    /// The number of the next line, or at the end that of the last.
    pub fn line(&self) -> usize {
        (self.at + 1).min(self.lines.len())
    }

    pub fn advance(&mut self, count: usize) {
        self.at = (self.at + count).min(self.lines.len());
    }

    /// Reads the next line if it starts with `prefix`, and gives the rest of it.
    pub fn take(&mut self, prefix: &str) -> Option<&'a str> {
        let rest = self.peek()?.strip_prefix(prefix)?;
        self.advance(1);
        Some(rest)
    }

    pub fn error(&self, problem: impl Into<String>) -> PatchError {
        PatchError::new(self.line(), problem)
    }

    /// Reads one hunk or more.
    pub fn hunks(&mut self) -> Result<Vec<Hunk>, PatchError> {
        let mut hunks = Vec::new();
        let mut ends = [0, 0];
        while hunks.is_empty() || self.peek().is_some_and(|line| line.starts_with("@@")) {
            let spans = self.peek().and_then(spans).ok_or_else(|| {
                self.error("the patch is cut off or damaged: a hunk's `@@` line should be here")
            })?;
            if spans.iter().zip(ends).any(|(span, end)| span.start < end) {
                return Err(self.error("this hunk overlaps the one before it"));
            }
            ends = spans.map(|span| span.start + span.count);
            hunks.push(self.hunk(spans)?);
        }
        self.refuse_uncounted_lines()?;
        Ok(hunks)
    }

    fn hunk(&mut self, [old, new]: [HunkRange; 2]) -> Result<Hunk, PatchError> {
        let header = self.line();
        self.advance(1);
        let (mut old_left, mut new_left) = (old.count, new.count);
        let mut lines = Vec::new();
        while old_left + new_left > 0 {
            let Some(line) = self.peek() else {
                return Err(
                    self.error(format!("the patch is cut off in the hunk of line {header}"))
                );
            };
            let kind = match line.bytes().next() {
                // Editors and mailers strip the lone space of an empty context line.
                Some(b' ') | None if old_left > 0 && new_left > 0 => LineKind::Context,
                Some(b'+') if new_left > 0 => LineKind::Added,
                Some(b'-') if old_left > 0 => LineKind::Removed,
                _ => {
                    return Err(
                        self.error(format!("the hunk of line {header} is cut off or miscounted"))
                    );
                }
            };
            old_left -= usize::from(kind != LineKind::Added);
            new_left -= usize::from(kind != LineKind::Removed);
            let text = line.get(1..).unwrap_or_default();
            lines.push((kind, text.strip_prefix('\u{feff}').unwrap_or(text).to_owned()));
            self.advance(1);
            self.take("\\");
        }
        Ok(Hunk::new(old.start, new.start, lines))
    }

    /// Changed lines beyond what a header counts would otherwise be passed over as a comment.
    fn refuse_uncounted_lines(&self) -> Result<(), PatchError> {
        let unchanged =
            self.rest().iter().take_while(|l| l.is_empty() || l.starts_with(' ')).count();
        let follows_blank = self.peek() == Some("");
        // A signature, a MIME boundary and the next header all start with two dashes.
        let is_change = |line: &&str| {
            line.starts_with('+')
                || line.starts_with('-') && !line.starts_with("--") && !follows_blank
        };
        match self.rest().get(unchanged).copied().filter(is_change) {
            Some(_) => Err(PatchError::new(
                self.line() + unchanged,
                "the hunk above has more lines than its header counts",
            )),
            None => Ok(()),
        }
    }
}

#[derive(Clone, Copy)]
struct HunkRange {
    start: usize,
    count: usize,
}

/// Reads `@@ -3,2 +3,4 @@`.
fn spans(header: &str) -> Option<[HunkRange; 2]> {
    let span = |text: &str| {
        let (start, count) = text.split_once(',').unwrap_or((text, "1"));
        let [start, count] = [start, count].map(|n| n.parse::<u32>().ok().map(|n| n as usize));
        // An empty side is numbered by the line before it.
        let span = HunkRange { start: start? + usize::from(count? == 0), count: count? };
        (span.start > 0).then_some(span)
    };
    let (old, new) = header.strip_prefix("@@ -")?.split_once(" @@")?.0.split_once(" +")?;
    Some([span(old)?, span(new)?]).filter(|[old, new]| old.count + new.count > 0)
}
