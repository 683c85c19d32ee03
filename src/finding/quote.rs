//! Finds quoted code in a file, forgiving spacing and decoration, but never other code.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::LineRange;
use crate::change::{Edit, FileChange, Line, Side, extension};

/// Part of a line that is shorter than this would match by chance.
const MIN_PARTIAL_BYTES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QuoteMatch {
    pub side: Side,
    pub lines: LineRange,
    /// The quote is these whole lines, and not a part of them.
    pub whole: bool,
    /// One of the lines is added or removed.
    pub changed: bool,
}

/// The best matches in the file's hunks, all equally good: whole lines before parts of lines,
/// changed lines before context, and the new side before removed lines.
pub fn in_hunks(file: &FileChange, quote: &str) -> Vec<QuoteMatch> {
    let hunks = Hunks::of(file);
    for quote in [quote, unfenced(quote), &unescaped(unfenced(quote))] {
        let matches = hunks.find(quote);
        if !matches.is_empty() {
            return matches;
        }
    }
    hunks.find_line_by_line(&unescaped(unfenced(quote)), &file.path).unwrap_or_default()
}

/// Every match in a whole file, of whole lines if there is any.
pub fn in_text(text: &str, quote: &str) -> Vec<QuoteMatch> {
    let rows = (1..).zip(text.lines()).map(|(number, line)| (number, compact(line), false));
    best(Flattened::new(Side::New, rows).find(&compact(quote)).collect())
}

/// Whether the quote is the header of a rename, a mode change or a file with no lines.
pub fn is_header(file: &FileChange, quote: &str) -> bool {
    let header = file.header();
    let is_in_header = |line: &str| header.iter().any(|known| line.starts_with(known.as_str()));
    let mut lines =
        unfenced(quote).lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
    (has_notable_header(file) || file.hunks.is_empty())
        && lines.peek().is_some()
        && lines.all(is_in_header)
}

/// Whether the header tells more than that the file is new, deleted or read whole.
pub fn has_notable_header(file: &FileChange) -> bool {
    file.header().len() > usize::from(file.edit != Edit::Modified)
}

/// Every run of white space as one space, and none at the ends.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn best(mut matches: Vec<QuoteMatch>) -> Vec<QuoteMatch> {
    let merit = |found: &QuoteMatch| (found.whole, found.changed, found.side == Side::New);
    let top = matches.iter().map(merit).max();
    matches.retain(|found| Some(merit(found)) == top);
    matches
}

/// Without white space, but for one space between two words.
fn compact(text: &str) -> String {
    let mut compact = String::with_capacity(text.len());
    text.split_whitespace().for_each(|word| push_word(&mut compact, word));
    compact
}

fn push_word(text: &mut String, word: &str) {
    if text.ends_with(is_word) && word.starts_with(is_word) {
        text.push(' ');
    }
    text.push_str(word);
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// What models put before a line: `12`, `12:`, `+12`, `Line 12:`, `L12-14`, `a.py:12:` or an arrow.
static LINE_LABEL: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"(?:[+-] ?|[\w./-]+:|[Ll]ines? ?|L)?[0-9]+(?:-[0-9]+)?(?: ?[:|.)→]|[ \t]|$)";
    Regex::new(&format!(r"(?m)^[ \t]*(?:{number}|>+ |→)")).expect("the pattern is valid")
});

/// A remark after a line of code. It needs a word, as `a // 2` is a division.
static REMARK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:^|\s)(#|//|/\*|<-+|←|-- |<!--).*\pL{3}.*$").expect("the pattern is valid")
});

fn without_markers(quote: &str, side: Side) -> String {
    let (own, other) = if side == Side::New { ('+', '-') } else { ('-', '+') };
    let lines = quote.lines().map(str::trim_start).filter(|line| !line.starts_with(other));
    compact(&lines.map(|line| line.strip_prefix(own).unwrap_or(line)).collect::<Vec<_>>().join(" "))
}

fn unfenced(quote: &str) -> &str {
    let quote = quote.trim();
    match quote.strip_prefix("```").and_then(|rest| rest.split_once('\n')) {
        Some((_, code)) => code.trim_end_matches('`'),
        None => quote.trim_matches('`'),
    }
}

/// Undoes escapes for JSON or HTML, and a typesetter's characters.
fn unescaped(quote: &str) -> String {
    const ESCAPES: [(&str, &str); 15] = [
        ("\\n", "\n"),
        ("\\t", " "),
        ("\\\"", "\""),
        ("\\_", "_"),
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&quot;", "\""),
        ("&amp;", "&"),
        ("“", "\""),
        ("”", "\""),
        ("‘", "'"),
        ("’", "'"),
        ("−", "-"),
        ("–", "-"),
        ("…", "..."),
    ];
    ESCAPES.iter().fold(quote.to_owned(), |quote, (escape, plain)| quote.replace(escape, plain))
}

