//! Sorts a change's files into those that reviewers read, skip or cannot have.

use std::collections::BTreeMap;

use super::{Mode, SkipReason, filter};
use crate::change::{Content, FileChange};
use crate::config::Settings;
use crate::error::{Error, Result};
use crate::privacy::{Excluded, MaskedChange};

/// A quick review is for the edit at hand, and has a minute.
const MAX_QUICK_FILES: usize = 10;

/// A change's files, sorted by whether a reviewer can and should read them.
pub struct TriagedFiles {
    pub kept: Vec<FileChange>,
    pub skipped: BTreeMap<String, SkipReason>,
    /// Files that should be read and cannot be, each with the reason.
    pub unreadable: Vec<(String, String)>,
}

pub fn sort(change: &MaskedChange, excluded: &Excluded) -> TriagedFiles {
    let mut sorted =
        TriagedFiles { kept: Vec::new(), skipped: BTreeMap::new(), unreadable: Vec::new() };
    for file in &change.files {
        if let Some(reason) = filter::skip_reason(file, excluded) {
            sorted.skipped.insert(file.path.clone(), reason);
        } else if let Content::Unreadable(reason) = &file.content {
            sorted.unreadable.push((file.path.clone(), reason.clone()));
        } else {
            sorted.kept.push(file.clone());
        }
    }
    sorted
}

impl TriagedFiles {
    /// Applies the limits on what a model is sent. The built-in checks have none.
    pub fn limit(&mut self, mode: Mode, settings: &Settings) -> Result<()> {
        let count = self.kept.len();
        if mode == Mode::Quick && count > MAX_QUICK_FILES {
            let message =
                format!("{count} files are too many for --quick, which takes {MAX_QUICK_FILES}");
            return Err(Error::new("too_many_files", message)
                .hint("run `git review` without --quick, or name the files to look at"));
        }
        if count > settings.max_files {
            let message =
                format!("the change has {count} files, and max_files is {}", settings.max_files);
            return Err(Error::new("too_many_files", message)
                .hint("check the base, name some paths, add to `exclude`, or raise `max_files`"));
        }
        let limit = settings.max_file_bytes;
        for file in self.kept.extract_if(.., |file| size(file) > limit) {
            let reason =
                format!("larger than max_file_bytes ({limit}); raise it or exclude the file");
            self.unreadable.push((file.path.clone(), reason));
        }
        Ok(())
    }

    /// Added plus removed.
    pub fn lines(&self) -> usize {
        self.kept.iter().map(|file| file.added() + file.removed()).sum()
    }
}

fn size(file: &FileChange) -> usize {
    let known = file.new.as_ref().or(file.old.as_ref());
    known.map_or_else(|| file.lines().map(|line| line.text.len() + 1).sum(), |text| text.len())
}
