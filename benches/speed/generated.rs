//! The sections that run on a generated project, where the size of the change can be chosen.

use std::fs;

use crate::Options;
use crate::common::Result;
use crate::common::table::Table;
use crate::meter::{Figures, Rig};

const FUNCTIONS: usize = 12;
const MODULES_PER_PACKAGE: usize = 10;
/// Modules that the change leaves alone, for the search for context to get through.
const UNCHANGED: usize = 200;
const DEFAULT_MAX_FILES: usize = 2000;
const DEFAULT_MAX_FILE_BYTES: usize = 2_000_000;

pub fn startup(options: &Options) -> Result<Table> {
    let mut table = table("Start-up, with a model that answers at once", "Change");
    table.row("5 files", project(options, 5)?.first_review(&[], 0)?.cells());
    Ok(table)
}

pub fn scaling(options: &Options) -> Result<Table> {
    let mut table = table("Scaling, with a model that answers at once", "Change");
    for files in [50, 100, 250, 500] {
        table.row(format!("{files} files"), project(options, files)?.first_review(&[], 0)?.cells());
    }
    Ok(table)
}

pub fn limits(options: &Options) -> Result<Table> {
    let mut table = table("Input past a limit", "Change");
    let files = DEFAULT_MAX_FILES + 1;
    table.row(
        format!("{files} files, refused"),
        project(options, files)?.first_review(&[], 2)?.cells(),
    );
    let rig = project(options, 0)?;
    let line = "total = total + 1\n";
    fs::write(
        rig.sandbox.dir.join("huge.py"),
        line.repeat(2 * DEFAULT_MAX_FILE_BYTES / line.len()),
    )?;
    commit(&rig)?;
    rig.settle()?;
    table.row("A file of 4 MB, failed", rig.first_review(&[], 3)?.cells());
    Ok(table)
}

pub fn rerun(options: &Options) -> Result<Table> {
    let mut table = table("Reviewing a change of 30 files again", "Run");
    let rig = project(options, 30)?;
    let first = rig.first_review(&[], 0)?;
    table.row("First", first.cells());
    table.row("Identical", rig.repeat(|| rig.review(&[], 0))?.cells());
    rig.sandbox.git(&["commit", "-q", "--amend", "-m", "Reworded"])?;
    table.row("After an amend", rig.review(&[], 0)?.cells());
    let mut edited = 0;
    let after_edit = rig.repeat(|| {
        edited = (edited + 7) % 30;
        write_module(&rig, edited, 2)?;
        commit(&rig)?;
        rig.review(&[], 0)
    })?;
    let share = 100.0 * after_edit.sent / first.sent;
    table.row(
        format!("After editing one file ({share:.1}% of the first run's bytes)"),
        after_edit.cells(),
    );
    Ok(table)
}

pub fn push(options: &Options) -> Result<Table> {
    let mut table = table("The hook", "Push");
    let rig = project(options, 5)?;
    rig.sandbox.git(&["update-ref", "refs/remotes/origin/topic", "topic"])?;
    table.row("Nothing new", rig.hook(&[0])?.cells());
    Ok(table)
}

fn table(title: &str, subject: &str) -> Table {
    Table::new(title, &format!("{subject} | {}", Figures::COLUMNS))
}

/// A project on `main`, and a commit on `topic` that edits `changed` of its modules.
fn project(options: &Options, changed: usize) -> Result<Rig<'_>> {
    let rig = Rig::new(options)?;
    (0..changed + UNCHANGED).try_for_each(|module| write_module(&rig, module, 0))?;
    commit(&rig)?;
    rig.sandbox.git(&["branch", "main"])?;
    (0..changed).try_for_each(|module| write_module(&rig, module, 1))?;
    commit(&rig)?;
    rig.settle()?;
    Ok(rig)
}

fn commit(rig: &Rig) -> Result<()> {
    rig.sandbox.git(&["add", "-A"])?;
    rig.sandbox
        .git(&["-c", "gc.auto=0", "commit", "-q", "--allow-empty", "-m", "Adjust the limits"])
        .map(drop)
}

/// About 110 lines of Python that call into the next module. A revision edits every fourth function.
fn write_module(rig: &Rig, module: usize, revision: usize) -> Result<()> {
    let next = module + 1;
    let mut text = format!("from package_{} import module_{next}\n", next / MODULES_PER_PACKAGE);
    for function in 0..FUNCTIONS {
        let limit = 100 * function + if function % 4 == 0 { revision } else { 0 };
        text += &format!(
            "\n\ndef total_{module}_{function}(orders, rate):\n    total = 0\n    for order in orders:\n        \
             if order.amount > {limit}:\n            \
             total += module_{next}.total_{next}_{function}(order.parts, rate) - {limit}\n        \
             total += order.amount * rate\n    return total\n"
        );
    }
    let folder = rig.sandbox.dir.join(format!("package_{}", module / MODULES_PER_PACKAGE));
    fs::create_dir_all(&folder)?;
    Ok(fs::write(folder.join(format!("module_{module}.py")), text)?)
}
