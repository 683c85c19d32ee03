//! `git review` itself.

use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::args::ReviewArgs;
use super::dialogue::Dialogue;
use super::progress::Display;
use super::ui::Ui;
use super::{interrupt, questions, rerun_args, show, walk};
use crate::change::Edit;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::phrase::count;
use crate::privacy::MaskedChange;
use crate::report::{self, Format, Report, plain};
use crate::review::{Event, Progress, WHOLE_FOLDER};
use crate::run::{
    self, ChangeSource, Engine, PlanChoice, PullRequest, ReviewOptions, Selected, Workspace,
};
use crate::source::{Selection, Target, p4};
use crate::store::log::Activity;
use crate::triage::Mode;

pub fn run(args: &ReviewArgs, env: &Environment, ui: &Ui) -> Result<u8> {
    if args.what.p4 == Some(None) {
        return list_changelists(env, ui);
    }
    let started = Instant::now();
    let display = Arc::new(Display::new(ui));
    interrupt::watch(ui, &display);
    let can_ask = ui.can_ask() && args.output.format == Format::Terminal && !args.model.dry_run;
    if let Some(path) = &args.output.output {
        check_writable(path)?;
    }

    let choose = |untracked: &[String]| {
        if can_ask { questions::files_to_include(untracked, ui) } else { Ok(Vec::new()) }
    };
    let Selected { workspace, checked, pull_request } = run::select(
        env,
        args.setting_flags(),
        source(args, ui),
        args.intent.description.as_deref(),
        choose,
    )?;
    display.attach(&workspace);
    checked.change.notices.iter().for_each(|notice| display.event(Event::Notice(notice)));

    let engine = Engine::connect(&workspace)?;
    let prepared = engine.prepare(&checked, options(args, started))?;
    if can_ask && checked.change.files.iter().any(|file| file.edit == Edit::Whole) {
        confirm_whole_folder(&prepared.preview(&*display), &display, ui)?;
    }
    let reviewed = if args.model.dry_run {
        Ok(prepared.preview(&*display))
    } else {
        run::block_on(prepared.execute(&*display))
    };
    display.finish();
    let mut report = reviewed?;
    if !report.dry_run {
        // Trouble with the log is no reason to withhold the report.
        let _ = workspace
            .store()
            .log()
            .add(&Activity::spending(report.usage, &report.outcome.fixed).of_review());
        report.after_review = run::after_review(&workspace, &report);
    }
    if can_ask {
        questions::confirm_gates(&mut report.gates, ui)?;
    }
    deliver(&mut report, args, &workspace, &display, ui)?;
    if let Some(request) = pull_request
        && args.output.post
    {
        post(&request, &checked.change, &report, &workspace, ui);
    }
    walk::notes::after_review(&report, args.intent.focus.as_deref(), &workspace, ui);
    Ok(report.exit_code())
}

fn source(args: &ReviewArgs, ui: &Ui) -> ChangeSource {
    let what = &args.what;
    if let Some(target) = &what.pr {
        let ui = ui.clone();
        return ChangeSource::PullRequest(target.clone(), Box::new(move |text| ui.status(text)));
    }
    if let Some(path) = &what.patch {
        return ChangeSource::Patch(path.clone());
    }
    if let Some(Some(changelist)) = &what.p4 {
        return ChangeSource::Changelist(changelist.clone());
    }
    ChangeSource::Git(Selection {
        target: match what {
            _ if what.staged => Target::Staged,
            _ if what.uncommitted => Target::Uncommitted,
            _ if what.worktree => Target::Worktree,
            _ if args.depth.quick => Target::Quick,
            _ => Target::Default,
        },
        arguments: what.arguments.clone(),
        paths: what.paths.clone(),
        // Clap does not report a `--` that has nothing after it.
        is_separated: std::env::args_os().any(|word| word == "--"),
        base_flag: what.base.clone(),
        ..Selection::default()
    })
}

