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

/// A change that is sure to be refused for `max_files` is not parsed. Files that have findings
/// still are, as the ledger must see them as reviewers did.
pub fn sort(
    change: &MaskedChange,
    excluded: &Excluded,
    max_files: usize,
    has_findings: impl Fn(&FileChange) -> bool + Sync,
) -> TriagedFiles {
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
    let may_be_read = files.iter().filter(|it| condense::always_counts(it)).count() <= max_files;
    let condensed = |file| condense::file(file, may_be_read || has_findings(file));
    let mut files: Vec<_> = files.into_par_iter().map(condensed).collect();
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

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::change::{Change, MemorySnapshot, Scope, ScopeKind};

    /// The paths that are stated to be reformatted, of three that are.
    fn parsed(paths: [&str; 3], max_files: usize) -> Vec<String> {
        let reformatted = |path| FileChange::between(path, Some("f(1,2)\n"), Some("f(1, 2)\n"));
        let change = Change {
            files: paths.map(reformatted).into(),
            ..Change::empty(
                Scope::new(ScopeKind::Branch, "topic"),
                Arc::new(MemorySnapshot::default()),
            )
        };
        let excluded = &Excluded::default();
        let has_findings = |file: &FileChange| file.path == "found.py";
        let sorted = sort(&MaskedChange::new(change, excluded), excluded, max_files, has_findings);
        sorted.kept.into_iter().filter(|it| it.hunks.is_empty()).map(|it| it.path).collect()
    }

    #[test]
    fn of_a_change_that_will_be_refused_only_files_with_findings_are_parsed() {
        assert_eq!(parsed(["a.py", "b.py", "found.py"], 3).len(), 3);
        assert_eq!(parsed(["a.py", "b.py", "found.py"], 2), ["found.py"]);
    }

    #[test]
    fn files_that_may_yet_be_skipped_do_not_make_a_refusal_certain() {
        assert_eq!(parsed(["a.py", "b.py", "vendor/c.py"], 2).len(), 3);
    }
}
