//! `--p4`, against a scripted `p4`. It cannot show that a real server answers this way.

use crate::support::{BUG, Repo, STATS, Value, json, notices, paths, places};

/// Answers each command from the file named after it, and logs it.
const P4: &str = r#"
shift 2
[ "$1" = -ztag ] && shift 2
echo "$*" >> "$HOME/p4.log"
answer="$HOME/answers/$(printf %s "$*" | tr / _)"
[ -f "$answer" ] || { echo "no such file(s)" >&2; exit 1; }
cat "$answer"
"#;

struct Workspace(Repo);

impl Workspace {
    fn new() -> Self {
        let mut repo = Repo::new();
        repo.program("bin/p4", P4);
        repo.dir = repo.root.join("workspace");
        repo.write("AGENTS.md", "Never divide by a length.\n");
        repo.model.flags("src/stats.py", BUG, json!({}));
        Self(repo)
    }

    fn prints(&self, command: &str, text: &str) {
        self.0.write(format!("../home/answers/{}", command.replace('/', "_")), text);
    }

    fn answers(&self, command: &str, records: &[Value]) {
        let lines: String = records.iter().map(|record| format!("{record}\n")).collect();
        self.prints(command, &format!("a line that is not JSON\n{lines}"));
    }

    fn local(&self, path: &str) -> String {
        format!("{}/{path}", self.0.dir.display())
    }

    /// The record of `p4 opened` for a file, which `p4 where` then knows.
    fn opened(&self, name: &str, action: &str) -> Value {
        let (depot, client) = (format!("//depot/main/src/{name}"), format!("//ws/src/{name}"));
        let path = self.local(&format!("src/{}", name.replace("%40", "@")));
        self.answers(&format!("where {depot}"), &[json!({"clientFile": client, "path": path})]);
        let kind = if name.ends_with(".png") { "binary+l" } else { "text" };
        json!({"depotFile": depot, "clientFile": client, "action": action, "rev": "3", "type": kind})
    }
}

fn nothing_matched() -> Value {
    json!({"data": "File(s) not opened on this client.", "severity": 2, "generic": 17})
}

#[test]
fn a_pending_changelist_is_reviewed_from_disk_without_writing() {
    let p4 = Workspace::new();
    let mut moved = p4.opened("new.py", "move/add");
    moved["movedFile"] = json!("//depot/main/src/old.py");
    let others = [
        ("stats.py", "edit"),
        ("a%40b.py", "add"),
        ("gone.py", "delete"),
        ("old.py", "move/delete"),
        ("logo.png", "edit"),
    ];
    let mut opened = others.map(|(name, action)| p4.opened(name, action)).to_vec();
    opened.push(moved);
    p4.answers("opened -c 12", &opened);
    p4.answers("describe -s 12", &[json!({"desc": "Average the items\n", "status": "pending"})]);
    p4.prints("print -q //depot/main/src/stats.py#3", &STATS.replace(" - 1", ""));
    p4.prints("print -q //depot/main/src/gone.py#3", "gone = 1\n");
    p4.prints("print -q //depot/main/src/old.py#3", "kept = 1\n");
    p4.answers("resolve -n", &[json!({"clientFile": p4.local("src/stats.py")})]);
    let stray = json!({"clientFile": p4.local("src/stray.py"), "action": "add"});
    p4.answers(&format!("reconcile -n {}", p4.local("src/*")), &[stray]);
    p4.0.write("src/stats.py", STATS.replace('\n', "\r\n"));
    p4.0.write("src/a@b.py", "added = 1\n");
    p4.0.write("src/new.py", "kept = 1\nmore = 2\n");

    let report = p4.0.review(&["--p4", "12"], 1);
    assert_eq!(places(&report), ["src/stats.py:3"]);
    assert_eq!(
        paths(&report, "reviewed"),
        ["src/a@b.py", "src/gone.py", "src/new.py", "src/stats.py"]
    );
    assert_eq!(paths(&report, "skipped"), ["src/logo.png"]);
    assert_eq!(report["files"][3]["old_path"], "src/old.py");
    assert_eq!(report["files"][4]["added"], 1);
    assert_eq!(notices(&report), ["unresolved_merges", "forgotten_files"]);
    assert!(report["notices"][1]["message"].as_str().unwrap().contains(" src/stray.py."));
    let sent = p4.0.model.sent();
    assert!(sent.contains("Average the items") && sent.contains("Never divide"));
    let reading = ["describe", "opened", "where", "print", "have", "resolve -n", "reconcile -n"];
    for command in p4.0.read("../home/p4.log").lines() {
        assert!(reading.iter().any(|start| command.starts_with(start)), "{command}");
    }
}

