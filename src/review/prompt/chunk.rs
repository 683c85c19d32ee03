//! The text that all reviewers and validators of a chunk share.

use std::collections::BTreeSet;
use std::time::Instant;

use super::{bare_overview, diffs, overview, section};
use crate::change::{FileChange, file_name};
use crate::context::lookup::Lookup;
use crate::context::related::{self, Snippet, Wanted};
use crate::context::seen::Seen;
use crate::model::FailureKind;
use crate::privacy::Outgoing;
use crate::review::Subject;
use crate::triage::chunk::Chunk;

pub struct ChunkPrompt {
    pub parts: Chunk,
    /// Each with only the chunk's parts.
    pub files: Vec<FileChange>,
    snippets: Vec<Snippet>,
    /// What comes before the diff.
    opening: String,
    pub text: Outgoing,
}

impl ChunkPrompt {
    /// Gathers for all chunks at once, which takes one pass over the repository.
    pub fn with_related_code(subject: Subject, chunks: Vec<Chunk>, deadline: Instant) -> Vec<Self> {
        if chunks.is_empty() {
            return Vec::new();
        }
        let (plan, guidance) = (subject.plan, subject.guidance);
        let read_closely = |chunk: &Chunk| {
            let mut files = plan.view(chunk);
            files.retain(|file| !plan.files.is_light(&file.path));
            files
        };
        let views: Vec<Vec<FileChange>> = chunks.iter().map(read_closely).collect();
        let budget = |files| related::default_budget(files).min(plan.budget.context);
        let wanted: Vec<Wanted> =
            views.iter().map(|files| Wanted { files, budget_bytes: budget(files) }).collect();
        let gathered = related::gather(subject.change, &wanted, deadline);
        let overview = format!("{}\n\n{}", guidance.emphasis(), overview(subject.change, plan));
        let prompt = |(chunk, snippets): (Chunk, Vec<Snippet>)| {
            let files = plan.view(&chunk);
            let opening = overview.clone() + &guidance.accepted(&files);
            Self::new(chunk, files, snippets, opening)
        };
        chunks.into_iter().zip(gathered).map(prompt).collect()
    }

    /// A second opinion gets the diff, the list of files and the commit subjects.
    pub fn for_other_vendor(subject: Subject, chunk: Chunk) -> Self {
        let files = subject.plan.view(&chunk);
        Self::new(chunk, files, Vec::new(), bare_overview(subject.change, subject.plan))
    }

    fn new(parts: Chunk, files: Vec<FileChange>, snippets: Vec<Snippet>, opening: String) -> Self {
        let related = section("Related code", &related::render(&Vec::from_iter(&snippets)));
        let text = Outgoing::new(&format!("{opening}{}{related}", diffs("The diff", &files)));
        Self { parts, files, snippets, opening, text }
    }

    /// Two halves of a prompt that proved too large. Of a single part, only the related code is
    /// left to give way, and that shortens no answer.
    pub fn smaller(&self, subject: Subject, cause: FailureKind) -> Option<Vec<Self>> {
        let with = |parts: &[usize], has_related_code: bool| {
            let files = subject.plan.view(parts);
            let serves = |it: &&Snippet| {
                has_related_code && files.iter().any(|file| it.serves.contains(&file.path))
            };
            let snippets = self.snippets.iter().filter(serves).cloned().collect();
            Self::new(parts.to_vec(), files, snippets, self.opening.clone())
        };
        match self.parts.split_at(self.parts.len() / 2) {
            ([], _) if cause == FailureKind::CutOff || self.snippets.is_empty() => None,
            ([], only) => Some(vec![with(only, false)]),
            (first, second) => Some(vec![with(first, true), with(second, true)]),
        }
    }

    /// What a model saw besides the diff, each with the parts whose review rests on it.
    pub fn dependencies(
        &self,
        subject: Subject,
        lookups: &[(Lookup, Seen)],
    ) -> Vec<(Seen, Vec<usize>)> {
        let plan = subject.plan;
        let with_words = |&at: &usize| {
            let file = plan.file_of(&plan.parts[at]);
            (at, &file.path, plan.parts[at].words(file))
        };
        let parts: Vec<(usize, &String, BTreeSet<&str>)> =
            self.parts.iter().map(with_words).collect();
        // A part's digest covers its own function, so what merely encloses it needs no record.
        let of_snippet = |snippet: &Snippet| {
            let uses_it = parts.iter().filter(|(_, path, words)| {
                snippet.serves.contains(path)
                    && snippet.symbols.iter().any(|it| words.contains(it.as_str()))
            });
            (Seen::of_snippet(snippet), uses_it.map(|(at, ..)| *at).collect())
        };
        let of_lookup = |(lookup, seen): &(Lookup, Seen)| {
            let names =
                |words: &BTreeSet<&str>| subject_of(lookup).is_some_and(|it| words.contains(it));
            let mut dependents: Vec<usize> =
                parts.iter().filter(|(.., words)| names(words)).map(|(at, ..)| *at).collect();
            if lookup.query.is_none() {
                // Edits to a changed file are reviewed themselves, and reach other parts by name.
                let is_changed =
                    plan.files.kept.iter().any(|file| Some(&file.path) == lookup.path.as_ref());
                if is_changed {
                    dependents.clear();
                } else if dependents.is_empty() {
                    dependents.clone_from(&self.parts);
                }
            }
            (seen.clone(), dependents)
        };
        self.snippets.iter().map(of_snippet).chain(lookups.iter().map(of_lookup)).collect()
    }
}

/// The text that a look-up searches for, or the name of the file that it reads.
pub fn subject_of(lookup: &Lookup) -> Option<&str> {
    let file = lookup.path.as_deref().and_then(|path| file_name(path).split('.').next());
    lookup.query.as_deref().or(file).filter(|subject| !subject.is_empty())
}
