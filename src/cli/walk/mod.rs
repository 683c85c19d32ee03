//! `git review walk`: goes through the last review's findings, one at a time.

mod advisor;
pub mod notes;
mod selection;
mod visit;

use std::collections::BTreeMap;
use std::sync::Arc;

use owo_colors::Style as Paint;

use self::advisor::Advisor;
use self::selection::{EXAMPLES, select};
use self::visit::WalkMove;
use super::dialogue::{Dialogue, painted, wrapped};
use super::progress::Display;
use super::ui::Ui;
use super::{interrupt, show};
use crate::change::{Scope, ScopeKind, Snapshot};
use crate::config::{Origin, SaveNotes, Settings, Tone};
use crate::error::{Error, Result};
use crate::finding::Severity;
use crate::report::CurrentFolder;
use crate::run::Workspace;
use crate::source::Repository;
use crate::store::{Dismissal, LastReview, Note, Opened, Recalled, Rule, Store};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Open these at once: 3, 1-4, 1,4, a category, a severity, "no nits" or all
    selection: Vec<String>,
    /// Draft a comment for each finding, also on your own branch
    #[arg(long)]
    draft: bool,
}

struct Walk<'a> {
    review: &'a LastReview,
    items: Vec<Recalled>,
    store: &'a Store,
    user_copy: Arc<dyn Snapshot>,
    settings: &'a Settings,
    advisor: Advisor<'a>,
    ui: &'a Ui,
    folder: CurrentFolder,
    /// Whether each finding gets a draft as it is opened. `r` asks for one at any time.
    drafts_at_once: bool,
    tone: Tone,
    dismissals: Vec<Dismissal>,
    /// Each item that was opened, by its index, with its latest draft.
    drafts: BTreeMap<usize, Option<String>>,
    rules_added: Vec<Rule>,
}

pub fn run(args: &Args, workspace: &Workspace, ui: &Ui) -> Result<u8> {
    interrupt::watch(ui, &Arc::new(Display::new(ui)));
    let store = &workspace.store();
    let review = &show::last_review(store)?;
    let mut walk = Walk {
        review,
        items: review.recalled(),
        store,
        user_copy: workspace.policy.clone(),
        settings: workspace.settings(),
        advisor: Advisor::new(workspace, &store.cache, ui),
        ui,
        folder: show::current_folder(workspace),
        drafts_at_once: args.draft || drafts_unasked(&review.scope, workspace),
        tone: workspace.settings().tone,
        dismissals: Vec::new(),
        drafts: BTreeMap::new(),
        rules_added: Vec::new(),
    };
    walk.read_dismissals()?;
    ui.print(&show::heading(review, &ui.stdout_style()))?;
    if walk.items.is_empty() {
        return ui.print("There is no finding to walk through.\n").map(|()| 0);
    }
    let typed = Some(args.selection.join(" ")).filter(|typed| !typed.is_empty());
    let chosen = typed.map(|typed| select(&typed, &walk.items)).transpose();
    let chosen = chosen.map_err(|problem| Error::new("usage", problem))?;
    let dialogue = Dialogue::open(ui);
    match (dialogue, chosen) {
        (Some(dialogue), chosen) => walk.converse(chosen, dialogue)?,
        (None, Some(chosen)) => chosen.into_iter().try_for_each(|index| walk.open(index, ""))?,
        (None, None) => {
            walk.list()?;
            ui.hint(
                "there is no terminal to ask on; name what to open, as in `git review walk all`",
            );
        }
    }
    walk.finish(dialogue)?;
    store.cache.trim();
    Ok(0)
}

/// A comment is for another author. On the user's own work each draft would be paid for and never
/// read, so there it takes `draft_comments` to be set and not merely left at its default.
fn drafts_unasked(scope: &Scope, workspace: &Workspace) -> bool {
    let is_own = match scope.kind {
        ScopeKind::Pr | ScopeKind::Patch => false,
        ScopeKind::Branch | ScopeKind::Range | ScopeKind::Commit => {
            scope.branch == workspace.repository.as_ref().and_then(Repository::branch)
        }
        _ => true,
    };
    let is_set = !matches!(workspace.config.origin("draft_comments"), Origin::Default);
    workspace.settings().draft_comments && (is_set || !is_own)
}

