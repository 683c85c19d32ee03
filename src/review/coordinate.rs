//! Has the coordinator tidy the findings, within limits that code enforces.

use super::prompt::answers::SummaryAnswer;
use super::prompt::{self, schema};
use super::{
    Event, Outcome, Patience, ReviewerRun, ReviewerStatus, Session, Stage, Subject, cache,
};
use crate::briefs::Tier;
use crate::error::Notice;
use crate::finding::{Finding, Severity, State};
use crate::model::{Failure, Request, Role};
use crate::privacy::Outgoing;
use crate::triage::Mode;

pub const NAME: &str = "coordinator";

pub async fn run(subject: Subject<'_>, session: &Session<'_>, outcome: &mut Outcome) {
    let sendable = subject.built_in.iter().filter(|it| !subject.change.withholds(&it.path));
    let all: Vec<Finding> = outcome.findings.iter().chain(sendable).cloned().collect();
    let is_wanted = session.patience > Patience::Nothing && subject.plan.mode != Mode::Quick;
    if !is_wanted || all.len() < 2 || outcome.findings.is_empty() {
        return;
    }
    let status = match summary(subject, session, &all).await {
        Ok(answer) => {
            let confirmed = std::mem::replace(&mut outcome.findings, all);
            apply(answer, outcome);
            outcome.findings.retain(|finding| !finding.is_built_in());
            let is_gone = |id: &String| outcome.findings.iter().all(|kept| kept.id != *id);
            outcome.cleared.extend(confirmed.into_iter().map(|it| it.id).filter(is_gone));
            ReviewerStatus::Done
        }
        Err(failure) => {
            let message = format!("the findings were not tidied or summed up: {}", failure.message);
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
    subject: Subject<'_>,
    session: &Session<'_>,
    findings: &[Finding],
) -> Result<SummaryAnswer, Failure> {
    let (plan, settings, info) = (subject.plan, subject.guidance.settings, session.client.info());
    let usual =
        if plan.tier == Tier::Full && !plan.data_only { &info.top_model } else { &info.model };
    let model = settings.models.get(NAME).unwrap_or(usual);
    let instructions = prompt::COORDINATOR.to_owned() + &prompt::language(settings);
    let key = cache::summary_key(session.client, model, &instructions, findings);
    let reservation = cache::reserve(session, std::slice::from_ref(&key));
    cache::wait_for_others(&reservation, session.deadline).await;
    if let Some(answer) = cache::get(session, &key) {
        return Ok(answer);
    }
    let list = findings.iter().map(describe).collect::<Vec<_>>().join("\n");
    let request = Request {
        schema_name: "summary",
        schema: schema::summary(),
        role: Role::Writer,
        system: Outgoing::new(&instructions),
        shared: Outgoing::default(),
        tail: Outgoing::new(&prompt::section(
            "The findings",
            &prompt::clip(&list, plan.budget.diff),
        )),
        prefix_reused: false,
        model: model.clone(),
        importance: 0,
        deadline: session.deadline,
    };
    let stage = Stage::Coordinating;
    session.progress.event(Event::Queued { stage, paths: &[] });
    let result = session.ask::<SummaryAnswer>(session.client, request).await;
    session.progress.event(Event::Ended { stage, paths: &[], failed: result.is_err() });
    let mut answer = result?.value;
    // What stood in an earlier review is closed by a fix or a validator, not by second thoughts.
    answer.drops.retain(|id| findings.iter().any(|one| one.id == *id && one.state == State::New));
    // Filing a finding under a muted category would drop it from the next review.
    answer.moves.retain(|moved| !moved.category.is_some_and(|category| settings.mutes(category)));
    session.cache.put(&key, &answer);
    Ok(answer)
}

fn describe(finding: &Finding) -> String {
    let Finding { id, severity, category, title, problem, fix, .. } = finding;
    // A check may name code in files that no model is to read.
    let problem = if finding.is_built_in() { "" } else { problem };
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
