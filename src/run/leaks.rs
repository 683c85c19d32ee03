//! Looks for credentials in each commit of a push: one that a later commit removes is still published.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use crate::change::FileChange;
use crate::checks::{secrets_among, secrets_in};
use crate::error::{Error, Result};
use crate::finding::{Finding, Severity};
use crate::source::Repository;

/// Enough to keep every core busy, and few enough that the deadline is noticed within seconds.
const BATCH_COMMITS: usize = 8192;

/// `commits` are newest first. Each credential comes once, with the oldest commit that adds it.
/// What was found is given even if not every commit could be read.
pub fn find(
    repository: &Repository,
    commits: &[String],
    _tips: &[String],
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
    let mut found =
        oldest_of_each(found.into_inner().unwrap_or_else(PoisonError::into_inner), commits);
    let by_commit = found.chunk_by_mut(|one, other| one.commit == other.commit);
    for leaks in by_commit.take_while(|_| Instant::now() < deadline) {
        lower_moved(leaks, repository);
    }
    (found, outcome)
}

/// The scan sees no removed lines, so the few commits that would block are read again in full.
/// A credential that one only moves was published before, or is found in an earlier commit.
fn lower_moved(leaks: &mut [Finding], repository: &Repository) {
    let critical = leaks.iter().find(|leak| leak.severity == Severity::Critical);
    let Some(commit) = critical.and_then(|leak| leak.commit.clone()) else { return };
    let again = secrets_among(&repository.diff_of(&commit).unwrap_or_default());
    for leak in leaks {
        if let Some(same) = again.iter().find(|it| it.path == leak.path && it.lines == leak.lines) {
            *leak = Finding { commit: Some(commit.clone()), ..same.clone() };
        }
    }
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
