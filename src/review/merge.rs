//! Joins reports of the same problem into one candidate.

use std::collections::BTreeSet;

use super::standing::Standing;
use crate::context::lookup::Lookup;
use crate::finding::{Finding, Severity, same_problem, similar_words};

const AGREEMENT_BONUS: u8 = 5;
/// These come at a bug from opposite ends, so their agreement says more than most.
const TELLING_PAIRS: [[&str; 2]; 2] = [["logic", "absence"], ["concurrency", "resources"]];
const PAIR_BONUS: u8 = 10;

/// A grounded finding that has not been judged yet.
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    pub finding: Finding,
    /// The separate requests that raised it. Briefs that shared a request are one voice.
    pub voices: BTreeSet<String>,
    /// The worst that a reviewer called it in this run.
    pub claimed: Option<Severity>,
    /// What its reviewer looked up, which its validator is likely to want too.
    pub lookups: Vec<Lookup>,
    pub standing: Option<Standing>,
    /// The worst report of the same lines in quite other words. It may be another problem, so it
    /// is heard if this one is rejected.
    pub other_account: Option<Finding>,
}

impl Candidate {
    pub fn keep_if_different(&mut self, other: Finding) {
        let is_worst =
            self.other_account.as_ref().is_none_or(|kept| other.severity > kept.severity);
        if is_worst && !similar_words(&self.finding, &other) {
            self.other_account = Some(other);
        }
    }
}

/// Each problem once, in the words of its most severe and most confident report.
pub fn merge(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    candidates.sort_by_cached_key(|one| {
        (one.finding.rank(), one.finding.found_by.clone(), one.finding.title.clone())
    });
    let mut merged: Vec<Candidate> = Vec::new();
    for candidate in candidates {
        match merged.iter_mut().find(|kept| same_problem(&kept.finding, &candidate.finding)) {
            Some(kept) => {
                kept.finding.absorb(&candidate.finding);
                kept.voices.extend(candidate.voices);
                kept.claimed = kept.claimed.max(candidate.claimed);
                kept.keep_if_different(candidate.finding);
            }
            None => merged.push(candidate),
        }
    }
    for candidate in &mut merged {
        candidate.finding.confidence =
            (candidate.finding.confidence + bonus(&candidate.voices)).min(100);
    }
    merged
}

fn bonus(voices: &BTreeSet<String>) -> u8 {
    let others = voices.len().saturating_sub(1).min(4) as u8;
    let has_pair = TELLING_PAIRS.iter().any(|pair| pair.iter().all(|&name| voices.contains(name)));
    others * AGREEMENT_BONUS + u8::from(has_pair) * PAIR_BONUS
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::LineRange;

    fn candidate(reviewer: &str, line: usize, severity: Severity) -> Candidate {
        let finding = Finding {
            lines: Some(LineRange::single(line)),
            severity,
            confidence: 60,
            title: format!("By {reviewer}"),
            found_by: vec![reviewer.to_owned()],
            ..Finding::default()
        };
        Candidate { finding, voices: [reviewer.to_owned()].into(), ..Candidate::default() }
    }

    #[test]
    fn the_worst_report_speaks_for_all() {
        let merged = merge(vec![
            candidate("logic", 3, Severity::Warning),
            candidate("boundary", 3, Severity::Critical),
            candidate("logic", 9, Severity::Warning),
        ]);
        let [first, second] = [&merged[0].finding, &merged[1].finding];
        assert_eq!((first.title.as_str(), first.severity), ("By boundary", Severity::Critical));
        assert_eq!(first.found_by, ["boundary", "logic"]);
        assert_eq!((first.confidence, second.confidence), (65, 60));
    }

    #[test]
    fn a_telling_pair_adds_the_most_confidence() {
        let pair = ["logic", "absence"].map(|name| candidate(name, 3, Severity::Warning));
        assert_eq!(merge(pair.to_vec())[0].finding.confidence, 75);
    }
}
