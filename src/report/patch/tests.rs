//! Real git applies each patch.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use proptest::prelude::*;

use super::*;
use crate::change::FileChange;
use crate::finding::LineRange;
use crate::privacy::mask_text;

const PATH: &str = "sub/a b\"é.py";
const CODE: &str = "def mean(items):\n    total = sum(items)\n    return total / 0\n";
const FIX: &str = "    return total / len(items)";

fn token() -> String {
    format!("gh{}_{}", 'p', "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hJ3kM6")
}

/// As a review of `text` would report it. Lines count from 1.
fn finding(text: &str, start: usize, end: usize, replacement: &str) -> Finding {
    let file = FileChange::between(PATH, None, Some(&mask_text(text)));
    let mut finding = Finding {
        id: format!("{start:06}"),
        replacement: Some(replacement.to_owned()),
        replacement_ok: true,
        ..Finding::default()
    };
    finding.anchor(&file, Side::New, LineRange { start, end });
    finding
}

fn fixes(findings: &[Finding], now: &[u8], attribute: Option<(&str, &str)>) -> Fixes {
    let value = |name: &str| attribute.filter(|it| it.0 == name).map(|it| it.1.to_owned());
    Fixes::of(findings, |path| WorkFile::new(path, now.to_vec(), value))
}

#[track_caller]
fn applied(patches: &[Vec<u8>], bytes: &[u8], attributes: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let git = |args: &[&str], input: &[u8]| {
        let mut git = Command::new(which::which("git").unwrap());
        git.env_clear().env("GIT_CONFIG_NOSYSTEM", "1").current_dir(&folder).args(args);
        let mut git = git.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        git.stdin.take().unwrap().write_all(input).unwrap();
        let output = git.wait_with_output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{said}{}", input.escape_ascii());
    };
    if !attributes.is_empty() {
        git(&["init", "-q"], b"");
        fs::write(folder.path().join(".gitattributes"), attributes).unwrap();
    }
    fs::create_dir(folder.path().join("sub")).unwrap();
    fs::write(folder.path().join(PATH), bytes).unwrap();
    patches.iter().for_each(|patch| git(&["apply"], patch));
    fs::read(folder.path().join(PATH)).unwrap()
}

/// The file `now` after the fix, or why that is left out.
#[track_caller]
fn outcome(finding: Finding, now: &str) -> Result<String, LeftOut> {
    let mut fixes = fixes(&[finding], now.as_bytes(), None);
    match fixes.left_out.pop() {
        Some((_, reason)) => Err(reason),
        None => Ok(String::from_utf8(applied(&[fixes.patch()], now.as_bytes(), "")).unwrap()),
    }
}

#[test]
fn a_fix_follows_its_code_when_that_moves_or_is_indented() {
    let fix = || finding(CODE, 3, 3, "    if not items:\n        return 0\n    return total");
    let fixed =
        CODE.replace("return total / 0", "if not items:\n        return 0\n    return total");
    let in_class = |text: &str| format!("class A:\n{}", textwrap::indent(text, "\t"));
    assert_eq!(outcome(fix(), &format!("import a\n\n{CODE}")), Ok(format!("import a\n\n{fixed}")));
    assert_eq!(outcome(fix(), &in_class(CODE)), Ok(in_class(&fixed)));
}

#[test]
fn other_code_that_reads_the_same_is_never_patched() {
    let other = "\n\n\n\n\n\n\ndef other(x):\n    check(x)\n    return total / 0\n";
    let (both, fix) = (format!("{CODE}{other}"), || finding(CODE, 3, 3, FIX));
    let fixed = both.replacen("    return total / 0", FIX, 1);
    assert_eq!(outcome(fix(), &format!("\n{both}")), Ok(format!("\n{fixed}")));
    assert_eq!(outcome(fix(), &fixed), Err(LeftOut::Applied));
    assert_eq!(outcome(fix(), &both.replacen("/ 0", "/ 2", 1)), Err(LeftOut::Stale));
    assert_eq!(outcome(fix(), other), Err(LeftOut::Stale));
    assert_eq!(outcome(fix(), &format!("\n{CODE}{CODE}")), Err(LeftOut::Ambiguous));
}

