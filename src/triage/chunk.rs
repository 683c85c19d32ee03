//! Packs files into requests, and splits those that do not fit. No line is ever left out.

use crate::change::{FileChange, FileClass, Hunk, Line, folder_of};

/// Reviewers miss more as a diff grows, and requests run side by side, so files are packed only
/// up to about a thousand lines.
const PACKED_BYTES: usize = 48_000;
const PACKED_FILES: usize = 15;
/// Beyond this, even a window that could hold a file's diff is not read with care.
const MAX_DIFF_BYTES: usize = 200_000;
const MIN_DIFF_BYTES: usize = 1_500;
/// A change with more lines is packed folder by folder.
const LARGE_CHANGE_LINES: usize = 4_000;
/// Dense code, to be safe. Prose has four or more.
const BYTES_PER_TOKEN: usize = 3;
/// A line's number and marker.
const LINE_OVERHEAD: usize = 8;
/// Halving less than this would not bring an answer within its limit.
const MIN_HALVED_LINES: usize = 40;

/// Files that are read together. A large file is in several chunks, each with some of its hunks.
#[derive(Clone, Debug)]
pub struct Chunk {
    pub files: Vec<FileChange>,
}

/// How many bytes of one request each of its parts may take.
#[derive(Clone, Copy, Debug)]
pub struct PromptBudget {
    pub diff: usize,
    pub context: usize,
    pub lookups: usize,
    /// Packs, conventions or a plan.
    pub material: usize,
    /// The author's words, and again for the list of files.
    pub overview: usize,
}

impl PromptBudget {
    /// Shares out a window of `input_tokens`, of which `instruction_bytes` are taken.
    pub fn new(input_tokens: usize, instruction_bytes: usize) -> Self {
        let free = input_tokens.saturating_mul(BYTES_PER_TOKEN).saturating_sub(instruction_bytes);
        let percent = |share: usize| free / 100 * share;
        Self {
            diff: percent(40).clamp(MIN_DIFF_BYTES, MAX_DIFF_BYTES),
            context: percent(15),
            lookups: percent(15).min(60_000),
            material: percent(22).max(MIN_DIFF_BYTES),
            overview: percent(4).clamp(300, 12_000),
        }
    }
}

pub fn diff_bytes(file: &FileChange) -> usize {
    file.path.len() + LINE_OVERHEAD + file.lines().map(line_bytes).sum::<usize>()
}

fn line_bytes(line: &Line) -> usize {
    line.text.len() + LINE_OVERHEAD
}

/// Chunks of like files, neighbours together. `limit` is the most that a request can hold.
pub fn by_class(files: &[&FileChange], limit: usize) -> Vec<Chunk> {
    let lines: usize = files.iter().map(|file| file.added() + file.removed()).sum();
    let target = limit.min(PACKED_BYTES);
    let mut files = files.to_vec();
    files.sort_by_cached_key(|file| (FileClass::of(&file.path), folder_of(&file.path).to_owned()));
    pack(&files, limit, |chunk, bytes, next| {
        let Some(last) = chunk.last() else { return false };
        let leaves_folder =
            lines > LARGE_CHANGE_LINES && folder_of(&last.path) != folder_of(&next.path);
        FileClass::of(&last.path) != FileClass::of(&next.path)
            || chunk.len() >= PACKED_FILES
            || bytes + diff_bytes(next) > target
            || leaves_folder && bytes >= target / 8
    })
}

/// As few chunks as fit.
pub fn together(files: &[&FileChange], limit: usize) -> Vec<Chunk> {
    pack(files, limit, |_, bytes, next| bytes + diff_bytes(next) > limit)
}

/// `is_full` is given a chunk's files, their bytes and the file that would join them.
fn pack(
    files: &[&FileChange],
    limit: usize,
    is_full: impl Fn(&[FileChange], usize, &FileChange) -> bool,
) -> Vec<Chunk> {
    let mut chunks: Vec<Chunk> = Vec::new();
    let mut bytes = 0;
    for part in files.iter().flat_map(|file| split(file, limit)) {
        let size = diff_bytes(&part);
        let holds_file =
            |chunk: &Chunk| chunk.files.last().is_some_and(|last| last.path == part.path);
        match chunks.last_mut() {
            Some(chunk) if !holds_file(chunk) && !is_full(&chunk.files, bytes, &part) => {
                bytes += size;
                chunk.files.push(part);
            }
            _ => {
                bytes = size;
                chunks.push(Chunk { files: vec![part] });
            }
        }
    }
    chunks
}

