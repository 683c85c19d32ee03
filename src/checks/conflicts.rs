//! Reports the markers of a merge conflict that was committed unresolved.

use super::Found;
use super::allow::ALLOW;
use super::samples::{is_documentation, is_test_material};
use crate::change::{FileChange, Line, LineKind, has_source_extension};
use crate::finding::{Finding, Severity};

/// Git's default; the attribute `conflict-marker-size` only makes markers longer.
const MARKER_SIZE: usize = 7;

pub(super) fn check(file: &FileChange) -> Vec<Found> {
    let (meant, real): (Vec<&Line>, Vec<&Line>) =
        openers(file).into_iter().partition(|opener| looks_meant(file, opener.new));
    let real = real.into_iter().map(|opener| found(opener, Severity::Critical));
    // One warning is enough for a file that is about conflicts.
    real.chain(meant.first().map(|opener| found(opener, Severity::Warning))).collect()
}

/// The added first lines of conflicts that have all three markers in order.
fn openers(file: &FileChange) -> Vec<&Line> {
    let mut openers = Vec::new();
    let mut open: Option<(&Line, usize)> = None;
    let mut is_divided = false;
    for line in file.lines().filter(|line| line.kind != LineKind::Removed) {
        match (marker(&line.text), open) {
            (Some(('<', size)), _) if line.kind == LineKind::Added => {
                (open, is_divided) = (Some((line, size)), false);
            }
            (Some(('=', size)), Some((_, wanted))) if size == wanted => is_divided = true,
            (Some(('>', size)), Some((opener, wanted))) if size == wanted && is_divided => {
                if !opener.text.contains(ALLOW) {
                    openers.push(opener);
                }
                open = None;
            }
            _ => {}
        }
    }
    openers
}

fn marker(line: &str) -> Option<(char, usize)> {
    let sign = line.chars().next().filter(|sign| "<=>".contains(*sign))?;
    let label = line.trim_start_matches(sign);
    let size = line.len() - label.len();
    let ends_well = label.trim().is_empty() || sign != '=' && label.starts_with(' ');
    (size >= MARKER_SIZE && ends_well).then_some((sign, size))
}

/// Tests and changelogs have real conflicts more often than any other file, so being one is not
/// enough: the markers must be in a fixture, a test's string or a document's code block.
fn looks_meant(file: &FileChange, line: usize) -> bool {
    let above: Vec<&str> = match &file.new {
        Some(text) => text.lines().take(line - 1).collect(),
        None => {
            let shown = file.lines().filter(|l| l.kind != LineKind::Removed && l.new < line);
            shown.map(|line| line.text.as_str()).collect()
        }
    };
    let is_open = |quote: &str| {
        let count =
            |line: &&str| line.matches(quote).count() - line.matches(&format!("\\{quote}")).count();
        above.iter().map(count).sum::<usize>() % 2 == 1
    };
    let is_fenced = |fence: &str| {
        above.iter().filter(|line| line.trim_start().starts_with(fence)).count() % 2 == 1
    };
    if is_test_material(&file.path) {
        !has_source_extension(&file.path) || ["\"", "'''", "`"].into_iter().any(is_open)
    } else {
        is_documentation(&file.path)
            && (is_fenced("```")
                || is_fenced("~~~")
                || file.path.ends_with(".adoc") && is_fenced("----"))
    }
}

fn found(opener: &Line, severity: Severity) -> Found {
    let finding = Finding {
        severity,
        title: "Unresolved merge conflict".into(),
        problem: "The file still holds a conflict's markers and both of its sides.".into(),
        fix: format!(
            "Keep the right lines and delete the three markers. If they are meant, put `{ALLOW}` \
             on the first."
        ),
        ..Finding::default()
    };
    Found { line: opener.new, culprit: "<".repeat(MARKER_SIZE), finding }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Severity::{Critical, Warning};

    const CONFLICT: &str = "<<<<<<< HEAD\na\n||||||| base\nb\n=======\nc\n>>>>>>> other\n";

    fn added(path: &str, text: &str) -> Vec<(usize, Severity)> {
        let found = check(&FileChange::between(path, None, Some(text)));
        found.iter().map(|found| (found.line, found.finding.severity)).collect()
    }

    #[test]
    fn all_three_markers_in_order_are_reported_at_the_first() {
        assert_eq!(
            added("a.py", &format!("x\n{CONFLICT}{CONFLICT}")),
            [(2, Critical), (9, Critical)]
        );
        assert_eq!(added("a.py", &CONFLICT.replace('\n', "\r\n")), [(1, Critical)]);
        assert_eq!(added("a.rst", "Install\n=======\n>>>>>>> quoted\n"), []);
        assert_eq!(added("a.py", "<<<<<<< a\n>>>>>>> b\n=======\n"), []);
        assert_eq!(added("a.py", &CONFLICT.replace("HEAD", "HEAD git-review:allow")), []);
    }

    #[test]
    fn markers_far_apart_are_found_and_old_ones_are_not() {
        let body: String = (0..20).map(|n| format!("line {n}\n")).collect();
        let new = format!("<<<<<<< HEAD\n{body}=======\n>>>>>>> other\n");
        assert_eq!(check(&FileChange::between("a.py", Some(&body), Some(&new))).len(), 1);
        let edited = CONFLICT.replace("\nc\n", "\nd\n");
        assert!(check(&FileChange::between("a.py", Some(CONFLICT), Some(&edited))).is_empty());
    }

    #[test]
    fn markers_on_show_only_warn() {
        assert_eq!(added("guide.md", &format!("```\n{CONFLICT}{CONFLICT}```\n")), [(2, Warning)]);
        assert_eq!(added("tests/data/merge.txt", CONFLICT), [(1, Warning)]);
        assert_eq!(added("test_a.py", &format!("x = \"\"\"\n{CONFLICT}\"\"\"\n")), [(2, Warning)]);
        assert_eq!(added("CHANGELOG.md", &format!("```\n```\n{CONFLICT}")), [(3, Critical)]);
        assert_eq!(added("test_a.py", &format!("x = \"a\"\n{CONFLICT}")), [(2, Critical)]);
    }
}
