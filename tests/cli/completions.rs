//! Tab completion, typed into the real shells with the files where `install.sh` puts them.

use rexpect::session::{PtySession, spawn_command};

use crate::install::{fresh_machine, install};
use crate::support::Repo;

const PATIENCE_MS: u64 = 60_000;

/// What follows `git review `, and what Tab makes of it.
const CASES: [(&str, &str); 18] = [
    ("--thor", "--thorough"),
    ("--format sar", "--format sarif"),
    ("--format=mark", "--format=markdown"),
    ("--quiet --provider olla", "--quiet --provider ollama"),
    ("--reviewers quality,concur", "--reviewers quality,concurrency"),
    ("--base origin/m", "--base origin/main"),
    ("feature/r", "feature/refund"),
    ("main..feature/r", "main..feature/refund"),
    ("main app.", "main app.py"),
    ("--patch app.", "--patch app.py"),
    ("--focus hook --thor", "--focus hook --thorough"),
    ("comple", "completions"),
    ("completions z", "completions zsh"),
    ("hook unin", "hook uninstall"),
    ("hook install --fo", "hook install --force"),
    ("config set hook.on_", "config set hook.on_incomplete"),
    ("show 3f", "show 3fa9c1"),
    ("dismiss --undo 3fa9c1 b0", "dismiss --undo 3fa9c1 b07e22"),
];

fn machine() -> Repo {
    let mut repo = fresh_machine(&["home/.local/bin"]);
    install(&repo, &[]).exits(0);
    repo.git(&["branch", "feature/refund"]);
    repo.write(".git-review/dismissed.toml", include_str!("../fixtures/dismissed-v1.toml"));
    repo.set_var("TERM", "dumb");
    repo
}

fn start(repo: &Repo, shell: &str, args: &[&str], setup: &str) -> PtySession {
    let mut command = repo.command(shell);
    command.args(args);
    let mut session = spawn_command(command, Some(PATIENCE_MS)).unwrap();
    session.send_line(&format!("{setup}; echo RE''ADY")).unwrap();
    session.exp_string("READY").unwrap();
    session
}

/// Presses Tab, then has the shell print the line instead of running it.
fn try_cases(session: &mut PtySession) {
    for (typed, completed) in CASES {
        session.send_line(&format!("git review {typed}\t\x01echo LI''NE \x05 E''ND")).unwrap();
        session.exp_string("LINE git review ").unwrap();
        let line = session.exp_string(" END").unwrap();
        assert_eq!(line.trim_end_matches(','), completed);
    }
    session.send_line("exit").unwrap();
    session.exp_eof().unwrap();
}

#[test]
#[ignore = "needs bash-completion"]
fn bash() {
    let repo = machine();
    let setup = ". /usr/share/bash-completion/bash_completion";
    try_cases(&mut start(&repo, "bash", &["--norc", "-i"], setup));
}

#[test]
#[ignore = "needs zsh"]
fn zsh() {
    let repo = machine();
    let setup =
        "bindkey -e; fpath+=(~/.local/share/zsh/site-functions); autoload compinit; compinit -u";
    try_cases(&mut start(&repo, "zsh", &["-f", "-i"], setup));
}

#[test]
#[ignore = "needs fish"]
fn fish() {
    let repo = machine();
    for (typed, completed) in CASES {
        let script = format!("complete -C 'git review {typed}'");
        let offers = repo.call("fish", &["-c", &script], b"").exits(0).stdout;
        let best = offers.split(['\t', '\n']).next();
        assert_eq!(best, completed.rsplit(' ').next(), "{typed}: {offers}");
    }
}
