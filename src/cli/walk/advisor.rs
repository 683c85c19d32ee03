//! The model's part in a walk. Without one, the finding's own words are used.

use std::cell::OnceCell;

use crate::cli::ui::Ui;
use crate::finding::Finding;
use crate::model::{Client, Usage};
use crate::privacy::{Excluded, MaskedChange};
use crate::review::conversation::{Question, Topic};
use crate::run::Workspace;
use crate::source::{Selection, Target};
use crate::store::log::Activity;
use crate::store::{Cache, LastReview, Recalled};

/// Enough on each side of a finding to hold most functions.
const LINES_AROUND: usize = 40;

pub struct Advisor<'a> {
    workspace: &'a Workspace,
    cache: &'a Cache,
    ui: &'a Ui,
    /// Connected on first use, so that the list never waits for a server.
    client: OnceCell<Option<Client>>,
    runtime: OnceCell<Option<tokio::runtime::Runtime>>,
}

impl<'a> Advisor<'a> {
    pub fn new(workspace: &'a Workspace, cache: &'a Cache, ui: &'a Ui) -> Self {
        Self { workspace, cache, ui, client: OnceCell::new(), runtime: OnceCell::new() }
    }

    /// A built-in check may have read a file that is never sent, so its findings are not sent.
    pub fn can_discuss(&self, finding: &Finding) -> bool {
        !finding.is_built_in() && self.client().is_some()
    }

    /// `None` if no model can say. A failure is told here.
    pub fn ask(&self, item: &Recalled, topic: Topic) -> Option<String> {
        if !self.can_discuss(&item.finding) {
            return None;
        }
        let client = self.client()?;
        let question = Question::new(item, topic, client, self.cache, self.workspace.settings());
        if let Some(answer) = question.remembered() {
            return Some(answer);
        }
        let info = client.info();
        if info.provider == "command" {
            self.ui.status(&format!("Asking {}...", info.host));
        } else {
            self.ui.status(&format!("Asking {} at {}...", info.model, info.host));
        }
        let start = || tokio::runtime::Builder::new_current_thread().enable_time().build().ok();
        let before = client.usage();
        let answer = self.runtime.get_or_init(start).as_ref()?.block_on(question.ask());
        self.log(before, client.usage());
        match answer {
            Ok(answer) => answer,
            Err(failure) => {
                self.ui.warn(&failure.message);
                failure.hint.iter().for_each(|hint| self.ui.hint(hint));
                None
            }
        }
    }

    /// The masked lines around a finding, if the review was of commits that are still here.
    pub fn code_around(&self, finding: &Finding, review: &LastReview) -> Option<String> {
        let repository = self.workspace.repository.as_ref()?;
        let (base, head) = (review.scope.base.clone()?, review.scope.head.clone()?);
        let selection = Selection {
            target: Target::Range { base, head },
            paths: vec![format!(":(top,literal){}", finding.path)],
            ..Selection::default()
        };
        let change = repository.load(&repository.resolve(&selection).ok()?).ok()?;
        let change =
            MaskedChange::new(change, &Excluded::new(&self.workspace.settings().exclude).ok()?);
        let text =
            change.files.iter().find(|file| file.path == finding.path)?.text(finding.side)?;
        let lines = finding.lines?;
        // A review of uncommitted work may have seen other lines than the commit has.
        let first = text.lines().nth(lines.start.checked_sub(1)?)?;
        if finding.quote.lines().next() != Some(first) {
            return None;
        }
        let near = lines.start.saturating_sub(LINES_AROUND)..=lines.end + LINES_AROUND;
        let numbered = (1..).zip(text.lines()).filter(|(number, _)| near.contains(number));
        Some(numbered.map(|(number, line)| format!("{number} {line}\n")).collect())
    }

    /// After each request, since a walk often ends with Ctrl-C.
    fn log(&self, before: Usage, after: Usage) {
        let requests = after.requests - before.requests;
        let cost_usd = after.cost_usd.map(|cost| cost - before.cost_usd.unwrap_or(0.0));
        let usage = Usage { requests, cost_usd, ..Usage::default() };
        let _ = self.workspace.store().log().add(&Activity::spending(usage, []));
    }

    fn client(&self) -> Option<&Client> {
        let connect = || {
            Client::connect(self.workspace.settings(), &self.workspace.env).unwrap_or_else(
                |error| {
                    self.ui.warn(&format!("going on without a model: {}", error.message));
                    None
                },
            )
        };
        self.client.get_or_init(connect).as_ref()
    }
}

impl Drop for Advisor<'_> {
    /// A request that ran out of time may still hold a thread, which must not delay the exit.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take().flatten() {
            runtime.shutdown_background();
        }
    }
}
