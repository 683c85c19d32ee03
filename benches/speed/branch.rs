//! Real branches: how long their push waits, and what reviewing them sends.

use std::fs::{self, File};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::common::Result;
use crate::common::corpus::Case;
use crate::common::table::Table;
use crate::meter::{Figures, Rig, kb, ms};
use crate::{Options, commits};

const BRANCH_COMMITS: usize = 10;
const RANGE_COMMITS: usize = 30;
const TIMED_COMMITS: usize = 21;
/// How many repositories give a branch or a range.
const SAMPLES: usize = 6;
/// Long enough for a background review to start, or to save its result.
const SETTLING: Duration = Duration::from_secs(3);

/// Of each repository, the first clean commit that ends `count` commits with no merge among them,
/// as `topic`. Their base is `main`, which the remote has.
fn branches(options: &Options, count: usize, wanted: usize) -> Result<Vec<(Case, Rig<'_>)>> {
    let mut found: Vec<(Case, Rig)> = Vec::new();
    for case in commits::in_turns()? {
        if found.len() == wanted || found.iter().any(|(known, _)| known.repo == case.repo) {
            continue;
        }
        let (rig, base) = (commits::open(options, &case)?, format!("topic~{count}"));
        if rig.sandbox.count(&format!("{base}..topic"))? == count {
            for name in ["refs/heads/main", "refs/remotes/origin/main"] {
                rig.sandbox.git(&["update-ref", name, &base])?;
            }
            found.push((case, rig));
        }
    }
    Ok(found)
}

pub fn waiting(options: &Options) -> Result<Table> {
    let (case, mut rig) =
        branches(options, BRANCH_COMMITS, 1)?.pop().ok_or("no branch was found")?;
    let latency = Duration::from_secs(options.push_latency);
    let (files, lines) = commits::size(&rig)?;
    let title = format!(
        "Pushing ten commits of {} ({files} files, {lines} lines), L = {latency:?}",
        case.repo
    );
    let mut table = Table::new(title, "Push | Wait | In L | Requests");
    let mut row = |name: &str, run: Figures| {
        let in_latencies = format!("{:.2}", run.wall / latency.as_secs_f64());
        table.row(name, [ms(run.wall), in_latencies, run.requests.to_string()]);
    };
    commits::check_out(&rig)?;
    rig.model.takes(latency);
    rig.sandbox.vars.insert("GIT_REVIEW_HOOK_BACKGROUND_DELAY".into(), "0".into());
    rig.sandbox.git(&["remote", "add", "origin", &rig.file("remote.git").display().to_string()])?;
    rig.sandbox.git(&["review", "hook", "install"])?;
    row("Cold, nothing found", push(&rig, 0)?);

    rig.forget()?;
    let (path, quote) = commits::quotable_lines(&rig)?.pop().ok_or("no line can be quoted")?;
    rig.model.flags(&path, &quote, json!({}));
    row("Cold, blocked", push(&rig, 1)?);
    rig.model.flags_nothing();

    rig.forget()?;
    rig.sandbox.git(&["review", "hook", "install", "--background"])?;
    rig.model.forget_requests();
    let started = Instant::now();
    amend(&rig)?;
    while rig.model.requests().is_empty() {
        if started.elapsed() > 10 * SETTLING {
            return Err("no background review started".into());
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    std::thread::sleep(latency / 2);
    row("Half of L into the background review", push(&rig, 0)?);
    std::thread::sleep(SETTLING);
    row("After it has ended", rig.repeat(|| push(&rig, 0))?);
    // A long delay keeps reviews from running beside the commits that are timed.
    rig.sandbox.vars.insert("GIT_REVIEW_HOOK_BACKGROUND_DELAY".into(), "60".into());
    let with_hook = median_amend(&rig)?;
    rig.sandbox.git(&["review", "hook", "uninstall"])?;
    let added = with_hook.saturating_sub(median_amend(&rig)?).as_secs_f64();
    table.row("What the hook adds to a commit", [ms(added), "-".into(), "-".into()]);
    Ok(table)
}

fn median_amend(rig: &Rig) -> Result<Duration> {
    let mut times = (0..TIMED_COMMITS).map(|_| amend(rig)).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[TIMED_COMMITS / 2])
}

fn amend(rig: &Rig) -> Result<Duration> {
    let started = Instant::now();
    rig.sandbox.git(&["-c", "gc.auto=0", "commit", "-q", "--amend", "--no-edit"])?;
    Ok(started.elapsed())
}

/// Runs the installed hook as git would for `topic`.
fn push(rig: &Rig, code: i32) -> Result<Figures> {
    let head = rig.sandbox.git(&["rev-parse", "topic"])?;
    let update = format!("refs/heads/topic {head} refs/heads/topic {}\n", "0".repeat(head.len()));
    fs::write(rig.file("stdin"), update)?;
    let mut command = rig.timed(rig.sandbox.git_dir.join("hooks/pre-push"))?;
    command.arg("origin").arg(rig.file("remote.git")).stdin(File::open(rig.file("stdin"))?);
    rig.measure(&mut command, &[code])
}

pub fn one_by_one(options: &Options) -> Result<Table> {
    let title = "Ten commits, reviewed after each or once at the end";
    let mut table = Table::new(title, "Branch | Sent one by one | Sent at the end | Ratio");
    for (case, rig) in branches(options, BRANCH_COMMITS, SAMPLES)? {
        let mut sent = 0.0;
        for behind in (0..BRANCH_COMMITS).rev() {
            sent += rig.review(&[&format!("main..topic~{behind}")], 0)?.sent;
        }
        rig.forget()?;
        let at_end = rig.review(&["main..topic"], 0)?.sent;
        table.row(&case.id, [kb(sent), kb(at_end), format!("{:.1}", sent / at_end)]);
    }
    Ok(table)
}

pub fn ranges(options: &Options) -> Result<Table> {
    let mut table =
        Table::new("Ranges of 30 commits", "Range | Diff | Requests | Sent | Times the diff");
    for (case, rig) in branches(options, RANGE_COMMITS, SAMPLES)? {
        let diff = rig.sandbox.git(&["diff", "-M", "main", "topic"])?.len() as f64;
        let run = rig.review(&["main..topic"], 0)?;
        let ratio = format!("{:.1}", run.sent / diff);
        table.row(&case.id, [kb(diff), run.requests.to_string(), kb(run.sent), ratio]);
    }
    Ok(table)
}
