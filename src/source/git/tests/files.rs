//! Files, renames and line counts, against git's own.

use super::*;
use crate::change::{Content, FileChange};
use crate::source::git::objects::LARGE_FILE_BYTES;

fn file<'a>(change: &'a Change, path: &str) -> &'a FileChange {
    change.files.iter().find(|file| file.path == path).unwrap()
}

#[test]
fn every_kind_of_edit_agrees_with_git_in_every_scope_and_format() {
    for format in formats() {
        let repo = Scratch::in_format(format);
        for name in ["gone", "moved", "edited", "script", "now-folder", "now-link", "was/folder"] {
            repo.write(name, numbered(name, 20));
        }
        repo.commit("image.png", b"\x89PNG\0one");
        repo.git("branch -f main; config diff.renames false; config diff.algorithm patience");
        repo.git("rm -qr gone now-folder now-link was; mv moved 'tab\there'; reset -q");
        repo.write("tab\there", numbered("moved", 22));
        repo.write("edited", numbered("edited", 20).replace("line 7\n", "line 7\r\n") + "no end");
        for name in ["now-folder/inner", "now-folder.txt", "was", "é/-dash it", "empty"] {
            repo.write(name, if name == "empty" { "" } else { name });
        }
        if cfg!(target_os = "linux") {
            repo.write("caf\\xe9.py", b"# caf\xe9\n");
        }
        repo.write("image.png", b"\x89PNG\0two");
        repo.link("now-link", "edited");
        let executable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
        std::fs::set_permissions(repo.root.join("script"), executable).unwrap();

        let before_adding = rows(&repo.review("--uncommitted"));
        repo.git("add -A");
        assert_eq!(before_adding, repo.numstat("--cached"));
        repo.assert_agrees("--staged", "--cached");
        repo.assert_agrees("--worktree", "main");
        repo.git("commit -qm Everything");
        let change = repo.assert_agrees("", "main topic");
        assert_eq!(file(&change, "script").mode_change, Some((0o100_644, 0o100_755)));
        assert_eq!(file(&change, "image.png").content, Content::Binary);
        assert_eq!(file(&change, "now-link").new.as_deref(), Some("edited"));
        for file in change.files.iter().filter(|file| file.new.is_some()) {
            assert_eq!(change.snapshot.text(&file.path).as_deref(), file.new.as_deref());
        }
    }
}

#[test]
fn renames_near_the_threshold_and_among_twins_agree_with_git() {
    let repo = Scratch::new();
    let mut random = fastrand::Rng::with_seed(5);
    let mut texts = Vec::new();
    for number in 0..60 {
        let text = numbered(&format!("family {}", number % 20), random.usize(20..24));
        repo.write(&format!("old/{number}.txt"), &text);
        texts.push(text);
    }
    repo.git("add -A; commit -qm Old; rm -qr old");
    for (number, text) in texts.iter().enumerate() {
        let kept = text.lines().count() - [0, 3, 9, 10, 11, 12][random.usize(..6)];
        let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
        lines[kept..].iter_mut().for_each(|line| *line = format!("{number}:{}", &line[3..]));
        let name = if random.bool() { number } else { number + 100 };
        repo.write(&format!("new/{name}.txt"), lines.join(["\n", "\r\n"][number % 7 / 6]) + "\n");
    }
    repo.git("add -A; commit -qm New");
    let change = repo.assert_agrees("HEAD", "HEAD~ HEAD");
    let renamed = change.files.iter().filter(|file| file.old_path.is_some()).count();
    assert!((20..60).contains(&renamed), "{renamed} renames");
}

