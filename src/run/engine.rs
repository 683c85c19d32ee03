//! Gathers what the models' review of a change needs: its limits, its guidance and its plan.

use std::sync::Once;
use std::time::Instant;

use super::prepared::PreparedReview;
use super::{CheckedChange, PlanChoice, Workspace, intent, notices};
use crate::briefs::{Library, Reviewer};
use crate::config::ProviderName;
use crate::context::conventions::Conventions;
use crate::context::packs;
use crate::error::{Error, Notice, Result};
use crate::finding::Severity;
use crate::model::Client;
use crate::privacy::{MaskedChange, mask_text};
use crate::report::RerunArguments;
use crate::review::{self, Gap, Guidance, Patience};
use crate::store::Store;
use crate::triage::{Mode, PromptBudget, ReviewPlan, RosterRequest, TriagedFiles};

const TIMEOUT_SECONDS: u64 = 600;
const QUICK_TIMEOUT_SECONDS: u64 = 60;
/// The window that chunks are sized for when no model will read them.
const NOMINAL_WINDOW_TOKENS: usize = 128_000;

/// Reviews changes. One engine has one budget and one breaker, however many it reviews.
pub struct Engine<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) store: Store,
    pub(super) client: Option<Client>,
    /// There is no model, and nobody chose that.
    lacks_model: bool,
    /// The user is told once who gets the code.
    pub(super) destination: Once,
}

#[derive(Clone)]
pub struct ReviewOptions {
    pub started: Instant,
    pub mode: Mode,
    /// In place of the `reviewers` setting.
    pub reviewers: Vec<String>,
    pub focus: Option<String>,
    pub plan: PlanChoice,
    pub reads_cache: bool,
    pub patience: Patience,
    /// In place of the `timeout` setting.
    pub deadline: Option<Instant>,
    pub arguments: Option<RerunArguments>,
}

impl ReviewOptions {
    pub fn new(started: Instant) -> Self {
        Self {
            started,
            mode: Mode::Standard,
            reviewers: Vec::new(),
            focus: None,
            plan: PlanChoice::None,
            reads_cache: true,
            patience: Patience::SummaryAndSuggestions,
            deadline: None,
            arguments: None,
        }
    }
}

impl<'a> Engine<'a> {
    pub fn connect(workspace: &'a Workspace) -> Result<Self> {
        let client = Client::connect(workspace.settings(), &workspace.env)?;
        let lacks_model = client.is_none() && workspace.settings().provider != ProviderName::None;
        Ok(Self { client, lacks_model, ..Self::without_model(workspace) })
    }

    pub(super) fn without_model(workspace: &'a Workspace) -> Self {
        Self {
            workspace,
            store: workspace.store(),
            client: None,
            lacks_model: false,
            destination: Once::new(),
        }
    }

