//! The sentences that the formats share. Untrusted text in them is left for each format to escape.

use std::collections::BTreeMap;

use super::patch::Fixes;
use super::{FileStatus, Report};
use crate::change::{ScopeKind, Side};
use crate::checks::TAG_MESSAGE;
use crate::finding::{Decision, Finding, Severity, State};
use crate::model::Usage;
use crate::phrase::{count, counted};
use crate::review::ReviewerStatus;
use crate::triage::{Mode, SkipReason};

pub const NO_MODEL: &str = "Only the built-in checks ran (secrets, conflict markers, broken data \
    files, calls to removed functions, hidden characters). No model read the logic.";
pub const GET_A_MODEL: &str = "To get a model, set `ANTHROPIC_API_KEY`, `OPENAI_API_KEY` or \
    `GEMINI_API_KEY`, start Ollama, or log in to `claude` or `codex`; then run `git review doctor`.";
pub const BLIND_SPOTS: &str = "Model review misses architectural fit, effects on other \
    repositories, subtle races and business intent. Those still need a person.";
pub const FILTERED: &str = "Findings not shown: ";
pub const GATES: &str = "Before you submit";
pub const HUNCHES: &str = "Hunches (unconfirmed, and not part of the decision)";
pub const UPDATES: &str = "To update in the plan";
/// How many of a gate's files are named.
pub const GATE_FILES: usize = 3;

impl Report {
    /// The decision and then the summary, for where the rest of the report is not shown.
    pub fn conclusion(&self) -> String {
        let (words, detail) = verdict(self);
        format!("{words}{detail}. {}", self.summary())
    }

    /// The coordinator's sentence, or one made in code.
    pub fn summary(&self) -> String {
        if let Some(summary) = self.outcome.summary.as_deref().filter(|it| !it.trim().is_empty()) {
            return summary.trim().to_owned();
        }
        let read = self.files.iter().filter(|file| file.skipped.is_none()).count();
        let files = count(read, "file");
        let unfinished = if self.is_complete() { "" } else { "The review is incomplete. " };
        let found = match self.outcome.findings.as_slice() {
            _ if self.files.is_empty() => "There is nothing to review.".to_owned(),
            _ if self.dry_run => format!("{files} would be reviewed; nothing was sent."),
            [] if !self.is_complete() => {
                "There may be problems in what it did not finish.".to_owned()
            }
            [] if read == 0 => "Every changed file was skipped.".to_owned(),
            [] if self.model.is_none() => format!("The built-in checks found nothing in {files}."),
            [] => format!("No problems found in {files}."),
            [only] => {
                format!("One finding, at {}: {}.", only.place(), only.title.trim_end_matches('.'))
            }
            all @ [first, ..] => format!("{} findings; start with {}.", all.len(), first.place()),
        };
        format!("{unfinished}{found}")
    }
}

/// The decision in words, and what follows it on its line. Neither holds untrusted text.
pub fn verdict(report: &Report) -> (&'static str, String) {
    let is_unread = no_model_read(report);
    let words = match report.decision() {
        _ if report.dry_run => return ("Dry run", ": nothing was sent".to_owned()),
        Some(Decision::Approved) if report.files.is_empty() => "Nothing to review",
        Some(Decision::Approved) if is_unread => "The built-in checks passed",
        Some(Decision::ApprovedWithComments) if is_unread => "Comments",
        Some(Decision::Approved) => "Approved",
        Some(Decision::ApprovedWithComments) => "Approved with comments",
        Some(Decision::MinorIssues) => "Minor issues",
        Some(Decision::SignificantConcerns) => "Significant concerns",
        None => "Incomplete",
    };
    let findings = &report.outcome.findings;
    let of = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
    let counts: Vec<String> = [Severity::Critical, Severity::Warning, Severity::Suggestion]
        .into_iter()
        .filter(|&severity| of(severity) > 0)
        .map(|severity| match severity {
            Severity::Critical => format!("{} critical", of(severity)),
            _ => count(of(severity), &severity.to_string()),
        })
        .collect();
    let mut detail =
        if counts.is_empty() { String::new() } else { format!(": {}", counts.join(", ")) };
    match report.decision() {
        None => detail += " (no decision)",
        Some(_) if !report.is_complete() => detail += " (and the review is incomplete)",
        Some(_) if is_unread && !report.files.is_empty() => detail += " (no model read the code)",
        Some(_) => {}
    }
    (words, detail)
}

/// There was no model, or every file was skipped.
pub fn no_model_read(report: &Report) -> bool {
    report.model.is_none() || report.files.iter().all(|file| file.skipped.is_some())
}

/// There was something to read and no model to read it.
pub fn lacks_model(report: &Report) -> bool {
    report.model.is_none() && report.files.iter().any(|file| file.skipped.is_none())
}

