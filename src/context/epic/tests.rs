//! Epics in a scratch TaskNotes folder.

use tempfile::TempDir;

use super::*;

const EPIC: (&str, &str) =
    ("Tasks/Epic/User Login.md", "---\nid: E-1\nstatus: open\n---\nSign in.\n");

fn vault(notes: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (path, text) in notes {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

fn paths(plan: &WorkPlan) -> Vec<&str> {
    plan.documents.iter().map(|document| document.path.as_str()).collect()
}

#[test]
fn an_epic_brings_its_stories_and_their_logs() {
    let folder = vault(&[
        EPIC,
        (
            "Tasks/Story/a.md",
            "\u{feff}---\r\nTitle: Form\r\nstatus: Done\r\nprojects:\r\n  - \"[[User Login]]\"\r\nsession: \"[[Monday]]\"\r\n---\r\n",
        ),
        ("Tasks/Story/b.md", "---\nprojects: [\"[[User Login]]\"]\nsession: [f00d, Monday]\n---\n"),
        ("Tasks/Story/dropped.md", "---\nprojects: [\"[[User Login]]\"]\nstatus: cancelled\n---\n"),
        (
            "Tasks/Story/other.md",
            "---\nprojects: [\"[[User Login 2]]\"]\n---\nSee [[User Login]].\n",
        ),
        ("Logs/Monday.md", "Worked."),
        ("Logs/2026-03-24 f00d.md", "Worked on."),
        (".trash/Monday.md", "Old."),
    ]);
    let plan = find("login", Some(folder.path())).unwrap();
    let stories = ["Tasks/Story/a.md", "Tasks/Story/b.md"];
    assert_eq!(
        paths(&plan),
        [EPIC.0, stories[0], stories[1], "Logs/Monday.md", "Logs/2026-03-24 f00d.md"]
    );
    let tasks: Vec<_> =
        plan.tasks.iter().map(|task| (task.title.as_str(), task.marked_done)).collect();
    assert_eq!((tasks, &plan.notices), (vec![("Form", true), ("b", false)], &vec![]));
}

#[test]
fn every_form_of_link_leads_to_the_epic() {
    for link in [
        "[[User Login]]",
        "\n  - [[user login]]",
        "'[[TaskNotes/Tasks/Epic/User Login.md#Goal|the epic]]'",
        "'[[Other]], [[User Login]]'",
        "['[Login](../Epic/User%20Login.md)']",
        "User Login",
    ] {
        let folder = vault(&[EPIC, ("tasks/a.md", &format!("---\nprojects: {link}\n---\n"))]);
        assert_eq!(
            paths(&find("E-1", Some(folder.path())).unwrap()),
            [EPIC.0, "tasks/a.md"],
            "{link}"
        );
    }
}

#[test]
fn what_is_left_out_is_named() {
    let folder = vault(&[
        EPIC,
        ("Tasks/a.md", "---\nprojects: [[User Login]]\ntitle: \"Open\n---\n"),
        ("Tasks/b.md", "---\nprojects: [[User Login]]\nsession: ../../outside\n---\n"),
    ]);
    let notices = find("E-1", Some(folder.path())).unwrap().notices;
    assert!(
        notices[0].message.starts_with("Tasks/a.md: left out of the epic, as its front matter")
    );
    assert!(notices[1].message.starts_with("Tasks/b.md: its work log `../../outside` is not in"));
}

#[test]
fn an_id_must_single_out_one_epic() {
    let folder = vault(&[EPIC, ("Tasks/Epic/E-12 User Export.md", "- [ ] Write CSV\n")]);
    let find = |id| find(id, Some(folder.path()));
    assert_eq!(find("e-1").unwrap().title, "User Login");
    assert_eq!(find("E-12").unwrap().tasks[0].title, "Write CSV");
    assert!(find("user").unwrap_err().message.ends_with("E-12 User Export, User Login"));
    assert_eq!(find("billing").unwrap_err().code, "epic_not_found");
    assert_eq!(super::find("E-1", None).unwrap_err().code, "no_tasknotes");
}

#[test]
fn a_branch_picks_by_words_and_then_by_status() {
    let picked = |branch, notes: &[(&str, &str)]| {
        for_branch(Some(branch), Some(vault(notes).path())).map(|plan| plan.map(|plan| plan.title))
    };
    let active = "---\nstatus: In Progress\n---\n";
    let (billing, search) = (("Tasks/Epic/Billing.md", active), ("Tasks/Epic/Search.md", active));
    for branch in ["feature/user-login", "sam/feat/123_user_login_page"] {
        assert_eq!(picked(branch, &[EPIC, billing]), Ok(Some("User Login".into())));
    }
    assert_eq!(picked("login", &[EPIC, billing]), Ok(Some("Billing".into())));
    let twin = ("Tasks/Epic/Epic - Login User.md", "");
    assert_eq!(picked("user-login", &[EPIC, twin, billing]), Ok(Some("Billing".into())));
    assert_eq!(picked("login", &[EPIC]), Ok(None));
    assert!(picked("login", &[billing, search]).unwrap_err().message.ends_with("Billing, Search"));
    assert_eq!(for_branch(Some("login"), None), Ok(None));
}
