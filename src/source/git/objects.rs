//! Reads commits and blobs, and fetches what a partial clone left out.

use gix::ObjectId;
use gix::objs::{CommitRefIter, Find, Kind};

use super::delta::Item;
use super::work_tree::DiskFile;
use super::{Repository, unreadable};
use crate::change::decode;
use crate::error::{Error, Result};

/// Reviewing a file takes about six times its size in memory, so a larger one is not loaded unless
/// `max_file_bytes` asks for it. This leaves room for a notebook that is mostly pictures.
pub const LARGE_FILE_BYTES: u64 = 16 << 20;
/// Nothing is read past this size, at which git too stops looking inside a file.
pub const MAX_OBJECT_BYTES: u64 = 512 << 20;

/// Why a file's contents are not to be had.
#[derive(Clone, Debug)]
pub enum Absent {
    /// Too large to load. See `large.rs`.
    Huge,
    Unreadable(String),
}

#[derive(Clone)]
pub struct Commit {
    pub id: ObjectId,
    pub tree: ObjectId,
    /// Empty also where a shallow clone ends.
    pub parents: Vec<ObjectId>,
    pub time: i64,
    /// It has parents that this shallow clone lacks.
    pub is_cut_off: bool,
}

impl Repository {
    pub fn has_commit(&self, id: &str) -> bool {
        id.parse().is_ok_and(|id| self.peel_to_commit(id).is_some())
    }

    /// The commit that a revision names, through any tags.
    pub(super) fn commit_named(&self, revision: &str) -> Option<ObjectId> {
        self.peel_to_commit(self.refs().revision(revision)?)
    }

    pub(super) fn peel_to_commit(&self, id: ObjectId) -> Option<ObjectId> {
        self.peel(id).and_then(|(kind, id)| (kind == Kind::Commit).then_some(id))
    }

    /// What `id` is, or what it tags.
    pub(super) fn peel(&self, id: ObjectId) -> Option<(Kind, ObjectId)> {
        self.with(|git| {
            if id.kind() != git.object_hash() {
                return None;
            }
            let object = git.find_object(id).ok()?.peel_tags_to_end().ok()?;
            Some((object.kind, object.id))
        })
    }

    pub(super) fn commit(&self, id: ObjectId) -> Result<Commit> {
        self.commit_reader()?(id)
    }

    /// For many commits: it looks up once where a shallow clone ends.
    pub(super) fn commit_reader(&self) -> Result<impl Fn(ObjectId) -> Result<Commit> + Sync> {
        let shallow = self.with(gix::Repository::shallow_commits).map_err(unreadable)?;
        Ok(move |id: ObjectId| {
            let bytes = self.object(id)?;
            let fields = || CommitRefIter::from_bytes(&bytes, id.kind());
            let mut parents: Vec<_> = fields().parent_ids().collect();
            let is_cut_off =
                !parents.is_empty() && shallow.as_ref().is_some_and(|ends| ends.contains(&id));
            if is_cut_off {
                parents.clear();
            }
            let time = fields().committer().map_or(0, |committer| committer.seconds());
            Ok(Commit {
                id,
                tree: fields().tree_id().map_err(unreadable)?,
                parents,
                time,
                is_cut_off,
            })
        })
    }

    pub(super) fn tree_of(&self, commit: Option<ObjectId>) -> Result<Option<ObjectId>> {
        commit.map(|id| Ok(self.commit(id)?.tree)).transpose()
    }

    pub(super) fn head_tree(&self) -> Result<Option<ObjectId>> {
        self.tree_of(self.refs().head()?.commit)
    }

    pub(super) fn message(&self, commit: ObjectId) -> Result<String> {
        let bytes = self.object(commit)?;
        let message = CommitRefIter::from_bytes(&bytes, commit.kind()).message();
        let text = message.ok().and_then(|message| decode(message.to_vec(), true));
        Ok(text.unwrap_or_default().trim().to_owned())
    }

    /// An object that is here already.
    pub(super) fn object(&self, id: ObjectId) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if id.is_empty_tree() || id.is_empty_blob() {
            return Ok(bytes);
        }
        let found = self.with(|git| git.objects.try_find(&id, &mut bytes).map(|it| it.is_some()));
        if found.map_err(unreadable)? {
            return Ok(bytes);
        }
        Err(Error::new("missing_object", format!("object {id} is missing from the repository"))
            .hint("run `git fetch --refetch` to get it again"))
    }

    /// An object that may have to be fetched, at the cost of a request of its own.
    pub(super) fn object_on_demand(&self, id: ObjectId) -> Result<Vec<u8>> {
        self.object(id).or_else(|_| self.fetch_missing([id]).and_then(|()| self.object(id)))
    }

    /// What git compares for a file, a link or a submodule.
    pub(super) fn contents(&self, item: Item) -> Result<Vec<u8>, Absent> {
        if item.mode == Item::SUBMODULE {
            return Ok(format!("Subproject commit {}\n", item.id).into_bytes());
        }
        if self.size_of(item.id).is_some_and(|size| size > self.max_loaded_bytes) {
            return Err(Absent::Huge);
        }
        match self.disk_file(item.id) {
            Some(DiskFile::Loaded(bytes)) => Ok(bytes.to_vec()),
            Some(DiskFile::TooLarge(_)) => Err(Absent::Huge),
            Some(DiskFile::Unreadable(reason)) => Err(Absent::Unreadable(reason)),
            None => self.object(item.id).map_err(|error| Absent::Unreadable(error.message)),
        }
    }

    /// The size of a blob that is stored or was loaded from disk.
    pub(super) fn size_of(&self, id: ObjectId) -> Option<u64> {
        match self.disk_file(id) {
            Some(DiskFile::Loaded(bytes)) => Some(bytes.len() as u64),
            Some(_) => None,
            None => self.with(|git| git.find_header(id).ok()).map(|header| header.size()),
        }
    }

    /// In a partial clone, gets those of `ids` that are not here, in one request.
    pub(super) fn fetch_missing(&self, ids: impl IntoIterator<Item = ObjectId>) -> Result<()> {
        let remotes = self.promisor_remotes();
        if remotes.is_empty() {
            return Ok(());
        }
        let mut missing: Vec<_> = ids.into_iter().collect();
        missing.sort_unstable();
        missing.dedup();
        missing.retain(|&id| !self.with(|git| git.has_object(id)) && self.disk_file(id).is_none());
        if missing.is_empty() {
            return Ok(());
        }
        let mut outcome = Ok(());
        for remote in &remotes {
            outcome = self.program().fetch_objects(remote, &missing);
            if outcome.is_ok() {
                break;
            }
        }
        outcome
    }

    /// The remotes that promised to supply what a partial clone left out.
    pub(super) fn promisor_remotes(&self) -> Vec<String> {
        if self.env().is_on("GIT_NO_LAZY_FETCH") {
            return Vec::new();
        }
        let promises = |name: &String| {
            let key = format!("remote.{name}.promisor");
            self.with(|git| git.config_snapshot().boolean(key.as_str())) == Some(true)
        };
        let remotes = self.remotes().into_iter().map(|remote| remote.name).filter(promises);
        remotes.chain(self.config_value("extensions.partialClone")).collect()
    }
}
