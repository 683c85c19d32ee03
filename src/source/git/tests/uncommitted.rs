//! The index, the work tree, and what a change leaves out of them.

use super::*;

fn notices(repo: &Scratch, selection: &Selection) -> (Vec<String>, Vec<String>) {
    let repository = repo.open();
    let resolved = repository.resolve(selection).unwrap();
    let found = repository.forgotten(&resolved, &repository.load(&resolved).unwrap());
    (found.untracked, found.notices.into_iter().map(|notice| notice.message).collect())
}

#[test]
fn staged_reads_the_index_and_intent_to_add_stages_nothing() {
    let repo = Scratch::new();
    repo.write("app.py", "staged\n");
    repo.write("later.py", "later\n");
    repo.git("add app.py; add -N later.py");
    repo.write("app.py", "on disk\n");
    let staged = repo.assert_agrees("--staged", "--cached");
    assert_eq!(staged.snapshot.text("app.py").unwrap(), "staged\n");
    assert_eq!(staged.snapshot.read("later.py"), None);
    assert_eq!(repo.assert_agrees("--quick", "HEAD").files.len(), 2);
}

#[test]
fn a_branch_without_a_commit_has_uncommitted_work() {
    for format in formats() {
        let repo = Scratch::empty(format);
        assert!(repo.paths("").is_empty());
        repo.write("a.py", "a\n");
        repo.write("b.py", "b\n");
        assert_eq!(repo.paths("--worktree"), ["a.py", "b.py"]);
        repo.git("add a.py");
        assert_eq!(repo.assert_agrees("", "--cached").scope.branch.as_deref(), Some("main"));
    }
}

#[test]
fn an_edit_of_the_same_size_in_the_same_moment_is_seen() {
    let repo = Scratch::new();
    repo.write("app.py", "two\n");
    repo.assert_agrees("--uncommitted", "HEAD");
    repo.write("app.py", "one\n");
    assert!(repo.paths("--uncommitted").is_empty());
}

#[test]
fn line_endings_and_filters_are_applied_as_git_does() {
    for (setting, attributes) in [
        ("core.autocrlf true", ""),
        ("core.safecrlf warn", "* text=auto eol=crlf\n"),
        ("filter.strip.clean 'tr -d \\\\r'", "*.py filter=strip\n"),
    ] {
        let repo = Scratch::new();
        repo.write(".gitattributes", attributes);
        repo.commit("same.py", "same\n");
        repo.git(&format!("config {setting}"));
        repo.write("same.py", "same\r\n");
        repo.write("app.py", "one\r\ntwo\n");
        let change = repo.assert_agrees("--uncommitted", "HEAD");
        assert_eq!(rows(&change), [("app.py".to_owned(), None, 1, 0)], "{setting}");
    }
}

#[test]
fn a_link_is_never_followed_not_even_as_a_parent_folder() {
    let repo = Scratch::new();
    repo.commit("lib/a.py", "inside\n");
    repo.write("../outside/a.py", "CANARY\n");
    std::fs::remove_dir_all(repo.root.join("lib")).unwrap();
    repo.link("lib", "../outside");
    repo.link("link.py", "../outside/a.py");
    let change = repo.review("--uncommitted");
    assert_eq!(change.snapshot.read("lib/a.py"), None);
    assert_eq!(change.snapshot.text("link.py").unwrap(), "../outside/a.py");
    repo.git("add -A");
    assert_eq!(rows(&change), repo.numstat("HEAD"));
}

#[test]
fn a_sparse_checkout_deletes_nothing() {
    for flag in ["--sparse-index", "--no-sparse-index"] {
        let repo = Scratch::new();
        repo.write("far/deep/AGENTS.md", "rule\n");
        repo.commit("near/a.py", "a\n");
        repo.git("branch -f main");
        repo.commit("far/b.py", "b\n");
        repo.git(&format!("sparse-checkout set {flag} near; reset -q --soft HEAD~"));
        repo.write("near/a.py", "edited\n");
        repo.assert_agrees("--staged", "--cached");
        let change = repo.assert_agrees("--uncommitted", "HEAD");
        assert_eq!(change.snapshot.text("far/b.py").unwrap(), "b\n");
        assert_eq!(change.policy.text("far/deep/AGENTS.md").unwrap(), "rule\n");
        assert_eq!(change.policy.names_in("far/deep"), ["AGENTS.md"]);
        assert!(repo.open().is_tracked("far/b.py"));
    }
}

#[test]
fn forgotten_files_are_those_beside_the_change() {
    let repo = Scratch::new();
    repo.write(".gitignore", "*.log\n");
    repo.write("pkg/old/x.py", "x\n");
    repo.commit("pkg/edited.py", "e\n");
    repo.git("branch -f main");
    repo.commit("pkg/a.py", "a\n");
    for path in
        ["pkg/new.py", "pkg/sub/new.py", "pkg/old/y.py", "far/z.py", "pkg/a.log", "pkg/edited.py"]
    {
        repo.write(path, "uncommitted\n");
    }
    let (untracked, said) = notices(&repo, &selection(""));
    assert_eq!(untracked, ["pkg/new.py", "pkg/sub/new.py"]);
    assert!(said[0].contains("pkg/edited.py (modified)"), "{said:?}");
    assert!(said[1].starts_with("5 uncommitted files left out"), "{said:?}");
    for line in ["--worktree", "main~..main", "pkg/a.py"] {
        assert_eq!(notices(&repo, &selection(line)), (vec![], vec![]), "{line}");
    }

    let agreed = Selection { include_untracked: untracked, ..selection("") };
    let repository = repo.open();
    let change = repository.load(&repository.resolve(&agreed).unwrap()).unwrap();
    assert_eq!(change.files.len(), 3);
    assert!(change.snapshot.read("pkg/new.py").is_some());
    assert!(notices(&repo, &agreed).0.is_empty());
}

#[test]
fn an_unresolved_merge_is_named_and_its_markers_are_reviewed() {
    let repo = Scratch::new();
    repo.commit("app.py", "ours\n");
    repo.git("switch -q main");
    repo.commit("app.py", "theirs\n");
    repo.git("switch -q topic");
    assert!(!repo.run("merge main").status.success());
    assert!(notices(&repo, &selection("--staged")).1[0].contains("merge conflicts in app.py"));
    let change = repo.assert_agrees("--uncommitted", "HEAD");
    assert!(change.files[0].new.as_ref().unwrap().contains("theirs"));
}

#[test]
fn a_large_untracked_binary_is_listed_but_not_held() {
    let repo = Scratch::new();
    std::fs::File::create(repo.root.join("data.bin")).unwrap().set_len(64 << 20).unwrap();
    let change = repo.review("--uncommitted");
    assert_eq!(change.files[0].content, crate::change::Content::Binary);
    assert_eq!(change.snapshot.read("data.bin"), None);
}
