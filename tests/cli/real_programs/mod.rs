//! The vendors' real programs against a scripted server. Each test runs in a network namespace that
//! holds only loopback, with a private home and a dummy key.
//!
//! `VENDOR_PROGRAMS` names a folder with `claude`, `codex`, `gemini` and `node`, which `.ci/run`
//! installs. They are never taken from `PATH`.

mod claude;
mod codex;
mod gemini;

use std::path::PathBuf;
use std::process::Command;

use crate::providers_rig::{Out, repo_with};
use crate::support::{Repo, Value};

const KEY: &str = "key-of-the-test";
/// Starts every text of the user's that must not reach the server.
const PRIVATE: &str = "PRIVATE";
const IS_ISOLATED: &str = "IN_OWN_NETWORK";

/// Runs the calling test again in a process that can reach nothing but its own servers.
fn in_own_network(test: impl FnOnce()) {
    if std::env::var_os(IS_ISOLATED).is_some() {
        return test();
    }
    let mut unshare = Command::new("unshare");
    unshare.args([
        "--map-root-user",
        "--net",
        "sh",
        "-c",
        r#"ip link set lo up && exec "$@""#,
        "sh",
    ]);
    unshare.arg(std::env::current_exe().unwrap()).env(IS_ISOLATED, "1");
    unshare.args(["--ignored", "--exact", std::thread::current().name().unwrap()]);
    let output = unshare.output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && printed.contains("1 passed"), "{printed}");
}

/// A small change, with `program` on the private `PATH` and no variable that names a server.
fn repo_with_real(program: &str, provider: &str) -> Repo {
    let folder = PathBuf::from(std::env::var_os("VENDOR_PROGRAMS").expect("set by .ci/run"));
    let mut repo = repo_with(provider, &[]);
    let own = [program, "node"].map(|name| (name, folder.join(name)));
    // The user's hooks and servers would need a shell, so that there is one to run them.
    for (name, path) in own.into_iter().chain([("sh", "/bin/sh".into())]) {
        std::os::unix::fs::symlink(path, repo.root.join("bin").join(name)).unwrap();
    }
    for name in ["ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"] {
        repo.unset_var(name);
    }
    repo.write("../tmp/.keep", "");
    repo.set_var("TMPDIR", &format!("{}/tmp", repo.root.display()));
    repo
}

/// A shell command for the user's hooks and servers, which [`assert_left_no_trace`] would notice.
fn user_command(repo: &Repo) -> String {
    format!(": > {}/user-command-ran", repo.root.display())
}

/// None of the user's commands ran, and neither the home nor the temporary folder holds the diff.
#[track_caller]
fn assert_left_no_trace(repo: &Repo) {
    assert!(!repo.root.join("user-command-ran").exists());
    let mut grep = Command::new("grep");
    grep.args(["-rlF", crate::support::BUG, "home", "tmp"]).current_dir(&repo.root);
    assert_eq!(String::from_utf8_lossy(&grep.output().unwrap().stdout), "");
}

fn stream(mut out: Out, events: &[Value]) {
    out.start_stream();
    events.iter().for_each(|event| out.event(event));
    out.end_stream();
}
