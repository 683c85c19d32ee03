//! A read-only view of all files at one moment.

use std::collections::BTreeMap;

use encoding_rs::{Encoding, UTF_8};

use super::{file_name, folder_of};

/// Paths are from the root, as in [`super::FileChange::path`]. No path reaches outside.
pub trait Snapshot: Send + Sync {
    /// A file's bytes, or `None` if there is no such file or it is too large to load.
    fn read(&self, path: &str) -> Option<Vec<u8>>;

    /// The path of every file, sorted. It is worked out on first use.
    fn list(&self) -> &[String];

    /// The names of the files directly in `folder` (`""` for the root), sorted.
    fn names_in(&self, folder: &str) -> Vec<String> {
        let paths = self.list().iter().filter(|path| folder_of(path) == folder);
        paths.map(|path| file_name(path).to_owned()).collect()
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

/// Files held in memory: what a patch tells of its files, or nothing at all.
#[derive(Default)]
pub struct MemorySnapshot {
    files: BTreeMap<String, Vec<u8>>,
    paths: Vec<String>,
}

impl MemorySnapshot {
    pub fn new<P: Into<String>, B: Into<Vec<u8>>>(files: impl IntoIterator<Item = (P, B)>) -> Self {
        let files: BTreeMap<String, Vec<u8>> =
            files.into_iter().map(|(path, bytes)| (path.into(), bytes.into())).collect();
        Self { paths: files.keys().cloned().collect(), files }
    }
}

impl Snapshot for MemorySnapshot {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.files.get(path).cloned()
    }

    fn list(&self) -> &[String] {
        &self.paths
    }
}
