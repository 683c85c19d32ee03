//! Rules: how they are added and listed, and what each verdict does to a review.

use crate::memory::only_finding;
use crate::support::*;

const TEAM_FILE: &str = ".git-review/rules.md";

fn add(repo: &Repo, title: &str, more: &[&str]) -> Output {
    repo.run(&[&["rules", "add", title, "--yes", "--verdict"], more].concat())
}

fn listed(repo: &Repo) -> String {
    repo.run(&["rules", "list"]).exits(0).stdout
}

#[test]
fn nothing_is_written_until_the_exact_text_is_confirmed() {
    let repo = Repo::new();
    let args =
        ["rules", "add", "No sleeping", "--verdict", "forbidden", "--scope", "*.py", "--shared"];
    let shown = repo.run(&args).exits(2);
    assert!(shown.stderr.contains("--yes") && listed(&repo).contains("no rules"));
    repo.run(&[&args[..], &["--yes"]].concat()).exits(0);
    assert!(
        shown.stdout.contains("### No sleeping\n- Verdict: forbidden\n- Scope: `*.py`\n- Added: ")
    );
    assert!(repo.read(TEAM_FILE).contains(shown.stdout.trim().split("Added").next().unwrap()));

    let again = repo.run(&[&args[..], &["--yes"]].concat()).exits(0);
    assert!(again.stdout.contains("has this rule already"));
    assert!(repo.refused(&["rules", "add"]).contains("--verdict"));
    assert!(add(&repo, " ", &["accepted"]).exits(2).stderr.contains("title"));
    assert!(add(&repo, "A", &["accepted", "--scope", "a["]).exits(2).stderr.contains("not a glob"));
}

#[test]
fn personal_rules_follow_the_repository_and_no_other() {
    let mut repo = Repo::new();
    add(&repo, "Mine", &["accepted"]).exits(0);
    assert!(listed(&repo).contains("home/.local/share/git-review/"));
    assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), "");
    repo.git(&["worktree", "add", "-q", "../twin"]);
    repo.git(&["clone", "-q", ".", "../elsewhere/repo"]);
    for (folder, has_it) in [("twin", true), ("elsewhere/repo", false)] {
        repo.dir = repo.root.join(folder);
        assert_eq!(listed(&repo).contains("### Mine"), has_it, "{folder}");
    }
    repo.dir = repo.root.join("moved");
    std::fs::rename(repo.root.join("repo"), &repo.dir).unwrap();
    assert!(listed(&repo).contains("### Mine"));
}

#[test]
fn an_accepted_rule_drops_what_a_validator_matches_with_it_within_its_scope() {
    let repo = Repo::new();
    repo.add_bug(json!({}));
    repo.review(&[], 1);
    repo.model.judges(json!({"accepted": true}));
    for scope in ["web/", "category: docs"] {
        add(&repo, "Out of scope", &["accepted", "--scope", scope]).exits(0);
        assert_eq!(repo.review(&["--no-cache"], 1)["filtered"]["accepted"], 0, "{scope}");
        // A validator shares the reviewers' prompt, which has every rule that covers the file.
        let is_shown = repo.model.prompts("verdict")[0].contains("Out of scope");
        assert_eq!(is_shown, scope != "web/", "{scope}");
    }
    add(&repo, "Sample means", &["accepted", "--scope", "*.py, category: correctness"]).exits(0);
    let report = repo.review(&[], 0);
    assert_eq!((&report["findings"], &report["filtered"]["accepted"]), (&json!([]), &json!(1)));
    assert!(repo.model.prompts("verdict")[0].contains("Sample means"));
}

