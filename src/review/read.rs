//! Has reviewers read their files, and caches each result as it arrives.

use std::rc::Rc;
use std::time::Instant;

use futures_util::future::join_all;

use super::answers::{Claim, ReviewAnswer};
use super::ground::{ground, named_file};
use super::jobs::{Entry, Hit, Job, Reader};
use super::rounds::Concluded;
use super::{Event, Review, Stage, prompt, schema};
use crate::briefs::{Material, Reviewer};
use crate::change::FileChange;
use crate::context::related::Snippet;
use crate::context::seen::Seen;
use crate::finding::Severity;
use crate::model::{Failure, FailureKind, Request, Role};
use crate::privacy::Outgoing;
use crate::triage::halve;

/// Each level doubles the requests, and a model that always overruns is not helped by more.
const MAX_HALVINGS: usize = 3;

/// What one reviewer made of one file, or of its part of a large one.
pub struct Reading<'a> {
    pub reader: Reader<'a>,
    pub path: String,
    pub result: Result<Entry, Failure>,
    pub cached: bool,
}

impl<'a> From<Hit<'a>> for Reading<'a> {
    fn from(hit: Hit<'a>) -> Self {
        Self { reader: hit.reader, path: hit.path, result: Ok(hit.entry), cached: true }
    }
}

/// A job's result for one file: the model that answered, and an entry for all the job's readers.
type FileResult = Result<(String, Entry), Failure>;

/// When a wave must end, and what the one before it found.
#[derive(Clone, Copy)]
pub struct Wave<'w> {
    pub deadline: Instant,
    pub earlier_findings: &'w str,
}

impl<'a> Review<'a> {
    pub(super) async fn read(&self, readers: &[Reader<'a>], wave: Wave<'_>) -> Vec<Reading<'a>> {
        let (hits, jobs) = self.assign(readers);
        let done = join_all(jobs.iter().map(|job| self.run_job(job, wave))).await;
        hits.into_iter().map(Reading::from).chain(done.into_iter().flatten()).collect()
    }

    pub(super) fn read_from_cache(&self, readers: &[Reader<'a>]) -> Option<Vec<Reading<'a>>> {
        Some(self.hits_only(readers)?.into_iter().map(Reading::from).collect())
    }

    async fn run_job(&self, job: &Job<'a>, wave: Wave<'_>) -> Vec<Reading<'a>> {
        let paths: Vec<&str> = job.files.iter().map(|file| file.path.as_str()).collect();
        let stage = Stage::Reviewing;
        self.progress.event(Event::Queued { stage, paths: &paths });
        let results = self.read_or_halve(job, wave, MAX_HALVINGS).await;
        let failed = results.iter().any(Result::is_err);
        self.progress.event(Event::Ended { stage, paths: &paths, failed });

        let mut readings = Vec::new();
        for (file, result) in job.files.iter().zip(results) {
            for (position, &reader) in job.readers.iter().enumerate() {
                let result = result.clone().map(|(model, mut entry)| {
                    entry.claims.retain(|claim| job.author_of(claim) == position);
                    self.cache.put(&self.entry_key(reader, file, &model), &entry);
                    entry
                });
                readings.push(Reading { reader, path: file.path.clone(), result, cached: false });
            }
        }
        readings
    }

    /// One result for each of the job's files.
    async fn read_or_halve(
        &self,
        job: &Job<'a>,
        wave: Wave<'_>,
        halvings: usize,
    ) -> Vec<FileResult> {
        let failure = match self.converse(job, wave).await {
            Ok(concluded) => return job.file_results(concluded),
            Err(failure) => failure,
        };
        self.progress.event(Event::Detail(&format!("{}: {}", job.name(), failure.message)));
        let is_too_large = matches!(failure.kind, FailureKind::Overflow | FailureKind::CutOff);
        if !is_too_large || halvings == 0 {
            return vec![Err(failure); job.files.len()];
        }
        let Some(halves) = halve(&job.files) else {
            // Only the related code is left to give way.
            if failure.kind == FailureKind::Overflow && !job.snippets.is_empty() {
                let bare = Job { snippets: Rc::default(), ..job.clone() };
                return Box::pin(self.read_or_halve(&bare, wave, 0)).await;
            }
            return vec![Err(failure); job.files.len()];
        };
        let halves = halves.map(|files| job.narrowed(files));
        let results =
            join_all(halves.iter().map(|half| self.read_or_halve(half, wave, halvings - 1)));
        let results = Box::pin(results).await.into_iter().flatten();
        match &*job.files {
            [_] => results.reduce(rejoin).into_iter().collect(),
            _ => results.collect(),
        }
    }

    async fn converse(
        &self,
        job: &Job<'a>,
        wave: Wave<'_>,
    ) -> Result<Concluded<ReviewAnswer>, Failure> {
        let Reader { client, is_second_opinion, .. } = job.readers[0];
        let request = self.request(job, wave);
        let allows_lookups = self.allows_lookups() && !is_second_opinion;
        let mut concluded: Concluded<ReviewAnswer> =
            self.inquire(client, request.clone(), &[], allows_lookups).await?;
        let lost: Vec<Claim> = concluded
            .answer
            .findings
            .extract_if(.., |claim| self.is_lost_critical(claim))
            .collect();
        if !lost.is_empty() {
            let tail = request.tail.followed_by(&requote_request(&lost));
            let again: Concluded<ReviewAnswer> =
                self.inquire(client, Request { tail, ..request }, &[], false).await?;
            let mut requoted = again.answer.findings;
            requoted.retain(|claim| {
                claim.severity == Severity::Critical && !self.is_lost_critical(claim)
            });
            // Those that stay lost are kept, to be counted as ungrounded.
            let still_lost = lost.into_iter().skip(requoted.len());
            concluded.answer.findings.extend(still_lost.chain(requoted));
        }
        Ok(concluded)
    }

    fn is_lost_critical(&self, claim: &Claim) -> bool {
        claim.severity == Severity::Critical
            && ground(claim, &self.plan.files.kept, self.guidance).is_none()
    }

    pub(super) fn request(&self, job: &Job<'a>, wave: Wave) -> Request {
        let first = job.readers[0];
        let briefs: Vec<Reviewer> =
            job.readers.iter().map(|reader| self.brief_of(reader.reviewer, &job.files)).collect();
        let reviewers: Vec<&Reviewer> = briefs.iter().collect();
        let diff = prompt::diffs("The diff to review", &job.files);
        let shared = if first.is_second_opinion {
            prompt::bare_overview(self.change, self.plan) + &diff
        } else {
            let related = prompt::related_code(&job.snippets.iter().collect::<Vec<_>>());
            [self.opening(), &self.guidance.accepted(&job.files), &diff, &related].concat()
        };
        let mut tail = self.guidance.material(&reviewers, &job.files, self.plan.room.material);
        if reviewers.iter().any(|reviewer| reviewer.after_others) {
            tail += &prompt::section("Found already, so do not repeat", wave.earlier_findings);
        }
        tail += &prompt::briefs(&reviewers);
        let names: Vec<&str> = reviewers.iter().map(|reviewer| reviewer.name.as_str()).collect();
        let judges_tasks = reviewers.iter().any(|reviewer| reviewer.is_only_for(Material::Plan));
        Request {
            schema_name: "review",
            schema: schema::review(&names, judges_tasks),
            role: Role::Generalist,
            system: Outgoing::new(prompt::REVIEWER),
            shared: Outgoing::new(&shared),
            tail: Outgoing::new(&tail),
            prefix_reused: job.shares_prefix,
            model: self.model_of(first).to_owned(),
            importance: first.reviewer.importance,
            deadline: wave.deadline,
        }
    }
}

impl Job<'_> {
    pub fn name(&self) -> String {
        let reviewers: Vec<&str> =
            self.readers.iter().map(|one| one.reviewer.name.as_str()).collect();
        let paths: Vec<&str> = self.files.iter().map(|file| file.path.as_str()).collect();
        format!("{} on {}", reviewers.join(", "), paths.join(", "))
    }

