//! Turns a range, the index, the work tree, a push, a patch or a changelist into a change.

mod diff;
mod git;
pub mod p4;
pub mod patch;

pub use diff::{diff, diff_by_keys};
pub use git::{
    PushPlan, PushWork, PushedRef, RefUpdate, Remote, Repository, Resolved, Selection, Target,
    path_bytes, real_path,
};

use crate::change::{Content, FileChange};
use crate::error::Notice;
use crate::phrase::some_of;

fn undecodable_notice(files: &[FileChange]) -> Option<Notice> {
    let named = files.iter().filter(|it| it.has_undecodable_bytes && it.content == Content::Text);
    let paths: Vec<&str> = named.map(|file| file.path.as_str()).collect();
    let message = format!(
        "Some bytes in {} are not valid text, and reviewers see \u{fffd} in their place. If a file \
         is not UTF-8, give it the `encoding` attribute in .gitattributes, such as \
         `*.txt encoding=windows-1252`.",
        some_of(&paths, 20)
    );
    (!paths.is_empty()).then(|| Notice::new("undecodable_bytes", message))
}
