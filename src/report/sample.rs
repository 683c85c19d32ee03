//! Reports for tests.

use std::sync::Arc;
use std::time::Duration;

use super::{CommandResult, FileSummary, Report, RerunArguments};
use crate::briefs::Tier;
use crate::change::{Change, FileChange, MemorySnapshot, PullRequestLink, Scope, ScopeKind, Side};
use crate::context::gates::Gate;
use crate::context::plan::Task;
use crate::error::Notice;
use crate::finding::{Category, FailOn, Finding, LineRange, Severity, State};
use crate::model::Usage;
use crate::review::{
    Conformance, Filtered, Gap, Outcome, ReviewerRun, ReviewerStatus, TaskResult, TaskStatus,
};
use crate::triage::{Mode, SkipReason};

const OLD: &str = "def mean(items):\n    if not items:\n        return 0\n    total = sum(items)\n    return total / len(items)\n";
const NEW: &str = "def mean(items):\n    total = sum(items)\n    return total / (len(items) - 1)\n";

fn file() -> FileChange {
    FileChange::between("stats.py", Some(OLD), Some(NEW))
}

pub fn change() -> Change {
    let policy = Arc::new(MemorySnapshot::default());
    Change { files: vec![file()], ..Change::empty(clean().scope, policy) }
}

pub fn critical() -> Finding {
    let mut finding = Finding {
        id: "3fa9c1".into(),
        severity: Severity::Critical,
        confidence: 95,
        title: "The mean divides by one too few".into(),
        problem:
            "Every mean comes out too high, and a list of one item raises `ZeroDivisionError` \
                  in the nightly report."
                .into(),
        fix: "Divide by `len(items)`.".into(),
        replacement: Some("    return total / len(items)".into()),
        found_by: vec!["quality".into(), "logic".into()],
        reasoning: "`report.py` calls it with single items.".into(),
        ..Finding::default()
    };
    finding.anchor(&file(), Side::New, LineRange::single(3));
    finding
}

pub fn on_removed_lines() -> Finding {
    let mut finding = Finding {
        id: "77b0e2".into(),
        severity: Severity::Warning,
        category: Category::Risk,
        confidence: 85,
        title: "The guard for an empty list is gone".into(),
        problem: "Callers pass empty lists.".into(),
        fix: "Restore the guard.".into(),
        rule: Some("Handle empty input.".into()),
        pack: Some("python".into()),
        found_by: vec!["quality".into()],
        state: State::Standing,
        ..Finding::default()
    };
    finding.anchor(&file(), Side::Old, LineRange { start: 2, end: 3 });
    finding
}

pub fn without_lines() -> Finding {
    Finding {
        id: "c01d42".into(),
        path: "run me.sh".into(),
        category: Category::Tests,
        confidence: 80,
        title: "No test runs the script".into(),
        problem: "It lost its executable bit and nothing noticed.".into(),
        quote: "new mode 100644".into(),
        found_by: vec!["tests".into()],
        ..Finding::default()
    }
}

fn summary(path: &str, skipped: Option<SkipReason>) -> FileSummary {
    FileSummary { path: path.into(), old_path: None, added: 1, removed: 3, skipped }
}

fn reviewer(name: &str, status: ReviewerStatus) -> ReviewerRun {
    ReviewerRun { name: name.into(), status, files: 2, cached_files: 0 }
}

/// Complete, with no findings.
pub fn clean() -> Report {
    let scope = Scope {
        base: Some("a".repeat(40)),
        head: Some("b".repeat(40)),
        ..Scope::new(ScopeKind::Branch, "topic against origin/main (2 commits)")
    };
    let reviewers = ["quality", "logic", "tests"].map(|name| reviewer(name, ReviewerStatus::Done));
    Report {
        scope,
        provider: "anthropic".into(),
        model: Some("some-model".into()),
        mode: Mode::Standard,
        tier: Tier::Lite,
        files: vec![summary("run me.sh", None), summary("stats.py", None)],
        outcome: Outcome { reviewers: reviewers.into(), ..Outcome::default() },
        gates: Vec::new(),
        fail_on: FailOn::SignificantConcerns,
        usage: Usage {
            requests: 6,
            input_tokens: 18_400,
            cached_tokens: 9_100,
            output_tokens: 730,
            cost_usd: Some(0.0312),
        },
        elapsed: Duration::from_millis(4_230),
        dry_run: false,
        after_review: Vec::new(),
        arguments: Some(RerunArguments {
            change: Some(String::new()),
            with_edits: "--worktree".into(),
            ..RerunArguments::default()
        }),
    }
}

