//! Reviews the refs of a push side by side, under one deadline and one budget.
//!
//! The gate has one rule: a push is blocked when the commits that it adds hold a confirmed,
//! undismissed critical or a credential. Whatever goes wrong, both are still looked for.

mod jobs;
mod widen;

use std::time::Instant;

use futures_util::future::join_all;

pub use jobs::RefCoverage;

use self::jobs::RefJob;
use super::checked::KnownFindings;
use super::leaks::{self, Unpublished};
use super::remember::remember;
use super::{CheckedChange, Engine, PolicySource, ReviewOptions, Workspace, block_on};
use crate::change::{Change, Scope};
use crate::checks::TAG_MESSAGE;
use crate::config::{HookSettings, OnIncomplete};
use crate::environment::Environment;
use crate::error::{Error, Notice, Result};
use crate::finding::{FailOn, Finding, Severity};
use crate::hook::Push;
use crate::phrase::count;
use crate::report::{Report, short};
use crate::review::{Event, Outcome, Patience, Progress, decide};
use crate::source::{PushPlan, PushWork, PushedRef, Repository, Resolved, Selection};

/// The part of `hook.timeout` that reviews get. The rest is for saving and showing their results.
const WORKING_SHARE: f64 = 0.95;
/// Searching more commits than this takes long enough to deserve a line.
const MANY_COMMITS: usize = 1000;

/// A push that has something to check.
pub struct PendingPush {
    started: Instant,
    plan: Result<(Repository, PushPlan)>,
}

/// What a review in the background may still spend today.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    pub cost_usd: f64,
    /// Counts only requests to a model whose price is not known.
    pub requests: u64,
}

/// What came of a push's review.
pub struct PushOutcome {
    pub settings: HookSettings,
    pub refs: Vec<RefOutcome>,
    /// What kept work from starting. Any entry makes the review incomplete.
    pub failures: Vec<Error>,
    pub notices: Vec<Notice>,
}

pub struct RefOutcome {
    pub scope: Scope,
    pub coverage: RefCoverage,
    pub report: Report,
    /// Criticals in the pushed files that the remote has already. They never block.
    pub published: Vec<Finding>,
    /// The short name of the local tag that is pushed.
    pub tag: Option<String>,
    /// The arguments with which `git review` reviews the same change, also after the push.
    pub revision: Option<String>,
    /// The oldest commit with a credential among `findings`.
    pub first_leak: Option<LeakingCommit>,
}

pub struct LeakingCommit {
    pub commit: String,
    pub is_root: bool,
}

impl PendingPush {
    /// `None` if nothing is new. Reads no settings, so that such a push costs next to nothing.
    pub fn of(push: Result<Push>, env: &Environment) -> Option<Self> {
        let started = Instant::now();
        if push.as_ref().is_ok_and(|push| push.updates.is_empty()) {
            return None;
        }
        let plan = push.and_then(|push| {
            let repository = Workspace::find_repository(env)?.without_replacements();
            let plan = repository.plan_push(
                &push.remote,
                &push.updates,
                PolicySource::of(env, false) == PolicySource::Base,
            )?;
            Ok((repository, plan))
        });
        let is_idle = |(repository, plan): &(Repository, PushPlan)| {
            let is_known = |it: &PushedRef| {
                change_of(it).is_none() && repository.tag_messages(&it.update.local_id).is_empty()
            };
            plan.unpublished.is_empty() && plan.refs.iter().all(is_known)
        };
        (!plan.as_ref().is_ok_and(is_idle)).then_some(Self { started, plan })
    }

