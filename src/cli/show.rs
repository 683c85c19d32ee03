//! `git review show`: the last review, or one finding in full. Nothing is sent.

use super::dialogue::wrapped;
use super::ui::Ui;
use crate::error::{Error, Result};
use crate::report::{Style, render_finding};
use crate::run::Workspace;
use crate::store::{Audience, Dismissal, LastReview, Recalled, Store, by_id};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A finding's id, or the start of it
    id: Option<String>,
}

pub fn run(args: &Args, workspace: &Workspace, ui: &Ui) -> Result<u8> {
    let store = workspace.store();
    let dismissals = store.dismissals(&*workspace.policy)?;
    let style = ui.stdout_style();
    ui.print(&match &args.id {
        Some(id) => in_full(find(id, &store.recall(&dismissals))?, &dismissals, &style),
        None => whole(&last_review(&store)?, &dismissals, &style),
    })?;
    Ok(0)
}

pub fn last_review(store: &Store) -> Result<LastReview> {
    store.last_review().ok_or_else(|| {
        Error::new("no_review", "nothing has been reviewed here yet").hint("run `git review`")
    })
}

pub fn find<'a>(id: &str, known: &'a [Recalled]) -> Result<&'a Recalled> {
    by_id(id, known, |it| &it.finding)?.ok_or_else(|| {
        Error::new("unknown_id", format!("no finding has the id `{id}`"))
            .hint("`git review show` lists the last review's findings")
    })
}

/// Which review this is, and what it came to.
pub fn heading(review: &LastReview, style: &Style) -> String {
    let incomplete = if review.complete { "" } else { " (incomplete)" };
    let title = format!("Last review{incomplete}: {}", review.scope.label);
    wrapped(&title, "", style) + &wrapped(&review.summary, "", style)
}

/// The finding with the validator's reasoning, how sure it is, and whether it was dismissed.
pub fn in_full(item: &Recalled, dismissals: &[Dismissal], style: &Style) -> String {
    let finding = &item.finding;
    let mut text = render_finding(finding, &Style { verbose: true, ..*style }) + "\n";
    // A dismissal does not keep the confidence.
    if finding.confidence > 0 || item.is_hunch {
        text += &wrapped(&certainty(item), "", style);
    }
    for dismissal in dismissals.iter().filter(|dismissal| dismissal.names(finding)) {
        text += &wrapped(&describe(dismissal), "", style);
    }
    text
}

fn certainty(item: &Recalled) -> String {
    let confidence = item.finding.confidence;
    if item.is_hunch {
        format!("A hunch: not confirmed (confidence {confidence}), and no part of the decision.")
    } else if item.finding.is_built_in() {
        "Certain: a built-in check found it, with no model.".to_owned()
    } else if item.finding.reasoning.is_empty() {
        format!("Likely: it counts on the reviewers' word alone (confidence {confidence}).")
    } else {
        format!("Certain: a validator confirmed it with confidence {confidence}.")
    }
}

fn describe(dismissal: &Dismissal) -> String {
    let whom = if dismissal.audience == Audience::Team { " for the team" } else { "" };
    let when = dismissal.date.as_ref().map(|date| format!(" on {date}")).unwrap_or_default();
    let why = dismissal.reason.as_ref().map_or(".".to_owned(), |reason| format!(": {reason}"));
    format!("Dismissed{whom}{when}{why}")
}

fn whole(review: &LastReview, dismissals: &[Dismissal], style: &Style) -> String {
    let mut text = heading(review, style);
    let (mut hunches, mut dismissed) = (String::new(), String::new());
    for Recalled { finding, is_hunch } in review.recalled() {
        let line = format!("{} {} {}", finding.id, finding.place(), finding.title);
        if dismissals.iter().any(|dismissal| dismissal.names(&finding)) {
            dismissed += &wrapped(&line, "  ", style);
        } else if is_hunch {
            hunches += &wrapped(&line, "  ", style);
        } else {
            text += &format!("\n{}", render_finding(&finding, style));
        }
    }
    for (title, lines) in [("Hunches", hunches), ("Dismissed since", dismissed)] {
        if !lines.is_empty() {
            text += &format!("\n{title}:\n{lines}");
        }
    }
    text
}
