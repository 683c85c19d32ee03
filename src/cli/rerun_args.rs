//! A run's flags, for the commands that its report suggests.

use std::path::Path;

use super::args::ReviewArgs;
use crate::privacy::mask_text;
use crate::report::RerunArguments;

/// Leaves out what should not happen twice, such as `--no-cache` and `--post`, and the flags that
/// only choose the form of the report.
pub fn arguments(args: &ReviewArgs) -> Option<RerunArguments> {
    let (what, depth, intent) = (&args.what, &args.depth, &args.intent);
    let mut named = what.arguments.clone();
    if !what.paths.is_empty() {
        named.push("--".to_owned());
        named.extend_from_slice(&what.paths);
    }
    let base = option("--base", what.base.as_ref());
    let change = [
        switch("--staged", what.staged),
        switch("--uncommitted", what.uncommitted),
        switch("--worktree", what.worktree),
        base.clone(),
        option("--pr", what.pr.as_ref()),
        option("--p4", what.p4.as_ref().and_then(Option::as_ref)),
        named.clone(),
    ];
    // `--worktree` takes no revision, and only the first argument can be one.
    let is_path = |word: &String| Path::new(word).exists() || word.contains(['*', '?', '[']);
    if what.arguments.first().is_some_and(|first| !is_path(first)) {
        named.remove(0);
    }
    let with_edits = if depth.quick && !what.worktree {
        [switch("--uncommitted", true), Vec::new()]
    } else {
        [switch("--worktree", true), base]
    };

    let reviewers = Some(depth.reviewers.join(",")).filter(|names| !names.is_empty());
    let depth = [
        switch("--quick", depth.quick),
        switch("--thorough", depth.thorough),
        switch("--ensemble", depth.ensemble),
        switch("--full", depth.full),
        option("--reviewers", reviewers),
    ];
    // A pipe cannot be read again.
    let description = intent.description.as_ref().filter(|path| path.is_file());
    let mut options = vec![
        option("--focus", intent.focus.as_deref().map(mask_text)),
        option("--description", description.map(|path| path.display())),
        option("--plan", intent.plan.as_ref()),
        option("--epic", intent.epic.as_ref()),
    ];
    options.extend(args.setting_flags().into_iter().map(|flag| {
        let is_switch = flag.name.starts_with("--no-");
        if is_switch { switch(flag.name, true) } else { option(flag.name, Some(flag.value)) }
    }));
    Some(RerunArguments {
        change: if what.patch.is_some() { None } else { quoted(&change) },
        with_edits: quoted(&with_edits)?,
        paths: quoted(&[named])?,
        depth: quoted(&depth)?,
        options: quoted(&options)?,
    })
}

fn switch(name: &str, is_on: bool) -> Vec<String> {
    if is_on { vec![name.to_owned()] } else { Vec::new() }
}

fn option(name: &str, value: Option<impl ToString>) -> Vec<String> {
    match value.map(|value| value.to_string()) {
        Some(value) if value.starts_with('-') => vec![format!("{name}={value}")],
        Some(value) => vec![name.to_owned(), value],
        None => Vec::new(),
    }
}

fn quoted(groups: &[Vec<String>]) -> Option<String> {
    shlex::try_join(groups.iter().flatten().map(String::as_str)).ok()
}
