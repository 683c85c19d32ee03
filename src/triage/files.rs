//! Sorts a change's files into those that reviewers read, skip or cannot have.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use super::condense::{self, Condensed, HowRead};
use super::{Mode, SkipReason, filter};
use crate::change::{Content, FileChange};
use crate::config::Settings;
use crate::error::{Error, Notice, Result};
use crate::phrase::some_of;
use crate::privacy::{Excluded, MaskedChange};

/// A quick review is for the edit at hand, and has a minute.
const MAX_QUICK_FILES: usize = 10;

/// A change's files, sorted by whether a reviewer can and should read them.
#[derive(Clone, Default)]
pub struct TriagedFiles {
    /// As reviewers get them, which may be condensed.
    pub kept: Vec<FileChange>,
    pub skipped: BTreeMap<String, SkipReason>,
    /// Files that should be read and cannot be, each with the reason.
    pub unreadable: Vec<(String, String)>,
    readings: HashMap<String, HowRead>,
}

pub fn sort(change: &MaskedChange, excluded: &Excluded) -> TriagedFiles {
    let mut sorted = TriagedFiles::default();
    let mut files = Vec::new();
    for file in &change.files {
        if let Some(reason) = filter::skip_reason(file, excluded) {
            sorted.skipped.insert(file.path.clone(), reason);
        } else if let Content::Unreadable(reason) = &file.content {
            sorted.unreadable.push((file.path.clone(), reason.clone()));
        } else {
            files.push(file);
        }
    }
    let mut files: Vec<_> = files.into_par_iter().map(condense::file).collect();
    condense::across_files(&mut files);
    for Condensed { file, reading, skipped } in files {
        if let Some(reason) = skipped {
            sorted.skipped.insert(file.path, reason);
        } else {
            sorted.readings.insert(file.path.clone(), reading);
            sorted.kept.push(file);
        }
    }
    sorted
}

impl TriagedFiles {
    /// Whether only the generalist needs to see the file, and with no related code.
    pub fn is_light(&self, path: &str) -> bool {
        self.reading(path).is_light
    }

    /// The kept files that count toward limits and the tier.
    pub fn counted(&self) -> impl Iterator<Item = &FileChange> {
        self.kept.iter().filter(|file| !file.is_unchanged_rename())
    }

    /// Added plus removed.
    pub fn lines(&self) -> usize {
        self.kept.iter().map(|file| file.added() + file.removed()).sum()
    }

    /// Tells the user of new code that reviewers do not get in full.
    pub fn notice(&self) -> Option<Notice> {
        let paths = self.kept.iter().map(|file| file.path.as_str());
        let paths: Vec<&str> = paths.filter(|path| self.reading(path).has_clipped_lines).collect();
        let message =
            format!("Reviewers see only part of the very long lines in {}.", some_of(&paths, 5));
        (!paths.is_empty()).then(|| Notice::new("long_lines_clipped", message))
    }

    /// Applies the limits on what a model is sent. The built-in checks have none.
    pub fn limit(&mut self, mode: Mode, settings: &Settings) -> Result<()> {
        let count = self.counted().count();
        if mode == Mode::Quick && count > MAX_QUICK_FILES {
            let message = format!(
                "the change has {count} files, and --quick takes at most {MAX_QUICK_FILES}"
            );
            return Err(Error::new("too_many_files", message)
                .hint("run `git review` without --quick, or name the files to look at"));
        }
        if count > settings.max_files {
            let message =
                format!("the change has {count} files, and max_files is {}", settings.max_files);
            return Err(Error::new("too_many_files", message)
                .hint("check the base, name some paths, add to `exclude`, or raise `max_files`"));
        }
        let (limit, readings) = (settings.max_file_bytes, &self.readings);
        let is_too_large =
            |file: &mut FileChange| readings.get(&file.path).is_some_and(|it| it.size > limit);
        for file in self.kept.extract_if(.., is_too_large) {
            let reason =
                format!("larger than max_file_bytes ({limit}); raise it or exclude the file");
            self.unreadable.push((file.path, reason));
        }
        Ok(())
    }

    fn reading(&self, path: &str) -> HowRead {
        self.readings.get(path).copied().unwrap_or_default()
    }
}
