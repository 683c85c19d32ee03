//! The table for fish: a `complete` rule for each subcommand, flag and kind of operand.

use super::{Flag, Level, Values, quoted};

pub(super) const DRIVER: &str = include_str!("driver.fish");

pub(super) fn table(levels: &[Level]) -> String {
    let paths: Vec<_> = levels.iter().skip(1).map(|level| level.path.as_str()).collect();
    let flags = levels.iter().flat_map(|level| &level.flags).filter(|flag| flag.needs_value);
    let with_values: Vec<_> = flags.map(|flag| flag.names.join(" ")).collect();
    let mut table = format!(
        "set -g __git_review_levels {}\nset -g __git_review_flags_with_values {}\n",
        paths.join(" "),
        with_values.join(" ")
    );
    for level in levels {
        let subcommands = level.subcommands.iter();
        let rules = (subcommands.map(|(name, help)| format!("-a {name} -d {}", quoted(help))))
            .chain(level.flags.iter().map(flag_rule))
            .chain(offer(&level.operands));
        table.push('\n');
        table.extend(rules.map(|rule| {
            format!("complete -c git-review -n '__git_review_is_at \"{}\"' {rule}\n", level.path)
        }));
    }
    table
}

fn flag_rule(flag: &Flag) -> String {
    let option = |name: &String| match name.strip_prefix("--") {
        Some(long) => format!("-l {long}"),
        None => format!("-s {}", &name[1..]),
    };
    let mut words: Vec<_> = flag.names.iter().map(option).collect();
    if flag.needs_value {
        words.push(if matches!(flag.value, Some(Values::Files)) { "-r" } else { "-x" }.to_owned());
    }
    words.extend(flag.value.as_ref().and_then(offer));
    format!("{} -d {}", words.join(" "), quoted(&flag.help))
}

fn offer(values: &Values) -> Option<String> {
    Some(match values {
        Values::Unknown => return None,
        Values::Words(words) => format!("-a '{}'", words.join(" ")),
        Values::List(words) => format!("-a '(__git_review_list {})'", words.join(" ")),
        Values::Files => "-F".to_owned(),
        Values::Revisions => "-a '(__git_review_revisions)'".to_owned(),
        Values::RevisionsAndFiles => "-F -a '(__git_review_revisions)'".to_owned(),
        Values::FindingIds => "-k -a '(__git_review_findings)'".to_owned(),
    })
}
