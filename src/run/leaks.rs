//! Looks for credentials in each commit of a push: one that a later commit removes is still published.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use crate::change::FileChange;
use crate::checks::secrets_in;
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::source::Repository;

/// Enough to keep every core busy, and few enough that the deadline is noticed within seconds.
const BATCH_COMMITS: usize = 8192;

/// `commits` are newest first. Each credential comes once, with the oldest commit that adds it.
/// What was found is given even if not every commit could be read.
pub fn find(
    repository: &Repository,
    commits: &[String],
    deadline: Instant,
) -> (Vec<Finding>, Result<()>) {
    let found = Mutex::new(Vec::new());
    let visit = |commit: &str, file: &FileChange| {
        for finding in secrets_in(file) {
            let finding = Finding { commit: Some(commit.to_owned()), ..finding };
            found.lock().unwrap_or_else(PoisonError::into_inner).push(finding);
        }
    };
    let mut outcome = Ok(());
    for (number, batch) in commits.chunks(BATCH_COMMITS).enumerate() {
        if number > 0 && Instant::now() >= deadline {
            outcome = Err(out_of_time(commits.len() - number * BATCH_COMMITS));
            break;
        }
        outcome = outcome.and(repository.scan_commits(batch, &visit));
    }
    (oldest_of_each(found.into_inner().unwrap_or_else(PoisonError::into_inner), commits), outcome)
}

/// The oldest commit's findings come first.
fn oldest_of_each(mut found: Vec<Finding>, commits: &[String]) -> Vec<Finding> {
    let order: HashMap<&str, usize> = commits.iter().rev().map(String::as_str).zip(0..).collect();
    found.sort_by_cached_key(|leak| {
        (
            leak.commit.as_deref().and_then(|id| order.get(id).copied()),
            leak.path.clone(),
            leak.lines,
        )
    });
    let mut seen = HashSet::new();
    found.retain(|leak| seen.insert((leak.path.clone(), leak.quote.clone())));
    found
}

fn out_of_time(left: usize) -> Error {
    Error::new("timeout", format!("time ran out with {left} commits not searched for credentials"))
        .hint("raise hook.timeout")
}
