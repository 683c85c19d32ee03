//! What becomes of a candidate: what settles it without a validator, and what a verdict means.

use crate::finding::{Finding, Severity, State, same_problem};
use crate::ledger::{Dismissal, Dismissed};
use crate::model::Failure;
use crate::review::Subject;
use crate::review::ground::worst_in;
use crate::review::merge::Candidate;
use crate::review::prompt::answers::{Verdict, VerdictAnswer};
use crate::triage::Mode;

/// This many separate reviewers stand in for a validator, except for a critical.
const AGREEING_CONVERSATIONS: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub enum Disposition {
    Confirmed,
    Hunch,
    Rejected,
    /// An `accepted` rule allows it.
    Accepted,
    Dismissed,
    /// Muted, under a rule that is gone, a known problem of older code, or a suggestion on lines
    /// that were reviewed before.
    Unwanted,
    /// A built-in check reports it already.
    Checked,
    Failed(Failure),
}

/// What can be said of a candidate without a model.
#[derive(Debug, PartialEq)]
pub enum Screened<'d> {
    Settled(Disposition),
    /// With its dismissal, if the code around it has changed since.
    Open(Option<&'d Dismissal>),
}

pub fn screen<'a>(subject: Subject<'a>, candidate: &Candidate) -> Screened<'a> {
    let finding = &candidate.finding;
    let is_checked = |it: &Finding| it.severity >= finding.severity && same_problem(it, finding);
    let mut file = subject.plan.files.kept.iter().filter(|file| file.path == finding.path);
    let is_unwanted = subject.guidance.settings.mutes(finding.category)
        || finding.rests_on_rule() && !subject.guidance.still_has_rule(finding, subject.plan)
        || file.any(|file| subject.earlier.is_known_in_base(finding, file));
    match subject.earlier.dismissed(finding) {
        _ if subject.built_in.iter().any(is_checked) => Screened::Settled(Disposition::Checked),
        Dismissed::Yes => Screened::Settled(Disposition::Dismissed),
        _ if is_unwanted || is_late_suggestion(subject, finding) => {
            Screened::Settled(Disposition::Unwanted)
        }
        Dismissed::UnlessWorse(dismissal) => Screened::Open(Some(dismissal)),
        Dismissed::No => Screened::Open(None),
    }
}

/// Whether agreement, or a quick review's haste, can stand in for a validator.
pub fn may_go_unvalidated(subject: Subject, candidate: &Candidate) -> bool {
    let finding = &candidate.finding;
    let is_agreed = candidate.conversations.len() >= AGREEING_CONVERSATIONS
        && !candidate.is_standing
        && by_confidence(subject, finding) == Disposition::Confirmed
        && !subject.guidance.may_accept(finding);
    finding.severity != Severity::Critical && (is_agreed || subject.plan.mode == Mode::Quick)
}

pub fn by_confidence(subject: Subject, finding: &Finding) -> Disposition {
    let is_sure = finding.confidence >= subject.guidance.settings.min_confidence;
    if is_sure { Disposition::Confirmed } else { Disposition::Hunch }
}

/// Out of 100. Nobody confirms what they think one in ten likely, so that is another scale.
pub fn confidence(verdict: &VerdictAnswer) -> u8 {
    match (verdict.verdict, verdict.confidence) {
        (Verdict::Confirmed, 1) => 100,
        (Verdict::Confirmed, tenths @ 2..=10) => tenths * 10,
        (_, percent) => percent,
    }
}

pub fn apply(
    subject: Subject,
    verdict: &VerdictAnswer,
    finding: &mut Finding,
    dismissal: Option<&Dismissal>,
) -> Disposition {
    finding.severity = verdict.severity.unwrap_or(finding.severity).min(worst_in(finding.category));
    finding.confidence = confidence(verdict);
    finding.reasoning.clone_from(&verdict.reason);
    finding.replacement_ok = verdict.replacement_ok && finding.replacement.is_some();
    if !subject.guidance.still_has_rule(finding, subject.plan) {
        finding.rule = None;
    }
    let disposition = match verdict.verdict {
        _ if verdict.accepted && subject.guidance.may_accept(finding) => Disposition::Accepted,
        Verdict::Rejected => Disposition::Rejected,
        _ if is_late_suggestion(subject, finding) => Disposition::Unwanted,
        Verdict::Unsure => Disposition::Hunch,
        Verdict::Confirmed => by_confidence(subject, finding),
    };
    let Some(dismissal) = dismissal else { return disposition };
    let is_worse = verdict.worse || finding.severity > dismissal.finding.severity;
    if is_worse && disposition == Disposition::Confirmed {
        disposition
    } else {
        Disposition::Dismissed
    }
}