#[test]
fn a_fix_is_not_made_twice() {
    let guard = "    assert items\n    return total / 0";
    for (line, replacement) in [(3, guard), (3, "return total / 0"), (2, "")] {
        let fix = || finding(CODE, line, line, replacement);
        let once = outcome(fix(), CODE).unwrap();
        assert_eq!(outcome(fix(), &once), Err(LeftOut::Applied), "{replacement}");
    }
}

#[test]
fn unchecked_overlapping_and_unsafe_fixes_are_left_out() {
    let text = format!("{CODE}KEY = '{}'\n", token());
    let masked_line = mask_text(&text).lines().last().unwrap().to_owned();
    let findings = [
        Finding { replacement_ok: false, ..finding(&text, 1, 1, "def mean(values):") },
        finding(&text, 3, 3, FIX),
        finding(&text, 2, 3, "    return 0"),
        finding(&text, 4, 4, "KEY = None"),
        finding(&text, 1, 1, &masked_line),
        finding(&text, 1, 1, "def mean\u{202e}(items):"),
    ];
    let left_out = fixes(&findings, text.as_bytes(), None).left_out;
    let overlaps = LeftOut::Overlaps("000003".to_owned());
    assert_eq!(
        left_out.into_iter().map(|(_, reason)| reason).collect::<Vec<_>>(),
        [LeftOut::Unchecked, overlaps, LeftOut::Secret, LeftOut::Secret, LeftOut::Invisible]
    );
}

#[test]
fn bytes_of_an_unknown_encoding_are_kept_and_none_is_guessed() {
    let bytes = b"# caf\xe9\nname = 'caf\xe9' + 1\n";
    let fix = |replacement| [finding(&String::from_utf8_lossy(bytes), 2, 2, replacement)];
    let kept = fixes(&fix("name = 'caf\u{fffd}' + '1'"), bytes, None).patch();
    assert_eq!(applied(&[kept], bytes, ""), b"# caf\xe9\nname = 'caf\xe9' + '1'\n");
    assert_eq!(fixes(&fix("name = 'café'"), bytes, None).left_out[0].1, LeftOut::Encoding);
}

#[test]
fn git_attributes_for_line_endings_and_encodings_are_followed() {
    let fixed = CODE.replace("    return total / 0", FIX);
    let fix = [finding(CODE, 3, 3, FIX)];
    let [old, new] = [CODE, &fixed].map(|text| text.replace('\n', "\r\n").into_bytes());
    assert_eq!(applied(&[fixes(&fix, &old, None).patch()], &old, "* text eol=crlf"), new);

    let [old, new] = [CODE, &fixed].map(|text| Saved::Utf16Le.bytes(text));
    let patch = fixes(&fix, &old, Some(("working-tree-encoding", "UTF-16LE-BOM"))).patch();
    assert_eq!(applied(&[patch], &old, "*.py working-tree-encoding=UTF-16LE-BOM"), new);
}

#[derive(Clone, Copy, Debug)]
enum Saved {
    Utf8,
    Utf8WithMark,
    Latin1,
    Utf16Le,
    Utf16Be,
}

