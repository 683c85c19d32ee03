//! `--plan`, `--epic` and `--full`.

use crate::support::*;

const PLAN: &str =
    "# Statistics\n### Task 1: Mean\n- [ ] PLAN_STEP\n### Task 2: Median\n* [X] Sort first\n";
const STORY: &str = "---\ntitle: Mean\nstatus: open\nprojects: [\"[[Basic Stats]]\"]\nsession: \"[[Monday]]\"\n---\nSTORY_TEXT\n";

/// Has `conformance` give these statuses to the tasks, in order.
fn judge(repo: &Repo, statuses: &[&str]) {
    let task = |(number, status)| json!({"task": number, "status": status, "evidence": "Seen."});
    let tasks: Vec<Value> = (1..).zip(statuses).map(task).collect();
    repo.model.replies(move |request| {
        let is_conformance = request.text.contains("The tasks to judge");
        is_conformance.then(|| Reply::Fields(json!({"tasks": tasks})))
    });
}

fn with_vault(notes: &[(&str, &str)]) -> Repo {
    let repo = Repo::new();
    let vault = repo.root.join("vault");
    for (path, text) in notes {
        repo.write(vault.join(path), text);
    }
    repo.git(&["config", "review.tasknotesPath", vault.to_str().unwrap()]);
    repo.commit(&[("stats.py", STATS)]);
    repo
}

#[test]
fn each_task_is_judged_and_updates_are_only_printed() {
    let repo = Repo::new();
    repo.given(&[
        ("docs/2026-01-05-stats.md", "- [ ] OLD_STEP\n"),
        ("docs/2026-03-24-stats.md", PLAN),
        ("docs/2026-03-24-stats-design.md", "DESIGN_TEXT\n"),
    ]);
    repo.commit(&[("stats.py", STATS)]);
    judge(&repo, &["done", "missing"]);
    let report = repo.review(&["--plan", "stats"], 0);
    assert_eq!(ran(&report), ["conformance", "quality"].into());
    let holding = |text| repo.model.prompts("review").iter().filter(|p| p.contains(text)).count();
    assert_eq!(["PLAN_STEP", "DESIGN_TEXT", "OLD_STEP"].map(holding), [1, 1, 0]);
    let conformance = &report["conformance"];
    assert_eq!(
        (&conformance["tasks"][1]["status"], &conformance["ready"]),
        (&json!("missing"), &json!(false))
    );
    let shown = repo.run(&["--plan", "stats"]).exits(0).stdout;
    assert!(shown.contains("Not ready: 1 of 2") && shown.contains("mark as done"), "{shown}");
    assert_eq!(repo.read("docs/2026-03-24-stats.md"), PLAN);
}

#[test]
fn four_tasks_of_five_are_ready_unless_there_is_a_critical() {
    let repo = Repo::new();
    repo.given(&[("plans/stats.md", "1. A\n2. B\n3. C\n4. D\n5. E\n")]);
    repo.commit(&[("stats.py", STATS)]);
    judge(&repo, &["done", "done", "partial", "done", "done"]);
    let report = repo.review(&["--plan", "stats"], 0);
    assert_eq!(report["conformance"]["ready"], true);
    assert!(notices(&report).contains(&"plan_without_design"));
    repo.model.flags("stats.py", BUG, json!({}));
    assert_eq!(repo.review(&["--plan", "stats", "--no-cache"], 1)["conformance"]["ready"], false);
}

#[test]
fn a_plan_that_git_ignores_is_found() {
    let repo = Repo::new();
    repo.given(&[(".gitignore", "plans/\n")]);
    repo.commit(&[("stats.py", STATS)]);
    repo.write("docs/plans/stats.md", PLAN);
    repo.review(&["--plan", "stats"], 0);
    assert!(repo.model.sent().contains("PLAN_STEP"));
}

#[test]
fn a_missing_or_tied_plan_is_refused_and_the_hint_works() {
    let repo = Repo::new();
    repo.given(&[("docs/stats.md", PLAN), ("plans/stats-v2.md", PLAN)]);
    repo.commit(&[("stats.py", STATS)]);
    assert!(repo.refused(&["--plan", "export"]).contains("*export*.md"));
    let message = repo.refused(&["--plan", "stats"]);
    assert!(message.contains("docs/stats.md, plans/stats-v2.md"), "{message}");
    assert!(message.contains("`git review --plan docs/stats.md`"), "{message}");
    repo.review(&["--plan", "docs/stats.md"], 0);
}

#[test]
fn an_epic_is_sent_with_its_stories_and_logs_masked() {
    let token = fake_token(3);
    let repo = with_vault(&[
        ("Tasks/Epic/Basic Stats.md", "EPIC_TEXT\n"),
        ("Tasks/Story/mean.md", STORY),
        ("Tasks/Story/other.md", "---\nprojects: [\"[[Billing]]\"]\n---\nOTHER_TEXT\n"),
        ("Logs/Monday.md", &format!("LOG_TEXT {token}\n")),
    ]);
    judge(&repo, &["done"]);
    assert_eq!(repo.review(&["--epic", "basic-stats"], 0)["conformance"]["ready"], true);
    let sent = repo.model.sent();
    let texts = ["EPIC_TEXT", "STORY_TEXT", "LOG_TEXT", "OTHER_TEXT", &token];
    assert_eq!(texts.map(|text| sent.contains(text)), [true, true, true, false, false]);
    assert!(repo.refused(&["--epic", "billing"]).contains("the epics are Basic Stats"));
}

#[test]
fn full_finds_the_epic_by_the_branch_or_lists_those_in_progress() {
    let active = "---\nstatus: in-progress\n---\n";
    let repo = with_vault(&[
        ("Tasks/Epic/Basic Stats.md", active),
        ("Tasks/Epic/Billing.md", active),
        ("Tasks/mean.md", STORY),
    ]);
    assert!(repo.refused(&["--full"]).contains("Basic Stats, Billing"));
    repo.git(&["switch", "-qc", "feature/basic-stats"]);
    let report = repo.review(&["--full"], 0);
    assert!(ran(&report).is_superset(&["conformance", "logic", "security"].into()));
    assert_eq!(report["conformance"]["title"], "Basic Stats");
}

#[test]
fn with_no_epics_full_is_thorough_and_epic_is_refused() {
    let repo = Repo::new();
    repo.commit(&[("stats.py", STATS)]);
    let report = repo.review(&["--full"], 0);
    assert!(notices(&report).contains(&"no_epic") && ran(&report).contains("logic"));
    assert_eq!(report["conformance"], Value::Null);
    assert!(repo.refused(&["--epic", "stats"]).contains("tasknotes_path"));
}
