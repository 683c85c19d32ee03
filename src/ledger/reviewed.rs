//! Lines that an earlier state of a branch had get no new suggestions, so that reviews converge.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::change::{FileChange, Line};
use crate::finding::Finding;

/// Hashes of changed lines, by path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReviewedLines(BTreeMap<String, BTreeSet<u32>>);

impl ReviewedLines {
    pub fn of<'a>(files: impl Iterator<Item = &'a FileChange>) -> Self {
        Self(
            files
                .map(|file| (file.path.clone(), file.changed_lines().map(hash).collect()))
                .collect(),
        )
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn add(&mut self, more: &Self) {
        for (path, hashes) in &more.0 {
            self.0.entry(path.clone()).or_default().extend(hashes);
        }
    }

    /// Whether every changed line that the finding quotes is among them.
    pub fn cover(&self, finding: &Finding, file: &FileChange) -> bool {
        let Some(reviewed) = self.0.get(&finding.path) else { return false };
        let is_quoted = |line: &&Line| {
            finding.lines.zip(line.number(finding.side)).is_some_and(|(own, n)| own.contains(n))
        };
        file.changed_lines().filter(is_quoted).all(|line| reviewed.contains(&hash(line)))
    }
}

fn hash(line: &Line) -> u32 {
    let bytes = *blake3::hash(line.text.trim().as_bytes()).as_bytes();
    u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])
}
