//! Turns a command line that cannot be obeyed into the one that was meant.

use clap::error::{ContextKind, ErrorKind};
use clap::parser::ValueSource;
use clap::{ArgMatches, Command, CommandFactory};

use super::args::Cli;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::run::Workspace;
use crate::source::Selection;

/// First words that other tools have, and what does their job here. They are not commands, since
/// a command would hide a branch or a folder of that name.
const OTHER_WORDS: [(&[&str], &str); 15] = [
    (&["help", "usage"], "-h"),
    (&["version"], "--version"),
    (&["init", "setup", "install", "enable"], "hook install"),
    (&["uninstall", "disable"], "hook uninstall"),
    (&["status"], "hook status"),
    (&["stats", "cost", "costs", "log", "history"], "show --stats"),
    (&["fix", "fixes", "apply", "autofix", "patch"], "show --format patch"),
    (&["last", "report", "explain"], "show"),
    (&["list", "ls", "open", "findings"], "show --open"),
    (&["ignore", "resolve", "suppress"], "dismiss <id>"),
    (&["settings", "configure"], "config"),
    (&["set"], "config set <setting> <value>"),
    (&["unset"], "config unset <setting>"),
    (&["clean", "clear"], "cache clear"),
    (&["run", "check", "review"], ""),
];

/// Flags that other tools have, and this one's.
const OTHER_FLAGS: [(&str, &str); 7] = [
    ("--cached", "--staged"),
    ("--md", "--format markdown"),
    ("--no-color", "--color=never"),
    ("--fix", "show --format patch"),
    ("--stats", "show --stats"),
    ("--open", "show --open"),
    ("--install", "hook install"),
];

/// The parser takes a review's flags before a command word too, where nothing would heed them.
pub fn refuse_flags_before_command(matches: &ArgMatches) -> Result<()> {
    let Some(name) = matches.subcommand_name() else { return Ok(()) };
    let cli = Cli::command();
    let is_typed = |arg: &&clap::Arg| {
        !arg.is_global_set()
            && matches.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine)
    };
    let Some(arg) = cli.get_arguments().filter(is_typed).last() else { return Ok(()) };
    let flag = arg.get_long().map_or("a revision or path".to_owned(), |long| format!("`--{long}`"));
    let belongs_to_command = cli.find_subcommand(name).is_some_and(|command| {
        command
            .get_arguments()
            .any(|own| own.get_long().is_some_and(|it| arg.get_long() == Some(it)))
    });
    let hint = if belongs_to_command {
        format!("put {flag} after `{name}`")
    } else {
        format!(
            "to review a path of that name write `./{name}`, and for a branch `heads/{name}`; \
             for the command, run `git review {name}`"
        )
    };
    let message = format!("`{name}` is a command, so {flag} cannot come before it");
    Err(Error::new("usage", message).hint(hint))
}

/// Adds the command that was meant to the error of a review whose first `word` names nothing.
pub fn with_command_meant(error: Error, word: Option<&String>, env: &Environment) -> Error {
    let Some((word, command)) = word.and_then(|word| Some((word, command_meant(word, env)?)))
    else {
        return error;
    };
    let mut hint = format!("did you mean `{command}`?");
    if error.code == "unknown_revision" {
        hint.extend(error.hint.map(|about_branches| format!(" Otherwise, {about_branches}")));
    }
    Error::new(error.code, format!("`{word}` is not a command, a branch or a path")).hint(hint)
}

/// The parser's error, with what was meant where that is known. `words` follow the program's name.
pub fn explain(error: &clap::Error, words: &[String], env: &Environment) -> Error {
    let text = error.to_string();
    let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    let meant = words.first().and_then(|word| command_meant(word, env)).or_else(|| {
        let refused = |kind| error.get(kind).map(ToString::to_string);
        match error.kind() {
            ErrorKind::UnknownArgument => flag_meant(&refused(ContextKind::InvalidArg)?, words),
            ErrorKind::InvalidSubcommand => {
                config_meant(&refused(ContextKind::InvalidSubcommand)?, words)
            }
            _ => None,
        }
    });
    let hint = meant.map(|command| format!("did you mean `{command}`?"));
    Error { code: "usage", message: message.to_owned(), hint }
}

fn command_meant(word: &str, env: &Environment) -> Option<String> {
    let cli = Cli::command();
    if word.starts_with('-') || cli.find_subcommand(word).is_some() {
        return None;
    }
    let arguments = arguments_for(&word.to_lowercase(), &cli)?;
    (!names_something(word, env)).then(|| format!("git review {arguments}").trim_end().to_owned())
}

fn arguments_for(word: &str, cli: &Command) -> Option<String> {
    let commands = cli.get_subcommands().map(|it| (it.get_name(), it.get_name().to_owned()));
    let others = (OTHER_WORDS.iter())
        .flat_map(|(words, arguments)| words.iter().map(|&word| (word, (*arguments).to_owned())));
    let flags = cli.get_arguments().filter_map(|arg| arg.get_long());
    let known = commands.chain(others).chain(flags.map(|long| (long, format!("--{long}"))));
    // One slip turns a very short word into many others: `man` into `main`.
    let slips_allowed = |name: &str| match name.len().min(word.len()) {
        0..=3 => 0,
        4..=6 => 1,
        _ => 2,
    };
    let near = known.filter_map(|(name, arguments)| {
        let slips = strsim::damerau_levenshtein(word, name);
        (slips <= slips_allowed(name)).then_some((slips, arguments))
    });
    near.min_by_key(|(slips, _)| *slips).map(|(_, arguments)| arguments)
}

fn names_something(word: &str, env: &Environment) -> bool {
    let selection = Selection { arguments: vec![word.to_owned()], ..Selection::default() };
    env.current_dir().join(word).symlink_metadata().is_ok()
        || Workspace::find_repository(env).is_ok_and(|repository| {
            !repository.resolve(&selection).is_err_and(|error| error.code == "unknown_revision")
        })
}

/// The words with `flag` put right, if they are a valid command line then.
fn flag_meant(flag: &str, words: &[String]) -> Option<String> {
    let other = OTHER_FLAGS.iter().find(|(other, _)| *other == flag);
    // Such as `--json`, `--sarif` and `--quickfix`.
    let as_format = format!("--format {}", flag.trim_start_matches('-'));
    let right = other.map_or(as_format.as_str(), |(_, right)| right);
    let put_right = |word: &String| {
        if word == flag {
            right.split(' ').map(str::to_owned).collect()
        } else {
            vec![word.clone()]
        }
    };
    let line: Vec<String> = if right.starts_with('-') {
        words.iter().flat_map(put_right).collect()
    } else {
        put_right(&flag.to_owned())
    };
    Cli::command().no_binary_name(true).try_get_matches_from(&line).ok()?;
    Some(format!("git review {}", shlex::try_join(line.iter().map(String::as_str)).ok()?))
}

/// `git config` gets and sets with no word for it. The value is not repeated, as it may be a key.
fn config_meant(word: &str, words: &[String]) -> Option<String> {
    match (words.first()?.as_str(), word, words.len()) {
        ("config", "get" | "list" | "show", _) | ("config", _, 2) => {
            Some("git review config".into())
        }
        ("config", _, 3) => Some(format!("git review config set {word} <value>")),
        _ => None,
    }
}
