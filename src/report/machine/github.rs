//! GitHub Actions workflow commands.

use super::Annotation;
use crate::report::Report;
use crate::report::inert::{name, one_line, plain};

pub fn render(annotations: &[Annotation], report: &Report) -> String {
    let (label, conclusion) = (name(&report.scope.label), one_line(&report.conclusion()));
    format!("Review of {label}\n{}{conclusion}\n", commands(annotations))
}

pub fn commands(annotations: &[Annotation]) -> String {
    let command = |it: &Annotation| {
        format!(
            "::{} file={},line={},endLine={},title={}::{}\n",
            it.level(["error", "warning", "notice"]),
            property(&name(&it.path)),
            it.lines.start,
            it.lines.end,
            property(&one_line(&it.title)),
            data(&plain(&it.details.join("\n\n"))),
        )
    };
    annotations.iter().map(command).collect()
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
