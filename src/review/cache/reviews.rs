//! Reviewers' results, kept for each part of a file's change. All of a file's share one entry.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::{file_key, get, reviewer_key};
use crate::context::seen::{self, Seen};
use crate::digest::digest;
use crate::review::prompt::answers::{Claim, TaskClaim};
use crate::review::reviewers::{AssignedReviewer, Assignment, PartReview};
use crate::review::{Session, Subject};

/// Enough for the commits of a long branch, and few enough to read at every push.
const MAX_REVIEWS_OF_FILE: usize = 96;

/// What one conversation made of one file.
#[derive(Serialize, Deserialize)]
struct FileReview {
    /// Digests. The other fields name a part by its position here.
    parts: Vec<String>,
    /// By the reviewer's key.
    reviewers: BTreeMap<String, Vec<usize>>,
    claims: Vec<CachedClaim>,
    tasks: Vec<TaskClaim>,
    /// What the model saw besides, each with the parts that depend on it.
    seen: Vec<(Seen, Vec<usize>)>,
    was_alone: bool,
}

#[derive(Serialize, Deserialize)]
struct CachedClaim {
    reviewer: String,
    part: usize,
    /// Where the part began then, to move the claim's line along with it.
    first_line: usize,
    claim: Claim,
}

/// The keys of a wave's reviewers for the kept files, under the models that they ask for.
pub struct ReviewerKeys(HashMap<(usize, usize), String>);

impl ReviewerKeys {
    pub fn new(
        subject: Subject,
        reviewers: &[AssignedReviewer],
        assignments: &[Assignment],
    ) -> Self {
        let mut keys = HashMap::new();
        for assignment in assignments {
            let (reviewer, part) =
                (&reviewers[assignment.reviewer], &subject.plan.parts[assignment.part]);
            keys.entry((assignment.reviewer, part.file)).or_insert_with(|| {
                reviewer_key(subject, reviewer, subject.plan.file_of(part), reviewer.model)
            });
        }
        Self(keys)
    }

    /// Names one piece of work among all runs.
    pub fn of(&self, subject: Subject, assignment: Assignment) -> String {
        let part = &subject.plan.parts[assignment.part];
        digest([
            &self.0[&(assignment.reviewer, part.file)],
            &subject.plan.file_of(part).path,
            &part.digest,
        ])
    }
}

/// Those of `wanted` that the cache answers, and the rest.
pub fn recall(
    subject: Subject,
    session: &Session,
    reviewers: &[AssignedReviewer],
    keys: &ReviewerKeys,
    wanted: Vec<Assignment>,
) -> (Vec<PartReview>, Vec<Assignment>) {
    let plan = subject.plan;
    let files: BTreeSet<usize> = wanted.iter().map(|it| plan.parts[it.part].file).collect();
    let entry = |file: usize| Some((file, get(session, &file_key(&plan.files.kept[file].path))?));
    let entries: BTreeMap<usize, Vec<FileReview>> = files.into_iter().filter_map(entry).collect();
    let current = current_parts(subject, &entries);
    let (mut hits, mut misses) = (Vec::new(), Vec::new());
    for assignment in wanted {
        let (part, reviewer) = (&plan.parts[assignment.part], &reviewers[assignment.reviewer]);
        let candidates =
            current.get(&(part.file, part.digest.as_str())).map_or(&[][..], Vec::as_slice);
        let by = |key: &String| {
            let has_read = |(review, at): &&(&FileReview, usize)| {
                review.reviewers.get(key).is_some_and(|parts| parts.binary_search(at).is_ok())
            };
            let (review, at) = candidates.iter().find(has_read)?;
            Some(review.result(key, *at, assignment, part.new_lines.start))
        };
        let by_fallback = || {
            let model = reviewer.client.info().fallback_model.as_ref()?;
            candidates.first()?;
            by(&reviewer_key(subject, reviewer, plan.file_of(part), model))
        };
        match by(&keys.0[&(assignment.reviewer, part.file)]).or_else(by_fallback) {
            Some(hit) => hits.push(hit),
            None => misses.push(assignment),
        }
    }
    (hits, misses)
}

