//! Finds quoted code in a file, forgiving white space, diff markers and line numbers.

use std::collections::BTreeSet;

use crate::change::{FileChange, Line, LineKind, Side};
use crate::finding::LineRange;

/// Part of a line that is shorter than this would match by chance.
const MIN_PARTIAL_BYTES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Match {
    pub side: Side,
    pub lines: LineRange,
    /// The quote is these whole lines, and not a part of them.
    pub whole: bool,
    changed: bool,
}

/// The best matches in the file's hunks, all equally good: whole lines before parts of lines,
/// changed lines before context, and the new side before removed lines.
pub fn in_hunks(file: &FileChange, quote: &str) -> Vec<Match> {
    let texts: Vec<Flattened> = [Side::New, Side::Old]
        .into_iter()
        .flat_map(|side| file.hunks.iter().map(move |hunk| (side, hunk)))
        .map(|(side, hunk)| {
            let row = |(number, line): (usize, &Line)| {
                (number, squeeze(&line.text), line.kind != LineKind::Context)
            };
            Flattened::new(side, hunk.side(side).map(row))
        })
        .collect();
    let find = |quote: &str| {
        let mut readings = [as_typed, without_markers, without_numbers].into_iter();
        let found = readings.find_map(|read| {
            let (new, old) = (read(quote, Side::New), read(quote, Side::Old));
            let needle = |side| if side == Side::New { &new } else { &old };
            let matches = texts.iter().flat_map(|text| text.find(needle(text.side)));
            Some(best(matches.filter(|found| found.side == Side::New || found.changed).collect()))
                .filter(|matches| !matches.is_empty())
        });
        found.unwrap_or_default()
    };
    let verbatim = find(quote);
    if !verbatim.is_empty() {
        return verbatim;
    }
    // A quote that skips lines stands at its first part, provided that every part is there.
    let mut parts: Vec<Vec<Match>> = parts(unfenced(quote)).iter().map(|part| find(part)).collect();
    if parts.is_empty() || parts.iter().any(Vec::is_empty) {
        Vec::new()
    } else {
        parts.swap_remove(0)
    }
}

/// Every match in a whole file, of whole lines if there is any.
pub fn in_text(text: &str, quote: &str) -> Vec<Match> {
    let rows = (1..).zip(text.lines()).map(|(number, line)| (number, squeeze(line), false));
    best(Flattened::new(Side::New, rows).find(&squeeze(quote)).collect())
}

/// Whether the quote is the header of a rename, a mode change or a file with no lines.
pub fn is_header(file: &FileChange, quote: &str) -> bool {
    let header = file.header();
    let is_in_header = |line: &str| header.iter().any(|known| line.starts_with(known.as_str()));
    let mut lines =
        unfenced(quote).lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
    (file.old_path.is_some() || file.mode_change.is_some() || file.hunks.is_empty())
        && lines.peek().is_some()
        && lines.all(is_in_header)
}

/// Every run of white space as one space, and none at the ends.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn best(mut matches: Vec<Match>) -> Vec<Match> {
    let merit = |found: &Match| (found.whole, found.changed, found.side == Side::New);
    let top = matches.iter().map(merit).max();
    matches.retain(|found| Some(merit(found)) == top);
    matches
}

fn as_typed(quote: &str, _: Side) -> String {
    squeeze(quote)
}

fn without_markers(quote: &str, side: Side) -> String {
    let (own, other) = if side == Side::New { ('+', '-') } else { ('-', '+') };
    let lines = quote.lines().map(str::trim_start).filter(|line| !line.starts_with(other));
    squeeze(&lines.map(|line| line.strip_prefix(own).unwrap_or(line)).collect::<Vec<_>>().join(" "))
}

fn without_numbers(quote: &str, side: Side) -> String {
    let lines = quote.lines().map(|line| {
        let rest = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
        rest.trim_start().trim_start_matches([':', '|'])
    });
    without_markers(&lines.collect::<Vec<_>>().join("\n"), side)
}

fn unfenced(quote: &str) -> &str {
    let quote = quote.trim();
    match quote.strip_prefix("```").and_then(|rest| rest.split_once('\n')) {
        Some((_, code)) => code.trim_end_matches('`'),
        None => quote.trim_matches('`'),
    }
}

fn parts(quote: &str) -> Vec<String> {
    let lines: Vec<&str> = quote.lines().collect();
    let parts = lines.split(|line| matches!(line.trim(), "..." | "…")).map(|part| part.join("\n"));
    parts.filter(|part| !part.trim().is_empty()).collect()
}

/// Lines joined by single spaces, so that a quote matches however it is indented or wrapped.
struct Flattened {
    side: Side,
    text: String,
    rows: Vec<Row>,
}

struct Row {
    number: usize,
    span: std::ops::Range<usize>,
    changed: bool,
}

