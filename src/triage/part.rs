//! Cuts a file's change into parts, which are what is reviewed once and cached.
//!
//! A part is the changed lines of one function, or one run of changed lines outside any. Its digest
//! leaves out line numbers and distant code, so a rebase or a commit elsewhere in the file keeps it.
//! It takes in the changed definitions that the part uses, so a commit that alters one does not.

use std::collections::{BTreeSet, HashMap};
use std::ops::{Range, RangeInclusive};

use rayon::prelude::*;

use crate::change::{FileChange, FileClass, Hunk, Line, LineKind};
use crate::digest::digest;
use crate::finding::quote::has_notable_header;
use crate::syntax::{self, Definition, DefinitionKind, Outline};

/// A line's number and marker.
const LINE_OVERHEAD: usize = 8;
/// As in git's own diffs.
const CONTEXT_LINES: usize = 3;
/// A longer function, such as a suite of tests, is taken to be the functions inside it.
const LONG_FUNCTION_LINES: usize = 200;
/// How much of its function, on each side, a part depends on.
const NEAR_LINES: usize = 60;
/// A run outside functions may end after this many lines, and does at one line in `BREAK_ODDS`.
/// The line's own text decides, so that adding lines moves no break further down.
const MIN_RUN_LINES: usize = 48;
const BREAK_ODDS: u8 = 16;
/// A name that more files define, such as `new`, does not tell which of them is meant.
const MAX_NAMESAKES: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct Part {
    /// An index into the kept files.
    pub file: usize,
    hunk: usize,
    /// Indices into the hunk's lines. Empty for the part that stands for the file's header.
    lines: Range<usize>,
    /// Where it is in the new file.
    pub new_lines: Range<usize>,
    /// About what it takes in a prompt.
    pub bytes: usize,
    pub digest: String,
}

/// A part, and for each name that it defines a digest of those lines.
struct PartWithDefinitions {
    part: Part,
    defines: Vec<(String, String)>,
}

impl Part {
    pub fn changed_lines<'f>(
        &self,
        file: &'f FileChange,
    ) -> impl Iterator<Item = &'f Line> + use<'f> {
        let lines =
            file.hunks.get(self.hunk).map_or(&[][..], |hunk| &hunk.lines[self.lines.clone()]);
        lines.iter().filter(|line| line.is_changed())
    }

    pub fn words<'f>(&self, file: &'f FileChange) -> BTreeSet<&'f str> {
        let words = self.changed_lines(file).flat_map(|line| syntax::words(&line.text));
        words.map(|(_, word)| word).collect()
    }

    /// In lines of the new file, and zero for a line of its own.
    pub fn distance_to(&self, line: usize) -> usize {
        self.new_lines.start.saturating_sub(line).max((line + 1).saturating_sub(self.new_lines.end))
    }
}

/// The parts of every file, in order. None is much larger than `max_bytes`, unless it is one line.
pub fn split(files: &[FileChange], max_bytes: usize) -> Vec<Part> {
    let of_file = |(index, file)| split_file(index, file, max_bytes);
    let drafts: Vec<PartWithDefinitions> =
        files.par_iter().enumerate().flat_map_iter(of_file).collect();
    let mut definitions: HashMap<&str, Vec<(usize, &str)>> = HashMap::new();
    for (at, draft) in drafts.iter().enumerate() {
        for (name, lines) in &draft.defines {
            definitions.entry(name).or_default().push((at, lines));
        }
    }
    let finish = |(own, PartWithDefinitions { part, .. }): (usize, &PartWithDefinitions)| {
        let file = &files[part.file];
        let mut used = vec![part.digest.as_str()];
        for all in part.words(file).iter().filter_map(|word| definitions.get(word)) {
            let file_of = |&(at, _): &(usize, &str)| drafts[at].part.file;
            // They are in order of file, and a definition in the same file hides the others.
            let start = all.partition_point(|it| file_of(it) < part.file);
            let in_file = &all[start..all.partition_point(|it| file_of(it) <= part.file)];
            let meant = if in_file.is_empty() { all } else { in_file };
            let is_meant = |it: &&(usize, &str)| {
                it.0 != own
                    && syntax::family(&files[file_of(it)].path) == syntax::family(&file.path)
            };
            if meant.len() <= MAX_NAMESAKES {
                used.extend(meant.iter().filter(is_meant).map(|(_, lines)| lines));
            }
        }
        Part { digest: digest(used), ..part.clone() }
    };
    drafts.par_iter().enumerate().map(finish).collect()
}

