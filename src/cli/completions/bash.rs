//! The table for bash: the arms of one `case`, which `driver.bash` looks things up in.

use super::{Level, Values};

pub(super) const DRIVER: &str = include_str!("driver.bash");

pub(super) fn table(levels: &[Level]) -> String {
    let mut arms = Vec::new();
    for Level { path, subcommands, flags, operands } in levels {
        let names: Vec<_> = subcommands.iter().map(|(name, _)| name.as_str()).collect();
        let flag_names: Vec<_> = flags.iter().map(|flag| flag.names.join(" ")).collect();
        arms.push((format!("{path} subcommands"), names.join(" ")));
        arms.push((format!("{path} flags"), flag_names.join(" ")));
        arms.push((format!("{path} operands"), spelled(operands)));
        for flag in flags {
            let Some(values) = &flag.value else { continue };
            arms.extend(flag.names.iter().map(|name| (format!("{path} {name}"), spelled(values))));
        }
    }
    let arms = arms.into_iter().filter(|(_, answer)| !answer.is_empty());
    arms.map(|(question, answer)| format!("        '{question}') answer='{answer}' ;;\n")).collect()
}

fn spelled(values: &Values) -> String {
    match values {
        Values::Unknown => "unknown".to_owned(),
        Values::Words(words) => format!("words {}", words.join(" ")),
        Values::List(words) => format!("list {}", words.join(" ")),
        Values::Files => "files".to_owned(),
        Values::Revisions => "revisions".to_owned(),
        Values::RevisionsAndFiles => "revisions-and-files".to_owned(),
        Values::FindingIds => "findings".to_owned(),
    }
}
