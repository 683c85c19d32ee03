//! Puts the hook in place and takes it away again, losing nothing that was there.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::site::{PROGRAM_LINE, SCRIPT, Site, exists, text_of};
use super::{Manager, program};
use crate::environment::Environment;
use crate::error::{Error, Notice, Result};
use crate::source::Repository;

pub enum Installed {
    Written {
        path: PathBuf,
        notices: Vec<Notice>,
    },
    /// Nothing was written: the lines to add are the manager's.
    Managed(Manager),
}

pub enum Uninstalled {
    Removed {
        path: PathBuf,
        restored: bool,
        notices: Vec<Notice>,
    },
    /// The manager runs the review, from files that only the user edits.
    Managed(Manager),
    Absent,
}

/// With `force`, writes the script even where a manager looks after the hooks.
pub fn install(repository: &Repository, env: &Environment, force: bool) -> Result<Installed> {
    let site = Site::of(repository)?;
    let is_reinstall = site.has_our_script();
    if let Some(manager) = Manager::find(repository, &site).filter(|_| !force && !is_reinstall) {
        return Ok(Installed::Managed(manager));
    }
    // A file that may be committed must not name a path of this machine.
    let program = program::own_path(env).filter(|_| site.in_work_tree.is_none());
    let draft = draft(&site.folder, &script_for(program.as_deref()))
        .map_err(|error| cannot_write(&site.folder, &error))?;

    let mut notices = reach_of(&site).into_iter().collect::<Vec<_>>();
    let displaces = !is_reinstall && exists(&site.script);
    if is_reinstall {
        notices.extend(save_edits(&site)?);
    } else if displaces {
        set_aside(&site)?;
    }
    if let Err(failure) = draft.persist(&site.script) {
        if displaces {
            rename(&site.earlier, &site.script)?;
        }
        return Err(cannot_write(&site.script, &failure.error));
    }
    if exists(&site.earlier) {
        let message = format!("The earlier hook is kept as {}", site.earlier.display());
        notices.insert(0, Notice::new("hook_kept", message));
    }
    Ok(Installed::Written { path: site.script, notices })
}

pub fn uninstall(repository: &Repository) -> Result<Uninstalled> {
    let site = Site::of(repository)?;
    let restored = exists(&site.earlier);
    let mut notices = Vec::new();
    if site.has_our_script() {
        notices.extend(save_edits(&site)?);
    } else if exists(&site.script) || !restored {
        let manager = Manager::find(repository, &site);
        let manager = manager.filter(|manager| manager.lists_review(repository));
        return Ok(manager.map_or(Uninstalled::Absent, Uninstalled::Managed));
    }
    if restored {
        rename(&site.earlier, &site.script)?;
    } else {
        fs::remove_file(&site.script).map_err(|error| cannot_write(&site.script, &error))?;
    }
    Ok(Uninstalled::Removed { path: site.script, restored, notices })
}

/// Without a program, the script searches `PATH`.
fn script_for(program: Option<&Path>) -> String {
    let path = program.and_then(Path::to_str).filter(|path| !path.contains('\n'));
    let quoted = path.unwrap_or_default().replace('\'', r"'\''");
    SCRIPT.replacen(PROGRAM_LINE, &format!("program='{quoted}'"), 1)
}

/// The script is written in full before anything is moved.
fn draft(folder: &Path, script: &str) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(script.as_bytes())?;
    file.as_file().set_permissions(Permissions::from_mode(0o755))?;
    Ok(file)
}

fn set_aside(site: &Site) -> Result<()> {
    // A tool that wrote its hook over ours has often written the same one again.
    if exists(&site.earlier) && fs::read(&site.earlier).ok() != fs::read(&site.script).ok() {
        let (hook, earlier) = (site.script.display(), site.earlier.display());
        let message = format!("there are two other hooks, {hook} and {earlier}");
        return Err(Error::new("hook_conflict", message)
            .hint("merge them or remove one, then run `git review hook install` again"));
    }
    rename(&site.script, &site.earlier)
}

/// Copies our script before it is replaced, if someone has changed it.
fn save_edits(site: &Site) -> Result<Option<Notice>> {
    let is_fixed = |line: &&str| !line.starts_with("program=");
    let text = text_of(&site.script);
    if text.lines().filter(is_fixed).eq(SCRIPT.lines().filter(is_fixed)) {
        return Ok(None);
    }
    let mut copy = site.folder.join("pre-push.edited");
    while exists(&copy) {
        copy.as_mut_os_string().push("~");
    }
    fs::copy(&site.script, &copy).map_err(|error| cannot_write(&copy, &error))?;
    let message = format!("The hook differed from this version's; a copy is {}", copy.display());
    Ok(Some(Notice::new("hook_edited", message)))
}

fn reach_of(site: &Site) -> Option<Notice> {
    let message = match (&site.in_work_tree, site.is_shared) {
        (Some(_), _) => {
            "It is in the work tree and finds git review on PATH: commit it to share it"
        }
        (None, true) => "It serves every repository whose core.hooksPath is that folder",
        (None, false) => return None,
    };
    Some(Notice::new("hook_reach", message))
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).map_err(|error| cannot_write(to, &error))
}

fn cannot_write(path: &Path, error: &io::Error) -> Error {
    Error::new("hook_write", format!("cannot write to {}: {error}", path.display()))
        .hint("check its permissions, and `git config --show-origin core.hooksPath`")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_script_differs_from_the_shipped_one_only_in_its_program() {
        assert_eq!(script_for(None), SCRIPT);
        let script = script_for(Some(Path::new("/opt/it's $here/git-review")));
        let changed: Vec<_> = script.lines().filter(|line| !SCRIPT.contains(line)).collect();
        assert_eq!(changed, [r"program='/opt/it'\''s $here/git-review'"]);
    }

    #[test]
    fn the_script_looks_for_this_programs_mark() {
        assert!(SCRIPT.contains(program::MARK));
    }
}
