//! The report as Markdown, for a pull request or a job summary.

mod escape;

use std::path::Path;

pub use escape::{block, code, inline, prose, suggestion};

use super::conformance::Readiness;
use super::patch::Fixes;
use super::{Report, wording};
use crate::finding::Finding;
use crate::phrase::some_shown;
use crate::triage::Mode;

/// More than this many files in one list are only counted.
const LISTED_FILES: usize = 20;

pub(super) fn render(report: &Report, fixes: &Fixes) -> String {
    let findings = report.outcome.findings.iter().map(finding_section).collect();
    let mut parts = parts(report, findings);
    let steps = wording::next_steps(report, fixes);
    let step = |(command, why): &(String, String)| format!("{}: {why}", code(command));
    parts.extend(list("Next", steps.iter().map(step)));
    parts.join("\n\n") + "\n"
}

/// The report as blocks to be set apart by blank lines, with `findings` in their place. Leaving
/// out blocks at the end keeps the rest well-formed.
pub fn parts(report: &Report, findings: Vec<String>) -> Vec<String> {
    let mut parts = head(report);
    parts.extend(incomplete(report));
    parts.extend(list("Notices", report.outcome.notices.iter().map(|it| inline(&it.message))));
    parts.extend(gates(report));
    if report.dry_run {
        parts.extend(planned_files(report));
    }
    parts.extend(findings);
    let hunch =
        |it: &Finding| format!("{} {} ({})", code(&it.place()), inline(&it.title), code(&it.id));
    parts.extend(list(wording::HUNCHES, report.outcome.hunches.iter().map(hunch)));
    parts.extend(conformance(report));
    parts.extend(foot(report));
    parts
}

fn head(report: &Report) -> Vec<String> {
    let mut parts = vec![format!("## Review of {}", inline(&report.scope.label))];
    if let Some(link) = &report.scope.pull_request {
        let title = format!("#{} {}", link.number, link.title);
        let is_safe = |c: char| c.is_ascii_alphanumeric() || "-._~:/%".contains(c);
        parts.push(if link.url.starts_with("http") && link.url.chars().all(is_safe) {
            format!("[{}]({})", inline(&title), link.url)
        } else {
            format!("{} {}", inline(&title), code(&link.url))
        });
    }
    let (verdict, detail) = wording::verdict(report);
    parts.push(format!("**{verdict}**{detail}"));
    let mut facts = vec![wording::size(report)];
    facts.extend(wording::reviewers(report).map(|names| format!("Reviewers: {names}")));
    parts.push(bullets(facts.iter().map(|fact| inline(fact))));
    if wording::lacks_model(report) {
        parts.push(format!("> **No model.** {} {}", wording::NO_MODEL, wording::GET_A_MODEL));
    }
    parts
}

pub(super) fn incomplete(report: &Report) -> Option<String> {
    let causes = report.causes();
    let items = causes.iter().map(|cause| {
        let mut item = inline(&cause.reason);
        if !cause.paths.is_empty() {
            item += &format!(
                "\n  - Not fully reviewed: {}",
                some_shown(&cause.paths, LISTED_FILES, code)
            );
        }
        item.extend(cause.hint.iter().map(|hint| format!("\n  - Hint: {}", inline(hint))));
        item
    });
    list("Why the review is incomplete", items)
}

pub(super) fn gates(report: &Report) -> Option<String> {
    let items = report.gates.iter().map(|gate| {
        let mark = if gate.confirmed { 'x' } else { ' ' };
        let files = some_shown(&gate.files, wording::GATE_FILES, code);
        let mut item = format!("[{mark}] {} ({})", inline(&gate.summary), code(&gate.source));
        item += &format!("\n  - Applies to {files}");
        item.extend(gate.reasons.iter().map(|reasons| format!("\n  - {}", inline(reasons))));
        item
    });
    list(wording::GATES, items)
}

fn planned_files(report: &Report) -> Option<String> {
    let files = report.files.iter().filter(|file| file.skipped.is_none());
    list(
        "Files",
        files.map(|file| format!("{} +{} -{}", code(&file.path), file.added, file.removed)),
    )
}

/// A finding with its heading, place and code.
pub fn finding_section(finding: &Finding) -> String {
    finding_with(finding, replacement_diff(finding))
}

