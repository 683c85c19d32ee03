//! The comments that say that a secret on a line is meant to be there.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

/// Our own mark, which silences every check.
pub const ALLOW: &str = "git-review:allow";
/// Those of other scanners, so that a team need not mark a line twice.
const ON_ITS_LINE: [&str; 13] = [
    ALLOW,
    "gitleaks:allow",
    "betterleaks:allow",
    "trufflehog:ignore",
    "kingfisher:ignore",
    "ggignore",
    "allowlist secret",
    "whitelist secret",
    "secretlint-disable-line",
    "checkov:skip=CKV_SECRET",
    "nosec",
    "nosecret",
    "nosemgrep",
];
const ON_THE_LINE_ABOVE: [&str; 2] = ["allowlist nextline secret", "secretlint-disable-next-line"];

static MARKS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let marks = ON_ITS_LINE.iter().chain(&ON_THE_LINE_ABOVE);
    let searcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(marks);
    searcher.expect("a few short keywords fit an automaton")
});

/// The marks on one line.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Marks {
    pub for_this_line: bool,
    pub for_next_line: bool,
}

impl Marks {
    pub fn on(line: &str) -> Self {
        let mut marks = Self::default();
        for hit in MARKS.find_iter(line) {
            let is_whole_word = !line[..hit.start()].ends_with(char::is_alphanumeric)
                && !line[hit.end()..].starts_with(char::is_alphanumeric);
            let is_for_this_line = hit.pattern().as_usize() < ON_ITS_LINE.len();
            marks.for_this_line |= is_whole_word && is_for_this_line;
            marks.for_next_line |= is_whole_word && !is_for_this_line;
        }
        marks
    }
}
