//! Works out which reviewers still have to read which files, and groups that into requests.

use std::collections::HashMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::answers::{Claim, TaskClaim};
use super::{Review, prompt};
use crate::briefs::{Material, Reviewer, brief_for};
use crate::change::{FileChange, FileClass};
use crate::context::lookup::Lookup;
use crate::context::related::{self, Snippet, Wanted};
use crate::context::seen::{self, Seen};
use crate::digest::digest;
use crate::model::Client;
use crate::triage::{Chunk, GENERALIST, Mode, diff_bytes};

/// A reviewer and the model that plays it.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub reviewer: &'a Reviewer,
    pub client: &'a Client,
    /// Another vendor's program. It sees the diff alone, and the review is complete without it.
    pub is_second_opinion: bool,
    /// It gets the change in as few requests as fit, and not chunk by chunk.
    pub sees_whole: bool,
}

/// One reviewer's result for one file, as the cache keeps it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Entry {
    pub claims: Vec<Claim>,
    pub tasks: Vec<TaskClaim>,
    pub lookups: Vec<Lookup>,
    pub seen: Vec<Seen>,
    /// Its request carried other briefs too.
    pub combined: bool,
}

pub struct Hit<'a> {
    pub reader: Reader<'a>,
    pub path: String,
    pub entry: Entry,
}

/// One conversation with a model. Its readers share a client and a model.
#[derive(Clone)]
pub struct Job<'a> {
    pub readers: Vec<Reader<'a>>,
    pub files: Rc<[FileChange]>,
    pub snippets: Rc<[Snippet]>,
    /// Another job starts with the same text.
    pub shares_prefix: bool,
}

/// A reader, and a file that it is to read by the indices of its chunk and of the file there.
#[derive(Clone, Copy)]
struct Assignment<'a> {
    reader: Reader<'a>,
    chunk: usize,
    file: usize,
}