fn split_file(index: usize, file: &FileChange, max_bytes: usize) -> Vec<PartWithDefinitions> {
    let layout = Layout::of(file);
    let mut drafts = Vec::new();
    if file.hunks.is_empty() || has_notable_header(file) {
        let header = file.header();
        let bytes = file.path.len() + header.iter().map(String::len).sum::<usize>();
        let part = Part { file: index, bytes, digest: digest(header), ..Part::default() };
        drafts.push(PartWithDefinitions { part, defines: Vec::new() });
    }
    let mut repeats: HashMap<String, usize> = HashMap::new();
    for (hunk_index, hunk) in file.hunks.iter().enumerate() {
        let mut counted = 0;
        for range in ranges(hunk, &layout, max_bytes) {
            let near = with_context(&range, hunk);
            let shown = &hunk.lines[near.start.max(counted)..near.end];
            counted = near.end;
            let lines = &hunk.lines[range.clone()];
            let (first, last) = (&lines[0], &lines[lines.len() - 1]);
            let own = digest([digest_of(lines), layout.surroundings(first.new..=last.new)]);
            let repeat = repeats.entry(own.clone()).and_modify(|count| *count += 1).or_default();
            let part = Part {
                file: index,
                hunk: hunk_index,
                new_lines: first.new..last.new + 1,
                bytes: shown.iter().map(line_bytes).sum(),
                lines: range,
                digest: digest([own, repeat.to_string()]),
            };
            drafts.push(PartWithDefinitions { part, defines: layout.defined_by(lines) });
        }
    }
    drafts
}

/// Each starts and ends at a changed line, and every changed line is in one.
fn ranges(hunk: &Hunk, layout: &Layout, max_bytes: usize) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    let (mut start, mut bytes, mut function) = (0, 0, None);
    let is_context = |line: &Line| line.kind == LineKind::Context;
    for run in hunk.lines.chunk_by(|a, b| is_context(a) == is_context(b)) {
        // The old and the new lines of a rewrite make sense only side by side.
        let is_rewrite = run.iter().any(|line| line.kind != run[0].kind);
        for (offset, line) in run.iter().enumerate().filter(|(_, line)| !is_context(line)) {
            let (at, own) = (start + offset, layout.function_at(line.new));
            let is_blank = line.text.trim().is_empty();
            let continues = |last: &Range<usize>| match offset {
                0 => own.is_some() && own == function,
                _ if is_rewrite || is_blank => true,
                _ => own == function && (own.is_some() || !is_break(line, last.len())),
            };
            match ranges.last_mut() {
                Some(last) if continues(last) && bytes + line_bytes(line) <= max_bytes => {
                    bytes += hunk.lines[last.end..=at].iter().map(line_bytes).sum::<usize>();
                    last.end = at + 1;
                }
                _ => {
                    (bytes, function) = (line_bytes(line), own);
                    ranges.push(at..at + 1);
                }
            }
        }
        start += run.len();
    }
    ranges
}

fn is_break(line: &Line, lines_so_far: usize) -> bool {
    lines_so_far >= MIN_RUN_LINES
        && blake3::hash(line.text.as_bytes()).as_bytes()[0].is_multiple_of(BREAK_ODDS)
}

fn with_context(range: &Range<usize>, hunk: &Hunk) -> Range<usize> {
    range.start.saturating_sub(CONTEXT_LINES)..hunk.lines.len().min(range.end + CONTEXT_LINES)
}

fn line_bytes(line: &Line) -> usize {
    line.text.len() + LINE_OVERHEAD
}

