//! Whole reports, in every format.

mod inertness;

use clap::ValueEnum;
use insta::assert_snapshot;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::*;
use crate::change::FileChange;
use crate::error::Error;
use crate::finding::LineRange;
use crate::review::{ReviewerStatus, TaskStatus};
use crate::store::Dismissal;
use crate::store::log::{Activity, LoggedDays, Spending};

const STYLE: Style = Style { color: false, width: 80, verbose: false, quiet: false };

/// For a reader at the top of a work tree that has none of the files.
fn render(report: &Report, format: Format, style: &Style) -> String {
    String::from_utf8(super::render(&Checkout::default(), report, format, style)).unwrap()
}

fn terminal(report: &Report) -> String {
    render(report, Format::Terminal, &STYLE)
}

fn parsed(report: &Report, format: Format) -> Value {
    serde_json::from_str(&render(report, format, &STYLE)).unwrap()
}

/// A patch has tests of its own.
fn text_formats() -> impl Iterator<Item = Format> {
    Format::value_variants().iter().copied().filter(|&format| format != Format::Patch)
}

#[test]
fn a_full_report() {
    for format in text_formats() {
        let text = render(&sample::full(), format, &STYLE).replace(env!("CARGO_PKG_VERSION"), "X");
        assert_snapshot!(format!("full_{format:?}").to_lowercase(), text);
    }
}

#[test]
fn a_clean_review() {
    assert_snapshot!(terminal(&sample::clean()));
}

#[test]
fn an_incomplete_review_gives_each_cause_once() {
    assert_snapshot!(terminal(&sample::incomplete()));
}

#[test]
fn a_review_without_a_model_says_so() {
    let mut report = Report { model: None, usage: Usage::default(), ..sample::clean() };
    report.outcome.reviewers.clear();
    assert_snapshot!(terminal(&report));
    let json = parsed(&report, Format::Json);
    assert_eq!(json["files"][0]["status"], "checked");
    assert_eq!(json["notices"][0]["code"], "no_model");
}

#[test]
fn a_dry_run_shows_the_plan() {
    let mut report = Report { dry_run: true, files: sample::full().files, ..sample::clean() };
    report.outcome.reviewers.iter_mut().for_each(|run| run.status = ReviewerStatus::Planned);
    assert_snapshot!(terminal(&report));
    assert_eq!(parsed(&report, Format::Json)["decision"], Value::Null);
}

#[test]
fn a_quick_report_is_short() {
    let mut report = Report { mode: Mode::Quick, ..sample::clean() };
    report.outcome.findings = vec![sample::critical()];
    assert_snapshot!(terminal(&report));
}

#[test]
fn an_incomplete_review_looks_clean_in_no_format() {
    let report = sample::incomplete();
    for format in text_formats() {
        let text = render(&report, format, &STYLE).to_lowercase();
        assert!(text.contains("incomplete") && text.contains("refused the key"), "{text}");
        assert!(!text.contains("approved") && !text.contains("nothing to fix"), "{text}");
    }
    let run = &parsed(&report, Format::Sarif)["runs"][0];
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    assert_eq!(run["results"].as_array().unwrap().len(), 1);
    let json = parsed(&report, Format::Json);
    assert_eq!((&json["error"], &json["exit_code"]), (&Value::Null, &json!(3)));
    assert_eq!(json["files"][0]["reason"], "anthropic refused the key");
}

#[test]
fn removed_lines_are_pinned_to_a_line_that_exists() {
    let place = |new: Option<&str>, line| {
        let mut report = sample::clean();
        let mut finding = sample::on_removed_lines();
        let file = FileChange::between("a.py", Some("a\nb\nc\nd\n"), new);
        finding.anchor(&file, Side::Old, LineRange::single(line));
        report.outcome.findings = vec![finding];
        parsed(&report, Format::Gitlab)[0]["location"]["lines"]["begin"].clone()
    };
    assert_eq!(place(Some("a\nd\n"), 3), 2);
    assert_eq!(place(Some("a\nb\n"), 4), 2);
    assert_eq!(place(None, 4), 1);
}

#[test]
fn ready_needs_four_fifths_done_no_critical_and_a_complete_review() {
    let ready = |mut report: Report, done: usize| {
        let mut plan = sample::full().outcome.conformance.unwrap();
        plan.tasks = vec![plan.tasks[0].clone(); 5];
        plan.tasks[done..].iter_mut().for_each(|task| task.status = TaskStatus::Partial);
        report.outcome.conformance = Some(plan);
        parsed(&report, Format::Json)["conformance"]["ready"] == true
    };
    assert!(ready(sample::clean(), 4));
    assert!(!ready(sample::clean(), 3));
    assert!(!ready(sample::full(), 5));
    assert!(!ready(sample::incomplete(), 5));
}

