//! The lines that a chunk's own diff shows, which context must not repeat.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::change::{FileChange, LineKind};

/// By path and new line number: whether the line was added, or follows a removal.
pub struct DiffLines<'a>(HashMap<&'a str, BTreeMap<usize, bool>>);

impl<'a> DiffLines<'a> {
    pub fn by(files: &'a [FileChange]) -> Self {
        let mut shown: HashMap<&str, BTreeMap<usize, bool>> = HashMap::default();
        for file in files {
            let lines = shown.entry(&file.path).or_default();
            let mut after_removal = false;
            for line in file.lines() {
                if line.kind != LineKind::Removed {
                    lines.insert(line.new, after_removal || line.kind == LineKind::Added);
                }
                after_removal = line.kind == LineKind::Removed;
            }
        }
        Self(shown)
    }

    pub fn has(&self, path: &str, line: usize) -> bool {
        self.0.get(path).is_some_and(|lines| lines.contains_key(&line))
    }

    pub fn is_changed(&self, path: &str, line: usize) -> bool {
        self.0.get(path).and_then(|lines| lines.get(&line)) == Some(&true)
    }

    /// How far the nearest shown line is, in a file that has any.
    pub fn distance(&self, path: &str, line: usize) -> Option<usize> {
        let lines = self.0.get(path)?;
        let nearest = [lines.range(..line).next_back(), lines.range(line..).next()];
        nearest.into_iter().flatten().map(|(near, _)| near.abs_diff(line)).min()
    }
}
