//! Reviews that a commit starts, so that the push finds them done.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::hook::{hook, hook_files, push};
use crate::support::{Reply, Repo, json};

pub const WITH_BACKGROUND: &[&str] = &["hook", "install", "--background"];
/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

fn installed() -> Repo {
    let repo = Repo::new();
    repo.run(WITH_BACKGROUND).exits(0);
    set_delay(&repo, "0");
    repo
}

fn set_delay(repo: &Repo, seconds: &str) {
    repo.git(&["config", "review.hook.backgroundDelay", seconds]);
}

#[track_caller]
fn wait_until(is_so: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < PATIENCE, "it did not happen");
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// Leaves the model's log as it is.
fn status(repo: &Repo) -> String {
    repo.git(&["review", "hook", "status"])
}

/// Waits until no review is waiting or running, and gives the status.
#[track_caller]
pub fn settle(repo: &Repo) -> String {
    wait_until(|| {
        let status = status(repo);
        !status.contains("waiting to start") && !status.contains("reviewing now")
    });
    status(repo)
}

/// Keeps back the answers to prompts that hold `text`, until the flag is set.
fn hold_answers(repo: &Repo, text: &'static str) -> Arc<AtomicBool> {
    let released = Arc::new(AtomicBool::new(false));
    let flag = released.clone();
    repo.model.replies(move |request| {
        wait_until(|| !request.text.contains(text) || flag.load(Ordering::Relaxed));
        None
    });
    released
}

/// What an empty commit prints.
fn next_commit(repo: &Repo) -> String {
    repo.call("git", &["commit", "-qm", "Next", "--allow-empty"], b"").exits(0).both()
}

#[track_caller]
fn assert_blocks_at_once(repo: &Repo) {
    assert!(push(repo, &["origin", "HEAD"]).exits(1).both().contains("stats.py:3"));
    assert!(repo.model.requests().is_empty());
}

#[track_caller]
pub fn assert_reviews_ahead(repo: &Repo) {
    set_delay(repo, "0");
    let released = hold_answers(repo, "");
    repo.model.flags("stats.py", crate::support::BUG, json!({}));
    repo.commit(&[("stats.py", crate::support::STATS)]);
    wait_until(|| !repo.model.requests().is_empty());
    assert!(status(repo).contains("reviewing now"));
    released.store(true, Ordering::Relaxed);
    assert!(settle(repo).contains("a push would be blocked"));
    assert_blocks_at_once(repo);
}

#[test]
fn the_push_asks_nothing_and_the_next_commit_tells_of_the_critical_once() {
    let repo = installed();
    assert_reviews_ahead(&repo);
    let said = next_commit(&repo);
    assert!(said.lines().count() == 1 && said.contains("stats.py:3 Scripted finding"), "{said}");
    let (_, hint) = said.trim_end().trim_end_matches(')').split_once("(git ").unwrap();
    assert!(repo.git(&hint.split(' ').collect::<Vec<_>>()).contains("stats.py:3"));
    settle(&repo);
    assert_eq!(next_commit(&repo), "");
    settle(&repo);
}

#[test]
fn a_dismissed_critical_is_not_told() {
    let repo = installed();
    assert_reviews_ahead(&repo);
    let status = status(&repo);
    repo.git(&["review", "dismiss", &status.split_once("critical: ").unwrap().1[..6]]);
    assert_eq!(next_commit(&repo), "");
    settle(&repo);
}

#[test]
fn it_works_in_a_linked_worktree_with_a_hooks_path() {
    let mut repo = Repo::new();
    repo.git(&["config", "--global", "core.hooksPath", "~/my hooks"]);
    repo.run(WITH_BACKGROUND).exits(0);
    repo.git(&["worktree", "add", "-qb", "linked", "../linked"]);
    repo.dir = repo.root.join("linked");
    assert_reviews_ahead(&repo);
}

