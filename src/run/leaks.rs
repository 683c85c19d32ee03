//! Looks for credentials in each commit of a push: one that a later commit removes is still published.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use crate::change::FileChange;
use crate::checks::{self, COMMIT_MESSAGE, Leak, TAG_MESSAGE};
use crate::error::{Error, Result};
use crate::finding::{Finding, Severity};
use crate::source::Repository;

/// Enough to keep every core busy, and few enough that the deadline is noticed within seconds.
const BATCH_COMMITS: usize = 8192;

/// What the commits and tags hold.
#[derive(Default)]
struct Searched {
    leaks: Vec<Leak>,
    /// Each file in which a commit allows a credential, with that commit.
    allowing: BTreeMap<String, String>,
}

/// What a push would publish.
pub struct Unpublished<'a> {
    /// Newest first.
    pub commits: &'a [String],
    /// The pushed objects.
    pub tips: &'a [String],
    /// The caller checks the very lines that the commits add, which leaves their messages.
    pub only_messages: bool,
}

/// Each credential comes once, with the oldest commit that adds it. What was found is given even
/// if not every commit could be read.
pub fn find(
    repository: &Repository,
    Unpublished { commits, tips, only_messages }: Unpublished,
    deadline: Instant,
) -> (Vec<Finding>, Result<()>) {
    let searched = Mutex::new(Searched::default());
    let lock = || searched.lock().unwrap_or_else(PoisonError::into_inner);
    let keep = |object: &str, leaks: Vec<Leak>| {
        for mut leak in leaks {
            leak.finding.commit = Some(object.to_owned());
            lock().leaks.push(leak);
        }
    };
    let visit_file = |commit: &str, file: &FileChange| {
        keep(commit, checks::leaks_in(file));
        if checks::has_allowed_credential(file) {
            lock().allowing.insert(file.path.clone(), commit.to_owned());
        }
    };
    let visit_message = |commit: &str, message: &str| {
        keep(commit, checks::leaks_in_message(COMMIT_MESSAGE, message))
    };
    for tip in tips {
        for message in repository.tag_messages(tip) {
            keep(tip, checks::leaks_in_message(TAG_MESSAGE, &message));
        }
    }
    let mut outcome = Ok(());
    for (number, batch) in commits.chunks(BATCH_COMMITS).enumerate() {
        if number > 0 && Instant::now() >= deadline {
            outcome = Err(out_of_time(commits.len() - number * BATCH_COMMITS));
            break;
        }
        repository.scan_messages(batch, &visit_message);
        if !only_messages {
            outcome = outcome.and(repository.scan_commits(batch, &visit_file));
        }
    }

    let searched = std::mem::take(&mut *lock());
    let mut found = oldest_of_each(not_allowed(searched, tips, repository, deadline), commits);
    let by_commit = found.chunk_by_mut(|one, other| one.commit == other.commit);
    for leaks in by_commit.take_while(|_| Instant::now() < deadline) {
        lower_moved(leaks, repository);
    }
    (found, outcome)
}

/// An allow mark that a later commit adds counts for the earlier ones, if it is still there at a tip.
fn not_allowed(
    searched: Searched,
    tips: &[String],
    repository: &Repository,
    deadline: Instant,
) -> Vec<Finding> {
    let Searched { mut leaks, allowing } = searched;
    for (path, commit) in &allowing {
        for tip in tips {
            if leaks.is_empty() || Instant::now() >= deadline {
                break;
            }
            let text = repository.later_text(commit, path, tip).unwrap_or_default();
            let allowed = checks::allowed_credentials(&text);
            leaks.retain(|leak| !leak.is_among(&allowed));
        }
    }
    leaks.into_iter().map(|leak| leak.finding).collect()
}

/// The scan sees no removed lines, so the few commits that would block are read again in full.
/// A credential that one only moves was published before, or is found in an earlier commit.
fn lower_moved(leaks: &mut [Finding], repository: &Repository) {
    let critical = leaks.iter().find(|leak| leak.severity == Severity::Critical);
    let Some(commit) = critical.and_then(|leak| leak.commit.clone()) else { return };
    let again = checks::secrets_among(&repository.diff_of(&commit).unwrap_or_default());
    for leak in leaks {
        let is_same = |it: &&Finding| {
            it.path == leak.path && it.lines == leak.lines && it.title == leak.title
        };
        if let Some(same) = again.iter().find(is_same) {
            *leak = Finding { commit: Some(commit.clone()), ..same.clone() };
        }
    }
}

/// The oldest commit's findings come first, and those of tags last.
fn oldest_of_each(mut found: Vec<Finding>, commits: &[String]) -> Vec<Finding> {
    let order: HashMap<&str, usize> = commits.iter().rev().map(String::as_str).zip(0..).collect();
    found.sort_by_cached_key(|leak| {
        (
            leak.commit.as_deref().and_then(|id| order.get(id).copied()).unwrap_or(usize::MAX),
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
