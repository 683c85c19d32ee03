//! Answers that were paid for, a file each.
//!
//! An entry is a checksum line and then JSON. It is renamed into place but never synced: whatever
//! a crash leaves behind fails the checksum, and is a miss.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Reservation;
use super::disk::{lock_folder, replace};
use crate::digest::digest;
use crate::error::{Error, Result};

/// Part of every checksum, so that an entry of another version is a miss.
const VERSION: &str = "2";

/// Entries are small, so they are counted in the disk blocks that they take.
const BLOCK_BYTES: u64 = 4096;

/// This file grows by a byte for each block written. Its length tells the cache's size without a
/// walk, and appending needs no lock.
const TALLY: &str = ".tally";

pub struct Cache {
    folder: Option<PathBuf>,
    max_bytes: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CacheSize {
    pub entries: usize,
    pub bytes: u64,
}

struct CacheFile {
    path: PathBuf,
    blocks: u64,
    used: SystemTime,
}

impl Cache {
    pub(super) fn new(folder: Option<PathBuf>, max_bytes: u64) -> Self {
        Self { folder, max_bytes }
    }

    /// `None` when there is neither a repository nor a home folder.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// The entry for a key made by [`digest`], unless it is missing or damaged.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let mut file = File::open(self.folder()?.join(key)).ok()?;
        let mut text = String::new();
        file.read_to_string(&mut text).ok()?;
        let (sum, json) = text.split_once('\n')?;
        if sum != checksum(key, json) {
            return None;
        }
        // On a read-only disk nothing is evicted either.
        let _ = file.set_modified(SystemTime::now());
        serde_json::from_str(json).ok()
    }

    /// An entry that cannot be written is only a later miss.
    pub fn put<T: Serialize>(&self, key: &str, value: &T) {
        if let (Some(folder), Ok(json)) = (self.folder(), serde_json::to_string(value)) {
            let _ = write_entry(folder, key, &format!("{}\n{json}", checksum(key, &json)));
        }
    }

    /// Changes an entry that parallel runs add to.
    pub fn update<T: Default + Serialize + DeserializeOwned>(
        &self,
        key: &str,
        change: impl FnOnce(&mut T),
    ) {
        let Some(Ok(_lock)) = self.folder().map(lock_folder) else { return };
        let mut value = self.get(key).unwrap_or_default();
        change(&mut value);
        self.put(key, &value);
    }

    /// Where that cannot be written, runs share nothing.
    pub fn reserve(&self, keys: &[String]) -> Reservation {
        let folder = self.folder().map(|cache| cache.with_file_name("reserved"));
        folder.and_then(|folder| Reservation::new(&folder, keys).ok()).unwrap_or_default()
    }

    /// Evicts the least recently used entries if the cache is over its bound. Otherwise, one `stat`.
    pub fn trim(&self) {
        let Some(tally) = self.folder().map(|folder| folder.join(TALLY)) else { return };
        let max_blocks = self.max_bytes / BLOCK_BYTES;
        if fs::metadata(&tally).is_ok_and(|tally| tally.len() > max_blocks) {
            let _ = self.evict(&tally, max_blocks);
        }
    }

    pub fn size(&self) -> CacheSize {
        let entries = self.entries();
        CacheSize { entries: entries.len(), bytes: blocks_of(&entries) * BLOCK_BYTES }
    }

    /// Returns what was removed.
    pub fn clear(&self) -> Result<CacheSize> {
        let size = self.size();
        let Some(folder) = self.folder() else { return Ok(size) };
        match fs::remove_dir_all(folder).map_err(|cause| (cause.kind(), cause)) {
            // The folder is not empty if a review is writing to it right now.
            Ok(()) | Err((io::ErrorKind::NotFound | io::ErrorKind::DirectoryNotEmpty, _)) => {
                Ok(size)
            }
            Err((_, cause)) => {
                let message = format!("cannot clear {}: {cause}", folder.display());
                Err(Error::new("cannot_write", message)
                    .hint("to review without the cache, pass --no-cache"))
            }
        }
    }

