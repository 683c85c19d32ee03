//! Works out a file's path from the two names in a header.

use super::PatchError;
use super::section::Section;
use crate::source::git::path_text;

/// More spaces than this in a header's two names are not tried as the place between them.
const MOST_SPACES: usize = 200;

/// A name as git or diff writes it, without its quotes and escapes.
pub fn unquoted(name: &str) -> String {
    if !name.starts_with('"') {
        return name.to_owned();
    }
    match gix::quote::ansi_c::undo(name.into()) {
        Ok((bytes, _)) => path_text(&bytes),
        Err(_) => name.to_owned(),
    }
}

/// Splits what follows `---` or `+++` into a name and a timestamp or revision.
pub fn name_and_stamp(header: &str) -> (String, &str) {
    // Pasting turns the tab before a date into spaces.
    let before_date = || {
        let is_date = |rest: &str| {
            let mut parts = rest.split(['-', '/']);
            parts.next().is_some_and(|year| year.len() == 4 && year.parse::<u16>().is_ok())
                && rest.contains(':')
        };
        let (at, _) = header.match_indices(' ').find(|(at, _)| is_date(&header[at + 1..]))?;
        Some(header.split_at(at))
    };
    let (name, stamp) = header.split_once('\t').or_else(before_date).unwrap_or((header, ""));
    (unquoted(name.trim_end()), stamp.trim())
}

/// Splits two names at the `separator` that leaves them most alike, as either may contain it.
pub fn pair(both: &str, separator: &str) -> Option<(String, String)> {
    let splits = both.match_indices(separator).take(MOST_SPACES);
    let pairs =
        splits.map(|(at, _)| (unquoted(&both[..at]), unquoted(&both[at + separator.len()..])));
    pairs.max_by_key(|(old, new)| shared_tail(old, new).len())
}

/// The whole names and folders with which both paths end: the path without the two prefixes.
pub fn shared_tail<'a>(old: &str, new: &'a str) -> &'a str {
    let starts = new.match_indices(['/', ':']).map(|(at, _)| at + 1);
    let is_shared = |tail: &&str| {
        old.strip_suffix(tail).is_some_and(|head| head.is_empty() || head.ends_with(['/', ':']))
    };
    [0].into_iter().chain(starts).map(|at| &new[at..]).find(is_shared).unwrap_or_default()
}

impl Section {
    /// For names that may carry any prefix, or none.
    pub fn name_from(&mut self, old: &str, new: &str) -> Result<(), PatchError> {
        let shared = shared_tail(old, new);
        let (old, new) = (without_prefix(old), without_prefix(new));
        let is_backup_of = |copy: &str, name: &str| {
            copy.strip_prefix(name).is_some_and(|ending| {
                matches!(ending, "~" | ".orig" | ".old" | ".bak" | ".new" | ".mod" | ".patched")
            })
        };
        let (path, old_path) = match (old, new) {
            ("/dev/null", only) | (only, "/dev/null") => (only, None),
            _ if !shared.is_empty() => (shared, None),
            _ if is_backup_of(old, new) => (new, None),
            _ if is_backup_of(new, old) => (old, None),
            // Both are kept, since a file that is secret under either name stays secret.
            _ => (new, Some(old.rsplit("../").next().unwrap_or(old))),
        };
        self.name_exactly(old_path, path)
    }

    pub fn name_exactly(&mut self, old: Option<&str>, new: &str) -> Result<(), PatchError> {
        let checked = |path: &str| {
            let parts: Vec<&str> = path.split('/').filter(|p| !matches!(*p, "" | ".")).collect();
            if parts.is_empty() || parts.contains(&"..") {
                return Err(PatchError::new(
                    self.line,
                    format!("`{path}` is not a path inside the project"),
                )
                .hint("make the patch from the project's top folder"));
            }
            Ok(parts.join("/"))
        };
        (self.old_path, self.path) = (old.map(checked).transpose()?, checked(new)?);
        Ok(())
    }
}

/// Drops git's usual prefixes, and a Perforce depot's name.
pub fn without_prefix(name: &str) -> &str {
    let in_depot = || Some(name.strip_prefix("//")?.split_once('/')?.1);
    name.strip_prefix("a/").or(name.strip_prefix("b/")).or_else(in_depot).unwrap_or(name)
}
