//! An input is a patch and the file `a.txt`, or three versions of that file.

use std::sync::Arc;

use super::{parts, with_crlf_and_mark};
use crate::change::{FileChange, Hunk, LineKind, MemorySnapshot, Side};
use crate::error::Result;
use crate::source::{diff, patch};

pub fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let [first, second, third] = parts(&text);
    if !third.is_empty() {
        return check_series([first, second, third]);
    }
    let files = read(if second.is_empty() { input } else { first.as_bytes() }, second);
    match &files {
        Ok(files) => files.iter().for_each(check_file),
        Err(error) => assert_eq!(error.code, "bad_patch"),
    }
    if let Some(saved) = with_crlf_and_mark(first).filter(|_| str::from_utf8(input).is_ok()) {
        let [plain, saved] = [first, &saved].map(|patch| read(patch.as_bytes(), second).ok());
        assert_eq!(plain, saved, "line endings change nothing");
    }
}

fn read(patch: &[u8], file: &str) -> Result<Vec<FileChange>> {
    let tree = Arc::new(MemorySnapshot::new([("a.txt", file)]));
    Ok(patch::change_to(Some(tree), patch.to_vec(), "input")?.files)
}

fn check_file(file: &FileChange) {
    let mut path_parts = file.names().flat_map(|name| name.split('/'));
    assert!(path_parts.all(|part| !matches!(part, "" | "." | "..")), "paths stay inside");
    assert!(file.hunks.iter().all(|hunk| !hunk.lines.is_empty()), "no hunk is empty");
    for side in [Side::Old, Side::New] {
        let whole: Option<Vec<&str>> = file.text(side).map(|text| text.lines().collect());
        let mut previous = 0;
        for (number, line) in file.hunks.iter().flat_map(|hunk| hunk.side(side)) {
            assert!(number > previous, "line numbers rise from 1");
            previous = number;
            if let Some(whole) = &whole {
                let there = whole.get(number - 1).map(|text| text.trim_end_matches('\r'));
                assert_eq!(there, Some(line.text.as_str()), "a hunk's line is at its number");
            }
        }
    }
}

/// Two patches in a row lead from the first version to the last.
fn check_series(versions: [&str; 3]) {
    let plain = |line: &str| line.replace(['\r', '\0', '\u{feff}'], "") + "\n";
    let [old, middle, new]: [String; 3] = versions.map(|text| text.lines().map(plain).collect());
    let series = printed(&diff(&old, &middle)) + &printed(&diff(&middle, &new));
    let files = read(series.as_bytes(), &old).expect("a true series is read");
    files.iter().for_each(check_file);
    match &files[..] {
        [] => assert_eq!(old, new, "a change is not lost"),
        [file] => {
            let is_before = file.old.as_deref() == Some(&old) && file.new.as_deref() == Some(&new);
            // The first version may look as if it had the patch already.
            assert!(is_before || file.new.as_deref() == Some(&old), "the series applies");
        }
        _ => panic!("one file stays one file"),
    }
}

fn printed(hunks: &[Hunk]) -> String {
    let mut text = String::from(if hunks.is_empty() { "" } else { "--- a/a.txt\n+++ b/a.txt\n" });
    for hunk in hunks {
        let span = |side, start: usize| match hunk.side(side).count() {
            0 => format!("{},0", start - 1),
            count => format!("{start},{count}"),
        };
        let first = &hunk.lines[0];
        text += &format!("@@ -{} +{} @@\n", span(Side::Old, first.old), span(Side::New, first.new));
        for line in &hunk.lines {
            let mark = match line.kind {
                LineKind::Context => ' ',
                LineKind::Added => '+',
                LineKind::Removed => '-',
            };
            text += &format!("{mark}{}\n", line.text);
        }
    }
    text
}
