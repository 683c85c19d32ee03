//! Tells the pusher, in one screen, what was found and how to go on.

use std::borrow::Cow;
use std::collections::BTreeSet;

use owo_colors::{OwoColorize, Style as Paint};

use super::gate::SKIP;
use crate::checks::{COMMIT_MESSAGE, TAG_MESSAGE};
use crate::cli::show;
use crate::cli::ui::Ui;
use crate::finding::{Decision, Finding, Severity};
use crate::phrase::{count, some_shown};
use crate::report::{self, CurrentFolder, Report, Style, inert, short};
use crate::review::Gap;
use crate::run::{PushOutcome, RefCoverage, RefOutcome};
use crate::source::Repository;

/// Findings are shown in full for as long as they fit in this many lines. The first always is.
const DETAIL_LINES: usize = 28;
/// How many more get a line each.
const LISTED: usize = 6;
/// How many ids the command to dismiss them takes: about as many as the screen shows.
const DISMISSED: usize = 10;
/// How many files a line names before it counts the rest.
const NAMED: usize = 3;
/// The columns before the text of a step, such as `  dismiss: `.
const STEP_MARGIN: usize = 11;

/// The flags that hints name, and the settings that do the same for a push, which takes no flags.
const SETTINGS_FOR_FLAGS: [(&str, &str); 7] = [
    ("--timeout", "hook.timeout"),
    ("--max-cost", "max_cost"),
    ("--jobs", "jobs"),
    ("--model", "model"),
    ("--provider", "provider"),
    ("--no-model", "provider = none"),
    ("--reviewers", "hook.reviewers"),
];

pub fn show(
    outcome: &PushOutcome,
    repository: Option<&Repository>,
    folder: &CurrentFolder,
    ui: &Ui,
) {
    let screen = VerdictScreen { outcome, repository, folder, ui, style: ui.stderr_style() };
    screen.notices();
    screen.findings();
    screen.published();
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

struct VerdictScreen<'a> {
    outcome: &'a PushOutcome,
    repository: Option<&'a Repository>,
    folder: &'a CurrentFolder,
    ui: &'a Ui,
    style: Style,
}

