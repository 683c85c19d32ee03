//! A model that misbehaves: one clear message, the right exit code, no approval and no storm.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::providers_rig::{CLEAN, DeadAddress, incomplete, repo_with};
use crate::support::{Reply, Repo, STATS, Value, json, lines, paths, ran};

fn small_change() -> Repo {
    let repo = Repo::new();
    repo.commit(&[("stats.py", STATS)]);
    repo
}

/// Work for many more requests than there are jobs.
fn large_change() -> Repo {
    let mut repo = Repo::new();
    for number in 0..12 {
        repo.write(format!("part{number}/values.py"), lines(400, &format!("value{number}")));
    }
    repo.commit(&[]);
    repo.set_var("GIT_REVIEW_CONTEXT_WINDOW", "16000");
    repo
}

fn error(status: u16, error: Value) -> Option<Reply> {
    Some(Reply::Http { status, body: json!({"error": error}), retry_after: None })
}

/// Runs an incomplete review as a person would see it, and gives what it printed.
#[track_caller]
fn says_once(repo: &Repo, args: &[&str], cause: &str) -> String {
    let output = repo.run(args).exits(3);
    let printed = output.both().split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(printed.matches(cause).count(), 1, "{}", output.both());
    assert!(!printed.to_lowercase().contains("approved"), "{printed}");
    printed
}

#[test]
fn a_bad_key_stops_everything_and_is_not_shown() {
    let mut repo = large_change();
    repo.set_var("GIT_REVIEW_API_KEY", "open-sesame");
    repo.model
        .replies(|_| error(401, json!({"message": "Incorrect API key provided: open-sesame"})));
    assert!(!says_once(&repo, &[], "refused the key").contains("sesame"));
    assert!(repo.model.requests().len() <= 16);
}

#[test]
fn an_empty_balance_is_not_retried() {
    let repo = large_change();
    repo.model.replies(|_| error(429, json!({"type": "insufficient_quota"})));
    says_once(&repo, &["--jobs", "1"], "out of credit");
    assert_eq!(repo.model.requests().len(), 1);
}

#[test]
fn a_server_that_is_down_fails_the_review() {
    let (mut repo, dead) = (large_change(), DeadAddress::new());
    repo.set_var("GIT_REVIEW_BASE_URL", &dead.url);
    assert!(says_once(&repo, &[], "cannot reach").contains("start the model server"));
}

#[test]
fn a_failing_server_gets_no_storm_and_the_fallback_takes_over() {
    let mut repo = large_change();
    repo.model.replies(|request| {
        error(503, json!("no capacity")).filter(|_| request.body["model"] == "scripted")
    });
    says_once(&repo, &[], "no capacity");
    assert!(repo.model.requests().len() <= 24, "{}", repo.model.requests().len());

    repo.set_var("GIT_REVIEW_FALLBACK_MODEL", "spare");
    assert_eq!(repo.review(&[], 0)["decision"], "approved");
    assert!(repo.model.requests().len() > 32);
}

#[test]
fn the_servers_delay_is_waited_out() {
    let (repo, limited) = (small_change(), AtomicBool::new(true));
    let busy = Reply::Http { status: 429, body: json!({}), retry_after: Some(1) };
    repo.model.replies(move |_| limited.swap(false, Ordering::SeqCst).then(|| busy.clone()));
    repo.review(&[], 0);
    let [first, second] = repo.model.requests().try_into().unwrap();
    assert!(second.at - first.at >= Duration::from_secs(1));
}

#[test]
fn a_request_above_a_minutes_tokens_is_split() {
    let repo = Repo::new();
    repo.commit(&[("one.py", "FIRST = 1\n"), ("two.py", "SECOND = 2\n")]);
    let message = "Request too large for m on tokens per min (TPM): Limit 30000, Requested 30001.";
    repo.model.replies(move |request| {
        let has_both = request.text.contains("FIRST = 1") && request.text.contains("SECOND = 2");
        if has_both { error(429, json!({"message": message})) } else { None }
    });
    assert_eq!(paths(&repo.review(&[], 0), "reviewed"), ["one.py", "two.py"]);
}

#[test]
fn a_repository_cannot_lift_max_cost_by_naming_a_model_with_no_price() {
    let mut repo = Repo::new();
    repo.given(&[(".git-review.toml", "model = 'unlisted'\n")]);
    repo.commit(&[("stats.py", STATS)]);
    repo.unset_var("GIT_REVIEW_MODEL");
    repo.review(&["--max-cost", "0.001"], 3);
    assert!(repo.model.requests().is_empty());

    repo.review(&["--max-cost", "0.001", "--model", "unlisted"], 0);
    repo.set_var("GIT_REVIEW_INPUT_PRICE", "0");
    repo.review(&["--max-cost", "0.001", "--no-cache"], 0);
}

#[test]
fn prose_gets_one_retry_and_is_not_cached() {
    let repo = small_change();
    repo.model.replies(|_| Some(Reply::Text("Looks good to me!")));
    says_once(&repo, &[], "was not the JSON");
    let [first, second] = repo.model.prompts("review").try_into().unwrap();
    assert!(second.strip_prefix(&first).unwrap().contains("could not be read"));

    repo.model.replies(|_| None);
    assert_eq!(paths(&repo.review(&[], 0), "reviewed"), ["stats.py"]);
}

