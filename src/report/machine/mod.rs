//! Formats for tools that pin messages to lines of the new files.

pub mod github;
pub mod gitlab;
pub mod quickfix;
pub mod rdjson;
pub mod sarif;

use super::{Report, wording};
use crate::change::Side;
use crate::digest::digest;
use crate::finding::{Finding, LineRange, Severity};
use crate::phrase::some_of;

/// The rule of the annotations that stand for work left undone.
const INCOMPLETE: &str = "incomplete";

/// A finding, or a cause of an incomplete review: these tools read an empty list as a clean one.
pub struct Annotation<'a> {
    /// Empty for a cause.
    id: &'a str,
    rule: String,
    severity: Severity,
    path: String,
    lines: LineRange,
    /// Where the code starts in the first line, from 1.
    column: usize,
    title: String,
    /// Paragraphs of untrusted text.
    details: Vec<String>,
    /// The same from run to run.
    fingerprint: String,
    /// Code that can be put in the place of `lines`.
    replacement: Option<&'a str>,
}

pub fn annotations(report: &Report) -> Vec<Annotation<'_>> {
    let causes = report.causes().into_iter().map(|cause| {
        let any_file = report.files.first().map(|file| &file.path);
        let files = some_of(&cause.paths, 10);
        let files = (!files.is_empty()).then(|| format!("Not fully reviewed: {files}"));
        let hint = cause.hint.map(|hint| format!("Hint: {hint}"));
        Annotation {
            id: "",
            rule: INCOMPLETE.to_owned(),
            severity: Severity::Critical,
            path: cause.paths.first().or(any_file).map_or(".", String::as_str).to_owned(),
            lines: LineRange::single(1),
            column: 1,
            title: "The review is incomplete".to_owned(),
            fingerprint: digest([INCOMPLETE, &cause.reason]),
            details: [Some(cause.reason), files, hint].into_iter().flatten().collect(),
            replacement: None,
        }
    });
    report.outcome.findings.iter().map(Annotation::of).chain(causes).collect()
}

impl<'a> Annotation<'a> {
    pub fn of(finding: &'a Finding) -> Self {
        let indent = finding.quote.len() - finding.quote.trim_start_matches([' ', '\t']).len();
        let (lines, column) = match (finding.side, finding.lines) {
            (Side::New, Some(lines)) => (lines, indent + 1),
            _ => (LineRange::single(finding.removed_at.unwrap_or(1)), 1),
        };
        let labelled = |label: &str, text: &str| {
            (!text.trim().is_empty()).then(|| format!("{label}{}", text.trim()))
        };
        let details = [
            labelled("", &finding.problem),
            wording::place_remark(finding)
                .map(|remark| format!("At {} ({remark}).", finding.place())),
            labelled("Rule: ", finding.rule.as_deref().unwrap_or_default()),
            labelled("Fix: ", &finding.fix),
            Some(format!("({})", wording::origin(finding))),
        ];
        Self {
            id: &finding.id,
            rule: finding.category.to_string(),
            severity: finding.severity,
            path: finding.path.clone(),
            lines,
            column,
            title: wording::title(finding),
            details: details.into_iter().flatten().collect(),
            fingerprint: digest([&finding.id]),
            replacement: super::applicable_replacement(finding),
        }
    }

    fn message(&self) -> String {
        format!("{}\n\n{}", self.title, self.details.join("\n\n"))
    }

    /// This format's name for the severity, from its names for critical, warning and suggestion.
    fn level(&self, [critical, warning, suggestion]: [&'static str; 3]) -> &'static str {
        match self.severity {
            Severity::Critical => critical,
            Severity::Warning => warning,
            Severity::Suggestion => suggestion,
        }
    }
}
