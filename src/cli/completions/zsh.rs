//! The table for zsh: each level's subcommands, and its specifications for `_arguments`.

use super::{Flag, Level, Values, quoted};

pub(super) const DRIVER: &str = include_str!("driver.zsh");

pub(super) fn table(levels: &[Level]) -> String {
    levels.iter().map(arm).collect()
}

fn arm(level: &Level) -> String {
    let subcommands = level.subcommands.iter().map(|(name, help)| format!("{name}:{help}"));
    format!(
        "    '{}')\n      subcommands=({})\n      flags=({})\n      operands={}\n      ;;\n",
        level.path,
        array(subcommands),
        array(level.flags.iter().flat_map(specifications)),
        quoted(&action(&level.operands)),
    )
}

fn array(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("\n        {}", quoted(&item))).collect()
}

fn specifications(flag: &Flag) -> impl Iterator<Item = String> {
    let help = flag.help.replace('[', r"\[").replace(']', r"\]");
    flag.names.iter().map(move |name| match &flag.value {
        None => format!("{name}[{help}]"),
        Some(values) if flag.needs_value => format!("{name}=[{help}]:value:{}", action(values)),
        Some(values) => format!("{name}=[{help}]::value:{}", action(values)),
    })
}

fn action(values: &Values) -> String {
    match values {
        Values::Unknown => " ".to_owned(),
        Values::Words(words) => format!("({})", words.join(" ")),
        Values::List(words) => format!("_values -s , name {}", words.join(" ")),
        Values::Files => "_files".to_owned(),
        Values::Revisions => "__git_review_revisions".to_owned(),
        Values::RevisionsAndFiles => "__git_review_revisions_and_files".to_owned(),
        Values::FindingIds => "__git_review_findings".to_owned(),
    }
}
