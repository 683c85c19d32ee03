//! `walk` and its notes, in a real pseudo-terminal.

use std::fs;

use rexpect::process::WaitStatus;
use rexpect::session::{PtySession, spawn_command};

use crate::memory::two_findings;
use crate::support::*;

const AT_FINDING: &str = "[q]uit, [?]";
const AT_LIST: &str = "Open [";
const SAVE: &str = "Save notes of this walk?";

struct Terminal(PtySession);

impl Terminal {
    fn run(repo: &Repo, args: &[&str]) -> Self {
        repo.model.forget_requests();
        let mut command = repo.command("git-review");
        command.args(args).env("NO_COLOR", "1");
        Self(spawn_command(command, Some(120_000)).unwrap())
    }

    /// Waits for a question and answers it. Gives what was shown before it.
    #[track_caller]
    fn answer(&mut self, question: &str, answer: &str) -> String {
        let shown = self.0.exp_string(question).unwrap();
        self.0.send_line(answer).unwrap();
        shown
    }

    #[track_caller]
    fn ends(mut self, code: i32) -> String {
        let shown = self.0.exp_eof().unwrap();
        let status = self.0.process().wait().unwrap();
        assert!(matches!(status, WaitStatus::Exited(_, it) if it == code), "{status:?}: {shown}");
        shown
    }
}

