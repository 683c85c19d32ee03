//! Narrows a change to named paths, and adds those that have no change as whole files.

use std::collections::BTreeMap;
use std::path::Path;

use gix::bstr::{BString, ByteSlice};
use gix::pathspec::{Defaults, MagicSignature, Pattern, Search, SearchMode};

use super::delta::{Delta, Item, path_text};
use super::resolved::{LocalWork, Resolved};
use super::snapshot::TreeSnapshot;
use super::{Repository, unreadable};
use crate::change::{Scope, ScopeKind};
use crate::error::{Error, Result};

/// Git pathspecs, read from the current folder. None at all match everything.
pub struct Pathspecs {
    all: Search,
    /// Each one that is not an exclusion, as it was typed.
    each: Vec<(String, Search)>,
}

impl Pathspecs {
    pub fn new(repository: &Repository, words: &[&str]) -> Result<Self> {
        let root = repository.work_dir().unwrap_or(repository.common_dir());
        let here = repository.env().current_dir().canonicalize().unwrap_or_default();
        let prefix = repository.work_dir().and_then(|root| here.strip_prefix(root).ok());
        let prefix = if words.is_empty() { None } else { prefix }.unwrap_or(Path::new(""));
        let defaults = repository.with(gix::Repository::pathspec_defaults).map_err(unreadable)?;
        let search =
            |patterns| Search::from_specs(patterns, Some(prefix), root).map_err(unreadable);
        let (mut patterns, mut each) = (Vec::new(), Vec::new());
        for &word in words {
            let parse = |word: &str| parse(word, defaults, prefix, root);
            let direct = |why| parse(&without_detour(&here.join(word), root).ok_or(why)?);
            let has_magic = word.starts_with(':');
            let pattern = parse(word).or_else(|why| if has_magic { Err(why) } else { direct(why) });
            let pattern = pattern.map_err(|why| {
                Error::new("bad_path", format!("cannot use the path `{word}`: {why}"))
                    .hint(format!("name a file or folder under {}", root.display()))
            })?;
            if !pattern.is_excluded() {
                each.push((word.to_owned(), search(vec![pattern.clone()])?));
            }
            patterns.push(pattern);
        }
        Ok(Self { all: search(patterns)?, each })
    }

    pub fn is_empty(&self) -> bool {
        self.all.patterns().len() == 0
    }

    pub fn matches(&mut self, path: &[u8]) -> bool {
        matches(&mut self.all, path)
    }

    pub fn match_any(&mut self, deltas: &[Delta]) -> bool {
        deltas.iter().any(|delta| self.matches(&delta.path))
    }

    /// Those that name one file or folder, with its path from the root.
    pub fn literals(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.each.iter().filter_map(|(word, search)| Some((word.as_str(), literal(search)?)))
    }
}

/// A bare dot is lost in a sentence.
fn in_words(word: &str) -> &str {
    match word.trim_end_matches('/') {
        "." => "the current folder",
        ".." => "the parent folder",
        ":" => "the repository",
        _ => word,
    }
}

fn parse(
    word: &str,
    defaults: Defaults,
    prefix: &Path,
    root: &Path,
) -> Result<Pattern, &'static str> {
    let pattern = gix::pathspec::parse(word.as_bytes(), defaults)
        .map_err(|_| "it is not a valid git pathspec")?;
    if !pattern.attributes.is_empty() {
        return Err("`attr:` is not supported");
    }
    let mut from_root = pattern.clone();
    from_root.normalize(prefix, root).map_err(|_| "it is outside the repository")?;
    if from_root.always_matches() {
        // gix spells the root `.`, and would then match only paths that start with a dot.
        let exclusion = pattern.signature & MagicSignature::EXCLUDE;
        return Ok(Pattern::from_literal(b"", exclusion | MagicSignature::TOP));
    }
    Ok(pattern)
}

/// A path that leaves the repository and comes back, or reaches it through a link.
fn without_detour(path: &Path, root: &Path) -> Option<String> {
    let entry = path.ancestors().find(|it| it.canonicalize().is_ok_and(|it| it == root))?;
    let direct = root.join(path.strip_prefix(entry).ok()?);
    direct.to_str().map(str::to_owned)
}

