//! Credentials are looked for in what really leaves, for the place where it really goes.

use crate::push::{commit_secret, gated, push_origin};
use crate::support::{fake_token, lines};

#[test]
fn a_replaced_commit_or_file_is_read_as_it_is_pushed() {
    for object in ["HEAD", "HEAD:a.py"] {
        let repo = gated();
        repo.commit(&[("a.py", "a = 1\n")]);
        let harmless = repo.git(&["rev-parse", object]);
        repo.git(&["reset", "-q", "--hard", "main"]);
        commit_secret(&repo, "a.py", 1);
        repo.git(&["replace", object, &harmless]);
        assert!(push_origin(&repo, &["topic"], 1).contains("a.py:1"), "{object}");
    }
}

#[test]
fn a_graft_hides_no_commit() {
    let repo = gated();
    commit_secret(&repo, "a.py", 1);
    repo.commit(&[("a.py", "a = 1\n")]);
    repo.git(&["replace", "--graft", "HEAD", "main"]);
    assert!(push_origin(&repo, &["topic"], 1).contains("a.py:1"));
}

#[test]
fn what_one_url_of_a_remote_has_is_searched_on_its_way_to_another() {
    for flags in [&["--add"][..], &["--push"], &[]] {
        let repo = gated();
        commit_secret(&repo, "a.py", 1);
        push_origin(&repo, &["--no-verify", "topic"], 0);
        repo.git(&["init", "-q", "--bare", "../public.git"]);
        repo.git(&[&["remote", "set-url"], flags, &["origin", "../public.git"]].concat());
        assert!(push_origin(&repo, &["topic"], 1).contains("a.py:1"), "{flags:?}");
        assert_eq!(repo.git(&["ls-remote", "../public.git"]), "");
    }
}

#[test]
fn a_credential_that_only_moves_blocks_only_if_the_remote_lacks_it() {
    for (is_published, code) in [(true, 0), (false, 1)] {
        let repo = gated();
        let secret = format!("TOKEN = '{}'\n", fake_token(1));
        repo.commit(&[("a.py", &(lines(9, "a") + &secret))]);
        if is_published {
            push_origin(&repo, &["--no-verify", "topic"], 0);
        }
        repo.commit(&[("a.py", &lines(9, "a")), ("b.py", &secret)]);
        repo.commit(&[("b.py", "b = 1\n"), ("c.py", &format!("OTHER_{secret}"))]);
        assert!(push_origin(&repo, &["topic"], code).contains("b.py:1"));
    }
}

#[test]
fn an_allow_mark_in_a_later_commit_counts_while_it_is_there() {
    let repo = gated();
    let line = |seed, mark| format!("TOKEN = '{}'{mark}\n", fake_token(seed));
    let marked = |seed| lines(9, "a") + &line(seed, "  # git-review:allow");
    repo.commit(&[("a.py", &(lines(9, "a") + &line(1, "")))]);
    // Another token's mark says nothing of this one.
    repo.commit(&[("a.py", &marked(2))]);
    push_origin(&repo, &["topic"], 1);
    repo.commit(&[("a.py", &marked(1))]);
    repo.commit(&[("a.py", &lines(9, "a"))]);
    push_origin(&repo, &["topic"], 1);
    repo.commit(&[("a.py", &marked(1))]);
    repo.git(&["mv", "a.py", "b.py"]);
    repo.commit(&[]);
    push_origin(&repo, &["topic"], 0);
}

#[test]
fn a_credential_in_a_commit_message_blocks() {
    let repo = gated();
    repo.commit(&[("a.py", "a = 1\n")]);
    repo.git(&["commit", "--amend", "-qm", &format!("Deploy\n\nTested with {}", fake_token(1))]);
    let said = push_origin(&repo, &["topic"], 1);
    assert!(said.contains("GitHub token in a commit message") && !said.contains(&fake_token(1)));
}

#[test]
fn a_credential_in_a_tag_message_blocks_even_on_a_published_commit() {
    let repo = gated();
    repo.git(&["tag", "-am", &format!("Signed with {}", fake_token(1)), "v1", "main"]);
    let said = push_origin(&repo, &["v1"], 1);
    assert!(said.contains("GitHub token in a tag message") && !said.contains(&fake_token(1)));
    repo.git(&["tag", "-fam", "Release", "v1", "main"]);
    push_origin(&repo, &["v1"], 0);
}

#[test]
fn an_environment_file_that_a_later_commit_removes_is_warned_of() {
    let repo = gated();
    repo.commit(&[(".env", "DB=plain-words\n")]);
    repo.git(&["rm", "-q", ".env"]);
    repo.commit(&[("a.py", "a = 1\n")]);
    let said = push_origin(&repo, &["topic"], 0);
    assert!(said.contains("Committed environment file") && !said.contains("plain-words"));
}