    fn evict(&self, tally: &Path, max_blocks: u64) -> io::Result<()> {
        let tally = File::options().write(true).open(tally)?;
        tally.try_lock()?;
        let counted = tally.metadata()?.len();
        let mut entries = self.entries();
        entries.sort_by_key(|entry| entry.used);
        let mut blocks = blocks_of(&entries);
        // A fifth is left free, so that the next walk is many runs away.
        let wanted = if blocks > max_blocks { max_blocks - max_blocks / 5 } else { blocks };
        for entry in &entries {
            if blocks > wanted && fs::remove_file(&entry.path).is_ok() {
                blocks -= entry.blocks;
            }
        }
        let written_meanwhile = tally.metadata()?.len().saturating_sub(counted);
        tally.set_len(blocks + written_meanwhile)
    }

    /// Half-written files of killed runs count too, and so are evicted in their turn.
    fn entries(&self) -> Vec<CacheFile> {
        let listing = self.folder().and_then(|folder| fs::read_dir(folder).ok());
        let entry = |file: fs::DirEntry| {
            let about = file.metadata().ok()?;
            let blocks = about.len().div_ceil(BLOCK_BYTES).max(1);
            Some(CacheFile { path: file.path(), blocks, used: about.modified().ok()? })
        };
        let files = listing.into_iter().flatten().flatten();
        files.filter(|file| file.file_name() != TALLY).filter_map(entry).collect()
    }
}

fn checksum(key: &str, json: &str) -> String {
    digest([VERSION, key, json])
}

fn blocks_of(entries: &[CacheFile]) -> u64 {
    entries.iter().map(|entry| entry.blocks).sum()
}

fn write_entry(folder: &Path, key: &str, text: &str) -> io::Result<()> {
    replace(&folder.join(key), text.as_bytes())?;
    let marks = vec![b'.'; text.len().div_ceil(BLOCK_BYTES as usize)];
    File::options().create(true).append(true).open(folder.join(TALLY))?.write_all(&marks)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cache(max_blocks: u64) -> (tempfile::TempDir, Cache) {
        let home = tempfile::tempdir().unwrap();
        let cache = Cache::new(Some(home.path().join("cache")), max_blocks * BLOCK_BYTES);
        (home, cache)
    }

    #[test]
    fn any_damage_is_a_miss() {
        let (_home, cache) = cache(10);
        cache.put("a", &[12345]);
        let path = cache.folder().unwrap().join("a");
        let whole = fs::read(&path).unwrap();
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&flipped, &whole[..at]] {
                fs::write(&path, damaged).unwrap();
                assert_eq!(cache.get::<Vec<u32>>("a"), None);
            }
        }
        fs::write(path.with_file_name("b"), &whole).unwrap();
        assert_eq!(cache.get::<Vec<u32>>("b"), None, "an entry holds for its own key only");
        cache.put("a", &[12345]);
        assert_eq!(cache.get("a"), Some(vec![12345]));
    }

    #[test]
    fn a_file_in_the_place_of_the_folder_is_replaced() {
        let (_home, cache) = cache(10);
        fs::write(cache.folder().unwrap(), "rubbish").unwrap();
        cache.put("a", &1);
        assert_eq!(cache.get("a"), Some(1));
    }

    #[test]
    fn evicts_the_least_recently_used() {
        let (_home, cache) = cache(10);
        for n in 0..11 {
            cache.trim();
            assert_eq!(cache.size().entries, n);
            cache.put(&n.to_string(), &n);
        }
        assert_eq!(cache.get("0"), Some(0));
        cache.trim();
        let kept: Vec<usize> = (0..11).filter_map(|n| cache.get(&n.to_string())).collect();
        assert_eq!(kept, [0, 4, 5, 6, 7, 8, 9, 10]);
    }

    #[test]
    fn rewriting_an_entry_evicts_nothing() {
        let (_home, cache) = cache(10);
        (0..30).for_each(|n| cache.put(&(n % 10).to_string(), &n));
        cache.trim();
        assert_eq!(cache.size(), CacheSize { entries: 10, bytes: 10 * BLOCK_BYTES });
    }

    #[test]
    fn a_reader_never_sees_part_of_an_entry() {
        let (_home, cache) = &cache(1000);
        cache.put("a", &vec![0; 2000]);
        std::thread::scope(|threads| {
            for n in 0..4 {
                threads.spawn(move || {
                    for _ in 0..20 {
                        cache.put("a", &vec![n; 2000]);
                        let read: Vec<u8> = cache.get("a").unwrap();
                        assert_eq!(read, vec![read[0]; 2000]);
                    }
                });
            }
        });
    }
}
