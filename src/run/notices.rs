//! What a run tells the user about itself.

use super::PolicySource;
use crate::change::{Change, file_name};
use crate::config::REPOSITORY_FILE;
use crate::context::conventions;
use crate::error::Notice;

const SECOND_OPINION: &str = "second_opinion";

/// Whether the user must hear it before anything is sent.
pub fn comes_first(notice: &Notice) -> bool {
    notice.code == SECOND_OPINION
}

pub fn second_opinion(program: &str, is_there: bool) -> Notice {
    if !is_there {
        let message = format!("no second opinion from {program}: it is not on PATH");
        return Notice::new("second_opinion_missing", message);
    }
    let message = format!(
        "`{program}` gets the masked diff, the file list and the commit subjects, and sends them to \
         its vendor; --no-multi-vendor turns this off"
    );
    Notice::new(SECOND_OPINION, message)
}

/// Says so when the change edits the settings, conventions or rules that its review follows.
pub fn edited_policy(change: &Change, source: PolicySource) -> Option<Notice> {
    let is_policy = |path: &&str| {
        let name = file_name(path);
        *path == REPOSITORY_FILE
            || path.starts_with(".git-review/")
            || name == ".gitattributes"
            || conventions::is_name(name)
    };
    let edited: Vec<&str> =
        change.files.iter().flat_map(|file| file.names()).filter(is_policy).collect();
    let copy = if source == PolicySource::Base { "the base's copy" } else { "your copy" };
    let message = format!("the change edits {}, and the review follows {copy}", edited.join(", "));
    (!edited.is_empty()).then(|| Notice::new("judge_edited", message))
}
