//! The decision, made in code and leaning to approval.

use crate::finding::{Category, Decision, Finding, Severity};

/// What the findings add up to. `one_risk` holds the ids that the coordinator named as one risk.
pub fn decide(findings: &[Finding], one_risk: &[String]) -> Decision {
    let warnings = || findings.iter().filter(|finding| finding.severity == Severity::Warning);
    let related = warnings().filter(|finding| one_risk.contains(&finding.id)).count();
    if findings.iter().any(|finding| finding.severity == Severity::Critical) {
        Decision::SignificantConcerns
    } else if warnings().count() >= 3 || related >= 2 {
        Decision::MinorIssues
    } else if findings.iter().any(|finding| finding.category != Category::Nit) {
        Decision::ApprovedWithComments
    } else {
        Decision::Approved
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Severity::{Critical, Suggestion, Warning};

    fn findings(severities: &[Severity]) -> Vec<Finding> {
        let finding = |(n, &severity): (usize, &Severity)| Finding {
            id: n.to_string(),
            severity,
            ..Finding::default()
        };
        severities.iter().enumerate().map(finding).collect()
    }

    #[test]
    fn follows_the_worst_findings() {
        assert_eq!(decide(&[], &[]), Decision::Approved);
        assert_eq!(decide(&findings(&[Suggestion]), &[]), Decision::ApprovedWithComments);
        assert_eq!(decide(&findings(&[Warning; 2]), &[]), Decision::ApprovedWithComments);
        assert_eq!(decide(&findings(&[Warning; 3]), &[]), Decision::MinorIssues);
        assert_eq!(decide(&findings(&[Critical]), &[]), Decision::SignificantConcerns);
    }

    #[test]
    fn two_warnings_that_are_one_risk_are_minor_issues() {
        let both = ["0".to_owned(), "1".to_owned()];
        assert_eq!(decide(&findings(&[Warning; 2]), &both), Decision::MinorIssues);
        assert_eq!(
            decide(&findings(&[Warning, Suggestion]), &both),
            Decision::ApprovedWithComments
        );
    }

    #[test]
    fn nits_alone_approve() {
        let nit = Finding { category: Category::Nit, ..Finding::default() };
        assert_eq!(decide(&[nit], &[]), Decision::Approved);
    }
}
