//! A tree as it would be after a change that was never made in it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use encoding_rs::{Encoding, UTF_8};

use crate::change::{FileChange, Snapshot};

pub struct Overlay {
    under: Arc<dyn Snapshot>,
    /// `None` hides a file that is gone, or whose new text is not known.
    changed: BTreeMap<String, Option<Arc<str>>>,
    entries: OnceLock<Vec<String>>,
}

impl Overlay {
    /// The earlier names of `files` are gone, except those that were only `copied`.
    pub fn new(under: Arc<dyn Snapshot>, files: &[FileChange], copied: &[String]) -> Self {
        let left = files.iter().filter_map(|file| file.old_path.clone());
        let left = left.filter(|path| !copied.contains(path)).map(|path| (path, None));
        let changed = left.chain(files.iter().map(|file| (file.path.clone(), file.new.clone())));
        Self { under, changed: changed.collect(), entries: OnceLock::new() }
    }

    pub fn undoing(under: Arc<dyn Snapshot>, files: &[FileChange]) -> Self {
        let made = files.iter().map(|file| (file.path.clone(), None));
        let earlier = |file: &FileChange| file.old_path.as_ref().unwrap_or(&file.path).clone();
        let changed = made.chain(files.iter().map(|file| (earlier(file), file.old.clone())));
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

    /// The text of a changed file is decoded already.
    fn encoding(&self, path: &str) -> &'static Encoding {
        if self.changed.contains_key(path) { UTF_8 } else { self.under.encoding(path) }
    }

    fn target(&self, path: &str) -> Option<String> {
        if self.changed.contains_key(path) { None } else { self.under.target(path) }
    }

    /// Asks only about this folder, since listing a whole tree can be slow.
    fn names_in(&self, folder: &str) -> Vec<String> {
        let mut names: BTreeSet<String> = self.under.names_in(folder).into_iter().collect();
        for (path, text) in &self.changed {
            match path.rsplit_once('/').unwrap_or(("", path)) {
                (parent, _) if parent != folder => false,
                (_, name) if text.is_some() => names.insert(name.to_owned()),
                (_, name) => names.remove(name),
            };
        }
        names.into_iter().collect()
    }

    fn list(&self) -> &[String] {
        self.entries.get_or_init(|| {
            let all = self.under.list().iter().chain(self.changed.keys());
            let present: BTreeSet<_> =
                all.filter(|path| self.changed.get(*path) != Some(&None)).collect();
            present.into_iter().cloned().collect()
        })
    }
}
