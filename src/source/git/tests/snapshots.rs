//! What can be read beyond the changed files.

use super::*;

#[test]
fn a_work_tree_snapshot_has_no_ignored_file_and_nothing_of_git() {
    let repo = Scratch::new();
    repo.write(".gitignore", "local*\n");
    repo.commit("src/gone.py", "gone\n");
    repo.git("rm -q src/gone.py");
    repo.write("src/new.py", "new\n");
    repo.write("local.md", "private\n");
    let change = repo.review("--worktree");
    let closed = ["local.md", ".git/config", "../repo/app.py", "src", "src/gone.py", "/app.py", ""];
    let check_reads = || {
        assert!(closed.iter().all(|path| change.snapshot.read(path).is_none()));
        assert_eq!(change.snapshot.text("app.py").unwrap(), "one\n");
    };
    check_reads();
    assert_eq!(change.snapshot.names_in("src"), ["new.py"]);
    assert_eq!(change.snapshot.list(), [".gitignore", "app.py", "src/new.py"]);
    check_reads();

    assert_eq!(change.policy.text("local.md").unwrap(), "private\n");
    assert_eq!(change.policy.list(), change.snapshot.list());
    let repository = repo.open();
    assert!(repository.is_ignored("local.md") && !repository.is_ignored("app.py"));
    assert!(repository.is_tracked("app.py") && !repository.is_tracked("src/new.py"));
}

#[test]
fn a_judge_follows_only_links_that_stay_inside() {
    let repo = Scratch::new();
    repo.write("../outside.md", "CANARY");
    repo.write("config/rules.md", "rules");
    repo.link("config/CLAUDE.md", "../AGENTS.md");
    repo.link(".git-review", "config");
    repo.link("out.md", "../outside.md");
    repo.link("absolute.md", repo.root.join("../outside.md"));
    repo.link("git.md", ".git/config");
    repo.link("circle.md", "circle.md");
    repo.commit("AGENTS.md", "base");
    repo.git("branch -f main");
    repo.commit("AGENTS.md", "edited");
    for (line, conventions) in [("", "edited"), ("policy", "base")] {
        let policy = repo.review(line).policy;
        assert_eq!(policy.text("config/CLAUDE.md").unwrap(), conventions);
        assert_eq!(policy.text(".git-review/rules.md").unwrap(), "rules");
        assert_eq!(policy.names_in(".git-review"), ["CLAUDE.md", "rules.md"]);
        for path in ["out.md", "absolute.md", "git.md", "circle.md", ".git/config", "../outside.md"]
        {
            assert_eq!(policy.read(path), None, "{path}");
        }
    }
}
