//! A source file's text, with what is known of it without parsing.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::containers::{Container, Containers};
use super::imports::{Import, imports};
use super::{Mention, is_word_byte, words};

/// A longer line is data or minified code.
const MAX_CODE_LINE_BYTES: usize = 400;

/// Each part is worked out on first use. Lines count from 1.
pub struct SourceFile {
    pub path: String,
    pub text: Arc<str>,
    /// The bytes of each line, without its ending.
    spans: Vec<Range<usize>>,
    imports: OnceLock<Vec<Import>>,
    containers: OnceLock<Containers>,
    /// Sorted.
    known: OnceLock<Vec<NameHash>>,
}

/// Stands for a name, and is the same for `TargetInfo` and `target_info`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NameHash(u64);

impl NameHash {
    /// FNV-1a, which needs no copy of the word.
    pub fn of(word: &str) -> Self {
        let letters = word.bytes().filter(|byte| !matches!(byte, b'_' | b'-'));
        Self(letters.fold(0xcbf2_9ce4_8422_2325, |hash, letter| {
            (hash ^ u64::from(letter.to_ascii_lowercase())).wrapping_mul(0x0100_0000_01b3)
        }))
    }
}

impl SourceFile {
    pub fn new(path: &str, text: Arc<str>) -> Self {
        let span = |line: &str| {
            let start = line.as_ptr().addr() - text.as_ptr().addr();
            start..start + line.len()
        };
        Self {
            path: path.to_owned(),
            spans: text.lines().map(span).collect(),
            text,
            imports: OnceLock::new(),
            containers: OnceLock::new(),
            known: OnceLock::new(),
        }
    }

    pub fn line_count(&self) -> usize {
        self.spans.len()
    }

    /// Empty outside the file.
    pub fn line(&self, number: usize) -> &str {
        self.spans.get(number.wrapping_sub(1)).map_or("", |span| &self.text[span.clone()])
    }

    pub fn lines(&self) -> Vec<&str> {
        self.spans.iter().map(|span| &self.text[span.clone()]).collect()
    }

    /// Where `text` stands as whole words, by line, leaving out minified lines.
    pub fn mentions<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (usize, Mention<'a>)> {
        let starts = memchr::memmem::find_iter(self.text.as_bytes(), text);
        starts.filter_map(|start| {
            let end = start + text.len();
            let number = self.spans.partition_point(|span| span.start <= start);
            let is_code = self.line(number).len() <= MAX_CODE_LINE_BYTES;
            (is_code && stands_alone(&self.text, start..end))
                .then(|| (number, Mention::at(&self.text, start, end)))
        })
    }

    pub fn imports(&self) -> &[Import] {
        self.imports.get_or_init(|| imports(&self.path, &self.text))
    }

    /// The import statement that a line is part of.
    pub fn import_at(&self, line: usize) -> Option<&Import> {
        let next = self.imports().partition_point(|import| *import.lines.end() < line);
        self.imports().get(next).filter(|import| import.lines.contains(&line))
    }

    /// The type in which a mention stands.
    pub fn container_at(&self, line: usize, mention: Mention) -> Option<&Container> {
        let start = self.spans.get(line.wrapping_sub(1))?.start;
        self.containers.get_or_init(|| Containers::of(&self.text)).at(start + mention.before.len())
    }

    /// It imports a module of this name, or mentions a type of this name.
    pub fn knows(&self, name: NameHash) -> bool {
        let gather = || {
            let is_type = |word: &&str| {
                word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase)
            };
            let code = self.text.lines().filter(|line| !super::is_comment(line));
            let types = code.flat_map(words).map(|(_, word)| word).filter(is_type);
            let requires =
                |line: &&str| line.starts_with("require") || line.starts_with("#include \"");
            let required = self.text.lines().filter(requires).flat_map(words).map(|(_, word)| word);
            let imported = self.imports().iter().flat_map(|import| &import.segments);
            let all = types.chain(required).chain(imported.map(|it| super::module_name(it)));
            let mut known: Vec<NameHash> = all.map(NameHash::of).collect();
            known.sort_unstable();
            known.dedup();
            known
        };
        self.known.get_or_init(gather).binary_search(&name).is_ok()
    }
}

pub fn stands_alone(text: &str, span: Range<usize>) -> bool {
    let is_word = |at: usize| text.as_bytes().get(at).copied().is_some_and(is_word_byte);
    !is_word(span.start.wrapping_sub(1)) && !is_word(span.end)
}