impl Saved {
    fn bytes(self, text: &str) -> Vec<u8> {
        let marked = format!("\u{feff}{text}");
        match self {
            Self::Utf8 => text.into(),
            Self::Utf8WithMark => marked.into(),
            Self::Latin1 => encoding_rs::WINDOWS_1252.encode(text).0.into_owned(),
            Self::Utf16Le => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

/// What one part of a generated file is.
#[derive(Clone, Debug)]
enum Part {
    Plain(&'static str),
    Secret,
    /// A quoted line, with so many lines to put above it, in its place (`None` keeps it) and below.
    Faulty(usize, Option<usize>, usize),
}

fn part() -> impl Strategy<Value = Part> {
    let plain = ["", "}", "\tx = 'é'", "-- a", "++ b", "@@ -1 +1 @@", "\\ c", "::d", "\x1b[2J"];
    prop_oneof![
        3 => prop::sample::select(plain.to_vec()).prop_map(Part::Plain),
        2 => Just(Part::Secret),
        2 => (0..2_usize, prop::option::of(0..3_usize), 0..2_usize)
            .prop_filter("no change", |fix| *fix != (0, None, 0))
            .prop_map(|(above, instead, below)| Part::Faulty(above, instead, below)),
    ]
}

proptest! {
    #![proptest_config(crate::seeded(96))]

    #[test]
    fn patches_apply_change_only_the_quoted_lines_and_show_no_secret(
        parts in prop::collection::vec(part(), 1..10),
        saved in prop::sample::select(vec![
            Saved::Utf8, Saved::Utf8WithMark, Saved::Latin1, Saved::Utf16Le, Saved::Utf16Be,
        ]),
        ending in prop::sample::select(vec!["\n", "\r\n"]),
        ends_in_newline: bool,
        moved_by in 0..3_usize,
    ) {
        let (mut old, mut new, mut wanted) = (Vec::new(), Vec::new(), Vec::new());
        for (index, part) in parts.iter().enumerate() {
            let line = match part {
                Part::Plain(text) => (*text).to_owned(),
                Part::Secret => format!("k{index} = '{}'", token()),
                Part::Faulty(..) => format!("  faulty({index})"),
            };
            let made = |name: &str, count: usize| -> Vec<String> {
                (0..count).map(|number| format!("  {name}_é({index}, {number})")).collect()
            };
            if let Part::Faulty(above, instead, below) = *part {
                let instead = instead.map_or(vec![line.clone()], |count| made("instead", count));
                let lines = [made("above", above), instead, made("below", below)].concat();
                wanted.push((index + 1, lines.join("\n")));
                new.extend(lines);
            } else {
                new.push(line.clone());
            }
            old.push(line);
        }
        prop_assume!(!wanted.is_empty());
        let reviewed = old.join("\n") + "\n";
        let findings: Vec<Finding> =
            wanted.iter().map(|(line, text)| finding(&reviewed, *line, *line, text)).collect();
        let bytes = |lines: &[String], is_ended: bool| {
            let top = (0..moved_by).map(|number| format!("import m{number}"));
            let text: String = top.chain(lines.iter().cloned()).map(|line| line + ending).collect();
            saved.bytes(if is_ended { &text } else { text.strip_suffix(ending).unwrap_or("") })
        };
        // Deleting the last line leaves the newline of the line above, which is not quoted.
        let deletes_last = matches!(parts.last(), Some(Part::Faulty(0, Some(0), 0)));
        let (old, new) = (bytes(&old, ends_in_newline), bytes(&new, ends_in_newline || deletes_last));

        let attribute = matches!(saved, Saved::Latin1).then_some(("encoding", "latin1"));
        let fixes = fixes(&findings, &old, attribute);
        prop_assert_eq!(&fixes.left_out, &[]);
        let patch = fixes.patch();
        let shown = String::from_utf8_lossy(&patch).replace('\0', "");
        prop_assert!(!shown.contains(&token()) && !shown.contains(['\x1b']), "{}", shown);
        prop_assert_eq!(&applied(&[patch], &old, ""), &new, "{}", shown);
    }
}

#[test]
fn single_fixes_apply_in_either_order() {
    let findings =
        [finding(CODE, 1, 1, "import a\ndef mean(all):"), finding(CODE, 2, 2, "    b()")];
    let fixes = fixes(&findings, CODE.as_bytes(), None);
    for order in [[0, 1], [1, 0]] {
        let patches = order.map(|index| fixes.patch_for(&findings[index].id).unwrap());
        let fixed = b"import a\ndef mean(all):\n    b()\n    return total / 0\n";
        assert_eq!(applied(&patches, CODE.as_bytes(), ""), fixed);
    }
}