/// `fix` is the block that shows the code of its fix.
pub(super) fn finding_with(finding: &Finding, fix: Option<String>) -> String {
    let mut parts = vec![
        format!("### {}", heading(finding)),
        format!("{}{}", code(&finding.place()), inline_remark(finding)),
    ];
    if !finding.quote.is_empty() {
        parts.push(code_block(finding, &finding.quote));
    }
    parts.extend(explanation(finding));
    parts.extend(fix);
    parts.push(origin(finding));
    parts.join("\n\n")
}

/// Code in the language of the finding's file.
pub(super) fn code_block(finding: &Finding, code: &str) -> String {
    let language = Path::new(&finding.path).extension().and_then(|it| it.to_str());
    block(language.unwrap_or_default(), &wording::abridged(code))
}

pub fn heading(finding: &Finding) -> String {
    let tag = wording::pack_tag(finding).map(|tag| code(&tag) + " ").unwrap_or_default();
    format!("{} ({}): {tag}{}", finding.severity, finding.category, inline(&finding.title))
}

pub fn origin(finding: &Finding) -> String {
    inline(&wording::origin(finding))
}

fn inline_remark(finding: &Finding) -> String {
    wording::place_remark(finding)
        .map(|remark| format!(" ({})", inline(&remark)))
        .unwrap_or_default()
}

/// Why it matters, the rule that it breaks and the fix, a block each.
pub fn explanation(finding: &Finding) -> Vec<String> {
    let labelled = |label: &str, text: &str| {
        let text = prose(text);
        // A fence or a list has to begin its line.
        let gap = if text.starts_with("```") || text.starts_with("- ") { "\n" } else { " " };
        (!text.is_empty()).then(|| format!("**{label}:**{gap}{text}"))
    };
    let problem = Some(prose(&finding.problem)).filter(|text| !text.is_empty());
    let rule = finding.rule.as_deref().and_then(|rule| labelled("Rule", rule));
    [problem, rule, labelled("Fix", &finding.fix)].into_iter().flatten().collect()
}

pub fn replacement_diff(finding: &Finding) -> Option<String> {
    let signed = |sign: char, text: &str| -> Vec<String> {
        wording::abridged(text).lines().map(|line| format!("{sign}{line}")).collect()
    };
    let lines = [signed('-', &finding.quote), signed('+', finding.replacement.as_deref()?)];
    Some(block("diff", &lines.concat().join("\n")))
}

fn conformance(report: &Report) -> Vec<String> {
    let Some(plan) = &report.outcome.conformance else { return Vec::new() };
    let tasks = plan.tasks.iter().map(|result| {
        let mut item = format!("**{}**: {}", result.status, inline(&result.task.title));
        if !result.evidence.trim().is_empty() {
            item += &format!("\n  - {}", inline(&result.evidence));
        }
        item
    });
    let readiness = Readiness::of(report, plan);
    let mut parts = vec![format!("### Plan: {}", inline(&plan.title)), bullets(tasks)];
    parts.push(format!("**{}**", readiness.line));
    parts.extend(list(wording::UPDATES, readiness.updates.iter().map(|update| inline(update))));
    parts
}

fn foot(report: &Report) -> Vec<String> {
    let mut facts: Vec<String> = wording::skipped(report)
        .iter()
        .map(|(reason, paths)| {
            format!("Skipped ({reason}): {}", some_shown(paths, LISTED_FILES, code))
        })
        .collect();
    facts.extend(wording::filtered(report).map(|counts| format!("{}{counts}", wording::FILTERED)));
    facts.push(wording::spending(report));
    let mut parts = vec![format!("### Summary\n\n{}", inline(&report.summary())), bullets(facts)];
    for result in &report.after_review {
        let outcome = if result.passed { "passed" } else { "**failed**" };
        parts.push(format!("After the review, {} {outcome}.", code(&result.command)));
        if !result.output.trim().is_empty() {
            parts.push(block("", result.output.trim_end()));
        }
    }
    if report.mode == Mode::Quick {
        parts.push("This was a quick review: one reviewer, and no look-ups.".to_owned());
    }
    parts.push(format!("_{}_", wording::BLIND_SPOTS));
    parts
}

/// A heading and its items, or nothing if there are none.
pub fn list(heading: &str, items: impl IntoIterator<Item = String>) -> Option<String> {
    let items = bullets(items);
    (!items.is_empty()).then(|| format!("### {heading}\n\n{items}"))
}

fn bullets(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}
