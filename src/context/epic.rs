//! Reads an epic, its stories and their work logs from an Obsidian TaskNotes folder.

mod note;

use std::collections::BTreeSet;
use std::path::Path;

use self::note::{EpicNote, leads_to, name_of, words};
use super::conventions::join;
use super::plan::{Document, Task, WorkPlan, tasks};
use crate::error::{Error, Notice, Result};
use crate::word_set::WordSet;

/// The least share of words that a branch and an epic have in common when they mean one thing.
const MIN_OVERLAP: f64 = 0.6;
static PREFIXES: WordSet = WordSet::new(
    "bug bugfix chore docs epic feat feature features fix hotfix refactor story task wip",
);
const DONE: [&str; 4] = ["done", "complete", "completed", "closed"];
const ABANDONED: [&str; 3] = ["cancelled", "canceled", "dropped"];

/// `id` is an epic's `id`, file name or title, or a part of one that no other epic has.
pub fn find(id: &str, folder: Option<&Path>) -> Result<WorkPlan> {
    let folder = folder.ok_or_else(|| {
        Error::new("no_tasknotes", "`--epic` needs the setting `tasknotes_path`")
            .hint("run `git config review.tasknotesPath <your TaskNotes folder>`")
    })?;
    let vault = Vault::open(folder)?;
    let epics = vault.epics();
    let wanted = words(id.trim().trim_end_matches(".md")).join(" ");
    let closeness = |epic: &EpicNote| {
        let names = [epic.name().to_owned(), epic.title()].into_iter().chain(epic.values("id"));
        names.filter_map(|name| closeness(&words(&name).join(" "), &wanted)).max()
    };
    let named_exactly: Vec<&EpicNote> = epics.iter().filter(|epic| epic.name() == id).collect();
    let closest = if named_exactly.is_empty() { best(&epics, closeness) } else { named_exactly };
    match closest[..] {
        [epic] => vault.plan_of(epic),
        [] => {
            let place = folder.join("Tasks/Epic");
            let error = Error::new(
                "epic_not_found",
                format!("no epic in {} matches `{id}`", place.display()),
            );
            Err(error.hint(match &epics[..] {
                [] => "set `tasknotes_path` to the folder that holds Tasks/Epic/".to_owned(),
                epics => format!("the epics are {}", listed(epics)),
            }))
        }
        _ => Err(several(&format!("several epics match `{id}`"), &closest)),
    }
}

/// The epic named like the branch, else the only one in progress.
pub fn for_branch(branch: Option<&str>, folder: Option<&Path>) -> Result<Option<WorkPlan>> {
    let Some(folder) = folder else { return Ok(None) };
    let vault = Vault::open(folder)?;
    let epics = vault.epics();
    let alike =
        best(&epics, |epic| Some(likeness(branch?, epic)).filter(|score| *score >= MIN_OVERLAP));
    let in_progress: Vec<&EpicNote> =
        epics.iter().filter(|epic| epic.status() == "in-progress").collect();
    match (&alike[..], &in_progress[..]) {
        ([epic], _) | (_, [epic]) => vault.plan_of(epic).map(Some),
        (_, []) => Ok(None),
        _ => Err(several(
            "the branch's name singles out no epic, and several are in progress",
            &in_progress,
        )),
    }
}

/// The whole name beats whole words, so that `E-1` is not taken for `E-12`.
fn closeness(name: &str, wanted: &str) -> Option<u8> {
    let tests = [
        name.contains(wanted),
        format!(" {name} ").contains(&format!(" {wanted} ")),
        name == wanted,
    ];
    (1..).zip(tests).filter(|(_, passed)| *passed && !wanted.is_empty()).map(|(rank, _)| rank).max()
}

/// The Jaccard score of the words. What precedes a branch's last `/` is often its owner's name.
fn likeness(branch: &str, epic: &EpicNote) -> f64 {
    let telling = |name: &str| -> BTreeSet<String> {
        let is_prefix =
            |word: &String| PREFIXES.contains(word) || word.chars().all(|c| c.is_ascii_digit());
        words(name).into_iter().skip_while(is_prefix).collect()
    };
    let mut highest: f64 = 0.0;
    for ours in [branch, branch.rsplit('/').next().unwrap_or(branch)].map(telling) {
        for theirs in [epic.name(), &epic.title()].map(telling) {
            let all = ours.union(&theirs).count().max(1);
            highest = highest.max(ours.intersection(&theirs).count() as f64 / all as f64);
        }
    }
    highest
}

/// All the epics that share the highest score.
fn best<S: PartialOrd>(
    epics: &[EpicNote],
    score: impl Fn(&EpicNote) -> Option<S>,
) -> Vec<&EpicNote> {
    let top = epics.iter().filter_map(&score).reduce(|a, b| if b > a { b } else { a });
    epics.iter().filter(|epic| top.is_some() && score(epic) == top).collect()
}

fn several(cause: &str, epics: &[&EpicNote]) -> Error {
    let example = shlex::try_quote(epics[0].name()).unwrap_or_default();
    Error::new("epic_ambiguous", format!("{cause}: {}", listed(epics.iter().copied())))
        .hint(format!("name one, as in `git review --epic {example}`"))
}

