//! Reviews every ref of a push, under one deadline and one budget.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use globset::Glob;

use super::engine::with_history;
use super::{Engine, Options, Workspace, leaks};
use crate::change::{Change, MemorySnapshot, Scope, ScopeKind};
use crate::checks;
use crate::config::{HookSettings, OnIncomplete};
use crate::environment::Environment;
use crate::error::{Error, Notice, Result};
use crate::finding::{Finding, Severity};
use crate::hook::Push;
use crate::report::{Report, count, short};
use crate::review::{Event, Progress, decide};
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
    pub depth: Depth,
    /// `None` if not even the built-in checks could be recorded, so `findings` have no ids.
    pub report: Option<Report>,
    pub findings: Vec<Finding>,
    /// The arguments with which `git review` reviews the same change, also after the push.
    pub revision: Option<String>,
    /// The oldest commit with a credential among `findings`.
    pub first_leak: Option<Leak>,
}

pub struct Leak {
    pub commit: String,
    pub is_root: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    Models,
    /// The built-in checks alone, as `hook.skip_branches` asks.
    SkippedBranch,
    /// The built-in checks alone, as there is no base.
    WholeHistory,
    /// Its code was reviewed on its way to another remote, or is checked with another ref.
    CredentialsOnly,
}

/// One change to review, however many refs publish it.
struct Job {
    scope: Scope,
    depth: Depth,
    is_tag: bool,
    resolved: Option<Resolved>,
    /// The pushed object.
    tip: String,
    leaks: Vec<Finding>,
}

impl PendingPush {
    /// `None` if nothing is new. Reads no settings, so that such a push costs next to nothing.
    pub fn of(push: Result<Push>, env: &Environment) -> Option<Self> {
        let started = Instant::now();
        if push.as_ref().is_ok_and(|push| push.updates.is_empty()) {
            return None;
        }
        let plan = push.and_then(|push| {
            let repository = Workspace::find_repository(env)?.without_replacements()?;
            let plan = repository.plan_push(&push.remote, &push.updates)?;
            Ok((repository, plan))
        });
        let is_idle = |(_, plan): &(_, PushPlan)| {
            plan.unpublished.is_empty() && plan.refs.iter().all(|it| change_of(it).is_none())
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
        // Or a review of a replacement could be reused for the commit that it stands for.
        if let Ok((repository, _)) = &self.plan {
            workspace.repository = Some(repository.clone());
        }
        if let Some(Allowance { cost_usd, requests }) = allowance {
            let settings = &mut workspace.config.settings;
            settings.max_cost = settings.max_cost.min(cost_usd);
            settings.max_requests = Some(requests);
        }
        let settings = workspace.settings().hook.clone();
        let timeout = Duration::from_secs(settings.timeout.min(u32::MAX.into()));
        let mut run = Run {
            workspace: &workspace,
            started: self.started,
            deadline: self.started + timeout.mul_f64(WORKING_SHARE),
            progress,
            failures: bad_settings.into_iter().collect(),
        };
        let refs = run.attempt(self.plan).map(|(repository, plan)| run.all(&repository, plan));
        let notices = workspace.config.notices.clone();
        PushOutcome { settings, refs: refs.unwrap_or_default(), failures: run.failures, notices }
    }
}

impl PushOutcome {
    /// Whether the findings of some ref reach `hook.fail_on`.
    pub fn has_concerns(&self) -> bool {
        self.refs.iter().any(|one| {
            let one_risk = one.report.as_ref().map_or(&[][..], |report| &report.outcome.one_risk);
            self.settings.fail_on.is_reached_by(decide(&one.findings, one_risk))
        })
    }

    pub fn is_complete(&self) -> bool {
        let mut reports = self.refs.iter().filter_map(|one| one.report.as_ref());
        self.failures.is_empty() && reports.all(Report::is_complete)
    }

    pub fn blocks(&self) -> bool {
        self.has_concerns()
            || !self.is_complete() && self.settings.on_incomplete == OnIncomplete::Block
    }
}

struct Run<'a> {
    workspace: &'a Workspace,
    started: Instant,
    deadline: Instant,
    progress: &'a dyn Progress,
    failures: Vec<Error>,
}

