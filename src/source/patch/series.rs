//! Combines the edits that a series makes to one file into a single edit.

use std::collections::{BTreeMap, HashMap};

use super::PatchError;
use super::section::Section;
use crate::change::{Edit, Hunk, LineKind, Side};
use crate::source::diff;

/// One section for each file that differs in the end.
pub fn combine(mut sections: Vec<Section>) -> Result<Vec<Section>, PatchError> {
    if is_newest_first(&sections) {
        sections.reverse();
    }
    let mut by_path: HashMap<String, Section> = HashMap::new();
    let mut replaced = Vec::new();
    for section in sections {
        let source = if section.is_copy { None } else { section.old_path.as_ref() };
        let combined = match by_path.remove(source.unwrap_or(&section.path)) {
            Some(earlier) => followed_by(earlier, section)?,
            None => Some(section),
        };
        if let Some(combined) = combined {
            refuse_gaps(&combined)?;
            replaced.extend(by_path.insert(combined.path.clone(), combined));
        }
    }
    Ok(replaced.into_iter().chain(by_path.into_values()).collect())
}

/// The hunks of a file that is added or deleted are taken for all of it, so they must be.
fn refuse_gaps(section: &Section) -> Result<(), PatchError> {
    let (kind, side) = match section.edit {
        Edit::Added => (LineKind::Added, Side::New),
        Edit::Deleted => (LineKind::Removed, Side::Old),
        Edit::Modified | Edit::Whole => return Ok(()),
    };
    let mut lines = (1..).zip(section.hunks.iter().flat_map(|hunk| &hunk.lines));
    if lines.all(|(number, line)| line.kind == kind && line.number(side) == Some(number)) {
        return Ok(());
    }
    let problem =
        format!("{} is added or deleted, but some of its lines are missing", section.path);
    Err(PatchError::new(section.line, problem))
}

/// `git log -p` runs backwards, which shows in the blob ids of a file that is edited twice.
fn is_newest_first(sections: &[Section]) -> bool {
    let mut last: HashMap<&str, &(String, String)> = HashMap::new();
    let (mut forwards, mut backwards) = (0, 0);
    for section in sections {
        let Some(blobs) = &section.blobs else { continue };
        if let Some(before) = last.insert(&section.path, blobs) {
            forwards += usize::from(before.1 == blobs.0);
            backwards += usize::from(before.0 == blobs.1);
        }
    }
    backwards > forwards
}

/// `None` when the second undoes the first.
fn followed_by(first: Section, second: Section) -> Result<Option<Section>, PatchError> {
    let misfit = || {
        let problem = format!(
            "this edit of {} does not follow from the one at line {}",
            second.path, first.line
        );
        PatchError::new(second.line, problem).hint("give the whole series, in its order")
    };
    if (first.edit == Edit::Deleted) != (second.edit == Edit::Added) {
        return Err(misfit());
    }
    let edit = match (first.edit, second.edit) {
        (Edit::Added, Edit::Deleted) => return Ok(None),
        (Edit::Added, _) => Edit::Added,
        (_, Edit::Deleted) => Edit::Deleted,
        _ => Edit::Modified,
    };
    let hunks = composed(&first.hunks, &second.hunks).ok_or_else(misfit)?;
    let first_name = first.old_path.unwrap_or(first.path);
    let combined = Section {
        old_path: (edit == Edit::Modified && first_name != second.path).then(|| first_name.clone()),
        path: if edit == Edit::Deleted { first_name } else { second.path },
        is_copy: first.is_copy,
        edit,
        old_mode: if edit == Edit::Added { None } else { first.old_mode.or(second.old_mode) },
        new_mode: if edit == Edit::Deleted { None } else { second.new_mode.or(first.new_mode) },
        hunks: if first.opaque.is_some() || second.opaque.is_some() { Vec::new() } else { hunks },
        opaque: second.opaque.or(first.opaque),
        ..second
    };
    let is_same = combined.edit == Edit::Modified
        && combined.hunks.is_empty()
        && combined.opaque.is_none()
        && combined.old_path.is_none()
        && combined.old_mode == combined.new_mode;
    Ok((!is_same).then_some(combined))
}

/// What both edits tell of one line of the version between them.
#[derive(Default)]
struct MiddleLine<'a> {
    text: Option<&'a str>,
    is_added_by_first: bool,
    is_removed_by_second: bool,
    removed_above: Vec<&'a str>,
    added_above: Vec<&'a str>,
}

/// Works without the file: each stretch of lines that either edit shows is diffed again, from the
/// first version to the last. `None` if the edits disagree about the version between them.
fn composed(first: &[Hunk], second: &[Hunk]) -> Option<Vec<Hunk>> {
    let mut hunks = Vec::new();
    let (mut old, mut new) = (Stretch::default(), Stretch::default());
    let mut expected = 1;
    for (number, line) in middle_version(first, second)? {
        if number > expected {
            hunks.extend(rediffed(&mut old, &mut new, number - expected));
        }
        old.lines.extend(line.removed_above);
        new.lines.extend(line.added_above);
        if !line.is_added_by_first {
            old.lines.extend(line.text);
        }
        if !line.is_removed_by_second {
            new.lines.extend(line.text);
        }
        expected = number + usize::from(line.text.is_some());
    }
    hunks.extend(rediffed(&mut old, &mut new, 0));
    Some(hunks)
}

fn middle_version<'a>(
    first: &'a [Hunk],
    second: &'a [Hunk],
) -> Option<BTreeMap<usize, MiddleLine<'a>>> {
    let mut middle: BTreeMap<usize, MiddleLine> = BTreeMap::new();
    for line in first.iter().flat_map(|hunk| &hunk.lines) {
        let entry = middle.entry(line.new).or_default();
        match line.kind {
            LineKind::Removed => entry.removed_above.push(&line.text),
            kind => {
                (entry.text, entry.is_added_by_first) =
                    (Some(line.text.as_str()), kind == LineKind::Added)
            }
        }
    }
    for line in second.iter().flat_map(|hunk| &hunk.lines) {
        let entry = middle.entry(line.old).or_default();
        match line.kind {
            LineKind::Added => entry.added_above.push(&line.text),
            _ if *entry.text.get_or_insert(&line.text) != line.text => return None,
            kind => entry.is_removed_by_second = kind == LineKind::Removed,
        }
    }
    Some(middle)
}

/// Consecutive lines of one version.
#[derive(Default)]
struct Stretch<'a> {
    lines_above: usize,
    lines: Vec<&'a str>,
}

/// Diffs the two stretches, and starts the next ones `gap` unknown lines further on.
fn rediffed<'a>(old: &mut Stretch<'a>, new: &mut Stretch<'a>, gap: usize) -> Vec<Hunk> {
    let text =
        |side: &Stretch| side.lines.iter().flat_map(|line| [*line, "\n"]).collect::<String>();
    let mut hunks = diff(&text(old), &text(new));
    for line in hunks.iter_mut().flat_map(|hunk| &mut hunk.lines) {
        line.old += old.lines_above;
        line.new += new.lines_above;
    }
    for side in [old, new] {
        side.lines_above += side.lines.len() + gap;
        side.lines.clear();
    }
    hunks
}
