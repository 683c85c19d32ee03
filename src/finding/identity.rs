//! The one test of whether two findings are the same problem.

use std::collections::BTreeSet;

use super::Finding;

/// The share of the shorter text's words that the other must have. Two reports of one bug
/// share its identifiers; two bugs on one line seldom share half their words.
const SIMILAR_WORDS: f32 = 0.5;

/// Same file, overlapping lines, and the same category or similar words.
pub fn same_problem(a: &Finding, b: &Finding) -> bool {
    let same_lines = match (a.lines, b.lines) {
        (Some(first), Some(second)) => a.side == b.side && first.overlaps(second),
        (None, None) => true,
        _ => false,
    };
    let same_category = a.category == b.category
        || a.also_filed_as.contains(&b.category)
        || b.also_filed_as.contains(&a.category);
    a.path == b.path && same_lines && (same_category || similar_words(a, b))
}

pub fn similar_words(a: &Finding, b: &Finding) -> bool {
    let (first, second) = (words(a), words(b));
    let shorter = first.len().min(second.len());
    shorter > 0 && first.intersection(&second).count() as f32 >= SIMILAR_WORDS * shorter as f32
}

/// Whether two findings at different places tell of one fault, such as a call and its callee.
pub fn same_story(a: &Finding, b: &Finding) -> bool {
    /// Short texts share half their words by chance.
    const MIN_SHARED_WORDS: usize = 12;
    similar_words(a, b) && words(a).intersection(&words(b)).count() >= MIN_SHARED_WORDS
}

/// Short words are mostly grammar, and a word's first letters stand in for its stem.
fn words(finding: &Finding) -> BTreeSet<String> {
    [&finding.title, &finding.problem]
        .into_iter()
        .flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'))
        .filter(|word| word.chars().count() > 3)
        .map(|word| word.chars().take(6).flat_map(char::to_lowercase).collect())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::{Category, LineRange};

    fn finding(start: usize, end: usize, category: Category, title: &str) -> Finding {
        let lines = Some(LineRange { start, end });
        Finding { path: "a.py".into(), lines, category, title: title.into(), ..Finding::default() }
    }

    #[test]
    fn needs_the_same_place_and_a_shared_category_or_wording() {
        let first = finding(3, 5, Category::Correctness, "Division by zero for empty items");
        assert!(same_problem(&first, &finding(5, 6, Category::Correctness, "Other words")));
        assert!(same_problem(&first, &finding(4, 4, Category::Risk, "Empty items divide by zero")));
        assert!(!same_problem(&first, &finding(4, 4, Category::Docs, "Missing changelog entry")));
        assert!(!same_problem(&first, &finding(6, 6, Category::Correctness, &first.title)));
        assert!(!same_problem(&first, &Finding { path: "b.py".into(), ..first.clone() }));
    }
}
