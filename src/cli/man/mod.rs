//! `git review man`: the manual page, from a template, the command line and the table of settings.

use std::io::{IsTerminal, Write};
use std::process;

use clap::{Arg, Command, CommandFactory};

use super::args::Cli;
use super::ui::Ui;
use crate::config::{KEYS, Key, Settings};
use crate::environment::Environment;
use crate::error::Result;
use crate::hook::MARK;

const TEMPLATE: &str = include_str!("page.roff");

pub fn run(env: &Environment, ui: &Ui) -> Result<u8> {
    let page = page();
    if !std::io::stdout().is_terminal() || display(&page, env).is_none() {
        ui.print(&page)?;
    }
    Ok(0)
}

/// `cargo install` installs no page, so on a terminal this command stands in for `--help`.
fn display(page: &str, env: &Environment) -> Option<()> {
    let mut file = tempfile::Builder::new().prefix("git-review.").suffix(".1").tempfile().ok()?;
    file.write_all(page.as_bytes()).ok()?;
    let status = process::Command::new(env.find_program("man")?).arg(file.path()).status().ok()?;
    status.success().then_some(())
}

fn page() -> String {
    let mut command = Cli::command();
    command.build();
    TEMPLATE
        .replace("@MARK@", MARK)
        .replace("@VERSION@", env!("CARGO_PKG_VERSION"))
        .replace("@OPTIONS@\n", &options(&command))
        .replace("@COMMANDS@\n", &subcommands(&command, "git review"))
        .replace("@SETTINGS@\n", &KEYS.iter().map(setting).collect::<String>())
}

/// The top-level arguments, under the headings that `-h` gives them.
fn options(command: &Command) -> String {
    let mut headings = Vec::new();
    for heading in command.get_arguments().map(Arg::get_help_heading) {
        if !headings.contains(&heading) {
            headings.push(heading);
        }
    }
    let section = |heading: Option<&str>| {
        let arguments = command.get_arguments().filter(|arg| arg.get_help_heading() == heading);
        let entries: String = arguments.filter(|arg| !arg.is_hide_set()).map(argument).collect();
        format!(".SS {}\n{entries}", heading.unwrap_or("Help"))
    };
    headings.into_iter().map(section).collect()
}

fn subcommands(parent: &Command, prefix: &str) -> String {
    let entry = |command: &Command| {
        let name = format!("{prefix} {}", command.get_name());
        let below = subcommands(command, &name);
        if command.is_subcommand_required_set() {
            return below;
        }
        let is_its_own = |arg: &&Arg| !arg.is_global_set() && arg.get_id() != "help";
        let own: Vec<_> = command.get_arguments().filter(is_its_own).collect();
        let usage: String = own.iter().map(|arg| format!(" {}", usage_of(arg))).collect();
        let about = command.get_long_about().or(command.get_about()).unwrap_or_default();
        let details: String = own.into_iter().map(argument).collect();
        let details = if details.is_empty() { details } else { format!(".RS\n{details}.RE\n") };
        let about = sentence(&about.to_string());
        format!(".TP\n\\fB{name}\\fR{usage}\n{about}\n{details}{below}")
    };
    parent.get_subcommands().filter(|command| !command.is_hide_set()).map(entry).collect()
}

fn argument(arg: &Arg) -> String {
    // clap's text for `-h` ends by pointing to `--help`, which is this page.
    let help = arg.get_help().unwrap_or_default().to_string();
    let mut text = sentence(help.split(" (see ").next().unwrap_or_default());
    if arg.get_action().takes_values() {
        let choices: Vec<_> =
            arg.get_possible_values().iter().map(|one| format!("`{}`", one.get_name())).collect();
        if !choices.is_empty() {
            text += &prose(&format!(" One of {}.", choices.join(", ")));
        }
        if let [default] = arg.get_default_values() {
            text += &prose(&format!(" Default: `{}`.", default.display()));
        }
    }
    format!(".TP\n{}\n{text}\n", spelling(arg))
}

fn usage_of(arg: &Arg) -> String {
    if arg.is_required_set() { spelling(arg) } else { format!("[{}]", spelling(arg)) }
}

/// Such as `-q, --quiet` or `--base <rev>`.
fn spelling(arg: &Arg) -> String {
    let longs = arg.get_long_and_visible_aliases().unwrap_or_default();
    let names = (arg.get_short().map(|short| format!("`-{short}`")).into_iter())
        .chain(longs.into_iter().map(|long| format!("`--{long}`")));
    let names = prose(&names.collect::<Vec<_>>().join(", "));
    let counts = arg.get_num_args().unwrap_or_default();
    if !counts.takes_values() {
        return names;
    }
    let name = arg.get_value_names().and_then(<[_]>::first).map(|name| name.to_lowercase());
    let value = format!("\\fI<{}>\\fR", name.unwrap_or_else(|| arg.get_id().to_string()));
    match (arg.is_positional(), counts.min_values()) {
        (true, _) if arg.is_last_set() => format!("\\fB\\-\\-\\fR {value}..."),
        (true, _) if counts.max_values() > 1 => format!("{value}..."),
        (true, _) => value,
        (false, 0) => format!("{names} [{value}]"),
        (false, _) => format!("{names} {value}"),
    }
}

fn setting(key: &Key) -> String {
    let default = key.shown(&Settings::default()).map(|value| format!(" Default: `{value}`."));
    let limit = match key.in_repository() {
        "yes" => String::new(),
        "no" => " A repository cannot set it.".to_owned(),
        condition => format!(" In a repository's file: {condition}."),
    };
    let text = format!("{} Takes {}.{}{limit}", key.help, key.takes(), default.unwrap_or_default());
    format!(".TP\n.B {}\n{}\n", key.name, prose(&text))
}

/// Help texts leave out their full stops.
fn sentence(text: &str) -> String {
    let paragraphs = text.split("\n\n").map(|text| prose(text.trim().trim_end_matches('.')) + ".");
    paragraphs.collect::<Vec<_>>().join("\n.IP\n")
}

/// One line of roff, with what is in backticks made bold.
fn prose(text: &str) -> String {
    let escaped = text.replace('\\', r"\e").replace('-', r"\-").replace('\n', " ");
    let styled = |(n, part): (usize, &str)| match n % 2 {
        0 => part.to_owned(),
        _ => format!(r"\fB{part}\fR"),
    };
    let line: String = escaped.split('`').enumerate().map(styled).collect();
    // A line that starts with one of these is a request.
    if line.starts_with(['.', '\'']) { format!(r"\&{line}") } else { line }
}

#[cfg(test)]
mod tests {
    use super::prose;

    #[test]
    fn text_cannot_become_a_roff_request() {
        assert_eq!(prose(".so `a-b`\n.x \\n"), r"\&.so \fBa\-b\fR .x \en");
    }
}
