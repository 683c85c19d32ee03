//! The work that a change is meant to do, from a plan or an epic.

mod discover;
pub(super) mod tasks;

pub use discover::find;

use crate::change::with_plain_newlines;
use crate::error::Notice;

#[derive(Clone, Debug, PartialEq)]
pub struct WorkPlan {
    pub title: String,
    /// The plan and its design, or the epic, its stories and their work logs.
    pub documents: Vec<Document>,
    pub tasks: Vec<Task>,
    pub notices: Vec<Notice>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Document {
    pub path: String,
    pub text: String,
}

impl Document {
    /// Lines end in `\n` alone, so that a quote from the text matches however it was saved.
    pub fn new(path: String, text: &str) -> Self {
        Self { path, text: with_plain_newlines(text) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Task {
    pub title: String,
    /// The document that states it.
    pub source: String,
    /// Its boxes are ticked there, or its status is done.
    pub marked_done: bool,
}
