//! Tells the pusher, in one screen, what was found and how to go on.

use std::borrow::Cow;
use std::collections::BTreeSet;

use owo_colors::{OwoColorize, Style as Paint};

use super::gate::SKIP;
use crate::cli::ui::Ui;
use crate::finding::{Decision, Finding, Severity};
use crate::report::{self, Report, Style, count, plain, short};
use crate::review::Gap;
use crate::run::{Depth, PushOutcome, RefOutcome};

/// Findings are shown in full for as long as they fit in this many lines. The first always is.
const DETAIL_LINES: usize = 28;
/// How many more get a line each.
const LISTED: usize = 6;
/// How many ids the command to dismiss them takes: about as many as the screen shows.
const DISMISSED: usize = 10;
/// How many files a line names before it counts the rest.
const NAMED: usize = 3;

pub fn show(outcome: &PushOutcome, ui: &Ui) {
    let screen = Screen { outcome, ui, style: ui.stderr_style() };
    screen.notices();
    screen.findings();
    for one in &outcome.refs {
        screen.decision(one);
    }
    screen.footnotes();
    if !outcome.is_complete() {
        screen.incomplete();
    }
    if outcome.blocks() {
        screen.ways_on();
    }
}

struct Screen<'a> {
    outcome: &'a PushOutcome,
    ui: &'a Ui,
    style: Style,
}

