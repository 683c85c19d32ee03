//! Shows a review at work: bars by stage and file on a terminal, a few plain lines elsewhere.

mod bars;
mod work;

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use bars::Bars;
use owo_colors::Style as Paint;
use work::{JobCounts, WorkCounts, title};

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

/// How long a log may stay silent while work goes on.
const PLAIN_INTERVAL: Duration = Duration::from_secs(20);
/// A few tell the user to start fixing. More would push the report off the screen.
const MOST_EARLY_CRITICALS: usize = 3;
const FOUND: &str = "Found a critical:";
const JOINED: &str =
    "Another run is reviewing the same code; sharing its answers, at no extra cost.";

pub struct Display {
    ui: Ui,
    state: Mutex<DisplayState>,
    log: OnceLock<Log>,
    folder: OnceLock<CurrentFolder>,
}

#[derive(Default)]
struct DisplayState {
    /// `None` where nothing can be redrawn.
    bars: Option<Bars>,
    work: WorkCounts,
    last_line: Option<Instant>,
    /// Work that goes on after `finish` or `abandon` is not shown.
    is_finished: bool,
    notices: Vec<Notice>,
    /// The severity, place and title of each confirmed finding. Refs of one push can share one.
    confirmed: BTreeSet<(Severity, String, String)>,
    /// Criticals that were known before any request. If none follows, the report comes at once and
    /// they need no line of their own.
    untold: Vec<String>,
    spent: Usage,
    has_joined: bool,
}

impl Display {
    pub fn new(ui: &Ui) -> Self {
        let bars = (ui.can_animate() && !ui.quiet).then(Bars::default);
        let state = Mutex::new(DisplayState { bars, ..DisplayState::default() });
        Self { ui: ui.clone(), state, log: OnceLock::new(), folder: OnceLock::new() }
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
        let mut state = self.state();
        state.is_finished = true;
        // The echo of Ctrl-C, or the shell's next prompt, has moved the cursor. Erasing the bars
        // from there would take the wrong lines.
        if state.bars.take().is_some_and(Bars::freeze) {
            self.ui.print_aside("\n");
        }
        let spent = state.spent;
        if spent.requests > 0
            && let Some(log) = self.log.get()
        {
            let _ = log.add(&Activity::spending(spent, []));
        }
        spent
    }

    /// Takes the bars off the screen.
    pub fn finish(&self) {
        let mut state = self.state();
        state.bars = None;
        state.is_finished = true;
    }

    pub fn has_shown(&self, notice: &Notice) -> bool {
        self.state().notices.contains(notice)
    }

    fn state(&self) -> MutexGuard<'_, DisplayState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn confirm(&self, state: &mut DisplayState, finding: &Finding) {
        let place =
            self.folder.get().map_or_else(|| finding.place(), |it| it.finding(finding).place());
        let line = inert::one_line(&format!("{place}: {}", finding.title));
        let is_new = state.confirmed.insert((finding.severity, place, finding.title.clone()));
        let is_new_critical = is_new && finding.severity == Severity::Critical;
        if is_new_critical && state.criticals() <= MOST_EARLY_CRITICALS && !self.ui.quiet {
            state.untold.push(line);
        }
    }

    /// Prints the criticals that wait to be told, and redraws what has been found and spent.
    fn tell_results(&self, state: &mut DisplayState) {
        if state.is_finished || state.work.stages.is_empty() {
            return;
        }
        let style = self.ui.stderr_style();
        let label = painted(FOUND, Paint::new().red().bold(), &style);
        for line in std::mem::take(&mut state.untold) {
            let line = self.ui.folded_aside(&line, FOUND.len() + 1, "  ");
            state.above_bars(|| self.ui.print_aside(&format!("{label} {line}\n")));
        }
        let so_far = state.so_far();
        if let Some(bars) = &mut state.bars {
            bars.draw(&state.work, so_far, &style);
        }
    }

    /// Counts `step`. Without bars, prints a line when a stage starts or after a long silence.
    fn advance(&self, state: &mut DisplayState, stage: Stage, paths: &[&str], step: JobCounts) {
        let is_new = !state.work.stages.contains_key(&stage);
        state.work.add(stage, paths, step);
        if state.bars.is_some() || state.is_finished {
            return;
        }
        if is_new {
            self.ui.status(&format!("{}...", title(stage)));
        } else if step.ended > 0 && state.last_line.is_some_and(|at| at.elapsed() > PLAIN_INTERVAL)
        {
            let so_far = state.so_far().map(|it| format!("; {it}")).unwrap_or_default();
            let JobCounts { ended, queued, .. } = state.work.stages[&stage];
            self.ui.status(&format!("{}: {ended} of {queued} done{so_far}", title(stage)));
        } else {
            return;
        }
        state.last_line = Some(Instant::now());
    }
}

impl Progress for Display {
    fn event(&self, event: Event<'_>) {
        let state = &mut *self.state();
        match event {
            Event::Destination(text) => state.above_bars(|| self.ui.status(text)),
            Event::Notice(notice) if state.notices.contains(notice) => {}
            Event::Notice(notice) => {
                state.above_bars(|| self.ui.warn(&notice.message));
                state.notices.push(notice.clone());
            }
            Event::Detail(detail) if self.ui.verbose => state.above_bars(|| self.ui.status(detail)),
            Event::Detail(_) => {}
            Event::Confirmed(finding) => self.confirm(state, finding),
            // Refs that are reviewed side by side may tell their totals out of order.
            Event::Spent(usage) if usage.requests < state.spent.requests => {}
            Event::Spent(usage) => state.spent = usage,
            Event::Joined if state.has_joined => {}
            Event::Joined => {
                state.above_bars(|| self.ui.status(JOINED));
                state.has_joined = true;
            }
            Event::Queued { stage, paths } => {
                self.advance(state, stage, paths, JobCounts { queued: 1, ..JobCounts::default() });
            }
            Event::Ended { stage, paths, failed } => {
                let step = JobCounts { queued: 0, ended: 1, failed: failed.into() };
                self.advance(state, stage, paths, step);
            }
        }
        self.tell_results(state);
    }
}

impl DisplayState {
    fn above_bars(&self, print: impl FnOnce()) {
        match &self.bars {
            Some(bars) => bars.above(print),
            None => print(),
        }
    }

    fn criticals(&self) -> usize {
        self.confirmed.iter().filter(|(severity, ..)| *severity == Severity::Critical).count()
    }

    /// Such as `so far: 2 findings (1 critical), $0.04`.
    fn so_far(&self) -> Option<String> {
        let found = match (self.confirmed.len(), self.criticals()) {
            (0, _) if self.spent.requests == 0 => return None,
            (0, _) => "no findings".to_owned(),
            (all, 0) => count(all, "finding"),
            (all, criticals) => format!("{} ({criticals} critical)", count(all, "finding")),
        };
        let spent = self
            .spent
            .cost_usd
            .map_or_else(|| count(self.spent.requests as usize, "request"), cost);
        Some(format!("so far: {found}, {spent}"))
    }
}
