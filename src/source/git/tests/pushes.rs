//! What a push publishes.

use std::sync::Mutex;

use super::*;
use crate::change::LineKind;
use crate::source::{PushPlan, PushWork, RefUpdate};

impl Scratch {
    /// The hook's line for pushing `local` over the remote's `remote_id`, or to a new ref.
    fn update(&self, local: &str, remote_id: Option<&str>) -> RefUpdate {
        let local_id = self.id(local);
        RefUpdate {
            local_ref: local.to_owned(),
            remote_ref: "refs/heads/pushed".to_owned(),
            remote_id: remote_id.map_or_else(|| "0".repeat(local_id.len()), str::to_owned),
            local_id,
        }
    }

    fn plan(&self, remote: &str, local: &str, remote_id: Option<&str>) -> PushPlan {
        self.open().plan_push(remote, &[self.update(local, remote_id)], false).unwrap()
    }

    fn pushed(&self, work: &PushWork) -> Change {
        let PushWork::New(resolved) = work else { panic!("the push has no base or nothing new") };
        self.open().load(resolved).unwrap()
    }

    /// Each added line as `subject path:number text`, sorted.
    fn scanned(&self, range: &str) -> Vec<String> {
        let commits: Vec<_> =
            self.git(&format!("rev-list {range}")).lines().map(Into::into).collect();
        let found = Mutex::new(Vec::new());
        let scan = self.open().scan_commits(&commits, &|commit, file| {
            let subject = self.git(&format!("log -1 --format=%s {commit}"));
            for line in file.lines_of(LineKind::Added) {
                let entry = format!("{subject} {}:{} {}", file.path, line.new, line.text);
                found.lock().unwrap().push(entry);
            }
        });
        scan.unwrap();
        let mut found = found.into_inner().unwrap();
        found.sort();
        found
    }
}

#[test]
fn a_first_push_starts_at_its_first_commit_in_every_format() {
    for format in formats() {
        let repo = Scratch::in_format(format);
        repo.commit("a.py", "a\n");
        repo.commit("b.py", "b\n");
        repo.git("tag -am Release v1");
        for (local, branch) in
            [("refs/heads/topic", Some("topic")), ("HEAD", Some("topic")), ("refs/tags/v1", None)]
        {
            let plan = repo.plan("origin", local, None);
            let change = repo.pushed(&plan.refs[0].work);
            assert_eq!(rows(&change), repo.numstat("main topic"));
            assert_eq!(change.scope.branch.as_deref(), branch);
            assert_eq!(plan.unpublished.join("\n"), repo.git("rev-list main..topic"));
        }
    }
}

#[test]
fn each_ref_is_planned_by_itself() {
    let repo = Scratch::new();
    repo.commit("a.py", "a\n");
    repo.git("switch -q --orphan island");
    repo.commit("island.py", "island\n");
    repo.git("tag blob HEAD:island.py");
    let deletion = RefUpdate { local_id: "0".repeat(40), ..repo.update("main", None) };
    let mut updates =
        ["main", "topic", "island", "refs/tags/blob"].map(|it| repo.update(it, None)).to_vec();
    updates.push(deletion);
    let repository = repo.open();
    let plan = repository.plan_push("origin", &updates, false).unwrap();
    let work: Vec<_> = plan.refs.iter().map(|pushed| &pushed.work).collect();
    use PushWork::{Deleted, New, NothingNew, WholeHistory};
    let [NothingNew, New(_), WholeHistory(island), WholeHistory(blob), Deleted] = work[..] else {
        panic!("a ref was planned wrongly")
    };
    for whole in [island, blob] {
        assert_eq!(repository.load(whole).unwrap().files[0].new.as_deref(), Some("island\n"));
    }
    assert_eq!(plan.unpublished.len(), 2);
}

#[test]
fn what_another_remote_has_is_not_new_but_is_still_scanned() {
    let repo = Scratch::new();
    repo.git("remote add fork ../fork");
    let absent = "1".repeat(40);
    for (remote, unpublished) in [("origin", 0), ("../origin", 0), ("fork", 1), ("../other", 1)] {
        let plan = repo.plan(remote, "topic", Some(&absent));
        assert!(matches!(plan.refs[0].work, PushWork::NothingNew));
        assert_eq!(plan.unpublished.len(), unpublished, "{remote}");
    }
    assert!(repo.plan("../other", "topic", Some(&repo.id("main"))).unpublished.is_empty());
}

/// `topic` is pushed, and `main` has moved since, in the same line of `app.py`.
fn diverged() -> Scratch {
    let repo = Scratch::new();
    repo.commit("app.py", "ours\n");
    repo.git("push -q origin topic; switch -q main");
    repo.write("theirs.py", "theirs\n");
    repo.commit("app.py", "theirs\n");
    repo.git("push -q origin main; switch -q topic");
    repo
}

