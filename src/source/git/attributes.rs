//! The git attributes that decide whether a file is reviewed, and how it is decoded.

use std::collections::BTreeSet;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use gix::attrs::search::{MetadataCollection, Outcome};
use gix::attrs::{Search, StateRef};
use gix::bstr::ByteSlice;
use gix::glob::pattern::Case;

use super::delta::{join_path, path_bytes, path_text};
use super::{Repository, unreadable};
use crate::change::Snapshot;
use crate::error::Result;

#[derive(Clone, Copy, Default)]
pub struct Attributes {
    /// `linguist-generated` or `linguist-vendored`: set, unset, or not mentioned.
    pub is_generated: Option<bool>,
    /// `diff`: set for text, unset (also by `binary`) for binary, or left to the contents.
    pub is_text: Option<bool>,
    /// `encoding`, if it names one that is known.
    pub encoding: Option<&'static Encoding>,
}

impl Repository {
    /// The value of one attribute of a file, by the user's `.gitattributes`.
    pub fn attribute(&self, path: &str, name: &str) -> Option<String> {
        let value = |states: &[StateRef<'_>]| states[0].as_bstr().map(ToString::to_string);
        self.look_up(&*self.user_copy(), &[&path_bytes(path)], &[name], value).ok()?.pop()?
    }

    pub(super) fn encoding(&self, policy: &dyn Snapshot, path: &str) -> &'static Encoding {
        let attributes = self.attributes(policy, &[&path_bytes(path)]);
        attributes.ok().and_then(|found| found[0].encoding).unwrap_or(UTF_8)
    }

    /// Those of each of `paths`, with the `.gitattributes` files taken from `policy`.
    pub(super) fn attributes(
        &self,
        policy: &dyn Snapshot,
        paths: &[&[u8]],
    ) -> Result<Vec<Attributes>> {
        let wanted = ["linguist-generated", "linguist-vendored", "diff", "encoding"];
        self.look_up(policy, paths, &wanted, |states| Attributes {
            is_generated: switch(states[0]).max(switch(states[1])),
            is_text: switch(states[2]),
            encoding: states[3].as_bstr().and_then(|it| Encoding::for_label_no_replacement(it)),
        })
    }

    /// For each path, what `read` makes of the states of the `wanted` attributes.
    fn look_up<T>(
        &self,
        policy: &dyn Snapshot,
        paths: &[&[u8]],
        wanted: &[&str],
        read: impl Fn(&[StateRef<'_>]) -> T,
    ) -> Result<Vec<T>> {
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
        found.initialize_with_selection(&names, wanted.iter().copied());
        let attributes = |path: &&[u8]| {
            found.reset();
            search.pattern_matching_relative_path(
                path.as_bstr(),
                Case::Sensitive,
                Some(false),
                &mut found,
            );
            read(&Vec::from_iter(found.iter_selected().map(|it| it.assignment.state)))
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