#[track_caller]
fn assert_shows(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

/// A reviewed branch with a critical, a warning and a hunch, whose model tells its tasks apart.
fn reviewed() -> Repo {
    let mut repo = two_findings(1);
    repo.set_var("GIT_REVIEW_DRAFT_COMMENTS", "true");
    repo.set_var("GIT_REVIEW_SAVE_DIR", &repo.root.join("notes").display().to_string());
    repo.model.flags(
        "part0.py",
        "part0_30 = 30",
        json!({"severity": "warning", "confidence": 60, "title": "Doubtful"}),
    );
    repo.model.replies(|request| {
        let unsure = request.kind == "verdict" && request.text.contains("Doubtful");
        unsure.then(|| Reply::Fields(json!({"verdict": "unsure", "confidence": 50})))
    });
    repo.review(&[], 1);
    repo.model.replies(|request| {
        let answers = [
            ("Answer the engineer", "One item makes it zero.\u{1b}[2J"),
            ("Write it again", "Shorter words, see https://wiki.example/mean."),
            ("tone is blunt", "Blunt words."),
            ("tone is warm", "Warm words."),
        ];
        let answer = answers.iter().find(|(task, _)| request.text.contains(task))?;
        Some(Reply::Fields(json!({"summary": answer.1})))
    });
    repo
}

fn notes(repo: &Repo) -> Vec<String> {
    let files = fs::read_dir(repo.root.join("notes")).into_iter().flatten();
    files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}

#[test]
fn list_select_ask_redraft_and_save() {
    let mut repo = reviewed();
    repo.set_var("GIT_REVIEW_COMMENT_STYLE", "No exclamation marks");
    for is_repeat in [false, true] {
        let mut walk = Terminal::run(&repo, &["walk"]);
        let list = walk.answer(AT_LIST, "7");
        assert_shows(&list, &["1  critical[correctness] stats.py:3", "3  warning", "31, hunch"]);
        assert_shows(&walk.answer(AT_LIST, "1,3"), &["There is no 7"]);
        let first = walk.answer(AT_FINDING, "w Can it be empty?");
        assert_shows(&first, &[BUG, "Checked.", "Certain", "Warm words."]);
        let why = walk.answer(AT_FINDING, "r blunt");
        assert!(why.contains("One item makes it zero.") && !why.contains('\u{1b}'), "{why}");
        assert_shows(&walk.answer(AT_FINDING, "r shorter please"), &["Blunt words."]);
        assert_shows(&walk.answer(AT_FINDING, ""), &["Shorter words"]);
        assert_shows(&walk.answer(AT_FINDING, "p"), &["Finding 3 (2 of 2)", "A hunch"]);
        assert_shows(&walk.answer(AT_FINDING, "l"), &["Shorter words"]);
        assert_shows(&walk.answer(AT_LIST, ""), &["stats.py:3, seen"]);
        walk.answer(SAVE, "y");
        walk.ends(0);
        if is_repeat {
            assert_eq!(repo.model.requests().len(), 0);
        } else {
            let sent = repo.model.sent();
            assert_shows(
                &sent,
                &["Can it be empty?", "1 def mean", "shorter please", "No exclamation"],
            );
            assert_eq!(repo.model.prompts("summary").len(), 5);
        }
    }
    let note = &notes(&repo)[0];
    assert_shows(note, &["- Base: ", "2. Seven is unlucky", BUG, "Shorter words, see [URL]."]);
    assert!(!note.contains("Warm words.") && !note.contains("### Seven"), "{note}");
}

#[test]
fn dismiss_and_make_a_rule() {
    let repo = reviewed();
    let mut walk = Terminal::run(&repo, &["walk", "no", "hunches"]);
    walk.answer(AT_FINDING, "d");
    walk.answer("Reason", "Sample mean");
    walk.answer(AT_FINDING, "n");
    walk.answer(AT_FINDING, "d By mistake");
    walk.answer(AT_FINDING, "u");
    for confirmation in ["", "y"] {
        walk.answer(AT_FINDING, "m");
        walk.answer("Verdict [accepted]", "");
        walk.answer("[Seven is unlucky]", "");
        walk.answer("Scope", "category: luck");
        assert_shows(&walk.answer("Scope", "*.py"), &["not a category"]);
        walk.answer("Why", "We are not superstitious");
        walk.answer("whole team?", "y");
        walk.0
            .exp_string("### Seven is unlucky\r\n- Verdict: accepted\r\n- Scope: `*.py`")
            .unwrap();
        assert!(!repo.dir.join(".git-review").exists());
        walk.answer("Add this to", confirmation);
    }
    walk.answer(AT_FINDING, "q");
    walk.answer(SAVE, "y");
    walk.ends(0);
    assert_shows(&repo.read(".git-review/rules.md"), &["We are not superstitious"]);
    assert_shows(&notes(&repo)[0], &["stats.py:3, dismissed", "## Rules added"]);
    repo.model.replies(|_| None);
    assert_eq!(repo.review(&[], 0)["filtered"]["dismissed"], 1);
}

#[test]
fn with_no_model_or_a_failing_one_it_still_drafts_in_three_tones() {
    let mut repo = reviewed();
    repo.model.replies(|_| Some(Reply::Http { status: 401, body: json!({}), retry_after: None }));
    for provider in ["openai-compatible", "none"] {
        repo.set_var("GIT_REVIEW_PROVIDER", provider);
        let mut walk = Terminal::run(&repo, &["walk", "critical"]);
        assert_shows(&walk.answer(AT_FINDING, "r instructive"), &["Could you take another look"]);
        assert_shows(&walk.answer(AT_FINDING, "r blunt"), &["Why it matters: This goes wrong"]);
        assert_shows(&walk.answer(AT_FINDING, "w"), &["Divides by one too few. Correct it."]);
        assert_shows(&walk.answer(AT_FINDING, "r funnier"), &["Checked."]);
        assert_shows(&walk.answer(AT_FINDING, "?"), &["only the tone can change"]);
        walk.0.exp_string("the previous finding").unwrap();
        walk.0.send_control('d').unwrap();
        walk.answer(SAVE, "");
        walk.ends(0);
        assert!(repo.model.requests().len() <= 1 && notes(&repo).is_empty());
    }
}

#[test]
fn ctrl_c_ends_it_after_a_request_too() {
    let repo = reviewed();
    let mut walk = Terminal::run(&repo, &["walk", "1"]);
    walk.0.exp_string(AT_FINDING).unwrap();
    walk.0.send_control('c').unwrap();
    walk.ends(130);
}

#[test]
fn without_a_terminal_it_prints_and_never_asks() {
    let mut repo = reviewed();
    assert_shows(
        &repo.run(&["walk"]).exits(0).both(),
        &["Seven is unlucky", "git review walk all"],
    );
    assert_eq!(repo.run(&["walk", "1-2"]).exits(0).stdout.matches("Warm words.").count(), 2);
    assert!(repo.refused(&["walk", "9"]).contains("There is no 9"));
    repo.set_var("GIT_REVIEW_DRAFT_COMMENTS", "false");
    assert!(!repo.run(&["walk", "all"]).exits(0).stdout.contains("Draft"));
    assert!(repo.model.requests().is_empty() && notes(&repo).is_empty());
}

#[test]
fn ones_own_branch_gets_a_draft_only_when_asked_and_in_the_chosen_language() {
    let mut repo = reviewed();
    repo.unset_var("GIT_REVIEW_DRAFT_COMMENTS");
    repo.set_var("GIT_REVIEW_LANGUAGE", "Portuguese");
    let mut walk = Terminal::run(&repo, &["walk", "1"]);
    assert!(!walk.0.exp_string(AT_FINDING).unwrap().contains("Draft"));
    assert!(repo.model.requests().is_empty());
    walk.0.send_line("r").unwrap();
    assert_shows(&walk.answer(AT_FINDING, "q"), &["Warm words."]);
    walk.answer(SAVE, "");
    walk.ends(0);
    assert_shows(&repo.model.sent(), &["Portuguese"]);

    repo.git(&["switch", "-q", "main"]);
    assert_shows(&repo.run(&["walk", "2"]).exits(0).stdout, &["Warm words."]);
}

#[test]
fn a_finding_of_a_built_in_check_is_never_sent() {
    let repo = Repo::new();
    repo.commit(&[(".env", &format!("KEY={}\n", fake_token(1)))]);
    repo.review(&[], 1);
    assert_shows(
        &repo.run(&["walk", "all", "--draft"]).exits(0).stdout,
        &["built-in check", "Draft comment"],
    );
    assert_eq!(repo.model.requests().len(), 0);
}

#[test]
fn rules_add_asks_for_what_is_missing() {
    let repo = Repo::new();
    let mut add = Terminal::run(&repo, &["rules", "add", "No sleeping"]);
    add.answer("Verdict", "f");
    add.answer("Scope", "");
    add.answer("Why", "");
    add.answer("whole team?", "");
    add.answer("Add this to", "yes");
    add.ends(0);
    assert_shows(&repo.run(&["rules"]).stdout, &["### No sleeping\n- Verdict: forbidden\n- Added"]);
}

#[test]
fn always_saves_a_note_of_each_new_review_and_keeps_it_from_git() {
    let mut repo = two_findings(1);
    repo.set_var("GIT_REVIEW_SAVE_NOTES", "always");
    repo.set_var("GIT_REVIEW_SAVE_DIR", "reviews");
    repo.run(&["--dry-run"]).exits(0);
    assert!(!repo.dir.join("reviews").exists());
    repo.review(&["--focus", "see https://wiki.example/a"], 1);
    repo.set_var("GIT_REVIEW_INCLUDE_DIFF_SNIPPETS", "false");
    repo.set_var("GIT_REVIEW_REDACT_SECRETS", "false");
    repo.run(&["walk", "all", "--draft"]).exits(0);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");

    let files = fs::read_dir(repo.dir.join("reviews")).unwrap();
    let mut files: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    files.sort_by_key(|path| path.as_os_str().len());
    assert!(files.len() == 2 && files[0].to_str().unwrap().ends_with("-topic.md"), "{files:?}");
    assert_shows(&repo.read(&files[0]), &["- Focus: see [URL]", "1. Divides by one too few"]);
    assert_shows(&repo.read(&files[1]), &["https://wiki.example/a", "Draft comment"]);
    assert!(!repo.read(&files[1]).contains(BUG));
}