type ReviewsOfPart<'e> = HashMap<(usize, &'e str), Vec<(&'e FileReview, usize)>>;

/// For each part of the plan, the reviews of it whose surroundings still read as they did.
fn current_parts<'e>(
    subject: Subject,
    entries: &'e BTreeMap<usize, Vec<FileReview>>,
) -> ReviewsOfPart<'e> {
    let planned: BTreeSet<(usize, &str)> =
        subject.plan.parts.iter().map(|part| (part.file, part.digest.as_str())).collect();
    let reviews =
        entries.iter().flat_map(|(&file, reviews)| reviews.iter().map(move |it| (file, it)));
    let is_planned = |(file, review): &(usize, &FileReview)| {
        review.parts.iter().any(|digest| planned.contains(&(*file, digest.as_str())))
    };
    let reviews: Vec<_> = reviews.filter(is_planned).collect();
    let seen: Vec<&Seen> =
        reviews.iter().flat_map(|(_, it)| &it.seen).map(|(seen, _)| seen).collect();
    let mut holds = seen::still_hold(&*subject.change.snapshot, &seen).into_iter();
    let mut current = ReviewsOfPart::new();
    for (file, review) in reviews {
        let changed = review.seen.iter().zip(holds.by_ref()).filter(|(_, holds)| !holds);
        let stale: BTreeSet<usize> =
            changed.flat_map(|((_, parts), _)| parts.iter().copied()).collect();
        for (at, digest) in review.parts.iter().enumerate().filter(|(at, _)| !stale.contains(at)) {
            current.entry((file, digest)).or_default().push((review, at));
        }
    }
    current
}

impl FileReview {
    fn result(
        &self,
        key: &str,
        at: usize,
        assignment: Assignment,
        first_line: usize,
    ) -> PartReview {
        let moved = |cached: &CachedClaim| Claim {
            line: cached.claim.line.saturating_add(first_line).saturating_sub(cached.first_line),
            ..cached.claim.clone()
        };
        let own = self.claims.iter().filter(|it| it.part == at && it.reviewer == key);
        PartReview {
            claims: own.map(moved).collect(),
            tasks: if at == 0 { self.tasks.clone() } else { Vec::new() },
            was_alone: self.was_alone,
            is_cached: true,
            ..PartReview::empty(assignment)
        }
    }
}

/// Keeps what one conversation with `model` finished. `seen` names the parts that depend on each.
pub fn keep(
    subject: Subject,
    session: &Session,
    reviewers: &[AssignedReviewer],
    model: &str,
    results: &[PartReview],
    seen: &[(Seen, Vec<usize>)],
) {
    let plan = subject.plan;
    let mut by_file: BTreeMap<usize, Vec<&PartReview>> = BTreeMap::new();
    for result in results.iter().filter(|result| result.failure.is_none()) {
        by_file.entry(plan.parts[result.assignment.part].file).or_default().push(result);
    }
    for (file, mut results) in by_file {
        let file = &plan.files.kept[file];
        results.sort_by_key(|it| (it.assignment.reviewer, it.assignment.part));
        let parts =
            Vec::from_iter(BTreeSet::from_iter(results.iter().map(|it| it.assignment.part)));
        let position = |part: &usize| parts.binary_search(part).ok();
        let dependents = |(seen, all): &(Seen, Vec<usize>)| {
            let own: Vec<usize> = all.iter().filter_map(position).collect();
            (!own.is_empty()).then(|| (seen.clone(), own))
        };
        let mut review = FileReview {
            parts: parts.iter().map(|&at| plan.parts[at].digest.clone()).collect(),
            reviewers: BTreeMap::new(),
            claims: Vec::new(),
            tasks: results.iter().flat_map(|it| it.tasks.clone()).collect(),
            seen: seen.iter().filter_map(dependents).collect(),
            was_alone: results[0].was_alone,
        };
        for own in results.chunk_by(|a, b| a.assignment.reviewer == b.assignment.reviewer) {
            let key = reviewer_key(subject, &reviewers[own[0].assignment.reviewer], file, model);
            for result in own {
                let part = position(&result.assignment.part).unwrap_or(0);
                let first_line = plan.parts[result.assignment.part].new_lines.start;
                let cached = |claim: &Claim| CachedClaim {
                    reviewer: key.clone(),
                    part,
                    first_line,
                    claim: claim.clone(),
                };
                review.claims.extend(result.claims.iter().map(cached));
                review.reviewers.entry(key.clone()).or_default().push(part);
            }
        }
        session.cache.update(&file_key(&file.path), |reviews: &mut Vec<FileReview>| {
            reviews.insert(0, review);
            reviews.truncate(MAX_REVIEWS_OF_FILE);
        });
    }
}

/// A digest of all that a reviewer is to read, and under which instructions.
pub fn workload(subject: Subject, reviewer: &AssignedReviewer) -> String {
    let files =
        subject.plan.files.kept.iter().filter(|file| subject.plan.gives(reviewer.reviewer, file));
    digest(files.map(|file| reviewer_key(subject, reviewer, file, reviewer.model)))
}
