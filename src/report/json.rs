//! The JSON report. These structs are the public contract, whatever becomes of the inner types.
//!
//! Paths and code are exact. Prose has its control characters spelled out, as `jq -r` would
//! otherwise hand them to a terminal.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Value, json};

use super::conformance::Readiness;
use super::inert::{self, visible};
use super::{CommandResult, FileSummary, FindingList, Report, wording};
use crate::briefs::Tier;
use crate::change::{PullRequestLink, ScopeKind, Side};
use crate::context::gates::Gate;
use crate::error::Error;
use crate::finding::{Category, Decision, Finding, Severity, State};
use crate::model::Usage;
use crate::review::{Conformance, Filtered, ReviewerRun, ReviewerStatus, TaskStatus};

pub(super) const SCHEMA: u32 = 1;

pub(super) fn render(report: &Report) -> String {
    let (outcome, scope) = (&report.outcome, &report.scope);
    inert::json(&ReportView {
        schema: SCHEMA,
        decision: report.decision(),
        complete: report.is_complete(),
        exit_code: report.exit_code(),
        error: (),
        provider: &report.provider,
        model: report.model.as_deref(),
        tier: report.tier,
        scope: ScopeView {
            kind: scope.kind,
            base: scope.base.as_deref(),
            head: scope.head.as_deref(),
            label: visible(&scope.label),
            pull_request: scope.pull_request.as_ref(),
        },
        reviewers: outcome.reviewers.iter().map(|run| ReviewerView::of(report, run)).collect(),
        files: report.files.iter().map(|file| FileView::of(report, file)).collect(),
        findings: outcome.findings.iter().map(FindingView::of).collect(),
        hunches: outcome.hunches.iter().map(FindingView::of).collect(),
        filtered: outcome.filtered,
        gates: report.gates.iter().map(GateView::of).collect(),
        conformance: outcome.conformance.as_ref().map(|plan| ConformanceView::of(report, plan)),
        notices: notices(report),
        summary: visible(&report.summary()),
        usage: report.usage,
        elapsed_ms: report.elapsed.as_millis(),
        dry_run: report.dry_run,
        after_review: &report.after_review,
    })
}

pub(super) fn render_list(list: &FindingList) -> String {
    let views = |findings: &[Finding]| -> Vec<Value> {
        findings.iter().map(|it| json!(FindingView::of(it))).collect()
    };
    let (mut findings, hunches) = (views(&list.findings), views(&list.hunches));
    for (finding, branch) in findings.iter_mut().zip(&list.branches) {
        finding["branch"] = json!(branch);
    }
    inert::json(&json!({"schema": SCHEMA, "findings": findings, "hunches": hunches}))
}

/// What takes the report's place when the review cannot start.
pub fn render_error(error: &Error) -> String {
    let hint = error.hint.as_deref().map(visible);
    inert::json(&json!({
        "schema": SCHEMA,
        "exit_code": 2,
        "error": {"code": error.code, "message": visible(&error.message), "hint": hint},
    }))
}

fn notices(report: &Report) -> Vec<NoticeView<'_>> {
    let notice = |code, message: &str| NoticeView { code, message: visible(message).into_owned() };
    let mut notices: Vec<NoticeView> =
        report.outcome.notices.iter().map(|it| notice(&it.code, &it.message)).collect();
    if wording::lacks_model(report) && !notices.iter().any(|it| it.code == "no_model") {
        let message = format!("No model. {} {}", wording::NO_MODEL, wording::GET_A_MODEL);
        notices.push(notice("no_model", &message));
    }
    notices.extend(report.causes().into_iter().map(|cause| match cause.hint {
        Some(hint) => notice("incomplete", &format!("{} (hint: {hint})", cause.reason)),
        None => notice("incomplete", &cause.reason),
    }));
    notices
}

#[derive(Serialize)]
struct ReportView<'a> {
    schema: u32,
    decision: Option<Decision>,
    complete: bool,
    exit_code: u8,
    /// Always null: a review that could not start has no report.
    error: (),
    provider: &'a str,
    model: Option<&'a str>,
    tier: Tier,
    scope: ScopeView<'a>,
    reviewers: Vec<ReviewerView<'a>>,
    files: Vec<FileView<'a>>,
    findings: Vec<FindingView<'a>>,
    hunches: Vec<FindingView<'a>>,
    filtered: Filtered,
    gates: Vec<GateView<'a>>,
    conformance: Option<ConformanceView<'a>>,
    notices: Vec<NoticeView<'a>>,
    summary: Cow<'a, str>,
    usage: Usage,
    elapsed_ms: u128,
    dry_run: bool,
    after_review: &'a [CommandResult],
}

