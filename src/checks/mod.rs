//! The checks that need no model.

mod allow;
mod conflicts;
mod data_files;
mod direction;
mod leaks;
mod removed_functions;
mod samples;

use rayon::prelude::*;

pub use leaks::{
    COMMIT_MESSAGE, Leak, TAG_MESSAGE, allowed_credentials, has_allowed_credential, leaks_in,
    leaks_in_message, secrets_among,
};

use crate::change::{Change, FileChange, Side};
use crate::finding::{BUILT_IN, Finding, LineRange};
use crate::privacy::{is_secret_file, mask_file};

/// A minified file's line can be megabytes long, and findings are stored and shown.
const QUOTED_BYTES: usize = 400;

/// Reads the change before it is masked, skipped files too. The findings are masked.
pub fn run(change: &Change) -> Vec<Finding> {
    let removed = leaks::Removed::by(&change.files);
    let check = |file| check_file(file, &removed);
    let mut findings: Vec<Finding> = change.files.par_iter().flat_map_iter(check).collect();
    findings.extend(removed_functions::find(change));
    findings
}

fn check_file(file: &FileChange, removed: &leaks::Removed) -> Vec<Finding> {
    let mut found = conflicts::check(file);
    // A conflict already explains why a data file does not parse.
    if found.is_empty() {
        found.extend(data_files::check(file));
    }
    found.extend(direction::check(file));
    found.extend(leaks::check(file, removed));
    anchored(file, found)
}

/// A finding on the new side that does not have its code yet.
struct Found {
    line: usize,
    /// What on the line is at fault, as it reads once masked. In a secret file, all that is quoted.
    culprit: String,
    finding: Finding,
}

fn anchored(file: &FileChange, found: Vec<Found>) -> Vec<Finding> {
    if found.is_empty() {
        return Vec::new();
    }
    let masked = mask_file(file.clone());
    let anchor = |Found { line, culprit, mut finding }| {
        finding.anchor(&masked, Side::New, LineRange::single(line));
        if file.names().any(is_secret_file) {
            finding.excerpt.first_line = line;
            finding.excerpt.lines = vec![culprit.clone()];
            finding.quote.clone_from(&culprit);
        }
        for text in finding.excerpt.lines.iter_mut().chain([&mut finding.quote]) {
            *text = clipped(text, &culprit).to_owned();
        }
        Finding { confidence: 100, found_by: vec![BUILT_IN.to_owned()], ..finding }
    };
    found.into_iter().map(anchor).collect()
}

fn clipped<'a>(line: &'a str, around: &str) -> &'a str {
    if line.len() <= QUOTED_BYTES {
        return line;
    }
    let start = line.find(around).unwrap_or(0).saturating_sub(QUOTED_BYTES / 4);
    &line[line.floor_char_boundary(start)..line.floor_char_boundary(start + QUOTED_BYTES)]
}
