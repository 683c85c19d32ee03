//! The report for people at a terminal.

mod code;
mod finding;
mod page;
mod stats;

pub use finding::render_finding;
use owo_colors::Style as Paint;
use page::{BAD, BOLD, DIM, GOOD, NORMAL, NOTE, Page, RISKY};
pub use stats::render_stats;
use unicode_width::UnicodeWidthStr;

use super::conformance::Readiness;
use super::inert::{name, one_line};
use super::patch::Fixes;
use super::{Report, Style, wording};
use crate::finding::Decision;
use crate::phrase::{count, some_shown};
use crate::review::TaskStatus;
use crate::triage::Mode;

const INDENT: (&str, Paint) = ("  ", NORMAL);

pub(super) fn render(report: &Report, fixes: &Fixes, style: &Style) -> String {
    let mut page = Page::new(style);
    let is_short = style.quiet || report.mode == Mode::Quick && !report.dry_run;
    let listed = if style.verbose { usize::MAX } else { 5 };
    head(&mut page, report, is_short);
    if !style.quiet {
        notices(&mut page, report);
    }
    gates(&mut page, report);
    if report.dry_run || style.verbose {
        files(&mut page, report);
    }
    if report.dry_run || style.verbose || report.mode == Mode::Ensemble && !is_short {
        coverage(&mut page, report);
    }
    for finding in &report.outcome.findings {
        page.gap();
        finding::full(&mut page, finding, style.verbose);
    }
    if !style.quiet && !report.outcome.hunches.is_empty() {
        heading(&mut page, wording::HUNCHES);
        report.outcome.hunches.iter().for_each(|hunch| finding::brief(&mut page, hunch));
    }
    conformance(&mut page, report);
    incomplete(&mut page, report, listed);
    if !style.quiet {
        foot(&mut page, report, listed);
    }
    after_review(&mut page, report);
    if !style.quiet {
        next_steps(&mut page, report, fixes);
    }
    page.finish()
}

fn heading(page: &mut Page, text: &str) {
    page.gap();
    page.text(text, BOLD);
}

fn verdict_paint(report: &Report) -> Paint {
    match report.decision() {
        _ if report.dry_run => NOTE,
        Some(Decision::SignificantConcerns) | None => BAD,
        Some(Decision::MinorIssues) => RISKY,
        Some(_) if wording::no_model_read(report) => NOTE,
        Some(Decision::Approved | Decision::ApprovedWithComments) => GOOD,
    }
}

fn head(page: &mut Page, report: &Report, is_short: bool) {
    page.text(&format!("Review of {}", name(&report.scope.label)), BOLD);
    if let Some(link) = &report.scope.pull_request {
        if !report.scope.label.contains(&link.title) {
            page.text(&format!("#{} {}", link.number, one_line(&link.title)), NORMAL);
        }
        page.line(&[(&name(&link.url), DIM)]);
    }
    let (verdict, detail) = wording::verdict(report);
    page.text(&format!("{verdict}{detail}"), verdict_paint(report));
    if !is_short && !report.files.is_empty() {
        page.text(&wording::size(report), DIM);
        if !report.dry_run
            && let Some(reviewers) = wording::reviewers(report)
        {
            page.labelled(("Reviewers: ", DIM), &reviewers, DIM);
        }
    }
}

fn notices(page: &mut Page, report: &Report) {
    page.gap();
    let lacks_model = wording::lacks_model(report);
    if lacks_model {
        let text = format!("{}\n{}", wording::NO_MODEL, wording::GET_A_MODEL);
        page.labelled(("no model: ", RISKY), &text, NORMAL);
    }
    for notice in report.outcome.notices.iter().filter(|it| !lacks_model || it.code != "no_model") {
        page.labelled(("note: ", NOTE), &notice.message, NORMAL);
    }
}

fn gates(page: &mut Page, report: &Report) {
    if !report.gates.is_empty() {
        heading(page, wording::GATES);
    }
    for gate in &report.gates {
        let mark = if gate.confirmed { ("  [x] ", GOOD) } else { ("  [ ] ", RISKY) };
        page.labelled(mark, &gate.summary, NORMAL);
        let files = some_shown(&gate.files, wording::GATE_FILES, name);
        let applies = format!("{}, for {files}", name(&gate.source));
        for text in gate.reasons.iter().chain([&applies]) {
            page.labelled(("      ", NORMAL), text, DIM);
        }
    }
}