impl Run<'_> {
    fn all(&mut self, repository: &Repository, plan: PushPlan) -> Vec<RefOutcome> {
        let tips: Vec<String> = plan.refs.iter().map(|it| it.update.local_id.clone()).collect();
        let mut jobs = jobs(plan.refs, &self.workspace.settings().hook.skip_branches);
        // Settings that were not all read may lack the one that keeps code on this machine.
        let asks_models =
            self.failures.is_empty() && jobs.iter().any(|job| job.depth == Depth::Models);

        if plan.unpublished.len() > MANY_COMMITS {
            let commits = count(plan.unpublished.len(), "commit");
            self.progress
                .event(Event::Destination(&format!("Searching {commits} for credentials")));
        }
        let (found, scanned) = leaks::find(repository, &plan.unpublished, &tips, self.deadline);
        self.attempt(scanned);
        hand_out(found, &mut jobs, repository);

        let with_models =
            asks_models.then(|| self.attempt(Engine::connect(self.workspace))).flatten();
        jobs.retain(|job| job.resolved.is_some() || !job.leaks.is_empty());
        jobs.into_iter().map(|job| self.one(job, repository, with_models.as_ref())).collect()
    }

    fn one(
        &mut self,
        job: Job,
        repository: &Repository,
        with_models: Option<&Engine>,
    ) -> RefOutcome {
        let mut report = None;
        if let Some(engine) = with_models.filter(|_| job.depth == Depth::Models) {
            let change = self.load(&job, repository);
            report = self.attempt(engine.review(change, self.options(&job), self.progress));
        }
        if report.is_none() {
            let keeps_standing = job.depth == Depth::Models;
            let options = Options { checks_only: true, keeps_standing, ..self.options(&job) };
            let change = self.load(&job, repository);
            let engine = Engine::without_model(self.workspace);
            report = self.attempt(engine.review(change, options, self.progress));
        }
        let report = report.map(|report| Report { elapsed: self.started.elapsed(), ..report });
        let findings = match &report {
            Some(report) => report.outcome.findings.clone(),
            None => with_history(checks::run(&self.load(&job, repository)), &job.leaks),
        };
        RefOutcome {
            first_leak: first_leak(&job.leaks, &findings, repository),
            revision: revision(&job.scope, repository).filter(|_| job.depth == Depth::Models),
            scope: job.scope,
            depth: job.depth,
            report,
            findings,
        }
    }

    /// An empty change where there is none or it cannot be read, which still carries the leaks.
    fn load(&mut self, job: &Job, repository: &Repository) -> Change {
        let loaded = job.resolved.as_ref().and_then(|it| self.attempt(repository.load(it)));
        loaded.unwrap_or_else(|| Change {
            scope: job.scope.clone(),
            files: Vec::new(),
            messages: Vec::new(),
            description: None,
            snapshot: Arc::new(MemorySnapshot::default()),
            policy: self.workspace.policy.clone(),
            notices: Vec::new(),
        })
    }

    fn options(&self, job: &Job) -> Options {
        Options {
            policy_from_base: self.workspace.env.is_ci(),
            deadline: Some(self.deadline),
            found_in_history: job.leaks.clone(),
            ..Options::default()
        }
    }

    fn attempt<T>(&mut self, result: Result<T>) -> Option<T> {
        let new = result.as_ref().err().filter(|error| !self.failures.contains(error));
        self.failures.extend(new.cloned());
        result.ok()
    }
}

fn change_of(pushed: &PushedRef) -> Option<&Resolved> {
    match &pushed.work {
        PushWork::New(resolved) | PushWork::WholeHistory(resolved) => Some(resolved),
        PushWork::Deleted | PushWork::NothingNew => None,
    }
}

