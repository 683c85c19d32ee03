//! Shows a long deleted file by its outermost lines, which name what it defined.

use std::collections::HashSet;

use super::{Condensed, changed_bytes, keep_lines};
use crate::change::{Edit, FileChange};
use crate::syntax::{indent, is_comment};

/// A few deleted files are often code that moved, which a reviewer compares with its new form.
const FEW_FILES: usize = 5;
/// About 200 lines.
const BYTES_FOR_ONE_OF_FEW: usize = 8_000;
const BYTES_FOR_ONE_OF_MANY: usize = 1_500;

pub fn shorten(files: &mut [Condensed]) {
    let is_deleted = |it: &Condensed| it.skipped.is_none() && it.file.edit == Edit::Deleted;
    let is_few = files.iter().filter(|it| is_deleted(it)).count() <= FEW_FILES;
    let allowed = if is_few { BYTES_FOR_ONE_OF_FEW } else { BYTES_FOR_ONE_OF_MANY };
    for Condensed { file, .. } in files.iter_mut().filter(|it| is_deleted(it)) {
        if changed_bytes(file) > allowed {
            keep_outermost(file, allowed / 2);
        }
    }
}

fn keep_outermost(file: &mut FileChange, mut bytes_left: usize) {
    let says_something = |text: &str| text.contains(char::is_alphabetic) && !is_comment(text);
    let mut lines: Vec<_> = file.lines().filter(|line| says_something(&line.text)).collect();
    lines.sort_by_key(|line| indent(&line.text));
    let mut kept = HashSet::new();
    for line in lines {
        let Some(left) = bytes_left.checked_sub(line.text.len() + 1) else { break };
        bytes_left = left;
        kept.insert(line.old);
    }
    file.notes.push(format!("{} of its {} lines are shown", kept.len(), file.removed()));
    keep_lines(file, |line| kept.contains(&line.old));
}
