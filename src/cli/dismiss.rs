//! `git review dismiss`: leaves findings out of later reviews, lists those, and takes that back.

use super::dialogue::wrapped;
use super::show::{self, current_folder, each_once};
use super::ui::Ui;
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::privacy::mask_text;
use crate::report::CurrentFolder;
use crate::report::inert::one_line;
use crate::run::Workspace;
use crate::store::{Audience, Dismissal, Store, by_id};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The findings' ids, or the start of each
    #[arg(required_unless_present = "list", value_name = "ID")]
    ids: Vec<String>,
    /// Why it is not a problem
    #[arg(long, value_name = "TEXT", conflicts_with = "undo")]
    reason: Option<String>,
    /// For the whole team, in .git-review/dismissed.toml
    #[arg(long)]
    shared: bool,
    /// Report these findings again
    #[arg(long)]
    undo: bool,
    /// List what is dismissed, and why; with --shared, only for the team
    #[arg(long, conflicts_with_all = ["ids", "reason", "undo"])]
    list: bool,
}

pub fn run(args: &Args, workspace: &Workspace, ui: &Ui) -> Result<u8> {
    let store = workspace.store();
    let dismissals = store.dismissals(&*workspace.policy)?;
    let folder = current_folder(workspace);
    if args.list {
        return list(args, &dismissals, &folder, ui).map(|()| 0);
    }
    let changed_team_file = if args.undo {
        undo(args, &store, dismissals, &folder, ui)?
    } else {
        dismiss(args, &store, &dismissals, &folder, ui)?;
        args.shared
    };
    if changed_team_file {
        ui.hint("commit .git-review/dismissed.toml to share this with the team");
    }
    Ok(0)
}

fn list(args: &Args, dismissals: &[Dismissal], folder: &CurrentFolder, ui: &Ui) -> Result<()> {
    let style = ui.stdout_style();
    let describe = |it: &Dismissal| {
        show::headline(&folder.finding(&it.finding), &style)
            + &wrapped(&show::describe(it), "  ", &style)
    };
    let listed = dismissals.iter().filter(|it| !args.shared || it.audience == Audience::Team);
    let listed: Vec<String> = listed.map(describe).collect();
    if listed.is_empty() {
        return ui.print("Nothing is dismissed.\n");
    }
    ui.print(&listed.join("\n"))?;
    ui.hint("bring one back with `git review dismiss --undo <id>`");
    Ok(())
}

fn dismiss(
    args: &Args,
    store: &Store,
    dismissals: &[Dismissal],
    folder: &CurrentFolder,
    ui: &Ui,
) -> Result<()> {
    let known = store.recall(dismissals);
    let findings = each_once(&args.ids, |id| Ok(&show::find(id, &known)?.finding), |it| it)?;
    let audience = if args.shared { Audience::Team } else { Audience::Personal };
    let reason = args.reason.as_deref().map(mask_text);
    store.dismiss(&findings, reason.as_deref(), audience)?;
    ui.print(&listed("Dismissed", &findings, folder))
}

/// Takes back both kinds of dismissal, or with `--shared` the team's. Tells if there was a team's.
fn undo(
    args: &Args,
    store: &Store,
    mut dismissals: Vec<Dismissal>,
    folder: &CurrentFolder,
    ui: &Ui,
) -> Result<bool> {
    dismissals.retain(|dismissal| !args.shared || dismissal.audience == Audience::Team);
    let find = |id: &str| {
        let dismissal = by_id(id, &dismissals, |dismissal| &dismissal.finding)?;
        dismissal.map(|dismissal| &dismissal.finding).ok_or_else(|| {
            let whom = if args.shared { " for the team" } else { "" };
            Error::new("unknown_id", format!("no finding dismissed{whom} has the id `{id}`"))
                .hint("`git review dismiss --list` shows what is dismissed")
        })
    };
    let findings = each_once(&args.ids, find, |it| it)?;
    let ids: Vec<&str> = findings.iter().map(|finding| finding.id.as_str()).collect();
    let holds_one = |audience| {
        dismissals.iter().any(|it| it.audience == audience && ids.contains(&&*it.finding.id))
    };
    for audience in [Audience::Team, Audience::Personal] {
        if holds_one(audience) {
            store.undismiss(&ids, audience)?;
        }
    }
    ui.print(&listed("Restored", &findings, folder))?;
    Ok(holds_one(Audience::Team))
}

fn listed(verb: &str, findings: &[&Finding], folder: &CurrentFolder) -> String {
    let line = |it: &&Finding| {
        one_line(&format!("{verb} {} {} {}", it.id, folder.finding(it).place(), it.title)) + "\n"
    };
    findings.iter().map(line).collect()
}
