//! Finds the plan that `--plan` names, and its design.

use std::collections::BTreeSet;

use super::{Document, WorkPlan, tasks};
use crate::change::{Snapshot, folder_of};
use crate::context::conventions::join;
use crate::error::{Error, Notice, Result};

const FOLDERS: [&str; 3] = ["", "docs", "plans"];
const COMPANION_WORDS: [&str; 2] = ["design", "spec"];
/// Endings of a plan's name that its design does not share.
const PLAN_WORDS: [&str; 3] = ["plan", "implementation", "impl"];
const SEPARATORS: [char; 4] = ['-', '_', '.', ' '];

/// `slug` is part of a file's name. A whole name or path settles a tie.
pub fn find(slug: &str, files: &dyn Snapshot) -> Result<WorkPlan> {
    let slug = slug.trim().trim_start_matches("./");
    let (plan, nearby) = locate(slug, files)?;
    let mut documents = vec![read(&plan, files)?];
    for companion in companions(&plan, &nearby) {
        documents.push(read(companion, files)?);
    }
    let mut notices = Vec::new();
    if documents.len() == 1 && plan.role.is_none() {
        let message = format!(
            "{} has no -design or -spec companion, so the change is judged by its tasks alone",
            plan.path
        );
        notices.push(Notice::new("plan_without_design", message));
    }
    let title = tasks::title(&documents[0]).unwrap_or_else(|| plan.topic.clone());
    let tasks = tasks::of(&documents[0], &title, &mut notices);
    Ok(WorkPlan { title, documents, tasks, notices })
}

/// The plan, and the Markdown files among which its design may be.
fn locate(slug: &str, files: &dyn Snapshot) -> Result<(PlanFileName, Vec<PlanFileName>)> {
    let in_folder = |folder: &str| -> Vec<String> {
        files.names_in(folder).iter().map(|name| join(folder, name)).collect()
    };
    let mut paths: BTreeSet<String> =
        FOLDERS.into_iter().chain([folder_of(slug)]).flat_map(in_folder).collect();
    let names = |paths: &BTreeSet<String>| -> Vec<PlanFileName> {
        paths.iter().filter_map(|path| PlanFileName::of(path)).collect()
    };
    if !names(&paths).iter().any(|name| name.role.is_none() && name.matches(slug)) {
        // Listing every file is slow, so subfolders are only a second resort. Plans are often
        // ignored by git, and so not listed; hence their most usual folder by name.
        let is_deeper = |path: &&String| {
            path.split_once('/')
                .is_some_and(|(top, _)| FOLDERS.contains(&top.to_lowercase().as_str()))
        };
        paths.extend(files.list().iter().filter(is_deeper).cloned());
        paths.extend(in_folder("docs/plans"));
    }
    let nearby = names(&paths);
    Ok((choose(slug, &nearby)?.clone(), nearby))
}

fn choose<'a>(slug: &str, names: &'a [PlanFileName]) -> Result<&'a PlanFileName> {
    let matching = || names.iter().filter(|name| !slug.is_empty() && name.matches(slug));
    let rank = |name: &'a PlanFileName| (name.path == slug, name.role.is_none(), name.date);
    let best = matching().map(rank).max();
    let newest: Vec<&PlanFileName> = matching().filter(|name| Some(rank(name)) == best).collect();
    match newest[..] {
        [only] => Ok(only),
        [] => Err(Error::new(
            "plan_not_found",
            format!(
                "no plan matches `{slug}`: looked for *{slug}*.md in the root, docs/ and plans/"
            ),
        )
        .hint("give part of the plan's file name, or its path from the root")),
        [first, ..] => {
            let paths: Vec<&str> = newest.iter().map(|name| name.path.as_str()).collect();
            let message = format!(
                "`{slug}` matches several plans, none newer than the others: {}",
                paths.join(", ")
            );
            Err(Error::new("plan_ambiguous", message)
                .hint(format!("name one, as in `git review --plan {}`", first.path)))
        }
    }
}

/// The design and the spec on the plan's topic: those of its own date, else the newest.
fn companions<'a>(plan: &PlanFileName, names: &'a [PlanFileName]) -> Vec<&'a PlanFileName> {
    let best = |word: &&str| {
        let on_topic = |name: &&PlanFileName| {
            name.role == Some(*word) && name.topic == plan.topic && name.path != plan.path
        };
        let beside = |name: &PlanFileName| folder_of(&name.path) == folder_of(&plan.path);
        names
            .iter()
            .filter(on_topic)
            .max_by_key(|name| (name.date == plan.date, name.date, beside(name)))
    };
    COMPANION_WORDS.iter().filter_map(best).collect()
}

