//! Turns a Perforce changelist into a change. Every command that it runs only reads.

mod files;
mod program;
mod workspace;

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::patch::Overlay;
use crate::change::{Change, FileChange, Scope, ScopeKind};
use crate::environment::Environment;
use crate::error::{Error, Notice, Result};
use crate::phrase::{count, some_of};
use files::{ChangelistFile, ChangelistState};
use program::{P4, TaggedRecord};
use workspace::{ClientWorkspace, FileLocation};

const DEFAULT: &str = "default";
/// A notice names this many files, and counts the rest.
const NAMED_FILES: usize = 5;

/// A changelist that could be reviewed.
pub struct Pending {
    /// A number, or `default`.
    pub id: String,
    pub summary: String,
    pub is_shelved: bool,
}

/// The user's pending changelists in this workspace, the default one first if it has files.
pub fn pending(env: &Environment) -> Result<Vec<Pending>> {
    let p4 = P4::find(env)?;
    let info = p4.records(&["info"]).ok().and_then(|mut all| all.pop()).unwrap_or_default();
    let mut args = vec!["changes", "-s", "pending", "-l"];
    for (flag, field, variable) in [("-u", "userName", "P4USER"), ("-c", "clientName", "P4CLIENT")]
    {
        let known = info.get(field).filter(|name| *name != "*unknown*").or(env.var(variable));
        args.extend(known.into_iter().flat_map(|name| [flag, name]));
    }
    let numbered = p4.records(&args)?.into_iter().map(|record| Pending {
        id: record.text("change"),
        summary: record.text("desc").lines().next().unwrap_or_default().to_owned(),
        is_shelved: record.get("shelved").is_some(),
    });
    let open = p4.records(&["opened", "-c", DEFAULT])?.len();
    let default = (open > 0).then(|| Pending {
        id: DEFAULT.into(),
        summary: count(open, "open file"),
        is_shelved: false,
    });
    Ok(default.into_iter().chain(numbered).collect())
}

/// The files open in this workspace if there are any, and otherwise the changelist's shelf.
pub fn change(changelist: &str, env: &Environment) -> Result<Change> {
    if changelist != DEFAULT && !changelist.parse::<u32>().is_ok_and(|number| number > 0) {
        return Err(Error::new("usage", format!("`{changelist}` is not a changelist"))
            .hint("give a number or `default`; `git review --p4` lists them"));
    }
    let p4 = P4::find(env)?;
    let (state, opened, message) = contents(&p4, changelist)?;
    let locations: Vec<FileLocation> =
        opened.par_iter().map(|file| FileLocation::of(&p4, file)).collect();
    let mut files = files::load(&p4, &state, &opened, &locations);
    files.sort_by(|a, b| a.path.cmp(&b.path));
    let workspace = ClientWorkspace::new(&p4, &locations);
    let notices = match state {
        ChangelistState::Open => notices(&p4, &workspace, &files),
        ChangelistState::Shelved(_) | ChangelistState::Submitted => Vec::new(),
    };
    let label = match state {
        ChangelistState::Open => format!("pending changelist {changelist}"),
        ChangelistState::Shelved(_) => format!("shelved changelist {changelist}"),
        ChangelistState::Submitted => format!("submitted changelist {changelist}"),
    };
    Ok(Change {
        scope: Scope::new(ScopeKind::P4, label),
        messages: message.into_iter().collect(),
        description: None,
        snapshot: Arc::new(Overlay::new(Arc::new(workspace.synced_only()), &files, &[])),
        policy: Arc::new(workspace),
        files,
        notices,
    })
}

fn contents(
    p4: &P4,
    changelist: &str,
) -> Result<(ChangelistState, Vec<ChangelistFile>, Option<String>)> {
    let open = || -> Result<Vec<ChangelistFile>> {
        let records = p4.records(&["opened", "-c", changelist])?;
        Ok(records.iter().filter_map(|record| ChangelistFile::of(record, "")).collect())
    };
    if changelist == DEFAULT {
        return Ok((ChangelistState::Open, open()?, None));
    }
    let listed = |record: &TaggedRecord| -> Vec<ChangelistFile> {
        (0_usize..).map_while(|n| ChangelistFile::of(record, &n.to_string())).collect()
    };
    let described = p4.records(&["describe", "-s", changelist])?.pop().ok_or_else(|| {
        Error::new("unknown_changelist", format!("there is no changelist {changelist}"))
            .hint("`git review --p4` lists yours")
    })?;
    let message = Some(described.text("desc")).filter(|text| !text.is_empty());
    if described.get("status") == Some("submitted") {
        return Ok((ChangelistState::Submitted, listed(&described), message));
    }
    // Someone who only wants to read a shelf may have no workspace at all.
    let open_here = open();
    if open_here.as_ref().is_ok_and(|files| !files.is_empty()) {
        return Ok((ChangelistState::Open, open_here?, message));
    }
    let shelf = p4.records(&["describe", "-S", "-s", changelist])?.pop().unwrap_or_default();
    let shelved = listed(&shelf);
    if !shelved.is_empty() {
        return Ok((ChangelistState::Shelved(changelist.to_owned()), shelved, message));
    }
    if open_here?.len() < listed(&described).len() {
        let message = format!("the files of changelist {changelist} are open in another workspace");
        return Err(Error::new("changelist_elsewhere", message)
            .hint(format!("have them shelved there: `p4 shelve -c {changelist}`")));
    }
    Ok((ChangelistState::Open, Vec::new(), message))
}

/// Without `-n`, either command would change the workspace.
fn notices(p4: &P4, workspace: &ClientWorkspace, files: &[FileChange]) -> Vec<Notice> {
    let notice = |args: &[&str], code: &str, words: fn(String) -> String| {
        let records = match p4.records(args) {
            Ok(records) => records,
            Err(error) => return Some(Notice::new("status_failed", error.message)),
        };
        let named = records.iter().filter_map(|r| r.get("clientFile").or(r.get("depotFile")));
        let paths: BTreeSet<&str> = named.map(|path| workspace.shortened(path)).collect();
        let list = some_of(&Vec::from_iter(&paths), NAMED_FILES);
        (!paths.is_empty()).then(|| Notice::new(code, words(list)))
    };
    if files.is_empty() {
        return Vec::new();
    }
    let unresolved = notice(&["resolve", "-n"], "unresolved_merges", |list| {
        format!("Unresolved merge in {list}. Run `p4 resolve`.")
    });
    let mut reconcile = vec!["reconcile", "-n"];
    reconcile.extend(workspace.touched().iter().map(String::as_str));
    let forgotten = notice(&reconcile, "forgotten_files", |list| {
        format!("Forgotten? In the same folders but not opened: {list}. Run `p4 reconcile`.")
    });
    unresolved.into_iter().chain(forgotten).collect()
}
