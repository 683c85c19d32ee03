//! A fixed list of words that is asked about often.

use std::sync::OnceLock;

use foldhash::HashSet;

/// Written with spaces between the words, which keeps a long list short on the page.
pub struct WordSet {
    list: &'static str,
    set: OnceLock<HashSet<&'static str>>,
}

impl WordSet {
    pub const fn new(list: &'static str) -> Self {
        Self { list, set: OnceLock::new() }
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static str> {
        self.list.split_ascii_whitespace()
    }

    pub fn contains(&self, word: &str) -> bool {
        self.set.get_or_init(|| self.iter().collect()).contains(word)
    }

    /// For a list in small letters.
    pub fn contains_any_case(&self, word: &str) -> bool {
        self.contains(&word.to_ascii_lowercase())
    }
}