/// Splits at hunks, and a hunk that is too large at lines. A single line is never split.
fn split(file: &FileChange, limit: usize) -> Vec<FileChange> {
    let limit = limit.saturating_sub(file.path.len() + LINE_OVERHEAD);
    let mut parts: Vec<Vec<Hunk>> = vec![Vec::new()];
    let mut bytes = 0;
    for lines in file.hunks.iter().flat_map(|hunk| runs(&hunk.lines, limit)) {
        let size: usize = lines.iter().map(line_bytes).sum();
        let hunk = Hunk { lines: lines.to_vec() };
        match parts.last_mut() {
            Some(part) if part.is_empty() || bytes + size <= limit => {
                bytes += size;
                part.push(hunk);
            }
            _ => {
                bytes = size;
                parts.push(vec![hunk]);
            }
        }
    }
    parts.into_iter().map(|hunks| file.with_hunks(hunks)).collect()
}

fn runs(mut lines: &[Line], limit: usize) -> impl Iterator<Item = &[Line]> {
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let fitting = lines.iter().take_while(|line| {
            bytes += line_bytes(line);
            bytes <= limit
        });
        let (run, rest) = lines.split_at_checked(fitting.count().max(1))?;
        lines = rest;
        Some(run)
    })
}

/// Two halves of work that proved too large, or `None` if it is as small as is useful.
pub fn halve(files: &[FileChange]) -> Option<[Vec<FileChange>; 2]> {
    let [file] = files else {
        let (first, second) = files.split_at(files.len() / 2);
        return (!first.is_empty()).then(|| [first.to_vec(), second.to_vec()]);
    };
    let (first, second) = match file.hunks.as_slice() {
        _ if file.lines().count() < MIN_HALVED_LINES => return None,
        [hunk] => {
            let (first, second) = hunk.lines.split_at(hunk.lines.len() / 2);
            (vec![Hunk { lines: first.to_vec() }], vec![Hunk { lines: second.to_vec() }])
        }
        hunks => (hunks[..hunks.len() / 2].to_vec(), hunks[hunks.len() / 2..].to_vec()),
    };
    Some([vec![file.with_hunks(first)], vec![file.with_hunks(second)]])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn file(path: &str, widths: &[usize]) -> FileChange {
        let line = |(n, width): (usize, &usize)| format!("{n} {}\n", "x".repeat(*width));
        let new: String = widths.iter().enumerate().map(line).collect();
        // Only some lines are new, which leaves hunks of every size.
        let old: String =
            widths.iter().enumerate().filter(|(_, w)| *w % 16 != 1).map(line).collect();
        FileChange::between(path, Some(&old), Some(&new))
    }

    fn lines_of<'a>(files: impl IntoIterator<Item = &'a FileChange>, path: &str) -> Vec<&'a Line> {
        files.into_iter().filter(|file| file.path == path).flat_map(FileChange::lines).collect()
    }

    #[test]
    fn like_files_share_a_chunk() {
        let files = ["a.py", "b.md", "c.py", "test_a.py"].map(|path| file(path, &[1]));
        let chunks = by_class(&files.each_ref(), 10_000);
        let paths = |chunk: &Chunk| chunk.files.iter().map(|f| f.path.clone()).collect::<Vec<_>>();
        let paths: Vec<_> = chunks.iter().map(paths).collect();
        assert_eq!(paths, [vec!["a.py", "c.py"], vec!["test_a.py"], vec!["b.md"]]);
    }

    #[test]
    fn a_large_change_keeps_folders_apart() {
        let files = ["a/x.py", "a/y.py", "b/x.py", "c/x.py"].map(|path| file(path, &[1; 1100]));
        let sizes: Vec<_> =
            by_class(&files.each_ref(), 100_000).iter().map(|c| c.files.len()).collect();
        assert_eq!(sizes, [2, 1, 1]);
    }

    proptest! {
        #![proptest_config(crate::seeded(48))]

        #[test]
        fn every_line_is_in_one_chunk_that_fits(
            shapes in prop::collection::vec(prop::collection::vec(0..200usize, 0..150), 1..6),
            limit in 300..5_000usize,
        ) {
            let files: Vec<_> = shapes.iter().zip(["a.py", "b.md", "c/d.py", "e.csv", "f.py"])
                .map(|(widths, path)| file(path, widths))
                .collect();
            let files: Vec<_> = files.iter().collect();
            for chunks in [by_class(&files, limit), together(&files, limit)] {
                for chunk in &chunks {
                    prop_assert!(chunk.files.iter().map(diff_bytes).sum::<usize>() <= limit);
                }
                let parts = || chunks.iter().flat_map(|chunk| &chunk.files);
                for &file in &files {
                    prop_assert!(parts().any(|part| part.path == file.path));
                    prop_assert_eq!(lines_of(parts(), &file.path), lines_of([file], &file.path));
                }
            }
        }

        #[test]
        fn halves_hold_every_line(widths in prop::collection::vec(0..4usize, 0..200)) {
            let whole = [file("a.py", &widths)];
            if let Some(halves) = halve(&whole) {
                prop_assert_eq!(lines_of(halves.iter().flatten(), "a.py"), lines_of(&whole, "a.py"));
                prop_assert!(halves.iter().all(|half| !half[0].hunks.is_empty()));
            }
        }
    }
}
