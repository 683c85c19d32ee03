//! Takes a change through the checks, masking, triage and the review, to a report.

use std::time::{Duration, Instant};

use super::{PlanChoice, Workspace, intent, notices, reuse};
use crate::briefs::{Library, Reviewer, Tier};
use crate::change::{Change, FileChange, ScopeKind};
use crate::checks;
use crate::config::{ProviderName, Settings};
use crate::context::conventions::Conventions;
use crate::context::{gates, packs};
use crate::error::{Error, Notice, Result};
use crate::finding::{Finding, Severity};
use crate::model::{Client, Usage};
use crate::report::{FileSummary, Report};
use crate::review::{self, Event, Fingerprint, Gap, Guidance, Outcome, Progress, Repeat, Review};
use crate::store::{Dismissal, History, Store};
use crate::triage::{self, Depth, Excluded, Mode, Plan, Room, Sorted};

const TIMEOUT_SECONDS: u64 = 600;
const QUICK_TIMEOUT_SECONDS: u64 = 60;
/// A change with more files is announced with its cost.
const LARGE_CHANGE_FILES: usize = 500;
/// The window that chunks are sized for when no model will read them.
const NOMINAL_WINDOW_TOKENS: usize = 128_000;

/// Reviews changes. One engine has one budget and one breaker, however many it reviews.
pub struct Engine<'a> {
    workspace: &'a Workspace,
    client: Option<Client>,
    /// There is no model, and nobody chose that.
    lacks_model: bool,
    pub store: Store,
}

#[derive(Clone, Default)]
pub struct Options {
    pub mode: Mode,
    pub reviewers: Vec<String>,
    pub focus: Option<String>,
    pub plan: PlanChoice,
    pub no_cache: bool,
    pub dry_run: bool,
    /// Runs the built-in checks alone, even if there is a model.
    pub checks_only: bool,
    /// No model can be asked, so what was confirmed before stands as it is.
    pub keeps_standing: bool,
    pub judged_by_base: bool,
    /// Fail unless an earlier review's conclusion holds.
    pub only_repeats: bool,
    /// In place of the `timeout` setting.
    pub deadline: Option<Instant>,
    /// What the built-in checks found in single commits.
    pub found_in_history: Vec<Finding>,
    /// Those made on a pull request, beside the stored ones.
    pub dismissals: Vec<Dismissal>,
}

impl<'a> Engine<'a> {
    pub fn connect(workspace: &'a Workspace) -> Result<Self> {
        let client = Client::connect(workspace.settings(), &workspace.env)?;
        let lacks_model = client.is_none() && workspace.settings().provider != ProviderName::None;
        Ok(Self { client, lacks_model, ..Self::without_model(workspace) })
    }

    pub fn without_model(workspace: &'a Workspace) -> Self {
        Self { workspace, client: None, lacks_model: false, store: workspace.store() }
    }

    /// `change` is as its source gave it. Nothing after the checks sees it unmasked.
    pub fn review(
        &self,
        change: Change,
        options: Options,
        progress: &dyn Progress,
    ) -> Result<Report> {
        let repository = self
            .workspace
            .repository
            .as_ref()
            .filter(|_| self.client.is_some() && !options.checks_only);
        let reviewed = repository.and_then(|it| reuse::as_last_reviewed(&change, &self.store, it));
        let repeated = reviewed.and_then(|(wider, focus)| {
            self.review_once(
                wider,
                Options { focus, only_repeats: true, ..options.clone() },
                progress,
            )
            .ok()
        });
        repeated.map_or_else(|| self.review_once(change, options, progress), Ok)
    }