fn is_late_suggestion(subject: Subject, finding: &Finding) -> bool {
    let mut file = subject.plan.files.kept.iter().filter(|file| file.path == finding.path);
    finding.severity == Severity::Suggestion
        && finding.state == State::New
        && file.any(|file| subject.reviewed.cover(finding, file))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;
    use crate::change::Side;
    use crate::finding::{Category, LineRange};
    use crate::review::sample::Sample;
    use Disposition::{Confirmed, Hunch, Rejected};
    use Severity::{Critical, Warning};

    fn candidate(severity: Severity, conversations: usize) -> Candidate {
        let mut finding = Finding { severity, confidence: 90, ..Finding::default() };
        Sample::default()
            .with(|it| finding.anchor(&it.plan.files.kept[1], Side::New, LineRange::single(3)));
        Candidate {
            finding,
            conversations: (0..conversations).map(|n| n.to_string()).collect(),
            ..Candidate::default()
        }
    }

    fn after(mut verdict: Value, dismissal: Option<&Dismissal>) -> (Disposition, Severity) {
        let mut finding = candidate(Critical, 1).finding;
        verdict["verdict"] = verdict["verdict"].as_str().unwrap_or("confirmed").into();
        let verdict = from_value(verdict).unwrap();
        (
            Sample::default().with(|it| apply(it, &verdict, &mut finding, dismissal)),
            finding.severity,
        )
    }

    #[test]
    fn a_verdict_settles_a_critical() {
        for (verdict, expected) in [
            (json!({"confidence": 80}), (Confirmed, Critical)),
            (json!({"confidence": 79}), (Hunch, Critical)),
            (json!({"confidence": 1}), (Confirmed, Critical)),
            (json!({"confidence": 9}), (Confirmed, Critical)),
            (json!({"confidence": 95, "severity": "warning"}), (Confirmed, Warning)),
            (json!({"confidence": 95, "accepted": true}), (Confirmed, Critical)),
            (json!({"confidence": 95, "verdict": "unsure"}), (Hunch, Critical)),
            (json!({"confidence": 1, "verdict": "rejected"}), (Rejected, Critical)),
        ] {
            assert_eq!(after(verdict.clone(), None), expected, "{verdict}");
        }
    }

    #[test]
    fn a_dismissal_ends_only_for_what_is_confirmed_as_worse() {
        for (dismissed_as, verdict, expected) in [
            (Critical, json!({"confidence": 95}), Disposition::Dismissed),
            (Critical, json!({"confidence": 95, "worse": true}), Confirmed),
            (Critical, json!({"confidence": 50, "worse": true}), Disposition::Dismissed),
            (Warning, json!({"confidence": 95}), Confirmed),
        ] {
            let dismissal =
                Dismissal { finding: candidate(dismissed_as, 1).finding, ..Dismissal::default() };
            assert_eq!(after(verdict.clone(), Some(&dismissal)).0, expected, "{verdict}");
        }
    }

    #[test]
    fn a_critical_never_goes_unvalidated() {
        for (severity, conversations, mode, expected) in [
            (Warning, 3, Mode::Standard, true),
            (Warning, 2, Mode::Standard, false),
            (Warning, 1, Mode::Quick, true),
            (Critical, 9, Mode::Standard, false),
            (Critical, 1, Mode::Quick, false),
        ] {
            let candidate = candidate(severity, conversations);
            let sample = Sample { mode, ..Sample::default() };
            assert_eq!(
                sample.with(|it| may_go_unvalidated(it, &candidate)),
                expected,
                "{conversations}"
            );
        }
    }

    #[test]
    fn what_is_muted_or_dismissed_needs_no_validator() {
        let candidate = candidate(Critical, 1);
        let mut muted = Sample::default();
        muted.settings.categories.insert(Category::Correctness, false);
        let dismissals =
            vec![Dismissal { finding: candidate.finding.clone(), ..Dismissal::default() }];
        for (sample, expected) in [
            (Sample::default(), Screened::Open(None)),
            (muted, Screened::Settled(Disposition::Unwanted)),
            (Sample { dismissals, ..Sample::default() }, Screened::Settled(Disposition::Dismissed)),
        ] {
            sample.with(|it| assert_eq!(screen(it, &candidate), expected));
        }
    }
}
