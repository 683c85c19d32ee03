//! `git review man`: the manual page, from a template, the command line and the table of settings.

use std::io::{IsTerminal, Write};
use std::process;

use clap::{Command, CommandFactory};
use clap_mangen::Man;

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
    let command = Cli::command();
    TEMPLATE
        .replace("@MARK@", MARK)
        .replace("@VERSION@", env!("CARGO_PKG_VERSION"))
        .replace("@OPTIONS@\n", &option_list(&command))
        .replace("@COMMANDS@\n", &subcommands(&command, "git review"))
        .replace("@SETTINGS@\n", &KEYS.iter().map(setting).collect::<String>())
}

/// A command's own arguments. The headings that `-h` gives them become subsections.
fn option_list(command: &Command) -> String {
    let command = command.clone().disable_help_flag(true).disable_version_flag(true);
    let mut roff = Vec::new();
    // Writing to memory cannot fail.
    let _ = Man::new(command).render_options_section(&mut roff);
    let roff = String::from_utf8_lossy(&roff);
    // The template has the section's heading, and the definitions that come before it.
    let lines = roff.lines().skip_while(|line| !line.starts_with(".SH"));
    let entries = lines.filter(|line| *line != ".SH OPTIONS");
    entries.map(|line| line.replacen(".SH ", ".SS ", 1) + "\n").collect()
}

fn subcommands(parent: &Command, prefix: &str) -> String {
    let entry = |command: &Command| {
        let name = format!("{prefix} {}", command.get_name());
        let below = subcommands(command, &name);
        if command.is_subcommand_required_set() {
            return below;
        }
        let about = command.get_long_about().or(command.get_about()).unwrap_or_default();
        let (about, options) = (sentence(&about.to_string()), option_list(command));
        format!(".TP\n\\fB{name}\\fR\n{about}\n.RS\n{options}.RE\n{below}")
    };
    parent.get_subcommands().filter(|command| !command.is_hide_set()).map(entry).collect()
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
