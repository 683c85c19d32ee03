//! Every file of a commit, with any uncommitted work laid over it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use encoding_rs::{Encoding, UTF_8};
use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};

use super::Repository;
use super::delta::{Delta, Item, join_path, path_bytes, path_text, split_path};
use crate::change::Snapshot;

/// Ends a circle of links, as the kernel's limit does.
const MAX_LINKS: usize = 40;

impl Repository {
    /// The tracked files as they are on disk, which is what a patch is laid over. Unlike the user's
    /// copy it has no ignored or untracked file and follows no link, so that someone else's patch
    /// cannot draw one into a review by naming it.
    pub fn tracked_files(&self) -> crate::error::Result<Arc<dyn Snapshot>> {
        let tracked = TreeSnapshot::new(self, self.head_tree()?, &self.status()?.edits);
        Ok(Arc::new(tracked.decoded_by(self.user_copy())))
    }
}

/// It never opens a file on disk: it has only what git stores and what the change itself read.
pub struct TreeSnapshot {
    repository: Repository,
    tree: Option<ObjectId>,
    overlay: BTreeMap<BString, Option<Item>>,
    listing: OnceLock<(Vec<String>, Vec<Item>)>,
    /// Where the `encoding` attribute comes from.
    policy: Option<Arc<dyn Snapshot>>,
}

impl TreeSnapshot {
    pub fn new(repository: &Repository, tree: Option<ObjectId>, overlay: &[Delta]) -> Self {
        let overlay = overlay.iter().map(|delta| (delta.path.clone(), delta.new)).collect();
        Self {
            repository: repository.clone(),
            tree,
            overlay,
            listing: OnceLock::new(),
            policy: None,
        }
    }

    pub fn decoded_by(self, policy: Arc<dyn Snapshot>) -> Self {
        Self { policy: Some(policy), ..self }
    }

    /// Every file, link and submodule, in no order.
    pub fn items(&self) -> crate::error::Result<Vec<(BString, Item)>> {
        let committed = self.repository.compare_trees(None, self.tree, b"")?.into_iter();
        let committed = committed.map(|delta| (delta.path, delta.new));
        let kept = committed.filter(|(path, _)| !self.overlay.contains_key(path));
        let items = kept.chain(self.overlay.clone());
        Ok(items.filter_map(|(path, item)| Some((path, item?))).collect())
    }

    fn item(&self, path: &str) -> Option<Item> {
        if let Some((entries, items)) = self.listing.get() {
            let at = entries.binary_search_by(|entry| entry.as_str().cmp(path));
            return at.ok().map(|at| items[at]);
        }
        let path = path_bytes(path);
        let overlaid = self.overlay.get(&path).copied();
        overlaid.unwrap_or_else(|| self.repository.item_at(self.tree, &path))
    }

    fn entries_of(&self, folder: &[u8]) -> Vec<(BString, Item)> {
        let folder = self.repository.item_at(self.tree, folder).filter(|item| item.is_folder());
        self.repository.entries(folder.map(|item| item.id)).unwrap_or_default()
    }
}

impl Snapshot for TreeSnapshot {
    /// In a partial clone, a blob that is not here counts as no file: a search would otherwise
    /// download the whole tree, one request at a time.
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.repository.contents(self.item(path).filter(|item| item.is_blob())?).ok()
    }

    fn encoding(&self, path: &str) -> &'static Encoding {
        self.policy.as_ref().map_or(UTF_8, |policy| policy.encoding(path))
    }

    fn list(&self) -> &[String] {
        let list = || {
            let blobs = self.items().unwrap_or_default().into_iter().filter(|it| it.1.is_blob());
            let mut files: Vec<_> = blobs.map(|(path, item)| (path_text(&path), item)).collect();
            files.sort_by(|one, other| one.0.cmp(&other.0));
            files.into_iter().unzip()
        };
        &self.listing.get_or_init(list).0
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let folder = path_bytes(folder);
        let committed = self.entries_of(&folder).into_iter().filter(|(_, item)| item.is_blob());
        let mut names: BTreeSet<_> = committed.map(|(name, _)| path_text(&name)).collect();
        for (path, item) in self.overlay.iter().filter(|(path, _)| split_path(path).0 == folder) {
            let name = path_text(split_path(path).1);
            if item.is_some_and(Item::is_blob) {
                names.insert(name);
            } else {
                names.remove(&name);
            }
        }
        names.into_iter().collect()
    }
}

/// A commit as the source of settings, conventions and rules. Unlike the reviewed snapshot it
/// follows links that stay inside the tree, and fetches the few files that are asked of it.
pub struct TreePolicy(TreeSnapshot);

impl TreePolicy {
    pub fn new(repository: &Repository, tree: Option<ObjectId>) -> Self {
        Self(TreeSnapshot::new(repository, tree, &[]))
    }

    /// Where `path` leads, and what is there.
    fn follow(&self, path: &[u8]) -> Option<(BString, Item)> {
        let TreeSnapshot { repository, tree, .. } = &self.0;
        let mut ahead: Vec<BString> = path.rsplit_str("/").map(BString::from).collect();
        let (mut reached, mut links) = (BString::default(), 0);
        while let Some(name) = ahead.pop() {
            match name.as_slice() {
                b"" | b"." => continue,
                b".." if reached.is_empty() => return None,
                b".." => reached = split_path(&reached).0.into(),
                name => reached = join_path(&reached, name),
            }
            let item = repository.item_at(*tree, &reached)?;
            if item.mode == Item::LINK {
                let target = repository.object_on_demand(item.id).ok()?;
                links += 1;
                if target.starts_with(b"/") || links > MAX_LINKS {
                    return None;
                }
                reached = split_path(&reached).0.into();
                ahead.extend(target.rsplit_str("/").map(BString::from));
            }
        }
        repository.item_at(*tree, &reached).map(|item| (reached, item))
    }
}

impl Snapshot for TreePolicy {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        let (_, item) = self.follow(&path_bytes(path)).filter(|(_, item)| item.is_file())?;
        self.0.repository.object_on_demand(item.id).ok()
    }

    fn encoding(&self, path: &str) -> &'static Encoding {
        self.0.repository.encoding(self, path)
    }

    fn target(&self, path: &str) -> Option<String> {
        self.follow(&path_bytes(path)).map(|(reached, _)| path_text(&reached))
    }

    fn list(&self) -> &[String] {
        self.0.list()
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let reached = self.follow(&path_bytes(folder));
        reached.map_or_else(Vec::new, |(folder, _)| self.0.names_in(&path_text(&folder)))
    }
}
