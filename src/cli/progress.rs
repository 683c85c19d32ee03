//! Shows a review at work: bars by stage and file on a terminal, a few plain lines elsewhere.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use owo_colors::Style as Paint;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::dialogue::painted;
use super::show::current_folder;
use super::ui::Ui;
use crate::error::Notice;
use crate::finding::{Finding, Severity};
use crate::model::Usage;
use crate::phrase::count;
use crate::report::{CurrentFolder, cost, inert};
use crate::review::{Event, Progress, Stage};
use crate::run::Workspace;
use crate::store::log::{Activity, Log};

const MOST_FILE_ROWS: usize = 8;
/// The columns of a row's margin, gaps and note.
const AROUND_LABEL: usize = 14;
/// How long a log may stay silent while work goes on.
const PLAIN_INTERVAL: Duration = Duration::from_secs(20);
/// A few tell the user to start fixing. More would push the report off the screen.
const MOST_EARLY_CRITICALS: usize = 3;
const FOUND: &str = "Found a critical:";
const JOINED: &str =
    "Another run is reviewing the same code; sharing its answers, at no extra cost.";

pub struct Display {
    ui: Ui,
    /// `None` where nothing can be redrawn.
    screen: Option<MultiProgress>,
    state: Mutex<Drawing>,
    /// Outlasts `finish`.
    results: Mutex<ResultsSoFar>,
    log: OnceLock<Log>,
    folder: OnceLock<CurrentFolder>,
}

/// What the run has come to so far.
#[derive(Default)]
struct ResultsSoFar {
    notices: Vec<Notice>,
    /// The severity, place and title of each confirmed finding. Refs of one push can share one.
    confirmed: BTreeSet<(Severity, String, String)>,
    /// Criticals that were known before any request. If none follows, the report comes at once and
    /// they need no line of their own.
    untold: Vec<String>,
    spent: Usage,
    has_joined: bool,
}

#[derive(Default)]
struct Drawing {
    work: WorkCounts,
    bars: Vec<ProgressBar>,
    last_line: Option<Instant>,
}

#[derive(Default)]
struct WorkCounts {
    stages: BTreeMap<Stage, JobCounts>,
    /// With the latest stage that each has reached.
    files: BTreeMap<String, (Stage, JobCounts)>,
    /// Of all files so far, so that the bars stay put as rows come and go.
    widest_path: usize,
}

#[derive(Clone, Copy, Default)]
struct JobCounts {
    queued: u64,
    ended: u64,
    failed: u64,
}

struct ProgressRow {
    label: String,
    /// `None` for a row that is only text.
    counts: Option<JobCounts>,
    note: String,
}

impl Display {
    pub fn new(ui: &Ui) -> Self {
        let screen = (ui.can_animate() && !ui.quiet).then(MultiProgress::new);
        Self {
            ui: ui.clone(),
            screen,
            state: Mutex::default(),
            results: Mutex::default(),
            log: OnceLock::new(),
            folder: OnceLock::new(),
        }
    }

    /// Says where the review runs: paths start from the current folder, and an interrupted review
    /// still logs what it spent.
    pub fn attach(&self, workspace: &Workspace) {
        self.attach_to(workspace.store().log(), current_folder(workspace));
    }

    pub fn attach_to(&self, log: Log, folder: CurrentFolder) {
        let _ = (self.log.set(log), self.folder.set(folder));
    }

    /// What a run that is cut short has spent. It is logged here, as the run will not get to that.
    pub fn abandon(&self) -> Usage {
        let spent = self.results().spent;
        if spent.requests > 0
            && let Some(log) = self.log.get()
        {
            let _ = log.add(&Activity::spending(spent, []));
        }
        spent
    }

    /// Takes the bars off the screen. Later work starts new ones.
    pub fn finish(&self) {
        let mut state = self.state();
        self.shrink(&mut state.bars, 0);
        *state = Drawing::default();
    }

    pub fn has_shown(&self, notice: &Notice) -> bool {
        self.results().notices.contains(notice)
    }

    fn results(&self) -> MutexGuard<'_, ResultsSoFar> {
        self.results.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn confirm(&self, finding: &Finding) {
        let place =
            self.folder.get().map_or_else(|| finding.place(), |it| it.finding(finding).place());
        let line = inert::one_line(&format!("{place}: {}", finding.title));
        let mut results = self.results();
        let is_new = results.confirmed.insert((finding.severity, place, finding.title.clone()));
        let criticals = results.confirmed.iter().filter(|(it, ..)| *it == Severity::Critical);
        let is_among_first =
            criticals.take(MOST_EARLY_CRITICALS + 1).count() <= MOST_EARLY_CRITICALS;
        if is_new && is_among_first && finding.severity == Severity::Critical && !self.ui.quiet {
            results.untold.push(line);
        }
    }

    /// Prints the criticals that wait to be told, and redraws what has been found and spent.
    fn tell_results(&self) {
        let mut state = self.state();
        if state.work.stages.is_empty() {
            return;
        }
        let untold = std::mem::take(&mut self.results().untold);
        let label = painted(FOUND, Paint::new().red().bold(), &self.ui.stderr_style());
        for line in untold {
            let line = self.ui.folded_aside(&line, FOUND.len() + 1, "  ");
            self.above_bars(|| self.ui.print_aside(&format!("{label} {line}\n")));
        }
        if let Some(screen) = &self.screen {
            self.draw(screen, &mut state);
        }
    }