impl Screen<'_> {
    fn reports(&self) -> impl Iterator<Item = &Report> {
        self.outcome.refs.iter().filter_map(|one| one.report.as_ref())
    }

    /// The worst first. Refs that share commits share findings, which come once.
    fn ranked(&self) -> Vec<&Finding> {
        let mut seen = BTreeSet::new();
        let all = self.outcome.refs.iter().flat_map(|one| &one.findings);
        let mut findings: Vec<_> =
            all.filter(|it| seen.insert((&it.id, &it.path, &it.quote))).collect();
        findings.sort_by_cached_key(|finding| finding.rank());
        findings
    }

    fn notices(&self) {
        let mut seen = BTreeSet::new();
        let of_reports = self.outcome.refs.iter().flat_map(|one| {
            // A whole history adds every file, its settings among them.
            let is_noise = |code: &str| one.depth == Depth::WholeHistory && code == "judge_edited";
            let all = one.report.iter().flat_map(|report| &report.outcome.notices);
            all.filter(move |notice| !is_noise(&notice.code))
        });
        for notice in self.outcome.notices.iter().chain(of_reports) {
            if seen.insert(Cow::from(&notice.message)) {
                self.ui.status(&format!("note: {}", notice.message));
            }
        }
        for gate in self.reports().flat_map(|report| &report.gates) {
            let reminder = format!("submit gate: {} ({})", gate.summary, gate.source);
            if seen.insert(reminder.clone().into()) {
                self.ui.status(&reminder);
            }
        }
    }

    fn findings(&self) {
        let findings = self.ranked();
        let (mut lines, mut shown) = (0, 0);
        for finding in &findings {
            let text = report::render_finding(finding, &self.style);
            lines += text.lines().count() + 1;
            if shown > 0 && lines > DETAIL_LINES && !self.style.verbose {
                break;
            }
            self.ui.print_aside(&format!("\n{text}"));
            shown += 1;
        }
        let rest = &findings[shown..];
        if !findings.is_empty() {
            self.ui.print_aside("\n");
        }
        for finding in rest.iter().take(LISTED) {
            let Finding { id, severity, title, .. } = finding;
            self.line(&format!("{id} {severity} {} {title}", finding.place()), Paint::new());
        }
        if !rest.is_empty() {
            let unlisted = rest.get(LISTED..).filter(|more| !more.is_empty());
            let more = unlisted.map(|more| format!("{} more: `git review show`. ", more.len()));
            let text = format!("{}Read one with `git review show <id>`.", more.unwrap_or_default());
            self.line(&text, Paint::new().dimmed());
            self.ui.print_aside("\n");
        }
    }

    fn decision(&self, one: &RefOutcome) {
        let label = &one.scope.label;
        match &one.report {
            // The built-in checks that stood in for a review must not read as an approval.
            Some(report) if self.is_finished(one) => {
                let (words, detail) = report::verdict(report);
                self.line(&format!("Review of {label}: {words}{detail}"), Paint::new().bold());
            }
            _ => {
                let found = count(one.findings.len(), "finding");
                self.line(&format!("Review of {label}: incomplete, {found}"), Paint::new().bold());
            }
        }
        let has_no_model = one.report.as_ref().is_some_and(|report| report.model.is_none());
        let remark = match one.depth {
            Depth::SkippedBranch => {
                "It is in hook.skip_branches, so it got the built-in checks alone."
            }
            Depth::WholeHistory => {
                "A whole history has no base, so it got the built-in checks alone."
            }
            Depth::CredentialsOnly => {
                "Its commits are new to this remote, and were searched for credentials."
            }
            Depth::Models if has_no_model && self.is_finished(one) => {
                "No model read it: `git review doctor` tells how to get one."
            }
            Depth::Models => return,
        };
        self.line(remark, Paint::new());
    }

    fn footnotes(&self) {
        let mut notes = Vec::new();
        for report in self.reports() {
            let skipped = report::skipped(report).into_iter().filter(|_| report.model.is_some());
            notes.extend(
                skipped.map(|(reason, paths)| format!("Skipped ({reason}): {}", named(&paths))),
            );
            notes.extend(report::filtered(report).map(|counts| format!("Filtered: {counts}")));
        }
        // The refs share one budget, so the last to ask a model knows what all of them spent.
        notes.extend(self.reports().filter(|it| it.model.is_some()).last().map(report::spending));
        for note in notes.iter().filter(|_| !self.style.quiet) {
            self.line(note, Paint::new().dimmed());
        }
    }

    fn is_finished(&self, one: &RefOutcome) -> bool {
        one.report.as_ref().is_some_and(|report| {
            let stands_in = one.depth == Depth::Models && report.model.is_none();
            report.is_complete() && (self.outcome.failures.is_empty() || !stands_in)
        })
    }

    fn incomplete(&self) {
        let goes = if self.outcome.blocks() { "" } else { ", and the push goes ahead without it" };
        self.line(&format!("The review is INCOMPLETE{goes}."), Paint::new().yellow().bold());
        let gaps: Vec<Gap> = self.reports().flat_map(Report::causes).collect();
        let failures = self.outcome.failures.iter().map(|error| (&error.message, &error.hint));
        let causes = failures.chain(gaps.iter().map(|gap| (&gap.reason, &gap.hint)));
        let mut seen = BTreeSet::new();
        for (cause, hint) in causes.filter(|(cause, _)| seen.insert(*cause)).take(LISTED) {
            self.step("cause", cause);
            hint.iter().for_each(|hint| self.step("hint", hint));
        }
        let unread: BTreeSet<&str> =
            gaps.iter().flat_map(|gap| &gap.paths).map(String::as_str).collect();
        if !unread.is_empty() {
            self.step("files", &named(&Vec::from_iter(unread)));
        }
        let unfinished = self.outcome.refs.iter().filter(|one| !self.is_finished(one));
        for revision in unfinished.filter_map(|one| one.revision.as_deref()) {
            self.step("finish", &format!("git review {}", quoted(revision)));
        }
        if self.outcome.refs.is_empty() {
            self.step("finish", "git review");
        }
    }

    fn ways_on(&self) {
        let blocked = Paint::new().red().bold();
        if self.outcome.has_concerns() {
            self.line("The push is blocked.", blocked);
            self.remedies();
        } else {
            self.line("The push is blocked, as hook.on_incomplete is \"block\".", blocked);
        }
        self.step("bypass", &format!("{SKIP}=1 git push, or git push --no-verify"));
    }

    fn remedies(&self) {
        let findings = self.ranked();
        if findings.iter().any(|finding| finding.commit.is_none()) {
            self.step("fix", "edit, check with `git review --worktree`, commit and push again");
        }
        for one in &self.outcome.refs {
            let Some(leak) = &one.first_leak else { continue };
            let commit = short(&leak.commit);
            let start = if leak.is_root { "--root".to_owned() } else { format!("{commit}~") };
            let branch = one.scope.branch.as_deref().map(|name| format!(" {}", quoted(name)));
            let rebase = format!("git rebase -i {start}{}", branch.unwrap_or_default());
            self.step("rewrite", &format!("`{rebase}`, and edit the credential out of {commit}"));
        }
        let mildest = [Severity::Suggestion, Severity::Warning]
            .into_iter()
            .zip([Decision::ApprovedWithComments, Decision::MinorIssues])
            .find(|&(_, decision)| self.outcome.settings.fail_on.is_reached_by(decision))
            .map_or(Severity::Critical, |(severity, _)| severity);
        let blocking = findings.iter().filter(|it| it.severity >= mildest && !it.id.is_empty());
        let ids: Vec<_> = blocking.map(|finding| finding.id.as_str()).take(DISMISSED).collect();
        if !ids.is_empty() {
            self.step("dismiss", &format!("git review dismiss {} --reason \"why\"", ids.join(" ")));
        }
    }

    fn step(&self, name: &str, text: &str) {
        self.line(&format!("  {:9}{text}", format!("{name}:")), Paint::new());
    }

    /// Never folded, so that a command can be copied.
    fn line(&self, text: &str, paint: Paint) {
        let paint = if self.style.color { paint } else { Paint::new() };
        self.ui.print_aside(&format!("{}\n", plain(text).replace('\n', " ").style(paint)));
    }
}

/// A branch's name may hold characters that a shell acts on.
fn quoted(word: &str) -> Cow<'_, str> {
    shlex::try_quote(word).unwrap_or(word.into())
}

fn named(paths: &[&str]) -> String {
    report::some(paths, NAMED, str::to_owned)
}