/// `3 files, +10 -2, lite tier, some-model (provider)`.
pub fn size(report: &Report) -> String {
    let added: usize = report.files.iter().map(|file| file.added).sum();
    let removed: usize = report.files.iter().map(|file| file.removed).sum();
    let failed = |file: &&_| matches!(report.status_of(file), FileStatus::Failed(_));
    let files =
        match (count(report.files.len(), "file"), report.files.iter().filter(failed).count()) {
            (files, 0) => files,
            (files, failed) => format!("{files} ({failed} failed)"),
        };
    let depth = match report.mode {
        Mode::Quick => "quick".to_owned(),
        Mode::Standard => format!("{} tier", report.tier),
        Mode::Ensemble => format!("{} tier, ensemble", report.tier),
        Mode::Thorough => format!("{} tier, thorough", report.tier),
    };
    let reader = match report.model.as_deref() {
        _ if no_model_read(report) => String::new(),
        Some("default") if report.provider == "command" => format!(", {depth}, your own command"),
        model => format!(", {depth}, {} ({})", model.unwrap_or_default(), report.provider),
    };
    format!("{files}, +{added} -{removed}{reader}")
}

/// Each reviewer with its count of findings, or with why it has none. Those that came to the same
/// are named together.
pub fn reviewers(report: &Report) -> Option<String> {
    let mut groups: Vec<(String, Vec<&str>)> = Vec::new();
    for run in &report.outcome.reviewers {
        let found = report.count_by(&run.name);
        let remark = match run.status {
            ReviewerStatus::Planned => "planned".to_owned(),
            ReviewerStatus::Done if run.name == "coordinator" => "summed up".to_owned(),
            ReviewerStatus::Done if found == 0 => "found nothing".to_owned(),
            ReviewerStatus::Done => format!("had {}", count(found, "finding")),
            ReviewerStatus::Skipped => "not needed".to_owned(),
            status if found == 0 => status.to_string(),
            status => format!("had {} and {status}", count(found, "finding")),
        };
        match groups.iter_mut().find(|group| group.0 == remark) {
            Some(group) => group.1.push(&run.name),
            None => groups.push((remark, vec![&run.name])),
        }
    }
    let in_words = |(remark, names): &(String, Vec<&str>)| {
        let each = if names.len() > 1 && remark.starts_with("had") { " each" } else { "" };
        format!("{}{each} {remark}", names.join(", "))
    };
    let groups: Vec<String> = groups.iter().map(in_words).collect();
    (!groups.is_empty()).then(|| groups.join("; "))
}

/// The title, after the tag of the pack that it came from.
pub fn title(finding: &Finding) -> String {
    pack_tag(finding).map(|tag| tag + " ").unwrap_or_default() + &finding.title
}

/// `[pack]`, unless the title has it already.
pub fn pack_tag(finding: &Finding) -> Option<String> {
    let tag = format!("[{}]", finding.pack.as_ref()?);
    (!finding.title.contains(&tag)).then_some(tag)
}

/// What to know when the place is not a line of the new file.
pub fn place_remark(finding: &Finding) -> Option<String> {
    match (&finding.commit, finding.side, finding.lines) {
        (Some(_), ..) if finding.path == TAG_MESSAGE => None,
        (Some(commit), ..) => Some(format!("in commit {}", short(commit))),
        (None, Side::Old, Some(_)) => Some("removed code, numbered as in the old file".to_owned()),
        _ => None,
    }
}

/// Its id, who found it and how sure they are.
pub fn origin(finding: &Finding) -> String {
    let mut origin = if finding.is_built_in() && finding.found_by.len() == 1 {
        "found by a built-in check".to_owned()
    } else if finding.confidence == 0 {
        // A dismissal does not keep the confidence.
        format!("found by {}", finding.found_by.join(", "))
    } else {
        format!("found by {} ({}% sure)", finding.found_by.join(", "), finding.confidence)
    };
    if finding.state == State::Standing {
        origin += ", still open from an earlier review";
    }
    if finding.id.is_empty() { origin } else { format!("id {}, {origin}", finding.id) }
}

/// Code cut to what fits in a comment. A line of a generated file can run to megabytes.
pub fn abridged(code: &str) -> String {
    const LINES: usize = 40;
    const COLUMNS: usize = 400;
    let cut = |line: &str| match line.char_indices().nth(COLUMNS) {
        Some((at, _)) => format!("{}…", &line[..at]),
        None => line.to_owned(),
    };
    let more = code.lines().nth(LINES).map(|_| "…".to_owned());
    code.lines().take(LINES).map(cut).chain(more).collect::<Vec<_>>().join("\n")
}

/// The paths of the skipped files, by the reason in words.
pub fn skipped(report: &Report) -> BTreeMap<String, Vec<&str>> {
    let mut by_reason: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for file in &report.files {
        if let Some(reason) = file.skipped {
            by_reason.entry(skip_reason(reason)).or_default().push(&file.path);
        }
    }
    by_reason
}

pub fn skip_reason(reason: SkipReason) -> String {
    match reason {
        SkipReason::Noise => "minified, source map or snapshot".to_owned(),
        SkipReason::NoReviewer => "not for the chosen reviewers".to_owned(),
        reason => reason.to_string().replace('_', " "),
    }
}

