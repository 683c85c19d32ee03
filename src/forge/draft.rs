//! What to post: the verdict, the inline comments and the summary. Nothing here talks to a server.

use std::collections::BTreeSet;

use super::Discussion;
use super::marker::Marker;
use crate::change::{Change, FileChange, Line, Side};
use crate::error::Notice;
use crate::finding::{Decision, Finding, same_problem};
use crate::phrase::count;
use crate::report::{self, Report, markdown};

/// GitHub holds 65,536 characters, and GitLab more.
const BODY_BYTES: usize = 65_000;
/// GitHub allows 80 new pieces of content a minute. The findings past these go in the summary.
const MOST_NEW_COMMENTS: usize = 60;

pub struct Draft<'a> {
    pub report: &'a Report,
    /// Masked. Its hunks say where a comment can go.
    pub change: &'a Change,
    /// The setting `post.approve`.
    pub may_approve: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ReviewVerdict {
    Approve,
    Comment,
    RequestChanges,
}

/// A new comment on lines that are known to be in one hunk of the diff.
pub(super) struct InlineComment<'a> {
    pub finding: &'a Finding,
    pub file: &'a FileChange,
    pub first: &'a Line,
    pub last: &'a Line,
}

/// The ids of the findings that have a comment of their own.
pub(super) type Commented<'a> = BTreeSet<&'a str>;

impl<'a> Draft<'a> {
    pub(super) fn verdict(&self) -> ReviewVerdict {
        match self.report.decision() {
            Some(Decision::MinorIssues | Decision::SignificantConcerns) => {
                ReviewVerdict::RequestChanges
            }
            Some(_) if self.may_approve && self.is_conclusive() && !self.report.fails() => {
                ReviewVerdict::Approve
            }
            _ => ReviewVerdict::Comment,
        }
    }

    /// Only a model that read the whole change can approve it, or lift a request for changes.
    pub(super) fn is_conclusive(&self) -> bool {
        let read_any = self.report.files.iter().any(|file| file.skipped.is_none());
        self.report.is_complete() && self.report.model.is_some() && read_any
    }

    /// Why the `earlier` summary must stay, if so: the built-in checks cannot overrule a model.
    pub(super) fn yields_to(&self, earlier: &Marker) -> Option<Notice> {
        let Marker::Summary { concerns, .. } = earlier else { return None };
        let message = "the posted summary is unchanged, since only a model can lift its concerns";
        (self.report.model.is_none() && self.report.decision() < *concerns)
            .then(|| Notice::new("post", message))
    }

    /// The findings that were posted before, and the comments to add for the others.
    pub(super) fn comments(
        &self,
        discussion: &Discussion,
    ) -> (Commented<'a>, Vec<InlineComment<'a>>) {
        let posted = discussion.posted(self.change);
        let is_posted =
            |it: &&Finding| posted.iter().any(|old| old.id == it.id || same_problem(old, it));
        let (old, new): (Vec<_>, Vec<_>) = self.report.outcome.findings.iter().partition(is_posted);
        let inline = new.into_iter().filter_map(|finding| self.anchor(finding));
        (old.iter().map(|it| it.id.as_str()).collect(), inline.take(MOST_NEW_COMMENTS).collect())
    }

    fn anchor(&self, finding: &'a Finding) -> Option<InlineComment<'a>> {
        // The lines of a finding in one commit are not those of the whole diff.
        if finding.commit.is_some() {
            return None;
        }
        let lines = finding.lines?;
        let file = self.change.files.iter().find(|file| file.path == finding.path)?;
        file.hunks.iter().find_map(|hunk| {
            let mut within = hunk.side(finding.side).filter(|(number, _)| lines.contains(*number));
            let first = within.next()?.1;
            Some(InlineComment {
                finding,
                file,
                first,
                last: within.last().map_or(first, |(_, line)| line),
            })
        })
    }

    /// The report, with a line for each finding that has a comment and the others in full.
    pub(super) fn summary(&self, commented: &Commented, approved: bool) -> String {
        let all = self.report.outcome.findings.iter();
        let (brief, full): (Vec<_>, Vec<_>) =
            all.partition(|it| commented.contains(it.id.as_str()));
        let line =
            |it: &&Finding| format!("{} {}", markdown::code(&it.place()), markdown::heading(it));
        let list = markdown::list("Findings with a comment on the code", brief.iter().map(line));
        let sections =
            full.into_iter().map(|finding| markdown::finding_section(&shortened(finding)));
        // What the user's own commands printed is not for everyone who can read the pull request.
        let public = Report { after_review: Vec::new(), ..self.report.clone() };
        let mut parts = markdown::parts(&public, list.into_iter().chain(sections).collect());
        let head = self.report.scope.head.iter();
        parts.extend(head.map(|head| format!("Reviewed at {}.", markdown::code(head))));
        let by_model =
            self.report.model.is_some() && self.verdict() == ReviewVerdict::RequestChanges;
        let concerns = if by_model { self.report.decision() } else { None };
        body(&Marker::Summary { approved, concerns }, parts)
    }
}

impl InlineComment<'_> {
    pub fn number(&self, line: &Line) -> usize {
        if self.finding.side == Side::Old { line.old } else { line.new }
    }

