//! The parts of a path from the root.

/// Empty for a file in the root.
pub fn folder_of(path: &str) -> &str {
    last(path, b'/').map_or("", |slash| &path[..slash])
}

pub fn file_name(path: &str) -> &str {
    last(path, b'/').map_or(path, |slash| &path[slash + 1..])
}

/// Without the dot, and empty if there is none.
pub fn extension(path: &str) -> &str {
    let name = file_name(path);
    last(name, b'.').map_or("", |dot| &name[dot + 1..])
}

/// These run for every pair of a name and a file, where `rsplit` costs several times as much.
fn last(text: &str, byte: u8) -> Option<usize> {
    text.bytes().rposition(|found| found == byte)
}