#[test]
fn a_burst_of_commits_is_one_review() {
    let repo = installed();
    set_delay(&repo, "600");
    for version in ["first", "second"] {
        repo.commit(&[("a.py", &format!("{version} = 1\n"))]);
    }
    assert!(status(&repo).contains("waiting to start"));
    #[cfg(target_os = "linux")]
    wait_until(|| killing::workers(&repo).len() == 1);
    set_delay(&repo, "0");
    repo.commit(&[("a.py", "third = 1\n")]);
    settle(&repo);
    let [prompt] = repo.model.prompts("review").try_into().unwrap();
    assert!(prompt.contains("third") && !prompt.contains("second = 1"));
}

#[test]
fn an_amend_a_merge_and_the_end_of_a_rebase_start_a_review() {
    let repo = Repo::new();
    repo.git(&["switch", "-qc", "side"]);
    repo.commit(&[("side.py", "merged = 1\n")]);
    repo.given(&[("upstream.py", "theirs = 1\n")]);
    repo.git(&["reset", "-q", "--hard", "main~"]);
    repo.commit(&[("a.py", "a = 1\n")]);
    repo.run(WITH_BACKGROUND).exits(0);
    set_delay(&repo, "0");

    repo.git(&["merge", "-q", "--no-edit", "side"]);
    settle(&repo);
    assert!(repo.model.sent().contains("merged = 1"));

    repo.call("git", &["rebase", "-q", "--exec", "test -e side.py", "main"], b"").exits(1);
    repo.write("a.py", "amended = 1\n");
    repo.git(&["commit", "-qa", "--amend", "--no-edit"]);
    settle(&repo);
    assert!(!repo.model.sent().contains("amended"), "not in the middle of a rebase");
    repo.git(&["rebase", "--continue"]);
    settle(&repo);
    assert!(repo.model.sent().contains("amended = 1"));

    repo.write("a.py", "again = 1\n");
    repo.git(&["commit", "-qa", "--amend", "--no-edit"]);
    settle(&repo);
    push(&repo, &["origin", "topic"]).exits(0);
    assert!(repo.model.requests().is_empty());
}

#[test]
fn a_newer_commit_does_not_wait_for_the_older_review_which_starts_nothing_more() {
    let repo = installed();
    let released = hold_answers(&repo, "+old_work");
    repo.model.flags("a.py", "old_work = 1", json!({}));
    repo.commit(&[("a.py", "old_work = 1\n")]);
    wait_until(|| !repo.model.requests().is_empty());
    repo.commit(&[("a.py", "new_work = 1\n")]);
    assert!(settle(&repo).contains("a push would pass"));
    released.store(true, Ordering::Relaxed);
    #[cfg(target_os = "linux")]
    wait_until(|| killing::workers(&repo).is_empty());
    assert!(repo.model.prompts("verdict").is_empty());
    assert!(status(&repo).contains("a push would pass"));

    // The finding can only come from the answer that was paid for.
    repo.model.flags_nothing();
    repo.run(&["main..HEAD~"]).exits(1);
}

#[test]
fn the_days_limit_leaves_the_rest_to_the_push() {
    // Nothing at a known price, and one request at an unknown one.
    let priced = [("INPUT_PRICE", "1"), ("OUTPUT_PRICE", "0"), ("HOOK_BACKGROUND_DAILY_COST", "0")];
    for vars in [&priced[..], &[("HOOK_BACKGROUND_DAILY_COST", "0.01")]] {
        let mut repo = installed();
        vars.iter().for_each(|(name, value)| repo.set_var(&format!("GIT_REVIEW_{name}"), value));
        repo.write(".git-review.toml", "hook.background_daily_cost = 100\n");
        repo.write(".git/info/exclude", ".git-review.toml\n");
        for name in ["a.py", "b.py"] {
            repo.commit(&[(name, "x = 1\n")]);
            settle(&repo);
        }
        assert_eq!(repo.model.requests().len(), usize::from(vars.len() == 1));
        assert!(status(&repo).contains("hook.background_daily_cost"), "{}", status(&repo));
        push(&repo, &["origin", "topic"]).exits(0);
        assert!(repo.model.sent().contains("b.py"));
    }
}

