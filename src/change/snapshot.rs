//! A read-only view of all files at one moment.

use std::collections::BTreeMap;

use encoding_rs::{Encoding, UTF_8};

/// Paths are from the root, as in [`super::FileChange::path`]. No path reaches outside.
pub trait Snapshot: Send + Sync {
    /// A file's bytes, or `None` if there is no such file or it is too large to load.
    fn read(&self, path: &str) -> Option<Vec<u8>>;

    /// Every file, sorted by path. It is worked out on first use.
    fn list(&self) -> &[ListedFile];

    /// The names of the files directly in `folder` (`""` for the root), sorted.
    fn names_in(&self, folder: &str) -> Vec<String> {
        let in_folder = |entry: &ListedFile| {
            let (parent, name) = entry.path.rsplit_once('/').unwrap_or(("", &entry.path));
            (parent == folder).then(|| name.to_owned())
        };
        self.list().iter().filter_map(in_folder).collect()
    }

    /// The path that `read` ends at, in a snapshot that follows links.
    fn target(&self, _path: &str) -> Option<String> {
        None
    }

    /// What the file's `encoding` attribute names, else UTF-8. A byte-order mark overrides it.
    fn encoding(&self, _path: &str) -> &'static Encoding {
        UTF_8
    }

    /// A file's decoded text, or `None` if it is missing or binary.
    fn text(&self, path: &str) -> Option<String> {
        let bytes = self.read(path)?;
        // Looking up an attribute costs more than reading the file, and ASCII needs none.
        let is_plain = bytes.is_ascii() && memchr::memchr2(0, 0x1b, &bytes).is_none();
        let encoding = if is_plain { UTF_8 } else { self.encoding(path) };
        let (text, ..) = super::decode_as(&bytes, encoding, super::has_source_extension(path))?;
        Some(text.into_owned())
    }

    /// Lets `look` see a file's text without the cost of masking, to choose the files worth
    /// reading. Nothing that it sees may be kept or shown: that comes from [`Self::text`].
    fn scan_unmasked(&self, path: &str, look: &mut dyn FnMut(&str)) {
        if let Some(text) = self.text(path) {
            look(&text);
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedFile {
    pub path: String,
}

/// Files held in memory: what a patch tells of its files, or nothing at all.
#[derive(Default)]
pub struct MemorySnapshot {
    files: BTreeMap<String, Vec<u8>>,
    entries: Vec<ListedFile>,
}

impl MemorySnapshot {
    pub fn new<P: Into<String>, B: Into<Vec<u8>>>(files: impl IntoIterator<Item = (P, B)>) -> Self {
        let files: BTreeMap<String, Vec<u8>> =
            files.into_iter().map(|(path, bytes)| (path.into(), bytes.into())).collect();
        let entries = files.keys().map(|path| ListedFile { path: path.clone() }).collect();
        Self { files, entries }
    }
}

impl Snapshot for MemorySnapshot {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.files.get(path).cloned()
    }

    fn list(&self) -> &[ListedFile] {
        &self.entries
    }
}
