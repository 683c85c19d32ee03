//! The convention files in the folders above the changed files.

use std::collections::BTreeSet;

pub use super::plan::Document;
use crate::change::{FileClass, Snapshot, folder_of};
use crate::error::Notice;

/// Of two files with one text, the earlier name is kept.
const NAMES: [&str; 4] = ["AGENTS.md", "CLAUDE.md", "CONTRIBUTING.md", "REVIEW.md"];
/// Enough for `CLAUDE.md` to `AGENTS.md` to a shared file, and an end to any loop.
const MAX_LINKS: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct Conventions {
    /// Each comes after those of the folders above it.
    pub documents: Vec<Document>,
    pub notices: Vec<Notice>,
}

impl Conventions {
    pub fn load(policy: &dyn Snapshot, paths: &[&str]) -> Self {
        let folders: BTreeSet<&str> = paths.iter().flat_map(|path| ancestors(path)).collect();
        let mut conventions = Self::default();
        for folder in folders {
            let present = policy.names_in(folder);
            for wanted in NAMES {
                for name in present.iter().filter(|name| name.eq_ignore_ascii_case(wanted)) {
                    conventions.add(policy, join(folder, name));
                }
            }
        }
        conventions
    }

    /// The files that govern `path`, from the root down.
    pub fn for_path(&self, path: &str) -> Vec<&Document> {
        self.documents
            .iter()
            .filter(|document| is_beneath(path, folder_of(&document.path)))
            .collect()
    }

    fn add(&mut self, policy: &dyn Snapshot, path: String) {
        match read_through_links(policy, &path) {
            Ok(text) => {
                let document = Document::new(path, &text);
                let repeats = |known: &&Document| known.text.trim() == document.text.trim();
                if !text.trim().is_empty() && !self.for_path(&document.path).iter().any(repeats) {
                    self.documents.push(document);
                }
            }
            Err(cause) => {
                let message = format!("{path} is left out of the conventions: {cause}");
                self.notices.push(Notice::new("convention_unreadable", message));
            }
        }
    }
}

pub fn is_name(name: &str) -> bool {
    NAMES.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// Whether `path` is `prefix` or lies in that folder. Everything lies in `""`.
pub(super) fn is_beneath(path: &str, prefix: &str) -> bool {
    let rest = path.strip_prefix(prefix);
    prefix.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub(super) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::once("").chain(path.match_indices('/').map(|(slash, _)| &path[..slash]))
}

/// In a commit, and in a checkout without symlinks, a link's text is the name of its target.
fn read_through_links(policy: &dyn Snapshot, path: &str) -> Result<String, String> {
    let mut current = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Some(text) = policy.text(&current) else {
            return Err(format!("{current} is not a text file in the repository"));
        };
        let Some(target) = link_target(&text) else { return Ok(text) };
        current = resolve(folder_of(&current), target)
            .ok_or_else(|| format!("it links to {target}, outside the repository"))?;
    }
    Err("its links go round in a circle".to_owned())
}

/// A file that holds nothing but `@AGENTS.md` is a link too.
fn link_target(text: &str) -> Option<&str> {
    let name = text.trim().trim_start_matches('@');
    let is_one_name = !name.contains(char::is_whitespace) && !name.contains("://");
    (is_one_name && name.contains('.') && FileClass::of(name) == FileClass::Docs).then_some(name)
}

fn resolve(folder: &str, target: &str) -> Option<String> {
    let mut parts: Vec<&str> = folder.split('/').filter(|part| !part.is_empty()).collect();
    for part in target.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            part => parts.push(part),
        }
    }
    (!target.starts_with(['/', '~'])).then(|| parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::MemorySnapshot;

    fn load(files: &[(&str, &str)], paths: &[&str]) -> Conventions {
        Conventions::load(&MemorySnapshot::new(files.iter().copied()), paths)
    }

    fn governing<'a>(conventions: &'a Conventions, path: &str) -> Vec<&'a str> {
        conventions.for_path(path).iter().map(|document| document.path.as_str()).collect()
    }

    #[test]
    fn a_file_applies_only_beneath_its_folder() {
        let files = [
            ("Contributing.MD", "Root rule."),
            ("api/claude.md", "API rule."),
            ("api/v1/REVIEW.md", "Deep rule."),
            ("api-docs/AGENTS.md", "API rule."),
            ("web/AGENTS.md", "Web rule."),
        ];
        let conventions = load(&files, &["api/a.py", "api-docs/b.py"]);
        assert_eq!(conventions.documents.len(), 3);
        assert_eq!(governing(&conventions, "api/a.py"), ["Contributing.MD", "api/claude.md"]);
        assert_eq!(
            governing(&conventions, "api-docs/b.py"),
            ["Contributing.MD", "api-docs/AGENTS.md"]
        );
    }

    #[test]
    fn a_link_or_a_copy_counts_once() {
        for twin in
            ["AGENTS.md", "./AGENTS.md", "@AGENTS.md\r\n", "\u{feff}One.\r\nTwo.\r\n", " \n"]
        {
            let files = [
                ("AGENTS.md", "One.\nTwo.\n"),
                ("CLAUDE.md", twin),
                ("a/CLAUDE.md", "../AGENTS.md"),
            ];
            let conventions = load(&files, &["a/b.py"]);
            assert_eq!(governing(&conventions, "a/b.py"), ["AGENTS.md"], "{twin}");
            assert_eq!(conventions.notices, []);
        }
    }

    #[test]
    fn a_link_brings_its_target_into_its_own_folder() {
        let files = [("a/AGENTS.md", "../docs/style.md"), ("docs/style.md", "Be brief.\r\n")];
        let expected = Document { path: "a/AGENTS.md".into(), text: "Be brief.\n".into() };
        assert_eq!(load(&files, &["a/b.py"]).documents, [expected]);
    }

    #[test]
    fn a_file_that_cannot_be_used_is_named_with_the_cause() {
        for (text, cause) in [
            ("gone.md", "gone.md is not a text file"),
            ("../up.md", "outside the repository"),
            ("AGENTS.md", "in a circle"),
            ("a\0b", "AGENTS.md is not a text file"),
        ] {
            let conventions = load(&[("AGENTS.md", text)], &["a.py"]);
            assert_eq!(conventions.documents, []);
            assert!(conventions.notices[0].message.contains(cause), "{:?}", conventions.notices);
        }
    }
}
