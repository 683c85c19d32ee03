//! An input is a model's answer or a bare quote, then a file's old and new text.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::parts;
use crate::change::{FileChange, LineKind, Side};
use crate::finding::quote::{self, squeeze};
use crate::model::answer::read;
use crate::review::answers::{ReviewAnswer, SummaryAnswer, VerdictAnswer};
use crate::source::diff;

pub fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let [answer, old, new] = parts(&text);
    let file = FileChange::from_texts("a.py", Some(old), Some(new), diff(old, new));
    if let Ok(review) = read::<ReviewAnswer>(answer) {
        let cut = answer.rsplit_once('}').map_or("", |(cut, _)| cut);
        let is_bare = answer.starts_with('{');
        assert!(!is_bare || read::<ReviewAnswer>(cut).is_err(), "a cut answer is unreadable");
        for claim in &review.findings {
            assert!(claim.confidence <= 100);
            check_stored(claim);
            check_quote(&file, &claim.quote);
        }
    }
    if let Ok(verdict) = read::<VerdictAnswer>(answer) {
        assert!(verdict.confidence <= 100);
        check_stored(&verdict);
    }
    if let Ok(summary) = read::<SummaryAnswer>(answer) {
        check_stored(&summary);
    }
    check_quote(&file, answer);
    check_added_lines(&file, new);
}

/// The cache holds answers as JSON, and a second run must see what the first did.
fn check_stored<T: Serialize + DeserializeOwned>(answer: &T) {
    let stored = json!(answer);
    let again = read::<T>(&stored.to_string()).map(|answer| json!(answer));
    assert_eq!(again, Ok(stored), "a stored answer reads back the same");
}

fn check_quote(file: &FileChange, quote: &str) {
    for found in quote::in_hunks(file, quote) {
        let lines: Vec<&str> = file.text(found.side).unwrap_or_default().lines().collect();
        let lines = lines.get(found.lines.start - 1..found.lines.end);
        let lines = squeeze(&lines.expect("a grounded quote's lines are in the file").join(" "));
        let is_shared = if found.whole {
            lines.split(|c: char| !c.is_ascii_alphanumeric()).all(|word| quote.contains(word))
        } else {
            lines.chars().any(|c| c != ' ' && quote.contains(c))
        };
        assert!(!lines.is_empty() && is_shared, "a grounded quote has its lines' words");
    }
}

fn check_added_lines(file: &FileChange, new: &str) {
    for line in file.lines_of(LineKind::Added).filter(|line| !line.text.trim().is_empty()).take(4) {
        for found in [quote::in_hunks(file, &line.text), quote::in_text(new, &line.text)] {
            let is_here = |found: &quote::QuoteMatch| {
                found.side == Side::New && found.whole && found.lines.contains(line.new)
            };
            assert!(found.iter().any(is_here), "an added line is found at its number");
        }
    }
}
