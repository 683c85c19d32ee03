//! Masked files, each read once and shared by all chunks.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use super::Wanted;
use crate::change::{Change, FileChange};
use crate::syntax::{Meaning, Mention, Modules, SourceFile};

type Slot = Arc<OnceLock<Option<Arc<SourceFile>>>>;

pub struct Sources<'a> {
    pub change: &'a Change,
    changed: HashMap<&'a str, &'a FileChange>,
    /// The changed files as they are stored, where the chunks have them in a shorter form.
    stored: HashMap<&'a str, SourceFile>,
    opened: Mutex<HashMap<String, Slot>>,
    modules: OnceLock<Modules>,
    deadline: Instant,
}

impl<'a> Sources<'a> {
    pub fn new(change: &'a Change, wanted: &'a [Wanted<'a>], deadline: Instant) -> Self {
        let mut changed: HashMap<_, _> = change.files.iter().map(|it| (&*it.path, it)).collect();
        let mut stored = HashMap::new();
        for file in wanted.iter().flat_map(|chunk| chunk.files) {
            if let Some(original) = changed.insert(&*file.path, file)
                && original.new != file.new
                && let Some(text) = original.new.clone()
            {
                stored.insert(&*file.path, SourceFile::new(&file.path, text));
            }
        }
        let (opened, modules) = (Mutex::default(), OnceLock::new());
        Self { change, changed, stored, opened, modules, deadline }
    }

    /// The line was clipped, or is part of a notebook's cells. It is never shown, as a cached
    /// answer could not be checked against it.
    pub fn is_rewritten(&self, file: &SourceFile, line: usize) -> bool {
        self.stored.get(&*file.path).is_some_and(|stored| stored.line(line) != file.line(line))
    }

    /// No more files are to be read or parsed.
    pub fn is_late(&self) -> bool {
        Instant::now() >= self.deadline
    }

    /// Call it first outside the thread pool: listing the snapshot may use the pool itself.
    pub fn modules(&self) -> &Modules {
        self.modules.get_or_init(|| Modules::new(&*self.change.snapshot, []))
    }

    pub fn meaning(&self, file: &SourceFile, line: usize, word: &str, at: Mention) -> Meaning {
        Meaning::of(file, line, word, at, self.modules())
    }

    /// A file as it is after the change.
    pub fn open(&self, path: &str) -> Option<Arc<SourceFile>> {
        let slot = {
            let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
            Arc::clone(opened.entry(path.to_owned()).or_default())
        };
        let read = || {
            let text = match self.changed.get(path) {
                Some(changed) => changed.new.clone(),
                None => self.change.snapshot.text(path).map(Arc::from),
            };
            Some(Arc::new(SourceFile::new(path, text?)))
        };
        slot.get_or_init(read).clone()
    }
}