/// The deepest first, and branches before tags.
fn jobs(refs: Vec<PushedRef>, skip_branches: &[String]) -> Vec<Job> {
    let mut all: Vec<Job> = refs.into_iter().filter_map(|it| job(it, skip_branches)).collect();
    all.sort_by_key(|job| (job.depth, job.is_tag, job.scope.branch.is_none()));
    let mut jobs: Vec<Job> = Vec::new();
    for mut job in all {
        let has_commits = job.scope.head.is_some();
        if has_commits && jobs.iter().any(|other| other.scope.head == job.scope.head) {
            continue;
        }
        // A project's first push may bring hundreds of release tags, each with a whole old tree.
        let is_whole = |job: &Job| job.depth == Depth::WholeHistory && job.scope.head.is_some();
        if job.is_tag && is_whole(&job) && jobs.iter().any(is_whole) {
            (job.depth, job.resolved) = (Depth::CredentialsOnly, None);
        }
        jobs.push(job);
    }
    jobs
}

fn job(PushedRef { update, work }: PushedRef, skip_branches: &[String]) -> Option<Job> {
    let is_skipped = |name: &str| {
        let mut globs = skip_branches.iter().filter_map(|glob| Glob::new(glob).ok());
        globs.any(|glob| glob.compile_matcher().is_match(name))
    };
    // The name on the remote counts, or `wip:main` would put unreviewed work on `main`.
    let branch = update.remote_ref.strip_prefix("refs/heads/");
    let (depth, resolved) = match work {
        PushWork::Deleted => return None,
        PushWork::NothingNew => (Depth::CredentialsOnly, None),
        PushWork::WholeHistory(it) => (Depth::WholeHistory, Some(it)),
        PushWork::New(it) if branch.is_some_and(is_skipped) => (Depth::SkippedBranch, Some(it)),
        PushWork::New(it) => (Depth::Models, Some(it)),
    };
    let without_change = || Scope {
        branch: update.local_ref.strip_prefix("refs/heads/").map(str::to_owned),
        ..Scope::new(ScopeKind::Push, format!("push of {}", branch.unwrap_or(&update.remote_ref)))
    };
    Some(Job {
        scope: resolved.as_ref().map_or_else(without_change, |it| it.scope.clone()),
        depth,
        is_tag: update.remote_ref.starts_with("refs/tags/"),
        resolved,
        tip: update.local_id,
        leaks: Vec::new(),
    })
}

/// Gives each leak to the first job that publishes its commit.
fn hand_out(leaks: Vec<Finding>, jobs: &mut [Job], repository: &Repository) {
    let mut owners = BTreeMap::new();
    for leak in leaks {
        let owner =
            *owners.entry(leak.commit.clone().unwrap_or_default()).or_insert_with_key(|commit| {
                let last = jobs.len().saturating_sub(1);
                jobs[..last]
                    .iter()
                    .position(|job| repository.is_ancestor(commit, &job.tip))
                    .unwrap_or(last)
            });
        if let Some(job) = jobs.get_mut(owner) {
            job.leaks.push(leak);
        }
    }
}

/// `leaks` are oldest first. One that is missing from `findings` was dismissed.
fn first_leak(leaks: &[Finding], findings: &[Finding], repository: &Repository) -> Option<Leak> {
    let is_reported = |leak: &&Finding| {
        let is_same = |one: &Finding| one.path == leak.path && one.quote == leak.quote;
        leak.severity == Severity::Critical && findings.iter().any(is_same)
    };
    let commit = leaks.iter().find(is_reported)?.commit.clone()?;
    let alone =
        repository.resolve(&Selection { arguments: vec![commit.clone()], ..Selection::default() });
    Some(Leak { is_root: alone.is_ok_and(|it| it.scope.base.is_none()), commit })
}

fn revision(scope: &Scope, repository: &Repository) -> Option<String> {
    let (base, head) = (scope.base.as_ref()?, scope.head.as_ref()?);
    let name = scope.branch.as_deref().unwrap_or(short(head));
    // The automatic merge of several bases is on no branch, so no range can start there.
    Some(match repository.is_ancestor(base, head) {
        true => format!("{}..{name}", short(base)),
        false => name.to_owned(),
    })
}