fn matches(search: &mut Search, path: &[u8]) -> bool {
    let found =
        search.pattern_matching_relative_path(path.as_bstr(), Some(false), &mut |_, _, _, _| false);
    found.is_some_and(|found| !found.is_excluded())
}

fn literal(search: &Search) -> Option<&[u8]> {
    let is_literal = |pattern: &&Pattern| {
        pattern.search_mode == SearchMode::Literal || pattern.path().find_byteset("*?[").is_none()
    };
    search.patterns().find(is_literal).map(|pattern| pattern.path().as_bytes())
}

impl Repository {
    /// With `from_disk`, a file without a change is read as the user has it now.
    pub(super) fn narrow(
        &self,
        change: &mut Resolved,
        mut specs: Pathspecs,
        from_disk: bool,
    ) -> Result<()> {
        let Pathspecs { all, each } = &mut specs;
        let typed: Vec<_> = each.iter().map(|(word, _)| in_words(word).to_owned()).collect();
        each.retain_mut(|(_, search)| !change.deltas.iter().any(|it| matches(search, &it.path)));
        change.deltas.retain(|delta| matches(all, &delta.path));
        change.scope.narrowed = true;
        if !each.is_empty() {
            let mut whole = self.unchanged_files(change, each, from_disk)?;
            whole.retain(|path, _| matches(all, path));
            let as_addition = |(path, item)| Delta { path, old: None, new: Some(item) };
            change.whole = whole.into_iter().map(as_addition).collect();
            change.overlay.extend(change.whole.iter().cloned());
        }
        if change.deltas.is_empty() && !change.whole.is_empty() {
            let label = format!("every line of {} (no changes there)", typed.join(", "));
            let head = if from_disk { None } else { change.scope.head.take() };
            let branch = change.scope.branch.take();
            change.scope =
                Scope { head, branch, narrowed: true, ..Scope::new(ScopeKind::Files, label) };
            change.commits.clear();
        } else if typed.is_empty() {
            change.scope.label.push_str(", without the paths you excluded");
        } else {
            change.scope.label.push_str(&format!(", only {}", typed.join(", ")));
        }
        Ok(())
    }

    /// The files that the `unchanged` pathspecs name. A pattern adds none, but must match some file.
    fn unchanged_files(
        &self,
        change: &Resolved,
        unchanged: &mut [(String, Search)],
        from_disk: bool,
    ) -> Result<BTreeMap<BString, Item>> {
        let status = (from_disk || change.local_work == LocalWork::WorkTree)
            .then(|| self.status())
            .transpose()?;
        let overlay = [&change.overlay[..], status.map_or(&[], |status| &status.edits)].concat();
        let tracked = TreeSnapshot::new(self, change.tree, &overlay).items()?;
        let mut whole = BTreeMap::new();
        for (word, search) in unchanged {
            let mut found: Vec<_> =
                tracked.iter().filter(|(path, _)| matches(search, path)).cloned().collect();
            if found.is_empty()
                && let Some(status) = status
            {
                let new: Vec<_> =
                    status.untracked.iter().filter(|path| matches(search, path)).cloned().collect();
                found.extend(
                    self.additions(&new)?.into_iter().filter_map(|it| Some((it.path, it.new?))),
                );
            }
            if found.is_empty() {
                return Err(self.matches_nothing(word, literal(search), change));
            }
            // A name such as `[id].tsx` looks like a pattern, and is a file all the same.
            let named = search
                .patterns()
                .next()
                .map(|pattern| pattern.path().to_owned())
                .unwrap_or_default();
            let is_literal = literal(search).is_some();
            whole.extend(
                found.into_iter().filter(|(path, _)| is_literal || path.starts_with(&named)),
            );
        }
        Ok(whole)
    }

    fn matches_nothing(&self, word: &str, path: Option<&[u8]>, change: &Resolved) -> Error {
        let is_there = self.env().current_dir().join(word).exists();
        if is_there && path.is_some_and(|path| self.is_ignored(&path_text(path))) {
            return Error::new("ignored_path", format!("git ignores `{word}`, so it is not read"))
                .hint(format!(
                    "to review it all the same, run `git add --force --intent-to-add {word}`"
                ));
        }
        Error::new("unknown_path", format!("`{word}` matches no file in {}", change.scope.label))
            .hint("check the spelling; paths are relative to the current folder")
    }
}
