//! Records what a reviewer was shown, so that its cached answer can be checked without a request.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::lookup::search::{self, Query};
use super::lookup::{children, exists};
use super::related::Snippet;
use super::undefined::is_undefined;
use crate::change::Snapshot;
use crate::digest::digest;
use crate::syntax::Modules;

/// Hashes stand in for the code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Seen {
    /// A reply that would be the same in any snapshot.
    Nothing,
    Missing {
        path: String,
    },
    File {
        path: String,
        hash: String,
    },
    Folder {
        path: String,
        hash: String,
    },
    /// Their total length in `bytes` finds the places that they may have moved to.
    Lines {
        path: String,
        count: usize,
        bytes: usize,
        hash: String,
    },
    /// The file calls `name`, and nothing defines it.
    Undefined {
        path: String,
        name: String,
    },
    /// The best `count` matches.
    Search {
        query: Query,
        count: usize,
        hash: String,
    },
}

impl Seen {
    pub fn of_snippet(snippet: &Snippet) -> Self {
        if let ("", [name]) = (&*snippet.text, &snippet.symbols[..]) {
            return Self::Undefined { path: snippet.path.clone(), name: name.clone() };
        }
        Self::of_lines(&snippet.path, &snippet.text.split_terminator('\n').collect::<Vec<_>>())
    }

    pub(super) fn of_lines(path: &str, lines: &[&str]) -> Self {
        if lines.is_empty() {
            return Self::Nothing;
        }
        let bytes = lines.iter().map(|line| line.len()).sum();
        Self::Lines { path: path.to_owned(), count: lines.len(), bytes, hash: digest(lines) }
    }

    pub(super) fn of_file(path: &str, text: &str) -> Self {
        Self::File { path: path.to_owned(), hash: digest(text.lines()) }
    }

    pub(super) fn of_folder(path: &str, names: &[&str]) -> Self {
        Self::Folder { path: path.to_owned(), hash: digest(names) }
    }
}

/// Whether each would show the same text in `snapshot`, even if that has moved within its file.
pub fn still_hold(snapshot: &dyn Snapshot, seen: &[&Seen]) -> Vec<bool> {
    let mut paths = BTreeSet::new();
    let mut queries = Vec::new();
    for seen in seen {
        match seen {
            Seen::File { path, .. } | Seen::Lines { path, .. } => paths.extend([path.as_str()]),
            Seen::Search { query, .. } => queries.push(query),
            Seen::Nothing | Seen::Missing { .. } | Seen::Folder { .. } | Seen::Undefined { .. } => {
            }
        }
    }
    let texts: Vec<_> = paths.par_iter().filter_map(|p| Some((*p, snapshot.text(p)?))).collect();
    let files: HashMap<&str, Vec<&str>> =
        texts.iter().map(|(path, text)| (*path, text.lines().collect())).collect();
    let results = search::run(snapshot, &queries);
    let modules = LazyCell::new(|| Modules::new(snapshot, []));
    let mut undefined = HashMap::new();
    let holds = |seen: &&Seen| match seen {
        Seen::Nothing => true,
        Seen::Undefined { path, name } => *undefined
            .entry((path.clone(), name.clone()))
            .or_insert_with(|| is_undefined(snapshot, &modules, path, name)),
        Seen::Missing { path } => !exists(snapshot, path),
        Seen::File { path, hash } => files.get(&**path).is_some_and(|all| digest(all) == *hash),
        Seen::Folder { path, hash } => digest(children(snapshot, path)) == *hash,
        Seen::Lines { path, count, bytes, hash } => {
            files.get(&**path).is_some_and(|all| has_run(all, *count, *bytes, hash))
        }
        Seen::Search { query, count, hash } => results[query].digest(*count) == *hash,
    };
    seen.iter().map(holds).collect()
}

fn has_run(lines: &[&str], count: usize, bytes: usize, hash: &str) -> bool {
    let mut length = 0;
    (0..lines.len()).any(|last| {
        length += lines[last].len();
        length -= last.checked_sub(count).map_or(0, |gone| lines[gone].len());
        let first = (last + 1).checked_sub(count);
        length == bytes && first.is_some_and(|first| digest(&lines[first..=last]) == hash)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::MemorySnapshot;

    #[test]
    fn a_snippet_holds_when_it_moves_but_not_when_it_changes() {
        let seen = Seen::of_snippet(&Snippet {
            path: "a.py".into(),
            start_line: 2,
            text: "two\n\nfour\n".into(),
            ..Snippet::default()
        });
        let stored = serde_json::to_string(&seen).unwrap();
        assert!(!stored.contains("four"));
        let seen: Seen = serde_json::from_str(&stored).unwrap();
        let holds = |path, text| still_hold(&MemorySnapshot::new([(path, text)]), &[&seen])[0];
        assert!(holds("a.py", "one\ntwo\n\nfour\n"));
        assert!(holds("a.py", "new\r\nlines\r\none\r\ntwo\r\n\r\nfour"));
        assert!(!holds("a.py", "one\ntwo\n\nfive\n"));
        assert!(!holds("a.py", "two\n"));
        assert!(!holds("b.py", "one\ntwo\n\nfour\n"));
    }
}
