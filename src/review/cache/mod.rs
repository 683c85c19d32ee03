//! Every key of the cache, and what makes an entry stale.
//!
//! A key is made of contents: never of commit ids, messages, line numbers, the list of files or
//! the files that shared a request. What a model saw besides is kept with its answer as [`Seen`],
//! and checked against the snapshot.

pub mod conclusion;
pub mod reviews;

use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::prompt::answers::VerdictAnswer;
use super::reviewers::AssignedReviewer;
use super::{Session, Subject, prompt};
use crate::briefs::Material;
use crate::change::FileChange;
use crate::context::seen::{self, Seen};
use crate::digest::digest;
use crate::finding::Finding;
use crate::model::Client;
use crate::store::Reservation;
use crate::triage::Mode;

/// How often a run looks whether another one has finished the work that it waits for.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Clone, Serialize, Deserialize)]
pub struct CachedVerdict {
    pub answer: VerdictAnswer,
    pub seen: Vec<Seen>,
    /// The one change that it holds for, where an edit to any file could overturn it.
    pub only_for: Option<String>,
}

pub fn get<T: DeserializeOwned>(session: &Session, key: &str) -> Option<T> {
    if session.reads_cache { session.cache.get(key) } else { None }
}

/// Tells other runs that these answers are on their way, unless one of them got there first.
pub fn reserve(session: &Session, keys: &[String]) -> Reservation {
    if session.reads_cache { session.cache.reserve(keys) } else { Reservation::default() }
}

/// Waits for the runs that hold some of the keys. One may be suspended, so the wait ends while
/// half of the time is still left to ask in its place.
pub async fn wait_for_others(reservation: &Reservation, deadline: Instant) {
    let until = deadline - deadline.saturating_duration_since(Instant::now()) / 2;
    while reservation.is_held_by_others() && Instant::now() < until {
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

/// What every answer about the change depends on.
fn common_key(subject: Subject, client: &Client) -> String {
    let quick = if subject.plan.mode == Mode::Quick { "quick" } else { "" };
    digest([prompt::SYSTEM, &subject.guidance.emphasis(), &client.info().provider, quick])
}

/// All that one reviewer's result for a file depends on, but for the file's parts.
fn reviewer_key(
    subject: Subject,
    assigned: &AssignedReviewer,
    file: &FileChange,
    model: &str,
) -> String {
    let (reviewer, files) = (assigned.reviewer, std::slice::from_ref(file));
    // A plan's tasks are judged on the whole change.
    let whole = if reviewer.reads.contains(&Material::Plan) { &subject.plan.digest } else { "" };
    digest([
        &common_key(subject, assigned.client),
        &reviewer.name,
        &prompt::brief(reviewer, files),
        &subject.guidance.material(&[reviewer], files, usize::MAX),
        &subject.guidance.accepted(files),
        whole,
        model,
    ])
}

/// Of the entry that holds every result for one file.
fn file_key(path: &str) -> String {
    digest(["file", path])
}

/// One key for this very change, so that going back to it costs nothing, and one for any change
/// with the finding's part. `claim` is what the validator is told, without the line's number.
pub fn verdict_keys(
    subject: Subject,
    client: &Client,
    finding: &Finding,
    claim: &str,
    model: &str,
) -> [String; 2] {
    let plan = subject.plan;
    let part = plan.part_at(finding).map(|at| &plan.parts[at]);
    let line = finding.removed_at.or(finding.lines.map(|lines| lines.start)).unwrap_or(0);
    let offset = part.map_or(0, |part| line.wrapping_sub(part.new_lines.start));
    let for_part = digest([
        &common_key(subject, client),
        prompt::VALIDATOR,
        &finding.path,
        &part.map(|part| part.digest.clone()).unwrap_or_default(),
        &offset.to_string(),
        &part
            .map(|it| subject.guidance.accepted(std::slice::from_ref(plan.file_of(it))))
            .unwrap_or_default(),
        claim,
        model,
    ]);
    [digest([&for_part, &plan.digest]), for_part]
}

/// For each pair of keys, whether a verdict was ever given, and the verdict if it still holds.
pub fn verdicts(
    subject: Subject,
    session: &Session,
    keys: &[&[String; 2]],
) -> Vec<(bool, Option<CachedVerdict>)> {
    let latest =
        |keys: &&[String; 2]| keys.iter().find_map(|key| get::<CachedVerdict>(session, key));
    let found: Vec<Option<CachedVerdict>> = keys.iter().map(latest).collect();
    let seen: Vec<&Seen> = found.iter().flatten().flat_map(|verdict| &verdict.seen).collect();
    let mut holds = seen::still_hold(&*subject.change.snapshot, &seen).into_iter();
    let check = |verdict: Option<CachedVerdict>| {
        let Some(verdict) = verdict else { return (false, None) };
        let stale = holds.by_ref().take(verdict.seen.len()).filter(|holds| !holds).count();
        let applies = verdict.only_for.as_ref().is_none_or(|change| *change == subject.plan.digest);
        (true, (stale == 0 && applies).then_some(verdict))
    };
    found.into_iter().map(check).collect()
}

/// Made only of what the coordinator cannot change, so that a rerun finds its answer.
pub fn summary_key(
    client: &Client,
    model: &str,
    instructions: &str,
    findings: &[Finding],
) -> String {
    let mut identities: Vec<String> =
        findings.iter().map(|one| digest([&one.id, &one.title, &one.problem])).collect();
    identities.sort_unstable();
    digest([instructions, &client.info().provider, model, &identities.concat()])
}

/// For a question in `walk`.
pub fn question_key(client: &Client, texts: [&str; 3]) -> String {
    digest([&client.info().provider, &client.info().model, &digest(texts)])
}

/// The change, and all that could have its findings judged otherwise.
fn conclusion_key(subject: Subject, client: &Client) -> String {
    let (settings, info) = (subject.guidance.settings, client.info());
    let models = settings.models.iter().flat_map(|(role, model)| [role, model]);
    digest([
        &common_key(subject, client),
        prompt::VALIDATOR,
        prompt::COORDINATOR,
        &subject.plan.digest,
        &digest(models.chain([&info.model, &info.top_model])),
        &digest(subject.guidance.rules.iter().map(|rule| rule.text())),
        &settings.min_confidence.to_string(),
    ])
}
