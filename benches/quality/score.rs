//! Holds reports against the labels.

use serde_json::Value;

use crate::cases::{Bug, Trial};
use crate::common::sandbox::Sandbox;
use crate::common::table::Table;
use crate::common::{Result, median};
use crate::interval::{mean, share};

/// How many lines from the labelled ones a finding may stand.
const NEAR: u64 = 5;

pub struct Scored<'a> {
    pub trial: &'a Trial,
    report: Value,
    /// The findings at the bug, the most severe first.
    hits: Vec<Value>,
    hunches_at_bug: Vec<Value>,
}

impl<'a> Scored<'a> {
    pub fn new(trial: &'a Trial, report: Value, sandbox: &Sandbox) -> Result<Self> {
        let (mut hits, mut hunches_at_bug) = (Vec::new(), Vec::new());
        if let Some(bug) = &trial.bug {
            let diff = sandbox.git(&["diff", "-U0", "main", "topic", "--", &bug.path])?;
            let at_bug = |list: &str| -> Vec<Value> {
                entries(&report[list])
                    .iter()
                    .filter(|finding| is_near(finding, bug, &diff))
                    .cloned()
                    .collect()
            };
            (hits, hunches_at_bug) = (at_bug("findings"), at_bug("hunches"));
            hits.sort_by_key(|hit| !is_critical(hit));
        }
        Ok(Self { trial, report, hits, hunches_at_bug })
    }

    pub fn outcome(&self) -> String {
        let outcome = match (&self.trial.bug, self.hits.first()) {
            (None, _) if self.is_blocked() => "BLOCKED",
            (None, _) => "passed",
            (Some(_), Some(hit)) if is_critical(hit) => "found and blocked",
            (Some(_), Some(_)) => "found",
            (Some(_), None) if self.hunches_at_bug.is_empty() => "MISSED",
            (Some(_), None) => "HUNCH",
        };
        format!("{outcome}{}", if self.is_complete() { "" } else { ", incomplete" })
    }

    fn findings(&self) -> &[Value] {
        entries(&self.report["findings"])
    }

    fn is_blocked(&self) -> bool {
        self.findings().iter().any(is_critical)
    }

    fn is_complete(&self) -> bool {
        self.report["complete"] == true
    }

    fn number(&self, pointer: &str) -> f64 {
        self.report.pointer(pointer).and_then(Value::as_f64).unwrap_or_default()
    }
}

pub fn cases(scored: &[Scored]) -> Table {
    let columns = "Case | Commits | Outcome | Findings | Tokens in | Seconds | Label | Reported";
    let mut table = Table::new("Cases", columns);
    for case in scored {
        let shown = match case.trial.bug {
            Some(_) => case.hits.first().or(case.hunches_at_bug.first()),
            None => case.findings().first(),
        };
        let label = case.trial.bug.as_ref().map(|bug| format!("{}: {}", bug.severity, bug.summary));
        let cells = [
            case.number("/bench/commits").to_string(),
            case.outcome(),
            case.findings().len().to_string(),
            case.number("/usage/input_tokens").to_string(),
            format!("{:.0}", case.number("/bench/seconds")),
            label.unwrap_or_default(),
            shown.and_then(|finding| finding["title"].as_str()).unwrap_or_default().to_owned(),
        ];
        table.row(case.trial.name(), cells);
    }
    table
}

/// An incomplete review stays in every count: a bug that it did not report is a miss.
pub fn summary(scored: &[Scored]) -> Table {
    let group = |wanted: fn(&Trial) -> bool| -> Vec<&Scored> {
        scored.iter().filter(|case| wanted(case.trial)).collect()
    };
    let groups = [
        group(|trial| trial.bug.is_some()),
        group(|trial| trial.bug.is_some() && !trial.buried),
        group(|trial| trial.buried),
        group(|trial| trial.bug.is_none()),
    ];
    let mut table =
        Table::new("Summary, with 95% intervals", "Measure | All bugs | Alone | Buried | Clean");
    let mut rate = |name: &str, outcome: fn(&Scored) -> Option<bool>| {
        table.row(
            name,
            groups.iter().map(|group| share(group.iter().filter_map(|case| outcome(case)))),
        );
    };
    rate("Bugs found", |case| case.trial.bug.as_ref().map(|_| !case.hits.is_empty()));
    rate("Bugs found or suspected", |case| {
        case.trial.bug.as_ref().map(|_| !case.hits.is_empty() || !case.hunches_at_bug.is_empty())
    });
    rate("Critical bugs blocked", |case| {
        let critical = case.trial.bug.as_ref().filter(|bug| bug.severity == "critical");
        critical.map(|_| case.hits.iter().any(is_critical))
    });
    rate("Blocked for any reason", |case| Some(case.is_blocked()));
    rate("Incomplete", |case| Some(!case.is_complete()));
    let counts = |group: &Vec<&Scored>| mean(group.iter().map(|case| case.findings().len() as f64));
    table.row("Findings per review", groups.iter().map(counts));
    for (name, pointer) in [
        ("Median requests", "/usage/requests"),
        ("Median tokens in", "/usage/input_tokens"),
        ("Median tokens out", "/usage/output_tokens"),
        ("Median seconds", "/bench/seconds"),
    ] {
        let middle = |group: &Vec<&Scored>| median(group.iter().map(|case| case.number(pointer)));
        table.row(
            name,
            groups.iter().map(|group| format!("{:.0}", middle(group)).replace("NaN", "-")),
        );
    }
    table
}

fn entries(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn is_critical(finding: &Value) -> bool {
    finding["severity"] == "critical"
}

fn is_near(finding: &Value, bug: &Bug, diff: &str) -> bool {
    let line = |end: &str| {
        let number = finding[end].as_u64()?;
        Some(if finding["side"] == "old" { on_new_side(number, diff) } else { number })
    };
    let lines = line("start_line").zip(line("end_line"));
    finding["path"] == *bug.path
        && lines.is_some_and(|(start, end)| {
            start <= bug.end_line + NEAR && bug.start_line <= end + NEAR
        })
}

/// Where a removed line was, in the numbering that the labels use: the start of its hunk.
fn on_new_side(old_line: u64, diff: &str) -> u64 {
    let starts = |header: &str| {
        let mut ranges = header.strip_prefix("@@ -")?.split(" +");
        let mut start = || ranges.next()?.split([',', ' ']).next()?.parse::<u64>().ok();
        start().zip(start())
    };
    let hunks = diff.lines().filter_map(starts);
    hunks
        .min_by_key(|&(old, _)| (old > old_line, old.abs_diff(old_line)))
        .map_or(old_line, |(_, new)| new)
}