#[test]
fn expected_and_forbidden_rules_bring_compliance_which_must_quote_them() {
    for verdict in ["expected", "forbidden"] {
        let mut repo = Repo::new();
        repo.commit(&[("stats.py", STATS)]);
        add(&repo, "Only in the web code", &[verdict, "--scope", "web/"]).exits(0);
        assert!(!ran(&repo.review(&[], 0)).contains("compliance"));
        assert!(!repo.model.sent().contains("Only in the web code"));

        add(&repo, "Bare division", &[verdict, "--scope", "*.py"]).exits(0);
        let broken = json!({"category": "convention", "rule": "Bare division"});
        repo.model.flags_when("Bare division", "stats.py", BUG, broken);
        let report = repo.review(&[], 1);
        assert!(ran(&report).contains("compliance"));
        assert_eq!(only_finding(&report)["rule"], "Bare division");
        assert!(!repo.model.sent().contains(repo.root.to_str().unwrap()));

        repo.set_var("GIT_REVIEW_RULES_ENABLED", "false");
        assert!(!ran(&repo.review(&["--fail-on", "never"], 0)).contains("compliance"));
    }
}

#[test]
fn a_file_as_people_type_it_is_read_and_added_to() {
    let repo = Repo::new();
    let clean = include_str!("../fixtures/rules-v1.md");
    repo.write(TEAM_FILE, clean);
    let wanted = listed(&repo);
    let typed = clean.replace("- Verdict: f", "- verdict: F").replace("- Scope:", "* **SCOPE:**");
    let typed = format!("\u{feff}{}", typed.trim_end().replace('\n', "\r\n"));
    repo.write(TEAM_FILE, &typed);
    assert_eq!(listed(&repo), wanted);
    add(&repo, "One more", &["expected", "--shared"]).exits(0);
    assert!(repo.read(TEAM_FILE).starts_with(&format!("{typed}\r\n\r\n### One more\r\n")));
}

#[test]
fn a_damaged_file_is_named_and_left_alone() {
    let repo = Repo::new();
    let text = "### A rule\n- Verdict: maybe\n";
    repo.commit(&[(TEAM_FILE, text)]);
    for output in [repo.run(&["rules"]), add(&repo, "B", &["accepted", "--shared"]), repo.run(&[])]
    {
        assert!(output.stderr.contains(".git-review/rules.md:2: `maybe` is not"), "{output:?}");
    }
    assert_eq!(repo.read(TEAM_FILE), text);
}

#[test]
fn secrets_and_escapes_in_a_rule_go_nowhere() {
    let repo = Repo::new();
    let token = fake_token(3);
    repo.write(TEAM_FILE, format!("### Red \u{1b}[31m {token}\n- Verdict: forbidden\n"));
    let added = add(&repo, "Keys", &["expected", "--rationale", &token]).exits(0);
    repo.write("stats.py", STATS);
    repo.review(&["--uncommitted", "stats.py"], 0);
    assert!(repo.model.sent().contains("### Keys"));
    for text in [repo.model.sent(), added.stdout, listed(&repo)] {
        assert!(!text.contains(&token));
    }
    assert!(!listed(&repo).contains('\u{1b}'));
}

#[test]
fn a_rules_folder_in_the_repository_is_ignored_and_a_tracked_file_is_not_written_unasked() {
    let mut repo = Repo::new();
    repo.set_var("GIT_REVIEW_RULES_DIR", "my [rules]");
    add(&repo, "Mine", &["accepted"]).exits(0);
    let text = repo.read("my [rules]/rules.md");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");

    repo.git(&["add", "-f", "."]);
    assert!(add(&repo, "More", &["accepted"]).exits(2).stderr.contains("git tracks"));
    assert_eq!(repo.read("my [rules]/rules.md"), text);
}

#[test]
fn ignoring_personal_rules_hides_nothing_else() {
    let mut repo = Repo::new();
    repo.write("docs/new.md", "New.\n");
    repo.set_var("GIT_REVIEW_RULES_DIR", "docs");
    add(&repo, "Mine", &["accepted"]).exits(0);
    assert_eq!(repo.git(&["status", "--porcelain", "-uall"]), "?? docs/new.md");
}

