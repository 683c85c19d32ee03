//! How the files on disk differ from the index.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, PoisonError, RwLock};

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use gix::dir::entry::Kind as DiskKind;
use gix::index::entry::{Flags, Stage, Stat, stat};
use gix::index::fs::Metadata;
use gix::index::{Entry, State};
use gix::objs::Kind::Blob;
use gix::worktree::stack::state::attributes::Source;
use rayon::prelude::*;

use super::delta::{Delta, Item, compose, split_path};
use super::index::staged_item;
use super::{Repository, unreadable};
use crate::error::Result;

/// Enough work to pay for the filters that each batch sets up.
const BATCH_FILES: usize = 256;

/// The uncommitted work. A bare repository has none.
#[derive(Default)]
pub struct Status {
    /// From the commit that is checked out to the tracked files on disk, sorted by path.
    pub edits: Vec<Delta>,
    /// The tracked files that differ from the index.
    pub unstaged: Vec<BString>,
    /// Sorted. Ignored files and nested repositories are not among them.
    pub untracked: Vec<BString>,
}

impl Status {
    pub fn read(repository: &Repository) -> Result<Self> {
        if repository.work_dir().is_none() {
            return Ok(Self::default());
        }
        let index = repository.index()?;
        let (untracked, unstaged) =
            rayon::join(|| repository.untracked(&index), || repository.unstaged(&index));
        let unstaged = unstaged?;
        Ok(Self {
            unstaged: unstaged.iter().map(|delta| delta.path.clone()).collect(),
            edits: compose(repository.staged()?.into_iter().chain(unstaged)),
            untracked: untracked?,
        })
    }
}

/// Files as they were read from disk, by the id that git would give them. Holding them keeps a
/// review consistent while the user goes on editing.
pub type DiskFiles = RwLock<HashMap<ObjectId, DiskFile>>;

#[derive(Clone)]
pub enum DiskFile {
    Loaded(Arc<Vec<u8>>),
    TooLarge(PathBuf),
    Unreadable(String),
}

impl Repository {
    pub(super) fn disk_file(&self, id: ObjectId) -> Option<DiskFile> {
        self.disk_files().read().unwrap_or_else(PoisonError::into_inner).get(&id).cloned()
    }

    /// Untracked files, as additions.
    pub(super) fn additions(&self, paths: &[BString]) -> Result<Vec<Delta>> {
        let index = self.index()?;
        self.in_batches(&index, paths, |disk, path| {
            Some(Delta { path: path.clone(), old: None, new: Some(disk.item(path, None)?) })
        })
    }

    fn unstaged(&self, index: &State) -> Result<Vec<Delta>> {
        let same_path = |one: &Entry, other: &Entry| one.path(index) == other.path(index);
        let paths: Vec<&[Entry]> = index.entries().chunk_by(same_path).collect();
        self.in_batches(index, &paths, |disk, entries| {
            let (entry, old) = (&entries[0], staged_item(entries));
            if disk.is_untouched(entry) {
                return None;
            }
            let new = disk.item(entry.path(index), Some(Item::new(entry.mode.bits(), entry.id)));
            (old != new).then(|| Delta { path: entry.path(index).into(), old, new })
        })
    }

    fn untracked(&self, index: &State) -> Result<Vec<BString>> {
        let mut found = gix::dir::walk::delegate::Collect::default();
        self.with(|git| {
            let each_file = gix::dir::walk::EmissionMode::Matching;
            let options = git.dirwalk_options()?.emit_untracked(each_file);
            git.dirwalk(index, None::<&str>, &AtomicBool::new(false), options, &mut found).map(drop)
        })
        .map_err(unreadable)?;
        let entries = found.into_entries_by_path().into_iter().map(|(entry, _)| entry);
        Ok(entries
            .filter(|entry| entry.status == gix::dir::entry::Status::Untracked)
            .filter(|entry| matches!(entry.disk_kind, Some(DiskKind::File | DiskKind::Symlink)))
            .map(|entry| entry.rela_path)
            .collect())
    }

