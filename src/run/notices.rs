//! What a run tells the user about itself.

use crate::change::Change;
use crate::config::REPOSITORY_FILE;
use crate::context::conventions;
use crate::error::Notice;
use crate::model::{Info, Usage};

/// A change with more files is announced with its cost.
const LARGE_CHANGE_FILES: usize = 500;
const SECOND_OPINION: &str = "second_opinion";
const LARGE_CHANGE: &str = "large_change";

/// Whether the user must hear it before anything is sent.
pub fn comes_first(notice: &Notice) -> bool {
    [SECOND_OPINION, LARGE_CHANGE].contains(&notice.code.as_str())
}

pub fn destination(info: &Info) -> String {
    let Info { model, top_model, host, .. } = info;
    let models =
        if model == top_model { model.clone() } else { format!("{model} and {top_model}") };
    format!("Reviewing with {models} at {host}")
}

pub fn second_opinion(program: &str, is_there: bool) -> Notice {
    match is_there {
        true => Notice::new(
            SECOND_OPINION,
            format!(
                "`{program}` gets the masked diff, the file list and the commit subjects, and sends \
                 them to its vendor; --no-multi-vendor turns this off"
            ),
        ),
        false => Notice::new(
            "second_opinion_missing",
            format!("no second opinion from {program}: it is not on PATH"),
        ),
    }
}

pub fn large_change(files: usize, estimate: impl FnOnce() -> Usage) -> Option<Notice> {
    let estimate = (files > LARGE_CHANGE_FILES).then(estimate)?;
    let cost = estimate.cost_usd.map(|usd| format!(", about ${usd:.2}")).unwrap_or_default();
    let Usage { requests, input_tokens, .. } = estimate;
    let message = format!(
        "{files} files will take at least {requests} requests and {input_tokens} tokens{cost}"
    );
    Some(Notice::new(LARGE_CHANGE, message))
}

/// Says so when the change edits the files that it is judged by.
pub fn edited_policy(change: &Change, from_base: bool) -> Option<Notice> {
    let is_policy = |path: &&str| {
        let name = path.rsplit('/').next().unwrap_or(path);
        *path == REPOSITORY_FILE
            || path.starts_with(".git-review/")
            || name == ".gitattributes"
            || conventions::is_name(name)
    };
    let edited: Vec<&str> =
        change.files.iter().flat_map(|file| file.names()).filter(is_policy).collect();
    let copy = if from_base { "the base's copy" } else { "your copy" };
    let message = format!("the change edits {}, and is judged by {copy}", edited.join(", "));
    (!edited.is_empty()).then(|| Notice::new("judge_edited", message))
}