/// Blank lines at the end come and go with whatever is added next.
fn digest_of(lines: &[Line]) -> String {
    let end = lines.iter().rposition(|line| !line.text.trim().is_empty());
    let sign = |line: &Line| if line.kind == LineKind::Removed { "-" } else { "+" };
    let changed = lines[..end.map_or(lines.len(), |last| last + 1)].iter();
    let changed = changed.filter(|line| line.is_changed());
    digest(changed.flat_map(|line| [sign(line), &line.text]))
}

/// Which definition each line of the new file belongs to.
struct Layout<'f> {
    lines: Vec<&'f str>,
    definitions: Vec<Definition>,
    /// By line number, an index into `definitions`.
    owners: Vec<Option<usize>>,
}

impl<'f> Layout<'f> {
    fn of(file: &'f FileChange) -> Self {
        let lines: Vec<&str> = file.new.as_deref().unwrap_or_default().lines().collect();
        let changed = file.changed_lines();
        let mut wanted: Vec<usize> = changed.map(|line| line.new).collect();
        wanted.retain(|&number| number <= lines.len());
        wanted.dedup();
        let mut definitions = Vec::new();
        if !wanted.is_empty() && !FileClass::of(&file.path).is_inert() {
            definitions = Outline::around(&file.path, &lines, &wanted).definitions;
        }
        definitions.retain(|definition| definition.kind != DefinitionKind::Scope);
        let mut owners: Vec<Option<usize>> = vec![None; lines.len() + 1];
        // Outer definitions come first. A function of ordinary length keeps all that is inside it.
        for (index, definition) in definitions.iter().enumerate() {
            let outer = owners.get(definition.start).copied().flatten().map(|at| &definitions[at]);
            let is_inside_function = outer.is_some_and(|outer| {
                outer.kind == DefinitionKind::Function
                    && (definition.kind != DefinitionKind::Function
                        || outer.end - outer.start < LONG_FUNCTION_LINES)
            });
            if !is_inside_function
                && let Some(own) =
                    owners.get_mut(definition.start..=definition.end.min(lines.len()))
            {
                own.fill(Some(index));
            }
        }
        Self { lines, definitions, owners }
    }

    fn owner_at(&self, line: usize) -> Option<usize> {
        self.owners.get(line).copied().flatten()
    }

    fn function_at(&self, line: usize) -> Option<usize> {
        self.owner_at(line).filter(|&at| self.definitions[at].kind == DefinitionKind::Function)
    }

    /// A digest of the lines near these that are in the same functions. Outside any, the line before
    /// stands for the place, since the same lines can mean something else further down.
    fn surroundings(&self, lines: RangeInclusive<usize>) -> String {
        let functions = [lines.start(), lines.end()].map(|&line| self.function_at(line));
        if functions == [None, None] {
            let before = &self.lines[..self.lines.len().min(lines.start().saturating_sub(1))];
            return digest(before.iter().rfind(|line| !line.trim().is_empty()));
        }
        let near = lines.start().saturating_sub(NEAR_LINES)..=lines.end() + NEAR_LINES;
        let is_shared =
            |&line: &usize| self.function_at(line).is_some_and(|at| functions.contains(&Some(at)));
        digest(near.filter(is_shared).map(|line| self.lines[line - 1]))
    }

    fn defined_by(&self, lines: &[Line]) -> Vec<(String, String)> {
        let runs = lines.chunk_by(|a, b| self.owner_at(a.new) == self.owner_at(b.new));
        let named = |run: &[Line]| {
            let name = &self.definitions[self.owner_at(run[0].new)?].name;
            Some((name.clone(), digest_of(run)))
        };
        runs.filter_map(named).filter(|(name, _)| !name.is_empty()).collect()
    }
}

