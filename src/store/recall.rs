//! Finds a finding again by the id that a user typed.

use super::{Dismissal, LastReview, Store};
use crate::error::{Error, Result};
use crate::finding::Finding;

/// Anything shorter is more likely a number from the list in `walk` than the start of an id.
const MIN_PREFIX: usize = 3;

#[derive(Clone, Debug)]
pub struct Recalled {
    pub finding: Finding,
    pub is_hunch: bool,
}

impl LastReview {
    /// The findings and then the hunches.
    pub fn recalled(&self) -> Vec<Recalled> {
        let recall = |(index, finding): (usize, &Finding)| Recalled {
            finding: finding.clone(),
            is_hunch: index >= self.findings.len(),
        };
        self.all().enumerate().map(recall).collect()
    }
}

impl Store {
    /// Every finding that any branch or dismissal knows, the latest first. An id may come again.
    pub fn recall(&self, dismissals: &[Dismissal]) -> Vec<Recalled> {
        let confirmed = |finding| Recalled { finding, is_hunch: false };
        let mut all = self.last_review().map(|last| last.recalled()).unwrap_or_default();
        all.extend(self.ledger().findings().cloned().map(confirmed));
        all.extend(self.last_reviews().flat_map(|last| last.recalled()));
        all.extend(dismissals.iter().map(|dismissal| confirmed(dismissal.finding.clone())));
        all
    }
}

/// The first item with this id, or with the only id that starts so. `None` if there is none.
pub fn by_id<'a, T>(
    typed: &str,
    items: &'a [T],
    finding: impl Fn(&T) -> &Finding,
) -> Result<Option<&'a T>> {
    let prefix = typed.trim().to_lowercase();
    let mut matches: Vec<&T> =
        items.iter().filter(|item| finding(item).id.starts_with(&prefix)).collect();
    if let Some(exact) = matches.iter().find(|item| finding(item).id == prefix) {
        return Ok(Some(exact));
    }
    if prefix.len() < MIN_PREFIX {
        let message = format!("`{typed}` is too short for an id: give {MIN_PREFIX} digits or more");
        return Err(Error::new("unknown_id", message).hint("`git review show` lists the ids"));
    }
    matches.sort_by_key(|item| &finding(item).id);
    matches.dedup_by_key(|item| &finding(item).id);
    if matches.len() > 1 {
        let named = |item: &&T| format!("{} ({})", finding(item).id, finding(item).place());
        let names: Vec<String> = matches.iter().map(named).collect();
        let message = format!("`{typed}` could be {}", names.join(" or "));
        return Err(Error::new("ambiguous_id", message).hint("give more of the id"));
    }
    Ok(matches.pop())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_must_be_long_enough_and_fit_one_id() {
        let finding = |(id, path): (&str, &str)| Finding {
            id: id.into(),
            path: path.into(),
            ..Finding::default()
        };
        let all = [("abc123", "latest"), ("abc999", "b"), ("abc123", "older")].map(finding);
        let path = |typed| by_id(typed, &all, |it| it).map(|it| it.map(|it| it.path.as_str()));
        assert_eq!(path("abc123"), Ok(Some("latest")));
        assert_eq!(path("ABC1"), Ok(Some("latest")));
        assert_eq!(path("abd"), Ok(None));
        assert_eq!(path("abc").unwrap_err().code, "ambiguous_id");
        assert_eq!(path("").unwrap_err().code, "unknown_id");
    }
}
