//! Finds the tasks in a plan, whichever of the usual ways it lists them.

use super::{Document, Task};
use crate::context::markdown::{self, BlockKind, Line};
use crate::error::Notice;

/// Words that number a plan's sections. A plan with several takes its tasks from the first.
const SECTION_WORDS: [&str; 5] = ["task", "story", "step", "phase", "milestone"];
/// Words of a heading above a plain list of tasks.
const LIST_WORDS: [&str; 5] = ["task", "step", "todo", "to do", "checklist"];
/// A line in bold stands below every real heading.
const BOLD_LEVEL: usize = 7;

/// A title, and whether it is marked done.
type Found = (String, bool);

/// A document that lists no tasks is one task, named `title`, and a notice says so.
pub fn of(document: &Document, title: &str, notices: &mut Vec<Notice>) -> Vec<Task> {
    let mut found = listed(&markdown::lines(&document.text));
    if found.is_empty() {
        let message = format!(
            "{} has no `Task 1` headings, checkboxes or numbered list, so it is judged as one task",
            document.path
        );
        notices.push(Notice::new("plan_without_tasks", message));
        found.push((title.to_owned(), false));
    }
    let task = |(title, marked_done)| Task { title, source: document.path.clone(), marked_done };
    found.into_iter().map(task).collect()
}

/// The first heading, if it is of the top level and not itself a task.
pub fn title(document: &Document) -> Option<String> {
    let lines = markdown::lines(&document.text);
    let first = lines.iter().find(|line| matches!(line.kind, BlockKind::Heading(_)))?;
    let is_task = SECTION_WORDS.iter().any(|word| after_number(first.text, word).is_some());
    (first.kind == BlockKind::Heading(1) && !is_task)
        .then(|| plain(first.text))
        .filter(|title| !title.is_empty())
}

fn listed(lines: &[Line]) -> Vec<Found> {
    let has_box = |line: &Line| ticked(line).is_some();
    let is_numbered = |line: &Line| matches!(line.kind, BlockKind::Item { numbered: true, .. });
    let under_list_heading = || {
        let names_list =
            |line: &Line| LIST_WORDS.iter().any(|word| line.text.to_lowercase().contains(word));
        let heads =
            (0..lines.len()).filter(|&at| level(&lines[at]).is_some() && names_list(&lines[at]));
        heads
            .map(|at| items(section(lines, at), |_| true))
            .find(|found| !found.is_empty())
            .unwrap_or_default()
    };
    let by_word = |word: &str| sections(lines, word);
    let ways: [&dyn Fn() -> Vec<Found>; 6] = [
        &|| by_word(SECTION_WORDS[0]),
        &|| items(lines, has_box),
        &|| {
            SECTION_WORDS[1..]
                .iter()
                .map(|word| by_word(word))
                .find(|found| !found.is_empty())
                .unwrap_or_default()
        },
        &under_list_heading,
        &|| by_word(""),
        &|| items(lines, is_numbered),
    ];
    ways.iter().map(|way| way()).find(|found| !found.is_empty()).unwrap_or_default()
}

/// Headings such as `Task 2: Parse`. `Task 2.1` below it is part of it.
fn sections(lines: &[Line], word: &str) -> Vec<Found> {
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        let heading = level(line).map(|_| plain(line.text));
        if let Some(heading) = heading.filter(|heading| after_number(heading, word).is_some()) {
            let body = section(lines, at);
            found.push(section_task(heading, word, body));
            at += body.len();
        }
        at += 1;
    }
    found
}

/// A heading that is only a number takes its first line as a name.
fn section_task(mut title: String, word: &str, body: &[Line]) -> Found {
    let is_named =
        after_number(&title, word).is_some_and(|name| name.contains(char::is_alphanumeric));
    let first = body.iter().find(|line| !matches!(line.kind, BlockKind::Blank | BlockKind::Inert));
    if !is_named && let Some(first) = first {
        title = format!("{}: {}", title.trim_end_matches([':', '.']), plain(first.text));
    }
    let mut boxes = body.iter().filter_map(ticked).peekable();
    (title, boxes.peek().is_some() && boxes.all(|ticked| ticked))
}

/// The lines below the heading `at`, up to the next of its level or above. A line in bold ends
/// only a section that starts with the same word, as `**Files**` is part of `**Task 1**`.
fn section<'a, 'b>(lines: &'b [Line<'a>], at: usize) -> &'b [Line<'a>] {
    let first_word = |line: &Line| {
        plain(line.text).split(|c: char| !c.is_alphabetic()).next().map(str::to_lowercase)
    };
    let (own, below) = (&lines[at], &lines[at + 1..]);
    let ends = |line: &Line| match (level(line), level(own)) {
        (Some(BOLD_LEVEL), Some(BOLD_LEVEL)) => first_word(line) == first_word(own),
        (Some(level), Some(own)) => level <= own,
        _ => false,
    };
    &below[..below.iter().position(ends).unwrap_or(below.len())]
}