/// With something in every section.
pub fn full() -> Report {
    let task = |title: &str, marked_done, status, evidence: &str| TaskResult {
        task: Task { title: title.into(), source: "plans/stats.md".into(), marked_done },
        status,
        evidence: evidence.into(),
    };
    let mut report = clean();
    report.files.push(summary("uv.lock", Some(SkipReason::Lock)));
    report.outcome.reviewers.push(reviewer("docs", ReviewerStatus::Skipped));
    report.outcome.findings = vec![critical(), on_removed_lines(), without_lines()];
    report.outcome.hunches = vec![Finding {
        id: "90ee11".into(),
        title:
            "Summing floats in this order may lose precision for the very long lists in batch jobs"
                .into(),
        confidence: 55,
        ..on_removed_lines()
    }];
    report.outcome.filtered =
        Filtered { ungrounded: 1, rejected: 2, fixed: 1, ..Filtered::default() };
    report.outcome.summary = Some("The new divisor breaks every mean.".into());
    report.outcome.notices = vec![Notice::new("uncommitted", "2 uncommitted files were left out")];
    report.outcome.conformance = Some(Conformance {
        title: "Statistics".into(),
        tasks: vec![
            task("Add the mean", false, TaskStatus::Done, "stats.py:1"),
            task("Add the median", true, TaskStatus::Missing, "No such function."),
        ],
    });
    report.gates = vec![Gate {
        summary: "Regenerate the API index.".into(),
        reasons: Some("The site is built from it.".into()),
        source: "AGENTS.md".into(),
        files: ["a.py", "b.py", "c.py", "d.py", "e.py"].map(String::from).into(),
        confirmed: false,
    }];
    report.after_review = vec![CommandResult {
        command: "./smoke.sh".into(),
        passed: false,
        output: "503 from /health\n".into(),
    }];
    report
}

/// No findings, because both reviewers of both files hit the same wall.
pub fn incomplete() -> Report {
    let gap = |path: &str| Gap {
        paths: vec![path.into()],
        reason: "anthropic refused the key".into(),
        hint: Some("check ANTHROPIC_API_KEY".into()),
    };
    let mut report = clean();
    report.outcome.gaps = vec![gap("stats.py"), gap("run me.sh"), gap("stats.py")];
    report.outcome.reviewers.iter_mut().for_each(|run| run.status = ReviewerStatus::Failed);
    report
}

/// `text` in every place that a model or a repository can reach.
pub fn filled_with(text: &str) -> Report {
    let mut report = full();
    let (outcome, some) = (&mut report.outcome, || Some(text.to_owned()));
    outcome.gaps = vec![Gap { paths: vec![text.into()], reason: text.into(), hint: some() }];
    outcome.summary = some();
    report.arguments =
        Some(RerunArguments { change: some(), paths: text.into(), ..RerunArguments::default() });
    let mut places = vec![&mut report.scope.label, &mut outcome.notices[0].message];
    for it in outcome.findings.iter_mut().chain(&mut outcome.hunches) {
        (it.replacement, it.rule, it.pack) = (some(), some(), some());
        places.extend([&mut it.path, &mut it.title, &mut it.problem, &mut it.fix, &mut it.quote]);
        places.extend([&mut it.reasoning, &mut it.found_by[0]]);
        places.extend(&mut it.excerpt.lines);
    }
    for plan in outcome.conformance.iter_mut() {
        places.push(&mut plan.title);
        for it in &mut plan.tasks {
            places.extend([&mut it.task.title, &mut it.task.source, &mut it.evidence]);
        }
    }
    for it in &mut report.gates {
        places.extend([&mut it.summary, &mut it.source, &mut it.files[0]]);
        places.extend(&mut it.reasons);
    }
    places.extend(outcome.reviewers.iter_mut().map(|run| &mut run.name));
    places.extend(report.files.iter_mut().map(|file| &mut file.path));
    places.extend(report.after_review.iter_mut().flat_map(|it| [&mut it.command, &mut it.output]));
    places.extend(&mut report.model);
    places.into_iter().for_each(|place| text.clone_into(place));
    report.scope.kind = ScopeKind::Pr;
    report.scope.pull_request =
        Some(PullRequestLink { number: 7, title: text.into(), url: text.into() });
    report
}
