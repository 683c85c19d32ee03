//! Lets runs that overlap share their requests.
//!
//! A run lists the cache keys that it is about to pay for in a file, and holds a lock on it. The
//! system releases that lock however the run ends, so a run that was killed holds nobody up.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use super::disk::lock_folder;

/// Each takes a file descriptor, and some systems allow a process only 256.
const MAX_RESERVATIONS: usize = 96;

#[derive(Default)]
pub struct Reservation {
    /// Dropping it releases our keys.
    own: Option<NamedTempFile>,
    /// The lists of the runs that had some of the keys first, and those keys.
    holders: Vec<File>,
    taken: HashSet<String>,
    /// A holder is another process, and not just another ref of the same push.
    pub joins_another_run: bool,
}

impl Reservation {
    pub(super) fn new(folder: &Path, keys: &[String]) -> io::Result<Self> {
        let _lock = lock_folder(folder)?;
        let wanted: HashSet<&str> = keys.iter().map(String::as_str).collect();
        let own_prefix = format!("{}-", std::process::id());
        let (mut reservation, mut live) = (Self::default(), 0);
        for path in fs::read_dir(folder)?.flatten().map(|entry| entry.path()) {
            let Ok(mut list) = File::open(&path) else { continue };
            if !is_held(&list) {
                let _ = fs::remove_file(path);
                continue;
            }
            live += 1;
            let mut text = String::new();
            list.read_to_string(&mut text)?;
            let before = reservation.taken.len();
            reservation
                .taken
                .extend(text.lines().filter(|key| wanted.contains(key)).map(str::to_owned));
            if reservation.taken.len() > before {
                reservation.holders.push(list);
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                reservation.joins_another_run |= !name.starts_with(&own_prefix);
            }
        }
        let free: Vec<&str> = wanted.into_iter().filter(|key| !reservation.is_taken(key)).collect();
        if !free.is_empty() && live < MAX_RESERVATIONS {
            let mut own = NamedTempFile::with_prefix_in(&own_prefix, folder)?;
            own.as_file().lock()?;
            own.write_all(free.join("\n").as_bytes())?;
            reservation.own = Some(own);
        }
        Ok(reservation)
    }

    /// Whether another run had this key first.
    pub fn is_taken(&self, key: &str) -> bool {
        self.taken.contains(key)
    }

    pub fn is_held_by_others(&self) -> bool {
        self.holders.iter().any(is_held)
    }

    /// Our keys alone, so that they can be released while we still wait for others. Two runs that
    /// waited for each other first would never end.
    pub fn take_own(&mut self) -> Self {
        Self { own: self.own.take(), ..Self::default() }
    }
}

fn is_held(list: &File) -> bool {
    matches!(list.try_lock_shared(), Err(fs::TryLockError::WouldBlock))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_has_one_holder_until_that_one_ends_and_a_dead_run_holds_none() {
        let folder = tempfile::tempdir().unwrap();
        let reserve =
            |keys: [&str; 2]| Reservation::new(folder.path(), &keys.map(String::from)).unwrap();
        fs::write(folder.path().join("left by a killed run"), "a\nb").unwrap();
        let (first, second) = (reserve(["a", "b"]), reserve(["b", "c"]));
        assert_eq!(
            [first.is_taken("b"), second.is_taken("b"), second.is_taken("c")],
            [false, true, false]
        );
        assert!(second.is_held_by_others() && !first.is_held_by_others());
        drop(first);
        let third = reserve(["b", "c"]);
        assert_eq!([third.is_taken("b"), third.is_taken("c")], [false, true]);
    }
}
