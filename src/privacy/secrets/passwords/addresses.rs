//! Passwords that no name points to: those in an address, or after a program's short option.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Input, MatchKind};

use super::lexer::within_reach;
use super::values::{self, ValueRank};

/// What comes before `user:password@host`, and the sign between the first two.
const ADDRESSES: [(&str, char); 3] = [("://", ':'), (":thin:", '/'), ("sqlplus ", '/')];
/// What follows `user:password` in Go's addresses for MySQL.
const GO_HOST: &str = "@tcp(";
/// A program, or the start of its name, and its option for a password.
const OPTIONS: [(&str, &str); 15] = [
    ("mysql", "-p"),
    ("mariadb", "-p"),
    ("mongo", "-p"),
    ("sshpass", "-p"),
    (" login ", "-p"),
    ("7z ", "-p"),
    ("redis-cli", "-a"),
    ("sqlcmd", "-P"),
    ("mosquitto_", "-P"),
    ("zip ", "-P"),
    ("ldap", "-w"),
    ("openssl enc ", "-k"),
    ("curl ", "-u"),
    ("curl ", "--user"),
    ("echo ", "|"),
];

static MARKS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let marks = ADDRESSES.iter().map(|(mark, _)| *mark).chain([GO_HOST]);
    let marks = marks.chain(OPTIONS.iter().map(|(program, _)| *program));
    // Only this kind of match is searched for with vector instructions.
    let searcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(marks);
    searcher.expect("a few short keywords fit an automaton")
});

pub fn find(text: &str) -> impl Iterator<Item = (Range<usize>, ValueRank)> {
    let mark_from = move |from: usize| Some(MARKS.find(Input::new(text).range(from..))?.start());
    let marks = std::iter::successors(mark_from(0), move |mark| mark_from(mark + 1));
    marks.flat_map(|mark| passwords_at(text, mark)).filter_map(|password| {
        let start = password.as_ptr().addr() - text.as_ptr().addr();
        let span = values::without_variable(text, start..start + password.len());
        let value = &text[span.clone()];
        let is_stand_in = super::is_own_name("password", value) || value == "pass";
        if is_stand_in { None } else { Some((span, values::rank(value)?)) }
    })
}

/// `start` is where one of the marks begins.
fn passwords_at(text: &str, start: usize) -> impl Iterator<Item = &str> {
    let after = move |mark: &str| text[start..].strip_prefix(mark).map(within_reach);
    let address = ADDRESSES.iter().find_map(|(mark, sign)| in_address(after(mark)?, *sign));
    let go_address = after(GO_HOST).and_then(|_| before_host(&text[..start]));
    let option = move |(program, option)| in_command(program, option, after(program)?);
    address.into_iter().chain(go_address).chain(OPTIONS.into_iter().filter_map(option))
}

fn ends_address(c: char) -> bool {
    c.is_whitespace() || "\"'`".contains(c)
}

fn in_address(after: &str, separator: char) -> Option<&str> {
    let address = after.split(ends_address).next()?.split("</").next()?;
    // A password may hold an `@`, and so may the path.
    let first = address.find('@')?;
    let path = address[first..].find('/').map_or(address.len(), |slash| first + slash);
    let account = &address[..address[..path].rfind('@')?];
    let Some((user, password)) = account.split_once(separator) else {
        let is_token = !account.contains('/') && values::rank(account) == Some(ValueRank::Random);
        return is_token.then_some(account);
    };
    let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    (!user.contains(['/', '[']) && !is_port).then_some(password)
}

fn before_host(before: &str) -> Option<&str> {
    let reach = &before[before.floor_char_boundary(before.len().saturating_sub(128))..];
    Some(reach.rsplit(ends_address).next()?.split_once(':')?.1)
}

fn in_command<'a>(program: &str, option: &str, after: &'a str) -> Option<&'a str> {
    let is_end = |(at, _): &(usize, &str)| !after[..*at].trim_end_matches('\r').ends_with('\\');
    let line = &after[..after.match_indices('\n').find(is_end).map_or(after.len(), |(at, _)| at)];
    if option == "|" {
        let (_, reader) = line.split_once(" | ")?;
        let reads_password =
            ["passwd", "password-stdin", "sudo -S"].iter().any(|it| reader.contains(it));
        if !reads_password {
            return None;
        }
        let echoed = argument(line.trim_start_matches("-n "))?;
        return Some(echoed.split_once(':').map_or(echoed, |(_, password)| password));
    }
    let command = line.split(" | ").next()?.split(" && ").next()?;
    let (at, _) = command
        .match_indices(option)
        .find(|(at, _)| command[..*at].ends_with(' ') || *at == 0 && program.ends_with(' '))?;
    let rest = &command[at + option.len()..];
    // After a space MySQL asks for the password, and takes the next word as the database.
    if rest.starts_with(' ') && matches!(program, "mysql" | "mariadb") {
        return None;
    }
    let value = argument(rest.trim_start_matches([' ', '=']))?;
    if program == "curl " {
        return Some(value.split_once(':')?.1);
    }
    // Docker's `-p 27017:27017` may follow an image's or a container's name.
    let is_ports = value.split_once(':').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    (!is_ports && !value.starts_with('-')).then_some(value)
}

/// The shell's word with which `text` starts, without its quotes.
fn argument(text: &str) -> Option<&str> {
    match text.chars().next()? {
        quote @ ('"' | '\'') => Some(text[1..].lines().next()?.split_once(quote)?.0),
        _ => text.split(ends_address).next(),
    }
}
