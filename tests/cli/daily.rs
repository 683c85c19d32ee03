//! The commands of an ordinary week: `show`, editors, statistics, and the words that they use.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use crate::formats::FORMATS;
use crate::hook::push;
use crate::push::gated;
use crate::support::{Reply, Repo, Value, json};

fn first_id(report: &Value) -> &str {
    report["findings"][0]["id"].as_str().unwrap()
}

fn shown(repo: &Repo, args: &[&str]) -> Value {
    repo.run(&[&["show", "--format", "json"], args].concat()).exits(0).json()
}

fn set_prices(repo: &mut Repo) {
    repo.set_var("GIT_REVIEW_INPUT_PRICE", "3");
    repo.set_var("GIT_REVIEW_OUTPUT_PRICE", "15");
}

#[test]
fn show_has_every_format_for_a_review_an_id_and_all_open_findings() {
    let repo = Repo::new();
    repo.add_bug(json!({}));
    let report = repo.review(&[], 1);
    assert_eq!(shown(&repo, &[]), report);
    for format in FORMATS {
        for what in [&[][..], &[first_id(&report)], &["--open"]] {
            let printed = repo.run(&[&["show", "--format", format], what].concat()).exits(0).stdout;
            assert!(printed.contains("stats.py"), "{format} {what:?}: {printed}");
            assert!(repo.model.requests().is_empty());
        }
    }
    assert!(shown(&repo, &[first_id(&report)]).get("decision").is_none(), "one finding has none");
}

#[test]
fn open_and_dismissed_findings_are_listed_on_any_branch() {
    let repo = Repo::new();
    repo.add_bug(json!({}));
    let report = repo.review(&[], 1);
    let id = first_id(&report);
    repo.git(&["switch", "-q", "main"]);
    let open = format!("topic: 1 open finding\n{id} critical stats.py:3 Scripted finding\n");
    assert_eq!(repo.run(&["show", "--open"]).exits(0).stdout, open);
    assert_eq!(shown(&repo, &["--open"])["findings"][0]["branch"], "topic");
    assert_eq!(repo.run(&["dismiss", "--list"]).exits(0).stdout, "Nothing is dismissed.\n");

    repo.run(&["dismiss", id, "--reason", "On purpose"]).exits(0);
    let listed = repo.run(&["dismiss", "--list"]).exits(0).stdout;
    assert!(listed.starts_with(id) && listed.ends_with(": On purpose\n"), "{listed}");
    assert_eq!(repo.run(&["show", "--open"]).exits(0).stdout, "No finding is open.\n");
    assert_eq!(shown(&repo, &["--stats"])["reviewers"][0]["dismissed"], 1);
    repo.run(&["dismiss", id, "--undo"]).exits(0);
    assert_eq!(shown(&repo, &["--stats"])["reviewers"], json!([]));
}

#[test]
fn paths_for_people_and_editors_start_at_the_current_folder() {
    let mut repo = Repo::new();
    repo.commit(&[("sub/x.py", "x = 1\n")]);
    repo.add_bug(json!({}));
    repo.dir.push("sub");
    let report = repo.review(&[], 1);
    assert_eq!(report["findings"][0]["path"], "stats.py");
    let line = format!("../stats.py:3:5: error: Scripted finding [{}]\n", first_id(&report));
    assert_eq!(repo.run(&["--format", "quickfix"]).exits(1).stdout, line);
    assert!(repo.run(&[]).stdout.contains("--> ../stats.py:3\n"));
}

#[test]
#[ignore = "needs vim"]
fn vim_jumps_to_a_finding_from_a_subfolder() {
    let mut repo = Repo::new();
    repo.commit(&[("sub/x.py", "x = 1\n")]);
    repo.add_bug(json!({"title": "Line \"a.py\", 7: is 100% wrong"}));
    repo.dir.push("sub");
    let manual = include_str!("../../docs/fixes.md");
    let settings = manual.split("```vim\n").nth(1).unwrap().split("```").next().unwrap();
    let record = "call writefile([expand('%:p'), line('.'), col('.'), getqflist()[0].type], $OUT)";
    let (script, out) = (repo.root.join("script.vim"), repo.root.join("out"));
    repo.write(&script, format!("{settings}Review\n{record}\nqall!\n"));
    repo.set_var("OUT", out.to_str().unwrap());
    let vim = which::which("vim").unwrap();
    let args = ["-N", "-u", "NONE", "-i", "NONE", "-es", "-S", script.to_str().unwrap()];
    repo.call(vim.to_str().unwrap(), &args, b"").exits(0);
    assert_eq!(repo.read(&out), format!("{}/repo/stats.py\n3\n5\ne\n", repo.root.display()));
}

