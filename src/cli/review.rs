//! `git review` itself.

use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::args::ReviewArgs;
use super::progress::Display;
use super::ui::Ui;
use super::{interrupt, outside, pull_request, questions, walk};
use crate::change::{Change, decode};
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::report::{self, Format, Report};
use crate::review::{Event, Progress};
use crate::run::{self, Engine, Options, PlanChoice, Workspace};
use crate::source::{Selection, Target};
use crate::triage::Mode;

pub fn run(args: &ReviewArgs, env: &Environment, ui: &Ui) -> Result<u8> {
    if args.what.p4 == Some(None) {
        return outside::list_changelists(env, ui);
    }
    let started = Instant::now();
    let display = Arc::new(Display::new(ui));
    interrupt::watch(ui, &display);
    let can_ask = ui.can_ask() && args.output.format == Format::Terminal && !args.model.dry_run;
    if let Some(path) = &args.output.output {
        check_writable(path)?;
    }

    let (workspace, mut change, request) = match &args.what.pr {
        Some(target) => pull_request::open(target, args, env, ui)
            .map(|(workspace, change, it)| (workspace, change, Some(it)))?,
        None => find_change(args, env, ui, can_ask)
            .map(|(workspace, change)| (workspace, change, None))?,
    };
    if let Some(path) = &args.intent.description {
        let text = decode(run::read_input("--description", path)?, true).unwrap_or_default();
        change.description = Some([text, change.description.unwrap_or_default()].join("\n\n"));
    }
    change.notices.splice(..0, workspace.config.notices.iter().cloned());
    change.notices.iter().for_each(|notice| display.event(Event::Notice(notice)));

    let engine = Engine::connect(&workspace)?;
    let to_post = request.as_ref().filter(|_| args.output.post).map(|it| (it, change.clone()));
    let dismissals = request.iter().flat_map(|it| it.dismissals()).collect();
    let reviewed = engine.review(change, Options { dismissals, ..options(args, env) }, &*display);
    display.finish();
    let mut report = reviewed?;
    report.elapsed = started.elapsed();
    report.arguments = super::repeat::arguments(args);
    if !report.dry_run {
        report.after_review = run::after_review(&workspace, &report);
    }
    if can_ask {
        questions::confirm_gates(&mut report.gates, ui)?;
    }
    deliver(&mut report, args, &display, ui)?;
    if let Some((request, change)) = to_post {
        pull_request::post(request, change, &report, &workspace, ui);
    }
    walk::notes::after_review(&report, args.intent.focus.as_deref(), &workspace, ui);
    Ok(report.exit_code())
}

fn options(args: &ReviewArgs, env: &Environment) -> Options {
    let (depth, intent) = (&args.depth, &args.intent);
    Options {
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
        no_cache: args.model.no_cache,
        dry_run: args.model.dry_run,
        policy_from_base: env.is_ci() || args.what.pr.is_some(),
        ..Options::default()
    }
}

/// The change, and the workspace with the settings that are to judge it.
fn find_change(
    args: &ReviewArgs,
    env: &Environment,
    ui: &Ui,
    can_ask: bool,
) -> Result<(Workspace, Change)> {
    let (what, flags) = (&args.what, args.setting_flags());
    let workspace = match env.is_ci() {
        true => Workspace::open_without_policy(env, flags)?,
        false => Workspace::open(env, flags)?,
    };
    if let Some(change) = outside::change(what, &workspace)? {
        return Ok((workspace.with_policy(change.policy.clone())?, change));
    }
    let repository = workspace.repository()?.clone();
    let mut selection = Selection {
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
        base_setting: workspace.settings().base.clone(),
        policy_from_base: env.is_ci(),
        include_untracked: Vec::new(),
    };
    let load = |selection: &Selection| -> Result<_> {
        let resolved = repository.resolve(selection)?;
        let mut change = repository.load(&resolved)?;
        let forgotten = repository.forgotten(&resolved, &change);
        change.notices.extend(forgotten.notices);
        Ok((change, forgotten.untracked))
    };
    let (mut change, untracked) = load(&selection)?;
    if can_ask {
        selection.include_untracked = questions::files_to_include(&untracked, ui)?;
    }
    if !selection.include_untracked.is_empty() {
        change = load(&selection)?.0;
    }
    let workspace =
        if env.is_ci() { workspace.with_policy(change.policy.clone())? } else { workspace };
    Ok((workspace, change))
}

/// Finds out before anything is spent, and leaves an earlier report as it is.
fn check_writable(path: &Path) -> Result<()> {
    let opened = match path.exists() {
        true if path.is_file() || path.is_dir() => {
            std::fs::OpenOptions::new().append(true).open(path).map(drop)
        }
        true => Ok(()),
        false => std::fs::File::create_new(path).and_then(|_| std::fs::remove_file(path)),
    };
    opened.map_err(|cause| unwritable(path, &cause))
}

fn unwritable(path: &Path, cause: &std::io::Error) -> Error {
    Error::new("output", format!("cannot write the report to {}: {cause}", path.display()))
        .hint("give --output a file in a folder that exists and that you can write to")
}

fn deliver(report: &mut Report, args: &ReviewArgs, display: &Display, ui: &Ui) -> Result<()> {
    let format = args.output.format;
    let is_read_here = format == Format::Terminal && args.output.output.is_none();
    if is_read_here && ui.has_one_stream() {
        report.outcome.notices.retain(|notice| !display.has_shown(notice));
    }
    match &args.output.output {
        Some(path) => {
            let text = report::render(report, format, &ui.file_style());
            std::fs::write(path, text).map_err(|cause| unwritable(path, &cause))?;
            ui.status(&format!("{} The report is in {}.", report.summary(), path.display()));
        }
        None => ui.print(&report::render(report, format, &ui.stdout_style()))?,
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