#[test]
fn splitting_ends_when_every_answer_is_cut_off_or_overflows() {
    let overflow = error(400, json!({"code": "context_length_exceeded"}));
    for (reply, cause) in [(Some(Reply::CutOff), "cut off"), (overflow, "does not fit")] {
        let repo = small_change();
        repo.model.replies(move |_| reply.clone());
        says_once(&repo, &[], cause);
        assert!(repo.model.requests().len() <= 8);
    }
}

#[test]
fn splitting_gets_past_a_cut_off_answer_or_an_overflow() {
    for reply in [Some(Reply::CutOff), error(400, json!({"type": "exceed_context_size_error"}))] {
        let repo = Repo::new();
        repo.commit(&[("one.py", "FIRST = 1\n"), ("two.py", "SECOND = 2\n")]);
        repo.model.replies(move |request| {
            reply.clone().filter(|_| {
                request.text.contains("FIRST = 1") && request.text.contains("SECOND = 2")
            })
        });
        assert_eq!(paths(&repo.review(&[], 0), "reviewed"), ["one.py", "two.py"]);
    }
}

#[test]
fn a_server_that_hangs_is_left_at_the_deadline() {
    let repo = small_change();
    repo.model.takes(Duration::from_secs(600));
    says_once(&repo, &["--timeout", "2"], "before the deadline");
    assert!(repo.model.requests().len() <= 1);
}

#[test]
fn max_cost_refuses_the_least_important_reviewers() {
    let mut repo = Repo::new();
    repo.commit(&[("values.py", &lines(20, "value"))]);
    repo.set_var("GIT_REVIEW_INPUT_PRICE", "100");
    says_once(&repo, &["--max-cost", "0.001"], "spending limit");
    assert!(repo.model.requests().is_empty());

    let whole = repo.review(&["--no-cache"], 0)["usage"]["cost_usd"].as_f64().unwrap();
    let limit = whole * 0.9;
    let report = repo.review(&["--no-cache", "--max-cost", &limit.to_string()], 3);
    assert_eq!((ran(&report), &report["decision"]), (["quality"].into(), &Value::Null));
    assert!(report["usage"]["cost_usd"].as_f64().unwrap() <= limit);
}

/// A model command that hangs in a child process, which holds a named pipe open while it lives.
fn hanging_command() -> (Repo, std::path::PathBuf) {
    let mut repo = repo_with("command", &[]);
    let pipe = repo.root.join("alive");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let command = format!("(pwd; exec /bin/sleep 100 3>&1 >&2) > '{}'; exit 1", pipe.display());
    repo.set_var("GIT_REVIEW_COMMAND", &command);
    (repo, pipe)
}

/// Reads the pipe until its writer dies, which must be long before its sleep is over.
fn assert_ends_and_leaves_nothing(pipe: std::fs::File) {
    let (done, read) = std::sync::mpsc::channel();
    std::thread::spawn(move || done.send(std::io::read_to_string(pipe).unwrap()));
    let folder = read.recv_timeout(Duration::from_secs(60)).unwrap();
    assert!(!std::fs::exists(folder.trim()).unwrap());
}

#[test]
fn a_program_and_its_children_die_at_the_deadline() {
    let (repo, pipe) = hanging_command();
    let opened = std::thread::spawn(|| std::fs::File::open(pipe).unwrap());
    assert!(incomplete(&repo, &["--timeout", "5"]).contains("deadline"));
    assert_ends_and_leaves_nothing(opened.join().unwrap());
}

#[test]
fn ctrl_c_exits_with_130_and_ends_the_programs() {
    let (repo, pipe) = hanging_command();
    let child =
        repo.command("git-review").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let pipe = std::fs::File::open(pipe).unwrap();
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(130), 0));
    assert_ends_and_leaves_nothing(pipe);
}

#[test]
fn ctrl_c_erases_nothing_as_its_echo_has_moved_the_cursor() {
    let (repo, pipe) = hanging_command();
    let mut command = repo.command("git-review");
    command.env("TERM", "xterm");
    let mut session = rexpect::session::spawn_command(command, Some(60_000)).unwrap();
    let _alive = std::fs::File::open(pipe).unwrap();
    session.exp_string("0/1").unwrap();
    session.send_control('c').unwrap();
    let drawn = session.exp_string("interrupted").unwrap();
    let after_last_erasure = drawn.rsplit("\x1b[2K").next().unwrap();
    let after_rows = after_last_erasure.rsplit_once("  ").map(|(_, rest)| rest);
    assert!(after_rows.is_some_and(|rest| rest.contains('\n')), "{drawn:?}");
}

#[test]
fn a_hangup_ends_the_programs() {
    let (repo, pipe) = hanging_command();
    // The tests themselves may be running under `nohup`, and every child would inherit that.
    let is_immune = repo.call("/bin/sh", &["-c", "kill -HUP $$"], b"").code == 0;
    let (signal, code) = if is_immune { (Signal::TERM, 143) } else { (Signal::HUP, 129) };
    let mut child = repo.command("git-review").stderr(Stdio::piped()).spawn().unwrap();
    let pipe = std::fs::File::open(pipe).unwrap();
    drop(child.stderr.take());
    kill_process(Pid::from_child(&child), signal).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(code));
    assert_ends_and_leaves_nothing(pipe);
}

#[test]
fn a_review_under_nohup_outlives_a_hangup() {
    let command = format!("kill -HUP $PPID; /bin/sleep 0.2; echo '{CLEAN}'");
    let repo = repo_with("command", &[("GIT_REVIEW_COMMAND", &command)]);
    repo.call("/bin/sh", &["-c", "trap '' HUP; exec git-review"], b"").exits(0);
}
