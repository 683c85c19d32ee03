//! The manual page, and that the committed copies of generated files are current.

use std::fs;
use std::path::Path;

use crate::install::{fresh_machine, install};
use crate::support::Repo;

const REGENERATE: &str = "REGENERATE=1 cargo test generated_";

#[test]
fn generated_files_are_current() {
    let repo = Repo::new();
    for (file, args) in [
        ("man/git-review.1", &["man"][..]),
        ("completions/git-review.bash", &["completions", "bash"]),
        ("completions/git-review.fish", &["completions", "fish"]),
        ("completions/_git-review", &["completions", "zsh"]),
    ] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
        let current = repo.run(args).exits(0).stdout;
        if std::env::var_os("REGENERATE").is_some() {
            fs::write(&path, &current).unwrap();
        }
        assert!(fs::read_to_string(path).unwrap() == current, "{file} is stale; run: {REGENERATE}");
    }
}

#[test]
fn the_page_has_every_flag() {
    let repo = Repo::new();
    let page = repo.run(&["man"]).exits(0).stdout.replace(r"\-", "-");
    let help = repo.run(&["-h"]).exits(0).stdout;
    let words = help.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    let flags: Vec<_> = words.filter(|word| word.starts_with("--")).collect();
    assert!(flags.len() > 30, "{help}");
    for flag in flags.into_iter().filter(|flag| *flag != "--") {
        assert!(page.contains(flag), "{flag}");
    }
}

#[test]
#[ignore = "needs man"]
fn git_review_help_opens_the_installed_page() {
    let mut repo = fresh_machine(&["home/.local/bin"]);
    install(&repo, &[]).exits(0);
    repo.set_var("MANOPT", "--warnings");
    repo.set_var("MANWIDTH", "80");
    let output = repo.run(&["--help"]).exits(0);
    assert_eq!(output.stderr, "");
    for text in ["EXAMPLES", "EXIT STATUS", "hook.on_incomplete", "--no-cache", "business"] {
        assert!(output.stdout.contains(text), "{text}");
    }
}
