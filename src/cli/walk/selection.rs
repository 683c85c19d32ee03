//! Reads which findings to open: `3`, `1-4`, `1,4`, a category, a severity, `no nits` or `all`.

use crate::finding::{Category, Severity};
use crate::store::Recalled;

pub const EXAMPLES: &str = "3, 1-4, 1,4, a category, a severity, no nits, or all";

/// Indices into `items`, in their order. The error is a sentence for the user.
pub fn select(typed: &str, items: &[Recalled]) -> Result<Vec<usize>, String> {
    let typed = typed.to_lowercase().replace('–', "-").replace("no-", "no ");
    let typed = typed.split('-').map(str::trim).collect::<Vec<_>>().join("-");
    let mut words = typed.split([',', ' ', '\t']).filter(|word| !matches!(*word, "" | "and"));
    let (mut wanted, mut unwanted) = (None::<Vec<usize>>, Vec::new());
    while let Some(word) = words.next() {
        if word == "no" {
            unwanted.extend(matching(words.next().unwrap_or(word), items)?);
        } else {
            wanted.get_or_insert_default().extend(matching(word, items)?);
        }
    }
    let is_chosen = |index: &usize| {
        wanted.as_ref().is_none_or(|wanted| wanted.contains(index)) && !unwanted.contains(index)
    };
    let chosen: Vec<usize> = (0..items.len()).filter(is_chosen).collect();
    if chosen.is_empty() { Err(format!("No finding matches `{typed}`.")) } else { Ok(chosen) }
}

fn matching(word: &str, items: &[Recalled]) -> Result<Vec<usize>, String> {
    let those = |test: &dyn Fn(&Recalled) -> bool| {
        Ok((0..items.len()).filter(|&index| test(&items[index])).collect())
    };
    let (first, last) = word.split_once('-').unwrap_or((word, word));
    if word == "all" {
        those(&|_| true)
    } else if matches!(word, "hunch" | "hunches") {
        those(&|item| item.is_hunch)
    } else if items.iter().any(|item| item.finding.id == word) {
        those(&|item| item.finding.id == word)
    } else if let Some(category) = Category::named(word) {
        those(&|item| item.finding.category == category)
    } else if let Ok(severity) = word.trim_end_matches('s').parse::<Severity>() {
        those(&|item| item.finding.severity == severity)
    } else if let (Ok(first), Ok(last)) = (first.parse::<usize>(), last.parse::<usize>()) {
        match [first, last].into_iter().find(|number| !(1..=items.len()).contains(number)) {
            Some(number) => Err(format!("There is no {number}: the list ends at {}.", items.len())),
            None => Ok((first.min(last) - 1..first.max(last)).collect()),
        }
    } else {
        Err(format!("`{word}` is not a selection. Try {EXAMPLES}."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::Finding;

    fn numbers(typed: &str) -> Result<Vec<usize>, String> {
        let items = [
            ("aaaaaa", Severity::Critical, Category::Security),
            ("123456", Severity::Warning, Category::Tests),
            ("cccccc", Severity::Suggestion, Category::Nit),
            ("dddddd", Severity::Warning, Category::Security),
        ]
        .map(|(id, severity, category)| Recalled {
            finding: Finding { id: id.into(), severity, category, ..Finding::default() },
            is_hunch: id == "dddddd",
        });
        Ok(select(typed, &items)?.iter().map(|index| index + 1).collect())
    }

    #[test]
    fn every_form() {
        for (typed, wanted) in [
            ("3", &[3][..]),
            ("1-3", &[1, 2, 3]),
            ("3 – 2", &[2, 3]),
            ("4,1, 1", &[1, 4]),
            ("Security", &[1, 4]),
            ("test", &[2]),
            ("warnings", &[2, 4]),
            ("critical and nits", &[1, 3]),
            ("no nits", &[1, 2, 4]),
            ("2-4 no hunches", &[2, 3]),
            ("123456", &[2]),
            ("ALL", &[1, 2, 3, 4]),
        ] {
            assert_eq!(numbers(typed).unwrap(), wanted, "{typed}");
        }
    }

    #[test]
    fn a_mistake_is_explained() {
        assert_eq!(numbers("0").unwrap_err(), "There is no 0: the list ends at 4.");
        assert_eq!(numbers("2-9").unwrap_err(), "There is no 9: the list ends at 4.");
        assert_eq!(numbers("docs").unwrap_err(), "No finding matches `docs`.");
        for typed in ["no", "1-", "-", "securty"] {
            assert!(numbers(typed).unwrap_err().contains("is not a selection"), "{typed}");
        }
    }
}
