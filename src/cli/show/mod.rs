//! `git review show`: the last review, chosen findings, all open ones or the statistics. Nothing is
//! sent.

mod checkout;

pub use checkout::{current_folder, fixes, for_file, print};

use super::dialogue::wrapped;
use super::ui::Ui;
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::phrase::count;
use crate::report::inert::{name, one_line};
use crate::report::{
    self, CurrentFolder, FindingList, Format, Report, Stats, Style, render_finding,
};
use crate::run::{self, Workspace};
use crate::store::{Audience, Dismissal, LastReview, Recalled, Store, by_id};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only these findings, each in full: their ids, or the start of each
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// The form of the report
    #[arg(long, value_name = "FORMAT", default_value = "terminal")]
    format: Format,
    /// The open findings of all branches
    #[arg(long, conflicts_with = "ids")]
    open: bool,
    /// What reviews and pushes have cost and what came of them, by day and in all
    #[arg(long, conflicts_with_all = ["ids", "open"])]
    stats: bool,
}

pub fn run(args: &Args, workspace: &Workspace, ui: &Ui) -> Result<u8> {
    let store = workspace.store();
    let dismissals = store.dismissals(&*workspace.policy)?;
    let shown = ShowCommand { format: args.format, dismissals: &dismissals, workspace, ui };
    if args.stats {
        shown.stats(&Stats::new(store.log().read(), &dismissals))?;
    } else if args.open {
        let owned =
            |(branch, it): (Option<&str>, &Finding)| (branch.map(str::to_owned), it.clone());
        shown.open(store.ledger().open().map(owned).collect())?;
    } else if args.ids.is_empty() {
        shown.last(run::report_of(last_review(&store)?))?;
    } else {
        let known = store.recall(&dismissals);
        shown.chosen(&each_once(&args.ids, |id| find(id, &known), |it| &it.finding)?)?;
    }
    Ok(0)
}

struct ShowCommand<'a> {
    format: Format,
    dismissals: &'a [Dismissal],
    workspace: &'a Workspace,
    ui: &'a Ui,
}

impl ShowCommand<'_> {
    fn stats(&self, stats: &Stats) -> Result<()> {
        self.ui.print(&match self.format {
            Format::Terminal => report::render_stats(stats, &self.ui.stdout_style()),
            Format::Json => stats.json(),
            _ => {
                return Err(Error::new(
                    "usage",
                    "the statistics come as `terminal` or `json` only",
                )
                .hint("run `git review show --stats --format json`"));
            }
        })
    }

    /// As the review would read now: what has been dismissed since no longer counts.
    fn last(&self, mut report: Report) -> Result<()> {
        let outcome = &mut report.outcome;
        let mut dismissed: Vec<Finding> =
            outcome.findings.extract_if(.., |finding| self.is_dismissed(finding)).collect();
        if !dismissed.is_empty() {
            outcome.summary = None;
        }
        dismissed.extend(outcome.hunches.extract_if(.., |hunch| self.is_dismissed(hunch)));
        outcome.filtered.dismissed += dismissed.len();
        print(&report, self.format, self.workspace, self.ui)?;
        if self.format == Format::Terminal && !dismissed.is_empty() {
            let (folder, style) = (current_folder(self.workspace), self.ui.stdout_style());
            let lines: String =
                dismissed.iter().map(|it| headline(&folder.finding(it), &style)).collect();
            self.ui.print(&format!("\nDismissed since:\n{lines}"))?;
        }
        Ok(())
    }

    fn chosen(&self, chosen: &[&Recalled]) -> Result<()> {
        let those = |is_hunch: bool| -> Vec<Finding> {
            let those = chosen.iter().filter(|item| item.is_hunch == is_hunch);
            those.map(|item| item.finding.clone()).collect()
        };
        let list =
            FindingList { findings: those(false), hunches: those(true), ..FindingList::default() };
        if self.format != Format::Terminal {
            return self.list(&list);
        }
        let (folder, style) = (current_folder(self.workspace), self.ui.stdout_style());
        let texts: Vec<String> =
            chosen.iter().map(|item| in_full(item, self.dismissals, &folder, &style)).collect();
        self.ui.print(&texts.join("\n"))?;
        if let Some(command) = fixes(&list.findings, self.workspace.repository.as_ref()).command() {
            self.ui.print(&format!("\nTo apply:\n  {}\n", name(&command)))?;
        }
        Ok(())
    }

    fn open(&self, mut open: Vec<(Option<String>, Finding)>) -> Result<()> {
        open.retain(|(_, finding)| !self.is_dismissed(finding));
        open.sort_by_cached_key(|(branch, finding)| (branch.clone(), finding.rank()));
        if self.format != Format::Terminal {
            let (branches, findings) = open.into_iter().unzip();
            return self.list(&FindingList { findings, branches, hunches: Vec::new() });
        }
        if open.is_empty() {
            return self.ui.print("No finding is open.\n");
        }
        let (folder, style) = (current_folder(self.workspace), self.ui.stdout_style());
        let of_branch = |open: &[(Option<String>, Finding)]| {
            let branch = open[0].0.as_deref().unwrap_or("No branch");
            let heading = format!("{}: {}\n", name(branch), count(open.len(), "open finding"));
            open.iter().fold(heading, |text, (_, it)| text + &headline(&folder.finding(it), &style))
        };
        let branches: Vec<String> = open.chunk_by(|a, b| a.0 == b.0).map(of_branch).collect();
        self.ui.print(&branches.join("\n"))?;
        self.ui.hint("read one with `git review show <id>`");
        Ok(())
    }

    fn list(&self, list: &FindingList) -> Result<()> {
        if !matches!(self.format, Format::Json) {
            for hunch in &list.hunches {
                self.ui.warn(&format!(
                    "{} is left out: it is a hunch, which nobody confirmed",
                    hunch.id
                ));
            }
        }
        let checkout = checkout::checkout(&list.findings, self.format, self.workspace, self.ui);
        let rendered = list.render(&checkout, self.format, &self.ui.stdout_style());
        checkout::write(&rendered, self.format, self.ui)
    }

    fn is_dismissed(&self, finding: &Finding) -> bool {
        self.dismissals.iter().any(|dismissal| dismissal.names(finding))
    }
}

