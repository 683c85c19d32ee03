//! Puts hooks in place and takes them away again, losing nothing that was there.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::site::{AFTER_COMMIT, HookSite, PRE_PUSH, exists, text_of};
use super::{Manager, program, script};
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::source::Repository;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hooks {
    PrePush,
    /// Those that start a background review.
    AfterCommit,
}

impl Hooks {
    pub(super) fn sites(self, repository: &Repository) -> Result<Vec<HookSite>> {
        let names = match self {
            Self::PrePush => &[PRE_PUSH][..],
            Self::AfterCommit => &AFTER_COMMIT,
        };
        names.iter().map(|name| HookSite::of(repository, name)).collect()
    }
}

#[derive(Default)]
pub struct Installation {
    pub written: Vec<PathBuf>,
    /// The hooks that were left to a manager, and whose lines it does not have yet.
    pub to_add: Vec<Manager>,
    /// What became of the files that were there, and who else the hooks serve.
    pub remarks: Vec<String>,
    /// The hooks name no path, and the program is not where they look without a shell's `PATH`.
    pub needs_shell_path: bool,
}

#[derive(Default)]
pub struct Removal {
    pub removed: Vec<PathBuf>,
    /// These run the review from files that only the user edits.
    pub managed: Vec<Manager>,
    pub remarks: Vec<String>,
}

/// With `force`, writes the scripts even where a manager looks after the hooks.
pub fn install(
    hooks: Hooks,
    repository: &Repository,
    env: &Environment,
    force: bool,
) -> Result<Installation> {
    let mut done = Installation::default();
    let mut names_no_path = false;
    for site in hooks.sites(repository)? {
        if !force
            && !site.has_our_script()
            && let Some(manager) = Manager::find(repository, &site)
        {
            names_no_path = true;
            if !manager.lists_review(repository) {
                done.to_add.push(manager);
            }
            continue;
        }
        // A file that may be committed must not name a path of this machine.
        let program = if site.in_work_tree.is_some() { None } else { program::own_path(env) };
        names_no_path |= program.is_none();
        done.remarks.extend(write_script(&site, program.as_deref())?);
        if exists(&site.earlier) {
            let (name, earlier) = (site.name, site.earlier.display());
            done.remarks.push(format!("The earlier {name} hook still runs, as {earlier}"));
        }
        if hooks == Hooks::PrePush {
            done.remarks.extend(who_else_it_serves(&site).map(str::to_owned));
        }
        done.written.push(site.script);
    }
    done.needs_shell_path = names_no_path && !program::is_in_usual_folder(env);
    Ok(done)
}

pub fn uninstall(hooks: Hooks, repository: &Repository) -> Result<Removal> {
    let mut done = Removal::default();
    for site in hooks.sites(repository)? {
        let has_earlier = exists(&site.earlier);
        if site.has_our_script() {
            done.remarks.extend(save_edits(&site)?);
        } else if exists(&site.script) || !has_earlier {
            let manager = Manager::find(repository, &site);
            done.managed.extend(manager.filter(|manager| manager.lists_review(repository)));
            continue;
        }
        if has_earlier {
            rename(&site.earlier, &site.script)?;
            done.remarks.push(format!("Put back the earlier {} hook", site.name));
        } else {
            fs::remove_file(&site.script).map_err(|error| cannot_write(&site.script, &error))?;
        }
        done.removed.push(site.script);
    }
    Ok(done)
}

/// Gives a remark if the script that it replaces had been edited.
fn write_script(site: &HookSite, program: Option<&Path>) -> Result<Option<String>> {
    let draft = draft(&site.folder, &script::for_hook(site.name, program))
        .map_err(|error| cannot_write(&site.folder, &error))?;
    let is_reinstall = site.has_our_script();
    let remark = if is_reinstall { save_edits(site)? } else { None };
    let displaces = !is_reinstall && exists(&site.script);
    if displaces {
        set_aside(site)?;
    }
    if let Err(failure) = draft.persist(&site.script) {
        if displaces {
            rename(&site.earlier, &site.script)?;
        }
        return Err(cannot_write(&site.script, &failure.error));
    }
    Ok(remark)
}

/// The script is written in full before anything is moved.
fn draft(folder: &Path, script: &str) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(script.as_bytes())?;
    file.as_file().set_permissions(Permissions::from_mode(0o755))?;
    Ok(file)
}

fn set_aside(site: &HookSite) -> Result<()> {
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
fn save_edits(site: &HookSite) -> Result<Option<String>> {
    if !script::is_edited(&text_of(&site.script), site.name) {
        return Ok(None);
    }
    let mut copy = site.folder.join(format!("{}.edited", site.name));
    while exists(&copy) {
        copy.as_mut_os_string().push("~");
    }
    fs::copy(&site.script, &copy).map_err(|error| cannot_write(&copy, &error))?;
    let (name, copy) = (site.name, copy.display());
    Ok(Some(format!("The {name} hook had been edited. The edits no longer run; a copy is {copy}")))
}

fn who_else_it_serves(site: &HookSite) -> Option<&'static str> {
    if site.in_work_tree.is_some() {
        Some("It is in the work tree: commit it to have it in other worktrees and clones")
    } else if site.is_shared {
        Some("It serves every repository whose core.hooksPath is that folder")
    } else {
        None
    }
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).map_err(|error| cannot_write(to, &error))
}

fn cannot_write(path: &Path, error: &io::Error) -> Error {
    Error::new("hook_write", format!("cannot write to {}: {error}", path.display()))
        .hint("check its permissions, and `git config --show-origin core.hooksPath`")
}