impl<'a> Review<'a> {
    /// What the cache already answers, and the jobs for the rest, most important first.
    pub(super) fn assign(&self, readers: &[Reader<'a>]) -> (Vec<Hit<'a>>, Vec<Job<'a>>) {
        let (hits, misses, overview) = self.sort_by_cache(readers);
        let chunks: Vec<&Chunk> = self.plan.chunks.iter().chain(&overview).collect();
        let jobs = self.group(&misses, &chunks, !hits.is_empty());
        (hits, jobs)
    }

    /// `None` unless the cache answers everything.
    pub(super) fn hits_only(&self, readers: &[Reader<'a>]) -> Option<Vec<Hit<'a>>> {
        let (hits, misses, _) = self.sort_by_cache(readers);
        misses.is_empty().then_some(hits)
    }

    /// Hits, misses, and the chunks of those who see the change whole, which count on from the
    /// plan's.
    fn sort_by_cache(
        &self,
        readers: &[Reader<'a>],
    ) -> (Vec<Hit<'a>>, Vec<Assignment<'a>>, Vec<Chunk>) {
        let sees_whole = readers.iter().any(|reader| reader.sees_whole);
        let overview = if sees_whole { self.plan.overview() } else { Vec::new() };
        let chunks: Vec<&Chunk> = self.plan.chunks.iter().chain(&overview).collect();
        let mut assignments = Vec::new();
        for &reader in readers {
            let is_own =
                |&(at, _): &(usize, _)| (at >= self.plan.chunks.len()) == reader.sees_whole;
            for (chunk, Chunk { files }) in chunks.iter().copied().enumerate().filter(is_own) {
                let own =
                    (0..files.len()).filter(|&file| self.plan.gives(reader.reviewer, &files[file]));
                assignments.extend(own.map(|file| Assignment { reader, chunk, file }));
            }
        }
        let file_of = |one: &Assignment| &chunks[one.chunk].files[one.file];
        let entries = self.recall_entries(assignments.iter().map(|one| (one.reader, file_of(one))));
        let (mut hits, mut misses) = (Vec::new(), Vec::new());
        for (one, entry) in assignments.into_iter().zip(entries) {
            match entry {
                Some(entry) => {
                    hits.push(Hit { reader: one.reader, path: file_of(&one).path.clone(), entry })
                }
                None => misses.push(one),
            }
        }
        (hits, misses, overview)
    }

    /// Entries whose context and look-ups still read as they did.
    fn recall_entries<'f>(
        &self,
        wanted: impl Iterator<Item = (Reader<'a>, &'f FileChange)>,
    ) -> Vec<Option<Entry>> {
        let recall = |(reader, file): (Reader<'a>, &FileChange)| {
            let fallback = reader.client.info().fallback_model.as_deref();
            let mut models = [self.model_of(reader)].into_iter().chain(fallback);
            models.find_map(|model| self.recalled::<Entry>(&self.entry_key(reader, file, model)))
        };
        let mut entries: Vec<Option<Entry>> = wanted.map(recall).collect();
        self.forget_stale(&mut entries, |entry| &entry.seen);
        entries
    }

    pub(super) fn forget_stale<T>(
        &self,
        entries: &mut [Option<T>],
        seen_by: impl Fn(&T) -> &[Seen],
    ) {
        let seen: Vec<&Seen> = entries.iter().flatten().flat_map(&seen_by).collect();
        let mut holds = seen::still_hold(&*self.change.snapshot, &seen).into_iter();
        for entry in entries {
            let count = entry.as_ref().map_or(0, |entry| seen_by(entry).len());
            if holds.by_ref().take(count).filter(|holds| !holds).count() > 0 {
                *entry = None;
            }
        }
    }

    /// Never commit ids, messages, the file list or the files that shared the request.
    pub(super) fn entry_key(&self, reader: Reader, file: &FileChange, model: &str) -> String {
        let one = std::slice::from_ref(file);
        let part = (file.lines().next().map(|line| (line.old, line.new)), file.lines().count());
        // A plan's tasks are judged on the whole change.
        let judges_plan = reader.reviewer.reads.contains(&Material::Plan);
        digest([
            prompt::REVIEWER,
            self.fingerprint.of_file(&file.path),
            &format!("{part:?} {}", self.allows_lookups()),
            if judges_plan { self.fingerprint.whole() } else { "" },
            &self.brief_of(reader.reviewer, one).brief,
            &self.guidance.material(&[reader.reviewer], one, usize::MAX),
            &self.guidance.accepted(one),
            &self.guidance.emphasis(),
            &reader.client.info().provider,
            model,
        ])
    }

    /// The generalist has other briefs for tests, and for data and prose. `files` are alike.
    pub(super) fn brief_of(&self, reviewer: &Reviewer, files: &[FileChange]) -> Reviewer {
        let first = files.first().filter(|_| reviewer.name == GENERALIST);
        let other = first.and_then(|file| brief_for(FileClass::of(&file.path)));
        Reviewer { brief: other.unwrap_or(&reviewer.brief).to_owned(), ..reviewer.clone() }
    }

    pub(super) fn model_of(&self, reader: Reader<'a>) -> &'a str {
        self.guidance
            .settings
            .models
            .get(&reader.reviewer.name)
            .unwrap_or(&reader.client.info().model)
    }

    fn group(
        &self,
        misses: &[Assignment<'a>],
        chunks: &[&Chunk],
        is_follow_up: bool,
    ) -> Vec<Job<'a>> {
        let same_request = |a: &Assignment, b: &Assignment| {
            a.chunk == b.chunk && std::ptr::eq(a.reader.reviewer, b.reader.reviewer)
        };
        let mut file_sets: HashMap<(usize, Vec<usize>), Rc<[FileChange]>> = HashMap::new();
        let mut jobs: Vec<Job> = Vec::new();
        for request in misses.chunk_by(same_request) {
            let Assignment { reader, chunk, .. } = request[0];
            let indices = request.iter().map(|one| one.file).collect();
            let files = file_sets.entry((chunk, indices)).or_insert_with(|| {
                request.iter().map(|one| chunks[chunk].files[one.file].clone()).collect()
            });
            let can_join = |job: &&mut Job<'a>| {
                Rc::ptr_eq(&job.files, files)
                    && [reader, job.readers[0]]
                        .iter()
                        .all(|one| self.combines(*one, files, is_follow_up))
                    && self.model_of(job.readers[0]) == self.model_of(reader)
            };
            match jobs.iter_mut().find(can_join) {
                Some(job) => job.readers.push(reader),
                None => jobs.push(Job {
                    readers: vec![reader],
                    files: files.clone(),
                    snippets: Rc::default(),
                    shares_prefix: false,
                }),
            }
        }
        self.add_context(&mut jobs);
        jobs
    }

    /// Besides for a server that prefers it, briefs share a request when a follow-up's diff is
    /// shorter than the instructions that each request would repeat.
    fn combines(&self, reader: Reader, files: &[FileChange], is_follow_up: bool) -> bool {
        let is_small_follow_up = is_follow_up
            && self.plan.mode == Mode::Standard
            && self.guidance.settings.combine.is_none()
            && files.iter().map(diff_bytes).sum::<usize>() < prompt::REVIEWER.len();
        !reader.sees_whole && (reader.client.info().combine || is_small_follow_up)
    }

    /// Gathers once for each set of files, so that its jobs have the same prefix.
    fn add_context(&self, jobs: &mut [Job]) {
        let mut sets: Vec<(Rc<[FileChange]>, Vec<&mut Job>)> = Vec::new();
        for job in jobs.iter_mut().filter(|job| job.readers[0].needs_related_code()) {
            match sets.iter_mut().find(|(files, _)| Rc::ptr_eq(files, &job.files)) {
                Some((_, jobs)) => jobs.push(job),
                None => sets.push((job.files.clone(), vec![job])),
            }
        }
        let gathered = self.gather(sets.iter().map(|(files, _)| &**files));
        for ((_, jobs), snippets) in sets.into_iter().zip(gathered) {
            let (snippets, shares_prefix) = (Rc::<[Snippet]>::from(snippets), jobs.len() > 1);
            for job in jobs {
                (job.snippets, job.shares_prefix) = (snippets.clone(), shares_prefix);
            }
        }
    }

    pub(super) fn gather<'f>(
        &self,
        sets: impl Iterator<Item = &'f [FileChange]>,
    ) -> Vec<Vec<Snippet>> {
        let budget = |files| related::default_budget(files).min(self.plan.room.context);
        let wanted: Vec<_> =
            sets.map(|files| Wanted { files, budget_bytes: budget(files) }).collect();
        if wanted.is_empty() {
            Vec::new()
        } else {
            related::gather(self.change, &wanted, self.deadline)
        }
    }
}

impl Reader<'_> {
    /// In a request of its own, related code is paid for in full, and written rules seldom need it.
    fn needs_related_code(&self) -> bool {
        !self.sees_whole || self.reviewer.is_only_for(Material::Plan)
    }
}
