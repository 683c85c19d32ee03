//! Masked files, each read once and shared by all chunks.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::change::Change;
use crate::context::listing::MAX_LINE_BYTES;
use crate::syntax::{Mention, is_comment, is_import, is_word_byte, words};

pub struct Source {
    pub path: String,
    pub text: Arc<str>,
    /// The bytes of each line, without its ending.
    spans: Vec<Range<usize>>,
    /// The sorted hashes of the modules and types that it names.
    known: OnceLock<Vec<u32>>,
}

impl Source {
    pub fn new(path: &str, text: Arc<str>) -> Self {
        let span = |line: &str| {
            let start = line.as_ptr().addr() - text.as_ptr().addr();
            start..start + line.len()
        };
        let spans = text.lines().map(span).collect();
        Self { path: path.to_owned(), text, spans, known: OnceLock::new() }
    }

    pub fn line_count(&self) -> usize {
        self.spans.len()
    }

    /// Counted from 1; empty outside the file.
    pub fn line(&self, number: usize) -> &str {
        self.spans.get(number.wrapping_sub(1)).map_or("", |span| &self.text[span.clone()])
    }

    pub fn lines(&self) -> Vec<&str> {
        self.spans.iter().map(|span| &self.text[span.clone()]).collect()
    }

    /// Where `text` stands as whole words, by line, leaving out minified lines.
    pub fn mentions<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (usize, Mention<'a>)> {
        let starts = memchr::memmem::find_iter(self.text.as_bytes(), text);
        starts.filter(|&start| stands_alone(&self.text, start..start + text.len())).filter_map(
            |start| {
                let number = self.spans.partition_point(|span| span.start <= start);
                let is_code = self.line(number).len() <= MAX_LINE_BYTES;
                is_code.then(|| (number, Mention::at(&self.text, start, start + text.len())))
            },
        )
    }

    /// It imports a module of this name, or mentions a type of this name.
    pub fn knows(&self, module: &str) -> bool {
        self.known.get_or_init(|| known_modules(&self.text)).binary_search(&hash(module)).is_ok()
    }
}

fn known_modules(text: &str) -> Vec<u32> {
    let mut hashes = Vec::new();
    let mut in_list = false;
    for line in text.lines().map(str::trim).filter(|line| !is_comment(line)) {
        let imports = in_list || is_import(line);
        if imports {
            let goes_on = in_list && !line.starts_with([')', '}']);
            in_list = goes_on || line.ends_with(['(', '{']);
        }
        let is_type = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_uppercase()) && word.contains(char::is_lowercase)
        };
        let is_own = imports && !line.starts_with("use std") && !line.starts_with("#include <");
        let named = words(line).filter(|(_, word)| is_own || is_type(word));
        hashes.extend(named.map(|(_, word)| hash(word)));
    }
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}

pub fn stands_alone(text: &str, span: Range<usize>) -> bool {
    let is_word = |at: usize| text.as_bytes().get(at).copied().is_some_and(is_word_byte);
    !is_word(span.start.wrapping_sub(1)) && !is_word(span.end)
}

/// FNV-1a, the same for `TargetInfo` and `target_info`. A collision wastes one look at a file.
pub fn hash(word: &str) -> u32 {
    let letters = word.bytes().filter(|byte| !matches!(byte, b'_' | b'-'));
    letters.fold(0x811c_9dc5, |hash, letter| {
        (hash ^ u32::from(letter.to_ascii_lowercase())).wrapping_mul(0x0100_0193)
    })
}

type Slot = Arc<OnceLock<Option<Arc<Source>>>>;

pub struct Sources<'a> {
    change: &'a Change,
    opened: Mutex<HashMap<String, Slot>>,
}

impl<'a> Sources<'a> {
    pub fn new(change: &'a Change) -> Self {
        Self { change, opened: Mutex::default() }
    }

    /// A file as it is after the change.
    pub fn open(&self, path: &str) -> Option<Arc<Source>> {
        let slot = {
            let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
            Arc::clone(opened.entry(path.to_owned()).or_default())
        };
        let read = || {
            let text = match self.change.files.iter().find(|file| file.path == path) {
                Some(changed) => changed.new.clone(),
                None => self.change.snapshot.text(path).map(Arc::from),
            };
            Some(Arc::new(Source::new(path, text?)))
        };
        slot.get_or_init(read).clone()
    }
}