    fn state(&self) -> MutexGuard<'_, Drawing> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn above_bars(&self, print: impl FnOnce()) {
        match &self.screen {
            Some(screen) => screen.suspend(print),
            None => print(),
        }
    }

    fn advance(&self, stage: Stage, paths: &[&str], step: JobCounts) {
        let mut state = self.state();
        let is_new = !state.work.stages.contains_key(&stage);
        if is_new && step.ended > 0 {
            // Work that ends after `finish`, as on Ctrl-C, must not bring the bars back.
            return;
        }
        state.work.add(stage, paths, step);
        if self.screen.is_some() {
            return;
        }
        let counts = state.work.stages[&stage];
        if is_new {
            self.ui.status(&format!("{}...", title(stage)));
        } else if step.ended > 0 && state.last_line.is_some_and(|at| at.elapsed() > PLAIN_INTERVAL)
        {
            let so_far = self.results().so_far().map(|it| format!("; {it}")).unwrap_or_default();
            let JobCounts { ended, queued, .. } = counts;
            self.ui.status(&format!("{}: {ended} of {queued} done{so_far}", title(stage)));
        } else {
            return;
        }
        state.last_line = Some(Instant::now());
    }

    fn draw(&self, screen: &MultiProgress, state: &mut Drawing) {
        let style = self.ui.stderr_style();
        // Rows that scroll off the top cannot be cleared again.
        let height = terminal_size::terminal_size_of(std::io::stderr()).map_or(24, |size| size.1.0);
        let mut rows = state.work.rows(usize::from(height).saturating_sub(6).min(MOST_FILE_ROWS));
        rows.extend(self.results().so_far().map(ProgressRow::text));
        let bar_width = (style.width / 6).clamp(4, 24);
        let room = style.width.saturating_sub(bar_width + AROUND_LABEL).clamp(10, 50);
        let label_width = (state.work.widest_path + 2).max(16).min(room);
        self.shrink(&mut state.bars, rows.len());
        for (index, row) in rows.into_iter().enumerate() {
            let bar_style = bar_style(&row, index == 0, bar_width, style.color);
            if index == state.bars.len() {
                state.bars.push(screen.add(ProgressBar::new(1).with_style(bar_style.clone())));
            }
            let (bar, counts) = (&state.bars[index], row.counts.unwrap_or_default());
            bar.set_style(bar_style);
            bar.update(|bar| {
                bar.set_len(counts.queued);
                bar.set_pos(counts.ended);
            });
            bar.set_prefix(fitted(&row.label, label_width));
            bar.set_message(row.note);
        }
        if state.last_line.replace(Instant::now()).is_none() {
            state.bars[0].enable_steady_tick(Duration::from_millis(100));
        }
    }

    fn shrink(&self, bars: &mut Vec<ProgressBar>, rows: usize) {
        for bar in bars.drain(rows.min(bars.len())..).rev() {
            bar.finish_and_clear();
            self.screen.iter().for_each(|screen| screen.remove(&bar));
        }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.finish();
    }
}

impl Progress for Display {
    fn event(&self, event: Event<'_>) {
        match event {
            Event::Destination(text) => self.above_bars(|| self.ui.status(text)),
            Event::Notice(notice) if self.has_shown(notice) => {}
            Event::Notice(notice) => {
                self.above_bars(|| self.ui.warn(&notice.message));
                self.results().notices.push(notice.clone());
            }
            Event::Detail(detail) if self.ui.verbose => self.above_bars(|| self.ui.status(detail)),
            Event::Detail(_) => {}
            Event::Confirmed(finding) => self.confirm(finding),
            Event::Spent(usage) => {
                let mut results = self.results();
                // Refs that are reviewed side by side may tell their totals out of order.
                if usage.requests >= results.spent.requests {
                    results.spent = usage;
                }
            }
            Event::Joined => {
                let had_joined = std::mem::replace(&mut self.results().has_joined, true);
                if !had_joined {
                    self.above_bars(|| self.ui.status(JOINED));
                }
            }
            Event::Queued { stage, paths } => {
                self.advance(stage, paths, JobCounts { queued: 1, ..JobCounts::default() })
            }
            Event::Ended { stage, paths, failed } => {
                self.advance(
                    stage,
                    paths,
                    JobCounts { queued: 0, ended: 1, failed: failed.into() },
                );
            }
        }
        self.tell_results();
    }
}

impl ResultsSoFar {
    /// Such as `so far: 2 findings (1 critical), $0.04`.
    fn so_far(&self) -> Option<String> {
        let criticals = self.confirmed.iter().filter(|it| it.0 == Severity::Critical).count();
        let found = match (self.confirmed.len(), criticals) {
            (0, _) if self.spent.requests == 0 => return None,
            (0, _) => "no findings".to_owned(),
            (all, 0) => count(all, "finding"),
            (all, _) => format!("{} ({criticals} critical)", count(all, "finding")),
        };
        let spent = self
            .spent
            .cost_usd
            .map_or_else(|| count(self.spent.requests as usize, "request"), cost);
        Some(format!("so far: {found}, {spent}"))
    }
}

