//! The arguments that name the same change again, for the commands that a report suggests.

use super::args::ReviewArgs;

/// Quoted for a shell. `None` for a patch, which may have come from a pipe.
pub fn arguments(args: &ReviewArgs) -> Option<String> {
    let (what, intent) = (&args.what, &args.intent);
    let switches = [
        ("--staged", what.staged),
        ("--uncommitted", what.uncommitted),
        ("--worktree", what.worktree),
    ];
    let options = [
        ("--base", what.base.as_deref()),
        ("--pr", what.pr.as_deref()),
        ("--p4", what.p4.as_ref().and_then(Option::as_deref)),
        ("--plan", intent.plan.as_deref()),
        ("--epic", intent.epic.as_deref()),
    ];
    let mut words: Vec<&str> = switches.iter().filter(|it| it.1).map(|it| it.0).collect();
    words.extend(options.into_iter().filter_map(|(name, value)| Some([name, value?])).flatten());
    words.extend(what.arguments.iter().map(String::as_str));
    words.extend((!what.paths.is_empty()).then_some("--"));
    words.extend(what.paths.iter().map(String::as_str));
    shlex::try_join(words).ok().filter(|_| what.patch.is_none())
}