    fn review_once(
        &self,
        change: Change,
        options: Options,
        progress: &dyn Progress,
    ) -> Result<Report> {
        let started = Instant::now();
        let settings = self.workspace.settings();
        let client = self.client.as_ref().filter(|_| !options.checks_only);
        let built_in = with_history(checks::run(&change), &options.found_in_history);
        let mut change = checks::mask(change);
        let excluded = Excluded::new(&settings.exclude)?;
        change.snapshot = excluded.hide_in(change.snapshot);
        let mut notices = change.notices.clone();
        let (files, gaps) = self.limit(triage::sort(&change, &excluded), &options, &built_in)?;
        let guidance = self.guidance(&change, &options, &mut notices)?;
        let plan = self.plan(files, &guidance, &options)?;
        let second_opinions = self.second_opinions(client, &plan, &mut notices);
        let history = self.store.history(change.scope.branch.as_deref());
        let dismissals =
            [self.store.dismissals(&*self.workspace.judge)?, options.dismissals].concat();
        // A key that is missing from a push's environment must not open the gate.
        let keeps_standing =
            options.keeps_standing || self.lacks_model && change.scope.kind == ScopeKind::Push;
        let review = Review {
            change: &change,
            fingerprint: Fingerprint::of(&change),
            plan: &plan,
            guidance: &guidance,
            built_in,
            client,
            second_opinions: &second_opinions,
            cache: &self.store.cache,
            reads_cache: !options.no_cache,
            history: &history,
            dismissals: &dismissals,
            keeps_standing,
            deadline: options.deadline.unwrap_or(started + timeout(settings, plan.mode)),
            progress,
            derived: review::Derived::default(),
        };
        let (mut outcome, usage, next_history) = if options.dry_run {
            let (outcome, estimate) = review.preview(gaps);
            (outcome, estimate, None)
        } else {
            let repeat = review.find_repeat();
            match &repeat {
                Some(_) => {}
                None if options.only_repeats => {
                    return Err(Error::new("not_reviewed", "this was not reviewed before"));
                }
                None => announce(&review, &mut notices),
            }
            let (outcome, history) = carry_out(&review, gaps, repeat)?;
            (outcome, spent(&review), Some(history))
        };

        let paths: Vec<&str> = change.files.iter().flat_map(|file| file.names()).collect();
        let (gates, malformed) = gates::matching(&guidance.conventions, &paths);
        notices.extend(malformed);
        notices.extend(notices::edited_judge(&change, options.judged_by_base));
        notices.extend(client.and_then(|_| guidance.shortened(&paths, plan.room.material)));
        outcome.notices.splice(..0, notices);
        let mut report = Report {
            scope: change.scope.clone(),
            provider: client.map_or("none", |client| &client.info().provider).to_owned(),
            model: client.map(|client| client.info().model.clone()),
            mode: plan.mode,
            tier: if outcome.escalated && !plan.reserve.is_empty() {
                Tier::Full
            } else {
                plan.tier
            },
            files: summaries(&change, &plan.files),
            outcome,
            gates,
            fail_on: settings.fail_on,
            usage,
            elapsed: started.elapsed(),
            dry_run: options.dry_run,
            after_review: Vec::new(),
            arguments: None,
        };
        if let Some(history) = next_history {
            self.remember(history, &mut report, keeps_standing);
        }
        Ok(report)
    }

    /// Saves the history with the report's conclusion, for `show` and for notes.
    fn remember(&self, mut history: History, report: &mut Report, keeps_last: bool) {
        if let Some(last) = history.last.as_mut().filter(|_| !keeps_last) {
            last.summary = report.conclusion();
        }
        report.outcome.notices.extend(self.store.record(report.scope.branch.as_deref(), &history));
        self.store.cache.trim();
    }