    /// `suggestion` is the forge's header for a block that replaces the lines.
    pub fn body(&self, suggestion: &str) -> String {
        let finding = shortened(self.finding);
        let span = (self.number(self.first), self.number(self.last));
        let covers_all = finding.lines.is_some_and(|lines| (lines.start, lines.end) == span);
        let replacement = if covers_all { report::applicable_replacement(&finding) } else { None };
        let offer = replacement.and_then(|text| markdown::suggestion(suggestion, text));
        let mut parts = vec![format!("#### {}", markdown::heading(&finding))];
        parts.extend(markdown::explanation(&finding));
        parts.extend(offer.or_else(|| markdown::replacement_diff(&finding)));
        parts.push(markdown::origin(&finding));
        body(&Marker::of(&finding), parts)
    }
}

/// Cuts the prose before it is escaped, so that one runaway answer cannot fill a body.
fn shortened(finding: &Finding) -> Finding {
    let cut = |text: &str, bytes: usize| {
        let ellipsis = if text.len() > bytes { "…" } else { "" };
        format!("{}{ellipsis}", &text[..text.floor_char_boundary(bytes)])
    };
    let (title, problem, fix) =
        (cut(&finding.title, 300), cut(&finding.problem, 4000), cut(&finding.fix, 4000));
    Finding { title, problem, fix, ..finding.clone() }
}

/// The marker and every part that fits. Cutting inside a part could leave a fence open.
pub(super) fn body(marker: &Marker, parts: Vec<String>) -> String {
    let mut body = marker.line();
    let mut left_out = 0;
    for part in parts {
        if body.len() + part.len() <= BODY_BYTES {
            body.extend(["\n\n", &part]);
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 {
        let sections = count(left_out, "section");
        body += &format!(
            "\n\n**{sections} did not fit here.** `git review --pr` prints the whole report."
        );
    }
    body
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::LineRange;
    use crate::report::sample;

    #[test]
    fn approves_only_a_complete_review_by_a_model_and_only_if_allowed() {
        let verdict = |report: Report, may_approve| {
            Draft { report: &report, change: &sample::change(), may_approve }.verdict()
        };
        assert_eq!(verdict(sample::clean(), true), ReviewVerdict::Approve);
        assert_eq!(verdict(sample::clean(), false), ReviewVerdict::Comment);
        assert_eq!(verdict(sample::incomplete(), true), ReviewVerdict::Comment);
        assert_eq!(
            verdict(Report { model: None, ..sample::clean() }, true),
            ReviewVerdict::Comment
        );
        assert_eq!(verdict(sample::full(), true), ReviewVerdict::RequestChanges);
    }

    #[test]
    fn a_comment_stays_inside_its_hunk() {
        let at =
            |start, end| Finding { lines: Some(LineRange { start, end }), ..sample::critical() };
        let mut report = sample::clean();
        report.outcome.findings = vec![at(2, 9), at(8, 9), sample::without_lines()];
        let change = sample::change();
        let draft = Draft { report: &report, change: &change, may_approve: false };
        let (_, comments) = draft.comments(&Discussion::default());
        let [only] = comments.as_slice() else { panic!("{} comments", comments.len()) };
        assert_eq!((only.first.new, only.last.new), (2, 3));
        assert!(!only.body("suggestion").contains("```suggestion"));
    }

    #[test]
    fn a_huge_report_fits_and_says_what_is_missing() {
        let mut report = sample::full();
        report.outcome.findings =
            vec![Finding { problem: "@".repeat(90_000), ..sample::critical() }; 9];
        let summary = Draft { report: &report, change: &sample::change(), may_approve: false }
            .summary(&Commented::new(), false);
        assert!(summary.chars().count() <= 65_536);
        assert!(summary.contains("**Significant concerns**") && summary.contains("did not fit"));
        assert!(!summary.contains("/health"));
    }
}