fn options(args: &ReviewArgs, started: Instant) -> ReviewOptions {
    let (depth, intent) = (&args.depth, &args.intent);
    ReviewOptions {
        mode: match depth {
            _ if depth.quick => Mode::Quick,
            _ if depth.ensemble => Mode::Ensemble,
            _ if depth.thorough || depth.full => Mode::Thorough,
            _ => Mode::Standard,
        },
        reviewers: depth.reviewers.clone(),
        focus: intent.focus.clone(),
        plan: match (&intent.plan, &intent.epic) {
            (Some(slug), _) => PlanChoice::Slug(slug.clone()),
            (_, Some(id)) => PlanChoice::Epic(id.clone()),
            _ if depth.full => PlanChoice::BranchEpic,
            _ => PlanChoice::None,
        },
        reads_cache: !args.model.no_cache,
        arguments: rerun_args::arguments(args),
        ..ReviewOptions::new(started)
    }
}

/// A path may have been meant to narrow a change, and not to have a whole folder read.
fn confirm_whole_folder(preview: &Report, display: &Display, ui: &Ui) -> Result<()> {
    let Some(notice) = preview.outcome.notices.iter().find(|it| it.code == WHOLE_FOLDER) else {
        return Ok(());
    };
    display.event(Event::Notice(notice));
    if (Dialogue { ui }).confirm("Review all of it?")? {
        return Ok(());
    }
    Err(Error::new("declined", "nothing was reviewed")
        .hint("name single files, or run `git review` alone to review your change"))
}

fn list_changelists(env: &Environment, ui: &Ui) -> Result<u8> {
    let pending = p4::pending(env)?;
    for changelist in &pending {
        let shelf = if changelist.is_shelved { " (shelved)" } else { "" };
        ui.print(&plain(&format!("{:<8} {}{shelf}\n", changelist.id, changelist.summary)))?;
    }
    match pending.first() {
        Some(first) => ui.hint(&format!("review one with `git review --p4 {}`", first.id)),
        None => ui.status("You have no pending changelists in this workspace."),
    }
    Ok(0)
}

/// The report is out by now, so a failure is only told, and the exit code stays the review's.
fn post(
    request: &PullRequest,
    change: &MaskedChange,
    report: &Report,
    workspace: &Workspace,
    ui: &Ui,
) {
    match request.post(report, change, &workspace.settings().post) {
        Ok(published) => {
            ui.notices(&published.notices);
            ui.status(&format!(
                "Posted the review, with {}.",
                count(published.new_comments, "new comment")
            ));
        }
        Err(error) => ui.error(&error),
    }
}

/// Finds out before anything is spent, and leaves an earlier report as it is.
fn check_writable(path: &Path) -> Result<()> {
    let opened = if !path.exists() {
        std::fs::File::create_new(path).and_then(|_| std::fs::remove_file(path))
    } else if path.is_file() || path.is_dir() {
        std::fs::OpenOptions::new().append(true).open(path).map(drop)
    } else {
        // Opening a named pipe would end its reader.
        Ok(())
    };
    opened.map_err(|cause| unwritable(path, &cause))
}

fn unwritable(path: &Path, cause: &std::io::Error) -> Error {
    Error::new("output", format!("cannot write the report to {}: {cause}", path.display()))
        .hint("give --output a file in a folder that exists and that you can write to")
}

fn deliver(
    report: &mut Report,
    args: &ReviewArgs,
    workspace: &Workspace,
    display: &Display,
    ui: &Ui,
) -> Result<()> {
    let format = args.output.format;
    let is_read_here = format == Format::Terminal && args.output.output.is_none();
    if is_read_here && ui.has_one_stream() {
        report.outcome.notices.retain(|notice| !display.has_shown(notice));
    }
    match &args.output.output {
        Some(path) => {
            let text = show::for_file(report, format, workspace, ui);
            std::fs::write(path, text).map_err(|cause| unwritable(path, &cause))?;
            ui.status(&format!("{} The report is in {}.", report.summary(), path.display()));
        }
        None => show::print(report, format, workspace, ui)?,
    }
    if !is_read_here {
        for notice in report.outcome.notices.iter().filter(|notice| !display.has_shown(notice)) {
            ui.warn(&notice.message);
        }
        for cause in report.causes() {
            let message = format!("the review is incomplete: {}", cause.reason);
            ui.error(&Error { code: "incomplete", message, hint: cause.hint });
        }
    }
    if ui.verbose {
        let mut prompts = String::new();
        for (name, text) in &report.outcome.prompts {
            let _ = write!(prompts, "\n──── Request: {name} ────\n{text}");
        }
        if is_read_here {
            ui.print(&report::plain(&prompts))?
        } else {
            ui.print_aside(&report::plain(&prompts))
        }
    }
    Ok(())
}
