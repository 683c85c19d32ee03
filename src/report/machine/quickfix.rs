//! A line for each finding, as a compiler prints it, for an editor to jump to.

use super::{Annotation, INCOMPLETE};
use crate::report::CurrentFolder;
use crate::report::inert::{name, one_line, without_commands};

pub fn render(annotations: &[Annotation], folder: &CurrentFolder) -> String {
    let lines: String = annotations.iter().map(|it| line(it, folder)).collect();
    without_commands(&lines).into_owned()
}

fn line(it: &Annotation, folder: &CurrentFolder) -> String {
    let message = if it.rule == INCOMPLETE {
        format!("{}: {}", it.title, it.details[0])
    } else {
        format!("{} [{}]", it.title, it.id)
    };
    let level = it.level(["error", "warning", "note"]);
    let path = name(&folder.path(&it.path));
    format!("{path}:{}:{}: {level}: {}\n", it.lines.start, it.column, one_line(&message))
}