    fn in_batches<T: Sync>(
        &self,
        index: &State,
        work: &[T],
        compare: impl Fn(&mut Disk<'_>, &T) -> Option<Delta> + Sync,
    ) -> Result<Vec<Delta>> {
        let Some(root) = self.work_dir() else { return Ok(Vec::new()) };
        let batches = work.par_chunks(BATCH_FILES).map(|batch| {
            self.with(|git| {
                let mut disk = Disk::new(self, git, index, root).map_err(unreadable)?;
                Ok(batch.iter().filter_map(|one| compare(&mut disk, one)).collect::<Vec<_>>())
            })
        });
        Ok(batches.collect::<Result<Vec<_>>>()?.concat())
    }
}

/// Reads files as `git add` would store them.
struct Disk<'a> {
    repository: &'a Repository,
    git: &'a gix::Repository,
    index: &'a State,
    root: &'a Path,
    has_links: bool,
    has_executable_bit: bool,
    stat: stat::Options,
    /// Set up on first use, as most batches read no file.
    filters: Option<gix::filter::Pipeline<'a>>,
    /// The folder last found to have no link on the way to it.
    real_folder: BString,
}

impl<'a> Disk<'a> {
    fn new(
        repository: &'a Repository,
        git: &'a gix::Repository,
        index: &'a State,
        root: &'a Path,
    ) -> gix::Result<Self> {
        // In whole seconds, every file of a fresh checkout would be in doubt and have to be read.
        let stat = stat::Options { use_nsec: true, ..git.stat_options()? };
        let abilities = git.filesystem_options()?;
        Ok(Self {
            repository,
            git,
            index,
            root,
            has_links: abilities.symlink,
            has_executable_bit: abilities.executable_bit,
            stat,
            filters: None,
            real_folder: BString::default(),
        })
    }

    /// Whether the size and times in the index show, without reading it, that the file is unchanged.
    fn is_untouched(&mut self, entry: &Entry) -> bool {
        if entry.flags.intersects(Flags::SKIP_WORKTREE | Flags::ASSUME_VALID) {
            return true;
        }
        let is_doubtful = entry.stage() != Stage::Unconflicted
            || entry.mode.is_submodule()
            // Git zeroes the size of an entry that it cannot vouch for.
            || entry.stat.size == 0 && !entry.id.is_empty_blob()
            || entry.stat.is_racy(self.index.timestamp(), self.stat);
        !is_doubtful
            && self.locate(entry.path(self.index)).is_ok_and(|(_, metadata)| {
                self.mode(&metadata, Some(entry.mode.bits())) == Some(entry.mode.bits())
                    && Stat::from_fs(&metadata).is_ok_and(|now| entry.stat.matches(&now, self.stat))
            })
    }

    /// What is at `path` now. Contents that git lacks are kept for the rest of the review.
    fn item(&mut self, path: &[u8], indexed: Option<Item>) -> Option<Item> {
        let indexed_mode = indexed.map(|item| item.mode);
        let (mode, contents) = match self.locate(path) {
            Ok((file, metadata)) => match self.mode(&metadata, indexed_mode)? {
                Item::SUBMODULE => return submodule_head(&file).or(indexed),
                // Filters would load it, and data sets often lie untracked in a work tree.
                mode if indexed.is_none() && metadata.len() > self.repository.max_loaded_bytes => {
                    (mode, Ok(DiskFile::TooLarge(file)))
                }
                mode => (mode, self.read(path, file, &metadata)),
            },
            Err(error) if is_missing(&error) => return None,
            Err(error) => (indexed_mode.unwrap_or(Item::FILE), Err(error)),
        };
        let contents = contents
            .unwrap_or_else(|error| DiskFile::Unreadable(format!("cannot read the file: {error}")));
        let hash_kind = self.git.object_hash();
        let hash = |bytes: &[u8]| gix::objs::compute_hash(hash_kind, Blob, bytes).ok();
        let id = match &contents {
            DiskFile::Loaded(bytes) => hash(bytes),
            DiskFile::TooLarge(file) if indexed.is_some() => hash_in_pieces(hash_kind, file),
            _ => None,
        };
        // A file that was not read gets an id of its own, so that it counts as changed.
        let id = id.or_else(|| hash(&[b"\0unread\0", path].concat()))?;
        if indexed.is_none_or(|item| item.id != id) {
            let files = self.repository.disk_files();
            files.write().unwrap_or_else(PoisonError::into_inner).insert(id, contents);
        }
        Some(Item { mode, id })
    }

