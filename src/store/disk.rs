//! Writing and locking, for the files that the program can make again.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;

/// Writes all of a file or none, without waiting for the disk.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    let mut file = tempfile::NamedTempFile::new_in(folder).or_else(|_| {
        make_folder(folder)?;
        tempfile::NamedTempFile::new_in(folder)
    })?;
    file.as_file_mut().write_all(bytes)?;
    // Files are ordered by this time, and the kernel's own stamp is too coarse for that.
    file.as_file().set_modified(SystemTime::now())?;
    file.persist(path)?;
    Ok(())
}

/// Other runs wait until the result is dropped.
pub fn lock_folder(folder: &Path) -> io::Result<File> {
    make_folder(folder)?;
    let lock = File::open(folder)?;
    lock.lock()?;
    Ok(lock)
}

fn make_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder).or_else(|cause| {
        // Damage may have left a file where the folder belongs.
        fs::remove_file(folder).map_err(|_| cause)?;
        fs::create_dir_all(folder)
    })
}