#[test]
fn a_shelf_is_read_from_the_server() {
    let p4 = Workspace::new();
    p4.opened("stats.py", "add");
    p4.answers("describe -s 7", &[json!({"desc": "Shelved", "status": "pending"})]);
    p4.answers("opened -c 7", &[nothing_matched()]);
    let shelf =
        json!({"depotFile0": "//depot/main/src/stats.py", "action0": "add", "rev0": "none"});
    p4.answers("describe -S -s 7", &[shelf]);
    p4.prints("print -q //depot/main/src/stats.py@=7", STATS);
    p4.0.write("src/stats.py", "on_disk = 1\n");
    assert_eq!(places(&p4.0.review(&["--p4", "7"], 1)), ["src/stats.py:3"]);
    assert!(!p4.0.model.sent().contains("on_disk"));
}

#[test]
fn an_expanded_keyword_is_no_change() {
    let p4 = Workspace::new();
    let opened = [("a.py", "text+kx"), ("b.py", "ktext")].map(|(name, file_type)| {
        p4.prints(&format!("print -q -k //depot/main/src/{name}#3"), "# $Id$ $Date$\n");
        let on_disk = format!("# $Id: //depot/main/src/{name}#3 $ $Date: 2026/01/02 $\nnew = 1\n");
        p4.0.write(format!("src/{name}"), on_disk);
        let mut record = p4.opened(name, "edit");
        record["type"] = json!(file_type);
        record
    });
    p4.answers("opened -c default", &opened);
    let report = p4.0.review(&["--p4", "default"], 0);
    assert_eq!([&report["files"][0]["added"], &report["files"][1]["added"]], [1, 1]);
    assert!(p4.0.model.sent().contains("$Id$ $Date$"));
}

#[test]
fn a_file_that_cannot_be_fetched_fails_the_review() {
    let p4 = Workspace::new();
    p4.answers("opened -c default", &[p4.opened("a.py", "edit")]);
    p4.0.write("src/a.py", "a = 1\n");
    assert_eq!(paths(&p4.0.review(&["--p4", "default"], 3), "failed"), ["src/a.py"]);
}

#[test]
fn without_a_number_the_changelists_are_listed() {
    let p4 = Workspace::new();
    p4.answers("info", &[json!({"userName": "me", "clientName": "ws"})]);
    let pending = json!({"change": "12", "desc": "Average the items\n\nAt length.", "shelved": ""});
    p4.answers("changes -s pending -l -u me -c ws", &[pending]);
    let information = json!({"data": "Connected through a proxy.", "level": 0});
    p4.answers("opened -c default", &[information, p4.opened("a.py", "edit")]);
    let listing = p4.0.run(&["--p4"]).exits(0).stdout;
    assert_eq!(listing, "default  1 open file\n12       Average the items (shelved)\n");
}

#[test]
fn what_cannot_be_reviewed_is_refused_with_the_next_step() {
    let p4 = Workspace::new();
    let expired = json!({"data": "Your session has expired.", "severity": 3, "generic": 4});
    p4.answers("describe -s 5", &[expired]);
    assert!(p4.0.refused(&["--p4", "5"]).contains("p4 login"));
    p4.answers("describe -s 6", &[nothing_matched()]);
    assert!(p4.0.refused(&["--p4", "6"]).contains("no changelist 6"));
    p4.answers("describe -s 8", &[json!({"status": "pending", "depotFile0": "//depot/a"})]);
    p4.answers("opened -c 8", &[nothing_matched()]);
    p4.answers("describe -S -s 8", &[json!({"status": "pending"})]);
    assert!(p4.0.refused(&["--p4", "8"]).contains("p4 shelve -c 8"));
    assert!(p4.0.refused(&["--p4", "twelve"]).contains("not a changelist"));
}