#[test]
fn a_rebased_branch_is_reviewed_from_its_new_base() {
    let repo = diverged();
    repo.git("rebase -q -X theirs main");
    let plan = repo.plan("origin", "topic", Some(&repo.id("origin/topic")));
    assert_eq!(rows(&repo.pushed(&plan.refs[0].work)), repo.numstat("main topic"));
}

#[test]
fn after_merging_main_only_the_resolution_and_later_work_are_new() {
    let repo = diverged();
    repo.run("merge main");
    repo.commit("app.py", "resolved\n");
    repo.commit("later.py", "later\n");
    let state = || repo.git("for-each-ref") + &repo.git("status --porcelain");
    let before = state();
    let change = repo.pushed(&repo.plan("origin", "topic", None).refs[0].work);
    let added = change.files.iter().flat_map(|file| file.lines_of(LineKind::Added));
    assert_eq!(added.map(|line| line.text.as_str()).collect::<Vec<_>>(), ["resolved", "later"]);
    assert_eq!(state(), before);

    let again = repo.review(&format!("{}..topic", change.scope.base.as_ref().unwrap()));
    assert_eq!(again.files, change.files);
}

#[test]
fn the_walk_agrees_with_git_on_a_tangled_history_with_equal_times() {
    let repo = Scratch::new();
    let mut random = fastrand::Rng::with_seed(2);
    let mut commits = vec![repo.id("HEAD")];
    for number in 0..60 {
        let mut parent = || {
            format!("-p {}", commits[random.usize(commits.len().saturating_sub(8)..commits.len())])
        };
        let parents = if number % 3 == 0 { parent() + " " + &parent() } else { parent() };
        commits.push(repo.git(&format!("commit-tree -m {number} {parents} HEAD^{{tree}}")));
    }
    let repository = repo.open();
    for _ in 0..30 {
        let [tip, one, other] = [(); 3].map(|()| &commits[random.usize(..commits.len())]);
        let id = |name: &String| name.parse().unwrap();
        let ours = repository.new_commits(&[id(tip)], &[id(one), id(other)]).unwrap().commits;
        let mut ours: Vec<_> = ours.iter().map(ToString::to_string).collect();
        let listed = repo.git(&format!("rev-list {tip} ^{one} ^{other}"));
        let mut theirs: Vec<_> = listed.lines().collect();
        ours.sort();
        theirs.sort_unstable();
        assert_eq!(ours, theirs);
    }
}

#[test]
fn a_scan_sees_lines_that_were_removed_later_but_not_those_that_moved() {
    let repo = Scratch::new();
    repo.commit("big.py", numbered("big", 30));
    repo.git("branch -f main");
    repo.write("app.py", "one\nbriefly\n");
    repo.git("commit -qam Add; revert --no-edit HEAD; mv big.py moved.py");
    repo.write("moved.py", numbered("big", 30) + "more\n");
    repo.git("commit -qam Move");
    assert_eq!(repo.scanned("main.."), ["Add app.py:2 briefly", "Move moved.py:31 more"]);
    assert_eq!(repo.scanned("origin/main"), ["Write app.py app.py:1 one"]);
}

#[test]
fn a_scan_of_a_merge_sees_only_lines_in_no_parent() {
    let repo = Scratch::new();
    repo.commit("big.py", numbered("big", 30));
    repo.git("branch -f main; mv big.py moved.py; commit -qm Move; switch -q main");
    repo.write("theirs.py", "theirs\n");
    repo.commit("big.py", numbered("big", 31));
    repo.git("switch -q topic; merge -q --no-commit main");
    repo.write("app.py", "one\nslipped in\n");
    repo.git("commit -qam Merge");
    assert_eq!(repo.scanned("HEAD^!"), ["Merge app.py:2 slipped in"]);
}

#[test]
fn tracking_branches_speak_for_every_address_of_their_repository_and_no_other() {
    let repo = Scratch::new();
    repo.git("config url.https://example.com/.insteadOf short:");
    let https = "https://example.com/team/app";
    for (fetched, pushed, unpublished) in [
        (https, "git@example.com:team/app.git", 0),
        (https, "ssh://git@ssh.example.com:443/team/app.git/", 0),
        ("short:team/app", "git@example.com:team/app.git", 0),
        ("https://me@example.com/org/team/_git/app", "git@ssh.example.com:v3/org/team/app", 0),
        ("../origin", "../repo/../origin/", 0),
        (https, "git@example.org:team/app.git", 1),
        (https, "git@example.com:public/app.git", 1),
        (https, "https://example.com:8443/team/app", 1),
    ] {
        repo.git(&format!("config remote.origin.url {fetched}"));
        repo.git(&format!("config remote.origin.pushurl {pushed}"));
        for remote in [pushed, "origin"] {
            assert_eq!(repo.plan(remote, "topic", None).unpublished.len(), unpublished, "{pushed}");
        }
    }
}