#[test]
fn a_failure_shows_in_the_status_and_not_at_a_commit() {
    let repo = installed();
    let body = json!({"error": {"message": "no such key"}});
    repo.model
        .replies(move |_| Some(Reply::Http { status: 401, body: body.clone(), retry_after: None }));
    repo.commit(&[("a.py", "a = 1\n")]);
    assert!(settle(&repo).contains("HTTP 401"));
    repo.write(".git-review.toml", "jobs = 'many'\n");
    assert_eq!(next_commit(&repo), "");
    assert!(settle(&repo).contains(".git-review.toml:1"));
}

#[test]
fn uninstall_stops_the_review_and_puts_back_other_hooks() {
    let repo = Repo::new();
    repo.program("repo/.git/hooks/post-commit", "echo ran >> .git/seen; exit 1\n");
    repo.program("repo/.git/hooks/post-rewrite", "{ echo \"$1\"; wc -l; } >> .git/seen\n");
    let before = repo.read(".git/hooks/post-commit");
    repo.run(WITH_BACKGROUND).exits(0);
    hook(&repo, &["install"]);
    set_delay(&repo, "0");
    let released = hold_answers(&repo, "");
    repo.commit(&[("a.py", "a = 1\n")]);
    wait_until(|| !repo.model.requests().is_empty());
    repo.git(&["commit", "-q", "--amend", "-m", "Reworded"]);
    assert_eq!(repo.read(".git/seen").replace(' ', ""), "ran\nran\namend\n1\n");

    hook(&repo, &["uninstall"]);
    #[cfg(target_os = "linux")]
    wait_until(|| killing::workers(&repo).is_empty());
    released.store(true, Ordering::Relaxed);
    assert_eq!(hook_files(&repo), ["post-commit", "post-rewrite"]);
    assert_eq!(repo.read(".git/hooks/post-commit"), before);
    assert!(status(&repo).contains("Background review is off"));
}

#[cfg(target_os = "linux")]
mod killing {
    use std::fs;

    use rustix::process::{Pid, Signal, kill_process};

    use super::*;
    use crate::support::{BUG, STATS};

    /// The background processes of this test's own repository.
    pub fn workers(repo: &Repo) -> Vec<Pid> {
        let is_worker = |process: &fs::DirEntry| {
            fs::read_link(process.path().join("cwd")).is_ok_and(|folder| folder == repo.dir)
                && fs::read_to_string(process.path().join("cmdline"))
                    .is_ok_and(|line| line.contains("review-ahead"))
        };
        let processes = fs::read_dir("/proc").unwrap().flatten().filter(is_worker);
        processes.filter_map(|it| Pid::from_raw(it.file_name().to_str()?.parse().ok()?)).collect()
    }

    #[test]
    fn a_killed_review_loses_no_finding_and_holds_nobody_up() {
        let repo = installed();
        let mut random = fastrand::Rng::with_seed(14);
        let rounds = std::env::var("KILL_ROUNDS").map_or(8, |rounds| rounds.parse().unwrap());
        for round in 0..rounds {
            repo.git(&["switch", "-qc", &format!("round{round}"), "main"]);
            let path = format!("stats{round}.py");
            repo.model.flags_nothing();
            repo.model.flags(&path, BUG, json!({}));
            repo.model.takes(Duration::from_millis(20));
            repo.model.forget_requests();
            repo.commit(&[(&path, STATS)]);

            // Before the first request, or during or after the reviewer's or the validator's.
            let requests = random.usize(0..=2);
            wait_until(|| repo.model.requests().len() >= requests);
            std::thread::sleep(Duration::from_micros(random.u64(0..40_000)));
            for worker in workers(&repo) {
                let _ = kill_process(worker, Signal::KILL);
            }
            wait_until(|| workers(&repo).is_empty());
            // The reviewer has answered, so from here the finding must come from the cache.
            if !repo.model.prompts("verdict").is_empty() {
                repo.model.flags_nothing();
            }
            settle(&repo);

            if random.bool() {
                next_commit(&repo);
                assert!(settle(&repo).contains(&format!("{path}:3")), "round {round}");
            }
            let said = repo.call("git", &["push", "origin", "HEAD"], b"").exits(1).both();
            assert!(said.contains(&format!("{path}:3")), "round {round}: {said}");
        }
        wait_until(|| workers(&repo).is_empty());
    }
}
