//! What reviewers get to see besides the diff, and what they can look up.

use serde_json::{Value, json};

use crate::support::{Reply, Repo, fake_token};

const MONEY: &str = "def to_cents(amount):\n    return amount * 100  # CALLEE_BODY\n";
const PAY: &str = "from money import to_cents\n\ndef pay(n):\n    return to_cents(n)\n";

fn always_asks(repo: &Repo, lookups: Value) {
    repo.model.replies(move |request| {
        (request.kind == "review").then(|| Reply::Fields(json!({"lookups": lookups})))
    });
}

#[test]
fn related_code_comes_masked_from_the_reviewed_revision() {
    let repo = Repo::new();
    let token = fake_token(1);
    let money = format!("{MONEY}    sign('{token}')\n");
    repo.given(&[("money.py", &money), ("art.py", "def paint():\n    return 'UNRELATED'\n")]);
    repo.commit(&[("pay.py", PAY)]);
    repo.write("money.py", MONEY.replace("CALLEE_BODY", "UNCOMMITTED"));
    repo.review(&[], 0);
    let sent = repo.model.sent();
    assert!(sent.contains("definition of `to_cents`") && sent.contains("CALLEE_BODY"));
    assert!(["UNRELATED", "UNCOMMITTED", &token].iter().all(|text| !sent.contains(text)));
}

#[test]
fn a_cached_review_lasts_as_long_as_its_context_reads_the_same() {
    let repo = Repo::new();
    repo.given(&[("money.py", MONEY)]);
    repo.commit(&[("pay.py", PAY)]);
    repo.review(&["pay.py"], 0);
    let is_resent_after = |money: String| {
        repo.model.forget_requests();
        repo.commit(&[("money.py", &money)]);
        repo.review(&["pay.py"], 0);
        !repo.model.requests().is_empty()
    };
    assert!(!is_resent_after(format!("import os\n\n{MONEY}")));
    assert!(is_resent_after(MONEY.replace("100", "1000")));
}

#[test]
fn lookups_never_leave_the_masked_snapshot() {
    let repo = Repo::new();
    let token = fake_token(2);
    let outside = repo.root.join("outside.txt");
    std::fs::write(&outside, "CANARY").unwrap();
    std::os::unix::fs::symlink(&outside, repo.dir.join("link.txt")).unwrap();
    repo.given(&[
        ("notes.txt", &format!("NOTED {token}\n")),
        (".env", "WORD=CANARY\n"),
        (".gitignore", "local.txt\n"),
    ]);
    repo.write("local.txt", "WORD=CANARY\n");
    repo.write("a.py", "a = 1\n");
    let paths = ["notes.txt", ".env", "local.txt", "link.txt", "../outside.txt", "note.txt"];
    let mut lookups = paths.map(|path| json!({"kind": "read", "path": path})).to_vec();
    lookups.extend(["WORD=", &token[..12]].map(|query| json!({"kind": "search", "query": query})));
    always_asks(&repo, lookups.into());
    repo.run(&["--uncommitted"]);
    let sent = repo.model.sent();
    for reply in ["NOTED", "holds secrets", "outside the repository", "Similar: notes.txt"] {
        assert!(sent.contains(reply), "{reply}");
    }
    assert_eq!(repo.model.prompts("review").last().unwrap().matches("No matches.").count(), 2);
    assert!(!sent.contains("CANARY") && !sent.contains(&token));
}

#[test]
fn awkward_files_are_reviewed_all_the_same() {
    let repo = Repo::new();
    let nested = "(".repeat(20_000);
    let files = |mark: &str| {
        [
            ("deep.py", format!("x = {nested}\n")),
            ("broken.rs", "fn a( {{\n".to_owned()),
            ("a.xyz", "?\n".to_owned()),
        ]
        .map(|(path, text)| (path, format!("{text}\n\n\n\nlast_call({mark})\n")))
    };
    let [before, after] = [files("1"), files("2")];
    repo.given(&before.each_ref().map(|(path, text)| (*path, text.as_str())));
    repo.commit(&after.each_ref().map(|(path, text)| (*path, text.as_str())));
    assert_eq!(repo.review(&[], 0)["decision"], "approved");
}

#[test]
fn a_renamed_function_that_is_still_called_is_a_warning_without_a_model() {
    let repo = Repo::new();
    repo.given(&[("money.py", MONEY), ("pay.py", PAY)]);
    repo.commit(&[("money.py", &MONEY.replace("to_cents", "to_pence"))]);
    let finding = &repo.review(&["--no-model"], 0)["findings"][0];
    assert_eq!([&finding["severity"], &finding["side"]], ["warning", "old"]);
    assert!(finding["problem"].as_str().unwrap().contains("pay.py:4"));

    repo.commit(&[("pay.py", &PAY.replace("to_cents", "to_pence"))]);
    assert_eq!(repo.review(&["--no-model"], 0)["findings"], json!([]));
}
