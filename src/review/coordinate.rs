//! Has the coordinator tidy the findings, within limits that code enforces.

use super::answers::SummaryAnswer;
use super::{Event, Outcome, Review, ReviewerRun, ReviewerStatus, Stage, prompt, schema};
use crate::briefs::Tier;
use crate::digest::digest;
use crate::error::Notice;
use crate::finding::{Finding, Severity, State};
use crate::model::{Client, Failure, Request, Role};
use crate::privacy::Outgoing;
use crate::triage::Mode;

pub const NAME: &str = "coordinator";

impl Review<'_> {
    pub(super) async fn coordinate(&self, client: &Client, outcome: &mut Outcome) {
        let findings = &outcome.findings;
        if findings.len() < 2
            || findings.iter().all(Finding::is_built_in)
            || self.plan.mode == Mode::Quick
        {
            return;
        }
        let status = match self.summary(client, findings).await {
            Ok(answer) => {
                apply(answer, outcome);
                ReviewerStatus::Done
            }
            Err(failure) => {
                let message =
                    format!("the findings were not tidied or summed up: {}", failure.message);
                outcome.notices.push(Notice::new("coordinator_failed", message));
                ReviewerStatus::Failed
            }
        };
        outcome.reviewers.push(ReviewerRun {
            name: NAME.to_owned(),
            status,
            files: 0,
            cached_files: 0,
        });
    }

    async fn summary(
        &self,
        client: &Client,
        findings: &[Finding],
    ) -> Result<SummaryAnswer, Failure> {
        let info = client.info();
        let usual = if self.plan.tier == Tier::Full && !self.plan.data_only {
            &info.top_model
        } else {
            &info.model
        };
        let model = self.guidance.settings.models.get(NAME).unwrap_or(usual);
        // Only what the coordinator cannot change is in the key, so that a rerun finds its answer.
        let mut identities: Vec<String> =
            findings.iter().map(|one| digest([&one.id, &one.title, &one.problem])).collect();
        identities.sort_unstable();
        let key = digest([prompt::COORDINATOR, &info.provider, model, &identities.concat()]);
        if let Some(answer) = self.recalled(&key) {
            return Ok(answer);
        }
        let list = findings.iter().map(describe).collect::<Vec<_>>().join("\n");
        let request = Request {
            schema_name: "summary",
            schema: schema::summary(),
            role: Role::Writer,
            system: Outgoing::new(prompt::COORDINATOR),
            shared: Outgoing::new(""),
            tail: Outgoing::new(&prompt::section(
                "The findings",
                &prompt::clip(&list, self.plan.room.diff),
            )),
            prefix_reused: false,
            model: model.clone(),
            importance: 0,
            deadline: self.deadline,
        };
        let stage = Stage::Coordinating;
        self.progress.event(Event::Queued { stage, paths: &[] });
        let result = client.ask::<SummaryAnswer>(request).await;
        self.progress.event(Event::Ended { stage, paths: &[], failed: result.is_err() });
        let mut answer = result?.value;
        // What stood in an earlier review is closed by a fix or a validator, not by second thoughts.
        answer
            .drops
            .retain(|id| findings.iter().any(|one| one.id == *id && one.state == State::New));
        // Filing a finding under a muted category would drop it from the next review.
        let is_muted = |category| self.guidance.settings.mutes(category);
        answer.moves.retain(|moved| !moved.category.is_some_and(is_muted));
        self.cache.put(&key, &answer);
        Ok(answer)
    }
}

fn describe(finding: &Finding) -> String {
    let Finding { id, severity, category, title, problem, fix, .. } = finding;
    let fixed = if is_protected(finding) { ", fixed in place" } else { "" };
    format!(
        "{id} ({severity}, {category}{fixed}) {}\n{title}\n{problem}\nFix: {fix}\n",
        finding.place()
    )
}

fn is_protected(finding: &Finding) -> bool {
    finding.severity == Severity::Critical || finding.is_built_in()
}