#[derive(Serialize)]
struct ScopeView<'a> {
    kind: ScopeKind,
    base: Option<&'a str>,
    head: Option<&'a str>,
    label: Cow<'a, str>,
    pull_request: Option<&'a PullRequestLink>,
}

#[derive(Serialize)]
struct NoticeView<'a> {
    code: &'a str,
    message: String,
}

#[derive(Serialize)]
struct ReviewerView<'a> {
    name: &'a str,
    status: ReviewerStatus,
    findings: usize,
    files: usize,
    cached_files: usize,
}

impl<'a> ReviewerView<'a> {
    fn of(report: &Report, run: &'a ReviewerRun) -> Self {
        Self {
            name: &run.name,
            status: run.status,
            findings: report.count_by(&run.name),
            files: run.files,
            cached_files: run.cached_files,
        }
    }
}

#[derive(Serialize)]
struct FileView<'a> {
    path: &'a str,
    old_path: Option<&'a str>,
    added: usize,
    removed: usize,
    status: &'static str,
    reason: Option<String>,
}

impl<'a> FileView<'a> {
    fn of(report: &Report, file: &'a FileSummary) -> Self {
        let status = report.status_of(file);
        Self {
            path: &file.path,
            old_path: file.old_path.as_deref(),
            added: file.added,
            removed: file.removed,
            status: status.name(),
            reason: status.reason().map(|reason| visible(&reason).into_owned()),
        }
    }
}

#[derive(Serialize)]
struct FindingView<'a> {
    id: &'a str,
    path: &'a str,
    side: Side,
    start_line: Option<usize>,
    end_line: Option<usize>,
    severity: Severity,
    category: Category,
    confidence: u8,
    title: Cow<'a, str>,
    problem: Cow<'a, str>,
    fix: Cow<'a, str>,
    quote: &'a str,
    rule: Option<Cow<'a, str>>,
    pack: Option<&'a str>,
    found_by: &'a [String],
    state: State,
    replacement: Option<&'a str>,
    replacement_ok: bool,
    reasoning: Cow<'a, str>,
    commit: Option<&'a str>,
}

impl<'a> FindingView<'a> {
    fn of(finding: &'a Finding) -> Self {
        Self {
            id: &finding.id,
            path: &finding.path,
            side: finding.side,
            start_line: finding.lines.map(|lines| lines.start),
            end_line: finding.lines.map(|lines| lines.end),
            severity: finding.severity,
            category: finding.category,
            confidence: finding.confidence,
            title: visible(&finding.title),
            problem: visible(&finding.problem),
            fix: visible(&finding.fix),
            quote: &finding.quote,
            rule: finding.rule.as_deref().map(visible),
            pack: finding.pack.as_deref(),
            found_by: &finding.found_by,
            state: finding.state,
            replacement: finding.replacement.as_deref(),
            replacement_ok: finding.replacement_ok,
            reasoning: visible(&finding.reasoning),
            commit: finding.commit.as_deref(),
        }
    }
}

#[derive(Serialize)]
struct GateView<'a> {
    summary: Cow<'a, str>,
    source: &'a str,
    files: &'a [String],
    confirmed: bool,
    reasons: Option<Cow<'a, str>>,
}

impl<'a> GateView<'a> {
    fn of(gate: &'a Gate) -> Self {
        Self {
            summary: visible(&gate.summary),
            source: &gate.source,
            files: &gate.files,
            confirmed: gate.confirmed,
            reasons: gate.reasons.as_deref().map(visible),
        }
    }
}

#[derive(Serialize)]
struct ConformanceView<'a> {
    title: Cow<'a, str>,
    tasks: Vec<TaskView<'a>>,
    done: usize,
    total: usize,
    ready: bool,
    readiness: String,
    updates: Vec<String>,
}

#[derive(Serialize)]
struct TaskView<'a> {
    title: Cow<'a, str>,
    source: &'a str,
    status: TaskStatus,
    evidence: Cow<'a, str>,
    marked_done: bool,
}

impl<'a> ConformanceView<'a> {
    fn of(report: &Report, plan: &'a Conformance) -> Self {
        let readiness = Readiness::of(report, plan);
        let tasks = plan.tasks.iter().map(|result| TaskView {
            title: visible(&result.task.title),
            source: &result.task.source,
            status: result.status,
            evidence: visible(&result.evidence),
            marked_done: result.task.marked_done,
        });
        Self {
            title: visible(&plan.title),
            tasks: tasks.collect(),
            done: readiness.done,
            total: plan.tasks.len(),
            ready: readiness.ready,
            readiness: readiness.line,
            updates: readiness.updates.iter().map(|it| visible(it).into_owned()).collect(),
        }
    }
}
