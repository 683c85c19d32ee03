//! Gathers what a review needs before it starts: its files, its guidance, its plan, its outsiders.

use super::{Engine, Options, intent, notices};
use crate::briefs::{Library, Reviewer};
use crate::change::Change;
use crate::context::conventions::Conventions;
use crate::context::packs;
use crate::error::{Notice, Result};
use crate::finding::{Finding, Severity};
use crate::model::Client;
use crate::privacy;
use crate::review::{self, Gap, Guidance};
use crate::triage::{Depth, Mode, Plan, PromptBudget, TriagedFiles};

/// The window that chunks are sized for when no model will read them.
const NOMINAL_WINDOW_TOKENS: usize = 128_000;

impl<'a> Engine<'a> {
    /// The files for the reviewers, and the gaps left by those that they cannot have.
    pub(super) fn limit(
        &self,
        mut files: TriagedFiles,
        options: &Options,
        built_in: &[Finding],
    ) -> Result<(TriagedFiles, Vec<Gap>)> {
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

    pub(super) fn guidance(
        &self,
        change: &Change,
        options: &Options,
        notices: &mut Vec<Notice>,
    ) -> Result<Guidance<'a>> {
        let settings = self.workspace.settings();
        let library = Library::load(&*change.policy)?;
        packs::check_choice(&library, &settings.packs)?;
        let paths: Vec<&str> = change.files.iter().flat_map(|file| file.names()).collect();
        let conventions = Conventions::load(&*change.policy, &paths);
        notices.extend(library.notices.iter().chain(&conventions.notices).cloned());
        Ok(Guidance {
            settings,
            library,
            conventions,
            rules: self.store.rules(&*self.workspace.policy)?,
            work_plan: intent::work_plan(&options.plan, self.workspace, change, notices)?,
            focus: options.focus.as_deref().map(|focus| privacy::mask_text(focus).into_owned()),
        })
    }

    pub(super) fn plan(
        &self,
        files: TriagedFiles,
        guidance: &Guidance,
        options: &Options,
    ) -> Result<Plan> {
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
            PromptBudget::new(tokens, review::instruction_bytes(roster, combines))
        })
    }

    pub(super) fn second_opinions(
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
