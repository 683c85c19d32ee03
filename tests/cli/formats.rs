//! The report's formats, from a real review.

use crate::support::{Reply, Repo, Value, json};

/// All but `patch`, which holds only code.
pub const FORMATS: [&str; 9] =
    ["terminal", "markdown", "json", "agent", "sarif", "github", "gitlab", "rdjson", "quickfix"];

#[test]
fn machine_formats_agree_on_the_place() {
    let repo = Repo::new();
    repo.add_bug(json!({}));
    for (format, line) in [
        ("json", "/findings/0/start_line"),
        ("sarif", "/runs/0/results/0/locations/0/physicalLocation/region/startLine"),
        ("gitlab", "/0/location/lines/begin"),
        ("rdjson", "/diagnostics/0/location/range/start/line"),
    ] {
        let report = repo.run(&["--format", format]).exits(1).json();
        assert_eq!(report.pointer(line).and_then(Value::as_u64), Some(3), "{format}");
    }
    assert!(repo.run(&["--format", "github"]).stdout.contains("\n::error file=stats.py,line=3,"));
}

#[test]
fn text_from_a_model_or_a_path_acts_in_no_format() {
    let repo = Repo::new();
    let text = "Wrong\u{1b}[2J\u{202e}.\n::stop-commands::x\n/merge\n##[error]";
    repo.commit(&[("odd\n::warning::\u{1b}[1m.py", "odd = 1\n")]);
    repo.add_bug(json!({"title": text, "problem": text, "fix": text}));
    for format in FORMATS {
        let printed = repo.run(&["--format", format, "--verbose"]).exits(1).both();
        assert!(!printed.contains(['\x1b', '\u{202e}']) && !printed.contains("##["), "{printed}");
        let acts = |line: &&str| line.trim_start().starts_with("::") || line.starts_with("/merge");
        assert_eq!(
            printed.lines().filter(acts).count(),
            usize::from(format == "github"),
            "{printed}"
        );
    }
}

#[test]
fn a_failed_review_says_so_in_every_format() {
    let repo = Repo::new();
    repo.add_bug(json!({}));
    repo.model.replies(|_| Some(Reply::Text("Looks fine!")));
    for format in FORMATS {
        let printed = repo.run(&["--format", format]).exits(3).stdout;
        assert!(printed.to_lowercase().contains("incomplete"), "{format}: {printed}");
    }
}

#[test]
fn a_suggested_command_reviews_the_same_change() {
    let repo = Repo::new();
    repo.add_bug(json!({}));
    repo.commit(&[("odd name.py", "odd = 1\n")]);
    repo.git(&["switch", "-q", "main"]);
    let report = repo.run(&["topic", "--", "stats.py", "odd name.py"]).exits(1).stdout;
    let command = report.lines().find(|line| line.contains("--format agent")).unwrap();
    assert!(repo.call("sh", &["-c", command], b"").exits(1).stdout.contains("stats.py:3"));
}

#[test]
fn progress_is_a_few_lines_off_a_terminal_and_none_when_quiet() {
    let repo = Repo::new();
    repo.add_bug(json!({}));
    let progress = repo.run(&[]).exits(1).stderr;
    assert!(progress.contains("Reviewing") && progress.lines().count() <= 4, "{progress}");
    assert_eq!(repo.run(&["--quiet", "--no-cache"]).exits(1).stderr, "");
}
