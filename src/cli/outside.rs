//! `--patch` and `--p4`: changes that are not in git.

use std::path::Path;

use super::args::WhatArgs;
use super::ui::Ui;
use crate::change::Change;
use crate::environment::Environment;
use crate::error::Result;
use crate::report::plain;
use crate::run::{Workspace, read_input};
use crate::source::{p4, patch};

/// `None` when neither flag is given.
pub fn change(what: &WhatArgs, workspace: &Workspace) -> Result<Option<Change>> {
    let mut change = match (&what.patch, &what.p4) {
        (Some(path), _) => {
            let is_piped = path == Path::new("-");
            let name = if is_piped { "standard input".into() } else { path.to_string_lossy() };
            patch::change(read_input("--patch", path)?, &name, workspace.repository.as_ref())?
        }
        (_, Some(Some(changelist))) => p4::change(changelist, &workspace.env)?,
        _ => return Ok(None),
    };
    if workspace.env.is_ci() {
        change.policy = patch::policy_before(&change);
    }
    Ok(Some(change))
}

pub fn list_changelists(env: &Environment, ui: &Ui) -> Result<u8> {
    let pending = p4::pending(env)?;
    for changelist in &pending {
        let shelf = if changelist.is_shelved { " (shelved)" } else { "" };
        ui.print(&plain(&format!("{:<8} {}{shelf}\n", changelist.id, changelist.summary)))?;
    }
    match pending.first() {
        Some(first) => ui.hint(&format!("review one with `git review --p4 {}`", first.id)),
        None => ui.status("You have no pending changelists in this workspace."),
    }
    Ok(0)
}