#[test]
fn tabs_wide_characters_and_long_lines_fit_a_narrow_terminal() {
    let long =
        |number: u8| format!("\t\tf({}{number}, 名前{})", "a, ".repeat(200), "あ".repeat(200));
    let text = format!("\tif ok {{\n{}\n\t}}\n", long(1));
    let mut finding =
        Finding { replacement: Some(long(2)), problem: "あ".repeat(60), ..sample::critical() };
    finding.anchor(
        &FileChange::between("a.go", None, Some(&text)),
        Side::New,
        LineRange::single(2),
    );
    assert_snapshot!(render_finding(&finding, &Style { width: 40, ..STYLE }));

    let mut report = sample::full();
    report.outcome.findings.push(finding);
    for width in [36, 41, 60] {
        let text = render(&report, Format::Terminal, &Style { width, verbose: true, ..STYLE });
        assert_eq!(text.lines().find(|line| line.width() > width), None);
    }
}

#[test]
fn statistics_fit_the_terminal() {
    let day = |pushes: u64, cost_usd: f64| Activity {
        reviews: pushes * 2,
        pushes,
        blocked: pushes / 4,
        waited_ms: pushes * 3_100,
        longest_wait_ms: pushes * 2_000,
        spent: Spending { cost_usd, requests: pushes * 5, unpriced_requests: 0 },
        fixed: [("quality".to_owned(), pushes / 3)].into(),
        ..Activity::default()
    };
    let mut logged = LoggedDays::default();
    let days = [("2026-01-29", day(9, 0.84)), ("2026-01-30", day(4, 0.21))];
    logged.days = days.map(|(date, activity)| (date.to_owned(), activity)).into();
    let stats =
        Stats::new(logged, &[Dismissal { finding: sample::critical(), ..Dismissal::default() }]);
    assert_snapshot!(render_stats(&stats, &Style { width: 90, ..STYLE }));
    for width in [36, 50, 72] {
        let text = render_stats(&stats, &Style { width, ..STYLE });
        assert_eq!(text.lines().find(|line| line.width() > width), None);
    }
}

#[test]
fn colour_marks_the_changed_words() {
    let text = render_finding(&sample::critical(), &Style { color: true, ..STYLE });
    assert!(text.contains("\x1b[31;1;7m(\x1b[0m") && !text.contains('~'), "{text:?}");
}

#[test]
fn masked_text_is_never_offered_as_a_replacement() {
    let masked = crate::privacy::mask_text(&format!(
        "key = 'gh{}_{}'",
        'p', "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hJ3kM6"
    ))
    .into_owned();
    assert!(applicable_replacement(&sample::critical()).is_some());
    assert_eq!(
        applicable_replacement(&Finding { replacement: Some(masked), ..sample::critical() }),
        None
    );
}

#[test]
fn an_error_is_json_too() {
    let printed = render_error(&Error::new("usage", "no such revision"));
    let error = json!({"code": "usage", "message": "no such revision", "hint": null});
    let expected = json!({"schema": 1, "exit_code": 2, "error": error});
    assert_eq!(serde_json::from_str::<Value>(&printed).unwrap(), expected);
}

#[test]
#[ignore = "needs check-jsonschema, and the official schema's path in SARIF_SCHEMA"]
fn sarif_fits_the_official_schema() {
    let schema = std::env::var("SARIF_SCHEMA").expect("SARIF_SCHEMA names the schema's file");
    let folder = tempfile::tempdir().unwrap();
    let odd = sample::filled_with("a b/é#?%[{0}]:\n\x1b");
    let files = [sample::clean(), sample::full(), sample::incomplete(), odd].into_iter().zip(0..);
    let write = |(report, number)| {
        let path = folder.path().join(format!("{number}.json"));
        std::fs::write(&path, render(&report, Format::Sarif, &STYLE)).unwrap();
        path
    };
    let mut check = std::process::Command::new("check-jsonschema");
    // One of the schema's own patterns has a stray bracket, which strict dialects refuse.
    check.args(["--regex-variant", "python"]);
    let output = check.args(["--schemafile", &schema]).args(files.map(write)).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}
