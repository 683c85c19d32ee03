//! Crashes, full and read-only disks and parallel runs lose nothing and change no verdict.

use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::time::Instant;
use std::{fs, thread};

use crate::dismiss::ids;
use crate::memory::{many_files, two_findings, verdict};
use crate::support::*;

const REVIEW: &[&str] = &["--format", "json"];

fn add_rule(title: &str) -> [&str; 8] {
    ["rules", "add", title, "--verdict", "forbidden", "--scope", "elsewhere/", "--yes"]
}

fn start(repo: &Repo, args: &[&str]) -> Child {
    let mut command = repo.command("git-review");
    command.args(args).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

/// A reviewed branch with a rule, its warning dismissed and its critical open.
struct Decided {
    repo: Repo,
    critical: String,
    verdict: Value,
}

impl Decided {
    fn new() -> Self {
        let repo = two_findings(4);
        let mut ids = ids(&repo.review(&[], 1));
        repo.run(&["dismiss", &ids[1]]).exits(0);
        repo.run(&add_rule("Kept")).exits(0);
        Self { critical: ids.remove(0), verdict: verdict(&repo.review(&[], 1)), repo }
    }

    #[track_caller]
    fn assert_whole(&self) {
        assert_eq!(verdict(&self.repo.review(&[], 1)), self.verdict);
        assert!(self.repo.run(&["rules"]).exits(0).stdout.contains("### Kept"));
    }
}

#[test]
fn killed_at_random_moments() {
    let decided = Decided::new();
    let repo = &decided.repo;
    let dismissed = repo.read(".git/git-review/dismissed.toml");
    let dismissed = dismissed.split('"').nth(1).unwrap();
    let mut random = fastrand::Rng::with_seed(5);
    for (round, args) in [REVIEW, &["dismiss", dismissed], &add_rule("")].into_iter().enumerate() {
        let run = |n: usize| {
            let title = format!("Rule {n}");
            let args: Vec<&str> =
                args.iter().map(|it| if it.is_empty() { &*title } else { it }).collect();
            if round == 0 {
                repo.run(&["cache", "clear"]).exits(0);
            }
            (start(repo, &args), Instant::now())
        };
        // The moments are spread over however long the command takes on this machine.
        let (child, started) = run(0);
        child.wait_with_output().unwrap();
        let whole = started.elapsed();
        for n in 1..8 {
            let (mut child, _) = run(n);
            thread::sleep(whole.mul_f64(0.3 + 0.7 * random.f64()));
            child.kill().unwrap();
            child.wait().unwrap();
            decided.assert_whole();
        }
    }
}

#[test]
fn a_full_disk() {
    let decided = Decided::new();
    let repo = &decided.repo;
    // With no block allowed nothing can be written. With one, a write stops part of the way.
    for blocks in [0, 1] {
        let full = |args: &[&str]| {
            // A review must outlive the signal that comes with the limit by itself.
            let trap = if args == REVIEW { ":" } else { "trap '' XFSZ" };
            let script = format!("{trap}; ulimit -f {blocks}; exec git-review \"$@\"");
            repo.call("sh", &[&["-c", &script, "sh"], args].concat(), b"")
        };
        repo.run(&["cache", "clear"]).exits(0);
        let report = full(REVIEW).exits(1).json();
        assert_eq!(verdict(&report), decided.verdict);
        assert!(notices(&report).contains(&"not_saved"));
        let long = "word ".repeat(300);
        for args in [&["dismiss", &decided.critical, "--reason", &long][..], &add_rule(&long)] {
            assert!(full(args).exits(2).stderr.contains("nothing was changed"));
        }
        decided.assert_whole();
    }
}

#[test]
fn a_read_only_git_folder() {
    const NOBODY: u32 = 65534;
    let decided = Decided::new();
    let repo = &decided.repo;
    let shell = |script: &str| repo.call("sh", &["-c", script], b"").exits(0);
    // Permissions do not bind root, so root hands the repository and the program to someone else.
    let is_root = rustix::process::geteuid().is_root();
    if is_root {
        let (built, ours) = (env!("CARGO_BIN_EXE_git-review"), repo.root.join("bin/git-review"));
        shell(&format!("chown -hR {NOBODY} .."));
        fs::remove_file(&ours).unwrap();
        shell(&format!("cp '{built}' ../bin/git-review && chmod a+rx ../bin/git-review"));
    }
    let run = |args: &[&str]| {
        let mut command = repo.command("git-review");
        if is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        command.args(args).output().unwrap()
    };
    shell("chmod -R a-w .git");
    repo.model.forget_requests();
    let cached = run(REVIEW);
    let sent = repo.model.requests().len();
    let uncached = run(&[REVIEW, &["--model", "another"]].concat());
    let dismissal = run(&["dismiss", &decided.critical]);
    let rule = run(&add_rule("Second"));
    shell(&format!("chmod -R u+w .git && chown -hR {} ..", rustix::process::geteuid().as_raw()));

    assert_eq!(sent, 0);
    for output in [cached, uncached] {
        assert_eq!(verdict(&serde_json::from_slice(&output.stdout).unwrap()), decided.verdict);
    }
    assert!(String::from_utf8_lossy(&dismissal.stderr).contains("cannot write"), "{dismissal:?}");
    assert!(rule.status.success(), "{rule:?}");
    decided.assert_whole();
}

#[test]
fn eight_reviews_at_once_agree_even_while_the_cache_is_cleared() {
    let decided = Decided::new();
    let repo = &decided.repo;
    repo.run(&["cache", "clear"]).exits(0);
    let runs: Vec<Child> = (0..8).map(|_| start(repo, REVIEW)).collect();
    for run in runs {
        let report = serde_json::from_slice(&run.wait_with_output().unwrap().stdout).unwrap();
        assert_eq!(verdict(&report), decided.verdict);
        repo.run(&["cache", "clear"]).exits(0);
    }
    decided.assert_whole();
}

#[test]
fn eight_dismissals_and_eight_rules_at_once_are_all_kept() {
    let repo = many_files(8);
    for n in 0..8 {
        repo.model.flags(&format!("part{n}.py"), &format!("part{n}_7 = 7"), json!({}));
    }
    let ids = ids(&repo.review(&[], 1));
    let both = |id: &String| [start(&repo, &["dismiss", id]), start(&repo, &add_rule(id))];
    let runs: Vec<Child> = ids.iter().flat_map(both).collect();
    for run in runs {
        let output = run.wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    assert_eq!(repo.review(&[], 0)["filtered"]["dismissed"], 8);
    assert_eq!(repo.run(&["rules"]).stdout.matches("### ").count(), 8);
}