/// The file with only these parts of its change. Lines that other parts add are shown as unchanged.
pub fn view(file: &FileChange, parts: &[&Part]) -> FileChange {
    let mut hunks = Vec::new();
    let with_lines: Vec<&Part> = parts.iter().copied().filter(|it| !it.lines.is_empty()).collect();
    for of_hunk in with_lines.chunk_by(|a, b| a.hunk == b.hunk) {
        let hunk = &file.hunks[of_hunk[0].hunk];
        for near in of_hunk.chunk_by(|a, b| b.lines.start <= a.lines.end + 2 * CONTEXT_LINES) {
            let whole = near[0].lines.start..near[near.len() - 1].lines.end;
            let is_own = |at: usize| {
                let next = near.partition_point(|part| part.lines.end <= at);
                near.get(next).is_some_and(|part| part.lines.contains(&at))
            };
            let shown = |at: usize| match &hunk.lines[at] {
                line if is_own(at) => Some(line.clone()),
                line if line.kind == LineKind::Removed => None,
                line => Some(Line { kind: LineKind::Context, ..line.clone() }),
            };
            hunks.push(Hunk { lines: with_context(&whole, hunk).filter_map(shown).collect() });
        }
    }
    file.with_hunks(hunks)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const CALLER: &str = "def pay(n):\n    return to_cents(n)\n\n\n";
    const CALLEE: &str = "def to_cents(n):\n    return n * 100\n\n\n";
    const OTHER: &str = "def paint():\n    return 'red'\n";

    /// The first lines of the parts of the second change that the first did not have.
    fn read_again(first: (&str, &str), second: (&str, &str)) -> Vec<usize> {
        let parts = |(old, new)| split(&[FileChange::between("a.py", Some(old), Some(new))], 8_000);
        let known: Vec<String> = parts(first).into_iter().map(|part| part.digest).collect();
        let new = parts(second).into_iter().filter(|part| !known.contains(&part.digest));
        new.map(|part| part.new_lines.start).collect()
    }

    #[test]
    fn only_what_changed_or_depends_on_it_is_read_again() {
        let both = &[CALLER, CALLEE].concat();
        assert_eq!(read_again(("", both), ("", &[both, OTHER].concat())), [9]);
        assert_eq!(read_again(("", both), ("import os\n", &format!("import os\n{both}"))), [0; 0]);
        assert_eq!(read_again(("", both), ("", &both.replace("100", "10"))), [1, 5]);
        assert_eq!(read_again(("", both), ("", &both.replace("(n)\n", "(n + 1)\n"))), [1]);
    }

    #[test]
    fn a_part_depends_on_the_rest_of_its_function() {
        let with = |first: &str, last: &str| {
            format!("def f():\n    {first}\n    a\n    b\n    c\n    d\n    {last}\n")
        };
        let (first, second) =
            ((with("x", "old"), with("x", "new")), (with("y", "old"), with("y", "new")));
        assert_eq!(read_again((&first.0, &first.1), (&second.0, &second.1)), [7]);
    }

    #[test]
    fn lines_outside_functions_are_read_again_in_another_place() {
        let (old, early, late) =
            ("a = 1\nb = 2\n", "a = 1\nstop()\nb = 2\n", "a = 1\nb = 2\nstop()\n");
        assert_eq!(read_again((old, late), (old, early)), [2]);
    }

    proptest! {
        #![proptest_config(crate::seeded(48))]

        #[test]
        fn every_changed_line_is_shown_by_one_part(
            old in prop::collection::vec("(def f[a-c]\\(\\):|    [a-d] = 1|[a-d] = 2|)", 0..80),
            new in prop::collection::vec("(def f[a-c]\\(\\):|    [a-d] = 1|[a-d] = 2|)", 0..80),
            max_bytes in 20..400usize,
        ) {
            let files = [FileChange::between("a.py", Some(&old.join("\n")), Some(&new.join("\n")))];
            let changed = |file: &FileChange| -> Vec<Line> {
                file.changed_lines().cloned().collect()
            };
            let parts = split(&files, max_bytes);
            let one_by_one = parts.iter().flat_map(|part| changed(&view(&files[0], &[part])));
            prop_assert_eq!(one_by_one.collect::<Vec<_>>(), changed(&files[0]));
            prop_assert_eq!(changed(&view(&files[0], &Vec::from_iter(&parts))), changed(&files[0]));
            prop_assert_eq!(BTreeSet::from_iter(parts.iter().map(|it| &it.digest)).len(), parts.len());
        }
    }
}
