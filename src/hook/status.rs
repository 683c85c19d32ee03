//! Whether a push from this repository is reviewed.

use super::Manager;
use super::site::{Site, exists, is_executable};
use crate::error::Result;
use crate::source::Repository;

const INSTALL: &str = "git review hook install";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Status {
    /// Such as `installed at .git/hooks/pre-push`.
    pub summary: String,
    /// The command that has pushes reviewed, when they are not.
    pub remedy: Option<String>,
}

pub fn status(repository: &Repository) -> Result<Status> {
    let site = Site::of(repository)?;
    let path = site.script.display();
    let (summary, remedy) = if site.has_our_script() {
        if !is_executable(&site.script) {
            (format!("switched off, as {path} is not executable"), Some(INSTALL.to_owned()))
        } else if is_executable(&site.earlier) {
            (format!("installed at {path}; the earlier hook runs first"), None)
        } else {
            (format!("installed at {path}"), None)
        }
    } else {
        match Manager::find(repository, &site) {
            Some(manager) if !manager.lists_review(repository) => (
                format!("not installed; {manager} looks after the hooks"),
                Some(INSTALL.to_owned()),
            ),
            Some(manager) if manager.is_wired(&site) => {
                (format!("installed through {manager}, in {}", manager.file), None)
            }
            Some(manager) => {
                let summary = format!("listed in {}, but git does not run {manager}", manager.file);
                (summary, Some(manager.wiring_command()))
            }
            None if exists(&site.script) => {
                (format!("not installed; {path} is another hook"), Some(INSTALL.to_owned()))
            }
            None => ("not installed".to_owned(), Some(INSTALL.to_owned())),
        }
    };
    Ok(Status { summary, remedy })
}