fn without_remark<'a>(line: &'a str, path: &str) -> &'a str {
    match REMARK.captures(line).and_then(|found| found.get(1)) {
        Some(mark) if mark.as_str() == "//" && extension(path) == "py" => line,
        Some(mark) => &line[..mark.start()],
        None => line,
    }
}

/// Without the emphasis or the quotation marks around it, and a sentence's last stop.
fn unwrapped(line: &str) -> &str {
    let line = line.trim().trim_end_matches(['.', ';', ',']);
    let inside = |mark: &&str| line.strip_prefix(mark)?.strip_suffix(mark);
    ["**", "`", "\"", "'"].iter().find_map(inside).unwrap_or(line)
}

/// Both sides of each of a file's hunks.
struct Hunks(Vec<Flattened>);

impl Hunks {
    fn of(file: &FileChange) -> Self {
        let row = |(number, line): (usize, &Line)| (number, compact(&line.text), line.is_changed());
        let of_side = |side| {
            file.hunks.iter().map(move |hunk| Flattened::new(side, hunk.side(side).map(row)))
        };
        Self(of_side(Side::New).chain(of_side(Side::Old)).collect())
    }

    /// Consecutive lines: as they were typed, then without diff markers, then without labels too.
    fn find(&self, quote: &str) -> Vec<QuoteMatch> {
        let mut matches = self.find_on_sides(|_| compact(quote));
        if matches.is_empty() {
            matches = self.find_on_sides(|side| without_markers(quote, side));
        }
        if matches.is_empty() {
            let unlabelled = LINE_LABEL.replace_all(quote, "");
            matches = self.find_on_sides(|side| without_markers(&unlabelled, side));
        }
        matches
    }

    fn find_on_sides(&self, needle_for: impl Fn(Side) -> String) -> Vec<QuoteMatch> {
        let (new, old) = (needle_for(Side::New), needle_for(Side::Old));
        let needle = |side| if side == Side::New { &new } else { &old };
        let matches = self.0.iter().flat_map(|text| text.find(needle(text.side)));
        best(matches.filter(|found| found.side == Side::New || found.changed).collect())
    }

    /// A quote that skips lines or adds remarks. `None` unless all of its code is there. It stands
    /// at its first changed piece, or else at its first.
    fn find_line_by_line(&self, quote: &str, path: &str) -> Option<Vec<QuoteMatch>> {
        let mut pieces = Vec::new();
        for line in quote.lines() {
            let as_typed = self.find(line);
            if !as_typed.is_empty() {
                pieces.push(as_typed);
                continue;
            }
            if ["@@", "=== ", "```"].iter().any(|heading| line.trim_start().starts_with(heading)) {
                continue;
            }
            let code = without_remark(line, path).split("...").map(unwrapped);
            for piece in code.filter(|piece| piece.contains(char::is_alphanumeric)) {
                pieces.push(Some(self.find(piece)).filter(|matches| !matches.is_empty())?);
            }
        }
        let first_changed = pieces.iter().position(|matches| matches[0].changed);
        pieces.into_iter().nth(first_changed.unwrap_or(0))
    }
}

/// Lines without their white space, joined so that a quote matches however it is indented or wrapped.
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
            push_word(&mut text, &line);
            rows.push(Row { number, span: text.len() - line.len()..text.len(), changed });
        }
        Self { side, text, rows }
    }

    fn find<'a>(&'a self, needle: &'a str) -> impl Iterator<Item = QuoteMatch> + 'a {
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
            (whole || is_telling).then(|| QuoteMatch {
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
        self.text[..at].ends_with(is_word) && self.text[at..].starts_with(is_word)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::change::LineKind;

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
            "total=add( 1,2 )",
            "Line 2: total = add(1, 2)",
            "+2 total = add(1, 2)",
            "a.py:2: total = add(1, 2)",
            "total = add(1, 2)  # the bug is here",
            "total = add(1, 2) <-- wrong",
            "**total = add(1, 2)**",
            "\"total = add(1, 2)\"",
            "total = add(1, 2);",
            "total = add(1,\\n 2)",
            "def f(user): ... total = add(1, 2)",
            "@@ -1,3 +1,5 @@\n# Wrong:\ntotal = add(1, 2)",
        ] {
            assert_eq!(places(quote), [(Side::New, 2, 4)], "{quote}");
        }
        assert_eq!(places("-    check(user)"), [(Side::Old, 2, 2)]);
        assert_eq!(places("def f(user):\n    return max_size"), [(Side::New, 1, 1)]);
        assert_eq!(places("return max_size"), [(Side::New, 5, 5)]);
    }

    #[test]
    fn refuses_what_is_not_there() {
        for quote in [
            "",
            " \n",
            "...",
            "+",
            "size",
            "(",
            "total = add(1, 3)",
            "check(user)\n...\nevil()",
            "returnmax_size",
            "return max_size // count",
            "Line 2: evil()",
            "# a remark alone",
        ] {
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
