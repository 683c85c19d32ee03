//! Tells whether a file, or a whole change, is the one that was reviewed before.

use std::collections::BTreeMap;

use crate::change::{Change, FileChange};
use crate::digest::digest;

/// From contents alone, so that it survives an amend and a rebase.
pub struct Fingerprint {
    files: BTreeMap<String, String>,
    whole: String,
}

impl Fingerprint {
    pub fn of(change: &Change) -> Self {
        let files: BTreeMap<_, _> =
            change.files.iter().map(|file| (file.path.clone(), of_file(file))).collect();
        Self { whole: digest(files.values()), files }
    }

    pub fn whole(&self) -> &str {
        &self.whole
    }

    /// Empty for a file that is not in the change.
    pub fn of_file(&self, path: &str) -> &str {
        self.files.get(path).map_or("", String::as_str)
    }
}

fn of_file(file: &FileChange) -> String {
    let header = file.header().join("\n");
    let (old, new) = (file.old.as_deref(), file.new.as_deref());
    // A patch may tell no more of a file than its hunks.
    let hunks = match old.or(new) {
        Some(_) => String::new(),
        None => digest(file.lines().map(|line| format!("{:?}", (line.kind, line.new, &line.text)))),
    };
    digest([&file.path, &header, old.unwrap_or_default(), new.unwrap_or_default(), &hunks])
}