    /// Never fails: whatever goes wrong, all that can still be checked is.
    pub fn review(
        self,
        env: &Environment,
        allowance: Option<Allowance>,
        progress: &dyn Progress,
    ) -> PushOutcome {
        let refs = self.plan.iter().flat_map(|(_, plan)| &plan.refs);
        let policy = refs.filter_map(change_of).map(|resolved| resolved.policy.clone()).next();
        let (mut workspace, bad_settings) = Workspace::salvage(env, policy);
        let settings = &mut workspace.config.settings;
        if let Some(Allowance { cost_usd, requests }) = allowance {
            settings.max_cost = settings.max_cost.min(cost_usd);
            settings.max_requests = Some(requests);
        }
        let deadline = self.started + settings.hook.time_limit().mul_f64(WORKING_SHARE);
        let mut outcome = PushOutcome {
            settings: settings.hook.clone(),
            refs: Vec::new(),
            failures: Vec::from_iter(bad_settings),
            notices: workspace.config.notices.clone(),
        };
        let Some((repository, plan)) = outcome.attempt(self.plan) else { return outcome };
        let repository = &repository
            .with_deadline(deadline)
            .with_max_file_bytes(workspace.settings().max_file_bytes);
        let options = ReviewOptions {
            reviewers: outcome.settings.reviewers.clone(),
            patience: patience(outcome.settings.fail_on),
            deadline: Some(deadline),
            ..ReviewOptions::new(self.started)
        };
        let review = PushReview { workspace: &workspace, repository, options, progress };
        review.run(plan, deadline, &mut outcome);
        outcome
    }
}

/// A push waits only for what can change its answer.
fn patience(fail_on: FailOn) -> Patience {
    match fail_on {
        FailOn::SignificantConcerns | FailOn::Never => Patience::Nothing,
        // The coordinator may name two warnings as one risk.
        FailOn::MinorIssues => Patience::Summary,
        FailOn::ApprovedWithComments => Patience::SummaryAndSuggestions,
    }
}

impl PushOutcome {
    pub fn reports(&self) -> impl Iterator<Item = &Report> {
        self.refs.iter().map(|one| &one.report)
    }

    /// The report that knows what the whole push spent. The refs share one budget, so that is the
    /// one that saw the most requests.
    pub fn costliest(&self) -> Option<&Report> {
        self.reports().filter(|it| it.model.is_some()).max_by_key(|it| it.usage.requests)
    }

    /// Whether the findings of some ref reach `hook.fail_on`.
    pub fn has_concerns(&self) -> bool {
        let mut outcomes = self.reports().map(|report| &report.outcome);
        outcomes.any(|it| self.settings.fail_on.is_reached_by(decide(&it.findings, &it.one_risk)))
    }

    pub fn is_complete(&self) -> bool {
        self.failures.is_empty() && self.reports().all(Report::is_complete)
    }

    pub fn blocks(&self) -> bool {
        self.has_concerns()
            || !self.is_complete() && self.settings.on_incomplete == OnIncomplete::Block
    }

    fn attempt<T>(&mut self, result: Result<T>) -> Option<T> {
        let new = result.as_ref().err().filter(|error| !self.failures.contains(error));
        self.failures.extend(new.cloned());
        result.ok()
    }
}

/// What the refs of one push share.
struct PushReview<'a> {
    workspace: &'a Workspace,
    repository: &'a Repository,
    options: ReviewOptions,
    progress: &'a dyn Progress,
}

