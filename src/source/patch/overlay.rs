//! A tree as it would be after a change that was never made in it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use crate::change::{Entry, FileChange, Snapshot};

pub struct Overlay {
    under: Arc<dyn Snapshot>,
    /// `None` hides a file that is gone, or whose new text is not known.
    changed: BTreeMap<String, Option<Arc<str>>>,
    entries: OnceLock<Vec<Entry>>,
}

impl Overlay {
    /// The earlier names of `files` are gone, except those that were only `copied`.
    pub fn new(under: Arc<dyn Snapshot>, files: &[FileChange], copied: &[String]) -> Self {
        let left = files.iter().filter_map(|file| file.old_path.clone());
        let left = left.filter(|path| !copied.contains(path)).map(|path| (path, None));
        let changed = left.chain(files.iter().map(|file| (file.path.clone(), file.new.clone())));
        Self { under, changed: changed.collect(), entries: OnceLock::new() }
    }
}

impl Snapshot for Overlay {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        match self.changed.get(path) {
            Some(text) => text.as_ref().map(|text| text.as_bytes().to_vec()),
            None => self.under.read(path),
        }
    }

    fn list(&self) -> &[Entry] {
        self.entries.get_or_init(|| {
            let all = self.under.list().iter().map(|entry| &entry.path).chain(self.changed.keys());
            let present: BTreeSet<_> =
                all.filter(|path| self.changed.get(*path) != Some(&None)).collect();
            present.into_iter().map(|path| Entry { path: path.clone() }).collect()
        })
    }
}