fn listed<'a>(epics: impl IntoIterator<Item = &'a EpicNote>) -> String {
    epics.into_iter().map(EpicNote::name).collect::<Vec<_>>().join(", ")
}

struct Vault<'a> {
    folder: &'a Path,
    /// Of every note, from the folder, sorted.
    paths: Vec<String>,
}

impl<'a> Vault<'a> {
    /// Links are not followed, so that nothing outside the folder can be sent to a model.
    fn open(folder: &'a Path) -> Result<Self> {
        let (mut paths, mut pending) = (Vec::new(), vec![String::new()]);
        while let Some(current) = pending.pop() {
            let place = folder.join(&current);
            let entries = std::fs::read_dir(&place).map_err(|error| {
                Error::new("no_tasknotes", format!("cannot read {}: {error}", place.display()))
                    .hint("check `tasknotes_path` with `git review config`")
            })?;
            for entry in entries.flatten() {
                let name = entry.file_name().to_string_lossy().into_owned();
                match entry.file_type() {
                    _ if name.starts_with('.') => {}
                    Ok(kind) if kind.is_dir() => pending.push(join(&current, &name)),
                    Ok(kind) if kind.is_file() && name.to_lowercase().ends_with(".md") => {
                        paths.push(join(&current, &name));
                    }
                    _ => {}
                }
            }
        }
        paths.sort();
        Ok(Self { folder, paths })
    }

    fn notes_in(&self, folders: &[&str]) -> Vec<EpicNote> {
        let is_inside = |path: &&String| {
            let path = format!("/{}", path.to_lowercase());
            folders.iter().any(|folder| path.contains(folder))
        };
        self.paths.iter().filter(is_inside).map(|path| EpicNote::read(self.folder, path)).collect()
    }

    fn epics(&self) -> Vec<EpicNote> {
        self.notes_in(&["/tasks/epic/", "/tasks/epics/"])
    }

    fn plan_of(&self, epic: &EpicNote) -> Result<WorkPlan> {
        if let Some(fault) = epic.fault() {
            return Err(Error::new(
                "epic_unreadable",
                format!("cannot read {}: {fault}", epic.document.path),
            )
            .hint("correct the note, then run the review again"));
        }
        let mut notices = Vec::new();
        let stories = self.stories_of(epic, &mut notices);
        let mut documents = vec![epic.document.clone()];
        documents.extend(stories.iter().map(|story| story.document.clone()));
        for story in &stories {
            for session in story.links("session") {
                match self.work_log(&session) {
                    Ok(log) if documents.contains(&log) => {}
                    Ok(log) => documents.push(log),
                    Err(cause) => {
                        notices.push(left_out(story, &format!("its work log `{session}` {cause}")))
                    }
                }
            }
        }
        let title = epic.title();
        let task = |story: &EpicNote| Task {
            title: story.title(),
            source: story.document.path.clone(),
            marked_done: DONE.contains(&story.status().as_str()),
        };
        let tasks = if stories.is_empty() {
            notices.push(left_out(
                epic,
                "no story's `projects` links to it, so its own tasks are judged",
            ));
            tasks::of(&epic.document, &title, &mut notices)
        } else {
            stories.iter().map(task).collect()
        };
        Ok(WorkPlan { title, documents, tasks, notices })
    }

    fn stories_of(&self, epic: &EpicNote, notices: &mut Vec<Notice>) -> Vec<EpicNote> {
        let is_epic = |link: &String| {
            leads_to(link, &epic.document.path) || link.eq_ignore_ascii_case(&epic.title())
        };
        let mut notes = self.notes_in(&["/tasks/"]);
        notes.retain(|note| {
            let text = note.document.text.to_lowercase();
            let may_be_story = text.is_empty() || text.contains(&epic.name().to_lowercase());
            if may_be_story && let Some(fault) = note.fault() {
                notices.push(left_out(note, &format!("left out of the epic, as {fault}")));
            }
            note.document.path != epic.document.path
                && note.links("projects").iter().any(is_epic)
                && !ABANDONED.contains(&note.status().as_str())
        });
        notes
    }

    /// A session's id may be only a part of its log's name.
    fn work_log(&self, session: &str) -> Result<Document, String> {
        let mut found: Vec<&String> =
            self.paths.iter().filter(|path| leads_to(session, path)).collect();
        if found.is_empty() {
            let wanted = words(session).join(" ");
            let holds =
                |path: &&String| closeness(&words(name_of(path)).join(" "), &wanted) > Some(1);
            found = self.paths.iter().filter(holds).collect();
        }
        match found[..] {
            [path] => Ok(EpicNote::read(self.folder, path).document),
            [] => Err(format!("is not in {}", self.folder.display())),
            _ => Err(format!(
                "may be any of {}",
                found.iter().map(|path| path.as_str()).collect::<Vec<_>>().join(", ")
            )),
        }
    }
}

fn left_out(note: &EpicNote, cause: &str) -> Notice {
    Notice::new("epic_incomplete", format!("{}: {cause}", note.document.path))
}

#[cfg(test)]
mod tests;