impl PushReview<'_> {
    fn run(&self, plan: PushPlan, deadline: Instant, outcome: &mut PushOutcome) {
        let tips: Vec<String> = plan.refs.iter().map(|it| it.update.local_id.clone()).collect();
        let mut jobs = jobs::of(plan.refs, &outcome.settings.skip_branches);
        // Settings that were not all read may lack the one that keeps code on this machine.
        let asks_models = outcome.failures.is_empty()
            && jobs.iter().any(|job| job.coverage == RefCoverage::Models);

        if plan.unpublished.len() > MANY_COMMITS {
            let commits = count(plan.unpublished.len(), "commit");
            self.progress
                .event(Event::Destination(&format!("Searching {commits} for credentials")));
        }
        let unpublished =
            Unpublished { commits: &plan.unpublished, tips: &tips, only_messages: false };
        let (found, searched) = leaks::find(self.repository, unpublished, deadline);
        outcome.attempt(searched);
        jobs::hand_out(found, &mut jobs, self.repository);
        jobs.retain(|job| job.resolved.is_some() || !job.leaks.is_empty());

        let checked: Vec<CheckedChange> = jobs.iter().map(|job| self.check(job, outcome)).collect();
        let with_models =
            if asks_models { outcome.attempt(Engine::connect(self.workspace)) } else { None };
        let without_model = &Engine::without_model(self.workspace);
        let engine_for = |job: &RefJob| match &with_models {
            Some(engine) if job.coverage == RefCoverage::Models => engine,
            _ => without_model,
        };
        let reviews =
            jobs.iter().zip(&checked).map(|(job, it)| self.review_ref(job, it, engine_for(job)));
        let mut reports =
            outcome.attempt(block_on(join_all(reviews))).unwrap_or_default().into_iter();
        for (job, checked) in jobs.into_iter().zip(&checked) {
            let report = reports.next().and_then(|report| outcome.attempt(report.transpose()?));
            let report = report.unwrap_or_else(|| self.checks_only(&job, checked));
            outcome.refs.push(RefOutcome {
                first_leak: first_leak(&job.leaks, &report.outcome.findings, self.repository),
                revision: match job.coverage {
                    RefCoverage::Models => revision(&job.scope, self.repository),
                    _ => None,
                },
                published: checked.earlier.criticals_in_base(),
                tag: job.tag,
                scope: job.scope,
                coverage: job.coverage,
                report,
            });
        }
    }

    /// A change that cannot be read counts as an empty one, which still carries the leaks.
    fn check(&self, job: &RefJob, outcome: &mut PushOutcome) -> CheckedChange {
        let loaded = job.resolved.as_ref().and_then(|it| outcome.attempt(self.repository.load(it)));
        let change = loaded
            .unwrap_or_else(|| Change::empty(job.scope.clone(), self.workspace.policy.clone()));
        let known = KnownFindings { in_commits: Some(job.leaks.clone()), dismissed: Vec::new() };
        CheckedChange::new(
            self.workspace,
            change,
            PolicySource::of(&self.workspace.env, false),
            known,
        )
    }

    /// `None` for a branch that is to get the built-in checks alone.
    async fn review_ref(
        &self,
        job: &RefJob,
        checked: &CheckedChange,
        engine: &Engine<'_>,
    ) -> Result<Option<Report>> {
        if job.coverage == RefCoverage::SkippedBranch {
            return checked.problem.clone().map_or(Ok(None), Err);
        }
        let prepared = engine.prepare(checked, self.options.clone())?;
        Ok(Some(
            match widen::replay_last_review(
                engine,
                self.repository,
                checked,
                &self.options,
                self.progress,
            ) {
                Some(concluded) => prepared.conclude(concluded),
                None => prepared.execute(self.progress).await,
            },
        ))
    }

    /// Needs no rule, reviewer or pack, so no slip in those opens the gate.
    fn checks_only(&self, job: &RefJob, checked: &CheckedChange) -> Report {
        let mut outcome = Outcome::default();
        if job.coverage != RefCoverage::SkippedBranch {
            checked.add_standing(&mut outcome);
        }
        let mut report = checked.report(self.workspace, outcome, &checked.files);
        remember(checked, &self.workspace.store(), &mut report, None);
        report
    }
}

fn change_of(pushed: &PushedRef) -> Option<&Resolved> {
    match &pushed.work {
        PushWork::New(resolved) | PushWork::WholeHistory(resolved) => Some(resolved),
        PushWork::Deleted | PushWork::NothingNew => None,
    }
}

/// `leaks` are oldest first. One that is missing from `findings` was dismissed.
fn first_leak(
    leaks: &[Finding],
    findings: &[Finding],
    repository: &Repository,
) -> Option<LeakingCommit> {
    let is_reported = |leak: &&Finding| {
        let is_same = |one: &Finding| one.path == leak.path && one.quote == leak.quote;
        // No rebase takes it out of a tag.
        leak.severity == Severity::Critical
            && leak.path != TAG_MESSAGE
            && findings.iter().any(is_same)
    };
    let commit = leaks.iter().find(is_reported)?.commit.clone()?;
    let alone =
        repository.resolve(&Selection { arguments: vec![commit.clone()], ..Selection::default() });
    Some(LeakingCommit { is_root: alone.is_ok_and(|it| it.scope.base.is_none()), commit })
}

fn revision(scope: &Scope, repository: &Repository) -> Option<String> {
    let (base, head) = (scope.base.as_ref()?, scope.head.as_ref()?);
    let name = scope.branch.as_deref().unwrap_or(short(head));
    // The automatic merge of several bases is on no branch, so no range can start there.
    if !repository.is_ancestor(base, head) {
        return Some(name.to_owned());
    }
    Some(format!("{}..{name}", short(base)))
}
