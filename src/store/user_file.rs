//! Reads and changes files that hold the user's decisions, and that people edit too.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use crate::change::decode;
use crate::error::{Error, Result};
use crate::source::real_path;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// What is wrong with a file's text, and where.
#[derive(Debug, PartialEq, Eq)]
pub struct Damage {
    pub line: usize,
    pub problem: String,
    pub hint: &'static str,
}

impl Damage {
    pub fn new(line: usize, problem: impl Into<String>) -> Self {
        Self {
            line,
            problem: problem.into(),
            hint: "correct that line; the file was left as it is",
        }
    }

    pub fn at_byte(text: &[u8], offset: usize, problem: impl Into<String>) -> Self {
        Self::new(1 + text.iter().take(offset).filter(|&&byte| byte == b'\n').count(), problem)
    }

    pub fn unknown_version(self) -> Self {
        Self { hint: "update git-review; the file was left as it is", ..self }
    }

    pub fn in_file(self, name: impl Display) -> Error {
        Error::new("damaged_file", format!("{name}:{}: {}", self.line, self.problem))
            .hint(self.hint)
    }
}

/// A missing file is an empty one.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    match fs::read(path) {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(Vec::new())
        }
        result => result.map_err(|cause| {
            Error::new("cannot_read", format!("cannot read {}: {cause}", path.display()))
                .hint("check its permissions")
        }),
    }
}

pub fn text(bytes: &[u8]) -> Result<String, Damage> {
    decode(bytes.to_vec(), false).ok_or_else(|| {
        Damage::at_byte(bytes, memchr::memchr(0, bytes).unwrap_or(0), "this is not text")
    })
}

/// Replaces a file's text with what `change` makes of it, all at once and durably. Other runs wait.
pub fn edit(path: &Path, change: impl FnOnce(&str) -> Result<String, Damage>) -> Result<()> {
    let cannot_write = |cause: io::Error| {
        Error::new("cannot_write", format!("cannot write {}: {cause}", path.display()))
            .hint("nothing was changed; check the permissions and the free space, then try again")
    };
    let target = real_path(path).map_err(cannot_write)?;
    let folder = lock_folder_of(&target).map_err(cannot_write)?;
    let bytes = read(&target)?;
    let whole = str::from_utf8(&bytes).map_err(|cause| {
        let damage = Damage::at_byte(&bytes, cause.valid_up_to(), "this is not UTF-8");
        damage.in_file(path.display()).hint("save the file as UTF-8, then try again")
    })?;
    let old = whole.trim_start_matches(BYTE_ORDER_MARK);
    let new = change(old).map_err(|damage| damage.in_file(path.display()))?;
    if new == old {
        return Ok(());
    }
    let mark = &whole[..whole.len() - old.len()];
    write_synced(&target, &[mark, &new].concat()).map_err(cannot_write)?;
    // The rename has happened, and some file systems cannot sync a folder.
    let _ = folder.sync_all();
    Ok(())
}

/// Adds lines, ending them as the text ends its own.
pub fn appended(text: &str, lines: &str) -> String {
    let unfinished = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    text.to_owned() + &with_line_endings_of(text, &[unfinished, lines].concat())
}

pub fn with_line_endings_of(text: &str, lines: &str) -> String {
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    lines.replace("\r\n", "\n").replace('\n', line_end)
}

/// The folder holds the lock: the file itself gets replaced, and a lock file would show up in
/// `git status`. `disk::lock_folder` will not do: it deletes a file that is in the folder's place,
/// and here that file is the user's.
fn lock_folder_of(file: &Path) -> io::Result<File> {
    let folder = file.parent().ok_or(ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let folder = File::open(folder)?;
    folder.lock()?;
    Ok(folder)
}

fn write_synced(target: &Path, text: &str) -> io::Result<()> {
    // Every run uses this name, under the lock, so a killed run's draft is removed by the next.
    let draft = target.with_file_name(".git-review-draft");
    let _ = fs::remove_file(&draft);
    let write = || {
        let mut file = File::create_new(&draft)?;
        if let Ok(old) = fs::metadata(target) {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        fs::rename(&draft, target)
    };
    write().inspect_err(|_| drop(fs::remove_file(&draft)))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn keeps_the_link_the_mode_the_mark_and_the_line_endings() {
        let folder = tempfile::tempdir().unwrap();
        let (real, link) = (folder.path().join("real"), folder.path().join("link"));
        fs::write(&real, "\u{feff}one\r\ntwo").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        symlink("real", &link).unwrap();
        edit(&link, |text| Ok(appended(text, "three\n"))).unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&real).unwrap(), "\u{feff}one\r\ntwo\r\nthree\r\n");
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }

    #[test]
    fn another_encoding_is_never_rewritten() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("rules.md");
        fs::write(&path, b"one\ncaf\xe9\n").unwrap();
        let error = edit(&path, |text| Ok(appended(text, "more\n"))).unwrap_err();
        assert!(error.message.ends_with("rules.md:2: this is not UTF-8"), "{error}");
        assert_eq!(fs::read(&path).unwrap(), b"one\ncaf\xe9\n");
    }
}