/// The wanted list items that are not nested in another wanted one.
fn items(lines: &[Line], wanted: impl Fn(&Line) -> bool) -> Vec<Found> {
    let mut found = Vec::new();
    let mut parent_indent = None;
    for line in lines {
        match line.kind {
            BlockKind::Heading(_) => parent_indent = None,
            // One stray space does not nest an item.
            BlockKind::Item { indent, ticked, .. }
                if parent_indent.is_none_or(|parent| indent <= parent + 1) =>
            {
                let is_task = wanted(line) && !plain(line.text).is_empty();
                parent_indent = is_task.then_some(indent);
                found.extend(is_task.then(|| (plain(line.text), ticked == Some(true))));
            }
            _ => {}
        }
    }
    found
}

fn level(line: &Line) -> Option<usize> {
    match line.kind {
        BlockKind::Heading(level) => Some(level),
        BlockKind::Text if line.text.starts_with("**") => Some(BOLD_LEVEL),
        _ => None,
    }
}

fn ticked(line: &Line) -> Option<bool> {
    if let BlockKind::Item { ticked, .. } = line.kind { ticked } else { None }
}

/// What follows `word` and its number at the start of a heading. `Task: Parse` needs no number.
fn after_number<'a>(heading: &'a str, word: &str) -> Option<&'a str> {
    let heading = heading.trim_start_matches(|c: char| !c.is_alphanumeric());
    let (start, rest) = heading.split_at_checked(word.len())?;
    let rest = start
        .eq_ignore_ascii_case(word)
        .then_some(rest)?
        .trim_start_matches([' ', '\u{a0}', '#', '-']);
    let name = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    (rest.starts_with(|c: char| c.is_ascii_digit() || c == ':')).then_some(name)
}

fn plain(text: &str) -> String {
    text.replace("**", "").split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::context::markdown::tests::scraps;

    fn read(text: &str) -> Vec<String> {
        let tasks = of(&Document::new("p.md".into(), text), "Whole", &mut Vec::new());
        let shown =
            |task: Task| format!("{}{}", task.title, if task.marked_done { " ✓" } else { "" });
        tasks.into_iter().map(shown).collect()
    }

    #[test]
    fn task_headings_own_the_boxes_below_them() {
        let text = "# Plan\n- [ ] Read this first\n## Phase 1\n### TASK 1: **Parse**\n* [X] a\n\
            #### Task 1.1\n* [x] b\n```\n### Task 9\n- [ ] c\n```\n### Task 2\n- [x] Print\n- [ ] Test\n\
            ### Task 3 - Ship\n## Risks\n- [x] None\n";
        assert_eq!(read(text), ["TASK 1: Parse ✓", "Task 2: Print", "Task 3 - Ship"]);
    }

    #[test]
    fn other_ways_of_listing_tasks() {
        for text in [
            "- [x] One\n  - [ ] detail\n - [ ] Two\n",
            "## Phase 1\n- Group\n\t- [x] One\n## Phase 2\n+ [ ] Two\n",
        ] {
            assert_eq!(read(text), ["One ✓", "Two"], "{text}");
        }
        for text in
            ["1. One\n   1. detail\n2) Two\n", "1. Why\n## To do\n* One\n* Two\n## Notes\n* No\n"]
        {
            assert_eq!(read(text), ["One", "Two"], "{text}");
        }
        assert_eq!(read("## Step 1: A\n## Step 2: B\n"), ["Step 1: A", "Step 2: B"]);
        assert_eq!(read("## 1. A\n## 2. B\n"), ["1. A", "2. B"]);
        assert_eq!(
            read("**Task 1: A**\n**Files**\n- [x] a\n**Task 2:** B\n"),
            ["Task 1: A ✓", "Task 2: B"]
        );
    }

    #[test]
    fn marks_alone_are_no_title_and_no_task() {
        assert_eq!(title(&Document::new("p.md".into(), "# #\n")), None);
        assert_eq!(read("- [ ] ****\n- [ ] One\n"), ["One"]);
    }

    #[test]
    fn a_plan_in_prose_is_one_task_with_a_notice() {
        let mut notices = Vec::new();
        let tasks =
            of(&Document::new("p.md".into(), "# Tasks\nMake it fast.\n"), "Speed", &mut notices);
        assert_eq!(
            tasks,
            [Task { title: "Speed".into(), source: "p.md".into(), marked_done: false }]
        );
        assert!(notices[0].message.starts_with("p.md has no"));
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn any_text_has_a_task(text in scraps()) {
            prop_assert!(!read(&text).is_empty());
        }

        #[test]
        fn the_way_of_typing_changes_nothing(
            tasks in proptest::collection::vec(("[a-z]{1,8}", any::<bool>()), 1..6),
            bullet in "[-*+]|1[.)]",
            tick in "[xX]",
            ending in " ?\r?\n(\r?\n)?",
        ) {
            let line = |(title, done): &(String, bool)| {
                format!("{bullet} [{}] {title}{ending}", if *done { &tick } else { " " })
            };
            let shown = |(title, done): &(String, bool)| format!("{title}{}", if *done { " ✓" } else { "" });
            let expected: Vec<String> = tasks.iter().map(shown).collect();
            prop_assert_eq!(read(&tasks.iter().map(line).collect::<String>()), expected);
        }
    }
}
