//! Joins reports of the same problem into one candidate.

use std::collections::BTreeSet;

use super::ground::ground;
use super::reviewers::ReviewerClaim;
use super::{Filtered, Subject};
use crate::context::lookup::Lookup;
use crate::finding::{Finding, Severity, State, same_problem, same_story, similar_words};

/// Reviewers are told to report nothing less certain.
const MIN_CLAIM_CONFIDENCE: u8 = 40;
const AGREEMENT_BONUS: u8 = 5;
/// These come at a bug from opposite ends, so their agreement says more than most.
const TELLING_PAIRS: [[&str; 2]; 2] = [["logic", "absence"], ["concurrency", "resources"]];
const PAIR_BONUS: u8 = 10;

/// A grounded finding that has not been validated yet.
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    pub finding: Finding,
    /// The separate conversations that raised it, by reviewer. Shared ones count as one.
    pub conversations: BTreeSet<String>,
    /// The worst that a reviewer called it in this run.
    pub claimed: Option<Severity>,
    /// What its validator is shown from the start.
    pub evidence: Vec<Lookup>,
    /// An earlier review confirmed it.
    pub is_standing: bool,
    /// The worst report of the same lines in quite other words. It may be another problem, so it
    /// is validated if this one is rejected.
    pub other_account: Option<Finding>,
}

impl Candidate {
    fn keep_if_different(&mut self, other: Finding) {
        let is_worst =
            self.other_account.as_ref().is_none_or(|kept| other.severity > kept.severity);
        if is_worst && !similar_words(&self.finding, &other) {
            self.other_account = Some(other);
        }
    }
}

/// Grounds and merges the claims. Each one that is left out is counted.
pub fn candidates(
    subject: Subject,
    claims: &[ReviewerClaim],
    filtered: &mut Filtered,
) -> Vec<Candidate> {
    let (mut believed, mut doubted, mut invented) = (Vec::new(), Vec::new(), BTreeSet::new());
    for ReviewerClaim { claim, reviewer, was_alone } in claims {
        let Some(finding) = ground(claim, &subject.plan.files.kept, subject.guidance) else {
            // Many reviewers may invent the same thing.
            invented.insert((&claim.path, &claim.quote, &claim.rule));
            continue;
        };
        // A model that thinks in fractions gives 0 or 1, so a critical is validated regardless.
        let is_believed =
            claim.confidence >= MIN_CLAIM_CONFIDENCE || finding.severity == Severity::Critical;
        let list = if is_believed { &mut believed } else { &mut doubted };
        list.push(Candidate {
            conversations: [if *was_alone { reviewer.clone() } else { String::new() }].into(),
            claimed: Some(finding.severity),
            evidence: claim.evidence.clone(),
            finding: Finding { found_by: vec![reviewer.clone()], ..finding },
            ..Candidate::default()
        });
    }
    let believed = merge(believed);
    doubted.retain(|it| !believed.iter().any(|kept| same_problem(&kept.finding, &it.finding)));
    filtered.ungrounded += invented.len();
    filtered.rejected += merge(doubted).len();
    believed
}

/// Adds the findings that stand from earlier reviews, ranks all, and gives each an id. A candidate
/// that repeats a standing finding takes its place.
pub fn with_standing(subject: Subject, mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    let standing = subject.earlier.standing().filter(|it| subject.plan.part_at(it).is_some());
    for mut then in standing.cloned() {
        let repeats = |it: &&mut Candidate| !it.is_standing && same_problem(&then, &it.finding);
        let Some(candidate) = candidates.iter_mut().find(repeats) else {
            candidates.push(Candidate { finding: then, is_standing: true, ..Candidate::default() });
            continue;
        };
        let now = &mut candidate.finding;
        (now.id, now.state) = (then.id.clone(), State::Standing);
        if then.severity > now.severity {
            then.absorb(now);
            std::mem::swap(now, &mut then);
        }
        candidate.keep_if_different(then);
        candidate.is_standing = true;
    }
    candidates.sort_by_cached_key(|candidate| candidate.finding.rank());
    let findings = candidates.iter_mut().map(|it| &mut it.finding).collect();
    subject.earlier.identify(findings, subject.built_in.iter().map(|it| it.id.clone()).collect());
    candidates
}