impl Flattened {
    fn new(side: Side, lines: impl Iterator<Item = (usize, String, bool)>) -> Self {
        let (mut text, mut rows) = (String::new(), Vec::new());
        for (number, line, changed) in lines.filter(|(_, line, _)| !line.is_empty()) {
            rows.push(Row { number, span: text.len()..text.len() + line.len(), changed });
            text.push_str(&line);
            text.push(' ');
        }
        Self { side, text, rows }
    }

    fn find<'a>(&'a self, needle: &'a str) -> impl Iterator<Item = Match> + 'a {
        self.starts(needle).into_iter().filter_map(|start| {
            let end = start + needle.len();
            let first = self.rows.partition_point(|row| row.span.end <= start);
            let last = self.rows.partition_point(|row| row.span.end < end);
            let rows = self.rows.get(first..=last)?;
            let (first, last) = (rows.first()?, rows.last()?);
            let whole = first.span.start == start && last.span.end == end;
            let is_telling = needle.len() >= MIN_PARTIAL_BYTES
                && !self.splits_word(start)
                && !self.splits_word(end);
            (whole || is_telling).then(|| Match {
                side: self.side,
                lines: LineRange { start: first.number, end: last.number },
                whole,
                changed: rows.iter().any(|row| row.changed),
            })
        })
    }

    /// A search skips what overlaps its last match, so the start of each line is tried as well.
    fn starts(&self, needle: &str) -> BTreeSet<usize> {
        if needle.is_empty() {
            return BTreeSet::new();
        }
        let line_starts = self.rows.iter().map(|row| row.span.start);
        let at_lines = line_starts.filter(|&start| self.text[start..].starts_with(needle));
        self.text.match_indices(needle).map(|(start, _)| start).chain(at_lines).collect()
    }

    fn splits_word(&self, at: usize) -> bool {
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        self.text[..at].ends_with(is_word) && self.text[at..].starts_with(is_word)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn places(quote: &str) -> Vec<(Side, usize, usize)> {
        let old = "def f(user):\n    check(user)\n    return max_size\n";
        let new = "def f(user):\n    total = add(1,\n\n                2)\n    return max_size\n";
        let found = in_hunks(&FileChange::between("a.py", Some(old), Some(new)), quote);
        found.iter().map(|found| (found.side, found.lines.start, found.lines.end)).collect()
    }

    #[test]
    fn forgives_how_a_quote_is_written() {
        for quote in [
            "total = add(1, 2)",
            "+    total = add(1,\n+\n+      2)",
            "2 +    total = add(1,\n4 +     2)",
            "-    check(user)\n+    total = add(1,\n+ 2)",
            "```python\ntotal = add(1, 2)\n```",
            "`add(1, 2)`",
            "total = add(1, 2)\n...\nreturn max_size",
        ] {
            assert_eq!(places(quote), [(Side::New, 2, 4)], "{quote}");
        }
        assert_eq!(places("-    check(user)"), [(Side::Old, 2, 2)]);
        assert_eq!(places("return max_size"), [(Side::New, 5, 5)]);
    }

    #[test]
    fn refuses_what_is_not_there() {
        for quote in
            ["", " \n", "...", "+", "size", "(", "total = add(1, 3)", "check(user)\n...\nevil()"]
        {
            assert_eq!(places(quote), [], "{quote}");
        }
    }

    #[test]
    fn whole_lines_are_found_behind_a_match_that_overlaps_them() {
        let found = in_text("if a { b }\n}\n}\n", "}\n}");
        assert_eq!(
            found.iter().map(|found| found.lines).collect::<Vec<_>>(),
            [LineRange { start: 2, end: 3 }]
        );
    }

    #[test]
    fn a_rename_or_mode_change_is_quoted_by_its_header() {
        let mut file = FileChange::between("b.sh", Some("a\n"), Some("b\n"));
        assert!(!is_header(&file, "rename to b.sh"));
        (file.old_path, file.mode_change) = (Some("a.sh".into()), Some((0o100755, 0o100644)));
        assert!(is_header(&file, "rename from a.sh\nrename to b.sh"));
        assert!(is_header(&file, "new mode 100644"));
        assert!(!is_header(&file, "new mode 100755") && !is_header(&file, ""));
    }

    proptest! {
        #![proptest_config(crate::seeded(128))]

        #[test]
        fn a_changed_line_is_found_at_its_number(
            old in prop::collection::vec("[ \t]{0,2}[a-cé+-]{1,3}( [0-9])?", 0..30),
            new in prop::collection::vec("[ \t]{0,2}[a-dé+-]{1,3}( [0-9])?", 0..30),
            noise in "\\PC{0,20}",
        ) {
            let file = FileChange::between("a", Some(&old.join("\n")), Some(&new.join("\n")));
            for line in file.lines_of(LineKind::Added) {
                let found = in_hunks(&file, &line.text);
                prop_assert!(found.iter().all(|found| found.side == Side::New && found.whole));
                prop_assert!(found.iter().any(|found| found.lines.contains(line.new)));
            }
            for found in in_hunks(&file, &noise) {
                prop_assert!(found.lines.end <= old.len().max(new.len()));
            }
        }
    }
}
