//! Bare, shallow and partial clones.

use super::*;
use crate::change::Content;

fn with_history() -> Scratch {
    let repo = Scratch::new();
    repo.commit("other.py", "other\n");
    repo.git("branch -f main");
    repo.commit("app.py", "two\n");
    repo.commit("src/deep/a.py", "a\n");
    repo
}

#[test]
fn a_bare_repository_has_ranges_and_no_uncommitted_work() {
    let bare = with_history().cloned("--bare");
    let change = bare.assert_agrees("main..topic", "main topic");
    assert_eq!(change.policy.text("app.py").unwrap(), "two\n");
    assert_eq!(bare.paths("src"), ["src/deep/a.py"]);
    assert_eq!(bare.refusal("--staged").code, "bare_repository");
}

#[test]
fn a_shallow_clone_says_how_to_fetch_what_it_lacks() {
    let repo = with_history();
    repo.git("branch parent HEAD~");
    let clone = repo.cloned("--depth=1 --no-single-branch");
    for line in
        ["--base origin/main", "--base origin/parent", "HEAD", "HEAD~3", "--quick", "base=main"]
    {
        assert_eq!(clone.refusal(line).code, "shallow_clone", "{line}");
    }
    let hint = clone.refusal("HEAD").hint.unwrap();
    clone.git(hint.split('`').nth(1).unwrap().strip_prefix("git ").unwrap());
    clone.assert_agrees("--base origin/main", "origin/main");
}

#[test]
fn a_shallow_clone_that_is_deep_enough_works() {
    with_history().cloned("--depth=3 --no-single-branch").assert_agrees("base=main", "origin/main");
}

#[test]
fn a_partial_clone_fetches_the_changed_blobs_at_once_and_no_others() {
    let clone = with_history().cloned("--bare --filter=blob:none");
    let packs = || clone.git("count-objects -v").lines().nth(3).unwrap().to_owned();
    assert_eq!(packs(), "packs: 1");
    let change = clone.review("main..topic");
    assert_eq!(change.snapshot.read("other.py"), None);
    assert_eq!(packs(), "packs: 2");
    assert_eq!(rows(&change), clone.numstat("main topic"));
}

#[test]
fn a_clone_without_trees_works() {
    let clone = with_history().cloned("--bare --filter=tree:0");
    clone.assert_agrees("main..topic", "main topic");
}

#[test]
fn a_partial_clone_is_scanned_after_one_fetch() {
    let clone = with_history().cloned("--bare --filter=blob:none");
    let commits: Vec<_> = clone.git("rev-list topic").lines().map(str::to_owned).collect();
    let visits = std::sync::Mutex::new(0);
    clone.open().scan_commits(&commits, &|_, _| *visits.lock().unwrap() += 1).unwrap();
    assert_eq!(visits.into_inner().unwrap(), 4);
    assert!(clone.git("count-objects -v").contains("packs: 2"));
}

#[test]
fn a_partial_clone_without_its_remote_fails_the_files() {
    let clone = with_history().cloned("--bare --filter=blob:none");
    clone.git("remote set-url origin ../gone");
    let change = clone.review("main..topic");
    assert!(change.files.iter().all(|file| matches!(file.content, Content::Unreadable(_))));
    assert_eq!(change.notices[0].code, "partial_clone");
}

#[test]
fn fetching_moves_no_ref() {
    let repo = with_history();
    let clone = repo.cloned("");
    repo.commit("pull.py", "pull\n");
    repo.git("update-ref refs/pull/1/head HEAD");
    let (before, repository) = (clone.git("for-each-ref"), clone.open());
    assert!(!repository.has_commit(&repo.id("HEAD")));
    repository.fetch("origin", &["refs/pull/1/head".into(), "refs/heads/topic".into()]).unwrap();
    assert!(repository.has_commit(&repo.id("HEAD")));
    assert!(repository.is_ancestor("HEAD", &repo.id("HEAD")));
    assert_eq!(clone.git("for-each-ref"), before);
    assert!(!clone.root.join(".git/FETCH_HEAD").exists());
    assert!(
        repository.fetch("origin", &["refs/nope".into()]).unwrap_err().message.contains("nope")
    );
}

#[test]
fn a_fetch_that_never_answers_ends_at_the_deadline() {
    let clone = with_history().cloned("--bare --filter=blob:none");
    // It reads until git goes away, and never says a word.
    clone.git("config remote.origin.uploadpack 'cat 3>&1 >/dev/null #'");
    let deadline = std::time::Instant::now() + std::time::Duration::from_millis(600);
    let repository = clone.open().with_deadline(deadline).without_replacements();
    let change = repository.load(&repository.resolve(&selection("main..topic")).unwrap()).unwrap();
    assert!(change.notices[0].message.contains("time ran out"), "{:?}", change.notices);
    assert!(change.files.iter().all(|file| matches!(file.content, Content::Unreadable(_))));
}