impl Walk<'_> {
    fn converse(&mut self, chosen: Option<Vec<usize>>, dialogue: Dialogue) -> Result<()> {
        if let Some(chosen) = chosen
            && self.go_through(&chosen, dialogue)? != WalkMove::List
        {
            return Ok(());
        }
        loop {
            self.list()?;
            let has_begun = !self.drafts.is_empty();
            if !has_begun {
                let examples = format!("Choose {EXAMPLES}; q quits.");
                self.ui.print(&wrapped(&examples, "", &self.ui.stdout_style()))?;
            }
            let read = |typed: &str| match typed.to_lowercase().as_str() {
                "q" | "quit" => Ok(None),
                typed => select(typed, &self.items).map(Some),
            };
            let chosen = dialogue.ask("Open", if has_begun { "quit" } else { "all" }, read)?;
            match chosen.flatten() {
                Some(chosen) if self.go_through(&chosen, dialogue)? != WalkMove::Quit => {}
                _ => return Ok(()),
            }
        }
    }

    /// Gives the step that ended it.
    fn go_through(&mut self, chosen: &[usize], dialogue: Dialogue) -> Result<WalkMove> {
        let mut at = 0;
        while let Some(&index) = chosen.get(at) {
            self.open(index, &format!(" ({} of {})", at + 1, chosen.len()))?;
            match self.visit(index, dialogue)? {
                WalkMove::Next => at += 1,
                WalkMove::Previous => at = at.saturating_sub(1),
                step => return Ok(step),
            }
        }
        Ok(WalkMove::Next)
    }

    fn list(&self) -> Result<()> {
        let style = self.ui.stdout_style();
        let digits = self.items.len().to_string().len();
        let mut text = String::from("\n");
        for (index, Recalled { finding, is_hunch }) in self.items.iter().enumerate() {
            let paint = match finding.severity {
                _ if *is_hunch || self.is_dismissed(index) => Paint::new().dimmed(),
                Severity::Critical => Paint::new().red().bold(),
                Severity::Warning => Paint::new().yellow().bold(),
                Severity::Suggestion => Paint::new().cyan().bold(),
            };
            let marks = [
                (*is_hunch, ", hunch"),
                (self.is_dismissed(index), ", dismissed"),
                (self.drafts.contains_key(&index), ", seen"),
            ];
            let marks: String = marks.iter().filter(|mark| mark.0).map(|mark| mark.1).collect();
            let kind =
                painted(&format!("{}[{}]", finding.severity, finding.category), paint, &style);
            let place =
                format!("{}{marks}", self.folder.finding(finding).place()).replace('\n', " ");
            let place = painted(&place, Paint::new().dimmed(), &style);
            text += &format!(" {:>digits$}  {kind} {place}\n", index + 1);
            text += &wrapped(&finding.title, &" ".repeat(digits + 3), &style);
        }
        self.ui.print(&(text + "\n"))
    }

    fn read_dismissals(&mut self) -> Result<()> {
        self.dismissals = self.store.dismissals(&*self.user_copy)?;
        Ok(())
    }

    fn is_dismissed(&self, index: usize) -> bool {
        self.dismissals.iter().any(|dismissal| dismissal.names(&self.items[index].finding))
    }

    fn finish(&self, dialogue: Option<Dialogue>) -> Result<()> {
        let wanted = match (self.settings.save_notes, dialogue) {
            (SaveNotes::Always, _) => true,
            (SaveNotes::Ask, Some(dialogue)) if !self.drafts.is_empty() => {
                dialogue.confirm("Save notes of this walk?")?
            }
            _ => false,
        };
        if !wanted {
            return Ok(());
        }
        let opened = self.drafts.iter().map(|(&index, draft)| Opened {
            finding: self.items[index].finding.clone(),
            draft: draft.clone(),
            dismissed: self.is_dismissed(index),
        });
        let (opened, rules_added) = (opened.collect(), self.rules_added.clone());
        let note = Note { opened, rules_added, ..Note::of(self.review) };
        notes::save(&note, self.store, self.settings, self.ui)
    }
}
