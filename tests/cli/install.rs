//! `install.sh`, given the program that cargo built for the tests.

use std::fs;
use std::path::Path;

use crate::hook::{assert_gates, put_gerrit};
use crate::support::{Output, Repo};

const INSTALLER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/install.sh");
const FILES: [&str; 6] = [
    "bin/git-review",
    "share/man/man1/git-review.1",
    "share/bash-completion/completions/git-review",
    "share/fish/vendor_completions.d/git-review.fish",
    "share/fish/vendor_conf.d/git-review.fish",
    "share/zsh/site-functions/_git-review",
];

/// A machine without the program, with `folders` of the scratch root at the start of `PATH`.
pub fn fresh_machine(folders: &[&str]) -> Repo {
    let mut repo = Repo::new();
    fs::remove_file(repo.root.join("bin/git-review")).unwrap();
    let folders = folders.iter().chain(&["bin"]);
    let path: String = folders.map(|name| format!("{}:", repo.root.join(name).display())).collect();
    repo.set_var("PATH", &format!("{path}/usr/bin:/bin"));
    repo.set_var("PREBUILT_BINARY", env!("CARGO_BIN_EXE_git-review"));
    repo
}

pub fn install(repo: &Repo, args: &[&str]) -> Output {
    repo.call(INSTALLER, args, b"")
}

fn installed_in(prefix: &Path) -> usize {
    FILES.iter().filter(|file| prefix.join(file).exists()).count()
}

#[test]
fn installs_where_path_looks_and_uninstalls() {
    let repo = fresh_machine(&["home/.local/bin"]);
    let said = install(&repo, &["--hook"]).exits(0).stderr;
    assert!(!said.contains("PATH"), "{said}");
    assert_eq!(installed_in(&repo.root.join("home/.local")), FILES.len());
    assert_gates(&repo);
    repo.run(&[]).exits(1);

    install(&repo, &["--uninstall", "--hook"]).exits(0);
    assert_eq!(installed_in(&repo.root.join("home/.local")), 0);
    assert!(!repo.dir.join(".git/hooks/pre-push").exists());
}

#[test]
fn cargos_folder_serves_when_it_is_the_only_one_on_path() {
    let repo = fresh_machine(&["home/.cargo/bin"]);
    install(&repo, &[]).exits(0);
    repo.run(&["--version"]).exits(0);
    assert_eq!(installed_in(&repo.root.join("home/.cargo")), 2);
    assert_eq!(installed_in(&repo.root.join("home/.local")), 4, "shells look only here");
}

#[test]
fn a_prefix_off_path_gets_a_hint_and_a_working_hook() {
    let repo = fresh_machine(&[]);
    let said = install(&repo, &["--prefix", "../it's here/", "--hook"]).exits(0).stderr;
    assert!(said.contains("is not on PATH"), "{said}");
    install(&repo, &["--prefix=../it's here"]).exits(0);
    assert_eq!(installed_in(&repo.root.join("it's here")), FILES.len());
    assert_gates(&repo);
}

#[test]
fn gerrits_files_are_never_overwritten_removed_or_run() {
    let repo = fresh_machine(&["home/.local/bin", "home/.cargo/bin"]);
    put_gerrit(&repo, "home/.local/bin/git-review");
    repo.write("../home/.cargo/share/man/man1/git-review.1", "Gerrit's page");
    assert!(install(&repo, &["--prefix", "~/.local"]).exits(2).stderr.contains("Gerrit"));

    let said = install(&repo, &[]).exits(0).stderr;
    assert!(said.contains("UPLOADS") && said.contains("git-review.1 alone"), "{said}");
    assert!(repo.root.join("home/.cargo/bin/git-review").exists());

    install(&repo, &["--uninstall"]).exits(0);
    install(&repo, &["--uninstall", "--hook", "--prefix", "~/.local"]).exits(0);
    assert!(!repo.root.join("home/.cargo/bin/git-review").exists());
    assert!(repo.read("../home/.local/bin/git-review").contains("uploaded"));
    assert_eq!(repo.read("../home/.cargo/share/man/man1/git-review.1"), "Gerrit's page");
    assert!(!repo.root.join("uploaded").exists());
}

#[test]
fn the_build_is_locked_and_its_failure_installs_nothing() {
    let mut repo = fresh_machine(&["home/.local/bin"]);
    repo.unset_var("PREBUILT_BINARY");
    repo.program("bin/cc", "");
    repo.program("bin/cargo", "echo cargo \"$@\"; exit 101\n");
    let output = install(&repo, &[]).exits(2);
    assert!(output.stdout.contains("cargo build --release --locked"), "{}", output.both());
    assert_eq!(installed_in(&repo.root.join("home/.local")), 0);
}

#[test]
fn bad_arguments_are_refused() {
    let mut repo = fresh_machine(&[]);
    repo.dir = repo.root.join("home");
    for args in [&["--prefix"][..], &["--prefix="], &["--frobnicate"], &["--hook"]] {
        assert!(install(&repo, args).exits(2).stderr.contains("hint:"));
    }
    assert_eq!(fs::read_dir(&repo.dir).unwrap().count(), 0);
}