pub fn filtered(report: &Report) -> Option<String> {
    let filtered = report.outcome.filtered;
    let counts: Vec<String> = [
        (filtered.ungrounded, "about code that is not in the change"),
        (filtered.rejected, "judged wrong or not worth raising"),
        (filtered.dismissed, "dismissed"),
        (filtered.accepted, "accepted by a rule"),
        (filtered.fixed, "fixed since the last review"),
    ]
    .iter()
    .filter(|(number, _)| *number > 0)
    .map(|(number, what)| format!("{number} {what}"))
    .collect();
    (!counts.is_empty()).then(|| counts.join(", "))
}

/// Time, tokens and cost, or in a dry run their estimate.
pub fn spending(report: &Report) -> String {
    let time = format!("{:.1} s", report.elapsed.as_secs_f64());
    let lead = if report.dry_run { "Estimate:".to_owned() } else { time + "," };
    format!("{lead} {}", spent(report.usage))
}

/// Requests, tokens and cost.
pub fn spent(usage: Usage) -> String {
    if usage.requests == 0 {
        return "no requests, no cost".to_owned();
    }
    let cached = match usage.cached_tokens {
        0 => String::new(),
        cached => format!(" ({} cached)", tokens(cached)),
    };
    let requests = count(usage.requests as usize, "request");
    let (input, output) = (tokens(usage.input_tokens), tokens(usage.output_tokens));
    let cost = usage.cost_usd.map_or("cost unknown".to_owned(), cost);
    format!("{requests}, {input} tokens in{cached}, {output} out, {cost}")
}

pub fn cost(usd: f64) -> String {
    if usd > 0.0 && usd < 0.005 { "under $0.01".to_owned() } else { format!("${usd:.2}") }
}

pub fn duration(milliseconds: u64) -> String {
    match milliseconds as f64 / 1e3 {
        seconds @ ..120.0 => format!("{seconds:.1} s"),
        seconds @ ..7200.0 => format!("{:.0} min", seconds / 60.0),
        seconds => format!("{:.1} h", seconds / 3600.0),
    }
}

fn tokens(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        1000..1_000_000 => format!("{:.1}k", number as f64 / 1e3),
        _ => format!("{:.2}M", number as f64 / 1e6),
    }
}

/// The commands worth running next, each with what it is for.
pub fn next_steps(report: &Report, fixes: &Fixes) -> Vec<(String, String)> {
    let fixes_in_words = counted(fixes.count() as u64, "fix", "fixes");
    let apply = fixes.command().map(|command| (command, format!("apply {fixes_in_words}")));
    if report.mode == Mode::Quick || report.dry_run || report.files.is_empty() {
        return Vec::from_iter(apply);
    }
    let again = |depth: Option<&str>, more: &str| {
        let given = report.arguments.as_ref()?;
        let depth = depth.unwrap_or(&given.depth);
        Some(command(&[depth, &given.options, more, given.change.as_ref()?]))
    };
    let mut steps = Vec::new();
    if !report.is_complete() && report.model.is_some() {
        steps.push((again(None, ""), "finish the review; what is done is cached"));
    }
    if let Some(first) = report.outcome.findings.first() {
        let for_agent = again(None, "--format agent");
        let for_agent = for_agent.unwrap_or_else(|| "git review show --format agent".to_owned());
        steps.push((review_with_edits(report, ""), "review again as you fix"));
        steps.push((Some("git review walk".to_owned()), "go through the findings"));
        steps.push((Some(format!("git review dismiss {}", first.id)), "set a finding aside"));
        steps.push((Some(for_agent), "hand the fixes to a coding agent"));
    } else if let Some(hunch) = report.outcome.hunches.first() {
        steps.push((Some(format!("git review show {}", hunch.id)), "read a hunch in full"));
    }
    let is_clean = report.is_complete() && report.outcome.findings.is_empty();
    if lacks_model(report) {
        steps.push((Some("git review doctor".to_owned()), "see which models can be used"));
    } else if is_clean && report.mode != Mode::Thorough && !no_model_read(report) {
        steps.push((again(Some("--thorough"), ""), "look deeper, with every reviewer"));
    }
    let steps = steps.into_iter().filter_map(|(command, why)| Some((command?, why.to_owned())));
    apply.into_iter().chain(steps).collect()
}

/// The command that reviews the change again with the edits made since, if they can be part of it.
pub fn review_with_edits(report: &Report, more: &str) -> Option<String> {
    match (&report.arguments, report.scope.kind) {
        (_, ScopeKind::Range | ScopeKind::Commit | ScopeKind::Patch | ScopeKind::Pr) => None,
        (Some(given), ScopeKind::Files | ScopeKind::P4) => {
            Some(command(&[&given.depth, &given.options, more, given.change.as_ref()?]))
        }
        (Some(given), _) => {
            Some(command(&[&given.with_edits, &given.depth, &given.options, more, &given.paths]))
        }
        (None, _) => Some(command(&["--worktree", more])),
    }
}

fn command(parts: &[&str]) -> String {
    let given = parts.iter().filter(|part| !part.is_empty());
    given.fold("git review".to_owned(), |command, part| format!("{command} {part}"))
}

pub fn short(commit: &str) -> &str {
    commit.get(..10).unwrap_or(commit)
}
