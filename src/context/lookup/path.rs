//! Works out what the path in a look-up names.

use crate::change::{Snapshot, file_name};
use crate::privacy::is_secret_file;

pub enum LookupPath {
    File(String),
    /// `""` is the root.
    Folder(String),
    Missing(String),
    Secret,
    Outside,
}

impl LookupPath {
    /// Only what the snapshot lists counts, so an ignored file is as good as missing.
    pub fn of(snapshot: &dyn Snapshot, asked: &str) -> Self {
        let listed = is_file(snapshot, asked).then(|| asked.to_owned());
        let Some(mut path) = listed.or_else(|| normalise(asked)) else { return Self::Outside };
        // Models copy paths from the headers of a diff.
        if let Some(bare) = path.strip_prefix("a/").or_else(|| path.strip_prefix("b/"))
            && !exists(snapshot, &path)
            && exists(snapshot, bare)
        {
            path = bare.to_owned();
        }
        if path.is_empty() || !beneath(snapshot, &path).is_empty() {
            Self::Folder(path)
        } else if is_secret_file(&path) {
            Self::Secret
        } else if is_file(snapshot, &path) {
            Self::File(path)
        } else {
            Self::Missing(path)
        }
    }
}

pub fn exists(snapshot: &dyn Snapshot, path: &str) -> bool {
    is_file(snapshot, path) || !beneath(snapshot, path).is_empty()
}

/// The names in a folder, those of folders ending in `/`.
pub fn children<'a>(snapshot: &'a dyn Snapshot, folder: &str) -> Vec<&'a str> {
    let skip = if folder.is_empty() { 0 } else { folder.len() + 1 };
    let child = |path: &'a String| path[skip..].split_inclusive('/').next();
    let mut names: Vec<&str> = beneath(snapshot, folder).iter().filter_map(child).collect();
    names.dedup();
    names
}

pub fn explain_missing(snapshot: &dyn Snapshot, path: &str) -> String {
    const SUGGESTIONS: usize = 4;
    const ALIKE: f64 = 0.7;
    let name = |path: &str| file_name(path).to_lowercase();
    let wanted = name(path);
    let likeness = |listed: &str| {
        let by_name = strsim::normalized_damerau_levenshtein(&wanted, &name(listed));
        (by_name >= ALIKE).then(|| 2.0 * by_name + strsim::sorensen_dice(path, listed))
    };
    let files = snapshot.list().iter();
    let mut near: Vec<_> = files.filter_map(|it| Some((likeness(it)?, it.as_str()))).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    let near: Vec<&str> = near.iter().take(SUGGESTIONS).map(|(_, path)| *path).collect();
    let missing = "There is no such file or folder after the change.";
    if near.is_empty() {
        missing.to_owned()
    } else {
        format!("{missing} Similar: {}", near.join(", "))
    }
}

fn is_file(snapshot: &dyn Snapshot, path: &str) -> bool {
    snapshot.list().binary_search_by(|listed| listed.as_str().cmp(path)).is_ok()
}

fn beneath<'a>(snapshot: &'a dyn Snapshot, folder: &str) -> &'a [String] {
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    let all = snapshot.list();
    let from = &all[all.partition_point(|path| *path < prefix)..];
    &from[..from.partition_point(|path| path.starts_with(&prefix))]
}

/// The path from the root, or `None` if it leads out of the repository or into `.git`.
fn normalise(asked: &str) -> Option<String> {
    let asked = asked.replace('\\', "/");
    if (asked.starts_with(['/', '~']) && asked != "/") || asked.contains(":/") {
        return None;
    }
    let mut parts = Vec::new();
    for part in asked.split('/') {
        match part {
            "" | "." => {}
            ".." => parts.truncate(parts.len().checked_sub(1)?),
            _ if part.eq_ignore_ascii_case(".git") => return None,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
