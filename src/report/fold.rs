//! Folds prose into lines, and leaves whole what a person may want to copy.

use textwrap::core::Word;
use textwrap::wrap_algorithms::wrap_first_fit;
use unicode_width::UnicodeWidthStr;

/// Longer lines of prose are hard to read.
pub const WIDEST_PROSE: usize = 100;

/// Lines of at most `first` columns, then of `rest`. A command, a path or an address that is wider
/// is left for the terminal to fold, which keeps it one line when it is copied.
pub fn fold(text: &str, first: usize, rest: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for paragraph in text.split('\n') {
        let words = words(paragraph, rest.max(1));
        // After a long label, the first word may only fit on a line of its own.
        let first_word = words.first().map_or(0, |word| word.word.width());
        if lines.is_empty() && first_word > first && first_word <= rest {
            lines.push(String::new());
        }
        let widths = [if lines.is_empty() { first } else { rest }, rest].map(|it| it as f64);
        for line in wrap_first_fit(&words, &widths) {
            let line: String = line.iter().flat_map(|word| [word.word, word.whitespace]).collect();
            lines.push(line.trim_end().to_owned());
        }
    }
    lines
}

fn words(paragraph: &str, width: usize) -> Vec<Word<'_>> {
    if paragraph.trim_start().starts_with("git review ") {
        return vec![Word::from(paragraph)];
    }
    let mut words = Vec::new();
    let mut rest = paragraph;
    while !rest.is_empty() {
        let length = word_length(rest, width);
        let (word, after) =
            rest.split_at(rest.len() - rest[length..].trim_start_matches(' ').len());
        // Chinese and Japanese have no spaces to fold at.
        if word.contains(['`', '/']) || word.is_ascii() {
            words.push(Word::from(word));
        } else {
            words.extend(textwrap::core::break_words([Word::from(word)], width));
        }
        rest = after;
    }
    words
}

/// Up to the first space, or past a code span that is a git command or fits a line.
fn word_length(text: &str, width: usize) -> usize {
    let space_from = |start: usize| text[start..].find(' ').map_or(text.len(), |at| start + at);
    let end = space_from(0);
    let span = text[..end].split_once('`').filter(|(_, inside)| !inside.contains('`'));
    let open = span.map(|(before, _)| before.len() + 1);
    match open.and_then(|open| Some(open..open + text[open..].find('`')?)) {
        Some(span)
            if text[span.clone()].contains("git ")
                || text[..space_from(span.end)].width() <= width =>
        {
            space_from(span.end)
        }
        _ => end,
    }
}

#[cfg(test)]
mod tests {
    use super::fold;

    #[test]
    fn prose_is_folded_and_what_gets_copied_is_not() {
        for (text, wanted) in [
            ("one two three four\n\n  five", "one two|three four||  five"),
            ("run `git fetch --unshallow`, then go", "run|`git fetch --unshallow`,|then go"),
            ("say `a b c` and `a b c d e f g`", "say `a b c`|and `a b c|d e f g`"),
            ("in src/a/very/long/path.rs now", "in|src/a/very/long/path.rs|now"),
            ("git review rules add x", "git review rules add x"),
            ("ああああああああ", "あああああ|あああ"),
        ] {
            assert_eq!(fold(text, 11, 11).join("|"), wanted);
        }
    }
}
