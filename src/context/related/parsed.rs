//! A changed file, parsed around its changes on both sides.

use std::collections::HashSet;
use std::sync::Arc;

use super::nearness::is_peripheral;
use super::source::Sources;
use super::weights::{COMMENT_CHANGE, PERIPHERAL_BESIDE_CODE, PERIPHERAL_FILE};
use crate::change::{Content, FileChange, FileClass, LineKind, Side, has_source_extension};
use crate::syntax::{Definition, DefinitionKind, Language, Outline, SourceFile, is_comment};

/// More definitions than this in one file cannot each get related code within any budget.
pub const MAX_DEFINITIONS: usize = 100;

pub struct ParsedFile<'a> {
    pub file: &'a FileChange,
    pub new: ParsedSide,
    pub old: ParsedSide,
    /// Where on the new side lines were added, and the lines that follow a removal. Sorted.
    pub places: Vec<ChangedLine>,
    /// How much the file's context matters next to that of ordinary code.
    pub weight: f32,
    /// A test, a benchmark or an example: it matters what it calls, not what resembles it.
    pub is_aside: bool,
    /// The lines of `places` that are code.
    code_lines: Vec<usize>,
    /// The names of the old definitions whose first line was removed.
    lost_first_line: HashSet<String>,
}

pub struct ParsedSide {
    pub source: Arc<SourceFile>,
    pub outline: Outline,
    /// The numbers of the lines that only this side has. Sorted.
    pub changed: Vec<usize>,
    /// It is the real file, and not just what a patch shows of it.
    pub is_whole: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct ChangedLine {
    pub line: usize,
    pub is_removal: bool,
    /// Not a comment or a blank line.
    pub is_code: bool,
}

impl<'a> ParsedFile<'a> {
    /// `None` for a file that other code cannot explain.
    pub fn of(file: &'a FileChange, sources: &Sources, is_with_code: bool) -> Option<Self> {
        let is_prose = FileClass::of(&file.path).is_inert() || file.path.ends_with(".ipynb");
        if is_prose || file.content != Content::Text || file.hunks.is_empty() || sources.is_late() {
            return None;
        }
        let is_aside = is_peripheral("", &file.path);
        let weight = match (is_aside, is_with_code) {
            (true, true) => PERIPHERAL_BESIDE_CODE,
            (true, false) => PERIPHERAL_FILE,
            (false, _) => 1.0,
        };
        let changed = file.changed_lines();
        let places = changed.map(|line| ChangedLine {
            line: line.new,
            is_removal: line.kind == LineKind::Removed,
            is_code: !line.text.trim().is_empty() && !is_comment(&line.text),
        });
        let mut places: Vec<ChangedLine> = places.collect();
        places.dedup();
        places.sort_by_key(|place| place.line);
        let old = file.old.clone().map(|text| Arc::new(SourceFile::new(&file.path, text)));
        let (new, old) = rayon::join(
            || {
                let lines: Vec<usize> = places.iter().map(|place| place.line).collect();
                ParsedSide::of(file, Side::New, sources.open(&file.path), &lines)
            },
            || ParsedSide::of(file, Side::Old, old, &[]),
        );
        let code_lines = places.iter().filter(|it| it.is_code).map(|it| it.line).collect();
        let lost = old.outline.definitions.iter().filter(|it| old.is_changed(it.start));
        let lost_first_line = lost.map(|it| it.name.clone()).collect();
        Some(Self { file, new, old, places, weight, is_aside, code_lines, lost_first_line })
    }

    /// Its words are names in a program, and not settings or prose.
    pub fn is_program(&self) -> bool {
        let path = &self.file.path;
        has_source_extension(path)
            || Language::of(path).is_some()
            || self.new.source.text.starts_with("#!")
    }

    pub fn places_in<'s>(
        &'s self,
        within: &'s Definition,
    ) -> impl Iterator<Item = &'s ChangedLine> {
        let first = self.places.partition_point(|place| place.line < within.start);
        let places = self.places[first..].iter().take_while(|place| place.line <= within.end);
        // What was removed just above a definition was not part of it.
        places.filter(|place| {
            !place.is_removal
                || place.line > within.start
                || self.lost_first_line.contains(&within.name)
        })
    }

    /// The definitions that the change touches, with how much each matters.
    pub fn touched(&self) -> impl Iterator<Item = (&Definition, f32)> {
        let definitions = self.new.outline.definitions.iter();
        definitions.filter(|found| found.kind != DefinitionKind::Scope).filter_map(|definition| {
            let is_code = self.places_in(definition).map(|place| place.is_code).max()?;
            Some((definition, self.weight * if is_code { 1.0 } else { COMMENT_CHANGE }))
        })
    }

    /// How many lines away the nearest change to code is.
    pub fn distance(&self, line: usize) -> usize {
        let (before, after) =
            self.code_lines.split_at(self.code_lines.partition_point(|it| *it < line));
        let distances = before.last().into_iter().chain(after.first()).map(|it| it.abs_diff(line));
        distances.min().unwrap_or(1_000)
    }
}

impl ParsedSide {
    fn of(file: &FileChange, side: Side, whole: Option<Arc<SourceFile>>, also: &[usize]) -> Self {
        let on_side = || file.hunks.iter().flat_map(|hunk| hunk.side(side));
        let changed = on_side().filter(|(_, line)| line.is_changed());
        let changed: Vec<usize> = changed.map(|(number, _)| number).collect();
        let is_whole = whole.is_some();
        let source = whole.unwrap_or_else(|| {
            let lines = on_side().map(|(number, line)| (number, line.text.as_str()));
            Arc::new(SourceFile::new(&file.path, with_gaps(lines).into()))
        });
        let wanted = [&changed, also].concat();
        let outline = if wanted.is_empty() {
            Outline::default()
        } else {
            Outline::around(&file.path, &source.lines(), &wanted)
        };
        Self { source, outline, changed, is_whole }
    }

    pub fn is_changed(&self, line: usize) -> bool {
        self.changed.binary_search(&line).is_ok()
    }
}

/// A text with these lines at their numbers, and blank lines between.
fn with_gaps<'a>(lines: impl Iterator<Item = (usize, &'a str)>) -> String {
    // A patch can claim any line number.
    const LAST_LINE: usize = 200_000;
    let mut text = String::new();
    let mut written = 0;
    for (number, line) in lines.filter(|(number, _)| *number <= LAST_LINE) {
        text.extend(std::iter::repeat_n('\n', number.saturating_sub(written + 1)));
        text.push_str(line);
        text.push('\n');
        written = number.max(written + 1);
    }
    text
}