    /// To git, a file is gone once a link takes the place of a folder above it.
    fn locate(&mut self, path: &[u8]) -> io::Result<(PathBuf, Metadata)> {
        let folder = split_path(path).0;
        if self.real_folder != folder {
            let ends = folder.find_iter("/").chain([folder.len()]);
            for above in ends.map(|end| &folder[..end]).filter(|it| !self.is_real_folder(it)) {
                if !self.root.join(above.to_path_lossy()).symlink_metadata()?.is_dir() {
                    return Err(io::ErrorKind::NotADirectory.into());
                }
            }
            self.real_folder = folder.into();
        }
        let file = self.root.join(path.to_path_lossy());
        Metadata::from_path_no_follow(&file).map(|metadata| (file, metadata))
    }

    /// Whether it is the root, or was passed on the way to the last folder.
    fn is_real_folder(&self, folder: &[u8]) -> bool {
        folder.is_empty() || matches!(self.real_folder.strip_prefix(folder), Some([] | [b'/', ..]))
    }

    /// Where the file system cannot hold links or the executable bit, the index decides.
    fn mode(&self, metadata: &Metadata, indexed: Option<u32>) -> Option<u32> {
        Some(match indexed {
            _ if metadata.is_symlink() => Item::LINK,
            Some(Item::SUBMODULE) if metadata.is_dir() => Item::SUBMODULE,
            _ if !metadata.is_file() => return None,
            Some(Item::LINK) if !self.has_links => Item::LINK,
            Some(Item::EXECUTABLE) if !self.has_executable_bit => Item::EXECUTABLE,
            _ if self.has_executable_bit && metadata.is_executable() => Item::EXECUTABLE,
            _ => Item::FILE,
        })
    }

    /// Applies line-ending, encoding and clean filters, as `git diff` does.
    fn read(&mut self, path: &[u8], file: PathBuf, metadata: &Metadata) -> io::Result<DiskFile> {
        if metadata.is_symlink() {
            let target = file.read_link()?.into_os_string().into_encoded_bytes();
            return Ok(DiskFile::Loaded(target.into()));
        }
        let filters = match &mut self.filters {
            Some(filters) => filters,
            unset => unset.insert(filters(self.git, self.index).map_err(io::Error::other)?),
        };
        let mut converted = filters
            .convert_to_git(File::open(&file)?, &path.to_path_lossy(), self.index)
            .map_err(io::Error::other)?;
        if !converted.is_changed() && metadata.len() > self.repository.max_loaded_bytes {
            return Ok(DiskFile::TooLarge(file));
        }
        let mut bytes = Vec::new();
        converted.read_to_end(&mut bytes)?;
        Ok(DiskFile::Loaded(bytes.into()))
    }
}

fn filters<'a>(git: &'a gix::Repository, index: &State) -> gix::Result<gix::filter::Pipeline<'a>> {
    let attributes = git.attributes_only(index, Source::WorktreeThenIdMapping)?;
    gix::filter::Pipeline::new(git, attributes.detach())
}

fn hash_in_pieces(kind: gix::hash::Kind, file: &Path) -> Option<ObjectId> {
    let mut file = File::open(file).ok()?;
    let (size, go_on) = (file.metadata().ok()?.len(), AtomicBool::new(false));
    let progress = &mut gix::utils::progress::Discard;
    gix::objs::compute_stream_hash(kind, Blob, &mut file, size, progress, &go_on).ok()
}

fn submodule_head(folder: &Path) -> Option<Item> {
    let submodule = gix::open_opts(folder.join(".git"), gix::open::Options::isolated()).ok()?;
    let id: ObjectId = submodule.head_id().ok()?.detach();
    Some(Item { mode: Item::SUBMODULE, id })
}

fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}