#[test]
fn text_is_text_in_any_encoding_and_a_source_file_is_never_binary() {
    let repo = Scratch::new();
    let wide = |text: &str| -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    repo.write("was-binary", b"\0\x01");
    repo.commit("wide.txt", wide("one\r\nĊ\r\n"));
    repo.write("wide.txt", wide("one\r\nĊ\r\nthree\r\n"));
    repo.write(".gitattributes", "*.py binary\n*.dat -diff\n");
    repo.write("hidden.py", "run()\0\n");
    repo.write("table.dat", "text\n");
    repo.commit("was-binary", "text\n");
    let change = repo.review("HEAD");
    let added = file(&change, "wide.txt").lines().last().unwrap();
    assert_eq!((added.new, added.text.as_str()), (3, "three"));
    assert_eq!(file(&change, "hidden.py").added(), 1);
    assert_eq!(file(&change, "was-binary").added(), 1);
    assert_eq!(file(&change, "table.dat").content, Content::Binary);
}

#[test]
fn no_diff_program_is_run() {
    let repo = Scratch::new();
    repo.git("config diff.x.textconv 'touch ../ran'; config diff.external 'touch ../ran'");
    repo.commit(".gitattributes", "* diff=x\n");
    repo.write("app.py", "two\n");
    repo.assert_agrees("--worktree", "main");
    assert!(!repo.root.join("../ran").exists());
}

#[test]
fn attributes_come_from_the_policy() {
    let repo = Scratch::new();
    repo.commit(".gitattributes", "vendor/** linguist-vendored\n");
    repo.git("branch -f main");
    repo.write("vendor/.gitattributes", "ours.c linguist-vendored=false\n");
    repo.write("gen/.gitattributes", "*.c linguist-generated=true\n");
    for path in ["vendor/lib.c", "vendor/ours.c", "gen/out.c", "plain.c"] {
        repo.commit(path, path);
    }
    let marked = |line| -> Vec<String> {
        let files = repo.review(line).files.into_iter();
        files
            .filter(|file| file.generated_by_attribute == Some(true))
            .map(|file| file.path)
            .collect()
    };
    assert_eq!(marked("*.c"), ["gen/out.c", "vendor/lib.c"]);
    assert_eq!(marked("policy *.c"), ["vendor/lib.c", "vendor/ours.c"]);
}

#[test]
fn a_submodule_is_its_commit() {
    let repo = Scratch::new();
    repo.git("clone -q . sub; add sub; commit -qm Submodule");
    assert_eq!(repo.assert_agrees("", "main").files[0].content, Content::Submodule);
    assert!(repo.paths("--uncommitted").is_empty());
    repo.at("sub").commit("inner.py", "inner\n");
    let change = repo.assert_agrees("--uncommitted", "HEAD");
    assert_eq!(change.snapshot.read("sub/inner.py"), None);
}

#[test]
fn a_lost_blob_fails_its_file_alone() {
    let repo = Scratch::new();
    repo.commit("fine.py", "fine\n");
    repo.commit("lost.py", "lost\n");
    let id = repo.id("HEAD:lost.py");
    std::fs::remove_file(repo.root.join(format!(".git/objects/{}/{}", &id[..2], &id[2..])))
        .unwrap();
    let change = repo.review("");
    assert_eq!(change.files[0].added(), 1);
    assert!(matches!(&change.files[1].content, Content::Unreadable(why) if why.contains(&id)));
    assert!(repo.open().scan_commits(&[repo.id("HEAD")], &|_, _| ()).is_err());
}

#[test]
fn text_is_decoded_by_its_attribute_and_bytes_that_do_not_fit_are_named() {
    let repo = Scratch::new();
    repo.write(".gitattributes", "latin.* encoding=iso-8859-1\n");
    repo.commit("stray.py", b"a = '\xe9'\n");
    repo.write("latin.py", b"caf\xe9\n");
    repo.commit("stray.py", b"a = '\xe8'\n");
    let change = repo.assert_agrees("HEAD", "HEAD~ HEAD");
    assert_eq!(file(&change, "latin.py").new.as_deref(), Some("café\n"));
    assert_eq!(change.snapshot.text("latin.py").unwrap(), "café\n");
    assert_eq!(repo.open().attribute("latin.py", "encoding").unwrap(), "iso-8859-1");

    let patch = repo.run("show").stdout;
    let patched = crate::source::patch::change(patch, "patch", Some(&repo.open())).unwrap();
    assert_eq!(file(&patched, "latin.py").new.as_deref(), Some("café\n"));
    for change in [change, patched] {
        let [notice] = &change.notices[..] else { panic!("{:?}", change.notices) };
        assert!(
            notice.message.contains("in stray.py are") && notice.message.contains("`encoding`")
        );
    }
}