impl ProgressRow {
    fn text(note: String) -> Self {
        Self { label: String::new(), counts: None, note }
    }
}

impl WorkCounts {
    fn add(&mut self, stage: Stage, paths: &[&str], step: JobCounts) {
        self.stages.entry(stage).or_default().add(step);
        for &path in paths {
            let (latest, counts) =
                self.files.entry(path.to_owned()).or_insert((stage, JobCounts::default()));
            *latest = stage.max(*latest);
            counts.add(step);
            self.widest_path = self.widest_path.max(path.width());
        }
    }

    /// A row for each stage, and at most `room` for files. If not all fit, finished ones give way.
    fn rows(&self, room: usize) -> Vec<ProgressRow> {
        let stage_row = |(&stage, &counts): (&Stage, &JobCounts)| {
            let failed = if counts.failed > 0 {
                format!(", {} failed", counts.failed)
            } else {
                String::new()
            };
            let note = format!("{}/{}{failed}", counts.ended, counts.queued);
            ProgressRow { label: title(stage).to_owned(), counts: Some(counts), note }
        };
        let file_row = |(path, &(stage, counts)): (&String, &(Stage, JobCounts))| {
            let note = match counts {
                _ if counts.is_open() => title(stage).to_lowercase(),
                JobCounts { failed: 0, .. } => "done".to_owned(),
                _ => "failed".to_owned(),
            };
            ProgressRow { label: format!("  {}", inert::name(path)), counts: Some(counts), note }
        };
        let all_fit = self.files.len() <= room;
        let mut files = self.files.iter().filter(|(_, (_, counts))| all_fit || counts.is_open());
        let mut rows: Vec<ProgressRow> = self.stages.iter().map(stage_row).collect();
        rows.extend(files.by_ref().take(room).map(file_row));
        if let more @ 1.. = files.count() {
            rows.push(ProgressRow::text(format!("  and {}", count(more, "more file"))));
        }
        rows
    }
}

impl JobCounts {
    fn add(&mut self, step: Self) {
        self.queued += step.queued;
        self.ended += step.ended;
        self.failed += step.failed;
    }

    fn is_open(self) -> bool {
        self.ended < self.queued
    }
}

fn title(stage: Stage) -> &'static str {
    match stage {
        Stage::Reviewing => "Reviewing",
        Stage::Validating => "Validating",
        Stage::Coordinating => "Summing up",
    }
}

fn bar_style(row: &ProgressRow, is_first: bool, bar_width: usize, color: bool) -> ProgressStyle {
    let paint = match row.counts {
        _ if !color => "",
        Some(JobCounts { failed: 1.., .. }) => ".red/dim",
        Some(counts) if !counts.is_open() => ".green",
        _ => ".cyan/dim",
    };
    let template = match (row.counts, is_first) {
        (None, _) => "  {wide_msg}".to_owned(),
        (_, true) => {
            format!("{{spinner}} {{prefix}} {{bar:{bar_width}{paint}}} {{msg}}  {{elapsed}}")
        }
        (_, false) => format!("  {{prefix}} {{bar:{bar_width}{paint}}} {{wide_msg}}"),
    };
    let style =
        ProgressStyle::with_template(&template).unwrap_or_else(|_| ProgressStyle::default_bar());
    style.progress_chars("━╸─").tick_chars("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏ ")
}

/// Exactly `width` columns. A path loses its start, since the file's name says most.
fn fitted(label: &str, width: usize) -> String {
    let mut shown = label.to_owned();
    if label.width() > width {
        let mut used = "  …".width();
        let fits = |character: &char| {
            used += character.width().unwrap_or(0);
            used <= width
        };
        let end: Vec<char> = label.chars().rev().take_while(fits).collect();
        shown = "  …".chars().chain(end.into_iter().rev()).collect();
    }
    format!("{shown}{}", " ".repeat(width.saturating_sub(shown.width())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finished_files_give_way_when_not_all_fit() {
        let mut work = WorkCounts::default();
        for path in ["a", "b\x1b", "c", "d"] {
            work.add(Stage::Reviewing, &[path], JobCounts { queued: 1, ..JobCounts::default() });
        }
        work.add(Stage::Reviewing, &["a"], JobCounts { queued: 0, ended: 1, failed: 1 });
        let shown = |room| -> Vec<String> {
            work.rows(room).iter().map(|row| format!("{}|{}", row.label.trim(), row.note)).collect()
        };
        assert_eq!(
            shown(1),
            ["Reviewing|1/4, 1 failed", r"b\x1b|reviewing", "|  and 2 more files"]
        );
        assert_eq!(shown(4)[1], "a|failed");
    }

    #[test]
    fn a_long_path_keeps_its_end() {
        assert_eq!(fitted("  src/deep/名前.rs", 9), "  …前.rs ");
        assert_eq!(fitted("  a.rs", 8), "  a.rs  ");
    }
}
