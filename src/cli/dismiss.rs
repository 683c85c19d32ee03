//! `git review dismiss`: waves findings through, and takes that back.

use super::show;
use super::ui::Ui;
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::privacy::mask_text;
use crate::report::inert::one_line;
use crate::run::Workspace;
use crate::source::Repository;
use crate::store::{Audience, Dismissal, Store, by_id};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The findings' ids, or the start of each
    #[arg(required = true, value_name = "ID")]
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
}

pub fn run(args: &Args, workspace: &Workspace, ui: &Ui) -> Result<u8> {
    let store = workspace.store();
    let dismissals = store.dismissals(&*workspace.policy)?;
    let changed_team_file = if args.undo {
        let branch = workspace.repository.as_ref().and_then(Repository::branch);
        undo(args, &store, dismissals, branch.as_deref(), ui)?
    } else {
        dismiss(args, &store, &dismissals, ui)?;
        args.shared
    };
    if changed_team_file {
        ui.hint("commit .git-review/dismissed.toml to share this with the team");
    }
    Ok(0)
}

fn dismiss(args: &Args, store: &Store, dismissals: &[Dismissal], ui: &Ui) -> Result<()> {
    let known = store.recall(dismissals);
    let findings = each_once(&args.ids, |id| Ok(&show::find(id, &known)?.finding))?;
    let audience = if args.shared { Audience::Team } else { Audience::Personal };
    let reason = args.reason.as_deref().map(mask_text);
    store.dismiss(&findings, reason.as_deref(), audience)?;
    ui.print(&listed("Dismissed", &findings))
}

/// Takes back both kinds of dismissal, or with `--shared` the team's. Tells if there was a team's.
fn undo(
    args: &Args,
    store: &Store,
    mut dismissals: Vec<Dismissal>,
    branch: Option<&str>,
    ui: &Ui,
) -> Result<bool> {
    dismissals.retain(|dismissal| !args.shared || dismissal.audience == Audience::Team);
    let findings = each_once(&args.ids, |id| {
        let dismissal = by_id(id, &dismissals, |dismissal| &dismissal.finding)?;
        dismissal.map(|dismissal| &dismissal.finding).ok_or_else(|| {
            let whom = if args.shared { " for the team" } else { "" };
            Error::new("unknown_id", format!("no finding dismissed{whom} has the id `{id}`"))
                .hint(format!("`git review show {id}` tells whether it is dismissed"))
        })
    })?;
    let ids: Vec<&str> = findings.iter().map(|finding| finding.id.as_str()).collect();
    let holds_one = |audience| {
        dismissals.iter().any(|it| it.audience == audience && ids.contains(&&*it.finding.id))
    };
    for audience in [Audience::Team, Audience::Personal] {
        if holds_one(audience) {
            store.undismiss(&ids, audience)?;
        }
    }
    // No reviewer may say it again, as one that stood unrepeated was closed by its dismissal.
    ui.notices(store.reopen(branch, &findings).as_slice());
    ui.print(&listed("Restored", &findings))?;
    Ok(holds_one(Audience::Team))
}

/// Looks up every id, so that a wrong one stops the command before anything is written.
fn each_once<'a>(
    ids: &[String],
    find: impl Fn(&str) -> Result<&'a Finding>,
) -> Result<Vec<&'a Finding>> {
    let mut findings: Vec<&Finding> = Vec::new();
    for id in ids.iter().flat_map(|ids| ids.trim_end_matches(',').split(',')) {
        let finding = find(id)?;
        if findings.iter().all(|other| other.id != finding.id) {
            findings.push(finding);
        }
    }
    Ok(findings)
}

fn listed(verb: &str, findings: &[&Finding]) -> String {
    let line =
        |it: &&Finding| one_line(&format!("{verb} {} {} {}", it.id, it.place(), it.title)) + "\n";
    findings.iter().map(line).collect()
}