pub fn last_review(store: &Store) -> Result<LastReview> {
    store.last_review().ok_or_else(|| {
        Error::new("no_review", "nothing has been reviewed here yet").hint("run `git review`")
    })
}

pub fn find<'a>(id: &str, known: &'a [Recalled]) -> Result<&'a Recalled> {
    by_id(id, known, |it| &it.finding)?.ok_or_else(|| {
        Error::new("unknown_id", format!("no finding has the id `{id}`"))
            .hint("`git review show --open` lists the open findings of all branches")
    })
}

/// Looks up every id, so that a wrong one stops the command before it does anything.
pub fn each_once<'a, T>(
    ids: &[String],
    find: impl Fn(&str) -> Result<&'a T>,
    finding: impl Fn(&T) -> &Finding,
) -> Result<Vec<&'a T>> {
    let mut items: Vec<&T> = Vec::new();
    for id in ids.iter().flat_map(|ids| ids.trim_end_matches(',').split(',')) {
        let item = find(id)?;
        if items.iter().all(|other| finding(other).id != finding(item).id) {
            items.push(item);
        }
    }
    Ok(items)
}

/// Which review this is, and what it came to.
pub fn heading(review: &LastReview, style: &Style) -> String {
    let incomplete = if review.complete { "" } else { " (incomplete)" };
    let title = format!("Last review{incomplete}: {}", review.scope.label);
    wrapped(&title, "", style) + &wrapped(&review.summary, "", style)
}

/// The id, the severity, the place and the title, with the later lines indented.
pub fn headline(finding: &Finding, style: &Style) -> String {
    let Finding { id, severity, title, .. } = finding;
    let text = one_line(&format!("{id} {severity} {} {title}", finding.place()));
    wrapped(&text, "  ", style).trim_start().to_owned()
}

/// The finding with the validator's reasoning, how sure it is, and whether it was dismissed.
pub fn in_full(
    item: &Recalled,
    dismissals: &[Dismissal],
    folder: &CurrentFolder,
    style: &Style,
) -> String {
    let finding = &item.finding;
    let mut text =
        render_finding(&folder.finding(finding), &Style { verbose: true, ..*style }) + "\n";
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
    let sure = format!("{}% sure", item.finding.confidence);
    if item.is_hunch && item.finding.reasoning.is_empty() {
        format!("A hunch: no validator has checked it ({sure}), and it is no part of the decision.")
    } else if item.is_hunch {
        format!("A hunch: it was not confirmed ({sure}), and is no part of the decision.")
    } else if item.finding.is_built_in() {
        "Certain: a built-in check found it, with no model.".to_owned()
    } else if item.finding.reasoning.is_empty() {
        format!("Likely: reviewers reported it ({sure}), and no validator checked it.")
    } else {
        format!("Certain: a validator confirmed it ({sure}).")
    }
}

pub fn describe(dismissal: &Dismissal) -> String {
    let whom = if dismissal.audience == Audience::Team { " for the team" } else { "" };
    let when = dismissal.date.as_ref().map(|date| format!(" on {date}")).unwrap_or_default();
    let why = dismissal.reason.as_ref().map_or(".".to_owned(), |reason| format!(": {reason}"));
    format!("Dismissed{whom}{when}{why}")
}