impl VerdictScreen<'_> {
    /// The worst first. Refs that share commits share findings, which come once.
    fn ranked(&self) -> Vec<&Finding> {
        let mut seen = BTreeSet::new();
        let all = self.outcome.reports().flat_map(|report| &report.outcome.findings);
        let mut findings: Vec<_> =
            all.filter(|it| seen.insert((&it.id, &it.path, &it.quote))).collect();
        findings.sort_by_cached_key(|finding| finding.rank());
        findings
    }

    fn notices(&self) {
        let mut seen = BTreeSet::new();
        let of_reports = self.outcome.refs.iter().flat_map(|one| {
            // A whole history adds every file, its settings among them.
            let is_noise =
                |code: &str| one.coverage == RefCoverage::WholeHistory && code == "judge_edited";
            one.report.outcome.notices.iter().filter(move |notice| !is_noise(&notice.code))
        });
        for notice in self.outcome.notices.iter().chain(of_reports) {
            if seen.insert(Cow::from(&notice.message)) {
                self.ui.status(&format!("note: {}", without_flags(&notice.message)));
            }
        }
        for gate in self.outcome.reports().flat_map(|report| &report.gates) {
            let reminder = format!("before you submit: {} ({})", gate.summary, gate.source);
            if seen.insert(reminder.clone().into()) {
                self.ui.status(&reminder);
            }
        }
    }

    fn findings(&self) {
        let findings = self.ranked();
        let (mut lines, mut shown) = (0, 0);
        for finding in &findings {
            let text = report::render_finding(&self.folder.finding(finding), &self.style);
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
            self.ui.print_aside(&show::headline(&self.folder.finding(finding), &self.style));
        }
        if !rest.is_empty() {
            let unlisted = rest.get(LISTED..).filter(|more| !more.is_empty());
            let more =
                unlisted.map(|more| format!("{} more: `git review show --open`. ", more.len()));
            let text = format!("{}Read one with `git review show <id>`.", more.unwrap_or_default());
            self.line(&text, Paint::new().dimmed());
            self.ui.print_aside("\n");
        }
    }

    /// Never folded or silenced: the code is out, and this line is the only reminder.
    fn published(&self) {
        let mut seen = BTreeSet::new();
        let all = self.outcome.refs.iter().flat_map(|one| &one.published);
        for finding in all.filter(|finding| seen.insert(&finding.id)) {
            let (id, title, place) =
                (&finding.id, &finding.title, self.folder.finding(finding).place());
            let line = format!(
                "Not blocking, as the remote has it already: critical {id} {place} {title}"
            );
            self.ui.print_aside(&(inert::one_line(&line) + "\n"));
        }
    }

    fn decision(&self, one: &RefOutcome) {
        let report = &one.report;
        let label = one.scope.label.strip_prefix("push of ").unwrap_or(&one.scope.label);
        let is_finished = self.is_finished(one);
        // The built-in checks that stood in for a review must not read as one.
        let verdict = if is_finished {
            let (words, detail) = report::verdict(report);
            format!("{words}{detail}")
        } else {
            format!("incomplete, {}", count(report.outcome.findings.len(), "finding"))
        };
        self.line(&format!("Review of {label}: {verdict}"), Paint::new().bold());
        let remark = match one.coverage {
            RefCoverage::SkippedBranch => {
                "The branch is in `hook.skip_branches`, so only the built-in checks ran."
            }
            RefCoverage::WholeHistory => {
                "The remote has none of this history to compare with, so only the built-in checks ran."
            }
            RefCoverage::CredentialsOnly => {
                "It has no new code to review, so it was only searched for credentials."
            }
            RefCoverage::Models if report.model.is_none() && is_finished => {
                "`git review doctor` tells how to get a model."
            }
            RefCoverage::Models => return,
        };
        self.line(remark, Paint::new());
    }

    fn footnotes(&self) {
        let mut notes = Vec::new();
        for report in self.outcome.reports() {
            if report.model.is_some() {
                let line = |(reason, paths): (_, Vec<_>)| {
                    format!("Skipped ({reason}): {}", self.named(&paths))
                };
                notes.extend(report::skipped(report).into_iter().map(line));
            }
            notes.extend(
                report::filtered(report).map(|counts| report::FILTERED.to_owned() + &counts),
            );
        }
        let hunches = self.outcome.reports().flat_map(|report| &report.outcome.hunches);
        let ids: BTreeSet<&str> = hunches.map(|hunch| hunch.id.as_str()).collect();
        if !ids.is_empty() {
            let remarks = count(ids.len(), "unconfirmed remark");
            let ids: Vec<&str> = ids.into_iter().take(LISTED).collect();
            notes.push(format!("{remarks}: `git review show {}`", ids.join(" ")));
        }
        notes.extend(self.outcome.costliest().map(report::spending));
        if self.style.quiet {
            return;
        }
        for note in &notes {
            self.line(note, Paint::new().dimmed());
        }
    }

    fn is_finished(&self, one: &RefOutcome) -> bool {
        let stands_in = one.coverage == RefCoverage::Models && one.report.model.is_none();
        one.report.is_complete() && (self.outcome.failures.is_empty() || !stands_in)
    }

    fn incomplete(&self) {
        let goes = if self.outcome.blocks() { "" } else { ", and the push goes ahead without it" };
        self.line(&format!("The review is INCOMPLETE{goes}."), Paint::new().yellow().bold());
        let gaps: Vec<Gap> = self.outcome.reports().flat_map(Report::causes).collect();
        let failures = self.outcome.failures.iter().map(|error| (&error.message, &error.hint));
        let causes = failures.chain(gaps.iter().map(|gap| (&gap.reason, &gap.hint)));
        let mut seen = BTreeSet::new();
        for (cause, hint) in causes.filter(|(cause, _)| seen.insert(*cause)).take(LISTED) {
            self.step("cause", &without_flags(cause));
            let Some(hint) = hint else { continue };
            let for_push = without_flags(hint);
            let how = if for_push == *hint {
                ""
            } else {
                ". To change a setting: `git review config set <name> <value>`"
            };
            self.step("hint", &format!("{for_push}{how}"));
        }
        let unread: BTreeSet<&str> =
            gaps.iter().flat_map(|gap| &gap.paths).map(String::as_str).collect();
        if !unread.is_empty() {
            self.step("files", &self.named(&Vec::from_iter(unread)));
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
            self.line("The push is blocked, because `hook.on_incomplete` is \"block\".", blocked);
        }
        self.step("bypass", &format!("`{SKIP}=1 git push`, or `git push --no-verify`"));
    }

    fn remedies(&self) {
        let findings = self.ranked();
        let in_files: Vec<Finding> =
            findings.iter().filter(|it| it.commit.is_none()).map(|&it| it.clone()).collect();
        if let Some(command) = show::fixes(&in_files, self.repository).command() {
            self.step("apply", &command);
        }
        if !in_files.is_empty() {
            self.step("fix", "edit, check with `git review --worktree`, commit and push again");
        }
        for one in &self.outcome.refs {
            self.rewriting(one);
        }
        let mildest = [Severity::Suggestion, Severity::Warning]
            .into_iter()
            .zip([Decision::ApprovedWithComments, Decision::MinorIssues])
            .find(|&(_, decision)| self.outcome.settings.fail_on.is_reached_by(decision))
            .map_or(Severity::Critical, |(severity, _)| severity);
        let blocking = findings.iter().filter(|it| it.severity >= mildest && !it.id.is_empty());
        let ids: Vec<_> = blocking.map(|finding| finding.id.as_str()).take(DISMISSED).collect();
        if !ids.is_empty() && !in_files.is_empty() {
            self.step("agent", &format!("git review show --format agent {}", ids.join(" ")));
        }
        if !ids.is_empty() {
            self.step("dismiss", &format!("git review dismiss {} --reason \"why\"", ids.join(" ")));
        }
    }

    /// How to take a credential out of what would be published. A later commit cannot do that.
    fn rewriting(&self, one: &RefOutcome) {
        let findings = &one.report.outcome.findings;
        let is_in = |path: &str, commit: Option<&str>| {
            let is_there =
                |it: &Finding| commit.is_none_or(|commit| it.commit.as_deref() == Some(commit));
            findings
                .iter()
                .any(|it| it.path == path && it.severity == Severity::Critical && is_there(it))
        };
        if is_in(TAG_MESSAGE, None) {
            let tag = one.tag.as_deref().unwrap_or("NAME");
            let retag = format!("git tag -f -a {} {}", quoted(tag), quoted(&format!("{tag}^{{}}")));
            self.step(
                "retag",
                &format!("`{retag}`, with a message that leaves the credential out"),
            );
        }
        let Some(leak) = &one.first_leak else { return };
        if is_in(TAG_MESSAGE, Some(&leak.commit)) {
            return;
        }
        let commit = short(&leak.commit);
        let start = if leak.is_root { "--root".to_owned() } else { format!("{commit}~") };
        let branch = one.scope.branch.as_deref().map(|name| format!(" {}", quoted(name)));
        let rebase = format!("git rebase -i {start}{}", branch.unwrap_or_default());
        let action = if is_in(COMMIT_MESSAGE, Some(&leak.commit)) {
            format!("reword {commit} to take the credential out of its message")
        } else {
            format!("edit the credential out of {commit}")
        };
        self.step("rewrite", &format!("`{rebase}`, and {action}"));
    }

    /// A command is never folded, so that it can be copied.
    fn step(&self, name: &str, text: &str) {
        let text =
            self.ui.folded_aside(&text.replace('\n', " "), STEP_MARGIN, &" ".repeat(STEP_MARGIN));
        self.ui.print_aside(&format!("{:STEP_MARGIN$}{text}\n", format!("  {name}:")));
    }

    fn line(&self, text: &str, paint: Paint) {
        let paint = if self.style.color { paint } else { Paint::new() };
        let text = self.ui.folded_aside(&text.replace('\n', " "), 0, "  ");
        self.ui.print_aside(&format!("{}\n", text.style(paint)));
    }

    fn named(&self, paths: &[&str]) -> String {
        some_shown(paths, NAMED, |path| inert::name(&self.folder.path(path)))
    }
}

/// Puts settings in the place of flags, except in a command of its own between backticks.
fn without_flags(text: &str) -> String {
    let replaced = |text: &str, quote: &str| {
        SETTINGS_FOR_FLAGS.iter().fold(text.to_owned(), |text, (flag, setting)| {
            text.replace(flag, &format!("{quote}{setting}{quote}"))
        })
    };
    let part = |(index, part): (usize, &str)| match index % 2 {
        0 => replaced(part, "`"),
        _ if part.starts_with("--") => replaced(part, ""),
        _ => part.to_owned(),
    };
    text.split('`').enumerate().map(part).collect::<Vec<_>>().join("`")
}

/// A branch's name may hold characters that a shell acts on.
fn quoted(word: &str) -> Cow<'_, str> {
    shlex::try_quote(word).unwrap_or(word.into())
}
