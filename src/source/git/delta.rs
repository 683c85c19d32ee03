//! Which object a path held before, and which it holds now.

use std::collections::BTreeMap;
use std::fmt::Write;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};

/// What a path holds: a file, a link, a submodule or, inside a tree, a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item {
    pub mode: u32,
    pub id: ObjectId,
}

impl Item {
    pub const FILE: u32 = 0o100_644;
    pub const EXECUTABLE: u32 = 0o100_755;
    pub const LINK: u32 = 0o120_000;
    pub const SUBMODULE: u32 = 0o160_000;
    pub const FOLDER: u32 = 0o040_000;

    /// Old trees hold modes such as 100664, which git reads as the nearest of today's.
    pub fn new(mode: u32, id: ObjectId) -> Self {
        let mode = match mode & 0o170_000 {
            kind @ (Self::LINK | Self::SUBMODULE | Self::FOLDER) => kind,
            _ if mode & 0o100 != 0 => Self::EXECUTABLE,
            _ => Self::FILE,
        };
        Self { mode, id }
    }

    pub fn is_file(self) -> bool {
        matches!(self.mode, Self::FILE | Self::EXECUTABLE)
    }

    pub fn is_folder(self) -> bool {
        self.mode == Self::FOLDER
    }

    /// Whether the id names a blob in this repository.
    pub fn is_blob(self) -> bool {
        self.is_file() || self.mode == Self::LINK
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Delta {
    pub path: BString,
    pub old: Option<Item>,
    pub new: Option<Item>,
}

impl Delta {
    pub fn blobs(&self) -> impl Iterator<Item = ObjectId> {
        self.old.into_iter().chain(self.new).filter(|item| item.is_blob()).map(|item| item.id)
    }
}

/// The net effect of deltas that follow one another, sorted by path.
pub fn compose(steps: impl IntoIterator<Item = Delta>) -> Vec<Delta> {
    let mut net = BTreeMap::new();
    for Delta { path, old, new } in steps {
        net.entry(path).or_insert((old, new)).1 = new;
    }
    let deltas = net.into_iter().map(|(path, (old, new))| Delta { path, old, new });
    deltas.filter(|delta| delta.old != delta.new).collect()
}

/// A path's folder (empty for the root) and its last part.
pub fn split_path(path: &[u8]) -> (&[u8], &[u8]) {
    path.rsplit_once_str("/").unwrap_or((b"", path))
}

pub fn join_path(folder: &[u8], name: &[u8]) -> BString {
    if folder.is_empty() { name.into() } else { [folder, b"/", name].concat().into() }
}

/// The path as the rest of the program knows it: a byte that is not UTF-8 becomes `\xNN`.
pub fn path_text(path: &[u8]) -> String {
    let mut text = String::with_capacity(path.len());
    for chunk in <[u8]>::utf8_chunks(path) {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02x}");
        }
    }
    text
}

/// Undoes [`path_text`].
pub fn path_bytes(text: &str) -> BString {
    let mut parts = text.split("\\x");
    let mut path = BString::from(parts.next().unwrap_or(""));
    for part in parts {
        match part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) if !byte.is_ascii() => {
                path.extend([byte].iter().chain(&part.as_bytes()[2..]))
            }
            _ => path.extend(b"\\x".iter().chain(part.as_bytes())),
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use super::{path_bytes, path_text};

    #[test]
    fn path_text_can_be_undone_and_cannot_spell_a_slash() {
        assert_eq!(path_text(b"caf\xe9/\xc3\xa9"), "caf\\xe9/é");
        for path in [&b"caf\xe9\xff.py"[..], b"a\\x2f..", b"\\x", "\\xé".as_bytes()] {
            assert_eq!(path_bytes(&path_text(path)), path);
        }
    }
}
