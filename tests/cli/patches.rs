//! `--patch`.

use crate::support::{Output, Repo, fake_token, json, lines, paths, places};

fn piped(repo: &Repo, patch: &[u8]) -> Output {
    repo.model.forget_requests();
    repo.call("git", &["review", "--format", "json", "--patch", "-"], patch)
}

#[test]
fn saved_forms_agree_outside_a_repository() {
    let mut repo = Repo::new();
    repo.add_bug(json!({}));
    let diff = repo.git(&["diff", "main"]);
    let wide = format!("\u{feff}{}", diff.replace('\n', "\r\n"));
    let forms = [
        wide.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        repo.git(&["diff", "--color=always", "main"]).into_bytes(),
        repo.git(&["format-patch", "--stdout", "main"]).into_bytes(),
        repo.call("diff", &["-u", "/dev/null", "stats.py"], b"").stdout.into_bytes(),
    ];
    repo.dir = repo.root.join("home");
    for patch in forms {
        let report = piped(&repo, &patch).exits(1).json();
        assert_eq!(places(&report), ["stats.py:3"]);
        assert_eq!(report["scope"]["kind"], "patch");
    }
}

#[test]
fn in_a_repository_reviewers_get_context_and_the_messages() {
    let repo = Repo::new();
    let money = "def to_cents(amount):\n    return amount * 100  # CALLEE_BODY\n";
    repo.given(&[("money.py", money), ("pay.py", "def pay(n):\n    return n\n")]);
    repo.commit(&[("pay.py", "def pay(n):\n    return to_cents(n)\n")]);
    repo.git(&["commit", "--amend", "-qm", "Charge in cents"]);
    repo.write("../fix.patch", repo.git(&["format-patch", "--stdout", "main"]));
    repo.git(&["switch", "-q", "main"]);
    assert_eq!(paths(&repo.review(&["--patch", "../fix.patch"], 0), "reviewed"), ["pay.py"]);
    let sent = repo.model.sent();
    assert!(sent.contains("CALLEE_BODY") && sent.contains("Charge in cents"));
    assert_eq!(repo.git(&["status", "--short"]), "");
}

#[test]
fn hunks_alone_are_checked_and_masked() {
    let mut repo = Repo::new();
    let old = lines(20, "value");
    repo.given(&[("a.py", &old)]);
    repo.commit(&[("a.py", &old.replace("= 12", &format!("= '{}'", fake_token(1))))]);
    let diff = repo.git(&["diff", "main"]);
    repo.dir = repo.root.join("home");
    assert_eq!(places(&piped(&repo, diff.as_bytes()).exits(1).json()), ["a.py:13"]);
    assert!(repo.model.sent().contains("value_11") && !repo.model.sent().contains(&fake_token(1)));
}

#[test]
fn in_ci_an_applied_patch_cannot_edit_its_own_settings() {
    let mut repo = Repo::new();
    repo.write(".git-review.toml", "fail_on = 'never'\n");
    repo.add_bug(json!({}));
    let diff = repo.git(&["diff", "main"]);
    piped(&repo, diff.as_bytes()).exits(0);
    repo.set_var("CI", "true");
    piped(&repo, diff.as_bytes()).exits(1);
}

#[test]
fn what_is_not_a_whole_patch_is_refused() {
    let repo = Repo::new();
    repo.add_bug(json!({}));
    repo.write("cut.patch", repo.git(&["diff", "main"]).rsplit_once('\n').unwrap().0);
    assert!(repo.refused(&["--patch", "cut.patch"]).contains("cut.patch, line 8"));
    assert!(repo.refused(&["--patch", "absent.patch"]).contains("absent.patch"));
    assert_eq!(piped(&repo, b"Dear team,\n").exits(2).json()["error"]["code"], "bad_patch");
    assert_eq!(piped(&repo, b"").exits(0).json()["decision"], "approved");
}