/// A line for each, for the reviewers who come after.
pub fn listed(candidates: &[Candidate]) -> String {
    candidates.iter().map(|it| format!("{}: {}\n", it.finding.place(), it.finding.title)).collect()
}

/// Each problem once, in the words of its most severe and most confident report.
fn merge(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    candidates.sort_by_cached_key(|one| {
        (one.finding.rank(), one.finding.found_by.clone(), one.finding.title.clone())
    });
    let mut merged: Vec<Candidate> = Vec::new();
    for candidate in candidates {
        match merged.iter_mut().find(|kept| same_problem(&kept.finding, &candidate.finding)) {
            Some(kept) => {
                kept.finding.absorb(&candidate.finding);
                kept.conversations.extend(candidate.conversations);
                kept.claimed = kept.claimed.max(candidate.claimed);
                kept.keep_if_different(candidate.finding);
            }
            None => merged.push(candidate),
        }
    }
    let mut faults: Vec<Candidate> = Vec::new();
    for candidate in merged {
        // A reviewer who reported both places meant two faults.
        let is_same_fault = |kept: &&mut Candidate| {
            let (kept, other) = (&kept.finding, &candidate.finding);
            same_story(kept, other) && !kept.found_by.iter().any(|it| other.found_by.contains(it))
        };
        match faults.iter_mut().find(is_same_fault) {
            Some(kept) => {
                kept.finding.absorb(&candidate.finding);
                kept.other_account.get_or_insert(candidate.finding);
            }
            None => faults.push(candidate),
        }
    }
    for Candidate { finding, conversations, .. } in &mut faults {
        finding.confidence = (finding.confidence + bonus(conversations)).min(100);
    }
    faults
}

fn bonus(conversations: &BTreeSet<String>) -> u8 {
    let others = conversations.len().saturating_sub(1).min(4) as u8;
    let has_pair =
        TELLING_PAIRS.iter().any(|pair| pair.iter().all(|&name| conversations.contains(name)));
    others * AGREEMENT_BONUS + u8::from(has_pair) * PAIR_BONUS
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::LineRange;
    use crate::review::prompt::answers::Claim;
    use crate::review::sample::{BUG, Sample};

    fn candidate(reviewer: &str, line: usize, severity: Severity) -> Candidate {
        let finding = Finding {
            lines: Some(LineRange::single(line)),
            severity,
            confidence: 60,
            title: format!("By {reviewer}"),
            found_by: vec![reviewer.to_owned()],
            ..Finding::default()
        };
        Candidate { finding, conversations: [reviewer.to_owned()].into(), ..Candidate::default() }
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
    fn one_fault_told_at_two_places_is_one_unless_one_reviewer_told_both() {
        let story = "Closing the session twice frees its socket buffer again, because cleanup \
                     runs before the timeout handler clears that pointer";
        for (second, faults) in [("tests", 1), ("quality", 2)] {
            let mut pair = [
                candidate("quality", 3, Severity::Critical),
                candidate(second, 40, Severity::Warning),
            ];
            pair.iter_mut().for_each(|it| it.finding.problem = story.into());
            assert_eq!(merge(pair.into()).len(), faults, "{second}");
        }
    }

    #[test]
    fn no_claim_vanishes_without_a_count() {
        for (quote, severity, confidence, expected) in [
            (BUG, Severity::Warning, 40, (1, 0, 0)),
            (BUG, Severity::Warning, 39, (0, 1, 0)),
            (BUG, Severity::Critical, 1, (1, 0, 0)),
            ("os.system(input)", Severity::Critical, 99, (0, 0, 1)),
        ] {
            let claim = Claim { quote: quote.into(), severity, confidence, ..Claim::default() };
            let claims = [ReviewerClaim { claim, reviewer: "quality".into(), was_alone: true }];
            let mut filtered = Filtered::default();
            let kept =
                Sample::default().with(|subject| candidates(subject, &claims, &mut filtered));
            assert_eq!(
                (kept.len(), filtered.rejected, filtered.ungrounded),
                expected,
                "{confidence}"
            );
        }
    }

    #[test]
    fn a_telling_pair_adds_the_most_confidence() {
        let pair = ["logic", "absence"].map(|name| candidate(name, 3, Severity::Warning));
        assert_eq!(merge(pair.to_vec())[0].finding.confidence, 75);
    }
}
