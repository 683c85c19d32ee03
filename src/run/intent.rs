//! Reads what a change is meant to do: a description, a plan or an epic.

use std::io::Read;
use std::path::Path;

use super::Workspace;
use crate::context::plan::WorkPlan;
use crate::context::{epic, plan};
use crate::error::{Error, Notice, Result};
use crate::privacy::MaskedChange;

#[derive(Clone, Debug, Default)]
pub enum PlanChoice {
    #[default]
    None,
    Slug(String),
    Epic(String),
    /// The epic that the branch's name points to, if there is one.
    BranchEpic,
}

pub fn work_plan(
    choice: &PlanChoice,
    workspace: &Workspace,
    change: &MaskedChange,
    notices: &mut Vec<Notice>,
) -> Result<Option<WorkPlan>> {
    let folder = workspace.settings().tasknotes_path.as_deref();
    let found = match choice {
        PlanChoice::None => return Ok(None),
        // A plan that the change itself brings is not in the base.
        PlanChoice::Slug(slug) => Some(
            plan::find(slug, &*change.policy)
                .or_else(|error| plan::find(slug, &*change.snapshot).map_err(|_| error))?,
        ),
        PlanChoice::Epic(id) => Some(epic::find(id, folder)?),
        PlanChoice::BranchEpic => epic::for_branch(change.scope.branch.as_deref(), folder)?,
    };
    match &found {
        Some(found) => notices.extend_from_slice(&found.notices),
        None => notices.push(Notice::new(
            "no_epic",
            "no epic matches this branch or is in progress, so this is a --thorough review; name one with --epic",
        )),
    }
    Ok(found)
}

/// A file that the user named after `flag`; `-` is standard input.
pub fn read_input(flag: &str, path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = if path == Path::new("-") {
        std::io::stdin().read_to_end(&mut bytes)
    } else {
        std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes))
    };
    read.map(|_| bytes).map_err(|cause| {
        Error::new("unreadable_input", format!("cannot read {}: {cause}", path.display()))
            .hint(format!("{flag} takes the path of a file, or - for standard input"))
    })
}
