//! The shape of every shipped file, and how a repository's own are read.

use regex::Regex;

use super::*;
use crate::briefs::{Material, Tier, brief_for};
use crate::change::{FileClass, MemorySnapshot};
use crate::finding::{Category, Severity};

const OWN: &str = ".git-review/reviewers/money.md";

fn with(files: &[(&str, &str)]) -> Result<Library> {
    Library::load(&MemorySnapshot::new(files.iter().copied()))
}

fn shipped() -> Library {
    with(&[]).unwrap()
}

fn names(wanted: impl Fn(&Reviewer) -> bool) -> String {
    let mut names: Vec<String> =
        shipped().reviewers.into_iter().filter(wanted).map(|r| r.name).collect();
    names.sort();
    names.join(" ")
}

#[test]
fn every_shipped_file_loads_without_a_notice() {
    let library = shipped();
    assert_eq!(library.notices, []);
    assert_eq!(library.reviewers.len(), REVIEWERS.shipped.files().count());
    assert_eq!(library.packs.len(), PACKS.shipped.files().count());
    assert_eq!(library.reviewers[0].name, "quality");
}

#[test]
fn headers_make_the_tiers_and_modes() {
    assert_eq!(names(|r| r.tier == Some(Tier::Trivial)), "quality");
    assert_eq!(names(|r| r.tier == Some(Tier::Lite)), "docs tests");
    assert_eq!(names(|r| r.tier == Some(Tier::Full)), "architecture performance release security");
    assert_eq!(names(|r| r.escalation), "performance security");
    assert_eq!(names(|r| r.thorough), "silent-failures test-gaps");
    assert_eq!(
        names(|r| r.ensemble),
        "absence boundary completeness concurrency logic resources symmetry"
    );
    assert_eq!(names(|r| r.after_others), "symmetry");
    assert_eq!(names(|r| r.reads == [Material::Conventions]), "compliance");
    assert_eq!(names(|r| r.reads == [Material::Plan]), "conformance");
    assert_eq!(names(|r| !r.files.contains(&FileClass::Code)), "");
}

#[test]
fn every_brief_says_what_to_flag_and_what_not_in_few_bytes() {
    let reviewers = shipped().reviewers;
    let briefs = reviewers.iter().map(|r| (r.name.as_str(), r.brief.as_str()));
    for (name, brief) in briefs.chain(
        [("data", FileClass::Data), ("test code", FileClass::Tests)]
            .map(|(name, class)| (name, brief_for(class).unwrap())),
    ) {
        let (_, flagged) = brief.split_once("\n## What to flag").expect(name);
        let (_, left) = flagged.split_once("\n## What not to flag").expect(name);
        assert!(flagged.contains("\n- ") && left.contains("\n- "), "{name}");
        assert!(brief.len() <= 3500, "{name} has {} bytes", brief.len());
    }
}

#[test]
fn checklists_are_numbered_through() {
    let library = shipped();
    for (name, length) in [
        ("logic", 30),
        ("boundary", 22),
        ("concurrency", 24),
        ("resources", 26),
        ("completeness", 22),
    ] {
        let lines = library.reviewer(name).unwrap().brief.lines();
        let numbers: Vec<usize> =
            lines.filter_map(|line| line.split_once(". ")?.0.parse().ok()).collect();
        assert_eq!(numbers, (1..=length).collect::<Vec<_>>(), "{name}");
    }
}

#[test]
fn every_pack_entry_has_its_four_parts() {
    let entry = Regex::new(r"^- \S.+ \((\w+), (\w+)\): \S.+\.$").unwrap();
    for pack in shipped().packs {
        assert!(!pack.extensions.is_empty(), "{}", pack.name);
        assert!((15..=25).contains(&pack.text.lines().count()), "{}", pack.name);
        assert!(pack.text.len() <= 3600, "{} has {} bytes", pack.name, pack.text.len());
        for line in pack.text.lines() {
            let parts = entry.captures(line).expect(line);
            assert!(
                parts[1].parse::<Category>().is_ok() && parts[2].parse::<Severity>().is_ok(),
                "{line}"
            );
        }
    }
}

#[test]
fn a_line_of_text_is_a_reviewer_for_every_tier() {
    let others = [".git-review/reviewers/README.md", ".git-review/reviewers/money.md~"];
    let library = with(&[(OWN, "Flag floats."), (others[0], ""), (others[1], "")]).unwrap();
    let money = library.reviewer("Money").unwrap();
    assert_eq!((money.brief.as_str(), money.tier), ("Flag floats.", Some(Tier::Trivial)));
    assert_eq!(library.reviewers.len(), shipped().reviewers.len() + 1);
}

#[test]
fn the_way_of_saving_changes_nothing() {
    let plain = "+++\ntier = 'none'\nthorough = true\n+++\nFlag\nfloats.\n";
    let expected = with(&[(OWN, plain)]).unwrap().reviewer("money").unwrap().clone();
    assert_eq!((expected.tier, expected.thorough), (None, true));
    for text in [
        format!("\u{feff}{}", plain.replace('\n', "\r\n")),
        format!("\n{}", plain.replace('\n', " \n")),
        plain.replace('\n', "\r"),
        plain.replace("+++", "---"),
    ] {
        let library = with(&[(".git-review/reviewers/Money.MD", &text)]).unwrap();
        assert_eq!(library.reviewer("money"), Ok(&expected), "{text:?}");
    }
}

#[test]
fn a_replacement_keeps_the_place_of_the_original_and_is_announced() {
    let library = with(&[
        (".git-review/reviewers/logic.md", "Ours."),
        (".git-review/packs/go.md", "- Ours."),
    ])
    .unwrap();
    let original = shipped().reviewer("logic").unwrap().clone();
    assert_eq!(library.reviewer("logic"), Ok(&Reviewer { brief: "Ours.".into(), ..original }));
    assert_eq!(library.pack("go").unwrap().extensions, ["go"]);
    assert_eq!(
        library.notices[1].message,
        ".git-review/packs/go.md replaces the built-in `go` pack"
    );
}

#[test]
fn a_misspelt_key_is_a_notice() {
    let library = with(&[(OWN, "+++\nensembel = true\n+++\nText.")]).unwrap();
    assert!(library.notices[0].message.ends_with("`ensembel`; did you mean `ensemble`?"));
}

#[test]
fn a_broken_file_is_named_with_its_line() {
    for (text, cause) in [
        ("\n+++\nensemble = true\ntier = 'huge'\n+++\nText.", ":4: unknown variant `huge`"),
        ("+++\nimportance = 101\n+++\nText.", ":2: `importance` goes from 0 to 100"),
        ("---\ntier: full\n---\nText.", ":2: "),
        ("+++\ntier = 'full'\nText.", ":1: the header is never closed"),
        ("+++\n+++\n", ": there is no text"),
        ("a\0b", " cannot be read as text"),
    ] {
        let message = with(&[(OWN, text)]).unwrap_err().message;
        assert!(message.starts_with(&format!("{OWN}{cause}")), "{message}");
    }
}

#[test]
fn a_name_must_be_free_and_unambiguous() {
    let taken = with(&[(".git-review/reviewers/built-in.md", "Text.")]).unwrap_err();
    assert!(taken.message.ends_with("`built-in` cannot name a reviewer"));
    let twice = with(&[(OWN, "A."), (".git-review/reviewers/MONEY.md", "B.")]).unwrap_err();
    assert!(twice.message.ends_with("both define `money`"));
    let unknown = shipped().reviewer("secruity").unwrap_err();
    assert!(unknown.hint.unwrap().starts_with("did you mean `security`?"));
}