const PRIVATE: &str = "### Unspeakable\n- Verdict: forbidden\n";

fn link(repo: &Repo, name: &str, target: &str) {
    let path = repo.dir.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(target, path).unwrap();
}

#[test]
fn a_repositorys_link_leads_personal_files_nowhere_else() {
    let mut repo = Repo::new();
    repo.write("../home/mine/other.md", PRIVATE);
    link(&repo, "r/rules.md", "../../home/mine/other.md");
    link(&repo, "notes", "../home/mine");
    repo.commit(&[(".git-review.toml", "rules_dir = 'r'\nsave_notes = 'always'\n")]);
    repo.set_var("GIT_REVIEW_SAVE_DIR", "notes");
    assert!(repo.run(&[]).exits(0).stderr.contains("notes is a link"));
    assert!(!repo.model.sent().contains("Unspeakable"));
    assert!(add(&repo, "New", &["forbidden"]).exits(2).stderr.contains("r/rules.md is a link"));
    assert_eq!(repo.read("../home/mine/other.md"), PRIVATE);
    assert_eq!(repo.root.join("home/mine").read_dir().unwrap().count(), 1);
}

#[test]
fn no_file_of_the_team_can_be_a_link_to_a_secret_file() {
    let repo = Repo::new();
    link(&repo, ".git-review.toml", ".env");
    link(&repo, ".git-review/dismissed.toml", "../.env");
    link(&repo, TEAM_FILE, "../.env.local");
    repo.given(&[(".gitignore", ".env*\n")]);
    repo.write(".env", "Unspeakable = 1\n");
    repo.write(".env.local", PRIVATE);
    repo.commit(&[("a.py", "a = 1\n")]);
    let said = repo.run(&[]).exits(0).both() + &repo.model.sent() + &listed(&repo);
    assert!(!said.contains("Unspeakable"), "{said}");
    assert!(add(&repo, "New", &["forbidden", "--shared"]).exits(2).stderr.contains("secrets"));
    assert_eq!(repo.read(".env.local"), PRIVATE);
}

#[test]
fn remove_cuts_one_rule_and_leaves_the_rest_of_the_file() {
    const FILE: &str = ".git-review/rules.md";
    let repo = Repo::new();
    let top = "\u{feff}# Rules\r\n\r\n<!-- Ours -->\r\n\r\n";
    let rule = |title: &str| format!("### {title}\r\n* **Verdict**: forbidden\r\n");
    let [sleep, print, debug] = ["No sleeping", "No printing", "No debugging"].map(rule);
    repo.write(FILE, format!("{top}{sleep}\r\n{print}\r\n{debug}"));
    assert!(repo.refused(&["rules", "remove", "No "]).contains("\"No printing\""));
    assert!(repo.refused(&["rules", "remove", "eating"]).contains("`git review rules`"));
    assert!(repo.refused(&["rules", "remove", "printing"]).contains("--yes"));

    assert!(repo.run(&["rules", "remove", "no PRINTING"]).exits(0).stdout.contains("forbidden"));
    assert_eq!(repo.read(FILE), format!("{top}{sleep}\r\n{debug}"));
    repo.run(&["rules", "remove", "debug", "--yes"]).exits(0);
    assert_eq!(repo.read(FILE), format!("{top}{sleep}"));
    repo.run(&["rules", "remove", "No sleeping"]).exits(0);
    assert!(!repo.run(&["rules"]).exits(0).stderr.contains("no rule,"));
}

#[test]
fn a_file_with_text_and_no_rule_gets_a_notice() {
    let repo = Repo::new();
    repo.given(&[(".git-review/rules.md", "# Rules\n\n- No sleeping in tests\n")]);
    repo.commit(&[("a.py", "a = 1\n")]);
    assert!(repo.run(&["rules"]).exits(0).stderr.contains("has text but no rule"));
    assert!(crate::support::notices(&repo.review(&[], 0)).contains(&"no_rules"));
}