    /// The files for the reviewers, and the gaps left by those that they cannot have.
    fn limit<'c>(
        &self,
        mut files: Sorted<'c>,
        options: &Options,
        built_in: &[Finding],
    ) -> Result<(Sorted<'c>, Vec<Gap>)> {
        let settings = self.workspace.settings();
        let mut gaps = Vec::new();
        let has_model = self.client.is_some() && !options.checks_only;
        if has_model && let Err(refusal) = files.limit(options.mode, settings) {
            // A refusal must not hide a leaked secret.
            if options.mode == Mode::Quick
                || built_in.iter().all(|one| one.severity != Severity::Critical)
            {
                return Err(refusal);
            }
            let paths = files.kept.drain(..).map(|file| file.path.clone()).collect();
            gaps.push(Gap { paths, reason: refusal.message, hint: refusal.hint });
        }
        let unreadable = files.unreadable.iter().cloned();
        gaps.extend(unreadable.map(|(path, reason)| Gap { paths: vec![path], reason, hint: None }));
        if self.lacks_model
            && self.workspace.env.is_ci()
            && !options.checks_only
            && !files.kept.is_empty()
        {
            gaps.push(Gap {
                paths: Vec::new(),
                reason: "CI is set and no model is available".to_owned(),
                hint: Some(
                    "give the job a model's key, or choose the built-in checks with --no-model"
                        .to_owned(),
                ),
            });
        }
        Ok((files, gaps))
    }

    fn guidance(
        &self,
        change: &Change,
        options: &Options,
        notices: &mut Vec<Notice>,
    ) -> Result<Guidance<'a>> {
        let settings = self.workspace.settings();
        let library = Library::load(&*change.judge)?;
        packs::check_choice(&library, &settings.packs)?;
        let paths: Vec<&str> = change.files.iter().flat_map(|file| file.names()).collect();
        let conventions = Conventions::load(&*change.judge, &paths);
        notices.extend(library.notices.iter().chain(&conventions.notices).cloned());
        Ok(Guidance {
            settings,
            library,
            conventions,
            rules: self.store.rules(&*self.workspace.judge)?,
            work_plan: intent::work_plan(&options.plan, self.workspace, change, notices)?,
            focus: options.focus.as_deref().map(|focus| checks::mask_text(focus).into_owned()),
        })
    }

    fn plan<'c>(
        &self,
        files: Sorted<'c>,
        guidance: &Guidance,
        options: &Options,
    ) -> Result<Plan<'c>> {
        let paths = files.kept.iter().map(|file| &file.path);
        let depth = Depth {
            mode: options.mode,
            named: &options.reviewers,
            ruled: paths.filter(|path| guidance.has_written_rules(path)).cloned().collect(),
            has_plan: guidance.work_plan.is_some(),
        };
        let info = self.client.as_ref().map(Client::info);
        let tokens = info.map_or(NOMINAL_WINDOW_TOKENS, |info| {
            info.context_window.saturating_sub(info.max_output_tokens)
        });
        let combines = info.is_some_and(|info| info.combine);
        Plan::new(files, depth, &guidance.library, |roster| {
            Room::new(tokens, review::instruction_bytes(roster, combines))
        })
    }

    fn second_opinions(
        &self,
        client: Option<&Client>,
        plan: &Plan,
        notices: &mut Vec<Notice>,
    ) -> Vec<(Reviewer, Client)> {
        let settings = self.workspace.settings();
        let is_wanted = |client: &&Client| {
            plan.mode == Mode::Thorough
                && !plan.chunks.is_empty()
                && !plan.data_only
                && !settings.local_only
                && settings.multi_vendor.unwrap_or(!client.info().local)
        };
        let Some(main) = client.filter(is_wanted) else { return Vec::new() };
        let mut found = Vec::new();
        for (program, client) in Client::second_opinions(settings, &self.workspace.env) {
            if program != main.info().provider {
                notices.push(notices::second_opinion(program, client.is_some()));
                found.extend(client.map(|client| (review::second_opinion(program), client)));
            }
        }
        found
    }
}

fn timeout(settings: &Settings, mode: Mode) -> Duration {
    let usual = if mode == Mode::Quick { QUICK_TIMEOUT_SECONDS } else { TIMEOUT_SECONDS };
    Duration::from_secs(settings.timeout.unwrap_or(usual).min(u32::MAX.into()))
}

/// Says who is about to get the code, and what a large change will cost.
fn announce(review: &Review, notices: &mut Vec<Notice>) {
    let files = review.plan.files.kept.len();
    let Some(client) = review.client.filter(|_| files > 0) else {
        return;
    };
    if files > LARGE_CHANGE_FILES {
        notices.push(notices::large_change(files, &review.preview(Vec::new()).1));
    }
    review.progress.event(Event::Destination(&notices::destination(client.info())));
    for notice in notices.iter().filter(|notice| notices::comes_first(notice)) {
        review.progress.event(Event::Notice(notice));
    }
}

fn carry_out(
    review: &Review,
    gaps: Vec<Gap>,
    repeat: Option<Repeat>,
) -> Result<(Outcome, History)> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    let runtime = runtime
        .map_err(|cause| Error::new("system", format!("cannot start the scheduler: {cause}")))?;
    let done = runtime.block_on(review.run(gaps, repeat));
    // A call that outlived its deadline cannot be stopped, only left behind.
    runtime.shutdown_background();
    Ok(done)
}

fn spent(review: &Review) -> Usage {
    let mut usage = review.client.map(Client::usage).unwrap_or_default();
    for (_, client) in review.second_opinions {
        usage += client.usage();
    }
    usage
}

/// Adds what was found in single commits, unless the change as a whole still has it.
pub(super) fn with_history(mut findings: Vec<Finding>, in_history: &[Finding]) -> Vec<Finding> {
    let is_in_change =
        |old: &&Finding| findings.iter().any(|one| one.path == old.path && one.quote == old.quote);
    let gone: Vec<Finding> = in_history.iter().filter(|old| !is_in_change(old)).cloned().collect();
    findings.extend(gone);
    findings
}

fn summaries(change: &Change, files: &Sorted) -> Vec<FileSummary> {
    let summary = |file: &FileChange| FileSummary {
        path: file.path.clone(),
        old_path: file.old_path.clone(),
        added: file.added(),
        removed: file.removed(),
        skipped: files.skipped.get(&file.path).copied(),
    };
    change.files.iter().map(summary).collect()
}
