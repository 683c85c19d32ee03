//! The sections that need a large real repository or a real change of a given size.

use crate::common::table::Table;
use crate::common::{Result, corpus};
use crate::meter::{Figures, kb, mb, ms};
use crate::{Options, commits};

const THOROUGH_LINES: usize = 300;
const LARGE_TREES: [&str; 2] = ["curl/curl", "netty/netty"];
const COMMITS_PER_TREE: usize = 5;
const HISTORY: usize = 10_000;

/// The three clean commits whose size is nearest to the wanted one.
pub fn thorough(options: &Options) -> Result<Table> {
    let mut sized = Vec::new();
    for case in corpus::clean()? {
        sized.push((commits::size(&commits::open(options, &case)?)?.1, case));
    }
    sized.sort_by_key(|(lines, _)| lines.abs_diff(THOROUGH_LINES));
    let columns = "Commit | Lines | Requests | Sent | Not cacheable | Repeats an earlier prefix";
    let mut table = Table::new("The prompts of `--thorough`", columns);
    for (lines, case) in sized.iter().take(3) {
        let rig = commits::open(options, case)?;
        commits::check_out(&rig)?;
        let run = rig.review(&["--thorough"], 0)?;
        let share = format!("{:.0}%", 100.0 * (1.0 - run.fresh / run.sent));
        table.row(
            &case.id,
            [lines.to_string(), run.requests.to_string(), kb(run.sent), kb(run.fresh), share],
        );
    }
    Ok(table)
}

/// The first clean commits of each large tree that add source. Context is gathered before the
/// first request, so what that takes beyond a run with no model is an upper bound on its time.
pub fn context(options: &Options) -> Result<Table> {
    let columns = "Commit | First request | With no model | Context | `git grep` | Context CPU | `git grep` CPU | Peak memory";
    let mut table =
        Table::new("Gathering context, against one `git grep` of the commit's tree", columns);
    for repo in LARGE_TREES {
        let mut measured = 0;
        for case in corpus::clean()?.iter().filter(|case| case.repo == repo) {
            let rig = commits::open(options, case)?;
            let Some((_, line)) = commits::quotable_lines(&rig)?.pop() else { continue };
            commits::check_out(&rig)?;
            let with = rig.first_review(&["--reviewers", "quality"], 0)?;
            let without = rig.first_review(&["--no-model"], 0)?;
            let grep = rig.git(&["grep", "-F", "-e", &line, "topic"], &[0])?;
            let beyond = |with: f64, without: f64| (with - without).max(0.0);
            let context = beyond(with.first_request, without.wall);
            let times = [
                with.first_request,
                without.wall,
                context,
                grep.wall,
                beyond(with.cpu, without.cpu),
                grep.cpu,
            ];
            table.row(&case.id, times.map(ms).into_iter().chain([mb(with.memory)]));
            measured += 1;
            if measured == COMMITS_PER_TREE {
                break;
            }
        }
    }
    Ok(table)
}

/// The first push of the oldest commits of the first repository that has enough of them.
pub fn scan(options: &Options) -> Result<Table> {
    for case in corpus::clean()? {
        let rig = commits::open(options, &case)?;
        if rig.sandbox.count("topic")? < HISTORY {
            continue;
        }
        let oldest_first =
            rig.sandbox.git(&["rev-list", "--first-parent", "--reverse", "topic"])?;
        let line: Vec<&str> = oldest_first.lines().collect();
        let tip = line[line.partition_point(|commit| {
            rig.sandbox.count(commit).is_ok_and(|count| count < HISTORY)
        })];
        rig.sandbox.git(&["update-ref", "refs/heads/topic", tip])?;
        rig.sandbox.git(&["update-ref", "-d", "refs/heads/main"])?;
        commits::check_out(&rig)?;
        let title =
            format!("The first push of {} commits of {}", rig.sandbox.count("topic")?, case.repo);
        let mut table = Table::new(title, "Program | Total | CPU | Peak memory");
        let cells = |run: Figures| [ms(run.wall), ms(run.cpu), mb(run.memory)];
        // A real history may hold something that blocks the push.
        table.row("The hook", cells(rig.hook(&[0, 1])?));
        table.row("`git log -p`", cells(rig.git(&["log", "-p", "topic"], &[0])?));
        return Ok(table);
    }
    Err(format!("no clone has {HISTORY} commits").into())
}
