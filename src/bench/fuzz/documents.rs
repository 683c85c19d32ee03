//! An input is a file that people type: conventions, a plan or `rules.md`.

use super::with_crlf_and_mark;
use crate::change::MemorySnapshot;
use crate::context::conventions::Conventions;
use crate::context::gates::{self, Gate};
use crate::context::plan::{self, Task};
use crate::error::Notice;
use crate::privacy::mask_text;
use crate::store::{Audience, Rule};

const PATHS: [&str; 4] = ["a.rs", "src/a.rs", "src/deep/b.py", "srcs/c.go"];

pub fn check_gates_and_plan(input: &[u8]) {
    let (gates, _) = gates_in(input);
    for gate in &gates {
        assert!(!gate.summary.trim().is_empty(), "a gate says what to do");
        assert!(!gate.files.is_empty(), "a gate that is shown has a file");
        assert!(
            gate.files.iter().all(|path| path.starts_with("src/")),
            "a gate keeps to its folder"
        );
    }
    let tasks = tasks_in(input);
    if let Some(tasks) = &tasks {
        assert!(!tasks.is_empty(), "a plan has a task");
        assert!(tasks.iter().all(|task| !task.title.trim().is_empty()), "a task has a title");
    }
    if let Some(saved) = resaved(input) {
        assert_eq!(gates, gates_in(&saved).0, "line endings change no gate");
        assert_eq!(tasks, tasks_in(&saved), "line endings change no task");
    }
}

pub fn check_rules(input: &[u8]) {
    let read = |file: &[u8]| Rule::all_in(file, Audience::Team);
    let rules = read(input);
    match &rules {
        Ok(rules) => {
            for rule in rules.iter().filter(|rule| has_no_secret(&rule.markdown())) {
                let again = read(rule.markdown().as_bytes());
                let again = again.map(|rules| rules.iter().map(meaning).collect());
                assert_eq!(again, Ok(vec![meaning(rule)]), "a rule reads back the same");
            }
        }
        Err(damage) => {
            let breaks = input.iter().filter(|byte| matches!(byte, b'\n' | b'\r')).count();
            assert!((1..=breaks + 1).contains(&damage.line), "damage is on a line of the file");
        }
    }
    let text = String::from_utf8_lossy(input);
    if let Some(saved) = resaved(input).filter(|_| has_no_secret(&text)) {
        assert_eq!(rules, read(&saved), "line endings change no rule");
    }
}

/// What is masked depends on the order of lines and the bytes between them, which saving changes.
fn has_no_secret(text: &str) -> bool {
    mask_text(text) == text
}

fn meaning(rule: &Rule) -> (String, [bool; PATHS.len()]) {
    (rule.markdown(), PATHS.map(|path| rule.covers(path)))
}

fn resaved(input: &[u8]) -> Option<Vec<u8>> {
    let text = str::from_utf8(input).ok().filter(|text| !text.contains('\0'))?;
    with_crlf_and_mark(text).map(String::into_bytes)
}

fn gates_in(file: &[u8]) -> (Vec<Gate>, Vec<Notice>) {
    let files = MemorySnapshot::new([("src/AGENTS.md", file)]);
    gates::matching(&Conventions::load(&files, &PATHS), &PATHS)
}

fn tasks_in(file: &[u8]) -> Option<Vec<Task>> {
    let files = MemorySnapshot::new([("work-plan.md", file)]);
    plan::find("work", &files).ok().map(|plan| plan.tasks)
}
