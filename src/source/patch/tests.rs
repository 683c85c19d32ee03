//! Reads what real git and diff write, and damaged copies of it.

use std::fs;
use std::path::Path;
use std::process::Command;

use proptest::prelude::*;
use tempfile::TempDir;

use super::*;
use crate::change::LineKind;
use crate::environment::Environment;

struct Scratch(TempDir);

impl Scratch {
    fn new(files: &[(&str, &str)]) -> Self {
        let scratch = Self(TempDir::new().unwrap());
        scratch.git("init -q -b main");
        scratch.commit(files);
        scratch.git("switch -qc topic");
        scratch
    }

    fn root(&self) -> &Path {
        self.0.path()
    }

    fn git(&self, words: &str) -> String {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", env!("PATH")).env("GIT_CONFIG_NOSYSTEM", "1");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
        let output =
            git.args(shlex::split(words).unwrap()).current_dir(self.root()).output().unwrap();
        assert!(output.status.success(), "git {words}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn write(&self, files: &[(&str, &str)]) {
        for (path, text) in files {
            let path = self.root().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
    }

    fn commit(&self, files: &[(&str, &str)]) {
        self.write(files);
        self.git("add -A");
        self.git("commit -q --allow-empty -m 'Change things'");
    }

    fn review(&self, patch: &str) -> Change {
        let env = Environment::new(self.root(), &[("PATH", env!("PATH"))]);
        change(patch.into(), "x.patch", Repository::discover(&env).unwrap().as_ref()).unwrap()
    }
}

fn outside(patch: &str) -> Result<Change> {
    change(patch.into(), "x.patch", None)
}

fn summary(patch: &str) -> Vec<String> {
    let line = |file: &FileChange| {
        let from = file.old_path.as_ref().map(|old| format!("{old} => ")).unwrap_or_default();
        let (added, removed) = (file.added(), file.removed());
        format!("{from}{} {:?} {:?} +{added} -{removed}", file.path, file.edit, file.content)
    };
    outside(patch).unwrap().files.iter().map(line).collect()
}

fn numbered(count: usize) -> String {
    (1..=count).map(|n| format!("line {n}\n")).collect()
}

#[test]
fn every_kind_of_file_reads_the_same_in_every_form() {
    let long = numbered(20);
    let repo = Scratch::new(&[
        ("a/old name.txt", &long),
        ("gone.txt", "-- bye\n"),
        ("b/run.sh", "run\n"),
        ("same.txt", "kept\n"),
    ]);
    repo.git("rm -q gone.txt");
    repo.git("mv 'a/old name.txt' 'a/new b name.txt'");
    repo.git("mv same.txt moved.txt");
    std::os::unix::fs::symlink("/etc/hostname", repo.root().join("link")).unwrap();
    let executable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    fs::set_permissions(repo.root().join("b/run.sh"), executable).unwrap();
    repo.commit(&[
        ("a/new b name.txt", &long.replace("line 7\n", "seven\n")),
        ("caf\u{e9} \"x\".txt", "++ no newline"),
        ("empty file", ""),
        ("logo and icon.png", "\0\u{1}"),
    ]);
    let plain = repo.git("diff main");
    let expected = [
        "a/old name.txt => a/new b name.txt Modified Text +1 -1",
        "b/run.sh Modified Text +0 -0",
        "caf\u{e9} \"x\".txt Added Text +1 -0",
        "empty file Added Text +0 -0",
        "gone.txt Deleted Text +0 -1",
        "link Added Symlink +1 -0",
        "logo and icon.png Added Binary +0 -0",
        "same.txt => moved.txt Modified Text +0 -0",
    ];
    for form in [
        "diff main",
        "diff --no-prefix main",
        "diff --src-prefix=before/ --dst-prefix=after/ main",
        "-c diff.mnemonicPrefix=true -c core.quotePath=false diff main",
        "diff --color=always --binary -U0 main",
        "show --stat -p",
        "format-patch --stdout --cover-letter main",
        "format-patch --stdout --no-signature main",
        "format-patch --stdout --attach main",
    ] {
        assert_eq!(summary(&repo.git(form)), expected, "{form}");
    }
    assert_eq!(summary(&format!("\u{feff}Hello,\n\n{plain}").replace('\n', "\r\n")), expected);
    assert_eq!(outside(&plain).unwrap().files[1].mode_change, Some((0o100644, 0o100755)));
}

#[test]
fn other_programs_headers_give_the_path() {
    for header in [
        "--- old/src/a.c\t2024-01-02 03:04:05.0 +0000\n+++ new/src/a.c\t2024-01-02 03:04:06.0 +0000",
        "--- src/a.c.orig  2024-01-02 03:04:05\n+++ src/a.c  2024-01-02 03:04:06",
        "--- ../v1/src/a.c\n+++ ./src/a.c",
        "Index: src/a.c\n=====\n--- src/a.c\t(revision 4)\n+++ src/a.c\t(working copy)",
        "--- //depot/main/src/a.c\t2024/01/02 03:04:05\n+++ /client/src/a.c\t2024/01/02 03:04:06",
        "==== //depot/b.c#1 - /client/b.c ====\n==== //depot/main/src/a.c#3 - C:\\work\\src\\a.c ====",
        "Differences ...\n\n==== //depot/src/a.c#3 (text) ====\n",
    ] {
        let patch = format!("{header}\n@@ -1,2 +1,2 @@\n\n-a\n+b\n");
        assert_eq!(summary(&patch), ["src/a.c Modified Text +1 -1"], "{header}");
    }
    let recursive = "--- old/n\t1970-01-01 00:00:00 +0000\n+++ new/n\t2024-01-02 03:04:05 +0000\n\
                     @@ -0,0 +1 @@\n+n\nBinary files old/p.png and new/p.png differ\nOnly in new/z: z\n";
    let files = summary(recursive);
    assert_eq!(files[..2], ["n Added Text +1 -0", "p.png Modified Binary +0 -0"]);
    assert!(files[2].starts_with("z/z Modified Unreadable"));
}

#[test]
fn a_series_becomes_one_change_and_its_messages_the_intent() {
    let text = numbered(30);
    let repo = Scratch::new(&[("a.txt", &text)]);
    let subject =
        "Say why the caf\u{e9} needs a subject so long that git has to fold it over two lines";
    repo.write(&[("a.txt", &text.replace("line 3\n", "draft\n")), ("scratch", "x\n")]);
    repo.git("add -A");
    repo.git(&format!("commit -qm '{subject}' -m '--- a\n+++ b\n@@ -1 +1 @@\n-quoted'"));
    repo.git("mv a.txt b.txt");
    repo.git("rm -q scratch");
    repo.commit(&[("b.txt", &text.replace("line 3\n", "final\n").replace("line 25\n", ""))]);
    for form in ["format-patch --stdout main", "log -p --reverse main.."] {
        let patch = repo.git(form);
        assert_eq!(summary(&patch), ["a.txt => b.txt Modified Text +1 -2"]);
        let messages = outside(&patch).unwrap().messages;
        assert!(messages[0].starts_with(&format!("{subject}\n\n--- a")), "{messages:?}");
        assert_eq!(messages[1], "Change things");
    }
}

#[test]
fn a_patch_is_found_where_it_has_moved_to_or_else_has_hunks_only() {
    let text = numbered(30);
    let repo = Scratch::new(&[("src/a.txt", &text), ("other.txt", "other\n")]);
    repo.write(&[("src/a.txt", &text.replace("line 20\n", "twenty\n"))]);
    let patch = repo.git("diff");
    repo.write(&[("src/a.txt", &format!("top\n{text}"))]);
    let loose =
        patch.split_once("--- ").unwrap().1.replace("a/src", "/w/src").replace("b/src", "/w/src");
    for patch in [&patch, &format!("--- {loose}")] {
        let moved = repo.review(patch);
        assert_eq!(moved.files[0].lines_of(LineKind::Added).next().unwrap().new, 21);
        assert!(moved.snapshot.text("src/a.txt").unwrap().contains("twenty"));
        assert_eq!(moved.snapshot.list().len(), 2);
    }
    repo.write(&[("src/a.txt", "rewritten\n")]);
    let stale = repo.review(&patch);
    assert_eq!((&stale.files[0].new, stale.snapshot.read("src/a.txt")), (&None, None));
    assert_eq!(stale.notices[0].code, "patch_does_not_apply");
}

#[test]
fn a_patch_reads_nothing_outside_the_tracked_files() {
    let repo = Scratch::new(&[(".gitignore", "ignored\n")]);
    std::os::unix::fs::symlink("ignored", repo.root().join("link")).unwrap();
    repo.commit(&[("ignored", "CANARY\n")]);
    let absolute = repo.root().join("ignored");
    for path in ["ignored", "link", ".git/config", absolute.to_str().unwrap()] {
        let change = repo.review(&format!("--- {path}\n+++ {path}\n@@ -0,0 +1 @@\n+x\n"));
        let seen = format!("{:?} {:?}", change.files, change.snapshot.text("ignored"));
        assert!(!seen.contains("CANARY") && !seen.contains("[core]"), "{path}");
    }
    let climbing = outside("--- a/../x\n+++ b/../x\n@@ -0,0 +1 @@\n+x\n").err().unwrap();
    assert!(climbing.message.contains("not a path inside"));
}

#[test]
fn damage_is_an_error_that_names_the_line() {
    let header = "--- a/x\n+++ b/x\n";
    for (patch, line) in [
        ("Dear team,\n".to_owned(), 1),
        ("@@ -1 +1 @@\n-a\n+b\n".to_owned(), 1),
        (format!("{header}@@ -1,2 +1,2 @@\n-a\n+b\n"), 5),
        (format!("{header}@@ -1,2 +1,2 @@\n-a\nwrapped\n+b\n c\n"), 5),
        (format!("{header}@@ -1 +1 @@\n-a\n+b\n+uncounted\n"), 6),
        (format!("{header}@@ -1 +x @@\n-a\n+b\n"), 3),
        (format!("{header}@@ -5 +5 @@\n-a\n+b\n@@ -1 +1 @@\n-a\n+b\n"), 6),
        (format!("{header}@@ -1 +1 @@\n-a\n+b\n{header}@@ -1 +1 @@\n-c\n+d\n"), 6),
        (format!("{header}@@ -1 +1 @@\n-a\n+b\n--- a/y\n"), 6),
        ("diff --git a/x b/x\nindex 1234567..89abcde 100644\n".to_owned(), 1),
        ("diff --cc x\n".to_owned(), 1),
        (format!("Subject: x\nContent-Transfer-Encoding: quoted-printable\n\n{header}"), 2),
    ] {
        let error = outside(&patch).err().expect(&patch);
        assert!(error.message.starts_with(&format!("x.patch, line {line}: ")), "{patch}{error}");
    }
}

#[test]
fn a_mail_cut_at_any_line_is_refused_or_whole() {
    let text = numbered(30);
    let repo = Scratch::new(&[("a.txt", &text)]);
    repo.commit(&[
        ("a.txt", &text.replace("line 3\n", "").replace("line 25\n", "x\n")),
        ("b", "b\n"),
    ]);
    let mail = repo.git("format-patch --stdout main");
    for (end, _) in mail.match_indices('\n') {
        assert!(outside(&mail[..end]).is_err() || summary(&mail[..end]) == summary(&mail));
    }
}

/// Versions of one file, each a few edits away from the last, in lines that resemble a patch's own.
fn versions() -> impl Strategy<Value = Vec<String>> {
    let line =
        prop_oneof!["", "-- ", "-- a/x", r"\+\+ b/x", "@@ -1 @@", r"\\ x", "[a-c]", "[a-z]{4}"];
    let edits = prop::collection::vec((0..40_usize, prop::option::of(line)), 1..6);
    prop::collection::vec(edits, 2..5).prop_map(|rounds| {
        let mut lines: Vec<String> = numbered(30).lines().map(str::to_owned).collect();
        let mut edited = |(round, edits): (usize, Vec<(usize, Option<String>)>)| {
            for (at, line) in edits {
                match line {
                    Some(line) => lines.insert(at.min(lines.len()), line),
                    None => drop(lines.remove(at % lines.len())),
                }
            }
            lines.insert(round * 7 % lines.len(), format!("round {round}"));
            lines.iter().map(|line| format!("{line}\n")).collect()
        };
        rounds.into_iter().enumerate().map(&mut edited).collect()
    })
}

#[test]
fn an_added_or_deleted_file_with_a_gap_is_refused() {
    let added = "--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+a\n";
    for patch in [
        format!("{added}@@ -0,0 +5 @@\n+b\n"),
        format!("{added}--- a/n\n+++ b/n\n@@ -5,0 +6 @@\n+b\n"),
        "--- a/n\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n@@ -5 +0,0 @@\n-b\n".to_owned(),
    ] {
        let error = outside(&patch).err().unwrap();
        assert!(error.message.contains("lines are missing"), "{error:?}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(24))]

    #[test]
    fn gits_patches_give_back_both_versions(versions in versions(), context in 1..5) {
        let (first, last) = (&versions[0], &versions[versions.len() - 1]);
        let repo = Scratch::new(&[("f", first)]);
        versions[1..].iter().for_each(|text| repo.commit(&[("f", text)]));
        let patches = ["diff main", "format-patch --stdout main", "log -p main.."]
            .map(|form| repo.git(&format!("{form} -U{context}")));
        for at_hand in [first, last] {
            repo.write(&[("f", at_hand)]);
            for patch in &patches {
                let file = &repo.review(patch).files[0];
                prop_assert_eq!([file.old.as_deref(), file.new.as_deref()], [Some(&**first), Some(last)]);
                prop_assert_eq!(&outside(patch).unwrap().files[0].hunks, &file.hunks);
            }
        }
    }

    #[test]
    fn no_text_makes_the_parser_panic(lines in prop::collection::vec(prop_oneof![
        "diff --git \"?a/x \"?b/é?x", "(---|\\+\\+\\+) (a/x|/dev/null|\"\\\\)", "[-+ \\\\]é?",
        "@@ -[0-3](,[0-2])? \\+[0-3](,[0-2])? @@", "(rename|copy) (from|to) [xy]", "==== //d/?x?",
        "(new|deleted) file mode 100644", "Subject: (=\\?UTF-8\\?q\\?=)?", "commit 1234567", "\x1b\\[?",
    ], 0..12)) {
        for start in 0..lines.len() {
            for header in ["", "--- x\n+++ x\n", "--- x\n+++ x\n@@ -1 +1 @@\n-\n+\n"] {
                if let Err(error) = outside(&format!("{header}{}", lines[start..].join("\n"))) {
                    prop_assert_eq!(error.code, "bad_patch");
                }
            }
        }
    }
}
