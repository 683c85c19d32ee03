//! Takes a change through the checks, masking, triage and the review, to a report.

use std::time::Instant;

use super::conduct::{announce, carry_out, spent, timeout};
use super::{PlanChoice, Workspace, notices, reuse};
use crate::briefs::Tier;
use crate::change::{Change, FileChange, ScopeKind};
use crate::checks;
use crate::config::ProviderName;
use crate::context::gates;
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::model::Client;
use crate::privacy::{Excluded, MaskedChange};
use crate::report::{FileSummary, Report};
use crate::review::{self, Fingerprint, Progress, Review};
use crate::store::{Dismissal, History, Store};
use crate::triage::{self, Mode, TriagedFiles};

/// Reviews changes. One engine has one budget and one breaker, however many it reviews.
pub struct Engine<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) client: Option<Client>,
    /// There is no model, and nobody chose that.
    pub(super) lacks_model: bool,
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
    pub policy_from_base: bool,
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
        match self.repeat_for_push(&change, &options, progress) {
            Some(report) => Ok(report),
            None => self.review_once(change, options, progress),
        }
    }

    /// The last review's conclusion, if the push is of its code and it still holds.
    fn repeat_for_push(
        &self,
        push: &Change,
        options: &Options,
        progress: &dyn Progress,
    ) -> Option<Report> {
        let has_model = self.client.is_some() && !options.checks_only;
        let repository = self.workspace.repository.as_ref().filter(|_| has_model)?;
        let (wider, focus) = reuse::as_last_reviewed(push, &self.store, repository)?;
        let options = Options { focus, only_repeats: true, ..options.clone() };
        self.review_once(wider, options, progress).ok()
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
        let excluded = Excluded::new(&settings.exclude)?;
        let change = MaskedChange::new(change, &excluded);
        let mut notices = change.notices.clone();
        let (files, gaps) = self.limit(triage::sort(&change, &excluded), &options, &built_in)?;
        let guidance = self.guidance(&change, &options, &mut notices)?;
        let plan = self.plan(files, &guidance, &options)?;
        let second_opinions = self.second_opinions(client, &plan, &mut notices);
        let history = self.store.history(change.scope.branch.as_deref());
        let dismissals =
            [self.store.dismissals(&*self.workspace.policy)?, options.dismissals].concat();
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
            notices.extend(notices::large_change(plan.files.kept.len(), || estimate));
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
        notices.extend(notices::edited_policy(&change, options.policy_from_base));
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
}

/// Adds what was found in single commits, unless the change as a whole still has it.
pub(super) fn with_history(mut findings: Vec<Finding>, in_history: &[Finding]) -> Vec<Finding> {
    let is_in_change =
        |old: &&Finding| findings.iter().any(|one| one.path == old.path && one.quote == old.quote);
    let gone: Vec<Finding> = in_history.iter().filter(|old| !is_in_change(old)).cloned().collect();
    findings.extend(gone);
    findings
}

fn summaries(change: &Change, files: &TriagedFiles) -> Vec<FileSummary> {
    let summary = |file: &FileChange| FileSummary {
        path: file.path.clone(),
        old_path: file.old_path.clone(),
        added: file.added(),
        removed: file.removed(),
        skipped: files.skipped.get(&file.path).copied(),
    };
    change.files.iter().map(summary).collect()
}