fn read(name: &PlanFileName, files: &dyn Snapshot) -> Result<Document> {
    let text = files.text(&name.path).filter(|text| name.role.is_some() || !text.trim().is_empty());
    text.map(|text| Document::new(name.path.clone(), &text)).ok_or_else(|| {
        Error::new("plan_unreadable", format!("{} is empty or cannot be read as text", name.path))
            .hint("write the plan there in Markdown, or name another")
    })
}

/// A Markdown file's name, taken apart: `2026-03-24-export-design.md`.
#[derive(Clone)]
struct PlanFileName {
    path: String,
    /// As `YYYYMMDD`.
    date: Option<u32>,
    topic: String,
    /// One of [`COMPANION_WORDS`], or `None` for a plan.
    role: Option<&'static str>,
}

impl PlanFileName {
    fn of(path: &str) -> Option<Self> {
        let file = path.rsplit('/').next()?.to_lowercase();
        let mut words: Vec<&str> =
            file.strip_suffix(".md")?.split(SEPARATORS).filter(|word| !word.is_empty()).collect();
        let date = take_date(&mut words);
        let role =
            COMPANION_WORDS.into_iter().find(|word| words.len() > 1 && words.ends_with(&[word]));
        words.truncate(words.len() - usize::from(role.is_some()));
        while words.len() > 1 && words.pop_if(|word| PLAN_WORDS.contains(word)).is_some() {}
        Some(Self { path: path.to_owned(), date, topic: words.join("-"), role })
    }

    fn matches(&self, slug: &str) -> bool {
        let (path, slug) = (self.path.to_lowercase(), slug.to_lowercase());
        let searched =
            if slug.contains('/') { &path } else { path.rsplit('/').next().unwrap_or(&path) };
        if slug.ends_with(".md") {
            searched.ends_with(&slug)
        } else {
            searched.trim_end_matches(".md").contains(&slug)
        }
    }
}

/// Takes a leading `2026-03-24`, `2026-3-4` or `20260324`.
fn take_date(words: &mut Vec<&str>) -> Option<u32> {
    let number = |word: &str| word.parse::<u32>().ok();
    let (date, length) = match words[..] {
        [whole, ..] if whole.len() == 8 => (number(whole)?, 1),
        [year, month, day, ..] if year.len() == 4 && month.len() <= 2 && day.len() <= 2 => {
            (number(year)? * 10_000 + number(month)? * 100 + number(day)?, 3)
        }
        _ => return None,
    };
    words.drain(..length);
    Some(date)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::MemorySnapshot;

    fn among(paths: &str, slug: &str) -> Result<WorkPlan> {
        find(slug, &MemorySnapshot::new(paths.split(' ').map(|path| (path, "- [ ] Work\r\n"))))
    }

    fn chosen(paths: &str, slug: &str) -> String {
        let documents = among(paths, slug).unwrap().documents;
        documents.iter().map(|document| document.path.as_str()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn the_newest_plan_comes_with_its_own_design() {
        let paths = "stats.md plans/2026-3-4-stats.md docs/2026-03-24-Stats-Plan.MD \
            docs/2026-03-20-stats-design.md docs/2026-04-01-stats-export-design.md src/2027-01-01-stats.md";
        assert_eq!(
            chosen(paths, "STATS"),
            "docs/2026-03-24-Stats-Plan.MD docs/2026-03-20-stats-design.md"
        );
    }

    #[test]
    fn subfolders_are_a_second_resort() {
        assert_eq!(chosen("docs/a/x.md docs/b/x_spec.md", "x"), "docs/a/x.md docs/b/x_spec.md");
        assert_eq!(chosen("docs/a/2026-01-01-x.md x.md", "x"), "x.md");
    }

    #[test]
    fn a_tie_lists_the_plans_and_a_path_settles_it() {
        let paths = "docs/2026-03-24-stats.md plans/20260324-stats-v2.md stats.md";
        let error = among(paths, "stats").unwrap_err();
        assert!(error.message.ends_with("docs/2026-03-24-stats.md, plans/20260324-stats-v2.md"));
        for path in paths.split(' ') {
            assert_eq!(chosen(paths, path), path);
        }
    }

    #[test]
    fn what_is_missing_is_said() {
        assert_eq!(among("docs/a.md", "b").unwrap_err().code, "plan_not_found");
        assert_eq!(among("docs/a.md", "").unwrap_err().code, "plan_not_found");
        assert_eq!(among("docs/a.md", "a").unwrap().notices[0].code, "plan_without_design");
        assert_eq!(chosen("docs/api-spec.md", "api"), "docs/api-spec.md");
    }
}
