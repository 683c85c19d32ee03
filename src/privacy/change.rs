//! A change as models may see it.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::mask::{mask_as, without_text};
use super::{Excluded, is_secret_file, mask_file, mask_text};
use crate::change::{Change, Content, FileChange, Snapshot};

/// The team's rules, reviewers and packs, which are written for models to read.
const TEAM_FOLDER: &str = ".git-review/";

/// A change of which no part holds a secret, or can fetch a secret or an excluded file.
#[derive(Clone)]
pub struct MaskedChange {
    change: Change,
    withheld: Arc<Withheld>,
}

impl MaskedChange {
    pub fn new(change: Change, excluded: &Excluded) -> Self {
        let withheld = Arc::new(Withheld::among(&change.files, excluded));
        let view = |inner, is_policy| {
            let withheld = withheld.clone();
            Arc::new(MaskedSnapshot { inner, withheld, is_policy, listing: OnceLock::new() })
        };
        let file = |file: FileChange| match file.content {
            // Only the checks read the lines of a file that is too large or marked binary.
            Content::Binary | Content::TooLarge => {
                FileChange { old: None, new: None, hunks: Arc::default(), ..file }
            }
            _ if withheld.contains(&file.path) => without_text(file),
            _ => mask_file(file),
        };
        let prose = |text: &String| mask_text(text).into_owned();
        let mut scope = change.scope;
        scope.label = prose(&scope.label);
        if let Some(link) = &mut scope.pull_request {
            link.title = prose(&link.title);
        }
        let change = Change {
            scope,
            files: change.files.into_par_iter().map(file).collect(),
            messages: change.messages.iter().map(prose).collect(),
            description: change.description.as_ref().map(prose),
            snapshot: view(change.snapshot, false),
            policy: view(change.policy, true),
            notices: change.notices,
        };
        Self { change, withheld }
    }

    /// Whether no text of this file may be sent. A built-in check's finding may still quote it.
    pub fn withholds(&self, path: &str) -> bool {
        self.withheld.contains(path)
    }
}

impl Deref for MaskedChange {
    type Target = Change;

    fn deref(&self) -> &Change {
        &self.change
    }
}

/// The files that are secret or excluded, under either name of a rename in the change.
struct Withheld {
    excluded: Excluded,
    renamed: BTreeSet<String>,
}

impl Withheld {
    fn among(files: &[FileChange], excluded: &Excluded) -> Self {
        let is_withheld = |name: &str| is_secret_file(name) || excluded.contains(name);
        let renames =
            files.iter().filter(|it| it.old_path.is_some() && it.names().any(is_withheld));
        let renamed = renames.flat_map(FileChange::names).map(str::to_owned).collect();
        Self { excluded: excluded.clone(), renamed }
    }

    fn contains(&self, path: &str) -> bool {
        is_secret_file(path) || self.excluded.contains(path) || self.renamed.contains(path)
    }
}

/// Gives masked text only: nothing of a withheld or a binary file. Excluded files are not listed.
struct MaskedSnapshot {
    inner: Arc<dyn Snapshot>,
    withheld: Arc<Withheld>,
    /// An `exclude` such as `*.md` must not switch off the team's rules.
    is_policy: bool,
    listing: OnceLock<Vec<String>>,
}

impl MaskedSnapshot {
    fn is_team_file(&self, path: &str) -> bool {
        self.is_policy && path.starts_with(TEAM_FOLDER) && !is_secret_file(path)
    }

    fn is_listed(&self, path: &str) -> bool {
        self.is_team_file(path) || !self.withheld.excluded.contains(path)
    }

    fn is_readable(&self, path: &str) -> bool {
        let is_open = |path: &str| self.is_team_file(path) || !self.withheld.contains(path);
        // Another spelling of a withheld name must not find the file.
        let is_plain = path.split('/').all(|part| !matches!(part, "" | "." | ".."));
        // A repository can make `AGENTS.md` a link to the user's own `.env`.
        is_plain && is_open(path) && self.inner.target(path).is_none_or(|target| is_open(&target))
    }
}

impl Snapshot for MaskedSnapshot {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.text(path).map(String::into_bytes)
    }

    fn list(&self) -> &[String] {
        let all = self.inner.list();
        if self.withheld.excluded.is_empty() {
            return all;
        }
        self.listing.get_or_init(|| all.iter().filter(|it| self.is_listed(it)).cloned().collect())
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let mut names = self.inner.names_in(folder);
        names.retain(|name| self.is_listed(format!("{folder}/{name}").trim_start_matches('/')));
        names
    }

    fn text(&self, path: &str) -> Option<String> {
        if !self.is_readable(path) {
            return None;
        }
        let target = self.inner.target(path);
        Some(mask_as(&self.inner.text(path)?, target.as_deref().unwrap_or(path)).into_owned())
    }

    fn scan_unmasked(&self, path: &str, look: &mut dyn FnMut(&str)) {
        if self.is_readable(path) {
            self.inner.scan_unmasked(path, look);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::{MemorySnapshot, Scope, ScopeKind};
    use crate::privacy::secrets::samples::github_token;

    #[test]
    fn a_secret_or_excluded_file_is_withheld_under_its_new_name_too() {
        for old_path in [".env", "private/values.txt"] {
            let (old, new) = ("A=plain-words\n", "A=plain-words\nB=2\n");
            let mut file = FileChange::between("values.txt", Some(old), Some(new));
            file.old_path = Some(old_path.into());
            let token = github_token(1);
            let snapshot = Arc::new(MemorySnapshot::new([
                ("values.txt", new),
                ("api/.env.local", new),
                ("AGENTS.md", new),
                (".git-review/rules.md", new),
                ("notes.txt", &token),
            ]));
            let change = Change {
                scope: Scope::new(ScopeKind::Patch, "a patch"),
                files: vec![file],
                messages: vec![token.clone()],
                description: Some(token.clone()),
                snapshot: snapshot.clone(),
                policy: snapshot,
                notices: Vec::new(),
            };
            let excluded = Excluded::new(&["private".into(), "*.md".into()]).unwrap();
            let change = MaskedChange::new(change, &excluded);
            assert!(!format!("{:?}", change.files).contains("plain-words"));
            assert_eq!((change.files[0].added(), change.withholds("values.txt")), (1, true));
            let placeholder = mask_text(&token);
            assert_eq!(change.messages, [&*placeholder]);
            assert_eq!(change.description.as_deref(), Some(&*placeholder));
            for view in [&change.snapshot, &change.policy] {
                for path in ["values.txt", "api/.env.local", "AGENTS.md"] {
                    assert_eq!(view.read(path), None, "{path}");
                }
                assert_eq!(view.names_in(""), ["notes.txt", "values.txt"]);
                assert_eq!(view.read("notes.txt").unwrap(), placeholder.as_bytes());
            }
            assert_eq!(change.snapshot.text(".git-review/rules.md"), None);
            assert_eq!(change.policy.text(".git-review/rules.md").unwrap(), new);
        }
    }
}