#[test]
fn statistics_count_each_kind_of_push_and_outlive_the_cache() {
    let mut repo = gated();
    set_prices(&mut repo);
    repo.add_bug(json!({}));
    repo.run(&["--dry-run"]).exits(0);
    let spent = repo.review(&[], 1)["usage"]["cost_usd"].clone();
    push(&repo, &["origin", "topic"]).exits(1);
    repo.set_var("GIT_REVIEW_SKIP", "1");
    push(&repo, &["origin", "topic"]).exits(0);
    repo.unset_var("GIT_REVIEW_SKIP");
    repo.git(&["switch", "-qc", "other", "main"]);
    repo.commit(&[("other.py", "other = 1\n")]);
    repo.set_var("GIT_REVIEW_PROVIDER", "anthropic");
    push(&repo, &["origin", "other"]).exits(0);
    repo.run(&["cache", "clear"]).exits(0);

    let stats = shown(&repo, &["--stats"]);
    let counts = ["reviews", "pushes", "blocked", "skipped", "incomplete"].map(|it| &stats[it]);
    assert_eq!(counts, [1, 3, 1, 1, 1].map(Value::from).each_ref());
    assert!((stats["cost_usd"].as_f64().unwrap() - spent.as_f64().unwrap()).abs() < 1e-9);
    assert!(repo.run(&["show", "--stats"]).stdout.starts_with("1 review and 3 pushes in all\n"));
    assert!(!repo.read(".git/git-review/log.json").contains("stats.py"));
    assert!(repo.refused(&["show", "--stats", "--format", "sarif"]).contains("`json`"));
}

#[test]
fn suggested_commands_keep_the_flags_of_the_run() {
    let repo = Repo::new();
    repo.add_bug(json!({}));
    let flags = ["--base", "main", "--reviewers", "logic", "--focus", "the mean", "--no-cache"];
    let again = "git review --worktree --base main --reviewers logic --focus 'the mean'";
    for report in [repo.run(&flags).exits(1).stdout, repo.run(&["show"]).exits(0).stdout] {
        assert!(report.contains(again), "{report}");
    }
    repo.model.forget_requests();
    repo.call("sh", &["-c", again], b"").exits(1);
    assert!(repo.model.requests().is_empty());
}

#[test]
fn code_that_no_model_read_is_never_called_approved() {
    let mut repo = gated();
    repo.commit(&[("yarn.lock", "a\n")]);
    for provider in ["openai-compatible", "none"] {
        repo.set_var("GIT_REVIEW_PROVIDER", provider);
        assert_eq!(repo.review(&[], 0)["decision"], "approved");
        let formats = ["terminal", "markdown", "agent", "github"];
        let reports = formats.map(|format| repo.run(&["--format", format]).exits(0).stdout);
        let pushed = push(&repo, &["--dry-run", "origin", "topic"]).exits(0).stderr;
        for said in reports.iter().chain([&pushed]) {
            assert!(
                !said.contains("Approved") && said.contains("no model read the code"),
                "{said}"
            );
        }
        repo.commit(&[("a.py", &format!("a = '{provider}'\n"))]);
    }
}

#[test]
fn a_push_is_told_of_settings_and_never_of_flags_and_only_prose_is_folded() {
    let mut repo = gated();
    repo.add_bug(json!({}));
    repo.model.replies(|_| Some(Reply::Text("Looks fine!")));
    repo.set_var("COLUMNS", "40");
    let said = push(&repo, &["--quiet", "origin", "topic"]).exits(0).stderr;
    assert!(said.contains("`model`") && !said.contains("--model"), "{said}");
    let too_wide = said.lines().filter(|line| line.chars().count() > 40);
    assert!(too_wide.into_iter().all(|line| line.contains("git review ")), "{said}");
}

#[test]
fn a_critical_is_told_at_once_and_ctrl_c_says_and_logs_what_was_spent() {
    let mut repo = Repo::new();
    set_prices(&mut repo);
    repo.commit(&[("slow.py", "slow = 1\n")]);
    repo.model.flags("slow.py", "slow = 1", json!({"severity": "warning", "title": "Slowly"}));
    repo.add_bug(json!({}));
    repo.model.replies(|request| {
        if request.kind == "verdict" && request.text.contains("Slowly") {
            std::thread::sleep(Duration::from_secs(120));
        }
        None
    });
    let mut command = repo.command("git-review");
    let mut review = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(review.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(said.any(|line| line == "Found a critical: stats.py:3: Scripted finding"));
    repo.call("sh", &["-c", &format!("kill -INT {}", review.id())], b"").exits(0);
    assert!(said.any(|line| line.contains("interrupted, having spent") && line.contains('$')));
    assert_eq!(review.wait().unwrap().code(), Some(130));
    assert!(shown(&repo, &["--stats"])["cost_usd"].as_f64().unwrap() > 0.0);
}