    pub fn prepare<'c>(
        &'c self,
        checked: &'c CheckedChange,
        options: ReviewOptions,
    ) -> Result<PreparedReview<'c>> {
        if let Some(problem) = &checked.problem {
            return Err(problem.clone());
        }
        let mut notices = Vec::new();
        let (files, gaps) = self.within_limits(checked, options.mode)?;
        let guidance = self.guidance(&checked.change, &options, &mut notices)?;
        let plan = self.plan(files, &guidance, &options)?;
        let plan = if self.client.is_some() { plan.with_parts() } else { plan };
        let second_opinions = self.second_opinions(&plan, &mut notices);
        let usual =
            if options.mode == Mode::Quick { QUICK_TIMEOUT_SECONDS } else { TIMEOUT_SECONDS };
        let time_limit = self.workspace.settings().time_limit(usual);
        let deadline = options.deadline.unwrap_or_else(|| Instant::now() + time_limit);
        Ok(PreparedReview {
            engine: self,
            checked,
            guidance,
            plan,
            second_opinions,
            gaps,
            notices,
            options,
            deadline,
        })
    }

    /// The files for the reviewers, and the gaps left by those that they cannot have.
    fn within_limits(
        &self,
        checked: &CheckedChange,
        mode: Mode,
    ) -> Result<(TriagedFiles, Vec<Gap>)> {
        let (mut files, mut gaps) = (checked.files.clone(), Vec::new());
        if self.client.is_some()
            && let Err(refusal) = files.limit(mode, self.workspace.settings())
        {
            // A refusal must not hide a leaked secret.
            if mode == Mode::Quick
                || checked.built_in.iter().all(|it| it.severity != Severity::Critical)
            {
                return Err(refusal);
            }
            let paths = files.kept.drain(..).map(|file| file.path).collect();
            gaps.push(Gap { paths, reason: refusal.message, hint: refusal.hint });
        }
        let unreadable = files.unreadable.iter().cloned();
        gaps.extend(unreadable.map(|(path, reason)| Gap { paths: vec![path], reason, hint: None }));
        if self.lacks_model && !files.kept.is_empty() {
            gaps.extend(self.missing_model(checked));
        }
        Ok((files, gaps))
    }

    /// Where nobody reads the report, a missing key must not pass for a review.
    fn missing_model(&self, checked: &CheckedChange) -> Option<Gap> {
        let (reason, hint) = if checked.is_push() {
            (
                "no model is available to this push",
                "an editor or a GUI does not see your shell's variables: run `git review hook install` \
                 on a terminal to save a model, or set `provider` to none for the built-in checks alone",
            )
        } else if self.workspace.env.is_ci() {
            (
                "CI is set and no model is available",
                "give the job a model's key, or choose the built-in checks with --no-model",
            )
        } else {
            return None;
        };
        Some(Gap { paths: Vec::new(), reason: reason.to_owned(), hint: Some(hint.to_owned()) })
    }

    fn guidance(
        &self,
        change: &MaskedChange,
        options: &ReviewOptions,
        notices: &mut Vec<Notice>,
    ) -> Result<Guidance<'a>> {
        let settings = self.workspace.settings();
        let library = Library::load(&*change.policy)?;
        packs::check_choice(&library, &settings.packs)?;
        let paths: Vec<&str> = change.files.iter().flat_map(|file| file.names()).collect();
        let conventions = Conventions::load(&*change.policy, &paths);
        notices.extend(library.notices.iter().chain(&conventions.notices).cloned());
        notices.extend(self.store.rules_notices(&*change.policy));
        Ok(Guidance {
            settings,
            library,
            conventions,
            rules: self.store.rules(&*change.policy)?,
            work_plan: intent::work_plan(&options.plan, self.workspace, change, notices)?,
            focus: options.focus.as_deref().map(|focus| mask_text(focus).into_owned()),
        })
    }

    fn plan(
        &self,
        files: TriagedFiles,
        guidance: &Guidance,
        options: &ReviewOptions,
    ) -> Result<ReviewPlan> {
        let settings = self.workspace.settings();
        let is_standard = options.mode == Mode::Standard;
        let paths = files.kept.iter().map(|file| &file.path);
        let request = RosterRequest {
            mode: options.mode,
            named: if options.reviewers.is_empty() && is_standard {
                &settings.reviewers
            } else {
                &options.reviewers
            },
            ruled: paths.filter(|path| guidance.has_written_rules(path)).cloned().collect(),
            has_plan: guidance.work_plan.is_some(),
        };
        let info = self.client.as_ref().map(Client::info);
        let tokens = info.map_or(NOMINAL_WINDOW_TOKENS, |info| {
            info.context_window.saturating_sub(info.max_output_tokens)
        });
        let shares_briefs =
            settings.combine.unwrap_or(is_standard || info.is_some_and(|info| info.combine));
        ReviewPlan::new(files, request, &guidance.library, |roster| {
            PromptBudget::new(tokens, review::instruction_bytes(roster, shares_briefs))
        })
    }

    fn second_opinions(
        &self,
        plan: &ReviewPlan,
        notices: &mut Vec<Notice>,
    ) -> Vec<(Reviewer, Client)> {
        let settings = self.workspace.settings();
        let Some(main) = self.client.as_ref().map(Client::info) else { return Vec::new() };
        let is_wanted = plan.mode == Mode::Thorough
            && !plan.parts.is_empty()
            && !plan.data_only
            && settings.multi_vendor.unwrap_or(!main.local);
        if !is_wanted {
            return Vec::new();
        }
        let mut found = Vec::new();
        for (program, client) in Client::second_opinions(settings, &self.workspace.env) {
            if program != main.provider {
                notices.push(notices::second_opinion(program, client.is_some()));
                found.extend(client.map(|client| (review::second_opinion(program), client)));
            }
        }
        found
    }
}

/// Runs work that asks models. Their calls block, each on a thread of its own.
pub fn block_on<T>(work: impl Future<Output = T>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    let runtime = runtime
        .map_err(|cause| Error::new("system", format!("cannot start the scheduler: {cause}")))?;
    let done = runtime.block_on(work);
    // A call that outlived its deadline cannot be stopped, only left behind.
    runtime.shutdown_background();
    Ok(done)
}
