//! Tells a revision from paths on the command line, as git does.

use super::pathspec::Pathspecs;
use super::{Repository, Selection};
use crate::error::{Error, Result};

pub struct Arguments<'a> {
    pub revision: Option<&'a str>,
    pub paths: Vec<&'a str>,
}

impl Repository {
    pub(super) fn arguments<'a>(&self, selection: &'a Selection) -> Result<Arguments<'a>> {
        let mut words: Vec<&str> = selection.arguments.iter().map(String::as_str).collect();
        let is_separated = selection.is_separated || !selection.paths.is_empty();
        let revision = match words.first().copied() {
            Some(first) if is_separated || self.is_revision(first)? => Some(words.remove(0)),
            _ => None,
        };
        if let Some(second) = words.iter().find(|word| {
            is_separated || !self.is_on_disk(word) && self.commit_named(word).is_some()
        }) {
            return Err(Error::new(
                "usage",
                format!("only one revision can be named, and `{second}` is a second one"),
            )
            .hint("write a range as `a..b`, and put it before any paths"));
        }
        words.extend(selection.paths.iter().map(String::as_str));
        Ok(Arguments { revision, paths: words })
    }

    /// A word that is neither counts as a revision, and is reported as an unknown one.
    fn is_revision(&self, word: &str) -> Result<bool> {
        let resolves = match range(word) {
            Some((base, head)) => [base, head].iter().all(|end| self.commit_named(end).is_some()),
            None => self.commit_named(single(word)).is_some(),
        };
        match (resolves, self.is_on_disk(word)) {
            (true, true) => Err(Error::new(
                "ambiguous_argument",
                format!("`{word}` is both a revision and a path"),
            )
            .hint(format!(
                "run `git review -- {word}` for the path, `git review {word} --` for the revision"
            ))),
            (false, false) => Ok(!self.could_be_path(word)),
            (resolves, _) => Ok(resolves),
        }
    }

    fn is_on_disk(&self, word: &str) -> bool {
        let Some(root) = self.work_dir() else { return false };
        let from_root = word.strip_prefix(":/").map(|path| root.join(path));
        from_root.unwrap_or_else(|| self.env().current_dir().join(word)).symlink_metadata().is_ok()
    }

    /// A pattern, a name that no ref can have, or a file that was deleted but is still committed.
    fn could_be_path(&self, word: &str) -> bool {
        let is_committed = |specs: Pathspecs| {
            let tree = self.head_tree().ok().flatten();
            specs.literals().any(|(_, path)| self.item_at(tree, path).is_some())
        };
        [":", "/", "./", "../"].iter().any(|start| word.starts_with(start))
            || word.contains(['*', '?', '['])
            || Pathspecs::new(self, &[word]).is_ok_and(is_committed)
    }
}

/// The ends of `a..b` or `a...b`. One that is left out is `HEAD`.
pub fn range(revision: &str) -> Option<(&str, &str)> {
    let (base, head) = revision.split_once("...").or(revision.split_once(".."))?;
    let or_head = |end| if str::is_empty(end) { "HEAD" } else { end };
    (revision != "..").then(|| (or_head(base), or_head(head)))
}

/// `a^!` is git's way to say the commit `a` alone.
pub fn single(revision: &str) -> &str {
    revision.strip_suffix("^!").unwrap_or(revision)
}

/// Such as `app.py`, but not the branches `v1.2` and `2.x`.
pub fn looks_like_file(word: &str) -> bool {
    word.rsplit_once('.').is_some_and(|(_, extension)| {
        extension != "x"
            && extension.starts_with(char::is_alphabetic)
            && extension.chars().all(char::is_alphanumeric)
    })
}