/// Folding must not hide a place that blocks.
fn may_fold(folded: &Finding, kept: &Finding) -> bool {
    let is_same_place =
        (&folded.path, folded.side, folded.lines) == (&kept.path, kept.side, kept.lines);
    folded.severity <= kept.severity
        && (!is_protected(folded) || is_same_place && !folded.is_built_in())
}

fn apply(answer: SummaryAnswer, outcome: &mut Outcome) {
    let findings = &mut outcome.findings;
    let position = |findings: &[Finding], id: &str| findings.iter().position(|one| one.id == id);
    for moved in &answer.moves {
        let Some(finding) =
            findings.iter_mut().find(|one| one.id == moved.id && !one.is_built_in())
        else {
            continue;
        };
        if let Some(category) = moved.category.filter(|&new| new != finding.category) {
            finding.also_filed_as.insert(std::mem::replace(&mut finding.category, category));
        }
        if let Some(severity) =
            moved.severity.filter(|&new| new.max(finding.severity) < Severity::Critical)
        {
            finding.severity = severity;
        }
    }
    for merge in &answer.merges {
        for id in merge.fold.iter().filter(|id| **id != merge.keep) {
            let (Some(kept), Some(folded)) =
                (position(findings, &merge.keep), position(findings, id))
            else {
                continue;
            };
            if may_fold(&findings[folded], &findings[kept]) {
                let other = findings[folded].clone();
                findings[kept].absorb(&other);
                if (&other.path, other.lines) == (&findings[kept].path, findings[kept].lines) {
                    findings[kept].also_filed_as.insert(other.category);
                }
                findings.remove(folded);
            }
        }
    }
    let dropped =
        findings.extract_if(.., |one| answer.drops.contains(&one.id) && !is_protected(one));
    outcome.filtered.rejected += dropped.count();
    outcome.one_risk = answer.one_risk;
    outcome.summary = Some(answer.summary.trim().to_owned()).filter(|summary| !summary.is_empty());
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;
    use crate::finding::{BUILT_IN, LineRange};

    fn after(mut answer: Value) -> Vec<(String, Severity)> {
        let finding = |(id, severity, by): (&str, Severity, &str)| Finding {
            id: id.into(),
            severity,
            found_by: vec![by.into()],
            ..Finding::default()
        };
        let findings = [
            ("critical", Severity::Critical, "quality"),
            ("check", Severity::Warning, BUILT_IN),
            ("warning", Severity::Warning, "quality"),
            ("suggestion", Severity::Suggestion, "docs"),
        ];
        let mut outcome = Outcome { findings: findings.map(finding).into(), ..Outcome::default() };
        answer["summary"] = "".into();
        apply(from_value(answer).unwrap(), &mut outcome);
        outcome.findings.into_iter().map(|one| (one.id, one.severity)).collect()
    }

    #[test]
    fn criticals_and_checks_are_out_of_its_reach() {
        let untouched = after(json!({}));
        for answer in [
            json!({"drops": ["critical", "check", "invented"]}),
            json!({"merges": [{"keep": "suggestion", "fold": ["critical", "check", "warning", "suggestion"]}]}),
            json!({"moves": [{"id": "critical", "severity": "warning"}, {"id": "check", "severity": "suggestion"}]}),
            json!({"moves": [{"id": "warning", "severity": "critical"}]}),
        ] {
            assert_eq!(after(answer.clone()), untouched, "{answer}");
        }
    }

    #[test]
    fn a_critical_folds_only_into_one_on_the_same_lines() {
        let at = |line| Finding {
            severity: Severity::Critical,
            lines: Some(LineRange::single(line)),
            ..Finding::default()
        };
        assert!(may_fold(&at(3), &at(3)) && !may_fold(&at(3), &at(4)));
    }

    #[test]
    fn it_may_fold_lower_and_drop_the_rest() {
        assert_eq!(after(json!({"drops": ["warning", "suggestion"]})).len(), 2);
        assert_eq!(after(json!({"merges": [{"keep": "critical", "fold": ["warning"]}]})).len(), 3);
        let lowered = after(json!({"moves": [{"id": "warning", "severity": "suggestion"}]}));
        assert_eq!(lowered[2].1, Severity::Suggestion);
    }
}
