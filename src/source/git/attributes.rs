//! The git attributes that decide whether a file is reviewed.

use std::collections::BTreeSet;
use std::path::Path;

use gix::attrs::search::{MetadataCollection, Outcome};
use gix::attrs::{Search, StateRef};
use gix::bstr::ByteSlice;
use gix::glob::pattern::Case;

use super::delta::{join_path, path_text};
use super::{Repository, unreadable};
use crate::change::Snapshot;
use crate::error::Result;

#[derive(Clone, Copy, Default)]
pub struct Attributes {
    /// `linguist-generated` or `linguist-vendored`.
    pub is_generated: bool,
    /// `diff`: set for text, unset (also by `binary`) for binary, or left to the contents.
    pub is_text: Option<bool>,
}

impl Repository {
    /// Those of each of `paths`, with the `.gitattributes` files taken from `policy`.
    pub(super) fn attributes(
        &self,
        policy: &dyn Snapshot,
        paths: &[&[u8]],
    ) -> Result<Vec<Attributes>> {
        let (mut names, mut buffer) = (MetadataCollection::default(), Vec::new());
        let global = self.with(gix::Repository::attribute_global_paths).map_err(unreadable)?;
        let mut search =
            Search::new_globals(global, &mut buffer, &mut names).map_err(unreadable)?;
        // Later lists win, and a folder sorts after those above it.
        let mut folders = BTreeSet::from([&b""[..]]);
        folders
            .extend(paths.iter().flat_map(|path| path.find_iter("/").map(|slash| &path[..slash])));
        for folder in folders {
            let file = join_path(folder, b".gitattributes");
            let Some(patterns) = policy.read(&path_text(&file)) else { continue };
            let (file, root) = (file.to_path_lossy().into_owned(), Some(Path::new("")));
            search
                .add_patterns_buffer(&patterns, file, root, &mut names, folder.is_empty())
                .map_err(unreadable)?;
        }
        let private = self.common_dir().join("info/attributes");
        search
            .add_patterns_file(private, true, None, &mut buffer, &mut names, true)
            .map_err(unreadable)?;

        let mut found = Outcome::default();
        found
            .initialize_with_selection(&names, ["linguist-generated", "linguist-vendored", "diff"]);
        let attributes = |path: &&[u8]| {
            found.reset();
            search.pattern_matching_relative_path(
                path.as_bstr(),
                Case::Sensitive,
                Some(false),
                &mut found,
            );
            let states: Vec<_> =
                found.iter_selected().map(|it| switch(it.assignment.state)).collect();
            Attributes { is_generated: states[..2].contains(&Some(true)), is_text: states[2] }
        };
        Ok(paths.iter().map(attributes).collect())
    }
}

fn switch(state: StateRef<'_>) -> Option<bool> {
    match state {
        StateRef::Set => Some(true),
        StateRef::Unset => Some(false),
        StateRef::Value(value) => value.as_bstr().to_str().ok()?.parse().ok(),
        StateRef::Unspecified => None,
    }
}
