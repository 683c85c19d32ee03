//! Which commits a command line means.

use super::*;
use crate::change::{Edit, ScopeKind};

/// `topic` has `mine.py`, on top of `theirs.py`, which only `origin/main` has.
fn with_stale_main(format: &str) -> Scratch {
    let repo = Scratch::in_format(format);
    repo.commit("theirs.py", "theirs\n");
    repo.git("push -q origin topic:main");
    repo.commit("mine.py", "mine\n");
    repo
}

#[test]
fn a_branch_is_reviewed_from_its_latest_merge_base_in_every_format() {
    for format in formats() {
        let repo = with_stale_main(format);
        let change = repo.assert_agrees("", "origin/main...topic");
        assert_eq!(change.scope.label, "topic against origin/main (1 commit)");
        assert_eq!(change.scope.base, Some(repo.id("origin/main")));
        assert_eq!(change.scope.branch.as_deref(), Some("topic"));
        assert_eq!(change.messages, ["Write mine.py"]);

        repo.git("worktree add -q --detach ../linked");
        let detached = repo.at("../linked").assert_agrees("", "origin/main...HEAD");
        assert_eq!(detached.scope.branch, None);
    }
}

#[test]
fn the_flag_beats_the_setting_beats_ci_beats_the_upstream() {
    let repo = Scratch::new();
    for name in ["flag", "setting", "ci", "stack"] {
        repo.commit(name, name);
        repo.git(&format!("branch {name}-base"));
    }
    repo.commit("top", "top");
    assert_eq!(repo.paths("").len(), 5);
    repo.git("branch -u stack-base");
    assert_eq!(repo.paths(""), ["top"]);
    for variable in ["GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"] {
        let repo = repo.with_var(variable, "ci-base");
        assert_eq!(repo.paths(""), ["stack", "top"]);
        assert_eq!(repo.paths("base=setting-base"), ["ci", "stack", "top"]);
        assert_eq!(repo.paths("base=setting-base --base flag-base").len(), 4);
    }
}

#[test]
fn a_configured_base_is_found_on_the_remote_and_never_guessed() {
    let repo = with_stale_main("");
    assert_eq!(repo.paths("base=main"), ["mine.py"]);
    assert_eq!(repo.paths("--base main"), ["mine.py", "theirs.py"]);
    let error = repo.with_var("GITHUB_BASE_REF", "release").refusal("");
    assert!(error.message.contains("GITHUB_BASE_REF"));
    assert!(error.hint.unwrap().contains("git fetch origin release:refs/remotes/origin/release"));
}

#[test]
fn a_remotes_default_branch_is_a_base_whatever_its_name() {
    for format in formats() {
        let repo = Scratch::in_format(format);
        repo.commit("trunk.py", "trunk\n");
        repo.git("push -q origin topic:trunk; remote set-head origin trunk");
        repo.commit("mine.py", "mine\n");
        assert_eq!(repo.review("").scope.label, "topic against origin/trunk (1 commit)");
        assert_eq!(repo.review("origin").scope.label, "topic against origin (1 commit)");
        repo.git("branch -m trunk");
        assert_eq!(repo.review("").scope.label, "1 unpushed commit on trunk");
    }
}

#[test]
fn on_a_base_branch_the_newest_work_is_reviewed() {
    let repo = Scratch::new();
    repo.git("switch -q main");
    let root = repo.review("");
    assert_eq!((root.scope.kind, root.scope.base), (ScopeKind::Commit, None));
    assert_eq!(root.files[0].edit, Edit::Added);

    repo.commit("a.py", "a\n");
    repo.commit("b.py", "b\n");
    repo.write("untracked.py", "new\n");
    assert_eq!(repo.paths(""), ["a.py", "b.py"]);
    assert_eq!(repo.paths("--quick"), ["b.py"]);
    repo.write("a.py", "edited\n");
    assert_eq!(repo.paths(""), ["a.py"]);
    repo.write("b.py", "staged\n");
    repo.git("add b.py");
    assert_eq!(repo.paths(""), ["b.py"]);
    assert_eq!(repo.review("a.py").scope.kind, ScopeKind::Uncommitted);
    assert_eq!(repo.paths("--quick"), ["a.py", "b.py"]);
}

#[test]
fn revisions_mean_ranges_branches_bases_and_commits() {
    let repo = Scratch::new();
    repo.commit("a.py", "a\n");
    repo.commit("b.py", "b\n");
    repo.git("tag -am Release v1; switch -q main");
    repo.commit("main.py", "main\n");
    for line in ["main..topic", "main...topic", "..topic", "topic", "--base main v1"] {
        repo.assert_agrees(line, "main...topic");
    }
    for line in ["v1", "topic~0", "topic^!"] {
        repo.assert_agrees(line, "topic~ topic");
    }
    repo.git("switch -q topic");
    assert_eq!(repo.review("main").scope.label, "topic against main (2 commits)");
    assert_eq!(repo.paths("HEAD"), ["b.py"]);
    assert_eq!(repo.review("").messages, ["Write a.py", "Write b.py"]);
}