    fn author_of(&self, claim: &Claim) -> usize {
        let is_named = |reader: &Reader| claim.reviewer.as_ref() == Some(&reader.reviewer.name);
        self.readers.iter().position(is_named).unwrap_or(0)
    }

    fn narrowed(&self, files: Vec<FileChange>) -> Self {
        let serves =
            |snippet: &&Snippet| files.iter().any(|file| snippet.serves.contains(&file.path));
        let snippets = self.snippets.iter().filter(serves).cloned().collect();
        Self { readers: self.readers.clone(), files: files.into(), snippets, shares_prefix: false }
    }

    /// Shares an answer out among the files. What names none of them goes with the first.
    fn file_results(&self, concluded: Concluded<ReviewAnswer>) -> Vec<FileResult> {
        let entry_for = |file: &FileChange| {
            let snippets =
                self.snippets.iter().filter(|snippet| snippet.serves.contains(&file.path));
            Entry {
                seen: snippets
                    .map(Seen::of_snippet)
                    .chain(concluded.seen.iter().cloned())
                    .collect(),
                lookups: concluded.lookups.clone(),
                combined: self.readers.len() > 1,
                ..Entry::default()
            }
        };
        let mut entries: Vec<Entry> = self.files.iter().map(entry_for).collect();
        entries[0].tasks = concluded.answer.tasks;
        for claim in concluded.answer.findings {
            let named = named_file(&claim.path, self.files.iter());
            let position =
                self.files.iter().position(|file| named.is_some_and(|one| one.path == file.path));
            entries[position.unwrap_or(0)].claims.push(claim);
        }
        entries.into_iter().map(|entry| Ok((concluded.model.clone(), entry))).collect()
    }
}

/// The result for a file from the results for its halves.
fn rejoin(first: FileResult, second: FileResult) -> FileResult {
    let ((model, mut entry), (_, other)) = (first?, second?);
    entry.claims.extend(other.claims);
    entry.tasks.extend(other.tasks);
    entry.seen.extend(other.seen);
    Ok((model, entry))
}

fn requote_request(lost: &[Claim]) -> String {
    let describe = |claim: &Claim| {
        let rule = claim.rule.as_deref().unwrap_or("none");
        format!(
            "{}: {}\n{}\nRule: {rule}\nQuote:\n{}\n",
            claim.path, claim.title, claim.problem, claim.quote
        )
    };
    let claims = lost.iter().map(describe).collect::<Vec<_>>().join("\n");
    prompt::section("Your critical findings whose quote or rule was not found", &claims)
        + "Report only these again, each with a path and a quote copied exactly from the diff, \
           and with no rule unless you were given it. Leave out any whose code is not there.\n"
}