fn files(page: &mut Page, report: &Report) {
    if !report.files.is_empty() {
        heading(page, "Files");
    }
    for file in &report.files {
        let status = report.status_of(file).name();
        let from =
            file.old_path.as_ref().map(|old| format!("{} -> ", name(old))).unwrap_or_default();
        let reason =
            file.skipped.map(|it| format!(" ({})", wording::skip_reason(it))).unwrap_or_default();
        let text = format!("{from}{} +{} -{}{reason}", name(&file.path), file.added, file.removed);
        page.labelled((&format!("  {status:9}"), DIM), &text, NORMAL);
    }
}

/// How much of the change each reviewer gets.
fn coverage(page: &mut Page, report: &Report) {
    let runs = &report.outcome.reviewers;
    let Some(widest) = runs.iter().map(|run| name(&run.name).width()).max() else { return };
    heading(page, "Reviewers");
    for run in runs {
        let mut text = format!("{}, {}", run.status, count(run.files, "file"));
        if run.cached_files > 0 {
            text += &format!(" ({} cached)", run.cached_files);
        }
        page.labelled((&format!("  {:widest$}  ", name(&run.name)), NORMAL), &text, DIM);
    }
}

fn conformance(page: &mut Page, report: &Report) {
    let Some(plan) = &report.outcome.conformance else { return };
    heading(page, &format!("Plan: {}", one_line(&plan.title)));
    for result in &plan.tasks {
        let paint = match result.status {
            TaskStatus::Done => GOOD,
            TaskStatus::Partial => RISKY,
            TaskStatus::Missing => BAD,
        };
        let label = format!("  {:8}", result.status.to_string());
        page.labelled((&label, paint), &one_line(&result.task.title), NORMAL);
        if !result.evidence.trim().is_empty() {
            page.labelled((&" ".repeat(label.len()), NORMAL), &one_line(&result.evidence), DIM);
        }
    }
    let readiness = Readiness::of(report, plan);
    page.text(&readiness.line, if readiness.ready { GOOD } else { RISKY });
    if !readiness.updates.is_empty() {
        heading(page, wording::UPDATES);
    }
    readiness.updates.iter().for_each(|update| page.labelled(INDENT, &one_line(update), NORMAL));
}

fn incomplete(page: &mut Page, report: &Report, listed: usize) {
    for cause in report.causes() {
        page.gap();
        page.labelled(("incomplete: ", BAD), &cause.reason, BOLD);
        if !cause.paths.is_empty() {
            let files = some_shown(&cause.paths, listed, name);
            page.labelled(("  not fully reviewed: ", DIM), &files, NORMAL);
        }
        if let Some(hint) = &cause.hint {
            page.labelled(("  hint: ", NOTE), hint, NORMAL);
        }
    }
}

fn foot(page: &mut Page, report: &Report, listed: usize) {
    page.gap();
    if !report.dry_run {
        for (reason, paths) in wording::skipped(report) {
            let label = format!("Skipped ({reason}): ");
            page.labelled((&label, DIM), &some_shown(&paths, listed, name), DIM);
        }
    }
    if let Some(counts) = wording::filtered(report) {
        page.labelled((wording::FILTERED, DIM), &counts, DIM);
    }
    // After a screen of findings the decision has scrolled away, and its colour brings it back.
    page.text(&one_line(&report.summary()), verdict_paint(report));
    page.text(&wording::spending(report), if report.dry_run { NORMAL } else { DIM });
}

fn after_review(page: &mut Page, report: &Report) {
    if !report.after_review.is_empty() {
        heading(page, "After the review");
    }
    for result in &report.after_review {
        let label = if result.passed { ("  passed ", GOOD) } else { ("  failed ", BAD) };
        page.labelled(label, &result.command, NORMAL);
        if !result.output.trim().is_empty() {
            page.labelled(("         ", NORMAL), &result.output, DIM);
        }
    }
}

/// A command is never folded. What it is for goes beside it where there is room, else above it.
fn next_steps(page: &mut Page, report: &Report, fixes: &Fixes) {
    let steps = wording::next_steps(report, fixes);
    let Some(longest_reason) = steps.iter().map(|(_, why)| why.len()).max() else { return };
    // The command that applies the fixes comes first, and is too long to share a line.
    let short_steps = steps.iter().skip(usize::from(fixes.count() > 0));
    let widest = short_steps.map(|(command, _)| command.width()).max().unwrap_or(0);
    let fits = widest + "    # ".len() + longest_reason <= page.width();
    let column = if fits { widest } else { 0 };
    heading(page, "Next");
    for (command, why) in steps {
        let (command, why) = (name(&command), format!("# {why}"));
        if command.width() <= column {
            page.line(&[INDENT, (&format!("{command:column$}  "), NORMAL), (&why, DIM)]);
        } else {
            page.labelled(INDENT, &why, DIM);
            page.line(&[INDENT, (&command, NORMAL)]);
        }
    }
}