#[test]
fn a_named_change_never_falls_back_to_another() {
    let repo = Scratch::new();
    repo.write("app.py", "edited\n");
    for line in ["main", "--base main", "main..topic", "topic"] {
        assert!(repo.paths(line).is_empty(), "{line}");
    }
    for line in ["nope", "--base nope", "main..nope", "nope..main", "HEAD~9", "HEAD^{tree}"] {
        assert_eq!(repo.refusal(line).code, "unknown_revision", "{line}");
    }
    for line in ["--staged HEAD", "--base main main..topic", "main topic", "--uncommitted main"] {
        assert_eq!(repo.refusal(line).code, "usage", "{line}");
    }
    repo.git("checkout -q --orphan island; commit -qam Island");
    assert_eq!(repo.refusal("--base main").code, "no_merge_base");
}

#[test]
fn several_merge_bases_are_all_left_out() {
    let repo = Scratch::new();
    repo.commit("a.py", "a\n");
    repo.git("switch -q main");
    repo.commit("b.py", "b\n");
    repo.git("merge -q --no-edit topic; switch -q topic; merge -q --no-edit main~");
    repo.commit("mine.py", "mine\n");
    assert_eq!(repo.paths("main..topic"), ["mine.py"]);
}

#[test]
fn paths_narrow_from_the_current_folder() {
    let repo = Scratch::new();
    for path in ["src/a.py", "src/b.rs", "src/deep/c.py", "top.py"] {
        repo.commit(path, path);
    }
    let inside = repo.at("src");
    assert_eq!(inside.paths("").len(), 4);
    for paths in [".", "*.py", "../top.py deep", ":/src/deep", ":!*.rs", ". :!deep", ":(glob)*.py"]
    {
        let change = inside.assert_agrees(&format!("-- {paths}"), &format!("main -- {paths}"));
        assert!(change.scope.narrowed);
    }
    for (folder, paths) in
        [(&repo, "."), (&repo, "./"), (&repo, ":/"), (&inside, ".."), (&inside, ":/ :!deep")]
    {
        assert_eq!(
            folder.assert_agrees(paths, &format!("main -- {paths}")).scope.kind,
            ScopeKind::Branch
        );
    }
    assert_eq!(inside.refusal("-- ../../outside").code, "bad_path");
    assert_eq!(inside.refusal("-- missing.py").code, "unknown_path");
    repo.git("branch src");
    assert_eq!(repo.refusal("src").code, "ambiguous_argument");
    assert_eq!(repo.paths("-- src").len(), 3);
}

#[test]
fn named_files_without_a_change_are_reviewed_whole() {
    let repo = Scratch::new();
    repo.commit(".gitignore", "*.log\n");
    repo.write("app.py", "one\non disk\n");
    repo.write("new/[id].py", "new\n");
    repo.write("debug.log", "ignored\n");

    let whole = repo.review("app.py");
    assert_eq!((whole.scope.kind, whole.files[0].edit), (ScopeKind::Files, Edit::Whole));
    assert_eq!(whole.files[0].added(), 2);
    assert_eq!(whole.snapshot.text("app.py").unwrap(), "one\non disk\n");
    assert_eq!(repo.review("main..topic app.py").files[0].added(), 1);

    let mixed = repo.review(".gitignore new");
    let edits: Vec<_> = mixed.files.iter().map(|file| file.edit).collect();
    assert_eq!((mixed.scope.kind, edits), (ScopeKind::Branch, vec![Edit::Added, Edit::Whole]));
    assert_eq!(repo.paths("new/[id].py"), ["new/[id].py"]);
    assert!(repo.paths("*.py").is_empty());
    assert_eq!(repo.refusal("debug.log").code, "ignored_path");
}

#[test]
fn settings_come_weakest_first_with_their_origin() {
    let repo = Scratch::new();
    repo.git("config review.hook.onIncomplete block; config core.hooksPath .hooks");
    let opened = repo.with_var("GIT_CONFIG_PARAMETERS", "'review.baseUrl'='it'\\''s'").open();
    let settings = opened.settings();
    let pairs: Vec<_> = settings.iter().map(|it| (it.key.as_str(), it.value.as_str())).collect();
    assert_eq!(pairs, [("review.hook.onincomplete", "block"), ("review.baseurl", "it's")]);
    assert!(settings[0].origin.ends_with(".git/config"));
    assert_eq!(opened.hooks_dir().unwrap(), repo.root.join(".hooks"));
}

#[test]
fn outside_a_repository_there_is_none() {
    let folder = tempfile::tempdir().unwrap();
    assert!(Repository::discover(&Environment::new(folder.path(), &[])).unwrap().is_none());
}