#[test]
fn a_large_file_is_not_loaded_and_shows_only_its_new_credentials() {
    let repo = Scratch::new();
    let line = |seed| format!("t = '{}'\n", crate::privacy::secrets::samples::github_token(seed));
    let old = numbered("row", 100) + &line(1);
    repo.write("moved.csv", numbered("moved", 200));
    repo.commit("big.csv", &old);
    repo.git("branch -f main; mv moved.csv there.csv");
    repo.write("big.csv", old + &line(2));
    repo.write("big.bin", [0; 2_000]);
    let check = |arguments| {
        let mut repository = repo.open();
        repository.max_loaded_bytes = 1_000;
        let change = repository.load(&repository.resolve(&selection(arguments)).unwrap()).unwrap();
        let big = file(&change, "big.csv");
        assert_eq!((&big.content, &big.new), (&Content::TooLarge, &None));
        let added = big.lines_of(crate::change::LineKind::Added);
        assert_eq!(Vec::from_iter(added.map(|line| line.new)), [102]);
        assert_eq!(change.snapshot.read("big.csv"), None);
        assert_eq!(file(&change, "big.bin").content, Content::Binary);
        assert!(file(&change, "there.csv").is_unchanged_rename());
    };
    check("--worktree");
    repo.git("add -A; commit -qm Large");
    check("");
    repo.git("gc -q");
    check("");
}

#[test]
fn a_large_file_is_loaded_if_the_limit_is_raised() {
    let repo = Scratch::new();
    let text = "x".repeat(LARGE_FILE_BYTES as usize) + "\n";
    repo.commit("big.txt", &text);
    let loaded = |repository: Repository| {
        let change = repository.load(&repository.resolve(&selection("")).unwrap()).unwrap();
        let big = file(&change, "big.txt");
        (big.content.clone(), big.new.as_deref() == Some(&text))
    };
    assert_eq!(loaded(repo.open()), (Content::TooLarge, false));
    assert_eq!(loaded(repo.open().with_max_file_bytes(text.len())), (Content::Text, true));
}

#[test]
fn an_index_may_be_larger_than_a_file() {
    let repo = Scratch::new();
    let (blob, folder) = (repo.id("HEAD:app.py"), "folder/".repeat(500));
    let entries = 1 + LARGE_FILE_BYTES as usize / folder.len();
    let listing: String = (0..entries).map(|n| format!("100644 {blob}\t{folder}{n}\n")).collect();
    repo.write("listing", listing);
    repo.git("-c 'alias.fill=!git update-index --index-info <listing' fill");
    assert_eq!(repo.open().index().unwrap().entries().len(), entries + 1);
}

#[test]
fn a_tree_may_be_larger_than_a_file() {
    let repo = Scratch::new();
    let (blob, name) = (repo.id("HEAD:app.py"), "n".repeat(2_000));
    let entries = 1 + LARGE_FILE_BYTES as usize / name.len();
    let listing: String =
        (0..entries).map(|n| format!("100644 blob {blob}\t{name}{n}\n")).collect();
    repo.write("listing", listing);
    repo.git("-c 'alias.fill=!git tag wide $(git mktree <listing)' fill");
    let tree = repo.id("wide").parse().unwrap();
    assert_eq!(repo.open().compare_trees(None, Some(tree), b"").unwrap().len(), entries);
}
